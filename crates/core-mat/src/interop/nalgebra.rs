//! To and from nalgebra. A list of its points or vectors has a row for each.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

#[cfg(feature = "alloc")]
use nalgebra::DMatrix;
use nalgebra::{
    Dim, Matrix, MatrixView, MatrixViewMut, Point, SMatrix, SVector, Storage, StorageMut, U1,
};

#[cfg(feature = "alloc")]
use crate::Mat;
use crate::{MatMut, MatRef, Scalar};

/// # Safety
/// The entries must be readable, and not be written, for `'a`.
#[inline]
unsafe fn view<'a, T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>>(
    a: &Matrix<T, R, C, S>,
) -> MatRef<'a, T> {
    let (down, across) = a.strides();
    // SAFETY: the storage has an entry at each of these places, and the caller vouches for `'a`.
    unsafe { MatRef::from_raw_parts(a.as_ptr(), a.shape(), (down as isize, across as isize)) }
}

impl<'a, T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>> From<&'a Matrix<T, R, C, S>>
    for MatRef<'a, T>
{
    #[inline]
    fn from(a: &'a Matrix<T, R, C, S>) -> Self {
        // SAFETY: the matrix is borrowed for `'a`.
        unsafe { view(a) }
    }
}

impl<'a, T: Scalar, R: Dim, C: Dim, Down: Dim, Across: Dim>
    From<MatrixView<'a, T, R, C, Down, Across>> for MatRef<'a, T>
{
    #[inline]
    fn from(a: MatrixView<'a, T, R, C, Down, Across>) -> Self {
        // SAFETY: the view borrows its entries for `'a`.
        unsafe { view(&a) }
    }
}

operator_through_view!([T: Scalar, R: Dim, C: Dim, S: Storage<T, R, C>] Matrix<T, R, C, S>);

/// Panics if its columns overlap.
impl<'a, T: Scalar, R: Dim, C: Dim, S: StorageMut<T, R, C, RStride = U1>>
    From<&'a mut Matrix<T, R, C, S>> for MatMut<'a, T>
{
    #[inline]
    fn from(a: &'a mut Matrix<T, R, C, S>) -> Self {
        let (shape, across) = (a.shape(), a.strides().1);
        // SAFETY: the matrix is borrowed exclusively for `'a`, and its columns are contiguous.
        unsafe { Self::from_raw_parts(a.as_mut_ptr(), shape, across) }
    }
}

/// Panics if its columns overlap.
impl<'a, T: Scalar, R: Dim, C: Dim, Across: Dim> From<MatrixViewMut<'a, T, R, C, U1, Across>>
    for MatMut<'a, T>
{
    #[inline]
    fn from(mut a: MatrixViewMut<'a, T, R, C, U1, Across>) -> Self {
        let (shape, across) = (a.shape(), a.strides().1);
        // SAFETY: the view holds its contiguous columns exclusively for `'a`, and is consumed.
        unsafe { Self::from_raw_parts(a.as_mut_ptr(), shape, across) }
    }
}

macro_rules! rows_of {
    ($($point:ident),*) => {$(
        impl<'a, T: Scalar, const N: usize> From<&'a [$point<T, N>]> for MatRef<'a, T> {
            #[inline]
            fn from(points: &'a [$point<T, N>]) -> Self {
                const { assert!(size_of::<$point<T, N>>() == size_of::<[T; N]>()) };
                let shape = (points.len(), N);
                // SAFETY: a point is `repr(C)` round its N coordinates, and holds nothing else.
                unsafe { Self::from_raw_parts(points.as_ptr().cast(), shape, (N as isize, 1)) }
            }
        }

        impl<'a, T: Scalar, const M: usize, const N: usize> From<&'a [$point<T, N>; M]>
            for MatRef<'a, T>
        {
            #[inline]
            fn from(points: &'a [$point<T, N>; M]) -> Self {
                Self::from(&points[..])
            }
        }

        #[cfg(feature = "alloc")]
        impl<'a, T: Scalar, const N: usize> From<&'a Vec<$point<T, N>>> for MatRef<'a, T> {
            #[inline]
            fn from(points: &'a Vec<$point<T, N>>) -> Self {
                Self::from(&points[..])
            }
        }
    )*};
}

rows_of!(Point, SVector);

impl<T: Scalar, const M: usize, const N: usize> From<SMatrix<T, M, N>> for crate::Matrix<T, M, N> {
    #[inline]
    fn from(a: SMatrix<T, M, N>) -> Self {
        // nalgebra's array is one of columns.
        crate::Matrix::new(a.data.0).transpose()
    }
}

impl<T: Scalar, const M: usize, const N: usize> From<crate::Matrix<T, M, N>> for SMatrix<T, M, N> {
    #[inline]
    fn from(a: crate::Matrix<T, M, N>) -> Self {
        Self::from_array_storage(nalgebra::ArrayStorage(a.transpose().to_array()))
    }
}

/// Hands over the memory.
#[cfg(feature = "alloc")]
impl<T: Scalar> From<Mat<T>> for DMatrix<T> {
    fn from(a: Mat<T>) -> Self {
        Self::from_vec(a.nrows(), a.ncols(), a.into_vec())
    }
}

/// Copies the entries.
#[cfg(feature = "alloc")]
impl<T: Scalar> From<MatRef<'_, T>> for DMatrix<T> {
    fn from(a: MatRef<'_, T>) -> Self {
        a.to_mat().into()
    }
}

/// Takes over the memory of a `DMatrix`, a `DVector` or the like.
#[cfg(feature = "alloc")]
impl<T: Scalar, R: Dim, C: Dim> From<Matrix<T, R, C, nalgebra::VecStorage<T, R, C>>> for Mat<T>
where
    nalgebra::VecStorage<T, R, C>: Storage<T, R, C>,
{
    fn from(a: Matrix<T, R, C, nalgebra::VecStorage<T, R, C>>) -> Self {
        let (rows, cols) = a.shape();
        Self::from_col_major(a.data.into(), rows, cols)
    }
}
