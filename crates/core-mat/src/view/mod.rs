//! Matrices that borrow their entries.

mod assign;
mod compare;
mod conj_ref;
mod convert;
mod index;
mod mat_mut;
mod mat_ref;
mod parts;

use core::ops::{Bound, Range, RangeBounds};

pub use conj_ref::ConjRef;
pub use mat_mut::MatMut;
pub use mat_ref::MatRef;

/// `range` as a part of `0..len`. Panics if it is not one.
#[inline(always)]
#[track_caller]
fn within(range: impl RangeBounds<usize>, len: usize) -> Range<usize> {
    let start = match range.start_bound() {
        Bound::Included(&i) => i,
        Bound::Excluded(&i) => i.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&i) => i.saturating_add(1),
        Bound::Excluded(&i) => i,
        Bound::Unbounded => len,
    };
    assert!(start <= end && end <= len, "rows or columns out of range");
    start..end
}

/// Panics unless every entry of a matrix of this shape and these strides is among `len` numbers.
#[inline]
#[track_caller]
fn assert_fits(len: usize, (rows, cols): (usize, usize), (row_stride, col_stride): (usize, usize)) {
    let last = || {
        (rows - 1)
            .saturating_mul(row_stride)
            .saturating_add((cols - 1).saturating_mul(col_stride))
    };
    assert!(
        rows == 0 || cols == 0 || last() < len,
        "the slice is too short for the matrix"
    );
}

/// Panics unless a matrix of this shape has exactly `len` entries.
#[inline]
#[track_caller]
pub(crate) fn assert_len(len: usize, rows: usize, cols: usize) {
    assert!(
        rows.checked_mul(cols) == Some(len),
        "the data must hold exactly rows × cols entries"
    );
}
