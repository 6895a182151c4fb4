//! A later pass over a table, which gives the numbers of each row together with its labels.

use std::borrow::Cow;

use stats::MatRef;

use super::body::{Block, Cells, Need};
use super::error::Error;
use super::sieve::{Sieve, Sifted};
use super::survey::Table;
use crate::Result;
use crate::formats::Array;

/// The rows of a sparse array are handed on this many at a time.
const SPARSE_ROWS: usize = 1024;

/// Some of the rows that are in use.
pub struct Rows<'a> {
    /// Their numbers.
    pub values: MatRef<'a, f64>,
    /// How many rows in use came before them.
    pub first: usize,
    kept: &'a [usize],
    cells: Cells<'a>,
    array: Option<&'a Array>,
    /// How many rows of data came before those of `cells`.
    above: usize,
}

impl Rows<'_> {
    /// The place of row `i` among all the rows of data, blank ones included, from 1.
    pub fn number(&self, i: usize) -> usize {
        let blank_rows = match self.cells {
            Cells::Text(records) => records[self.kept[i]].blank_rows,
            Cells::Plain(.., blank_rows) => blank_rows,
            _ => 0,
        };
        self.above + self.kept[i] + blank_rows + 1
    }

    /// The line on which row `i` begins; in an array, its number.
    pub fn line(&self, i: usize) -> u64 {
        match self.cells {
            Cells::Text(records) => records[self.kept[i]].line,
            Cells::Plain(stretch, ..) => stretch.first_line + self.kept[i] as u64,
            _ => self.number(i) as u64,
        }
    }

    /// The text of row `i` in column `j` of the file.
    pub fn cell(&self, i: usize, j: usize) -> Result<Cow<'_, [u8]>> {
        let x = match self.cells {
            Cells::Text(records) => return Ok(records[self.kept[i]].cell(j).into()),
            Cells::Stored => f64::NAN,
            Cells::Plain(stretch, plain, _) => {
                return Ok(plain.cell(&stretch.text, plain.field(self.kept[i], j)));
            }
            Cells::Numbers(all) => all[(self.kept[i], j)],
            Cells::Sparse(all) => all.get(self.number(i) - 1, j),
        };
        let text = self
            .array
            .map(|array| array.spell((self.number(i) - 1, j), x));
        Ok(text.transpose()?.unwrap_or_default().into_bytes().into())
    }
}

impl Table<'_> {
    /// Reads the rows in use again. If `filled` is given, the numbers come from there, and it may
    /// have any number of columns.
    pub fn rows(
        &self,
        filled: Option<MatRef<f64>>,
        mut visit: impl FnMut(Rows) -> Result + Send,
    ) -> Result {
        let m = self.nrows();
        let mut hand_on = |read: MatRef<f64>, kept: &[usize], first, cells: Cells, above| {
            let rows = first..first + kept.len();
            let values = match filled {
                _ if rows.end > m => return Err(Error::Changed.into()),
                Some(filled) => filled.rows(rows),
                None => read,
            };
            visit(Rows {
                values,
                first,
                kept,
                cells,
                array: self.reader.array.as_ref(),
                above,
            })
        };
        // The rows of a sparse array are at hand, so there is nothing to read.
        if let (Some(Array::Sparse(a)), Some(filled)) = (&self.reader.array, filled)
            && !self.sparse_rows.is_empty()
        {
            for (k, kept) in self.sparse_rows.chunks(SPARSE_ROWS).enumerate() {
                hand_on(filled, kept, k * SPARSE_ROWS, Cells::Sparse(a), 0)?;
            }
            return Ok(());
        }
        // If no row is left out for its gaps, the file's own numbers are then of no use.
        let seen = if filled.is_some() && self.dropped_rows() == 0 {
            let census = self.reader.scan(Need::Labels, |all| {
                let kept = Vec::from_iter(0..all.values.nrows());
                hand_on(all.values, &kept, all.first, all.cells, all.first)
            });
            census?.rows
        } else {
            let sieve = self.sift(Need::Text, self.sieve(), |s, all| {
                hand_on(s.values, s.kept, s.first, all.cells, all.first)
            });
            sieve?.passed
        };
        Ok((seen == m).then_some(()).ok_or(Error::Changed)?)
    }

    /// What lets through the rows and columns in use.
    pub(super) fn sieve(&self) -> Sieve {
        Sieve::new(&self.reader.layout, self.numeric.clone(), self.policy)
    }

    /// Gives `visit` each block that has a row in use, and returns the `sieve` as they left it.
    pub(super) fn sift(
        &self,
        need: Need,
        mut sieve: Sieve,
        mut visit: impl FnMut(Sifted, &Block) -> Result + Send,
    ) -> Result<Sieve> {
        self.reader.scan(need, |block| match sieve.sift(&block) {
            Sifted { kept: [], .. } => Ok(()),
            sifted => visit(sifted, &block),
        })?;
        Ok(sieve)
    }
}
