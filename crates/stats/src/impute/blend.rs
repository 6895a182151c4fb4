//! A weighted mean of the [experts'](super::experts) guesses, with weights from held-out cells.
//!
//! With E the experts' errors on some cells, the weights θ are at least 0, sum to 1, and minimize
//!
//! ```text
//! ‖E·θ‖² + λ·σ²·‖θ − θ₀‖²
//! ```
//!
//! where σ² is the mean squared error of the best expert. For all the columns together θ₀ is a fixed
//! guess, and for each column it is the weights of all. So a column goes its own way only as far as
//! its cells give it reason to.

use alloc::vec::Vec;

use core_mat::Real;

use super::Result;
use super::experts::{BASE, Experts, GUESSES, Opinion};
use super::fit::{Fit, Report};
use super::folds::Hidden;
use super::memory::{list, repeated, zeros};
use super::table::Table;
use crate::numbers::position_of_largest;

type Shares = [f64; GUESSES];

/// A hidden cell, and the experts' errors on it.
type Cell<'a> = (&'a Hidden, Opinion);

/// The fixed θ₀: half linear, and half kriged.
const PRIOR: Shares = [0.15, 0.2, 0.1, 0.05, 0.0, 0.3, 0.1, 0.1];

/// λ for all the columns together, and for each.
const PULL_OF_PRIOR: f64 = 4.0;
const PULL_OF_ALL: f64 = 30.0;

/// The parts into which the hidden cells are cut, to judge each by weights from the others.
const PARTS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Blend {
    pub experts: Experts,
    pub weights: Weights,
}

impl Blend {
    /// Fits the experts to the `table`, going on from the Gaussian `fit`.
    pub fn fit(
        table: &mut Table,
        mut fit: Fit,
        weights: Weights,
        report: Report<'_>,
    ) -> Result<Self> {
        let mut experts = Experts::fit(table, &mut fit, &|_| true, report)?;
        experts.refine(table, report)?;
        Ok(Self { experts, weights })
    }

    /// Writes the fills of each row of the table.
    pub fn fill(&self, table: &Table, fills: &mut [f64], report: Report<'_>) -> Result {
        let verdict = |j, opinion| self.weights.verdict(j, &opinion);
        self.experts
            .consult(table, &|_| true, &verdict, fills, report)
    }
}

/// For each column, the weights of the guesses, and whether an exact value overrules them.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Weights(pub Vec<(Shares, bool)>);

impl Weights {
    /// The weights of `p` columns that these `cells` call for.
    pub fn learn<'a>(p: usize, cells: impl Iterator<Item = &'a Cell<'a>> + Clone) -> Result<Self> {
        let trust = trust_in_exact_values(p, cells.clone())?;
        let mut columns = repeated(Errors::default(), p)?;
        for (cell, opinion) in
            cells.filter(|(cell, opinion)| !trust[cell.col] || opinion.exact.is_none())
        {
            columns[cell.col].add(cell.weight, &opinion.guesses);
        }
        let mut all = Errors::default();
        for column in &columns {
            // Without this, the columns that nothing predicts would set the weights of all.
            all.include(column, 1.0 / Real::sqrt(column.least() + 1e-4));
        }
        let pooled = all.best_shares(PRIOR, PULL_OF_PRIOR);
        let shares = columns
            .iter()
            .map(|column| column.best_shares(pooled, PULL_OF_ALL));
        Ok(Self(list(shares.zip(trust))?))
    }

    /// Whether a gap in column `j` takes its exact value.
    pub fn is_exact(&self, j: usize, opinion: &Opinion) -> bool {
        self.0[j].1 && opinion.exact.is_some()
    }

    fn verdict(&self, j: usize, opinion: &Opinion) -> f64 {
        match (self.0[j], opinion.exact) {
            ((_, true), Some(exact)) => exact,
            ((shares, _), _) => {
                let base = opinion.guesses[BASE];
                let changes = shares
                    .iter()
                    .zip(opinion.guesses)
                    .map(|(w, x)| w * (x - base));
                base + changes.sum::<f64>()
            }
        }
    }
}

