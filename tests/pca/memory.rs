//! A fit on tall data makes no copy of it, and an accumulator does not grow with its rows.

use crate::sweep::hold_switches;
use core_mat::Mat;
use scree_tests::random::Random;
use stats::{Accumulator, Pca};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(address, layout) }
    }
}

/// The most bytes that `work` holds at once, on two threads.
fn peak(work: impl FnOnce() + Send) -> usize {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(2)
        .build()
        .unwrap();
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    pool.install(work);
    PEAK.load(Relaxed) - before
}

#[test]
fn memory_is_a_small_part_of_a_tall_table() {
    let _switches = hold_switches();
    let (m, n) = (200_000, 12);
    let noise = Random::new(1).uniform_matrix(m, n);
    // The small spread of the last column rules out the Gram matrix.
    for last in [1.0, 1e-9] {
        let x = Mat::from_fn(m, n, |i, j| {
            5.0 + noise[(i, j)] * if j == n - 1 { last } else { 1.0 }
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
