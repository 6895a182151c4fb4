//! What the fast factorizations share: memory with no ragged edges, and the update by a panel.
//!
//! They work on *tiles*, a few registers high. A tile's sums stay in registers while a product streams
//! past, and whatever follows the product is done before they are stored.
//!
//! | Form | Holds | For |
//! |---|---|---|
//! | *padded* | a matrix, with zeros up to whole tiles | a factorization in cache, which packs nothing |
//! | *packed* | a panel, as contiguous strips one tile high | the update of a large matrix, by all threads |

use core_mat::buffer::Buffer;
use core_mat::kernels::tile::{Sliver, Tile, prefetch};
use core_mat::scratch::Scratch;
use core_mat::simd::{self, Lanes};
use core_mat::{ConjRef, MatMut, MatRef, Scalar, dispatch, threads};

use crate::door::error::{Error, Result};
use crate::tuning;

/// The columns of a tile that is solved or factored.
pub(crate) const WIDTH: usize = 4;

/// The columns of a tile that is only updated.
const UPDATE_WIDTH: usize = 6;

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

/// A panel L in strips, of which the last is padded.
pub(crate) struct Packed<T> {
    memory: Buffer<T>,
    depth: usize,
}

impl<T: Scalar> Packed<T> {
    /// Room for a panel of up to this shape.
    pub fn new(rows: usize, cols: usize) -> Option<Self> {
        let len = rows
            .next_multiple_of(strip_height::<T>())
            .checked_mul(cols)?;
        Some(Self {
            memory: Buffer::try_new(len)?,
            depth: 0,
        })
    }

    /// The memory for a panel of this shape.
    pub fn reshape(&mut self, (rows, cols): (usize, usize)) -> &mut [T] {
        self.depth = cols;
        &mut self.memory[..rows.next_multiple_of(strip_height::<T>()) * cols]
    }

