//! Why a file is not a usable table, or a column is not in the result. Each message names the
//! place, and any flag that helps.

use std::fmt;

use indicatif::DecimalBytes;
use serde::Serialize;

use crate::memory;
use crate::wording::{count, list, quoted};

/// Why a column is not in the result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It holds words or dates.
    Text,
    /// It holds dates that are written as numbers.
    Dates,
    /// It holds whole numbers, and is named as identifiers are.
    Identifiers,
    /// It comes first, under an empty header cell.
    RowNames,
    /// It holds only gaps.
    Empty,
    /// `--drop` names it.
    Dropped,
    /// `--columns` does not name it.
    NotSelected,
    /// `--color-by` names it.
    Groups,
    /// It has one value, and so cannot be scaled.
    Constant,
    /// It holds lists or maps.
    Nested,
    /// The command reads it as text.
    Categories,
}

/// A column that is not in the result.
#[derive(Clone, Debug, Serialize)]
pub struct Unused {
    /// Its name.
    pub name: String,
    /// Why it was left out.
    pub reason: Reason,
}

impl fmt::Display for Unused {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reason = match self.reason {
            Reason::RowNames => "row names".into(),
            Reason::NotSelected => "not selected".into(),
            reason => format!("{reason:?}").to_lowercase(),
        };
        write!(f, "{} ({reason})", self.name)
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
    OutOfMemory(#[from] std::collections::TryReserveError),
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
        "this is not a text table; save it as CSV, or give --encoding utf-16le for UTF-16 with \
         no byte-order mark"
    )]
    NotText,
    /// The file is Weka's, whose classes may be written as numbers.
    #[error(
        "this is an ARFF file, whose names and types are not read; save it as CSV, or give \
         --skip N to pass its @data line and --drop to leave out its classes"
    )]
    Arff,
    /// No separator brings a number to light, even in this last line.
    #[error(
        "found no rows of numbers (line {0} is {text}); if there are some, \
         --separator or --skip may help", text = quoted(.1)
    )]
    NoNumbers(u64, String),
    /// From this line on, the first separator fits the header, but the second finds the numbers.
    #[error(
        "from line {0} on, --separator {1} fits the header but leaves most of the numbers \
         unread, and --separator {2} reads them; give one of the two"
    )]
    Separator(u64, String, String),
    /// `--sheet` names a sheet that is not among these.
    #[error("there is no sheet {}; the sheets are {}", quoted(.0), list(.1))]
    UnknownSheet(String, Vec<String>),
    /// `--sheet` is given for another format.
    #[error("--sheet is for .xlsx workbooks, and this is not one")]
    NoSheets,
    /// `--encoding` is given for a workbook.
    #[error("a workbook gives its own encoding; omit --encoding")]
    WorkbookEncoding,
    /// `--pivot` does not have three names.
    #[error("--pivot takes three columns: those of the row, the column and the value")]
    Pivot,
    /// A line of a long table does not say where its value goes.
    #[error(
        "{0} is empty, so --pivot has no place for that value; correct it, or give --drop-lines"
    )]
    NoKey(String),
    /// Two lines of a long table give a value for one place.
    #[error(
        "lines {} and {} both have a value for row {} and column {}; --pivot takes one",
        .lines[0], .lines[1], quoted(.row), quoted(.column)
    )]
    Repeated {
        lines: [u64; 2],
        row: String,
        column: String,
    },
    /// `--log` met a number that is no count, in this row of data.
    #[error("row {row}, column {}: {value} is negative, and --log is for counts", quoted(.column))]
    Negative {
        row: usize,
        column: String,
        value: f64,
    },
    /// A header has no rows under it.
    #[error("there are no rows under the header")]
    NoRows,
    /// The line above the data has so many names, which is not the width of the data.
    #[error(
        "line {0} looks like a header with {names}, but the rows below have {fields}; \
         correct it, name the --separator, or ignore it with --no-header",
        names = count(*.1, "name"), fields = count(*.2, "field")
    )]
    HeaderWidth(u64, usize, usize),
    /// The first row has something of a header, and something of the data.
    #[error("line {0} may name the columns or be the first row; give --header or --no-header")]
    HeaderOrRow(u64),
    /// Rows at an edge of the table are unlike the rest, as the text explains.
    #[error("{0}")]
    Strangers(String),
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
    /// One of those two, and the flag of a table of numbers that settles it.
    #[error("{0}; correct it, or give {1}")]
    Advised(Box<Self>, String),
    /// A quoted cell has whole rows in it.
    #[error(
        "line {0} opens a quote (\") that runs to line {1}, over what look like rows; \
         --quotes false reads them as rows, and --quotes true as one cell"
    )]
    QuotedRows(u64, u64),
    /// A row, or the first few together, cannot be split in the memory that there is.
    #[error(
        "the rows from line {0} on are too long for the memory that can be had, which allows {most}; \
         look for a quote (\") that is never closed, or save a wide table as .npy",
        most = DecimalBytes(memory::longest_text())
    )]
    LongRow(u64),
    /// `--columns` or `--drop` names a column that is not among these.
    #[error("there is no column {}; the columns are {}", quoted(.name), list(.known))]
    UnknownColumn { name: String, known: Vec<String> },
    /// `--columns` names a column that has no numbers.
    #[error("{0} is asked for, but is not a column of numbers")]
    NotNumeric(Unused),
    /// A command needs the numbers of a column that is left out.
    #[error("{0} is not among the numeric columns in use")]
    NotUsed(Unused),
    /// Every column is left out.
    #[error("no numeric column is left to use: {}", list(.0))]
    NoColumns(Vec<Unused>),
    /// A cell in a column of numbers cannot be read as one.
    #[error("{place}: {} {fault}", quoted(.text))]
    Cell {
        place: String,
        text: String,
        fault: String,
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
        first: String,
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

impl Error {
    /// The same, with any flag that settles it.
    pub(super) fn advised(self) -> Self {
        let flag = match self {
            Self::RowWidth { line, .. } => format!("--drop-lines {line}"),
            Self::UnclosedQuote(_) => "--quotes false".into(),
            _ => return self,
        };
        Self::Advised(self.into(), flag)
    }
}
