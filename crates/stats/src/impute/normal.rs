//! A normal distribution, conditioned on the observed cells of each row.
//!
//! For a centred row z with gaps m and observed cells o, and P = Σ⁻¹, the conditional mean and
//! covariance of the gaps come either way:
//!
//! ```text
//!               mean                    covariance
//! few gaps      zₘ − Pₘₘ⁻¹·(P·z)ₘ       Pₘₘ⁻¹
//! many gaps     Σₘₒ·Σₒₒ⁻¹·zₒ            Σ − Σ.ₒ·Σₒₒ⁻¹·Σₒ.
//! ```
//!
//! so a row costs the cube of the smaller of m and o.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::vector::dot_in;
use core_mat::kernels::{mirror_lower, multiply, multiply_add};
use core_mat::simd::{Kernel, Lanes};
use core_mat::{Mat, MatMut, Scalar, threads};

use super::Result;
use super::inverse::Inverse;
use super::memory::{copy, list, matrix, zeros};
use super::table::Table;
use crate::numbers::{granted, with_room};
use crate::tuning;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Normal {
    pub mean: Vec<f64>,
    pub covariance: Mat<f64>,
    pub precision: Mat<f64>,
}

/// The multiply-adds of the rows' inverses.
pub(super) fn inversion_work(table: &Table) -> usize {
    let (n, p) = table.shape();
    let orders = (0..n).map(|i| table.gaps.of_row(i).len());
    let cubes = orders.map(|m| threads::work([m.min(p - m); 3]));
    cubes.fold(0, usize::saturating_add)
}

/// Sums over rows, from which their conditional covariances follow. They lie side by side:
///
/// | Columns | Hold the sum of |
/// |---|---|
/// | p | Pₘₘ⁻¹ over the rows with few gaps, as a lower triangle |
/// | p | Σₒₒ⁻¹ over the others, likewise |
/// | 1 | 1 for each of those others, at the top |
/// | 1 | the logarithms of the determinants of Pₘₘ and Σₒₒ, likewise |
pub(super) struct Sums(Mat<f64>);

impl Sums {
    fn sparse_rows(&self) -> f64 {
        self.0[(0, 2 * self.0.nrows())]
    }

    /// The sum of log det Σₒₒ over all `n` rows, given log det Σ. It is their difference that
    /// log det Pₘₘ gives.
    pub fn observed_log_determinants(&self, n: usize, of_all: f64) -> f64 {
        (n as f64 - self.sparse_rows()) * of_all + self.0[(0, 2 * self.0.nrows() + 1)]
    }
}

impl Normal {
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            mean: list(self.mean.iter().copied())?,
            covariance: copy(self.covariance.view())?,
            precision: copy(self.precision.view())?,
        })
    }

    /// Writes the conditional mean of each gap to `fills`. The table's own can be anything finite.
    pub fn condition(&self, table: &Table, fills: &mut [f64]) -> Result<Sums> {
        let (n, p) = table.shape();
        let work = inversion_work(table).saturating_add(table.work(4));
        // Each part has sums of its own, which must not outweigh its work or fill the memory.
        let most = (tuning::get().part_entries / (p * p)).clamp(2, 32);
        let parts = (work / tuning::get().part_work).clamp(1, most);
        let mut sums = matrix(p, 2 * p + 2)?;
        let runs = list(table.gaps.runs(0..n, n.div_ceil(parts).max(1), fills))?.into_iter();
        let summed = threads::sum_of_items(sums.view_mut(), runs, work, |(rows, fills), sums| {
            f64::dispatch(Conditioning {
                normal: self,
                table,
                rows,
                fills,
                sums,
            })
        });
        granted(summed)?.map(|()| Sums(sums))
    }

    /// The lower triangle of the sum of the rows' conditional covariances.
    pub fn conditional_covariance(&self, mut sums: Sums) -> Result<Mat<f64>> {
        let (p, sigma, count) = (self.mean.len(), &self.covariance, sums.sparse_rows());
        if count > 0.0 {
            let (of_gaps, mut of_observed) =
                sums.0.view_mut().into_block(.., ..2 * p).split_cols(p);
            let mut half = matrix(p, p)?;
            mirror_lower(of_observed.reborrow());
            multiply(half.view_mut(), of_observed.view(), sigma.view());
            (0..p).for_each(|j| half[(j, j)] -= count);
            multiply_add(of_gaps, -1.0, sigma.view(), half.view());
        }
        let mut of_gaps = sums.0.into_vec();
        of_gaps.truncate(p * p);
        Ok(Mat::from_col_major(of_gaps, p, p))
    }
}

/// The expectation step on some rows.
struct Conditioning<'a> {
    normal: &'a Normal,
    table: &'a Table,
    rows: Range<usize>,
    fills: &'a mut [f64],
    /// This part of the [`Sums`].
    sums: MatMut<'a, f64>,
}

