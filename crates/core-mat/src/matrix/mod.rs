//! The matrix whose size is known when compiling: an array of rows, with arithmetic.
//!
//! What only moves entries asks no more of them than `Copy`.

mod convert;
mod measures;
mod operators;

use core::array::from_fn;
use core::ops::{Index, IndexMut};

pub use convert::Array;

use crate::kernels::fixed_loops;
use crate::{Real, Scalar};

/// An M×N matrix on the stack. It needs no allocator, and shapes that do not match do not compile.
///
/// ```
/// use core_mat::{Matrix, Vector};
///
/// const STEP: Matrix<f32, 2, 2> = Matrix::new([[1.0, 0.5], [0.0, 1.0]]);
///
/// let x = STEP * Vector::from([1.0, 2.0]);
/// let p = STEP * STEP.t() + 2.0 * Matrix::<f32, 2, 2>::identity();
/// assert_eq!((x[0], x[1]), (2.0, 2.0));
/// assert_eq!(p, Matrix::new([[3.25, 0.5], [0.5, 3.0]]));
/// ```
///
/// It is laid out as the array of its rows, `[[T; N]; M]`. A `&Matrix` goes wherever a reference to
/// that array does, and wherever a [`MatRef`](crate::MatRef) does, with no copy.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
#[doc(alias = "SMatrix")]
pub struct Matrix<T, const M: usize, const N: usize>([[T; N]; M]);

/// A [`Matrix`] of one column.
#[doc(alias = "SVector")]
pub type Vector<T, const N: usize> = Matrix<T, N, 1>;

impl<T: Copy, const M: usize, const N: usize> Matrix<T, M, N> {
    /// The matrix with these rows.
    #[inline(always)]
    pub const fn new(rows: [[T; N]; M]) -> Self {
        Self(rows)
    }

    /// The matrix with `value` everywhere.
    #[inline(always)]
    pub const fn filled(value: T) -> Self {
        Self([[value; N]; M])
    }

    /// The matrix whose entry (i, j) is `entry(i, j)`, called row by row.
    #[inline(always)]
    pub fn from_fn(entry: impl FnMut(usize, usize) -> T) -> Self {
        Self(fixed_loops::from_fn(entry))
    }

    /// A copy of `data`, which is one row after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly M·N numbers.
    #[inline]
    #[track_caller]
    pub fn from_row_major(data: &[T]) -> Self {
        crate::view::assert_len(data.len(), M, N);
        Self::from_fn(|i, j| data[i * N + j])
    }

    /// A copy of `data`, which is one column after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly M·N numbers.
    #[inline]
    #[track_caller]
    pub fn from_col_major(data: &[T]) -> Self {
        Matrix::from_row_major(data).t()
    }

    /// The matrix with these columns.
    #[inline]
    pub fn from_columns(columns: [Vector<T, M>; N]) -> Self {
        Self::from_fn(|i, j| columns[j].0[i][0])
    }

    /// The rows, as an array.
    #[inline(always)]
    pub const fn to_array(self) -> [[T; N]; M] {
        self.0
    }

    /// The number of rows.
    pub const fn nrows(&self) -> usize {
        M
    }

    /// The number of columns.
    pub const fn ncols(&self) -> usize {
        N
    }

    /// The numbers of rows and of columns.
    pub const fn shape(&self) -> (usize, usize) {
        (M, N)
    }

    /// The transpose.
    #[inline]
    pub fn t(&self) -> Matrix<T, N, M> {
        Matrix::from_fn(|i, j| self.0[j][i])
    }

    /// The transpose, the same as [`t`](Self::t).
    #[inline]
    pub fn transpose(&self) -> Matrix<T, N, M> {
        self.t()
    }

    /// A copy of the R×C block whose first entry is (i, j). Panics if it is out of range.
    ///
    /// ```
    /// use core_mat::Matrix;
    ///
    /// let mut pose = Matrix::<f64, 4, 4>::identity();
    /// pose.set_block(0, 3, &[[5.0], [6.0], [7.0]]);
    /// assert_eq!(pose.block::<2, 2>(1, 2), Matrix::new([[0.0, 6.0], [1.0, 7.0]]));
    /// ```
    #[inline]
    #[track_caller]
    #[doc(alias = "fixed_view")]
    pub fn block<const R: usize, const C: usize>(&self, i: usize, j: usize) -> Matrix<T, R, C> {
        Self::assert_holds::<R, C>(i, j);
        Matrix::from_fn(|r, c| self.0[i + r][j + c])
    }

    /// Overwrites the block whose first entry is (i, j) with a matrix or an array. Panics if it is
    /// out of range.
    #[inline]
    #[track_caller]
    pub fn set_block<const R: usize, const C: usize>(
        &mut self,
        i: usize,
        j: usize,
        block: &[[T; C]; R],
    ) {
        Self::assert_holds::<R, C>(i, j);
        for r in 0..R {
            self.0[i + r][j..j + C].copy_from_slice(&block[r]);
        }
    }

    #[inline(always)]
    #[track_caller]
    fn assert_holds<const R: usize, const C: usize>(i: usize, j: usize) {
        const { assert!(R <= M && C <= N, "the block is larger than the matrix") };
        assert!(i <= M - R && j <= N - C, "rows or columns out of range");
    }

