//! Making the entries of a mapped matrix, without transposing the data.
//!
//! SIMD lanes run along whatever is contiguous: down a column, all with one map, or along a row, each
//! with its own.

use super::{Entries, MappedMat, pieces};
use crate::buffer::{Buffer, STACK_LEN, with_buffer};
use crate::kernels::mapped_rows::Rows;
use crate::simd::{self, Kernel, Lanes};
use crate::{MatMut, MatRef, Real, threads, tuning};

impl<'a, T: Real, W: Real> MappedMat<'a, T, W> {
    /// Writes out all the entries.
    ///
    /// # Panics
    /// Unless `out` has the same shape.
    pub fn write(self, out: MatMut<'_, W>) {
        let (m, n) = self.shape();
        assert!(out.shape() == (m, n), "the shapes of a copy must match");
        let strips = out.col_strips(tuning::get().tile_side / 2);
        threads::for_each(
            threads::work([m, n, threads::PASS]),
            strips,
            |(j, mut out)| {
                let strip = self.cols(j..j + out.ncols());
                if strip.is_col_major() {
                    return strip.fill(out);
                }
                strip.for_tiles(&mut |i, j, tile| {
                    let (m, n) = tile.shape();
                    out.block_mut(i..i + m, j..j + n).copy_from(tile)
                })
            },
        );
    }

    /// Calls `take` with each of some blocks that cover the matrix and fit in the cache, after the row
    /// and the column of its first entry.
    pub fn for_tiles(self, take: &mut dyn FnMut(usize, usize, MatRef<'_, W>)) {
        let ((m, n), side) = (self.shape(), tuning::get().tile_side);
        let most = tuning::get().tile_bytes / size_of::<W>();
        // The contiguous side is the longer.
        let (height, width) = match self.is_col_major() {
            true => (m.min(side), n.min(side).min(most / m.clamp(1, side))),
            false => (m.min(side).min(most / n.clamp(1, side)), n.min(side)),
        };
        let len = self.rows(0..height).cols(0..width).tile_len();
        with_buffer(len, |memory| {
            let (height, width) = match memory.len() < len {
                true => (STACK_LEN.isqrt(), STACK_LEN.isqrt()),
                false => (height, width),
            };
            for rows in pieces(m, height) {
                for cols in pieces(n, width) {
                    let (i, j) = (rows.start, cols.start);
                    take(i, j, self.rows(rows.clone()).cols(cols).tile(memory));
                }
            }
        })
    }

    /// The same with bands of whole rows, unless memory runs out here or in `take`.
    pub(super) fn try_for_bands(
        self,
        take: &mut dyn FnMut(usize, MatRef<'_, W>) -> Option<()>,
    ) -> Option<()> {
        let ((m, n), tuning) = (self.shape(), tuning::get());
        let cached = tuning.tile_bytes / size_of::<W>() / n.max(1);
        let height = cached.clamp(tuning.tile_rows, tuning.tile_side);
        let mut memory = Buffer::try_new(self.rows(0..height.min(m)).tile_len())?;
        pieces(m, height).try_for_each(|rows| take(rows.start, self.rows(rows).tile(&mut memory)))
    }

    /// Whether the data is read down its columns.
    fn reads_columns(self) -> bool {
        matches!(self.data, Entries::Dense(a) if a.is_col_major()) && self.size.0 > 1
    }

    /// Whether its tiles are column-major. Otherwise they are row-major.
    pub(super) fn is_col_major(self) -> bool {
        self.reads_columns() != self.is_transposed
    }

    /// The memory for a [`tile`](Self::tile) of this matrix, or of any part of it.
    pub(crate) fn tile_len(self) -> usize {
        let (len, count) = if self.is_col_major() { self } else { self.t() }.shape();
        padded::<W>(len).saturating_mul(count)
    }

    /// The whole matrix, made in `memory`.
    pub(crate) fn tile(self, memory: &mut [W]) -> MatRef<'_, W> {
        if !self.is_col_major() {
            return self.t().tile(memory).t();
        }
        let (len, count) = self.shape();
        let mut out =
            MatMut::from_col_major(&mut memory[..self.tile_len()], padded::<W>(len), count);
        self.fill(out.reborrow());
        out.into_view().rows(..len)
    }

    /// The rows, if they are those of the data and contiguous.
    pub(crate) fn contiguous_rows(self) -> Option<Rows<'a, T, W>> {
        let a = self
            .dense()
            .filter(|_| !self.reads_columns() && !self.is_transposed)?;
        Rows::of(a, self.map, self.corner.1, self.factors())
    }

