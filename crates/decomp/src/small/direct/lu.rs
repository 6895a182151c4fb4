//! Gaussian elimination with partial pivoting: P·R·A = L·U.
//!
//! R scales each row by a power of two, so that its largest entry is in [1, 2). The pivots then do
//! not depend on the rows' units, and entries of any size are safe. This is Crout's form: L has the
//! pivots and U has ones on its diagonal, so a step scales one contiguous row.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{
    Entry, all_finite, exchange, for_steps, largest, largest_from, multiply, rows_below,
};
use super::factored::{Factored, Method, Side};
use super::triangular::{backward, forward, ones};

/// `entries` holds L on and below the diagonal, and U above.
#[derive(Clone, Copy)]
pub(crate) struct Lu;

impl Method for Lu {
    const SYMMETRIC: bool = false;
    const PIVOTS: bool = true;

    #[inline(always)]
    fn factor<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask {
        equilibrate(f);
        eliminate(f)
    }

    #[inline(always)]
    fn solve<E: Entry, const N: usize, const K: usize>(
        f: &Factored<E, N>,
        side: Side,
        b: &mut [[E; K]; N],
    ) {
        let (a, r) = (&f.entries, &f.reciprocals);
        if side == Side::Plain {
            f.scale(b);
            f.permute(b);
            forward(
                b,
                |i, k| a[i][k],
                #[inline(always)]
                |i, x| x * r[i],
            );
            backward(b, |i, k| a[i][k], ones);
        } else {
            forward(b, |i, k| a[k][i], ones);
            backward(
                b,
                |i, k| a[k][i],
                #[inline(always)]
                |i, x| x * r[i],
            );
            f.unpermute(b);
            f.scale(b);
        }
    }

    #[inline(always)]
    fn determinant_factors<E: Entry, const N: usize>(f: &Factored<E, N>, k: usize) -> [E; 2] {
        let mut sign = E::constant(1.0);
        E::visit::<N>(
            f.exchanges[k],
            k,
            #[inline(always)]
            |i, mask| {
                sign = E::constant(if i == k { 1.0 } else { -1.0 }).select(mask, sign);
            },
        );
        [sign * f.entries[k][k], f.scales[k].reciprocal()]
    }

    fn product<T: Real, const N: usize>(f: &Factored<T, N>, i: usize, j: usize) -> T {
        let u = |k: usize| if k == j { T::ONE } else { f.entries[k][j] };
        (0..=i.min(j)).map(|k| f.entries[i][k] * u(k)).sum()
    }
}

#[inline(always)]
pub(super) fn equilibrate<E: Entry, const N: usize>(f: &mut Factored<E, N>) {
    for i in 0..N {
        f.scales[i] = largest(&f.entries[i]).unit().reciprocal();
        multiply(&mut f.entries[i], f.scales[i]);
    }
}

#[inline(always)]
pub(super) fn eliminate<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask {
    let a = &mut f.entries;
    for_steps::<N, 1>(
        #[inline(always)]
        |k| {
            f.exchanges[k] = largest_from(a, k, k).0;
            exchange(a, k, f.exchanges[k]);
            f.reciprocals[k] = a[k][k].reciprocal();
            for j in k + 1..N {
                a[k][j] = a[k][j] * f.reciprocals[k];
            }
            let u = a[k];
            for i in rows_below::<N>(k) {
                let l = a[i][k];
                for j in k + 1..N {
                    a[i][j] = a[i][j].minus(l, u[j]);
                }
            }
        },
    );
    all_finite(&[f.reciprocals])
}
