//! Against R, FactoMineR and scikit-learn.

use crate::common::{Reference, agree, swiss, usarrests};
use crate::sweep::{Sweep, everywhere, from_rows};
use core_mat::{Mat, Real};
use stats::{Divisor, Keep, Pca, QLimit, TSquaredLimit};

pub const SWISS: &str = include_str!("../fixtures/swiss.json");
const FACTOMINER: &str = include_str!("../fixtures/usarrests_factominer.json");
const SKLEARN: &str = include_str!("../fixtures/usarrests_sklearn.json");

#[test]
fn the_divisor_n_matches_princomp() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (x, r, report) = (
            swiss::<T>().0,
            Reference::new(SWISS, "/princomp"),
            &mut sweep.report,
        );
        let pca = Pca::options()
            .scale(true)
            .divisor(Divisor::N)
            .fit(&x)
            .unwrap();
        r.list(report, "scale", pca.scale().unwrap());
        r.list(report, "variances", pca.variance());
        r.matrix(report, "loadings", pca.loadings());
        r.matrix(report, "scores", pca.transform(&x).unwrap().view());
    }
    sweep!(everywhere(), check);
}

#[test]
fn a_fit_from_covariances_or_correlations_matches_r() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (x, r, report) = (swiss::<T>().0, Reference::new(SWISS, ""), &mut sweep.report);
        let correlation = stats::correlation(&x).unwrap();
        check!(report, (0..5).all(|j| correlation[(j, j)] == T::ONE));
        check!(report, correlation == correlation.t().to_mat());
        let pca = Pca::options()
            .fit_covariance(&correlation, None, 47)
            .unwrap();
        r.list(report, "eigen_cor/values", pca.variance());
        r.matrix(report, "eigen_cor/vectors", pca.loadings());
        r.list(report, "svd/singular_values", &pca.singular_values());

        let mean = Vec::from_iter(
            r.get::<Vec<f64>>("prcomp/center")
                .into_iter()
                .map(T::from_f64),
        );
        let covariance = stats::covariance(&x).unwrap();
        let pca = Pca::options()
            .scale(true)
            .fit_covariance(&covariance, Some(&mean), 47)
            .unwrap();
        r.list(report, "prcomp/scale", pca.scale().unwrap());
        r.matrix(report, "prcomp/scores", pca.transform(&x).unwrap().view());
    }
    sweep!(everywhere(), check);
}

#[test]
fn diagnostics_match_factominer_with_and_without_weights() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each(
            [
                ("/unweighted", 1.0),
                ("/weighted", 1.0),
                ("/weighted", 1e-3),
            ],
            |&(case, unit), report| {
                let (x, r) = (usarrests::<T>(), Reference::new(FACTOMINER, case));
                let weighted = case == "/weighted";
                let weights = Vec::from_iter(
                    (0..50).map(|i| unit * f64::from(1 + i % 5 * i32::from(weighted))),
                );
                let options = Pca::options().scale(true).divisor(Divisor::N);
                let options = if weighted {
                    options.weights(&weights)
                } else {
                    options
                };
                let pca = options.fit(&x).unwrap();
                let hundred = T::from_f64(100.0);
                r.list(report, "center", pca.mean());
                r.list(report, "scale", pca.scale().unwrap());
                r.list(report, "eigenvalues", pca.variance());
                r.list(
                    report,
                    "percent",
                    &Vec::from_iter(pca.variance_ratio().iter().map(|&x| x * hundred)),
                );
                r.matrix(report, "axes", pca.loadings());
                r.matrix(
                    report,
                    "variable_coordinates",
                    pca.variable_coordinates().view(),
                );
                r.matrix(report, "variable_coordinates", pca.correlations().view());
                r.matrix(report, "variable_cos2", pca.variable_cos2().view());
                r.matrix(
                    report,
                    "variable_contributions",
                    (&pca.variable_contributions() * hundred).view(),
                );
                r.matrix(report, "row_coordinates", pca.transform(&x).unwrap().view());
                r.matrix(report, "row_cos2", pca.row_cos2(&x).unwrap().view());
                let once = pca.row_contributions(&x).unwrap();
                let percent =
                    Mat::from_fn(50, 4, |i, k| once[(i, k)] * T::from_f64(100.0 * weights[i]));
                r.matrix(report, "row_contributions", percent.view());

                // A row's cos² is a share of its whole distance, however few components are kept.
                let two = options
                    .keep(Keep::Count(2))
                    .fit(&x)
                    .unwrap()
                    .row_cos2(&x)
                    .unwrap();
                agree(
                    report,
                    "cos² of two",
                    two.view(),
                    from_rows(&r.get::<Vec<_>>("row_cos2")).cols(..2),
                );
            },
        );
    }
    sweep!(everywhere(), check);
}

