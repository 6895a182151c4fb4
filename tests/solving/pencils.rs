//! Generalized eigenproblems whose B is singular, nearly so, or badly scaled.

use crate::eps;
use crate::sweep::{Sweep, default_setting, everywhere, pairs};
use core_mat::{Mat, Real};
use decomp::{Error, GeneralizedEigen, Select, generalized_eigen};
use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, relative_error, widened};
use std::f64::consts::PI;

fn springs(n: usize) -> Mat<f64> {
    Mat::from_fn(n, n, |i, j| [2.0, -1.0, 0.0][i.abs_diff(j).min(2)])
}

#[test]
fn a_singular_b_is_an_error_whatever_its_pivots() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let b = Mat::from([[2.0, -7.0, 1.0], [-7.0, 29.0, -8.0], [1.0, -8.0, 5.0]]);
        let outcome = generalized_eigen(&Mat::<T>::identity(3, 3), &rounded::<T>(b.view()));
        check!(
            report,
            outcome == Err(Error::NotPositiveDefinite { order: 3 })
        );
    }
    sweep!(everywhere(), check);
}

/// Without every second mass, a chain of 2k is one of k with springs half as stiff, and the other
/// values are those of each light mass between fixed neighbours.
#[test]
fn light_masses_leave_the_low_modes_alone() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let lights = [
            1e-16 * eps::<T>() / f64::EPSILON,
            eps::<T>().powi(3),
            T::MIN_POSITIVE.to_f64() * 16.0,
        ];
        sweep.each(pairs([4, 45], lights), |&(k, light), report| {
            let masses = Vec::from_iter((0..2 * k).map(|i| [1.0, light][i % 2]));
            let [a, b] =
                [springs(2 * k), Mat::from_diagonal(&masses)].map(|m| rounded::<T>(m.view()));
            let e = generalized_eigen(&a, &b).unwrap();
            let low = |j: usize| 2.0 * ((j + 1) as f64 * PI / (2 * k + 1) as f64).sin().powi(2);
            let low = Vec::from_iter((0..k).rev().map(low));
            let limit = LIMIT * k as f64 * eps::<T>();
            let errors = e.values[k..]
                .iter()
                .zip(&low)
                .map(|(x, low)| (x.to_f64() - low).abs());
            errors.for_each(|error| report.under("a low value", error, limit));
            report.under(
                "the high values",
                relative_error(&e.values[..k], &vec![2.0 / light; k]),
                limit,
            );
            let x = widened(e.vectors.cols(k..));
            let forces = springs(2 * k) * &x - widened(b.view()) * &x * Mat::from_diagonal(&low);
            report.under("the low modes", forces.norm_max(), limit);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn units_change_no_bit_of_a_value() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([2, 7, 40], |&n, report| {
            let mut random = Random::new(1);
            let (g, h) = (random.normal_matrix(n, n), random.normal_matrix(3 * n, n));
            let far = T::TINY.to_f64().sqrt().binade();
            let unit = |i: usize| [far, 1.0, 1.0 / far][i % 3];
            let solve = |unit: &dyn Fn(usize) -> f64| {
                let [a, b] = [&g + g.t(), h.t() * &h].map(|m| {
                    rounded::<T>(Mat::from_fn(n, n, |i, j| m[(i, j)] * unit(i) * unit(j)).view())
                });
                generalized_eigen(&a, &b).unwrap().values
            };
            check!(report, solve(&unit) == solve(&|_| 1.0));
        });
    }
    sweep!(default_setting(), check);
}

/// A zero row, a zero diagonal and a repeated value give the check nothing to measure against.
#[test]
fn degenerate_pencils_pass_their_check() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([2, 9, 80], [1.0, 1e-5]), |&(n, light), report| {
            let h = Random::new(2).normal_matrix(2 * n, n);
            let h = Mat::from_fn(2 * n, n, |i, j| h[(i, j)] * [1.0, light][j % 2]);
            let b = rounded::<T>((h.t() * &h).view());
            let values = |a: &Mat<T>| generalized_eigen(a, &b).unwrap().values;
            check!(report, values(&Mat::zeros(n, n)) == vec![T::ZERO; n]);
            report.under(
                "A = B",
                relative_error(&values(&b), &vec![1.0; n]),
                LIMIT * n as f64 * eps::<T>(),
            );
            // Each has one value above zero and one below (Sylvester), and the rest are zero.
            let pair = Mat::from_fn(n, n, |i, j| T::from_usize(usize::from(i + j == 1)));
            let star = Mat::from_fn(n, n, |i, j| {
                T::from_usize(usize::from((i == 0) != (j == 0)))
            });
            for values in [values(&pair), values(&star)] {
                let noise = T::from_f64(LIMIT * n as f64) * T::EPSILON * values[0];
                check!(report, values[0] > T::ZERO && values[n - 1] < -noise);
                check!(
                    report,
                    values[1..n - 1].iter().all(|value| value.abs() < noise)
                );
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_selection_is_that_part_of_all_the_pairs() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // With light masses the reduction loses the low modes, and all the pairs must be refined.
        sweep.each(
            pairs([6, 70], [0.5, eps::<T>().powi(2)]),
            |&(n, light), report| {
                let b = Mat::from_fn(n, n, |i, j| {
                    [[1.0, 0.0, 0.25, 0.0], [light, 0.0, 0.0, 0.0]][i % 2][i.abs_diff(j).min(3)]
                });
                let [a, b] = [springs(n) * 1e-9, b].map(|m| rounded::<T>(m.view()));
                let all = generalized_eigen(&a, &b).unwrap();
                let between =
                    |k: usize| (all.values[k - 1].to_f64() + all.values[k].to_f64()) / 2.0;
                let limit = LIMIT * (n * n) as f64 * eps::<T>();
                for (select, places) in [
                    (Select::Smallest(3), n - 3..n),
                    (Select::Largest(2), 0..2),
                    (Select::Largest(0), 0..0),
                    (Select::Indices(n - 3..n - 1), n - 3..n - 1),
                    (
                        Select::Between(between(n - 1), between(n - 3)),
                        n - 3..n - 1,
                    ),
                    (Select::Between(between(n - 1), between(n - 1)), 0..0),
                    (Select::Between(f64::NEG_INFINITY, f64::INFINITY), 0..n),
                ] {
                    let e = GeneralizedEigen::options()
                        .select(select.clone())
                        .compute(&a, &b)
                        .unwrap();
                    check!(report, e.vectors.shape() == (n, places.len()), "{select:?}");
                    let expected = Vec::from_iter(all.values[places].iter().map(|x| x.to_f64()));
                    check!(
                        report,
                        relative_error(&e.values, &expected) <= limit,
                        "{select:?}"
                    );
                    let [a, b, x] = [&a, &b, &e.vectors].map(|m| widened(m.view()));
                    let gram = x.t() * (&b * &x) - Mat::identity(x.ncols(), x.ncols());
                    check!(report, gram.norm_max() <= limit, "{select:?}");
                    // The modes of the light masses alone are too close together to be told apart.
                    for (j, &value) in expected.iter().enumerate().filter(|pair| *pair.1 < 1.0) {
                        let residual = (&a - &b * value) * x.column(j);
                        let size = a.norm_max() * x.column(j).norm_max();
                        check!(report, residual.norm_max() <= limit * size, "{select:?}");
                    }
                }
                let too_many = GeneralizedEigen::options()
                    .select(Select::Smallest(n + 1))
                    .compute(&a, &b);
                check!(report, matches!(too_many, Err(Error::TooMany { .. })));
            },
        );
    }
    sweep!(default_setting(), check);
}
