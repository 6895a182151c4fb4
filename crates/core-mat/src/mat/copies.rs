//! New matrices and vectors from the entries of one matrix. Each panics if it does not fit in memory.

use alloc::vec::Vec;
use core::ops::Range;

use super::arithmetic::Operand;
use crate::kernels::{Operation, copy_scaled};
use crate::{Mat, MatMut, MatRef, Scalar, threads};

impl<T: Scalar> MatRef<'_, T> {
    /// A copy that owns its entries.
    #[doc(alias = "to_owned", alias = "into_owned", alias = "clone_owned")]
    pub fn to_mat(self) -> Mat<T> {
        match self.as_slice() {
            Some(few) if few.len() < 1 << 17 => {
                Mat::appended(self.shape(), |data| data.extend_from_slice(few))
            }
            None if self.cols == 1 || self.rows.max(self.cols) <= 8 => self.map_by_columns(|x| x),
            // Multiplying by a complex 1 would turn an infinite part into NaN.
            _ if T::IS_COMPLEX => {
                let mut copy = Mat::zeros(self.rows, self.cols);
                copy.copy_from(self);
                copy
            }
            _ => self.with_number(Operation::Times, T::ONE),
        }
    }

    /// The transpose, as a copy. [`t`](Self::t) is a view, and costs nothing.
    pub fn transpose(self) -> Mat<T> {
        self.t().to_mat()
    }

    /// The entries, column by column.
    pub fn to_vec(self) -> Vec<T> {
        self.to_mat().into_vec()
    }

    /// The entries, row by row.
    pub fn to_row_major(self) -> Vec<T> {
        self.t().to_vec()
    }

    /// The entries (k, k).
    #[doc(alias = "diag")]
    pub fn diagonal(self) -> Vec<T> {
        self.diagonal_view().to_vec()
    }

    /// The matrix of `f` of each entry. It is called column by column, or row by row if the view lies
    /// that way.
    #[doc(alias = "mapv")]
    pub fn map<U: Scalar>(self, mut f: impl FnMut(T) -> U) -> Mat<U> {
        if self.lies_by_rows() {
            return from_bands(self.shape(), &mut |rows| {
                self.rows(rows).t().map_by_columns(&mut f)
            });
        }
        self.map_by_columns(&mut f)
    }

    fn map_by_columns<U: Scalar>(self, mut f: impl FnMut(T) -> U) -> Mat<U> {
        let a = self.flattened().unwrap_or(self);
        Mat::appended(self.shape(), |data| {
            for column in a.nonempty_columns() {
                match column.as_slice() {
                    Some(x) => data.extend(x.iter().map(|&x| f(x))),
                    None => data.extend((0..a.rows).map(|i| f(column[(i, 0)]))),
                }
            }
        })
    }

    /// The matrix of `f` of each entry and the same entry of `other`. Panics if the shapes differ.
    #[track_caller]
    pub fn zip_map<'b, U: Scalar>(
        self,
        other: impl Into<MatRef<'b, T>>,
        mut f: impl FnMut(T, T) -> U,
    ) -> Mat<U> {
        let other = other.into();
        assert!(self.shape() == other.shape(), "the shapes must match");
        if self.lies_by_rows() && other.lies_by_rows() {
            return from_bands(self.shape(), &mut |rows| {
                let [a, b] = [self, other].map(|x| x.rows(rows.clone()).t());
                a.zip_by_columns(b, &mut f)
            });
        }
        self.zip_by_columns(other, &mut f)
    }

    fn zip_by_columns<U: Scalar>(
        self,
        other: MatRef<'_, T>,
        mut f: impl FnMut(T, T) -> U,
    ) -> Mat<U> {
        let (a, b) = (self.flattened().zip(other.flattened())).unwrap_or((self, other));
        Mat::appended(self.shape(), |data| {
            for (x, y) in a.nonempty_columns().zip(b.column_iter()) {
                match x.as_slice().zip(y.as_slice()) {
                    Some((x, y)) => data.extend(x.iter().zip(y).map(|(&x, &y)| f(x, y))),
                    None => data.extend((0..a.rows).map(|i| f(x[(i, 0)], y[(i, 0)]))),
                }
            }
        })
    }

    /// The nearest matrix of another type. What is too large for `f32` becomes infinite. Casting complex
    /// numbers to real ones does not compile: take [`re`](Self::re), or [`map`](Self::map) them.
    #[doc(alias = "astype")]
    pub fn cast<U: Scalar>(self) -> Mat<U> {
        let cast = crate::scalar::cast::<T, U>;
        if self.lies_by_rows() {
            return from_shared_bands(self.shape(), &|rows| {
                self.rows(rows).t().map_by_columns(cast)
            });
        }
        self.map_by_columns(cast)
    }

    /// These rows, in this order. Panics if one is out of range.
    #[track_caller]
    pub fn select_rows(self, rows: &[usize]) -> Mat<T> {
        assert!(rows.iter().all(|&i| i < self.rows), "row out of range");
        let shape = (rows.len(), self.cols);
        if self.lies_by_rows() && self.cols >= 8 {
            return from_shared_bands(shape, &|band| self.t().select_cols(&rows[band]));
        }
        Mat::appended(shape, |data| {
            for column in self.nonempty_columns() {
                data.extend(rows.iter().map(|&i| column[(i, 0)]));
            }
        })
    }

    /// These columns, in this order. Panics if one is out of range.
    #[doc(alias = "select_columns")]
    #[track_caller]
    pub fn select_cols(self, cols: &[usize]) -> Mat<T> {
        assert!(cols.iter().all(|&j| j < self.cols), "column out of range");
        Mat::appended((self.rows, cols.len()), |data| {
            for column in cols.iter().map(|&j| self.column(j)) {
                match column.as_slice() {
                    Some(x) => data.extend_from_slice(x),
                    None => data.extend((0..self.rows).map(|i| column[(i, 0)])),
                }
            }
        })
    }

    /// A copy with zeros above the diagonal.
    #[doc(alias = "tril")]
    pub fn lower_triangle(self) -> Mat<T> {
        let mut a = self.to_mat();
        let side = self.rows.min(self.cols);
        (0..side).for_each(|j| a.col_mut(j)[..j].fill(T::ZERO));
        a.data[side * self.rows..].fill(T::ZERO);
        a
    }

    /// A copy with zeros below the diagonal.
    #[doc(alias = "triu")]
    pub fn upper_triangle(self) -> Mat<T> {
        let mut a = self.to_mat();
        (0..self.rows.min(self.cols)).for_each(|j| a.col_mut(j)[j + 1..].fill(T::ZERO));
        a
    }

    /// The columns, unless they are empty: there can be any number of those.
    fn nonempty_columns(self) -> impl Iterator<Item = Self> {
        (self.column_iter()).take(if self.rows == 0 { 0 } else { self.cols })
    }
}

