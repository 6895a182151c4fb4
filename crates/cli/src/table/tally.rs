//! Whether a column holds numbers or labels, judged by all its cells.
//!
//! A word among numbers is an error, never a reason to drop the column. That holds when the
//! numbers are at least half the cells, and also when a single word is repeated among them, since
//! that word is likely a mark for gaps.

use super::Error;
use super::cell::{Cell, to_text};
use super::error::Place;
use super::names::Reason;
use super::number::{self, Mark};
use super::sieve::Gaps;
use crate::wording::quoted;

/// A cell kept for a message.
#[derive(Clone)]
struct Example {
    line: u64,
    text: Vec<u8>,
}

/// What has been seen in one column.
#[derive(Clone, Default)]
pub struct Tally {
    /// The number of cells that are numbers.
    pub numbers: usize,
    words: usize,
    words_vary: bool,
    first_word: Option<Box<Example>>,
    first_doubtful: Option<Box<Example>>,
    /// The line of the first gap.
    pub first_gap: Option<u64>,
    last_gap: u64,
    /// The number of gaps.
    pub gaps: usize,
}

impl Tally {
    /// Counts a cell and returns its value, which is NaN unless it is a number.
    #[inline]
    pub fn add<'a>(&mut self, cell: Cell, text: impl Fn() -> &'a [u8], line: u64) -> f64 {
        let example = || {
            Box::new(Example {
                line,
                text: text().to_vec(),
            })
        };
        match cell {
            Cell::Number(value) => {
                self.numbers += 1;
                return value;
            }
            Cell::Gap => {
                self.gaps += 1;
                self.first_gap.get_or_insert(line);
                self.last_gap = line;
            }
            Cell::Doubtful => {
                self.numbers += 1;
                self.first_doubtful.get_or_insert_with(example);
            }
            Cell::Word => {
                self.words += 1;
                let first = self.first_word.get_or_insert_with(example);
                self.words_vary = self.words_vary || first.text != text();
            }
        }
        f64::NAN
    }

    /// Stops holding `last_line`, the last that was added, against the column.
    pub fn forget(&mut self, last_line: u64) {
        if self
            .first_word
            .take_if(|word| word.line == last_line)
            .is_some()
        {
            self.words = 0;
        }
        self.first_doubtful.take_if(|cell| cell.line == last_line);
        self.first_gap.take_if(|line| *line == last_line);
        self.gaps -= usize::from(self.last_gap == last_line);
    }

    /// Why the column is of no use, unless it is meant as numbers.
    pub fn reason_to_leave(&self, gaps: Gaps) -> Option<Reason> {
        if self.numbers + self.words == 0 {
            return (gaps != Gaps::KeepColumns).then_some(Reason::Empty);
        }
        let one_word_among_numbers = !self.words_vary && self.numbers >= 2;
        (self.numbers < self.words && !one_word_among_numbers).then_some(Reason::Text)
    }

    /// The same, once every cell is counted; a column of numbers must then hold nothing else.
    pub fn verdict(&self, column: &str, gaps: Gaps) -> Result<Option<Reason>, Error> {
        if let Some(reason) = self.reason_to_leave(gaps) {
            return Ok(Some(reason));
        }
        match (&self.first_word, &self.first_doubtful) {
            (Some(word), _) => Err(word.as_stray_word(column, self.numbers)),
            (None, Some(doubtful)) => Err(doubtful.as_doubtful_number(column)),
            (None, None) => Ok(None),
        }
    }

    /// The first word, if this column of text may have been meant as numbers.
    pub fn suspect_word(&self) -> Option<String> {
        let word = self.first_word.as_ref()?;
        (self.numbers > 0 || has_unit(&word.text))
            .then(|| format!("line {} has {}", word.line, quoted(&to_text(&word.text))))
    }
}

/// Whether `word` is a number and something more, as in `12 kg` or `<0.5`.
fn has_unit(word: &[u8]) -> bool {
    let start = word
        .iter()
        .take_while(|byte| b"<>~ ".contains(byte))
        .count();
    let end = word
        .iter()
        .rposition(u8::is_ascii_digit)
        .map_or(start, |last| last + 1);
    number::with_any_mark(&word[start..end]).is_some()
}

impl Example {
    fn located(&self, column: &str) -> (Place, String) {
        (
            Place {
                unit: "line",
                line: self.line,
                column: column.into(),
            },
            to_text(&self.text),
        )
    }

    fn as_stray_word(&self, column: &str, numbers: usize) -> Error {
        let (place, text) = self.located(column);
        match number::plain(&self.text) {
            Some(value) if !value.is_finite() => Error::NotFinite { place, text },
            _ => Error::StrayWord {
                place,
                text,
                numbers,
            },
        }
    }

    fn as_doubtful_number(&self, column: &str) -> Error {
        let (place, text) = self.located(column);
        let value = |mark| number::parse(&self.text, mark).map(|reading| reading.value);
        match (value(Mark::Point), value(Mark::Comma)) {
            (Some(point), Some(comma)) => Error::Ambiguous {
                place,
                text,
                point,
                comma,
            },
            (Some(_), None) => Error::OtherMark {
                place,
                text,
                mark: Mark::Point,
            },
            (None, _) => Error::OtherMark {
                place,
                text,
                mark: Mark::Comma,
            },
        }
    }
}
