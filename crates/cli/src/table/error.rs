//! Why a file is not a usable table. Each message names the place, and any flag that helps.

use std::collections::TryReserveError;
use std::fmt;

use indicatif::DecimalBytes;

use super::number::Mark;
use crate::memory;
use crate::wording::{count, list, quoted};

/// One cell, as the user would look for it.
#[derive(Debug)]
pub struct Place {
    /// "line" in a text, and "row" in an array.
    pub unit: &'static str,
    /// Which of them, from 1.
    pub line: u64,
    /// The name of the column.
    pub column: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{} {}, column {}",
            self.unit,
            self.line,
            quoted(&self.column)
        )
    }
}

/// Why a table could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file could not be opened or read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The numbers take more memory than there is.
    #[error("the table does not fit in memory; choose fewer columns with --columns")]
    OutOfMemory(#[from] TryReserveError),
    /// An array could not be read.
    #[error(transparent)]
    Array(#[from] crate::formats::Error),
    /// What must be held of the file does not fit in memory.
    #[error(transparent)]
    TooLarge(#[from] memory::TooLarge),
    /// Two passes gave different rows.
    #[error("it changed while it was being read")]
    Changed,
    /// The file holds nothing but blanks.
    #[error("there is nothing in it")]
    Empty,
    /// The file is binary.
    #[error(
        "this is not a text table; save a workbook as CSV, unpack an archive, or give \
         --encoding utf-16le for UTF-16 with no byte-order mark"
    )]
    NotText,
    /// No separator brings a number to light.
    #[error(
        "found no rows of numbers (line {line} is {}); if there are some, \
         --separator or --skip may help",
        quoted(.text)
    )]
    NoNumbers { line: u64, text: String },
    /// A header has no rows under it.
    #[error("there are no rows under the header")]
    NoRows,
    /// The line above the data is too wide or too narrow to be its header.
    #[error(
        "line {line} looks like a header with {}, but the rows below have {}; \
         correct it, name the --separator, or ignore it with --no-header",
        count(*.names, "name"), count(*.fields, "field")
    )]
    HeaderWidth {
        line: u64,
        names: usize,
        fields: usize,
    },
    /// A row is too wide or too narrow.
    #[error("line {line} has {}, but the table has {}", count(*.found, "field"), count(*.expected, "column"))]
    RowWidth {
        line: u64,
        found: usize,
        expected: usize,
    },
    /// A quoted cell runs to the end of the file.
    #[error("line {0} opens a quote (\") that is never closed")]
    UnclosedQuote(u64),
    /// A row, or the first few together, cannot be split in the memory that there is.
    #[error(
        "the rows from line {0} on are too long for the memory that can be had, which allows {most}; \
         look for a quote (\") that is never closed, or save a wide table as .npy",
        most = DecimalBytes(memory::longest_text())
    )]
    LongRow(u64),
    /// `--columns` or `--drop` names a column that is not there.
    #[error("there is no column {}; the columns are {}", quoted(.name), list(.known))]
    UnknownColumn { name: String, known: Vec<String> },
    /// `--columns` names a column that has no numbers.
    #[error("{0} is asked for, but is not a column of numbers")]
    NotNumeric(super::Unused),
    /// A command needs the numbers of a column that is left out.
    #[error("{0} is not among the numeric columns in use")]
    NotUsed(super::Unused),
    /// Every column is left out.
    #[error("no numeric column is left to use: {}", list(.0))]
    NoColumns(Vec<super::Unused>),
    /// A column of numbers has a word in it.
    #[error(
        "{place}: {} is not a number, unlike {} in that column; correct it, \
         mark it as a gap with --na, or leave the column out with --drop",
        quoted(.text), count(*.numbers, "cell")
    )]
    StrayWord {
        place: Place,
        text: String,
        numbers: usize,
    },
    /// A cell is infinite, or too large for an `f64`.
    #[error(
        "{place}: {} is not a finite number; correct it, or mark it as a gap with --na",
        quoted(.text)
    )]
    NotFinite { place: Place, text: String },
    /// A number can be read in two ways.
    #[error(
        "{place}: {} is ambiguous; give --decimal point to read it as {point}, \
         or --decimal comma to read it as {comma}",
        quoted(.text)
    )]
    Ambiguous {
        place: Place,
        text: String,
        point: f64,
        comma: f64,
    },
    /// A number has the other decimal mark.
    #[error(
        "{place}: {} needs a decimal {mark}, unlike the rest of the table; \
         correct it, or give --decimal {mark} if that suits every number",
        quoted(.text)
    )]
    OtherMark {
        place: Place,
        text: String,
        mark: Mark,
    },
    /// There are gaps, and the user has not said what to do.
    #[error(
        "{} in {incomplete} of {}, the first at {first}; --missing drop leaves those rows out, \
         and --missing impute fills the gaps. Gaps by column: {}",
        count(*.gaps, "gap"), count(*.rows, "row"), list(.by_column)
    )]
    Gaps {
        gaps: usize,
        incomplete: usize,
        rows: usize,
        first: Place,
        by_column: Vec<String>,
    },
    /// Every row has a gap.
    #[error(
        "every row has a gap, {} in all; fill them with --missing impute, or leave the emptiest \
         columns out with --drop. Gaps by column: {}",
        .0, list(.1)
    )]
    NoCompleteRows(usize, Vec<String>),
}
