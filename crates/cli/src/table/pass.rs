//! The first pass over a table.
//!
//! It must hand on rows before it knows for sure which columns hold numbers, and which rows are
//! data. It goes by the first block, and is repeated in the rare case that the rest says otherwise.

use rayon::prelude::*;

use super::body::{Census, Need};
use super::edges::Edges;
use super::error::Error;
use super::reader::Reader;
use super::sieve::{Gaps, Sieve};
use super::survey::Table;
use super::values::{Sink, Values};
use crate::Result;
use crate::formats::Array;

/// Fewer numbers are as quick to copy as to take whole.
const FEWEST_WHOLE: usize = 1 << 16;

impl<'a> Reader<'a> {
    /// Reads the numeric columns into a sink. There is at least one, with at least one row.
    pub fn read<S: Sink>(self, gaps: Gaps) -> Result<(Table<'a>, S)> {
        self.read_within_edges(gaps, true)
    }

    /// The same into memory. A file that is already those very numbers is taken whole, as it is
    /// laid out. The benchmark's `program` rows for `.npy` and for 400 columns of Parquet pay for that.
    pub fn read_values(self, gaps: Gaps) -> Result<(Table<'a>, Values)> {
        let Some(values) = self.whole()? else {
            return self.read(gaps);
        };
        let (layout, x) = (&self.layout, values.view());
        let mut census = Census::new(layout);
        let mut sieve = Sieve::new(layout, (0..x.ncols()).collect(), gaps);
        (census.rows, sieve.passed) = (x.nrows(), x.nrows());
        census.add_numbers(census.rows);
        (sieve.constant).retain(|&(k, _)| x.column(k).entries().all(|other| other == x[(0, k)]));
        self.finish(census, gaps, Some((sieve, values)))
    }

    /// The columns that were asked for, if they need no sifting and the file can give them at once.
    fn whole(&self) -> Result<Option<Values>> {
        let (layout, wanted) = (&self.layout, &self.layout.selection.wanted);
        let are_numbers = |some: &[f64]| layout.cells.are_all_numbers(some);
        Ok(match &self.array {
            _ if layout.options.log || self.likely_rows * wanted.len() < FEWEST_WHOLE => None,
            Some(Array::Npy(file)) if wanted.iter().copied().eq(0..file.shape.1) => (file.map())
                .filter(|all| all.par_chunks(FEWEST_WHOLE).all(are_numbers))
                .map(|all| Values::mapped(all, wanted.len(), file.is_by_columns())),
            Some(Array::Parquet(file)) => file.columns(wanted, &are_numbers)?.map(Values::from),
            _ => None,
        })
    }

    fn read_within_edges<S: Sink>(mut self, gaps: Gaps, are_open: bool) -> Result<(Table<'a>, S)> {
        let width = self.layout.selection.wanted.len();
        let (mut guess, mut edges) = (None, Edges::new(&self.layout));
        let census = self.scan(Need::Values, |block| {
            if are_open {
                edges.add(&block)?;
            }
            let (sieve, sink) = guess.get_or_insert_with(|| {
                let is_numeric = |&k: &usize| block.tallies[k].reason_to_leave(gaps).is_none();
                let sieve = Sieve::new(&self.layout, (0..width).filter(is_numeric).collect(), gaps);
                let sink = S::new(sieve.columns.len(), self.likely_rows);
                (sieve, sink)
            });
            match sieve.sift(&block).values {
                values if values.is_empty() => Ok(()),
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