/// A matrix that is made by rows. `transposed` gives each band of rows as columns, and the band is turned
/// while it is in cache. Reading a large row-major view down its columns takes two to five times as long.
fn from_bands<U: Scalar>(
    (m, n): (usize, usize),
    transposed: &mut dyn FnMut(Range<usize>) -> Mat<U>,
) -> Mat<U> {
    let fill = |all: MatMut<'_, U>| {
        (all.row_strips(band_height(n)))
            .for_each(|(top, band)| turn(transposed(top..top + band.nrows()), band))
    };
    // SAFETY: the bands cover the matrix, and `turn` writes all of each and reads none.
    unsafe { filled((m, n), fill) }
}

/// The same on threads.
fn from_shared_bands<U: Scalar>(
    (m, n): (usize, usize),
    transposed: &(dyn Fn(Range<usize>) -> Mat<U> + Sync),
) -> Mat<U> {
    let fill = |all: MatMut<'_, U>| {
        threads::for_each(
            threads::work([m, n, threads::PASS]),
            all.row_strips(band_height(n)),
            |(top, band)| turn(transposed(top..top + band.nrows()), band),
        )
    };
    // SAFETY: as in `from_bands`.
    unsafe { filled((m, n), fill) }
}

/// The rows of a band of so many columns.
fn band_height(cols: usize) -> usize {
    (16384 / cols.max(1)).max(32)
}

/// Writes the transpose of `a`, without reading what is there.
fn turn<U: Scalar>(a: Mat<U>, to: MatMut<'_, U>) {
    copy_scaled(to, U::Real::ONE, a.t());
}

/// A new matrix whose memory `fill` gets uninitialized.
///
/// # Safety
/// `fill` must write every entry, through pointers, and read none.
unsafe fn filled<U: Scalar>((m, n): (usize, usize), fill: impl FnOnce(MatMut<'_, U>)) -> Mat<U> {
    Mat::appended((m, n), |data| {
        // SAFETY: the caller vouches for `fill`.
        unsafe {
            fill(MatMut::from_uninit(
                &mut data.spare_capacity_mut()[..m * n],
                m,
                n,
            ));
            data.set_len(m * n);
        }
    })
}
