//! Principal-component regression against R, least squares, and refitting by brute force.

use crate::common::{Reference, agree, by_type, centred, column, factors, swiss};
use crate::reference::SWISS;
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs};
use core_mat::{Mat, Real};
use scree_tests::yardstick::widened;
use stats::{Error, Folds, Keep, Pcr};

#[test]
fn swiss_matches_r() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([4, 5], |&k, report| {
            let ((x, y), r) = (
                swiss::<T>(),
                Reference::new(SWISS, &format!("/regression/k{k}")),
            );
            let pcr = Pcr::options()
                .scale(true)
                .keep(Keep::Count(k))
                .fit(&x, &y)
                .unwrap();
            check!(
                report,
                (pcr.components(), pcr.rank(), pcr.cross_validation()) == (k, k, None)
            );
            r.number(report, "r_squared", pcr.r_squared());
            r.number(report, "intercept", pcr.intercept());
            r.list(report, "coefficients", pcr.coefficients());
            r.number(report, "intercept_on_u", pcr.response_mean());
            let on_u = pcr
                .component_coefficients()
                .iter()
                .zip(pcr.pca().singular_values());
            r.list(
                report,
                "coefficients_on_u",
                &Vec::from_iter(on_u.map(|(&g, s)| g * s)),
            );
            let line = widened(x.view()) * column(&r.get::<Vec<f64>>("coefficients"));
            let line = Mat::from_fn(47, 1, |i, _| line[(i, 0)] + r.get::<f64>("intercept"));
            agree(
                report,
                "predictions",
                column(&pcr.predict(&x).unwrap()),
                line.view(),
            );
        });
        let ((x, y), report) = (swiss::<T>(), &mut sweep.report);
        let pcr = Pcr::options()
            .scale(true)
            .cross_validate(Folds::LeaveOneOut)
            .fit(&x, &y)
            .unwrap();
        Reference::new(SWISS, "/leave_one_out").list(
            report,
            "rmse_refit",
            pcr.cross_validation().unwrap(),
        );
        check!(report, pcr.components() == 5);
    }
    sweep!(everywhere(), check);
}

#[test]
fn cross_validation_is_a_refit_without_each_fold() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let folds = [Folds::Interleaved(5), Folds::Consecutive(3)];
        let cases = pairs(pairs([(62, 6), (17, 30)], [false, true]), folds);
        sweep.each(cases, |&(((m, n), scale), folds), report| {
            let all = factors::<T>((m, n + 1), (2, 0.7), 0.3, 20.0);
            let (x, y, options) = (
                widened(all.cols(1..)),
                widened(all.cols(..1)),
                Pcr::options().scale(scale),
            );
            let fold_of = |i: usize| match folds {
                Folds::Interleaved(_) => i % 5,
                _ => i / m.div_ceil(3),
            };
            let mut squares = [0.0; 6];
            for (k, i) in pairs(0..6, 0..m) {
                let rows = Vec::from_iter((0..m).filter(|&other| fold_of(other) != fold_of(i)));
                let pick =
                    |a: &Mat<f64>| Mat::from_fn(rows.len(), a.ncols(), |i, j| a[(rows[i], j)]);
                let refit = options
                    .keep(Keep::Count(k))
                    .fit(&pick(&x), pick(&y).col(0))
                    .unwrap();
                squares[k] += (refit.predict(x.rows(i..=i)).unwrap()[0] - y[(i, 0)]).powi(2);
            }
            let exact = squares.map(|squares| (squares / m as f64).sqrt());
            let pcr = options
                .keep(Keep::Count(5))
                .cross_validate(folds)
                .fit(all.cols(1..), all.col(0))
                .unwrap();
            agree(
                report,
                "errors",
                column(pcr.cross_validation().unwrap()),
                column(&exact),
            );
            check!(
                report,
                exact.iter().all(|&error| error >= exact[pcr.components()])
            );
            let unlimited = options
                .cross_validate(folds)
                .fit(all.cols(1..), all.col(0))
                .unwrap();
            check!(
                report,
                unlimited.cross_validation().unwrap().len() == n.min(m - 1) + 1
            );
        });
    }
    sweep!(default_setting(), check);
}

