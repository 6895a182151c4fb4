//! Reads a table as people save it, into named columns of numbers.
//!
//! Libraries decode the bytes ([`text`]) and split the fields ([`records`]). What the fields
//! mean is worked out here, in two steps.
//!
//! 1. The first lines give the [`layout`]: the [`separator`], the [`header`] and the titles
//!    above it, the [`names`] of the columns and the [`notation`] of the numbers.
//! 2. The [`reader`] then goes through the [`body`], a block of records at a time. Whether a
//!    column holds numbers or labels is settled at the end, by a [`tally`] of all its cells.
//!
//! The result is a [`survey`] of the table, which can read its [`rows`] again with their labels,
//! or [`rewrite`] the file. An [`array`](mod@array) from [`crate::formats`] is a table with no header,
//! and a [`sparse`] one can be taken whole, with no pass at all.
//!
//! A guess that changes the result is either reported in a note or refused with an [`Error`]
//! that names the flag which settles it.

mod array;
mod body;
mod cell;
mod error;
mod header;
mod layout;
mod names;
mod notation;
mod number;
mod options;
mod reader;
mod records;
mod rewrite;
mod rows;
mod sample;
mod separator;
mod sieve;
mod sink;
mod sparse;
mod survey;
mod tally;
mod text;
mod totals;

pub use self::error::Error;
pub use self::names::Unused;
pub use self::options::{COLUMNS, Options};
pub use self::reader::Reader;
pub use self::rewrite::Change;
pub use self::rows::Rows;
pub use self::sieve::Gaps;
pub use self::sink::{Sink, Values};
pub use self::survey::Table;
#[allow(unused_imports)]
pub use self::{
    records::{Record, Records},
    separator::Separator,
};
