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

use core_mat::kernels::{add_scaled, multiply_add, norm};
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
        let pairs = self.measure(copy(v)?, None)?;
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
        let (mut x, mut old) = (rough.vectors, rough.values);
        let found = listed(old.iter().map(|&value| T::Real::from_f64(value)))?;
        // The caller's inverse knows small values better than plain products do.
        let known = self.a.sparse().is_none().then_some(&found[..]);
        if self.mass.is_some() {
            x = self.measure(x, Some(&found))?.corrected(inverse)?;
        }
        let mut corrections = 0;
        loop {
            let pairs = self.measure(x, known)?;
            let is_met = self.is_met(&pairs, 0.0);
            let is_settled = known.is_some()
                || job.is_settled(&old, &pairs.values, inverse.shift, corrections == 0);
            if (is_met && is_settled) || corrections == MOST_CORRECTIONS || !rough.is_converged {
                let mut result = pairs.into_result();
                (result.method, result.iterations) =
                    (TruncatedMethod::ShiftInvert, rough.iterations);
                result.is_certified = rough.is_certified;
                return Ok((result, is_met && rough.is_converged));
            }
            job.options.monitor.report("refine", corrections, None)?;
            old = listed(pairs.values.iter().map(|value| value.to_f64()))?;
            (x, corrections) = (pairs.corrected(inverse)?, corrections + 1);
        }
    }

    /// Makes nearly orthonormal vectors quite so, and unless their values are `known`, turns them into
    /// the Ritz vectors of their span.
    fn measure(self, mut x: Mat<T>, known: Option<&[T::Real]>) -> Result<Pairs<T>> {
        let mut weighted = (self
            .mass
            .map(|mass| precise::product(mass.source, x.view())))
        .transpose()?;
        let mut errors = precise::product(self.a, x.view())?;
        let mut turn = inverse_root(inner_products(
            x.view(),
            weighted.as_ref().unwrap_or(&x).view(),
        )?)?;
        let values = match known {
            Some(values) => listed(values.iter().copied())?,
            None => {
                let h = product(inner_products(x.view(), errors.view())?.view(), turn.view())?;
                let h = inner_products(turn.view(), h.view())?;
                let ritz = lower().method(EigenMethod::Jacobi).compute(&h)?;
                turn = product(turn.view(), ritz.vectors.view())?;
                ritz.values
            }
        };
        for block in [&mut x, &mut errors].into_iter().chain(&mut weighted) {
            multiply_in_place(block.view_mut(), turn.view())?;
        }
        let residuals = residuals(&mut errors, weighted.as_ref().unwrap_or(&x).view(), &values)?;
        Ok(Pairs {
            values,
            x,
            weighted,
            errors,
            residuals,
        })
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
    fn corrected(mut self, inverse: &Inverse<'_, T>) -> Result<Mat<T>> {
        let mut step = matrix(self.x.nrows(), self.x.ncols())?;
        inverse.apply(step.view_mut(), self.errors.view())?;
        let within = inner_products(
            self.weighted.as_ref().unwrap_or(&self.x).view(),
            step.view(),
        )?;
        multiply_add(step.view_mut(), -T::ONE, self.x.view(), within.view());
        add_scaled(self.x.as_mut_slice(), -T::ONE, step.as_slice());
        Ok(self.x)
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

/// L⁻ᴴ, for the Gram matrix L·Lᴴ of some vectors. It makes them orthonormal.
fn inverse_root<T: Scalar>(mut gram: Mat<T>) -> Result<Mat<T>> {
    cholesky::factor(gram.view_mut()).map_err(|_| Error::Inaccurate)?;
    let mut inverse = matrix(gram.nrows(), gram.nrows())?;
    inverse.view_mut().set_identity();
    gram.view_mut().conjugate();
    Triangular::lower(gram.view()).t().solve(inverse.view_mut());
    Ok(inverse)
}
