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
//! or [`rewrite`] the file. An array from [`crate::formats`] is a table with no header.
//!
//! A guess that changes the result is either reported in a note or refused with an [`Error`]
//! that names the flag which settles it.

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
mod survey;
mod tally;
mod text;
mod totals;

pub use self::error::Error;
pub use self::names::Unused;
pub use self::options::{COLUMNS, Options};
pub use self::reader::{Sink, Values};
pub use self::rewrite::Change;
pub use self::rows::Rows;
pub use self::sieve::Gaps;
pub use self::survey::Table;

use self::reader::Reader;
use crate::source::Source;

/// Receives each note as it arises, so that the notes are seen even if reading then fails.
type Notes<'a> = &'a mut dyn FnMut(String);

/// Reads the numeric columns of a table into a sink. There is at least one, and one row.
pub fn read<'a, S: Sink>(
    source: &'a Source,
    options: &'a Options,
    gaps: Gaps,
) -> crate::Result<(Table<'a>, S)> {
    let notes = &mut crate::terminal::note;
    Reader::open(source, options, notes)?.read(gaps, notes)
}