impl Kernel<f64> for Conditioning<'_> {
    type Output = Result;

    #[inline(always)]
    fn run<V: Lanes<f64>>(mut self) -> Result {
        let (Normal { mean, .. }, table) = (self.normal, self.table);
        let p = mean.len();
        let mut row = Row {
            z: zeros(p)?,
            work: zeros(p)?,
            observed: with_room(p)?,
            inverse: Inverse::new(most_few_gaps(p))?,
        };
        let mut previous: &[u32] = &[];
        for i in self.rows {
            let gaps = table.gaps.of_row(i);
            if gaps.is_empty() {
                continue;
            }
            for ((z, x), mean) in row.z.iter_mut().zip(table.rows.col(i)).zip(mean) {
                *z = x - mean;
            }
            let fills = self.fills.split_off_mut(..gaps.len()).unwrap_or_default();
            // Gaps often come in runs of rows, which share an inverse.
            let is_new = !gaps.iter().eq(core::mem::replace(&mut previous, gaps));
            if gaps.len() <= most_few_gaps(p) {
                row.with_few_gaps::<V>(self.normal, gaps, is_new, fills)?;
                row.add_inverse(gaps, self.sums.block_mut(.., ..p));
            } else {
                row.with_many_gaps::<V>(self.normal, gaps, is_new, fills)?;
                row.add_inverse(&row.observed, self.sums.block_mut(.., p..2 * p));
                self.sums[(0, 2 * p)] += 1.0;
            }
            self.sums[(0, 2 * p + 1)] += row.inverse.log_determinant();
        }
        Ok(())
    }
}

/// The most gaps among `p` cells that count as few: a little over half, since that way rounds less.
pub(super) fn most_few_gaps(p: usize) -> usize {
    p / 2 + 8
}

/// Lists the columns under `p` that are not among the `gaps`, in `observed`, which has room.
pub(super) fn list_observed(p: usize, gaps: &[u32], observed: &mut Vec<u32>) {
    let mut gaps = gaps.iter().peekable();
    observed.clear();
    observed.extend((0..p as u32).filter(|j| gaps.next_if_eq(&j).is_none()));
}

/// One centred row, and room to condition on it.
struct Row {
    z: Vec<f64>,
    work: Vec<f64>,
    observed: Vec<u32>,
    inverse: Inverse,
}

impl Row {
    #[inline(always)]
    fn with_few_gaps<V: Lanes<f64>>(
        &mut self,
        normal: &Normal,
        gaps: &[u32],
        is_new: bool,
        fills: &mut [f64],
    ) -> Result {
        if is_new {
            self.inverse.of_part::<V>(&normal.precision, gaps)?;
        }
        let pulls = &mut self.work[..gaps.len()];
        for (pull, &j) in pulls.iter_mut().zip(gaps) {
            *pull = dot_in::<f64, V>(normal.precision.col(j as usize), &self.z);
        }
        for (k, (fill, &j)) in fills.iter_mut().zip(gaps).enumerate() {
            let step = dot_in::<f64, V>(self.inverse.col(k), pulls);
            *fill = normal.mean[j as usize] + (self.z[j as usize] - step);
        }
        Ok(())
    }

    #[inline(always)]
    fn with_many_gaps<V: Lanes<f64>>(
        &mut self,
        normal: &Normal,
        gaps: &[u32],
        is_new: bool,
        fills: &mut [f64],
    ) -> Result {
        if is_new {
            list_observed(self.z.len(), gaps, &mut self.observed);
            (self.inverse).of_part::<V>(&normal.covariance, &self.observed)?;
        }
        let known = &mut self.work[..self.observed.len()];
        for (known, &j) in known.iter_mut().zip(&self.observed) {
            *known = self.z[j as usize];
        }
        self.z.fill(0.0);
        for (k, &j) in self.observed.iter().enumerate() {
            self.z[j as usize] = dot_in::<f64, V>(self.inverse.col(k), known);
        }
        for (fill, &j) in fills.iter_mut().zip(gaps) {
            let j = j as usize;
            *fill = normal.mean[j] + dot_in::<f64, V>(normal.covariance.col(j), &self.z);
        }
        Ok(())
    }

    /// Adds the lower triangle of the inverse to the rows and columns `picked` of `sum`.
    #[inline(always)]
    fn add_inverse(&self, picked: &[u32], mut sum: MatMut<'_, f64>) {
        for (k, &j) in picked.iter().enumerate() {
            let sum = sum.col_mut(j as usize);
            for (&i, x) in picked[k..].iter().zip(&self.inverse.col(k)[k..]) {
                sum[i as usize] += x;
            }
        }
    }
}
