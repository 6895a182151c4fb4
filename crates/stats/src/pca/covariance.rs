//! Covariance and correlation matrices, and a PCA that starts from one.

use core_mat::kernels::{dot, mirror_lower, multiply};
use core_mat::{ColumnMap, Entries, Mat, MatRef, Real};
use decomp::{EigenMethod, SymmetricEigen, Triangle};

use super::columns::{Columns, Sample};
use super::fit::suits_single;
use super::model::Axes;
use super::moments::{Moments, Products};
use super::weights::Weights;
use super::{Pca, PcaOptions};
use crate::Error;
use crate::error::{check_columns, check_finite};
use crate::numbers::{converted, finite, granted, into_type, listed, matrix, tabulated};

/// Squaring leaves many matrices with variances that only Jacobi's method can find. Above this order
/// that takes so much longer that it is done only to whiten.
const MOST_FOR_JACOBI: usize = 128;

/// The covariances of the columns of `x`, with the divisor n − 1. Large means cost no accuracy.
/// [`PcaOptions::covariance`] has weights and the other settings.
///
/// ```
/// let c = stats::covariance(&[[1.0, 2.0], [2.0, 4.0], [3.0, 0.0]])?;
/// assert!((c - stats::Mat::from([[1.0, -1.0], [-1.0, 4.0]])).norm_max() < 1e-14);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, there are under two rows, or a covariance overflows.
pub fn covariance<'a, T: Real>(x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    Pca::options().covariance(x)
}

/// Pearson's correlations of the columns of `x`.
///
/// ```
/// let r = stats::correlation(&[[1.0, 2.0], [2.0, 4.0], [3.0, 0.0]])?;
/// assert!(f64::abs(r[(0, 1)] + 0.5) < 1e-15);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, there are under two rows, or a column is constant.
pub fn correlation<'a, T: Real>(x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    Pca::options().scale(true).covariance(x)
}

pub(super) fn of<T: Real>(options: PcaOptions<'_>, x: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    let weights = &Weights::new(options.weights, x.nrows())?;
    let sample = Sample::new(options, weights.rows as u64, weights.total)?;
    if x.ncols() == 0 {
        return Ok(Mat::zeros(0, 0));
    }
    let products = if suits_single::<T>(x.shape()) {
        Products::Single
    } else {
        Products::Double
    };
    let moments = Moments::of(x, weights, options, products)?;
    let denominator = sample.denominator() / weights.unit;
    if options.scale {
        let cosines = moments.into_columns(denominator, true)?.1;
        symmetric(
            cosines,
            |cosine, i, j| if i == j { 1.0 } else { cosine.clamp(-1.0, 1.0) },
        )
    } else {
        let units = listed(moments.centring.before.iter().map(|before| 1.0 / before))?;
        symmetric(moments.products, |sum, i, j| {
            sum / denominator * units[j] * units[i]
        })
    }
}

/// The symmetric matrix that `entry` makes of each number in a lower triangle and its place.
fn symmetric<T: Real>(
    mut lower: Mat<f64>,
    entry: impl Fn(f64, usize, usize) -> f64,
) -> Result<Mat<T>, Error> {
    for j in 0..lower.ncols() {
        let below = (j..).zip(&mut lower.col_mut(j)[j..]);
        below.for_each(|(i, sum)| *sum = entry(*sum, i, j));
    }
    let mut c = into_type(lower)?;
    mirror_lower(c.view_mut());
    finite::<T>(c.norm_max()).map(|_| c)
}

