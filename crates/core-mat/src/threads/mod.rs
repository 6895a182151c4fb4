//! Parallel loops on the threads of the current rayon pool.
//!
//! Callers split their work by shape alone and add up partial results in a fixed order, so the
//! bits of a result never depend on which thread ran what. A loop inside a parallel loop runs
//! serially.

#[cfg(feature = "rayon")]
mod pool;
#[cfg(feature = "rayon")]
mod slot;
#[cfg(feature = "alloc")]
mod sum;
#[cfg(feature = "rayon")]
mod team;
#[cfg(feature = "alloc")]
mod zeros;

#[cfg(feature = "rayon")]
pub use pool::{affordable, set_limit};
#[cfg(feature = "alloc")]
pub use sum::{sum_of_items, sum_of_parts};
#[cfg(feature = "alloc")]
pub use zeros::{try_buffer, try_list, try_matrix};

/// How many threads a loop with this much `work` would use.
///
/// Work is counted in multiply-adds at the speed of a matrix product; see [`PASS`].
#[inline]
pub fn count(work: usize) -> usize {
    #[cfg(feature = "rayon")]
    if work >= crate::tuning::get().parallel_work {
        return team::size();
    }
    let _ = work;
    1
}

/// Runs `body` with all its loops on this thread if `is_cached`: its data is then in this core's cache, and is
/// wanted there again afterwards.
#[doc(hidden)]
#[inline]
pub fn alone_if<R>(is_cached: bool, body: impl FnOnce() -> R) -> R {
    #[cfg(feature = "rayon")]
    let _alone = is_cached.then(team::alone);
    let _ = is_cached;
    body()
}

/// The work of taking one number through a simple pass over memory.
pub const PASS: usize = 6;

/// The product of `factors` as an amount of work, saturating.
#[inline]
pub fn work<const N: usize>(factors: [usize; N]) -> usize {
    factors.into_iter().fold(1, usize::saturating_mul)
}

/// The work to declare for a loop over `parts` that each add products to a sum of so many `entries`.
///
/// The parts depend on the shape alone, and may be too few for the threads. They then declare none, so they
/// run in turn, and the threads share the entries of each product instead. The bits are the same.
#[inline]
pub fn work_of_parts(work: usize, parts: usize, entries: usize) -> usize {
    let threads = count(work);
    let are_few = threads >= 2 * parts && entries / threads >= 32 * 32;
    if are_few { 0 } else { work }
}

/// The order in which each thread goes through its items.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    /// First to last.
    Forward,
    /// Last to first.
    Backward,
}

impl Direction {
    /// Turns round at every step. Repeated passes over data that does not fit in a cache then
    /// start on the part that is still there.
    pub fn alternating(step: usize) -> Self {
        if step.is_multiple_of(2) {
            Self::Forward
        } else {
            Self::Backward
        }
    }

    /// Which of `count` items comes `k`th.
    #[inline(always)]
    pub fn nth(self, k: usize, count: usize) -> usize {
        if self == Self::Forward {
            k
        } else {
            count - 1 - k
        }
    }
}

/// Runs `task` on each item, in parallel if `work` is enough to pay for it.
///
/// Each thread starts on its own run of neighbouring items, the same run in every loop, so
/// data stays in that core's cache. It then takes what others have not reached.
#[inline]
pub fn for_each<I: Send>(work: usize, items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    run(None, work, &mut items.into_iter(), &task);
}

/// [`for_each`] for many passes over the same data, with each thread's run taken in the given
/// direction. A thread leaves another's run alone unless that one has not turned up: dragging the
/// data to another cache and back would cost more than the wait.
#[inline]
pub fn for_each_pinned<I: Send>(
    direction: Direction,
    work: usize,
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) + Sync,
) {
    run(Some(direction), work, &mut items.into_iter(), &task);
}

/// [`for_each`] for tasks that can fail. Returns the error of the first item that did.
#[inline]
pub fn try_for_each<I: Send, E: Send>(
    work: usize,
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> Result<(), E> + Sync,
) -> Result<(), E> {
    #[cfg(feature = "rayon")]
    {
        let first = std::sync::Mutex::new(None);
        for_each(work, items.into_iter().enumerate(), |(k, item)| {
            if let Err(error) = task(item)
                && let Ok(mut first) = first.lock()
                && first.as_ref().is_none_or(|&(earliest, _)| k < earliest)
            {
                *first = Some((k, error));
            }
        });
        first
            .into_inner()
            .ok()
            .flatten()
            .map_or(Ok(()), |(_, error)| Err(error))
    }
    #[cfg(not(feature = "rayon"))]
    {
        let _ = work;
        items.into_iter().try_for_each(task)
    }
}

#[cfg(not(feature = "rayon"))]
#[inline(always)]
fn run<I>(_: Option<Direction>, _: usize, items: &mut impl Iterator<Item = I>, task: &impl Fn(I)) {
    items.for_each(task);
}

/// Only what depends on the type of the items is here, since each loop compiles its own copy.
#[cfg(feature = "rayon")]
#[inline]
fn run<I: Send>(
    pinned: Option<Direction>,
    work: usize,
    items: &mut impl Iterator<Item = I>,
    task: &(dyn Fn(I) + Sync),
) {
    let (threads, mut slots) = (count(work), alloc::vec::Vec::new());
    let at_once = threads == 1 && pinned != Some(Direction::Backward);
    for item in items {
        if at_once || slots.try_reserve(1).is_err() {
            task(item)
        } else {
            slots.push(slot::Slot::new(item))
        }
    }
    let slots = &slots[..];
    if !slots.is_empty() {
        share(threads, pinned, slots.len(), &move |k| {
            slots[k].take().map(task).is_some()
        });
    }
}

/// Has `threads` threads call `attempt` on `0..len`. It says whether that item was still there.
#[cfg(feature = "rayon")]
fn share(
    threads: usize,
    pinned: Option<Direction>,
    len: usize,
    attempt: &(dyn Fn(usize) -> bool + Sync),
) {
    let (seats, direction) = (threads.min(len), pinned.unwrap_or(Direction::Forward));
    let body = move |seat: usize, go_on: &dyn Fn() -> bool| {
        for owner in (seat..seats).chain(0..seat) {
            let run = owner * len / seats..(owner + 1) * len / seats;
            if pinned.is_some() {
                // Whoever gets the first item of a run does all of it.
                let _ = (0..run.len()).all(|k| attempt(run.start + direction.nth(k, run.len())));
                continue;
            }
            let direction = Direction::alternating(usize::from(owner != seat));
            for k in 0..run.len() {
                if attempt(run.start + direction.nth(k, run.len())) && !go_on() {
                    return;
                }
            }
        }
    };
    if seats == 1 {
        body(0, &|| true)
    } else {
        team::run(seats, &body)
    }
}