/// The blend's error on each of the `cells`, with weights that were not learnt from its row.
pub(super) fn held_out_errors(p: usize, cells: &[Cell<'_>]) -> Result<Vec<f64>> {
    let mut errors = zeros(cells.len())?;
    for part in 0..PARTS {
        let is_in_part = |cell: &Cell<'_>| cell.0.row % PARTS == part;
        let weights = Weights::learn(p, cells.iter().filter(|cell| !is_in_part(cell)))?;
        for (error, cell) in errors
            .iter_mut()
            .zip(cells)
            .filter(|(_, cell)| is_in_part(cell))
        {
            *error = weights.verdict(cell.0.col, &cell.1);
        }
    }
    Ok(errors)
}

/// For each column, whether the exact values proved far better than the base, or right to rounding.
/// A column that had none goes by all the others.
fn trust_in_exact_values<'a>(
    p: usize,
    cells: impl Iterator<Item = &'a Cell<'a>>,
) -> Result<Vec<bool>> {
    let mut margins = zeros(p)?;
    for (cell, opinion) in cells {
        if let (Some(exact), base) = (opinion.exact, opinion.guesses[BASE]) {
            margins[cell.col] += cell.weight * (0.25 * base * base + 1e-8 - exact * exact);
        }
    }
    let all: f64 = margins.iter().sum();
    list(margins.iter().map(|&margin| {
        if margin == 0.0 {
            all >= 0.0
        } else {
            margin > 0.0
        }
    }))
}

/// EᵀE for weighted cells, with the sum of their weights and of the squares of those.
#[derive(Clone, Copy, Default)]
struct Errors {
    products: [Shares; GUESSES],
    weight: f64,
    squared_weights: f64,
}

impl Errors {
    fn add(&mut self, weight: f64, errors: &Shares) {
        for (products, a) in self.products.iter_mut().zip(errors) {
            (products.iter_mut().zip(errors)).for_each(|(product, b)| *product += weight * a * b);
        }
        self.weight += weight;
        self.squared_weights += weight * weight;
    }

    /// Adds the cells of `other`, with their squared errors times `factor`.
    fn include(&mut self, other: &Self, factor: f64) {
        let pairs =
            (self.products.as_flattened_mut().iter_mut()).zip(other.products.as_flattened());
        pairs.for_each(|(sum, product)| *sum += factor * product);
        self.weight += other.weight;
        self.squared_weights += other.squared_weights;
    }

    /// σ², or 0 if there is no cell.
    fn least(&self) -> f64 {
        let least = (0..GUESSES)
            .map(|k| self.products[k][k])
            .fold(f64::INFINITY, f64::min);
        if self.weight > 0.0 {
            least / self.weight
        } else {
            0.0
        }
    }

    /// θ, given θ₀ and λ. Each step moves weight from the expert that does most harm to the one
    /// that does most good, as far as that pays.
    fn best_shares(&self, prior: Shares, lambda: f64) -> Shares {
        // λ counts cells of typical weight.
        let penalty = lambda * self.least() * self.squared_weights / self.weight;
        let (g, mut theta) = (&self.products, prior);
        for _ in 0..200 {
            let slopes: Shares = core::array::from_fn(|k| {
                let fit: f64 = g[k].iter().zip(theta).map(|(g, w)| g * w).sum();
                fit + penalty * (theta[k] - prior[k])
            });
            let held = |(&slope, w): (&f64, f64)| if w > 0.0 { slope } else { f64::MIN };
            let from = position_of_largest(slopes.iter().zip(theta).map(held));
            let to = position_of_largest(slopes.map(|slope| -slope));
            let curvature = g[from][from] + g[to][to] - 2.0 * g[from][to] + 2.0 * penalty;
            let step = (slopes[from] - slopes[to]) / curvature;
            if step.is_nan() || step < 1e-9 {
                break;
            }
            let step = step.min(theta[from]);
            theta[from] -= step;
            theta[to] += step;
        }
        theta
    }
}
