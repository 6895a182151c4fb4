//! Divide and conquer: the fastest solver when many values are close together.
//!
//! Cut a tridiagonal or bidiagonal matrix in two and solve the halves. In the basis of their
//! vectors, the whole matrix is diagonal but for one row or one outer product:
//!
//! ```text
//! tridiagonal:  D + ρ·z·zᵀ          bidiagonal:  z z z z
//!                                                · d · ·
//!                                                · · d ·
//!                                                · · · d
//! ```
//!
//! The values of either are the roots of one *secular equation*, its vectors have a closed form,
//! and changing basis back is a matrix product (Cuppen; Gu and Eisenstat). That is at most ⁴⁄₃n³
//! flops for each set of vectors, and often far fewer, because many values *deflate*: they are
//! already right. For values alone, only the first and last row of the vectors are kept, since
//! they are all that z is made of, and the cost is O(n²).
//!
//! Values are accurate to a few ε of the largest in their own block, if the matrix is block diagonal
//! in some order. If its rows differ much in size, QR iteration keeps more of the small values, so
//! that takes over where it costs little: for values alone, and for small matrices.
//!
//! The functions here work in a workspace that the caller can reuse. Unlike the other solvers
//! they also allocate temporaries, of up to about n² numbers.

use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use super::{eigen, svd};
use crate::condensed::divide_conquer::{Problem, solve};
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::door::output::Factors;

/// The scratch that [`svd_into`] needs for a matrix of this shape.
pub const fn svd_scratch_len(rows: usize, cols: usize) -> usize {
    svd::scratch_len(rows, cols, 0)
}

/// The scratch that [`eigen_into`] needs for a matrix of order `n`.
pub const fn eigen_scratch_len(n: usize) -> usize {
    eigen::scratch_len(n, 0)
}

/// A = U·diag(s)·Vᵀ, with the arguments and errors of [`golub_kahan::svd_into`](crate::golub_kahan::svd_into).
#[doc(alias = "dgesdd")]
pub fn svd_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    u: MatMut<'_, T>,
    s: &mut [T::Real],
    v: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve_svd(a.into(), s, Factors::both(u, v), scratch)
}

/// A = Z·diag(values)·Zᵀ, with the arguments and errors of [`implicit_qr::eigen_into`](crate::implicit_qr::eigen_into).
#[doc(alias = "dsyevd")]
pub fn eigen_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    values: &mut [T::Real],
    vectors: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve_eigen(a.into(), triangle, values, Some(vectors), scratch)
}

pub(crate) fn solve_svd<T: Scalar>(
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
        let needed = svd_scratch_len(a.nrows(), a.ncols());
        let Some(mut svd) = svd::Problem::check(a, s, factors, (scratch, needed))? else {
            return Ok(());
        };
        let mut reduced = svd::Reduction::of(&mut svd)?; // A = Q·B·Pᵀ
        let is_graded = reduced.is_graded();
        reduced.solve(&mut svd, |b, factors, _| {
            solve(Problem::Singular, (b.d, b.e), is_graded, factors)
        })?; // B = U·Σ·Vᵀ
        phase("back-transform", || reduced.back_transform(&mut svd));
        svd.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, s: &'a mut [T::Real], factors: Factors<'a, T>, scratch: &'a mut [T]) -> Result)
}

pub(crate) fn solve_eigen<T: Scalar>(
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
        let needed = eigen_scratch_len(a.nrows());
        let Some((mut eigen, a)) =
            eigen::Problem::check((a, triangle), values, vectors, (scratch, needed))?
        else {
            return Ok(());
        };
        let mut reduced = eigen::Reduction::of(a, count, &mut eigen.scratch)?; // A = Q·T·Qᵀ
        let is_graded = reduced.is_graded();
        reduced.solve(&mut eigen, |t, z, _| {
            solve(Problem::Eigen, (t.d, t.e), is_graded, z)
        })?; // T = Z·Λ·Zᵀ
        phase("back-transform", || {
            reduced.back_transform(eigen.factors.reborrow().v)
        });
        eigen.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle, values: &'a mut [T::Real], vectors: Option<MatMut<'a, T>>, scratch: &'a mut [T]) -> Result)
}
