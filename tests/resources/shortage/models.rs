//! Fitting and using the models of `stats`.

use super::{both_tunings, check, check_to, factors, sparse};
use core_mat::{Mat, SparseMat};
use scree_tests::random::Random;
use stats::text::Counts;
use stats::{Accumulator, Keep, Pca, Pcr};

fn of_pca(pca: Pca) -> Vec<f64> {
    [pca.standard_deviation(), pca.loadings().col(0)].concat()
}

#[test]
fn regression() {
    both_tunings(|random| {
        let (x, y) = (random.normal_matrix(200, 66), random.normal_matrix(200, 1));
        let validated = || Pcr::options().cross_validate(stats::Folds::Consecutive(2));
        for (keep, validates) in [
            (Keep::All, false),
            (Keep::Count(3), false),
            (Keep::Count(3), true),
        ] {
            let options = || {
                if validates {
                    validated()
                } else {
                    Pcr::options()
                }
                .keep(keep)
            };
            check(
                "regression",
                || options().fit(&x, y.col(0)),
                |f| f.coefficients().to_vec(),
            );
        }
    });
}

#[test]
fn pca_of_dense_tables() {
    both_tunings(|random| {
        let (all, few) = (Pca::options, || Pca::options().keep(Keep::Count(2)));
        let mut weak = random.normal_matrix(280, 66);
        (0..280).for_each(|i| weak[(i, 0)] = weak[(i, 1)] + 1e-8 * weak[(i, 0)]);
        let tall = factors(random, (280, 66), 1.0);
        let (low_rank, graded) = (
            factors(random, (280, 66), 0.0),
            factors(random, (100, 66), 1e-7),
        );
        for x in [
            tall.view(),
            weak.view(),
            low_rank.view(),
            graded.view(),
            tall.t(),
            graded.t(),
            tall.cols(..3),
        ] {
            check("all", || all().fit(x), of_pca);
        }
        let weights = Vec::from_iter((0..280).map(|i| (i % 3) as f64));
        check(
            "weighted",
            || few().scale(true).weights(&weights).fit(&tall),
            of_pca,
        );
        // These take the truncated route under the shrunk tuning, with a copy and without.
        for shape in [(150, 140), (300, 140)] {
            let x = factors(random, shape, 0.01);
            check("few", || few().fit(&x), of_pca);
        }
        let single = Mat::from_fn(2048, 16, |i, j| {
            (random.normal() * (1 + j + i % 2) as f64) as f32
        });
        let widened = |pca: Pca<f32>| pca.variance().iter().map(|&x| x.into()).collect();
        check_to(1e-4, "f32", &|| all().fit(&single), &widened);
        let c = stats::covariance(&tall).unwrap();
        check("covariance", || stats::covariance(&tall), Mat::into_vec);
        check(
            "from covariances",
            || all().fit_covariance(&c, None, 280),
            of_pca,
        );
    });
}

#[test]
fn pca_of_sparse_tables_and_streams() {
    both_tunings(|random| {
        for (shape, keep) in [
            ((300, 66), Keep::All),
            ((66, 300), Keep::All),
            ((200, 150), Keep::Count(1)),
        ] {
            let x = sparse(random, shape, 900);
            check_to(
                1e-6,
                "sparse",
                &|| Pca::options().keep(keep).fit_sparse(&x),
                &of_pca,
            );
        }
        let x = factors(random, (2200, 66), 1.0);
        let streamed = || {
            let (mut rows, mut others) = (Accumulator::new(66), Accumulator::new(66));
            rows.push(x.rows(..2100))?;
            others.push(x.rows(2100..))?;
            rows.merge(&others)?;
            Pca::options().fit_accumulated(&rows)
        };
        check("streamed", streamed, of_pca);
    });
}

#[test]
fn using_a_model() {
    both_tunings(|random| {
        let x = factors(random, (140, 70), 1.0);
        let pca = Pca::options()
            .keep(Keep::Count(65))
            .whiten(true)
            .fit(&x)
            .unwrap();
        let (by_rows, thin) = (x.t().to_mat(), SparseMat::from_dense(&x).unwrap());
        for x in [x.view(), by_rows.t(), x.rows(..1)] {
            check("reconstruct", || pca.reconstruct(x), Mat::into_vec);
            check("T²", || pca.t_squared(x), |t| t);
            check("Q", || pca.q_residuals(x), |q| q);
        }
        check(
            "sparse scores",
            || pca.transform_sparse(&thin),
            Mat::into_vec,
        );
        check("fewer", || pca.truncated(Keep::Variance(0.5)), of_pca);
    });
}

#[test]
fn imputation() {
    use stats::impute::impute;
    let (_alone, random) = (crate::alone(), &mut Random::new(1));
    for (m, n) in [(130, 5), (12, 70)] {
        let mut x = factors(random, (m, n), 0.1);
        (0..70).for_each(|k| x[(k * 7 % m, k % n)] = f64::NAN);
        check_to(1e-3, "impute", &|| impute(&x), &|f| f.filled.into_vec());
    }
}

#[test]
fn counting_words() {
    let _alone = crate::alone();
    let documents = Vec::from_iter((0..300).map(|i| format!("word{i} word{} and word{i}", i / 2)));
    let count = || Counts::options().fit::<f64>(&documents);
    check("counts", count, |counts| counts.matrix().values().to_vec());
}
