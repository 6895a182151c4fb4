//! Least squares that allocates its result, and takes the fastest route to P.
//!
//! If AᵀA + λ = L·Lᵀ, then P = L⁻ᵀ, for half the flops of QR and all in matrix products. Its errors
//! are κ² times ε, which refinement removes while that is well below 1. P itself shows whether it is.
//! If not, P comes from an SVD of the R of A = Q·R, whose errors are only κ times ε.

use core_mat::buffer::Buffer;
use core_mat::kernels::{mirror_lower, multiply_add_lower};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch};
use core_mat::{Mat, MatMut, MatRef, Real, precompiled, tuning};

use super::system::{self, System};
use super::{LeastSquaresOptions, refine, root};
use crate::cholesky::{cholesky, invert_lower};
use crate::error::{Error, Result};
use crate::memory::{buffer, matrix};
use crate::output::Factors;
use crate::qr::tall::{Noise, cached_rows, triangular_factor};
use crate::svd::gram::sum_over_rows;
use crate::svd::{choose, options::SvdMethod};

/// The solution of A·X ≈ B, for an m×n matrix A and an m×q matrix B.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeastSquares<T: Real = f64> {
    /// n×q: one solution for each column of B. If the rank is under n, each is the shortest.
    pub x: Mat<T>,
    /// m×q: B − A·X, for X before it was rounded.
    pub residual: Mat<T>,
    /// The rank of A with its columns scaled to length 1. A ridge that is not negligible raises
    /// it to min(m, n).
    pub rank: usize,
}

impl LeastSquares {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// let fit = decomp::LeastSquares::options().ridge(2.0).compute(&[[1.0], [1.0]], &[[1.0], [3.0]])?;
    /// assert_eq!(fit.x[(0, 0)], 1.0); // (1 + 3)/(2 + λ)
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> LeastSquaresOptions {
        LeastSquaresOptions::default()
    }
}

impl LeastSquaresOptions {
    /// [`least_squares`](fn@least_squares) with these settings.
    ///
    /// # Errors
    /// As for that, and if the ridge is negative or the cut-off is not from 0 to 1.
    pub fn compute<'a, T: Real>(
        self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
    ) -> Result<LeastSquares<T>, Error> {
        let (options, a, b) = (self, a.into(), b.into());
        precompiled!(solve(options: LeastSquaresOptions, a: MatRef<'a, T>, b: MatRef<'a, T>) -> Result<LeastSquares<T>>)
    }
}

/// The X that makes ‖A·X − B‖ least, and of those the shortest, for A of any shape and rank. A
/// slice serves as a B of one column. [The module](mod@crate::least_squares) gives the method.
///
/// ```
/// let a = [[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]];
/// let fit = decomp::least_squares(&a, &vec![0.0, 3.0, 3.0])?;
/// assert_eq!((fit.x.col(0), fit.rank), (&[0.5, 1.5][..], 2));
/// assert_eq!(fit.residual.col(0), [-0.5, 1.0, -0.5]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If B has other rows than A, an entry is not finite, or the result overflows or does not fit in
/// memory.
#[doc(alias = "lstsq")]
pub fn least_squares<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<LeastSquares<T>, Error> {
    LeastSquares::options().compute(a, b)
}

fn solve<T: Real>(
    options: LeastSquaresOptions,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) -> Result<LeastSquares<T>> {
    let ((m, n), q) = (a.shape(), b.ncols());
    let needed = scratch::total(&[system::scratch_len(n, q), refine::scratch_len(m, n, q)]);
    let mut memory = buffer(needed)?;
    let mut scratch = memory.scratch();
    let system = phase("prepare", || System::new(options, a, b, &mut scratch))?;
    let (mut x, mut residual) = (matrix(n, q)?, matrix(m, q)?);
    let mut refine = |p: MatRef<'_, T>, scratch: Scratch<'_, T>| {
        refine::solve(&system, p, x.view_mut(), residual.view_mut(), scratch).map(|()| p.ncols())
    };
    let rank = match by_cholesky(&system)? {
        Some(inverse) => refine(inverse.t(), scratch)?,
        None => {
            let mut p = matrix(n, m.min(n))?;
            let rank = by_svd(&system, p.view_mut())?;
            refine(p.cols(..rank), scratch)?
        }
    };
    Ok(LeastSquares { x, residual, rank })
}

/// L⁻¹, if it is accurate enough and shows that the rank is full.
fn by_cholesky<T: Real>(system: &System<'_, T>) -> Result<Option<Mat<T>>> {
    let (m, n) = system.shape();
    if m < n || n == 0 {
        return Ok(None);
    }
    let height = cached_rows::<T>(n).max(tuning::get().multiply_depth).min(m);
    let mut gram = phase("gram", || {
        sum_over_rows(m, (n, n), &|rows, mut sum| {
            let mut memory = Buffer::for_matrix(height, n);
            for top in rows.clone().step_by(height) {
                let mut block = memory.matrix(height.min(rows.end - top), n);
                system.rows(top, block.reborrow());
                multiply_add_lower(sum.reborrow(), T::ONE, block.view().t(), block.view());
            }
        })
    })?;
    (0..n).for_each(|j| gram[(j, j)] += system.penalty(j));
    mirror_lower(gram.view_mut());

    // With columns of length 1, ‖AᵀA‖₁ bounds σ₁², and the sum of the squares in P bounds 1/σₙ².
    let lengths = Mat::from_fn(n, 1, |j, _| gram[(j, j)].sqrt());
    let reciprocals = Mat::from_fn(n, 1, |j, _| T::ONE / lengths[(j, 0)]);
    let column_sum = |j: usize| {
        let terms = gram.col(j).iter().zip(reciprocals.col(0));
        terms
            .map(|(x, &reciprocal)| x.abs() * reciprocal)
            .sum::<T>()
            / lengths[(j, 0)]
    };
    let largest = (0..n).map(column_sum).fold(T::ONE, T::max);
    if phase("cholesky", || cholesky(gram.view_mut())).is_err() {
        return Ok(None);
    }
    phase("cholesky", || invert_lower(gram.view_mut()));
    let square = |j: usize| {
        let length = core_mat::kernels::norm(gram.col(j)) * lengths[(j, 0)];
        length * length
    };
    let condition_squared = largest * (0..n).map(square).sum();
    let limit = (T::from_usize(256) * T::EPSILON).max(system.cutoff * system.cutoff);
    Ok((condition_squared * limit < T::ONE).then_some(gram))
}

fn by_svd<T: Real>(system: &System<'_, T>, p: MatMut<'_, T>) -> Result<usize> {
    let (height, n) = (system.height(), p.nrows());
    let mut stack = if n > 0 && height / 2 >= n {
        let rows = |top, block: MatMut<'_, T>| system.rows(top, block);
        phase("qr", || triangular_factor(height, n, Noise::Keep, &rows))?
    } else {
        let mut all = matrix(height, n)?;
        system.rows(0, all.view_mut());
        all
    };
    let mut svd = |a: MatRef<'_, T>, s: &mut [T], v: MatMut<'_, T>| {
        choose::solve(
            SvdMethod::Auto,
            a,
            s,
            Factors {
                u: None,
                v: Some(v),
            },
        )
        .map(drop)
    };
    let mut memory = buffer(root::scratch_len(height, n))?;
    root::by_svd(system, stack.view_mut(), p, &mut svd, memory.scratch())
}
