//! The first pass over a table, and where its numbers go as they are read.
//!
//! It must hand on rows before it knows for sure which columns hold numbers, and which rows are
//! data. It goes by the first block, and is repeated in the rare case that the rest says otherwise.

use stats::MatRef;

use super::body::Cells;
use super::edges::Edges;
use super::error::Error;
use super::reader::Reader;
use super::sieve::{Gaps, Sieve};
use super::survey::Table;
use crate::{Result, memory};

impl<'a> Reader<'a> {
    /// Reads the numeric columns into a sink. There is at least one, with at least one row.
    pub fn read<S: Sink>(self, gaps: Gaps) -> Result<(Table<'a>, S)> {
        self.read_within_edges(gaps, true)
    }

    fn read_within_edges<S: Sink>(mut self, gaps: Gaps, are_open: bool) -> Result<(Table<'a>, S)> {
        let width = self.layout.selection.wanted.len();
        let (mut guess, mut edges) = (None, Edges::new(&self.layout));
        let census = self.scan(|block| {
            if let (Cells::Text(records), true) = (block.cells, are_open) {
                edges.add(records, block.values);
            }
            let (sieve, sink) = guess.get_or_insert_with(|| {
                let is_numeric = |&k: &usize| block.tallies[k].reason_to_leave(gaps).is_none();
                let sieve = Sieve::new(width, (0..width).filter(is_numeric).collect(), gaps);
                let sink = S::new(sieve.columns.len());
                (sieve, sink)
            });
            match sieve.sift(block.values).values {
                [] => Ok(()),
                values => sink.push(values),
            }
        })?;
        let not_data = edges.settle()?;
        if !not_data.is_empty() {
            drop(guess);
            self.layout.dropped.extend(not_data);
            return self.read_within_edges(gaps, false);
        }

        let mut table = Table::assemble(self, census, gaps)?;
        let (sink, rows) = match guess.filter(|(sieve, _)| sieve.columns == table.numeric) {
            Some((sieve, sink)) => (sink, sieve.passed),
            None => {
                let mut sink = S::new(table.numeric.len());
                let rows = table.sift(|sifted, _| sink.push(sifted.values))?;
                (sink, rows)
            }
        };
        table.settle_gaps(rows)?;
        Ok((table, sink))
    }
}

/// What takes in the rows of a table.
pub trait Sink: Send {
    /// An empty one for rows of `width` numbers.
    fn new(width: usize) -> Self;

    /// Adds rows, given one after another.
    fn push(&mut self, rows: &[f64]) -> Result;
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
            memory::require(&[shape], || format!("the first {} rows", shape.0))?;
            self.rows.try_reserve(rows.len()).map_err(Error::from)?;
        }
        self.rows.extend_from_slice(rows);
        Ok(())
    }
}
