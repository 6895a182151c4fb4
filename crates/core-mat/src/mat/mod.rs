//! The matrix that owns its entries.

pub(crate) mod arithmetic;
mod assemble;
mod copies;
mod through_view;

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, RangeBounds};
use core::slice;

use crate::kernels::{Operation, entrywise};
use crate::view::assert_len;
use crate::{ConjRef, MatMut, MatRef, Scalar, buffer};

/// A dense matrix, stored column by column.
///
/// Its operators take any mix of matrices and views, and `*` also a number or a vector. What returns
/// no `Result` panics if the shapes do not match, or if its result does not fit in memory.
///
/// ```
/// use core_mat::Mat;
///
/// let mut a = Mat::from_fn(2, 2, |i, j| (i + 2 * j) as f64);
/// a[(0, 0)] = 4.0;
/// let b = &a * a.t() + Mat::identity(2, 2) * 2.0;
/// assert_eq!(b, Mat::from([[22.0, 10.0], [10.0, 12.0]]));
/// ```
#[derive(Clone, PartialEq)]
pub struct Mat<T> {
    data: Vec<T>,
    rows: usize,
    cols: usize,
}

impl<T: Scalar> Mat<T> {
    /// A matrix of zeros.
    ///
    /// # Panics
    /// If it does not fit in memory; [`try_zeros`](Self::try_zeros) does not.
    #[track_caller]
    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self::try_zeros(rows, cols).expect("the matrix does not fit in memory")
    }

    /// A matrix of zeros, or `None` if it does not fit in memory.
    pub fn try_zeros(rows: usize, cols: usize) -> Option<Self> {
        let data = buffer::try_zeros(rows.checked_mul(cols)?)?;
        Some(Self { data, rows, cols })
    }

    /// The matrix whose entries `fill` appends. Its memory is not cleared first.
    #[inline]
    #[track_caller]
    fn appended((rows, cols): (usize, usize), fill: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut data = buffer::try_with_capacity(rows.saturating_mul(cols))
            .expect("the matrix does not fit in memory");
        fill(&mut data);
        Self::from_col_major(data, rows, cols)
    }

    /// A ∘ B, entry by entry.
    #[inline]
    #[track_caller]
    fn combined(a: MatRef<'_, T>, operation: Operation, b: MatRef<'_, T>) -> Self {
        let (rows, cols) = a.shape();
        Self::appended((rows, cols), |data| {
            let room = &mut data.spare_capacity_mut()[..rows * cols];
            // SAFETY: given an A, `entrywise` writes every entry through pointers, and reads none.
            unsafe {
                entrywise(MatMut::from_uninit(room, rows, cols), Some(a), operation, b);
                data.set_len(rows * cols);
            }
        })
    }

    /// A matrix whose entries are all `value`.
    #[doc(
        alias = "from_element",
        alias = "from_elem",
        alias = "full",
        alias = "repeat"
    )]
    #[track_caller]
    pub fn filled(rows: usize, cols: usize, value: T) -> Self {
        Self::appended((rows, cols), |data| data.resize(rows * cols, value))
    }

    /// A matrix of ones.
    #[track_caller]
    pub fn ones(rows: usize, cols: usize) -> Self {
        Self::filled(rows, cols, T::ONE)
    }

    /// Ones on the diagonal and zeros elsewhere.
    #[doc(alias = "eye")]
    pub fn identity(rows: usize, cols: usize) -> Self {
        let mut a = Self::zeros(rows, cols);
        a.view_mut().set_identity();
        a
    }

    /// A square matrix with `diagonal` on its diagonal and zeros elsewhere.
    pub fn from_diagonal(diagonal: &[T]) -> Self {
        let n = diagonal.len();
        let mut a = Self::zeros(n, n);
        (0..n).for_each(|k| a[(k, k)] = diagonal[k]);
        a
    }

    /// The matrix whose entry (i, j) is `entry(i, j)`, called column by column.
    pub fn from_fn(rows: usize, cols: usize, mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut a = Self::zeros(rows, cols);
        for (j, col) in a.data.chunks_exact_mut(rows.max(1)).enumerate() {
            for (i, x) in col.iter_mut().enumerate() {
                *x = entry(i, j);
            }
        }
        a
    }

    /// Takes `data` as one column after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly `rows · cols` numbers.
    #[inline]
    #[track_caller]
    pub fn from_col_major(data: Vec<T>, rows: usize, cols: usize) -> Self {
        assert_len(data.len(), rows, cols);
        Self { data, rows, cols }
    }

    /// Copies `data`, which is one row after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly `rows · cols` numbers.
    #[doc(alias = "from_row_slice", alias = "from_shape_vec")]
    #[track_caller]
    pub fn from_row_major(data: impl AsRef<[T]>, rows: usize, cols: usize) -> Self {
        MatRef::from_row_major(data.as_ref(), rows, cols).to_mat()
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.cols
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// A read-only view.
    #[inline]
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::from_col_major(&self.data, self.rows, self.cols)
    }

    /// A writable view.
    #[inline]
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::from_col_major(&mut self.data, self.rows, self.cols)
    }

    /// The given rows of the given columns, to write to. Panics if either is out of range.
    #[inline]
    #[track_caller]
    pub fn block_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> MatMut<'_, T> {
        self.view_mut().into_block(rows, cols)
    }

    /// Row `i`, to write to. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn row_mut(&mut self, i: usize) -> MatMut<'_, T> {
        self.block_mut(i..=i, ..)
    }

    /// Column `j`. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn col(&self, j: usize) -> &[T] {
        assert!(j < self.cols, "column out of range");
        &self.data[j * self.rows..][..self.rows]
    }

    /// Column `j`, to write to. Panics if it is out of range.
    #[inline]
    #[track_caller]
    pub fn col_mut(&mut self, j: usize) -> &mut [T] {
        assert!(j < self.cols, "column out of range");
        &mut self.data[j * self.rows..][..self.rows]
    }

    /// All entries, column by column.
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// All entries, column by column, to write to.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.data
    }

    /// All entries, column by column.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// The entries, column by column.
    pub fn iter(&self) -> slice::Iter<'_, T> {
        self.data.iter()
    }

    /// The entries, column by column, to write to.
    pub fn iter_mut(&mut self) -> slice::IterMut<'_, T> {
        self.data.iter_mut()
    }

    /// Sets every entry to `value`.
    pub fn fill(&mut self, value: T) {
        self.data.fill(value);
    }

    /// Overwrites the entries with those of `source`, as [`MatMut::copy_from`] does.
    #[doc(alias = "assign")]
    #[track_caller]
    pub fn copy_from<'b>(&mut self, source: impl Into<ConjRef<'b, T>>) {
        self.view_mut().copy_from(source);
    }

    /// Exchanges two rows. Panics if one is out of range.
    pub fn swap_rows(&mut self, p: usize, q: usize) {
        self.view_mut().swap_rows(p, q);
    }

    /// Exchanges two columns. Panics if one is out of range.
    #[doc(alias = "swap_columns")]
    pub fn swap_cols(&mut self, p: usize, q: usize) {
        self.view_mut().swap_cols(p, q);
    }
}

