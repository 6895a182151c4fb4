//! Lists that grow with the text, and give an error when memory runs out.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;

use super::Error;
use crate::numbers::with_room;

/// The outcome of a `try_reserve`.
#[inline]
pub(super) fn reserved(outcome: Result<(), TryReserveError>) -> Result<(), Error> {
    outcome.or(Err(decomp::Error::OutOfMemory.into()))
}

/// Adds `item` to the end of `list`.
#[inline]
pub(super) fn push<I>(list: &mut Vec<I>, item: I) -> Result<(), Error> {
    reserved(list.try_reserve(1))?;
    list.push(item);
    Ok(())
}

/// `items` in a list.
pub(super) fn collected<I>(mut items: impl Iterator<Item = I>) -> Result<Vec<I>, Error> {
    let mut list = with_room(items.size_hint().0)?;
    items.try_for_each(|item| push(&mut list, item))?;
    Ok(list)
}

/// `len` copies of `item`.
pub(super) fn filled<I: Clone>(item: I, len: usize) -> Result<Vec<I>, Error> {
    let mut list = with_room(len)?;
    list.resize(len, item);
    Ok(list)
}
