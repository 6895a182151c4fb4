//! Applying a few short reflectors, with a column of C in each SIMD lane.
//!
//! It is [`strips`](super::strips) with no groups, so nothing is packed and the strip lies on the stack. A
//! column at a time, each dot product would wait for a sum across the lanes. The benchmark's `small` suite
//! pays for it.

use core_mat::simd::{HAS_SIMD, Lanes, MAX_LANES};
use core_mat::{MatMut, Scalar, dispatch};

use super::Reflectors;
use crate::tuning::{self, TUNED};

/// The rows of a strip that is two registers wide.
type Strip<V> = [[V; 2]; TUNED.short_strip_rows];

/// Whether a C of this shape fits, and has columns enough to repay transposing them.
#[inline]
pub(super) fn suits((rows, cols): (usize, usize)) -> bool {
    HAS_SIMD && rows <= tuning::get().short_strip_rows && cols >= 4
}

/// C ← Q·C.
pub(super) fn apply<T: Scalar>(q: &Reflectors<'_, T>, c: MatMut<'_, T>) {
    dispatch!(Scalar: in_strips(q: &'a Reflectors<'a, T>, c: MatMut<'a, T>))
}

#[inline(always)]
fn in_strips<T: Scalar, V: Lanes<T>>(q: &Reflectors<'_, T>, mut c: MatMut<'_, T>) {
    let (m, mut strip): (_, Strip<V>) = (c.nrows(), [[V::zero(); 2]; _]);
    while c.ncols() > 0 {
        let mut c = c.take_cols(c.ncols().min(2 * V::LEN));
        let squares = (m.div_ceil(V::LEN), c.ncols().div_ceil(V::LEN));
        for (i, r) in (0..squares.0).flat_map(|i| (0..squares.1).map(move |r| (i * V::LEN, r))) {
            let mut square = [V::zero(); MAX_LANES];
            for k in 0..V::LEN {
                if r * V::LEN + k < c.ncols() {
                    square[k] = V::load_partial(&c.col(r * V::LEN + k)[i..]);
                }
            }
            let square = V::transposed(square);
            for k in 0..V::LEN {
                strip[i + k][r] = square[k];
            }
        }
        reflect(q, &mut strip[..m]);
        for (i, r) in (0..squares.0).flat_map(|i| (0..squares.1).map(move |r| (i * V::LEN, r))) {
            let mut square = [V::zero(); MAX_LANES];
            for k in 0..V::LEN {
                square[k] = strip[i + k][r];
            }
            let square = V::transposed(square);
            for k in 0..V::LEN {
                if r * V::LEN + k < c.ncols() {
                    square[k].store_partial(&mut c.col_mut(r * V::LEN + k)[i..]);
                }
            }
        }
    }
}

/// Each reflector, last first: w = τ·vᴴ·C, and C ← C − v·w.
#[inline(always)]
fn reflect<T: Scalar, V: Lanes<T>>(q: &Reflectors<'_, T>, strip: &mut [[V; 2]]) {
    for (k, &tau) in q.tau.iter().enumerate().rev() {
        let (rows, mut w) = (&mut strip[k + q.offset..], [V::zero(); 2]);
        let v = q.v.block(k + q.offset..k + q.offset + rows.len(), k..=k);
        for (i, row) in rows.iter().enumerate() {
            for r in 0..2 {
                w[r] = V::splat(v[(i, 0)]).conj_mul_add(row[r], w[r]);
            }
        }
        for r in 0..2 {
            w[r] = V::splat_parts(tau).mul_parts(w[r]);
        }
        for (i, row) in rows.iter_mut().enumerate() {
            for r in 0..2 {
                row[r] = V::splat(v[(i, 0)]).neg_mul_add(w[r], row[r]);
            }
        }
    }
}
