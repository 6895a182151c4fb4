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

use core_mat::compensated::exact_sum;
use core_mat::{ColumnMap, Entries, MappedMat, Mat, MatRef, Real, kernels};
use decomp::tall;

use super::fit::Job;
use super::moments::{Moments, Products};
use super::weights::Weights;
use super::{Pca, PcaOptions, gram, svd};
use crate::error::check_finite;
use crate::numbers::{converted, copied, filled, finite, granted, listed, matrix};
use crate::{Error, tuning};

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
        let ((n, p), data) = (x.shape(), Entries::Dense(x));
        let weights = &Weights::new(weights, n)?;
        if weights.rows == 0 {
            check_finite(data)?;
            return self.try_clone();
        }
        let is_tall = p > 0 && n >= (4 * p).max(tuning::get().quick_factor_rows);
        let products = if is_tall {
            Products::Double
        } else {
            Products::None
        };
        let moments = Moments::of(x, weights, Pca::options(), products)?;
        let (mut by, mut quick) = (moments.centring, None);
        // A column whose squares underflowed seems constant, and may yet be scaled up.
        let is_seen = |j| moments.squares[j] > 0.0 || (1..n).all(|i| x[(i, j)] == x[(0, j)]);
        if is_tall && (0..p).all(is_seen) {
            let accuracy = gram::accuracy::<f64>(p, products);
            quick = tall::gram_factor(weights.view(data, &by), moments.products, accuracy)?;
        }
        let mut added = Self {
            rows: weights.rows as u64,
            weight: weights.total,
            mean: listed((0..p).map(|j| by.mean(j)))?,
            factor: quick.unwrap_or(Mat::zeros(0, p)),
        };
        by.after = listed(
            by.before
                .iter()
                .map(|before| Real::sqrt(weights.unit) / before),
        )?;
        (0..p).for_each(|j| kernels::scale(added.factor.col_mut(j), by.after[j]));
        let unfactored = if added.factor.nrows() == 0 {
            0..n
        } else {
            0..0
        };
        self.joined(&added, weights.view(data, &by).rows(unfactored))
    }

    /// The summary of these rows and those of `other`.
    pub fn merged(&self, other: &Self) -> Result<Self, Error> {
        match (self.rows, other.rows) {
            (_, 0) => self.try_clone(),
            (0, _) => other.try_clone(),
            _ => {
                let map = granted(ColumnMap::try_identity(self.factor.ncols()))?;
                self.joined(
                    other,
                    MappedMat::new(Entries::Dense(other.factor.rows(..0)), &map),
                )
            }
        }
    }

    /// Joins `other`, whose factor need not be triangular, and lacks these centred `rows`.
    fn joined<T: Real>(&self, other: &Self, rows: MappedMat<'_, T, f64>) -> Result<Self, Error> {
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
        let factor = tall::qr_factor(rows, &below, None)?;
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
        let rows = match options.center {
            true => converted(self.factor.view())?,
            false => self.about(&filled((0.0, 0.0), p)?)?,
        };
        let (weights, mut z) = (&Weights::new(None, rows.nrows())?, matrix(rows.nrows(), p)?);
        let about_zero = Pca::options().center(false).scale(options.scale);
        let moments = Moments::of(rows.view(), weights, about_zero, Products::None)?;
        let (mut columns, _) = moments.into_columns(job.sample.denominator(), options.scale)?;
        MappedMat::new(Entries::Dense(rows.view()), &columns.by).write(z.view_mut());
        let axes = svd::of_rows(job, z.view(), &columns)?;
        if options.center {
            (0..p).for_each(|j| columns.by.standardize(j, self.mean[j], 1.0));
        }
        Pca::new(options, job.sample, columns, axes)
    }
}

/// a − b, for numbers in two parts.
fn difference(a: (f64, f64), b: (f64, f64)) -> f64 {
    (a.0 - b.0) + (a.1 - b.1)
}
