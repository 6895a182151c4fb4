//! Symmetric eigenvalues by implicit QR iteration, in memory that the caller lends.
//!
//! It reduces A to a tridiagonal matrix, and iterates on that with
//! [`Tridiagonal::step`](crate::Tridiagonal::step). It is the smallest eigen solver.
//! Values are accurate to a few ε of the largest in magnitude, or of the largest in their own block
//! if A is block diagonal in some order of its rows.
//!
//! ```
//! use decomp::{Triangle, core_mat::MatMut, implicit_qr};
//!
//! let a = [[2.0, 1.0], [1.0, 2.0_f32]];
//! let (mut values, mut vectors) = ([0.0; 2], [0.0; 4]);
//! let mut scratch = [0.0; implicit_qr::scratch_len(2)];
//! let z = MatMut::from_col_major(&mut vectors, 2, 2);
//! implicit_qr::eigen_into(&a, Triangle::Both, &mut values, z, &mut scratch)?;
//! assert!((values[0] - 3.0).abs() < 1e-6 && (values[1] - 1.0).abs() < 1e-6);
//! # Ok::<(), decomp::Error>(())
//! ```

use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use super::eigen;
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::transform::log::log_len;

/// The scratch that [`eigen_into`] and [`values_into`] need for a matrix of order `n`.
pub const fn scratch_len(n: usize) -> usize {
    eigen::scratch_len(n, log_len(n))
}

/// A = Z·diag(values)·Zᵀ, for a symmetric n×n matrix A. Z goes to the n×n `vectors`.
///
/// # Errors
/// If A is not symmetric, an entry is not finite, a value overflows, a shape is wrong, or the
/// scratch is too short.
#[doc(alias = "dsyev")]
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
        let count = vectors.as_ref().map_or(0, MatMut::ncols);
        let needed = scratch_len(a.nrows());
        let Some((mut eigen, a)) =
            eigen::Problem::check((a, triangle), values, vectors, (scratch, needed))?
        else {
            return Ok(());
        };
        let mut reduced = eigen::Reduction::of(a, count, &mut eigen.scratch)?; // A = Q·T·Qᵀ
        reduced.solve(&mut eigen, |mut t, z, scratch| t.diagonalize(z.v, scratch))?; // T = Z·Λ·Zᵀ
        phase("back-transform", || {
            reduced.back_transform(eigen.factors.reborrow().v)
        });
        eigen.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle, values: &'a mut [T::Real], vectors: Option<MatMut<'a, T>>, scratch: &'a mut [T]) -> Result)
}
