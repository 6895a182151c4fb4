//! P from an SVD, for any shape and rank.
//!
//! With D the lengths of the columns, A·D⁻¹ = U·Σ·Vᵀ. Keeping the r values above the cut-off,
//! P = D⁻¹·V·Σ⁻¹ makes A·P = U orthonormal, so P·Pᵀ·Aᵀ·b is a least-squares solution.

use core_mat::kernels::{norm, scale};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real};

use super::shortest::{self, scale_rows};
use super::system::System;
use crate::error::Result;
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
        vector_len(cols).saturating_mul(2),
        matrix_len(cols, k),
        shortest::scratch_len(cols, k),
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
    if rank > 0 && rank < n && !is_wide_ridge {
        let mut rows = v.into_block(.., ..rank);
        (0..rank).for_each(|j| scale(rows.col_mut(j), s[j]));
        // The columns' lengths in the caller's units, but for a common factor.
        let least = system.factors.iter().copied().fold(T::MAX, T::min);
        let unit = |i: usize| lengths[i] * (least / system.factors[i]);
        let dropped = MatRef::from(&s[rank..]).norm_max();
        phase("shorten", || {
            shortest::shorten(p.reborrow(), rows.view(), dropped, &unit, scratch)
        });
    }
    scale_rows(p, |i| reciprocal(lengths[i]));
    Ok(rank)
}

fn reciprocal<T: Real>(x: T) -> T {
    if x == T::ZERO { x } else { T::ONE / x }
}
