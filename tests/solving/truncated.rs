//! The truncated solvers against the dense ones.

use crate::sparse::scattered;
use crate::sweep::{
    Report, Sweep, Tuning, both_ways, default_setting, everywhere, hold_switches, pairs,
};
use crate::{Opaque, assert_same_on_any_threads, eps};
use core_mat::{Mat, Operator, Real, SparseMat, Standardized};
use decomp::TruncatedMethod::{Auto, Dense, Lanczos, Randomized};
use decomp::{TruncatedEigen, TruncatedMethod, TruncatedSvd, truncated_eigen, truncated_svd};
use scree_tests::matrices::{Kind, diagonal, geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::solvers::first_wrong_sign;
use scree_tests::yardstick::{LIMIT, orthogonality, widened};
use std::cell::Cell;
use std::f64::consts::PI;

fn tolerance<T: Real>((m, n): (usize, usize)) -> f64 {
    (4.0 * ((m + n) as f64).sqrt() * eps::<T>()).max(1e-12)
}

/// Checks A·V = U·diag(values), its transpose, the values, the stated residuals and the conventions.
fn examine<T: Real>(
    report: &mut Report,
    a: &Mat<T>,
    (u, values, v, stated): (&Mat<T>, &[T], &Mat<T>, &[T]),
    exact: &[f64],
) {
    let norm = exact
        .iter()
        .fold(f64::MIN_POSITIVE, |norm, x| norm.max(x.abs()));
    // The residuals that the solver judged have rounding errors of their own.
    let limit = tolerance::<T>(a.shape()) + 4.0 * eps::<T>();
    let (wide, wide_u, wide_v) = (
        widened(a.view()) / norm,
        widened(u.view()),
        widened(v.view()),
    );
    let s = Mat::from_diagonal(&Vec::from_iter(values.iter().map(|s| s.to_f64() / norm)));
    let errors = [
        &wide * &wide_v - &wide_u * &s,
        wide.t() * &wide_u - &wide_v * &s,
    ];
    for j in 0..values.len() {
        let [left, right] = errors.each_ref().map(|e| e.cols(j..=j).norm_frobenius());
        let residual = left.max(right);
        report.under(format_args!("residual {j}"), residual, limit);
        let misstated = (stated[j].to_f64() / norm - residual).abs();
        report.under(
            format_args!("stated residual {j}"),
            misstated,
            LIMIT * eps::<T>(),
        );
        let error = (values[j].to_f64() - exact[j]).abs() / norm;
        report.under(format_args!("value {j}"), error, limit);
    }
    report.under("U", orthogonality(u.view()), LIMIT);
    report.under("V", orthogonality(v.view()), LIMIT);
    check!(report, values.is_sorted_by(|a, b| a >= b));
    check!(report, first_wrong_sign(v.view()).is_none());
}

fn examine_svd<T: Real>(
    report: &mut Report,
    a: &Mat<T>,
    given: impl Operator<T>,
    method: TruncatedMethod,
    k: usize,
) {
    match TruncatedSvd::options().method(method).compute(given, k) {
        Ok(f) => {
            check!(
                report,
                f.s.len() == k && (method == Auto || f.method == method) && f.method != Auto
            );
            check!(report, f.iterations < 2000, "{} iterations", f.iterations);
            let exact = decomp::singular_values(&widened(a.view())).unwrap();
            examine(report, a, (&f.u, &f.s, &f.v, &f.residuals), &exact);
        }
        Err(error) => check!(report, false, "{error}"),
    }
}

fn examine_eigen<T: Real>(
    report: &mut Report,
    a: &Mat<T>,
    given: impl Operator<T>,
    method: TruncatedMethod,
    k: usize,
) {
    match TruncatedEigen::options().method(method).compute(given, k) {
        Ok(e) => {
            check!(report, e.values.len() == k);
            check!(report, e.iterations < 2000, "{} iterations", e.iterations);
            let lower = decomp::SymmetricEigen::options().triangle(decomp::Triangle::Lower);
            let exact = lower.values(&widened(a.view())).unwrap().values;
            examine(
                report,
                a,
                (&e.vectors, &e.values, &e.vectors, &e.residuals),
                &exact,
            );
        }
        Err(error) => check!(report, false, "{error}"),
    }
}

#[test]
fn every_kind_of_matrix() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = sweep.pick(
            vec![(1, 1), (90, 70), (5, 40)],
            vec![(3, 2), (37, 37), (26, 50)],
        );
        sweep.each(pairs(Kind::all(), shapes), |&(kind, (m, n)), report| {
            let (a, side) = (kind.matrix::<T>(m, n, 7), m.min(n));
            let symmetric = kind.symmetric::<T>(side, 7);
            for (method, k) in [
                (Lanczos, 1),
                (Lanczos, side / 4),
                (Lanczos, side),
                (Dense, side / 2),
            ] {
                examine_svd(report, &a, &a, method, k);
                examine_eigen(report, &symmetric, &symmetric, method, k);
            }
        });
    }
    sweep!(everywhere(), check);
}

