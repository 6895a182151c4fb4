//! Between a [`Matrix`] and arrays, views and `Mat`.

use core::fmt::{self, Debug, Display, Formatter, LowerExp};
use core::ops::{Deref, DerefMut};

use super::{Matrix, Vector};
use crate::{MatRef, Scalar};

impl<T: Scalar, const M: usize, const N: usize> Matrix<T, M, N> {
    /// A read-only view.
    #[inline]
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from(&self.0)
    }

    /// A copy on the heap.
    #[cfg(feature = "alloc")]
    pub fn to_mat(&self) -> crate::Mat<T> {
        self.view().to_mat()
    }

    /// Overwrites the entries with those of any matrix. Panics unless it is M×N.
    #[inline]
    #[track_caller]
    pub fn copy_from<'a>(&mut self, other: impl Into<MatRef<'a, T>>) {
        *self = other.into().to_matrix();
    }

    /// Matrices as arrays of rows, with no copy.
    #[inline]
    pub fn as_arrays(matrices: &[Self]) -> &[[[T; N]; M]] {
        bytemuck::cast_slice(matrices)
    }
}

impl<T: Scalar> MatRef<'_, T> {
    /// A copy on the stack. Panics unless the view is M×N.
    #[inline]
    #[track_caller]
    pub fn to_matrix<const M: usize, const N: usize>(self) -> Matrix<T, M, N> {
        assert!(self.shape() == (M, N), "the shapes of a copy must match");
        Matrix::from_fn(|i, j| self[(i, j)])
    }
}

#[cfg(feature = "alloc")]
impl<T: Scalar> crate::Mat<T> {
    /// A copy on the stack. Panics unless the matrix is M×N.
    #[track_caller]
    pub fn to_matrix<const M: usize, const N: usize>(&self) -> Matrix<T, M, N> {
        self.view().to_matrix()
    }
}

// SAFETY: a `Matrix` is a transparent wrapper round an array of `T`, with no invariant.
unsafe impl<T: Scalar, const M: usize, const N: usize> bytemuck::Zeroable for Matrix<T, M, N> {}
// SAFETY: as above.
unsafe impl<T: Scalar, const M: usize, const N: usize> bytemuck::Pod for Matrix<T, M, N> {}

impl<T, const M: usize, const N: usize> Deref for Matrix<T, M, N> {
    type Target = [[T; N]; M];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T, const M: usize, const N: usize> DerefMut for Matrix<T, M, N> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// An array `[[T; N]; M]` is M rows.
impl<T: Scalar, const M: usize, const N: usize> From<[[T; N]; M]> for Matrix<T, M, N> {
    #[inline(always)]
    fn from(rows: [[T; N]; M]) -> Self {
        Self(rows)
    }
}

impl<T: Scalar, const M: usize, const N: usize> From<Matrix<T, M, N>> for [[T; N]; M] {
    #[inline(always)]
    fn from(a: Matrix<T, M, N>) -> Self {
        a.0
    }
}

/// An array of numbers is one column.
impl<T: Scalar, const N: usize> From<[T; N]> for Vector<T, N> {
    #[inline(always)]
    fn from(entries: [T; N]) -> Self {
        bytemuck::cast(entries)
    }
}

impl<T: Scalar, const N: usize> From<Vector<T, N>> for [T; N] {
    #[inline(always)]
    fn from(column: Vector<T, N>) -> Self {
        bytemuck::cast(column)
    }
}

impl<'a, T: Scalar, const M: usize, const N: usize> From<&'a Matrix<T, M, N>> for MatRef<'a, T> {
    #[inline]
    fn from(a: &'a Matrix<T, M, N>) -> Self {
        a.view()
    }
}

/// Each point is a row.
impl<'a, T: Scalar, const N: usize> From<&'a [Vector<T, N>]> for MatRef<'a, T> {
    #[inline]
    fn from(points: &'a [Vector<T, N>]) -> Self {
        Self::from_row_major(bytemuck::cast_slice(points), points.len(), N)
    }
}

/// Each point is a row.
impl<'a, T: Scalar, const M: usize, const N: usize> From<&'a [Vector<T, N>; M]> for MatRef<'a, T> {
    #[inline]
    fn from(points: &'a [Vector<T, N>; M]) -> Self {
        Self::from(&points[..])
    }
}

/// Each point is a row.
#[cfg(feature = "alloc")]
impl<'a, T: Scalar, const N: usize> From<&'a alloc::vec::Vec<Vector<T, N>>> for MatRef<'a, T> {
    #[inline]
    fn from(points: &'a alloc::vec::Vec<Vector<T, N>>) -> Self {
        Self::from(&points[..])
    }
}

#[cfg(feature = "alloc")]
impl<T: Scalar, const M: usize, const N: usize> From<Matrix<T, M, N>> for crate::Mat<T> {
    fn from(a: Matrix<T, M, N>) -> Self {
        a.to_mat()
    }
}

/// M×N numbers, row by row: a [`Matrix`], an array of rows, or an array of numbers as one column.
///
/// A function that takes any of them answers with the same type. No other type can implement it.
pub trait Array<T: Scalar, const M: usize, const N: usize>:
    sealed::Sealed + bytemuck::Pod + Send + Sync
{
    /// The same numbers, as rows.
    #[doc(hidden)]
    #[inline(always)]
    fn as_rows(&self) -> &[[T; N]; M] {
        bytemuck::cast_ref(self)
    }

    /// The inverse of `as_rows`.
    #[doc(hidden)]
    #[inline(always)]
    fn of_rows(rows: [[T; N]; M]) -> Self {
        bytemuck::cast(rows)
    }

    /// The numbers of many, one after another.
    #[doc(hidden)]
    #[inline(always)]
    fn numbers(all: &[Self]) -> &[T] {
        bytemuck::cast_slice(all)
    }

    /// The same, to write to.
    #[doc(hidden)]
    #[inline(always)]
    fn numbers_mut(all: &mut [Self]) -> &mut [T] {
        bytemuck::cast_slice_mut(all)
    }
}

impl<T: Scalar, const M: usize, const N: usize> Array<T, M, N> for Matrix<T, M, N> {}
impl<T: Scalar, const M: usize, const N: usize> Array<T, M, N> for [[T; N]; M] {}
impl<T: Scalar, const M: usize> Array<T, M, 1> for [T; M] {}

mod sealed {
    pub trait Sealed {}
    impl<T, const M: usize, const N: usize> Sealed for super::Matrix<T, M, N> {}
    impl<T, const M: usize> Sealed for [T; M] {}
}

macro_rules! printed_as_its_view {
    ($($trait:ident),*) => {$(
        impl<T: Scalar, const M: usize, const N: usize> $trait for Matrix<T, M, N> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                $trait::fmt(&self.view(), f)
            }
        }
    )*};
}

printed_as_its_view!(Display, LowerExp, Debug);
