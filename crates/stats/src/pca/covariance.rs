//! Covariance and correlation matrices, and a PCA that starts from one.

use core_mat::kernels::mirror_lower;
use core_mat::{Mat, MatRef, Real, threads};
use decomp::internal::unit_of;
use decomp::{EigenMethod, SymmetricEigen, Triangle};

use super::columns::{Columns, Sample};
use super::fit::suits_single;
use super::model::Axes;
use super::moments::{Moments, Pass};
use super::standardize::Standardizer;
use super::table::{Data, Table, Weights, converted};
use super::{Pca, PcaOptions};
use crate::Error;
use crate::error::check_columns;
use crate::numbers::{finite, into_type, listed, matrix};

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
    let (data, pass) = (Data::Dense(x), Pass::new(options, true));
    let moments = match suits_single::<T>(x.shape()) {
        true => Moments::of::<T, T>(Table { data, weights }, pass)?,
        false => Moments::of::<T, f64>(Table { data, weights }, pass)?,
    };
    let denominator = sample.denominator() / weights.unit;
    if options.scale {
        let columns = Columns::new(moments.centring, &moments.squares, denominator, true)?;
        let factors = &columns.by.after;
        let cosine =
            |sum: f64, i: usize, j: usize| (sum * factors[j] * factors[i]).clamp(-1.0, 1.0);
        symmetric(moments.products, |sum, i, j| {
            if i == j { 1.0 } else { cosine(sum, i, j) }
        })
    } else {
        let units = listed(moments.centring.before.iter().map(|before| 1.0 / before))?;
        symmetric(moments.products, |sum, i, j| {
            sum / denominator * units[j] * units[i]
        })
    }
}

/// The symmetric matrix that `entry` makes of each number in a lower triangle and its place.
fn symmetric<T: Real>(
    lower: Mat<f64>,
    entry: impl Fn(f64, usize, usize) -> f64 + Sync,
) -> Result<Mat<T>, Error> {
    let (p, mut entries) = (lower.ncols(), lower.into_vec());
    let columns = entries.chunks_exact_mut(p).enumerate();
    threads::try_for_each(threads::work([p, p, threads::PASS]), columns, |(j, col)| {
        (j..p)
            .zip(&mut col[j..])
            .for_each(|(i, sum)| *sum = entry(*sum, i, j));
        finite(T::from_f64(MatRef::from(&col[j..]).norm_max())).map(drop)
    })?;
    let mut c = Mat::from_col_major(into_type(entries)?, p, p);
    mirror_lower(c.view_mut());
    Ok(c)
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
    let count = |deviations: &[f64]| options.keep.count::<T>(deviations, sample, p);
    let mut axes = axes_by::<T, T>(EigenMethod::Auto, covariance, &columns, &count)?;
    if (p <= MOST_FOR_JACOBI || options.whiten) && axes.call_for_jacobi(&columns) {
        // The products of small units need the range of `f64`.
        axes = axes_by::<T, f64>(EigenMethod::Jacobi, covariance, &columns, &count)?
            .judged_by_reach(&columns);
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
    let mut c = matrix(p, p)?;
    for j in 0..p {
        let entry = |i: usize| covariance[(i, j)].to_f64() * factor(j) * factor(i);
        (c.col_mut(j).iter_mut().enumerate()).for_each(|(i, x)| *x = W::from_f64(entry(i)));
    }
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
    Ok(Axes {
        loadings: converted(found.vectors.cols(..count(&deviations)?))?,
        deviations,
        complete: true,
        noise: Real::sqrt(noise),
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
    unit_of(c)?;
    let mut by = Standardizer::identity(cols)?;
    if let Some(mean) = mean {
        check_columns(cols, mean.len())?;
        unit_of(MatRef::from_row_major(mean, 1, cols))?;
        by.shift = listed(mean.iter().map(|x| x.to_f64()))?;
    }
    let variances = listed((0..cols).map(|j| c[(j, j)].to_f64()))?;
    if variances.iter().any(|&variance| variance < 0.0) {
        return Err(Error::NotACovariance);
    }
    Columns::new(by, &variances, 1.0, scale)
}
