//! The peak of the heap during a call.

use anyhow::Result;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

static COUNTING: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// The system's allocator, counted during [`peak`]. At other times it costs one load and a branch.
pub struct CountingAllocator;

fn count(change: isize) {
    if COUNTING.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(change, Relaxed) + change, Relaxed);
    }
}

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size as isize - layout.size() as isize);
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The most bytes that the call made by `prepare` holds at once, under a [`CountingAllocator`].
///
/// It runs on new threads, so that the buffers which each thread keeps between calls are counted.
/// They have all ended when this returns, so that freeing those buffers cannot lower a later count.
pub fn peak<F: FnMut() -> Result<()>>(
    threads: usize,
    prepare: impl FnOnce() -> F + Send,
) -> Result<usize> {
    let counted = || {
        let mut call = prepare();
        // Every thread has started, and made its own allocations, once this returns.
        rayon::broadcast(|_| ());
        LIVE.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        COUNTING.store(true, Relaxed);
        let outcome = call();
        COUNTING.store(false, Relaxed);
        outcome.map(|()| PEAK.load(Relaxed) as usize)
    };
    let mut handles = Vec::new();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .spawn_handler(|thread| {
            handles.push(std::thread::Builder::new().spawn(|| thread.run())?);
            Ok(())
        });
    let bytes = pool.build()?.install(counted);
    for handle in handles {
        anyhow::ensure!(handle.join().is_ok(), "a thread of the pool panicked");
    }
    bytes
}
