//! Documents with planted topics, and what the tests share.

use core_mat::Real;
use scree_tests::random::Random;
use stats::text::Counts;

pub const TOPICS: usize = 4;

/// Document i draws four words in five from the terms `t{i mod 4}w…`, and the rest from another topic's.
pub fn planted(documents: usize, words: usize, seed: u64) -> Vec<String> {
    let mut random = Random::new(seed);
    let document = |i: usize| {
        let other = random.below(TOPICS);
        let word = |_| {
            let topic = if random.below(5) == 0 {
                other
            } else {
                i % TOPICS
            };
            let commoner = random.below(60) + 1;
            format!("t{topic}w{}", random.below(commoner))
        };
        Vec::from_iter((0..words).map(word)).join(" ")
    };
    (0..documents).map(document).collect()
}

pub fn counted<T: Real>(documents: &[impl AsRef<str>]) -> Counts<T> {
    Counts::options().fit(documents).unwrap()
}

/// Fails unless the work gives equal results on 1, 2 and 5 threads.
pub fn assert_same_on_any_threads<R: PartialEq + Send>(work: impl Fn() -> R + Sync) {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(&work)
    };
    let expected = on(1);
    assert!(on(2) == expected && on(5) == expected);
}

#[track_caller]
pub fn assert_near<T: Real>(found: T, expected: f64, tolerance: f64) {
    assert!(
        (found.to_f64() - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}
