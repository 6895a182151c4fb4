//! The flags that choose columns and gaps, and those that overrule a guess about the layout.

use encoding_rs::Encoding;

use super::number::Mark;
use super::separator::Separator;

const COLUMNS: &str = "Columns and gaps";
const LAYOUT: &str = "Layout (rarely needed)";

/// What the user says about a table.
#[derive(clap::Args)]
pub struct Options {
    /// Use only these columns, in this order [default: every numeric column]
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub columns: Vec<String>,

    /// Leave these columns out
    #[arg(long, value_name = "A,B", help_heading = COLUMNS)]
    pub drop: Vec<String>,

    /// What to do about rows with gaps
    #[arg(long, value_name = "ACTION", default_value = "stop", help_heading = COLUMNS)]
    pub missing: Missing,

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
}

/// What to do about rows with gaps.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Missing {
    // Plain comments, because clap would spread documented values over a longer help page.
    // Count the gaps and fail.
    Stop,
    // Use the complete rows.
    Drop,
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("give a name such as latin1, windows-1251, shift_jis or utf-16le")
}
