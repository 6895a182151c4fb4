//! An allocator that measures what some threads hold, and can refuse their requests.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};

/// Smaller requests are always granted. The tests' vectors are longer than this.
const LARGE: usize = 512;

static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);
/// The large requests so far, and the numbers of those to refuse.
static REQUESTS: AtomicUsize = AtomicUsize::new(0);
static REFUSED: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];

thread_local! {
    /// Other tests start and end meanwhile, so only the threads of a [`watched`] pool count.
    static IS_WATCHED: Cell<bool> = const { Cell::new(false) };
}

fn count(bytes: isize) {
    if IS_WATCHED.get() {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: every call fails, or goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // A test that fails must be able to say so.
        if IS_WATCHED.get() && layout.size() >= LARGE && !std::thread::panicking() {
            let refused = REFUSED[0].load(Relaxed)..REFUSED[1].load(Relaxed);
            if refused.contains(&REQUESTS.fetch_add(1, Relaxed)) {
                return std::ptr::null_mut();
            }
        }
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

/// Runs `work` on new threads, which have no spare buffers, and watches them meanwhile.
fn watched<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let pool: ThreadPool = ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap();
    pool.broadcast(|_| {
        // Rayon allocates when a thread first looks for work.
        rayon::yield_now();
        IS_WATCHED.set(true)
    });
    let result = pool.install(work);
    pool.broadcast(|_| IS_WATCHED.set(false));
    result
}

/// The most bytes that `work` holds at once, on two threads.
pub fn peak(work: impl FnOnce() + Send) -> usize {
    HELD.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    watched(2, work);
    PEAK.load(Relaxed) as usize
}

/// The result of `work` when its large requests with these numbers fail, and how many it made.
pub fn refusing<R: Send>(
    refused: Range<usize>,
    threads: usize,
    work: impl FnOnce() -> R + Send,
) -> (R, usize) {
    watched(threads, || {
        REQUESTS.store(0, Relaxed);
        REFUSED[0].store(refused.start, Relaxed);
        REFUSED[1].store(refused.end, Relaxed);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        REFUSED[1].store(0, Relaxed);
        let result = result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        (result, REQUESTS.load(Relaxed))
    })
}
