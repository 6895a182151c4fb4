//! Sparse matrices, stored by rows.
//!
//! Row i's entries are `values[offsets[i]..offsets[i + 1]]`, and `indices` holds their columns, in
//! ascending order and without repeats. This is the format known as CSR.

mod error;
mod product;

use alloc::vec::Vec;

pub use error::SparseError;

use crate::buffer::{try_with_capacity, try_zeros};
use crate::{Mat, MatRef, Real};

/// A matrix that stores only some of its entries. The rest are zero.
///
/// It is an [`Operator`](crate::Operator), which is how it is multiplied. It has at most 2³² − 1
/// rows and as many columns.
///
/// ```
/// use core_mat::{Mat, SparseMat};
///
/// let a = SparseMat::from_triplets(2, 3, [(1, 2, 5.0), (0, 0, 1.0), (1, 2, 1.0)])?;
/// assert_eq!(a.to_dense(), Mat::from([[1.0, 0.0, 0.0], [0.0, 0.0, 6.0]]));
/// # Ok::<(), core_mat::SparseError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "csr")]
pub struct SparseMat<T: Real = f64> {
    cols: usize,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<T>,
}

impl<T: Real> SparseMat<T> {
    /// The matrix with these (row, column, value) entries, in any order. Repeats are added up.
    ///
    /// # Errors
    /// If an entry lies outside the matrix, or the matrix is too large.
    pub fn from_triplets(
        rows: usize,
        cols: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self, SparseError> {
        check_size(rows, cols)?;
        let (entries, too_large) = (entries.into_iter(), SparseError::TooLarge { rows, cols });
        let mut checked = try_with_capacity(entries.size_hint().0).ok_or(too_large)?;
        for (row, col, value) in entries {
            if row >= rows || col >= cols {
                let shape = (rows, cols);
                return Err(SparseError::OutOfRange { row, col, shape });
            }
            checked.try_reserve(1).or(Err(too_large))?;
            checked.push((row as u32, col as u32, value));
        }
        let mut a = Self::by_rows((rows, cols), checked.iter().copied())?;
        a.sort_rows()?;
        Ok(a)
    }

    /// The matrix with these compressed rows, such as scipy's `indptr`, `indices` and `data`. A
    /// row's columns may come in any order, and repeats are added up.
    ///
    /// Compressed *columns* are the compressed rows of the [`transpose`](Self::transpose).
    ///
    /// # Errors
    /// Unless `offsets` has `rows` + 1 entries that rise from 0 to the length of both `indices`
    /// and `values`, and every index is below `cols`; or if there is no memory to sort a row.
    pub fn from_csr(
        rows: usize,
        cols: usize,
        offsets: Vec<usize>,
        indices: Vec<u32>,
        values: Vec<T>,
    ) -> Result<Self, SparseError> {
        check_size(rows, cols)?;
        check_offsets(rows, &offsets, indices.len(), values.len())?;
        let mut a = Self {
            cols,
            offsets,
            indices,
            values,
        };
        if let Some((row, col, _)) = a.entries().find(|&(_, col, _)| col >= cols) {
            let shape = (rows, cols);
            return Err(SparseError::OutOfRange { row, col, shape });
        }
        a.sort_rows()?;
        Ok(a)
    }

    /// The entries of `a` that are not zero.
    ///
    /// # Errors
    /// If the matrix is too large.
    pub fn from_dense<'a>(a: impl Into<MatRef<'a, T>>) -> Result<Self, SparseError> {
        let a = a.into();
        check_size(a.nrows(), a.ncols())?;
        let all = (0..a.ncols())
            .flat_map(|j| (0..a.nrows()).map(move |i| (i as u32, j as u32, a[(i, j)])));
        Self::by_rows(a.shape(), all.filter(|&(_, _, x)| x != T::ZERO))
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.cols
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        (self.nrows(), self.cols)
    }

    /// The number of stored entries.
    pub fn nnz(&self) -> usize {
        self.values.len()
    }

    /// The columns of row `i`'s stored entries, in ascending order, and their values.
    #[inline]
    pub fn row(&self, i: usize) -> (&[u32], &[T]) {
        let range = self.offsets[i]..self.offsets[i + 1];
        (&self.indices[range.clone()], &self.values[range])
    }

