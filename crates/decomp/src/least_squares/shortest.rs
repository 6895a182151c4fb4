//! Making the solution the shortest in the caller's units, when there are many.
//!
//! The shortest solution lies in the row space of A. So P, which was found with columns of length 1,
//! is projected on that space in the caller's units. That leaves A·P as it is.
//!
//! If the units differ greatly, what rounding leaves of a large, dependent column can outweigh a
//! small one that matters. So the basis comes from a pivoted QR that clears such remains (Hough and
//! Vavasis). The shortest solution may still be one that cancels away half of the digits in A·x.
//! The fit matters more, so the units are then brought closer together until it does not.

use core_mat::kernels::{multiply, multiply_add, norm};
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

/// Projects P. With columns of length 1, `rows` is V·Σ; and column i really has length `unit(i)`.
pub(super) fn shorten<T: Real>(
    mut p: MatMut<'_, T>,
    rows: MatRef<'_, T>,
    unit: &dyn Fn(usize) -> T,
    mut scratch: Scratch<'_, T>,
) {
    let (n, rank) = p.shape();
    let (units, mut new) = (scratch.vector(n), scratch.matrix(n, rank));
    let (mut z, mut small) = (scratch.matrix(n, rank), scratch.matrix(rank, rank));
    // A column of zeros can have any unit, and none may be so small that products underflow.
    let largest = (0..n).map(unit).fold(T::ZERO, T::max);
    for (i, to) in units.iter_mut().enumerate() {
        *to = if unit(i) > T::ZERO {
            (unit(i) / largest).max(T::TINY.sqrt())
        } else {
            T::ONE
        };
    }
    let noise = T::from_usize(16) * T::EPSILON * norm(rows.col(0));
    let allowed = T::EPSILON
        .sqrt()
        .max(noise * p.view().norm_frobenius())
        .min(T::ONE / T::from_usize(16));
    loop {
        let is_graded = units.iter().any(|&unit| T::from_usize(16) * unit < T::ONE);
        new.copy_from(rows);
        scale_rows(new.reborrow(), |i| units[i]);
        z.set_identity();
        match is_graded {
            true => apply_graded_q(
                new.reborrow(),
                units,
                noise,
                z.reborrow(),
                scratch.reborrow(),
            ),
            false => apply_q(new.reborrow(), z.reborrow(), scratch.reborrow()),
        }
        new.copy_from(p.view());
        scale_rows(new.reborrow(), |i| T::ONE / units[i]);
        multiply(small.reborrow(), z.view().t(), new.view());
        multiply(new.reborrow(), z.view(), small.view());
        scale_rows(new.reborrow(), |i| units[i]);

        // Σ·Vᵀ·P should still be the identity, and A differs from that by some rounding errors.
        small.set_identity();
        multiply_add(small.reborrow(), -T::ONE, rows.t(), new.view());
        let error =
            small.view().norm_frobenius() + noise / T::from_usize(16) * new.view().norm_frobenius();
        if error <= allowed {
            return p.copy_from(new.view());
        } else if !is_graded {
            return;
        }
        units.iter_mut().for_each(|unit| *unit = unit.sqrt());
    }
}

/// Multiplies `z` by the Q of `a`, which is overwritten.
fn apply_q<T: Real>(mut a: MatMut<'_, T>, z: MatMut<'_, T>, mut scratch: Scratch<'_, T>) {
    let (tau, r) = (
        scratch.vector(a.ncols()),
        scratch.matrix(a.ncols(), a.ncols()),
    );
    qr::factor(a.reborrow(), tau, r, Skip::NOTHING);
    let (v, offset) = (a.view(), 0);
    Reflectors { v, tau, offset }.apply(z, &mut []);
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
