//! Expectation-maximization for rows from a normal distribution with a shrunk covariance.
//!
//! From a mean μ and a covariance Σ, one pass fills each row with its conditional mean. With Z the
//! filled table, centred, and C the sum of the rows' conditional covariances,
//!
//! ```text
//! S = (ZᵀZ + C)/n,    Σ ← (1 − a)·S + a·I
//! ```
//!
//! With P = Σ⁻¹, and d the Mahalanobis distance of a row's observed cells, no pass raises
//!
//! ```text
//! (1 − a)·mean (log det Σₒₒ + d²) + a·(log det Σ + trace P)
//! ```
//!
//! EM is slow where much is missing, so it is put in the form that accelerates best:
//!
//! - The iteration is on μ and L, where Σ = L·Lᵀ. The best observed columns come first, so L is
//!   linear in the slopes of the others on them, which are what moves slowly.
//! - Steps are measured after whitening, as L⁻¹·Δμ and L⁻¹·ΔL. That is the Fisher metric, in which
//!   the Jacobian of EM is symmetric.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, multiply_lower_triangular, scale};
use core_mat::{ColumnMap, Entries, MappedMat, Mat, MatMut, Real, threads};
use decomp::{Factors, Monitor, Triangle};

use super::fit::{Objective, Step};
use super::inverse::{factor, invert_factored};
use super::memory::{copy, list, matrix, zeros};
use super::normal::{Normal, inversion_work};
use super::table::Table;
use super::{Error, Result};
use crate::numbers::granted;
use crate::pca::sums_of;

/// The most columns. A pass then takes seconds, and the memory is over 2 GB.
const MOST_COLUMNS: usize = 4096;

/// The state is μ and the lower triangle of L, and then the running sum of their whitened steps.
pub(super) struct Gaussian {
    pub shrinkage: f64,
    /// The columns' mean variance.
    variance: f64,
    /// The model of the latest pass, the fills that it gave, and those before.
    pub normal: Normal,
    pub fills: Vec<f64>,
    pub old_fills: Vec<f64>,
    /// The mean and the lower triangle of S that go with the fills.
    moments: (Vec<f64>, Mat<f64>),
}

/// The work of a pass, in multiply-adds at the speed of small inverses.
pub(super) fn pass_work(table: &Table) -> usize {
    let (n, p) = table.shape();
    inversion_work(table).saturating_add(threads::work([p + n / 16, p, p]))
}

impl Gaussian {
    /// Starts from these `fills`, as if they were observed.
    pub fn new(table: &mut Table, fills: Vec<f64>) -> Result<Self> {
        let (cols, most) = (table.shape().1, MOST_COLUMNS);
        if cols > most {
            return Err(Error::TooWide { cols, most });
        }
        table.set_fills(&fills);
        let variances = table.columns.iter().map(|c| c.spread * c.spread);
        Ok(Self {
            shrinkage: 1.0,
            variance: variances.sum::<f64>() / cols as f64,
            normal: Normal {
                mean: Vec::new(),
                covariance: Mat::zeros(0, 0),
                precision: Mat::zeros(0, 0),
            },
            old_fills: zeros(fills.len())?,
            fills,
            moments: moments(table)?,
        })
    }

    /// Sets the shrinkage, and returns the state to go on from.
    pub fn shrink_by(&mut self, shrinkage: f64) -> Result<Vec<f64>> {
        self.shrinkage = shrinkage;
        let p = self.moments.0.len();
        let mut state = zeros(p * (p + 3))?;
        pack(&self.moments.0, &factor(self.shrunk()?)?, &mut state);
        Ok(state)
    }

    /// About how far rounding moved the fills of the last pass: ε times the condition number of Σ.
    pub fn rounding(&self) -> f64 {
        let condition = self.normal.covariance.norm_1() * self.normal.precision.norm_max();
        (f64::EPSILON * condition).min(1e-6)
    }

    /// Takes the `state` to its `image`. The drift is the largest change in μ or L.
    pub fn pass(&mut self, table: &mut Table, state: &[f64], image: &mut [f64]) -> Result<Step> {
        let (old, old_steps) = state.split_at(state.len() / 2);
        let (new, steps) = image.split_at_mut(old.len());
        let (l, log_determinant) = self.adopt(old)?;
        let objective = Some(self.refill(table, log_determinant)?);
        pack(&self.moments.0, &factor(self.shrunk()?)?, new);

        steps.copy_from_slice(new);
        add_scaled(steps, -1.0, old);
        let largest = steps.iter().fold(0.0, |most, x| x.abs().max(most));
        whiten(&l, steps)?;
        add_scaled(steps, 1.0, old_steps);
        let drift = largest / Real::sqrt(self.variance);
        Ok(Step { drift, objective })
    }

