//! The test of whether a symmetric matrix, such as a Gram matrix, is far enough from singular to use.
//!
//! Every eigenvalue of A is above σ just when A − σ·I has a Cholesky factor. With σ = λ₁/κ that proves
//! that the condition number is under κ, where an estimate would only make it likely.

use core_mat::{MatRef, Real, precompiled};

use super::factor_padded;
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, order_of};
use crate::door::triangle::unit_of_triangle;
use crate::factor::load::load_lower;
use crate::factor::tiles::with_padded;

/// Fails unless the matrix with this lower triangle is positive definite once diagonal entry j has lost
/// `shift(j)`.
pub(crate) fn check_margin<T: Real>(a: MatRef<'_, T>, shift: &dyn Fn(usize) -> T) -> Result {
    let n = order_of(a)?;
    let outcome = with_padded((n, n), |mut shifted| {
        if !load_lower(shifted.reborrow(), a, None).size.is_finite() {
            unit_of_triangle(a, Triangle::Lower)?;
        }
        (0..n).for_each(|j| shifted[(j, j)] -= shift(j));
        factor_padded(shifted, n)
    });
    outcome.ok_or(Error::OutOfMemory)?
}

/// Whether [`check_margin`] passes.
pub(crate) fn has_margin<T: Real>(a: MatRef<'_, T>, shift: &dyn Fn(usize) -> T) -> Result<bool> {
    match check_margin(a, shift) {
        Err(Error::NotPositiveDefinite { .. } | Error::NotFinite { .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// Whether the symmetric matrix with this lower triangle is finite and has every eigenvalue above `least`.
/// It takes one factorization, which is far quicker than finding the eigenvalues.
///
/// ```
/// use decomp::cholesky::eigenvalues_exceed;
///
/// let a = [[2.0, 1.0], [1.0, 2.0]]; // its eigenvalues are 3 and 1
/// assert!(eigenvalues_exceed(&a, 0.9)? && !eigenvalues_exceed(&a, 1.1)?);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, or memory runs out.
pub fn eigenvalues_exceed<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    least: T,
) -> Result<bool, Error> {
    fn run<T: Real>(a: MatRef<'_, T>, least: T) -> Result<bool> {
        has_margin(a, &|_| least)
    }
    let a = a.into();
    precompiled!(run(a: MatRef<'a, T>, least: T) -> Result<bool>)
}
