//! Substitution for one right-hand side, which reads the triangle once, in the order of memory.
//!
//! Four unknowns are found at a time. If columns are contiguous, their multiples are then taken from
//! all the later equations. If rows are, each equation first loses its product with the earlier unknowns.

use core::ops::Range;

use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatRef, Real, dispatch};

use super::Triangular;
use crate::factor::tiles::WIDTH;

/// x ← T⁻¹·x, for a T with contiguous rows or columns, whose diagonal has finite reciprocals.
pub(super) fn solve<T: Real>(t: Triangular<'_, T>, x: &mut [T]) {
    dispatch!(by_fours(t: Triangular<'a, T>, x: &'a mut [T]))
}

#[inline(always)]
fn by_fours<T: Real, V: Lanes<T>>(t: Triangular<'_, T>, x: &mut [T]) {
    let (n, whole) = (x.len(), x.len() / WIDTH * WIDTH);
    if t.is_lower {
        for block in 0..n / WIDTH {
            let j = block * WIDTH;
            four::<T, V, true>(t, x, j, 0..j, j + WIDTH..n);
        }
        (whole..n).for_each(
            #[inline(always)]
            |i| one::<T, V>(t, x, i, 0..i, i + 1..n),
        );
    } else {
        (whole..n).rev().for_each(
            #[inline(always)]
            |i| one::<T, V>(t, x, i, i + 1..n, 0..i),
        );
        for block in (0..n / WIDTH).rev() {
            let j = block * WIDTH;
            four::<T, V, false>(t, x, j, j + WIDTH..n, 0..j);
        }
    }
}

#[inline(always)]
fn one<T: Real, V: Lanes<T>>(
    t: Triangular<'_, T>,
    x: &mut [T],
    j: usize,
    earlier: Range<usize>,
    later: Range<usize>,
) {
    unknowns::<T, V, 1, true>(t, x, j, earlier, later);
}

#[inline(always)]
fn four<T: Real, V: Lanes<T>, const FORWARD: bool>(
    t: Triangular<'_, T>,
    x: &mut [T],
    j: usize,
    earlier: Range<usize>,
    later: Range<usize>,
) {
    unknowns::<T, V, WIDTH, FORWARD>(t, x, j, earlier, later);
}

/// Finds the `W` unknowns from j on.
#[inline(always)]
fn unknowns<T: Real, V: Lanes<T>, const W: usize, const FORWARD: bool>(
    t: Triangular<'_, T>,
    x: &mut [T],
    j: usize,
    earlier: Range<usize>,
    later: Range<usize>,
) {
    let (a, mut found) = (t.entries, [T::ZERO; W]);
    found.copy_from_slice(&x[j..j + W]);
    if !a.is_col_major() && !earlier.is_empty() {
        let (rows, known) = (
            columns::<T, W>(a.t().block(earlier.clone(), j..j + W)),
            &x[earlier],
        );
        let mut sums = [V::zero(); W];
        for_chunks::<T, V>(
            known.len(),
            #[inline(always)]
            |at| {
                for i in 0..W {
                    sums[i] = V::mul_add(at.load(rows[i]), at.load(known), sums[i]);
                }
            },
        );
        for i in 0..W {
            found[i] -= sums[i].sum();
        }
    }
    let corner = a.block(j..j + W, j..j + W);
    for step in 0..W {
        let unknown = |step: usize| if FORWARD { step } else { W - 1 - step };
        let i = unknown(step);
        for earlier in 0..step {
            found[i] = found[i] - corner[(i, unknown(earlier))] * found[unknown(earlier)];
        }
        if !t.is_unit {
            // The division need not wait for the unknowns before this one.
            found[i] *= T::ONE / corner[(i, i)];
        }
    }
    x[j..j + W].copy_from_slice(&found);
    if a.is_col_major() && !later.is_empty() {
        let (cols, rest) = (
            columns::<T, W>(a.block(later.clone(), j..j + W)),
            &mut x[later],
        );
        for_chunks::<T, V>(
            rest.len(),
            #[inline(always)]
            |at| {
                let mut sum: V = at.load(rest);
                for step in 0..W {
                    let k = if FORWARD { step } else { W - 1 - step };
                    sum = V::splat(found[k]).neg_mul_add(at.load(cols[k]), sum);
                }
                at.store(rest, sum);
            },
        );
    }
}

#[inline(always)]
fn columns<'a, T: Real, const W: usize>(a: MatRef<'a, T>) -> [&'a [T]; W] {
    let mut cols = [&[][..]; W];
    for j in 0..W {
        cols[j] = a.col(j);
    }
    cols
}
