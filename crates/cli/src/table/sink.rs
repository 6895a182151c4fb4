//! Where the numbers of a table go as they are read.

use stats::MatRef;

use super::Error;
use crate::{Result, memory};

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
