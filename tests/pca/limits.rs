//! The limits of T² and Q: their quantiles, and how many normal rows they let through.

use crate::common::{Reference, factors};
use crate::sweep::{Sweep, default_setting, hold_switches, pairs};
use core_mat::{Mat, Real};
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
                for formula in [QLimit::JacksonMudholkar, QLimit::Box, QLimit::Moments(&q)] {
                    let limit = pca.q_limit(formula, 0.95).unwrap();
                    let above = q.iter().filter(|&&q| q > limit).count() as f64 / 8000.0;
                    report.under("share above", (above - 0.05).abs(), 0.008);
                }
            },
        );
    }
    sweep!(default_setting(), check);
}

#[test]
fn jackson_and_mudholkar_stays_an_upper_limit_when_h_is_negative() {
    let _switches = hold_switches();
    let variances = [&[10.0, 1.0][..], &[0.05; 60]].concat();
    let pca = model(&variances, 1000, 1);
    let [limit, by_box] =
        [QLimit::JacksonMudholkar, QLimit::Box].map(|f| pca.q_limit(f, 0.95).unwrap());
    assert!(
        limit > 4.0 && (limit / by_box - 1.0).abs() < 0.2,
        "{limit} {by_box}"
    );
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
