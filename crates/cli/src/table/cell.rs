//! What one cell is: a number, a gap or a word.

use super::notation::Notation;
use super::number::{self, Mark};

/// What marks a gap in any table, in any letter case. So does an empty cell.
const GAP_WORDS: [&str; 8] = ["NA", "NaN", "-NaN", "N/A", "null", "?", "***", "#N/A"];
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

/// The meaning of a cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// A finite number.
    Number(f64),
    /// A missing value.
    Gap,
    /// A number with a decimal mark that is in doubt, or is not the table's.
    Doubtful,
    /// Anything else, dates included.
    Word,
}

impl Cell {
    /// Its value, if it is a number.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(value) => Some(value),
            _ => None,
        }
    }
}

/// Reads the cells of one table.
pub struct CellReader<'a> {
    notation: Notation,
    gap_words: &'a [String],
    gap_values: Vec<f64>,
}

impl<'a> CellReader<'a> {
    /// A reader for which `gap_words` also mark gaps; those that are numbers, however spelled.
    pub fn new(notation: Notation, gap_words: &'a [String]) -> Self {
        let value = |word: &String| {
            let word = trim(word.as_bytes());
            notation.value(word).or_else(|| number::with_any_mark(word))
        };
        let gap_values = gap_words.iter().filter_map(value).collect();
        Self {
            notation,
            gap_words,
            gap_values,
        }
    }

    /// The meaning of a field, which may have padding.
    #[inline]
    pub fn read(&self, field: &[u8]) -> Cell {
        let value = match self.notation.mark {
            Some(Mark::Point) => number::plain(field),
            Some(Mark::Comma) => number::plain_with_comma(field),
            None => None,
        };
        if let Some(value) = value.filter(|value| value.is_finite()) {
            return self.number_or_gap(value);
        }
        self.read_in_any_form(trim(field))
    }

    fn read_in_any_form(&self, cell: &[u8]) -> Cell {
        if let Some(value) = self.notation.value(cell) {
            self.number_or_gap(value)
        } else if is_gap(cell, self.gap_words) {
            Cell::Gap
        } else if number::with_any_mark(cell).is_some() {
            Cell::Doubtful
        } else {
            Cell::Word
        }
    }

    /// The decimal mark with which to write a number into the table.
    pub fn mark(&self) -> Mark {
        self.notation.mark.unwrap_or(Mark::Point)
    }

    /// Whether `values` are all finite, and none marks a gap.
    pub fn are_all_numbers(&self, values: &[f64]) -> bool {
        // Looking at every value lets this run in SIMD registers.
        let are_finite = values.iter().fold(true, |all, x| all & x.is_finite());
        are_finite && !self.gap_values.iter().any(|gap| values.contains(gap))
    }

    /// The meaning of a value that is not infinite.
    #[inline]
    pub fn number_or_gap(&self, value: f64) -> Cell {
        if value.is_nan() || self.gap_values.contains(&value) {
            Cell::Gap
        } else {
            Cell::Number(value)
        }
    }
}

/// Whether `cell` is empty, one of the usual words for a gap, or one of `more`.
pub fn is_gap(cell: &[u8], more: &[String]) -> bool {
    let mut words = GAP_WORDS
        .into_iter()
        .chain(more.iter().map(|word| word.trim()));
    cell.is_empty() || words.any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

/// A field without the spaces round it, or the quotes that a leading space hid from the splitter.
pub fn trim(field: &[u8]) -> &[u8] {
    let cell = field.trim_ascii();
    let cell = cell.strip_prefix(NO_BREAK_SPACE).unwrap_or(cell);
    match cell.strip_suffix(NO_BREAK_SPACE).unwrap_or(cell) {
        [b'"', inner @ .., b'"'] if field[0] != b'"' => inner.trim_ascii(),
        cell => cell,
    }
}

/// A cell as text to show.
pub fn to_text(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).into_owned()
}
