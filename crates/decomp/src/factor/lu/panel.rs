//! The plain elimination of a panel that is a few columns wide, with no row moved.
//!
//! A pivot search wants a column in registers, so each square of the panel is transposed meanwhile. An
//! exchange would write single numbers into those registers' memory, and the next load would wait for
//! them. Instead the pivot's row is copied out, and takes the multiplier 1. That leaves exact zeros in
//! it, so it is never chosen again.

use core_mat::simd::{Lanes, MAX_LANES, lanes_below};
use core_mat::{MatMut, Real, Scalar};

use crate::door::exchanges::origin;
use crate::factor::search::{lane_of, largest_everywhere, reciprocal_of, sizes_of};
use crate::factor::transpose::transpose_square;

/// The columns of a panel, for registers of so many lanes.
pub(crate) const fn width(lanes: usize) -> usize {
    match lanes {
        ..4 => 4,
        4..8 => 8,
        _ => lanes,
    }
}

/// The panel's rows of U, from the diagonal on, in up to four registers each.
pub(super) struct Triangle<V>([[V; 4]; MAX_LANES]);

impl<V> Triangle<V> {
    /// Writes the first `count` to the top `rows` of the panel.
    #[inline(always)]
    pub fn write<T: Scalar>(&self, mut rows: MatMut<'_, T>, count: usize)
    where
        V: Lanes<T>,
    {
        for k in 0..width(V::LEN) {
            for r in k / V::LEN..if k < count { width(V::LEN) / V::LEN } else { 0 } {
                let to = &mut rows.col_mut(k)[r * V::LEN..];
                let of_l = lanes_below(k.saturating_sub(r * V::LEN));
                V::load(to).select(of_l, self.0[k][r]).store(to);
            }
        }
    }
}

/// Takes a step for each of `pivots` on the first `m` of the `rows`, and leaves each row's multipliers in
/// it. The exchanges are left to the caller. Also returns the first step whose pivot is zero.
#[inline(always)]
pub(super) fn factor<T: Scalar, V: Lanes<T>>(
    rows: MatMut<'_, T>,
    m: usize,
    pivots: &mut [u32],
) -> (Triangle<V>, Option<usize>) {
    let mut steps = Steps {
        squares: rows,
        m,
        pivots,
        u: Triangle([[V::zero(); 4]; MAX_LANES]),
        first_zero: None,
        largest: V::zero(),
    };
    steps.transpose();
    // With a constant step, the loops over the later columns are unrolled.
    macro_rules! take {
        ($($k:literal)*) => { $(if const { $k < width(V::LEN) } && $k < steps.pivots.len() { steps.take::<$k>() })* };
    }
    take!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    steps.transpose();
    (steps.u, steps.first_zero)
}

struct Steps<'a, T, V> {
    squares: MatMut<'a, T>,
    m: usize,
    pivots: &'a mut [u32],
    u: Triangle<V>,
    first_zero: Option<usize>,
    /// Lane by lane, the largest size among the candidates for the next pivot.
    largest: V,
}

/// Column c of a register's worth of rows, whose squares are transposed.
#[inline(always)]
fn column<'a, T: Scalar, V: Lanes<T>>(rows: &'a mut MatMut<'_, T>, c: usize) -> &'a mut [T] {
    &mut rows.col_mut(c % V::LEN)[c / V::LEN * V::LEN..][..V::LEN]
}

