//! The limits of T² and Q: their quantiles, and how many normal rows they let through. Also T² and Q
//! of sparse rows.

use crate::common::{Reference, factors};
use crate::sweep::{Sweep, default_setting, hold_switches, pairs};
use core_mat::{Mat, Real, SparseMat};
use scree_tests::random::Random;
use stats::TSquaredLimit::{ChiSquared, FittedRow, NewRow};
use stats::{Divisor, Error, Keep, Pca, QLimit};

/// A model of `rows` rows that keeps `kept` of these variances.
fn model(variances: &[f64], rows: usize, kept: usize) -> Pca {
    let options = Pca::options().keep(Keep::Count(kept));
    options
        .fit_covariance(&Mat::from_diagonal(variances), None, rows)
        .unwrap()
}

#[test]
fn quantiles_match_scipy_from_few_rows_to_many() {
    let _switches = hold_switches();
    let cases: Vec<(usize, usize, f64, f64, f64, f64)> =
        Reference::new(include_str!("../fixtures/limits.json"), "").get("cases");
    assert_eq!(cases.len(), 64);
    for (n, k, confidence, fitted, new, chi) in cases {
        let pca = model(&vec![1.0; k], n, k);
        for (formula, exact) in [(FittedRow, fitted), (NewRow, new), (ChiSquared, chi)] {
            let limit = pca.t_squared_limit(formula, confidence).unwrap();
            let error = (limit / exact - 1.0).abs();
            assert!(
                error < 1e-9,
                "{formula:?} {n} {k} {confidence}: {limit}, not {exact}"
            );
        }
    }
    let pca = model(&[1.0; 3], usize::MAX, 3);
    let [new, chi] =
        [NewRow, ChiSquared].map(|formula| pca.t_squared_limit(formula, 0.99).unwrap());
    assert!((new / chi - 1.0).abs() < 1e-8, "{new} {chi}");
}

/// With a component for each variable, the two small-sample limits are exact.
#[test]
fn a_tenth_of_normal_rows_pass_the_90_percent_limits() {
    let _switches = hold_switches();
    for (center, divisor) in pairs([true, false], [Divisor::NMinusOne, Divisor::N]) {
        let (mut random, mut above) = (Random::new(3), [0.0; 2]);
        for _ in 0..600 {
            let tables = [(); 2].map(|()| random.normal_matrix(8, 3));
            let pca = Pca::options()
                .center(center)
                .divisor(divisor)
                .fit(&tables[0])
                .unwrap();
            for (k, formula) in [FittedRow, NewRow].into_iter().enumerate() {
                let limit = pca.t_squared_limit(formula, 0.9).unwrap();
                let t = pca.t_squared(&tables[k]).unwrap();
                above[k] += t.iter().filter(|&&t| t > limit).count() as f64 / 4800.0;
            }
        }
        assert!(
            above.iter().all(|share| (share - 0.1).abs() < 0.017),
            "{center} {divisor:?} {above:?}"
        );
    }
}

#[test]
fn a_twentieth_of_normal_rows_pass_the_limits_of_q() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // The small noises are under the rounding errors of a Gram matrix.
        sweep.each(
            [0.1, crate::common::by_type::<T, _>(1e-4, 1e-9)],
            |&noise, report| {
                let x = factors::<T>((8000, 12), (3, 0.8), noise, 1.0);
                let pca = Pca::options().keep(Keep::Count(3)).fit(&x).unwrap();
                let q = pca.q_residuals(&x).unwrap();
                for formula in [
                    QLimit::Exact,
                    QLimit::JacksonMudholkar,
                    QLimit::Box,
                    QLimit::Moments(&q),
                ] {
                    let limit = pca.q_limit(formula, 0.95).unwrap();
                    let above = q.iter().filter(|&&q| q > limit).count() as f64 / 8000.0;
                    report.under("share above", (above - 0.05).abs(), 0.008);
                }
            },
        );
    }
    sweep!(default_setting(), check);
}

#[track_caller]
fn assert_q_limit(discarded: &[f64], formula: QLimit<f64>, confidence: f64, exact: f64) {
    let pca = model(&[&[10.0], discarded].concat(), 1000, 1);
    let limit = pca.q_limit(formula, confidence).unwrap();
    assert!(
        (limit / exact - 1.0).abs() < 1e-9,
        "{confidence}: {limit}, not {exact}"
    );
}

/// The quantiles of χ²(1) + w·χ²(m) are from SciPy, by quadrature of the convolution.
#[test]
fn the_limit_of_q_is_exact_when_one_variance_stands_out() {
    let _switches = hold_switches();
    let cases = [
        (0.025, 198, 0.95, 8.87163451093),
        (0.025, 198, 0.01, 4.0883909944),
        (0.025, 198, 0.5, 5.55377902603),
        (0.05, 60, 0.999, 13.9126954582),
        (0.001, 300, 0.95, 4.14164804272),
        (0.001, 300, 0.6, 1.00868923741),
        (0.5, 1, 0.0001, 0.000141428856753),
        (0.3, 400, 0.99, 141.95095077),
    ];
    for (k, (w, m, confidence, exact)) in cases.into_iter().enumerate() {
        let discarded = [vec![1.0], vec![w; m]].concat();
        assert_q_limit(&discarded, QLimit::default(), confidence, exact);
        if k < 4 {
            // Here h is negative.
            assert_q_limit(&discarded, QLimit::JacksonMudholkar, confidence, exact);
        }
    }
    // Variances this small only shift χ²(1) by their sum.
    let discarded = [1.0, 1e-6, 1e-6, 3e-6];
    assert_q_limit(&discarded, QLimit::Exact, 0.95, 3.841458820694 + 5e-6);
}

