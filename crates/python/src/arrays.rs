//! NumPy's arrays as views, with any strides, and Rust's results as arrays. Only a small result is copied.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::null_mut;
use std::slice::from_raw_parts;

use decomp::core_mat::buffer::{try_collect, try_with_capacity};
use decomp::{Error, Mat, MatRef, Scalar, SparseMat};
use numpy::ndarray::{ArrayD, IxDyn, ShapeBuilder};
use numpy::prelude::*;
use numpy::{Element, PY_ARRAY_API, PyArray1, PyArrayDyn, PyReadonlyArray1, PyUntypedArray};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::errors::{LinAlgError, Raise};

type Array<'py> = Bound<'py, PyUntypedArray>;
type Typed<'py, T> = Bound<'py, PyArrayDyn<T>>;
/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// A scalar that both Scree and NumPy have.
pub trait Number: Scalar<Real: Element> + Element {}
impl<T: Scalar<Real: Element> + Element> Number for T {}

/// Calls a generic function on an [`Operand`] as a [`Held`] array of its type: any, a `double` or a `real` one.
macro_rules! with_type {
    ($function:ident($operand:expr $(, $arg:expr)*)) => {
        with_type!(
            [b'd' => f64, b'f' => f32, b'D' => numpy::Complex64, b'F' => numpy::Complex32]
            $function($operand, ($($arg),*))
        )
    };
    (double, $function:ident($operand:expr $(, $arg:expr)*)) => {
        with_type!([b'd' => f64, b'D' => numpy::Complex64] $function($operand, ($($arg),*)))
    };
    (real, $function:ident($operand:expr $(, $arg:expr)*)) => {
        with_type!([b'd' => f64, b'f' => f32] $function($operand, ($($arg),*)))
    };
    ([$($code:literal => $type:ty),*] $function:ident($operand:expr, $args:tt)) => {
        match $operand.code {
            $($code => with_type!(@call $function::<$type>($operand, $args)),)*
            _ => Err(pyo3::exceptions::PyTypeError::new_err("the array's type is not supported")),
        }
    };
    (@call $function:ident::<$type:ty>($operand:expr, ($($arg:expr),*))) => {
        $function($operand.held::<$type>()? $(, $arg)*)
    };
}

/// An argument, as a plain array of a type that the solvers take.
pub struct Operand<'py> {
    pub array: Array<'py>,
    /// NumPy's letter for its type.
    pub code: u8,
    /// The argument itself, if it is anything else.
    given: Option<Object<'py>>,
}

impl<'py> FromPyObject<'_, 'py> for Operand<'py> {
    type Error = PyErr;

    /// A call of `scree._arrays.operand` would take as long as solving a small system does.
    fn extract(argument: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        static OPERAND: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let of = |array: Array<'py>, given| {
            let code = array.dtype().char();
            Self { array, code, given }
        };
        if let Ok(array) = argument.cast_exact::<PyUntypedArray>()
            && array.dtype().is_native_byteorder() == Some(true)
            && let plain = of(array.to_owned(), None)
            && b"dfDF".contains(&plain.code)
        {
            return Ok(plain);
        }
        let convert = OPERAND.import(argument.py(), "scree._arrays", "operand")?;
        let array = convert.call1((argument,))?.cast_into()?;
        Ok(of(array, Some(argument.to_owned())))
    }
}

impl<'py> Operand<'py> {
    /// It as a matrix, or a stack of them.
    pub fn held<T: Scalar + Element>(&self) -> PyResult<Held<'py, T>> {
        self.with_axes(2)
    }

    /// The same, if it has at `least` so many axes. A vector is one column.
    pub fn with_axes<T: Scalar + Element>(&self, least: usize) -> PyResult<Held<'py, T>> {
        Ok(Held(readable(&self.array, least)?, self.given.clone()))
    }
}

/// Copies the array only if its entries are not aligned, as in a field of a packed record.
fn readable<'py, T: Element>(array: &Object<'py>, least: usize) -> PyResult<Typed<'py, T>> {
    let array = array.cast::<PyArrayDyn<T>>()?;
    if !(least..=32).contains(&array.ndim()) {
        return Err(LinAlgError::new_err(format!(
            "{}-dimensional array given. Array must be at least two-dimensional, and at most 32",
            array.ndim()
        )));
    }
    let is_whole = |stride: &isize| stride % size_of::<T>() as isize == 0;
    if array.data().is_aligned() && array.strides().iter().all(is_whole) {
        return Ok(array.clone());
    }
    Ok(array.call_method0("copy")?.cast_into()?)
}

/// An array whose entries can be read as `T` where they lie, and the argument that it was made from.
pub struct Held<'py, T>(Typed<'py, T>, Option<Object<'py>>);

