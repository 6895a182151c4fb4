//! LU, Cholesky, L·D·Lᵀ and triangular solves, and the one-call functions that stand on them.

mod errors;
mod one_call;

use crate::sweep::{
    Setting, Sweep, Tuning, default_setting, every_set, everywhere, hold_switches, pairs,
};
use crate::{assert_same_on_any_threads, eps};
use core_mat::{Complex, Mat, MatMut, MatRef, Real, Scalar};
use decomp::cholesky::eigenvalues_exceed;
use decomp::{Cholesky, Cutoff, Error, Factors, PivotedCholesky, Triangle};
use decomp::{cholesky, determinant, inverse, ldlt, lu, pivoted_cholesky, solve, solve_triangular};
use scree_tests::exact::Exact;
use scree_tests::matrices::{Kind, diagonal, geometric, with_singular_values};
use scree_tests::random::Random;
use scree_tests::systems::*;
use scree_tests::yardstick::widened;

/// Orders on both sides of a tile's edges, and of the crossovers when those are shrunk.
const ORDERS: [usize; 13] = [0, 1, 2, 3, 4, 5, 8, 11, 15, 17, 26, 37, 53];

/// A symmetric or Hermitian matrix with these eigenvalues, times `size`.
fn with_values<T: Scalar>(values: &[f64], size: f64) -> Mat<T> {
    let n = values.len();
    let a = Random::new(n as u64).rotate_symmetric(diagonal(n, n, values));
    let angle = |i: usize| if T::IS_COMPLEX { (i * i) as f64 } else { 0.0 };
    let mut a = Mat::from_fn(n, n, |i, j| {
        (Complex::cis(angle(i) - angle(j)) * a[(i, j)] * size).converted()
    });
    core_mat::kernels::mirror_lower(a.view_mut());
    a
}

/// One with eigenvalues from `size` down to `size`/`condition`.
fn definite<T: Scalar>(n: usize, condition: f64, size: f64) -> Mat<T> {
    with_values(&geometric(n, 1.0 / condition), size)
}

/// The settings for complex numbers: the blocked paths on each instruction set, and what a user gets.
fn shrunk_and_default() -> Vec<Setting> {
    [every_set(Tuning::Shrunk), default_setting()].concat()
}

fn all_pass<C: std::fmt::Debug + Sync>(
    sweep: &mut Sweep,
    cases: Vec<C>,
    check: impl Fn(&C) -> Verdict + Sync,
) {
    sweep.each(cases, |case, report| {
        let verdict = check(case);
        check!(report, verdict.is_ok(), "{verdict:?}");
    });
}

#[test]
fn factors_meet_lapacks_ratios() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        all_pass(sweep, pairs(Kind::all(), ORDERS), |&(kind, n)| {
            check_lu(kind.matrix::<T>(n, n, 1).view())?;
            check_ldlt(kind.symmetric::<T>(n, 2).view())
        });
        // With zeros on the diagonal, the pivots start as pairs.
        all_pass(sweep, ORDERS.to_vec(), |&n| {
            let mut a = Kind::Normal.symmetric::<T>(n, 3);
            (0..n).for_each(|k| a[(k, k)] = T::ZERO);
            check_ldlt(a.view())
        });
        let sides = [0, 1, 6, 19, 45];
        all_pass(
            sweep,
            pairs([Kind::Normal, Kind::Blocks], pairs(sides, sides)),
            |&(kind, (m, n))| check_lu(kind.matrix::<T>(m, n, 3).view()),
        );
        let (small, large) = (T::Real::MIN_POSITIVE.to_f64(), T::Real::MAX.to_f64());
        let types = [
            (2.0, 1.0),
            (eps::<T::Real>().powf(-0.5), 1.0),
            (0.01 / eps::<T::Real>(), 1.0),
            (2.0, 64.0 * small),
            (2.0, large / 64.0),
        ];
        all_pass(sweep, pairs(types, ORDERS), |&((condition, size), n)| {
            check_cholesky(definite::<T>(n, condition, size).view())
        });
        all_pass(sweep, pairs(ORDERS, [1, 2, 5, 29, 50]), |&(n, cols)| {
            check_triangular(near_identity::<T>(n).view(), cols)
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(shrunk_and_default(), check);
}

/// A small matrix has a kernel for each number of registers in a column.
#[test]
fn every_small_order_meets_them() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        all_pass(sweep, Vec::from_iter(1..=66), |&n| {
            check_lu(Kind::Normal.matrix::<T>(n, n, 6).view())?;
            check_ldlt(Kind::Normal.symmetric::<T>(n, 7).view())?;
            check_cholesky(definite::<T>(n.min(10), n as f64, 1.0).view())
        });
    }
    sweep!(every_set(Tuning::Normal), check);
    sweep_complex!(default_setting(), check);
}

