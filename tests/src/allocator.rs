//! An allocator that measures what some threads ask for, and can refuse it.
//!
//! A program that uses these functions makes [`Watching`] its `#[global_allocator]`. Each call has
//! a ledger of its own, which only its threads write to, so tests can run side by side.

use rayon::ThreadPoolBuilder;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

/// The system's allocator. On a thread that is not watched, it adds one load and a branch.
pub struct Watching;

thread_local! {
    static LEDGER: Cell<Option<&'static Ledger>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Ledger {
    is_open: AtomicBool,
    /// Requests of at least this many bytes are numbered, and those with these numbers fail.
    least: usize,
    refused: Range<usize>,
    requests: AtomicUsize,
    held: AtomicIsize,
    peak: AtomicIsize,
}

impl Ledger {
    /// It is never freed, since a thread looks at it for as long as it lives.
    fn new(least: usize, refused: Range<usize>) -> &'static Self {
        Box::leak(Box::new(Self {
            least,
            refused,
            ..Self::default()
        }))
    }

    /// Enters a block's change from `old` to `new` bytes, unless that is to be refused.
    #[cold]
    fn grants(&self, old: usize, new: usize) -> bool {
        // A test that fails must be able to say so.
        if !self.is_open.load(Relaxed) || std::thread::panicking() {
            return true;
        }
        let is_numbered = new > 0 && new >= self.least;
        if is_numbered && self.refused.contains(&self.requests.fetch_add(1, Relaxed)) {
            return false;
        }
        let change = new as isize - old as isize;
        let held = self.held.fetch_add(change, Relaxed) + change;
        self.peak.fetch_max(held, Relaxed);
        true
    }

    fn open_during<R>(&self, work: impl FnOnce() -> R) -> R {
        self.is_open.store(true, Relaxed);
        let result = catch_unwind(AssertUnwindSafe(work));
        self.is_open.store(false, Relaxed);
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Runs `work` on new threads, which have no spare buffers from earlier calls, and end with it.
    fn on_threads<R: Send>(&'static self, threads: usize, work: impl FnOnce() -> R + Send) -> R {
        let watched = |pool: &rayon::ThreadPool| {
            pool.broadcast(|_| {
                // Rayon allocates when a thread first looks for work.
                rayon::yield_now();
                LEDGER.set(Some(self));
            });
            pool.install(work)
        };
        let pool = ThreadPoolBuilder::new().num_threads(threads);
        (pool.build_scoped(|thread| thread.run(), watched)).expect("the threads start")
    }
}

#[inline]
fn grants(old: usize, new: usize) -> bool {
    LEDGER.get().is_none_or(|ledger| ledger.grants(old, new))
}

// SAFETY: every call fails, or goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watching {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match grants(0, layout.size()) {
            // SAFETY: the caller's promises are passed on.
            true => unsafe { System.alloc(layout) },
            false => null_mut(),
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        match grants(0, layout.size()) {
            // SAFETY: as above.
            true => unsafe { System.alloc_zeroed(layout) },
            false => null_mut(),
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        match grants(layout.size(), size) {
            // SAFETY: as above.
            true => unsafe { System.realloc(block, layout, size) },
            false => null_mut(),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        grants(layout.size(), 0);
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How many times this thread allocates during `work`.
pub fn allocations(work: impl FnOnce()) -> usize {
    let ledger = Ledger::new(0, 0..0);
    let before = LEDGER.replace(Some(ledger));
    ledger.open_during(work);
    LEDGER.set(before);
    ledger.requests.load(Relaxed)
}

/// The result of the call that `prepare` makes ready, and the most bytes that it holds at once.
/// It runs on new threads, so the buffers that each thread keeps between calls are counted.
pub fn peak<R: Send, F: FnOnce() -> R>(
    threads: usize,
    prepare: impl FnOnce() -> F + Send,
) -> (R, usize) {
    let ledger = Ledger::new(0, 0..0);
    let result = ledger.on_threads(threads, || ledger.open_during(prepare()));
    (result, ledger.peak.load(Relaxed) as usize)
}

/// Within [`peak`], counts only from now on.
pub fn forget_peak() {
    if let Some(ledger) = LEDGER.get() {
        ledger.peak.store(ledger.held.load(Relaxed), Relaxed);
    }
}

/// Runs `work` on new threads, numbers its requests of `least` bytes and more from 0, and fails
/// those that are `refused`. Returns its result, and how many such requests it made.
pub fn refusing<R: Send>(
    least: usize,
    refused: Range<usize>,
    threads: usize,
    work: impl FnOnce() -> R + Send,
) -> (R, usize) {
    let ledger = Ledger::new(least, refused);
    let result = ledger.on_threads(threads, || ledger.open_during(work));
    (result, ledger.requests.load(Relaxed))
}
