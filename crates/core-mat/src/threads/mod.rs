//! Parallel loops on the threads of the current rayon pool.
//!
//! Callers split their work by shape alone and add up partial results in a fixed order, so the
//! bits of a result never depend on which thread ran what. A loop inside a parallel loop runs
//! serially.

#[cfg(feature = "rayon")]
mod team;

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

/// The work of taking one number through a simple pass over memory.
pub const PASS: usize = 6;

/// The product of `factors` as an amount of work, saturating.
#[inline]
pub fn work<const N: usize>(factors: [usize; N]) -> usize {
    factors.into_iter().fold(1, usize::saturating_mul)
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
    match count(work) {
        #[cfg(feature = "rayon")]
        threads @ 2.. => share(
            threads,
            None,
            items.into_iter().map(Slot::new).collect(),
            &task,
        ),
        _ => items.into_iter().for_each(&task as &dyn Fn(I)),
    }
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
    #[cfg(feature = "rayon")]
    if direction == Direction::Backward || count(work) > 1 {
        return share(
            count(work),
            Some(direction),
            items.into_iter().map(Slot::new).collect(),
            &task,
        );
    }
    let _ = (direction, work);
    items.into_iter().for_each(&task as &dyn Fn(I));
}

/// [`for_each`] for tasks that can fail. Returns the error of the first item that did.
#[inline]
pub fn try_for_each<I: Send, E: Send>(
    work: usize,
    items: impl IntoIterator<Item = I>,
    task: impl Fn(I) -> Result<(), E> + Sync,
) -> Result<(), E> {
    #[cfg(feature = "rayon")]
    if count(work) > 1 {
        let mut outcomes: alloc::vec::Vec<_> =
            items.into_iter().map(|item| (Some(item), Ok(()))).collect();
        for_each(work, &mut outcomes, |(item, outcome)| {
            *outcome = item.take().map_or(Ok(()), &task)
        });
        return outcomes.into_iter().try_for_each(|(_, outcome)| outcome);
    }
    let _ = work;
    items
        .into_iter()
        .try_for_each(&task as &dyn Fn(I) -> Result<(), E>)
}

/// An item that the first thread to ask for it gets. Each has a cache line of its own.
#[cfg(feature = "rayon")]
#[repr(align(64))]
struct Slot<I>(std::sync::Mutex<Option<I>>);

#[cfg(feature = "rayon")]
impl<I> Slot<I> {
    fn new(item: I) -> Self {
        Self(Some(item).into())
    }

    fn take(&self) -> Option<I> {
        self.0.try_lock().ok()?.take()
    }
}

#[cfg(feature = "rayon")]
fn share<I: Send>(
    threads: usize,
    pinned: Option<Direction>,
    slots: alloc::vec::Vec<Slot<I>>,
    task: &(dyn Fn(I) + Sync),
) {
    let (seats, direction) = (
        threads.min(slots.len()).max(1),
        pinned.unwrap_or(Direction::Forward),
    );
    let run_of = |seat: usize| {
        let run = &slots[seat * slots.len() / seats..(seat + 1) * slots.len() / seats];
        (0..run.len()).map(move |k| &run[direction.nth(k, run.len())])
    };
    let body = |seat: usize| {
        run_of(seat).map_while(Slot::take).for_each(task);
        for other in (seat + 1..seats).chain(0..seat) {
            if pinned.is_none() {
                run_of(other).rev().filter_map(Slot::take).for_each(task);
            } else {
                run_of(other).map_while(Slot::take).for_each(task);
            }
        }
    };
    if seats == 1 {
        body(0)
    } else {
        team::run(seats, &body)
    }
}
