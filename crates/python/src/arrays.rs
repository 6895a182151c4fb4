//! NumPy's arrays as views, with any strides, and Rust's results as arrays. Neither is a copy.

use std::marker::PhantomData;

use decomp::core_mat::buffer::try_collect;
use decomp::{Error, Mat, MatRef, Scalar, SparseMat};
use numpy::ndarray::{ArrayD, IxDyn, ShapeBuilder};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArrayDyn, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

use crate::errors::{LinAlgError, Raise};

/// Any array.
pub type Array<'py> = Bound<'py, PyUntypedArray>;
/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// A scalar that both Scree and NumPy have.
pub trait Number: Scalar<Real: Element> + Element {}
impl<T: Scalar<Real: Element> + Element> Number for T {}

/// Calls a generic function on a [`Held`] array, for its type: any, a `double` or a `real` one.
macro_rules! with_type {
    ($function:ident($array:expr $(, $arg:expr)*)) => {
        with_type!(
            [b'd' => f64, b'f' => f32, b'D' => numpy::Complex64, b'F' => numpy::Complex32]
            $function($array, ($($arg),*))
        )
    };
    (double, $function:ident($array:expr $(, $arg:expr)*)) => {
        with_type!([b'd' => f64, b'D' => numpy::Complex64] $function($array, ($($arg),*)))
    };
    (real, $function:ident($array:expr $(, $arg:expr)*)) => {
        with_type!([b'd' => f64, b'f' => f32] $function($array, ($($arg),*)))
    };
    ([$($code:literal => $type:ty),*] $function:ident($array:expr, $args:tt)) => {
        match numpy::PyArrayDescrMethods::char(&numpy::PyUntypedArrayMethods::dtype($array)) {
            $($code => with_type!(@call $function::<$type>($array, $args)),)*
            _ => Err(pyo3::exceptions::PyTypeError::new_err("the array's type is not supported")),
        }
    };
    (@call $function:ident::<$type:ty>($array:expr, ($($arg:expr),*))) => {
        $function($crate::arrays::Held::<$type>::new($array)? $(, $arg)*)
    };
}

/// An array of at least two dimensions whose entries can be read as `T` where they lie.
pub struct Held<'py, T>(Bound<'py, PyArrayDyn<T>>);

impl<'py, T: Scalar + Element> Held<'py, T> {
    /// Copies the array only if its entries are not aligned, as in a field of a packed record.
    pub fn new(array: &Object<'py>) -> PyResult<Self> {
        let array = array.cast::<PyArrayDyn<T>>()?;
        if !(2..=32).contains(&array.ndim()) {
            return Err(LinAlgError::new_err(format!(
                "{}-dimensional array given. Array must be at least two-dimensional, and at most 32",
                array.ndim()
            )));
        }
        let is_whole = |stride: &isize| stride % size_of::<T>() as isize == 0;
        if array.data().is_aligned() && array.strides().iter().all(is_whole) {
            return Ok(Self(array.clone()));
        }
        Ok(Self(array.call_method0("copy")?.cast_into()?))
    }

    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// The matrices on its last two axes.
    pub fn stack(&self) -> Stack<'_, T> {
        let (shape, strides, last) = (self.0.shape(), self.0.strides(), self.0.ndim() - 2);
        let steps = |axis: usize| strides[axis] / size_of::<T>() as isize;
        Stack {
            start: self.0.data(),
            lengths: shape[..last].to_vec(),
            steps: (0..last).map(steps).collect(),
            shape: (shape[last], shape[last + 1]),
            strides: (steps(last), steps(last + 1)),
            borrow: PhantomData,
        }
    }

    /// The same, unless they are not square.
    pub fn squares(&self) -> PyResult<Stack<'_, T>> {
        let stack = self.stack();
        match stack.shape {
            (rows, cols) if rows == cols => Ok(stack),
            (rows, cols) => Err(LinAlgError::new_err(format!(
                "Last 2 dimensions of the array must be square, and they are {rows}×{cols}"
            ))),
        }
    }

    /// The matrix that a two-dimensional array is.
    pub fn matrix(&self) -> PyResult<MatRef<'_, T>> {
        match self.0.ndim() {
            2 => Ok(self.stack().get(0)),
            _ => Err(PyValueError::new_err("the array must be two-dimensional")),
        }
    }
}