    /// A copy of row `i`. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn row(&self, i: usize) -> Matrix<T, 1, N> {
        self.block(i, 0)
    }

    /// A copy of column `j`. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn column(&self, j: usize) -> Vector<T, M> {
        self.block(0, j)
    }

    /// Overwrites row `i`. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn set_row(&mut self, i: usize, row: &Matrix<T, 1, N>) {
        self.set_block(i, 0, row);
    }

    /// Overwrites column `j`. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn set_column(&mut self, j: usize, column: &Vector<T, M>) {
        self.set_block(0, j, column);
    }

    /// Exchanges two rows. Panics if either is out of range.
    #[inline]
    #[track_caller]
    pub fn swap_rows(&mut self, i: usize, k: usize) {
        self.0.swap(i, k);
    }

    /// Exchanges two columns. Panics if either is out of range.
    #[inline]
    #[track_caller]
    pub fn swap_cols(&mut self, j: usize, k: usize) {
        for row in &mut self.0 {
            row.swap(j, k);
        }
    }

    /// Sets every entry to `value`.
    #[inline]
    pub fn fill(&mut self, value: T) {
        *self = Self::filled(value);
    }

    /// The entries, row by row.
    #[inline]
    pub fn iter(&self) -> core::slice::Iter<'_, T> {
        self.0.as_flattened().iter()
    }

    /// The entries, row by row, to write to.
    #[inline]
    pub fn iter_mut(&mut self) -> core::slice::IterMut<'_, T> {
        self.0.as_flattened_mut().iter_mut()
    }

    /// The matrix of `f` of each entry.
    #[inline(always)]
    pub fn map<U: Copy>(&self, mut f: impl FnMut(T) -> U) -> Matrix<U, M, N> {
        Matrix::from_fn(|i, j| f(self.0[i][j]))
    }

    /// The matrix of `f` of each entry and the same entry of `other`.
    #[inline(always)]
    pub fn zip_map<U: Copy>(&self, other: &Self, mut f: impl FnMut(T, T) -> U) -> Matrix<U, M, N> {
        Matrix::from_fn(|i, j| f(self.0[i][j], other.0[i][j]))
    }
}

impl<T: Scalar, const M: usize, const N: usize> Matrix<T, M, N> {
    /// A matrix of zeros.
    #[inline(always)]
    pub const fn zeros() -> Self {
        Self::filled(T::ZERO)
    }

    /// A matrix of ones.
    #[inline(always)]
    pub const fn ones() -> Self {
        Self::filled(T::ONE)
    }

    /// Ones on the diagonal and zeros elsewhere.
    #[inline]
    pub const fn identity() -> Self {
        let (mut a, mut i) = (Self::zeros(), 0);
        while i < M && i < N {
            a.0[i][i] = T::ONE;
            i += 1;
        }
        a
    }

    /// The nearest matrix of another scalar type.
    #[inline]
    pub fn cast<U: Scalar>(&self) -> Matrix<U, M, N> {
        self.map(crate::scalar::cast)
    }

    /// The complex conjugate.
    #[inline]
    pub fn conj(&self) -> Self {
        self.map(|x| x.conj())
    }

    /// The conjugate transpose. For a real matrix it is the transpose.
    #[inline]
    pub fn adjoint(&self) -> Matrix<T, N, M> {
        Matrix::from_fn(|i, j| self.0[j][i].conj())
    }
}

impl<T: Scalar, const N: usize> Matrix<T, N, N> {
    /// The matrix with `diagonal` on its diagonal and zeros elsewhere.
    #[inline]
    pub const fn from_diagonal(diagonal: &[T; N]) -> Self {
        let (mut a, mut i) = (Self::zeros(), 0);
        while i < N {
            a.0[i][i] = diagonal[i];
            i += 1;
        }
        a
    }

    /// (A + Aᴴ)/2, which undoes the asymmetry that rounding leaves in a covariance.
    #[inline]
    pub fn symmetric_part(&self) -> Self {
        Self::from_fn(|i, j| self.0[i][j].times(Real::HALF) + self.0[j][i].conj().times(Real::HALF))
    }

    /// The entries on the diagonal.
    #[inline]
    pub fn diagonal(&self) -> [T; N] {
        from_fn(|i| self.0[i][i])
    }
}

impl<T: Scalar, const N: usize> Vector<T, N> {
    /// The column with these entries. Unlike `from`, it can make a constant.
    #[inline]
    pub const fn from_column(entries: [T; N]) -> Self {
        let (mut a, mut i) = (Self::zeros(), 0);
        while i < N {
            a.0[i][0] = entries[i];
            i += 1;
        }
        a
    }
}

impl<T: Scalar, const M: usize, const N: usize> Default for Matrix<T, M, N> {
    /// A matrix of zeros.
    fn default() -> Self {
        Self::zeros()
    }
}

/// Indexing, from the place of the entry in the array of rows.
macro_rules! indexed_by {
    ($(#[$doc:meta])* $index:ty, |$pattern:pat_param| $place:expr) => {
        $(#[$doc])*
        impl<T, const M: usize, const N: usize> Index<$index> for Matrix<T, M, N> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, $pattern: $index) -> &T {
                let (i, j) = $place;
                &self.0[i][j]
            }
        }

        impl<T, const M: usize, const N: usize> IndexMut<$index> for Matrix<T, M, N> {
            #[inline(always)]
            #[track_caller]
            fn index_mut(&mut self, $pattern: $index) -> &mut T {
                let (i, j) = $place;
                &mut self.0[i][j]
            }
        }
    };
}

indexed_by!((usize, usize), |(i, j)| (i, j));
indexed_by!([usize; 2], |[i, j]| (i, j));
indexed_by!(
    /// An entry of a matrix that is one column or one row. For any other it does not compile.
    usize,
    |k| {
        const { assert!(M == 1 || N == 1, "a matrix takes two indices: a[(i, j)]") };
        if N == 1 { (k, 0) } else { (0, k) }
    }
);
