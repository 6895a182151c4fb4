//! What can be viewed as a matrix, and so be given to any function that takes one.
//!
//! A list of numbers is one column. A list of arrays has a row for each, so a slice of points is a
//! table of their coordinates.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

#[cfg(feature = "alloc")]
use crate::Mat;
use crate::{MatMut, MatRef, Scalar};

macro_rules! viewed {
    ($($(#[$attribute:meta])* $(<$($size:ident),+>)? |$a:ident: $type:ty| $view:expr;)*) => {$(
        $(#[$attribute])*
        impl<'a, T: Scalar $($(, const $size: usize)+)?> From<$type> for MatRef<'a, T> {
            #[inline]
            fn from($a: $type) -> Self {
                $view
            }
        }
    )*};
}

viewed! {
    /// A slice is one column.
    |column: &'a [T]| Self::from_col_major(column, column.len(), 1);
    /// An array of numbers is one column.
    <M> |column: &'a [T; M]| Self::from(&column[..]);
    /// A vector is one column.
    #[cfg(feature = "alloc")]
    |column: &'a Vec<T>| Self::from(&column[..]);

    /// Each array is a row.
    <N> |rows: &'a [[T; N]]| Self::from_row_major(rows.as_flattened(), rows.len(), N);
    /// An array `[[T; N]; M]` is M rows.
    <M, N> |rows: &'a [[T; N]; M]| Self::from(&rows[..]);
    /// Each array is a row.
    #[cfg(feature = "alloc")]
    <N> |rows: &'a Vec<[T; N]>| Self::from(&rows[..]);

    |a: &MatRef<'a, T>| *a;
    |a: &'a MatMut<'_, T>| a.view();
    #[cfg(feature = "alloc")]
    |a: &'a Mat<T>| a.view();
    #[cfg(feature = "alloc")]
    |a: &&'a Mat<T>| a.view();
}
