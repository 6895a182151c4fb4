//! An item of a loop, for the first thread that asks.

use core::cell::Cell;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Each has a cache line of its own. A mutex would do, but each loop compiles its own copy of this.
#[repr(align(64))]
pub(super) struct Slot<I> {
    is_taken: AtomicBool,
    item: Cell<Option<I>>,
}

// SAFETY: only the one thread that sets `is_taken` touches the item, which may be sent to it.
unsafe impl<I: Send> Sync for Slot<I> {}

impl<I> Slot<I> {
    #[inline(always)]
    pub fn new(item: I) -> Self {
        Self {
            is_taken: AtomicBool::new(false),
            item: Cell::new(Some(item)),
        }
    }

    #[inline(always)]
    pub fn take(&self) -> Option<I> {
        let is_first = !self.is_taken.swap(true, Relaxed);
        if is_first { self.item.take() } else { None }
    }
}
