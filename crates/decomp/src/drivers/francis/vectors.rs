//! From the eigenvectors of the Schur form to those of A: their basis, length and phase.

use core_mat::kernels::vector::{largest_in, scale_in, squares_in};
use core_mat::kernels::{self, multiply};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::condensed::hessenberg::vectors::Side;
use crate::door::balance::Balancing;
use crate::door::output::{Factors, fix_signs};
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::rotation::Rotation;
use crate::tuning;

/// Puts Z·X in the place of T, which has served. X is triangular but for its 2×2 blocks, so a strip of its columns needs
/// only some of Z.
pub(super) fn back_transform<T: Scalar>(
    form: &mut Hessenberg<'_, T>,
    x: MatRef<'_, T>,
    side: Side,
) {
    let (n, Some(z)) = (x.ncols(), form.z.as_ref().map(MatMut::view)) else {
        return;
    };
    for (first, v) in form.h.reborrow().col_strips(tuning::get().transformed_cols) {
        let cols = first..first + v.ncols();
        let rows = match side {
            Side::Right => 0..n.min(cols.end + 1),
            Side::Left => first.saturating_sub(1)..n,
        };
        multiply(v, z.block(..n, rows.clone()), x.block(rows, cols));
    }
}

/// Fills `v` with the vectors of A, from those of the balanced matrix that were `found`. They take the `order` of the
/// values, which have these `imaginary` parts.
pub(super) fn finish<T: Scalar>(
    mut v: MatMut<'_, T>,
    found: MatRef<'_, T>,
    (order, imaginary): (&[u32], &[T::Real]),
    balancing: &Balancing<'_, T>,
    side: Side,
) {
    for (j, &k) in order.iter().enumerate() {
        balancing.undo(v.col_mut(j), found.col(k as usize), side == Side::Left);
    }
    let imaginary = if T::IS_COMPLEX { &[] } else { imaginary };
    normalize(v.reborrow().into_parts(), imaginary);
    let mut j = 0;
    while j < order.len() {
        let singles = (j..order.len())
            .take_while(|&j| T::IS_COMPLEX || imaginary[j] == T::Real::ZERO)
            .count();
        if singles > 0 {
            fix_signs(Factors::right(v.block_mut(.., j..j + singles)), 0);
        }
        j += singles + 2;
    }
}

/// Gives each vector length 1. One that takes two columns, as `imaginary` says, also gets its phase.
fn normalize<T: Real>(v: MatMut<'_, T>, imaginary: &[T]) {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(mut v: MatMut<'_, T>, imaginary: &[T]) {
        for j in 0..v.ncols() {
            let im = imaginary.get(j).copied().unwrap_or(T::ZERO);
            if im == T::ZERO {
                let x = v.col_mut(j);
                let length = length_of::<T, V>(x, &mut []);
                scale_in::<T, V>(x, T::ONE / length);
            } else if im > T::ZERO {
                let (x, y) = v.two_cols_mut(j, j + 1);
                let length = length_of::<T, V>(x, y);
                turn::<T, V>(x, y, T::ONE / length);
            }
        }
    }
    dispatch!(kernel(v: MatMut<'a, T>, imaginary: &'a [T]))
}

/// The length of x + i·y, which is first rescaled if squares would be out of range.
#[inline(always)]
fn length_of<T: Real, V: Lanes<T>>(x: &mut [T], y: &mut [T]) -> T {
    let mut squares = T::ZERO;
    for _ in 0..2 {
        squares = squares_in::<T, V>(x) + squares_in::<T, V>(y);
        if squares >= T::TINY.sqrt() && squares <= T::MAX {
            break;
        }
        let unit = largest_in::<T, V>(x).max(largest_in::<T, V>(y)).binade();
        x.iter_mut().chain(&mut *y).for_each(|x| *x /= unit);
    }
    squares.sqrt()
}

/// Multiplies x + i·y by `scale`, and turns it so that its largest entry is real and positive. Among entries within a
/// factor 1 − √ε of the largest, the first counts.
#[inline(always)]
fn turn<T: Real, V: Lanes<T>>(x: &mut [T], y: &mut [T], scale: T) {
    let y = &mut y[..x.len()];
    let mut largest = V::zero();
    for_chunks::<T, V>(
        x.len(),
        #[inline(always)]
        |at| {
            let (x, y): (V, V) = (at.load(x), at.load(y));
            largest = largest.max(x * x + y * y);
        },
    );
    let largest = kernels::vector::largest_lane::<T, V>([largest; 4]);
    let (least, mut first) = (
        V::splat(largest * (T::ONE - T::TWO * T::EPSILON.sqrt())),
        x.len() - 1,
    );
    for_chunks::<T, V>(
        x.len(),
        #[inline(always)]
        |at| {
            let (x, y): (V, V) = (at.load(x), at.load(y));
            let reached = least.less(x * x + y * y) & core_mat::simd::lanes_below(V::LEN);
            first = first.min(if reached == 0 {
                usize::MAX
            } else {
                at.start + reached.trailing_zeros() as usize
            });
        },
    );
    let Rotation { c, s } = Rotation::annihilate(x[first], y[first]).0;
    let (c, s) = (V::splat(c * scale), V::splat(s * scale));
    for_chunks::<T, V>(
        x.len(),
        #[inline(always)]
        |at| {
            let (re, im): (V, V) = (at.load(x), at.load(y));
            at.store(x, c.mul_add(re, s * im));
            at.store(y, s.neg_mul_add(re, c * im));
        },
    );
    y[first] = T::ZERO;
}