    /// Writes a matrix that [is column-major](Self::is_col_major) to the top of `out`.
    fn fill(self, out: MatMut<'_, W>) {
        W::dispatch(Fill { z: self, out })
    }
}

/// The distance between a tile's columns: whole registers, and not so round that they share the sets
/// of the cache.
fn padded<W>(len: usize) -> usize {
    let whole = len.next_multiple_of(simd::lanes::<W>());
    whole + if whole >= 128 { 64 / size_of::<W>() } else { 0 }
}

struct Fill<'a, T: Real, W: Real> {
    z: MappedMat<'a, T, W>,
    out: MatMut<'a, W>,
}

impl<T: Real, W: Real> Kernel<W> for Fill<'_, T, W> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<W>>(self) {
        let Self { z, mut out } = self;
        if let Some(a) = z.dense().filter(|_| z.reads_columns()) {
            down_columns(z, a, out);
        } else if let Some(rows) = z.t().contiguous_rows() {
            rows.for_groups::<V>(
                #[inline(always)]
                |k, top, group, _| {
                    let mut to = out.block_mut(k * V::LEN.., top..top + group.len());
                    if to.nrows() >= V::LEN {
                        for (i, z) in group.iter().enumerate() {
                            z.store(to.col_mut(i));
                        }
                    } else {
                        for (i, z) in group.iter().enumerate() {
                            z.store_partial(to.col_mut(i));
                        }
                    }
                },
            );
        } else {
            along_other_rows(z, out);
        }
    }
}

#[inline(always)]
fn converted<T: Real, W: Real>(x: T) -> W {
    W::from_f64(x.to_f64())
}

/// Maps the contiguous columns of `a`.
#[inline(always)]
fn down_columns<T: Real, W: Real>(
    z: MappedMat<'_, T, W>,
    a: MatRef<'_, T>,
    mut out: MatMut<'_, W>,
) {
    for (k, j) in (z.corner.1..z.corner.1 + a.ncols()).enumerate() {
        let (before, shift) = (z.map.before[j], z.map.shift[j]);
        let (remainder, after) = (z.map.remainder[j], z.map.after[j]);
        let to = out.col_mut(k);
        for (to, &x) in to.iter_mut().zip(a.col(k)) {
            *to = (converted::<T, W>(x) * before - shift - remainder) * after;
        }
        for (to, &factor) in to.iter_mut().zip(z.factors().unwrap_or_default()) {
            *to = match factor == 0.0 {
                true => W::ZERO,
                false => *to * W::from_f64(factor),
            };
        }
    }
}

/// Gathers each sparse or strided row of the data in a column of `out`, and maps it there.
#[inline(always)]
fn along_other_rows<T: Real, W: Real>(z: MappedMat<'_, T, W>, mut out: MatMut<'_, W>) {
    let ((top, left), (m, n), map) = (z.corner, z.size, z.map);
    let (before, shift) = (&map.before[left..][..n], &map.shift[left..][..n]);
    let (remainder, after) = (&map.remainder[left..][..n], &map.after[left..][..n]);
    for i in 0..m {
        let (row, factor) = (&mut out.col_mut(i)[..n], z.factors().map_or(1.0, |f| f[i]));
        row.fill(W::ZERO);
        match z.data {
            _ if factor == 0.0 => continue,
            Entries::Dense(a) => (0..n).for_each(|j| row[j] = converted(a[(top + i, left + j)])),
            Entries::Sparse(a) => {
                let (cols, values) = a.row(top + i);
                let place = |col: usize| cols.partition_point(|&j| (j as usize) < col);
                for at in place(left)..place(left + n) {
                    row[cols[at] as usize - left] = converted(values[at]);
                }
            }
        }
        for j in 0..n {
            row[j] =
                (row[j] * before[j] - shift[j] - remainder[j]) * after[j] * W::from_f64(factor);
        }
    }
}
