//! Whichever large request for memory is refused, the result is an error.

use crate::corpus::counted;
use scree_tests::allocator::{Watching, refusing};
use stats::text::{Counts, Error, Lda, Lsa, TfIdf};

/// Smaller requests do not grow with the text.
const LARGE: usize = 8000;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

/// Runs `work` with no large request granted, then one, and so on until it succeeds.
#[track_caller]
fn survives<R>(work: impl Fn() -> Result<R, Error> + Sync) {
    let attempt = |grants| refusing(LARGE, grants..usize::MAX, 1, || work().err()).0;
    let failures = Vec::from_iter((0..).map_while(attempt));
    assert!(!failures.is_empty());
    assert!(
        failures
            .iter()
            .all(|&error| error == decomp::Error::OutOfMemory.into()),
        "{failures:?}"
    );
}

fn documents() -> Vec<String> {
    let document = |i: usize| format!("word{i} kind{} année{} all", i % 3, i % 500);
    let long = String::from_iter((0..1200).map(|i| format!("word{i} ")));
    (0..1500).map(document).chain([long]).collect()
}

#[test]
fn counting_and_weighting() {
    let documents = documents();
    let counts = counted::<f64>(&documents);
    survives(|| Counts::options().max_terms(1800).fit::<f64>(&documents));
    survives(|| counts.vocabulary().count::<f64>(&documents));
    survives(|| TfIdf::try_fit(&counts)?.transform(counts.matrix()));
}

#[test]
fn latent_semantic_analysis() {
    let documents = documents();
    let counts = counted::<f64>(&documents);
    survives(|| Lsa::options().fit(&counts, 3));
    let lsa = Lsa::options().fit(&counts, 3).unwrap();
    survives(|| lsa.transform(&documents));
    survives(|| lsa.search("kind1", 1000));
}

#[test]
fn topic_models() {
    let counts = counted::<f64>(&documents());
    let options = || Lda::options().passes(1);
    survives(|| options().fit(&counts, 2));
    let lda = options().fit(&counts, 2).unwrap();
    survives(|| lda.transform_counts(counts.matrix()));
    survives(|| lda.held_out_perplexity(counts.matrix()));
}
