//! The table that the methods work on: in working units, with each row contiguous.
//!
//! It leaves out the columns that are not modelled and the rows with nothing observed, which both
//! get the means. Its gaps are listed row by row, and the *fills* are a vector in that order.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::{Mat, MatMut, MatRef, Real, threads};

use super::Result;
use super::columns::Columns;
use super::memory::{list, matrix, push, repeated};
use crate::numbers::with_room;
use crate::tuning;

/// Where the gaps are.
pub(super) struct Gaps {
    /// Row i has the gaps `starts[i]..starts[i + 1]`.
    starts: Vec<usize>,
    /// The column of each gap.
    pub cols: Vec<u32>,
}

impl Gaps {
    /// Which of all the gaps lie in these rows.
    #[inline]
    pub fn in_rows(&self, rows: Range<usize>) -> Range<usize> {
        self.starts[rows.start]..self.starts[rows.end]
    }

    /// The columns of the gaps in row `i`.
    #[inline]
    pub fn of_row(&self, i: usize) -> &[u32] {
        &self.cols[self.in_rows(i..i + 1)]
    }

    /// Which of all the gaps is at row `i` and column `j`, if that is one.
    #[inline]
    pub fn position(&self, i: usize, j: usize) -> Option<usize> {
        let within = self.of_row(i).binary_search(&(j as u32));
        within.ok().map(|g| self.starts[i] + g)
    }

    /// Cuts the `rows` into runs of `height`, each with its share of their `fills`.
    pub fn runs<'a, F>(
        &'a self,
        rows: Range<usize>,
        height: usize,
        mut fills: &'a mut [F],
    ) -> impl Iterator<Item = (Range<usize>, &'a mut [F])> {
        let end = rows.end;
        rows.step_by(height).map(move |top| {
            let rows = top..end.min(top + height);
            let share = fills.split_off_mut(..self.in_rows(rows.clone()).len());
            (rows, share.unwrap_or_default())
        })
    }
}

pub(super) struct Table {
    /// The transpose, with the latest fills in its gaps.
    pub rows: Mat<f64>,
    pub gaps: Gaps,
    pub columns: Columns,
    /// The row of the original that each row is.
    pub origins: Vec<usize>,
    /// The number of rows that were left out.
    pub empty_rows: usize,
}

impl Table {
    /// The working form of `x`, with NaN still in its gaps.
    pub fn new<T: Real>(x: &Mat<T>, columns: Columns) -> Result<Self> {
        let p = columns.modelled.len();
        let mut counts = repeated(0u32, if p == 0 { 0 } else { x.nrows() })?;
        for &j in &columns.modelled {
            for (count, x) in counts.iter_mut().zip(x.col(j)) {
                *count += u32::from(x.to_f64().is_nan());
            }
        }
        let origins = list((0..counts.len()).filter(|&i| (counts[i] as usize) < p))?;
        let mut starts = repeated(0, origins.len() + 1)?;
        for (i, &origin) in origins.iter().enumerate() {
            starts[i + 1] = starts[i] + counts[origin] as usize;
        }
        let cols = repeated(0, starts[origins.len()])?;
        let mut table = Self {
            rows: matrix(p, origins.len())?,
            gaps: Gaps { starts, cols },
            columns,
            empty_rows: x.nrows() - origins.len(),
            origins,
        };
        table.load(x);
        Ok(table)
    }

    /// Writes the working values, and lists the gaps.
    fn load<T: Real>(&mut self, x: &Mat<T>) {
        let (work, height) = (self.work(4), self.run_height());
        let (columns, starts) = (&self.columns, &self.gaps.starts);
        let mut cols = &mut self.gaps.cols[..];
        let runs = self.rows.view_mut().col_strips(height).map(|(top, rows)| {
            let len = starts[top + rows.ncols()] - starts[top];
            let share = cols.split_off_mut(..len).unwrap_or_default();
            (&self.origins[top..top + rows.ncols()], rows, share)
        });
        threads::for_each(work, runs, |(origins, mut rows, cols)| {
            for (k, &j) in columns.modelled.iter().enumerate() {
                let (column, cells) = (columns.all[j], x.col(j));
                for (i, &origin) in origins.iter().enumerate() {
                    rows[(k, i)] = column.to_working(cells[origin].to_f64());
                }
            }
            list_gaps(rows.view(), cols);
        });
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        self.rows.t().shape()
    }

