//! Counts and tf-idf, against scikit-learn and against counting by hand.

use crate::corpus::{assert_near, assert_same_on_any_threads, counted, planted};
use core_mat::{Mat, Real, SparseMat};
use scree_tests::random::Random;
use serde_json::Value;
use stats::text::{CountOptions, Counts, ENGLISH_STOP_WORDS, Error, TfIdf, Vocabulary};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

both_types!(
    the_default_rules_are_those_of_scikit_learn,
    tfidf_takes_counts_of_any_size
);

fn reference<D: serde::de::DeserializeOwned>(key: &str) -> D {
    let all: Value = serde_json::from_str(include_str!("../fixtures/text_sklearn.json")).unwrap();
    serde_json::from_value(all[key].clone()).unwrap()
}

fn terms(options: CountOptions, documents: &[impl AsRef<str>]) -> Vec<String> {
    let counts: Counts = options.fit(documents).unwrap();
    counts.vocabulary().terms().map(String::from).collect()
}

fn the_default_rules_are_those_of_scikit_learn<T: Real>() {
    let documents: Vec<String> = reference("documents");
    let counts = counted::<T>(&documents);
    assert!(
        counts
            .vocabulary()
            .terms()
            .eq(reference::<Vec<String>>("terms"))
    );
    assert_eq!(
        &counts.vocabulary().count(&documents).unwrap(),
        counts.matrix()
    );

    let all = counts
        .vocabulary()
        .count(&[documents, reference("new")].concat())
        .unwrap();
    let (weights, tolerance) = (TfIdf::fit(&counts), 4.0 * T::EPSILON.to_f64());
    for (&idf, expected) in weights.idf().iter().zip(reference::<Vec<f64>>("idf")) {
        assert_near(idf, expected, tolerance);
    }
    for (key, matrix) in [
        ("tfidf", weights.transform(&all).unwrap()),
        (
            "sublinear",
            weights.sublinear(true).transform(&all).unwrap(),
        ),
        ("counts", all),
    ] {
        let expected: Vec<Vec<f64>> = reference(key);
        assert_eq!(matrix.shape(), (expected.len(), expected[0].len()));
        for (i, row) in expected.iter().enumerate() {
            row.iter()
                .enumerate()
                .for_each(|(j, &x)| assert_near(matrix.get(i, j), x, tolerance));
        }
    }
}

#[test]
fn the_filters_are_those_of_scikit_learn() {
    let (documents, all): (Vec<String>, _) = (reference("documents"), Counts::options());
    for (key, options) in [
        ("min_df=2", all.min_documents(2)),
        ("max_df=0.25", all.max_share(0.25)),
        ("max_features=3", all.max_terms(3)),
    ] {
        assert_eq!(
            terms(options, &documents),
            reference::<Vec<String>>(key),
            "{key}"
        );
    }
}

#[test]
fn stop_words_match_in_any_case_and_go_before_the_limit() {
    let documents = ["The the THE pear fig plum plum, isn't it"];
    let stopping = |words| Counts::options().stop_words(words).min_documents(0);
    assert_eq!(
        terms(stopping(&["THE", "absent"]).max_terms(2), &documents),
        ["fig", "plum"]
    );
    assert_eq!(
        terms(stopping(ENGLISH_STOP_WORDS), &documents),
        ["fig", "pear", "plum"]
    );
}

/// Several blocks of text, with words of every length at every offset.
#[test]
fn a_large_corpus_is_counted_as_by_hand() {
    let mut random = Random::new(1);
    let mut document = |i: usize| {
        let letters: Vec<char> = if i.is_multiple_of(7) {
            "aB_ é.Ж"
        } else {
            "abC_9\0 ,"
        }
        .chars()
        .collect();
        String::from_iter((0..i % 700).map(|_| letters[random.below(letters.len())]))
    };
    let documents = Vec::from_iter((0..2800).map(&mut document));
    let counts = counted::<f64>(&documents);
    assert!(counts.vocabulary().terms().is_sorted_by(|a, b| a < b));
    for (i, document) in documents.iter().enumerate() {
        let (lower, mut expected) = (document.to_lowercase(), BTreeMap::new());
        for word in lower
            .split([' ', '.', ',', '\0'])
            .filter(|word| word.chars().count() > 1)
        {
            *expected.entry(word).or_insert(0.0) += 1.0;
        }
        let (columns, values) = counts.matrix().row(i);
        let terms = columns
            .iter()
            .map(|&j| counts.vocabulary().term(j as usize));
        assert!(
            terms.zip(values.iter().copied()).eq(expected),
            "document {i}"
        );
    }
    assert_same_on_any_threads(|| counted::<f32>(&documents));
}

fn tfidf_takes_counts_of_any_size<T: Real>() {
    let (big, small) = (T::MAX, T::MIN_POSITIVE);
    let entries = [
        (0, 0, big),
        (0, 1, big),
        (1, 0, small),
        (1, 1, small),
        (2, 0, T::ZERO),
    ];
    let matrix = SparseMat::from_triplets(3, 2, entries).unwrap();
    let counts = Counts::new(Vocabulary::from_terms(["aa", "bb"]).unwrap(), matrix).unwrap();
    for sublinear in [false, true] {
        let weighted = TfIdf::fit(&counts)
            .sublinear(sublinear)
            .transform(counts.matrix())
            .unwrap();
        for (i, _, x) in weighted.entries() {
            assert_near(x, if i < 2 { 0.5_f64.sqrt() } else { 0.0 }, 1e-6);
        }
    }
}

#[test]
fn bad_input_is_named() {
    let error =
        |options: CountOptions, documents: &[&str]| options.fit::<f64>(documents).unwrap_err();
    let all = Counts::options();
    assert_eq!(error(all, &[]), Error::NoTerms);
    assert_eq!(error(all, &["", "a b ?"]), Error::NoTerms);
    assert_eq!(error(all.min_documents(2), &["once"]), Error::NoTerms);
    assert_eq!(error(all.max_terms(0), &["once"]), Error::NoTerms);
    for share in [0.0, 1.5, f64::NAN] {
        assert!(matches!(
            error(all.max_share(share), &["once"]),
            Error::InvalidShare { .. }
        ));
    }
    assert_eq!(
        Vocabulary::from_terms(["a", "b", "a"]),
        Err(Error::RepeatedTerm { index: 2 })
    );

    let new = |dense: Mat<f64>| {
        Counts::new(
            Vocabulary::from_terms(["aa", "bb"])?,
            SparseMat::from_dense(&dense).unwrap(),
        )
    };
    assert_eq!(
        new(Mat::zeros(1, 3)),
        Err(Error::WrongColumns {
            expected: 2,
            given: 3
        })
    );
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let place = Error::InvalidCount {
            document: 1,
            term: 0,
        };
        assert_eq!(new(Mat::from([[1.0, 2.0], [bad, 0.0]])), Err(place));
    }
}

#[test]
fn counting_reports_and_can_be_cancelled() {
    let (documents, seen) = (planted(50, 10, 0), RefCell::new(Vec::new()));
    let watch = |progress: decomp::Progress| {
        seen.borrow_mut().push((progress.done, progress.total));
        ControlFlow::Break(())
    };
    let result = Counts::options().progress(&watch).fit::<f64>(&documents);
    assert_eq!(result, Err(Error::Decomposition(decomp::Error::Cancelled)));
    assert_eq!(*seen.borrow(), [(50, Some(50))]);
}
