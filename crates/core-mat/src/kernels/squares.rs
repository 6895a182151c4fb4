//! C ← A ∘ B for a real A with contiguous rows, and a B that has them too or is a number.
//!
//! A square of registers is read, combined, transposed and written at a time, so no number is stored twice.
//! The squares at the edges overlap their neighbours. The benchmark's `awkward` sums and copies pay for it.

use core::ops::Range;

use super::copy::band;
use super::entrywise::{Entrywise, Operation};
use crate::simd::{HAS_SIMD, Lanes, MAX_LANES};
use crate::{MatRef, Scalar, dispatch};

/// How many numbers of its cache line come before this one.
#[inline(always)]
pub(super) fn skew<T>(address: *const T) -> usize {
    address.addr() % 64 / size_of::<T>()
}

/// Whether [`by_squares`] takes these operands.
pub(super) fn fills_squares<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> bool {
    let is_by_rows = |x: MatRef<'_, T>| x.lies_by_rows() && x.col_stride == 1;
    HAS_SIMD
        && !T::IS_COMPLEX
        && a.rows.min(a.cols) >= MAX_LANES
        && is_by_rows(a)
        && (is_by_rows(b) || (b.row_stride, b.col_stride) == (0, 0))
}

/// Where the squares that overlap no other can start, along a side of this `len` that begins `skew`
/// numbers into a cache line.
#[inline(always)]
fn lone<T, V: Lanes<T>>(len: usize, skew: usize) -> Range<usize> {
    let margin = |edge: usize| (edge % V::LEN).next_multiple_of(V::LEN);
    margin(skew)..(len + 1).saturating_sub(V::LEN + margin(len + skew))
}

/// Does a `part` that [`fills_squares`], and writes it past the caches if it `is_streamed`.
#[inline(never)]
pub(super) fn by_squares<T: Scalar>(part: Entrywise<'_, T>, is_streamed: bool) {
    if const { HAS_SIMD && !T::IS_COMPLEX } {
        dispatch!(Scalar: squares(part: Entrywise<'a, T>, is_streamed: bool))
    }
}

#[inline(always)]
fn squares<T: Scalar, V: Lanes<T>>(part: Entrywise<'_, T>, is_streamed: bool) {
    let Entrywise {
        mut c,
        a,
        operation,
        b,
    } = part;
    assert!(fills_squares(a, b));
    let ((m, n), band, is_number) = (a.shape(), band::<T>(), b.col_stride == 0);
    // A band is more streams than the processor follows by itself.
    let is_far = m * n >= 1 << 16;
    // The squares start where the cache lines of C's first column and of A's first row do.
    let down = usize::from(is_far || is_streamed) * skew(c.address(0, 0)) % V::LEN;
    let across = usize::from(is_far) * skew(a.start) % V::LEN;
    let (lone_rows, lone_cols) = (lone::<T, V>(m, down), lone::<T, V>(n, across));
    for top in (0..m + down).step_by(band) {
        for left in (0..n + across).step_by(V::LEN) {
            let (j, mut next) = (left.saturating_sub(across).min(n - V::LEN), top);
            while next < (top + band).min(m + down) {
                let i = next.saturating_sub(down).min(m - V::LEN);
                next += V::LEN;
                for r in 0..if is_far { V::LEN } else { 0 } {
                    V::prefetch(a.address(i + r, j).wrapping_byte_add(128));
                    V::prefetch(b.address(i + r, j).wrapping_byte_add(128));
                }
                let (mut x, mut y) = ([V::zero(); MAX_LANES], [V::zero(); MAX_LANES]);
                let (from_a, from_b) = (a.address(i, j), b.address(i, j));
                for r in 0..V::LEN {
                    // SAFETY: the square lies within the shape, and its rows are contiguous.
                    unsafe {
                        x[r] = V::read(from_a.wrapping_offset(r as isize * a.row_stride));
                        y[r] = match is_number {
                            true => V::splat(*from_b),
                            false => V::read(from_b.wrapping_offset(r as isize * b.row_stride)),
                        };
                    }
                }
                macro_rules! rows {
                    ($operator:tt) => {
                        for r in 0..V::LEN {
                            x[r] = x[r] $operator y[r];
                        }
                    };
                }
                match operation {
                    Operation::Plus => rows!(+),
                    Operation::Minus => rows!(-),
                    Operation::Times => rows!(*),
                    Operation::Over => rows!(/),
                }
                let (x, corner, stride) = (V::transposed(x), c.address(i, j), c.view().col_stride);
                let is_inner = lone_rows.contains(&i) && lone_cols.contains(&j);
                let misalignment =
                    (corner.addr() | (stride as usize * size_of::<T>())) % size_of::<V>();
                // SAFETY: the square lies within C. What is streamed is aligned, and is not touched again.
                unsafe {
                    if is_streamed && is_inner && misalignment == 0 {
                        for k in 0..V::LEN {
                            x[k].stream(corner.wrapping_offset(k as isize * stride));
                        }
                    } else {
                        for k in 0..V::LEN {
                            x[k].write(corner.wrapping_offset(k as isize * stride));
                        }
                    }
                }
            }
        }
    }
    if is_streamed {
        V::end_streams();
    }
}
