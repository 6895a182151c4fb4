//! Factoring many small matrices whose shape is known only at run time, with one in each SIMD lane.
//!
//! A [`Grid`] is a matrix of registers in the first-level cache, and each algorithm is the textbook's
//! row operations on it. None branches on a matrix's data. It runs to its end, and returns the lanes
//! whose results can be trusted; the caller gives the other matrices to the general solvers.
//!
//! [`direct`](super::direct) is quicker, but is compiled again for every size, and is not complex. The
//! stacks of the Python benchmark pay for this module.

pub(crate) mod cholesky;
pub(crate) mod lu;
pub(crate) mod qr;

use core::marker::PhantomData;

use core_mat::Scalar;
use core_mat::simd::{Lanes, MAX_LANES, Mask};

/// A matrix of registers, stored by rows.
pub(crate) struct Grid<'a, T, V> {
    data: &'a mut [T],
    pub rows: usize,
    pub cols: usize,
    register: PhantomData<V>,
}

/// The memory that is enough for a grid of so many entries.
pub(crate) const fn grid_len<T>(entries: usize) -> usize {
    let lanes = 64 / size_of::<T>();
    entries.next_multiple_of(lanes) * lanes
}

impl<'a, T: Scalar, V: Lanes<T>> Grid<'a, T, V> {
    /// A grid of arbitrary numbers, from the start of `memory`.
    #[inline(always)]
    pub fn take(memory: &mut &'a mut [T], rows: usize, cols: usize) -> Self {
        let data = memory.split_off_mut(..grid_len::<T>(rows * cols));
        Self {
            data: data.expect("room for each grid"),
            rows,
            cols,
            register: PhantomData,
        }
    }

    /// Reads the row-major matrices at the start of `from`, a square of numbers at a time. Lanes that
    /// get no matrix get zeros.
    #[inline(always)]
    pub fn load(&mut self, from: &[T]) {
        let size = self.rows * self.cols;
        for start in (0..size).step_by(V::LEN) {
            let mut square = [V::zero(); MAX_LANES];
            for lane in 0..V::LEN {
                // The last square brings numbers of the next matrix along, which fall in the padding.
                square[lane] = match from.get(lane * size + start..) {
                    Some(rest) if rest.len() >= V::LEN => V::load(rest),
                    Some(rest) if !rest.is_empty() => V::load_partial(rest),
                    _ => V::zero(),
                };
            }
            let (square, to) = (V::transposed(square), &mut self.data[start * V::LEN..]);
            let to = &mut to[..V::LEN * V::LEN];
            (0..V::LEN).for_each(
                #[inline(always)]
                |k| square[k].store(&mut to[k * V::LEN..]),
            );
        }
    }

    /// Writes the first `size` entries of as many matrices as fit in `to`, and may spoil the numbers after them.
    /// The last square goes first, so that what it writes beyond each matrix is overwritten.
    #[inline(always)]
    pub fn store(&self, size: usize, to: &mut [T]) {
        for start in (0..size.div_ceil(V::LEN)).rev().map(|k| k * V::LEN) {
            let from = &self.data[start * V::LEN..][..V::LEN * V::LEN];
            let mut square = [V::zero(); MAX_LANES];
            for k in 0..V::LEN {
                square[k] = V::load(&from[k * V::LEN..]);
            }
            let square = V::transposed(square);
            for lane in 0..V::LEN {
                match to.get_mut(lane * size + start..) {
                    Some(rest) if rest.len() >= V::LEN => square[lane].store(rest),
                    Some(rest) if !rest.is_empty() => square[lane].store_partial(rest),
                    _ => {}
                }
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, i: usize, j: usize) -> V {
        V::load(&self.data[(i * self.cols + j) * V::LEN..])
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, j: usize, x: V) {
        x.store(&mut self.data[(i * self.cols + j) * V::LEN..]);
    }

    /// The entries of one matrix.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> impl Iterator<Item = T> {
        (0..self.rows * self.cols).map(move |k| self.data[k * V::LEN + lane])
    }

    /// Row `i`, from column `first` on.
    #[inline(always)]
    fn row(&mut self, i: usize, first: usize) -> &mut [T] {
        &mut self.data[(i * self.cols + first) * V::LEN..(i + 1) * self.cols * V::LEN]
    }

    /// The same for a row and one below it.
    #[inline(always)]
    fn rows(&mut self, upper: usize, lower: usize, first: usize) -> (&mut [T], &mut [T]) {
        let (width, first) = (self.cols * V::LEN, first * V::LEN);
        let (above, below) = self.data.split_at_mut(lower * width);
        (
            &mut above[upper * width + first..][..width - first],
            &mut below[first..width],
        )
    }

    /// Ones on the diagonal, and zeros elsewhere.
    #[inline(always)]
    pub fn set_identity(&mut self) {
        self.data[..self.rows * self.cols * V::LEN].fill(T::ZERO);
        for k in 0..self.rows.min(self.cols) {
            self.set(k, k, V::splat(T::ONE));
        }
    }

    /// Zeros below the diagonal.
    #[inline(always)]
    pub fn clear_lower(&mut self) {
        for j in 0..self.cols {
            for i in j + 1..self.rows {
                self.set(i, j, V::zero());
            }
        }
    }

    /// The lanes whose entries are all finite.
    #[inline(always)]
    pub fn finite(&self) -> Mask {
        let mut finite = Mask::MAX;
        for x in self.data[..self.rows * self.cols * V::LEN].chunks_exact(V::LEN) {
            finite &= size(V::load(x)).less(V::splat_parts(core_mat::Real::MAX));
        }
        finite
    }
}

/// `row` ← `row` − `factor`·`other`.
#[inline(always)]
fn subtract<T, V: Lanes<T>>(row: &mut [T], factor: V, other: &[T]) {
    for (x, y) in row.chunks_exact_mut(V::LEN).zip(other.chunks_exact(V::LEN)) {
        factor.neg_mul_add(V::load(y), V::load(x)).store(x);
    }
}

#[inline(always)]
fn multiply<T, V: Lanes<T>>(row: &mut [T], factor: V) {
    for x in row.chunks_exact_mut(V::LEN) {
        (factor * V::load(x)).store(x);
    }
}

/// The sum of a number's parts, in each part. Such numbers can be compared.
#[inline(always)]
fn summed<T: Scalar, V: Lanes<T>>(x: V) -> V {
    if T::IS_COMPLEX { x + x.swap_parts() } else { x }
}

/// |re| + |im|, in each part.
#[inline(always)]
fn size<T: Scalar, V: Lanes<T>>(x: V) -> V {
    summed(x.abs())
}

/// The real part alone.
#[inline(always)]
fn real<T: Scalar, V: Lanes<T>>(x: V) -> V {
    x.mul_parts(V::splat(T::ONE))
}

/// The lanes in which a [`summed`] number, its reciprocal and its rounding errors are all in range.
#[inline(always)]
fn in_range<T: Scalar, V: Lanes<T>>(x: V) -> Mask {
    let tiny: T::Real = core_mat::Real::TINY;
    V::splat_parts(tiny).less(x) & x.less(V::splat_parts(T::Real::ONE / tiny))
}