/// With each variance twice, Q is a sum of exponential variables, whose tail is known.
#[test]
fn the_limit_of_q_is_exact_for_any_spectrum_and_confidence() {
    let _switches = hold_switches();
    let mut random = Random::new(8);
    for _ in 0..200 {
        let mut last = 2.0;
        let variances = Vec::from_iter((0..1 + random.below(6)).map(|_| {
            last *= 0.5 * 0.02_f64.powf(random.uniform().abs());
            last
        }));
        let x = variances[0] * 0.3 * 80.0_f64.powf(random.uniform().abs());
        let term = |&a: &f64| {
            let others = variances.iter().filter(|&&b| b != a);
            others.map(|b| a / (a - b)).product::<f64>() * (-x / (2.0 * a)).exp()
        };
        let confidence = 1.0 - variances.iter().map(term).sum::<f64>();
        assert_q_limit(&variances.repeat(2), QLimit::Exact, confidence, x);
    }
    for (m, confidence) in pairs([1, 2, 7, 150], [1e-12, 0.3, 0.95, 0.9999]) {
        let chi = model(&vec![1.0; m], 1000, m).t_squared_limit(ChiSquared, confidence);
        assert_q_limit(&vec![1.0; m], QLimit::Exact, confidence, chi.unwrap());
    }
}

/// Column 0 may have a large mean, and column 1 may dwarf the rest, so that ‖z‖² − ‖t‖² cancels.
#[test]
fn sparse_rows_have_the_distances_of_their_dense_form() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (large, tolerance) = crate::common::by_type::<T, _>((1e3, 2e-3), (1e9, 1e-6));
        let cases = pairs(
            pairs([0.0, large], [1.0, large]),
            pairs([false, true], [2, 30]),
        );
        sweep.each(cases, |&((mean, unit), (scale, k)), report| {
            let mut random = Random::new(4);
            let mut table = |mean: f64| {
                let x = Mat::from_fn(200, 30, |_, j| {
                    T::from_f64(
                        match j {
                            0 => mean * (1.0 + random.normal() / large),
                            _ if random.below(8) > 0 => 0.0,
                            1 => unit * (1.0 + random.normal()),
                            _ => 1.0 + random.normal(),
                        } + if j == 29 { random.normal() } else { 0.0 },
                    )
                });
                (SparseMat::from_dense(&x).unwrap(), x)
            };
            let options = Pca::options()
                .scale(scale && mean > 0.0)
                .whiten(scale && k == 2);
            let pca = options.keep(Keep::Count(k)).fit(&table(mean).1).unwrap();
            for (sparse, dense) in [table(mean), table(0.0)] {
                let both = [
                    (pca.t_squared_sparse(&sparse), pca.t_squared(&dense)),
                    (pca.q_residuals_sparse(&sparse), pca.q_residuals(&dense)),
                ];
                for (found, expected) in both {
                    check!(report, found.as_ref().err() == expected.as_ref().err());
                    for (a, b) in found.iter().flatten().zip(expected.iter().flatten()) {
                        report.under(
                            "distance",
                            (*a - *b).abs().to_f64(),
                            tolerance * (1.0 + b.to_f64()),
                        );
                    }
                }
            }
        });
    }
    sweep!(default_setting(), check);
}

#[test]
fn limits_that_do_not_exist_are_errors() {
    let _switches = hold_switches();
    let no_limit = |limit: Result<f64, Error>| matches!(limit, Err(Error::NoLimit { .. }));
    let pca = model(&[3.0, 2.0, 0.0], 3, 2);
    assert!(no_limit(pca.t_squared_limit(FittedRow, 0.95)));
    assert!(no_limit(pca.q_limit(QLimit::Box, 0.95)));
    for q in [&[1.0][..], &[1.0, f64::NAN], &[1.0, -1.0]] {
        assert!(no_limit(pca.q_limit(QLimit::Moments(q), 0.95)));
    }
    assert_eq!(pca.q_limit(QLimit::Moments(&[0.0, 0.0]), 0.95), Ok(0.0));
    let nearly = pca
        .q_limit(QLimit::Moments(&[2.0, 2.0 + 1e-9]), 0.95)
        .unwrap();
    assert!(nearly > 2.0 + 1e-9 && nearly < 2.0 + 1e-8, "{nearly}");
    for confidence in [0.0, 1.0, 95.0, f64::NAN] {
        for limit in [
            pca.t_squared_limit(NewRow, confidence),
            pca.q_limit(QLimit::Box, confidence),
        ] {
            assert!(matches!(limit, Err(Error::InvalidConfidence { .. })));
        }
    }
    // With nothing discarded, no row is above the limit.
    let x = factors::<f64>((20, 3), (3, 0.5), 0.1, 5.0);
    let all = Pca::options().fit(&x).unwrap();
    assert_eq!(all.q_limit(QLimit::Box, 0.95), Ok(0.0));
    assert_eq!(all.q_residuals(&x), Ok(vec![0.0; 20]));
}
