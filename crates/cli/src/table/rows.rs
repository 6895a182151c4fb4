//! A later pass over a table, which gives the numbers of each row together with its labels.

use std::borrow::Cow;

use stats::MatRef;

use super::body::{Block, Cells};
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
    array: Option<&'a Array<'a>>,
    /// How many rows of data came before those of `cells`.
    above: usize,
}

impl Rows<'_> {
    /// The place of row `i` among all the rows of data, blank ones included, from 1.
    pub fn number(&self, i: usize) -> usize {
        let blank_rows = match self.cells {
            Cells::Text(records) => records[self.kept[i]].blank_rows,
            _ => 0,
        };
        self.above + self.kept[i] + blank_rows + 1
    }

    /// The line on which row `i` begins; in an array, its number.
    pub fn line(&self, i: usize) -> u64 {
        match self.cells {
            Cells::Text(records) => records[self.kept[i]].line,
            _ => self.number(i) as u64,
        }
    }

    /// The text of row `i` in column `j` of the file.
    pub fn cell(&self, i: usize, j: usize) -> Cow<'_, [u8]> {
        let x = match self.cells {
            Cells::Text(records) => return records[self.kept[i]].cell(j).into(),
            Cells::Numbers(all) => all[(self.kept[i], j)],
            Cells::Sparse(all) => all.get(self.number(i) - 1, j),
        };
        let text = |array: &Array| array.spell((self.number(i) - 1, j), x).into_bytes();
        self.array.map(text).unwrap_or_default().into()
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
        let (m, n) = (self.nrows(), self.names().len());
        let mut hand_on = |sifted: Sifted, cells: Cells, above| {
            let rows = sifted.first..sifted.first + sifted.kept.len();
            let values = match filled {
                _ if rows.end > m => return Err(Error::Changed.into()),
                Some(filled) => filled.rows(rows),
                None => MatRef::from_row_major(sifted.values, rows.len(), n),
            };
            visit(Rows {
                values,
                first: sifted.first,
                kept: sifted.kept,
                cells,
                array: self.reader.array.as_ref(),
                above,
            })
        };
        // Every row of a sparse array is in use, so there is nothing to read.
        if let Some(a) = filled.and(self.reader.sparse()) {
            let all = Vec::from_iter(0..SPARSE_ROWS);
            return (0..m).step_by(SPARSE_ROWS).try_for_each(|first| {
                let (values, kept) = (&[][..], &all[..SPARSE_ROWS.min(m - first)]);
                hand_on(
                    Sifted {
                        values,
                        kept,
                        first,
                    },
                    Cells::Sparse(a),
                    first,
                )
            });
        }
        match self.sift(|sifted, block| hand_on(sifted, block.cells, block.first))? == m {
            true => Ok(()),
            false => Err(Error::Changed.into()),
        }
    }

    /// Gives `visit` each block that has a row in use, and returns how many such rows there are.
    pub(super) fn sift(
        &self,
        mut visit: impl FnMut(Sifted, &Block) -> Result + Send,
    ) -> Result<usize> {
        let width = self.reader.layout.selection.wanted.len();
        let mut sieve = Sieve::new(width, self.numeric.clone(), self.policy);
        self.reader.scan(|block| match sieve.sift(block.values) {
            Sifted { kept: [], .. } => Ok(()),
            sifted => visit(sifted, &block),
        })?;
        Ok(sieve.passed)
    }
}