pub(super) fn fit<T: Real>(
    options: PcaOptions<'_>,
    covariance: MatRef<'_, T>,
    mean: Option<&[T]>,
    rows: usize,
) -> Result<Pca<T>, Error> {
    let sample = Sample::new(options, rows as u64, rows as f64)?;
    let columns = columns_of(covariance, mean, options.scale)?;
    let p = covariance.ncols();
    options.keep.check(p)?;
    options.monitor.report("axes", 0, Some(1))?;
    let count = |deviations: &[f64]| options.keep.count::<T>(deviations, (sample.free_rows(), p));
    let mut axes = axes_by::<T, T>(EigenMethod::Auto, covariance, &columns, &count)?;
    if (p <= MOST_FOR_JACOBI || options.whiten) && axes.call_for_jacobi(&columns) {
        // The products of small units need the range of `f64`.
        axes = axes_by::<T, f64>(EigenMethod::Jacobi, covariance, &columns, &count)?;
    }
    Pca::new(options, sample, columns, axes)
}

/// As many axes as `count` makes of the deviations, by a solver that works in the type `W`.
fn axes_by<T: Real, W: Real>(
    method: EigenMethod,
    covariance: MatRef<'_, T>,
    columns: &Columns,
    count: &dyn Fn(&[f64]) -> Result<usize, Error>,
) -> Result<Axes<T>, Error> {
    let p = covariance.ncols();
    // A column without variance must have no covariance either, which the eigenvalues will show.
    let factor = |j: usize| match columns.by.after[j] {
        0.0 => 1.0 / columns.unit,
        after => after,
    };
    let c = tabulated(p, p, |i, j| {
        W::from_f64(covariance[(i, j)].to_f64() * factor(j) * factor(i))
    })?;
    finite(c.norm_max()).or(Err(Error::NotACovariance))?;

    let mut solver = SymmetricEigen::options().method(method);
    if method == EigenMethod::Jacobi {
        // The first solver has checked the symmetry, to the precision of the data.
        solver = solver.triangle(Triangle::Lower);
    }
    let found = solver.compute(&c)?;
    let noise = 8.0 * T::EPSILON.to_f64() * Real::sqrt(p as f64) * found.values[0].to_f64();
    if found.values[p - 1].to_f64() < -8.0 * noise {
        return Err(Error::NotACovariance);
    }
    let deviations = listed(found.values.iter().map(|x| Real::sqrt(x.to_f64().max(0.0))))?;
    let axes = Axes {
        loadings: converted(found.vectors.cols(..count(&deviations)?))?,
        deviations,
        complete: true,
        noise: Real::sqrt(noise),
    };
    if method != EigenMethod::Jacobi {
        return Ok(axes);
    }

    // Rounding can leave the matrix of dependent columns indefinite, and Jacobi's method then promises
    // nothing for small values. So each variance is measured again, as vᵀ·C·v.
    let (axes, v) = (axes.judged_by_reach(columns), &found.vectors);
    let mut moved = matrix(p, axes.loadings.ncols())?;
    multiply(moved.view_mut(), c.view(), v.cols(..axes.loadings.ncols()));
    let is_wrong = |&k: &usize| {
        let apart = dot(v.col(k), moved.col(k)) - found.values[k];
        apart.abs() > found.values[k] / W::from_usize(8)
    };
    let wrong = (0..moved.ncols())
        .find(is_wrong)
        .map_or(0.0, |k| axes.deviations[k]);
    Ok(Axes {
        noise: axes.noise.max(wrong),
        ..axes
    })
}

fn columns_of<T: Real>(
    c: MatRef<'_, T>,
    mean: Option<&[T]>,
    scale: bool,
) -> Result<Columns, Error> {
    let (rows, cols) = c.shape();
    if rows != cols {
        return Err(decomp::Error::NotSquare { rows, cols }.into());
    }
    check_finite(Entries::Dense(c))?;
    let mut by = granted(ColumnMap::try_identity(cols))?;
    if let Some(mean) = mean {
        check_columns(cols, mean.len())?;
        check_finite(Entries::Dense(MatRef::from_row_major(mean, 1, cols)))?;
        by.shift = listed(mean.iter().map(|x| x.to_f64()))?;
    }
    let variances = listed((0..cols).map(|j| c[(j, j)].to_f64()))?;
    if variances.iter().any(|&variance| variance < 0.0) {
        return Err(Error::NotACovariance);
    }
    Columns::new(by, &variances, 1.0, scale)
}
