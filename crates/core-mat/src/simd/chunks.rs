//! Loops that feed registers from slices, safely.
//!
//! A loop body is written once, against a [`Chunk`]. Inlining turns it into a loop of plain
//! loads with masked steps at its ends, and drops the bounds checks on slices that have been
//! cut to the loop's length.

use super::{Lanes, Mask, lanes_below};

/// One register's worth of positions in a slice, or the part of it that a range covers.
#[derive(Clone, Copy)]
pub struct Chunk {
    /// The position of lane 0.
    pub start: usize,
    /// The lanes in use are `skip..len`.
    skip: usize,
    len: usize,
    whole: bool,
}

impl Chunk {
    /// The full register of positions from `start`.
    #[inline(always)]
    pub fn whole<T, V: Lanes<T>>(start: usize) -> Self {
        Self {
            start,
            skip: 0,
            len: V::LEN,
            whole: true,
        }
    }

    /// The positions from `start` that fill a register, or reach `end`.
    #[inline(always)]
    pub fn partial<T, V: Lanes<T>>(start: usize, end: usize) -> Self {
        Self {
            start,
            skip: 0,
            len: V::LEN.min(end - start),
            whole: V::LEN == 1,
        }
    }

    /// The positions `first..end` within the aligned register that holds `first`.
    #[inline(always)]
    pub fn around<T, V: Lanes<T>>(first: usize, end: usize) -> Self {
        Self {
            skip: first % V::LEN,
            ..Self::partial::<T, V>(first - first % V::LEN, end)
        }
    }

    /// The lanes in use.
    #[inline(always)]
    pub fn mask(self) -> Mask {
        if self.whole {
            Mask::MAX
        } else {
            lanes_below(self.len) & !lanes_below(self.skip)
        }
    }

    /// This chunk of `from`, with zeros in the lanes not in use.
    #[inline(always)]
    pub fn load<T, V: Lanes<T>>(self, from: &[T]) -> V {
        let from = &from[self.start..][..self.len];
        if self.whole {
            V::load(from)
        } else {
            // SAFETY: the mask picks only lanes below `len`, which the slice holds.
            unsafe { V::read_masked(from.as_ptr(), self.mask()) }
        }
    }

    /// Overwrites this chunk of `to`.
    #[inline(always)]
    pub fn store<T, V: Lanes<T>>(self, to: &mut [T], value: V) {
        let to = &mut to[self.start..][..self.len];
        if self.whole {
            value.store(to)
        } else {
            // SAFETY: the mask picks only lanes below `len`, which the slice holds.
            unsafe { value.write_masked(to.as_mut_ptr(), self.mask()) }
        }
    }
}

/// Runs `body` on each chunk of `0..end`.
#[inline(always)]
pub fn for_chunks<T, V: Lanes<T>>(end: usize, body: impl FnMut(Chunk)) {
    for_chunks_from::<T, V>(0, end, body);
}

/// Runs `body` on each chunk of `start..end`.
#[inline(always)]
pub fn for_chunks_from<T, V: Lanes<T>>(mut start: usize, end: usize, mut body: impl FnMut(Chunk)) {
    while start <= end && end - start >= V::LEN {
        body(Chunk::whole::<T, V>(start));
        start += V::LEN;
    }
    if V::LEN > 1 && start < end {
        body(Chunk::partial::<T, V>(start, end));
    }
}

/// Runs `body` on chunks of `start..end` that begin at multiples of the register's length, so
/// that none straddles two cache lines if the slices are aligned.
#[inline(always)]
pub fn for_aligned_chunks<T, V: Lanes<T>>(start: usize, end: usize, mut body: impl FnMut(Chunk)) {
    if !start.is_multiple_of(V::LEN) && start < end {
        body(Chunk::around::<T, V>(start, end));
    }
    for_chunks_from::<T, V>(start.next_multiple_of(V::LEN), end, body);
}
