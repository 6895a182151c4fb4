//! Bidiagonalization of a matrix that is [in cache](crate::reduce::cached), with its adjoint held beside it.
//!
//! Clearing a row of A is clearing a column of Aᴴ, so the two take turns at one half step:
//!
//! ```text
//! A ← A − ũ·yᴴ,     Aᴴ ← Aᴴ − y·ũᴴ,     y = γ·Aᴴ·ũ
//! ```
//!
//! The pass for y also gives Aᴴ the updates of the last two half steps. Both copies get the same ones in the same order.

use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use super::Outputs;
use crate::reduce::cached::{Outer, Unscaled, adjoint_square, keep_from, pass};
use crate::reduce::padded::{from_row, registers};

/// A or Aᴴ, with the vectors that are as long as its columns.
pub(super) struct Side<'a, T> {
    /// It is padded.
    pub a: MatMut<'a, T>,
    /// The ũ of its own last half step, and the y of the other side's.
    pub u: &'a mut [T],
    pub y: &'a mut [T],
    /// The column to be cleared next, and before that the product that leads to it.
    pub x: &'a mut [T],
}

/// Reduces the matrix of the first side, which has yet to lose its y times the other side's uᴴ. The other y is zero.
#[inline]
pub(super) fn reduce<'a, T: Scalar>(sides: [Side<'a, T>; 2], out: Outputs<'a, T>) {
    dispatch!(Scalar: run(sides: [Side<'a, T>; 2], out: Outputs<'a, T>))
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>([mut left, mut right]: [Side<'_, T>; 2], out: Outputs<'_, T>) {
    let (n, mut squares) = (left.a.ncols(), V::zero());
    for j in registers::<T, V>(0, left.a.nrows()) {
        for i in registers::<T, V>(0, right.a.nrows()) {
            let square = adjoint_square::<T, V>(left.a.view(), i, j);
            for c in 0..V::LEN {
                if j + c < right.a.ncols() {
                    square[c].store(&mut right.a.col_mut(j + c)[i..]);
                }
            }
        }
        let col = V::splat(right.u[0].conj())
            .neg_mul_add(V::load(&left.y[j..]), V::load(&left.a.col(0)[j..]));
        squares = keep_from(&mut left.x[j..], col, (0, j), squares);
    }

    let (mut own, mut other) = (&mut left, &mut right);
    for half in 0..2 * n - 1 {
        let (col, row) = (half / 2, half.div_ceil(2));
        let h = Unscaled::find(&mut own.x[row..], squares);
        squares = half_step::<T, V>(own, other, &h, (row, col));
        match half % 2 {
            0 => (out.tau_q[col], out.d[col]) = (h.tau, h.entry),
            _ => (out.tau_p[col], out.e[col]) = (h.tau, h.entry.conj()),
        }
        (own, other) = (other, own);
    }
    for j in 1..n {
        let (to, from) = (
            &mut left.a.col_mut(j)[..j],
            right.a.view().block(j..=j, ..j),
        );
        (0..j).for_each(|k| to[k] = from[(0, k)]);
    }
}

/// Clears a column of `own` below a row, and leaves the usual vector there. Finds the other side's next x, and returns the
/// squares of its tail.
#[inline(always)]
fn half_step<T: Scalar, V: Lanes<T>>(
    own: &mut Side<'_, T>,
    other: &mut Side<'_, T>,
    h: &Unscaled<T>,
    (row, col): (usize, usize),
) -> V {
    let updates = [
        Outer {
            p: other.y,
            q: own.u,
        },
        Outer {
            p: other.u,
            q: own.y,
        },
    ];
    let (next, end) = (col + 1, other.a.nrows());
    let part = (next / V::LEN * V::LEN, row..other.a.ncols());
    pass::<T, V>(other.a.reborrow(), part, updates, own.x, other.x);

    let (mut squares, first) = (V::zero(), other.a.col(row));
    let (first, x, y) = (&first[..end], &mut other.x[..end], &mut other.y[..end]);
    for i in registers::<T, V>(next, end) {
        let a_u = V::splat(h.beta).neg_mul_add(V::load(&first[i..]), V::load(&x[i..]));
        let y_i = V::splat_parts(h.gamma)
            .mul_parts(a_u)
            .keep(from_row(next, i));
        let updated = V::splat(h.first.conj()).neg_mul_add(y_i, V::load(&first[i..]));
        y_i.store(&mut y[i..]);
        squares = keep_from(&mut x[i..], updated, (next, i), squares);
    }
    let done = own.a.col_mut(col);
    let (x, u) = (&own.x[..done.len()], &mut own.u[..done.len()]);
    for i in registers::<T, V>(row, done.len()) {
        let below = from_row(row + 1, i);
        let u_i = V::splat(h.first).select(from_row(row, i) & !below, V::load(&x[i..]));
        u_i.store(&mut u[i..]);
        (V::splat(h.scale) * u_i)
            .select(below, V::splat(T::ONE))
            .store(&mut done[i..]);
    }
    squares
}
