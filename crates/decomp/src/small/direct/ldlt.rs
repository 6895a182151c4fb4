//! P·S·A·S·Pᵀ = L·D·Lᵀ, for a symmetric A that need not be definite.
//!
//! S holds powers of two that bring the entries near 1. D has blocks of order 1 and 2, which Bunch and
//! Kaufman's rule chooses as in `factor/ldlt`. Matrices that share a register choose differently, so
//! every step here takes one row, whatever its block. With W = D·Lᵀ, the rows as they are when their
//! turn comes, step k forms row k of D⁻¹·W. That is column k of L, and needs only the rows of W beside k.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{Entry, all_finite, exchange, largest, largest_from, multiply};
use super::factored::{Factored, Method, Side, average_triangles};
use super::triangular::{backward, forward, ones};
use crate::factor::ldlt::ALPHA;

/// `entries` holds L below the diagonal, and W on and above it. `reciprocals` and `beside` hold D⁻¹.
#[derive(Clone, Copy)]
pub(crate) struct Ldlt;

impl Method for Ldlt {
    const SYMMETRIC: bool = true;
    const PIVOTS: bool = true;

    #[inline(always)]
    fn factor<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask {
        let symmetric = equilibrate(f);
        let mut continuing = 0;
        for k in 0..N {
            f.exchanges[k] = E::row(k);
        }
        for k in 0..N {
            let pair = if k + 1 < N {
                choose(f, k, !continuing)
            } else {
                0
            };
            invert_block(f, k, pair, continuing);
            eliminate(f, k, pair);
            continuing = pair;
        }
        symmetric & all_finite(&[f.reciprocals])
    }

    #[inline(always)]
    fn solve<E: Entry, const N: usize, const K: usize>(
        f: &Factored<E, N>,
        _: Side,
        b: &mut [[E; K]; N],
    ) {
        f.scale(b);
        f.permute(b);
        forward(b, |i, k| f.entries[i][k], ones);
        let y = *b;
        for k in 0..N {
            b[k] = divided(f, &y, k);
        }
        backward(b, |i, k| f.entries[k][i], ones);
        f.unpermute(b);
        f.scale(b);
    }

    #[inline(always)]
    fn determinant_factors<E: Entry, const N: usize>(f: &Factored<E, N>, k: usize) -> [E; 2] {
        [pivot(f, k), (f.scales[k] * f.scales[k]).reciprocal()]
    }

    fn product<T: Real, const N: usize>(f: &Factored<T, N>, i: usize, j: usize) -> T {
        let (a, i, j) = (&f.entries, i.min(j), i.max(j));
        (0..i).fold(a[i][j], |sum, k| sum + a[i][k] * a[k][j])
    }
}

/// Makes the matrix exactly symmetric, and scales it. Returns where it was nearly symmetric.
#[inline(always)]
fn equilibrate<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask {
    let (a, mut sizes) = (&mut f.entries, f.scales);
    for i in 0..N {
        sizes[i] = largest(&a[i]);
        f.scales[i] = sizes[i].unit().root().unit().reciprocal();
    }
    let symmetric = average_triangles(a, largest(&sizes));
    for i in 0..N {
        for j in i..N {
            a[i][j] = a[i][j] * (f.scales[i] * f.scales[j]);
            a[j][i] = a[i][j];
        }
    }
    symmetric
}

