//! The rank, and P, from an SVD. It serves any shape.
//!
//! With D the lengths of the columns, A·D⁻¹ = U·Σ·Vᴴ. Keeping the r values above the cut-off,
//! P = D⁻¹·V·Σ⁻¹ makes A·P = U orthonormal, so P·Pᴴ·Aᴴ·b is a least-squares solution.
//!
//! The cut-off is the rounding of the data, which does not grow with the number of rows. The errors
//! of the factorization do, and can lift a value that should be zero above it. So P is tried on A
//! itself, and any value that it has wrong is measured again there.
//!
//! Data that was written with 15 digits has errors above those of `f64`, so a column that is a sum
//! of others leaves a value of up to 5·10⁻¹⁵. Such a value is cut too if a wide gap lies above it.
//! Values that fall steadily to that size are real, and are kept.

use core_mat::kernels::{norm, scale};
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, Scalar};

use super::refine::{self, Root, Variant};
use super::system::System;
use crate::door::error::Result;
use crate::door::input::sides;

/// Finds the singular values and right vectors of a matrix.
pub(super) type Solver<'a, T> =
    &'a mut dyn FnMut(MatRef<'_, T>, &mut [<T as Scalar>::Real], MatMut<'_, T>) -> Result;

/// What is above the cut-off of a matrix whose columns were scaled to length 1.
pub(super) struct RowSpace<'a, T: Scalar> {
    /// The columns' lengths before that, in the system's units.
    pub lengths: &'a [T::Real],
    /// V·Σ, which is n×r.
    pub rows: MatRef<'a, T>,
    /// D⁻¹·V·Σ⁻¹, which is n×r.
    pub p: MatRef<'a, T>,
    /// The largest singular value, the least that was kept, and the largest that was not.
    pub largest: T::Real,
    pub least: T::Real,
    pub dropped: T::Real,
}

/// The scratch that [`RowSpace::of`] keeps.
pub(super) const fn kept_len(rows: usize, cols: usize) -> usize {
    let vectors = matrix_len(cols, sides(rows, cols).1);
    scratch::total(&[
        vector_len(cols).saturating_mul(2),
        vectors.saturating_mul(2),
    ])
}

/// The scratch that it takes besides, and gives back.
pub(super) const fn scratch_len(rows: usize, cols: usize) -> usize {
    scratch::total(&[
        matrix_len(cols, 1),
        matrix_len(rows, 1),
        refine::trial_len(rows, cols),
    ])
}

impl<'a, T: Scalar<Real = R>, R: Real> RowSpace<'a, T> {
    /// `stack` is the system's rows or their triangular factor, and is overwritten.
    pub fn of(
        system: &System<'_, T>,
        mut stack: MatMut<'_, T>,
        svd: Solver<'_, T>,
        scratch: &mut Scratch<'a, T>,
    ) -> Result<Self> {
        let (m, n) = system.shape();
        let (lengths, s) = (scratch.reals(n), &mut scratch.reals(n)[..m.min(n)]);
        let (mut v, mut p) = (scratch.matrix(n, s.len()), scratch.matrix(n, s.len()));
        for (j, length) in lengths.iter_mut().enumerate() {
            *length = norm(stack.col(j));
            scale(T::parts_mut(stack.col_mut(j)), reciprocal(*length));
        }
        if !s.is_empty() {
            svd(stack.view(), s, v.reborrow())?;
        }
        let largest = s.first().copied().unwrap_or(R::ZERO);
        let is_between =
            |&value: &R| (R::from_f64(1e-12)..R::from_f64(1e-9)).contains(&(value / largest));
        let cutoff = match s.iter().any(is_between) {
            true => system.cutoff * largest,
            false => system.cutoff_past_gap * largest,
        };
        let above = s.partition_point(|&value| value > cutoff);
        for j in 0..above {
            (0..n).for_each(|i| p[(i, j)] = v[(i, j)].over(s[j]).times(reciprocal(lengths[i])));
            scale(T::parts_mut(v.col_mut(j)), s[j]);
        }

        // Leave out ever more of the small values, until those that remain are right.
        let (unforced, mut rank) = (system.unforced(), above);
        while !refine::converges(&unforced, p.view().cols(..rank), scratch.reborrow())? {
            let bound = R::TWO * s[rank - 1];
            rank = s.partition_point(|&value| value > bound);
        }
        // Take back each of them that is real.
        let mut dropped = s.get(above).copied().unwrap_or(R::ZERO);
        let doubtful = rank..above;
        for j in doubtful {
            let (kept, others) = p.reborrow().split_cols(rank);
            let root = Root::of_svd(kept.view(), largest / s[j], m);
            let x = others.into_col(j - rank);
            let image = make_independent(&unforced, root, x, scratch.reborrow())?;
            if image > cutoff * weighted_norm(x, lengths) {
                scale(T::parts_mut(x), R::ONE / image);
                p.swap_cols(rank, j);
                v.swap_cols(rank, j);
                s.swap(rank, j);
                rank += 1;
            } else {
                dropped = dropped.max(s[j]);
            }
        }
        Ok(Self {
            lengths,
            rows: v.into_view().cols(..rank),
            p: p.into_view().cols(..rank),
            largest,
            least: s[..rank].last().copied().unwrap_or(R::ONE),
            dropped,
        })
    }

    pub fn condition(&self) -> R {
        self.largest / self.least
    }

    /// Whether the values that were dropped are far below those that were kept.
    pub fn has_gap(&self) -> bool {
        R::from_usize(16) * self.dropped < self.least
    }

    pub fn rank(&self) -> usize {
        self.p.ncols()
    }
}

/// Adds to `x` the combination of the columns of P that makes A·x shortest, and returns that length.
fn make_independent<T: Scalar<Real = R>, R: Real>(
    unforced: &System<'_, T>,
    root: Root<'_, T>,
    x: &mut [T],
    mut scratch: Scratch<'_, T>,
) -> Result<R> {
    let (m, n) = unforced.shape();
    let (mut new, mut image) = (scratch.matrix(n, 1), scratch.matrix(m, 1));
    let all = [root.p.ncols() as u32];
    let variant = Variant::From(MatRef::from(&*x), &all);
    let results = (new.reborrow(), image.reborrow());
    refine::solve(unforced, root, variant, results, scratch)?;
    x.copy_from_slice(new.col(0));
    let (length, ridge) = (
        norm(image.col(0)),
        (0..n).map(|j| unforced.penalty(j) * x[j].abs() * x[j].abs()),
    );
    Ok((length * length + ridge.sum()).sqrt())
}

/// ‖diag(`weights`)·x‖, for numbers whose squares are in range.
pub(super) fn weighted_norm<T: Scalar<Real = R>, R: Real>(x: &[T], weights: &[R]) -> R {
    let squares = x
        .iter()
        .zip(weights)
        .map(|(&x, &w)| x.times(w).abs_squared());
    squares.sum::<R>().sqrt()
}

/// 1/x, or zero for zero.
pub(super) fn reciprocal<R: Real>(x: R) -> R {
    if x == R::ZERO { x } else { R::ONE / x }
}
