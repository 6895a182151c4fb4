//! Substitution: row i of X is row i of B, less the rows already found, over the diagonal entry.

use core_mat::simd::Mask;

use super::entry::{Entry, all_finite, for_steps, subtract};
use crate::door::input::Triangle;

/// B ← L⁻¹·B, for the L with `entry(i, k)` below its diagonal. `divide(i, x)` is x/Lᵢᵢ.
#[inline(always)]
pub(super) fn forward<E: Entry, const N: usize, const K: usize>(
    b: &mut [[E; K]; N],
    entry: impl Fn(usize, usize) -> E,
    divide: impl Fn(usize, E) -> E,
) {
    for_steps::<N, K>(
        #[inline(always)]
        |i| {
            let mut row = b[i];
            for k in 0..i {
                subtract(&mut row, entry(i, k), &b[k]);
            }
            for j in 0..K {
                b[i][j] = divide(i, row[j]);
            }
        },
    );
}

/// The same for an upper triangle. The newest row comes last in each sum, so the rest need not wait.
#[inline(always)]
pub(super) fn backward<E: Entry, const N: usize, const K: usize>(
    b: &mut [[E; K]; N],
    entry: impl Fn(usize, usize) -> E,
    divide: impl Fn(usize, E) -> E,
) {
    for_steps::<N, K>(
        #[inline(always)]
        |step| {
            let i = N - 1 - step;
            let mut row = b[i];
            for k in (i + 1..N).rev() {
                subtract(&mut row, entry(i, k), &b[k]);
            }
            for j in 0..K {
                b[i][j] = divide(i, row[j]);
            }
        },
    );
}

/// The division by a diagonal of ones.
#[inline(always)]
pub(super) fn ones<E>(_: usize, x: E) -> E {
    x
}

/// B ← T⁻¹·B for the upper or else the lower triangle of `t`. Returns where that worked.
#[inline(always)]
pub(crate) fn solve<E: Entry, const N: usize, const K: usize>(
    t: &[[E; N]; N],
    triangle: Triangle,
    b: &mut [[E; K]; N],
) -> Mask {
    let mut diagonal = [E::constant(0.0); N];
    for k in 0..N {
        diagonal[k] = t[k][k];
    }
    if triangle == Triangle::Upper {
        backward(
            b,
            |i, k| t[i][k],
            #[inline(always)]
            |i, x| x / diagonal[i],
        );
    } else {
        forward(
            b,
            |i, k| t[i][k],
            #[inline(always)]
            |i, x| x / diagonal[i],
        );
    }
    all_finite(b) & all_finite(&[diagonal])
}
