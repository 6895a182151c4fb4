//! A fit on tall data makes no copy of it, and an accumulator does not grow with its rows.

use crate::sweep::hold_switches;
use core_mat::Mat;
use scree_tests::random::Random;
use stats::{Accumulator, Pca};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    /// Other tests start and end meanwhile, so only this test's own threads count.
    static COUNTS: Cell<bool> = const { Cell::new(false) };
}

fn count(bytes: isize) {
    if COUNTS.get() {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: as above.
        unsafe { System.dealloc(address, layout) }
    }
}

/// The most bytes that `work` holds at once.
fn peak(pool: &rayon::ThreadPool, work: impl FnOnce() + Send) -> usize {
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    pool.install(work);
    (PEAK.load(Relaxed) - before) as usize
}

#[test]
fn memory_is_a_small_part_of_a_tall_table() {
    let _switches = hold_switches();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2);
    let pool = pool.start_handler(|_| COUNTS.set(true)).build().unwrap();
    let (m, n) = (200_000, 12);
    let noise = Random::new(1).uniform_matrix(m, n);
    // Nearly equal columns call for a second pass if they are few, and for QR if they are many.
    for (equal, apart) in [(1, 1.0), (1, 1e-9), (11, 1e-4)] {
        let x = Mat::from_fn(m, n, |i, j| {
            5.0 + noise[(i, 0)] + noise[(i, j)] * if j <= equal { apart } else { 1.0 }
        });
        let bytes = size_of_val(x.as_slice());
        assert!(peak(&pool, || drop(std::hint::black_box(x.clone()))) >= bytes);
        let batch = peak(&pool, || drop(Pca::options().fit(&x).unwrap()));
        let streamed = peak(&pool, || {
            let mut rows = Accumulator::new(n);
            (0..m).for_each(|i| rows.push(x.rows(i..=i)).unwrap());
        });
        assert!(
            batch.max(streamed) < bytes / 10,
            "{batch} and {streamed} of {bytes}"
        );
    }
}
