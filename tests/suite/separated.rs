//! The routes that `Auto` tries first and that may decline a matrix: inverse iteration, and QR through a
//! sketch. Each must take what it is meant for, and be as accurate as the solvers that it stands in for.

use crate::sweep::{Sweep, default_setting, everywhere, pairs};
use core_mat::{Mat, Real, profile};
use decomp::{EigenMethod, SvdMethod, SymmetricEigen};
use scree_tests::matrices::{geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::yardstick::{LIMIT, eigen_ratios, relative_error, svd_ratios, value_ratio};
use std::f64::consts::PI;

/// LAPACK's tests allow 50. Its solvers reach about 1, and these routes must too.
const TIGHT: f64 = 4.0;

fn tridiagonal<T: Real>(n: usize, d: impl Fn(usize) -> f64, e: impl Fn(usize) -> f64) -> Mat<T> {
    let entry = |i: usize, j: usize| match i.abs_diff(j) {
        0 => d(i),
        1 => e(i.min(j)),
        _ => 0.0,
    };
    Mat::from_fn(n, n, |i, j| T::from_f64(entry(i, j)))
}

/// Clement's matrix has the eigenvalues n − 1, n − 3, …, which meet the points of a regular grid and those
/// of its leading blocks exactly.
#[test]
fn evenly_spaced_eigenvalues() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([17, 18, 33, 64, 131], |&n, report| {
            let a = tridiagonal::<T>(n, |_| 0.0, |k| (((k + 1) * (n - k - 1)) as f64).sqrt());
            let exact = Vec::from_iter((0..n).map(|k| (n - 1) as f64 - 2.0 * k as f64));
            let e = decomp::symmetric_eigen(&a).unwrap();
            let r = eigen_ratios(a.view(), &e.values, e.vectors.view());
            check!(
                report,
                e.method == EigenMethod::InverseIteration,
                "{:?}",
                e.method
            );
            check!(
                report,
                r.residual < TIGHT && r.orthogonality < TIGHT,
                "{r:?}"
            );
            check!(report, value_ratio(&e.values, &exact, 1) < TIGHT);
        });
    }
    sweep!(everywhere(), check);
}

/// A bidiagonal matrix of ones has the singular values 2·cos(kπ/(2n + 1)). All its rows round alike, so their
/// errors add up.
#[test]
fn each_singular_value_of_a_bidiagonal_matrix_is_accurate() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([17, 40, 97], |&n, report| {
            let a = Mat::from_fn(n, n, |i, j| {
                T::from_usize(usize::from(i == j || i + 1 == j))
            });
            let angle = |k: usize| (2 * (n - k) - 1) as f64 * PI / (4 * n + 2) as f64;
            let exact = Vec::from_iter((0..n).map(|k| 2.0 * angle(k).sin()));
            let f = decomp::svd(&a).unwrap();
            let r = svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
            check!(
                report,
                r.residual < TIGHT && r.orthogonality < TIGHT,
                "{r:?}"
            );
            let values = decomp::Svd::options().values(&a).unwrap();
            check!(
                report,
                values.method == SvdMethod::InverseIteration,
                "{:?}",
                values.method
            );
            let error = relative_error(&values.s, &exact) / T::EPSILON.to_f64();
            check!(report, error < n as f64 / 2.0, "{error} ε");
        });
    }
    sweep!(default_setting(), check);
}

/// One pair is moved ever closer, from well apart to equal, and across the borders between strips.
#[test]
fn a_pair_of_values_at_every_distance() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let distances = (6..=T::PRECISION as i32 + 2).step_by(4);
        sweep.each(
            pairs(distances, [(40, 11), (100, 63), (100, 31)]),
            |&(bits, (n, at)), report| {
                let mut values = Vec::from_iter((0..n).map(|k| 1.0 - k as f64 / n as f64));
                values[at + 1] = values[at] * (1.0 - 0.5_f64.powi(bits + 2));
                let a = with_singular_values::<T>(n, n, &values, bits as u64);
                let f = decomp::svd(&a).unwrap();
                let r = svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
                check!(
                    report,
                    r.residual < TIGHT && r.orthogonality < TIGHT,
                    "{r:?}"
                );
                check!(report, value_ratio(&f.s, &values, n) < 1.0);
                check!(
                    report,
                    bits > 10 || f.method == SvdMethod::InverseIteration,
                    "{:?}",
                    f.method
                );
            },
        );
    }
    sweep!(default_setting(), check);
}

/// Wilkinson's matrix has pairs that agree to every digit, and so does each of several glued together.
#[test]
fn clusters_are_left_to_divide_and_conquer() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([1, 4], |&copies, report| {
            let glue = |k: usize| if k % 41 == 40 { 1e-4 } else { 1.0 };
            let a = tridiagonal::<T>(41 * copies, |k| (k % 41).abs_diff(20) as f64, glue);
            let e = decomp::symmetric_eigen(&a).unwrap();
            check!(
                report,
                e.method == EigenMethod::DivideConquer,
                "{:?}",
                e.method
            );
            check!(
                report,
                eigen_ratios(a.view(), &e.values, e.vectors.view()).passes()
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn leading_vectors_are_those_of_the_whole_decomposition() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([3, 20, 70], [0, 1, 9, 99]), |&(n, count), report| {
            let half = Random::new(n as u64).normal_matrix(n, n);
            let a = rounded::<T>((&half + half.t()).view());
            let (all, some) = (
                decomp::symmetric_eigen(&a).unwrap(),
                SymmetricEigen::options()
                    .leading_vectors(count)
                    .compute(&a)
                    .unwrap(),
            );
            check!(report, some.vectors.shape() == (n, count.min(n)));
            // A few vectors may take another reduction.
            let values = Vec::from_iter(all.values.iter().map(|x| x.to_f64()));
            check!(
                report,
                some.values.len() == n && value_ratio(&some.values, &values, n) < 1.0
            );
            let apart = (&some.vectors - all.vectors.cols(..count.min(n))).norm_max();
            check!(report, apart < T::from_usize(4 * n) * T::EPSILON, "{apart}");
        });
    }
    sweep!(everywhere(), check);
}

