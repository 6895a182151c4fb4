//! What one cell is: a number, a gap or a word.

use std::ops::Range;

use super::notation::Notation;
use super::number::{self, Mark, unpadded};
use crate::decimal;

/// What marks a gap in any table, in any letter case. So does an empty cell.
const GAP_WORDS: [&str; 13] = [
    "NA", "NaN", "-NaN", "N/A", "null", "?", "***", "#N/A", ":", ".", "..", "...", "…",
];

/// The meaning of a cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Cell {
    /// A finite number.
    Number(f64),
    /// The same, with one of Eurostat's flags after it.
    Flagged(f64),
    /// A missing value.
    Gap,
    /// A number with a decimal mark that is in doubt, or is not the table's.
    Doubtful,
    /// Anything else, dates included.
    Word,
}

/// Reads the cells of one table.
pub struct CellReader<'a> {
    /// How it writes its numbers.
    pub notation: Notation,
    /// Whether letters after a number are flags. Elsewhere than at Eurostat they may be units.
    pub has_flags: bool,
    /// The numbers that mark gaps.
    pub gap_values: Vec<f64>,
    gap_words: &'a [String],
}

impl<'a> CellReader<'a> {
    /// A reader for which `gap_words` also mark gaps; those that are numbers, however spelled.
    pub fn new(notation: Notation, has_flags: bool, gap_words: &'a [String]) -> Self {
        let words = gap_words.iter().map(|word| trim(word.as_bytes()));
        let value = |word| notation.value(word).or_else(|| number::with_any_mark(word));
        Self {
            notation,
            has_flags,
            gap_values: words.filter_map(value).collect(),
            gap_words,
        }
    }

    /// The meaning of a field, which may have padding.
    #[inline(never)]
    pub fn read(&self, field: &[u8]) -> Cell {
        let value = match self.notation.mark {
            Some(Mark::Point) => number::plain(field),
            Some(Mark::Comma) => number::plain_with_comma(field),
            None => None,
        };
        match value.filter(|value| value.is_finite()) {
            Some(value) => self.number_or_gap(value),
            None => self.read_in_any_form(trim(field)),
        }
    }

    /// The value of a field of a longer text, if it is a number as programs write them.
    #[inline(always)]
    pub fn read_quickly(&self, text: &[u8], field: Range<usize>) -> Option<f64> {
        let value = decimal::read(text, field, self.notation.mark? as u8)?;
        (self.gap_values.is_empty() || !self.gap_values.contains(&value)).then_some(value)
    }

    /// Fills `row` from the `wanted` fields of a `line` that are short numbers, and with NaN from
    /// the others. Returns whether there were none of those. With no call, the loop stays in registers.
    #[inline(never)]
    pub fn read_short(
        &self,
        text: &[u8],
        line: &[Range<usize>],
        wanted: &[usize],
        row: &mut [f64],
    ) -> bool {
        let Some(mark) = self.notation.mark else {
            row.fill(f64::NAN);
            return false;
        };
        let mut is_full = true;
        for (value, &j) in row.iter_mut().zip(wanted) {
            match decimal::read_short(text, line[j].clone(), mark as u8) {
                Some(x) => *value = x,
                None => (*value, is_full) = (f64::NAN, false),
            }
        }
        for gap in &self.gap_values {
            for value in row.iter_mut().filter(|value| *value == gap) {
                (*value, is_full) = (f64::NAN, false);
            }
        }
        is_full
    }

    fn read_in_any_form(&self, whole: &[u8]) -> Cell {
        let cell = unflagged(whole, self.has_flags);
        match self.notation.value(cell).map(|x| self.number_or_gap(x)) {
            Some(Cell::Number(value)) if cell != whole => Cell::Flagged(value),
            Some(meaning) => meaning,
            None if is_gap(cell, self.gap_words) => Cell::Gap,
            None if number::with_any_mark(cell).is_some() => Cell::Doubtful,
            None => Cell::Word,
        }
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
        match value.is_nan() || self.gap_values.contains(&value) {
            true => Cell::Gap,
            false => Cell::Number(value),
        }
    }
}

/// A cell such as `88.6 b` or `: c` without Eurostat's flags, if its table has them.
pub fn unflagged(cell: &[u8], has_flags: bool) -> &[u8] {
    let is_flag = |byte: &&u8| has_flags && b"bcdefimnprsuz@CN".contains(byte);
    let flags = cell.iter().rev().take(4).take_while(is_flag).count();
    (cell[..cell.len() - flags].strip_suffix(b" ")).unwrap_or(cell)
}

/// Whether `cell` is empty, one of the usual words for a gap, or one of `more`.
pub fn is_gap(cell: &[u8], more: &[String]) -> bool {
    let is_it = |word: &str| cell.eq_ignore_ascii_case(word.as_bytes());
    cell.is_empty() || GAP_WORDS.into_iter().any(is_it) || more.iter().any(|m| is_it(m.trim()))
}

/// A field without the spaces round it, or the quotes that a leading space hid from the splitter.
pub fn trim(field: &[u8]) -> &[u8] {
    match unpadded(field) {
        [b'"', inner @ .., b'"'] if field[0] != b'"' => inner.trim_ascii(),
        cell => cell,
    }
}

/// A cell as text to show.
pub fn to_text(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).into_owned()
}
