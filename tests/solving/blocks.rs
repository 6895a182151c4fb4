//! Small blocks beside large ones: each keeps its own digits, on every route.

use crate::eps;
use crate::sweep::{Report, Sweep, Tuning, default_setting, every_set, everywhere, pairs};
use core_mat::{Mat, Real};
use decomp::{EigenMethod, SvdMethod, batch, fixed};
use scree_tests::matrices::rounded;
use scree_tests::random::Random;
use scree_tests::solvers::{Job, Solver};
use scree_tests::yardstick::{LIMIT, relative_error, widened};
use std::array::from_fn;
use std::f64::consts::PI;

/// The ratios of a small block to a large one, down to near the end of the range.
fn ratios<T: Real>() -> [f64; 5] {
    let least = T::TINY.to_f64() * 16.0;
    [
        1e-3,
        4.0 * eps::<T>(),
        eps::<T>().powi(2),
        least.sqrt() / 1e3,
        least,
    ]
}

/// The matrix of min(i, j), counting from 1, in each of these units, with its values. The rows of a
/// block are consecutive, or else in the order that a `seed` gives.
fn blocks<T: Real>(order: usize, units: &[f64], seed: u64) -> (Mat<T>, Vec<f64>) {
    let n = order * units.len();
    let mut place = Random::new(seed).permutation(n);
    if seed == 0 {
        place.sort();
    }
    // Powers of two, so that the entries are exact.
    let units = Vec::from_iter(units.iter().map(|unit| unit.binade()));
    let a = Mat::from_fn(n, n, |i, j| {
        let (i, j) = (place[i], place[j]);
        f64::from(i / order == j / order) * units[i / order] * (1 + i.min(j) % order) as f64
    });
    let own = |k: usize| {
        0.25 / ((2 * k + 1) as f64 * PI / (4 * order + 2) as f64)
            .sin()
            .powi(2)
    };
    let mut values = Vec::from_iter((0..n).map(|k| units[k / order] * own(k % order)));
    values.sort_by(|x, y| y.total_cmp(x));
    (rounded(a.view()), values)
}

/// Checks each value, and each residual ‖A·v − value·v‖, against that value's own size.
fn examine<T: Real>(
    report: &mut Report,
    (a, exact): (&Mat<T>, &[f64]),
    (values, vectors): (&[T], Option<&Mat<T>>),
    condition: usize,
) {
    let limit = LIMIT * condition as f64 * eps::<T>();
    report.under("values", relative_error(values, exact), limit);
    if let Some(v) = vectors.map(|v| widened(v.view())) {
        let image = widened(a.view()) * &v;
        let residual = |j: usize| (image.cols(j..=j) / exact[j] - v.cols(j..=j)).norm_frobenius();
        (0..exact.len()).for_each(|j| report.under("residual", residual(j), limit));
    }
}