/// The response is 1 + t + t² + … exactly, so every coefficient is 1.
#[test]
fn with_all_components_it_is_as_accurate_as_least_squares() {
    let _switches = hold_switches();
    for (degree, scale) in pairs([5, 8, 10], [false, true]) {
        let design = Mat::from_fn(21, degree + 1, |i, j| (i as f64).powi(j as i32));
        let y = Vec::from_iter((0..21).map(|i| design.rows(i..=i).entries().sum::<f64>()));
        let worst = |b: &[f64]| b.iter().map(|b| (b - 1.0).abs()).fold(0.0, f64::max);
        let direct = decomp::least_squares(&design, column(&y)).unwrap();
        let pcr = Pcr::options()
            .scale(scale)
            .fit(design.cols(1..), &y)
            .unwrap();
        let error = worst(pcr.coefficients()).max(worst(&[pcr.intercept()]));
        assert!(
            error <= worst(direct.x.col(0)),
            "degree {degree}: {error:e}"
        );
        assert!(pcr.r_squared() == 1.0 && pcr.rank() == degree);
    }
}

#[test]
fn huge_means_change_neither_slopes_nor_predictions() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let offsets = by_type::<T, _>([1e2, 1e4], [1e8, 1e13]);
        sweep.each(pairs(offsets, [3, 4]), |&(offset, k), report| {
            let x = factors::<T>((500, 4), (4, 0.8), 0.5, offset);
            let z = &centred(x.view()) * 499.0_f64.sqrt();
            let y = Vec::from_iter(
                (0..500).map(|i| T::from_f64(z[(i, 0)] - z[(i, 2)] + (i as f64).sin())),
            );
            let options = Pcr::options().keep(Keep::Count(k));
            let (pcr, exact) = (
                options.fit(&x, &y).unwrap(),
                options.fit(&z, widened(column(&y)).col(0)).unwrap(),
            );
            agree(
                report,
                "slopes",
                column(pcr.coefficients()),
                column(exact.coefficients()),
            );
            agree(
                report,
                "R²",
                column(&[pcr.r_squared()]),
                column(&[exact.r_squared()]),
            );
            agree(
                report,
                "predictions",
                column(&pcr.predict(&x).unwrap()),
                column(&exact.predict(&z).unwrap()),
            );
        });
    }
    sweep!(default_setting(), check);
}

