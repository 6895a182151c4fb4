//! The flags that choose columns and gaps, and those that overrule a guess about the layout.

use encoding_rs::Encoding;

use super::number::Mark;
use super::separator::Separator;
use crate::source::parse_encoding;

/// The heading in `--help` of the flags that choose the data.
pub const COLUMNS: &str = "Columns and gaps";
const LAYOUT: &str = "Layout (rarely needed)";

/// What the user says about a table.
#[derive(Clone, clap::Args)]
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

    /// The encoding of a file with no byte-order mark, such as latin1 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = parse_encoding, help_heading = LAYOUT)]
    pub encoding: Option<&'static Encoding>,

    /// A column that puts the rows into groups. It is not read unless `columns` names it.
    #[arg(skip)]
    pub group: Option<String>,
}

impl Options {
    /// Whether every column is to be read, with no value taken for a gap.
    pub fn take_everything(&self) -> bool {
        self.columns.is_empty() && self.drop.is_empty() && self.na.is_empty()
    }
}