    /// A copy of some `parts` of one shape, side by side.
    pub fn of<const N: usize>(parts: [ConjRef<'_, T>; N]) -> Result<Self> {
        #[inline(always)]
        fn run<T: Scalar, V: Lanes<T>>(strips: &mut [T], first: usize, parts: &[ConjRef<'_, T>]) {
            let ((m, n), height) = (parts[0].shape(), tile_height::<T, V>());
            for (k, to) in strips.chunks_exact_mut(height * n).enumerate() {
                let (top, part) = (first + k / parts.len() * height, parts[k % parts.len()]);
                pad_strip::<T, V>(to, part.stored().rows(top..m.min(top + height)));
                if T::IS_COMPLEX && part.is_conjugated() {
                    to.iter_mut().for_each(|x| *x = x.conj());
                }
            }
        }
        let ((m, n), parts) = (parts[0].shape(), &parts[..]);
        let mut packed = Self::new(m, N * n).ok_or(Error::OutOfMemory)?;
        let work = threads::work([m, N * n, threads::PASS]);
        let height =
            (m.div_ceil(threads::count(work)).max(1)).next_multiple_of(strip_height::<T>());
        let shares = packed.reshape((m, N * n)).chunks_mut(height * N * n);
        threads::for_each(
            work,
            (0..).step_by(height).zip(shares),
            |(first, strips)| dispatch!(Scalar: run(strips: &'a mut [T], first: usize, parts: &'a [ConjRef<'a, T>])),
        );
        Ok(packed)
    }

    /// C ← C − L·B, with the rows of L from `top` on.
    pub fn update(&self, c: MatMut<'_, T>, top: usize, right: Right<'_, T>) {
        update_by(&self.memory, self.depth, c, top, right);
    }
}

/// The same for strips of this `depth` that lie anywhere.
pub(crate) fn update_by<T: Scalar>(
    l: &[T],
    depth: usize,
    c: MatMut<'_, T>,
    top: usize,
    right: Right<'_, T>,
) {
    dispatch!(Scalar: update(c: MatMut<'a, T>, top: usize, l: &'a [T], depth: usize, right: Right<'a, T>))
}

/// The right factor of an update by a panel L.
#[derive(Clone, Copy)]
pub(crate) enum Right<'a, T> {
    /// The first columns of this matrix.
    Given(ConjRef<'a, T>),
    /// The same, for only the lower triangle of C.
    Lower(ConjRef<'a, T>),
    /// Lᴴ from this column on. Only the lower triangle of L·Lᴴ is used.
    Adjoint(usize),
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

/// A block of L's strips stays in the second-level cache while a few columns of B at a time go past it.
#[inline(always)]
fn update<T: Scalar, V: Lanes<T>>(
    mut c: MatMut<'_, T>,
    top: usize,
    l: &[T],
    depth: usize,
    right: Right<'_, T>,
) {
    let (height, end, n) = (tile_height::<T, V>(), top + c.nrows(), c.ncols());
    let strip = |i: usize| MatRef::from_col_major(&l[i * depth..][..height * depth], height, depth);
    let block =
        (tuning::get().packed_block_bytes / (height * depth * size_of::<T>())).max(1) * height;
    for first in (top / height * height..end).step_by(block) {
        for j in (0..n).step_by(UPDATE_WIDTH) {
            let cols = j..n.min(j + UPDATE_WIDTH);
            let (b, diagonal) = match right {
                Right::Given(b) => (sliver_of(b.cols(j..)), None),
                Right::Lower(b) => (sliver_of(b.cols(j..)), Some(top + j)),
                Right::Adjoint(left) => {
                    let row = |k: usize| left + (j + k).min(n - 1);
                    let column = |k| strip(row(k) / height * height).rows(row(k) % height..).t();
                    (Sliver::from_fn(column).conj(), Some(left + j))
                }
            };
            let (starts, mut c) = (Starts { top, diagonal }, c.block_mut(.., cols));
            let (mut i, stop) = (
                first.max(starts.of(0) / height * height),
                end.min(first + block),
            );
            let start = i.saturating_sub(top);
            while i < stop {
                let next = if i + height < stop {
                    ((i + height).saturating_sub(top), 0)
                } else {
                    (start, UPDATE_WIDTH)
                };
                prefetch::<T, V>(c.view(), next, (height, UPDATE_WIDTH));
                if V::REGISTERS == 32 {
                    update_tile::<T, V, 4>(c.reborrow(), starts, i, strip(i), b);
                } else {
                    update_tile::<T, V, 2>(c.reborrow(), starts, i, strip(i), b);
                }
                i += height;
            }
        }
    }
}

#[inline(always)]
fn sliver_of<T: Scalar>(b: ConjRef<'_, T>) -> Sliver<'_, T, UPDATE_WIDTH> {
    let sliver = Sliver::of(b.stored());
    if b.is_conjugated() {
        sliver.conj()
    } else {
        sliver
    }
}

/// The rows of L at which some columns of C start.
#[derive(Clone, Copy)]
struct Starts {
    top: usize,
    diagonal: Option<usize>,
}

impl Starts {
    #[inline(always)]
    fn of(self, j: usize) -> usize {
        self.top.max(self.diagonal.map_or(0, |d| d + j))
    }
}

/// Takes from `c` the product of the strip that starts at row i of L.
#[inline(always)]
fn update_tile<T: Scalar, V: Lanes<T>, const H: usize>(
    c: MatMut<'_, T>,
    starts: Starts,
    i: usize,
    strip: MatRef<'_, T>,
    b: Sliver<'_, T, UPDATE_WIDTH>,
) {
    let c = c.into_block(i.saturating_sub(starts.top).., ..);
    // Each branch has its own product, since one that is shared would go through memory.
    if i >= starts.of(UPDATE_WIDTH - 1) && c.nrows() >= H * V::LEN && c.ncols() == UPDATE_WIDTH {
        let c = c.into_block(..H * V::LEN, ..);
        Tile::<V, H, UPDATE_WIDTH>::product(strip, b)
            .taken_from(c.view())
            .store(c);
    } else {
        Tile::<V, H, UPDATE_WIDTH>::product(strip, b).take_part_from(
            c,
            starts.top.saturating_sub(i),
            #[inline(always)]
            |j| starts.of(j).saturating_sub(i),
        );
    }
}