/// y = a + b = c, and the shortest coefficients that say so are ⅓, ⅓ and ⅔.
#[test]
fn collinear_variables_get_the_shortest_coefficients() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([0.0, 10.0], |&offset, report| {
            let mut x = factors::<T>((80, 4), (2, 1.0), 1.0, offset);
            (0..80)
                .for_each(|i| (x[(i, 2)], x[(i, 3)]) = (x[(i, 0)] + x[(i, 1)], T::from_f64(0.1)));
            let pcr = Pcr::options().fit(&x, x.col(2)).unwrap();
            check!(
                report,
                (pcr.components(), pcr.rank()) == (4, 2),
                "rank {}",
                pcr.rank()
            );
            let shortest = [1.0 / 3.0, 1.0 / 3.0, 2.0 / 3.0, 0.0];
            agree(
                report,
                "coefficients",
                column(pcr.coefficients()),
                column(&shortest),
            );
            let chosen = Pcr::options()
                .cross_validate(Folds::Interleaved(4))
                .fit(&x, x.col(2))
                .unwrap();
            check!(report, chosen.components() == 2);
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn a_variable_that_varies_in_one_fold_only_is_no_error() {
    let _switches = hold_switches();
    let x = Mat::from_fn(
        12,
        2,
        |i, j| if j == 0 { i as f64 } else { f64::from(i == 5) },
    );
    let pcr = Pcr::options()
        .scale(true)
        .cross_validate(Folds::LeaveOneOut)
        .fit(&x, x.col(0))
        .unwrap();
    assert!(pcr.cross_validation().unwrap()[2] < 1e-13);
}

#[test]
fn bad_responses_and_folds_are_errors() {
    let _switches = hold_switches();
    let x = [[1.0], [2.0], [4.0]];
    let error = |y: &[f64]| Pcr::options().fit(&x, y).unwrap_err();
    assert_eq!(
        error(&[1.0, 2.0]),
        Error::WrongRows {
            expected: 3,
            given: 2
        }
    );
    assert_eq!(
        error(&[1.0, f64::NAN, 2.0]),
        Error::ResponseNotFinite { row: 1 }
    );
    assert_eq!(error(&[0.1; 3]), Error::ConstantResponse);
    for folds in [0, 1, 4] {
        let fit = Pcr::options()
            .cross_validate(Folds::Consecutive(folds))
            .fit(&x, &[1.0, 2.0, 3.0]);
        assert_eq!(fit, Err(Error::InvalidFolds { folds, rows: 3 }));
    }
    let two = Pcr::options()
        .cross_validate(Folds::LeaveOneOut)
        .fit(&[[1.0], [2.0]], &[1.0, 3.0])
        .unwrap();
    assert_eq!(
        (two.components(), two.intercept(), two.r_squared()),
        (0, 2.0, 0.0)
    );
}

/// Days as nanoseconds, two indicators that add up to 1, and `more` columns of small numbers.
fn days(more: usize) -> Mat<f64> {
    Mat::from_fn(12, 3 + more, |i, j| match j {
        0 => 1.7e18 + 8.64e13 * i as f64,
        1 | 2 => f64::from(i % 2 == j - 1),
        _ => 0.001 * ((i * i * j) % 7) as f64,
    })
}

#[test]
fn units_do_not_change_the_rank() {
    let _switches = hold_switches();
    let x = days(0);
    let y = Vec::from_iter((0..12).map(|i| 10.0 + 0.1 * i as f64 + 5.0 * (i % 2) as f64));
    let sparse = core_mat::SparseMat::from_dense(&x).unwrap();
    for (scale, keep) in pairs([false, true], [Keep::All, Keep::Count(2)]) {
        let options = Pcr::options().scale(scale).keep(keep);
        let validated = options.cross_validate(Folds::LeaveOneOut);
        for pcr in [
            options.fit(&x, &y),
            validated.fit(&x, &y),
            options.fit_sparse(&sparse, &y),
        ] {
            let pcr = pcr.unwrap();
            assert!(pcr.rank() == 2 && pcr.r_squared() > 1.0 - 1e-15, "{pcr:?}");
            for (found, exact) in pcr.coefficients().iter().zip([0.1 / 8.64e13, -2.5, 2.5]) {
                assert!((found / exact - 1.0).abs() < 1e-9, "{pcr:?}");
            }
            let errors = pcr
                .predict(&x)
                .unwrap()
                .into_iter()
                .zip(&y)
                .map(|(a, b)| (a - b).abs());
            assert!(errors.fold(0.0, f64::max) < 1e-9);
        }
    }
}

#[test]
fn a_small_component_beside_a_huge_one_is_used() {
    let _switches = hold_switches();
    let x = days(2);
    let y = Vec::from_iter((0..12).map(|i| 0.1 * i as f64 + 5.0 * (i % 2) as f64));
    let options = Pcr::options().keep(Keep::Count(2));
    for options in [options, options.cross_validate(Folds::Interleaved(3))] {
        let pcr = options.fit(&x, &y).unwrap();
        assert!(pcr.rank() == 2 && pcr.r_squared() > 0.9999, "{pcr:?}");
    }
}

#[test]
fn sparse_variables_give_the_dense_fit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(pairs([3, 8], [false, true]), |&(k, scale), report| {
            let all = factors::<T>((90, 9), (2, 0.7), 0.3, 0.0);
            let x = Mat::from_fn(90, 8, |i, j| {
                if (i + 2 * j) % 3 == 0 {
                    all[(i, j)]
                } else {
                    T::ZERO
                }
            });
            let (sparse, y) = (core_mat::SparseMat::from_dense(&x).unwrap(), all.col(8));
            let options = Pcr::options().scale(scale).keep(Keep::Count(k));
            let lines = [options.fit_sparse(&sparse, y), options.fit(&x, y)].map(|pcr| {
                let pcr = pcr.unwrap();
                [pcr.coefficients(), &[pcr.intercept(), pcr.r_squared()]].concat()
            });
            agree(
                report,
                "line",
                column(&lines[0]),
                widened(column(&lines[1])).view(),
            );
        });
    }
    sweep!(default_setting(), check);
}
