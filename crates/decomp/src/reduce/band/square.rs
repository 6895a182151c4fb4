//! Reflecting one small square of a band from both sides.
//!
//! A reflector from each side is an update of rank two,
//!
//! ```text
//! (I − τ·u·uᴴ)·B·(I − τ′·v·vᴴ) = B − u·yᴴ − x·vᴴ
//! ```
//!
//! so the square is read for x and y but written only once. Its side `W` is a constant, which
//! lets whole columns live in registers.

use core_mat::kernels::vector::{add_scaled_in, dot_in};
use core_mat::simd::{Chunk, Lanes};
use core_mat::{Real, Scalar};

use super::storage::Square;
use crate::transform::Mirror;

/// A reflector of `W` entries, by value.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct Small<T: Scalar, const W: usize> {
    pub v: [T; W],
    pub tau: T::Real,
}

impl<T: Scalar, const W: usize> Small<T, W> {
    pub const IDENTITY: Self = Self {
        v: [T::ZERO; W],
        tau: T::Real::ZERO,
    };

    /// The reflector that clears all of `x` but entry `p`, and what it leaves there.
    #[inline(always)]
    pub fn annihilate<V: Lanes<T>>(x: &[T; W], p: usize) -> (Self, T) {
        let (mut h, at_p) = (Self::IDENTITY, |r: usize| {
            u32::from(p / V::LEN == r) << (p % V::LEN)
        });
        for r in 0..W.div_ceil(V::LEN) {
            let at = chunk::<T, V, W>(r);
            at.store(&mut h.v, at.load::<T, V>(x).keep(!at_p(r)));
        }
        let Mirror { tau, beta, scale } = Mirror::find::<V>(x[p], &mut h.v);
        for r in 0..W.div_ceil(V::LEN) {
            let at = chunk::<T, V, W>(r);
            let v = V::splat(T::ONE).select(at_p(r), V::splat(scale) * at.load(&h.v));
            at.store(&mut h.v, v);
        }
        (Self { tau, ..h }, beta)
    }
}

/// D ← H·D·H, for a symmetric D.
#[inline(always)]
pub(super) fn reflect_symmetric<T: Scalar, V: Lanes<T>, const W: usize>(
    d: &mut Square<T, W>,
    h: &Small<T, W>,
) {
    let mut w = times::<T, V, W>(d, h);
    let along = dot_in::<T, V>(&w, &h.v);
    add_scaled_in::<T, V>(&mut w, along.times(-T::Real::HALF * h.tau), &h.v);
    subtract::<T, V, W>(d, [&h.v, &w], [&w, &h.v]);
}

/// Applies `right` from the right, and then from the left the reflector that clears column `p`
/// off the diagonal, which it returns. The cleared entries are left as rounding error.
#[inline(always)]
pub(super) fn clear_column<T: Scalar, V: Lanes<T>, const W: usize>(
    b: &mut Square<T, W>,
    p: usize,
    right: &Small<T, W>,
) -> Small<T, W> {
    let x = times::<T, V, W>(b, right);
    let mut pivot = b[p];
    add_scaled_in::<T, V>(&mut pivot, -T::ONE, &x);
    let (left, beta) = Small::annihilate::<V>(&pivot, p);
    let mut y = adjoint_times::<T, V, W>(b, &left);
    add_scaled_in::<T, V>(
        &mut y,
        dot_in::<T, V>(&x, &left.v).times(-left.tau),
        &right.v,
    );
    subtract::<T, V, W>(b, [&left.v, &x], [&y, &right.v]);
    b[p][p] = beta;
    left
}

/// The `r`th register of a column.
#[inline(always)]
fn chunk<T, V: Lanes<T>, const W: usize>(r: usize) -> Chunk {
    if W.is_multiple_of(V::LEN) {
        Chunk::whole::<T, V>(r * V::LEN)
    } else {
        Chunk::partial::<T, V>(r * V::LEN, W)
    }
}

/// τ·B·v.
#[inline(always)]
fn times<T: Scalar, V: Lanes<T>, const W: usize>(b: &Square<T, W>, h: &Small<T, W>) -> [T; W] {
    // Short columns are too few sums to keep the CPU busy, so even and odd ones are added apart.
    let apart = if W <= 4 * V::LEN { 2 } else { 1 };
    let (mut sums, mut product) = ([[V::zero(); W]; 2], [T::ZERO; W]);
    for first in (0..W).step_by(apart) {
        for k in 0..apart.min(W - first) {
            for r in 0..W.div_ceil(V::LEN) {
                sums[k][r] = V::splat(h.v[first + k])
                    .mul_add(chunk::<T, V, W>(r).load(&b[first + k]), sums[k][r]);
            }
        }
    }
    for r in 0..W.div_ceil(V::LEN) {
        chunk::<T, V, W>(r).store(
            &mut product,
            V::splat_parts(h.tau).mul_parts(sums[0][r] + sums[1][r]),
        );
    }
    product
}

/// τ·Bᴴ·v.
#[inline(always)]
fn adjoint_times<T: Scalar, V: Lanes<T>, const W: usize>(
    b: &Square<T, W>,
    h: &Small<T, W>,
) -> [T; W] {
    let mut product = [T::ZERO; W];
    for c in 0..W.div_ceil(V::LEN) {
        let mut dots = [V::zero(); W];
        for r in 0..W.div_ceil(V::LEN) {
            let at = chunk::<T, V, W>(r);
            for j in 0..V::LEN.min(W - c * V::LEN) {
                dots[j] = V::conj_mul_add(at.load(&h.v), at.load(&b[c * V::LEN + j]), dots[j]);
            }
        }
        chunk::<T, V, W>(c).store(
            &mut product,
            V::splat_parts(h.tau).mul_parts(V::sums_of(&dots).conj()),
        );
    }
    product
}

/// B ← B − Σₖ cols\[k\]·rows\[k\]ᴴ.
#[inline(always)]
fn subtract<T: Scalar, V: Lanes<T>, const W: usize>(
    b: &mut Square<T, W>,
    cols: [&[T; W]; 2],
    rows: [&[T; W]; 2],
) {
    for (j, col) in b.iter_mut().enumerate() {
        for r in 0..W.div_ceil(V::LEN) {
            let at = chunk::<T, V, W>(r);
            let once = V::splat(rows[0][j].conj()).neg_mul_add(at.load(cols[0]), at.load(col));
            at.store(
                col,
                V::splat(rows[1][j].conj()).neg_mul_add(at.load(cols[1]), once),
            );
        }
    }
}