/// 49·(1/49) is not 1, and a fused product does not round (1/3)·6 to 2.
#[test]
fn whole_numbers_stay_exact_in_small_systems() {
    let _switches = hold_switches();
    assert_eq!(
        lu(&[[1.0, 2.0], [3.0, 6.0]]).unwrap_err(),
        Error::Singular { col: 1 }
    );
    let twice = cholesky(&[[49.0, 49.0], [49.0, 49.0]]);
    assert_eq!(twice.unwrap_err(), Error::NotPositiveDefinite { order: 2 });
    let x = lu(&[[49.0, 0.0], [49.0, 98.0]])
        .unwrap()
        .solve(&[49.0, 147.0]);
    assert_eq!(x.unwrap().as_slice(), [1.0, 1.0]);
    for n in 2..=12 {
        let mut a = Kind::Normal
            .matrix::<f64>(n, n, 9)
            .map(|x| (49.0 * x).round());
        (0..n).for_each(|j| a[(n - 1, j)] = a[(0, j)]);
        assert!(matches!(lu(&a), Err(Error::Singular { .. })), "order {n}");
    }
}

#[test]
fn the_layout_changes_no_bit_of_the_factors() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(ORDERS, |&n, report| {
            let (a, s) = (
                Kind::Normal.matrix::<T>(n, n, 8),
                definite::<T>(n, 9.0, 1.0),
            );
            let factors = |a: MatRef<T>, s: MatRef<T>| {
                let (lu, ldlt) = (lu(a).unwrap(), ldlt(s).unwrap());
                let l = cholesky(s).unwrap().l().to_mat();
                (lu.l(), lu.u(), ldlt.l(), ldlt.d(), l)
            };
            let expected = factors(a.view(), s.view());
            let [a_rows, s_rows] = [&a, &s].map(Mat::transpose);
            check!(report, factors(a_rows.t(), s_rows.t()) == expected);
            let [a_apart, s_apart] =
                [&a, &s].map(|a| a.iter().flat_map(|&x| [x, T::ONE]).collect::<Vec<T>>());
            let apart = |data| MatRef::from_strides(data, n, n, 2, 2 * n);
            check!(
                report,
                factors(apart(&a_apart), apart(&s_apart)) == expected
            );
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(default_setting(), check);
}

/// Both triangles are well conditioned.
fn near_identity<T: Scalar>(n: usize) -> Mat<T> {
    Kind::Normal.matrix::<T>(n, n, 5) * (1.0 / (n as f64).sqrt()).converted::<T>()
        + Mat::identity(n, n) * 3.0.converted::<T>()
}

#[test]
fn large_matrices_meet_them_too() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let blocked = (decomp::tuning::TUNED.tiled_bytes / size_of::<T>()).isqrt() + 11;
        all_pass(sweep, pairs([130, blocked], 0..5), |&(n, job)| {
            let a = Kind::Normal.matrix::<T>(n, n, 4);
            match job {
                0 => check_lu(a.view()),
                1 => check_lu(a.cols(..70)).and(check_lu(a.rows(..70))),
                2 => check_ldlt(Kind::Normal.symmetric::<T>(n, 4).view()),
                3 => check_cholesky((a.adjoint() * &a + Mat::identity(n, n)).view()),
                _ => check_triangular(near_identity::<T>(n).view(), 14),
            }
        });
    }
    sweep!(default_setting(), check);
    sweep_complex!(default_setting(), check);
}