/// Spectra that stop simpler solvers, each with the k to ask for.
fn hard_spectra(n: usize) -> Vec<(&'static str, Vec<f64>, usize)> {
    let of = |value: &dyn Fn(usize) -> f64| Vec::from_iter((0..n).map(value));
    let falling = |i: usize| 1.0 - 0.9 * i as f64 / n as f64;
    vec![
        ("steep", geometric(n, 1e-300), 30),
        ("graded", geometric(n, 1e-40), 100),
        ("all equal", vec![1.0; n], 40),
        ("two values", of(&|i| if i < 37 { 3.0 } else { 1.0 }), 45),
        (
            "40 copies",
            of(&|i| if i < 40 { 2.0 } else { falling(i) }),
            44,
        ),
        (
            "inner copies",
            of(&|i| {
                if i < 25 {
                    4.0 - i.min(3) as f64 * 0.5
                } else {
                    falling(i)
                }
            }),
            27,
        ),
        (
            "near copies",
            of(&|i| {
                if i < 35 {
                    2.0 - 1e-13 * i as f64
                } else {
                    falling(i)
                }
            }),
            37,
        ),
        ("rank 3", of(&|i| if i < 3 { falling(i) } else { 0.0 }), 25),
        (
            "one huge",
            of(&|i| if i == 0 { 1e4 } else { falling(4 * i).max(0.0) }),
            12,
        ),
    ]
}

#[test]
fn no_copy_or_small_value_is_missed() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let n = sweep.pick(280, 110);
        let cases = pairs(0..hard_spectra(n).len(), [Lanczos, Randomized]);
        let named = cases
            .into_iter()
            .map(|(i, method)| (hard_spectra(n)[i].0, i, method));
        sweep.each(named, |&(_, i, method), report| {
            let (_, values, k) = hard_spectra(n).swap_remove(i);
            let rotated = with_singular_values::<T>(n + 30, n, &values, 3);
            examine_svd(report, &rotated, &rotated, method, k);
            let plain = rounded::<T>(diagonal(n, n + 9, &values).view());
            examine_svd(
                report,
                &plain,
                SparseMat::from_dense(&plain).unwrap(),
                method,
                k,
            );
            let symmetric = Random::new(4).rotate_symmetric(diagonal(n, n, &values));
            let symmetric = rounded::<T>((&symmetric + symmetric.t()).view());
            examine_eigen(report, &symmetric, &symmetric, method, k);
        });
    }
    let (set, _) = default_setting()[0];
    sweep!(vec![(set, Tuning::Normal), (set, Tuning::Shrunk)], check);
}

