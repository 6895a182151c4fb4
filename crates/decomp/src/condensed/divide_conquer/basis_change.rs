//! From the vectors of two halves to those of the whole.
//!
//! The old vectors are block diagonal. Gathering the columns that did not deflate, by the half
//! in which they are not zero, leaves two dense products of about a quarter of the full cost each:
//!
//! ```text
//! ┌────────┬───┬────────┐
//! │  top   │ b │        │
//! ├────────┤ o ├────────┤ · W
//! │        │ th│ bottom │
//! └────────┴───┴────────┘
//! ```
//!
//! W, the vectors of the secular equation, is made a few columns at a time and never stored.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::kernels::{multiply, rotate_columns};
use core_mat::scratch::{self, Scratch};
use core_mat::{MatMut, MatRef, Real, threads};

use super::deflation::{Deflation, Support};
use super::pick;
use super::secular::{self, Numerators, Poles, Roots};
use crate::door::error::Result;
use crate::door::memory::{buffer, listed, matrix_buffer, with_room};
use crate::tuning;

/// Which vectors. Eigenvectors count as right ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

/// All that is needed to turn the halves' vectors into those of the whole.
pub(super) struct BasisChange<'a, T> {
    pub deflation: &'a Deflation<T>,
    pub moves: &'a [(usize, usize)],
    pub poles: Poles<'a, T>,
    pub roots: Roots<'a, T>,
    pub z: &'a [T],
    /// The roots whose vectors are formed.
    pub wanted: core::ops::Range<usize>,
}

impl<T: Real> BasisChange<'_, T> {
    /// Updates `vectors`, whose top half is the rows above `split`. The roots' vectors come first.
    pub fn apply(
        &self,
        side: Side,
        mut vectors: MatMut<'_, T>,
        split: usize,
        mut scratch: Scratch<'_, T>,
    ) -> Result {
        let (m, kept) = (vectors.nrows(), &self.deflation.kept);
        rotate_columns(vectors.reborrow(), &self.deflation.rotations[side as usize]);

        let (k, (order, in_both)) = (kept.len(), self.by_support()?);
        let columns = listed(order.iter().map(|&i| kept[i]))?;
        let top = Gathered::new(vectors.view().rows(..split), &columns[..in_both.end])?;
        let bottom = Gathered::new(vectors.view().rows(split..), &columns[in_both.start..])?;
        for &(from, to) in self.moves {
            let [from, to] = vectors.cols_mut([from, to]);
            to.copy_from_slice(from);
        }

        let numerators = self.numerators(side, &order, &mut scratch);
        let (start, count) = (self.wanted.start, self.wanted.len());
        let blocks = vectors
            .into_block(.., self.wanted.clone())
            .col_strips(block_width(m, count));
        threads::try_for_each(
            threads::work([k, count, m / 2 + 16]),
            blocks,
            |(first, out)| {
                let mut memory = matrix_buffer(k, out.ncols())?;
                let mut w = memory.matrix(k, out.ncols());
                secular::write_vectors(numerators, self.roots, start + first, w.reborrow());
                let (upper, lower) = out.split_rows(split);
                multiply(upper, top.view(), w.view().rows(..in_both.end));
                multiply(lower, bottom.view(), w.view().rows(in_both.start..));
                Ok(())
            },
        )
    }

    /// The poles in the order of the picture, and where those are whose vectors reach both halves.
    fn by_support(&self) -> Result<(Vec<usize>, core::ops::Range<usize>)> {
        let Deflation { kept, support, .. } = self.deflation;
        let mut order = with_room(kept.len())?;
        let [start, end, _] = [Support::Top, Support::Both, Support::Bottom].map(|wanted| {
            order.extend((0..kept.len()).filter(|&i| support[kept[i]] == wanted));
            order.len()
        });
        Ok((order, start..end))
    }

    /// What W is made from, with its rows in this `order`.
    fn numerators<'s>(
        &self,
        side: Side,
        order: &[usize],
        scratch: &mut Scratch<'s, T>,
    ) -> Numerators<'s, T> {
        let (Poles { d, mate }, is_left) = (self.poles, side == Side::Left);
        Numerators {
            poles: Poles {
                d: pick(scratch, order, |i| d[i]),
                mate: pick(scratch, order, |i| mate[i]),
            },
            values: pick(scratch, order, |i| {
                if is_left { d[i] * self.z[i] } else { self.z[i] }
            }),
            joint: order.iter().position(|&i| i == 0 && is_left),
        }
    }
}

/// How many of the k columns of W to make at a time, for vectors of m rows: an even number of equal
/// blocks, each a whole number of register tiles.
fn block_width(m: usize, k: usize) -> usize {
    // The ends of the vectors are so few rows that a block need not repay packing them.
    let most = if m == 2 {
        12
    } else {
        tuning::get().merge_cols.min((k / 4).max(48))
    };
    let blocks = k
        .div_ceil(most)
        .next_multiple_of(if k > 48 { 2 } else { 1 });
    k.div_ceil(blocks.max(1)).max(1).next_multiple_of(6)
}

/// A copy of some columns of a matrix.
struct Gathered<T> {
    data: Buffer<T>,
    shape: (usize, usize),
    stride: usize,
}

impl<T: Real> Gathered<T> {
    fn new(a: MatRef<'_, T>, columns: &[usize]) -> Result<Self> {
        const AT_ONCE: usize = 32;
        let (m, k) = (a.nrows(), columns.len());
        let stride = if m == 1 { 1 } else { scratch::col_stride(m) };
        let mut data = buffer(stride * k)?;
        if m == 1 {
            data.iter_mut()
                .zip(columns)
                .for_each(|(to, &j)| *to = a[(0, j)]);
        } else {
            let parts = data
                .chunks_mut(AT_ONCE * stride)
                .zip(columns.chunks(AT_ONCE));
            threads::for_each(
                threads::work([m, k, threads::PASS]),
                parts,
                |(data, columns)| {
                    data.chunks_mut(stride)
                        .zip(columns)
                        .for_each(|(to, &j)| to[..m].copy_from_slice(a.col(j)));
                },
            );
        }
        Ok(Self {
            data,
            shape: (m, k),
            stride,
        })
    }

    fn view(&self) -> MatRef<'_, T> {
        MatRef::from_strides(&self.data, self.shape.0, self.shape.1, 1, self.stride)
    }
}