    /// The highest rank that it can have.
    pub fn full_rank(&self) -> usize {
        full_rank(self.shape(), self.columns.standardize.center)
    }

    pub fn gap_count(&self) -> usize {
        self.gaps.cols.len()
    }

    pub fn observed_count(&self) -> usize {
        self.rows.as_slice().len() - self.gap_count()
    }

    /// The work of so many simple passes over it.
    pub fn work(&self, passes: usize) -> usize {
        threads::work([self.rows.as_slice().len(), passes, threads::PASS])
    }

    /// How many rows stay together in the second-level cache.
    pub fn run_height(&self) -> usize {
        (tuning::get().run_cells / self.shape().1.max(1)).max(8)
    }

    /// Into how many parts to cut the rows, for the table's product with `width` vectors along them.
    pub fn parts(&self, width: usize) -> usize {
        let (n, p) = self.shape();
        let repaid = threads::work([n, p, width]) / tuning::get().part_work;
        repaid.min(n / (8 * width).max(1)).clamp(1, 32)
    }

    /// The column means, as fills.
    pub fn mean_fills(&self) -> Result<Vec<f64>> {
        let means = list(self.columns.iter().map(|c| c.working_mean))?;
        let mut fills = with_room(self.gap_count())?;
        fills.extend(self.gaps.cols.iter().map(|&j| means[j as usize]));
        Ok(fills)
    }

    pub fn set_fills(&mut self, fills: &[f64]) {
        let (work, height, gaps) = (self.work(1), self.run_height(), &self.gaps);
        let runs = self.rows.view_mut().col_strips(height);
        threads::for_each(work, runs, |(top, mut rows): (_, MatMut<'_, f64>)| {
            for i in top..top + rows.ncols() {
                let row = rows.col_mut(i - top);
                for (&j, &fill) in gaps.of_row(i).iter().zip(&fills[gaps.in_rows(i..i + 1)]) {
                    row[j as usize] = fill;
                }
            }
        });
    }

    /// Writes the fills into the gaps of the original `x`. Returns the places of those outside
    /// their column's observed range.
    pub fn write_back<T: Real>(
        &self,
        fills: &[f64],
        x: &mut Mat<T>,
    ) -> Result<Vec<(usize, usize)>> {
        let Columns { all, modelled, .. } = &self.columns;
        let mut outside = Vec::new();
        for (i, &origin) in self.origins.iter().enumerate() {
            let fills = &fills[self.gaps.in_rows(i..i + 1)];
            for (&k, &fill) in self.gaps.of_row(i).iter().zip(fills) {
                let j = modelled[k as usize];
                let value = T::from_f64(all[j].to_original(fill));
                x[(origin, j)] = value;
                if !(all[j].low..=all[j].high).contains(&value.to_f64()) {
                    if !value.is_finite() {
                        return Err(decomp::Error::Overflow.into());
                    }
                    push(&mut outside, (origin, j))?;
                }
            }
        }
        if self.shape() != x.shape() {
            for (j, column) in all.iter().enumerate() {
                let left = x.col_mut(j).iter_mut().filter(|x| x.to_f64().is_nan());
                left.for_each(|x| *x = T::from_f64(column.mean));
            }
        }
        outside.sort_unstable();
        Ok(outside)
    }
}

/// The highest rank that a table of this shape can have.
pub(super) fn full_rank((n, p): (usize, usize), centred: bool) -> usize {
    p.min(n.saturating_sub(usize::from(centred)))
}

/// Writes the position of each NaN within its row. Gaps cannot be predicted, so no branch asks.
fn list_gaps(rows: MatRef<'_, f64>, cols: &mut [u32]) {
    let mut next = 0;
    for i in 0..rows.ncols() {
        for (j, z) in rows.col(i).iter().enumerate() {
            let Some(col) = cols.get_mut(next) else {
                return;
            };
            *col = j as u32;
            next += usize::from(z.is_nan());
        }
    }
}
