//! Cholesky's factorization A = L·Lᵀ of a positive definite matrix.
//!
//! It splits the matrix in two and recurses, so nearly all of its n³/3 flops are in matrix
//! products.

use core_mat::kernels::{self, multiply_add, multiply_add_lower};
use core_mat::{MatMut, Real};

use crate::door::error::{Error, Result};
use crate::tuning;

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
        let mut col = rest.into_block(.., ..1);
        multiply_add(
            col.reborrow(),
            -T::ONE,
            done.view(),
            done.view().rows(..1).t(),
        );
        let (pivot, order) = (col[(0, 0)], before + j + 1);
        kernels::scale(col.col_mut(0), T::ONE / pivot.sqrt());
        (pivot > T::ZERO)
            .then_some(())
            .ok_or(Error::NotPositiveDefinite { order })
    })
}
