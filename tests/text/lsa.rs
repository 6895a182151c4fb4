//! Latent semantic analysis, against the dense SVD and on planted topics.

use crate::corpus::{TOPICS, assert_near, assert_same_on_any_threads, counted, planted};
use core_mat::{Real, SparseMat};
use stats::text::{Counts, Error, Lsa, TfIdf, Weighting};
use std::ops::ControlFlow;

both_types!(
    lines_of_a_log_have_the_triplets_of_a_dense_svd,
    it_is_the_svd_of_the_weighted_counts,
    searches_stay_within_a_topic,
    what_the_components_miss_matches_nothing,
    more_components_than_the_rank_work,
);

fn it_is_the_svd_of_the_weighted_counts<T: Real>() {
    let documents = planted(300, 40, 1);
    let (counts, exact) = (counted::<T>(&documents), counted::<f64>(&documents));
    let tfidf = |sublinear| {
        TfIdf::fit(&exact)
            .sublinear(sublinear)
            .transform(exact.matrix())
            .unwrap()
    };
    for (weighting, x) in [
        (Weighting::TfIdf, tfidf(false)),
        (Weighting::SublinearTfIdf, tfidf(true)),
        (Weighting::Counts, exact.matrix().clone()),
    ] {
        let svd = decomp::svd(&x.to_dense()).unwrap();
        let lsa = Lsa::options()
            .weighting(weighting)
            .fit(&counts, TOPICS)
            .unwrap();
        let (terms, folded) = (lsa.term_coordinates(), lsa.transform(&documents).unwrap());
        let total: f64 = svd.s.iter().map(|s| s * s).sum();
        let tolerance = T::EPSILON.to_f64().powf(0.6);
        for (c, &s) in svd.s[..TOPICS].iter().enumerate() {
            assert_near(
                lsa.singular_values()[c],
                s,
                100.0 * T::EPSILON.to_f64() * svd.s[0],
            );
            assert_near(lsa.energy_ratio()[c], s * s / total, tolerance);
            for (i, u) in svd.u.col(c).iter().enumerate() {
                assert_near(lsa.documents()[(i, c)], u * s, tolerance * s);
                assert_near(folded[(i, c)], u * s, tolerance * s);
            }
            for (j, v) in svd.v.col(c).iter().enumerate() {
                assert_near(terms[(j, c)], v * s, tolerance * s);
            }
            let mut sizes = Vec::from_iter(svd.v.col(c).iter().map(|v| v.abs()));
            sizes.sort_by(|a, b| b.total_cmp(a));
            for ((term, weight), size) in lsa.top_terms(c, 20).into_iter().zip(sizes) {
                assert_near(weight.abs(), size, tolerance);
                assert_eq!(
                    weight,
                    lsa.axes()[(lsa.vocabulary().index_of(term).unwrap(), c)]
                );
            }
        }
    }
}

fn searches_stay_within_a_topic<T: Real>() {
    let documents = planted(200, 60, 2);
    let lsa = Lsa::options()
        .fit(&counted::<T>(&documents), TOPICS)
        .unwrap();
    let found = lsa.search("T2W30, and unknown words", 50).unwrap();
    assert!(found.len() == 50 && found.iter().all(|hit| hit.index % TOPICS == 2));
    assert!(
        found
            .iter()
            .any(|hit| !documents[hit.index].contains("t2w30"))
    );
    assert!(found.is_sorted_by(|a, b| a.similarity >= b.similarity));

    let (like, folded) = (
        lsa.similar_documents(7, 999),
        lsa.search(&documents[7], 999).unwrap(),
    );
    assert!(like.len() == 200 && like[..50].iter().all(|hit| hit.index % TOPICS == 3));
    for (a, b) in like.iter().zip(&folded) {
        assert_near(a.similarity, b.similarity.to_f64(), 1e-4);
    }
    let terms = lsa.similar_terms(lsa.vocabulary().index_of("t1w0").unwrap(), 30);
    assert!(
        terms.len() == 30
            && terms
                .iter()
                .all(|hit| lsa.vocabulary().term(hit.index).starts_with("t1"))
    );
    assert_near(terms[0].similarity, 1.0, 1e-6);
}

/// Their coordinates are rounding errors, whose angles would rank them anywhere.
fn what_the_components_miss_matches_nothing<T: Real>() {
    for size in [20, 2000] {
        let mut documents = planted(size, 30, 3);
        documents.extend(["quite alone".to_owned(), String::new()]);
        let lsa = Lsa::options().fit(&counted::<T>(&documents), 3).unwrap();
        for query in ["alone", "unheard of", ""] {
            assert_eq!(lsa.search(query, 5).unwrap(), [], "{query}");
        }
        assert_eq!(lsa.similar_documents(size, 5), []);
        for hit in lsa.search("t0w0", usize::MAX).unwrap() {
            assert_eq!(hit.similarity == T::ZERO, hit.index >= size);
        }
    }
}

fn more_components_than_the_rank_work<T: Real>() {
    let lsa = Lsa::options()
        .fit(&counted::<T>(&["one two three"; 3]), 3)
        .unwrap();
    assert_near(lsa.energy_ratio()[0], 1.0, 1e-6);
    let found = lsa.search("three two one", 3).unwrap();
    assert_eq!(found.len(), 3);
    found
        .iter()
        .for_each(|hit| assert_near(hit.similarity, 1.0, 1e-6));
}

#[test]
fn threads_change_no_bit() {
    let counts = counted::<f64>(&planted(1500, 40, 4));
    assert_same_on_any_threads(|| Lsa::options().fit(&counts, 8).unwrap());
}

