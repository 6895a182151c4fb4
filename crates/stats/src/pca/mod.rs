//! Principal component analysis: the directions in which the data varies most.
//!
//! With X centred, and perhaps scaled, X = U·Σ·Vᵀ. The columns of V are the *loadings*, X·V are
//! the *scores*, and σ²/(n − 1) are the variances of the scores.
//!
//! | To | See |
//! |---|---|
//! | see the data centred and weighted, without copying it | `weights` |
//! | find the means and the scaling | `moments`, `sparse`, `columns` |
//! | find the axes | `fit`: by the definition in `svd`, or by the shortcuts `truncated` and `gram` |
//! | tell them from rounding error | `noise` |
//! | find them from other than a table | `accumulator`, `summary`, `covariance`, `parted` |
//! | use a model | `transform`, `diagnostics`, `limits`, `stored` |

mod accumulator;
mod columns;
mod covariance;
mod diagnostics;
mod fit;
mod gram;
mod keep;
mod limits;
mod model;
mod moments;
mod noise;
mod options;
#[cfg(feature = "rand")]
mod parted;
mod sparse;
#[cfg(feature = "serde")]
mod stored;
pub(crate) mod summary;
mod svd;
mod transform;
#[cfg(feature = "rand")]
mod truncated;
mod weights;

use alloc::vec::Vec;

use core_mat::kernels::norm;
use core_mat::{ColumnMap, MatRef, Real};

pub use self::accumulator::Accumulator;
pub use self::covariance::{correlation, covariance};
pub use self::keep::Keep;
pub use self::limits::{QLimit, TSquaredLimit};
use self::model::Parts;
#[cfg(feature = "rand")]
pub(crate) use self::moments::sums_of;
pub(crate) use self::noise::noise_of_svd;
pub use self::options::{Divisor, PcaOptions};
#[cfg(feature = "rand")]
pub use self::parted::ColumnSums;
use crate::numbers::{converted, copied};
use crate::{Error, Projection};

/// A fitted principal component analysis.
///
/// ```
/// use stats::{Keep, Mat, Pca};
///
/// let x = Mat::from([[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]]);
/// let pca = Pca::options().keep(Keep::Count(1)).fit(&x)?;
/// assert!(f64::abs(pca.variance()[0] - 101.0) < 1e-12);
///
/// let scores = pca.transform(&x)?;
/// assert!((pca.inverse_transform(&scores)? - &x).norm_max() < 1e-13);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// With the `serde` feature it can be saved. Either scalar type loads what the other saved.
#[derive(Clone, Debug)]
pub struct Pca<T: Real = f64> {
    parts: Parts<T>,
    /// Along every axis that is known, the kept ones first.
    variance: Vec<T>,
    total_variance: T,
    variance_ratio: Vec<T>,
    cumulative_variance_ratio: Vec<T>,
    standard_deviation: Vec<T>,
    /// What is done to a row before it meets the loadings.
    standardizer: ColumnMap<T>,
    /// The first kept component that cannot be divided by.
    first_empty: Option<usize>,
}

impl<T: Real> Pca<T> {
    /// The number of rows that were fitted, not counting any of weight zero.
    pub fn nrows(&self) -> u64 {
        self.parts.sample.rows
    }

    /// The number of variables.
    pub fn ncols(&self) -> usize {
        self.parts.loadings.nrows()
    }

    /// The number of components that are kept.
    pub fn components(&self) -> usize {
        self.parts.loadings.ncols()
    }

    /// The variance along each kept component, in descending order. One that is too small for the
    /// type (about 10⁻³⁰⁸, or 10⁻³⁸ in `f32`) loses digits and then rounds to 0. Nothing else is
    /// computed from it, so the standard deviations, shares, scores and T² stay accurate.
    pub fn variance(&self) -> &[T] {
        &self.variance[..self.components()]
    }

