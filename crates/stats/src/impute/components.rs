//! A low-rank model, and the fills that it gives a row on its own.
//!
//! With the model fixed, refilling a row z from V·D·Vᵀ·z is linear, so its limit can be solved for.
//! Let K be the rows of V·√D at the gaps, and t = √D·Vᵀ·z with the gaps at 0. The fills are
//!
//! ```text
//! (I − K·Kᵀ)⁻¹·K·t = K·(I − KᵀK)⁻¹·t
//! ```
//!
//! and the smaller system is the one to solve.

use alloc::vec::Vec;

use core_mat::kernels::{matrix_vector_add, multiply_add};
use core_mat::{Mat, MatRef, Real, threads};

use super::Result;
use super::inverse::invert;
use super::memory::{identity, list, tabulate, zeros};
use super::table::Table;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Components {
    pub mean: Vec<f64>,
    pub scale: Vec<f64>,
    /// V, perhaps with columns to spare.
    pub axes: Mat<f64>,
    /// The diagonal of D.
    pub shares: Vec<f64>,
}

impl Components {
    /// D·Vᵀ, in the table's units.
    pub fn loadings(&self) -> Result<Mat<f64>> {
        let (k, p) = (self.shares.len(), self.mean.len());
        tabulate(k, p, |k, j| {
            self.shares[k] * self.axes[(j, k)] * self.scale[j]
        })
    }

    pub fn standardized(&self, row: impl Iterator<Item = f64>) -> Result<Vec<f64>> {
        let cells = row.zip(&self.mean).zip(&self.scale);
        list(cells.map(|((x, mean), scale)| (x - mean) / scale))
    }

    /// Writes the fills of each row of the table.
    pub fn fill(&self, table: &Table, fills: &mut [f64]) -> Result {
        let (k, p) = (self.shares.len(), self.mean.len());
        let axes = tabulate(k, p, |k, j| Real::sqrt(self.shares[k]) * self.axes[(j, k)])?;
        let runs = table
            .gaps
            .runs(0..table.shape().0, table.run_height(), fills);
        threads::try_for_each(table.work(k), runs, |(mut rows, mut fills)| {
            rows.try_for_each(|i| {
                let gaps = table.gaps.of_row(i);
                match fills.split_off_mut(..gaps.len()) {
                    Some([]) | None => Ok(()),
                    Some(fills) => self.fill_row(&axes, table.rows.col(i), gaps, fills),
                }
            })
        })
    }

    /// `axes` is √D·Vᵀ.
    fn fill_row(&self, axes: &Mat<f64>, row: &[f64], gaps: &[u32], fills: &mut [f64]) -> Result {
        let mut z = self.standardized(row.iter().copied())?;
        gaps.iter().for_each(|&j| z[j as usize] = 0.0);
        let t = times(axes.view(), &z)?;
        let k = tabulate(gaps.len(), t.len(), |g, c| axes[(c, gaps[g] as usize)])?;
        let solution = match gaps.len() <= t.len() {
            true => limit(k.view(), &times(k.view(), &t)?)?,
            false => times(k.view(), &limit(k.t(), &t)?)?,
        };
        for ((fill, z), &j) in fills.iter_mut().zip(solution).zip(gaps) {
            *fill = self.mean[j as usize] + self.scale[j as usize] * z;
        }
        Ok(())
    }
}

fn times(a: MatRef<'_, f64>, x: &[f64]) -> Result<Vec<f64>> {
    let mut y = zeros(a.nrows())?;
    matrix_vector_add(&mut y, 1.0, a, x);
    Ok(y)
}

/// The limit of x ← K·Kᵀ·x + b from 0. If the observed cells leave some directions free, as too few
/// do under the classic recipe, it has no part in those.
fn limit(k: MatRef<'_, f64>, b: &[f64]) -> Result<Vec<f64>> {
    const FREE: f64 = 1e-12;
    let mut a = identity(b.len())?;
    multiply_add(a.view_mut(), -1.0, k, k.t());
    if let Ok(inverse) = invert(&a)
        && inverse.norm_max() < 1e6
    {
        return times(inverse.view(), b);
    }
    let lower = decomp::SymmetricEigen::options().triangle(decomp::Triangle::Lower);
    let e = lower.compute(&a)?;
    let mut along = times(e.vectors.t(), b)?;
    for (x, &value) in along.iter_mut().zip(&e.values) {
        *x = if value > FREE { *x / value } else { 0.0 };
    }
    times(e.vectors.view(), &along)
}
