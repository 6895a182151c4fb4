//! The way in to the fast forms of elimination, which hold a matrix by rows.
//!
//! In a column-major matrix an exchange of two rows touches a cache line for each entry. That took a fifth
//! of the time at any order. So the fast forms work on the transpose, where rows are contiguous.

use core_mat::{MatMut, Scalar, simd};

use super::blocked::Panels;
use super::{panel, tiled, unmoved};
use crate::door::error::{Error, Result};
use crate::factor::load::load_rows;
use crate::factor::tiles::{Padding, is_plain, unshared_order, with_padded};
use crate::factor::transpose::transpose;

/// The padding for a matrix of this shape, or for its transpose: whole panels both ways.
#[inline]
pub(crate) fn padding<T>(rows: usize, cols: usize) -> Padding {
    let side = panel::width(simd::lanes::<T>());
    let whole = |len: usize| len.saturating_add(side - 1) & !(side - 1);
    Padding::of::<T>(whole(rows), whole(cols))
}

/// Factors the m×n matrix whose `rows` are the columns of a padded one. Returns the column of the first
/// pivot that is zero.
#[inline]
pub(crate) fn factor<T: Scalar>(
    rows: MatMut<'_, T>,
    (m, n): (usize, usize),
    pivots: &mut [u32],
) -> Result<Option<usize>> {
    if m == n && unmoved::suits::<T>(n) {
        return Ok(unmoved::factor(rows, None, pivots, None).0);
    }
    if m.max(n) <= unshared_order::<T>() {
        return Ok(tiled::factor(rows, m, pivots));
    }
    let panels = Panels::new(m, n).ok_or(Error::OutOfMemory)?;
    Ok(panels.factor(rows.into_block(..n, ..m), pivots))
}

/// The same for a column-major matrix, unless it is too small or memory is short. It is then unchanged.
pub(super) fn by_transpose<T: Scalar>(
    mut a: MatMut<'_, T>,
    pivots: &mut [u32],
) -> Option<Option<usize>> {
    let (m, n) = a.shape();
    let is_unmoved = m == n && unmoved::suits::<T>(n);
    if is_plain(m.min(n)) && !is_unmoved {
        return None;
    }
    if m == n && n > unshared_order::<T>() {
        let panels = Panels::new(n, n)?;
        transpose(a.reborrow());
        let first_zero = panels.factor(a.reborrow(), pivots);
        transpose(a);
        return Some(first_zero);
    }
    with_padded(padding::<T>(n, m), |mut rows| {
        let first_zero = if is_unmoved {
            unmoved::factor(rows.reborrow(), Some(a.view()), pivots, None).0
        } else {
            load_rows(rows.reborrow(), a.view());
            factor(rows.reborrow(), (m, n), pivots).ok()?
        };
        a.copy_from(rows.view().block(..n, ..m).t());
        Some(first_zero)
    })?
}
