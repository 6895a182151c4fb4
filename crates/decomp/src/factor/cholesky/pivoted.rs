//! Cholesky's factorization with pivoting, P·A·Pᵀ = L·Lᵀ, which shows the rank of a semidefinite matrix.
//!
//! Each step takes the variable with the largest pivot, until none is above a cut-off. What is then
//! left is semidefinite too, so it has no entry above the cut-off either.
//!
//! Only the diagonal is needed to choose. It is kept up to date, and the rest of the matrix is
//! updated once for a whole panel of columns, by a matrix product.

use core_mat::kernels::{matrix_vector_add, multiply_add_lower};
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, Scalar, precompiled};

use crate::door::cutoff::check_cutoff;
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_scratch, check_shape};
use crate::door::triangle::{check_in_place, swap_variables};
use crate::tuning;

/// Returns the rank r. The lower triangle from (r, r) on holds what is left of A.
pub(crate) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    swaps: &mut [u32],
    least: T::Real,
    mut scratch: Scratch<'_, T>,
) -> usize {
    let n = a.ncols();
    let (pivots, row) = (&mut T::parts_mut(scratch.vector(n))[..n], scratch.vector(n));
    for k in 0..n {
        (pivots[k], swaps[k]) = (a[(k, k)].re(), k as u32);
    }
    let (mut first, mut k) = (0, 0);
    while k < n {
        let (next, largest) = (k..n)
            .zip(&pivots[k..])
            .fold(
                (k, T::Real::ZERO),
                |best, (i, &x)| if x > best.1 { (i, x) } else { best },
            );
        let goes_on = largest > least;
        if !goes_on || k - first == tuning::get().pivoted_panel {
            let (done, rest) = a.block_mut(k.., first..).split_cols(k - first);
            multiply_add_lower(rest, -T::ONE, done.view(), done.view().adjoint());
            first = k;
        }
        if !goes_on {
            break;
        }
        swaps[k] = next as u32;
        swap_variables(a.reborrow(), k, next);
        pivots.swap(k, next);

        let (root, row) = (pivots[k].sqrt(), &mut row[..k - first]);
        a[(k, k)] = T::from_real(root);
        (first..k).for_each(|j| row[j - first] = a[(k, j)].conj());
        let (done, rest) = a.block_mut(k + 1.., first..).split_cols(k - first);
        let col = rest.into_col(0);
        matrix_vector_add(col, -T::ONE, done.view(), row);
        for (l, pivot) in col.iter_mut().zip(&mut pivots[k + 1..]) {
            *l = l.over(root);
            *pivot -= l.abs_squared();
        }
        k += 1;
    }
    k
}

/// The scratch that [`pivoted_in_place`] needs for a matrix of this order.
pub const fn pivoted_scratch_len(order: usize) -> usize {
    scratch::total(&[vector_len(order), vector_len(order)])
}

/// Factors the semidefinite matrix in the lower triangle of `a`, for as long as a pivot is above
/// `least`, and returns the number of steps: the rank r.
///
/// Step k exchanged variables k and `pivots[k]`. The first r columns of the triangle then hold L, and
/// the rest holds the remainder, which is negligible if A is semidefinite.
///
/// # Errors
/// If an entry is not finite, a shape is wrong, or the scratch is too short.
#[doc(alias = "dpstrf")]
pub fn pivoted_in_place<T: Scalar>(
    a: MatMut<'_, T>,
    pivots: &mut [u32],
    least: T::Real,
    scratch: &mut [T],
) -> Result<usize, Error> {
    fn run<T: Scalar>(
        mut a: MatMut<'_, T>,
        pivots: &mut [u32],
        least: T::Real,
        scratch: &mut [T],
    ) -> Result<usize> {
        let n = check_in_place(a.reborrow(), Triangle::Lower)?;
        check_shape("pivots", (pivots.len(), 1), (n, 1))?;
        check_cutoff(least)?;
        Ok(factor(
            a,
            pivots,
            least,
            check_scratch(scratch, pivoted_scratch_len(n))?,
        ))
    }
    precompiled!(Scalar: run(a: MatMut<'a, T>, pivots: &'a mut [u32], least: T::Real, scratch: &'a mut [T]) -> Result<usize>)
}
