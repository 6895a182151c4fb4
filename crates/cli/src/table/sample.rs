//! The first rows of a file under one separator, with a rough kind for each cell.

use super::Error;
use super::cell::is_gap;
use super::number;
use super::records::{Record, Records};
use super::separator::Separator;

/// What a cell looks like before the decimal mark is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A number under one decimal mark or the other.
    Number,
    /// Empty, or a word for a gap.
    Gap,
    /// Anything else.
    Word,
}

/// A row of the sample.
#[derive(Clone)]
pub struct Row {
    /// Its fields and its place in the file.
    pub record: Record,
    kinds: Vec<Kind>,
}

impl Row {
    /// Classifies the cells of `record`.
    pub fn new(record: Record, gap_words: &[String]) -> Self {
        let kind = |j| match record.cell(j) {
            cell if number::with_any_mark(cell).is_some() => Kind::Number,
            cell if is_gap(cell, gap_words) => Kind::Gap,
            _ => Kind::Word,
        };
        let kinds = (0..record.width()).map(kind).collect();
        Self { record, kinds }
    }

    /// The kind of cell `j`; a gap if the row is shorter.
    pub fn kind(&self, j: usize) -> Kind {
        self.kinds.get(j).copied().unwrap_or(Kind::Gap)
    }

    /// The cells of one kind.
    pub fn cells(&self, kind: Kind) -> impl Iterator<Item = &[u8]> {
        let columns = (0..self.kinds.len()).filter(move |&j| self.kinds[j] == kind);
        columns.map(|j| self.record.cell(j))
    }

    /// Whether any cell is of this kind.
    pub fn has(&self, kind: Kind) -> bool {
        self.kinds.contains(&kind)
    }

    /// How many of `columns` have a cell of this kind.
    pub fn count(&self, kind: Kind, columns: &[usize]) -> usize {
        columns.iter().filter(|&&j| self.kind(j) == kind).count()
    }
}

/// The first rows of a file.
pub struct Sample {
    /// The separator that split them.
    pub separator: Separator,
    /// The rows that are not blank.
    pub rows: Vec<Row>,
    /// The line of a quote that is still open where the sample ends.
    pub open_quote: Option<u64>,
}

impl Sample {
    /// Splits `head`, which begins at `first_line` of its file.
    pub fn split(head: &[u8], first_line: u64, separator: Separator, gap_words: &[String]) -> Self {
        let mut records = Records::new(head, separator, first_line);
        let mut record = Record::default();
        let mut rows = Vec::new();
        let open_quote = loop {
            match records.read(&mut record) {
                Ok(true) => rows.push(Row::new(record.clone(), gap_words)),
                Err(Error::UnclosedQuote(line)) => break Some(line),
                // Reading from memory fails in no other way.
                _ => break None,
            }
        };
        Self {
            separator,
            rows,
            open_quote,
        }
    }
}