#[test]
fn answers_match_exact_fractions() {
    let _switches = hold_switches();
    // Hilbert's matrix of order 6, times 27720 so that it is stored exactly. Its determinant is 1/186313420339200000.
    let a = Mat::from_fn(6, 6, |i, j| 27720.0 / (i + j + 1) as f64);
    let (identity, det) = (
        Mat::identity(6, 6),
        27720.0_f64.powi(6) / 186313420339200000.0,
    );
    let exact = Exact::of(a.view())
        .solve(&Exact::of(identity.view()))
        .unwrap()
        .rounded();
    let reciprocal = 1.0 / (a.norm_1() * exact.norm_1());
    let is_close =
        |x: Result<Mat<f64>, Error>| (x.unwrap() - &exact).norm_1() < 1e-9 * exact.norm_1();
    let all = (
        lu(&a).unwrap(),
        cholesky(&a).unwrap(),
        pivoted_cholesky(&a).unwrap(),
        ldlt(&a).unwrap(),
    );
    for f in [&*all.0, &all.1, &all.2, &all.3] {
        assert!(
            is_close(f.inverse())
                && is_close(f.solve(&identity))
                && is_close(f.clone().solve_transposed(&identity))
        );
        assert!((f.determinant() / det - 1.0).abs() < 1e-9);
        assert!((f.log_determinant().log_abs - det.ln()).abs() < 1e-9);
        assert!((f.reciprocal_condition() / reciprocal - 1.0).abs() < 1e-8);
    }
    assert!(is_close(inverse(&a)) && is_close(solve(&a, &identity)));
    assert!(is_close(decomp::qr(&a).unwrap().solve(&identity)));
    assert!(is_close(decomp::pivoted_qr(&a).unwrap().solve(&identity)));
    assert!(is_close(decomp::svd(&a).unwrap().solve(&identity)));
    let l = Factors::cholesky(all.1.l(), Triangle::Lower).unwrap();
    assert!(
        (l.reciprocal_condition(a.norm_1(), &mut [0.0; 6]).unwrap() / reciprocal - 1.0).abs()
            < 1e-8
    );
}

#[test]
fn determinants_keep_their_sign_and_range() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let sizes = [
            1.0,
            64.0 * T::Real::MIN_POSITIVE.to_f64(),
            T::Real::MAX.to_f64() / 64.0,
        ];
        sweep.each(pairs(&ORDERS[1..], sizes), |&(&n, size), report| {
            let random = &mut Random::new(n as u64);
            let values =
                Vec::from_iter((0..n).map(|_| random.sign() * (1.5 + 0.5 * random.uniform())));
            let a = with_values::<T>(&values, size);
            let negative = values.iter().filter(|&&x| x < 0.0).count();
            let (sign, log) = (
                1.0 - 2.0 * (negative % 2) as f64,
                values.iter().map(|x| x.abs().ln() + size.ln()).sum::<f64>(),
            );
            let (general, symmetric) = (lu(&a).unwrap(), ldlt(&a).unwrap());
            check!(report, symmetric.negative_eigenvalues() == negative);
            for found in [general.log_determinant(), symmetric.log_determinant()] {
                let turn = (found.sign.converted::<Complex<f64>>() - sign).norm();
                report.under("sign", turn, 30.0 * eps::<T::Real>() * n as f64);
                report.under(
                    "log",
                    (found.log_abs.to_f64() - log).abs(),
                    30.0 * eps::<T::Real>() * (n as f64 + log.abs()),
                );
            }
            match determinant(&a) {
                Ok(value) if size == 1.0 => report.under(
                    "value",
                    (value.converted::<Complex<f64>>() * sign / log.exp() - 1.0).norm(),
                    30.0 * eps::<T::Real>() * n as f64,
                ),
                outcome => check!(report, outcome.is_err() == (size > 1.0 && n > 1)),
            }
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(shrunk_and_default(), check);
}

#[test]
fn updates_match_factoring_afresh() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        sweep.each(&ORDERS[1..], |&&n, report| {
            let (a, v) = (
                definite::<T>(n, 10.0, 1.0),
                Kind::Uniform.matrix::<T>(n, 2, 7),
            );
            let (mut f, afresh) = (
                cholesky(&a).unwrap(),
                cholesky(&(&a + &v * v.adjoint())).unwrap(),
            );
            let (first, limit) = (f.clone(), 100.0 * n as f64 * eps::<T::Real>());
            f.update(&v).unwrap();
            report.under("update", (f.l() - afresh.l()).norm_max().to_f64(), limit);
            report.under(
                "condition",
                (f.reciprocal_condition() / afresh.reciprocal_condition() - T::Real::ONE)
                    .abs()
                    .to_f64(),
                1e-3,
            );

            // The first column can be taken away, and the second cannot.
            let (before, too_much) = (
                f.clone(),
                Mat::from_fn(n, 2, |i, j| v[(i, j)].times(Real::from_usize(1 + 1000 * j))),
            );
            check!(
                report,
                matches!(
                    f.downdate(&too_much),
                    Err(Error::NotPositiveDefinite { .. })
                )
            );
            check!(report, f.l() == before.l());
            f.downdate(v.col(1))
                .and_then(|()| f.downdate(v.col(0)))
                .unwrap();
            report.under("downdate", (f.l() - first.l()).norm_max().to_f64(), limit);
        });
    }
    sweep!(everywhere(), check);
    sweep_complex!(shrunk_and_default(), check);
}

