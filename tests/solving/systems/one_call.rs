//! The one-call functions, which scale and judge a matrix, and solving by QR and the SVD.

use super::*;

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
fn one_call_finds_a_null_vector_of_any_pattern() {
    fn check<T: Real>() {
        let patterns: [fn(usize) -> f64; 4] = [
            |_| 1.0,
            |i| [1.0, -1.0][i % 2],
            |i| [1.0, -1.0, 0.0][i.min(2)],
            |i| (i as f64).sin(),
        ];
        for (n, pattern) in pairs(6..60, patterns) {
            // A random matrix, less its part along the pattern on both sides.
            let v = Mat::from_fn(n, 1, |i, _| pattern(i));
            let across = Mat::identity(n, n) - &v * v.t() / (v.t() * &v)[(0, 0)];
            let singular = &across * Random::new(n as u64).normal_matrix(n, n) * &across;
            let outcome = solve(&singular.cast::<T>(), &vec![T::ONE; n]);
            assert!(matches!(outcome, Err(Error::Singular { .. })), "order {n}");

            let lifted = singular + &v * v.t() / (v.t() * &v)[(0, 0)] * (1e4 * eps::<T>());
            assert!(inverse(&lifted.cast::<T>()).is_ok(), "order {n}");
        }
    }
    let _switches = hold_switches();
    check::<f32>();
    check::<f64>();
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
fn complex_systems_match_their_real_forms() {
    let _switches = hold_switches();
    // A + iB acts on x + iy as [A −B; B A] does on [x; y].
    let real_form = |z: &Mat<Complex<f64>>| {
        let (m, n) = z.shape();
        Mat::from_fn(2 * m, 2 * n, |i, j| {
            let z = z[(i % m, j % n)];
            [[z.re, -z.im], [z.im, z.re]][i / m][j / n]
        })
    };
    for n in [1, 2, 7, 33] {
        let (a, b) = (near_identity(n), Kind::Normal.matrix(n, 2, 1));
        let units = Mat::from_diagonal(&Vec::from_iter(
            (0..n).map(|i| Complex::new(0.0, 1e-5).powi(i as i32)),
        ));
        let x = real_form(&solve(&(&units * &a), &(&units * &b)).unwrap());
        assert!((x - solve(&real_form(&a), &real_form(&b)).unwrap()).norm_max() < 1e-13);
        assert!(
            (real_form(&inverse(&a).unwrap()) - inverse(&real_form(&a)).unwrap()).norm_max()
                < 1e-14
        );

        // Turning one column turns the determinant by as much, and the adjoint's is its conjugate.
        let (det, turn) = (determinant(&a).unwrap(), Complex::cis(1.0));
        assert!((det.norm_sqr() / determinant(&real_form(&a)).unwrap() - 1.0).abs() < 1e-13);
        let (mut turned, mut pivots) = (a.clone(), vec![0; n]);
        turned.col_mut(0).iter_mut().for_each(|z| *z *= turn);
        lu::factor_in_place(turned.view_mut(), &mut pivots).unwrap();
        let log = Factors::lu(&turned, &pivots)
            .unwrap()
            .adjoint()
            .log_determinant();
        assert!((log.sign.conj() * log.log_abs.exp() / det - turn).norm() < 1e-13);
    }
    let [one, i] = [Complex::ONE, Complex::<f64>::I];
    assert_eq!(determinant(&[[one, i], [one + one, one]]), Ok(one - i - i));
    assert_eq!(
        inverse(&[[one, i], [i, -one]]),
        Err(Error::Singular { col: 1 })
    );

    // A diagonal that is not real is an error, unless one triangle is named.
    let a = [[one, -i], [i, one + one + i]];
    assert_eq!(
        cholesky(&a).err(),
        Some(Error::NotSymmetric { row: 1, col: 1 })
    );
    assert_eq!(
        Cholesky::new(&a, Triangle::Upper).unwrap().determinant(),
        one
    );
}

/// Small orders have closed forms, and a kernel that scales as it reads.
#[test]
fn one_call_is_right_at_each_small_order_in_any_units() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = Vec::from_iter(pairs(1..27, [0, 3, 14]));
        sweep.each(&cases, |&&(n, spread), report| {
            // A = L·U with ones on their diagonals and few other entries, so its inverse is whole numbers.
            let l = Mat::from_fn(n, n, |i, j| f64::from(i == j || i == j + 1));
            let inverse_of_l =
                Mat::from_fn(n, n, |i, j| f64::from(i >= j) * [1.0, -1.0][(i + j) % 2]);
            let (a, exact) = (&l * l.t(), inverse_of_l.t() * &inverse_of_l);
            let exponent = |i: usize| spread * ((i % 3) as i32 - 1);
            let unit = |i: usize| 2.0_f64.powi(exponent(i));
            // The rows go in reverse, so that each step exchanges.
            let scaled = Mat::from_fn(n, n, |i, j| {
                T::from_f64(unit(i) * a[(n - 1 - i, j)] / unit(j))
            });
            let limit = (8 * n * n * n) as f64 * eps::<T>();

            let x = inverse(&scaled).unwrap();
            let error =
                |i: usize, j: usize| x[(i, j)].to_f64() * unit(j) / unit(i) - exact[(i, n - 1 - j)];
            report.under("inverse", Mat::from_fn(n, n, error).norm_max(), limit);
            let b = Vec::from_iter((0..n).map(|i| T::from_f64(unit(i) * f64::from(i == n - 1))));
            let x = solve(&scaled, &b).unwrap();
            let error = |i: usize, _| x[(i, 0)].to_f64() / unit(i) - exact[(i, 0)];
            report.under("solution", Mat::from_fn(n, 1, error).norm_max(), limit);
            let sign = [1.0, -1.0][n / 2 % 2];
            report.under(
                "determinant",
                (determinant(&scaled).unwrap().to_f64() - sign).abs(),
                limit,
            );

            let mut bad = scaled;
            bad[(n - 1, n / 2)] = T::from_f64([f64::NAN, f64::INFINITY][n % 2]);
            let named = Some(Error::NotFinite {
                row: n - 1,
                col: n / 2,
            });
            check!(
                report,
                solve(&bad, &b).err() == named && inverse(&bad).err() == named
            );
        });
    }
    sweep!(everywhere(), check);
}
