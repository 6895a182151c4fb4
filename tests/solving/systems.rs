//! LU, Cholesky, L·D·Lᵀ and triangular solves, and the one-call functions that stand on them.

use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs};
use crate::{assert_same_on_any_threads, eps};
use core_mat::{Mat, MatMut, MatRef, Real};
use decomp::cholesky::eigenvalues_exceed;
use decomp::{Cholesky, Cutoff, Error, Factors, PivotedCholesky, Triangle};
use decomp::{cholesky, determinant, inverse, ldlt, lu, pivoted_cholesky, solve, solve_triangular};
use scree_tests::exact::Exact;
use scree_tests::matrices::{Kind, diagonal, geometric, rounded, with_singular_values};
use scree_tests::random::Random;
use scree_tests::systems::*;
use scree_tests::yardstick::widened;

/// Orders on both sides of a tile's edges, and of the crossovers when those are shrunk.
const ORDERS: [usize; 13] = [0, 1, 2, 3, 4, 5, 8, 11, 15, 17, 26, 37, 53];

/// A symmetric matrix with eigenvalues from `size` down to `size`/`condition`.
fn definite<T: Real>(n: usize, condition: f64, size: f64) -> Mat<T> {
    let a = Random::new(n as u64).rotate_symmetric(diagonal(n, n, &geometric(n, 1.0 / condition)));
    Mat::from_fn(n, n, |i, j| T::from_f64(a[(i.max(j), i.min(j))] * size))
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
    fn check<T: Real>(sweep: &mut Sweep) {
        all_pass(sweep, pairs(Kind::all(), ORDERS), |&(kind, n)| {
            check_lu(kind.matrix::<T>(n, n, 1).view())?;
            check_ldlt(kind.symmetric::<T>(n, 2).view())
        });
        let sides = [0, 1, 6, 19, 45];
        all_pass(
            sweep,
            pairs([Kind::Normal, Kind::Blocks], pairs(sides, sides)),
            |&(kind, (m, n))| check_lu(kind.matrix::<T>(m, n, 3).view()),
        );
        let (small, large) = (T::MIN_POSITIVE.to_f64(), T::MAX.to_f64());
        let types = [
            (2.0, 1.0),
            (eps::<T>().powf(-0.5), 1.0),
            (0.01 / eps::<T>(), 1.0),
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
}

/// Both triangles are well conditioned.
fn near_identity<T: Real>(n: usize) -> Mat<T> {
    let a = Random::new(5).normal_matrix(n, n) * (1.0 / (n as f64).sqrt());
    rounded((a + Mat::identity(n, n) * 3.0).view())
}

#[test]
fn large_matrices_meet_them_too() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let blocked = (decomp::tuning::TUNED.tiled_bytes / size_of::<T>()).isqrt() + 11;
        all_pass(sweep, pairs([130, blocked], 0..5), |&(n, job)| {
            let a = Kind::Normal.matrix::<T>(n, n, 4);
            match job {
                0 => check_lu(a.view()),
                1 => check_lu(a.cols(..70)).and(check_lu(a.rows(..70))),
                2 => check_ldlt(Kind::Normal.symmetric::<T>(n, 4).view()),
                3 => check_cholesky((a.t() * &a + Mat::identity(n, n)).view()),
                _ => check_triangular(near_identity::<T>(n).view(), 14),
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn the_first_bad_pivot_is_named() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([3, 9, 30], [0, 1, 2]), |&(n, third), report| {
            let col = third * (n - 1) / 2;
            let mut a = definite::<T>(n, 2.0, 1.0);
            a[(col, col)] = -T::ONE;
            let error = Some(Error::NotPositiveDefinite { order: col + 1 });
            check!(report, cholesky(&a).err() == error);
            check!(
                report,
                cholesky::factor_in_place(a.clone().view_mut(), Triangle::Upper).err() == error
            );
            check!(
                report,
                pivoted_cholesky(&a).err() == Some(Error::NotSemidefinite)
            );
            check!(report, ldlt(&a).unwrap().negative_eigenvalues() == 1);

            (0..n).for_each(|k| (a[(k, col)], a[(col, k)]) = (T::ZERO, T::ZERO));
            let error = Some(Error::Singular { col });
            check!(
                report,
                lu(&a).err() == error && ldlt(&a).err() == error && inverse(&a).err() == error
            );
            check!(
                report,
                pivoted_cholesky(&a).unwrap().inverse().err() == error
            );
            check!(
                report,
                solve_triangular(&a, Triangle::Lower, &a).err() == error
            );
            check!(report, determinant(&a) == Ok(T::ZERO));
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn entries_that_are_not_finite_or_not_symmetric_are_named() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let places = [(2, 1, 0), (7, 6, 6), (23, 22, 3), (23, 17, 16)];
        sweep.each(
            pairs(places, [f64::NAN, f64::INFINITY]),
            |&((n, row, col), bad), report| {
                let good = definite::<T>(n, 2.0, 1.0);
                let mut a = good.clone();
                a[(row, col)] = T::from_f64(bad);
                let (error, by_rows) = (Some(Error::NotFinite { row, col }), a.t().to_mat());
                for a in [a.view(), by_rows.t()] {
                    let errors = [
                        lu(a).err(),
                        cholesky(a).err(),
                        Cholesky::new(a, Triangle::Lower).err(),
                        pivoted_cholesky(a).err(),
                        ldlt(a).err(),
                        solve(a, &good).err(),
                        determinant(a).err(),
                        solve_triangular(a, Triangle::Lower, good.col(0)).err(),
                        lu::factor_in_place(a.to_mat().view_mut(), &mut vec![0; n]).err(),
                        cholesky::factor_in_place(a.to_mat().view_mut(), Triangle::Lower).err(),
                        Factors::triangular(a, Triangle::Lower)
                            .unwrap()
                            .solve_in_place(good.clone().view_mut())
                            .err(),
                    ];
                    check!(report, errors.iter().all(|e| *e == error), "{errors:?}");
                }
                check!(
                    report,
                    cholesky(a.t()).err() == Some(Error::NotFinite { row: col, col: row })
                );
                let error = Some(Error::ArgumentNotFinite {
                    name: "b",
                    row,
                    col,
                });
                check!(
                    report,
                    solve(&good, &a).err() == error && lu(&good).unwrap().solve(&a).err() == error
                );

                if row > col {
                    a[(row, col)] = good[(row, col)] + T::from_f64(1e-3);
                    let error = Some(Error::NotSymmetric { row, col });
                    check!(
                        report,
                        cholesky(&a).err() == error && ldlt(a.t()).err() == error
                    );
                    check!(
                        report,
                        cholesky::factor_in_place(a.clone().view_mut(), Triangle::Both).err()
                            == error
                    );
                    a[(row, col)] = good[(row, col)] + T::EPSILON;
                    check!(report, cholesky(&a).is_ok());
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn wrong_shapes_and_options_are_errors() {
    let _switches = hold_switches();
    let (wide, square) = (Mat::<f64>::identity(2, 3), Mat::<f64>::identity(2, 2));
    let error = Some(Error::NotSquare { rows: 2, cols: 3 });
    assert!(
        [
            lu(&wide).err(),
            cholesky(&wide).err(),
            ldlt(&wide).err(),
            inverse(&wide).err()
        ]
        .iter()
        .all(|e| *e == error)
    );
    let error = Err(Error::WrongShape {
        name: "b",
        expected: (2, 1),
        given: (3, 1),
    });
    assert_eq!(solve(&square, &[1.0; 3]), error);
    assert_eq!(cholesky(&square).unwrap().solve(&[1.0; 3]), error);
    assert_eq!(decomp::qr(&square).unwrap().solve(&[1.0; 3]), error);
    let invalid = [
        Factors::lu(&square, &[0, 2]).err(),
        Factors::ldlt(&square, &[0.0, 1.0], &[0, 1]).err(),
        solve_triangular(&[[1.0, 1.0], [1.0, 1.0]], Triangle::Both, &square).err(),
        PivotedCholesky::new(&square, Triangle::Both, -1.0).err(),
        Cutoff::Relative(f64::NAN).rank(&square).err(),
    ];
    assert!(
        invalid
            .iter()
            .all(|e| matches!(e, Some(Error::InvalidOption { .. })))
    );
    let short = ldlt::factor_in_place(
        square.clone().view_mut(),
        &mut [0.0; 2],
        &mut [0; 2],
        &mut [],
    );
    assert!(matches!(short, Err(Error::ScratchTooShort { .. })));

    let empty = Mat::<f64>::zeros(0, 0);
    assert_eq!(solve(&empty, &Mat::zeros(0, 3)).unwrap().shape(), (0, 3));
    assert_eq!((determinant(&empty), inverse(&empty)), (Ok(1.0), Ok(empty)));
    assert_eq!(solve(&square, &Mat::zeros(2, 0)).unwrap().shape(), (2, 0));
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
    fn check<T: Real>(sweep: &mut Sweep) {
        let sizes = [1.0, 64.0 * T::MIN_POSITIVE.to_f64(), T::MAX.to_f64() / 64.0];
        sweep.each(pairs(&ORDERS[1..], sizes), |&(&n, size), report| {
            let random = &mut Random::new(n as u64);
            let values =
                Vec::from_iter((0..n).map(|_| random.sign() * (1.5 + 0.5 * random.uniform())));
            let a = random.rotate_symmetric(diagonal(n, n, &values));
            let a = Mat::from_fn(n, n, |i, j| T::from_f64(a[(i.max(j), i.min(j))] * size));
            let negative = values.iter().filter(|&&x| x < 0.0).count();
            let (sign, log) = (
                1.0 - 2.0 * (negative % 2) as f64,
                values.iter().map(|x| x.abs().ln() + size.ln()).sum::<f64>(),
            );
            let (general, symmetric) = (lu(&a).unwrap(), ldlt(&a).unwrap());
            check!(report, symmetric.negative_eigenvalues() == negative);
            for found in [general.log_determinant(), symmetric.log_determinant()] {
                check!(report, found.sign.to_f64() == sign);
                report.under(
                    "log",
                    (found.log_abs.to_f64() - log).abs(),
                    30.0 * eps::<T>() * (n as f64 + log.abs()),
                );
            }
            match determinant(&a) {
                Ok(value) if size == 1.0 => report.under(
                    "value",
                    (value.to_f64() * sign / log.exp() - 1.0).abs(),
                    30.0 * eps::<T>() * n as f64,
                ),
                outcome => check!(report, outcome.is_err() == (size > 1.0 && n > 1)),
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn one_call_tells_bad_units_from_singularity() {
    let _switches = hold_switches();
    // A covariance whose variances run from 50 to 2e-12, with correlations of ½.
    let deviations = [50.0_f64.sqrt(), 0.3, 2e-5_f64.sqrt(), 2e-12_f64.sqrt()];
    let a = Mat::from_fn(4, 4, |i, j| {
        (deviations[i] * deviations[j] * if i == j { 1.0 } else { 0.5 }) as f32
    });
    assert!(lu(&a).unwrap().reciprocal_condition() < f32::EPSILON);
    let x = widened(inverse(&a).unwrap().view());
    let unitless = Mat::from_fn(4, 4, |i, j| {
        x[(i, j)] * deviations[i] * deviations[j] - if i == j { 1.6 } else { -0.4 }
    });
    assert!(unitless.norm_max() < 1e-6);

    // The same for a chain, in which the largest entry of a row is beside the diagonal.
    let unit = |i: usize| 64.0_f32.powi(i as i32 - 6);
    let chain = Mat::from_fn(12, 12, |i, j| {
        unit(i) * unit(j) * [2.0, -1.0, 0.0][i.abs_diff(j).min(2)]
    });
    let x = inverse(&chain).unwrap();
    let exact = |i: usize, j: usize| ((i.min(j) + 1) * (12 - i.max(j))) as f32 / 13.0;
    assert!(
        Mat::from_fn(12, 12, |i, j| x[(i, j)] * unit(i) * unit(j) - exact(i, j)).norm_max() < 1e-4
    );

    let extremes = [[1e300, 0.0, 1e300], [0.0, 1e-310, 0.0], [0.0, 0.0, 1e-300]];
    let b = [3e300, 1e-310, 2e-300];
    for x in [solve(&extremes, &b), lu(&extremes).unwrap().solve(&b)] {
        assert!((x.unwrap() - Mat::from([[1.0], [1.0], [2.0]])).norm_max() < 1e-15);
    }
    assert_eq!(inverse(&extremes), Err(Error::Overflow));
    let tiny = Mat::from_diagonal(&[1.0, 1e-310, 4.0, 1e-312, 9.0]);
    for f in [
        &*lu(&tiny).unwrap(),
        &cholesky(&tiny).unwrap(),
        &ldlt(&tiny).unwrap(),
    ] {
        assert!((f.solve(&tiny).unwrap() - Mat::identity(5, 5)).norm_max() < 1e-15);
    }

    for n in 2..40 {
        let g = Random::new(n as u64).normal_matrix(n, n - 1);
        let singular = &g * Random::new(0).normal_matrix(n - 1, n);
        assert!(
            matches!(inverse(&singular), Err(Error::Singular { .. })),
            "order {n}"
        );
        assert!(matches!(
            solve(
                Kind::Kahan.matrix::<f32>(100 + n, 100 + n, 0).view(),
                &vec![1.0; 100 + n]
            ),
            Err(Error::Singular { .. })
        ));
    }
}

#[test]
fn one_call_survives_the_growth_of_partial_pivoting() {
    let _switches = hold_switches();
    // Wilkinson's matrix is well conditioned, and the last column of its U doubles at every step.
    for n in [30, 70, 150] {
        let a = Mat::from_fn(n, n, |i, j| {
            if i == j || j == n - 1 {
                1.0
            } else if i > j {
                -1.0
            } else {
                0.0_f32
            }
        });
        let b = side(a.view(), 2);
        solves(a.view(), solve(&a, &b).unwrap().view(), b.view()).unwrap();
        assert!((&a * inverse(&a).unwrap() - Mat::identity(n, n)).norm_max() < 1e-5);
        assert_eq!(
            determinant(&a).ok(),
            (n < 128).then(|| 2.0_f32.powi(n as i32 - 1))
        );
        assert_eq!(lu(&a).err(), (n > 128).then_some(Error::Overflow));
    }
}

#[test]
fn updates_match_factoring_afresh() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(&ORDERS[1..], |&&n, report| {
            let (a, v) = (
                definite::<T>(n, 10.0, 1.0),
                Kind::Uniform.matrix::<T>(n, 2, 7),
            );
            let (mut f, afresh) = (cholesky(&a).unwrap(), cholesky(&(&a + &v * v.t())).unwrap());
            let (first, limit) = (f.clone(), 100.0 * n as f64 * eps::<T>());
            f.update(&v).unwrap();
            report.under("update", (f.l() - afresh.l()).norm_max().to_f64(), limit);
            report.under(
                "condition",
                (f.reciprocal_condition() / afresh.reciprocal_condition() - T::ONE)
                    .abs()
                    .to_f64(),
                1e-3,
            );

            // The first column can be taken away, and the second cannot.
            let (before, too_much) = (
                f.clone(),
                Mat::from_fn(n, 2, |i, j| v[(i, j)] * T::from_usize(1 + 1000 * j)),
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
fn qr_and_svd_solve_any_shape_that_they_can() {
    let _switches = hold_switches();
    let random = &mut Random::new(3);
    let (a, b) = (random.normal_matrix(9, 4), random.normal_matrix(9, 2));
    let best = Exact::of(a.view())
        .fit(&Exact::of(b.view()))
        .unwrap()
        .rounded();
    for x in [
        decomp::qr(&a).unwrap().solve(&b),
        decomp::pivoted_qr(&a).unwrap().solve(&b),
        decomp::svd(&a).unwrap().solve(&b),
    ] {
        assert!((x.unwrap() - &best).norm_max() < 1e-14);
    }
    let shortest = Exact::of(a.t())
        .shortest(&Exact::of(b.rows(..4)))
        .unwrap()
        .rounded();
    assert!(
        (decomp::svd(a.t()).unwrap().solve(b.rows(..4)).unwrap() - shortest).norm_max() < 1e-14
    );
    assert_eq!(
        decomp::qr(a.t()).unwrap().solve(b.rows(..4)),
        Err(Error::Singular { col: 4 })
    );
    let repeated = Mat::from_fn(9, 3, |i, j| a[(i, j % 2)] * (j + 1) as f64);
    assert_eq!(
        decomp::qr(&repeated).unwrap().solve(&b),
        Err(Error::Singular { col: 2 })
    );
}

#[test]
fn a_cutoff_sets_the_rank() {
    let _switches = hold_switches();
    let a = with_singular_values::<f64>(6, 4, &[10.0, 1.0, 0.05, 1e-6], 1);
    for (cutoff, rank, least) in [
        (Cutoff::Rounding, 4, 1e-6),
        (Cutoff::Relative(0.01), 2, 1.0),
        (Cutoff::Absolute(0.01), 3, 0.05),
    ] {
        assert_eq!(cutoff.rank(&a), Ok(rank));
        assert_eq!(
            (
                cutoff.null_space(&a).unwrap().ncols(),
                cutoff.range(&a).unwrap().ncols()
            ),
            (4 - rank, rank)
        );
        let inverse = cutoff.pseudo_inverse(&a).unwrap();
        assert!((decomp::singular_values(&inverse).unwrap()[0] * least - 1.0).abs() < 1e-8);
        let x = cutoff
            .solve(&decomp::svd(&a).unwrap(), &Mat::identity(6, 6))
            .unwrap();
        assert!((x - &inverse).norm_max() * least < 1e-12);
        let (mut lent, mut scratch) = ([0.0; 24], [0.0; decomp::pseudo_inverse::scratch_len(6, 4)]);
        assert_eq!(
            cutoff.pseudo_inverse_into(&a, MatMut::from_col_major(&mut lent, 4, 6), &mut scratch),
            Ok(rank)
        );
        assert!((MatRef::from_col_major(&lent, 4, 6) - &inverse).norm_max() * least < 1e-8);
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