    /// Makes the model that of the `packed` μ and L, and returns L and log det Σ.
    fn adopt(&mut self, packed: &[f64]) -> Result<(Mat<f64>, f64)> {
        let p = self.moments.0.len();
        let (mean, l) = unpack(packed, p)?;
        if !(0..p).all(|j| l[(j, j)] > 0.0) {
            return Err(Error::SingularCovariance);
        }
        let (mut covariance, mut precision) = (matrix(p, p)?, matrix(p, p)?);
        multiply_lower_triangular(covariance.view_mut(), l.view(), l.t());
        let log_determinant = invert_factored(&l, precision.view_mut())?;
        self.normal = Normal {
            mean,
            covariance,
            precision,
        };
        Ok((l, log_determinant))
    }

    /// Brings the fills and the moments up to date with the model, and judges that, given
    /// log det Σ.
    fn refill(&mut self, table: &mut Table, log_determinant: f64) -> Result<Objective> {
        core::mem::swap(&mut self.fills, &mut self.old_fills);
        let sums = self.normal.condition(table, &mut self.fills)?;
        table.set_fills(&self.fills);
        self.moments = moments(table)?;

        let ((n, p), a) = (table.shape(), self.shrinkage);
        let misfit = sums.observed_log_determinants(n, log_determinant) / n as f64
            + self.mean_squared_distance();
        let trace: f64 = (0..p).map(|j| self.normal.precision[(j, j)]).sum();
        let objective = Objective {
            value: (1.0 - a) * misfit + a * (log_determinant + self.variance * trace),
            // Far less than one row weighs, but more than rounding.
            slack: 0.1 / n as f64 + 8.0 * f64::EPSILON * self.normal.covariance.norm_1() * trace,
        };

        let c = self.normal.conditional_covariance(sums)?;
        add_scaled(self.moments.1.as_mut_slice(), 1.0 / n as f64, c.as_slice());
        Ok(objective)
    }

    /// The mean of d², from the moments of the filled table. A conditional mean adds nothing to d.
    fn mean_squared_distance(&self) -> f64 {
        let ((mean, s), normal) = (&self.moments, &self.normal);
        let shift = |j: usize| mean[j] - normal.mean[j];
        let term = |i, j| normal.precision[(i, j)] * (s[(i, j)] + shift(i) * shift(j));
        let below = |j| (j + 1..mean.len()).map(|i| term(i, j)).sum::<f64>();
        (0..mean.len()).map(|j| term(j, j) + 2.0 * below(j)).sum()
    }

    /// The lower triangle of the next Σ.
    fn shrunk(&self) -> Result<Mat<f64>> {
        let mut sigma = copy(self.moments.1.view())?;
        scale(sigma.as_mut_slice(), 1.0 - self.shrinkage);
        (0..sigma.nrows()).for_each(|j| sigma[(j, j)] += self.shrinkage * self.variance);
        Ok(sigma)
    }
}

/// Writes the `mean`, and then the lower triangle of `l`.
fn pack(mean: &[f64], l: &Mat<f64>, packed: &mut [f64]) {
    let lower = (0..mean.len()).map(|j| &l.col(j)[j..]);
    let mut at = 0;
    for run in [mean].into_iter().chain(lower) {
        packed[at..][..run.len()].copy_from_slice(run);
        at += run.len();
    }
}

fn unpack(packed: &[f64], p: usize) -> Result<(Vec<f64>, Mat<f64>)> {
    let ((mean, mut lower), mut l) = (packed.split_at(p), matrix(p, p)?);
    for j in 0..p {
        l.col_mut(j)[j..].copy_from_slice(&lower[..p - j]);
        lower = &lower[p - j..];
    }
    Ok((list(mean.iter().copied())?, l))
}

/// Rewrites a packed step so that its Euclidean norm is its length in the Fisher metric.
fn whiten(l: &Mat<f64>, step: &mut [f64]) -> Result {
    let (p, l) = (l.nrows(), Factors::triangular(l, Triangle::Lower)?);
    let (mut of_mean, mut of_l) = unpack(step, p)?;
    for change in [MatMut::from_col_major(&mut of_mean, p, 1), of_l.view_mut()] {
        l.solve_in_place(change)
            .or(Err(Error::SingularCovariance))?;
    }
    (0..p).for_each(|j| of_l[(j, j)] *= core::f64::consts::SQRT_2);
    pack(&of_mean, &of_l, step);
    Ok(())
}

/// The mean of the filled table, and the lower triangle of its covariance. The table was centred
/// by its observed cells, so nothing cancels.
fn moments(table: &Table) -> Result<(Vec<f64>, Mat<f64>)> {
    let (n, p) = table.shape();
    let unchanged = granted(ColumnMap::<f64>::try_identity(p))?;
    let z = MappedMat::new(Entries::Dense(table.rows.t()), &unchanged);
    let (mut covariance, mut mean) = sums_of(z, p, Monitor::default())?;
    scale(covariance.as_mut_slice(), 1.0 / n as f64);
    scale(&mut mean, 1.0 / n as f64);
    for j in 0..p {
        add_scaled(&mut covariance.col_mut(j)[j..], -mean[j], &mean[j..]);
    }
    Ok((mean, covariance))
}
