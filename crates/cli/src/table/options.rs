//! The flags that choose columns and gaps, and those that overrule a guess about the layout.

use std::ops::RangeInclusive;

use encoding_rs::Encoding;

use super::number::Mark;
use super::separator::Separator;
use crate::source::parse_encoding;

/// The heading in `--help` of the flags that choose the data.
pub const COLUMNS: &str = "Columns and gaps";
const SHAPE: &str = "Sheets and shapes";
const LAYOUT: &str = "Layout (rarely needed)";

/// Some lines of a text, counted from 1.
pub type Lines = RangeInclusive<u64>;

/// What the user says about a table.
#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Use only these columns, in this order: names, ranges (A:D, 3:9) or patterns (gene*) [default: every numeric column]
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub columns: Vec<String>,

    /// Leave these columns out
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub drop: Vec<String>,

    /// One more value that marks a gap, such as -999; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = COLUMNS)]
    pub na: Vec<String>,

    /// Take ln(1 + x) of each number, as suits counts
    #[arg(long, help_heading = COLUMNS)]
    pub log: bool,

    /// The sheet of a workbook, by name or position [default: the first that holds a table]
    #[arg(long, value_name = "NAME", help_heading = SHAPE)]
    pub sheet: Option<String>,

    /// The variables are the file's rows, and are named by its labels, or by the column NAME
    #[arg(long, value_name = "NAME", require_equals = true, help_heading = SHAPE)]
    pub transpose: Option<Option<String>>,

    /// Each line holds one value, and names its row and its column
    #[arg(long, value_name = "ROW,COLUMN,VALUE", value_delimiter = ',')]
    #[arg(conflicts_with = "transpose", help_heading = SHAPE)]
    pub pivot: Vec<String>,

    /// The field separator: one character, "tab" or "space"
    #[arg(long, value_name = "CHAR", help_heading = LAYOUT)]
    pub separator: Option<Separator>,

    /// Whether a quote (") at the start of a field encloses it, or is plain text
    #[arg(long, value_name = "true|false", hide_possible_values = true, help_heading = LAYOUT)]
    pub quotes: Option<bool>,

    /// The decimal mark; the other one may then group thousands
    #[arg(long, value_name = "MARK", help_heading = LAYOUT)]
    pub decimal: Option<Mark>,

    /// The first row names the columns, even if it holds numbers
    #[arg(long, conflicts_with = "no_header", help_heading = LAYOUT)]
    pub header: bool,

    /// The first row is data; columns are called V1, V2 and so on
    #[arg(long, help_heading = LAYOUT)]
    pub no_header: bool,

    /// Ignore the first N lines
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = LAYOUT)]
    pub skip: u32,

    /// Ignore these lines, such as 2 or 2,5-7; 90- is from line 90 to the end
    #[arg(long, value_name = "LINES", value_delimiter = ',', value_parser = parse_lines)]
    #[arg(help_heading = LAYOUT)]
    pub drop_lines: Vec<Lines>,

    /// The first and last rows are data, however unlike the rest they are
    #[arg(long, help_heading = LAYOUT)]
    pub keep_edges: bool,

    /// The encoding of a file with no byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = LAYOUT)]
    pub encoding: Option<&'static Encoding>,

    /// A column that puts the rows into groups. It is not read unless `columns` names it.
    #[arg(skip)]
    pub group: Option<String>,

    /// Whether the command takes a matrix, whose rows need not be alike.
    #[arg(skip)]
    pub is_matrix: bool,

    /// The columns to read, by their plain names, in place of `columns`.
    #[arg(skip)]
    pub exactly: Option<Vec<String>>,

    /// Columns that are read as text by the command, and never as numbers.
    #[arg(skip)]
    pub aside: Vec<String>,

    /// A column that is read whatever `columns` says, and whose logarithm is not taken.
    #[arg(skip)]
    pub response: Option<String>,

    /// Whether to leave out the columns that have one value in all the rows in use.
    #[arg(skip)]
    pub only_varying: bool,
}

impl Options {
    /// Whether every column is to be read, with no value taken for a gap.
    pub fn take_everything(&self) -> bool {
        let is_reshaped = self.transpose.is_some() || !self.pivot.is_empty();
        self.columns.is_empty()
            && self.drop.is_empty()
            && self.na.is_empty()
            && !self.log
            && !is_reshaped
    }

    /// Whether the columns to read are named, so that each must hold numbers.
    pub(super) fn names_columns(&self) -> bool {
        !self.columns.is_empty() || self.exactly.is_some()
    }

    /// The options that are about the file, and not about the table that is made of it.
    pub fn before_reshaping(&self) -> Self {
        Self {
            columns: Vec::new(),
            drop: Vec::new(),
            log: false,
            transpose: None,
            pivot: Vec::new(),
            group: None,
            exactly: None,
            aside: Vec::new(),
            response: None,
            only_varying: false,
            ..self.clone()
        }
    }
}

fn parse_lines(text: &str) -> Result<Lines, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (
        first.parse(),
        last.parse().ok().or(last.is_empty().then_some(u64::MAX)),
    ) {
        (Ok(first @ 1..), Some(last)) if first <= last => Ok(first..=last),
        _ => Err("give lines that count from 1, such as 2, 5-7 or 90-"),
    }
}
