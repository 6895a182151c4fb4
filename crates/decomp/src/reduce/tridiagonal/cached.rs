//! Tridiagonalization of a matrix that is [in cache](crate::reduce::cached), with both triangles held.
//!
//! ```text
//! A ← A − ũ·wᴴ − w·ũᴴ,     w = γ·A·ũ − ½γ²·(ũᴴAũ)·ũ,     ũᴴAũ = xᴴAx − 2·Re(β̄·(A·x)₁) + |β|²·a₁₁
//! ```

use core_mat::simd::{Lanes, lanes_below};
use core_mat::{MatMut, Real, Scalar, dispatch};

use super::Tridiagonal;
use crate::reduce::cached::{Outer, Unscaled, adjoint_square, keep_from, pass};
use crate::reduce::padded::{from_row, registers};

/// The vectors of the update that is waiting, and room for two more.
pub(super) type Vectors<'a, T> = [&'a mut [T]; 4];

/// Reduces the lower triangle of a padded `a`, which has yet to lose u·wᴴ + w·uᴴ.
#[inline]
pub(super) fn reduce<'a, T: Scalar>(
    a: MatMut<'a, T>,
    t: Tridiagonal<'a, T>,
    tau: &'a mut [T::Real],
    vectors: Vectors<'a, T>,
) {
    dispatch!(Scalar: run(a: MatMut<'a, T>, t: Tridiagonal<'a, T>, tau: &'a mut [T::Real], vectors: Vectors<'a, T>))
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    t: Tridiagonal<'_, T>,
    tau: &mut [T::Real],
    [u, w, x, a_x]: Vectors<'_, T>,
) {
    let (m, n) = a.shape();
    let (u, w, x, a_x) = (&mut u[..m], &mut w[..m], &mut x[..m], &mut a_x[..m]);
    mirror::<T, V>(a.reborrow());
    let (mut squares, firsts) = (V::zero(), (u[0], w[0]));
    for i in registers::<T, V>(0, m) {
        let outer = (V::load(&u[i..]), V::load(&w[i..]));
        squares = keep_from(
            &mut x[i..],
            updated(V::load(&a.col(0)[i..]), outer, firsts),
            (1, i),
            squares,
        );
    }
    t.d[0] = diagonal(a[(0, 0)], firsts);

    for k in 1..n {
        // x is column k − 1 from row k down.
        let (h, top) = (Unscaled::find(&mut x[k..], squares), k / V::LEN * V::LEN);
        let updates = [Outer { p: u, q: w }, Outer { p: w, q: u }];
        pass::<T, V>(a.reborrow(), (top, k..n), updates, x, a_x);

        let mut along = V::zero();
        for i in registers::<T, V>(k, m) {
            along = V::load(&x[i..]).conj_mul_add(V::load(&a_x[i..]), along);
        }
        let (done, own) = a.two_cols_mut(k - 1, k);
        let a_u = a_x[k] - h.beta.times(own[k].re());
        let form = along.sum().re() - (h.beta.conj() * (a_x[k] + a_u)).re();
        let part = T::Real::HALF * h.gamma * (h.gamma * form);
        let firsts = (h.first, a_u.times(h.gamma) - h.first.times(part));
        (tau[k - 1], t.e[k - 1], t.d[k]) = (h.tau, h.entry, diagonal(own[k], firsts));

        squares = V::zero();
        for i in registers::<T, V>(k, m) {
            let (live, below, col) = (from_row(k, i), from_row(k + 1, i), V::load(&own[i..]));
            let u_i = V::splat(h.first).select(live & !below, V::load(&x[i..]));
            let a_u = V::splat(h.beta).neg_mul_add(col, V::load(&a_x[i..]));
            let w_i = V::splat_parts(part)
                .neg_mul_add_parts(u_i, V::splat_parts(h.gamma).mul_parts(a_u))
                .keep(live);
            squares = keep_from(
                &mut x[i..],
                updated(col, (u_i, w_i), firsts),
                (k + 1, i),
                squares,
            );
            u_i.store(&mut u[i..]);
            w_i.store(&mut w[i..]);
            (V::splat(h.scale) * u_i)
                .select(below, V::splat(T::ONE))
                .store(&mut done[i..]);
        }
    }
}

/// A register of a column after the update, given that column's `own` entries of u and w.
#[inline(always)]
fn updated<T: Scalar, V: Lanes<T>>(col: V, (u, w): (V, V), own: (T, T)) -> V {
    V::splat(own.0.conj()).neg_mul_add(w, V::splat(own.1.conj()).neg_mul_add(u, col))
}

#[inline(always)]
fn diagonal<T: Scalar>(entry: T, (u, w): (T, T)) -> T {
    T::from_real(entry.re() - T::Real::TWO * (u * w.conj()).re())
}

/// Copies the lower triangle to the upper.
#[inline(always)]
fn mirror<T: Scalar, V: Lanes<T>>(mut a: MatMut<'_, T>) {
    for j in registers::<T, V>(0, a.ncols().next_multiple_of(V::LEN)) {
        for i in registers::<T, V>(0, j + V::LEN) {
            let square = adjoint_square::<T, V>(a.view(), i, j);
            for c in 0..V::LEN {
                if j + c < a.ncols() {
                    let to = &mut a.col_mut(j + c)[i..];
                    square[c]
                        .select(lanes_below(j + c - i), V::load(to))
                        .store(to);
                }
            }
        }
    }
}
