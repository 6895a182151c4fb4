//! Lists that grow with the text, and give an error when memory runs out.

use alloc::collections::TryReserveError;
use alloc::vec::Vec;

use super::Error;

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
