//! Weights, the choice of components, covariance matrices, progress, and their errors.

use crate::common::{agree, by_type, centred, factors, same_model, table};
use crate::sweep::{Sweep, default_setting, everywhere, hold_switches, pairs};
use core_mat::{Mat, Real, SparseMat};
use scree_tests::yardstick::widened;
use stats::{Accumulator, Divisor, Error, Folds, Keep, Pca, Pcr};
use std::cell::Cell;
use std::ops::ControlFlow;

#[test]
fn a_weight_repeats_its_row() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let switches = pairs(
            pairs([true, false], [true, false]),
            [Divisor::NMinusOne, Divisor::N],
        );
        let cases = pairs(pairs([(90, 5), (11, 30)], [0.1, 1e-5]), switches);
        sweep.each(
            cases,
            |&((shape, smallest), ((center, scale), divisor)), report| {
                let (mut x, (m, n)) = (table::<T>(shape, smallest, 3.0), shape);
                // A row without weight must leave no trace, however wild it is.
                (0..n).for_each(|j| x[(0, j)] = T::MAX);
                let weights = Vec::from_iter((0..m).map(|i| (i % 4) as f64));
                let rows = Vec::from_iter((0..m).flat_map(|i| vec![i; i % 4]));
                let repeated = Mat::from_fn(rows.len(), n, |i, j| x[(rows[i], j)]);
                let options = Pca::options()
                    .center(center)
                    .scale(scale)
                    .divisor(divisor)
                    .keep(Keep::Count(3));
                let exact = options.fit(&repeated).unwrap();
                same_model(report, &options.weights(&weights).fit(&x).unwrap(), &exact);
                let sparse = SparseMat::from_dense(&x).unwrap();
                same_model(
                    report,
                    &options.weights(&weights).fit_sparse(&sparse).unwrap(),
                    &exact,
                );
                let mut streamed = Accumulator::new(n);
                streamed.push_weighted(x.rows(..5), &weights[..5]).unwrap();
                streamed.push_weighted(x.rows(5..), &weights[5..]).unwrap();
                same_model(report, &options.fit_accumulated(&streamed).unwrap(), &exact);
                let exact = widened(options.covariance(&repeated).unwrap().view());
                let covariance = options.weights(&weights).covariance(&x).unwrap();
                agree(report, "covariance", covariance.view(), exact.view());
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn invalid_weights_are_errors() {
    let _switches = hold_switches();
    let x = [[1.0, 0.1], [2.0, 0.1], [4.0, 7.0]];
    let error = |weights: &[f64]| {
        Pca::options()
            .scale(true)
            .weights(weights)
            .fit(&x)
            .unwrap_err()
    };
    assert_eq!(
        error(&[1.0; 2]),
        Error::WrongRows {
            expected: 3,
            given: 2
        }
    );
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(error(&[1.0, bad, 1.0]), Error::InvalidWeight { row: 1 });
    }
    assert_eq!(error(&[0.0, 5.0, 0.0]), Error::TooFewRows { rows: 1 });
    assert_eq!(
        error(&[0.25, 0.25, 0.5]),
        Error::TooLittleWeight { total: 1.0 }
    );
    assert_eq!(error(&[3.0, 7.0, 0.0]), Error::ConstantColumn { col: 1 });
    assert_eq!(error(&[f64::MAX; 3]), decomp::Error::Overflow.into());
    let options = Pca::options().weights(&[1.0, 1.0, 0.0]);
    let hidden = options.fit(&[[1.0], [2.0], [f64::NAN]]);
    assert_eq!(
        hidden,
        Err(decomp::Error::NotFinite { row: 2, col: 0 }.into())
    );
    assert_eq!(
        options.fit_covariance(&[[1.0]], None, 3),
        Err(Error::UnusedWeights)
    );
    assert_eq!(
        options.fit_accumulated(&Accumulator::<f64>::new(1)),
        Err(Error::UnusedWeights)
    );
}

#[test]
fn gavish_and_donoho_find_the_planted_factors() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let noises = [0.3, by_type::<T, _>(1e-4, 1e-10)];
        let cases = pairs(pairs([(300, 40), (40, 300), (60, 60)], [0, 4]), noises);
        sweep.each(cases, |&((shape, count), noise), report| {
            let x = factors::<T>(shape, (count, 0.9), noise, 1.0);
            let pca = Pca::options().keep(Keep::GavishDonoho).fit(&x).unwrap();
            check!(
                report,
                pca.components() == count,
                "{} kept",
                pca.components()
            );
            check!(
                report,
                pca.transform(&x).unwrap().shape() == (shape.0, count)
            );
            let cut = Pca::options()
                .fit(&x)
                .unwrap()
                .truncated(Keep::GavishDonoho)
                .unwrap();
            same_model(report, &cut, &pca);
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn reconstruction_removes_most_of_the_noise() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let [clean, noisy] = [0.0, 0.2].map(|noise| factors::<T>((400, 50), (2, 0.9), noise, 9.0));
        let pca = Pca::options().keep(Keep::GavishDonoho).fit(&noisy).unwrap();
        let left = (pca.reconstruct(&noisy).unwrap() - &clean).norm_frobenius();
        let ratio = left / (&noisy - &clean).norm_frobenius();
        sweep.report.under("noise left", ratio.to_f64(), 0.25);
    }
    sweep!(default_setting(), check);
}

#[test]
fn covariances_and_correlations_hold_at_any_mean_and_unit() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(
            [(700, 9), (5, 20), (2, 1)],
            [0.0, by_type::<T, _>(3e3, 1e8)],
        );
        sweep.each(cases, |&(shape, offset), report| {
            let x = table::<T>(shape, 0.1, offset);
            let (z, p) = (centred(x.view()), shape.1);
            let c = z.t() * &z;
            agree(
                report,
                "covariance",
                stats::covariance(&x).unwrap().view(),
                c.view(),
            );
            let r = Mat::from_fn(p, p, |i, j| c[(i, j)] / (c[(i, i)] * c[(j, j)]).sqrt());
            let units = [T::ONE, T::TINY, T::ONE / T::TINY / T::from_f64(1024.0)];
            let x = Mat::from_fn(shape.0, p, |i, j| x[(i, j)] * units[j % 3]);
            agree(
                report,
                "correlation",
                stats::correlation(&x).unwrap().view(),
                r.view(),
            );
        });
        let constant = [[T::ONE; 2]; 3];
        check!(
            sweep.report,
            stats::covariance(&constant) == Ok(Mat::zeros(2, 2))
        );
        check!(
            sweep.report,
            stats::correlation(&constant) == Err(Error::ConstantColumn { col: 0 })
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn unscaled_correlations_are_those_of_the_columns_with_the_scores() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let mut x = table::<T>((60, 5), 0.2, 4.0);
        x.col_mut(4).fill(T::from_f64(0.1));
        let pca = Pca::options().keep(Keep::Count(3)).fit(&x).unwrap();
        let scores = pca.transform(&x).unwrap();
        let both = Mat::from_fn(
            60,
            7,
            |i, j| if j < 4 { x[(i, j)] } else { scores[(i, j - 4)] },
        );
        let direct = stats::correlation(&widened(both.view())).unwrap();
        let (found, report) = (pca.correlations(), &mut sweep.report);
        agree(
            report,
            "correlations",
            found.rows(..4),
            direct.view().block(..4, 4..),
        );
        check!(report, found.rows(4..).norm_max() == T::ZERO);
    }
    sweep!(default_setting(), check);
}

