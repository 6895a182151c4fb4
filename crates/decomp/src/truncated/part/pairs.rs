//! Refining eigenpairs until small values are accurate beside themselves.
//!
//! The factors are those of a matrix within about ε·‖A‖ of A, and the values that the search finds are
//! no better than that. But the error of a Rayleigh quotient xᴴAx/xᴴMx is of *second* order in that
//! of x, provided that A·x is summed without cancellation. So the values are taken afresh from XᴴAX,
//! by precise products and Jacobi's method.
//!
//! If that is not enough, x − (A − σ·M)⁻¹·(A·x − λ·M·x) is a step of inverse iteration in which the
//! errors of the factors touch only the small residual. It also clears x of what M does not see.

use alloc::vec::Vec;

use core_mat::kernels::{multiply_add, norm};
use core_mat::{Mat, MatRef, Real, Scalar};

use super::inverse::Inverse;
use super::mass::Mass;
use super::shifted::{Job, Rough};
use crate::auto::eigen::options::EigenMethod;
use crate::door::error::{Error, Result};
use crate::door::memory::{copy, listed, matrix};
use crate::factor::cholesky;
use crate::factor::products::{inner_products, multiply_in_place, product};
use crate::factor::triangular::Triangular;
use crate::truncated::basis::residuals;
use crate::truncated::eigen::lower;
use crate::truncated::precise;
use crate::truncated::results::{TruncatedEigen, TruncatedMethod};
use crate::truncated::source::Source;

/// One correction is enough, unless the matrix is nearly singular to working precision.
pub(super) const MOST_CORRECTIONS: usize = 8;

/// A·x = λ·M·x, and how closely it is to be met.
#[derive(Clone, Copy)]
pub(super) struct Equation<'a, T: Scalar> {
    pub a: Source<'a, T>,
    pub mass: Option<&'a Mass<'a, T>>,
    /// A lower bound on ‖A‖₂.
    pub norm: f64,
    pub tolerance: f64,
}

/// Vectors X with XᴴMX = I, and their values.
struct Pairs<T: Scalar> {
    values: Vec<T::Real>,
    x: Mat<T>,
    /// M·X, if there is a mass.
    weighted: Option<Mat<T>>,
    /// A·X − M·X·Λ, and the lengths of its columns.
    errors: Mat<T>,
    residuals: Vec<T::Real>,
}

