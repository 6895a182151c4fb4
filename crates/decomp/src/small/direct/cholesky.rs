//! A = Rᵀ·R, for a positive definite A and an upper triangular R.
//!
//! Row k of A is the sum of the first k + 1 rows of R, each times its own entry k. So taking the
//! earlier ones away leaves Rₖₖ times row k, whose entry k is Rₖₖ². Nothing needs scaling or pivoting.
//!
//! Rotating the rows of R with one more, vᵀ, does not change Rᵀ·R + v·vᵀ. That gives the update and the
//! downdate, as `factor/cholesky/update.rs` explains.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{Entry, for_steps};
use super::factored::{Factored, Method, Side, average_triangles};
use super::triangular::{backward, forward};
use crate::door::error::Error;

/// `entries` holds R on and above the diagonal.
#[derive(Clone, Copy)]
pub(crate) struct Cholesky;

impl Method for Cholesky {
    const SYMMETRIC: bool = true;
    const PIVOTS: bool = false;

    #[inline(always)]
    fn factor<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask {
        let a = &mut f.entries;
        // The largest entry of a positive definite matrix is on its diagonal.
        let mut largest = E::constant(0.0);
        for k in 0..N {
            largest = largest.larger(a[k][k]);
        }
        let symmetric = average_triangles(a, largest);
        for_steps::<N, 1>(
            #[inline(always)]
            |k| {
                let mut row = a[k];
                for i in 0..k {
                    for j in k..N {
                        row[j] = row[j].minus(a[i][k], a[i][j]);
                    }
                }
                a[k][k] = row[k].root();
                f.reciprocals[k] = a[k][k].reciprocal();
                for j in k + 1..N {
                    a[k][j] = row[j] * f.reciprocals[k];
                }
            },
        );
        symmetric & is_sound(f)
    }

    #[inline(always)]
    fn solve<E: Entry, const N: usize, const K: usize>(
        f: &Factored<E, N>,
        _: Side,
        b: &mut [[E; K]; N],
    ) {
        solve_lower(f, b);
        backward(
            b,
            |i, k| f.entries[i][k],
            #[inline(always)]
            |i, x| x * f.reciprocals[i],
        );
    }

    #[inline(always)]
    fn determinant_factors<E: Entry, const N: usize>(f: &Factored<E, N>, k: usize) -> [E; 2] {
        [f.entries[k][k]; 2]
    }

    fn product<T: Real, const N: usize>(f: &Factored<T, N>, i: usize, j: usize) -> T {
        (0..=i.min(j))
            .map(|k| f.entries[k][i] * f.entries[k][j])
            .sum()
    }

    fn failure(k: usize) -> Error {
        Error::NotPositiveDefinite { order: k + 1 }
    }
}

/// B ← R⁻ᵀ·B.
#[inline(always)]
fn solve_lower<E: Entry, const N: usize, const K: usize>(f: &Factored<E, N>, b: &mut [[E; K]; N]) {
    forward(
        b,
        |i, k| f.entries[k][i],
        #[inline(always)]
        |i, x| x * f.reciprocals[i],
    );
}

/// Whether v·vᵀ is added or taken away.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Update,
    Downdate,
}

/// Turns R into the factor of A ± v·vᵀ, and returns where that worked.
#[inline(always)]
pub(crate) fn change<E: Entry, const N: usize>(
    f: &mut Factored<E, N>,
    change: Change,
    v: [[E; 1]; N],
) -> Mask {
    let mut spare = v;
    if change == Change::Update {
        for k in 0..N {
            let (c, s, _) = rotation(f.entries[k][k], spare[k][0]);
            rotate(&mut f.entries[k], &mut spare, k, c, s);
        }
    } else {
        let (p, left) = remainders(f, v);
        let mut last = left.last().map_or(E::constant(1.0), |&x| x).root();
        spare = [[E::constant(0.0)]; N];
        for k in (0..N).rev() {
            let (c, s, length) = rotation(last, p[k][0]);
            rotate(&mut f.entries[k], &mut spare, k, c, E::constant(0.0) - s);
            last = length;
        }
    }
    for k in 0..N {
        f.reciprocals[k] = f.entries[k][k].reciprocal();
    }
    is_sound(f)
}

/// The p with Rᵀ·p = v, and 1 − p₀² − … − pₖ² for each k. That is positive just when the leading block of
/// A − v·vᵀ is positive definite.
#[inline(always)]
pub(crate) fn remainders<E: Entry, const N: usize>(
    f: &Factored<E, N>,
    mut p: [[E; 1]; N],
) -> ([[E; 1]; N], [E; N]) {
    solve_lower(f, &mut p);
    let (mut rest, mut left) = (E::constant(1.0), [E::constant(0.0); N]);
    for k in 0..N {
        rest = rest.minus(p[k][0], p[k][0]);
        left[k] = rest;
    }
    (p, left)
}

/// The cosine, sine and length of (x, y).
#[inline(always)]
fn rotation<E: Entry>(x: E, y: E) -> (E, E, E) {
    let length = (x * x).plus(y, y).root();
    (x / length, y / length, length)
}

/// Rotates two rows, from entry k on.
#[inline(always)]
fn rotate<E: Entry, const N: usize>(x: &mut [E; N], y: &mut [[E; 1]; N], k: usize, c: E, s: E) {
    for j in k..N {
        (x[j], y[j][0]) = ((c * x[j]).plus(s, y[j][0]), (c * y[j][0]).minus(s, x[j]));
    }
}

/// The matrices in which no pivot is zero, infinite or NaN. Any other, times its reciprocal, is 1.
#[inline(always)]
fn is_sound<E: Entry, const N: usize>(f: &Factored<E, N>) -> Mask {
    let mut sum = E::constant(0.0);
    for k in 0..N {
        sum = sum.plus(f.entries[k][k], f.reciprocals[k]);
    }
    sum.less(E::constant(f64::INFINITY))
}
