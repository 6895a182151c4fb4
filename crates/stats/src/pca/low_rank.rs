//! The factor of a tall table whose columns are all combinations of a few of them, S.
//!
//! The Gram matrix gives the combinations C, but cannot tell a residual of 10⁻⁷ from none. So one
//! more pass forms E = Z − S·Cᵀ. With SᵀS = L·Lᵀ, the columns of Q = S·L⁻ᵀ are orthonormal, and
//!
//! ```text
//! Z = Q·(Lᵀ·Cᵀ + QᵀE) + (E − Q·QᵀE)
//! ```
//!
//! If every column of the last term is as small as the rounding errors of QR, the first bracket is
//! R. That takes SᵀE and the lengths of E's columns, but not EᵀE: 2·n·p·r multiply-adds at rank r.

use core_mat::kernels::{dot, multiply_add};
use core_mat::{Mat, MatMut, MatRef, Real};
use decomp::Monitor;
use decomp::internal::invert_lower;

use super::gram::tolerance;
use super::moments::sum_in_stages;
use super::table::{Standardized, converted, gather, product, scattered, thin_height};
use crate::Error;
use crate::numbers::{buffer, matrix_buffer};

/// The most that is dropped from a column of length 1. From all together it is twice that, times σ₁.
const DROPPED: f64 = 16.0 * f64::EPSILON;

/// A residual above this in the first rows is unlikely to come from errors in C, and ends the try.
const HOPELESS: f64 = 64.0 * DROPPED;

/// Rᵀ for the columns of `z` in this `order`, unless more than rounding error would be dropped. They
/// have been divided by their `lengths`, and `l` is what pivoting made of their products.
pub(super) fn transposed_factor<T: Real>(
    z: &Standardized<'_, T, f64>,
    lengths: &[f64],
    order: &[usize],
    l: &Mat<f64>,
    monitor: Monitor<'_>,
) -> Result<Option<Mat<f64>>, Error> {
    let (n, (p, rank)) = (z.table.shape().0, l.shape());
    let mut inverse: Mat<f64> = converted(l.rows(..rank))?;
    invert_lower(inverse.view_mut());
    let mut ordered = product(l.view(), inverse.view())?;
    ordered.view_mut().block_mut(..rank, ..).set_identity();
    let c = scattered(ordered.view(), order)?;
    let sums_over = |count: usize, monitor| {
        sum_in_stages(count, (rank + 1, p), monitor, &|rows, mut sums| {
            let height = thin_height(rank, p).min(rows.len());
            let (mut memory, mut squares) = (matrix_buffer(rank, height)?, buffer(p)?);
            z.for_tiles((rows, 0..p), height, &mut |rows, tile| {
                let mut s = memory.matrix(rank, rows.len());
                gather(s.reborrow(), tile.view(), &order[..rank]);
                add_residuals(tile, s.view(), &c, sums.reborrow(), &mut squares)
            })
        })
    };
    let trial = sums_over(n.div_ceil(64), Monitor::default())?;
    if 64.0 * trial.rows(rank..).norm_max() > HOPELESS * HOPELESS {
        return Ok(None);
    }
    let sums = sums_over(n, monitor)?;
    let (along, mut factor) = (
        product(inverse.view(), sums.rows(..rank))?,
        product(ordered.view(), l.rows(..rank))?,
    );
    let left =
        |j: usize| (1.0 + tolerance::<f64>()) * sums[(rank, j)] - dot(along.col(j), along.col(j));
    let lost: f64 = (0..p).map(|j| left(j) * lengths[j] * lengths[j]).sum();
    // The first σ² is at least the mean of them.
    let (most, first) = (DROPPED * DROPPED, dot(lengths, lengths) / rank as f64);
    for (k, &j) in order.iter().enumerate() {
        (0..rank).for_each(|i| factor[(k, i)] += along[(i, j)]);
    }
    Ok(((0..p).all(|j| left(j) <= most) && lost <= 4.0 * most * first).then_some(factor))
}

/// Turns a transposed tile of Z into one of E, given that of S. Adds SᵀE to `sums`, and the squares
/// to its last row. `squares` is working memory.
fn add_residuals(
    mut tile: MatMut<'_, f64>,
    s: MatRef<'_, f64>,
    c: &Mat<f64>,
    sums: MatMut<'_, f64>,
    squares: &mut [f64],
) {
    let ((p, count), rank) = (tile.shape(), s.nrows());
    squares.fill(0.0);
    multiply_add(tile.reborrow(), -1.0, c.view(), s);
    let (products, mut last) = sums.split_rows(rank);
    multiply_add(products, 1.0, s, tile.view().t());
    for i in 0..count {
        let pairs = squares.iter_mut().zip(tile.col(i));
        pairs.for_each(|(sum, x)| *sum += x * x);
    }
    (0..p).for_each(|j| last[(0, j)] += squares[j]);
}
