//! A later pass over a table, which gives the numbers of each row together with its labels.

use std::borrow::Cow;

use stats::MatRef;
use stats::core_mat::SparseMat;

use super::Error;
use super::body::{Block, Cells};
use super::sieve::{Sieve, Sifted};
use super::survey::Table;
use crate::Result;

/// Some of the rows that are in use.
pub struct Rows<'a> {
    /// Their numbers.
    pub values: MatRef<'a, f64>,
    /// How many rows in use came before them.
    pub first: usize,
    kept: &'a [usize],
    cells: Cells<'a>,
    /// How many rows of data came before those of `cells`.
    above: usize,
}

impl Rows<'_> {
    /// The place of row `i` among all the rows of data, from 1.
    pub fn number(&self, i: usize) -> usize {
        self.above + self.kept[i] + 1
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
        match self.cells {
            Cells::Text(records) => records[self.kept[i]].cell(j).into(),
            Cells::Numbers(all) => all[(self.kept[i], j)].to_string().into_bytes().into(),
            Cells::Sparse(all) => all
                .get(self.number(i) - 1, j)
                .to_string()
                .into_bytes()
                .into(),
        }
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
        if let Some((values, a)) = filled.zip(self.reader.sparse()) {
            return rows_of_sparse(a, values, visit);
        }
        let width = self.names().len();
        let passed = self.sift(
            |Sifted {
                 values,
                 kept,
                 first,
             },
             block| {
                let end = first + kept.len();
                if end > self.nrows() {
                    return Err(Error::Changed.into());
                }
                let read = MatRef::from_row_major(values, kept.len(), width);
                visit(Rows {
                    values: filled.map_or(read, |filled| filled.rows(first..end)),
                    first,
                    kept,
                    cells: block.cells,
                    above: block.first,
                })
            },
        )?;
        if passed != self.nrows() {
            return Err(Error::Changed.into());
        }
        Ok(())
    }

    /// Gives `visit` each block that has a row in use, and returns how many such rows there are.
    pub(super) fn sift(
        &self,
        mut visit: impl FnMut(Sifted, &Block) -> Result + Send,
    ) -> Result<usize> {
        let width = self.reader.layout.selection.wanted.len();
        let mut sieve = Sieve::new(width, self.numeric.clone(), self.policy);
        self.reader.scan(|block| {
            let above_totals = self.all_rows.saturating_sub(block.first) * width;
            match sieve.sift(&block.values[..block.values.len().min(above_totals)]) {
                Sifted { kept: [], .. } => Ok(()),
                sifted => visit(sifted, &block),
            }
        })?;
        Ok(sieve.passed())
    }
}

/// Every row of `a` is in use, so there is nothing to read.
fn rows_of_sparse(
    a: &SparseMat<f64>,
    values: MatRef<f64>,
    mut visit: impl FnMut(Rows) -> Result,
) -> Result {
    const HEIGHT: usize = 1024;
    let kept = Vec::from_iter(0..HEIGHT);
    (0..a.nrows()).step_by(HEIGHT).try_for_each(|first| {
        visit(Rows {
            values: values.rows(first..a.nrows().min(first + HEIGHT)),
            first,
            kept: &kept,
            cells: Cells::Sparse(a),
            above: first,
        })
    })
}
