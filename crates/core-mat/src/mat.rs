//! The matrix that owns its entries.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, RangeBounds};

use crate::view::assert_len;
use crate::{MatMut, MatRef, Real, buffer};

/// A dense matrix, stored column by column.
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

impl<T: Real> Mat<T> {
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
    pub(crate) fn filled((rows, cols): (usize, usize), fill: impl FnOnce(&mut Vec<T>)) -> Self {
        let mut data = buffer::try_with_capacity(rows.saturating_mul(cols))
            .expect("the matrix does not fit in memory");
        fill(&mut data);
        Self::from_col_major(data, rows, cols)
    }

    /// Ones on the diagonal and zeros elsewhere.
    pub fn identity(rows: usize, cols: usize) -> Self {
        let mut a = Self::zeros(rows, cols);
        a.view_mut().set_identity();
        a
    }

    /// A square matrix with `diagonal` on its diagonal and zeros elsewhere.
    pub fn from_diagonal(diagonal: &[T]) -> Self {
        let n = diagonal.len();
        Self::from_fn(n, n, |i, j| if i == j { diagonal[i] } else { T::ZERO })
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
    #[track_caller]
    pub fn from_col_major(data: Vec<T>, rows: usize, cols: usize) -> Self {
        assert_len(data.len(), rows, cols);
        Self { data, rows, cols }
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

    /// The transpose, as a view.
    pub fn t(&self) -> MatRef<'_, T> {
        self.view().t()
    }

    /// A view of the rows in `range`. Panics if it is out of range.
    #[track_caller]
    pub fn rows(&self, range: impl RangeBounds<usize>) -> MatRef<'_, T> {
        self.view().rows(range)
    }

    /// A view of the columns in `range`. Panics if it is out of range.
    #[track_caller]
    pub fn cols(&self, range: impl RangeBounds<usize>) -> MatRef<'_, T> {
        self.view().cols(range)
    }

    /// A view of the given rows of the given columns. Panics if either is out of range.
    #[track_caller]
    pub fn block(
        &self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> MatRef<'_, T> {
        self.view().block(rows, cols)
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
}

impl<T: Real> MatRef<'_, T> {
    /// A copy that owns its entries.
    pub fn to_mat(self) -> Mat<T> {
        if let Some(entries) = self.as_slice() {
            return Mat::filled(self.shape(), |data| data.extend_from_slice(entries));
        }
        let mut copy = Mat::zeros(self.rows, self.cols);
        copy.view_mut().copy_from(self);
        copy
    }
}

impl<T: Real> Index<(usize, usize)> for Mat<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.col(j)[i]
    }
}

impl<T: Real> IndexMut<(usize, usize)> for Mat<T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.col_mut(j)[i]
    }
}

/// An array `[[T; N]; M]` is M rows.
impl<T: Real, const M: usize, const N: usize> From<[[T; N]; M]> for Mat<T> {
    fn from(rows: [[T; N]; M]) -> Self {
        Self::from_fn(M, N, |i, j| rows[i][j])
    }
}
