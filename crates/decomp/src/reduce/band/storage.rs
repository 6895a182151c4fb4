//! A band matrix, stored as a row of small squares.
//!
//! ```text
//! symmetric:  D₀ B₀ᴴ            upper:  D₀ B₀ᴴ
//!             B₀ D₁  B₁ᴴ                    D₁  B₁ᴴ
//!                B₁  D₂                         D₂
//! ```
//!
//! Each square is contiguous and aligned. Zeros continue the matrix past its end, so that none is
//! cut short.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, Scalar};

use crate::door::error::Result;
use crate::door::memory::buffer;

/// Which of the two kinds of band this is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Symmetric,
    Upper,
}

/// An n×n band matrix of half-width `width`.
pub(crate) struct Band<T> {
    /// A spare block, and then Dₖ and Bₖ for each k.
    data: Buffer<T>,
    pub n: usize,
    pub width: usize,
    pub kind: Kind,
}

/// The columns of a square.
pub(super) type Square<T, const W: usize> = [[T; W]; W];

/// Dₖ and Bₖ.
pub(super) type Block<T, const W: usize> = [Square<T, W>; 2];

impl<T: Scalar> Band<T> {
    pub fn zeros(kind: Kind, n: usize, width: usize) -> Result<Self> {
        let mut data = buffer((1 + n.div_ceil(width)) * 2 * width * width)?;
        data.fill(T::ZERO);
        Ok(Self {
            data,
            n,
            width,
            kind,
        })
    }

    /// The D and the B whose first column is column `j`, as far as the matrix goes.
    pub fn squares(&mut self, j: usize) -> (MatMut<'_, T>, MatMut<'_, T>) {
        let (w, left) = (self.width, self.n - j);
        let block = &mut self.data[2 * w * (j + w)..][..2 * w * w];
        let (d, b) = MatMut::from_col_major(block, w, 2 * w).split_cols(w);
        let (side, next) = (w.min(left), w.min(left.saturating_sub(w)));
        (d.into_block(..side, ..side), b.into_block(..next, ..side))
    }

    /// The spare block, and then the others. `W` is the width.
    pub(super) fn blocks<const W: usize>(&mut self) -> &mut [Block<T, W>] {
        self.data
            .as_chunks_mut()
            .0
            .as_chunks_mut()
            .0
            .as_chunks_mut()
            .0
    }
}
