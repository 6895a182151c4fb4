//! Whichever large request for memory is refused, the result is an error.

use crate::corpus::counted;
use stats::text::{Counts, Error, Lda, Lsa, TfIdf};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Smaller requests do not grow with the text.
const LARGE: usize = 8000;

thread_local! {
    /// How many more large requests this thread is granted.
    static GRANTS: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Stingy;

#[global_allocator]
static ALLOCATOR: Stingy = Stingy;

// SAFETY: a call is refused, or goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Stingy {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE && GRANTS.replace(GRANTS.get().saturating_sub(1)) == 0 {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(address, layout) }
    }
}

/// Runs `work` with no large request granted, then one, and so on until it succeeds.
#[track_caller]
fn survives<R>(work: impl Fn() -> Result<R, Error> + Sync) {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    let attempt = |grants| {
        GRANTS.set(grants);
        let failure = work().err();
        GRANTS.set(usize::MAX);
        failure
    };
    let failures = pool.install(|| Vec::from_iter((0..).map_while(attempt)));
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
