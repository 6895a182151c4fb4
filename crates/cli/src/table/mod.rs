//! Reads a table as people save it, into named columns of numbers.
//!
//! Libraries decode the bytes ([`text`]) and split the fields ([`records`]). What the fields
//! mean is worked out here, in two steps.
//!
//! 1. The first lines give the [`layout`]: the [`separator`], the [`header`] and the titles
//!    above it, the [`names`] of the columns and the [`notation`] of the numbers.
//! 2. The [`body`] is then read once, a block of records at a time. Whether a column holds
//!    numbers or labels is settled at the end, by a [`tally`] of all its cells.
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
mod records;
mod sample;
mod separator;
mod tally;
mod text;
mod totals;
mod values;

use std::io::Read;

pub use self::error::Error;
pub use self::names::Unused;
pub use self::options::Options;
pub use self::values::Table;

use self::layout::Layout;
use self::records::Records;
use self::text::Text;

/// Receives each note as it arises, so that the notes are seen even if reading then fails.
type Notes<'a> = &'a mut dyn FnMut(String);

/// Reads a whole table. The result has at least one row and one column, and no gaps.
pub fn read(bytes: impl Read + Send, options: &Options, notes: Notes) -> Result<Table, Error> {
    let text = Text::open(bytes, options.encoding, options.skip)?;
    let layout = Layout::of(&text, options, notes)?;
    let first_line = layout.first_line;
    let records = Records::new(text.starting_at(first_line), layout.separator, first_line);

    let mut values = Vec::new();
    let census = body::read(records, &layout, |block| {
        values.try_reserve(block.len())?;
        values.extend_from_slice(block);
        Ok(())
    })?;
    Table::assemble(values, &layout, census, options, notes)
}
