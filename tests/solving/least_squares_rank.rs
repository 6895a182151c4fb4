//! The rank that least squares finds, and which solution it then chooses.

use crate::eps;
use crate::least_squares::every_way;
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches};
use core_mat::{Mat, Real};
use decomp::{LeastSquares, least_squares};
use scree_tests::exact::Exact;
use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use scree_tests::yardstick::widened;

fn table<T: Real>(m: usize, n: usize, entry: impl Fn(usize, usize) -> f64) -> Mat<T> {
    Mat::from_fn(m, n, |i, j| T::from_f64(entry(i, j)))
}

/// ‖b − A·x‖ over ε·‖b‖, found exactly.
fn misfit<T: Real>(a: &Mat<T>, x: &Mat<T>, b: &Mat<T>) -> f64 {
    let fit = Exact::of(a.view()).times(&Exact::of(x.view()));
    let residual = Exact::of(b.view()).minus(&fit).rounded();
    residual.norm_frobenius() / (eps::<T>() * b.norm_frobenius().to_f64())
}

#[test]
fn repeating_rows_changes_nothing() {
    fn check(sweep: &mut Sweep) {
        sweep.each([1, 2, 1000], |&copies, report| {
            let year = |i: usize| (1990 + i % 35) as f64;
            let a = table::<f32>(35 * copies, 3, |i, j| year(i).powi(j as i32));
            let b = table(35 * copies, 1, |i, _| (year(i) - 2005.0).powi(2));
            for (x, _, rank) in every_way(LeastSquares::options(), &a, &b) {
                check!(
                    report,
                    rank == 3 && x.col(0) == [4020025.0, -4010.0, 1.0],
                    "{x:?}"
                );
            }
        });
    }
    crate::sweep::run(everywhere(), &[("f32", check)]);
}

#[test]
fn long_dependent_columns_stay_dependent() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([42, 210_000], |&m, report| {
            // Ones, two sets of indicators that each add up to them, and a column in large units.
            let a = table::<T>(m, 7, |i, j| match j {
                0 => 1.0,
                1..4 => f64::from(i % 3 == j - 1),
                4..6 => f64::from(i % 2 == j - 4),
                _ => ((1 + i % 7) << 30) as f64,
            });
            // This is orthogonal to the null space, so it is the shortest.
            let exact = [3.0, 0.0, 1.0, 2.0, 1.0, 2.0, 2.0_f64.powi(-30)];
            let b = rounded((widened(a.view()) * table::<f64>(7, 1, |j, _| exact[j])).view());
            for (x, residual, rank) in every_way(LeastSquares::options(), &a, &b) {
                check!(report, rank == 5, "rank {rank}");
                report.under("residual", residual.norm_max().to_f64(), 16.0 * eps::<T>());
                let errors = (0..6).map(|j| (x[(j, 0)].to_f64() - exact[j]).abs());
                report.under("x", errors.fold(0.0, f64::max), eps::<T>().sqrt() * 8.0);
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn single_precision_keeps_what_it_can_resolve() {
    let _switches = hold_switches();
    let t = |i: usize| i as f64 / 999.0;
    let a = table::<f32>(1000, 7, |i, j| t(i).powi(j as i32));
    let b = table(1000, 1, |i, _| (3.0 * t(i)).sin());
    let (fit, exact) = (
        least_squares(&a, &b).unwrap(),
        Exact::of(a.view()).fit(&Exact::of(b.view())),
    );
    assert_eq!(
        (fit.rank, fit.x),
        (7, rounded(exact.unwrap().rounded().view()))
    );

    let kernel = |i: usize, j: usize| (-((i as f64 - j as f64) / 56.0).powi(2)).exp();
    let a = table::<f32>(2000, 2000, |i, j| kernel(i, j) + 0.01 * f64::from(i == j));
    let fit = least_squares(&a, a.cols(700..701)).unwrap();
    assert_eq!(fit.rank, 2000);
    assert!((fit.x - table::<f32>(2000, 1, |i, _| f64::from(i == 700))).norm_max() <= f32::EPSILON);
}

#[test]
fn a_sum_written_with_fifteen_digits_is_still_a_sum() {
    let _switches = hold_switches();
    let mut random = Random::new(1);
    let celsius = Vec::from_iter((0..40).map(|_| 10.5 + 0.4 * random.uniform()));
    let written = |x: f64| format!("{x:.14e}").parse::<f64>().unwrap();
    let a = table::<f64>(40, 2, |i, j| written(celsius[i] * [1.0, 10.0 / 9.5][j]));
    for (x, _, rank) in every_way(LeastSquares::options(), &a, &random.normal_matrix(40, 1)) {
        assert!(
            rank == 1 && (x[(1, 0)] / x[(0, 0)] - 10.0 / 9.5).abs() < 1e-13,
            "{x:?}"
        );
    }
}

#[test]
fn widened_data_is_judged_by_its_own_precision() {
    let _switches = hold_switches();
    let mut random = Random::new(1);
    let product = random.normal_matrix(20, 2) * random.normal_matrix(2, 6);
    let (a, b) = (
        widened(rounded::<f32>(product.view()).view()),
        random.normal_matrix(20, 1),
    );
    let options = LeastSquares::options();
    let ranks =
        [options, options.precision(f32::EPSILON.into())].map(|o| o.compute(&a, &b).unwrap().rank);
    assert_eq!(ranks, [6, 2]);
}

#[test]
fn a_tiny_copy_of_a_column_gets_a_tiny_share() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([1e2, 1e6], |&margin, report| {
            let tiny = margin * T::MIN_POSITIVE.to_f64();
            let a = table::<T>(4, 3, |_, j| [1.0, 1.0, tiny][j]);
            for (x, _, rank) in every_way(LeastSquares::options(), &a, &table(4, 1, |_, _| 2.0)) {
                let error = (widened(x.view()) - Mat::from([[1.0], [1.0], [0.0]])).norm_max();
                check!(report, rank == 1 && error <= 2.0 * eps::<T>(), "{x:?}");
            }
        });
    }
    sweep!(everywhere(), check);
}

/// LAPACK's `gelsd` gives lengths of 0.85 to 1.2, and misfits of 5 to 23.
#[test]
fn rounding_errors_are_not_fitted_with_tiny_columns() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([0.01, 0.02], |&spread, report| {
            let (t, centre) = (
                |i: usize| i as f64 / 299.0,
                |j: usize| j as f64 / 33.0 - 1.0,
            );
            let a = table::<T>(300, 100, |i, j| {
                (-(t(i) - centre(j)).powi(2) / spread).exp()
            });
            let b = table(300, 1, |i, _| (3.0 * t(i)).sin() + t(i) / 2.0);
            for (x, _, _) in every_way(LeastSquares::options(), &a, &b) {
                report.under("length", x.norm_frobenius().to_f64(), 2.5);
                let residual = widened(b.view()) - widened(a.view()) * widened(x.view());
                let size = eps::<T>() * b.norm_frobenius().to_f64();
                report.under("misfit", residual.norm_frobenius() / size, 25.0);
            }
        });
    }
    sweep!(everywhere(), check);
}

