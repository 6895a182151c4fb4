//! A writable view of column-major memory.

use core::marker::PhantomData;
use core::ops::{Index, IndexMut, RangeBounds};

use super::{MatRef, assert_fits, assert_len};
use crate::{ConjRef, Scalar, kernels};

/// A writable view of a column-major matrix, so each column is a plain slice.
///
/// It splits by rows and by columns into views that different threads can write. Like a
/// `&mut`, it is moved when passed on; [`reborrow`](Self::reborrow) keeps it.
///
/// ```
/// use core_mat::MatMut;
///
/// let mut data = [0.0; 4];
/// let (mut top, mut bottom) = MatMut::from_col_major(&mut data, 2, 2).split_rows(1);
/// top.fill(1.0);
/// bottom[(0, 1)] = 2.0;
/// assert_eq!(data, [1.0, 0.0, 1.0, 2.0]);
/// ```
pub struct MatMut<'a, T> {
    // Invariant: the row stride is 1, the entries are distinct, and each is a `&'a mut T`.
    view: MatRef<'a, T>,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: Scalar> MatMut<'a, T> {
    /// Views `data` as one column after another.
    ///
    /// # Panics
    /// Unless `data` holds exactly `rows · cols` numbers.
    #[inline]
    #[track_caller]
    pub fn from_col_major(data: &'a mut [T], rows: usize, cols: usize) -> Self {
        assert_len(data.len(), rows, cols);
        Self::claim(MatRef {
            start: data.as_mut_ptr().cast_const(),
            rows,
            cols,
            row_stride: 1,
            col_stride: rows as isize,
            borrow: PhantomData,
        })
    }

    /// Views `data` with column j starting at `j·col_stride`.
    ///
    /// # Panics
    /// If columns would overlap, or an entry would lie outside `data`.
    #[inline]
    #[track_caller]
    pub fn from_col_stride(data: &'a mut [T], rows: usize, cols: usize, col_stride: usize) -> Self {
        assert!(col_stride >= rows, "columns overlap");
        assert_fits(data.len(), (rows, cols), (1, col_stride));
        // With no rows the stride was not checked, and must not lead a column to address zero.
        let col_stride = if rows == 0 { 0 } else { col_stride as isize };
        let start = data.as_mut_ptr().cast_const();
        Self::claim(MatRef {
            start,
            rows,
            cols,
            row_stride: 1,
            col_stride,
            borrow: PhantomData,
        })
    }

    /// Views memory that something else owns, with column j starting at `start + j·col_stride`.
    ///
    /// # Safety
    /// The entries must lie in one allocation, and each must be valid as a `&'a mut T`.
    ///
    /// # Panics
    /// If columns would overlap.
    #[inline]
    #[track_caller]
    pub unsafe fn from_raw_parts(
        start: *mut T,
        (rows, cols): (usize, usize),
        col_stride: usize,
    ) -> Self {
        if rows == 0 || cols == 0 {
            return Self::from_col_major(&mut [], rows, cols);
        }
        let col_stride = if cols == 1 { rows } else { col_stride };
        assert!(col_stride >= rows, "columns overlap");
        let strides = (1, col_stride as isize);
        // SAFETY: the caller vouches for the entries.
        Self::claim(unsafe { MatRef::from_raw_parts(start.cast_const(), (rows, cols), strides) })
    }

    /// Views uninitialized memory as one column after another.
    ///
    /// # Safety
    /// Until an entry is written, it may be reached only through pointers, and not be read.
    #[cfg(feature = "alloc")]
    #[inline]
    pub(crate) unsafe fn from_uninit(
        data: &'a mut [core::mem::MaybeUninit<T>],
        rows: usize,
        cols: usize,
    ) -> Self {
        assert_len(data.len(), rows, cols);
        Self::claim(MatRef {
            start: data.as_mut_ptr().cast_const().cast(),
            rows,
            cols,
            row_stride: 1,
            col_stride: rows as isize,
            borrow: PhantomData,
        })
    }

    /// Callers pass only entries that they hold exclusively.
    #[inline(always)]
    pub(super) fn claim(view: MatRef<'a, T>) -> Self {
        Self {
            view,
            borrow: PhantomData,
        }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn nrows(&self) -> usize {
        self.view.rows
    }

    /// The number of columns.
    #[inline(always)]
    pub fn ncols(&self) -> usize {
        self.view.cols
    }

    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(&self) -> (usize, usize) {
        self.view.shape()
    }

    /// A read-only view.
    #[inline(always)]
    pub fn view(&self) -> MatRef<'_, T> {
        self.view
    }

    /// Gives up writing, for a read-only view that lasts as long as this one would have.
    #[inline(always)]
    pub fn into_view(self) -> MatRef<'a, T> {
        self.view
    }

    /// A writable view that ends before this one.
    #[inline(always)]
    pub fn reborrow(&mut self) -> MatMut<'_, T> {
        MatMut::claim(self.view)
    }

    /// Narrows this view to the given rows and columns. Panics if either is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn into_block(self, rows: impl RangeBounds<usize>, cols: impl RangeBounds<usize>) -> Self {
        Self::claim(self.view.block(rows, cols))
    }

    /// The given rows of the given columns. Panics if either is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn block_mut(
        &mut self,
        rows: impl RangeBounds<usize>,
        cols: impl RangeBounds<usize>,
    ) -> MatMut<'_, T> {
        self.reborrow().into_block(rows, cols)
    }

    /// Row `i`, as a matrix of one row. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn row_mut(&mut self, i: usize) -> MatMut<'_, T> {
        self.block_mut(i..=i, ..)
    }

    /// The entries in one column, unless there are gaps between its columns.
    #[inline]
    pub(crate) fn flattened(&mut self) -> Option<MatMut<'_, T>> {
        self.view.flattened().map(MatMut::claim)
    }

    /// The rows above `i`, and the rest. Panics if `i` is past the end.
    #[inline(always)]
    #[track_caller]
    pub fn split_rows(self, i: usize) -> (Self, Self) {
        (
            Self::claim(self.view.rows(..i)),
            Self::claim(self.view.rows(i..)),
        )
    }

    /// The columns before `j`, and the rest. Panics if `j` is past the end.
    #[inline(always)]
    #[track_caller]
    pub fn split_cols(self, j: usize) -> (Self, Self) {
        (
            Self::claim(self.view.cols(..j)),
            Self::claim(self.view.cols(j..)),
        )
    }

    /// Splits off the first `count` columns, and keeps the rest. Panics if there are fewer.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn take_cols(&mut self, count: usize) -> Self {
        let taken = self.view.cols(..count);
        self.view = self.view.cols(count..);
        Self::claim(taken)
    }

    /// The first column, and the rest. Panics if there are no columns.
    #[inline(always)]
    #[track_caller]
    pub fn split_first_col(self) -> (&'a mut [T], Self) {
        let (first, rest) = self.split_cols(1);
        (first.into_col(0), rest)
    }

    /// Strips of `height` rows (the last may have fewer), each with the index of its first row.
    #[inline]
    pub fn row_strips(self, height: usize) -> impl Iterator<Item = (usize, Self)> {
        let rows = self.nrows();
        let strip = move |i| (i, Self::claim(self.view.rows(i..i + height.min(rows - i))));
        (0..rows).step_by(height).map(strip)
    }

    /// Strips of `width` columns (the last may have fewer), each with the index of its first.
    #[inline]
    pub fn col_strips(self, width: usize) -> impl Iterator<Item = (usize, Self)> {
        let cols = self.ncols();
        let strip = move |j| (j, Self::claim(self.view.cols(j..j + width.min(cols - j))));
        (0..cols).step_by(width).map(strip)
    }

    /// Column `j`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn col(&self, j: usize) -> &[T] {
        // SAFETY: no entry is written while `self` is borrowed.
        unsafe { &*self.col_pointer(j) }
    }

    /// Column `j`, to write to. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn col_mut(&mut self, j: usize) -> &mut [T] {
        self.reborrow().into_col(j)
    }

    /// Narrows this view to column `j`. Panics if it is out of range.
    #[inline(always)]
    #[track_caller]
    pub fn into_col(self, j: usize) -> &'a mut [T] {
        // SAFETY: this view holds the column exclusively, and is consumed.
        unsafe { &mut *self.col_pointer(j) }
    }

    /// Several columns at once. Panics if one is out of range or named twice.
    #[inline(always)]
    #[track_caller]
    pub fn cols_mut<const N: usize>(&mut self, indices: [usize; N]) -> [&mut [T]; N] {
        let mut cols = [(); N].map(|()| <&mut [T]>::default());
        for k in 0..N {
            for earlier in 0..k {
                assert!(indices[earlier] != indices[k], "a column is named twice");
            }
            // SAFETY: the columns are distinct, and `self` stays borrowed as long as they do.
            cols[k] = unsafe { &mut *self.col_pointer(indices[k]) };
        }
        cols
    }

    /// [`cols_mut`](Self::cols_mut) for two columns, which is short even when optimising for size.
    #[doc(hidden)]
    #[inline(always)]
    #[track_caller]
    pub fn two_cols_mut(&mut self, p: usize, q: usize) -> (&mut [T], &mut [T]) {
        assert!(p != q, "a column is named twice");
        // SAFETY: the columns are distinct, and `self` stays borrowed as long as they do.
        unsafe { (&mut *self.col_pointer(p), &mut *self.col_pointer(q)) }
    }

    /// The entries, column by column, to write to.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        (self.reborrow().col_strips(1)).flat_map(|(_, column)| column.into_col(0))
    }

    /// Sets every entry to `value`.
    #[inline]
    pub fn fill(&mut self, value: T) {
        for j in 0..self.ncols() {
            self.col_mut(j).fill(value);
        }
    }

    /// Sets ones on the diagonal and zeros elsewhere.
    #[inline]
    pub fn set_identity(&mut self) {
        self.fill(T::ZERO);
        for k in 0..self.nrows().min(self.ncols()) {
            self[(k, k)] = T::ONE;
        }
    }

    /// Copies a matrix of any layout. A single row also takes a column, such as a slice. Panics if
    /// the shapes differ otherwise.
    #[doc(alias = "assign")]
    #[inline]
    #[track_caller]
    pub fn copy_from<'b>(&mut self, source: impl Into<ConjRef<'b, T>>) {
        let source = source.into();
        let turned = self.nrows() == 1 && source.ncols() == 1;
        let source = if turned { source.t() } else { source };
        kernels::copy_scaled(self.reborrow(), T::Real::ONE, source);
    }

    /// Exchanges two columns. Panics if one is out of range.
    #[inline]
    pub fn swap_cols(&mut self, p: usize, q: usize) {
        if p != q {
            let (p, q) = self.two_cols_mut(p, q);
            p.swap_with_slice(q);
        }
    }

    /// Exchanges two rows. Panics if one is out of range.
    #[inline]
    pub fn swap_rows(&mut self, p: usize, q: usize) {
        for j in 0..self.ncols() {
            self.col_mut(j).swap(p, q);
        }
    }

    /// Where entry (i, j) is, or would be.
    #[inline(always)]
    pub(crate) fn address(&mut self, i: usize, j: usize) -> *mut T {
        self.view.address(0, j).wrapping_add(i).cast_mut()
    }

    /// A pointer to the entries of column `j`, valid for a slice even if there are none.
    #[inline(always)]
    #[track_caller]
    fn col_pointer(&self, j: usize) -> *mut [T] {
        assert!(j < self.view.cols, "column out of range");
        let start = self.view.address(0, j);
        core::ptr::slice_from_raw_parts_mut(start.cast_mut(), self.view.rows)
    }
}

impl<T: Scalar> Index<(usize, usize)> for MatMut<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, (i, j): (usize, usize)) -> &T {
        &self.col(j)[i]
    }
}

impl<T: Scalar> IndexMut<(usize, usize)> for MatMut<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
        &mut self.col_mut(j)[i]
    }
}
