//! The update C ← C − L·B of a large matrix by a narrow panel L.
//!
//! Threads take strips of C's columns, and a general product would pack L again for each. Here it is packed once, as
//! contiguous strips one [tile](super::tiles) high, and all the threads read that copy.
//!
//! The benchmark's `factor` and `large` suites pay for it.

use core_mat::buffer::Buffer;
use core_mat::kernels::tile::{Sliver, Tile, prefetch};
use core_mat::simd::Lanes;
use core_mat::{ConjRef, MatMut, MatRef, Scalar, dispatch, threads};

use super::tiles::{pad_strip, strip_height, tile_height};
use crate::door::error::{Error, Result};
use crate::tuning;

/// The columns of a tile that is only updated.
const UPDATE_WIDTH: usize = 6;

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
