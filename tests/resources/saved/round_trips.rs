//! Whatever can be fitted can be saved, passes the checks on loading, and comes back to the bit.

use super::structured::structured;
use super::{bits, reloaded};
use scree_tests::random::Random;
use scree_tests::seeds;
use stats::impute::{Imputer, Method};
use stats::text::{Counts, Lda, Lsa, Weighting};
use stats::{Keep, Mat, Pca, Real, SparseMat};

#[test]
fn matrices_keep_every_bit() {
    let _alone = crate::alone();
    let odd = [
        -0.0,
        5e-324,
        f64::MAX,
        f64::NAN,
        f64::INFINITY,
        -f64::INFINITY,
    ];
    let plain = Random::new(1).normal_matrix(7, 40);
    let odd = Mat::from_row_major(odd, 2, 3);
    for a in [
        plain.clone(),
        odd.clone(),
        Mat::zeros(0, 3),
        Mat::zeros(usize::MAX, 0),
    ] {
        for back in reloaded::<Mat<f64>>(&a).unwrap() {
            assert_eq!((back.shape(), bits(&back)), (a.shape(), bits(&a)));
        }
    }
    for back in reloaded::<Mat<f32>>(&plain.cols(1..).t()).unwrap() {
        assert_eq!(back, plain.cols(1..).t().cast());
    }
    assert!(
        reloaded::<Mat<f32>>(&odd)
            .unwrap_err()
            .contains("too large for `f32`")
    );
    let sparse = SparseMat::from_dense(&plain.map(|x| x.floor())).unwrap();
    assert!(
        reloaded::<SparseMat>(&sparse)
            .unwrap()
            .iter()
            .all(|back| *back == sparse)
    );
}

fn with_gaps(x: &Mat<f64>, random: &mut Random) -> Mat<f64> {
    let percent = 5 + random.below(40);
    x.map(|x| {
        if random.below(100) < percent {
            f64::NAN
        } else {
            x
        }
    })
}

#[test]
fn imputers_fill_to_the_bit() {
    let _alone = crate::alone();
    let (lambda, max_rank) = (0.5, None);
    let methods = [
        Some(Method::Means),
        Some(Method::LowRank { rank: 1 }),
        Some(Method::Regularized { rank: 2 }),
        Some(Method::SoftThreshold { lambda, max_rank }),
        Some(Method::Gaussian { shrinkage: 0.1 }),
        Some(Method::Gaussian { shrinkage: 0.0 }),
        Some(Method::Blend),
        None,
    ];
    let mut fitted = [0; 9];
    for seed in seeds(144) {
        let (random, kind) = (&mut Random::new(seed), seed as usize % 9);
        // Tall enough for a blend's search trees, small, or wide.
        let shapes = [
            (400, 4),
            (4 + random.below(30), 1 + random.below(7)),
            (9, 24),
        ];
        let x = structured::<f64>(random, shapes[[0, 1, 1, 2][seed as usize / 9 % 4]]);
        let x = x * [1.0, 1.0, 1e270, 1e-290][random.below(4)];
        let (center, scale) = (random.below(4) > 0, random.below(4) > 0);
        let options = Imputer::options()
            .center(center)
            .scale(scale)
            .max_iterations(40);
        let imputer = match methods.get(kind) {
            Some(&method) => (method.map_or(options, |method| options.method(method)))
                .fit(&with_gaps(&x, random))
                .map(|result| result.imputer)
                .ok(),
            None => (Pca::options().keep(Keep::Count(random.below(3))).fit(&x))
                .ok()
                .map(|pca| Imputer::from_pca(&pca).unwrap()),
        };
        let Some(imputer) = imputer else { continue };
        fitted[kind] += 1;
        let new = with_gaps(&x, random);
        let fills = |imputer: &Imputer| imputer.fill(&new).map(|filled| bits(&filled));
        let loaded = reloaded::<Imputer>(&imputer);
        for back in loaded.unwrap_or_else(|fault| panic!("seed {seed}: {fault}")) {
            assert!(
                back == imputer && fills(&back) == fills(&imputer),
                "seed {seed}"
            );
        }
    }
    assert!(fitted.iter().all(|&count| count >= 4), "{fitted:?}");
}

#[test]
fn text_models_come_back_equal_and_load_in_either_type() {
    fn check<T: Real, Other: Real>(documents: &[String], k: usize, weighting: Weighting) {
        let counts: Counts<T> = Counts::options().fit(documents).unwrap();
        let k = k.min(documents.len()).min(counts.vocabulary().len());
        let lsa = Lsa::options().weighting(weighting).fit(&counts, k).unwrap();
        assert!(
            reloaded::<Lsa<T>>(&lsa)
                .unwrap()
                .iter()
                .all(|back| *back == lsa)
        );
        let lda = Lda::options().passes(3).fit(&counts, k).unwrap();
        assert!(
            reloaded::<Lda<T>>(&lda)
                .unwrap()
                .iter()
                .all(|back| *back == lda)
        );

        let [other, _] = reloaded::<Lsa<Other>>(&lsa).unwrap();
        assert_eq!(other.documents(), lsa.documents().cast());
        let [other, _] = reloaded::<Lda<Other>>(&lda).unwrap();
        assert_eq!(other.pseudo_counts(), lda.pseudo_counts().cast());
    }
    let _alone = crate::alone();
    let weightings = [
        Weighting::TfIdf,
        Weighting::SublinearTfIdf,
        Weighting::Counts,
    ];
    for seed in seeds(24) {
        let random = &mut Random::new(seed);
        let (words, longest, k) = (
            1 + random.below(200),
            1 + random.below(20),
            1 + random.below(6),
        );
        let documents = Vec::from_iter((0..=random.below(80)).map(|i| {
            let len = random.below(longest) + usize::from(i == 0);
            String::from_iter((0..len).map(|_| format!("é{} ", random.below(words))))
        }));
        check::<f64, f32>(&documents, k, weightings[seed as usize % 3]);
        check::<f32, f64>(&documents, k, weightings[seed as usize % 3]);
    }
}
