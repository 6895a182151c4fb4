//! Reads a table as people save it, into named columns of numbers.
//!
//! Libraries decode the bytes and split the fields ([`records`]). What the fields mean is worked
//! out here, in two steps.
//!
//! 1. The first lines of the [`text`] are a [`sample`], which gives the separator, the [`names`]
//!    of the columns, the [`header`] and the [`notation`] of the numbers: in all, a [`layout`].
//! 2. The [`reader`] then goes through the [`body`], a [`stretch`] at a time, by a shortcut
//!    where that is [`plain`]. At the end of the first [`pass`], the rows at the [`edges`] are
//!    compared with the rest, and a [`tally`] of each column settles whether it holds numbers or labels.
//!    The numbers go to a sink, such as [`values`] in memory.
//!
//! The result is a [`survey`] of the table, which can read its [`rows`] again with their labels,
//! or [`rewrite`] the file. An [`array`](mod@array) from [`crate::formats`] is a table with no
//! header, and a [`sparse`] one can be taken whole, with no pass at all. One of a workbook's
//! [`sheets`] is read as a text, and any table can be given another shape first ([`reshape`]).
//!
//! A guess that changes the result is either reported in a note or refused with an [`Error`]
//! that names the flag which settles it.

mod array;
mod body;
mod cell;
mod compose;
mod edges;
mod error;
mod header;
mod layout;
mod names;
mod notation;
mod number;
mod options;
mod pass;
mod plain;
mod reader;
mod records;
mod reshape;
mod rewrite;
mod rows;
mod sample;
mod separator;
mod sheets;
mod sieve;
mod sparse;
mod stretch;
mod survey;
mod tally;
mod text;
mod values;

pub use self::error::{Error, Reason, Unused};
pub use self::options::{COLUMNS, Options};
pub use self::reader::Reader;
pub use self::records::{Record, Records};
pub use self::rewrite::Change;
pub use self::rows::Rows;
pub use self::separator::Separator;
pub use self::sheets::{Wanted, open_sheet};
pub use self::sieve::Gaps;
pub use self::survey::Table;
pub use self::values::{Sink, Values};
