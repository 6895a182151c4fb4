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

use core_mat::buffer::Buffer;
use core_mat::kernels::{dot, multiply_add};
use core_mat::{Mat, MatMut, Real};
use decomp::Monitor;
use decomp::internal::invert_lower;

use super::gram::tolerance;
use super::moments::sum_in_stages;
use super::table::{Standardized, gather, scattered, thin_height};
use crate::Error;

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
    let mut inverse = l.rows(..rank).to_mat();
    invert_lower(inverse.view_mut());
    let mut ordered = l * &inverse;
    ordered.view_mut().block_mut(..rank, ..).set_identity();
    let c = scattered(ordered.view(), order)?;
    let sums_over = |count: usize, monitor| {
        sum_in_stages(count, (rank + 1, p), monitor, &|rows, mut sums| {
            z.for_tiles((rows, 0..p), thin_height(rank, p), &mut |_, tile| {
                add_residuals(tile, &order[..rank], &c, sums.reborrow())
            })
        })
    };
    let trial = sums_over(n.div_ceil(64), Monitor::default())?;
    if 64.0 * trial.rows(rank..).norm_max() > HOPELESS * HOPELESS {
        return Ok(None);
    }
    let sums = sums_over(n, monitor)?;
    let (along, mut factor) = (
        inverse.view() * sums.rows(..rank),
        ordered.view() * l.rows(..rank),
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

/// Turns a transposed tile of Z into one of E. Adds SᵀE to `sums`, and the squares to its last row.
fn add_residuals(mut tile: MatMut<'_, f64>, basis: &[usize], c: &Mat<f64>, sums: MatMut<'_, f64>) {
    let ((p, count), rank) = (tile.shape(), basis.len());
    let (mut memory, mut squares) = (Buffer::for_matrix(rank, count), alloc::vec![0.0; p]);
    let mut s = memory.matrix(rank, count);
    gather(s.reborrow(), tile.view(), basis);
    multiply_add(tile.reborrow(), -1.0, c.view(), s.view());
    let (products, mut last) = sums.split_rows(rank);
    multiply_add(products, 1.0, s.view(), tile.view().t());
    for i in 0..count {
        let pairs = squares.iter_mut().zip(tile.col(i));
        pairs.for_each(|(sum, x)| *sum += x * x);
    }
    (0..p).for_each(|j| last[(0, j)] += squares[j]);
}
