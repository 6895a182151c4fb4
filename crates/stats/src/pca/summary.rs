//! Rows reduced to their mean and the triangular factor R of their deviations from it.
//!
//! RᵀR is the matrix of centred sums of products, but R has lost none of the digits that forming
//! it would. For two sets of rows with weights w₁ and w₂, the joint sums of products are those of
//! each set plus w₁w₂/(w₁ + w₂)·d·dᵀ, where d is the difference of the means (Chan, Golub and
//! LeVeque). So the joint R is that of a stack:
//!
//! ```text
//! the second set's centred rows, or its R
//! √(w₁w₂/(w₁ + w₂))·dᵀ
//! the first set's R
//! ```
//!
//! Means are kept in two parts, so that d is accurate when they dwarf it. A large block gets its R
//! from its sums of products if that proves accurate, which is several times as fast. The benchmark's
//! `program` row pays for that.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real, kernels};
use decomp::internal::Noise;

use super::columns::Columns;
use super::fit::Job;
use super::moments::{Moments, Pass};
use super::standardize::Standardizer;
use super::table::{Data, Table, Weights, WriteRows, converted};
use super::{Pca, PcaOptions, cholesky, svd};
use crate::Error;
use crate::numbers::{copied, exact_sum, filled, finite, listed, matrix};
use crate::tuning;

#[derive(Clone, Debug)]
pub(crate) struct Summary {
    /// The rows that have any weight.
    pub rows: u64,
    pub weight: f64,
    /// Each column's mean, and what rounding left out of it. Empty until there are rows.
    pub mean: Vec<(f64, f64)>,
    /// Upper triangular, with at least min(rows, columns) rows and no more than it has columns.
    pub factor: Mat<f64>,
}

impl Summary {
    pub fn empty(cols: usize) -> Self {
        Self {
            rows: 0,
            weight: 0.0,
            mean: Vec::new(),
            factor: Mat::zeros(0, cols),
        }
    }

    fn try_clone(&self) -> Result<Self, Error> {
        Ok(Self {
            mean: copied(&self.mean)?,
            factor: converted(self.factor.view())?,
            ..*self
        })
    }

    /// The summary of these rows and those of `x`.
    pub fn with_rows<T: Real>(
        &self,
        x: MatRef<'_, T>,
        weights: Option<&[f64]>,
    ) -> Result<Self, Error> {
        let ((n, p), data) = (x.shape(), Data::Dense(x));
        let weights = &Weights::new(weights, n)?;
        if weights.rows == 0 {
            return data.check_finite().and_then(|()| self.try_clone());
        }
        let table = Table { data, weights };
        let tall = n >= (4 * p).max(tuning::get().quick_factor_rows);
        let moments = Moments::of::<T, f64>(table, Pass::new(Pca::options(), tall))?;
        let (mut by, mut quick) = (moments.centring, None);
        // A column whose squares underflowed seems constant, and may yet be scaled up.
        let is_seen = |j| moments.squares[j] > 0.0 || (1..n).all(|i| x[(i, j)] == x[(0, j)]);
        if tall && p > 0 && (0..p).all(is_seen) {
            quick = cholesky::factor::<f64, f64>(moments.products, n)?;
        }
        let root = Real::sqrt(weights.unit);
        by.after = listed(by.before.iter().map(|before| root / before))?;
        if let Some(r) = &mut quick {
            (0..p).for_each(|j| kernels::scale(r.col_mut(j), by.after[j]));
        }
        let unfactored = if quick.is_some() { 0 } else { n };
        let added = Self {
            rows: weights.rows as u64,
            weight: weights.total,
            mean: listed((0..p).map(|j| by.mean(j)))?,
            factor: quick.unwrap_or(Mat::zeros(0, p)),
        };
        let z = table.standardized::<f64>(&by)?;
        self.joined(&added, unfactored, &|first, out| {
            z.write_block((first, 0), out)
        })
    }

