//! The first pass over a table, and where its numbers go as they are read.
//!
//! It must hand on rows before it knows for sure which columns hold numbers, and which rows are
//! data. It goes by the first block, and is repeated in the rare case that the rest says otherwise.

use rayon::prelude::*;
use stats::MatRef;
use stats::core_mat::buffer::try_with_capacity;

use super::body::{Cells, Census, Need};
use super::edges::Edges;
use super::error::Error;
use super::reader::Reader;
use super::sieve::{Gaps, Sieve};
use super::survey::Table;
use crate::formats::Array;
use crate::system::Mapped;
use crate::{Result, memory};

impl<'a> Reader<'a> {
    /// Reads the numeric columns into a sink. There is at least one, with at least one row.
    pub fn read<S: Sink>(self, gaps: Gaps) -> Result<(Table<'a>, S)> {
        self.read_within_edges(gaps, true)
    }

    /// The same into memory. A file that is already those very numbers is used where it lies.
    pub fn read_values(self, gaps: Gaps) -> Result<(Table<'a>, Values)> {
        let (layout, width) = (&self.layout, self.layout.columns.len());
        let mapped = match &self.array {
            Some(Array::Npy(file)) if layout.selection.wanted.iter().copied().eq(0..width) => {
                file.map()
            }
            _ => None,
        };
        let are_numbers = |all: &Mapped| {
            all.par_chunks(1 << 16)
                .all(|some| layout.cells.are_all_numbers(some))
        };
        let is_as_stored = !layout.options.log && !layout.options.only_varying;
        let Some(mapped) = mapped.filter(|all| is_as_stored && are_numbers(all)) else {
            return self.read(gaps);
        };
        let (mut census, mut sieve) = (
            Census::new(layout),
            Sieve::new(layout, (0..width).collect(), gaps),
        );
        (census.rows, sieve.passed) = (self.likely_rows, self.likely_rows);
        census.add_numbers(census.rows);
        let values = Values {
            rows: Rows::Mapped(mapped),
            width,
        };
        self.finish(census, gaps, Some((sieve, values)))
    }

    fn read_within_edges<S: Sink>(mut self, gaps: Gaps, are_open: bool) -> Result<(Table<'a>, S)> {
        let width = self.layout.selection.wanted.len();
        let (mut guess, mut edges) = (None, Edges::new(&self.layout));
        let census = self.scan(Need::Values, |block| {
            match block.cells {
                Cells::Text(records) if are_open => edges.add(records, block.values)?,
                Cells::Plain(stretch) if are_open => edges.add_plain(stretch, block.values),
                _ => {}
            }
            let (sieve, sink) = guess.get_or_insert_with(|| {
                let is_numeric = |&k: &usize| block.tallies[k].reason_to_leave(gaps).is_none();
                let sieve = Sieve::new(&self.layout, (0..width).filter(is_numeric).collect(), gaps);
                let sink = S::new(sieve.columns.len(), self.likely_rows);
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
        self.finish(census, gaps, guess)
    }

    /// Settles the columns, and reads again unless those that were guessed are right.
    fn finish<S: Sink>(
        self,
        census: Census,
        gaps: Gaps,
        guess: Option<(Sieve, S)>,
    ) -> Result<(Table<'a>, S)> {
        let all_rows = census.rows;
        let mut table = Table::assemble(self, census, gaps)?;
        let again = |table: &Table| -> Result<_> {
            let mut sink = S::new(table.numeric.len(), all_rows);
            let sieve = table.sift(Need::Values, table.sieve(), |sifted, _| {
                sink.push(sifted.values)
            })?;
            Ok((sieve, sink))
        };
        let guess = guess.filter(|(sieve, _)| sieve.columns == table.numeric);
        let (mut sieve, mut sink) = guess.map_or_else(|| again(&table), Ok)?;
        if let Some((row, k, value)) = sieve.negative {
            let column = table.names()[k].clone();
            return Err(Error::Negative { row, column, value }.into());
        }
        // Rows that are refused for their gaps must not decide which columns vary.
        let may_go_on = gaps != Gaps::Refuse || sieve.passed == all_rows;
        if !sieve.constant.is_empty() && sieve.passed > 1 && may_go_on {
            drop(sink);
            table.leave_constant(sieve.constant.iter().map(|&(k, _)| k))?;
            (sieve, sink) = again(&table)?;
        }
        table.settle_gaps(sieve.passed)?;
        Ok((table, sink))
    }
}

/// What takes in the rows of a table.
pub trait Sink: Send {
    /// An empty one for rows of `width` numbers, of which about so many are to come.
    fn new(width: usize, likely_rows: usize) -> Self;

    /// Adds rows, given one after another.
    fn push(&mut self, rows: &[f64]) -> Result;
}

/// The numbers of a table, in memory.
pub struct Values {
    rows: Rows,
    width: usize,
}

enum Rows {
    Read(Vec<f64>),
    Mapped(Mapped),
}

impl Values {
    /// One row for each observation.
    pub fn view(&self) -> MatRef<'_, f64> {
        let all = self.as_slice();
        MatRef::from_row_major(all, all.len() / self.width, self.width)
    }

    /// The same, row after row.
    pub fn as_slice(&self) -> &[f64] {
        match &self.rows {
            Rows::Read(all) => all,
            Rows::Mapped(all) => all,
        }
    }

    /// The same, to change.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        match &mut self.rows {
            Rows::Read(all) => all,
            Rows::Mapped(all) => all,
        }
    }
}

/// Keeps nothing, for a first pass that only checks the table.
impl Sink for () {
    fn new(_: usize, _: usize) {}

    fn push(&mut self, _: &[f64]) -> Result {
        Ok(())
    }
}

impl Sink for Values {
    /// Memory that is taken at once comes in huge pages, which fill several times as fast. The
    /// estimate may be far out, so that is done only if there is ample room.
    fn new(width: usize, likely_rows: usize) -> Self {
        let has_room = memory::require(&[(likely_rows, width); 8], String::new).is_ok();
        let length = likely_rows.checked_mul(width).filter(|_| has_room);
        let rows = Rows::Read(length.and_then(try_with_capacity).unwrap_or_default());
        Self { rows, width }
    }

    fn push(&mut self, rows: &[f64]) -> Result {
        let Rows::Read(all) = &mut self.rows else {
            unreachable!("a mapped file has all its rows");
        };
        let length = all.len() + rows.len();
        if length > all.capacity() {
            let shape = (length / self.width, self.width);
            memory::require(&[shape], || format!("the first {} rows", shape.0))?;
            all.try_reserve(rows.len()).map_err(Error::from)?;
        }
        all.extend_from_slice(rows);
        Ok(())
    }
}
