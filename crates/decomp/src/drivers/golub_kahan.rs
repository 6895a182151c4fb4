//! The Golub-Kahan SVD, in memory that the caller lends.
//!
//! It reduces A to a bidiagonal matrix, after a QR factorization if A is tall, and iterates on
//! that with [`Bidiagonal::step`](crate::Bidiagonal::step). It is the smallest solver.
//! Values are accurate to a few ε of the largest; of the largest in their own block, if A is block
//! diagonal in some order of its rows and columns; and of themselves, if A is upper bidiagonal.
//!
//! ```
//! use decomp::{core_mat::MatMut, golub_kahan};
//!
//! let a = [[3.0, 0.0], [4.0, 5.0], [0.0, 0.0_f32]];
//! let (mut u, mut s, mut v) = ([0.0; 6], [0.0; 2], [0.0; 4]);
//! let mut scratch = [0.0; golub_kahan::scratch_len(3, 2)];
//! let u_view = MatMut::from_col_major(&mut u, 3, 2);
//! let v_view = MatMut::from_col_major(&mut v, 2, 2);
//! golub_kahan::svd_into(&a, u_view, &mut s, v_view, &mut scratch)?;
//! assert!((s[0] * s[1] - 15.0).abs() < 1e-5);
//! # Ok::<(), decomp::Error>(())
//! ```

use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use super::svd;
use crate::condensed::bidiagonal::iteration_len;
use crate::door::error::{Error, Result};
use crate::door::input::sides;
use crate::door::output::Factors;

/// The scratch that [`svd_into`] and [`values_into`] need for a matrix of this shape.
pub const fn scratch_len(rows: usize, cols: usize) -> usize {
    svd::scratch_len(rows, cols, iteration_len(sides(rows, cols).1))
}

/// A = U·diag(s)·Vᵀ, for an m×n matrix A.
///
/// With k = min(m, n), `s` has k entries, `u` is m×k or m×m, and `v` is n×k or n×n.
///
/// # Errors
/// If an entry is not finite, σ₁ overflows, a shape is wrong, or the scratch is too short.
#[doc(alias = "dgesvd")]
pub fn svd_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    u: MatMut<'_, T>,
    s: &mut [T::Real],
    v: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::both(u, v), scratch)
}

/// The singular values alone, with the arguments and errors of [`svd_into`].
pub fn values_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    s: &mut [T::Real],
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::NONE, scratch)
}

pub(crate) fn solve<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
    scratch: &mut [T],
) -> Result {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        s: &mut [T::Real],
        factors: Factors<'_, T>,
        scratch: &mut [T],
    ) -> Result {
        let needed = scratch_len(a.nrows(), a.ncols());
        let Some(mut svd) = svd::Problem::check(a, s, factors, (scratch, needed))? else {
            return Ok(());
        };
        // A = Q·B·Pᵀ
        let mut reduced = svd::Reduction::of(&mut svd)?;
        // B = Û·Σ·V̂ᵀ
        reduced.solve(&mut svd, |mut b, factors, scratch| {
            b.diagonalize(factors, scratch)
        })?;
        // U = Q·Û and V = P·V̂
        phase("back-transform", || reduced.back_transform(&mut svd));
        svd.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, s: &'a mut [T::Real], factors: Factors<'a, T>, scratch: &'a mut [T]) -> Result)
}
