//! A read-only view with any strides.

use core::marker::PhantomData;
use core::ops::{Index, RangeBounds};

use super::{MatMut, assert_fits, assert_len, within};
use crate::Scalar;

/// A read-only view of a matrix in memory of any layout. Slicing and transposing copy nothing.
///
/// ```
/// use core_mat::MatRef;
///
/// let a = MatRef::from_row_major(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, 3);
/// assert_eq!(a.cols(1..).t()[(1, 0)], 3.0);
/// ```
#[derive(Clone, Copy)]
pub struct MatRef<'a, T> {
    // Invariant: for i < rows and j < cols, `start + i·row_stride + j·col_stride` is a `&'a T`.
    pub(crate) start: *const T,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) row_stride: isize,
    pub(crate) col_stride: isize,
    pub(crate) borrow: PhantomData<&'a T>,
}

// SAFETY: a `MatRef` is a set of `&T`.
unsafe impl<T: Sync> Send for MatRef<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for MatRef<'_, T> {}

impl<'a, T: Scalar> MatRef<'a, T> {
    /// Views `data` as one column after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly `rows · cols` numbers.
    #[inline]
    #[track_caller]
    pub fn from_col_major(data: &'a [T], rows: usize, cols: usize) -> Self {
        assert_len(data.len(), rows, cols);
        Self {
            start: data.as_ptr(),
            rows,
            cols,
            row_stride: 1,
            col_stride: rows as isize,
            borrow: PhantomData,
        }
    }

    /// Views `data` as one row after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly `rows · cols` numbers.
    #[inline]
    #[track_caller]
    pub fn from_row_major(data: &'a [T], rows: usize, cols: usize) -> Self {
        Self::from_col_major(data, cols, rows).t()
    }

    /// Views `data` with entry (i, j) at `i·row_stride + j·col_stride`. For a negative stride,
    /// follow with [`reverse_rows`](Self::reverse_rows) or [`reverse_cols`](Self::reverse_cols).
    ///
    /// # Panics
    /// If an entry would lie outside `data`.
    #[inline]
    #[track_caller]
    pub fn from_strides(
        data: &'a [T],
        rows: usize,
        cols: usize,
        row_stride: usize,
        col_stride: usize,
    ) -> Self {
        assert_fits(data.len(), (rows, cols), (row_stride, col_stride));
        let (row_stride, col_stride) = (row_stride as isize, col_stride as isize);
        Self {
            start: data.as_ptr(),
            rows,
            cols,
            row_stride,
            col_stride,
            borrow: PhantomData,
        }
    }

    /// Views memory that something else owns, with entry (i, j) at `start` plus i and j times the
    /// two `strides`, which count entries and may be negative.
    ///
    /// # Safety
    /// The entries must lie in one allocation, and each must be valid as a `&'a T`.
    #[inline]
    pub unsafe fn from_raw_parts(
        start: *const T,
        (rows, cols): (usize, usize),
        strides: (isize, isize),
    ) -> Self {
        if rows == 0 || cols == 0 {
            return Self::from_col_major(&[], rows, cols);
        }
        Self {
            start,
            rows,
            cols,
            row_stride: strides.0,
            col_stride: strides.1,
            borrow: PhantomData,
        }
    }

    /// The matrix whose rows, this many, are all `row`. Subtracting one centres a table.
    #[doc(alias = "broadcast")]
    #[inline]
    pub fn repeat_row(row: &'a [T], rows: usize) -> Self {
        Self::from_strides(row, rows, row.len(), 0, 1)
    }

    /// The matrix whose columns, this many, are all `column`.
    #[inline]
    pub fn repeat_col(column: &'a [T], cols: usize) -> Self {
        Self::repeat_row(column, cols).t()
    }

    /// The matrix whose entries are all `value`.
    #[inline]
    pub(crate) fn constant(value: &'a T, (rows, cols): (usize, usize)) -> Self {
        Self::from_strides(core::slice::from_ref(value), rows, cols, 0, 0)
    }

    /// The number of rows.
    #[inline(always)]
    pub fn nrows(self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn ncols(self) -> usize {
        self.cols
    }

    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    /// Whether there are no entries.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    /// Whether there are as many rows as columns.
    #[inline(always)]
    pub fn is_square(self) -> bool {
        self.rows == self.cols
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(self) -> Self {
        let Self {
            rows,
            cols,
            row_stride,
            col_stride,
            ..
        } = self;
        Self {
            rows: cols,
            cols: rows,
            row_stride: col_stride,
            col_stride: row_stride,
            ..self
        }
    }

    /// The rows in `range`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn rows(self, range: impl RangeBounds<usize>) -> Self {
        let range = within(range, self.rows);
        Self {
            start: self.address(range.start, 0),
            rows: range.len(),
            ..self
        }
    }

    /// The columns in `range`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn cols(self, range: impl RangeBounds<usize>) -> Self {
        self.t().rows(range).t()
    }

