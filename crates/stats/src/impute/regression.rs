//! The regression of a row's gaps on its observed cells, under a normal distribution.
//!
//! In the notation of [`normal`](super::normal), the slopes are −Pₘₘ⁻¹·Pₘₒ or Σₘₒ·Σₒₒ⁻¹, whichever
//! inverse is smaller.

use alloc::vec::Vec;

use core_mat::kernels::vector::{add_scaled_in, dot_in};
use core_mat::simd::Lanes;

use super::Result;
use super::inverse::Inverse;
use super::memory::zeros;
use super::normal::{Normal, list_observed, most_few_gaps};
use crate::numbers::with_room;

/// Room for one row's regression after another.
pub(super) struct Regression {
    inverse: Inverse,
    observed: Vec<u32>,
    work: Vec<f64>,
    /// The slopes of the latest gap on each cell. They are 0 on the gaps.
    pub slopes: Vec<f64>,
}

impl Regression {
    pub fn new(p: usize) -> Result<Self> {
        Ok(Self {
            inverse: Inverse::new(most_few_gaps(p))?,
            observed: with_room(p)?,
            work: zeros(p)?,
            slopes: zeros(p)?,
        })
    }

    /// Gets ready for a row with these `gaps`.
    #[inline(always)]
    pub fn prepare<V: Lanes<f64>>(&mut self, normal: &Normal, gaps: &[u32]) -> Result {
        let p = normal.mean.len();
        list_observed(p, gaps, &mut self.observed);
        let (a, picked) = match gaps.len() <= most_few_gaps(p) {
            true => (&normal.precision, gaps),
            false => (&normal.covariance, &self.observed[..]),
        };
        self.inverse.of_part::<V>(a, picked)
    }

    /// The conditional mean and variance of gap `g` of the `row`.
    #[inline(always)]
    pub fn of_gap<V: Lanes<f64>>(
        &mut self,
        normal: &Normal,
        row: &[f64],
        gaps: &[u32],
        g: usize,
    ) -> (f64, f64) {
        let j = gaps[g] as usize;
        self.slopes.fill(0.0);
        let variance = if gaps.len() <= most_few_gaps(row.len()) {
            for (&k, x) in gaps.iter().zip(self.inverse.col(g)) {
                add_scaled_in::<f64, V>(&mut self.slopes, -x, normal.precision.col(k as usize));
            }
            gaps.iter().for_each(|&k| self.slopes[k as usize] = 0.0);
            self.inverse.col(g)[g]
        } else {
            let (sigma, across) = (
                normal.covariance.col(j),
                &mut self.work[..self.observed.len()],
            );
            (across.iter_mut().zip(&self.observed)).for_each(|(x, &k)| *x = sigma[k as usize]);
            for (o, &k) in self.observed.iter().enumerate() {
                self.slopes[k as usize] = dot_in::<f64, V>(self.inverse.col(o), across);
            }
            sigma[j] - dot_in::<f64, V>(&self.slopes, sigma)
        };
        let terms = self.observed.iter().map(|&k| k as usize);
        let change: f64 = terms
            .map(|k| self.slopes[k] * (row[k] - normal.mean[k]))
            .sum();
        (normal.mean[j] + change, variance.max(0.0))
    }
}
