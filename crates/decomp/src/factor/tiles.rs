//! What the fast factorizations share: memory with no ragged edges, and the update by a panel.
//!
//! They work on *tiles* of up to three registers by four columns. Twelve sums stay in registers
//! while a product streams past, and whatever follows the product is done before they are stored.
//!
//! | Form | Holds | For |
//! |---|---|---|
//! | *padded* | a matrix, with zeros up to whole tiles | a factorization in cache, which packs nothing |
//! | *packed* | a panel, as contiguous strips one tile high | the update of a large matrix, by all threads |

use core_mat::buffer::Buffer;
use core_mat::kernels::{copy_scaled_in, tile::Tile};
use core_mat::scratch::Scratch;
use core_mat::simd::{self, Lanes};
use core_mat::{MatMut, MatRef, Real, dispatch};

use crate::tuning;

/// The columns of a tile.
pub(crate) const WIDTH: usize = 4;

/// Evaluates `$body` for each tile of the rows `$first..$end`, which are whole registers, with its first
/// row in `$top` and its height in the constant `$H`. Four registers make two tiles of two, since a tile
/// of one has too few sums to hide their latency.
macro_rules! for_tiles {
    ($top:ident, $H:ident in $first:expr, $end:expr => $body:expr) => {{
        let (mut $top, end) = ($first, $end);
        while $top < end {
            $top += V::LEN
                * match (end - $top) / V::LEN {
                    ..=1 => {
                        const $H: usize = 1;
                        $body;
                        $H
                    }
                    2 | 4 => {
                        const $H: usize = 2;
                        $body;
                        $H
                    }
                    _ => {
                        const $H: usize = 3;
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

/// The largest order that is factored in cache.
#[inline]
pub(crate) fn tiled_order<T>() -> usize {
    tuning::get().tiled_column_bytes / size_of::<T>()
}

/// The most columns in a panel of a matrix of this order.
#[inline]
pub(crate) fn widest_panel(order: usize) -> usize {
    (order / 16)
        .next_multiple_of(12)
        .max(24)
        .min(tuning::get().factor_panel)
}

/// The columns of the next panel, with so many left and so many done. The first is narrow, since nothing
/// runs beside it.
#[inline]
pub(crate) fn panel_width(left: usize, done: usize) -> usize {
    widest_panel(left).min(done + 24).min(left)
}

/// The columns in each thread's piece of an update of `cols` columns.
#[inline]
pub(crate) fn strip_width(cols: usize) -> usize {
    (cols / 24).next_multiple_of(12).clamp(12, 96)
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

    #[inline]
    pub fn len(self) -> usize {
        self.stride.saturating_mul(self.cols)
    }

    #[inline]
    pub fn view<T: Real>(self, memory: &[T]) -> MatRef<'_, T> {
        MatRef::from_strides(memory, self.rows, self.cols, 1, self.stride)
    }

    #[inline]
    pub fn view_mut<T: Real>(self, memory: &mut [T]) -> MatMut<'_, T> {
        MatMut::from_col_stride(memory, self.rows, self.cols, self.stride)
    }
}

/// Lends `len` aligned numbers, if there is room. A problem under order 16 is promised not to touch the
/// heap, and takes them from `SMALL` on the stack.
#[inline]
pub(crate) fn with_memory<T: Real, R, const SMALL: usize>(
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

/// Runs `body` on padded memory for a matrix of this shape, if there is room.
#[inline]
pub(crate) fn with_padded<T: Real, R>(
    (m, n): (usize, usize),
    body: impl FnOnce(MatMut<'_, T>) -> R,
) -> Option<R> {
    let padding = Padding::of::<T>(m, n);
    with_memory::<T, R, 416>(padding.len(), |memory| body(padding.view_mut(memory)))
}

/// Copies `a` to the corner of `padded`, whose columns are whole registers, and clears the rest.
#[inline(always)]
pub(crate) fn pad<T: Real, V: Lanes<T>>(mut padded: MatMut<'_, T>, a: MatRef<'_, T>) {
    let ((m, n), rows) = (a.shape(), padded.nrows());
    for j in 0..padded.ncols() {
        let col = padded.col_mut(j);
        for i in (if j < n { m / V::LEN } else { 0 })..rows / V::LEN {
            V::zero().store(&mut col[i * V::LEN..]);
        }
    }
    copy_scaled_in::<T, V>(padded.into_block(..m, ..n), T::ONE, a);
}

/// The rows in a strip of a packed panel: whole tiles, and whole widths of a tile.
#[inline(always)]
pub(crate) const fn strip_height(lanes: usize) -> usize {
    3 * if lanes < WIDTH { WIDTH } else { lanes }
}

/// A panel in strips, of which the last is padded.
pub(crate) struct Packed<T> {
    memory: Buffer<T>,
    shape: (usize, usize),
}

/// The right factor of an update by a panel L.
#[derive(Clone, Copy)]
pub(crate) enum Right<'a, T> {
    /// This matrix.
    Given(MatRef<'a, T>),
    /// Lᵀ from this column on, a multiple of [`WIDTH`]. Only the lower triangle of L·Lᵀ is used.
    Transpose(usize),
}

impl<T: Real> Packed<T> {
    /// Room for a panel of up to this shape.
    pub fn new(rows: usize, cols: usize) -> Option<Self> {
        let len = rows
            .next_multiple_of(strip_height(simd::lanes::<T>()))
            .checked_mul(cols)?;
        Some(Self {
            memory: Buffer::try_new(len)?,
            shape: (0, 0),
        })
    }

    /// The memory for a panel of this shape.
    pub fn reshape(&mut self, (rows, cols): (usize, usize)) -> &mut [T] {
        self.shape = (rows, cols);
        &mut self.memory[..rows.next_multiple_of(strip_height(simd::lanes::<T>())) * cols]
    }

    /// Becomes a copy of `l`.
    pub fn pack(&mut self, l: MatRef<'_, T>) {
        #[inline(always)]
        fn run<T: Real, V: Lanes<T>>(memory: &mut [T], l: MatRef<'_, T>) {
            let ((m, n), height) = (l.shape(), strip_height(V::LEN));
            for (k, strip) in memory.chunks_exact_mut(height * n).enumerate() {
                let rows = l.rows(k * height..m.min((k + 1) * height));
                pad::<T, V>(MatMut::from_col_major(strip, height, n), rows);
            }
        }
        let memory = self.reshape(l.shape());
        dispatch!(run(memory: &'a mut [T], l: MatRef<'a, T>))
    }

    /// C ← C − L·B, with the rows of L from `top` on.
    pub fn update(&self, c: MatMut<'_, T>, top: usize, right: Right<'_, T>) {
        let (l, depth) = (&self.memory[..], self.shape.1);
        dispatch!(update(c: MatMut<'a, T>, top: usize, l: &'a [T], depth: usize, right: Right<'a, T>))
    }
}

/// A block of L's strips stays in the second-level cache while four columns of B at a time go past it.
#[inline(always)]
fn update<T: Real, V: Lanes<T>>(
    mut c: MatMut<'_, T>,
    top: usize,
    l: &[T],
    depth: usize,
    right: Right<'_, T>,
) {
    let (height, end, n) = (strip_height(V::LEN), top + c.nrows(), c.ncols());
    let strip_at = |i: usize| {
        MatRef::from_col_major(
            &l[i / height * height * depth..][..height * depth],
            height,
            depth,
        )
        .rows(i % height..)
    };
    let block =
        (tuning::get().packed_block_bytes / (height * depth * size_of::<T>())).max(1) * height;
    let tile = 3 * V::LEN;
    for first in (top / height * height..end).step_by(block) {
        for j in (0..n).step_by(WIDTH) {
            let cols = j..n.min(j + WIDTH);
            // Column j + k starts at row `diagonal` + k of L.
            let (b, diagonal) = match right {
                Right::Given(b) => (b.cols(cols.clone()), None),
                Right::Transpose(left) => (strip_at(left + j).rows(..WIDTH).t(), Some(left + j)),
            };
            let start = top.max(diagonal.unwrap_or(0));
            let whole_from = top.max(diagonal.map_or(0, |d| d + WIDTH));
            let (mut i, stop) = (first.max(start / V::LEN * V::LEN), end.min(first + block));
            while i < stop {
                let next = (i / tile + 1) * tile;
                if next - i == tile && i >= whole_from && next <= end && cols.len() == WIDTH {
                    Tile::<V, 3, WIDTH>::prefetch(c.view(), (next - top, j));
                    let c = c.block_mut(i - top..next - top, j..j + WIDTH);
                    Tile::<V, 3, WIDTH>::product(strip_at(i).rows(..tile), b)
                        .taken_from(c.view())
                        .store(c);
                } else {
                    for_tiles!(i, H in i, next.min(end.next_multiple_of(V::LEN)) => {
                        Tile::<V, H, WIDTH>::product(strip_at(i).rows(..H * V::LEN), b).take_part_from(
                            c.block_mut(i.saturating_sub(top).., cols.clone()),
                            top.saturating_sub(i),
                            #[inline(always)]
                            |k| diagonal.map_or(0, |d| (d + k).saturating_sub(i)),
                        )
                    });
                }
                i = next;
            }
        }
    }
}