#[test]
fn a_small_block_keeps_its_digits() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let orders = sweep.pick(vec![2, 3, 5, 8, 55], vec![2, 4, 19]);
        let cases = pairs(pairs(orders, ratios::<T>()), [0, 1]);
        sweep.each(cases, |&((order, ratio), seed), report| {
            for units in [&[1.0, ratio][..], &[ratio, 1.0], &[ratio, 1.0, 1e-3]] {
                let (a, exact) = blocks::<T>(order, units, seed);
                let solvers = [Solver::SVD[0], Solver::EIGEN[0]];
                for (solver, job) in pairs(solvers, [Job::Vectors, Job::Values]) {
                    let f = solver.solve(a.view(), job).unwrap();
                    report.within(&format!("{units:?} {:?} {job:?}", f.solver), |report| {
                        let found = (&f.values[..], f.right.as_ref());
                        examine(report, (&a, &exact), found, order * order);
                    });
                }
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_tall_matrix_keeps_a_small_block() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(pairs([2, 9], ratios::<T>()), pairs([4, 256], [0, 1]));
        sweep.each(cases, |&((order, ratio), (copies, seed)), report| {
            for units in [[1.0, ratio], [ratio, 1.0]] {
                let (a, exact) = blocks::<T>(order, &units, seed);
                let root = T::from_usize(copies).sqrt();
                let tall = Mat::from_fn(2 * order * copies, 2 * order, |i, j| {
                    a[(i / copies, j)] / root
                });
                for (given, job) in pairs([tall.view(), tall.t()], [Job::Vectors, Job::Values]) {
                    let f = Solver::SVD[0].solve(given, job).unwrap();
                    examine(report, (&a, &exact), (&f.values, None), order * order);
                }
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn arrays_and_batches_keep_a_small_block() {
    fn of_order<T: Real, const N: usize>(report: &mut Report) {
        for (ratio, seed) in pairs(ratios::<T>(), 0..4) {
            let (a, exact) = blocks::<T>(N / 2, &[1.0, ratio], seed);
            let array: [[T; N]; N] = from_fn(|i| from_fn(|j| a[(i, j)]));
            let (e, f) = (
                fixed::symmetric_eigen(&array).unwrap(),
                fixed::svd(&array).unwrap(),
            );
            let (es, fs) = (batch::symmetric_eigen(&[array]), batch::svd(&[array]));
            let all = [
                (e.values, e.vectors),
                (f.s, f.v),
                (es.values[0], es.vectors[0]),
                (fs.s[0], fs.v[0]),
            ];
            for (route, (values, vectors)) in all.into_iter().enumerate() {
                report.within(&format!("{N} {ratio:e} {seed}, route {route}"), |report| {
                    examine(
                        report,
                        (&a, &exact),
                        (&values, Some(&Mat::from(vectors))),
                        N,
                    );
                });
            }
        }
    }
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        of_order::<T, 2>(report);
        of_order::<T, 4>(report);
    }
    sweep!(every_set(Tuning::Normal), check);
}

/// The covariance of three positions and three gyroscope biases, as a Kalman filter has it.
#[test]
fn a_filter_keeps_its_biases() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let mut a = Mat::from_diagonal(&[50.0, 50.0, 50.0, 2e-5, 2e-5, 2e-5]);
        (a[(3, 4)], a[(4, 3)]) = (5e-6, 5e-6);
        let (a, exact) = (
            rounded::<T>(a.view()),
            [50.0, 50.0, 50.0, 2.5e-5, 2e-5, 1.5e-5],
        );
        let e = decomp::symmetric_eigen(&a).unwrap();
        examine(report, (&a, &exact), (&e.values, Some(&e.vectors)), 1);
        let e = fixed::symmetric_eigen::<T, 6>(&from_fn(|i| from_fn(|j| a[(i, j)]))).unwrap();
        examine(
            report,
            (&a, &exact),
            (&e.values, Some(&Mat::from(e.vectors))),
            1,
        );
    }
    sweep!(every_set(Tuning::Normal), check);
}

/// A small block that is weakly correlated with the large one, against Jacobi's method in `f64`.
#[test]
fn a_coupled_small_block_keeps_its_digits() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(pairs([4, 7, 16], [1e-3, 1e-6]), [0, 1, 2]);
        sweep.each(cases, |&((n, small), place), report| {
            let g = Random::new(n as u64).normal_matrix(4 * n, n);
            let (alike, coupling) = (g.t() * &g, eps::<T>().sqrt() / 100.0);
            let is_small = |i: usize| [2 * i < n, 2 * i >= n, i.is_multiple_of(2)][place];
            let entry = |i, j| match (is_small(i), is_small(j)) {
                (true, true) => alike[(i, j)] * small * small,
                (false, false) => alike[(i, j)],
                _ => alike[(i, j)] * small * coupling,
            };
            let a = rounded::<T>(Mat::from_fn(n, n, entry).view());
            let jacobi = Solver::Eigen(EigenMethod::Jacobi);
            let exact = jacobi
                .solve(widened(a.view()).view(), Job::Values)
                .unwrap()
                .values;
            for (solver, job) in pairs(
                [Solver::SVD[0], Solver::EIGEN[0]],
                [Job::Vectors, Job::Values],
            ) {
                let values = solver.solve(a.view(), job).unwrap().values;
                report.within(&format!("{solver:?} {job:?}"), |report| {
                    examine(report, (&a, &exact), (&values, None), n)
                });
            }
        });
    }
    sweep!(default_setting(), check);
}

/// The vectors of such a matrix fall off so quickly that they reach the subnormal numbers.
#[test]
fn doubling_a_nearly_diagonal_tall_matrix_changes_no_vector() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(0..8, |&seed, report| {
            let g = Random::new(seed).normal_matrix(93, 27);
            let entry = |i: usize, j: usize| match i.abs_diff(j) {
                0 => 1.0 + j as f64 / 27.0,
                1 => g[(i, j)] * eps::<T>().sqrt(),
                _ => 0.0,
            };
            let a = rounded::<T>(Mat::from_fn(93, 27, entry).view());
            let [f, scaled] = [&a, &(&a * T::from_usize(16))].map(|a| decomp::svd(a).unwrap());
            check!(
                report,
                f.method == SvdMethod::Gram && (f.u, f.v) == (scaled.u, scaled.v)
            );
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_result_names_the_route_that_ran() {
    fn check<T: Real>(Sweep { report, .. }: &mut Sweep) {
        let of = |m, n| rounded::<T>(Random::new(1).normal_matrix(m, n).view());
        for a in [of(2000, 40), of(40, 2000)] {
            check!(report, decomp::svd(&a).unwrap().method == SvdMethod::Gram);
        }
        if core_mat::simd::lanes::<T>() >= 4 {
            let a = of(4, 4);
            check!(
                report,
                decomp::svd(&a).unwrap().method == SvdMethod::LaneJacobi
            );
            let method = decomp::symmetric_eigen(&(&a + a.t())).unwrap().method;
            check!(report, method == EigenMethod::LaneJacobi);
        }
        // Asking for a route that does not suit the matrix still gives its SVD.
        let (a, options) = (of(60, 60), decomp::Svd::options());
        for method in [SvdMethod::Gram, SvdMethod::LaneJacobi] {
            check!(
                report,
                options.method(method).compute(&a) == decomp::svd(&a)
            );
        }
    }
    sweep!(default_setting(), check);
}
