//! The flags that choose columns and gaps, and those that overrule a guess about the layout.

use std::ops::RangeInclusive;

use encoding_rs::Encoding;

use super::number::Mark;
use super::separator::Separator;
use crate::source::parse_encoding;

/// The heading in `--help` of the flags that choose the data.
pub const COLUMNS: &str = "Columns and gaps";
const LAYOUT: &str = "Layout (rarely needed)";

/// Some lines of a text, counted from 1.
pub type Lines = RangeInclusive<u64>;

/// What the user says about a table.
#[derive(Clone, Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Use only these columns, in this order [default: every numeric column]
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub columns: Vec<String>,

    /// Leave these columns out
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub drop: Vec<String>,

    /// One more value that marks a gap, such as -999; may be repeated
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, help_heading = COLUMNS)]
    pub na: Vec<String>,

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
}

impl Options {
    /// Whether every column is to be read, with no value taken for a gap.
    pub fn take_everything(&self) -> bool {
        self.columns.is_empty() && self.drop.is_empty() && self.na.is_empty()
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