#[test]
fn pivoting_stops_at_the_rank() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            [(0, 3), (1, 1), (1, 6), (4, 9), (39, 40), (40, 40), (35, 90)],
            |&(rank, n), report| {
                let g = with_singular_values::<T>(rank, n, &geometric(rank, 0.2), 1);
                let a = g.t() * &g;
                check!(report, check_pivoted(a.view()).is_ok());
                let (mut lower, least) = (only(a.view(), Triangle::Lower), T::EPSILON.sqrt());
                check!(
                    report,
                    PivotedCholesky::new(&lower, Triangle::Lower, least)
                        .unwrap()
                        .l()
                        .shape()
                        == (n, rank)
                );
                let (mut pivots, mut scratch) =
                    (vec![0; n], vec![T::ZERO; cholesky::pivoted_scratch_len(n)]);
                check!(
                    report,
                    cholesky::pivoted_in_place(lower.view_mut(), &mut pivots, least, &mut scratch)
                        == Ok(rank)
                );
                check!(
                    report,
                    Factors::pivoted_cholesky(&lower, &pivots, rank).is_ok() == (rank == n)
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn the_test_of_a_gram_matrix_turns_at_its_least_eigenvalue() {
    let _switches = hold_switches();
    for n in [2, 5, 30] {
        let gram = only(definite::<f64>(n, 4.0, 1.0).view(), Triangle::Lower);
        assert!(eigenvalues_exceed(gram.view(), 0.25 - 1e-9).unwrap());
        assert!(!eigenvalues_exceed(gram.view(), 0.25 + 1e-9).unwrap());
    }
}

#[test]
fn threads_change_no_bit() {
    assert_same_on_any_threads(|| {
        let n = if core_mat::tuning::is_shrunk() {
            43
        } else {
            260
        };
        let (a, b) = (
            Kind::Normal.symmetric::<f64>(n, 1),
            Random::new(2).normal_matrix(n, 50),
        );
        let s = &a + Mat::identity(n, n) * n as f64;
        let all = (
            lu(&a).unwrap(),
            cholesky(&s).unwrap(),
            pivoted_cholesky(&s).unwrap(),
            ldlt(&a).unwrap(),
        );
        [&*all.0, &all.1, &all.2, &all.3].map(|f| {
            (
                f.solve(&b),
                f.solve(b.col(0)),
                f.inverse(),
                f.reciprocal_condition(),
            )
        })
    });
}

/// As in LAPACK, 3 + 3i is a larger pivot than 5, though its magnitude is less.
#[test]
fn a_complex_pivot_is_chosen_by_the_sum_of_its_parts() {
    let _switches = hold_switches();
    for n in [3, 8, 30, 70, 260] {
        let mut a = Mat::<Complex<f64>>::identity(n, n);
        (a[(1, 0)], a[(n - 1, 0)]) = (Complex::new(5.0, 0.0), Complex::new(3.0, 3.0));
        assert_eq!(decomp::lu(&a).unwrap().order().unwrap()[0], n - 1, "{n}");
    }
}
