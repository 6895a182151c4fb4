//! Sparse matrices, stored by rows.
//!
//! Row i's entries are `values[offsets[i]..offsets[i + 1]]`, and `indices` holds their columns, in
//! ascending order and without repeats. This is the format known as CSR.

mod arithmetic;
mod build;
mod combine;
mod error;
mod gram;
mod product;

use alloc::vec::Vec;

pub use error::SparseError;

use crate::buffer::try_collect;
use crate::scalar::Wide;
use crate::{Mat, MatRef, Scalar};

/// A matrix that stores only some of its entries. The rest are zero.
///
/// It has `+`, `-` and `*` with sparse and dense matrices, and is an [`Operator`](crate::Operator).
/// It has at most 2³² − 1 rows and as many columns. A method or operator that returns no `Result`
/// panics if its result does not fit in memory.
///
/// ```
/// use core_mat::{Mat, SparseMat};
///
/// let a = SparseMat::<f64>::from_triplets(2, 3, [(1, 2, 5.0), (0, 0, 1.0), (1, 2, 1.0)])?;
/// assert_eq!(a.to_dense(), Mat::from([[1.0, 0.0, 0.0], [0.0, 0.0, 6.0]]));
/// assert_eq!((2.0 * &a) * &[1.0, 1.0, 0.5], [2.0, 6.0]);
/// # Ok::<(), core_mat::SparseError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "csr")]
pub struct SparseMat<T: Scalar = f64> {
    cols: usize,
    offsets: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<T>,
}

impl<T: Scalar> SparseMat<T> {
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

    /// Where each row starts among the stored entries, and last their number: scipy's `indptr`.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The columns of the stored entries, row by row.
    pub fn indices(&self) -> &[u32] {
        &self.indices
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
        (self.rows(0..self.nrows()).enumerate()).flat_map(|(i, (indices, values))| {
            (indices.iter().zip(values)).map(move |(&j, &x)| (i, j as usize, x))
        })
    }

    /// The same matrix with its zeros written out. Panics if that does not fit in memory.
    pub fn to_dense(&self) -> Mat<T> {
        let mut dense = Mat::zeros(self.nrows(), self.cols);
        self.entries().for_each(|(i, j, x)| dense[(i, j)] = x);
        dense
    }

    /// The entries (k, k).
    pub fn diagonal(&self) -> Vec<T> {
        fits(try_collect(
            (0..self.nrows().min(self.cols)).map(|k| self.get(k, k)),
        ))
    }

    /// The sum of the diagonal.
    pub fn trace(&self) -> T {
        MatRef::from(&self.diagonal()).sum()
    }

    /// The sum of the entries.
    pub fn sum(&self) -> T {
        MatRef::from(&self.values).sum()
    }

    /// The sum of each row.
    pub fn row_sums(&self) -> Vec<T> {
        let sum = |i| Wide::sum(self.row(i).1.iter().copied());
        fits(try_collect((0..self.nrows()).map(sum)))
    }

    /// The sum of each column.
    pub fn column_sums(&self) -> Vec<T> {
        let mut sums = fits(try_collect((0..self.cols).map(|_| Wide::default())));
        for (&j, &x) in self.indices.iter().zip(&self.values) {
            sums[j as usize] = sums[j as usize].plus(x);
        }
        fits(try_collect(sums.into_iter().map(Wide::rounded)))
    }

    /// The square root of the sum of the squared entries.
    #[doc(alias = "norm")]
    pub fn norm_frobenius(&self) -> T::Real {
        MatRef::from(&self.values).norm_frobenius()
    }

    /// The matrix with `f` of each stored entry. The others stay zero.
    pub fn map_values<U: Scalar>(&self, f: impl FnMut(T) -> U) -> SparseMat<U> {
        SparseMat {
            cols: self.cols,
            offsets: fits(try_collect(self.offsets.iter().copied())),
            indices: fits(try_collect(self.indices.iter().copied())),
            values: fits(try_collect(self.values.iter().copied().map(f))),
        }
    }

    /// The nearest matrix of another type.
    pub fn cast<U: Scalar>(&self) -> SparseMat<U> {
        self.map_values(crate::scalar::cast)
    }

    /// The transpose, to multiply by without copying it.
    pub fn t(&self) -> SparseTranspose<'_, T> {
        SparseTranspose(self)
    }
}

/// The transpose of a sparse matrix, from [`SparseMat::t`]. It multiplies dense matrices and
/// vectors, and is an [`Operator`](crate::Operator).
#[derive(Clone, Copy, Debug)]
pub struct SparseTranspose<'a, T: Scalar = f64>(&'a SparseMat<T>);

/// What cannot return an error panics if memory runs out, as a `Mat` does.
#[track_caller]
fn fits<R>(result: Option<R>) -> R {
    result.expect("the matrix does not fit in memory")
}

/// Asks for the cache line of `list[k]`, which need not exist.
#[inline(always)]
fn prefetch<I>(list: &[I], k: usize) {
    let _address = list.as_ptr().wrapping_add(k);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: the target has this instruction, and it reads nothing.
    unsafe {
        core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