/// Brings the best block to (k, k) in the matrices that are `free` to choose. Returns those in which
/// its order is 2.
#[inline(always)]
fn choose<E: Entry, const N: usize>(f: &mut Factored<E, N>, k: usize, free: Mask) -> Mask {
    let (a, alpha, own) = (&f.entries, E::constant(ALPHA), f.entries[k][k].magnitude());
    let (r, largest) = largest_from(a, k + 1, k);
    let (mut other, mut other_largest) = (own, largest);
    E::visit::<N>(
        r,
        k,
        #[inline(always)]
        |i, mask| {
            other = a[i][i].magnitude().select(mask, other);
            for j in k..N {
                other_largest = other_largest
                    .larger(a[i][j].magnitude())
                    .select(mask, other_largest);
            }
        },
    );
    let moves = free & (own * (other_largest / largest)).less(alpha * largest);
    let pair = moves & other.less(alpha * other_largest);
    for (place, mask) in [(k, moves & !pair), (k + 1, pair)] {
        exchange_variables(&mut f.entries, place, E::select_row(r, mask, E::row(place)));
        f.exchanges[place] = E::select_row(r, mask, f.exchanges[place]);
    }
    pair
}

#[inline(always)]
fn exchange_variables<E: Entry, const N: usize>(a: &mut [[E; N]; N], k: usize, row: E::Row) {
    exchange(a, k, row);
    E::visit::<N>(
        row,
        k,
        #[inline(always)]
        |j, mask| {
            for x in a.iter_mut() {
                (x[k], x[j]) = (x[k].replaced(mask, x[j]), x[j].replaced(mask, x[k]));
            }
        },
    );
}

/// Puts the inverse of the block that starts at k in D⁻¹. One of order 2 is b·[p 1; 1 q], with |p·q| < α².
#[inline(always)]
fn invert_block<E: Entry, const N: usize>(
    f: &mut Factored<E, N>,
    k: usize,
    pair: Mask,
    continuing: Mask,
) {
    let (a, d) = (&f.entries, &mut f.reciprocals);
    d[k] = d[k].select(continuing, a[k][k].reciprocal());
    if k + 1 < N {
        let b = a[k][k + 1];
        let (p, q) = (a[k][k] / b, a[k + 1][k + 1] / b);
        let beside = (b * E::constant(1.0).minus(p, q)).reciprocal();
        let negated = E::constant(0.0) - beside;
        f.beside[k] = beside.select(pair, E::constant(0.0));
        (d[k], d[k + 1]) = ((negated * q).select(pair, d[k]), negated * p);
    }
}

/// Row k of D⁻¹·Y.
#[inline(always)]
fn divided<E: Entry, const N: usize, const K: usize>(
    f: &Factored<E, N>,
    y: &[[E; K]; N],
    k: usize,
) -> [E; K] {
    let mut row = y[k];
    multiply(&mut row, f.reciprocals[k]);
    for j in 0..K {
        if k > 0 {
            row[j] = row[j].plus(f.beside[k - 1], y[k - 1][j]);
        }
        if k + 1 < N {
            row[j] = row[j].plus(f.beside[k], y[k + 1][j]);
        }
    }
    row
}

/// Finds column k of L, and takes its product with row k from the rest.
#[inline(always)]
fn eliminate<E: Entry, const N: usize>(f: &mut Factored<E, N>, k: usize, pair: Mask) {
    let (mut l, a) = (divided(f, &f.entries, k), &mut f.entries);
    if k + 1 < N {
        l[k + 1] = E::constant(0.0).select(pair, l[k + 1]);
    }
    for i in k + 1..N {
        a[i][k] = l[i];
        for j in i..N {
            a[i][j] = a[i][j].minus(l[i], a[k][j]);
            a[j][i] = a[i][j];
        }
    }
}

/// A number for each row, with the signs of D's eigenvalues and the same product. A block of order 2
/// gives its b, and its determinant over b.
#[inline(always)]
pub(crate) fn pivot<E: Entry, const N: usize>(f: &Factored<E, N>, k: usize) -> E {
    let (mut pivot, zero) = (f.entries[k][k], E::constant(0.0));
    if k + 1 < N {
        pivot = f.entries[k][k + 1].select(zero.less(f.beside[k].magnitude()), pivot);
    }
    if k > 0 {
        let beside = f.beside[k - 1];
        pivot = (E::constant(-1.0) / beside).select(zero.less(beside.magnitude()), pivot);
    }
    pivot
}
