//! Gaussian elimination with partial pivoting, on the rows of A and B together.

use core_mat::simd::{Lanes, Mask};
use core_mat::{Real, Scalar};

use super::{Grid, in_range, multiply, size, subtract};

/// The largest order. A step notes the rows that it exchanges as the bits of one number.
pub(crate) const MOST_ORDER: usize = 32;

/// Makes A upper triangular, and does the same row operations on B. The `pivots` are one row, whose
/// product is the determinant; their reciprocals replace them in A.
///
/// A pivot that may be all rounding error is not trusted, so that the general solver decides
/// whether a matrix is singular. Any entry that is not finite reaches a pivot.
#[inline(always)]
pub(crate) fn eliminate<T: Scalar, V: Lanes<T>>(
    a: &mut Grid<'_, T, V>,
    b: &mut Grid<'_, T, V>,
    pivots: &mut Grid<'_, T, V>,
) -> Mask {
    let (n, mut trusted, mut chosen) = (a.rows, Mask::MAX, [0; MOST_ORDER]);
    let rounding = V::splat_parts(T::Real::from_usize(32 * n) * T::Real::EPSILON);
    for k in 0..n {
        let moved = bring_up_pivot(a, b, k, &mut chosen);
        let (pivot, mut above) = (a.get(k, k), V::zero());
        for i in 0..k {
            above = above.max(size(a.get(i, k)));
        }
        trusted &= in_range(size(pivot)) & rounding.mul_parts(above).less(size(pivot));
        let reciprocal = V::splat(T::ONE) / pivot;
        pivots.set(0, k, (V::zero() - pivot).select(moved, pivot));
        a.set(k, k, reciprocal);
        for i in k + 1..n {
            let factor = a.get(i, k) * reciprocal;
            let (upper, lower) = a.rows(k, i, k + 1);
            subtract(lower, factor, upper);
            let (upper, lower) = b.rows(k, i, 0);
            subtract(lower, factor, upper);
        }
    }
    trusted
}

/// Exchanges row `k` with the one from there down that is largest in column `k`. Returns the lanes in
/// which that is another.
#[inline(always)]
fn bring_up_pivot<T: Scalar, V: Lanes<T>>(
    a: &mut Grid<'_, T, V>,
    b: &mut Grid<'_, T, V>,
    k: usize,
    chosen: &mut [Mask; MOST_ORDER],
) -> Mask {
    let (chosen, mut largest) = (&mut chosen[..a.rows], size(a.get(k, k)));
    for i in k + 1..a.rows {
        chosen[i] = largest.less(size(a.get(i, k)));
        largest = largest.max(size(a.get(i, k)));
    }
    // Each lane wants the last row that was larger than all before it.
    let (mut moved, mut wanted) = (0, 0_u32);
    for i in (k + 1..a.rows).rev() {
        chosen[i] &= !moved;
        moved |= chosen[i];
        wanted |= u32::from(chosen[i] != 0) << i;
    }
    while wanted != 0 {
        let i = wanted.trailing_zeros() as usize;
        exchange::<T, V>(a.rows(k, i, k), chosen[i]);
        exchange::<T, V>(b.rows(k, i, 0), chosen[i]);
        wanted &= wanted - 1;
    }
    moved
}

/// Adding zero stops the compiler from making these masked stores, which are slow on some CPUs.
#[inline(always)]
fn exchange<T, V: Lanes<T>>((upper, lower): (&mut [T], &mut [T]), lanes: Mask) {
    let lower = lower.chunks_exact_mut(V::LEN);
    for (upper, lower) in upper.chunks_exact_mut(V::LEN).zip(lower) {
        let (x, y) = (V::load(upper) + V::zero(), V::load(lower) + V::zero());
        y.select(lanes, x).store(upper);
        x.select(lanes, y).store(lower);
    }
}

/// B ← U⁻¹·B, for the U that [`eliminate`] left.
#[inline(always)]
pub(crate) fn substitute<T: Scalar, V: Lanes<T>>(u: &Grid<'_, T, V>, b: &mut Grid<'_, T, V>) {
    for k in (0..u.rows).rev() {
        multiply(b.row(k, 0), u.get(k, k));
        for i in 0..k {
            let (upper, lower) = b.rows(i, k, 0);
            subtract(upper, u.get(i, k), lower);
        }
    }
}

/// The product of the `pivots`, and the lanes in which it stayed in range all the way.
#[inline(always)]
pub(crate) fn determinant<T: Scalar, V: Lanes<T>>(pivots: &Grid<'_, T, V>) -> (V, Mask) {
    let (mut product, mut is_in_range) = (V::splat(T::ONE), Mask::MAX);
    for k in 0..pivots.cols {
        product = product * pivots.get(0, k);
        is_in_range &= in_range(size(product));
    }
    (product, is_in_range)
}