/// Matrices of one shape. It keeps its own copy of the layout, which Python may change meanwhile.
pub struct Stack<'a, T> {
    start: *const T,
    /// The lengths of the axes that count the matrices. A single matrix has none.
    pub lengths: Vec<usize>,
    steps: Vec<isize>,
    /// The shape of each matrix.
    pub shape: (usize, usize),
    strides: (isize, isize),
    borrow: PhantomData<&'a T>,
}

// SAFETY: a stack only reads, like the `&'a T` that it stands for.
unsafe impl<T: Sync> Sync for Stack<'_, T> {}

impl<'a, T: Scalar> Stack<'a, T> {
    /// The matrix with this index, in C order.
    #[inline]
    pub fn get(&self, mut index: usize) -> MatRef<'a, T> {
        let mut offset = 0;
        for (&length, step) in self.lengths.iter().zip(&self.steps).skip(1).rev() {
            offset += (index % length) as isize * step;
            index /= length;
        }
        assert!(index < self.lengths.first().copied().unwrap_or(1));
        offset += index as isize * self.steps.first().unwrap_or(&0);
        // SAFETY: the index is in range, and `Held` keeps the array alive and has checked its type and
        // alignment. As with NumPy's own functions, other threads must not write to it during a call.
        unsafe {
            MatRef::from_raw_parts(self.start.wrapping_offset(offset), self.shape, self.strides)
        }
    }
}

/// A matrix in compressed rows: its shape, offsets, indices and values.
pub fn sparse<T: Scalar + Element>(parts: &Object<'_>) -> PyResult<SparseMat<T>> {
    fn copied<I: Element + Copy>(array: PyReadonlyArray1<'_, I>) -> PyResult<Vec<I>> {
        let copy = try_collect(array.as_array().iter().copied());
        copy.ok_or_else(|| Error::OutOfMemory.raised())
    }
    let ((rows, cols), offsets, indices, values) = parts.extract()?;
    let matrix = SparseMat::from_csr(
        rows,
        cols,
        copied(offsets)?,
        copied(indices)?,
        copied(values)?,
    );
    matrix.map_err(|error| match error {
        decomp::SparseError::TooLarge { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    })
}

/// The array of this shape that takes over `entries`.
pub fn array<'py, T: Element>(
    py: Python<'py>,
    entries: Vec<T>,
    shape: &[usize],
    is_fortran: bool,
) -> PyResult<Object<'py>> {
    let shaped = ArrayD::from_shape_vec(IxDyn(shape).set_f(is_fortran), entries);
    let shaped = shaped.map_err(|_| Error::OutOfMemory.raised())?;
    Ok(PyArrayDyn::from_owned_array(py, shaped).into_any())
}

/// The array that takes over a matrix.
pub fn matrix<T: Scalar + Element>(py: Python<'_>, a: Mat<T>) -> PyResult<Object<'_>> {
    let shape = [a.nrows(), a.ncols()];
    array(py, a.into_vec(), &shape, true)
}

/// A copy of a list, as an array.
pub fn vector<'py, T: Element>(py: Python<'py>, entries: &[T]) -> Object<'py> {
    PyArray1::from_slice(py, entries).into_any()
}

/// A copy of a view.
pub fn copy<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    let mut copy = zeros(a.nrows(), a.ncols())?;
    copy.copy_from(a);
    Ok(copy)
}

/// A matrix of zeros.
pub fn zeros<T: Scalar>(rows: usize, cols: usize) -> Result<Mat<T>, Error> {
    Mat::try_zeros(rows, cols).ok_or(Error::OutOfMemory)
}
