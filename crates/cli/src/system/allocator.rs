//! The system's allocator, except that running out of memory ends the program with an error.
//!
//! Rust would abort, wherever the request did not expect to fail. And a container never refuses a
//! request: it kills the process later, so its limit is kept here, by counting the large blocks.
//! There is nothing to tidy up, since unfinished files have no names.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Smaller blocks are too many to count without slowing the threads down.
const COUNTED_BYTES: usize = 4096;

static HELD: AtomicUsize = AtomicUsize::new(0);
static CEILING: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Guarded;

#[global_allocator]
static ALLOCATOR: Guarded = Guarded;

/// Allows no more than `bytes` to be held at once.
pub fn set_ceiling(bytes: u64) {
    CEILING.store(bytes.try_into().unwrap_or(usize::MAX), Relaxed);
}

/// Has glibc use a freed block of a few megabytes again. It would give the memory back, and take a
/// fault for each 4 kB of the next block, which is half the time of reading Parquet with zstd.
pub fn keep_freed_blocks() {
    // SAFETY: these take no pointer, and change only where later blocks come from.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
    }
}

// SAFETY: every block comes from the system's allocator, and goes back to it, unchanged.
unsafe impl GlobalAlloc for Guarded {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        take(layout.size(), || unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        take(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        give_back(layout.size());
        // SAFETY: as above.
        take(bytes, || unsafe { System.realloc(block, layout, bytes) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        give_back(layout.size());
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline(always)]
fn take(bytes: usize, allocate: impl FnOnce() -> *mut u8) -> *mut u8 {
    if bytes >= COUNTED_BYTES
        && HELD.fetch_add(bytes, Relaxed).saturating_add(bytes) > CEILING.load(Relaxed)
    {
        give_up(bytes);
    }
    let block = allocate();
    if block.is_null() {
        give_up(bytes);
    }
    block
}

#[inline(always)]
fn give_back(bytes: usize) {
    if bytes >= COUNTED_BYTES {
        HELD.fetch_sub(bytes, Relaxed);
    }
}

/// Allocates nothing. The lock on standard error keeps other threads from saying the same.
#[cold]
fn give_up(bytes: usize) -> ! {
    let mut stderr = io::stderr().lock();
    let _ = writeln!(
        stderr,
        "error: the problem does not fit in memory: a further {} kB could not be had",
        bytes.div_ceil(1000)
    );
    // SAFETY: it takes no pointer. Unlike `exit`, it runs no clean-up that might allocate.
    unsafe { libc::_exit(1) }
}
