//! Passes over a table. Each takes memory for a block of rows, however long the file is.
//!
//! The first pass must hand on rows before it knows for sure which columns hold numbers. It goes
//! by the first block, and is repeated in the rare case that the rest says otherwise.

use super::body::{self, Block, Cells, Census};
use super::layout::Layout;
use super::records::Records;
use super::sieve::{Gaps, Sieve};
use super::sink::Sink;
use super::survey::Table;
use super::text::Text;
use super::totals::LastRow;
use super::{Error, Options, array};
use crate::Result;
use crate::formats::{Array, require_dense};
use crate::source::Source;

/// An input whose layout is known.
pub struct Reader<'a> {
    /// The input.
    pub(super) source: &'a Source,
    /// What the user said about it.
    pub(super) options: &'a Options,
    /// Its columns.
    pub(super) layout: Layout<'a>,
    /// Its numbers, unless it is text.
    pub(super) array: Option<Array<'a>>,
}

/// The rows that the first pass has handed on, and the columns that it took for numbers.
struct Guess<S> {
    sieve: Sieve,
    sink: S,
}

impl<'a> Reader<'a> {
    /// Works out the layout.
    pub fn open(source: &'a Source, options: &'a Options) -> Result<Self, Error> {
        let array = Array::open(source)?;
        let layout = match &array {
            Some(array) => Layout::of_array(array.shape().1, options)?,
            None => Layout::of(&Text::open(source.start()?, options)?, options)?,
        };
        Ok(Self {
            source,
            options,
            layout,
            array,
        })
    }

    /// Checks that all the columns asked for fit in memory, if a header gives their length.
    pub fn require_room(&self) -> Result {
        let rows = self.array.as_ref().map_or(0, |array| array.shape().0);
        Ok(require_dense((rows, self.layout.selection.wanted.len()))?)
    }

    /// Reads the numeric columns into a sink. There is at least one, with at least one row.
    pub fn read<S: Sink>(self, gaps: Gaps) -> Result<(Table<'a>, S)> {
        let width = self.layout.selection.wanted.len();
        let mut last_row = LastRow::new(width);
        let mut guess = None;
        let mut census = self.scan(|block| {
            let guess = guess.get_or_insert_with(|| Guess::<S>::from(&block, gaps));
            match block.cells {
                Cells::Text(_) => last_row.replace(block.values, |rows| guess.push(rows)),
                _ => guess.push(block.values),
            }
        })?;
        let mut guess = guess.ok_or(Error::NoRows)?;
        if !last_row.leave_out_totals(&mut census) {
            guess.push(last_row.values())?;
        }

        let mut table = Table::assemble(self, census, gaps)?;
        let (sink, rows) = if guess.sieve.columns() == table.numeric {
            (guess.sink, guess.sieve.passed())
        } else {
            drop(guess);
            let mut sink = S::new(table.numeric.len());
            let rows = table.sift(|sifted, _| sink.push(sifted.values))?;
            (sink, rows)
        };
        table.settle_gaps(rows)?;
        Ok((table, sink))
    }

    /// Gives `visit` every row, with the columns that were asked for.
    pub(super) fn scan(&self, visit: impl FnMut(Block) -> Result + Send) -> Result<Census> {
        let layout = &self.layout;
        if let Some(array) = &self.array {
            return array::read(array, layout, visit);
        }
        let text = Text::open(self.source.pass().map_err(Error::Io)?, self.options)?;
        let text = text.starting_at(layout.first_line);
        let records = Records::new(text, layout.separator, layout.first_line);
        body::read(records, layout, visit)
    }
}

impl<S: Sink> Guess<S> {
    fn from(first: &Block, gaps: Gaps) -> Self {
        let width = first.tallies.len();
        let is_numeric = |&k: &usize| first.tallies[k].reason_to_leave(gaps).is_none();
        let columns: Vec<_> = (0..width).filter(is_numeric).collect();
        Self {
            sink: S::new(columns.len()),
            sieve: Sieve::new(width, columns, gaps),
        }
    }

    fn push(&mut self, rows: &[f64]) -> Result {
        match self.sieve.sift(rows).values {
            [] => Ok(()),
            values => self.sink.push(values),
        }
    }
}
