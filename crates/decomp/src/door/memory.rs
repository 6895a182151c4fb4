//! Allocation that reports failure as an error.

use alloc::vec::Vec;

use core_mat::buffer::{Buffer, try_collect, try_with_capacity, try_zeros};
use core_mat::{ConjRef, Mat, Scalar, scratch, threads};

use crate::door::error::{Error, Result};

/// A matrix of zeros.
pub(crate) fn matrix<T: Scalar>(rows: usize, cols: usize) -> Result<Mat<T>> {
    threads::try_matrix(rows, cols).ok_or(Error::OutOfMemory)
}

pub(crate) fn vector<T: Scalar>(len: usize) -> Result<Vec<T>> {
    try_zeros(len).ok_or(Error::OutOfMemory)
}

/// An empty list with room for `len` items.
pub(crate) fn with_room<I>(len: usize) -> Result<Vec<I>> {
    try_with_capacity(len).ok_or(Error::OutOfMemory)
}

#[inline(always)]
pub(crate) fn from_slice<I: Copy>(items: &[I]) -> Result<Vec<I>> {
    let mut list = try_with_capacity(items.len()).ok_or(Error::OutOfMemory)?;
    list.extend_from_slice(items);
    Ok(list)
}

pub(crate) fn listed<I>(items: impl IntoIterator<Item = I>) -> Result<Vec<I>> {
    try_collect(items).ok_or(Error::OutOfMemory)
}

pub(crate) fn buffer<T: Scalar>(len: usize) -> Result<Buffer<T>> {
    threads::try_buffer(len).ok_or(Error::OutOfMemory)
}

/// A buffer that can be viewed as a matrix of this shape.
pub(crate) fn matrix_buffer<T: Scalar>(rows: usize, cols: usize) -> Result<Buffer<T>> {
    buffer(scratch::matrix_len(rows, cols))
}

/// A copy of `a`.
#[inline]
pub(crate) fn copy<'a, T: Scalar>(a: impl Into<ConjRef<'a, T>>) -> Result<Mat<T>> {
    let a: ConjRef<'_, T> = a.into();
    // One thread copies what lies in one piece sooner than several can clear and fill it, unless it is long.
    if let Some(entries) = a.stored().as_slice()
        && !a.is_conjugated()
        && entries.len() < (1 << 18)
    {
        return Ok(Mat::from_col_major(
            from_slice(entries)?,
            a.nrows(),
            a.ncols(),
        ));
    }
    let mut copy = matrix(a.nrows(), a.ncols())?;
    copy.view_mut().copy_from(a);
    Ok(copy)
}
