//! The methods that a `Mat` has because its view has them.

use alloc::vec::Vec;
use core::ops::RangeBounds;

use crate::{ConjRef, Mat, MatRef, Real, Scalar};

macro_rules! through_view {
    ($bound:ident: $($(#[$attribute:meta])* fn $name:ident $([$($generics:tt)*])?
        ($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {
        impl<T: $bound> Mat<T> {$(
            $(#[$attribute])*
            #[inline]
            #[track_caller]
            pub fn $name $(<$($generics)*>)? (&self, $($argument: $type),*) $(-> $output)? {
                self.view().$name($($argument),*)
            }
        )*}
    };
}

through_view! {
    Scalar:
    /// Whether there are no entries.
    fn is_empty() -> bool;
    /// Whether there are as many rows as columns.
    fn is_square() -> bool;

    /// The transpose, as a view.
    fn t() -> MatRef<'_, T>;
    /// The conjugate transpose Aᴴ, as a view. For a real matrix it is the transpose.
    #[doc(alias = "h", alias = "dagger", alias = "hermitian")]
    fn adjoint() -> ConjRef<'_, T>;
    /// The complex conjugate, as a view.
    fn conj() -> ConjRef<'_, T>;
    /// The real parts, as a view.
    fn re() -> MatRef<'_, T::Real>;
    /// The imaginary parts, as a view.
    fn im() -> MatRef<'_, T::Real>;
    /// A view of row `i`. Panics if it is out of range.
    fn row(i: usize) -> MatRef<'_, T>;
    /// A view of column `j`, which [`col`](Self::col) gives as a slice. Panics if it is out of range.
    fn column(j: usize) -> MatRef<'_, T>;
    /// A view of the rows in `range`. Panics if it is out of range.
    fn rows(range: impl RangeBounds<usize>) -> MatRef<'_, T>;
    /// A view of the columns in `range`. Panics if it is out of range.
    #[doc(alias = "columns")]
    fn cols(range: impl RangeBounds<usize>) -> MatRef<'_, T>;
    /// A view of the given rows of the given columns. Panics if either is out of range.
    #[doc(alias = "slice", alias = "submatrix")]
    fn block(rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> MatRef<'_, T>;
    /// A view of the rows, last first.
    fn reverse_rows() -> MatRef<'_, T>;
    /// A view of the columns, last first.
    fn reverse_cols() -> MatRef<'_, T>;
    /// A view of each row in turn.
    fn row_iter() -> impl ExactSizeIterator<Item = MatRef<'_, T>> + DoubleEndedIterator + Clone;
    /// A view of each column in turn.
    fn column_iter() -> impl ExactSizeIterator<Item = MatRef<'_, T>> + DoubleEndedIterator + Clone;

    /// The transpose, as a copy. [`t`](Self::t) is a view, and costs nothing.
    fn transpose() -> Mat<T>;
    /// A copy of the entries, column by column.
    fn to_vec() -> Vec<T>;
    /// A copy of the entries, row by row.
    fn to_row_major() -> Vec<T>;
    /// Writes the entries to `out`, row by row. Panics unless it has room for exactly those.
    fn copy_to_row_major(out: &mut [T]);
    /// The entries (k, k).
    #[doc(alias = "diag")]
    fn diagonal() -> Vec<T>;
    /// These rows, in this order. Panics if one is out of range.
    fn select_rows(rows: &[usize]) -> Mat<T>;
    /// These columns, in this order. Panics if one is out of range.
    #[doc(alias = "select_columns")]
    fn select_cols(cols: &[usize]) -> Mat<T>;
    /// A copy with zeros above the diagonal.
    #[doc(alias = "tril")]
    fn lower_triangle() -> Mat<T>;
    /// A copy with zeros below the diagonal.
    #[doc(alias = "triu")]
    fn upper_triangle() -> Mat<T>;

    /// The matrix of `f` of each entry. It is called column by column.
    #[doc(alias = "mapv")]
    fn map[U: Scalar](f: impl FnMut(T) -> U) -> Mat<U>;
    /// The matrix of `f` of each entry and the same entry of `other`. Panics if the shapes differ.
    fn zip_map['b, U: Scalar](other: impl Into<MatRef<'b, T>>, f: impl FnMut(T, T) -> U) -> Mat<U>;
    /// The nearest matrix of another type. What is too large for `f32` becomes infinite.
    #[doc(alias = "astype")]
    fn cast[U: Scalar]() -> Mat<U>;
    /// The products of the entries with those of `other`. Panics if the shapes differ.
    #[doc(alias = "hadamard", alias = "mul_elementwise")]
    fn component_mul['b](other: impl Into<MatRef<'b, T>>) -> Mat<T>;
    /// The entries divided by those of `other`. Panics if the shapes differ.
    fn component_div['b](other: impl Into<MatRef<'b, T>>) -> Mat<T>;
    /// The Kronecker product: block (i, j) is `other` times entry (i, j).
    #[doc(alias = "kron")]
    fn kronecker['b](other: impl Into<MatRef<'b, T>>) -> Mat<T>;

    /// The sum of the entries.
    fn sum() -> T;
    /// The mean of the entries. It is NaN if there are none.
    fn mean() -> T;
    /// The sum of the diagonal.
    fn trace() -> T;
    /// The dot product of two vectors, each a single row or column. Complex entries of this one are
    /// conjugated. Panics if either is not a vector, or their lengths differ. The product of matrices is `a * b`.
    fn dot['b](other: impl Into<MatRef<'b, T>>) -> T;
    /// The sum of each column.
    #[doc(alias = "sum_axis")]
    fn column_sums() -> Vec<T>;
    /// The sum of each row.
    fn row_sums() -> Vec<T>;
    /// The mean of each column.
    #[doc(alias = "mean_axis")]
    fn column_means() -> Vec<T>;
    /// The mean of each row.
    fn row_means() -> Vec<T>;

    /// The length of a vector, or [`norm_frobenius`](Self::norm_frobenius) of a matrix.
    fn norm() -> T::Real;
    /// The square root of the sum of the squared entries.
    fn norm_frobenius() -> T::Real;
    /// The largest magnitude of an entry.
    #[doc(alias = "amax")]
    fn norm_max() -> T::Real;
    /// The largest sum of magnitudes in a column.
    fn norm_1() -> T::Real;
    /// The largest sum of magnitudes in a row.
    fn norm_inf() -> T::Real;
}

through_view! {
    Real:
    /// The highest entry: NaN if one is, and −∞ if there is none.
    fn max() -> T;
    /// The lowest entry: NaN if one is, and ∞ if there is none.
    fn min() -> T;
}
