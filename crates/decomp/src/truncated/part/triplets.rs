//! Left vectors for small singular values, and refining the triplets.
//!
//! The search finds V. But u = A·v/σ magnifies the errors of v by ‖A‖/σ, so r = Aᴴu − σ·v is large. The
//! correction d = (AᴴA − shift)⁻¹·r mends both vectors: v − σ·d is a step of inverse iteration, and
//! u − A·d follows it with no division. The same step takes a random u into the null space of Aᴴ,
//! which is what a zero value needs. The values come from UᴴAV, by precise products.

use core_mat::kernels::{add_scaled, multiply_add, scale};
use core_mat::{Mat, MatRef, Real, Scalar};

use super::inverse::Inverse;
use super::pairs::MOST_CORRECTIONS;
use super::shifted::{Job, Rough};
use crate::auto::svd::options::{Svd, SvdMethod};
use crate::door::error::Result;
use crate::door::memory::{listed, matrix};
use crate::factor::products::{inner_products, multiply_in_place};
use crate::factor::qr::owned::qr;
use crate::truncated::basis::{Random, residuals};
use crate::truncated::precise;
use crate::truncated::results::{TruncatedMethod, TruncatedSvd};
use crate::truncated::source::Source;

/// A tall A, and the residual that is allowed.
#[derive(Clone, Copy)]
pub(super) struct Triplets<'a, T: Scalar> {
    pub a: Source<'a, T>,
    /// Aᴴ, if A is sparse.
    pub adjoint: Option<Source<'a, T>>,
    pub allowed: f64,
}

impl<T: Scalar> Triplets<'_, T> {
    /// The triplets for the result of a shifted search, and whether they meet the tolerance.
    pub fn refine(
        self,
        job: Job<'_, T>,
        rough: Rough<T>,
        inverse: &Inverse<'_, T>,
    ) -> Result<(TruncatedSvd<T>, bool)> {
        let (mut v, mut old, mut corrections) =
            (rough.vectors, listed(rough.values.iter().copied())?, 0);
        let mut u = qr(&precise::product(self.a, v.view())?)?.q;
        loop {
            let mut left = precise::product(self.a, v.view())?;
            let jacobi = Svd::options().method(SvdMethod::Jacobi);
            let Svd {
                u: turn_u,
                s,
                v: turn_v,
                ..
            } = jacobi.compute(&inner_products(u.view(), left.view())?)?;
            for (block, turn) in [(&mut u, &turn_u), (&mut v, &turn_v), (&mut left, &turn_v)] {
                multiply_in_place(block.view_mut(), turn.view())?;
            }
            let (mut right, mut lengths) = self.right_errors(u.view(), v.view(), &s)?;
            let others = residuals(&mut left, u.view(), &s)?;
            (lengths.iter_mut().zip(others))
                .for_each(|(length, other)| *length = Real::max(*length, other));

            let is_short = |length: &T::Real| length.to_f64() <= self.allowed;
            let is_met = lengths.iter().all(is_short);
            let is_settled =
                self.adjoint.is_none() || job.is_settled(&old, &s, inverse.shift, corrections == 0);
            if (is_met && is_settled) || corrections == MOST_CORRECTIONS || !rough.is_converged {
                let is_met = is_met && !job.has_strayed(&rough.values, &s, inverse.shift);
                let found = TruncatedSvd {
                    u,
                    s,
                    v,
                    residuals: lengths,
                    method: TruncatedMethod::ShiftInvert,
                    iterations: rough.iterations,
                    is_certified: rough.is_certified,
                };
                return Ok((found, is_met && rough.is_converged));
            }
            job.options.monitor.report("refine", corrections, None)?;

            // If A·v was only rounding error, u is in the range of A, and the step would leave nothing.
            let is_void = |&j: &usize| {
                corrections == 0 && 2.0 * s[j].to_f64() <= self.allowed && !is_short(&lengths[j])
            };
            if (0..s.len()).any(|j| is_void(&j)) {
                let mut random = Random::new(job.options.seed);
                (0..s.len())
                    .filter(is_void)
                    .for_each(|j| random.add_to(u.col_mut(j), 1.0));
                right = self.right_errors(u.view(), v.view(), &s)?.0;
            }
            let step = correction(inverse, job.axis.alpha.unwrap_or(1.0), v.view(), right)?;
            let image = precise::product(self.a, step.view())?;
            add_scaled(u.as_mut_slice(), -T::ONE, image.as_slice());
            (0..s.len()).for_each(|j| add_scaled(v.col_mut(j), T::from_real(-s[j]), step.col(j)));
            (u, v) = (qr(&u)?.q, qr(&v)?.q);
            (old, corrections) = (listed(s.iter().map(|s| s.to_f64()))?, corrections + 1);
        }
    }

    /// Aᴴ·U − V·diag(s), and the lengths of its columns.
    fn right_errors(
        self,
        u: MatRef<'_, T>,
        v: MatRef<'_, T>,
        s: &[T::Real],
    ) -> Result<(Mat<T>, alloc::vec::Vec<T::Real>)> {
        let mut errors = match self.adjoint {
            Some(adjoint) => precise::product(adjoint, u)?,
            None => self.a.adjoint_times(u)?,
        };
        residuals(&mut errors, v, s).map(|lengths| (errors, lengths))
    }
}

/// (AᴴA − shift)⁻¹ times the `errors`, outside the span of `v`. The inverse is α times that.
fn correction<T: Scalar>(
    inverse: &Inverse<'_, T>,
    alpha: f64,
    v: MatRef<'_, T>,
    mut errors: Mat<T>,
) -> Result<Mat<T>> {
    let clear = |x: &mut Mat<T>| {
        let within = inner_products(v, x.view())?;
        multiply_add(x.view_mut(), -T::ONE, v, within.view());
        Result::<()>::Ok(())
    };
    let mut step = matrix(v.nrows(), v.ncols())?;
    clear(&mut errors)?;
    inverse.apply(step.view_mut(), errors.view())?;
    clear(&mut step)?;
    scale(
        T::parts_mut(step.as_mut_slice()),
        T::Real::from_f64(1.0 / alpha),
    );
    Ok(step)
}
