//! The fast route: eigenvectors of ZᵀZ, or for wide data those of Z·Zᵀ.
//!
//! Squaring loses the small variances: each eigenvalue has an error of some ε times their *sum*.
//! The eigenvalues themselves show whether that is small beside the last one kept. If it is not, a tall
//! table may still get its axes from a factor of ZᵀZ, which does not mind the columns' units. Otherwise
//! the result is dropped and a slower route is taken.

use core_mat::kernels::{self, multiply_add_lower};
use core_mat::profile::phase;
use core_mat::{MappedMat, Mat, MatRef, Operator, Real};
use decomp::cholesky::eigenvalues_exceed;
use decomp::tall::{self, Accuracy};
use decomp::{PivotedCholesky, SymmetricEigen, Triangle};

use super::columns::Columns;
use super::fit::Job;
use super::model::Axes;
use super::moments::Products;
use super::{Keep, svd};
use crate::Error;
use crate::numbers::{converted, into_type, is_single, listed, matrix, tabulated};

/// A generous bound on the error of an eigenvalue in `f64`, as a multiple of their sum.
pub(super) const GRAM_ERROR: f64 = 64.0 * f64::EPSILON;

/// What the `products` add to that, as a multiple of Σ vⱼ²·Gⱼⱼ for the eigenvector v. In `f32`, only the
/// entries of G are that coarse, each in proportion to √(Gᵢᵢ·Gⱼⱼ), and their errors have no common
/// sign; the sums of runs and the eigenvalues are in `f64`.
fn error_of(products: Products) -> f64 {
    f64::from(products == Products::Single) * 16.0 * f64::from(f32::EPSILON)
}

/// The relative error that is allowed in a kept variance.
pub(super) fn tolerance<T: Real>() -> f64 {
    if is_single::<T>() { 1e-4 } else { 1e-9 }
}

/// The same for the discarded variances together, which the limit of Q rests on.
const DISCARDED_TOLERANCE: f64 = 1e-3;

/// The least variance that this route finds accurately enough for data of the type `T`.
fn least_variance<T: Real>(columns: &Columns) -> f64 {
    GRAM_ERROR / tolerance::<T>() * columns.total()
}

/// Z twice over: in the data's type or in `f64`, whichever is quicker, and in `f64`.
pub(super) type Operators<'a, W> = (&'a dyn Operator<W>, &'a dyn Operator<f64>);

/// The deviations along all axes and the kept eigenvectors, from a lower triangle; unless they are too
/// inaccurate for data of the type `T`.
fn solve<T: Real>(
    job: Job<'_>,
    columns: &Columns,
    gram: &Mat<f64>,
    products: Products,
) -> Result<Option<Axes<f64>>, Error> {
    job.options.monitor.report("axes", 0, Some(1))?;
    let wanted = match job.options.keep {
        Keep::Count(count) => count,
        _ => job.available,
    };
    let options = SymmetricEigen::options().triangle(Triangle::Lower);
    let found = options.leading_vectors(wanted).compute(gram)?;
    let (values, total) = (&found.values[..job.available], columns.total());
    let deviations = listed(values.iter().map(|x| Real::sqrt(x.max(0.0))))?;
    let kept = job.count::<T>(&deviations, columns)?;

    let (least, single) = (GRAM_ERROR * total, error_of(products));
    let error = |k: usize| {
        let along = found.vectors.col(k).iter().enumerate();
        least + single * along.map(|(j, v)| v * v * gram[(j, j)]).sum::<f64>()
    };
    let is_accurate = |k: usize| error(k) <= tolerance::<T>() * values[k];
    // Over all the eigenvectors, the second terms add up to `single` times the total.
    let discarded_error =
        values.len() as f64 * least + single * total - (0..kept).map(error).sum::<f64>();
    let discarded = values[kept..].iter().sum::<f64>();
    let are_accurate = (0..kept).all(is_accurate)
        && (kept == values.len() || discarded_error <= DISCARDED_TOLERANCE * discarded)
        && (job.options.keep != Keep::GavishDonoho || is_accurate(values.len() / 2));
    let mut axes = job.all_axes(deviations, converted(found.vectors.cols(..kept))?);
    // What squaring loses in `f64`, an SVD in `f32` loses too.
    let resolution = columns.resolution::<T>() * axes.deviations[0];
    if !are_accurate {
        if products == Products::Single || Real::sqrt(least) > 16.0 * resolution {
            return Ok(None);
        }
        axes.noise = resolution;
        (axes.deviations.iter_mut().filter(|x| **x <= resolution)).for_each(|x| *x = 0.0);
    }
    Ok(Some(axes))
}

