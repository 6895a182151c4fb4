//! A matrix R with RᵀR = ZᵀZ, from the Gram matrix, that is accurate in *every* direction.
//!
//! Each entry of the Gram matrix errs in proportion to the lengths of its two columns. So with the
//! columns scaled to length 1, Cholesky's R is accurate if no eigenvalue is small, however their
//! units differ. That error stays as small when other rows are added.
//!
//! A small eigenvalue means that some columns are nearly combinations of the others, and squaring
//! has lost what is left of them. That takes QR, unless the data is in `f32`: what squaring loses in
//! `f64`, an SVD in `f32` loses too.

use core_mat::{Mat, Real};
use decomp::internal::{cholesky, eigenvalues_exceed, pivoted_cholesky};

use super::columns::scale_both_sides;
use super::gram::{GRAM_ERROR, product_error, tolerance};
use super::table::scattered;
use crate::Error;
use crate::numbers::{is_single, listed, matrix};

/// A pivot under this may be all rounding error, so nothing is divided by it.
const LEAST_PIVOT: f64 = 1e-12;

/// R from the lower triangle of ZᵀZ, unless it would be too inaccurate for data of the type `T`. The
/// products of Z's `rows` were formed in the type `W`.
pub(super) fn factor<T: Real, W: Real>(
    mut gram: Mat<f64>,
    rows: usize,
) -> Result<Option<Mat<f64>>, Error> {
    let p = gram.ncols();
    let squares = (0..p).map(|j| gram[(j, j)]);
    let lengths = listed(squares.map(|x| if x > f64::TINY { Real::sqrt(x) } else { 0.0 }))?;
    // A column of zeros stands in as one at right angles to the rest, and vanishes again when it is
    // multiplied by its length.
    let reciprocal = |&length: &f64| if length > 0.0 { 1.0 / length } else { 0.0 };
    scale_both_sides(&mut gram, &listed(lengths.iter().map(reciprocal))?);
    for j in 0..p {
        gram.col_mut(j)[..j].fill(0.0);
        gram[(j, j)] = 1.0;
    }
    // The errors of the entries have no common sign, so their norm grows as √p.
    let error = GRAM_ERROR * Real::sqrt(p as f64) + product_error::<W>();
    let l = if eigenvalues_exceed(gram.view(), error / tolerance::<T>())? {
        cholesky(gram.view_mut()).is_ok().then_some(gram)
    } else if is_single::<T>() && !is_single::<W>() && rows >= 4 * p {
        // With fewer rows, QR takes hardly longer.
        coarse_factor(gram, &lengths)?
    } else {
        None
    };
    let Some(l) = l else { return Ok(None) };
    let mut r = matrix(p, p)?;
    r.view_mut().block_mut(..l.ncols(), ..).copy_from(l.t());
    (0..p).for_each(|j| core_mat::kernels::scale(r.col_mut(j), lengths[j]));
    Ok(Some(r))
}

/// An L with L·Lᵀ = `cosines`, but for what is left of the columns when the pivots run out. At their
/// true `lengths`, that must be within the error of an SVD in `f32`.
fn coarse_factor(cosines: Mat<f64>, lengths: &[f64]) -> Result<Option<Mat<f64>>, Error> {
    let (order, l) = pivoted_cholesky(cosines.view(), LEAST_PIVOT)?;
    drop(cosines);
    let (p, rank) = l.shape();
    let left = |k: usize| 1.0 - l.rows(k..=k).entries().map(|x| x * x).sum::<f64>();
    let square = |k: usize| lengths[order[k]] * lengths[order[k]];
    let lost: f64 = (rank..p).map(|k| left(k) * square(k)).sum();
    // The first σ² is at least the mean of them.
    let first = (0..p).map(square).sum::<f64>() / rank as f64;
    let allowed = 16.0 * f64::from(f32::EPSILON);
    (lost <= allowed * allowed * first)
        .then(|| scattered(l.view(), &order))
        .transpose()
}
