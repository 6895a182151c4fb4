//! Lists and matrices whose allocation reports failure as an error.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef};

use super::Result;
pub(super) use crate::numbers::matrix;
use crate::numbers::{self, filled, listed, tabulated, with_room};

/// `len` zeros.
pub(super) fn zeros(len: usize) -> Result<Vec<f64>> {
    Ok(matrix(len, 1)?.into_vec())
}

/// `len` copies of `item`.
pub(super) fn repeated<I: Clone>(item: I, len: usize) -> Result<Vec<I>> {
    Ok(filled(item, len)?)
}

pub(super) fn list<I>(items: impl IntoIterator<Item = I>) -> Result<Vec<I>> {
    Ok(listed(items)?)
}

/// The `items`, or the first error among them.
pub(super) fn try_list<I>(items: impl Iterator<Item = Result<I>>) -> Result<Vec<I>> {
    let mut list = with_room(items.size_hint().0)?;
    for item in items {
        push(&mut list, item?)?;
    }
    Ok(list)
}

#[inline]
pub(super) fn push<I>(list: &mut Vec<I>, item: I) -> Result {
    (list.try_reserve(1)).map_err(|_| decomp::Error::OutOfMemory)?;
    list.push(item);
    Ok(())
}

/// The matrix with these entries, which are asked for column by column.
pub(super) fn tabulate(
    rows: usize,
    cols: usize,
    entry: impl FnMut(usize, usize) -> f64,
) -> Result<Mat<f64>> {
    Ok(tabulated(rows, cols, entry)?)
}

pub(super) fn identity(order: usize) -> Result<Mat<f64>> {
    tabulate(order, order, |i, j| f64::from(i == j))
}

pub(super) fn copy(a: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let mut copy = matrix(a.nrows(), a.ncols())?;
    copy.view_mut().copy_from(a);
    Ok(copy)
}

pub(super) fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<Mat<f64>> {
    Ok(numbers::product(a, b)?)
}
