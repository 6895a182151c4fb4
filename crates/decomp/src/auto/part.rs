//! A part of the spectrum as a part of the whole, for the solvers that find everything.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::{Mat, Scalar};

use crate::door::error::Result;
use crate::drivers::selected::{Found, Wanted};

impl Wanted {
    /// Checks the part, and says whether it is sooner found alone than with the rest of `n` values.
    #[inline]
    pub(crate) fn pays(self, n: usize) -> Result<bool> {
        let count = self.part.places(n)?.map_or(0, |places| places.len());
        // The vectors cost far more than the values, and some values are found twice.
        let saves = self.sides != [false; 2] || !(self.all_values || count == 0);
        Ok(saves && n >= crate::tuning::get().selected_order && count <= n - n / 8 && count < n)
    }
}

impl<T: Scalar> Found<T> {
    /// Drops all that is not `wanted` of a whole decomposition.
    pub(crate) fn cut_to(self, wanted: Wanted) -> Result<Self> {
        let Self {
            mut values,
            vectors,
        } = self;
        let places = wanted.part.among(values.len(), |k| values[k])?;
        if !wanted.all_values {
            keep(&mut values, places.clone());
        }
        let vectors = vectors.map(|side| match side.shape() {
            (_, 0) => side,
            (rows, _) => {
                let mut entries = side.into_vec();
                keep(&mut entries, rows * places.start..rows * places.end);
                Mat::from_col_major(entries, rows, places.len())
            }
        });
        Ok(Self { values, vectors })
    }
}

/// Drops the other items, and gives a long list's spare memory back.
fn keep<I>(list: &mut Vec<I>, places: Range<usize>) {
    list.truncate(places.end);
    list.drain(..places.start);
    if (list.capacity() - list.len()) * size_of::<I>() > 1 << 16 {
        list.shrink_to_fit();
    }
}