impl<T: Scalar, V: Lanes<T>> Steps<'_, T, V> {
    /// The register's worth of rows from i on.
    #[inline(always)]
    fn rows(&mut self, i: usize) -> MatMut<'_, T> {
        self.squares.block_mut(..width(V::LEN), i..i + V::LEN)
    }

    #[inline(always)]
    fn transpose(&mut self) {
        for i in (0..self.squares.ncols() / V::LEN).map(|r| r * V::LEN) {
            let mut rows = self.rows(i);
            for c in 0..width(V::LEN) / V::LEN {
                transpose_square::<T, V>(rows.block_mut(c * V::LEN..(c + 1) * V::LEN, ..));
            }
            let first = V::load(column::<T, V>(&mut rows, 0));
            self.largest = self.largest.max(sizes_of(first));
        }
    }

    /// The first row whose size in column k is not below `sizes`. A branch on each register would be
    /// mispredicted, so 64 rows are compared at a time.
    #[inline(always)]
    fn first_as_large(&mut self, k: usize, sizes: V) -> usize {
        let (mut top, count) = (0, self.squares.ncols());
        while top < count {
            let mut smaller = 0;
            for r in (0..(count - top).min(64) / V::LEN).rev() {
                let x = V::load(column::<T, V>(&mut self.rows(top + r * V::LEN), k));
                smaller = smaller << V::LEN | u64::from(sizes_of(x).less(sizes));
            }
            if smaller != u64::MAX {
                return top + smaller.trailing_ones() as usize;
            }
            top += 64;
        }
        0
    }

    /// Step `K`, which also finds the size of the next pivot.
    #[inline(always)]
    fn take<const K: usize>(&mut self) {
        let sizes = largest_everywhere(self.largest);
        let (size, mut row) = (lane_of(sizes, 0).re(), self.first_as_large(K, sizes));
        if size == T::Real::ZERO {
            row = origin(K, &self.pivots[..K]);
            self.first_zero = self.first_zero.or(Some(K));
        }
        let (top, lane, mut u) = (row - row % V::LEN, row % V::LEN, [V::zero(); MAX_LANES]);
        let pivot = column::<T, V>(&mut self.rows(top), K)[lane];
        for c in K..width(V::LEN) {
            u[c] = V::splat(column::<T, V>(&mut self.rows(top), c)[lane]);
            let kept = &mut self.u.0[K][c / V::LEN];
            *kept = u[c].select(1 << (c % V::LEN), *kept);
        }
        // A NaN can mislead the search. It must show on the diagonal, where the callers look for it.
        if super::pivot_size(pivot) != size {
            self.u.0[K][K / V::LEN] = V::splat_parts(Real::from_f64(f64::NAN));
        }
        let mut reciprocal = reciprocal_of(pivot, size);
        if size < T::Real::MIN_POSITIVE {
            let place = (K / V::LEN * V::LEN, K % V::LEN, V::LEN);
            divide(self.squares.reborrow(), place, pivot);
            reciprocal = T::ONE;
        }
        let (reciprocal, mut largest) = (V::splat(reciprocal), V::zero());
        for i in (0..self.squares.ncols() / V::LEN).map(|r| r * V::LEN) {
            let (mut rows, at_pivot) = (self.rows(i), u32::from(i == top) << lane);
            let x = column::<T, V>(&mut rows, K);
            let l = V::splat(T::ONE).select(at_pivot, V::load(x) * reciprocal);
            l.store(x);
            for c in K + 1..width(V::LEN) {
                let x = column::<T, V>(&mut rows, c);
                let left = l.neg_mul_add(u[c], V::load(x));
                left.store(x);
                if c == K + 1 {
                    largest = largest.max(sizes_of(left));
                }
            }
        }
        self.largest = largest;

        // The row has been displaced by each earlier exchange that found it at the top. Only a NaN can be
        // chosen twice, or from the padding.
        let displaced = |row, k: usize| {
            if row == k {
                self.pivots[k] as usize
            } else {
                row
            }
        };
        self.pivots[K] = (0..K).fold(row, displaced).max(K).min(self.m - 1) as u32;
    }
}

/// Makes the multipliers for a pivot that has no reciprocal. They are the registers of `lanes` numbers
/// from (i, j) on.
#[cold]
fn divide<T: Scalar>(mut squares: MatMut<'_, T>, (i, j, lanes): (usize, usize, usize), pivot: T) {
    for j in (j..if pivot == T::ZERO { 0 } else { squares.ncols() }).step_by(lanes) {
        let register = &mut squares.col_mut(j)[i..i + lanes];
        register.iter_mut().for_each(|x| *x = x.divided_by(pivot));
    }
}
