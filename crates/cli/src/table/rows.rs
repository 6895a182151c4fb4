//! A later pass over a table, which gives the numbers of each row together with its labels.

use std::borrow::Cow;

use stats::MatRef;

use super::Error;
use super::body::{Block, Cells};
use super::sieve::Sieve;
use super::survey::Table;
use crate::Result;

/// Some of the rows that are in use.
pub struct Rows<'a> {
    /// Their numbers.
    pub values: MatRef<'a, f64>,
    /// How many rows in use came before them.
    pub first: usize,
    kept: &'a [usize],
    block: &'a Block<'a>,
}

impl Rows<'_> {
    /// The place of row `i` among all the rows of data, from 1.
    pub fn number(&self, i: usize) -> usize {
        self.block.first + self.kept[i] + 1
    }

    /// The line on which row `i` begins; in an array, its number.
    pub fn line(&self, i: usize) -> u64 {
        match self.block.cells {
            Cells::Text(records) => records[self.kept[i]].line,
            Cells::Numbers(_) => self.number(i) as u64,
        }
    }

    /// The text of row `i` in column `j` of the file.
    pub fn cell(&self, i: usize, j: usize) -> Cow<'_, [u8]> {
        match self.block.cells {
            Cells::Text(records) => records[self.kept[i]].cell(j).into(),
            Cells::Numbers(all) => all[(self.kept[i], j)].to_string().into_bytes().into(),
        }
    }
}

impl Table<'_> {
    /// Reads the rows in use again. If `filled` is given, the numbers come from there.
    pub fn rows(
        &self,
        filled: Option<MatRef<f64>>,
        mut visit: impl FnMut(Rows) -> Result + Send,
    ) -> Result {
        let width = self.names().len();
        let passed = self.sift(|sieve, block| {
            let (kept, end) = (sieve.kept(), sieve.passed());
            let first = end - kept.len();
            if end > self.nrows() {
                return Err(Error::Changed.into());
            }
            let read = MatRef::from_row_major(sieve.values(), kept.len(), width);
            visit(Rows {
                values: filled.map_or(read, |filled| filled.rows(first..end)),
                first,
                kept,
                block,
            })
        })?;
        if passed != self.nrows() {
            return Err(Error::Changed.into());
        }
        Ok(())
    }

    /// Gives `visit` each block that has a row in use, and returns how many such rows there are.
    pub(super) fn sift(
        &self,
        mut visit: impl FnMut(&Sieve, &Block) -> Result + Send,
    ) -> Result<usize> {
        let width = self.reader.layout.selection.wanted.len();
        let mut sieve = Sieve::new(width, self.numeric.clone(), self.policy);
        self.reader.scan(|block| {
            let above_totals = self.all_rows.saturating_sub(block.first) * width;
            sieve.sift(&block.values[..block.values.len().min(above_totals)]);
            match sieve.kept() {
                [] => Ok(()),
                _ => visit(&sieve, &block),
            }
        })?;
        Ok(sieve.passed())
    }
}
