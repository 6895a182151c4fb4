//! Lists of indices, whose allocation can fail.
//!
//! Indices are `u32`, since the integer work is bound by memory. Functions that are not generic are
//! `#[inline]` throughout this layer, so that only a program that calls them compiles them.

use alloc::vec::Vec;

use core_mat::buffer::{Zeroable, try_zeros};

use crate::door::error::{Error, Result};
use crate::door::memory::with_room;

/// The index of nothing.
pub(super) const NONE: u32 = u32::MAX;

pub(super) fn zeros<Z: Zeroable>(len: usize) -> Result<Vec<Z>> {
    try_zeros(len).ok_or(Error::OutOfMemory)
}

pub(super) fn filled<I: Clone>(len: usize, item: I) -> Result<Vec<I>> {
    let mut list = with_room(len)?;
    list.resize(len, item);
    Ok(list)
}

/// Makes room for `more` items.
#[inline]
pub(super) fn reserve<I>(list: &mut Vec<I>, more: usize) -> Result {
    list.try_reserve(more).map_err(|_| Error::OutOfMemory)
}

#[inline]
pub(super) fn push<I>(list: &mut Vec<I>, item: I) -> Result {
    reserve(list, 1).map(|()| list.push(item))
}

#[inline]
pub(super) fn extend<I>(list: &mut Vec<I>, items: impl ExactSizeIterator<Item = I>) -> Result {
    reserve(list, items.len()).map(|()| list.extend(items))
}

/// The place of each item in a permutation.
#[inline]
pub(super) fn inverse(order: &[u32]) -> Result<Vec<u32>> {
    let mut places = zeros(order.len())?;
    for (place, &item) in order.iter().enumerate() {
        places[item as usize] = place as u32;
    }
    Ok(places)
}

/// Replaces each count by the sum of those before it.
#[inline]
pub(super) fn counts_to_starts(counts: &mut [u32]) {
    let mut sum = 0;
    for count in counts {
        (*count, sum) = (sum, sum + *count);
    }
}

/// Cuts `len` items off the start of a slice.
#[inline]
pub(super) fn take<'a, I>(rest: &mut &'a mut [I], len: usize) -> &'a mut [I] {
    let taken;
    (taken, *rest) = core::mem::take(rest).split_at_mut(len);
    taken
}
