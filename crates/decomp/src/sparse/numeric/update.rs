//! C ← C − L·D·Lᴴ within a front.
//!
//! A large one is the general matrix product. Most fronts are small, and for them planning and packing would
//! cost more than the arithmetic. They are updated where they lie, in whole registers, which their padding allows.

use core::ops::Range;

use core_mat::kernels::multiply_add_lower;
use core_mat::kernels::tile::{Sliver, Tile};
use core_mat::simd::{Lanes, lanes_below};
use core_mat::{MatMut, MatRef, Scalar, dispatch};

use super::assembly::{line, padded};
use crate::factor::tiles::{WIDTH, for_tiles};
use crate::tuning;

pub(super) struct Update<'a, T: Scalar> {
    pub a: MatMut<'a, T>,
    pub order: usize,
    pub diagonal: &'a [T::Real],
    pub beside: &'a [T],
    pub scratch: &'a mut [T],
}

/// The scratch for a front of this order, with up to so many pivots.
pub(super) fn scratch_len<T>(order: usize, pivots: usize) -> usize {
    padded::<T>(order + WIDTH).stride * pivots.min(tuning::get().update_depth)
}

impl<T: Scalar> Update<'_, T> {
    /// Takes the columns `pivots` of L from the columns `cols`.
    pub fn apply(mut self, pivots: Range<usize>, cols: Range<usize>) {
        if pivots.is_empty() || cols.is_empty() {
            return;
        }
        let tuning = tuning::get();
        let depth = pivots
            .len()
            .div_ceil(pivots.len().div_ceil(tuning.update_depth));
        let top = cols.start - cols.start % line::<T>();
        let shape = padded::<T>(cols.end + WIDTH - top);
        for first in pivots.clone().step_by(depth) {
            let (some, cols) = (first..pivots.end.min(first + depth), cols.clone());
            let is_small = self.order - cols.start <= tuning.unpacked_front
                || some.len() <= 2 * tuning.front_leaf;
            let mut w = MatMut::from_col_stride(self.scratch, shape.rows, some.len(), shape.stride);
            let step = Step {
                a: self.a.block_mut(top.., ..),
                w: w.reborrow(),
                diagonal: self.diagonal,
                beside: self.beside,
                pivots: some.clone(),
                cols: cols.clone(),
                top,
            };
            dispatch!(Scalar: run(step: Step<'a, T>, is_small: bool));
            if !is_small {
                let rows = self.a.block_mut(cols.start..self.order, ..cols.end);
                let (l, c) = rows.split_cols(cols.start);
                let w = w.view().rows(cols.start - top..cols.end - top);
                multiply_add_lower(c, -T::ONE, l.view().cols(some), w.t());
            }
        }
    }
}

struct Step<'a, T: Scalar> {
    /// The front, and the conjugate of L·D, both from row `top` on.
    a: MatMut<'a, T>,
    w: MatMut<'a, T>,
    diagonal: &'a [T::Real],
    beside: &'a [T],
    pivots: Range<usize>,
    cols: Range<usize>,
    top: usize,
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(mut step: Step<'_, T>, is_small: bool) {
    step.scale::<V>();
    if is_small {
        let (l, c) = step.a.split_cols(step.cols.start);
        let rows = step.cols.start - step.top..step.cols.end - step.top;
        in_place::<T, V>(c, l.view().cols(step.pivots), step.w.view(), rows);
    }
}

impl<T: Scalar> Step<'_, T> {
    /// Fills W as far as the last column that is updated, and clears the rest.
    #[inline(always)]
    fn scale<V: Lanes<T>>(&mut self) {
        let (a, end) = (self.a.view(), self.cols.end - self.top);
        for k in self.pivots.clone() {
            let (other, b) = match k.checked_sub(1) {
                Some(before) if self.beside[before] != T::ZERO => {
                    (before, self.beside[before].conj())
                }
                _ => (k + 1, self.beside[k]),
            };
            let (d, l) = (V::splat_parts(self.diagonal[k]), a.col(k));
            let to = self
                .w
                .col_mut(k - self.pivots.start)
                .chunks_exact_mut(V::LEN);
            for (i, to) in (0..).step_by(V::LEN).zip(to) {
                let mut w = V::zero();
                if i < end {
                    w = V::load(&l[i..]).mul_parts(d);
                    if b != T::ZERO {
                        w = V::load(&a.col(other)[i..]).mul_add(V::splat(b), w);
                    }
                }
                w.conj().keep(lanes_below(end.saturating_sub(i))).store(to);
            }
        }
    }
}

/// C ← C − L·Wᵀ for the `rows` of W, each from the register that holds the diagonal.
#[inline(always)]
fn in_place<T: Scalar, V: Lanes<T>>(
    mut c: MatMut<'_, T>,
    l: MatRef<'_, T>,
    w: MatRef<'_, T>,
    rows: Range<usize>,
) {
    for j in (0..rows.len()).step_by(WIDTH) {
        let first = rows.start + j;
        let b = Sliver::<T, WIDTH>::of(w.rows(first..first + WIDTH).t());
        for_tiles!(i, H in first - first % V::LEN, l.nrows() => {
            let c = c.block_mut(i..i + H * V::LEN, j..j + WIDTH);
            Tile::<V, H, WIDTH>::product(l.rows(i..i + H * V::LEN), b).taken_from(c.view()).store(c)
        });
    }
}
