//! The matrix product as dot products, for a row-major A and a column-major B.
//!
//! Lanes run along the inner dimension, so nothing is packed and a thin result wastes none of
//! them. The price is a sum across lanes for each entry. This is the shape of Vᵀ·C for a few
//! reflectors V, and of the Gram matrix of a few columns.
//!
//! The benchmark's `truncated` suite pays for it.

use super::product::Product;
use crate::simd::{Lanes, for_chunks};
use crate::{MatRef, Scalar, dispatch, tuning};

/// The rows of a tile.
const HEIGHT: usize = 4;

pub(super) fn multiply<T: Scalar>(p: Product<'_, T>) {
    dispatch!(Scalar: blocks(p: Product<'a, T>))
}

#[inline(always)]
fn blocks<T: Scalar, V: Lanes<T>>(p: Product<'_, T>) {
    if V::REGISTERS == 32 {
        blocks_of::<T, V, 6>(p)
    } else {
        // Three columns would leave no register for the operands, and sums would spill.
        blocks_of::<T, V, 2>(p)
    }
}

#[inline(always)]
fn blocks_of<T: Scalar, V: Lanes<T>, const W: usize>(mut p: Product<'_, T>) {
    let ((m, n), k) = (p.c.shape(), p.a.ncols());
    let most = tuning::get().multiply_depth * 32 / size_of::<T>();
    let depth = k.div_ceil(k.div_ceil(most)).next_multiple_of(V::LEN);
    // The thin operand stays in cache while the other passes once.
    let height = if m <= n { m } else { HEIGHT };
    for front in (0..k).step_by(depth) {
        let inner = front..k.min(front + depth);
        let (a, b) = (p.a.t().rows(inner.clone()), p.b.rows(inner));
        for top in (0..m).step_by(height) {
            for j in (0..n).step_by(W / T::PARTS) {
                for i in (top.max(p.first_row(j))..m.min(top + height)).step_by(HEIGHT) {
                    let a = a.cols(i..m.min(top + height).min(i + HEIGHT));
                    match (n - j) * T::PARTS {
                        ..=2 if W > 2 => tile::<T, V, 2>(&mut p, (i, j), a, b.cols(j..)),
                        ..=4 if W > 4 => tile::<T, V, 4>(&mut p, (i, j), a, b.cols(j..)),
                        _ => tile::<T, V, W>(&mut p, (i, j), a, b.cols(j..)),
                    }
                }
            }
        }
        p.overwrite = false;
    }
}

/// Adds the dot products of the first columns of `a` and of `b` to the tile of C at (i, j).
///
/// A complex column of `b` takes two of the tile's: as it is, and with its parts exchanged. Their sums,
/// part by part, are the four real dot products that make up the complex one.
#[inline(always)]
fn tile<T: Scalar, V: Lanes<T>, const W: usize>(
    p: &mut Product<'_, T>,
    (i, j): (usize, usize),
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) {
    // Columns past the end repeat the last one, and are not stored.
    let k = a.nrows();
    let (mut a_cols, mut b_cols) = ([a.col(0); HEIGHT], [b.col(0); W]);
    for r in 0..HEIGHT {
        a_cols[r] = &a.col(r.min(a.ncols() - 1))[..k];
    }
    for c in 0..W {
        b_cols[c] = &b.col((c / T::PARTS).min(b.ncols() - 1))[..k];
    }

    let mut sums = [[V::zero(); HEIGHT]; W];
    for_chunks::<T, V>(
        k,
        #[inline(always)]
        |at| {
            let mut a = [V::zero(); HEIGHT];
            for r in 0..HEIGHT {
                a[r] = at.load(a_cols[r]);
            }
            for c in 0..W {
                let b: V = at.load(b_cols[c - c % T::PARTS]);
                let b = if c % T::PARTS == 0 { b } else { b.swap_parts() };
                for r in 0..HEIGHT {
                    sums[c][r] = a[r].mul_add_parts(b, sums[c][r]);
                }
            }
        },
    );

    let mut dots = [[T::ZERO; HEIGHT]; W];
    for c in 0..W {
        for r in 0..HEIGHT {
            dots[c][r] = sums[c][r].sum();
        }
    }
    for c in 0..if T::IS_COMPLEX { W / 2 } else { 0 } {
        let [of_a, of_b] = p.signs();
        for r in 0..HEIGHT {
            let (like, unlike) = (dots[2 * c][r], dots[2 * c + 1][r]);
            dots[c][r] = T::from_parts(
                like.re() - of_a * of_b * like.im(),
                of_b * unlike.re() + of_a * unlike.im(),
            );
        }
    }
    let (alpha, overwrite) = (p.alpha, p.overwrite);
    for c in 0..(W / T::PARTS).min(b.ncols()) {
        let skip = p.first_row(j + c).saturating_sub(i);
        for (to, &dot) in p.c.col_mut(j + c)[i..i + a.ncols()]
            .iter_mut()
            .zip(&dots[c])
            .skip(skip)
        {
            *to = alpha * dot + if overwrite { T::ZERO } else { *to };
        }
    }
}