/// The axes of a tall `z` from the lower triangle of ZᵀZ, if they are accurate.
pub(super) fn of_columns<T: Real>(
    job: Job<'_>,
    z: MappedMat<'_, T, f64>,
    columns: &Columns,
    gram: Mat<f64>,
    products: Products,
) -> Result<Option<Axes<T>>, Error> {
    let is_hopeless = job.options.keep == Keep::All
        && !eigenvalues_exceed(gram.view(), least_variance::<T>(columns))?;
    if !is_hopeless && let Some(axes) = solve::<T>(job, columns, &gram, products)? {
        let loadings = converted(axes.loadings.view())?;
        return Ok(Some(axes.with(loadings)));
    }
    let r = tall::gram_factor(z, gram, accuracy::<T>(z.shape().1, products))?;
    r.map(|r| svd::of_rows(job, r.view(), columns)).transpose()
}

/// What data of the type `T` asks of a factor of the `products` of `p` columns. Their errors have no
/// common sign, so their norm grows as √p.
pub(super) fn accuracy<T: Real>(p: usize, products: Products) -> Accuracy {
    Accuracy {
        of_gram: GRAM_ERROR * Real::sqrt(p as f64) + error_of(products),
        relative: tolerance::<T>(),
        absolute: 16.0 * T::EPSILON.to_f64(),
    }
}

/// The axes of wide data, if they are accurate: with Z·Zᵀ = U·Σ²·Uᵀ, they are Zᵀ·U·Σ⁻¹.
pub(super) fn of_rows<T: Real, W: Real>(
    job: Job<'_>,
    (quick, precise): Operators<'_, W>,
    columns: &Columns,
    gram: &dyn Fn() -> Result<Mat<f64>, Error>,
) -> Result<Option<Axes<T>>, Error> {
    // Even in white noise the last variance is only (1 − √γ)² times the mean, where γ is the ratio of
    // the sides (Marchenko and Pastur). If that one is wanted, it may be sure to be too small.
    let (p, mean) = (precise.shape().1, columns.total() / job.available as f64);
    let edge = 1.0 - Real::sqrt(job.sample.free_rows() as f64 / (p + 1) as f64);
    if job.options.keep == Keep::All && edge * edge * mean < 8.0 * least_variance::<T>(columns) {
        return Ok(None);
    }
    let Some(axes) = solve::<T>(job, columns, &gram()?, Products::Double)? else {
        return Ok(None);
    };
    let u = axes.loadings.view();
    let kept = &axes.deviations[..u.ncols()];
    // An SVD's axes may miss right angles by p·ε in all.
    let allowed = 8.0 * p.min(1 << 15) as f64 * T::EPSILON.to_f64();
    // The rounding of the product is some ε times the mean deviation, over the axis's own.
    let v = phase("expand", || {
        match kept.iter().all(|own| Real::sqrt(mean) <= 16.0 * own) {
            true => into_type(tall::longer_vectors(quick, kept, u, allowed)?),
            false => into_type(tall::longer_vectors(precise, kept, u, allowed)?),
        }
    })?;
    Ok(Some(axes.with(v)))
}

/// Whether a corner of a long table has under half its full rank, to `f32`'s precision. Products in the
/// data's own type cannot settle all of such a table, and a truncated solver takes few steps. A wrong
/// guess costs only time. The benchmark's `awkward` row `pca` 20000×200 pays for it.
pub(super) fn seems_of_low_rank<T: Real>(x: MatRef<'_, T>) -> Result<bool, Error> {
    let cols = x
        .ncols()
        .min(x.nrows() / 128)
        .min((x.ncols() / 8).clamp(64, 256));
    if cols < 16 {
        return Ok(false);
    }
    let step = |i: usize, j: usize| x[(i + 1, j)].to_f64() - x[(0, j)].to_f64();
    let (mut corner, mut cosines) = (tabulated(2 * cols, cols, step)?, matrix(cols, cols)?);
    let lengths = listed((0..cols).map(|j| kernels::norm(corner.col(j))))?;
    (0..cols).for_each(|j| kernels::scale(corner.col_mut(j), 1.0 / lengths[j].max(f64::TINY)));
    multiply_add_lower(cosines.view_mut(), 1.0, corner.t(), corner.view());
    let varying = lengths.iter().filter(|&&length| length > 0.0).count();
    let found = PivotedCholesky::new(&cosines, Triangle::Lower, 1e-7);
    Ok(found.is_ok_and(|found| 2 * found.rank() < varying))
}