/// `gelsd` on unit columns has a misfit of 21 at degree 19.
#[test]
fn shortening_does_not_spoil_a_fit() {
    fn check(sweep: &mut Sweep) {
        sweep.each([19, 24], |&degree, report| {
            let t = |i: usize| 10.0 * i as f64 / 199.0;
            let a = table::<f64>(200, degree + 1, |i, j| t(i).powi(j as i32));
            let b = table(200, 1, |i, _| (0.6 * t(i)).sin());
            let x = least_squares(&a, &b).unwrap().x;
            report.under("misfit", misfit(&a, &x, &b), 100.0);
        });
    }
    crate::sweep::run(default_setting(), &[("f64", check)]);
}

#[test]
fn a_small_block_is_not_taken_for_rounding_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([30, 60], |&power, report| {
            let c = 2.0_f64.powi(power);
            let a = rounded::<T>(Mat::from([[c, c, 0.0], [0.0, 0.0, 1.0], [0.0, 0.0, 2.0]]).view());
            let b = table(3, 1, |i, _| [2.0 * c, 50.0, 100.0][i]);
            for (x, _, rank) in every_way(LeastSquares::options(), &a, &b) {
                let error = (widened(x.view()) - Mat::from([[1.0], [1.0], [50.0]])).norm_max();
                check!(report, rank == 2 && error <= 100.0 * eps::<T>(), "{x:?}");
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_wide_ridge_sees_small_columns_beside_a_large_one() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([10, 30, 55], |&power, report| {
            let mut random = Random::new(1);
            let a = Mat::from_fn(3, 6, |_, j| {
                T::from_f64(random.normal() * 2.0_f64.powi(if j == 4 { power } else { 0 }))
            });
            let b = rounded::<T>(random.normal_matrix(3, 1).view());
            // With λ = 1, x is the start of the shortest solution of [A I]·y = b.
            let joined = table::<T>(3, 9, |i, j| {
                if j < 6 {
                    a[(i, j)].to_f64()
                } else {
                    f64::from(i + 6 == j)
                }
            });
            let exact = Exact::of(joined.view())
                .shortest(&Exact::of(b.view()))
                .unwrap()
                .rounded();
            for (x, _, rank) in every_way(LeastSquares::options().ridge(1.0), &a, &b) {
                let error = (widened(x.view()) - exact.rows(..6)).norm_max();
                check!(report, rank == 3);
                report.under("x", error, 50.0 * eps::<T>() * exact.norm_max());
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn refinement_reaches_the_last_digit_of_a_consistent_system() {
    fn check(sweep: &mut Sweep) {
        sweep.each(0..60, |&seed, report| {
            let numbers = include_str!("../fixtures/refine.csv").split([',', '\n']);
            let numbers = Vec::from_iter(numbers.filter_map(|x| x.trim().parse::<f64>().ok()));
            let (mut random, mut rows) = (
                Random::new(seed),
                Mat::from_fn(100, 3, |i, j| numbers[3 * i + j]),
            );
            if seed > 0 {
                let near = 10.0_f64.powf(-3.0 - 4.0 * seed as f64 / 60.0);
                let a = random.normal_matrix(12, 2) * Mat::from([[1.0, -1.1], [0.0, near]]);
                rows = &a * Mat::from([[1.0, 0.0, random.normal()], [0.0, 1.0, random.normal()]]);
            }
            let (a, b) = (rows.cols(..2).to_mat(), rows.cols(2..).to_mat());
            let exact = Exact::of(a.view())
                .fit(&Exact::of(b.view()))
                .unwrap()
                .rounded();
            for (x, _, _) in every_way(LeastSquares::options(), &a, &b) {
                let error = |j: usize| (x[(j, 0)] / exact[(j, 0)] - 1.0).abs();
                report.under("x", error(0).max(error(1)), 2.0 * f64::EPSILON);
            }
        });
    }
    crate::sweep::run(everywhere(), &[("f64", check)]);
}
