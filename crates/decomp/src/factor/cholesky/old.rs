//! Cholesky's factorization A = L·Lᵀ of a positive definite matrix.
//!
//! Column j of L is column j of A, less what the earlier columns account for, over the root of the
//! *pivot* that is then left on the diagonal. The plain form splits the matrix in two and recurses,
//! so nearly all of its n³/3 flops are in matrix products. The pivoted form takes the columns one at
//! a time, in the order that shows the rank.

use alloc::vec::Vec;

use core_mat::kernels::{self, multiply_add, multiply_add_lower};
use core_mat::{Mat, MatMut, MatRef, Real};

use crate::door::error::{Error, Result};
use crate::door::memory::{copy, listed, matrix};
use crate::factor::qr::pivoted::position_of_largest;
use crate::tuning;

/// Turns a column of A into that of L, both from the diagonal down, and returns its pivot. `done`
/// holds the same rows of the earlier columns of L, and `row` is the first of them, transposed.
fn eliminate<T: Real>(mut col: MatMut<'_, T>, done: MatRef<'_, T>, row: MatRef<'_, T>) -> T {
    multiply_add(col.reborrow(), -T::ONE, done, row);
    let pivot = col[(0, 0)];
    kernels::scale(col.col_mut(0), T::ONE / pivot.sqrt());
    pivot
}

/// Overwrites the lower triangle of `a` with L. What lies above is neither read nor written.
///
/// # Errors
/// If a pivot is not positive.
#[doc(alias = "dpotrf")]
pub fn cholesky<T: Real>(a: MatMut<'_, T>) -> Result<(), Error> {
    factor(a, 0)
}

/// Factors the leading columns of a matrix, which come after `before` others.
fn factor<T: Real>(mut a: MatMut<'_, T>, before: usize) -> Result {
    let n = a.ncols();
    if n > tuning::get().qr_leaf {
        // Factor the left half, update the right half with it, and factor that.
        let (mut left, right) = a.split_cols(n / 2);
        factor(left.reborrow(), before)?;
        let (below, mut right) = (left.view().rows(n / 2..), right.into_block(n / 2.., ..));
        multiply_add_lower(
            right.reborrow(),
            -T::ONE,
            below,
            below.rows(..n - n / 2).t(),
        );
        return factor(right, before + n / 2);
    }
    (0..n).try_for_each(|j| {
        let (done, rest) = a.block_mut(j.., ..).split_cols(j);
        let (col, done) = (rest.into_block(.., ..1), done.view());
        let order = before + j + 1;
        (eliminate(col, done, done.rows(..1).t()) > T::ZERO)
            .then_some(())
            .ok_or(Error::NotPositiveDefinite { order })
    })
}

/// Whether every eigenvalue of the symmetric matrix with this lower triangle is above `least`. That
/// is so just when A − least·I has a Cholesky factor.
///
/// This is the test of whether a Gram matrix is safe to use. With `least` = λ₁/κ it proves that the
/// condition number is under κ, in a tenth of the time that the eigenvectors take.
pub fn eigenvalues_exceed<T: Real>(a: MatRef<'_, T>, least: T) -> Result<bool> {
    let mut shifted = copy(a)?;
    (0..a.ncols()).for_each(|j| shifted[(j, j)] -= least);
    Ok(cholesky(shifted.view_mut()).is_ok())
}

/// Factors the semidefinite matrix with this lower triangle, taking next the column with the largest
/// pivot, for as long as that is above `least`.
///
/// Returns the order of the columns, and an L with a column for each step. L·Lᵀ is A in that order,
/// but for a remainder with no entry above `least`.
#[doc(alias = "dpstrf")]
pub fn pivoted_cholesky<T: Real>(a: MatRef<'_, T>, least: T) -> Result<(Vec<usize>, Mat<T>)> {
    let n = a.ncols();
    let (mut order, mut pivots) = (listed(0..n)?, listed((0..n).map(|j| a[(j, j)]))?);
    let (mut l, mut row) = (matrix(n, n)?, matrix(n, 1)?);
    for k in 0..n {
        let next = k + position_of_largest(&pivots[k..]);
        order.swap(k, next);
        pivots.swap(k, next);
        for j in 0..k {
            l.col_mut(j).swap(k, next);
            row[(j, 0)] = l[(k, j)];
        }
        for i in k..n {
            l[(i, k)] = a[(order[i].max(order[k]), order[i].min(order[k]))];
        }
        let (done, col) = l.view_mut().into_block(k.., ..k + 1).split_cols(k);
        if eliminate(col, done.view(), row.rows(..k)) <= least {
            return Ok((order, copy(l.cols(..k))?));
        }
        (k..n).for_each(|i| pivots[i] -= l[(i, k)] * l[(i, k)]);
    }
    Ok((order, l))
}
