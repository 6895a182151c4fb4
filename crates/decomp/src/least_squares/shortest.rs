//! Making the solution the shortest in the caller's units, when there are many.
//!
//! The shortest solution lies in the row space of A. So P, which was found with columns of length 1,
//! is projected on that space in the caller's units. That leaves A·P as it is.
//!
//! If the units differ greatly, what rounding leaves of a large, dependent column can outweigh a
//! small one that matters. So the basis comes from a pivoted QR that clears such remains (Hough and
//! Vavasis). The shortest solution may still be one that cancels away half of the digits in A·x.
//! The fit matters more, so the units are then brought closer together until it does not.

use core_mat::kernels::{add_scaled, multiply, multiply_add, norm};
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real};

use crate::qr::{self, Skip, pivoted};
use crate::reflect::Reflectors;

/// The scratch that [`shorten`] takes for n unknowns and a rank of at most k.
pub(super) const fn scratch_len(n: usize, k: usize) -> usize {
    scratch::total(&[
        vector_len(n).saturating_mul(2),
        matrix_len(n, k).saturating_mul(2),
        matrix_len(k, n).saturating_mul(2),
        matrix_len(k, k).saturating_mul(2),
        vector_len(k).saturating_mul(2),
        pivoted::scratch_len(n),
    ])
}

pub(super) fn scale_rows<T: Real>(mut a: MatMut<'_, T>, factor: impl Fn(usize) -> T) {
    for j in 0..a.ncols() {
        (a.col_mut(j).iter_mut().enumerate()).for_each(|(i, x)| *x *= factor(i));
    }
}

/// Projects P. With columns of length 1, `rows` is V·Σ, and no singular value that was left out is
/// over `dropped`. Column i really has length `unit(i)`.
pub(super) fn shorten<T: Real>(
    mut p: MatMut<'_, T>,
    rows: MatRef<'_, T>,
    dropped: T,
    unit: &dyn Fn(usize) -> T,
    mut scratch: Scratch<'_, T>,
) {
    let (n, rank) = p.shape();
    let (units, mut new) = (scratch.vector(n), scratch.matrix(n, rank));
    // A column of zeros can have any unit, and none may be so small that products underflow.
    let largest = (0..n).map(unit).fold(T::ZERO, T::max);
    for (i, to) in units.iter_mut().enumerate() {
        *to = if unit(i) > T::ZERO {
            (unit(i) / largest).max(T::TINY.sqrt())
        } else {
            T::ONE
        };
    }
    let smallest = |units: &[T]| units.iter().copied().fold(T::ONE, T::min);
    // With no gap at the cut-off, nearly any change to P does harm.
    let has_gap = T::from_usize(4) * dropped * p.view().norm_frobenius() < T::ONE;
    loop {
        let is_graded = T::from_usize(16) * smallest(units) < T::ONE;
        project(
            new.reborrow(),
            p.view(),
            rows,
            units,
            is_graded,
            scratch.reborrow(),
        );
        let harm = harm(new.view(), p.view(), rows, dropped, scratch.reborrow());
        if harm <= T::ONE {
            return p.copy_from(new.view());
        }
        // The harm is about in proportion to the spread of the units.
        let enough = (smallest(units) * harm).max(smallest(units).sqrt());
        if !(is_graded && has_gap && enough < T::HALF) {
            return;
        }
        while smallest(units) < enough {
            units.iter_mut().for_each(|unit| *unit = unit.sqrt());
        }
    }
}

/// The rounding errors of V·Σ.
fn noise<T: Real>(rows: MatRef<'_, T>) -> T {
    T::from_usize(16) * T::EPSILON * norm(rows.col(0))
}

