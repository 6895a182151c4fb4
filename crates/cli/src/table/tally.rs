//! Whether a column holds numbers or labels, judged by all its cells.
//!
//! A word among numbers is an error, never a reason to drop the column. That holds when the
//! numbers are at least half the cells, and also when a single word is repeated among them, since
//! that word is likely a mark for gaps.

use super::cell::{Cell, to_text};
use super::error::{Error, Reason};
use super::number::{self, Mark};
use super::sieve::Gaps;
use crate::wording::{count, quoted};

/// A cell that is kept for a message, after its line.
type Example = Option<Box<(u64, Vec<u8>)>>;

/// What has been seen in one column.
#[derive(Clone, Default, PartialEq)]
pub struct Tally {
    /// The number of cells that are numbers.
    pub numbers: usize,
    /// How many of them have a flag.
    pub flags: usize,
    words: usize,
    words_vary: bool,
    first_word: Example,
    first_doubtful: Example,
    /// The line of the first gap.
    pub first_gap: Option<u64>,
    /// The number of gaps.
    pub gaps: usize,
}

impl Tally {
    /// Counts a cell and returns its value, which is NaN unless it is a number.
    #[inline]
    pub fn add<'a>(&mut self, cell: Cell, text: impl Fn() -> &'a [u8], line: u64) -> f64 {
        let example = || Box::new((line, text().to_vec()));
        match cell {
            Cell::Number(value) | Cell::Flagged(value) => {
                self.numbers += 1;
                self.flags += usize::from(matches!(cell, Cell::Flagged(_)));
                return value;
            }
            Cell::Gap => {
                self.gaps += 1;
                self.first_gap.get_or_insert(line);
            }
            Cell::Doubtful => {
                self.numbers += 1;
                self.first_doubtful.get_or_insert_with(example);
            }
            Cell::Word => {
                self.words += 1;
                let first = self.first_word.get_or_insert_with(example);
                self.words_vary = self.words_vary || first.1 != text();
            }
        }
        f64::NAN
    }

    /// Why the column is of no use, unless it is meant as numbers.
    pub fn reason_to_leave(&self, gaps: Gaps) -> Option<Reason> {
        if self.numbers + self.words == 0 {
            return (gaps != Gaps::KeepColumns).then_some(Reason::Empty);
        }
        let one_word_among_numbers = !self.words_vary && self.numbers >= 2;
        (self.numbers < self.words && !one_word_among_numbers).then_some(Reason::Text)
    }

    /// Checks, once every cell is counted, that a column of numbers holds nothing else.
    pub fn check(&self, gaps: Gaps, place: impl Fn(u64) -> String) -> Result<(), Error> {
        let Some((line, cell)) = self
            .first_word
            .as_deref()
            .or(self.first_doubtful.as_deref())
        else {
            return Ok(());
        };
        let fault = if has_undecoded_sign(cell) {
            "may be a number with a sign that is not UTF-8; give --encoding windows-1252, or \
             whichever the file is in"
                .into()
        } else if self.reason_to_leave(gaps).is_none() {
            fault(cell, self.numbers)
        } else {
            return Ok(());
        };
        let (place, text) = (place(*line), to_text(cell));
        Err(Error::Cell { place, text, fault })
    }

    /// The first word, if this column of text may have been meant as numbers.
    pub fn suspect_word(&self) -> Option<String> {
        let (line, word) = self.first_word.as_deref()?;
        let suspect = || format!("line {line} has {}", quoted(&to_text(word)));
        (self.numbers > 0 || has_unit(word)).then(suspect)
    }
}

/// What is wrong with `cell`, in a column with so many `numbers`, and what to do about it.
pub fn fault(cell: &[u8], numbers: usize) -> String {
    let other_mark = |mark| {
        format!(
            "needs a decimal {mark}, unlike the rest of the table; \
             correct it, or give --decimal {mark} if that suits every number"
        )
    };
    let value = |mark| number::parse(cell, mark).map(|reading| reading.value);
    match (value(Mark::Point), value(Mark::Comma)) {
        (Some(point), Some(comma)) => format!(
            "is ambiguous; give --decimal point to read it as {point}, \
             or --decimal comma to read it as {comma}"
        ),
        (Some(_), None) => other_mark("point"),
        (None, Some(_)) => other_mark("comma"),
        _ if number::plain(cell).is_some() => {
            "is not a finite number; correct it, or mark it as a gap with --na".into()
        }
        _ => format!(
            "is not a number, unlike {} in that column; correct it, \
             mark it as a gap with --na, or leave the column out with --drop",
            count(numbers, "cell")
        ),
    }
}

/// Whether `word` is a number and something more, as in `12 kg`, `<0.5` or `R$ 12`.
fn has_unit(word: &[u8]) -> bool {
    let start = word.iter().take(4).rposition(|b| b"<>~$".contains(b));
    let rest = word[start.map_or(0, |sign| sign + 1)..].trim_ascii();
    let end = rest.iter().rposition(u8::is_ascii_digit);
    end.is_some_and(|last| number::with_any_mark(&rest[..=last]).is_some())
}

/// Whether `word` is a number but for no-break spaces and a sign, such as £, in a code page of
/// single bytes. Those have their signs below 0xC0, and their letters above.
fn has_undecoded_sign(word: &[u8]) -> bool {
    let (rest, mut signs): (Vec<u8>, Vec<u8>) = word.iter().partition(|byte| byte.is_ascii());
    signs.retain(|&byte| byte != 0xa0);
    let is_number = number::with_any_mark(rest.trim_ascii()).is_some();
    str::from_utf8(word).is_err() && is_number && matches!(signs[..], [] | [..0xc0])
}
