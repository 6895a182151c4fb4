//! The fast route: eigenvectors of ZᵀZ, or for wide data those of Z·Zᵀ.
//!
//! Squaring loses the small variances: each eigenvalue has an error of some ε times their *sum*.
//! The eigenvalues themselves show whether that is small beside the last one kept. If it is not,
//! the result is dropped and a slower route is taken.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::{self, multiply, multiply_add, multiply_add_lower};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, Real, threads, tuning};
use decomp::internal::{cholesky, matrix};
use decomp::{SymmetricEigen, Triangle};

use super::Keep;
use super::columns::{Columns, scale_both_sides};
use super::fit::Job;
use super::model::Axes;
use super::moments::sum_in_stages;
use super::table::{Standardized, Table, convert, converted, pieces};
use crate::Error;

/// A generous bound on the error of an eigenvalue in `f64`, as a multiple of their sum.
pub(super) const GRAM_ERROR: f64 = 64.0 * f64::EPSILON;

/// The same for products formed in `f32`, as a multiple of Σ vⱼ²·Gⱼⱼ for the eigenvector v. Only the
/// entries of G are that coarse, each in proportion to √(Gᵢᵢ·Gⱼⱼ), and their errors have no common
/// sign; the sums of runs and the eigenvalues are in `f64`.
const SINGLE_ERROR: f64 = 16.0 * f32::EPSILON as f64;

/// The relative error that is allowed in a kept variance.
pub(super) fn tolerance<T>() -> f64 {
    if size_of::<T>() == 4 { 1e-4 } else { 1e-9 }
}

/// The same for the discarded variances together, which the limit of Q rests on.
const DISCARDED_TOLERANCE: f64 = 1e-3;

/// The standard deviations along all axes, and the eigenvectors.
struct Solution {
    deviations: Vec<f64>,
    vectors: Mat<f64>,
    kept: usize,
}

/// Decomposes a lower triangle whose products were formed in the type `W`, unless the result is
/// too inaccurate for data of the type `T`.
fn solve<T: Real, W>(
    job: Job<'_>,
    gram: &Mat<f64>,
    columns: &Columns,
) -> Result<Option<Solution>, Error> {
    job.options.monitor.report("axes", 0, Some(1))?;
    let options = SymmetricEigen::options().triangle(Triangle::Lower);
    let SymmetricEigen {
        values, vectors, ..
    } = options.compute(gram)?;
    let values = &values[..job.available];
    let deviations = Vec::from_iter(values.iter().map(|x| Real::sqrt(x.max(0.0))));
    let kept = job.count::<T>(&deviations, columns);

    let least = GRAM_ERROR * columns.total();
    let error = |k: usize| {
        let along = vectors.col(k).iter().zip(&columns.deviations);
        match size_of::<W>() {
            4 => least + SINGLE_ERROR * along.map(|(v, d)| v * v * d * d).sum::<f64>(),
            _ => least,
        }
    };
    let (discarded, median) = (kept..values.len(), values.len() / 2);
    let accurate = (0..kept).all(|k| error(k) <= tolerance::<T>() * values[k])
        && discarded
            .map(|k| DISCARDED_TOLERANCE * values[k] - error(k))
            .sum::<f64>()
            >= 0.0
        && (job.options.keep != Keep::GavishDonoho
            || error(median) <= tolerance::<T>() * values[median]);
    Ok(accurate.then_some(Solution {
        deviations,
        vectors,
        kept,
    }))
}

/// The axes from the lower triangle of ZᵀZ, formed in the type `W`, if they are accurate.
pub(super) fn of_columns<T: Real, W>(
    job: Job<'_>,
    gram: Mat<f64>,
    columns: &Columns,
) -> Result<Option<Axes<T>>, Error> {
    let Some(found) = solve::<T, W>(job, &gram, columns)? else {
        return Ok(None);
    };
    drop(gram);
    let loadings = converted(found.vectors.cols(..found.kept))?;
    Ok(Some(job.all_axes(found.deviations, loadings)))
}

