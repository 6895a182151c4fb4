//! A band matrix, stored so that any block near the diagonal is an ordinary column-major view.
//!
//! Column j holds the 3·width + 1 entries around its diagonal. Each column starts one row lower
//! than the last, so a step along a row is a step of 3·width in memory.

use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::{MatMut, Real};

use crate::error::Result;
use crate::memory::buffer;

/// An n×n band matrix with room for the bulges.
pub(crate) struct Band<T> {
    data: Buffer<T>,
    pub n: usize,
    pub width: usize,
    /// The rows stored above the diagonal.
    above: usize,
}

/// The columns of a [`Band`] from `first` on, as far as `data` goes.
pub(crate) struct Window<'a, T> {
    data: &'a mut [T],
    first: usize,
    pub n: usize,
    pub width: usize,
    above: usize,
}

impl<T: Real> Band<T> {
    /// A band of zeros that reaches `above` rows above the diagonal.
    pub fn zeros(n: usize, width: usize, above: usize) -> Result<Self> {
        let mut data = buffer(n * (3 * width + 1))?;
        data.fill(T::ZERO);
        Ok(Self {
            data,
            n,
            width,
            above,
        })
    }

    pub fn window(&mut self) -> Window<'_, T> {
        Window {
            data: &mut self.data,
            first: 0,
            n: self.n,
            width: self.width,
            above: self.above,
        }
    }

    /// Copies out the diagonal, and the one next to it that starts at entry `(i, j)`.
    pub fn read_diagonals(&mut self, d: &mut [T], e: &mut [T], (i, j): (usize, usize)) {
        let mut all = self.window();
        (0..d.len()).for_each(|k| d[k] = *all.entry(k, k));
        (0..e.len()).for_each(|k| e[k] = *all.entry(k + i, k + j));
    }
}

impl<T: Real> Window<'_, T> {
    #[inline(always)]
    fn position(&self, i: usize, j: usize) -> usize {
        (j - self.first) * (3 * self.width + 1) + self.above + i - j
    }

    #[inline(always)]
    pub fn entry(&mut self, i: usize, j: usize) -> &mut T {
        &mut self.data[self.position(i, j)]
    }

    /// A block, which must lie within the stored diagonals.
    #[inline(always)]
    pub fn block(&mut self, rows: Range<usize>, cols: Range<usize>) -> MatMut<'_, T> {
        let start = self.position(rows.start, cols.start);
        MatMut::from_col_stride(
            &mut self.data[start..],
            rows.len(),
            cols.len(),
            3 * self.width,
        )
    }

    pub fn reborrow(&mut self) -> Window<'_, T> {
        Window {
            data: self.data,
            ..*self
        }
    }

    /// Gives away the columns before `j`.
    pub fn take_before(&mut self, j: usize) -> Self {
        let len = (j - self.first) * (3 * self.width + 1);
        let data = self
            .data
            .split_off_mut(..len)
            .expect("a column of this window");
        Self {
            data,
            first: core::mem::replace(&mut self.first, j),
            ..*self
        }
    }
}
