//! A fit on tall data makes no copy of it, and an accumulator does not grow with its rows.

use core_mat::Mat;
use scree_tests::random::Random;
use stats::{Accumulator, Pca};

/// The most bytes that `work` holds at once, on two threads.
fn peak(work: impl FnOnce() + Send) -> usize {
    scree_tests::allocator::peak(2, || work).1
}

#[test]
fn memory_is_a_small_part_of_a_tall_table() {
    let _alone = crate::alone();
    let (m, n) = (200_000, 12);
    let noise = Random::new(1).uniform_matrix(m, n);
    // Nearly equal columns call for a second pass if they are few, and for QR if they are many.
    for (equal, apart) in [(1, 1.0), (1, 1e-9), (11, 1e-4)] {
        let x = Mat::from_fn(m, n, |i, j| {
            5.0 + noise[(i, 0)] + noise[(i, j)] * if j <= equal { apart } else { 1.0 }
        });
        let bytes = size_of_val(x.as_slice());
        assert!(peak(|| drop(std::hint::black_box(x.clone()))) >= bytes);
        let batch = peak(|| drop(Pca::options().fit(&x).unwrap()));
        let streamed = peak(|| {
            let mut rows = Accumulator::new(n);
            (0..m).for_each(|i| rows.push(x.rows(i..=i)).unwrap());
        });
        assert!(
            batch.max(streamed) < bytes / 10,
            "{batch} and {streamed} of {bytes}"
        );
    }
}