/// The upper triangular R for which RᵀR is the lower triangle `gram` with each row and column times
/// its entry of `factors`, if the variance in *every* direction is accurate in it. Such a relative
/// error stays as small when other rows are added, and when the columns are scaled.
pub(super) fn factor(mut gram: Mat<f64>, factors: &[f64]) -> Option<Mat<f64>> {
    let p = gram.ncols();
    let lengths = Vec::from_iter((0..p).map(|j| Real::sqrt(gram[(j, j)])));
    scale_both_sides(&mut gram, &Vec::from_iter(lengths.iter().map(|x| 1.0 / x)));
    // The eigenvalues now add up to p. A constant column has become NaN, and fails too.
    let mut shifted = gram.clone();
    (0..p).for_each(|j| shifted[(j, j)] -= GRAM_ERROR * p as f64 / tolerance::<f64>());
    cholesky(shifted.view_mut())
        .and(cholesky(gram.view_mut()))
        .ok()?;
    let entry = |i, j| {
        if i <= j {
            gram[(j, i)] * lengths[j] * factors[j]
        } else {
            0.0
        }
    };
    Some(Mat::from_fn(p, p, entry))
}

/// The axes of wide data, if they are accurate: with Z·Zᵀ = U·Σ²·Uᵀ, they are Zᵀ·U·Σ⁻¹.
pub(super) fn of_rows<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    columns: &Columns,
) -> Result<Option<Axes<T>>, Error> {
    let ((n, p), z) = (x.shape(), x.standardized::<f64>(&columns.by));
    let gram = phase("gram", || {
        sum_in_stages(p, (n, n), job.options.monitor, &|cols, mut sum| {
            for cols in pieces(cols, tuning::get().multiply_depth) {
                z.for_tiles((0..n, cols), n, &mut |_, tile| {
                    multiply_add_lower(sum.reborrow(), 1.0, tile.view().t(), tile.view())
                });
            }
        })
    })?;
    let Some(mut found) = solve::<T, f64>(job, &gram, columns)? else {
        return Ok(None);
    };
    let kept = &found.deviations[..found.kept];
    for (k, deviation) in kept.iter().enumerate() {
        kernels::scale(found.vectors.col_mut(k), 1.0 / deviation);
    }
    let mut loadings = matrix(p, kept.len())?;
    phase("expand", || expand(&z, &found.vectors, loadings.view_mut()));

    // Axes i and j miss a right angle by about ε·σ₁²/(σᵢ·σⱼ). An SVD's may miss it by p·ε in all.
    let spread = kept.last().map_or(0.0, |last| kept[0] / last);
    let lost = Real::sqrt(kept.len() as f64) * spread * spread * f64::EPSILON;
    if lost > 8.0 * p.min(1 << 15) as f64 * T::EPSILON.to_f64() {
        phase("polish", || orthonormalize(&mut loadings))?;
    }
    Ok(Some(job.all_axes(found.deviations, loadings)))
}

/// Sets `out` to Zᵀ times the first columns of `u`.
fn expand<T: Real>(z: &Standardized<'_, T, f64>, u: &Mat<f64>, out: MatMut<'_, T>) {
    let (n, (p, k)) = (u.nrows(), out.shape());
    let work = threads::work([p, n, k + threads::PASS]);
    let strips = out.row_strips(tuning::get().diagonal_block);
    threads::for_each(work, strips, |(top, mut strip)| {
        let mut memory = Buffer::for_matrix(strip.nrows(), k);
        let mut product = memory.matrix(strip.nrows(), k);
        z.for_tiles((0..n, top..top + strip.nrows()), n, &mut |_, tile| {
            multiply(product.reborrow(), tile.view(), u.cols(..k))
        });
        convert(strip.reborrow(), product.view());
    });
}

/// Makes nearly orthonormal columns so, each by taking off a little of those before it. With
/// VᵀV = I + E, that is V ← V − V·F, where F is the upper triangle of E with half its diagonal.
fn orthonormalize<T: Real>(v: &mut Mat<T>) -> Result<(), Error> {
    let (p, k) = v.shape();
    let mut excess = matrix(k, k)?;
    multiply_add_lower(excess.view_mut(), T::ONE, v.t(), v.view());
    (0..k).for_each(|j| excess[(j, j)] = T::HALF * (excess[(j, j)] - T::ONE));
    let strips = v.view_mut().row_strips(tuning::get().diagonal_block);
    threads::for_each(threads::work([p, k, k]), strips, |(_, strip)| {
        let mut memory = Buffer::for_matrix(strip.nrows(), k);
        let mut old = memory.matrix(strip.nrows(), k);
        old.copy_from(strip.view());
        multiply_add(strip, -T::ONE, old.view(), excess.t());
    });
    Ok(())
}
