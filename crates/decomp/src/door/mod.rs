//! What every solver does on the way in and on the way out: checks, scaling, order and signs.

pub(crate) mod balance;
pub(crate) mod cutoff;
pub(crate) mod error;
pub(crate) mod exchanges;
pub(crate) mod graded;
pub(crate) mod input;
#[cfg(feature = "alloc")]
pub(crate) mod memory;
pub(crate) mod output;
pub(crate) mod progress;
#[cfg(feature = "alloc")]
pub(crate) mod select;
pub(crate) mod triangle;