#[test]
fn flat_spectra_of_sparse_matrices_and_operators() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs(both_ways(&[(520, 450)]), [3, 30, 120]),
            |&(shape, k), report| {
                let a = scattered::<T>(shape, 20_000, 5);
                let dense = a.to_dense();
                examine_svd(report, &dense, &a, Auto, k);
                examine_svd(report, &dense, &dense, Auto, k);
                let shifted =
                    Mat::from_fn(shape.0, shape.1, |i, j| (dense[(i, j)] - T::HALF) / T::TWO);
                let (mean, scale) = (vec![T::HALF; shape.1], vec![T::TWO; shape.1]);
                examine_svd(
                    report,
                    &shifted,
                    Standardized::new(&a, Some(&mean), Some(&scale)),
                    Auto,
                    k,
                );
                let square = dense.view().block(..450, ..450);
                let symmetric = square + square.t();
                examine_eigen(
                    report,
                    &symmetric,
                    SparseMat::from_dense(&symmetric).unwrap(),
                    Auto,
                    k,
                );
                examine_eigen(report, &symmetric, Opaque(&symmetric), Auto, k);
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_largest_eigenvalues_count_their_signs() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([Lanczos, Randomized], [0.0, 3.0]), |&(method, shift), report| {
            let value = |i: usize| if i < 40 { -2.0 } else { 0.8_f64.powi(i as i32 - 40) } - shift;
            let a = rounded::<T>(Mat::from_diagonal(&Vec::from_iter((0..200).map(value))).view());
            examine_eigen(report, &a, &a, method, 4);
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn extreme_scales_of_any_storage() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (huge, tiny) = (
            T::MAX / T::from_usize(4096),
            T::MIN_POSITIVE * T::from_usize(4096),
        );
        sweep.each(
            pairs([huge, tiny], both_ways(&[(260, 230)])),
            |&(factor, shape), report| {
                let a = scattered::<T>(shape, 3000, 6).to_dense() * factor;
                examine_svd(report, &a, SparseMat::from_dense(&a).unwrap(), Lanczos, 5);
                examine_svd(report, &a, Opaque(&a), Lanczos, 5);
                examine_svd(report, &a, Opaque(&a), Dense, 5);
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_threads_change_nothing() {
    let a = scattered::<f64>((3000, 300), 40_000, 1);
    let dense = a.to_dense();
    let options = TruncatedSvd::options().method(Lanczos).tolerance(1e-4);
    assert_same_on_any_threads(|| {
        let options = TruncatedSvd::options().method(Lanczos).tolerance(1e-4);
        (
            options.compute(&a, 3).unwrap(),
            options.compute(dense.t(), 3).unwrap(),
        )
    });
    let _switches = hold_switches();
    assert_ne!(options.compute(&a, 3), options.seed(2).compute(&a, 3));
}

#[test]
fn very_long_indicator_matrices_converge() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // The rows take turns between (c, c, 0) and (0, 0, 1), so each sum has only like terms.
        let (m, c) = (2_000_000, T::HALF.sqrt());
        let row = |i: usize| [(i, 0, c), (i, 1, c), (i + 1, 2, T::ONE)];
        let sparse = SparseMat::from_triplets(m, 3, (0..m).step_by(2).flat_map(row)).unwrap();
        let by_columns = sparse.to_dense();
        let by_rows = by_columns.t().to_mat();
        let given: [&(dyn Operator<T> + Sync); 3] = [&sparse, &by_columns, &by_rows.t()];
        sweep.each(pairs(0..3, [1, 3]), |&(storage, k), report| {
            let found = truncated_svd(given[storage], k).map(|f| f.s[0].to_f64());
            let error = found.map_or(f64::NAN, |s| (s / 1000.0 - 1.0).abs());
            report.under("σ₁", error, tolerance::<T>((m, 3)));
        });
    }
    sweep!(default_setting(), check);
}

/// The n×n matrix with `diagonal(i)`, and with `above` and `below` beside it.
fn banded(n: usize, diagonal: impl Fn(usize) -> f64, above: f64, below: f64) -> SparseMat<f64> {
    let beside = (1..n).flat_map(|i| [(i - 1, i, above), (i, i - 1, below)]);
    let entries = (0..n).map(|i| (i, i, diagonal(i))).chain(beside);
    SparseMat::from_triplets(n, n, Vec::from_iter(entries.filter(|entry| entry.2 != 0.0))).unwrap()
}

#[test]
fn crowded_values_converge() {
    let _switches = hold_switches();
    let e = truncated_eigen(banded(5000, |_| 0.0, 1.0, 1.0), 1).unwrap();
    assert!((e.values[0] - 2.0 * (PI / 5001.0).cos()).abs() < 1e-13);
    let norm = decomp::norm_2(banded(10_000, |_| 1.0, -1.0, 0.0)).unwrap();
    assert!((norm - 2.0 * (PI / 20_001.0).cos()).abs() < 1e-13);
}

#[test]
fn the_dense_solver_takes_over_from_a_stalled_iteration() {
    let _switches = hold_switches();
    for span in [1e6_f64, 1e10] {
        let entry = |i: usize| -span.powf(i as f64 / 499.0);
        let a = banded(500, entry, 0.0, 0.0);
        for given in [&a as &dyn Operator<f64>, &Opaque(&a)] {
            let e = truncated_eigen(given, 3).unwrap();
            assert!(
                (0..3).all(|i| (e.values[i] - entry(i)).abs() < 1e-14),
                "{:?}",
                e.values
            );
            assert_eq!(e.method, Dense);
        }
        let error = TruncatedEigen::options()
            .max_iterations(9)
            .compute(&a, 3)
            .unwrap_err();
        assert_eq!(format!("{error:?}"), "NotConverged(..)");
        assert!(error.to_string().contains("raise `max_iterations`"));
    }
}

#[test]
fn an_operator_that_takes_vectors_singly_gets_fewer() {
    /// The second difference, which counts the vectors that it multiplies.
    struct Difference(bool, Cell<usize>);
    impl Operator<f64> for Difference {
        fn shape(&self) -> (usize, usize) {
            (600, 600)
        }
        fn apply(&self, mut y: core_mat::MatMut<f64>, x: core_mat::MatRef<f64>) {
            self.1.update(|count| count + x.ncols());
            let at = |i: usize, j| if i < 600 { x[(i, j)] } else { 0.0 };
            for (i, j) in pairs(0..600_usize, 0..x.ncols()) {
                y[(i, j)] = 2.0 * at(i, j) - at(i.wrapping_sub(1), j) - at(i + 1, j);
            }
        }
        fn apply_transposed(&self, y: core_mat::MatMut<f64>, x: core_mat::MatRef<f64>) {
            self.apply(y, x);
        }
        fn takes_vectors_singly(&self) -> bool {
            self.0
        }
    }
    let _switches = hold_switches();
    let [singly, in_blocks] = [true, false].map(|singly| {
        let a = Difference(singly, Cell::new(0));
        let options = TruncatedEigen::options().method(Lanczos);
        for (k, value) in options.compute(&a, 5).unwrap().values.iter().enumerate() {
            let exact = 2.0 + 2.0 * (PI * (k + 1) as f64 / 601.0).cos();
            assert!((value - exact).abs() < 1e-11, "{value} for {exact}");
        }
        a.1.get()
    });
    assert!(singly < in_blocks, "{singly} against {in_blocks}");
}

#[test]
fn a_tiny_matrix_with_crowded_values_is_searched_whole() {
    let e = f32::EPSILON.sqrt();
    let a = Mat::from([
        [1.0, e, e, 0.0],
        [0.0, 1.0 + e, 0.0, e],
        [0.0, e, 1.0, e],
        [e, 0.0, 0.0, 1.0],
    ]);
    let _switches = hold_switches();
    let exact = decomp::singular_values(&widened(a.view())).unwrap()[0];
    for seed in 0..200 {
        let options = TruncatedSvd::options().method(Lanczos).seed(seed);
        let found = options.compute(&a, 1).unwrap().s[0];
        assert!((f64::from(found) - exact).abs() < 2e-6, "seed {seed}");
    }
}
