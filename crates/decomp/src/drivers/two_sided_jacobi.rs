//! Symmetric eigenvalues by Jacobi's method, in memory that the caller lends.
//!
//! A rotation from both sides can zero any one pair of entries off the diagonal. Later rotations
//! disturb it again, but each lowers the sum of squares off the diagonal, and in the end
//! quadratically: six to fifteen [`sweep`]s over all pairs leave the eigenvalues.
//!
//! It needs no reduction and is the simplest solver, but takes ten or more times as long as the
//! others. In return, each eigenvalue of a positive definite D·C·D, with D diagonal and C well
//! conditioned, is accurate relative to itself (Demmel and Veselić).

use core_mat::kernels::mirror_lower;
use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use super::eigen;
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::jacobi::two_sided::diagonalize;
pub use crate::jacobi::two_sided::sweep;

/// The scratch that [`eigen_into`] and [`values_into`] need for a matrix of order `n`.
pub const fn scratch_len(n: usize) -> usize {
    eigen::problem_len(n, 0)
}

/// A = Z·diag(values)·Zᵀ, with the arguments and errors of [`implicit_qr::eigen_into`](crate::implicit_qr::eigen_into).
pub fn eigen_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), triangle, values, Some(vectors), scratch)
}

/// The eigenvalues alone, with the arguments and errors of [`eigen_into`].
pub fn values_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    values: &mut [T::Real],
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), triangle, values, None, scratch)
}

pub(crate) fn solve<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: Option<MatMut<'_, T>>,
    scratch: &mut [T],
) -> Result {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        triangle: Triangle,
        values: &mut [T::Real],
        vectors: Option<MatMut<'_, T>>,
        scratch: &mut [T],
    ) -> Result {
        let needed = scratch_len(a.nrows());
        let Some((mut eigen, a)) =
            eigen::Problem::check((a, triangle), values, vectors, (scratch, needed))?
        else {
            return Ok(());
        };
        let mut a = a.into_matrix();
        mirror_lower(a.reborrow());
        phase("sweeps", || {
            diagonalize(a.reborrow(), eigen.factors.reborrow().v)
        })?;
        (0..a.ncols()).for_each(|k| eigen.values[k] = a[(k, k)].re());
        eigen.sort();
        eigen.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle, values: &'a mut [T::Real], vectors: Option<MatMut<'a, T>>, scratch: &'a mut [T]) -> Result)
}
