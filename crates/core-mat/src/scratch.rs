//! Carving vectors and matrices out of one slice of working memory.

use crate::kernels::ColumnRotation;
use crate::simd::HAS_SIMD;
use crate::{MatMut, Real, Scalar};

/// Pieces start on multiples of this many numbers, which is whole cache lines of any type.
const ALIGN: usize = if HAS_SIMD { 16 } else { 1 };

/// Working memory, handed out front to back. What it hands out holds arbitrary numbers.
///
/// The `const` functions say how much each piece takes. They saturate, so a sum of them is at
/// worst a length that nobody can lend.
pub struct Scratch<'a, T> {
    rest: &'a mut [T],
}

/// The length to lend so that pieces of these lengths fit, whatever its alignment.
#[inline]
pub const fn total(pieces: &[usize]) -> usize {
    let (mut sum, mut i) = (ALIGN - 1, 0);
    while i < pieces.len() {
        sum = sum.saturating_add(pieces[i]);
        i += 1;
    }
    sum
}

/// What [`Scratch::vector`] or [`Scratch::indices`] takes.
#[inline]
pub const fn vector_len(len: usize) -> usize {
    len.div_ceil(ALIGN).saturating_mul(ALIGN)
}

/// What [`Scratch::matrix`] takes.
#[inline]
pub const fn matrix_len(rows: usize, cols: usize) -> usize {
    col_stride(rows).saturating_mul(cols)
}

/// Columns start on cache lines, and long ones avoid the strides that map every column to the
/// same few cache sets.
#[inline]
pub const fn col_stride(rows: usize) -> usize {
    let stride = vector_len(rows);
    if HAS_SIMD && stride > 0 && stride.is_multiple_of(128) {
        stride.saturating_add(ALIGN)
    } else {
        stride
    }
}

/// The indices that were kept in these numbers by [`indices_mut`].
#[inline]
pub fn indices<T: Scalar>(room: &[T]) -> &[u32] {
    &bytemuck::cast_slice(room)[..room.len()]
}

/// Room for numbers, as room for as many indices.
#[inline]
pub fn indices_mut<T: Scalar>(room: &mut [T]) -> &mut [u32] {
    let len = room.len();
    &mut bytemuck::cast_slice_mut(room)[..len]
}

impl<'a, T: Scalar> Scratch<'a, T> {
    /// Skips to the first cache line of `memory`.
    #[inline]
    pub fn new(memory: &'a mut [T]) -> Self {
        let line = if HAS_SIMD { 64 } else { size_of::<T>() };
        let skip = memory.as_ptr().addr().wrapping_neg() % line / size_of::<T>();
        let skip = skip.min(memory.len());
        Self {
            rest: &mut memory[skip..],
        }
    }

    /// The same memory, for pieces that are given back when the result is dropped.
    #[inline]
    pub fn reborrow(&mut self) -> Scratch<'_, T> {
        Scratch { rest: self.rest }
    }

    /// Takes `len` numbers.
    #[inline]
    pub fn vector(&mut self, len: usize) -> &'a mut [T] {
        let (piece, rest) = core::mem::take(&mut self.rest).split_at_mut(vector_len(len));
        self.rest = rest;
        &mut piece[..len]
    }

    /// Takes `len` zeros.
    #[inline]
    pub fn zeros(&mut self, len: usize) -> &'a mut [T] {
        let piece = self.vector(len);
        piece.fill(T::ZERO);
        piece
    }

    /// Takes room for `len` indices.
    #[inline]
    pub fn indices(&mut self, len: usize) -> &'a mut [u32] {
        indices_mut(self.vector(len))
    }

    /// Takes `len` real numbers, in the room of as many of its own.
    #[inline]
    pub fn reals(&mut self, len: usize) -> &'a mut [T::Real] {
        &mut T::parts_mut(self.vector(len))[..len]
    }

    /// Like [`reborrow`](Self::reborrow), for pieces of real numbers.
    #[inline]
    pub fn parts(&mut self) -> Scratch<'_, T::Real> {
        let rest = T::parts_mut(self.rest);
        Scratch { rest }
    }

    /// Takes a matrix whose columns are aligned.
    #[inline]
    pub fn matrix(&mut self, rows: usize, cols: usize) -> MatMut<'a, T> {
        MatMut::from_col_stride(
            self.vector(matrix_len(rows, cols)),
            rows,
            cols,
            col_stride(rows),
        )
    }
}

impl<'a, T: Real> Scratch<'a, T> {
    /// Takes room for `count` rotations, which is at most `4 · count` numbers.
    #[inline]
    pub fn rotations(&mut self, count: usize) -> &'a mut [ColumnRotation<T>] {
        bytemuck::cast_slice_mut(
            self.vector(count * size_of::<ColumnRotation<T>>() / size_of::<T>()),
        )
    }
}