#[test]
fn whitening_matches_scikit_learn() {
    fn check<T: Real>(sweep: &mut Sweep) {
        let (x, r, report) = (
            usarrests::<T>(),
            Reference::new(SKLEARN, "/whiten"),
            &mut sweep.report,
        );
        let pca = Pca::options()
            .whiten(true)
            .keep(Keep::Count(2))
            .fit(&x)
            .unwrap();
        r.list(report, "mean", pca.mean());
        r.matrix(report, "components", pca.loadings().t());
        r.list(report, "explained_variance", pca.variance());
        r.list(report, "explained_variance_ratio", pca.variance_ratio());
        r.list(report, "singular_values", &pca.singular_values());
        let discarded = pca.discarded_variance().unwrap();
        r.number(
            report,
            "noise_variance",
            (discarded[0] + discarded[1]) / T::TWO,
        );
        let scores = pca.transform(&x).unwrap();
        r.matrix(report, "scores", scores.view());
        r.matrix(
            report,
            "inverse_transform",
            pca.inverse_transform(&scores).unwrap().view(),
        );
        r.matrix(
            report,
            "inverse_transform",
            pca.reconstruct(&x).unwrap().view(),
        );

        let (rows, mut scores, mut back) = (x.t().to_mat(), Mat::zeros(2, 50), Mat::zeros(4, 50));
        let stored = stats::Projection::new(pca.mean(), None, pca.loadings()).unwrap();
        let models = [
            pca.projection(),
            stored.whitened(pca.whitening().unwrap()).unwrap(),
        ];
        for i in 0..50 {
            models[i % 2]
                .project(rows.col(i), scores.col_mut(i))
                .unwrap();
            models[i % 2]
                .reconstruct(scores.col(i), back.col_mut(i))
                .unwrap();
        }
        r.matrix(report, "scores", scores.t());
        r.matrix(report, "inverse_transform", back.t());
    }
    sweep!(everywhere(), check);
}

#[test]
fn t_squared_and_q_and_their_limits_match_scipy() {
    fn check<T: Real>(sweep: &mut Sweep) {
        sweep.each([false, true], |&whiten, report| {
            let (x, r) = (usarrests::<T>(), Reference::new(SKLEARN, "/outliers"));
            let all = Pca::options().scale(true).whiten(whiten).fit(&x).unwrap();
            r.list(report, "variances", all.variance());
            let pca = all.truncated(Keep::Count(2)).unwrap();
            let q = pca.q_residuals(&x).unwrap();
            r.list(report, "t2", &pca.t_squared(&x).unwrap());
            r.list(report, "q", &q);
            let t_limit = |formula| pca.t_squared_limit(formula, 0.95);
            for (name, limit) in [
                ("t2_training_beta", t_limit(TSquaredLimit::FittedRow)),
                ("t2_new_row_f", t_limit(TSquaredLimit::NewRow)),
                ("t2_simple_f", t_limit(TSquaredLimit::SimpleF)),
                ("t2_chi2", t_limit(TSquaredLimit::ChiSquared)),
                (
                    "q_jackson_mudholkar",
                    pca.q_limit(QLimit::JacksonMudholkar, 0.95),
                ),
                ("q_box", pca.q_limit(QLimit::Box, 0.95)),
                ("q_moments", pca.q_limit(QLimit::Moments(&q), 0.95)),
            ] {
                r.number(report, &format!("limits_95/{name}/limit"), limit.unwrap());
            }
        });
    }
    sweep!(everywhere(), check);
}
