//! The generalized eigenproblem A·x = λ·B·x, for a symmetric A and a positive definite B.
//!
//! With B = L·Lᵀ it is the ordinary problem of C = L⁻¹·A·L⁻ᵀ, whose vectors are Lᵀ·x. But the errors
//! are then ε·‖A‖·‖B⁻¹‖, which swamps the small values if B is badly scaled or nearly singular. So
//! the result is checked, and if it fails, the problem is solved again *in the basis X*. There XᵀBX
//! is close to I, and XᵀAX is close to diagonal with each value's size in a row of its own. Jacobi's
//! method finds the small values of such a matrix as accurately as the large.

use alloc::vec::Vec;

use core_mat::kernels::mirror_lower;
use core_mat::profile::phase;
use core_mat::{Mat, MatRef, Real, precompiled};

use super::options::SymmetricEigen;
use super::pencil::Pencil;
use crate::door::error::{Error, Result};
use crate::door::input::{
    Triangle, check_argument, check_shape, check_symmetric, order_of, unit_of,
};
use crate::door::memory::{buffer, copy, matrix};
use crate::door::output::{Factors, fix_column_signs, sort_descending};
use crate::factor::cholesky::{self, shifted::check_margin};
use crate::factor::products::product;
use crate::factor::triangular::Triangular;
use crate::jacobi::two_sided;

/// One refinement is usual. Each reaches values ε² times smaller, so these span the whole range.
const MOST_REFINEMENTS: usize = 24;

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
/// The result is checked. Each value is about as accurate as rounding the entries of A and B
/// leaves it, however the variables are scaled, and however much larger the other values are.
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
/// positive definite to working precision, the result overflows or fails its check, or memory
/// runs out.
#[doc(alias = "dsygvd")]
pub fn generalized_eigen<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<GeneralizedEigen<T>, Error> {
    let (a, b) = (a.into(), b.into());
    precompiled!(solve(a: MatRef<'a, T>, b: MatRef<'a, T>) -> Result<GeneralizedEigen<T>>)
}

fn solve<T: Real>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<GeneralizedEigen<T>> {
    if check_arguments(a, b)? == 0 {
        let (values, vectors) = (Vec::new(), matrix(0, 0)?);
        return Ok(GeneralizedEigen { values, vectors });
    }
    let pencil = Pencil::new(a, b)?;
    let mut found = by_reduction(&pencil)?;
    for refinements in 0..MOST_REFINEMENTS {
        // What two refinements have not removed is not held to the closer bound.
        let slack = T::from_usize(if refinements < 2 { 8 } else { 32 });
        if pencil.accepts(&found.values, &found.vectors, slack)? {
            pencil.unbalance(&mut found.values, &mut found.vectors)?;
            fix_column_signs(found.vectors.view_mut());
            return Ok(found);
        }
        found = phase("refine", || refine(&pencil, found)).map_err(|error| match error {
            Error::OutOfMemory => error,
            _ => Error::Inaccurate,
        })?;
    }
    Err(Error::Inaccurate)
}

/// Returns the order.
fn check_arguments<T: Real>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<usize> {
    let (n, name) = (order_of(a)?, "b");
    check_shape(name, b.shape(), (n, n))?;
    let b_unit = check_argument(name, b)?;
    check_symmetric(a, unit_of(a)?)?;
    match check_symmetric(b, b_unit) {
        Err(Error::NotSymmetric { row, col }) => {
            Err(Error::ArgumentNotSymmetric { name, row, col })
        }
        outcome => outcome.map(|()| n),
    }
}

/// The pairs, from those of C.
fn by_reduction<T: Real>(pencil: &Pencil<T>) -> Result<GeneralizedEigen<T>> {
    let l = root(&pencil.b.m)?;
    let c = reduce(copy(pencil.a.m.view())?, &l);
    let lower = SymmetricEigen::options().triangle(Triangle::Lower);
    let found = lower.compute(&c).map_err(|error| match error {
        Error::NotFinite { .. } => Error::Overflow,
        error => error,
    })?;
    let (values, mut vectors) = (found.values, found.vectors);
    Triangular::upper(l.t()).solve(vectors.view_mut());
    Ok(GeneralizedEigen { values, vectors })
}

/// Better pairs, from those of the pencil (XᵀAX, XᵀBX).
fn refine<T: Real>(pencil: &Pencil<T>, rough: GeneralizedEigen<T>) -> Result<GeneralizedEigen<T>> {
    let (mut values, mut x) = (rough.values, rough.vectors);
    let n = values.len();
    // L⁻ᵀ adds to each vector a little of the earlier ones, so the small values go first.
    values.iter_mut().for_each(|value| *value = -value.abs());
    sort(&mut values, &mut x)?;
    let in_basis = |m: &Mat<T>| product(x.t(), product(m.view(), x.view())?.view());
    let l = root(&in_basis(&pencil.b.m)?)?;
    let (mut c, mut y) = (reduce(in_basis(&pencil.a.m)?, &l), matrix(n, n)?);

    mirror_lower(c.view_mut());
    y.view_mut().set_identity();
    two_sided::diagonalize(c.view_mut(), Some(y.view_mut()))?;
    (0..n).for_each(|k| values[k] = c[(k, k)]);
    Triangular::upper(l.t()).solve(y.view_mut());
    let mut vectors = product(x.view(), y.view())?;
    sort(&mut values, &mut vectors)?;
    Ok(GeneralizedEigen { values, vectors })
}

fn sort<T: Real>(values: &mut [T], vectors: &mut Mat<T>) -> Result {
    let (n, vectors) = (values.len(), Factors::right(vectors.view_mut()));
    let mut memory = buffer::<T>(core_mat::scratch::total(&[core_mat::scratch::vector_len(
        n,
    )]))?;
    sort_descending(values, vectors, memory.scratch().indices(n));
    Ok(())
}

/// L⁻¹·A·L⁻ᵀ.
fn reduce<T: Real>(mut a: Mat<T>, l: &Mat<T>) -> Mat<T> {
    Triangular::lower(l.view()).solve(a.view_mut());
    Triangular::upper(l.t()).solve_right(a.view_mut());
    a
}

/// L, unless B is singular or indefinite as far as rounding lets one tell.
fn root<T: Real>(b: &Mat<T>) -> Result<Mat<T>> {
    // Rounding changes xᵀBx by a few ε times Σ bₖₖ·xₖ², so a form that is no larger could as well have
    // been zero. A pivot alone does not show this.
    check_margin(b.view(), &|k| {
        (T::from_usize(4) + T::from_usize(k).sqrt()) * T::EPSILON * b[(k, k)]
    })?;
    let mut l = copy(b.view())?;
    cholesky::factor(l.view_mut())?;
    Ok(l)
}
