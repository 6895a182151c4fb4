//! The methods that refill from an SVD. They differ in the share dⱼ of each component they keep:
//!
//! ```text
//! fit = Σ dⱼ·σⱼ·uⱼ·vⱼᵀ = Z·V·D·Vᵀ       classic       1           for j < k
//!                                       regularized   1 − ν/σⱼ²   for j < k
//!                                       soft          1 − λ/σⱼ    for σⱼ > λ
//! ```
//!
//! Z is the filled table, standardized. ν estimates the σ² that noise alone would give, so a regularized
//! fit keeps the share of each component that is signal. The SVD changes little between passes, so the last
//! axes and a few steps of subspace iteration usually stand in for it.

use alloc::vec::Vec;

use core_mat::kernels::vector::dot_in;
use core_mat::simd::{Kernel, Lanes};
use core_mat::{Mat, Real, Scalar, threads};

use super::components::Components;
use super::fit::{Objective, Step};
use super::memory::{identity, list, product, repeated, zeros};
use super::subspace::{Factors, Standardized, resized, width_for};
use super::table::Table;
use super::{Method, Result};

/// The shares dⱼ that are above 0, from the leading σ and the `total` of all σ².
fn shares(method: Method, table: &Table, values: &[f64], total: f64) -> Result<Vec<f64>> {
    let (most, lambda, noise) = match method {
        Method::Regularized { rank } => (rank, 0.0, noise(table, rank, values, total)),
        Method::SoftThreshold { lambda, max_rank } => (max_rank.unwrap_or(usize::MAX), lambda, 0.0),
        Method::LowRank { rank } => return repeated(1.0, rank),
        _ => return Ok(Vec::new()),
    };
    let shares = (values.iter().take(most)).map(|s| 1.0 - lambda / s - noise / (s * s));
    list(shares.take_while(|&d| d > 0.0))
}

/// ν: what k components leave, per degree of freedom left, as a σ². It is at most the next σ².
fn noise(table: &Table, k: usize, values: &[f64], total: f64) -> f64 {
    let (n, p) = table.shape();
    let squares = |values: &[f64]| values.iter().map(|s| s * s).sum::<f64>();
    let left = match values.len() == n.min(p) {
        true => squares(&values[k..]),
        false => (total - squares(&values[..k])).max(0.0),
    };
    let free_rows = n - usize::from(table.columns.standardize.center);
    let per_cell = left / ((free_rows - k) as f64 * (p - k) as f64);
    (per_cell * (n as f64 * p as f64) / table.full_rank() as f64).min(values[k] * values[k])
}

/// The most steps of subspace iteration in one pass.
const MOST_STEPS: usize = 12;

pub(super) struct LowRank {
    pub method: Method,
    /// The model of the latest pass. Its axes start the next.
    pub components: Components,
}

impl LowRank {
    pub fn new(table: &Table, method: Method) -> Result<Self> {
        let p = table.shape().1;
        let components = Components {
            mean: zeros(p)?,
            scale: repeated(1.0, p)?,
            axes: Mat::zeros(p, 0),
            shares: Vec::new(),
        };
        Ok(Self { method, components })
    }

    /// Takes the table, which holds `fills`, to the next fills. The drift is how far the fit may be
    /// from that of an exact SVD.
    ///
    /// The axes are refined only until that is small beside the norm of the `last_step`.
    pub fn pass(
        &mut self,
        table: &Table,
        fills: &[f64],
        image: &mut [f64],
        last_step: f64,
        tolerance: f64,
    ) -> Result<Step> {
        let total = self.restandardize(table, fills)?;
        let unit = self.unit(table)?;
        let slack = (0.25 * last_step).min(0.02 * Real::sqrt(total));
        let (factors, drift) = self.factor(table, total, slack.max(tolerance * unit))?;
        self.refill(table, &factors, image)?;
        Ok(Step {
            drift: drift / unit,
            objective: self.objective(table, &factors.values, total),
        })
    }

    /// The Frobenius norm of a change to Z that moves every cell by the least of the columns' standard
    /// deviations.
    fn unit(&self, table: &Table) -> Result<f64> {
        let yardsticks = table.columns.yardsticks()?;
        let smallest = (yardsticks.iter().zip(&self.components.scale))
            .fold(f64::INFINITY, |least, (size, scale)| {
                least.min(size / scale)
            });
        Ok(smallest * Real::sqrt(table.rows.as_slice().len() as f64))
    }

    /// What the plain iteration lowers: the squared error of the fit, with twice the penalty of
    /// soft thresholding. There is no such thing if the scales or the noise follow the fills.
    fn objective(&self, table: &Table, values: &[f64], total: f64) -> Option<Objective> {
        let wanted = table.columns.standardize;
        match self.method {
            Method::SoftThreshold { .. } => {}
            Method::LowRank { .. } if !(wanted.center && wanted.scale) => {}
            _ => return None,
        }
        let kept = values.iter().zip(&self.components.shares);
        let value = total - kept.map(|(s, d)| (s * d) * (s * d)).sum::<f64>();
        // Axes that have not settled overstate it.
        let slack = 0.05 * value.abs() + 1e-12 * total;
        Some(Objective { value, slack })
    }

