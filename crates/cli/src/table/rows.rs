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
    pub fn cell(&self, i: usize, j: usize) -> Result<Cow<'_, [u8]>> {
        let x = match self.cells {
            Cells::Text(records) => return Ok(records[self.kept[i]].cell(j).into()),
            Cells::Stored => f64::NAN,
            Cells::Plain(_) => unreachable!("this pass asks for the text"),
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
        let (m, n) = (self.nrows(), self.names().len());
        let mut hand_on = |read: &[f64], kept: &[usize], first, cells: Cells, above| {
            let rows = first..first + kept.len();
            let values = match filled {
                _ if rows.end > m => return Err(Error::Changed.into()),
                Some(filled) => filled.rows(rows),
                None => MatRef::from_row_major(read, rows.len(), n),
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
        if let Some(Array::Sparse(a)) = &self.reader.array
            && (filled.is_some() && !self.sparse_rows.is_empty())
        {
            for (k, kept) in self.sparse_rows.chunks(SPARSE_ROWS).enumerate() {
                hand_on(&[], kept, k * SPARSE_ROWS, Cells::Sparse(a), 0)?;
            }
            return Ok(());
        }
        let seen = self.sift(Need::Text, self.sieve(), |s, all| {
            hand_on(s.values, s.kept, s.first, all.cells, all.first)
        })?;
        Ok((seen.passed == m).then_some(()).ok_or(Error::Changed)?)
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
        self.reader
            .scan(need, |block| match sieve.sift(block.values) {
                Sifted { kept: [], .. } => Ok(()),
                sifted => visit(sifted, &block),
            })?;
        Ok(sieve)
    }
}
