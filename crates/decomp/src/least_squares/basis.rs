//! A matrix P whose columns span the row space of A, in given units. Solutions in it are shortest.
//!
//! Let K = Σ·Vᴴ·diag(units), which is A but for an orthogonal factor. Two QRs give K = Q·R and
//! Rᴴ = Z·T. Then P = Z·T⁻ᴴ lies in the row space, and K·P = Q is orthonormal.
//!
//! The first QR is for units that differ greatly. What rounding leaves of a large, dependent column
//! could then outweigh a small one that matters, so it pivots and clears such remains (Hough and
//! Vavasis). Pivoting also sorts the columns of P: a step along column i moves the fit by 1, and
//! has a length of about 1/|Rᵢᵢ|.

use core_mat::kernels::scale;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, Real, Scalar};

use super::rank::{RowSpace, reciprocal};
use crate::factor::qr::pivoted::{self, Pivot};
use crate::factor::qr::{self, Skip};
use crate::factor::triangular::Triangular;
use crate::transform::{Reflector, Reflectors};

/// The scratch that either function takes, for n unknowns and a rank of at most k.
pub(super) const fn scratch_len(n: usize, k: usize) -> usize {
    scratch::total(&[
        matrix_len(k, n).saturating_mul(2),
        vector_len(n).saturating_mul(3),
        pivoted::scratch_len(n),
        matrix_len(n, k),
        matrix_len(k, k),
        matrix_len(k.saturating_mul(2), k),
    ])
}

/// Writes P to `p`, for `units` that are much alike.
pub(super) fn even<T: Scalar<Real = R>, R: Real>(
    space: &RowSpace<'_, T>,
    units: &[R],
    mut p: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let mut rows = scratch.matrix(p.nrows(), p.ncols());
    rows.copy_from(space.rows);
    scale_rows(rows.reborrow(), |i| units[i]);
    invert_rows(rows, R::ZERO, p.reborrow(), scratch);
    scale_rows(p, |i| units[i] * reciprocal(space.lengths[i]));
}

/// What goes with the columns of a graded P.
pub(super) struct Coordinates<'a, T: Scalar> {
    /// Fits that are given along the columns of U, and are left along those of A·P.
    pub fits: MatMut<'a, T>,
    /// Receives each |Rᵢᵢ|.
    pub gains: &'a mut [T::Real],
}

/// Writes P to the first columns of `p`, for any `units`, and returns how many there are. If
/// `ridge` is not zero, it is √λ in those units, and it is [K; √λ·I]·P that is orthonormal.
pub(super) fn graded<T: Scalar<Real = R>, R: Real>(
    space: &RowSpace<'_, T>,
    (units, ridge): (&[R], R),
    p: MatMut<'_, T>,
    Coordinates { mut fits, gains }: Coordinates<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> usize {
    let (n, rank) = p.shape();
    let (mut k, mut r) = (scratch.matrix(rank, n), scratch.matrix(rank, n));
    let (tau, floors) = (scratch.reals(rank), scratch.reals(n));
    let rounding = (R::from_usize(16) * R::EPSILON * space.largest).max(R::TWO * space.dropped);
    k.copy_from(space.rows.adjoint());
    for j in 0..n {
        scale(T::parts_mut(k.col_mut(j)), units[j]);
        floors[j] = rounding.min(space.least * R::HALF) * units[j];
    }
    let step = |pivot: Pivot, mut rest: MatMut<'_, T>, lengths: &mut [R]| {
        let ((tau, beta), start) = (pivoted::step(pivot, rest.reborrow(), lengths), pivot.k);
        let v = rest.col(0);
        fits.swap_rows(start, pivot.i);
        Reflector { tau, v, start }.apply_left(fits.reborrow());
        gains[start] = beta.abs();
        floors.swap(start, pivot.j);
        for (j, length) in lengths.iter_mut().enumerate() {
            if *length <= floors[start + 1 + j] {
                *length = R::ZERO;
                rest.col_mut(1 + j)[start + 1..].fill(T::ZERO);
            }
        }
        (tau, beta)
    };
    let order = pivoted::factor(k, tau, r.reborrow(), &mut scratch, step);

    let count = gains.partition_point(|&gain| gain > R::ZERO);
    let (mut p, mut rows) = (p.into_block(.., ..count), scratch.matrix(n, count));
    rows.copy_from(r.view().rows(..count).adjoint());
    invert_rows(rows, ridge, p.reborrow(), scratch);
    order.apply_column_order(p.reborrow());
    scale_rows(p, |i| units[i] * reciprocal(space.lengths[i]));
    count
}

/// Factors `rows` as Z·T, and writes Z·T⁻ᴴ to `p`; or, with a `ridge`, Z·S⁻¹, where
/// SᴴS = T·Tᴴ + ridge².
fn invert_rows<T: Scalar<Real = R>, R: Real>(
    mut rows: MatMut<'_, T>,
    ridge: R,
    mut p: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let k = rows.ncols();
    let (tau, mut t) = (scratch.reals(k), scratch.matrix(k, k));
    qr::factor(rows.reborrow(), tau, t.reborrow(), Skip::NOTHING);
    p.set_identity();
    if ridge > R::ZERO {
        let (spare, mut stack) = (scratch.reals(k), scratch.matrix(2 * k, k));
        stack.fill(T::ZERO);
        stack.block_mut(..k, ..).copy_from(t.view().adjoint());
        (0..k).for_each(|j| stack[(k + j, j)] = T::from_real(ridge));
        qr::factor(stack.reborrow(), spare, t.reborrow(), Skip::NOTHING);
        let mut inverse = stack.into_block(..k, ..);
        inverse.set_identity();
        Triangular::upper(t.view())
            .adjoint()
            .solve(inverse.reborrow());
        p.block_mut(..k, ..).copy_from(inverse.view().adjoint());
    } else {
        Triangular::upper(t.view())
            .adjoint()
            .solve(p.block_mut(..k, ..));
    }
    Reflectors::of_qr(rows.view(), tau).apply(p, &mut []);
}

/// Multiplies row i by `factor(i)`.
pub(super) fn scale_rows<T: Scalar>(mut a: MatMut<'_, T>, factor: impl Fn(usize) -> T::Real) {
    for j in 0..a.ncols() {
        (a.col_mut(j).iter_mut().enumerate()).for_each(|(i, x)| *x = x.times(factor(i)));
    }
}