    /// Moves the means and scales to those of the filled table, if the method does. Returns the
    /// sum of squares that results.
    fn restandardize(&mut self, table: &Table, fills: &[f64]) -> Result<f64> {
        let (n, p) = table.shape();
        let mut sums = repeated((0.0, 0.0), p)?;
        for (&j, fill) in table.gaps.cols.iter().zip(fills) {
            let (sum, squares) = &mut sums[j as usize];
            (*sum, *squares) = (*sum + fill, *squares + fill * fill);
        }
        let wanted = table.columns.standardize;
        let follows = wanted.center && !matches!(self.method, Method::SoftThreshold { .. });
        let Components { mean, scale, .. } = &mut self.components;
        let mut total = 0.0;
        for (j, column) in table.columns.iter().enumerate() {
            let (sum, mut squares) = sums[j];
            squares += column.squares();
            if follows {
                mean[j] = (sum + column.sum()) / n as f64;
                squares -= n as f64 * mean[j] * mean[j];
                if wanted.scale {
                    scale[j] = Real::sqrt(squares / n as f64);
                }
            }
            total += squares / (scale[j] * scale[j]);
        }
        Ok(total)
    }

    /// Updates the axes and their shares, to within `slack` in the Frobenius norm of the fit if a
    /// few steps can. Returns the factors and the error that may be left.
    fn factor(&mut self, table: &Table, total: f64, slack: f64) -> Result<(Factors, f64)> {
        let (method, model) = (self.method, &mut self.components);
        let (mean, scale) = (&model.mean[..], &model.scale[..]);
        let z = Standardized { table, mean, scale };
        let mut rank = match method {
            Method::LowRank { rank } | Method::Regularized { rank } => rank,
            _ => model.shares.len(),
        };
        let mut steps = 0;
        while let Some(width) = width_for(rank, table.shape()) {
            if !(width..=width + 8).contains(&model.axes.ncols()) {
                model.axes = resized(&model.axes, width)?;
            }
            let factors = z.refine(&mut model.axes)?;
            model.shares = shares(method, table, &factors.values, total)?;
            let drift = drift(method, &factors);
            rank = model.shares.len();
            // Every σ so far is kept, so there may be more to find.
            if rank == model.axes.ncols() {
                rank *= 2;
                continue;
            }
            steps += 1;
            // With no component yet, nothing drifts, though σ₁ may still be rising from its random start.
            if (drift <= slack && rank > 0) || steps == MOST_STEPS {
                return Ok((factors, drift));
            }
        }
        // The rank is too near the size of the table for iteration to pay: take the whole SVD.
        let values;
        (values, model.axes) = z.decompose()?;
        model.shares = shares(method, table, &values, total)?;
        let rank = model.shares.len();
        let factors = Factors {
            values,
            scores: z.scores(&resized(&model.axes, rank)?)?,
            rotation: identity(rank)?,
            moves: Vec::new(),
        };
        Ok((factors, 0.0))
    }

    /// Computes the fit in the gaps alone.
    fn refill(&self, table: &Table, factors: &Factors, image: &mut [f64]) -> Result {
        let model = &self.components;
        let loadings = &product(
            factors.rotation.cols(..model.shares.len()),
            model.loadings()?.view(),
        )?;
        let work = threads::work([image.len(), loadings.nrows() + 8, threads::PASS]);
        let runs = table
            .gaps
            .runs(0..table.shape().0, 4 * table.run_height(), image);
        threads::for_each(work, runs, |(rows, fills)| {
            f64::dispatch(Refill {
                table,
                rows,
                scores: &factors.scores,
                loadings,
                mean: &model.mean,
                fills,
            });
        });
        Ok(())
    }
}

/// How much the last step moved the fit. A σ is low while its vector moves, so one that is just
/// under a threshold counts too.
fn drift(method: Method, factors: &Factors) -> f64 {
    let (most, threshold) = match method {
        Method::SoftThreshold { lambda, max_rank } => (max_rank.unwrap_or(usize::MAX), lambda),
        Method::LowRank { rank } | Method::Regularized { rank } => (rank, 0.0),
        _ => (0, 0.0),
    };
    let components = factors.values.iter().zip(&factors.moves).take(most);
    let moves = components.map(|(s, moved)| (s * (1.0 + moved) - threshold).max(0.0) * moved);
    Real::sqrt(moves.map(|x| x * x).sum::<f64>())
}

/// Each gap of some rows, as its row's scores times its column's loadings.
struct Refill<'a> {
    table: &'a Table,
    rows: core::ops::Range<usize>,
    scores: &'a Mat<f64>,
    loadings: &'a Mat<f64>,
    mean: &'a [f64],
    fills: &'a mut [f64],
}

impl Kernel<f64> for Refill<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let mut fills = self.fills.iter_mut();
        for i in self.rows {
            let scores = self.scores.col(i);
            for (&j, fill) in self.table.gaps.of_row(i).iter().zip(&mut fills) {
                let j = j as usize;
                *fill = self.mean[j] + dot_in::<f64, V>(scores, self.loadings.col(j));
            }
        }
    }
}
