//! To and from ndarray. An array of one dimension is one column.

use ndarray::{
    Array2, ArrayBase, ArrayRef, ArrayView, ArrayView2, ArrayViewMut2, Axis, Data, ErrorKind, Ix1,
    Ix2, ShapeBuilder, ShapeError,
};

use crate::{Mat, MatMut, MatRef, Scalar};

impl<'a, T: Scalar> From<ArrayView2<'a, T>> for MatRef<'a, T> {
    #[inline]
    fn from(a: ArrayView2<'a, T>) -> Self {
        let strides = (a.strides()[0], a.strides()[1]);
        // SAFETY: the array's view lends these entries for `'a`.
        unsafe { Self::from_raw_parts(a.as_ptr(), a.dim(), strides) }
    }
}

impl<'a, T: Scalar> From<ArrayView<'a, T, Ix1>> for MatRef<'a, T> {
    #[inline]
    fn from(column: ArrayView<'a, T, Ix1>) -> Self {
        column.insert_axis(Axis(1)).into()
    }
}

macro_rules! borrowed {
    ($($dimension:ty),*) => {$(
        impl<'a, T: Scalar, S: Data<Elem = T>> From<&'a ArrayBase<S, $dimension>> for MatRef<'a, T> {
            #[inline]
            fn from(a: &'a ArrayBase<S, $dimension>) -> Self {
                a.view().into()
            }
        }

        impl<'a, T: Scalar> From<&'a ArrayRef<T, $dimension>> for MatRef<'a, T> {
            #[inline]
            fn from(a: &'a ArrayRef<T, $dimension>) -> Self {
                a.view().into()
            }
        }
    )*};
}

borrowed!(Ix1, Ix2);
operator_through_view!([T: Scalar, S: Data<Elem = T>] ArrayBase<S, Ix2>);
operator_through_view!([T: Scalar] ArrayRef<T, Ix2>);

/// Fails unless each column is contiguous, and they follow each other. An array that lies by rows, as
/// ndarray's do by default, can lend its transpose: `a.view_mut().reversed_axes()`.
impl<'a, T: Scalar> TryFrom<ArrayViewMut2<'a, T>> for MatMut<'a, T> {
    type Error = ShapeError;

    fn try_from(mut a: ArrayViewMut2<'a, T>) -> Result<Self, ShapeError> {
        let ((rows, cols), down, across) = (a.dim(), a.strides()[0], a.strides()[1]);
        if !a.is_empty() && (rows > 1 && down != 1 || cols > 1 && across < 0) {
            return Err(ShapeError::from_kind(ErrorKind::IncompatibleLayout));
        }
        // SAFETY: the array's view holds these entries exclusively for `'a`, and is consumed.
        Ok(unsafe { Self::from_raw_parts(a.as_mut_ptr(), (rows, cols), across.unsigned_abs()) })
    }
}

/// Panics if there are more entries than an array can count, as only a repeated row can have.
impl<'a, T: Scalar> From<MatRef<'a, T>> for ArrayView2<'a, T> {
    fn from(a: MatRef<'a, T>) -> Self {
        if a.is_empty() {
            return Self::from_shape(a.shape(), &[]).expect("the matrix is too large");
        }
        let count = a.rows.checked_mul(a.cols);
        let fits = count.is_some_and(|count| isize::try_from(count).is_ok());
        assert!(fits, "the matrix is too large");
        // An array is made with positive strides, and turned round afterwards. The stride of a
        // single row or column can be anything.
        let axes = [(a.rows, a.row_stride), (a.cols, a.col_stride)];
        let strides = axes.map(|(len, stride)| if len > 1 { stride } else { 0 });
        let [i, j] = axes.map(|(len, stride)| if stride < 0 { len - 1 } else { 0 });
        let shape = [a.rows, a.cols].strides(strides.map(isize::unsigned_abs));
        // SAFETY: these are the entries of `a`, from the one at the lowest address. They lie in one
        // allocation, and their number fits an `isize`.
        let mut view = unsafe { Self::from_shape_ptr(shape, a.address(i, j)) };
        for axis in (0..2).filter(|&axis| strides[axis] < 0) {
            view.invert_axis(Axis(axis));
        }
        view
    }
}

/// Hands over the memory, so the array lies by columns.
impl<T: Scalar> From<Mat<T>> for Array2<T> {
    fn from(a: Mat<T>) -> Self {
        Self::from_shape_vec(a.shape().f(), a.into_vec()).expect("the matrix is too large")
    }
}

/// Takes over the memory if it holds just these entries, by columns. Otherwise they are copied.
impl<T: Scalar> From<Array2<T>> for Mat<T> {
    fn from(a: Array2<T>) -> Self {
        let (rows, cols) = a.dim();
        if !a.t().is_standard_layout() {
            return MatRef::from(&a).to_mat();
        }
        match a.into_raw_vec_and_offset() {
            (data, _) if data.len() == rows * cols => Self::from_col_major(data, rows, cols),
            (data, first) => {
                let entries = &data[first.unwrap_or(0)..][..rows * cols];
                MatRef::from_col_major(entries, rows, cols).to_mat()
            }
        }
    }
}
