//! Choosing an eigen solver, and finding the memory for it.

use core_mat::{MatMut, MatRef, Scalar, precompiled};

use super::options::EigenMethod;
use crate::door::error::{Result, first_that_converges};
use crate::door::input::Triangle;
use crate::door::memory::buffer;
use crate::drivers::inverse_iteration;
use crate::drivers::{divide_conquer, implicit_qr, two_sided_jacobi};
use crate::small::single;
use crate::tuning;

/// A matrix, and where its results go.
pub(crate) struct Job<'a, T: Scalar> {
    pub a: MatRef<'a, T>,
    pub triangle: Triangle,
    pub values: &'a mut [T::Real],
    pub vectors: Option<MatMut<'a, T>>,
}

/// Runs the solver that the caller asked for.
pub(crate) fn named<T: Scalar>(method: EigenMethod, job: Job<'_, T>) -> Result<EigenMethod> {
    let n = job.values.len();
    match method {
        EigenMethod::ImplicitQr => return iterate(job),
        EigenMethod::DivideConquer => {
            let mut scratch = buffer(divide_conquer::eigen_scratch_len(n))?;
            divide_conquer::solve_eigen(job.a, job.triangle, job.values, job.vectors, &mut scratch)?
        }
        EigenMethod::Jacobi => {
            let mut scratch = buffer(two_sided_jacobi::scratch_len(n))?;
            two_sided_jacobi::solve(job.a, job.triangle, job.values, job.vectors, &mut scratch)?
        }
        _ => return auto(job),
    }
    Ok(method)
}

/// Runs the solver that is fastest at this size, and another if that does not converge.
pub(crate) fn auto<T: Scalar>(job: Job<'_, T>) -> Result<EigenMethod> {
    fn run<T: Scalar>(mut job: Job<'_, T>) -> Result<EigenMethod> {
        let vectors = job.vectors.as_mut().map(|z| z.reborrow().into_parts());
        if !T::IS_COMPLEX && single::eigen((job.a.re(), job.triangle), job.values, vectors) {
            return Ok(EigenMethod::LaneJacobi);
        }
        let mut solvers: [fn(Job<'_, T>) -> _; 2] = [in_lanes, iterate];
        if job.values.len() < tuning::get().inverse_iteration_order {
            solvers.reverse();
        }
        first_that_converges(solvers, |solve| {
            let vectors = job.vectors.as_mut().map(MatMut::reborrow);
            solve(Job {
                values: job.values,
                vectors,
                ..job
            })
        })
    }
    precompiled!(Scalar: run(job: Job<'a, T>) -> Result<EigenMethod>)
}

fn in_lanes<T: Scalar>(job: Job<'_, T>) -> Result<EigenMethod> {
    inverse_iteration::solve_eigen((job.a, job.triangle), job.values, job.vectors).map(Into::into)
}

fn iterate<T: Scalar>(job: Job<'_, T>) -> Result<EigenMethod> {
    let mut scratch = buffer(implicit_qr::scratch_len(job.values.len()))?;
    implicit_qr::solve(job.a, job.triangle, job.values, job.vectors, &mut scratch)?;
    Ok(EigenMethod::ImplicitQr)
}
