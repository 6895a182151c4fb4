//! Which character separates the fields, and how many fields a row has.
//!
//! Counting characters fails on `12,3;11,9`, which has more commas than semicolons. So each
//! candidate splits the sample, and the winner is the one that explains it best: first by having
//! a row of names as wide as the data, then by how many digits end up in cells that are numbers.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::sample::{Kind, Row, Sample};
use super::{Error, cell};

/// The character between fields. A space stands for any run of spaces and tabs.
#[derive(Clone, Copy, PartialEq)]
pub struct Separator(u8);

impl Separator {
    /// The usual separator where the comma is a decimal mark.
    pub const SEMICOLON: Self = Self(b';');
    /// Any run of spaces and tabs.
    pub const SPACE: Self = Self(b' ');
    /// The separators that need no flag. The first wins a tie.
    const USUAL: [Self; 5] = [
        Self(b'\t'),
        Self::SEMICOLON,
        Self(b'|'),
        Self(b','),
        Self::SPACE,
    ];

    /// The usual separators that would each split `text` differently: of those absent, only one.
    pub fn candidates(text: &[u8]) -> Vec<Self> {
        let is_absent = |separator: &Self| match *separator {
            Self::SPACE => memchr::memchr2(b' ', b'\t', text).is_none(),
            Self(byte) => memchr::memchr(byte, text).is_none(),
        };
        let first_absent = Self::USUAL.into_iter().find(is_absent);
        let differs = |separator: &Self| Some(*separator) == first_absent || !is_absent(separator);
        Self::USUAL.into_iter().filter(differs).collect()
    }

    /// The character, which is ASCII.
    pub fn byte(self) -> u8 {
        self.0
    }
}

impl FromStr for Separator {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.as_bytes() {
            b"tab" | b"\\t" => Ok(Self(b'\t')),
            b"space" => Ok(Self::SPACE),
            &[byte] if !b"\"\r\n".contains(&byte) => Ok(Self(byte)),
            _ => Err("give one ASCII character other than a quote, or \"tab\" or \"space\""),
        }
    }
}

/// How well a separator and a width explain the sample. Greater is better, field by field.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
struct Fit {
    has_header: bool,
    digits: usize,
    splits_rows: bool,
}

/// The best of `samples`, of which there is at least one, and the width of its data rows.
pub fn choose(samples: impl Iterator<Item = Sample>) -> Result<(Sample, usize), Error> {
    let mut best: Option<(Fit, Sample, usize)> = None;
    let mut failure = None;
    for sample in samples {
        match best_width(&sample) {
            Some((fit, width)) if best.as_ref().is_none_or(|(best, ..)| fit > *best) => {
                best = Some((fit, sample, width));
            }
            Some(_) => {}
            None => failure = failure.or_else(|| Some(why_no_numbers(&sample))),
        }
    }
    let best = best.map(|(_, sample, width)| (sample, width));
    best.ok_or(failure.unwrap_or(Error::Empty))
}

fn why_no_numbers(sample: &Sample) -> Error {
    match (sample.open_quote, sample.rows.last()) {
        (Some(line), _) => Error::UnclosedQuote(line),
        (None, None) => Error::Empty,
        (None, Some(Row { record, .. })) => {
            let fields: Vec<_> = record.fields.iter().collect();
            let text = cell::to_text(&fields.join(&sample.separator.byte()));
            Error::NoNumbers {
                line: record.line,
                text,
            }
        }
    }
}

fn best_width(sample: &Sample) -> Option<(Fit, usize)> {
    let is_data = |row: &&Row| {
        row.has(Kind::Number) && !(sample.separator == Separator::SPACE && is_cut_wrongly(row))
    };
    let mut by_width: BTreeMap<usize, Vec<&Row>> = BTreeMap::new();
    for row in sample.rows.iter().filter(is_data) {
        by_width.entry(row.record.width()).or_default().push(row);
    }
    let data_rows: usize = by_width.values().map(Vec::len).sum();
    let fit = |(&width, rows): (&usize, &Vec<&Row>)| {
        let is_header = |row: &Row| row.record.width() == width && !row.has(Kind::Number);
        let is_common = 3 * rows.len() >= data_rows;
        let numbers = rows.iter().flat_map(|row| row.cells(Kind::Number));
        let fit = Fit {
            has_header: width > 1 && is_common && sample.rows.iter().any(is_header),
            digits: numbers
                .flatten()
                .filter(|byte| byte.is_ascii_digit())
                .count(),
            splits_rows: width > 1,
        };
        (fit, width)
    };
    by_width.iter().map(fit).max()
}

/// Whether a word has a digit against a separator, as when `Room 12 east,3.5` is split at spaces.
fn is_cut_wrongly(row: &Row) -> bool {
    let mut pairs = row.cells(Kind::Word).flat_map(|word| word.windows(2));
    pairs.any(|pair| {
        pair.iter().any(u8::is_ascii_digit)
            && pair
                .iter()
                .any(|&byte| byte != b' ' && Separator::USUAL.contains(&Separator(byte)))
    })
}
