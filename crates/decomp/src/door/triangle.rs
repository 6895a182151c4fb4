//! Checking and rearranging a matrix of which only one triangle is stored.

use core_mat::simd::{Lanes, for_chunks_from};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, asymmetry_tolerance, order_of, unit_of};

/// Fails unless `a` is square and that triangle is finite. The error names an entry that is not.
pub(crate) fn check_triangle<T: Scalar>(a: MatRef<'_, T>, triangle: Triangle) -> Result {
    let (n, is_lower) = (order_of(a)?, triangle == Triangle::Lower);
    if triangle == Triangle::Both {
        return unit_of(a).map(drop);
    }
    let (lines, below) = if a.is_col_major() {
        (a, is_lower)
    } else {
        (a.t(), !is_lower)
    };
    if lines.is_col_major()
        && dispatch!(Scalar: is_finite(lines: MatRef<'a, T>, below: bool) -> bool)
    {
        return Ok(());
    }
    for col in 0..n {
        let mut rows = if is_lower { col..n } else { 0..col + 1 };
        if let Some(row) = rows.find(|&row| !a[(row, col)].is_finite()) {
            return Err(Error::NotFinite { row, col });
        }
    }
    Ok(())
}

/// Whether the diagonal is finite, and all that is `below` it or else above. Then every 0·x is zero.
#[inline(always)]
fn is_finite<T: Scalar, V: Lanes<T>>(a: MatRef<'_, T>, below: bool) -> bool {
    let (n, mut all) = (a.ncols(), V::zero());
    for j in 0..n {
        let (col, mut sum) = (a.col(j), V::zero());
        let (first, end) = if below { (j, n) } else { (0, j + 1) };
        for_chunks_from::<T, V>(
            first,
            end,
            #[inline(always)]
            |at| sum = sum + V::zero() * at.load(col),
        );
        all = all + sum;
    }
    all.sum() == T::ZERO
}

/// Whether a matrix has contiguous columns and equals its adjoint. Four columns at a time meet four rows.
#[cfg(feature = "alloc")]
pub(crate) fn is_exactly_symmetric<T: Scalar>(a: MatRef<'_, T>) -> bool {
    if !a.is_col_major() {
        return false;
    }
    let n = a.ncols();
    let by_fours = (0..n / 4).all(|block| {
        let cols: [&[T]; 4] = core::array::from_fn(|c| &a.col(4 * block + c)[..n]);
        (4 * block..n).all(|i| {
            let row = &a.col(i)[4 * block..][..4];
            (0..4).fold(true, |all, c| all & (cols[c][i] == row[c].conj()))
        })
    });
    by_fours && (n / 4 * 4..n).all(|j| (j..n).all(|i| a[(i, j)] == a[(j, i)].conj()))
}

/// Checks a symmetric matrix where it lies, and returns its order. If both triangles are read, the
/// lower one becomes their average.
pub(crate) fn check_in_place<T: Scalar>(mut a: MatMut<'_, T>, triangle: Triangle) -> Result<usize> {
    let n = order_of(a.view())?;
    if triangle != Triangle::Both {
        return check_triangle(a.view(), triangle).map(|()| n);
    }
    let tolerance = asymmetry_tolerance::<T::Real>(n) * unit_of(a.view())?;
    for col in 0..n {
        for row in col + usize::from(!T::IS_COMPLEX)..n {
            let to_average =
                a[(col, row)].conj().times(Real::HALF) - a[(row, col)].times(Real::HALF);
            if to_average.largest_part() > tolerance {
                return Err(Error::NotSymmetric { row, col });
            }
            a[(row, col)] += to_average;
        }
    }
    Ok(n)
}

/// Exchanges rows p and q, and columns p and q, of the Hermitian matrix with this lower triangle.
/// p must not exceed q.
#[inline(always)]
pub(crate) fn swap_variables<T: Scalar>(mut a: MatMut<'_, T>, p: usize, q: usize) {
    if p == q {
        return;
    }
    a.block_mut(.., ..p).swap_rows(p, q);
    // Between the two, column p meets row q.
    for k in p + 1..q {
        (a[(k, p)], a[(q, k)]) = (a[(q, k)].conj(), a[(k, p)].conj());
    }
    a[(q, p)] = a[(q, p)].conj();
    (a[(p, p)], a[(q, q)]) = (a[(q, q)], a[(p, p)]);
    a.block_mut(q + 1.., ..).swap_cols(p, q);
}