/// Each kind would defeat a simpler sketch: dependent columns, a few rows that hold everything, a period.
#[test]
fn a_sketch_takes_tall_matrices_of_any_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let kinds = ["graded", "low rank", "rank two", "indicators", "few rows"];
        sweep.each(
            pairs(kinds, [(1200, 12), (2003, 70)]),
            |&(kind, (m, n)), report| {
                let mut random = Random::new(n as u64);
                let a: Mat<T> = match kind {
                    "graded" => with_singular_values(m, n, &geometric(n, T::EPSILON.to_f64()), 1),
                    "low rank" => rounded(
                        (random.normal_matrix(m, n / 3) * random.normal_matrix(n / 3, n)).view(),
                    ),
                    "rank two" => {
                        with_singular_values(m, n, &[vec![1.0, 0.5], vec![0.0; n - 2]].concat(), 3)
                    }
                    // An intercept, every level of a category, and a level that never occurs.
                    "indicators" => Mat::from_fn(m, n, |i, j| {
                        T::from_usize(usize::from(j == 0 || i % (n - 2) + 2 == j))
                    }),
                    _ => {
                        let block = with_singular_values::<T>(n, n, &geometric(n, 1e-4), 2);
                        Mat::from_fn(m, n, |i, j| {
                            if i % 16 == 5 && i / 16 < n {
                                block[(i / 16, j)]
                            } else {
                                T::ZERO
                            }
                        })
                    }
                };
                let (f, phases) = profile::record(|| decomp::svd(&a).unwrap());
                let ran = |phase| phases.iter().any(|(name, _)| *name == phase);
                check!(report, ran("sketch") && ran("expand"));
                let r = svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
                check!(report, r.residual < 1.0 && r.orthogonality < TIGHT, "{r:?}");
                // Values alone come from Householder's QR.
                let other = Vec::from_iter(
                    decomp::singular_values(&a)
                        .unwrap()
                        .iter()
                        .map(|s| s.to_f64()),
                );
                check!(report, value_ratio(&f.s, &other, m.isqrt()) < 1.0);
            },
        );
    }
    sweep!(default_setting(), check);
}

/// The last value is also one of the two rows before it, to the last bit, and the coupling is far below
/// the number that keeps a pivot from being zero.
#[test]
fn a_zero_pivot_beside_a_vanishing_coupling() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let d = [
            1.118,
            -0.007,
            -1.4901161193847646e-8,
            0.49999999999999994,
            -0.5,
        ];
        let e = [-0.0035, 3e-82, 0.4999999999999998, -5.7e-73];
        sweep.each([5, 48], |&n, report| {
            let a = Mat::from_fn(n, n, |i, j| {
                T::from_f64(match ((i + 5).checked_sub(n), j.checked_sub(i)) {
                    (Some(k), Some(0)) => d[k],
                    (Some(k), Some(1)) => e[k],
                    (None, Some(0)) => (n - i) as f64,
                    (None, Some(1)) => 1e-60,
                    _ => 0.0,
                })
            });
            let f = decomp::svd(&a).unwrap();
            let r = svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
            check!(
                report,
                r.residual < TIGHT && r.orthogonality < TIGHT,
                "{r:?}"
            );
        });
    }
    sweep!(everywhere(), check);
}

/// Round numbers make the values of different blocks meet, and pivots exactly zero.
#[test]
fn round_entries_with_vanishing_couplings() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(0..16, |&seed, report| {
            let mut random = Random::new(seed);
            for n in (0..1000).map(|k| 5 + k % 3) {
                let mut entry = |eighths_tiny: usize| {
                    let size = match random.below(8) < eighths_tiny {
                        true => [1e-8, 1e-17, 1e-40, 1e-73, 1e-150][random.below(5)],
                        false => [0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0][random.below(8)],
                    };
                    let last_bits = [0.0, 0.0, -0.5, 1.0, -2.0][random.below(5)];
                    T::from_f64(size * (1.0 + last_bits * T::EPSILON.to_f64()))
                };
                let mut a = Mat::zeros(n, n);
                (0..n).for_each(|i| a[(i, i)] = entry(1));
                (1..n).for_each(|i| a[(i - 1, i)] = entry(4));
                let f = decomp::svd(&a).unwrap();
                let r = svd_ratios(a.view(), f.u.view(), &f.s, f.v.view());
                check!(
                    report,
                    r.residual < LIMIT && r.orthogonality < LIMIT,
                    "{r:?} of {a:?}"
                );
            }
        });
    }
    sweep!(everywhere(), check);
}