#[test]
fn what_is_no_covariance_matrix_is_an_error() {
    let _switches = hold_switches();
    let error = |c: [[f64; 2]; 2]| Pca::options().fit_covariance(&c, None, 9).unwrap_err();
    for c in [
        [[1.0, 2.0], [2.0, 1.0]],
        [[1.0, 0.0], [0.0, -1.0]],
        [[1.0, 0.5], [0.5, 0.0]],
    ] {
        assert_eq!(error(c), Error::NotACovariance);
    }
    assert_eq!(error([[0.0; 2]; 2]), Error::NoVariance);
    let lopsided = decomp::Error::NotSymmetric { row: 1, col: 0 };
    assert_eq!(error([[1.0, 0.5], [0.1, 1.0]]), lopsided.into());
    let not_finite = decomp::Error::NotFinite { row: 0, col: 1 };
    assert_eq!(error([[1.0, f64::NAN], [0.1, 1.0]]), not_finite.into());
    let wrong = Pca::options().fit_covariance(&[[1.0]], Some(&[0.0; 2]), 9);
    assert_eq!(
        wrong,
        Err(Error::WrongColumns {
            expected: 1,
            given: 2
        })
    );
    assert!(
        Pca::options()
            .fit_covariance(&[[1.0, 0.0]], None, 9)
            .is_err()
    );
    assert!(
        Pca::options()
            .fit_covariance(&Mat::<f64>::zeros(0, 0), None, 9)
            .is_err()
    );
}