/// Writes to `new` the projection of P on the `rows`, as they are in these `units`.
fn project<T: Real>(
    mut new: MatMut<'_, T>,
    p: MatRef<'_, T>,
    rows: MatRef<'_, T>,
    units: &[T],
    is_graded: bool,
    mut scratch: Scratch<'_, T>,
) {
    let (n, rank) = p.shape();
    let (mut z, mut along) = (scratch.matrix(n, rank), scratch.matrix(rank, rank));
    new.copy_from(rows);
    scale_rows(new.reborrow(), |i| units[i]);
    z.set_identity();
    match is_graded {
        true => apply_graded_q(new.reborrow(), units, noise(rows), z.reborrow(), scratch),
        false => apply_q(new.reborrow(), z.reborrow(), scratch),
    }
    new.copy_from(p);
    scale_rows(new.reborrow(), |i| T::ONE / units[i]);
    multiply(along.reborrow(), z.view().t(), new.view());
    multiply(new.reborrow(), z.view(), along.view());
    scale_rows(new, |i| units[i]);
}

/// How far the change from `p` to `new` may have moved A·P, as a multiple of what is allowed.
fn harm<T: Real>(
    new: MatRef<'_, T>,
    p: MatRef<'_, T>,
    rows: MatRef<'_, T>,
    dropped: T,
    mut scratch: Scratch<'_, T>,
) -> T {
    let ((n, rank), sixteenth) = (p.shape(), T::ONE / T::from_usize(16));
    let (mut change, mut error) = (scratch.matrix(n, rank), scratch.matrix(rank, rank));
    // Σ·Vᵀ·P should still be the identity, and A differs from that by some rounding errors.
    error.set_identity();
    multiply_add(error.reborrow(), -T::ONE, rows.t(), new);
    let error = error.view().norm_frobenius() + sixteenth * noise(rows) * new.norm_frobenius();
    let allowed = (T::EPSILON.sqrt().max(noise(rows) * p.norm_frobenius())).min(sixteenth);
    // P has moved along the vectors that were left out, and A does not quite send those to zero.
    change.copy_from(new);
    (0..rank).for_each(|j| add_scaled(change.col_mut(j), -T::ONE, p.col(j)));
    (error / allowed).max(T::TWO * dropped * change.view().norm_frobenius())
}

/// Multiplies `z` by the Q of `a`, which is overwritten.
fn apply_q<T: Real>(mut a: MatMut<'_, T>, z: MatMut<'_, T>, mut scratch: Scratch<'_, T>) {
    let (tau, r) = (
        scratch.vector(a.ncols()),
        scratch.matrix(a.ncols(), a.ncols()),
    );
    qr::factor(a.reborrow(), tau, r, Skip::NOTHING);
    Reflectors::of_qr(a.view(), tau).apply(z, &mut []);
}

/// [`apply_q`] for rows that are in different `units`, and have errors of `noise` in those.
fn apply_graded_q<T: Real>(
    mut a: MatMut<'_, T>,
    units: &[T],
    noise: T,
    mut z: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let (n, rank) = a.shape();
    let (mut transposed, mut r) = (scratch.matrix(rank, n), scratch.matrix(rank, n));
    let (tau, floors) = (scratch.vector(rank), scratch.vector(n));
    transposed.copy_from(a.view().t());
    (0..n).for_each(|i| floors[i] = noise * units[i]);
    let step = |pivot: pivoted::Pivot, mut rest: MatMut<'_, T>, lengths: &mut [T]| {
        let (k, reflector) = (pivot.k, pivoted::step(pivot, rest.reborrow(), lengths));
        floors.swap(k, pivot.j);
        for (j, length) in lengths.iter_mut().enumerate() {
            if *length <= floors[k + 1 + j] {
                *length = T::ZERO;
                rest.col_mut(1 + j)[k + 1..].fill(T::ZERO);
            }
        }
        reflector
    };
    let order = pivoted::factor(transposed, tau, r.reborrow(), &mut scratch, step);
    a.copy_from(r.view().t());
    apply_q(a, z.reborrow(), scratch);
    order.apply_column_order(z);
}