#[test]
fn bad_input_is_named() {
    let counts = counted::<f64>(&["one two", "two three"]);
    let fit = |counts: &Counts, k| Lsa::options().fit(counts, k);
    assert_eq!(fit(&counts, 0), Err(Error::NoComponents));
    assert_eq!(
        fit(&counts, 3),
        Err(Error::TooManyComponents {
            asked: 3,
            available: 2
        })
    );
    let zeros = |cols| SparseMat::from_triplets(2, cols, []).unwrap();
    assert_eq!(
        fit(
            &Counts::new(counts.vocabulary().clone(), zeros(3)).unwrap(),
            1
        ),
        Err(Error::NoTerms)
    );
    let wrong = fit(&counts, 1).unwrap().transform_counts(&zeros(4));
    assert_eq!(
        wrong,
        Err(Error::WrongColumns {
            expected: 3,
            given: 4
        })
    );
}

#[test]
fn an_iteration_can_be_cancelled() {
    let chain = (0..3000).map(|i| format!("w{i} w{} w{}", i / 2, i / 7));
    let after_weighting = |progress: decomp::Progress| match progress.phase {
        "weighting terms" => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let options = Lsa::options().progress(&after_weighting);
    let result = options.fit(&counted::<f64>(&Vec::from_iter(chain)), 4);
    assert_eq!(
        result.err(),
        Some(Error::Decomposition(decomp::Error::Cancelled))
    );
}

#[test]
fn a_small_fit_can_be_cancelled() {
    let counts = counted::<f64>(&planted(1500, 40, 5));
    let result = Lsa::options()
        .progress(&|_| ControlFlow::Break(()))
        .fit(&counts, 4);
    assert_eq!(
        result.err(),
        Some(Error::Decomposition(decomp::Error::Cancelled))
    );
}

/// Lines of a few patterns and mostly unique words, among them some repeats and blank ones.
fn log(lines: usize, random: &mut scree_tests::random::Random) -> Vec<String> {
    let (levels, users, most) = (random.below(4), random.below(lines), 1 + random.below(3));
    let line = |i: usize| {
        let mut words = Vec::from_iter((0..random.below(most + 1)).map(|j| format!("id{i}x{j}")));
        words.extend((levels > 0).then(|| format!("level{}", random.below(levels))));
        words.extend((users > lines / 2).then(|| format!("user{}", random.below(users))));
        words.join(" ")
    };
    (0..lines).map(line).chain(["end".into()]).collect()
}

fn lines_of_a_log_have_the_triplets_of_a_dense_svd<T: Real>() {
    for seed in 0..150 {
        let mut random = scree_tests::random::Random::new(seed);
        let counts = counted::<T>(&log(2 + random.below(80), &mut random));
        let (m, n) = counts.matrix().shape();
        let k = [1 + random.below(m.min(n)), m.min(n)][usize::from(seed % 4 == 0)];
        let (weighting, x) = match seed % 3 {
            0 => (Weighting::Counts, counts.matrix().clone()),
            _ => (
                Weighting::TfIdf,
                stats::text::TfIdf::fit(&counts)
                    .transform(counts.matrix())
                    .unwrap(),
            ),
        };
        let (lsa, x) = (
            Lsa::options().weighting(weighting).fit(&counts, k).unwrap(),
            x.to_dense(),
        );
        let (exact, v) = (decomp::svd(&x).unwrap().s, lsa.axes().to_mat());
        let tolerance = f64::max(1e-11, 200.0 * T::EPSILON.to_f64()) * exact[0].to_f64();
        for (&found, exact) in lsa.singular_values().iter().zip(&exact) {
            assert!((found - *exact).abs().to_f64() <= tolerance, "seed {seed}");
        }
        // X·V = U·Σ, and Xᵀ·U·Σ = V·Σ².
        let squares = Vec::from_iter(lsa.singular_values().iter().map(|&s| s * s));
        let documents = lsa.documents().to_mat();
        let errors = [
            (&x * &v - &documents).norm_max(),
            (&x.t().to_mat() * &documents - &v * &core_mat::Mat::from_diagonal(&squares))
                .norm_max()
                / exact[0],
            (&v.t().to_mat() * &v - core_mat::Mat::identity(k, k)).norm_max(),
        ];
        assert!(
            errors.iter().all(|error| error.to_f64() <= tolerance),
            "seed {seed}: {errors:?}"
        );
        assert_eq!(
            scree_tests::solvers::first_wrong_sign(v.view()),
            None,
            "seed {seed}"
        );
    }
}

#[test]
fn a_long_log_takes_no_more_steps_and_its_lines_can_be_found() {
    let line = |i: usize| {
        format!(
            "error id{i} {}",
            String::from_iter((0..i % 7).map(|j| format!("w{i}x{j} ")))
        )
    };
    let steps = [1000, 10_000].map(|lines| {
        let (counts, steps) = (
            counted::<f64>(&Vec::from_iter((0..lines).map(line))),
            std::cell::Cell::new(0),
        );
        let count = |_| {
            steps.set(steps.get() + 1);
            std::ops::ControlFlow::Continue(())
        };
        let lsa = Lsa::options().progress(&count).fit(&counts, 40).unwrap();
        assert_eq!(lsa.search("id706", 1).unwrap()[0].index, 706);
        steps.get()
    });
    assert!(steps[1] <= steps[0] && steps[0] < 10, "{steps:?}");
}
