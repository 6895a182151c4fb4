//! Least squares that allocates its result, and takes the fastest route to P that is safe.

use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, precompiled, scratch, threads};

use super::gradient::Summation;
use super::refine::{self, Root};
use super::system::{self, System};
use super::{LeastSquaresOptions, root, shortcuts, wide};
use crate::error::{Error, Result};
use crate::memory::{buffer, matrix};
use crate::qr::tall::{Noise, triangular_factor};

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
    let (m, n) = a.shape();
    if (1..n).contains(&m)
        && let Some(fit) = wide::try_solve(options, a, b)?
    {
        return Ok(fit);
    }
    let mut memory = buffer(scratch::total(&[system::scratch_len(n, b.ncols())]))?;
    let system = phase("prepare", || {
        System::new(options, a, b, &mut memory.scratch())
    })?;
    let finish = |p: MatRef<'_, T>, summation| {
        let (mut x, mut residual) = refined(&system, Root { p, summation }, None)?;
        system.unscale(x.view_mut(), residual.view_mut())?;
        let rank = p.ncols();
        Ok(LeastSquares { x, residual, rank })
    };

    // A matrix that is nearly square is seldom well conditioned, and its QR takes no more flops.
    let is_tall = n > 0 && m >= n;
    if is_tall
        && (m - n >= n / 8 || system.ridge > T::ZERO)
        && let Some((inverse, summation)) = shortcuts::by_cholesky(&system)?
    {
        return finish(inverse.t(), summation);
    }
    let mut stack = stack_of(&system, is_tall)?;
    if is_tall
        && let Some(inverse) = phase("invert", || {
            shortcuts::by_inverse(stack.view(), system.cutoff)
        })?
    {
        return finish(inverse.t(), Summation::Exact);
    }
    let (mut p, mut memory) = (
        matrix(n, m.min(n))?,
        buffer(root::scratch_len(stack.nrows(), n))?,
    );
    let mut svd = |a: MatRef<'_, T>, s: &mut [T], v: MatMut<'_, T>| {
        shortcuts::leading_svd(a, system.cutoff, s, v)
    };
    let rank = root::by_svd(
        &system,
        stack.view_mut(),
        p.view_mut(),
        &mut svd,
        memory.scratch(),
    )?;
    finish(p.cols(..rank), Summation::Exact)
}

/// The system's rows, or their R if it is tall.
fn stack_of<T: Real>(system: &System<'_, T>, is_tall: bool) -> Result<Mat<T>> {
    let (height, n) = (system.height(), system.shape().1);
    if is_tall {
        let rows = |top, block: MatMut<'_, T>| system.rows(top, block);
        return phase("qr", || triangular_factor(height, n, Noise::Keep, &rows));
    }
    let mut all = matrix(height, n)?;
    system.rows(0, all.view_mut());
    Ok(all)
}

/// The results of [`refine::solve`]. If there are many right-hand sides, threads take a few each.
pub(super) fn refined<T: Real>(
    system: &System<'_, T>,
    root: Root<'_, T>,
    constant: Option<MatRef<'_, T>>,
) -> Result<(Mat<T>, Mat<T>)> {
    let ((m, n), q) = (system.shape(), system.b_factors.len());
    let (mut x, mut residual) = (matrix(n, q)?, matrix(m, q)?);
    let (width, work) = match q {
        ..8 => (8, 0),
        _ => (
            q.div_ceil(2 * q.div_ceil(48)),
            threads::work([m, n, q, 4 * threads::PASS]),
        ),
    };
    let strips = (x.view_mut().col_strips(width)).zip(residual.view_mut().col_strips(width));
    threads::try_for_each(work, strips, |((first, x), (_, residual))| {
        let sides = first..first + x.ncols();
        let mut memory = buffer(refine::scratch_len(m, n, sides.len()))?;
        let constant = constant.map(|c| c.cols(sides.clone()));
        refine::solve(
            &system.sides(sides),
            root,
            constant,
            (x, residual),
            memory.scratch(),
        )
    })?;
    Ok((x, residual))
}
