//! The generalized eigenproblem A·x = λ·B·x, for a Hermitian A and a positive definite B.
//!
//! With B = L·Lᴴ it is the ordinary problem of C = L⁻¹·A·L⁻ᴴ, whose vectors are Lᴴ·x. But the errors
//! are then ε·‖A‖·‖B⁻¹‖, which swamps the small values if B is badly scaled or nearly singular. So
//! the result is checked, and if it fails, the problem is solved again *in the basis X*. There XᴴBX
//! is close to I, and XᴴAX is close to diagonal with each value's size in a row of its own. Jacobi's
//! method finds the small values of such a matrix as accurately as the large.

use alloc::vec::Vec;

use core_mat::kernels::mirror_lower;
use core_mat::profile::phase;
use core_mat::{Mat, MatRef, Real, Scalar, precompiled};

use super::options::SymmetricEigen;
use super::pencil::Pencil;
use crate::door::error::{Error, Result};
use crate::door::input::{
    Triangle, check_argument, check_shape, check_symmetric, order_of, unit_of,
};
use crate::door::memory::{buffer, copy, matrix};
use crate::door::output::{Factors, fix_column_signs, sort_descending};
use crate::door::select::{Part, Select};
use crate::factor::cholesky::{self, shifted::check_margin};
use crate::factor::products::product;
use crate::factor::triangular::Triangular;
use crate::jacobi::two_sided;

/// One refinement is usual. Each reaches values ε² times smaller, so these span the whole range.
const MOST_REFINEMENTS: usize = 24;

/// A·X = B·X·diag(values), with Xᴴ·B·X = I.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GeneralizedEigen<T: Scalar = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T::Real>,
    /// X: the eigenvectors, as columns. The largest entry of each is real and positive.
    pub vectors: Mat<T>,
}

/// Solves A·x = λ·B·x for a symmetric A and a positive definite B, or Hermitian ones.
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
pub fn generalized_eigen<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<GeneralizedEigen<T>, Error> {
    GeneralizedEigen::options().compute(a, b)
}

/// The settings of a generalized eigenproblem, from [`GeneralizedEigen::options`].
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct GeneralizedOptions {
    part: Part,
}

impl GeneralizedEigen {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// use decomp::{GeneralizedEigen, Select};
    ///
    /// let (stiffness, mass) = ([[6.0, -2.0], [-2.0, 4.0]], [[2.0, 0.0], [0.0, 1.0_f64]]);
    /// let lowest = GeneralizedEigen::options().select(Select::Smallest(1)).compute(&stiffness, &mass)?;
    /// assert!((lowest.values[0] - 2.0).abs() < 1e-14 && lowest.vectors.shape() == (2, 1));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> GeneralizedOptions {
        GeneralizedOptions::default()
    }
}

impl GeneralizedOptions {
    /// Asks for only a part of the values, and their vectors. They are as accurate as with all of them.
    pub fn select(self, select: Select) -> Self {
        Self {
            part: select.into(),
        }
    }

    /// [`generalized_eigen`] with these settings.
    ///
    /// # Errors
    /// As for that, and if the selection asks for more values than there are, or is reversed.
    #[doc(alias = "dsygvx")]
    pub fn compute<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
    ) -> Result<GeneralizedEigen<T>, Error> {
        let (a, b, part) = (a.into(), b.into(), self.part);
        precompiled!(Scalar: solve(a: MatRef<'a, T>, b: MatRef<'a, T>, part: Part) -> Result<GeneralizedEigen<T>>)
    }
}

fn solve<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>, part: Part) -> Result<GeneralizedEigen<T>> {
    let n = check_arguments(a, b)?;
    let places = part.places(n)?;
    if n == 0 {
        let (values, vectors) = (Vec::new(), matrix(0, 0)?);
        return Ok(GeneralizedEigen { values, vectors });
    }
    let pencil = Pencil::new(a, b)?;
    let l = root(&pencil.b.m)?;
    let c = reduce(copy(pencil.a.m.view())?, &l);
    let part = match part {
        Part::Between(low, high) => {
            Part::Between(pencil.balanced_value(low), pencil.balanced_value(high))
        }
        _ => part,
    };
    let mut some = None;
    if places != Some(0..n) {
        some = part_alone(&pencil, (&c, &l), part)?;
    }
    let mut found = match some {
        Some(found) => found,
        None => {
            let all = by_reduction((&c, &l), Select::All)?;
            drop((c, l));
            cut(corrected(&pencil, all)?, part)?
        }
    };
    pencil.unbalance(&mut found.values, &mut found.vectors)?;
    fix_column_signs(found.vectors.view_mut());
    Ok(found)
}

