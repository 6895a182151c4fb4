//! Telling a small component from rounding error, before anything is divided by it.
//!
//! The *data's* error is that of its entries, and of the sum by which a column that depends on others
//! was made from them. The *solver's* is usually in proportion to the first component. That would
//! hide a component whose columns are in far smaller units, so Jacobi's method then takes over: its
//! error along an axis v is in proportion to the axis's *reach*, Σ |vⱼ|·(deviation of column j).

use core_mat::Real;

use super::columns::Columns;
use super::model::{Axes, Parts};

/// The singular value that rounding can leave where there is none, after an SVD in `f64`.
pub(crate) fn noise_of_svd(largest: f64, (rows, cols): (usize, usize)) -> f64 {
    8.0 * largest * Real::sqrt(rows.max(cols) as f64) * f64::EPSILON
}

/// These take the `noise` to be a solver's usual one, in proportion to the first deviation.
impl<T: Real> Axes<T> {
    /// Whether a kept component is lost in the noise, and some columns are so small that Jacobi's method
    /// would find a component of theirs with many more digits.
    pub fn call_for_jacobi(&self, columns: &Columns) -> bool {
        // The last axes are those of the constant columns.
        let mut varying = columns.deviations.iter().filter(|&&length| length > 0.0);
        let count = self.loadings.ncols().min(varying.clone().count());
        // An axis errs by the noise over its deviation, and so seems to draw on the large columns'
        // rounding errors.
        let mistaken = Real::sqrt(T::EPSILON.to_f64() * self.noise * self.deviations[0]);
        self.deviations[..count]
            .last()
            .is_some_and(|&last| last <= mistaken.max(16.0 * self.noise))
            && varying.any(|length| length * length < self.noise * self.deviations[0])
    }

    /// The same axes with the noise of Jacobi's method: the first deviation that is within its error,
    /// or else the least whose square keeps its digits.
    pub fn judged_by_reach(self, columns: &Columns) -> Self {
        let precision = self.noise / self.deviations[0];
        let is_noise = |&k: &usize| self.deviations[k] <= precision * self.reach(k, columns);
        let first = (0..self.loadings.ncols()).find(is_noise);
        let noise = first.map_or(Real::sqrt(f64::TINY), |k| self.deviations[k]);
        Self { noise, ..self }
    }

    fn reach(&self, k: usize, columns: &Columns) -> f64 {
        let terms = self.loadings.col(k).iter().zip(&columns.deviations);
        terms.map(|(v, length)| v.abs().to_f64() * length).sum()
    }
}

impl<T: Real> Parts<T> {
    /// The mean and the deviation of column `j`, after any scaling. A constant column counts as zeros,
    /// since its entries all err alike.
    pub fn size_of_column(&self, j: usize) -> (f64, f64) {
        let scale = self.scale.as_ref().map_or(1.0, |scale| scale[j].to_f64());
        match self.column_deviations[j] {
            0.0 => (0.0, 0.0),
            deviation => (self.mean[j].to_f64() / scale, deviation),
        }
    }

    /// The first kept component that is only rounding error, the solver's or the data's.
    pub fn first_rounding(&self) -> Option<usize> {
        // Most components stand clear of the most that rounding can give to any axis.
        let p = self.mean.len();
        let sizes = (0..p).map(|j| self.size_of_column(j));
        let largest = sizes.fold(0.0, |most, (mean, deviation)| {
            Real::max(most, mean.abs() + deviation)
        });
        let clear = (2.0 * p as f64 * self.epsilon * largest).max(self.noise);
        (0..self.loadings.ncols()).find(|&k| self.deviations[k] <= clear && self.is_rounding(k))
    }

    /// Whether component `k` is only rounding error, the solver's or the data's.
    ///
    /// If its score Σ vⱼ·xⱼ is meant to be constant, some such sum was formed to make it so. Each
    /// term is then off by up to ε of itself, and all in one direction if a row was divided by its
    /// total or had its mean taken off. Each addition is off by up to ε/2 of the sum so far, but by
    /// no more than the term, and those errors have no common sign.
    pub fn is_rounding(&self, k: usize) -> bool {
        let deviation = self.deviations[k];
        if deviation <= self.noise {
            return true;
        }
        // The errors of the terms, the squares of those of the additions, and the sum so far as its
        // mean and the most that it varies: all as shares of the deviation.
        let (mut of_terms, mut of_additions, mut mean, mut spread) = (0.0, 0.0, 0.0, 0.0);
        for (j, v) in self.loadings.col(k).iter().map(|v| v.to_f64()).enumerate() {
            let (own_mean, own_spread) = self.size_of_column(j);
            let (own_mean, own_spread) =
                (v * own_mean / deviation, v.abs() * own_spread / deviation);
            let term = own_mean.abs().max(own_spread);
            let addition = term.min(0.5 * self.epsilon * (Real::abs(mean) + spread));
            of_terms += self.epsilon * term;
            of_additions += addition * addition;
            (mean, spread) = (mean + own_mean, spread + own_spread);
        }
        of_terms + Real::sqrt(of_additions) >= 1.0
    }
}
