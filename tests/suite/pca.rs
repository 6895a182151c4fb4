//! PCA against R and scikit-learn, its options and its errors.

use crate::fixtures::{FIVE_BY_FIVE, json_at, json_matrix, tolerance};
use crate::layouts::{LAYOUTS, Stored};
use crate::sweep::{Report, Sweep, default_setting, distance, everywhere, from_rows, pairs};
use core_mat::{Mat, MatRef, Real};
use scree_tests::matrices::{Kind, rounded};
use scree_tests::solvers::{Job, Solver};
use scree_tests::yardstick::widened;
use stats::{Error, Keep, Pca};

const SWISS: &str = include_str!("../fixtures/swiss.json");

/// The table without its names and Fertility.
fn swiss() -> Mat<f64> {
    let mut reader = csv::Reader::from_reader(include_str!("../../data/swiss.csv").as_bytes());
    let numbers = |row: csv::StringRecord| row.iter().skip(2).map(|x| x.parse().unwrap()).collect();
    from_rows(&Vec::from_iter(
        reader.records().map(|row| numbers(row.unwrap())),
    ))
}

fn column<T: Real>(values: &[T]) -> MatRef<'_, T> {
    MatRef::from_col_major(values, values.len(), 1)
}

fn agree<T: Real>(report: &mut Report, what: &str, computed: MatRef<T>, exact: MatRef<f64>) {
    report.under(
        what,
        distance(computed, exact) / exact.norm_max(),
        tolerance::<T>(),
    );
}

fn agree_on_list<T: Real>(report: &mut Report, computed: &[T], json: &str, pointer: &str) {
    agree(
        report,
        pointer,
        column(computed),
        column(&json_at::<Vec<f64>>(json, pointer)),
    );
}

fn agree_on_matrix<T: Real>(report: &mut Report, computed: MatRef<T>, json: &str, pointer: &str) {
    agree(report, pointer, computed, json_matrix(json, pointer).view());
}

#[test]
fn swiss_matches_r() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(LAYOUTS, |&layout, report| {
            let x = Stored::new(rounded::<T>(swiss().view()).view(), layout, 0);
            let pca = Pca::options().scale(true).fit(x.view()).unwrap();
            agree_on_list(report, pca.mean(), SWISS, "/prcomp/center");
            agree_on_list(report, pca.scale().unwrap(), SWISS, "/prcomp/scale");
            agree_on_list(report, pca.variance(), SWISS, "/prcomp/variances");
            agree_on_matrix(report, pca.loadings(), SWISS, "/prcomp/loadings");
            let scores = pca.transform(x.view()).unwrap();
            agree_on_matrix(report, scores.view(), SWISS, "/prcomp/scores");
        });
    }
    sweep!(everywhere(), check);
}

/// With `swiss_matches_r`, this shows that the three routes to principal components agree.
#[test]
fn swiss_by_the_correlation_matrix_and_by_the_svd_matches_r() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let x = swiss();
        let [mean, sd] = ["/prcomp/center", "/prcomp/scale"].map(|p| json_at::<Vec<f64>>(SWISS, p));
        let z = Mat::from_fn(47, 5, |i, j| T::from_f64((x[(i, j)] - mean[j]) / sd[j]));
        let correlation = &(z.t() * &z) * T::from_f64(1.0 / 46.0);
        sweep.each(Solver::all(), |&solver, report| {
            let (a, values) = match solver {
                Solver::Svd(_) => (&z, "/svd/singular_values"),
                Solver::Eigen(_) => (&correlation, "/eigen_cor/values"),
            };
            let answer = solver.solve(a.view(), Job::Vectors).unwrap();
            agree_on_list(report, &answer.values, SWISS, values);
            agree_on_matrix(
                report,
                answer.right.unwrap().view(),
                SWISS,
                "/prcomp/loadings",
            );
            if let Some(u) = answer.left {
                agree_on_matrix(report, u.view(), SWISS, "/svd/u");
            }
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn five_by_five_matches_scikit_learn() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (json, report) = (FIVE_BY_FIVE, &mut sweep.report);
        let x = rounded::<T>(json_matrix(json, "/matrix").view());
        let pca = Pca::options().keep(Keep::Count(2)).fit(&x).unwrap();
        check!(report, pca.scale().is_none());
        agree_on_list(report, pca.mean(), json, "/pca/mean");
        agree_on_list(report, pca.variance(), json, "/pca/explained_variance");
        agree_on_list(
            report,
            pca.variance_ratio(),
            json,
            "/pca/explained_variance_ratio",
        );
        agree_on_matrix(report, pca.loadings().t(), json, "/pca/components");
        agree_on_matrix(
            report,
            pca.transform(&x).unwrap().view(),
            json,
            "/pca/scores",
        );
    }
    sweep!(everywhere(), check);
}

