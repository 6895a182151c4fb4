//! The fast route: eigenvectors of ZᵀZ, or for wide data those of Z·Zᵀ.
//!
//! Squaring loses the small variances: each eigenvalue has an error of some ε times their *sum*.
//! The eigenvalues themselves show whether that is small beside the last one kept. If it is not,
//! the result is dropped and a slower route is taken.

use alloc::vec::Vec;

use core_mat::kernels::{self, multiply, multiply_add, multiply_add_lower};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, threads};
use decomp::Monitor;
use decomp::internal::{eigenvalues_exceed, leading_eigen};

use super::Keep;
use super::columns::Columns;
use super::fit::Job;
use super::model::Axes;
use super::moments::sum_in_stages;
use super::table::{Standardized, convert, converted, pieces};
use crate::Error;
use crate::numbers::{is_single, listed, matrix, matrix_buffer};
use crate::tuning;

/// A generous bound on the error of an eigenvalue in `f64`, as a multiple of their sum.
pub(super) const GRAM_ERROR: f64 = 64.0 * f64::EPSILON;

/// What products formed in the type `W` add to that, as a multiple of Σ vⱼ²·Gⱼⱼ for the eigenvector v.
/// In `f32`, only the entries of G are that coarse, each in proportion to √(Gᵢᵢ·Gⱼⱼ), and their errors
/// have no common sign; the sums of runs and the eigenvalues are in `f64`.
pub(super) fn product_error<W: Real>() -> f64 {
    f64::from(is_single::<W>()) * 16.0 * W::EPSILON.to_f64()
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

/// Whether every variance of a wide table is wanted, and the last is nearly sure to be too small.
/// Even white noise has one of only (1 − √γ)² times the mean, where γ is the ratio of the sides
/// (Marchenko and Pastur).
fn is_hopeless<T: Real>(job: Job<'_>, columns: &Columns) -> bool {
    let (n, p) = (job.sample.free_rows(), columns.deviations.len());
    let edge = 1.0 - Real::sqrt(n as f64 / (p + 1) as f64);
    let of_noise = edge * edge * columns.total() / job.available as f64;
    job.options.keep == Keep::All && of_noise < 8.0 * least_variance::<T>(columns)
}

/// The standard deviations along all axes, and at least the eigenvectors that are kept.
struct Solution {
    deviations: Vec<f64>,
    vectors: Mat<f64>,
    kept: usize,
}

/// Decomposes a lower triangle whose products were formed in the type `W`, unless the result is
/// too inaccurate for data of the type `T`.
fn solve<T: Real, W: Real>(
    job: Job<'_>,
    gram: &Mat<f64>,
    columns: &Columns,
) -> Result<Option<Solution>, Error> {
    job.options.monitor.report("axes", 0, Some(1))?;
    let wanted = match job.options.keep {
        Keep::Count(count) => count,
        _ => job.available,
    };
    let (values, vectors) = leading_eigen(gram.view(), wanted)?;
    let values = &values[..job.available];
    let deviations = listed(values.iter().map(|x| Real::sqrt(x.max(0.0))))?;
    let kept = job.count::<T>(&deviations, columns)?;

    let least = GRAM_ERROR * columns.total();
    let single = product_error::<W>();
    let error = |k: usize| {
        let along = vectors.col(k).iter().zip(&columns.deviations);
        least + single * along.map(|(v, d)| v * v * d * d).sum::<f64>()
    };
    // Over all the eigenvectors, the second terms add up to `single` times the total.
    let all_errors = values.len() as f64 * least + single * columns.total();
    let discarded_error = all_errors - (0..kept).map(error).sum::<f64>();
    let (discarded, median) = (values[kept..].iter().sum::<f64>(), values.len() / 2);
    let accurate = (0..kept).all(|k| error(k) <= tolerance::<T>() * values[k])
        && (kept == values.len() || discarded_error <= DISCARDED_TOLERANCE * discarded)
        && (job.options.keep != Keep::GavishDonoho
            || error(median) <= tolerance::<T>() * values[median]);
    Ok(accurate.then_some(Solution {
        deviations,
        vectors,
        kept,
    }))
}

/// The axes from the lower triangle of ZᵀZ, formed in the type `W`, if they are accurate.
pub(super) fn of_columns<T: Real, W: Real>(
    job: Job<'_>,
    gram: &Mat<f64>,
    columns: &Columns,
) -> Result<Option<Axes<T>>, Error> {
    if job.options.keep == Keep::All
        && !eigenvalues_exceed(gram.view(), least_variance::<T>(columns))?
    {
        return Ok(None);
    }
    let Some(found) = solve::<T, W>(job, gram, columns)? else {
        return Ok(None);
    };
    let loadings = converted(found.vectors.cols(..found.kept))?;
    Ok(Some(job.all_axes(found.deviations, loadings)))
}

/// A wide Z, by the two products that [`of_rows`] takes.
pub(super) trait Wide<T: Real> {
    /// The lower triangle of Z·Zᵀ.
    fn gram_of_rows(&self, monitor: Monitor<'_>) -> Result<Mat<f64>, Error>;

    /// Zᵀ·U.
    fn expand(&self, u: MatRef<'_, f64>) -> Result<Mat<T>, Error>;
}

/// The axes of wide data, if they are accurate: with Z·Zᵀ = U·Σ²·Uᵀ, they are Zᵀ·U·Σ⁻¹.
pub(super) fn of_rows<T: Real>(
    job: Job<'_>,
    z: &dyn Wide<T>,
    columns: &Columns,
) -> Result<Option<Axes<T>>, Error> {
    if is_hopeless::<T>(job, columns) {
        return Ok(None);
    }
    let gram = phase("gram", || z.gram_of_rows(job.options.monitor))?;
    let Some(mut found) = solve::<T, f64>(job, &gram, columns)? else {
        return Ok(None);
    };
    let kept = &found.deviations[..found.kept];
    for (k, deviation) in kept.iter().enumerate() {
        kernels::scale(found.vectors.col_mut(k), 1.0 / deviation);
    }
    let mut loadings = phase("expand", || z.expand(found.vectors.cols(..kept.len())))?;
    let p = loadings.nrows();

    // Axes i and j miss a right angle by about ε·σ₁²/(σᵢ·σⱼ). An SVD's may miss it by p·ε in all.
    let spread = kept.last().map_or(0.0, |last| kept[0] / last);
    let lost = Real::sqrt(kept.len() as f64) * spread * spread * f64::EPSILON;
    if lost > 8.0 * p.min(1 << 15) as f64 * T::EPSILON.to_f64() {
        phase("polish", || orthonormalize(&mut loadings))?;
    }
    Ok(Some(job.all_axes(found.deviations, loadings)))
}

impl<T: Real> Wide<T> for Standardized<'_, T, f64> {
    fn gram_of_rows(&self, monitor: Monitor<'_>) -> Result<Mat<f64>, Error> {
        let (n, p) = self.table.shape();
        sum_in_stages(p, (n, n), monitor, &|cols, mut sum| {
            for cols in pieces(cols, tuning::get().tile) {
                self.for_tiles((0..n, cols), n, &mut |_, tile| {
                    multiply_add_lower(sum.reborrow(), 1.0, tile.view().t(), tile.view())
                })?;
            }
            Ok(())
        })
    }

    fn expand(&self, u: MatRef<'_, f64>) -> Result<Mat<T>, Error> {
        let ((n, p), k) = (self.table.shape(), u.ncols());
        let (mut out, work) = (matrix(p, k)?, threads::work([p, n, k + threads::PASS]));
        let strips = out.view_mut().row_strips(tuning::get().strip_rows);
        threads::try_for_each(
            work,
            strips,
            |(top, strip): (_, MatMut<'_, T>)| -> Result<(), Error> {
                let mut memory = matrix_buffer(strip.nrows(), k)?;
                let mut product = memory.matrix(strip.nrows(), k);
                self.for_tiles((0..n, top..top + strip.nrows()), n, &mut |_, tile| {
                    multiply(product.reborrow(), tile.view(), u)
                })?;
                convert(strip, product.view());
                Ok(())
            },
        )?;
        Ok(out)
    }
}

/// Makes nearly orthonormal columns so, each by taking off a little of those before it. With
/// VᵀV = I + E, that is V ← V − V·F, where F is the upper triangle of E with half its diagonal.
fn orthonormalize<T: Real>(v: &mut Mat<T>) -> Result<(), Error> {
    let (p, k) = v.shape();
    let mut excess = matrix(k, k)?;
    multiply_add_lower(excess.view_mut(), T::ONE, v.t(), v.view());
    (0..k).for_each(|j| excess[(j, j)] = T::HALF * (excess[(j, j)] - T::ONE));
    let strips = v.view_mut().row_strips(tuning::get().strip_rows);
    threads::try_for_each(threads::work([p, k, k]), strips, |(_, strip)| {
        let mut memory = matrix_buffer(strip.nrows(), k)?;
        let mut old = memory.matrix(strip.nrows(), k);
        old.copy_from(strip.view());
        multiply_add(strip, -T::ONE, old.view(), excess.t());
        Ok(())
    })
}
