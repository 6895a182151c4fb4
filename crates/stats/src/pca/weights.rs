//! How much each row counts. A weighted row is the plain one times the root of its weight.

use alloc::vec::Vec;

use core_mat::compensated::Total;
use core_mat::{ColumnMap, Entries, MappedMat, Real};

use crate::Error;
use crate::numbers::{finite, listed};

pub(super) struct Weights {
    /// √(weight/unit) for each row, unless all weigh 1.
    pub roots: Option<Vec<f64>>,
    /// A power of two near the largest weight.
    pub unit: f64,
    /// The sum of the weights.
    pub total: f64,
    /// The rows that have any weight.
    pub rows: usize,
}

impl Weights {
    pub fn new(weights: Option<&[f64]>, rows: usize) -> Result<Self, Error> {
        let Some(weights) = weights else {
            return Ok(Self {
                roots: None,
                unit: 1.0,
                total: rows as f64,
                rows,
            });
        };
        let total = check_weights(weights, rows)?;
        let unit = weights.iter().copied().fold(0.0, f64::max).binade();
        Ok(Self {
            roots: Some(listed(weights.iter().map(|w| Real::sqrt(w / unit)))?),
            unit,
            total,
            rows: weights.iter().filter(|&&w| w > 0.0).count(),
        })
    }

    pub fn root(&self, i: usize) -> f64 {
        self.roots.as_ref().map_or(1.0, |roots| roots[i])
    }

    /// The weight of row `i`, in the `unit`.
    pub fn of(&self, i: usize) -> f64 {
        self.root(i) * self.root(i)
    }

    /// The matrix Z: the rows of `x`, as `by` maps them, times their roots. It is never held whole.
    pub fn view<'a, T: Real, W: Real>(
        &'a self,
        x: Entries<'a, T>,
        by: &'a ColumnMap<W>,
    ) -> MappedMat<'a, T, W> {
        let z = MappedMat::new(x, by);
        self.roots.as_ref().map_or(z, |roots| z.weighted(roots))
    }

    /// The sum of the squares of the roots.
    pub fn mass(&self) -> f64 {
        self.total / self.unit
    }
}

/// The sum of `weights`, if they suit this many rows.
pub(super) fn check_weights(weights: &[f64], rows: usize) -> Result<f64, Error> {
    if weights.len() != rows {
        return Err(Error::WrongRows {
            expected: rows,
            given: weights.len(),
        });
    }
    if let Some(row) = weights.iter().position(|w| !(0.0..=f64::MAX).contains(w)) {
        return Err(Error::InvalidWeight { row });
    }
    finite(Total::of(weights.iter().copied()))
}
