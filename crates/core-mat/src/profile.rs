//! How long each phase of a solver takes, for the benchmark.

#[cfg(feature = "std")]
pub use timed::{phase, record};

/// Runs one phase of a solver. Without `std` there is no clock, and nothing is recorded.
#[cfg(not(feature = "std"))]
#[inline(always)]
pub fn phase<R>(_name: &'static str, work: impl FnOnce() -> R) -> R {
    work()
}

#[cfg(feature = "std")]
mod timed {
    use alloc::vec::Vec;
    use core::cell::{Cell, RefCell};
    use std::time::{Duration, Instant};

    type Times = Vec<(&'static str, Duration)>;

    std::thread_local! {
        /// Whether this thread is recording and is between phases.
        static ARMED: Cell<bool> = const { Cell::new(false) };
        static TIMES: RefCell<Times> = const { RefCell::new(Vec::new()) };
    }

    /// Runs `work`, and returns the time that this thread spent in each phase, in order of
    /// first use. A phase within a phase counts towards the outer one.
    pub fn record<R>(work: impl FnOnce() -> R) -> (R, Times) {
        ARMED.set(true);
        let result = work();
        ARMED.set(false);
        (result, TIMES.take())
    }

    /// Runs one phase of a solver, and times it if this thread is inside [`record`].
    #[inline(always)]
    pub fn phase<R>(name: &'static str, work: impl FnOnce() -> R) -> R {
        let start = ARMED.replace(false).then(Instant::now);
        let result = work();
        if let Some(start) = start {
            add(name, start.elapsed());
        }
        result
    }

    #[cold]
    fn add(name: &'static str, time: Duration) {
        TIMES.with_borrow_mut(
            |times| match times.iter_mut().find(|entry| entry.0 == name) {
                Some(entry) => entry.1 += time,
                None => times.push((name, time)),
            },
        );
        ARMED.set(true);
    }
}