impl<'py, T: Scalar + Element> Held<'py, T> {
    /// An array of this type, with at least two axes.
    pub fn new(array: &Object<'py>) -> PyResult<Self> {
        Ok(Self(readable(array, 2)?, None))
    }

    /// A result in the class of the argument, such as `numpy.matrix`.
    pub fn like(&self, result: Object<'py>) -> PyResult<Object<'py>> {
        static LIKE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match &self.1 {
            Some(given) => {
                (LIKE.import(self.py(), "scree._arrays", "like")?).call1((given, result))
            }
            None => Ok(result),
        }
    }

    pub fn is_vector(&self) -> bool {
        self.0.ndim() == 1
    }

    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    /// The matrices on its last two axes.
    pub fn stack(&self) -> Stack<'_, T> {
        let (shape, strides) = (self.0.shape(), self.0.strides());
        let last = shape.len().saturating_sub(2);
        let steps = |axis: usize| strides.get(axis).map_or(0, |s| s / size_of::<T>() as isize);
        Stack {
            start: self.0.data(),
            lengths: shape[..last].to_vec(),
            steps: (0..last).map(steps).collect(),
            shape: (shape[last], shape.get(last + 1).copied().unwrap_or(1)),
            strides: (steps(last), steps(last + 1)),
            is_contiguous: self.0.is_c_contiguous(),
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

    /// The matrix that an array of no more than two axes is.
    pub fn matrix(&self) -> PyResult<MatRef<'_, T>> {
        match self.0.ndim() {
            1 | 2 => Ok(self.stack().get(0)),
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
    /// Whether all the entries follow each other in C order.
    is_contiguous: bool,
    borrow: PhantomData<&'a T>,
}

// SAFETY: a stack only reads, like the `&'a T` that it stands for.
unsafe impl<T: Sync> Sync for Stack<'_, T> {}

impl<'a, T: Scalar> Stack<'a, T> {
    /// A single matrix as a stack of these `lengths`. A stack stays as it is.
    pub fn broadcast(mut self, lengths: &[usize]) -> Self {
        if self.lengths.is_empty() && !lengths.is_empty() {
            (self.lengths, self.steps) = (lengths.to_vec(), vec![0; lengths.len()]);
            self.is_contiguous = false;
        }
        self
    }

    /// The entries of some matrices in C order, which are copied only if they do not lie so.
    pub fn entries(&self, run: Range<usize>) -> Option<Cow<'a, [T]>> {
        let ((m, n), count) = (self.shape, self.lengths.iter().product());
        assert!(run.start <= run.end && run.end <= count);
        if self.is_contiguous && m * n * run.len() > 0 {
            // SAFETY: as for `get`, and the matrices of the run follow each other.
            let all =
                unsafe { from_raw_parts(self.start.add(run.start * m * n), run.len() * m * n) };
            return Some(Cow::Borrowed(all));
        }
        let mut all = try_with_capacity(run.len() * m * n)?;
        for a in run.map(|k| self.get(k)) {
            (0..m).for_each(|i| all.extend((0..n).map(|j| a[(i, j)])));
        }
        Some(Cow::Owned(all))
    }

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
        let copy = match array.as_slice() {
            Ok(all) => try_collect(all.iter().copied()),
            Err(_) => try_collect(array.as_array().iter().copied()),
        };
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

/// The array of this shape that has these `entries`. NumPy makes a small one faster than it can take
/// over memory.
pub fn array<'py, T: Element + Copy>(
    py: Python<'py>,
    entries: Vec<T>,
    shape: &[usize],
    is_fortran: bool,
) -> PyResult<Object<'py>> {
    if (1..=4096).contains(&size_of_val(&entries[..])) {
        assert!(entries.len() == shape.iter().product::<usize>());
        // SAFETY: the new array has room for just these entries, and gets them before anything reads it.
        return unsafe {
            let array = PyArrayDyn::<T>::new(py, shape, is_fortran);
            (array.data()).copy_from_nonoverlapping(entries.as_ptr(), entries.len());
            Ok(array.into_any())
        };
    }
    let shaped = ArrayD::from_shape_vec(IxDyn(shape).set_f(is_fortran), entries);
    let shaped = shaped.map_err(|_| Error::OutOfMemory.raised())?;
    Ok(PyArrayDyn::from_owned_array(py, shaped).into_any())
}

/// A number as one of NumPy's, such as `numpy.float64`.
pub fn scalar<T: Element + Copy>(py: Python<'_>, mut x: T) -> PyResult<Object<'_>> {
    let dtype = T::get_dtype(py);
    // SAFETY: NumPy copies a number of this type from `x`, and returns a new reference or null.
    unsafe {
        let data = (&raw mut x).cast();
        let scalar = PY_ARRAY_API.PyArray_Scalar(py, data, dtype.as_dtype_ptr(), null_mut());
        Bound::from_owned_ptr_or_err(py, scalar)
    }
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
