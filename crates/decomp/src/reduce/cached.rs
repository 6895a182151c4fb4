//! What the reductions share once a matrix fits in the first-level cache.
//!
//! Each step then waits for the last, and flops are nearly free. So these forms do more of them, to shorten the wait:
//!
//! - They hold the matrix by rows as well as by columns. Every product with a vector is then a sum of columns, with no
//!   sum across a register.
//! - The reflector of x has the vector ũ = x − β·e₁, and A·ũ = A·x − β·a₁. So the pass multiplies by x, while the
//!   square root for β and the division that follows it are under way.
//!
//! With γ = 2/ũᴴũ, the reflector is I − γ·ũ·ũᴴ. Vectors are whole registers long, and zero in the finished rows.
//!
//! The benchmark's `small` suite pays for them.

use core::ops::Range;

use core_mat::simd::{Lanes, MAX_LANES};
use core_mat::{MatMut, MatRef, Real, Scalar};

use super::padded::from_row;
use crate::factor::live_rows::{load, store};
use crate::factor::square::square_at;
use crate::transform::reflector::rescale;

/// The vectors of a waiting update A ← A − p·qᴴ.
#[derive(Clone, Copy)]
pub(super) struct Outer<'a, T> {
    pub p: &'a [T],
    pub q: &'a [T],
}

/// Gives the `cols` of `a` two updates, from the register at row `top` on, and sets `product` to those columns times x.
#[inline(always)]
pub(super) fn pass<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    (mut top, cols): (usize, Range<usize>),
    updates: [Outer<'_, T>; 2],
    x: &[T],
    product: &mut [T],
) {
    macro_rules! by_height {
        ($($H:literal)*) => {
            match (a.nrows() - top) / V::LEN {
                $($H.. if $H <= 2 + V::REGISTERS / 16 => {
                    let tile = a.block_mut(top..top + $H * V::LEN, ..cols.end);
                    pass_tile::<T, V, $H>(tile, (top, cols.start), updates, x, &mut product[top..]);
                    $H
                })*
                _ => return,
            }
        };
    }
    loop {
        top += V::LEN * by_height!(4 3 2 1);
    }
}

#[inline(always)]
fn pass_tile<T: Scalar, V: Lanes<T>, const H: usize>(
    mut a: MatMut<'_, T>,
    (top, first): (usize, usize),
    updates: [Outer<'_, T>; 2],
    x: &[T],
    product: &mut [T],
) {
    let n = a.ncols();
    let (p, q, x) = (
        [
            load::<T, V, H>(&updates[0].p[top..]),
            load::<T, V, H>(&updates[1].p[top..]),
        ],
        [&updates[0].q[..n], &updates[1].q[..n]],
        &x[..n],
    );
    // In a low tile two sums take turns, so that additions overlap.
    let (mut sum, mut other) = ([V::zero(); H], [V::zero(); H]);
    for j in first..n {
        let (q, x) = (
            [V::splat(q[0][j].conj()), V::splat(q[1][j].conj())],
            V::splat(x[j]),
        );
        let mut col = load::<T, V, H>(a.col(j));
        for r in 0..H {
            col[r] = q[1].neg_mul_add(p[1][r], q[0].neg_mul_add(p[0][r], col[r]));
            sum[r] = x.mul_add(col[r], sum[r]);
        }
        store(a.col_mut(j), col);
        if H <= 2 {
            (sum, other) = (other, sum);
        }
    }
    for r in 0..if H <= 2 { H } else { 0 } {
        sum[r] = sum[r] + other[r];
    }
    store(product, sum);
}

/// The numbers of the reflector that takes x to β·e₁.
pub(super) struct Unscaled<T: Scalar> {
    pub beta: T,
    pub gamma: T::Real,
    /// The first entry of ũ, and its reciprocal, by which ũ becomes the usual vector.
    pub first: T,
    pub scale: T,
    /// The τ of that vector.
    pub tau: T::Real,
    /// β in the units of the matrix, since x may have been scaled up.
    pub entry: T,
}

impl<T: Scalar> Unscaled<T> {
    /// For the x whose entries after the first have these `squares`, part by part. A small x is scaled up, so that products
    /// with it do not underflow.
    #[inline(always)]
    pub fn find<V: Lanes<T>>(x: &mut [T], squares: V) -> Self {
        let (sum, mut unit) = (squares.sum(), T::Real::ONE);
        let mut squares = if T::IS_COMPLEX {
            sum.re() + sum.im()
        } else {
            sum.re()
        };
        if squares < T::Real::EPSILON {
            let (alpha, tail) = x.split_at_mut(1);
            (unit, squares) = rescale(alpha[0].largest_part(), T::parts_mut(tail));
            alpha[0] = alpha[0].over(unit);
        }
        let (alpha, sign) = (x[0], x[0].direction());
        if squares == T::Real::ZERO {
            let (beta, first, scale) = (T::ZERO, T::ZERO, T::ZERO);
            return Self {
                beta,
                gamma: Scalar::ZERO,
                first,
                scale,
                tau: Scalar::ZERO,
                entry: alpha,
            };
        }
        let squares = alpha.abs_squared() + squares;
        let length = squares.sqrt();
        let (apart, gamma) = (
            alpha.abs() + length,
            T::Real::ONE / (squares + alpha.abs() * length),
        );
        Self {
            beta: -sign.times(length),
            gamma,
            first: sign.times(apart),
            scale: sign.conj().over(apart),
            tau: apart / length,
            entry: -sign.times(length * unit),
        }
    }
}

/// The columns of the square of Aᴴ that starts at (i, j).
#[inline(always)]
pub(super) fn adjoint_square<T: Scalar, V: Lanes<T>>(
    a: MatRef<'_, T>,
    i: usize,
    j: usize,
) -> [V; MAX_LANES] {
    let mut square = V::transposed(square_at::<T, V>(a, j, i));
    for c in 0..V::LEN {
        square[c] = square[c].conj();
    }
    square
}

/// Stores the register at row i of the next x, which starts at row `start`, and adds the squares below that row.
#[inline(always)]
pub(super) fn keep_from<T, V: Lanes<T>>(
    x: &mut [T],
    col: V,
    (start, i): (usize, usize),
    squares: V,
) -> V {
    col.keep(from_row(start, i)).store(x);
    let tail = col.keep(from_row(start + 1, i));
    tail.mul_add_parts(tail, squares)
}
