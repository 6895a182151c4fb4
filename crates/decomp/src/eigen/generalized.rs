//! The generalized eigenproblem A·x = λ·B·x, for a symmetric A and a positive definite B.
//!
//! With B = L·Lᵀ it is the ordinary problem of L⁻¹·A·L⁻ᵀ, whose vectors are Lᵀ·x. The error of each
//! value is a few ε times ‖A‖·‖B⁻¹‖, once both are scaled to make the diagonal of B equal.

use alloc::vec::Vec;

use core_mat::kernels::{
    mirror_lower, multiply_add_lower, multiply_lower_triangular, multiply_upper_triangular, scale,
};
use core_mat::{Mat, MatRef, Real, precompiled};

use super::options::SymmetricEigen;
use crate::cholesky::{cholesky, invert_lower};
use crate::error::{Error, Result};
use crate::input::{Triangle, check_argument, check_shape, load_symmetric, order_of};
use crate::memory::matrix;
use crate::output::fix_column_signs;

/// A·X = B·X·diag(values), with Xᵀ·B·X = I.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeneralizedEigen<T: Real = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T>,
    /// X: the eigenvectors, as columns. The largest entry of each is positive.
    pub vectors: Mat<T>,
}

/// Solves A·x = λ·B·x for a symmetric A and a symmetric positive definite B.
///
/// ```
/// let (stiffness, mass) = ([[6.0, -2.0], [-2.0, 4.0]], [[2.0, 0.0], [0.0, 1.0_f64]]);
/// let modes = decomp::generalized_eigen(&stiffness, &mass)?;
/// assert!((modes.values[0] - 5.0).abs() < 1e-14 && (modes.values[1] - 2.0).abs() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the shapes differ, either is not symmetric or has an entry that is not finite, B is not
/// positive definite to working precision, or the result overflows.
#[doc(alias = "dsygvd")]
pub fn generalized_eigen<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<GeneralizedEigen<T>, Error> {
    let (a, b) = (a.into(), b.into());
    precompiled!(solve(a: MatRef<'a, T>, b: MatRef<'a, T>) -> Result<GeneralizedEigen<T>>)
}

fn solve<T: Real>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<GeneralizedEigen<T>> {
    let n = order_of(a)?;
    check_shape("b", b.shape(), (n, n))?;
    check_argument("b", b)?;
    let (mut c, mut spare) = (matrix(n, n)?, matrix(n, n)?);
    let a_unit = load_symmetric(a, Triangle::Both, c.view_mut())?;
    let (inverse, b_unit) = inverse_root(b)?;

    mirror_lower(c.view_mut());
    multiply_lower_triangular(spare.view_mut(), inverse.view(), c.view());
    c.view_mut().fill(T::ZERO);
    multiply_add_lower(c.view_mut(), T::ONE, spare.view(), inverse.t());
    let lower = SymmetricEigen::options().triangle(Triangle::Lower);
    let found = lower.compute(&c).map_err(|error| match error {
        Error::NotFinite { .. } => Error::Overflow,
        error => error,
    })?;
    multiply_upper_triangular(spare.view_mut(), inverse.t(), found.vectors.view());

    let (mut values, mut vectors) = (found.values, spare);
    crate::input::unscale_by_ratio(&mut values, a_unit, b_unit)?;
    scale(vectors.as_mut_slice(), T::ONE / b_unit.sqrt());
    if !vectors.norm_max().is_finite() {
        return Err(Error::Overflow);
    }
    fix_column_signs(vectors.view_mut());
    Ok(GeneralizedEigen { values, vectors })
}

/// L⁻¹ for B divided by its unit, and that unit.
fn inverse_root<T: Real>(b: MatRef<'_, T>) -> Result<(Mat<T>, T)> {
    let n = b.ncols();
    let mut l = matrix(n, n)?;
    let unit = load_symmetric(b, Triangle::Both, l.view_mut()).map_err(|error| match error {
        Error::NotSymmetric { row, col } => Error::ArgumentNotSymmetric {
            name: "b",
            row,
            col,
        },
        error => error,
    })?;
    cholesky(l.view_mut())?;
    // A pivot no larger than its own rounding error could as well have been negative.
    let is_noise = |&j: &usize| {
        l[(j, j)] * l[(j, j)] <= T::from_usize(j + 2) * T::EPSILON * (b[(j, j)] / unit)
    };
    if let Some(j) = (0..n).find(is_noise) {
        return Err(Error::NotPositiveDefinite { order: j + 1 });
    }
    invert_lower(l.view_mut());
    Ok((l, unit))
}