    /// The square roots of [`variance`](Self::variance).
    #[doc(alias = "sdev")]
    pub fn standard_deviation(&self) -> &[T] {
        &self.standard_deviation
    }

    /// The singular values of the centred, and perhaps scaled, data: one for each kept component.
    /// They grow with the root of the weights, and are infinite if those are too large for the type.
    pub fn singular_values(&self) -> Vec<T> {
        let root = Real::sqrt(self.parts.sample.denominator());
        let kept = &self.parts.deviations[..self.components()];
        kept.iter().map(|x| T::from_f64(x * root)).collect()
    }

    /// The variances of the components that are not kept, for a scree plot. Their sum is good to
    /// three digits, or as good as an SVD makes it; one that is tiny beside it may have none.
    ///
    /// `None` if they were never computed, which is how a few components of a table with over 500
    /// rows and columns are found quickly. To be sure of them, fit all and call
    /// [`truncated`](Self::truncated).
    pub fn discarded_variance(&self) -> Option<&[T]> {
        let discarded = &self.variance[self.components()..];
        self.parts.complete.then_some(discarded)
    }

    /// The sum of the variances of the columns, after any scaling.
    pub fn total_variance(&self) -> T {
        self.total_variance
    }

    /// Each kept component's share of the variance of *all* the data.
    pub fn variance_ratio(&self) -> &[T] {
        &self.variance_ratio
    }

    /// The running total of [`variance_ratio`](Self::variance_ratio).
    pub fn cumulative_variance_ratio(&self) -> &[T] {
        &self.cumulative_variance_ratio
    }

    /// The principal axes: one row for each variable and one orthonormal column for each
    /// component. The largest entry of each is positive.
    pub fn loadings(&self) -> MatRef<'_, T> {
        self.parts.loadings.view()
    }

    /// What is subtracted from each column: its mean, or zero without centring.
    pub fn mean(&self) -> &[T] {
        &self.parts.mean
    }

    /// What each column is divided by, if the model scales.
    pub fn scale(&self) -> Option<&[T]> {
        self.parts.scale.as_deref()
    }

    /// What each score is divided by, if the model whitens.
    pub fn whitening(&self) -> Option<&[T]> {
        self.parts.whiten.then_some(&self.standard_deviation)
    }

    /// The same model with only its first components.
    ///
    /// ```
    /// use stats::{Keep, Pca};
    ///
    /// let all = Pca::options().fit(&[[0.0, 0.1], [1.0, 0.9], [2.0, 2.1]])?;
    /// assert_eq!(all.truncated(Keep::Variance(0.9))?.components(), 1);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `keep` is invalid, asks for more components than this model kept, or needs variances
    /// that it does not have.
    pub fn truncated(&self, keep: Keep) -> Result<Self, Error> {
        let (parts, available) = (&self.parts, self.components());
        keep.check(available)?;
        let asked = match keep {
            Keep::All => available,
            _ if parts.complete => {
                keep.count::<T>(&parts.deviations, (parts.sample.free_rows(), self.ncols()))?
            }
            _ => keep
                .count_in_leading::<T>(&parts.deviations, norm(&parts.column_deviations))?
                .ok_or(Error::UnknownVariances)?,
        };
        Keep::Count(asked).check(available)?;
        Self::from_parts(Parts {
            loadings: converted(self.loadings().cols(..asked))?,
            mean: copied(&parts.mean)?,
            mean_remainder: copied(&parts.mean_remainder)?,
            scale: parts.scale.as_deref().map(copied).transpose()?,
            column_deviations: copied(&parts.column_deviations)?,
            deviations: copied(&parts.deviations)?,
            ..*parts
        })
    }

    /// The model as one that takes a row at a time and never allocates.
    pub fn projection(&self) -> Projection<'_, T> {
        Projection {
            mean: self.mean(),
            scale: self.scale(),
            loadings: self.loadings(),
            whitening: self.whitening(),
        }
    }
}
