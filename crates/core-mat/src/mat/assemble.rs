//! One matrix from several.

use alloc::vec::Vec;

use crate::{Mat, MatRef, Scalar, buffer};

impl<T: Scalar> Mat<T> {
    /// The `parts` side by side. A slice is one column. Panics unless they are equally tall.
    ///
    /// ```
    /// use core_mat::Mat;
    ///
    /// let design = Mat::hstack([&Mat::ones(2, 1), &Mat::from([[5.0], [7.0]])]);
    /// assert_eq!(design, [[1.0, 5.0], [1.0, 7.0]]);
    /// ```
    #[doc(alias = "concatenate", alias = "column_stack", alias = "hcat")]
    #[track_caller]
    pub fn hstack<'a>(parts: impl IntoIterator<Item = impl Into<MatRef<'a, T>>>) -> Self {
        let parts = listed(parts.into_iter().map(Into::into));
        let (rows, cols) = joined_shape(parts.iter().map(|part| part.shape()), "rows");
        let (mut a, mut first) = (Self::zeros(rows, cols), 0);
        for part in parts {
            a.block_mut(.., first..first + part.cols).copy_from(part);
            first += part.cols;
        }
        a
    }

    /// The `parts` one above another. Panics unless they are equally wide. A slice is one column
    /// here too: [`from_rows`](Self::from_rows) makes rows of slices.
    #[doc(alias = "vcat")]
    #[track_caller]
    pub fn vstack<'a>(parts: impl IntoIterator<Item = impl Into<MatRef<'a, T>>>) -> Self {
        let parts = listed(parts.into_iter().map(Into::into));
        let (cols, rows) = joined_shape(parts.iter().map(|part| part.t().shape()), "columns");
        let (mut a, mut top) = (Self::zeros(rows, cols), 0);
        for part in parts {
            a.block_mut(top..top + part.rows, ..).copy_from(part);
            top += part.rows;
        }
        a
    }

    /// The matrix with these rows, such as a `Vec<Vec<T>>`. Panics unless they are equally long.
    #[track_caller]
    pub fn from_rows(rows: impl IntoIterator<Item = impl AsRef<[T]>>) -> Self {
        Self::from_cols(rows).transpose()
    }

    /// The matrix with these columns. Panics unless they are equally long.
    #[doc(alias = "from_columns")]
    #[track_caller]
    pub fn from_cols(columns: impl IntoIterator<Item = impl AsRef<[T]>>) -> Self {
        let columns = listed(columns);
        let shapes = columns.iter().map(|column| (column.as_ref().len(), 1));
        Self::appended(joined_shape(shapes, "entries"), |data| {
            (columns.iter()).for_each(|column| data.extend_from_slice(column.as_ref()));
        })
    }
}

impl<T: Scalar> MatRef<'_, T> {
    /// The Kronecker product: block (i, j) is `other` times entry (i, j).
    #[doc(alias = "kron")]
    #[track_caller]
    pub fn kronecker<'b>(self, other: impl Into<MatRef<'b, T>>) -> Mat<T> {
        let b = other.into();
        let side = |a: usize, b| a.checked_mul(b).expect("the matrix is too large");
        let mut c = Mat::zeros(side(self.rows, b.rows), side(self.cols, b.cols));
        if c.is_empty() {
            return c;
        }
        let (a, b) = (self.to_mat(), b.to_mat());
        for j in 0..c.ncols() {
            let (x, y) = (a.col(j / b.cols), b.col(j % b.cols));
            for (part, &x) in c.col_mut(j).chunks_exact_mut(b.rows).zip(x) {
                part.iter_mut().zip(y).for_each(|(c, &y)| *c = y * x);
            }
        }
        c
    }
}

#[track_caller]
fn listed<I>(items: impl IntoIterator<Item = I>) -> Vec<I> {
    buffer::try_collect(items).expect("the matrix does not fit in memory")
}

/// The shape of parts side by side, whose common side is counted in `unit`.
#[track_caller]
fn joined_shape(shapes: impl Iterator<Item = (usize, usize)>, unit: &str) -> (usize, usize) {
    let (mut common, mut total) = (None, 0usize);
    for (k, (side, len)) in shapes.enumerate() {
        let first = *common.get_or_insert(side);
        assert!(
            side == first,
            "part {k} has {side} {unit}, but part 0 has {first}"
        );
        total = total.checked_add(len).expect("the matrix is too large");
    }
    (common.unwrap_or(0), total)
}
