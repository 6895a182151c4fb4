//! The test of whether a symmetric matrix, such as a Gram matrix, is far enough from singular to use.
//!
//! Every eigenvalue of A is above σ just when A − σ·I has a Cholesky factor. With σ = λ₁/κ that proves
//! that the condition number is under κ, where an estimate would only make it likely.

use core_mat::{MatRef, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::order_of;
use crate::door::memory::matrix_buffer;

/// Fails unless the matrix with this lower triangle is positive definite once diagonal entry j has lost
/// `shift(j)`.
pub(crate) fn check_margin<T: Scalar>(
    a: MatRef<'_, T>,
    shift: &dyn Fn(usize) -> T::Real,
) -> Result {
    let n = order_of(a)?;
    let mut memory = matrix_buffer(n, n)?;
    let mut shifted = memory.matrix(n, n);
    shifted.copy_from(a);
    for j in 0..n {
        // An infinity elsewhere makes a pivot fail by itself.
        shifted[(j, j)] -= T::from_real(shift(j)) + T::ZERO * a[(j, j)];
    }
    super::factor(shifted)
}

/// Whether [`check_margin`] passes.
pub(crate) fn has_margin<T: Scalar>(
    a: MatRef<'_, T>,
    shift: &dyn Fn(usize) -> T::Real,
) -> Result<bool> {
    match check_margin(a, shift) {
        Err(Error::NotPositiveDefinite { .. }) => Ok(false),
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
pub fn eigenvalues_exceed<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    least: T::Real,
) -> Result<bool, Error> {
    fn run<T: Scalar>(a: MatRef<'_, T>, least: T::Real) -> Result<bool> {
        has_margin(a, &|_| least)
    }
    let a = a.into();
    precompiled!(Scalar: run(a: MatRef<'a, T>, least: T::Real) -> Result<bool>)
}