/// A part of the pairs, if C is accurate enough for them. Refinement would need all the others.
fn part_alone<T: Scalar>(
    pencil: &Pencil<T>,
    (c, l): (&Mat<T>, &Mat<T>),
    part: Part,
) -> Result<Option<GeneralizedEigen<T>>> {
    let select = match part {
        Part::All => Select::All,
        Part::Last(count) => Select::Smallest(count),
        Part::Places(start, end) => Select::Indices(start..end),
        Part::Between(low, high) => Select::Between(low, high),
    };
    let found = by_reduction((c, l), select)?;
    let (values, x, slack) = (&found.values[..], &found.vectors, T::Real::from_usize(8));
    // No value of C is off by much more than this, so none that is wanted can have been missed.
    let size = Real::max(
        c.norm_max(),
        c.norm_1() / T::Real::from_usize(c.ncols()).sqrt(),
    );
    let error = size * T::Real::EPSILON / slack;
    let is_right = match part {
        Part::Between(low, high) if values.is_empty() => {
            error.to_f64() <= low.abs().min(high.abs()) * T::Real::EPSILON.to_f64()
        }
        _ => pencil.tolerates(values, x, error)? && pencil.accepts(values, x, slack)?,
    };
    Ok(is_right.then_some(found))
}

fn cut<T: Scalar>(mut all: GeneralizedEigen<T>, part: Part) -> Result<GeneralizedEigen<T>> {
    let places = part.among(all.values.len(), |k| all.values[k])?;
    if places.len() < all.values.len() {
        all.vectors = copy(all.vectors.cols(places.clone()))?;
        all.values.truncate(places.end);
        all.values.drain(..places.start);
    }
    Ok(all)
}

/// Refines all the pairs until they pass their check.
fn corrected<T: Scalar>(
    pencil: &Pencil<T>,
    mut found: GeneralizedEigen<T>,
) -> Result<GeneralizedEigen<T>> {
    for refinements in 0..MOST_REFINEMENTS {
        // What two refinements have not removed is not held to the closer bound.
        let slack = T::Real::from_usize(if refinements < 2 { 8 } else { 32 });
        if pencil.accepts(&found.values, &found.vectors, slack)? {
            return Ok(found);
        }
        found = phase("refine", || refine(pencil, found)).map_err(|error| match error {
            Error::OutOfMemory => error,
            _ => Error::Inaccurate,
        })?;
    }
    Err(Error::Inaccurate)
}

/// Returns the order.
fn check_arguments<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<usize> {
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
fn by_reduction<T: Scalar>(
    (c, l): (&Mat<T>, &Mat<T>),
    select: Select,
) -> Result<GeneralizedEigen<T>> {
    let lower = SymmetricEigen::options().triangle(Triangle::Lower);
    let found = lower
        .select(select)
        .compute(c)
        .map_err(|error| match error {
            Error::NotFinite { .. } => Error::Overflow,
            error => error,
        })?;
    let (values, mut vectors) = (found.values, found.vectors);
    Triangular::lower(l.view())
        .adjoint()
        .solve(vectors.view_mut());
    Ok(GeneralizedEigen { values, vectors })
}

/// Better pairs, from those of the pencil (XᴴAX, XᴴBX).
fn refine<T: Scalar>(
    pencil: &Pencil<T>,
    rough: GeneralizedEigen<T>,
) -> Result<GeneralizedEigen<T>> {
    let (mut values, mut x) = (rough.values, rough.vectors);
    let n = values.len();
    // L⁻ᴴ adds to each vector a little of the earlier ones, so the small values go first.
    values.iter_mut().for_each(|value| *value = -value.abs());
    sort(&mut values, &mut x)?;
    let in_basis = |m: &Mat<T>| product(x.adjoint(), product(m.view(), x.view())?.view());
    let l = root(&in_basis(&pencil.b.m)?)?;
    let (mut c, mut y) = (reduce(in_basis(&pencil.a.m)?, &l), matrix(n, n)?);

    mirror_lower(c.view_mut());
    y.view_mut().set_identity();
    two_sided::diagonalize(c.view_mut(), Some(y.view_mut()))?;
    (0..n).for_each(|k| values[k] = c[(k, k)].re());
    Triangular::lower(l.view()).adjoint().solve(y.view_mut());
    let mut vectors = product(x.view(), y.view())?;
    sort(&mut values, &mut vectors)?;
    Ok(GeneralizedEigen { values, vectors })
}

fn sort<T: Scalar>(values: &mut [T::Real], vectors: &mut Mat<T>) -> Result {
    let (n, vectors) = (
        values.len(),
        Factors::right(vectors.view_mut().into_parts()),
    );
    let mut memory = buffer::<T>(core_mat::scratch::total(&[core_mat::scratch::vector_len(
        n,
    )]))?;
    sort_descending(values, vectors, memory.scratch().indices(n));
    Ok(())
}

/// L⁻¹·A·L⁻ᴴ.
fn reduce<T: Scalar>(mut a: Mat<T>, l: &Mat<T>) -> Mat<T> {
    Triangular::lower(l.view()).solve(a.view_mut());
    Triangular::lower(l.view())
        .adjoint()
        .solve_right(a.view_mut());
    a
}

/// L, unless B is singular or indefinite as far as rounding lets one tell.
fn root<T: Scalar<Real = R>, R: Real>(b: &Mat<T>) -> Result<Mat<T>> {
    // Rounding changes xᴴBx by a few ε times Σ bₖₖ·xₖ², so a form that is no larger could as well have
    // been zero. A pivot alone does not show this.
    check_margin(b.view(), &|k| {
        (R::from_usize(4) + R::from_usize(k).sqrt()) * R::EPSILON * b[(k, k)].re()
    })?;
    let mut l = copy(b.view())?;
    cholesky::factor(l.view_mut())?;
    Ok(l)
}