impl<T: Scalar> Equation<'_, T> {
    /// The best pairs in the span of `v`, and whether they meet the tolerance. The largest magnitude of a
    /// value is `spread`.
    pub fn finish(self, v: MatRef<'_, T>, spread: f64) -> Result<(TruncatedEigen<T>, bool)> {
        let (pairs, _) = self.measure(copy(v)?, (&[], &|_, _| false))?;
        let is_met = self.is_met(&pairs, spread);
        Ok((pairs.into_result(), is_met))
    }

    /// The same for the result of a shifted search, which it corrects as often as it needs to.
    pub fn refine(
        self,
        job: Job<'_, T>,
        rough: Rough<T>,
        inverse: &Inverse<'_, T>,
    ) -> Result<(TruncatedEigen<T>, bool)> {
        let (mut x, mut old) = (rough.vectors, listed(rough.values.iter().copied())?);
        let found = listed(old.iter().map(|&value| T::Real::from_f64(value)))?;
        let (mut corrections, mut best) = (0, None);
        let (pairs, is_met) = loop {
            // A trace of a very stiff direction, or of one with no mass, spoils a Rayleigh quotient. Until
            // that is gone the search's values are better, as are those of a caller's inverse always.
            let is_spoilt = |j: usize, quotient: f64| {
                let (value, axis) = (found[j].to_f64(), job.axis);
                let allowed = Real::max((value - inverse.shift).abs() / 8.0, axis.resolution);
                self.a.sparse().is_none()
                    || (rough.is_converged && corrections < 3 && (quotient - value).abs() > allowed)
            };
            let (pairs, are_quotients) = match (self.measure(x, (&found, &is_spoilt)), best.take())
            {
                (Ok((pairs, _)), Some(best)) if !self.is_met(&pairs, 0.0) => break (best, true),
                (Err(Error::Inaccurate), Some(best)) => break (best, true),
                (outcome, _) => outcome?,
            };
            let is_met = self.is_met(&pairs, 0.0);
            let is_settled = match are_quotients {
                true => job.is_settled(&old, &pairs.values, inverse.shift, corrections == 0),
                false => self.a.sparse().is_none(),
            };
            if (is_met && is_settled) || corrections == MOST_CORRECTIONS || !rough.is_converged {
                break (pairs, is_met);
            }
            job.options.monitor.report("refine", corrections, None)?;
            old = listed(pairs.values.iter().map(|value| value.to_f64()))?;
            (x, corrections) = (pairs.corrected(inverse)?, corrections + 1);
            best = is_met.then_some(pairs);
        };
        if rough.is_converged && job.has_strayed(&rough.values, &pairs.values, inverse.shift) {
            return Err(Error::Inaccurate);
        }
        let mut result = pairs.into_result();
        (result.method, result.iterations) = (TruncatedMethod::ShiftInvert, rough.iterations);
        result.is_certified = rough.is_certified;
        Ok((result, is_met && rough.is_converged))
    }

    /// About the size of the largest values.
    pub fn ratio(self) -> f64 {
        let masses = self.mass.map_or(1.0, |mass| mass.norm);
        Some(self.norm / masses)
            .filter(|ratio| ratio.is_normal())
            .unwrap_or(1.0)
    }

    /// Turns nearly orthonormal vectors into the Ritz vectors of their span, and says that it did. But if the
    /// Rayleigh quotient of one `is_spoilt`, it only makes them orthonormal, and gives them the `known` values.
    fn measure(
        self,
        mut x: Mat<T>,
        (known, is_spoilt): (&[T::Real], &dyn Fn(usize, f64) -> bool),
    ) -> Result<(Pairs<T>, bool)> {
        let mut weighted = (self
            .mass
            .map(|mass| precise::product(mass.source, x.view())))
        .transpose()?;
        let mut errors = precise::product(self.a, x.view())?;
        let mut turn = inverse_root(inner_products(
            x.view(),
            weighted.as_ref().unwrap_or(&x).view(),
        )?)?;
        let h = product(inner_products(x.view(), errors.view())?.view(), turn.view())?;
        let h = inner_products(turn.view(), h.view())?;
        let are_quotients = !(0..h.ncols()).any(|j| is_spoilt(j, h[(j, j)].re().to_f64()));
        let values = if are_quotients {
            let jacobi = lower().method(EigenMethod::Jacobi);
            let ritz = jacobi.compute(&h).map_err(inaccurate)?;
            turn = product(turn.view(), ritz.vectors.view())?;
            ritz.values
        } else {
            listed(known.iter().copied())?
        };
        for block in [&mut x, &mut errors].into_iter().chain(&mut weighted) {
            multiply_in_place(block.view_mut(), turn.view())?;
        }
        let residuals = residuals(&mut errors, weighted.as_ref().unwrap_or(&x).view(), &values)?;
        Ok((
            Pairs {
                values,
                x,
                weighted,
                errors,
                residuals,
            },
            are_quotients,
        ))
    }

    fn is_met(self, pairs: &Pairs<T>, spread: f64) -> bool {
        (0..pairs.values.len()).all(|j| {
            let value = Real::max(spread, pairs.values[j].to_f64().abs());
            let size = self.mass.map_or(Real::max(self.norm, value), |mass| {
                (self.norm + value * mass.norm) * norm(pairs.x.col(j)).to_f64()
            });
            pairs.residuals[j].to_f64() <= self.tolerance * size
        })
    }
}

impl<T: Scalar> Pairs<T> {
    /// The vectors after a step of inverse iteration. The step leaves out its part within their span,
    /// which a nearly singular matrix magnifies.
    fn corrected(&self, inverse: &Inverse<'_, T>) -> Result<Mat<T>> {
        let mut step = matrix(self.x.nrows(), self.x.ncols())?;
        inverse.apply(step.view_mut(), self.errors.view())?;
        let within = inner_products(
            self.weighted.as_ref().unwrap_or(&self.x).view(),
            step.view(),
        )?;
        multiply_add(step.view_mut(), -T::ONE, self.x.view(), within.view());
        (step.iter_mut().zip(&self.x)).for_each(|(step, &x)| *step = x - *step);
        Ok(step)
    }

    fn into_result(self) -> TruncatedEigen<T> {
        TruncatedEigen {
            values: self.values,
            vectors: self.x,
            residuals: self.residuals,
            method: TruncatedMethod::Auto,
            iterations: 0,
            is_certified: false,
        }
    }
}

/// A small problem that cannot be solved came from vectors that have gone wrong.
#[inline]
pub(super) fn inaccurate(error: Error) -> Error {
    match error {
        Error::OutOfMemory | Error::Cancelled => error,
        _ => Error::Inaccurate,
    }
}

/// L⁻ᴴ, for the Gram matrix L·Lᴴ of some vectors. It makes them orthonormal, unless they are so
/// nearly dependent that it is large.
fn inverse_root<T: Scalar>(mut gram: Mat<T>) -> Result<Mat<T>> {
    let lengths = listed((0..gram.nrows()).map(|i| gram[(i, i)].re().sqrt()))?;
    cholesky::factor(gram.view_mut()).map_err(inaccurate)?;
    let mut inverse = matrix(gram.nrows(), gram.nrows())?;
    inverse.view_mut().set_identity();
    Triangular::lower(gram.view())
        .adjoint()
        .solve(inverse.view_mut());
    let is_moderate =
        |(i, &length): (usize, &T::Real)| (inverse.rows(i..=i).norm_max() * length).to_f64() <= 4.0;
    let is_accurate = lengths.iter().enumerate().all(is_moderate);
    is_accurate.then_some(inverse).ok_or(Error::Inaccurate)
}
