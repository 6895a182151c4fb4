//! Principal component analysis: the directions in which the data varies most.
//!
//! With X centred, and perhaps scaled, X = U·Σ·Vᵀ. The columns of V are the *loadings*, X·V are
//! the *scores*, and σ²/(n − 1) are the variances of the scores.

mod fit;
mod moments;
mod standardize;

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::multiply;
use core_mat::{Mat, MatMut, MatRef, Real, precompiled, threads};
use decomp::internal::{matrix, unit_of};

use self::standardize::{Standardizer, block_height};
use crate::{Error, Projection};

/// How many components to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// As many as there are columns, or rows less one if that is fewer. Without centring, the
    /// rows count in full.
    #[default]
    All,
    /// This many.
    Count(usize),
    /// The fewest that together explain this share of the variance, above 0 and at most 1.
    Variance(f64),
}

/// The settings of a PCA, from [`Pca::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PcaOptions {
    center: bool,
    scale: bool,
    keep: Keep,
}

impl PcaOptions {
    /// Whether to subtract each column's mean. On by default.
    pub fn center(self, center: bool) -> Self {
        Self { center, ..self }
    }

    /// Whether to divide each column by its standard deviation, so that units do not matter. Off
    /// by default. Without centring, the divisor is √(Σx²/(n − 1)).
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// How many components to keep.
    pub fn keep(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    /// Fits the model to the rows of `x`.
    ///
    /// Each kept variance is within 10⁻⁹ of itself (in `f32`, 10⁻⁶), or else as accurate as an SVD
    /// of the centred data would make it, however large the means are. Data with more rows than
    /// columns is not copied.
    ///
    /// # Errors
    /// If an entry is not finite, there are under two rows, nothing varies, a constant column is
    /// to be scaled, the components asked for do not exist, or a variance overflows.
    pub fn fit<'a, T: Real>(self, x: impl Into<MatRef<'a, T>>) -> Result<Pca<T>, Error> {
        let (options, x) = (self, x.into());
        use fit::fit;
        precompiled!(fit(options: PcaOptions, x: MatRef<'a, T>) -> Result<Pca<T>, Error>)
    }
}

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
#[derive(Clone, Debug, PartialEq)]
pub struct Pca<T: Real = f64> {
    mean: Vec<T>,
    /// What rounding left out of `mean`. It matters when the mean dwarfs the spread.
    mean_remainder: Vec<T>,
    scale: Option<Vec<T>>,
    loadings: Mat<T>,
    variance: Vec<T>,
    variance_ratio: Vec<T>,
    cumulative_variance_ratio: Vec<T>,
}

impl Pca {
    /// The default settings, to change before fitting: centred, not scaled, all components.
    pub fn options() -> PcaOptions {
        PcaOptions {
            center: true,
            scale: false,
            keep: Keep::All,
        }
    }
}

impl<T: Real> Pca<T> {
    /// The variance along each kept component, σ²/(n − 1), in descending order.
    pub fn variance(&self) -> &[T] {
        &self.variance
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
        self.loadings.view()
    }

    /// What is subtracted from each column: its mean, or zero without centring.
    pub fn mean(&self) -> &[T] {
        &self.mean
    }

    /// What each column is divided by, if the model scales.
    pub fn scale(&self) -> Option<&[T]> {
        self.scale.as_deref()
    }

    /// The model as one that takes a row at a time and never allocates.
    pub fn projection(&self) -> Projection<'_, T> {
        Projection {
            mean: &self.mean,
            scale: self.scale(),
            loadings: self.loadings(),
        }
    }

    /// The scores of the rows of `x`: one column for each component.
    ///
    /// # Errors
    /// If `x` has other columns than the model, an entry is not finite, or a score overflows.
    pub fn transform<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let (pca, x) = (self, x.into());
        precompiled!(transform(pca: &'a Pca<T>, x: MatRef<'a, T>) -> Result<Mat<T>, Error>)
    }

    /// The rows, in the original units, that have these scores. With all components kept this
    /// undoes [`transform`](Self::transform); with fewer it gives the nearest rows in their span.
    ///
    /// # Errors
    /// Unless `scores` has a column for each component; or if an entry is not finite, or a result
    /// overflows.
    pub fn inverse_transform<'a>(&self, scores: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let (pca, scores) = (self, scores.into());
        precompiled!(restore(pca: &'a Pca<T>, scores: MatRef<'a, T>) -> Result<Mat<T>, Error>)
    }
}

fn transform<T: Real>(pca: &Pca<T>, x: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    let p = pca.mean.len();
    let standardizer = Standardizer {
        shift: pca.mean.clone(),
        remainder: pca.mean_remainder.clone(),
        after: (0..p)
            .map(|j| pca.scale().map_or(T::ONE, |scale| T::ONE / scale[j]))
            .collect(),
        ..Standardizer::identity(p)
    };
    map_rows(x, pca.loadings.shape(), |x, scores| {
        let mut memory = Buffer::for_matrix(p, x.nrows());
        let mut block = memory.matrix(p, x.nrows());
        block.copy_from(x.t());
        standardizer.apply(block.reborrow());
        multiply(scores, block.view().t(), pca.loadings());
    })
}

fn restore<T: Real>(pca: &Pca<T>, scores: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    map_rows(scores, pca.loadings.t().shape(), |scores, mut x| {
        multiply(x.reborrow(), scores, pca.loadings.t());
        for j in 0..x.ncols() {
            let (scale, remainder, mean) = (
                pca.scale().map_or(T::ONE, |scale| scale[j]),
                pca.mean_remainder[j],
                pca.mean[j],
            );
            x.col_mut(j)
                .iter_mut()
                .for_each(|x| *x = *x * scale + remainder + mean);
        }
    })
}

/// Maps blocks of rows of `from` columns to rows of `to` columns, and checks both ends.
fn map_rows<T: Real>(
    input: MatRef<'_, T>,
    (from, to): (usize, usize),
    map: impl Fn(MatRef<'_, T>, MatMut<'_, T>) + Sync,
) -> Result<Mat<T>, Error> {
    if input.ncols() != from {
        return Err(Error::WrongColumns {
            expected: from,
            given: input.ncols(),
        });
    }
    unit_of(input)?;
    let mut output = matrix(input.nrows(), to)?;
    let work = threads::work([input.nrows(), from + threads::PASS, to + threads::PASS]);
    threads::try_for_each(
        work,
        output
            .view_mut()
            .row_strips(block_height::<T>(from.max(to))),
        |(top, mut block)| {
            map(input.rows(top..top + block.nrows()), block.reborrow());
            if block.view().norm_max().is_finite() {
                Ok(())
            } else {
                Err(decomp::Error::Overflow)
            }
        },
    )?;
    Ok(output)
}