/// Four uncorrelated columns that hold ½, ¼, ⅛ and ⅛ of the variance, all exactly.
fn exact_shares<T: Real>() -> Mat<T> {
    let owner = [0, 0, 0, 0, 1, 1, 2, 3];
    Mat::from_fn(17, 4, |i, j| match owner.get(i / 2) {
        Some(&column) if column == j => T::from_f64(if i % 2 == 0 { 1.0 } else { -1.0 }),
        _ => T::ZERO,
    })
}

#[test]
fn the_fewest_components_that_reach_the_share_are_kept() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shares = [
            (0.01, 1),
            (0.5, 1),
            (0.501, 2),
            (0.75, 2),
            (0.87, 3),
            (0.88, 4),
            (1.0, 4),
        ];
        let rules = shares
            .map(|(share, k)| (Keep::Variance(share), k))
            .into_iter();
        let rules = rules.chain([(Keep::All, 4), (Keep::Count(1), 1), (Keep::Count(4), 4)]);
        sweep.each(rules, |&(keep, k), report| {
            let pca = Pca::options().keep(keep).fit(&exact_shares::<T>()).unwrap();
            assert_eq!((pca.variance().len(), pca.loadings().ncols()), (k, k));
            let (shares, totals) = ([0.5, 0.25, 0.125, 0.125], [0.5, 0.75, 0.875, 1.0]);
            agree(
                report,
                "shares",
                column(pca.variance_ratio()),
                column(&shares[..k]),
            );
            let running = pca.cumulative_variance_ratio();
            agree(
                report,
                "running total",
                column(running),
                column(&totals[..k]),
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_share_read_from_the_running_total_keeps_that_many() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([(60, 12), (9, 30)], 0..10),
            |&((m, n), seed), report| {
                let x = Kind::Normal.matrix::<T>(m, n, seed);
                let all = Pca::options().fit(&x).unwrap();
                for (k, total) in all.cumulative_variance_ratio().iter().enumerate() {
                    let pca = Pca::options().keep(Keep::Variance(total.to_f64())).fit(&x);
                    let kept = pca.map(|pca| pca.variance().len());
                    check!(
                        report,
                        kept == Ok(k + 1),
                        "{total} keeps {kept:?}, not {}",
                        k + 1
                    );
                }
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn all_components_rebuild_the_data() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let shapes = [(2, 1), (2, 5), (9, 1), (12, 12), (200, 9), (11, 40)];
        let options = pairs([true, false], [true, false]);
        sweep.each(
            pairs(shapes, options),
            |&((m, n), (center, scale)), report| {
                let noise = Kind::Normal.matrix::<f64>(m, n, 1);
                let x = Mat::from_fn(m, n, |i, j| {
                    T::from_f64(3.0 + noise[(i, j)] * (1 + j % 4) as f64)
                });
                let pca = Pca::options().center(center).scale(scale).fit(&x).unwrap();
                check!(
                    report,
                    pca.variance().len() == n.min(m - usize::from(center))
                );
                let scores = pca.transform(&x).unwrap();
                let rebuilt = pca.inverse_transform(&scores).unwrap();
                agree(
                    report,
                    "round trip",
                    rebuilt.view(),
                    widened(x.view()).view(),
                );
                let scores = widened(scores.view());
                let covariance = &(scores.t() * &scores) * (1.0 / (m - 1) as f64);
                let k = pca.variance().len();
                let claimed = Mat::from_fn(
                    k,
                    k,
                    |i, j| if i == j { pca.variance()[i] } else { T::ZERO },
                );
                agree(
                    report,
                    "covariance of the scores",
                    claimed.view(),
                    covariance.view(),
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn what_a_few_components_miss_is_the_variance_left_out() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            pairs([(80, 10), (10, 35)], [1, 4, 8]),
            |&((m, n), k), report| {
                let x = Kind::Normal.matrix::<T>(m, n, 1);
                let pca = Pca::options().keep(Keep::Count(k)).fit(&x).unwrap();
                let rebuilt = pca.inverse_transform(&pca.transform(&x).unwrap()).unwrap();
                let centred = Mat::from_fn(m, n, |i, j| x[(i, j)] - pca.mean()[j]);
                let missed = ((&x - &rebuilt).norm_frobenius() / centred.norm_frobenius()).to_f64();
                let kept = pca.cumulative_variance_ratio()[k - 1].to_f64();
                report.under(
                    "kept + missed − 1",
                    (kept + missed * missed - 1.0).abs(),
                    tolerance::<T>(),
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_constant_column_cannot_be_scaled() {
    fn check<T: Real>(sweep: &mut Sweep) {
        // The sum of many 0.1s is inexact, so a careless mean leaves a spread of rounding errors.
        let constants = pairs([0.0, 0.1, -1e9 / 3.0], LAYOUTS);
        let cases = pairs(pairs([(3, 4), (7, 30), (3001, 6)], [0, 3]), constants);
        sweep.each(cases, |&(((m, n), col), (constant, layout)), report| {
            let mut x = Kind::Normal.matrix::<T>(m, n, 1);
            (0..m).for_each(|i| x[(i, col)] = T::from_f64(constant));
            let x = Stored::new(x.view(), layout, 0);
            let error = Pca::options().scale(true).fit(x.view()).err();
            check!(
                report,
                error == Some(Error::ConstantColumn { col }),
                "{error:?}"
            );
            let unscaled = Pca::options().keep(Keep::Count(1)).fit(x.view()).unwrap();
            report.under(
                "its loading",
                unscaled.loadings()[(col, 0)].abs().to_f64(),
                tolerance::<T>(),
            );
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn data_without_variance_is_an_error() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let cases = pairs([(2, 1), (7, 30), (3001, 6)], [0.0, 0.1, 1e9 / 3.0]);
        sweep.each(cases, |&((m, n), constant), report| {
            let x = Mat::from_fn(m, n, |_, j| T::from_f64(constant * (j + 1) as f64));
            let error = Pca::options().fit(&x).err();
            check!(report, error == Some(Error::NoVariance), "{error:?}");
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn nan_and_infinity_in_the_data_are_named() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let places = [((500, 6), (0, 0)), ((500, 6), (499, 4)), ((5, 30), (3, 29))];
        let cases = pairs(places, pairs([f64::NAN, f64::INFINITY], LAYOUTS));
        sweep.each(cases, |&(((m, n), (row, col)), (bad, layout)), report| {
            let mut x = Kind::Normal.matrix::<T>(m, n, 1);
            let pca = Pca::options().fit(&x).unwrap();
            x[(row, col)] = T::from_f64(bad);
            let x = Stored::new(x.view(), layout, 0);
            let expected = Some(Error::Decomposition(decomp::Error::NotFinite { row, col }));
            check!(report, Pca::options().fit(x.view()).err() == expected);
            check!(
                report,
                Pca::options().scale(true).fit(x.view()).err() == expected
            );
            check!(report, pca.transform(x.view()).err() == expected);
        });
    }
    sweep!(everywhere(), check);
}

#[test]
fn impossible_requests_are_errors() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (x, report) = (Kind::Normal.matrix::<T>(4, 6, 1), &mut sweep.report);
        let fit = |keep| Pca::options().keep(keep).fit(&x);
        for m in [0, 1] {
            let error = Pca::options().fit(x.view().rows(0..m)).err();
            check!(
                report,
                matches!(error, Some(Error::TooFewRows { .. })),
                "{m} rows: {error:?}"
            );
        }
        check!(
            report,
            Pca::options().fit(x.view().cols(0..0)).err() == Some(Error::NoVariance)
        );
        let too_many = Error::TooManyComponents {
            asked: 4,
            available: 3,
        };
        check!(report, fit(Keep::Count(4)).err() == Some(too_many));
        for share in [-0.1, 0.0, 1.01, 95.0, f64::NAN] {
            let error = fit(Keep::Variance(share)).err();
            check!(
                report,
                matches!(error, Some(Error::InvalidShare { .. })),
                "{share}: {error:?}"
            );
        }
        let (pca, narrow) = (fit(Keep::Count(2)).unwrap(), x.view().cols(0..5));
        let wrong = |expected| Some(Error::WrongColumns { expected, given: 5 });
        check!(report, pca.transform(narrow).err() == wrong(6));
        check!(report, pca.inverse_transform(narrow).err() == wrong(2));
        let error = Pca::options()
            .fit(&Kind::NearOverflow.matrix::<T>(30, 4, 1))
            .err();
        check!(
            report,
            error == Some(Error::Decomposition(decomp::Error::Overflow)),
            "{error:?}"
        );
    }
    sweep!(default_setting(), check);
}
