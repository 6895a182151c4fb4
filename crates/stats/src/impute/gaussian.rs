//! Expectation-maximization for rows from a normal distribution with a shrunk covariance.
//!
//! One pass takes the mean μ and the centred table Z from the current fills, and sets
//!
//! ```text
//! Σ = (1 − a)·(ZᵀZ + C)/n + a·I
//! ```
//!
//! Each row's gaps m then get their conditional mean given its observed cells o, and C becomes the
//! sum of their conditional covariances. With P = Σ⁻¹, these come either way:
//!
//! ```text
//!               mean                    covariance
//! few gaps      zₘ − Pₘₘ⁻¹·(P·z)ₘ       Pₘₘ⁻¹
//! many gaps     Σₘₒ·Σₒₒ⁻¹·zₒ            Σ − Σ.ₒ·Σₒₒ⁻¹·Σₒ.
//! ```
//!
//! Cost of a pass: n·p² + p³, and for each row the cube of the smaller of m and o.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use core_mat::kernels::vector::dot_in;
use core_mat::kernels::{
    add_scaled, matrix_vector_add, mirror_lower, multiply, multiply_add, multiply_add_lower,
};
use core_mat::simd::{Kernel, Lanes};
use core_mat::{Mat, MatMut, Real, threads};
use decomp::internal::{matrix, sum_over_rows};

use super::inverse::{Inverse, invert};
use super::table::Table;
use super::{Error, Result, zeros};

/// The most columns. A pass then takes seconds, and the acceleration's memory is 1.5 GB.
const MOST_COLUMNS: usize = 4096;

/// A normal distribution.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Normal {
    mean: Vec<f64>,
    covariance: Mat<f64>,
    precision: Mat<f64>,
}

pub(super) struct Gaussian {
    pub shrinkage: f64,
    /// The columns' mean variance.
    variance: f64,
    pub normal: Normal,
}

/// The state is the fills, and then C/√n, which weighs about as much in a norm. C starts at 0.
pub(super) fn first_state(table: &Table, fills: &[f64]) -> Result<Vec<f64>> {
    let mut state = zeros(fills.len() + table.shape().1.pow(2))?;
    state[..fills.len()].copy_from_slice(fills);
    Ok(state)
}

/// The multiply-adds of a pass, but for those of ZᵀZ.
pub(super) fn cubic_work(table: &Table) -> usize {
    let (n, p) = table.shape();
    let orders = (0..n).map(|i| table.gaps.of_row(i).len());
    let cubes = orders.map(|m| threads::work([m.min(p - m); 3]));
    cubes.fold(threads::work([p; 3]), usize::saturating_add)
}

impl Gaussian {
    pub fn new(table: &Table, shrinkage: f64) -> Result<Self> {
        let (cols, most) = (table.shape().1, MOST_COLUMNS);
        if cols > most {
            return Err(Error::TooWide { cols, most });
        }
        let variances = table.columns.iter().map(|c| c.spread * c.spread);
        Ok(Self {
            shrinkage,
            variance: variances.sum::<f64>() / cols as f64,
            normal: Normal {
                mean: Vec::new(),
                covariance: Mat::zeros(0, 0),
                precision: Mat::zeros(0, 0),
            },
        })
    }

    /// About how far rounding moved the fills of the last pass: ε times the condition number of Σ.
    pub fn rounding(&self) -> f64 {
        let Normal {
            covariance,
            precision,
            ..
        } = &self.normal;
        (f64::EPSILON * covariance.norm_1() * precision.norm_max()).min(1e-6)
    }

    /// Takes the filled table and C/√n to the next state. Returns the largest change in C/n.
    pub fn pass(&mut self, table: &Table, spread: &[f64], image: &mut [f64]) -> Result<f64> {
        let (n, p) = table.shape();
        let root_n = Real::sqrt(n as f64);
        let (mean, mut covariance) = moments(table)?;
        add_scaled(covariance.as_mut_slice(), 1.0 / root_n, spread);
        (covariance.as_mut_slice().iter_mut()).for_each(|x| *x *= 1.0 - self.shrinkage);
        (0..p).for_each(|j| covariance[(j, j)] += self.shrinkage * self.variance);
        mirror_lower(covariance.view_mut());
        self.normal = Normal {
            mean,
            precision: invert(&covariance)?,
            covariance,
        };
        let (fills, new_spread) = image.split_at_mut(table.gap_count());
        let sums = self.normal.condition(table, fills)?;
        new_spread.fill(0.0);
        let c = self.normal.conditional_covariance(sums)?;
        for j in 0..p {
            add_scaled(&mut new_spread[j * p..][j..p], 1.0 / root_n, &c.col(j)[j..]);
        }
        let changes = (spread.iter().zip(new_spread)).map(|(old, new)| (*new - old).abs());
        Ok(changes.fold(0.0, f64::max) / (root_n * self.variance))
    }
}