impl<T: Scalar> Index<(usize, usize)> for Mat<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.col(j)[i]
    }
}

impl<T: Scalar> IndexMut<(usize, usize)> for Mat<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.col_mut(j)[i]
    }
}

/// An array `[[T; N]; M]` is M rows.
impl<T: Scalar, const M: usize, const N: usize> From<[[T; N]; M]> for Mat<T> {
    fn from(rows: [[T; N]; M]) -> Self {
        Self::from_fn(M, N, |i, j| rows[i][j])
    }
}

/// A vector is one column.
impl<T: Scalar> From<Vec<T>> for Mat<T> {
    fn from(column: Vec<T>) -> Self {
        let rows = column.len();
        Self::from_col_major(column, rows, 1)
    }
}

impl<T: Scalar> From<MatRef<'_, T>> for Mat<T> {
    fn from(view: MatRef<'_, T>) -> Self {
        view.to_mat()
    }
}

/// No rows and no columns.
impl<T: Scalar> Default for Mat<T> {
    fn default() -> Self {
        Self::from_col_major(Vec::new(), 0, 0)
    }
}

impl<'a, T: Scalar> IntoIterator for &'a Mat<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, T: Scalar> IntoIterator for &'a mut Mat<T> {
    type Item = &'a mut T;
    type IntoIter = slice::IterMut<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}
