//! P from an SVD, for any shape and rank.
//!
//! With D the lengths of the columns, A·D⁻¹ = U·Σ·Vᵀ. Keeping the r values above the cut-off,
//! P = D⁻¹·V·Σ⁻¹ makes A·P = U orthonormal, so P·Pᵀ·Aᵀ·b is a least-squares solution. If r < n it is
//! the shortest only in the scaled units. Taking out of P its part in the null space, as measured in
//! the caller's units, leaves A·P as it is and makes the solution the shortest in those.

use core_mat::kernels::{add_scaled, multiply, multiply_add, norm, scale};
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real};

use super::system::System;
use crate::error::Result;
use crate::qr;
use crate::svd::driver::sides;

/// Finds the singular values and right vectors of a matrix.
pub(super) type Solver<'a, T> = &'a mut dyn FnMut(MatRef<'_, T>, &mut [T], MatMut<'_, T>) -> Result;

/// The most that [`System::height`] can be.
pub(super) const fn stack_height(rows: usize, cols: usize) -> usize {
    if rows >= cols {
        rows.saturating_add(cols)
    } else {
        rows
    }
}

/// The scratch that [`by_svd`] takes.
pub(super) const fn scratch_len(rows: usize, cols: usize) -> usize {
    let k = sides(rows, cols).1;
    scratch::total(&[
        vector_len(cols).saturating_mul(3),
        matrix_len(cols, k).saturating_mul(2),
        matrix_len(k, k),
        vector_len(k),
        qr::pivoted::scratch_len(k),
    ])
}

/// Fills the first r columns of the n×min(m, n) matrix `p`, and returns r. `stack` is the system's
/// rows or their triangular factor, and is overwritten.
pub(super) fn by_svd<T: Real>(
    system: &System<'_, T>,
    mut stack: MatMut<'_, T>,
    mut p: MatMut<'_, T>,
    svd: Solver<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<usize> {
    let (n, k) = p.shape();
    if k == 0 {
        return Ok(0);
    }
    // In one unit for all columns, a ridge only adds to each σ², and the solution lies along V.
    let is_wide_ridge = k < n && system.ridge > T::ZERO;
    let (lengths, s) = (scratch.vector(n), &mut scratch.vector(n)[..k]);
    for (j, length) in lengths.iter_mut().enumerate() {
        *length = if is_wide_ridge {
            T::ONE
        } else {
            norm(stack.col(j))
        };
        scale(stack.col_mut(j), reciprocal(*length));
    }
    let mut v = scratch.matrix(n, k);
    svd(stack.view(), s, v.reborrow())?;
    if is_wide_ridge {
        s.iter_mut()
            .for_each(|s| *s = (*s * *s + system.penalty(0)).sqrt());
    }
    let rank = s.partition_point(|&value| value > system.cutoff * s[0]);

    let mut p = p.block_mut(.., ..rank);
    p.copy_from(v.view().cols(..rank));
    (0..rank).for_each(|j| scale(p.col_mut(j), T::ONE / s[j]));
    scale_rows(p.reborrow(), |i| reciprocal(lengths[i]));
    if rank > 0 && rank < n && !is_wide_ridge {
        let noise = T::from_usize(16) * T::EPSILON * s[0] / s[rank - 1];
        shorten(p, v, system.factors, lengths, noise, scratch);
    }
    Ok(rank)
}

fn reciprocal<T: Real>(x: T) -> T {
    if x == T::ZERO { x } else { T::ONE / x }
}

fn scale_rows<T: Real>(mut a: MatMut<'_, T>, factor: impl Fn(usize) -> T) {
    for j in 0..a.ncols() {
        (a.col_mut(j).iter_mut().enumerate()).for_each(|(i, x)| *x *= factor(i));
    }
}

/// Takes out of P its part in the null space. A wide matrix has no basis for that in `v`, so P is
/// projected on the row space, which is the rest.
fn shorten<T: Real>(
    mut p: MatMut<'_, T>,
    v: MatMut<'_, T>,
    factors: &[T],
    lengths: &[T],
    noise: T,
    mut scratch: Scratch<'_, T>,
) {
    let ((n, rank), is_wide) = (p.shape(), v.ncols() < v.nrows());
    // What turns the safe units into the caller's, short of a common factor and of underflow.
    let (weights, most) = (scratch.vector(n), MatRef::from(factors).norm_max());
    (0..n).for_each(|i| weights[i] = (factors[i] / most).max(T::TINY.sqrt()));
    let mut span = if is_wide {
        v.into_block(.., ..rank)
    } else {
        v.into_block(.., rank..)
    };
    if is_wide {
        scale_rows(span.reborrow(), |i| lengths[i] / weights[i]);
    } else {
        separate(span.reborrow(), noise.min(T::EPSILON.sqrt()));
        scale_rows(span.reborrow(), |i| weights[i] / lengths[i].max(T::ONE));
    }
    let is_graded = weights
        .iter()
        .any(|&weight| T::from_usize(16) * weight < T::ONE);
    let z = orthonormal_basis(span, is_graded, &mut scratch);

    scale_rows(p.reborrow(), |i| weights[i]);
    let mut along = scratch.matrix(z.ncols(), rank);
    multiply(along.reborrow(), z.t(), p.view());
    if is_wide {
        multiply(p.reborrow(), z, along.view());
    } else {
        multiply_add(p.reborrow(), -T::ONE, z, along.view());
    }
    scale_rows(p, |i| {
        if lengths[i] > T::ZERO {
            T::ONE / weights[i]
        } else {
            T::ZERO
        }
    });
}

/// Recombines null vectors so that each names one dependency among the columns, and clears what is
/// then only `noise`. The caller's units could make that as large as the entries that matter.
fn separate<T: Real>(mut null: MatMut<'_, T>, noise: T) {
    for j in 0..null.ncols() {
        let pivot = qr::pivoted::position_of_largest(null.col(j));
        let factor = T::ONE / null[(pivot, j)];
        scale(null.col_mut(j), factor);
        for other in (0..null.ncols()).filter(|&other| other != j) {
            let (col, other) = null.two_cols_mut(j, other);
            add_scaled(other, -other[pivot], col);
        }
    }
    for j in 0..null.ncols() {
        (null.col_mut(j).iter_mut().filter(|x| x.abs() <= noise)).for_each(|x| *x = T::ZERO);
    }
}

/// The Q of `a`, which is overwritten. If its rows differ much in size, pivoting keeps the small
/// ones accurate.
fn orthonormal_basis<'s, T: Real>(
    mut a: MatMut<'_, T>,
    is_graded: bool,
    scratch: &mut Scratch<'s, T>,
) -> MatRef<'s, T> {
    let (n, k) = a.shape();
    let mut q = scratch.matrix(n, k);
    q.set_identity();
    let mut scratch = scratch.reborrow();
    let (tau, r) = (scratch.vector(k), scratch.matrix(k, k));
    if is_graded {
        qr::pivoted::factor(a, tau, r, &mut scratch, qr::pivoted::step).apply_q(q.reborrow());
    } else {
        qr::factor(a.reborrow(), tau, r, qr::Skip::NOTHING);
        let (v, offset) = (a.view(), 0);
        crate::reflect::Reflectors { v, tau, offset }.apply(q.reborrow(), &mut []);
    }
    q.into_view()
}
