//! Cholesky's factorization A = L·Lᵀ of a positive definite matrix, and the inverse of L.
//!
//! Both split the matrix in two and recurse, so nearly all of their n³/3 flops are in matrix
//! products.

use core_mat::buffer::Buffer;
use core_mat::kernels::{self, multiply_add, multiply_add_lower, multiply_lower_triangular};
use core_mat::{MatMut, Real, tuning};

use crate::error::{Error, Result};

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

/// Overwrites `l` with the inverse of its lower triangle, and with zeros above that.
///
/// ```text
/// [ A   ]⁻¹   [      A⁻¹         ]
/// [ B C ]   = [ −C⁻¹·B·A⁻¹   C⁻¹ ]
/// ```
#[doc(alias = "dtrtri")]
pub fn invert_lower<T: Real>(mut l: MatMut<'_, T>) {
    let (n, half) = (l.ncols(), l.ncols() / 2);
    let is_large = n > tuning::get().qr_leaf;
    let Some(Some(mut memory)) = is_large.then(|| Buffer::try_for_matrix(n - half, half)) else {
        // The same formula with a single entry for A, from the last column back, needs no memory.
        for j in (0..n).rev() {
            let (col, inverse) = l.block_mut(.., j..).split_first_col();
            col[..j].fill(T::ZERO);
            col[j] = T::ONE / col[j];
            for i in (j + 1..n).rev() {
                let product: T = (j + 1..=i).map(|k| inverse[(i, k - j - 1)] * col[k]).sum();
                col[i] = -product * col[j];
            }
        }
        return;
    };
    let (left, right) = l.split_cols(half);
    let ((mut a, mut b), (mut above, mut c)) = (left.split_rows(half), right.split_rows(half));
    invert_lower(a.reborrow());
    invert_lower(c.reborrow());
    above.fill(T::ZERO);
    let mut product = memory.matrix(n - half, half);
    multiply_lower_triangular(product.reborrow(), c.view(), b.view());
    b.fill(T::ZERO);
    multiply_add(b, -T::ONE, product.view(), a.view());
}
