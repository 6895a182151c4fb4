//! A few components of a table whose parts lie on other machines, and which is too wide for an
//! [`Accumulator`](super::Accumulator).
//!
//! One pass gives each part's [`ColumnSums`], which merge. They fix Z, the table centred and scaled.
//! The axes are then the leading eigenvectors of ZᵀZ = Σ ZᵢᵀZᵢ, and each part adds its own term to a
//! product with that. So only vectors as long as a row travel, and none as long as a column.

use alloc::vec::Vec;

use core_mat::compensated::exact_sum;
use core_mat::{ColumnMap, Entries, Mat, MatRef, Operator, Real};
use decomp::{TruncatedEigen, TruncatedMethod};

use super::columns::Columns;
use super::fit::Job;
use super::model::Axes;
use super::moments::{Moments, Products};
use super::weights::Weights;
use super::{Keep, Pca, PcaOptions};
use crate::Error;
use crate::error::{check_columns, check_finite};
use crate::numbers::{filled, finite, granted, into_type, listed, matrix};

/// The largest residual that is accepted, as a share of its own variance. The variance errs by about
/// the square of that.
const LARGEST_RESIDUAL: f64 = 1e-5;

/// The mean of each column of some rows, and the length of its deviations from that.
#[derive(Clone, Debug)]
pub struct ColumnSums {
    /// The rows that have any weight.
    pub rows: u64,
    /// The sum of their weights.
    pub weight: f64,
    /// For each column: the mean, what rounding left out of it, and the length.
    pub columns: Vec<[f64; 3]>,
}

// Nothing here is compiled unless it is called.
impl ColumnSums {
    /// Sums the rows of one part.
    ///
    /// # Errors
    /// If an entry is not finite, the weights are invalid, or a length overflows.
    pub fn of<T: Real>(x: MatRef<'_, T>, weights: Option<&[f64]>) -> Result<Self, Error> {
        let weights = &Weights::new(weights, x.nrows())?;
        let mut columns = filled([0.0; 3], x.ncols())?;
        if weights.rows == 0 {
            check_finite(Entries::Dense(x))?;
        } else {
            let found = Moments::of(x, weights, Pca::options(), Products::None)?;
            for (j, column) in columns.iter_mut().enumerate() {
                let (mean, remainder) = found.centring.mean(j);
                let root = Real::sqrt(found.squares[j].max(0.0)) * Real::sqrt(weights.unit);
                *column = [mean, remainder, finite(root / found.centring.before[j])?];
            }
        }
        Ok(Self {
            rows: weights.rows as u64,
            weight: weights.total,
            columns,
        })
    }

    /// The sums of both sets of rows, by the formula in [`summary`](super::summary).
    ///
    /// # Errors
    /// If `other` has other columns, or a length overflows.
    #[inline]
    pub fn merged(self, other: Self) -> Result<Self, Error> {
        check_columns(self.columns.len(), other.columns.len())?;
        let (mut heavy, light) = match self.weight >= other.weight {
            true => (self, other),
            false => (other, self),
        };
        if light.rows == 0 {
            return Ok(heavy);
        }
        let weight = finite(heavy.weight + light.weight)?;
        let root = Real::sqrt(light.weight * (heavy.weight / weight));
        for (a, b) in heavy.columns.iter_mut().zip(&light.columns) {
            let difference = (b[0] - a[0]) + (b[1] - a[1]);
            let (mean, remainder) = exact_sum(a[0], a[1] + difference * (light.weight / weight));
            let length = libm::hypot(libm::hypot(a[2], b[2]), root * difference);
            *a = [mean, remainder, finite(length)?];
        }
        (heavy.rows, heavy.weight) = (heavy.rows.saturating_add(light.rows), weight);
        Ok(heavy)
    }

    /// One part's term of ZᵀZ·V, if these are the sums of all the parts. Any weights in the `options`
    /// are those of the part.
    ///
    /// # Errors
    /// If the shapes differ, or as for [`PcaOptions::fit`].
    pub fn term<T: Real>(
        &self,
        options: PcaOptions<'_>,
        part: MatRef<'_, T>,
        v: MatRef<'_, f64>,
    ) -> Result<Mat<f64>, Error> {
        check_columns(self.columns.len(), part.ncols())?;
        check_columns(self.columns.len(), v.nrows())?;
        let weights = Weights::new(options.weights, part.nrows())?;
        let ((_, columns), mut term) = (self.job(options)?, matrix(v.nrows(), v.ncols())?);
        if weights.rows > 0 {
            let z = weights.view(Entries::Dense(part), &columns.by);
            granted(z.try_apply_gram(term.view_mut(), v).then_some(()))?;
            term.iter_mut().for_each(|x| *x *= weights.unit);
        }
        Ok(term)
    }

    /// Fits a [count](Keep::Count) of components. `gram` adds up each part's [`term`](Self::term).
    ///
    /// # Errors
    /// As for [`PcaOptions::fit`]; or if a variance is too small beside the first to be found from
    /// products with ZᵀZ.
    pub fn fit<T: Real>(
        &self,
        options: PcaOptions<'_>,
        gram: &dyn Operator<f64>,
    ) -> Result<Pca<T>, Error> {
        let Keep::Count(count @ 1..) = options.keep else {
            let (name, range) = ("the components to keep", "a count of at least 1");
            return Err(decomp::Error::InvalidOption { name, range }.into());
        };
        let (job, columns) = self.job(options)?;
        let solver = TruncatedEigen::options().method(TruncatedMethod::Lanczos);
        let found = solver.monitor(options.monitor).compute(gram, count);
        let found = found.map_err(decomp::Error::from)?;
        let rounding = 8.0 * f64::EPSILON * found.values[0];
        let mut pairs = found.values.iter().zip(&found.residuals);
        if pairs.any(|(value, residual)| residual + rounding > LARGEST_RESIDUAL * value) {
            return Err(decomp::Error::Inaccurate.into());
        }
        let axes = Axes {
            deviations: listed(found.values.iter().map(|&x| Real::sqrt(x)))?,
            complete: count == job.available,
            noise: Real::sqrt(rounding),
            loadings: into_type(found.vectors)?,
        };
        Pca::new(options, job.sample, columns, axes)
    }

    /// What is asked, and the map from the table to Z.
    #[inline]
    fn job<'a>(&self, options: PcaOptions<'a>) -> Result<(Job<'a>, Columns), Error> {
        let p = self.columns.len();
        let job = Job::new(options, self.rows, self.weight, p)?;
        let (mut by, mut squares) = (granted(ColumnMap::try_identity(p))?, filled(0.0, p)?);
        for (j, &[mean, remainder, length]) in self.columns.iter().enumerate() {
            let before = 1.0 / mean.abs().max(length).binade();
            (by.before[j], squares[j]) = (before, (length * before) * (length * before));
            if options.center {
                (by.shift[j], by.remainder[j]) = (mean * before, remainder * before);
            } else {
                squares[j] += self.weight * (mean * before) * (mean * before);
            }
        }
        let columns = Columns::new(by, &squares, job.sample.denominator(), options.scale)?;
        Ok((job, columns))
    }
}
