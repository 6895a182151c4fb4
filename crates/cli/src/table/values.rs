//! Where the numbers of a table go as they are read.

use stats::core_mat::buffer::try_with_capacity;
use stats::{Mat, MatRef};

use super::error::Error;
use crate::system::Mapped;
use crate::{Result, memory};

/// What takes in the rows of a table.
pub trait Sink: Send {
    /// An empty one for rows of `width` numbers, of which about so many are to come.
    fn new(width: usize, likely_rows: usize) -> Self;

    /// Adds some rows.
    fn push(&mut self, rows: MatRef<f64>) -> Result;
}

/// The numbers of a table, in memory: row after row, unless the file had them by columns.
pub struct Values {
    numbers: Numbers,
    width: usize,
    is_by_columns: bool,
}

enum Numbers {
    Read(Vec<f64>),
    Mapped(Mapped),
}

impl Values {
    /// Those of a file that has so many columns.
    pub(super) fn mapped(numbers: Mapped, width: usize, is_by_columns: bool) -> Self {
        Self {
            numbers: Numbers::Mapped(numbers),
            width,
            is_by_columns,
        }
    }

    /// One row for each observation.
    pub fn view(&self) -> MatRef<'_, f64> {
        let all = self.as_slice();
        match self.is_by_columns {
            true => MatRef::from_col_major(all, all.len() / self.width, self.width),
            false => MatRef::from_row_major(all, all.len() / self.width, self.width),
        }
    }

    /// The same, in the order in which they are held.
    pub fn as_slice(&self) -> &[f64] {
        match &self.numbers {
            Numbers::Read(all) => all,
            Numbers::Mapped(all) => all,
        }
    }

    /// The same, to change.
    pub fn as_mut_slice(&mut self) -> &mut [f64] {
        match &mut self.numbers {
            Numbers::Read(all) => all,
            Numbers::Mapped(all) => all,
        }
    }

    /// Moves column `j` to the end.
    pub fn move_last(&mut self, j: usize) {
        let (m, n) = self.view().shape();
        let step = if self.is_by_columns { m } else { 1 };
        for line in self.as_mut_slice().chunks_exact_mut(n * step) {
            line[j * step..].rotate_left(step);
        }
    }
}

impl From<Mat<f64>> for Values {
    fn from(x: Mat<f64>) -> Self {
        Self {
            width: x.ncols(),
            numbers: Numbers::Read(x.into_vec()),
            is_by_columns: true,
        }
    }
}

/// Keeps nothing, for a first pass that only checks the table.
impl Sink for () {
    fn new(_: usize, _: usize) {}

    fn push(&mut self, _: MatRef<f64>) -> Result {
        Ok(())
    }
}

impl Sink for Values {
    /// Memory that is taken at once comes in huge pages, which fill several times as fast. The
    /// estimate may be far out, so that is done only if there is ample room.
    fn new(width: usize, likely_rows: usize) -> Self {
        let has_room = memory::require(&[(likely_rows, width); 8], String::new).is_ok();
        let length = likely_rows.checked_mul(width).filter(|_| has_room);
        Self {
            numbers: Numbers::Read(length.and_then(try_with_capacity).unwrap_or_default()),
            width,
            is_by_columns: false,
        }
    }

    fn push(&mut self, rows: MatRef<f64>) -> Result {
        let (Numbers::Read(all), false) = (&mut self.numbers, self.is_by_columns) else {
            unreachable!("a table that was taken whole has all its rows");
        };
        let (start, length) = (all.len(), all.len() + rows.nrows() * self.width);
        if length > all.capacity() {
            let shape = (length / self.width, self.width);
            memory::require(&[shape], || format!("the first {} rows", shape.0))?;
            all.try_reserve(length - start).map_err(Error::from)?;
        }
        if rows.t().is_col_major() {
            (0..rows.nrows()).for_each(|i| all.extend_from_slice(rows.t().col(i)));
        } else {
            all.resize(length, 0.0);
            rows.copy_to_row_major(&mut all[start..]);
        }
        Ok(())
    }
}