/// The mean of the filled table, and the lower triangle of its covariance. The table was centred
/// by its observed cells, so nothing cancels.
fn moments(table: &Table) -> Result<(Vec<f64>, Mat<f64>)> {
    let ((n, p), height) = (table.shape(), table.run_height().max(256));
    let ones = vec![1.0; height];
    let add = |rows: Range<usize>, totals: MatMut<'_, f64>| {
        let (mut products, mut sums) = totals.split_cols(p);
        for top in rows.clone().step_by(height) {
            let (z, share) = (
                table.rows.cols(top..rows.end.min(top + height)),
                1.0 / n as f64,
            );
            matrix_vector_add(sums.col_mut(0), share, z, &ones[..z.ncols()]);
            multiply_add_lower(products.reborrow(), share, z, z.t());
        }
    };
    let mut totals = sum_over_rows(n, (p, p + 1), &add)?.into_vec();
    let mean = totals.split_off(p * p);
    let mut covariance = Mat::from_col_major(totals, p, p);
    for j in 0..p {
        add_scaled(&mut covariance.col_mut(j)[j..], -mean[j], &mean[j..]);
    }
    Ok((mean, covariance))
}

/// Lower triangles of sums over rows, from which C follows.
pub(super) struct Sums {
    /// Of Pₘₘ⁻¹, over the rows with few gaps.
    of_gaps: Mat<f64>,
    /// Of Σₒₒ⁻¹, over the others, and their number.
    of_observed: Mat<f64>,
    sparse_rows: usize,
}

impl Sums {
    fn new(p: usize) -> Result<Self> {
        Ok(Self {
            of_gaps: matrix(p, p)?,
            of_observed: matrix(p, p)?,
            sparse_rows: 0,
        })
    }

    fn add(&mut self, other: &Self) {
        add_scaled(self.of_gaps.as_mut_slice(), 1.0, other.of_gaps.as_slice());
        if other.sparse_rows > 0 {
            let sum = self.of_observed.as_mut_slice();
            add_scaled(sum, 1.0, other.of_observed.as_slice());
            self.sparse_rows += other.sparse_rows;
        }
    }
}

impl Normal {
    /// Writes the conditional mean of each gap to `fills`. The table's own can be anything finite.
    pub fn condition(&self, table: &Table, fills: &mut [f64]) -> Result<Sums> {
        let (n, p) = table.shape();
        let work = cubic_work(table).saturating_add(table.work(4));
        // Each part has sums of its own, which must not outweigh its work or fill the memory.
        let parts = (work >> 20).clamp(1, ((1 << 20) / (p * p)).clamp(2, 32));
        let mut sums = (0..parts)
            .map(|_| Sums::new(p))
            .collect::<Result<Vec<_>>>()?;
        let runs = table.gaps.runs(n.div_ceil(parts).max(1), fills);
        threads::try_for_each(work, runs.zip(&mut sums), |((rows, fills), sums)| {
            f64::dispatch(Conditioning {
                normal: self,
                table,
                rows,
                fills,
                sums,
            })
        })?;
        let mut total = sums.remove(0);
        sums.iter().for_each(|part| total.add(part));
        Ok(total)
    }

    /// The lower triangle of C.
    fn conditional_covariance(&self, mut sums: Sums) -> Result<Mat<f64>> {
        if sums.sparse_rows > 0 {
            let (p, sigma) = (self.mean.len(), &self.covariance);
            let mut half = matrix(p, p)?;
            mirror_lower(sums.of_observed.view_mut());
            multiply(half.view_mut(), sums.of_observed.view(), sigma.view());
            let count = sums.sparse_rows as f64;
            (0..p).for_each(|j| half[(j, j)] -= count);
            multiply_add(sums.of_gaps.view_mut(), -1.0, sigma.view(), half.view());
        }
        Ok(sums.of_gaps)
    }
}

/// The expectation step on some rows.
struct Conditioning<'a> {
    normal: &'a Normal,
    table: &'a Table,
    rows: Range<usize>,
    fills: &'a mut [f64],
    sums: &'a mut Sums,
}

impl Kernel<f64> for Conditioning<'_> {
    type Output = Result;

    #[inline(always)]
    fn run<V: Lanes<f64>>(mut self) -> Result {
        let (Normal { mean, .. }, table) = (self.normal, self.table);
        let p = mean.len();
        let mut row = Row {
            z: vec![0.0; p],
            work: vec![0.0; p],
            observed: Vec::new(),
            inverse: Inverse::new(p / 2 + SLACK)?,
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
            if gaps.len() <= p / 2 + SLACK {
                row.with_few_gaps::<V>(self.normal, gaps, is_new, fills)?;
                row.add_inverse(gaps, &mut self.sums.of_gaps);
            } else {
                row.with_many_gaps::<V>(self.normal, gaps, is_new, fills)?;
                row.add_inverse(&row.observed, &mut self.sums.of_observed);
                self.sums.sparse_rows += 1;
            }
        }
        Ok(())
    }
}

/// How many gaps beyond half a row still count as few. That way rounds less.
const SLACK: usize = 8;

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
            let mut gaps = gaps.iter().peekable();
            let observed = (0..self.z.len() as u32).filter(|j| gaps.next_if_eq(&j).is_none());
            self.observed.clear();
            self.observed.extend(observed);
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
    fn add_inverse(&self, picked: &[u32], sum: &mut Mat<f64>) {
        for (k, &j) in picked.iter().enumerate() {
            let sum = sum.col_mut(j as usize);
            for (&i, x) in picked[k..].iter().zip(&self.inverse.col(k)[k..]) {
                sum[i as usize] += x;
            }
        }
    }
}
