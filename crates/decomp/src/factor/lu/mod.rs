//! Gaussian elimination with partial pivoting: P·A = L·U.
//!
//! Step k exchanges row k with the row that has the largest entry in column k, the *pivot*, and
//! subtracts multiples of it from the rows below so as to clear that column. The multipliers, none
//! above 1 in magnitude, are kept where the zeros would be. They are L, and what is left is U.
//!
//! ```text
//! u u u u      u u u u
//! l p × ×  →   l u u u
//! l × × ×      l l × ×
//! l × × ×      l l × ×
//! ```
//!
//! That costs ⅔n³ flops. L·U is within about n·ε·‖U‖ of P·A, and only rare matrices make U much
//! larger than A. The size of a complex entry is the sum of its parts' magnitudes, which takes no square
//! root, so complex multipliers may reach √2.
//!
//! [`factor_in_place`] works in memory that the caller lends:
//!
//! ```
//! use decomp::{Factors, MatMut, MatRef, lu};
//!
//! let (mut a, mut pivots, mut x) = ([1.0, 2.0, 3.0, 4.0], [0; 2], [7.0, 10.0]);
//! lu::factor_in_place(MatMut::from_col_major(&mut a, 2, 2), &mut pivots)?;
//! let f = Factors::lu(MatRef::from_col_major(&a, 2, 2), &pivots)?;
//! f.solve_in_place(MatMut::from_col_major(&mut x, 2, 1))?;
//! assert_eq!(x, [1.0, 2.0]);
//! # Ok::<(), decomp::Error>(())
//! ```

#[cfg(feature = "alloc")]
mod blocked;
#[cfg(feature = "alloc")]
mod panel;
#[cfg(feature = "alloc")]
pub(crate) mod rows;
#[cfg(feature = "alloc")]
mod tiled;
#[cfg(feature = "alloc")]
pub(crate) mod unmoved;

use core_mat::{MatMut, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{check_shape, unit_of};

/// The plain algorithm. Returns the column of the first pivot that is zero.
#[inline(always)]
pub(crate) fn plain<T: Scalar>(mut a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
    let mut first_zero = None;
    for k in 0..a.nrows().min(a.ncols()) {
        let row = k + largest_at(&a.col(k)[k..], pivot_size);
        pivots[k] = row as u32;
        for j in 0..a.ncols() {
            a.col_mut(j).swap(k, row);
        }
        if a[(k, k)] == T::ZERO {
            first_zero = first_zero.or(Some(k));
        }
        eliminate(a.block_mut(k.., k..));
    }
    first_zero
}

/// The size by which pivots are chosen.
#[inline(always)]
fn pivot_size<T: Scalar>(x: T) -> T::Real {
    if T::IS_COMPLEX {
        x.re().abs() + x.im().abs()
    } else {
        x.abs()
    }
}

/// Where the first of the largest sizes is.
#[inline(always)]
pub(crate) fn largest_at<T: Scalar>(x: &[T], size: impl Fn(T) -> T::Real) -> usize {
    let (mut place, mut largest) = (0, T::Real::ZERO);
    for i in 0..x.len() {
        if size(x[i]) > largest {
            (place, largest) = (i, size(x[i]));
        }
    }
    place
}

/// One step, with the pivot in the corner of `a`. If that is zero, so are the multipliers.
#[inline(always)]
pub(crate) fn eliminate<T: Scalar>(a: MatMut<'_, T>) {
    let (l, mut rest) = a.split_first_col();
    let pivot = if l[0] == T::ZERO { T::ONE } else { l[0] };
    for i in 1..l.len() {
        l[i] = l[i].divided_by(pivot);
    }
    for j in 0..rest.ncols() {
        let col = rest.col_mut(j);
        let u = col[0];
        for i in 1..l.len() {
            col[i] -= l[i] * u;
        }
    }
}

/// Elimination of a square matrix whose pivot is always the largest entry of all that is left, so that
/// U cannot grow much. Returns the first step at which that is zero.
#[cfg(feature = "alloc")]
pub(crate) fn with_complete_pivoting<T: Scalar>(
    mut a: MatMut<'_, T>,
    rows: &mut [u32],
    cols: &mut [u32],
) -> Option<usize> {
    let n = a.ncols();
    (0..n).for_each(|k| cols[k] = k as u32);
    for k in 0..n {
        let candidates = (k..n).map(|j| (k + largest_at(&a.col(j)[k..], pivot_size), j));
        let (i, j) = candidates.fold((k, k), |best, at| {
            if pivot_size(a[at]) > pivot_size(a[best]) {
                at
            } else {
                best
            }
        });
        (rows[k], cols[k]) = (i as u32, j as u32);
        a.swap_rows(k, i);
        a.swap_cols(k, j);
        if a[(k, k)] == T::ZERO {
            return Some(k);
        }
        eliminate(a.block_mut(k.., k..));
    }
    None
}

/// Overwrites an m×n matrix with U, and below the diagonal with L, whose own diagonal is ones.
///
/// Step k exchanged rows k and `pivots[k]`, and there are min(m, n) steps. This is LAPACK's layout,
/// but that rows count from 0. [`Factors::lu`](crate::Factors::lu) solves with the result.
///
/// # Errors
/// [`Error::Singular`] names the first pivot that is zero; the factors are complete all the same.
/// It is also an error if an entry is not finite, U overflows, or `pivots` has the wrong length.
#[doc(alias = "dgetrf")]
pub fn factor_in_place<T: Scalar>(a: MatMut<'_, T>, pivots: &mut [u32]) -> Result<(), Error> {
    fn run<T: Scalar>(mut a: MatMut<'_, T>, pivots: &mut [u32]) -> Result {
        check_shape("pivots", (pivots.len(), 1), (a.nrows().min(a.ncols()), 1))?;
        u32::try_from(a.nrows()).map_err(|_| Error::OutOfMemory)?;
        unit_of(a.view())?;
        let first_zero = factor(a.reborrow(), pivots);
        // In a square matrix, every entry of L and U has a part in some pivot.
        let (steps, u) = (pivots.len(), a.view());
        if !(0..steps).all(|k| u[(k, k)].is_finite())
            || (u.nrows() != u.ncols() && unit_of(u).is_err())
        {
            return Err(Error::Overflow);
        }
        first_zero.map_or(Ok(()), |col| Err(Error::Singular { col }))
    }
    precompiled!(Scalar: run(a: MatMut<'a, T>, pivots: &'a mut [u32]) -> Result)
}

/// [`plain`], or a faster form of it.
pub(crate) fn factor<T: Scalar>(a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
    #[cfg(feature = "alloc")]
    let mut a = a;
    #[cfg(feature = "alloc")]
    if let Some(first_zero) = rows::by_transpose(a.reborrow(), pivots) {
        return first_zero;
    }
    plain(a, pivots)
}
