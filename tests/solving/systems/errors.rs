//! Bad input to the solvers of square systems gets an error that names its place.

use super::*;

#[test]
fn the_first_bad_pivot_is_named() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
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
    sweep_complex!(shrunk_and_default(), check);
}

#[test]
fn entries_that_are_not_finite_or_not_symmetric_are_named() {
    fn check<T: Scalar>(sweep: &mut Sweep) {
        let places = [(2, 1, 0), (7, 6, 6), (23, 22, 3), (23, 17, 16)];
        sweep.each(
            pairs(places, [f64::NAN, f64::INFINITY]),
            |&((n, row, col), bad), report| {
                let good = definite::<T>(n, 2.0, 1.0);
                let mut a = good.clone();
                a[(row, col)] = T::from_parts(
                    Real::from_f64(if T::IS_COMPLEX { 1.0 } else { bad }),
                    Real::from_f64(bad),
                );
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
                    a[(row, col)] = good[(row, col)] + 1e-3.converted();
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
                    a[(row, col)] = good[(row, col)] + T::from_real(Real::EPSILON);
                    check!(report, cholesky(&a).is_ok());
                }
            },
        );
    }
    sweep!(everywhere(), check);
    sweep_complex!(shrunk_and_default(), check);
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
fn an_overflow_anywhere_in_lu_is_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        all_pass(sweep, pairs(4..28, 0..40), |&(n, seed)| {
            // A few entries are so large that their sums overflow, to either side.
            let (mut random, mut pivots) = (Random::new(seed), vec![0; n]);
            let mut a = random.uniform_matrix(n, n).cast::<T>();
            for _ in 0..1 + seed % 8 {
                let j = n - 1 - random.below(3);
                a[(random.below(n), j)] = T::MAX * T::from_f64(0.9 * random.sign());
            }
            let outcome = lu::factor_in_place(a.view_mut(), &mut pivots);
            match (outcome == Err(Error::Overflow), a.norm_max().is_finite()) {
                (true, false) | (false, true) => Ok(()),
                _ => Err(format!("{outcome:?}")),
            }
        });
    }
    sweep!(everywhere(), check);
}