    /// The summary of these rows and those of `other`.
    pub fn merged(&self, other: &Self) -> Result<Self, Error> {
        match (self.rows, other.rows) {
            (_, 0) => self.try_clone(),
            (0, _) => other.try_clone(),
            _ => self.joined(other, 0, &|_, _| Ok(())),
        }
    }

    /// Joins `other`, whose factor need not be triangular, and lacks the `count` centred rows that
    /// `rows` writes.
    fn joined(&self, other: &Self, count: usize, rows: WriteRows<'_, f64>) -> Result<Self, Error> {
        let (p, weight) = (self.factor.ncols(), finite(self.weight + other.weight)?);
        // Moving the heavier mean towards the lighter keeps the step, and so its error, small.
        let (heavy, light) = if self.weight >= other.weight {
            (self, other)
        } else {
            (other, self)
        };
        let root = Real::sqrt(light.weight * (heavy.weight / weight));
        let (mut mean, mut between) = (copied(&heavy.mean)?, filled(0.0, p)?);
        for (j, (mean, other)) in mean.iter_mut().zip(&light.mean).enumerate() {
            let difference = difference(*other, *mean);
            between[j] = finite(root * difference)?;
            *mean = exact_sum(mean.0, mean.1 + difference * (light.weight / weight));
        }
        let between = MatRef::from_row_major(&between, 1, p).rows(..usize::from(self.rows > 0));
        let below = [other.factor.view(), between, self.factor.view()];
        let factor = svd::stacked(count, rows, &below, p, Noise::Keep)?;
        finite(factor.norm_max())?;
        Ok(Self {
            rows: self
                .rows
                .checked_add(other.rows)
                .ok_or(decomp::Error::Overflow)?,
            weight,
            mean,
            factor,
        })
    }

    /// Rows whose sums of products are those of the summarized rows about another mean.
    pub fn about(&self, mean: &[(f64, f64)]) -> Result<Mat<f64>, Error> {
        let (height, p) = self.factor.shape();
        let mut rows = matrix(height + 1, p)?;
        rows.view_mut()
            .block_mut(..height, ..)
            .copy_from(self.factor.view());
        for (j, (&own, &other)) in self.mean.iter().zip(mean).enumerate() {
            rows[(height, j)] = finite(Real::sqrt(self.weight) * difference(own, other))?;
        }
        Ok(rows)
    }

    /// The PCA of the rows. R stands in for them, as data that is centred already.
    pub fn fit<T: Real>(&self, options: PcaOptions<'_>) -> Result<Pca<T>, Error> {
        let p = self.factor.ncols();
        let job = Job::new(options, self.rows, self.weight, p)?;
        let mut rows = match options.center {
            true => converted(self.factor.view())?,
            false => self.about(&filled((0.0, 0.0), p)?)?,
        };
        let (mut by, mut squares) = (Standardizer::identity(p)?, filled(0.0, p)?);
        for (j, &(mean, remainder)) in self.mean.iter().enumerate() {
            let column = rows.col_mut(j);
            // The unit must keep the mean in range too.
            let largest = column
                .iter()
                .fold(1e-200 * mean.abs(), |most, x| x.abs().max(most));
            let before = 1.0 / largest.binade();
            column.iter_mut().for_each(|x| *x *= before);
            (by.before[j], squares[j]) = (before, kernels::dot(column, column));
            if options.center {
                (by.shift[j], by.remainder[j]) = (mean * before, remainder * before);
            }
        }
        let columns = Columns::new(by, &squares, job.sample.denominator(), options.scale)?;
        for (j, &after) in columns.by.after.iter().enumerate() {
            kernels::scale(rows.col_mut(j), after);
        }
        let axes = svd::of_rows(job, rows.view(), &columns)?;
        Pca::new(options, job.sample, columns, axes)
    }
}

/// a − b, for numbers in two parts.
fn difference(a: (f64, f64), b: (f64, f64)) -> f64 {
    (a.0 - b.0) + (a.1 - b.1)
}