/// Dividing by the rounding errors of a column that is a sum of others would give wild scores.
#[test]
fn a_component_of_rounding_errors_is_not_divided_by() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs(pairs([50, 3000], [0.0, 1e3]), [false, true]);
        sweep.each(cases, |&((m, offset), scale), report| {
            let mut x = table::<T>((m, 4), 0.1, offset);
            (0..m).for_each(|i| x[(i, 3)] = x[(i, 0)] + x[(i, 1)]);
            let (options, empty) = (
                Pca::options().scale(scale),
                Some(Error::EmptyComponent { component: 3 }),
            );
            check!(report, options.whiten(true).fit(&x).err() == empty);
            check!(
                report,
                options.fit(&x).unwrap().t_squared(&x).err() == empty
            );
            let c = stats::covariance(&x).unwrap();
            let mean = options.fit(&x).unwrap().mean().to_vec();
            check!(
                report,
                options
                    .whiten(true)
                    .fit_covariance(&c, Some(&mean), m)
                    .err()
                    == empty
            );
            let three = options.keep(Keep::Count(3)).whiten(true).fit(&x).unwrap();
            let white = stats::covariance(&three.transform(&x).unwrap()).unwrap();
            let error = (white - Mat::identity(3, 3)).norm_max().to_f64();
            report.under("white", error, by_type::<T, _>(1e-4, 1e-9));
            let limit = three.q_limit(stats::QLimit::Box, 0.95);
            check!(
                report,
                matches!(limit, Err(Error::NoLimit { .. })),
                "{limit:?}"
            );
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn every_fit_reports_progress_and_stops_at_any_report() {
    let _switches = hold_switches();
    let [tall, wide, graded] = [((80, 6), 0.1), ((6, 80), 0.1), ((80, 6), 1e-9)]
        .map(|(shape, last)| table::<f64>(shape, last, 1.0));
    let large = factors::<f64>((900, 800), (2, 0.5), 0.01, 1.0);
    let sparse = SparseMat::from_triplets(90, 9, (0..90).map(|i| (i, i % 9, i as f64))).unwrap();
    let mut streamed = Accumulator::new(6);
    streamed.push(&tall).unwrap();
    let (calls, last) = (Cell::new(0), Cell::new(0));
    let callback = |at: decomp::Progress| {
        assert!(at.total.is_none_or(|total| at.done <= total));
        calls.set(calls.get() + 1);
        if calls.get() == last.get() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = Pca::options().progress(&callback);
    let pcr = Pcr::options()
        .progress(&callback)
        .cross_validate(Folds::Interleaved(3));
    let fits: [&dyn Fn() -> Option<Error>; 7] = [
        &|| options.fit(&tall).err(),
        &|| options.fit(&wide).err(),
        &|| options.fit(&graded).err(),
        &|| options.keep(Keep::Count(1)).fit(&large).err(),
        &|| options.fit_sparse(&sparse).err(),
        &|| options.fit_accumulated(&streamed).err(),
        &|| pcr.fit(tall.cols(1..), tall.col(0)).err(),
    ];
    for fit in fits {
        calls.set(0);
        last.set(0);
        assert_eq!(fit(), None);
        assert!(calls.get() >= 2);
        for stop in 1..=calls.get() {
            calls.set(0);
            last.set(stop);
            assert_eq!(
                (fit(), calls.get()),
                (Some(decomp::Error::Cancelled.into()), stop)
            );
        }
    }
}

#[test]
fn a_scaled_model_of_subnormal_data_gives_scores() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let least = T::MIN_POSITIVE * T::EPSILON;
        let whole = Mat::from_fn(30, 3, |i, j| {
            T::from_usize(((i * i + 7 * i * j + j) % 23) << 14)
        });
        let tiny = Mat::from_fn(30, 3, |i, j| whole[(i, j)] * least);
        let scores = |x: &Mat<T>| {
            Pca::options()
                .scale(true)
                .fit(x)
                .unwrap()
                .transform(x)
                .unwrap()
        };
        // The mean and the scale have only 17 bits down there.
        let error = (scores(&tiny) - scores(&whole)).norm_max().to_f64();
        sweep.report.under("scores", error, 1e-4);
    }
    sweep!(crate::sweep::default_setting(), check);
}

#[test]
fn variances_that_underflow_spoil_nothing_until_their_roots_do() {
    let _switches = crate::sweep::hold_switches();
    let table = |unit: f64| Mat::from([[-unit], [0.0], [unit]]);
    let pca = Pca::options().fit(&table(1e-200)).unwrap();
    assert_eq!(
        (pca.variance(), pca.variance_ratio()),
        (&[0.0][..], &[1.0][..])
    );
    assert!(f64::abs(pca.standard_deviation()[0] / 1e-200 - 1.0) < 1e-15);
    assert!(f64::abs(pca.t_squared(&table(2e-200)).unwrap()[0] - 4.0) < 1e-14);

    let refusal = |x: Mat<f64>| Pca::options().fit(&x).unwrap().t_squared(&x).unwrap_err();
    let tiny = refusal(table(1e-310));
    assert_eq!(tiny, Error::TinyComponent { component: 0 });
    assert!(tiny.to_string().contains("underflows"));
    let flat = refusal(Mat::from([[1.0], [1.0], [1.0 + f64::EPSILON]]));
    assert_eq!(flat, Error::EmptyComponent { component: 0 });
    assert!(flat.to_string().contains("rounding error"));
}
