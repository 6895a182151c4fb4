//! Checking and rearranging a matrix of which only one triangle is stored.

use core_mat::{MatMut, MatRef, Real};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, asymmetry_tolerance, order_of, unit_of};

/// The unit of one triangle of a square matrix, or an error that names an entry that is not finite.
pub(crate) fn unit_of_triangle<T: Real>(a: MatRef<'_, T>, triangle: Triangle) -> Result<T> {
    let (n, mut unit) = (order_of(a)?, T::MIN_POSITIVE);
    if triangle == Triangle::Both {
        return unit_of(a);
    }
    for k in 0..n {
        // Line k of the triangle is a part of a row or of a column, whichever is contiguous.
        let along = if (triangle == Triangle::Lower) == a.is_col_major() {
            k..n
        } else {
            0..k + 1
        };
        let (rows, cols) = if a.is_col_major() {
            (along, k..k + 1)
        } else {
            (k..k + 1, along)
        };
        let (top, left) = (rows.start, cols.start);
        unit = unit.max(unit_of(a.block(rows, cols)).map_err(|error| match error {
            Error::NotFinite { row, col } => Error::NotFinite {
                row: top + row,
                col: left + col,
            },
            error => error,
        })?);
    }
    Ok(unit)
}

/// Checks a symmetric matrix where it lies, and returns its order. If both triangles are read, the
/// lower one becomes their average.
pub(crate) fn check_in_place<T: Real>(mut a: MatMut<'_, T>, triangle: Triangle) -> Result<usize> {
    let (unit, n) = (unit_of_triangle(a.view(), triangle)?, a.ncols());
    let tolerance = asymmetry_tolerance::<T>(n) * unit;
    for col in 0..if triangle == Triangle::Both { n } else { 0 } {
        for row in col + 1..n {
            let to_average = T::HALF * a[(col, row)] - T::HALF * a[(row, col)];
            if to_average.abs() > tolerance {
                return Err(Error::NotSymmetric { row, col });
            }
            a[(row, col)] += to_average;
        }
    }
    Ok(n)
}

/// Exchanges rows p and q, and columns p and q, of the symmetric matrix with this lower triangle.
/// p must not exceed q.
#[inline(always)]
pub(crate) fn swap_variables<T: Real>(mut a: MatMut<'_, T>, p: usize, q: usize) {
    if p == q {
        return;
    }
    a.block_mut(.., ..p).swap_rows(p, q);
    // Between the two, column p meets row q.
    for k in p + 1..q {
        (a[(k, p)], a[(q, k)]) = (a[(q, k)], a[(k, p)]);
    }
    (a[(p, p)], a[(q, q)]) = (a[(q, q)], a[(p, p)]);
    a.block_mut(q + 1.., ..).swap_cols(p, q);
}