    /// The given rows of the given columns. Panics if either is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        self.rows(rows).cols(cols)
    }

    /// Row `i`, as a matrix of one row. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn row(self, i: usize) -> Self {
        self.rows(i..=i)
    }

    /// Column `j`, as a matrix of one column. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn column(self, j: usize) -> Self {
        self.cols(j..=j)
    }

    /// Each [`row`](Self::row) in turn.
    pub fn row_iter(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        (0..self.rows).map(move |i| self.row(i))
    }

    /// Each [`column`](Self::column) in turn.
    pub fn column_iter(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        (0..self.cols).map(move |j| self.column(j))
    }

    /// The entries (k, k), as a matrix of one column.
    #[inline]
    pub(crate) fn diagonal_view(self) -> Self {
        Self {
            rows: self.rows.min(self.cols),
            cols: 1,
            row_stride: self.row_stride.wrapping_add(self.col_stride),
            ..self
        }
    }

    /// The same rows, last first.
    pub fn reverse_rows(self) -> Self {
        let start = self.address(self.rows.saturating_sub(1), 0);
        Self {
            start,
            row_stride: self.row_stride.wrapping_neg(),
            ..self
        }
    }

    /// The same columns, last first.
    pub fn reverse_cols(self) -> Self {
        self.t().reverse_rows().t()
    }

    /// Whether each column is contiguous in memory, so that [`col`](Self::col) works.
    #[inline(always)]
    pub fn is_col_major(self) -> bool {
        self.row_stride == 1 || self.rows <= 1
    }

    /// Whether the entries of a row are nearer to each other in memory than those of a column.
    #[inline(always)]
    pub(crate) fn lies_by_rows(self) -> bool {
        let nearer = 1..self.row_stride.unsigned_abs();
        self.cols > 1 && nearer.contains(&self.col_stride.unsigned_abs())
    }

    /// Column `j` as a slice. [`column`](Self::column) works in any layout.
    ///
    /// # Panics
    /// If `j` is out of range, or unless [`is_col_major`](Self::is_col_major).
    #[inline(always)]
    #[track_caller]
    pub fn col(self, j: usize) -> &'a [T] {
        assert!(
            j < self.cols && self.is_col_major(),
            "no contiguous column at this index"
        );
        if self.rows == 0 {
            return &[];
        }
        // SAFETY: the entries of column j exist and are adjacent.
        unsafe { core::slice::from_raw_parts(self.address(0, j), self.rows) }
    }

    /// The entries, column by column.
    pub fn entries(self) -> impl Iterator<Item = T> + 'a {
        self.iter().copied()
    }

    /// References to the entries, column by column.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a T> + Clone {
        let cols = if self.rows == 0 { 0 } else { self.cols };
        (0..cols).flat_map(move |j| (0..self.rows).map(move |i| self.entry(i, j)))
    }

    /// Writes the entries to `out`, row by row. Panics unless it has room for exactly those.
    #[track_caller]
    pub fn copy_to_row_major(self, out: &mut [T]) {
        MatMut::from_col_major(out, self.cols, self.rows).copy_from(self.t());
    }

    /// The entries in one column, if they follow each other at equal steps.
    #[inline]
    pub(crate) fn flattened(self) -> Option<Self> {
        let rows = self.rows.checked_mul(self.cols)?;
        let span = self
            .row_stride
            .checked_mul(isize::try_from(self.rows).ok()?);
        let is_even = self.cols == 1 || span == Some(self.col_stride);
        let cols = 1;
        is_even.then_some(Self { rows, cols, ..self })
    }

    /// This matrix as a table of `cols` columns. A slice is viewed as a column, and if it is that long
    /// it can only mean one row.
    #[doc(hidden)]
    #[inline]
    pub fn as_rows(self, cols: usize) -> Self {
        if self.shape() == (cols, 1) {
            self.t()
        } else {
            self
        }
    }

    /// A row or a column, as a column. Panics with `fault` if it is neither.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn as_vector(self, fault: &str) -> Self {
        assert!(self.rows == 1 || self.cols == 1, "{fault}");
        if self.cols == 1 { self } else { self.t() }
    }

    /// The entries, column by column, if that is how they lie in memory, with no gaps.
    #[inline]
    #[doc(hidden)]
    pub fn as_slice(self) -> Option<&'a [T]> {
        let rows = self.rows.checked_mul(self.cols)?;
        let is_dense =
            self.is_col_major() && (self.cols <= 1 || self.col_stride == self.rows as isize);
        let (cols, row_stride) = (1, 1);
        is_dense.then(|| {
            Self {
                rows,
                cols,
                row_stride,
                ..self
            }
            .col(0)
        })
    }

    /// The same entries in another shape, whose columns are as long and as near to contiguous as
    /// the layout allows.
    #[inline]
    pub(crate) fn along_memory(self) -> Self {
        let a = if self.lies_by_rows() || self.rows == 1 {
            self.t()
        } else {
            self
        };
        a.flattened().unwrap_or(a)
    }

    /// Whether `other` views the same memory in the same way.
    #[cfg(feature = "alloc")]
    pub(crate) fn is_same_view(self, other: Self) -> bool {
        let parts = |a: Self| (a.start, a.shape(), a.row_stride, a.col_stride);
        parts(self) == parts(other)
    }

    /// Where entry (i, j) is, or would be.
    #[inline(always)]
    pub(crate) fn address(self, i: usize, j: usize) -> *const T {
        self.start
            .wrapping_offset((i as isize).wrapping_mul(self.row_stride))
            .wrapping_offset((j as isize).wrapping_mul(self.col_stride))
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn entry(self, i: usize, j: usize) -> &'a T {
        assert!(i < self.rows && j < self.cols, "matrix index out of range");
        // SAFETY: the indices are in range.
        unsafe { &*self.address(i, j) }
    }
}

impl<T: Scalar> Index<(usize, usize)> for MatRef<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        self.entry(i, j)
    }
}