    /// The values of the stored entries, row by row.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The entry in row `i` and column `j`.
    pub fn get(&self, i: usize, j: usize) -> T {
        assert!(j < self.cols, "the column is out of range");
        let (indices, values) = self.row(i);
        let found = indices.binary_search(&(j as u32));
        found.map_or(T::ZERO, |k| values[k])
    }

    /// The stored entries as (row, column, value), row by row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> + Clone + '_ {
        (0..self.nrows()).flat_map(|i| {
            let (indices, values) = self.row(i);
            (indices.iter().zip(values)).map(move |(&j, &x)| (i, j as usize, x))
        })
    }

    /// The transposed matrix, as a copy.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn transpose(&self) -> Result<Self, SparseError> {
        let mirrored = self.entries().map(|(i, j, x)| (j as u32, i as u32, x));
        Self::by_rows((self.cols, self.nrows()), mirrored)
    }

    /// The same matrix with its zeros written out. Panics if that does not fit in memory.
    pub fn to_dense(&self) -> Mat<T> {
        let mut dense = Mat::zeros(self.nrows(), self.cols);
        self.entries().for_each(|(i, j, x)| dense[(i, j)] = x);
        dense
    }

    /// A counting sort by row, which keeps the order within each.
    fn by_rows(
        (rows, cols): (usize, usize),
        entries: impl Iterator<Item = (u32, u32, T)> + Clone,
    ) -> Result<Self, SparseError> {
        let too_large = SparseError::TooLarge { rows, cols };
        // Row i is counted in slot i + 2, so that slot i + 1 runs from its start to its end.
        let mut offsets: Vec<usize> = try_zeros(rows.saturating_add(2)).ok_or(too_large)?;
        (entries.clone()).for_each(|(i, _, _)| offsets[i as usize + 2] += 1);
        (2..rows + 2).for_each(|i| offsets[i] += offsets[i - 1]);
        let count = offsets.pop().unwrap_or(0);
        let mut indices: Vec<u32> = try_zeros(count).ok_or(too_large)?;
        let mut values: Vec<T> = try_zeros(count).ok_or(too_large)?;
        entries.for_each(|(i, j, x)| {
            let next = &mut offsets[i as usize + 1];
            (indices[*next], values[*next]) = (j, x);
            *next += 1;
        });
        Ok(Self {
            cols,
            offsets,
            indices,
            values,
        })
    }

    /// Puts each row in order of columns, and adds up repeats in the order that they came.
    fn sort_rows(&mut self) -> Result<(), SparseError> {
        if (0..self.nrows()).all(|i| self.row(i).0.is_sorted_by(|a, b| a < b)) {
            return Ok(());
        }
        let (rows, cols) = self.shape();
        let (mut row, mut read, mut written) = (Vec::new(), 0, 0);
        for end in &mut self.offsets[1..] {
            row.clear();
            let room = row.try_reserve(*end - read);
            room.or(Err(SparseError::TooLarge { rows, cols }))?;
            row.extend((read..*end).map(|k| (self.indices[k], k, self.values[k])));
            row.sort_unstable_by_key(|&(j, k, _)| (j, k));
            for repeats in row.chunk_by(|a, b| a.0 == b.0) {
                self.indices[written] = repeats[0].0;
                self.values[written] = repeats.iter().map(|&(_, _, x)| x).sum();
                written += 1;
            }
            read = core::mem::replace(end, written);
        }
        self.indices.truncate(written);
        self.values.truncate(written);
        Ok(())
    }
}

fn check_size(rows: usize, cols: usize) -> Result<(), SparseError> {
    let fits = u32::try_from(rows.max(cols)).is_ok();
    fits.then_some(())
        .ok_or(SparseError::TooLarge { rows, cols })
}

fn check_offsets(
    rows: usize,
    offsets: &[usize],
    indices: usize,
    values: usize,
) -> Result<(), SparseError> {
    let expect = |name, given: usize, expected: usize| {
        let error = SparseError::WrongLength {
            name,
            expected,
            given,
        };
        (given == expected).then_some(()).ok_or(error)
    };
    expect("offsets", offsets.len(), rows.saturating_add(1))?;
    let out_of_order = |&k: &usize| match k {
        0 => offsets[0] != 0,
        _ => offsets[k] < offsets[k - 1],
    };
    if let Some(position) = (0..=rows).find(out_of_order) {
        return Err(SparseError::BadOffset { position });
    }
    expect("indices", indices, offsets[rows])?;
    expect("values", values, offsets[rows])
}
