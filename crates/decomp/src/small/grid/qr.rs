//! Householder's QR, with reflectors I − τ·v·vᴴ whose β is real. For complex numbers τ is complex.

use core_mat::Scalar;
use core_mat::simd::{Lanes, Mask};

use super::{Grid, in_range, multiply, real, size, subtract, summed};

/// Leaves R in A with each v below it, and each τ in the row `taus`. `sums` is one row of scratch.
#[inline(always)]
pub(crate) fn factor<T: Scalar, V: Lanes<T>>(
    a: &mut Grid<'_, T, V>,
    taus: &mut Grid<'_, T, V>,
    sums: &mut Grid<'_, T, V>,
) -> Mask {
    let mut trusted = Mask::MAX;
    for k in 0..taus.cols {
        let alpha = a.get(k, k);
        let (mut squares, mut tail) = (alpha.mul_parts(alpha), V::zero());
        for i in k + 1..a.rows {
            let x = a.get(i, k);
            (squares, tail) = (x.mul_add_parts(x, squares), tail.max(size(x)));
        }
        trusted &= in_range(summed(squares));
        // A column that is zero below the diagonal keeps its sign.
        let has_tail = V::zero().less(tail);
        let along = real(summed(squares).sqrt().copysign(alpha));
        let beta = (V::zero() - along).select(has_tail, along);
        let (tau, scale) = ((beta - alpha) / beta, V::splat(T::ONE) / (alpha + along));
        a.set(k, k, beta);
        taus.set(0, k, tau);
        for i in k + 1..a.rows {
            a.set(i, k, scale * a.get(i, k));
        }
        reflect(
            a,
            (k, k + 1),
            tau.conj(),
            sums,
            #[inline(always)]
            |a, i| a.get(i, k),
        );
    }
    trusted & a.finite()
}

/// Sets `q` to as many columns as it has of the product of the reflectors.
#[inline(always)]
pub(crate) fn form_q<T: Scalar, V: Lanes<T>>(
    packed: &Grid<'_, T, V>,
    taus: &Grid<'_, T, V>,
    q: &mut Grid<'_, T, V>,
    sums: &mut Grid<'_, T, V>,
) {
    q.set_identity();
    for k in (0..taus.cols).rev() {
        reflect(
            q,
            (k, k),
            taus.get(0, k),
            sums,
            #[inline(always)]
            |_, i| packed.get(i, k),
        );
    }
}

/// X ← X − τ·v·(vᴴ·X), for the block of `x` from this corner. v is 1 in its `top` row.
#[inline(always)]
fn reflect<T: Scalar, V: Lanes<T>>(
    x: &mut Grid<'_, T, V>,
    (top, first): (usize, usize),
    tau: V,
    sums: &mut Grid<'_, T, V>,
    v: impl Fn(&Grid<'_, T, V>, usize) -> V,
) {
    for j in first..x.cols {
        let mut sum = x.get(top, j);
        for i in top + 1..x.rows {
            sum = v(x, i).conj_mul_add(x.get(i, j), sum);
        }
        sums.set(0, j - first, sum);
    }
    let sums = &mut sums.row(0, 0)[..(x.cols - first) * V::LEN];
    multiply(sums, tau);
    subtract(x.row(top, first), V::splat(T::ONE), sums);
    for i in top + 1..x.rows {
        let factor = v(x, i);
        subtract(x.row(i, first), factor, sums);
    }
}
