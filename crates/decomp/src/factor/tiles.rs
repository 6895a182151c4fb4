//! What the fast factorizations share: tiles, and memory with no ragged edges.
//!
//! They work on *tiles*, a few registers high. A tile's sums stay in registers while a product streams
//! past, and whatever follows the product is done before they are stored.
//!
//! A factorization in cache packs nothing. Its matrix is *padded* with zeros up to whole tiles. A larger one
//! [packs](super::packed) each panel.

use core_mat::buffer::Buffer;
use core_mat::kernels::tile::prefetch;
use core_mat::scratch::Scratch;
use core_mat::simd::{self, Lanes};
use core_mat::{MatMut, MatRef, Scalar, dispatch};

use crate::tuning;

/// The columns of a tile that is solved or factored.
pub(crate) const WIDTH: usize = 4;

/// The rows of a whole tile: two registers out of 16, or four out of 32.
#[inline(always)]
pub(crate) const fn tile_height<T, V: Lanes<T>>() -> usize {
    V::REGISTERS / 8 * V::LEN
}

/// Evaluates `$body` for each tile of the rows `$first..$end`, which are whole registers, with its first
/// row in `$top` and its registers in the constant `$H`.
macro_rules! for_tiles {
    ($top:ident, $H:ident in $first:expr, $end:expr => $body:expr) => {{
        let (mut $top, end) = ($first, $end);
        while $top < end {
            $top += V::LEN
                * match (end - $top) / V::LEN {
                    4.. if V::REGISTERS == 32 => {
                        const $H: usize = 4;
                        $body;
                        $H
                    }
                    3 if V::REGISTERS == 32 => {
                        const $H: usize = 3;
                        $body;
                        $H
                    }
                    2.. => {
                        const $H: usize = 2;
                        $body;
                        $H
                    }
                    _ => {
                        const $H: usize = 1;
                        $body;
                        $H
                    }
                };
        }
    }};
}
pub(crate) use for_tiles;

/// Whether a matrix of this order is left to the plain algorithm.
#[inline]
pub(crate) fn is_plain(order: usize) -> bool {
    !simd::HAS_SIMD || order <= tuning::get().plain_solve_order
}

/// The largest order that fits in one core's cache.
#[inline]
pub(crate) fn tiled_order<T>() -> usize {
    (tuning::get().tiled_bytes / size_of::<T>()).isqrt()
}

/// The largest order that one thread factors. From there on, a second repays moving it between caches.
#[inline]
pub(crate) fn unshared_order<T>() -> usize {
    2 * tiled_order::<T>() / 3
}

/// The largest order that is factored by bands of rows.
#[inline]
pub(crate) fn banded_order<T>() -> usize {
    (tuning::get().banded_bytes / size_of::<T>()).isqrt()
}

/// The most columns in a panel of a matrix of this order.
#[inline]
pub(crate) fn widest_panel(order: usize) -> usize {
    order.min(tuning::get().factor_panel)
}

/// The columns of the next panel, with so many left and so many done. Panels are narrow where little
/// runs beside them, which is at both ends, but the last few columns are not worth sharing.
#[inline]
pub(crate) fn panel_width<T: Scalar>(left: usize, done: usize) -> usize {
    let step = strip_height::<T>().clamp(16, 32);
    let shared = (left / 7).next_multiple_of(step).min(done + step);
    widest_panel(if left <= 96 { left } else { shared })
}

/// The columns in each thread's piece of an update of `cols` columns.
#[inline]
pub(crate) fn strip_width(cols: usize) -> usize {
    (cols / 24).next_multiple_of(24).clamp(24, 96)
}

/// The shape of a padded matrix, and the distance between its columns.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    rows: usize,
    cols: usize,
    stride: usize,
}

impl Padding {
    #[inline]
    pub fn of<T>(rows: usize, cols: usize) -> Self {
        let (line, step) = (64 / size_of::<T>(), simd::lanes::<T>().max(WIDTH));
        Self {
            rows: rows.saturating_add(step - 1) & !(step - 1),
            cols: cols.div_ceil(WIDTH).saturating_mul(WIDTH),
            // An odd number of cache lines spreads a row over all the sets of a cache.
            stride: (rows.div_ceil(line) | 1).saturating_mul(line),
        }
    }

    /// No padding at all, for factors that no tile will read.
    #[inline]
    pub fn none(order: usize) -> Self {
        Self {
            rows: order,
            cols: order,
            stride: order,
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.stride.saturating_mul(self.cols)
    }

    #[inline]
    pub fn view<T: Scalar>(self, memory: &[T]) -> MatRef<'_, T> {
        MatRef::from_strides(memory, self.rows, self.cols, 1, self.stride)
    }

    #[inline]
    pub fn view_mut<T: Scalar>(self, memory: &mut [T]) -> MatMut<'_, T> {
        MatMut::from_col_stride(memory, self.rows, self.cols, self.stride)
    }
}

/// Lends `len` aligned numbers, if there is room. A problem under order 16 is promised not to touch the
/// heap, and takes them from `SMALL` on the stack.
#[inline]
pub(crate) fn with_memory<T: Scalar, R, const SMALL: usize>(
    len: usize,
    body: impl FnOnce(&mut [T]) -> R,
) -> Option<R> {
    let (mut stack, mut heap);
    let memory = if len <= SMALL - 32 {
        stack = [T::ZERO; SMALL];
        Scratch::new(&mut stack).vector(len)
    } else {
        heap = Buffer::try_new(len)?;
        &mut heap[..]
    };
    Some(body(memory))
}

/// Runs `body` on memory with this padding, if there is room.
#[inline]
pub(crate) fn with_padded<T: Scalar, R>(
    padding: Padding,
    body: impl FnOnce(MatMut<'_, T>) -> R,
) -> Option<R> {
    with_memory::<T, R, 416>(padding.len(), |memory| body(padding.view_mut(memory)))
}

/// The rows of a strip: [`tile_height`] for the instruction set in use.
#[inline]
pub(crate) fn strip_height<T: Scalar>() -> usize {
    dispatch!(Scalar: tile_height() -> usize)
}

/// Copies `a` to the corner of a strip, and clears the rest.
#[inline(always)]
pub(crate) fn pad_strip<T: Scalar, V: Lanes<T>>(strip: &mut [T], a: MatRef<'_, T>) {
    let height = tile_height::<T, V>();
    if a.shape() == (height, strip.len() / height) && a.is_col_major() {
        for (j, to) in strip.chunks_exact_mut(height).enumerate() {
            prefetch::<T, V>(a, (2 * height, j), (height, 1));
            to.copy_from_slice(a.col(j));
        }
    } else {
        if a.nrows() * a.ncols() < strip.len() {
            strip.fill(T::ZERO);
        }
        MatMut::from_col_stride(strip, a.nrows(), a.ncols(), height).copy_from(a);
    }
}
