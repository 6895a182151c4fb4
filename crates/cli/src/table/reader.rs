//! Passes over a table. Each takes memory for a block of rows, however long the file is.
//!
//! The first pass must hand on rows before it knows for sure which columns hold numbers. It goes
//! by the first block, and is repeated in the rare case that the rest says otherwise.

use stats::MatRef;

use super::body::{self, Block, Census};
use super::layout::Layout;
use super::records::Records;
use super::sieve::{Gaps, Sieve};
use super::survey::Table;
use super::text::Text;
use super::totals::LastRow;
use super::{Error, Notes, Options};
use crate::Result;
use crate::formats::Array;
use crate::source::Source;

/// What takes in the rows of a table.
pub trait Sink: Send {
    /// An empty one for rows of `width` numbers.
    fn new(width: usize) -> Self;

    /// Adds rows, given one after another.
    fn push(&mut self, rows: &[f64]) -> Result;
}

/// An input whose layout is known.
pub struct Reader<'a> {
    /// The input.
    pub source: &'a Source,
    /// What the user said about it.
    pub options: &'a Options,
    /// Its columns.
    pub layout: Layout<'a>,
    /// Its numbers, unless it is text.
    pub array: Option<Array<'a>>,
}

/// The rows that the first pass has handed on, and the columns that it took for numbers.
struct Guess<S> {
    sieve: Sieve,
    sink: S,
}

impl<'a> Reader<'a> {
    /// Works out the layout.
    pub fn open(source: &'a Source, options: &'a Options, notes: Notes) -> Result<Self, Error> {
        let array = Array::open(source)?;
        let layout = match &array {
            Some(array) => Layout::of_array(array.shape().1, options)?,
            None => Layout::of(&Text::open(source.start()?, options)?, options, notes)?,
        };
        Ok(Self {
            source,
            options,
            layout,
            array,
        })
    }

    /// Reads the numeric columns into a sink. There is at least one, with at least one row.
    pub fn read<S: Sink>(self, gaps: Gaps, notes: Notes) -> Result<(Table<'a>, S)> {
        let width = self.layout.selection.wanted.len();
        let mut last_row = LastRow::new(width);
        let mut guess = None;
        let mut census = self.scan(|block| {
            let guess = guess.get_or_insert_with(|| Guess::<S>::from(&block, gaps));
            last_row.replace(block.values, |rows| guess.push(rows))
        })?;
        let mut guess = guess.ok_or(Error::NoRows)?;
        if !last_row.leave_out_totals(&mut census, notes) {
            guess.push(last_row.values())?;
        }

        let mut table = Table::assemble(self, census, gaps, notes)?;
        let (sink, rows) = if guess.sieve.columns() == table.numeric {
            (guess.sink, guess.sieve.passed())
        } else {
            drop(guess);
            let mut sink = S::new(table.numeric.len());
            let rows = table.sift(|sieve, _| sink.push(sieve.values()))?;
            (sink, rows)
        };
        table.settle_gaps(rows, notes)?;
        Ok((table, sink))
    }

    /// Gives `visit` every row, with the columns that were asked for.
    pub fn scan(&self, visit: impl FnMut(Block) -> Result + Send) -> Result<Census> {
        let layout = &self.layout;
        if let Some(array) = &self.array {
            return body::read_array(array, layout, visit);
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
        let is_numeric = |&k: &usize| first.tallies[k].reason_to_leave().is_none();
        let columns: Vec<_> = (0..width).filter(is_numeric).collect();
        Self {
            sink: S::new(columns.len()),
            sieve: Sieve::new(width, columns, gaps),
        }
    }

    fn push(&mut self, rows: &[f64]) -> Result {
        self.sieve.sift(rows);
        match self.sieve.values() {
            [] => Ok(()),
            values => self.sink.push(values),
        }
    }
}

/// The numbers of a table, in memory.
pub struct Values {
    rows: Vec<f64>,
    width: usize,
}

impl Values {
    /// One row for each observation.
    pub fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major(&self.rows, self.rows.len() / self.width, self.width)
    }

    /// The same, row after row.
    pub fn as_slice(&self) -> &[f64] {
        &self.rows
    }

    /// The same, to change.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        &mut self.rows
    }

    /// Forgets the rows, and keeps their memory for the next.
    pub fn clear(&mut self) {
        self.rows.clear();
    }
}

/// Keeps nothing, for a first pass that only checks the table.
impl Sink for () {
    fn new(_: usize) {}

    fn push(&mut self, _: &[f64]) -> Result {
        Ok(())
    }
}

impl Sink for Values {
    fn new(width: usize) -> Self {
        let rows = Vec::new();
        Self { rows, width }
    }

    fn push(&mut self, rows: &[f64]) -> Result {
        let length = self.rows.len() + rows.len();
        if length > self.rows.capacity() {
            let shape = (length / self.width, self.width);
            crate::memory::require(&[shape], || format!("the first {} rows", shape.0))?;
            self.rows.try_reserve(rows.len()).map_err(Error::from)?;
        }
        self.rows.extend_from_slice(rows);
        Ok(())
    }
}
