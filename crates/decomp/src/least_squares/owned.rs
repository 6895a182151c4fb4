//! Least squares that allocates its result, and takes the fastest route to P that is safe.

use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, precompiled, scratch};

use super::normal::{self, Sums};
use super::refine::{self, Root, Variant};
use super::system::{self, System};
use super::{LeastSquaresOptions, by_svd, by_svd_len, shortcuts, wide};
use crate::door::error::{Error, Result};
use crate::door::input::check_shape;
use crate::door::memory::{buffer, matrix};
use crate::factor::qr::tall::{Noise, triangular_factor};

/// The solution of A·X ≈ B, for an m×n matrix A and an m×q matrix B.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LeastSquares<T: Scalar = f64> {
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
    /// As for that, and if a setting is out of its range.
    pub fn compute<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
    ) -> Result<LeastSquares<T>, Error> {
        let (options, a, b) = (self, a.into(), b.into());
        precompiled!(Scalar: solve(options: LeastSquaresOptions, a: MatRef<'a, T>, b: MatRef<'a, T>) -> Result<LeastSquares<T>>)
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
pub fn least_squares<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<LeastSquares<T>, Error> {
    LeastSquares::options().compute(a, b)
}

fn solve<T: Scalar>(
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
    check_shape("b", b.shape(), (m, b.ncols()))?;
    // A matrix that is nearly square is seldom well conditioned, and its QR takes no more flops.
    let (is_tall, ridge) = (n > 0 && m >= n, T::Real::from_f64(options.ridge));
    let tries_cholesky = is_tall && (m - n >= n / 8 || ridge > T::Real::ZERO);
    let sums = match tries_cholesky {
        true => phase("gram", || Sums::of(a, b, ridge))?,
        false => None,
    };
    let mut memory = buffer(scratch::total(&[system::scratch_len(n, b.ncols())]))?;
    let sizes = sums.as_ref().map(|sums| &sums.sizes[..]);
    let system = phase("prepare", || {
        System::new(options, a, b, sizes, &mut memory.scratch())
    })?;
    let finish = |root: Root<'_, T>| {
        let gradient = sums
            .as_ref()
            .map(|sums| sums.gradient(&system))
            .transpose()?;
        let variant = gradient
            .as_ref()
            .map_or(Variant::Plain, |g| Variant::Begun(g.view()));
        let (mut x, mut residual) = refined(&system, root, variant)?;
        system.unscale(x.view_mut(), residual.view_mut())?;
        Ok(LeastSquares {
            x,
            residual,
            rank: n,
        })
    };

    if tries_cholesky {
        let gram = match &sums {
            Some(sums) => sums.gram(&system)?,
            None => phase("gram", || normal::gram(&system))?,
        };
        if let Some(inverse) = shortcuts::by_cholesky(&system, gram, &|_| T::Real::ZERO)? {
            if let Some(sums) = sums.as_ref().filter(|_| !options.always_refine)
                && let Some((x, residual)) =
                    phase("solve", || sums.solve_many(&system, b, &inverse))?
            {
                return Ok(LeastSquares {
                    x,
                    residual,
                    rank: n,
                });
            }
            return finish(inverse.root());
        }
    }
    let mut stack = stack_of(&system, is_tall)?;
    if is_tall
        && let Some(inverse) = phase("invert", || shortcuts::by_inverse(&system, stack.view()))?
    {
        return finish(inverse.root());
    }
    let q = b.ncols();
    let (mut x, mut residual) = (matrix(n, q)?, matrix(m, q)?);
    let mut memory = buffer(by_svd_len(m, n, q))?;
    let mut svd = |a: MatRef<'_, T>, s: &mut [T::Real], v: MatMut<'_, T>| {
        shortcuts::leading_svd(a, system.cutoff, s, v)
    };
    let results = (x.view_mut(), residual.view_mut());
    let rank = by_svd(
        &system,
        stack.view_mut(),
        &mut svd,
        results,
        memory.scratch(),
    )?;
    Ok(LeastSquares { x, residual, rank })
}

/// The system's rows, or their R if it is tall.
fn stack_of<T: Scalar>(system: &System<'_, T>, is_tall: bool) -> Result<Mat<T>> {
    let (height, n) = (system.height(), system.shape().1);
    if is_tall {
        let rows = |top, block: MatMut<'_, T>| system.rows(top, block);
        return phase("qr", || triangular_factor(height, n, Noise::Keep, &rows));
    }
    let mut all = matrix(height, n)?;
    system.rows(0, all.view_mut());
    Ok(all)
}

/// The results of [`refine::solve`].
pub(super) fn refined<T: Scalar>(
    system: &System<'_, T>,
    root: Root<'_, T>,
    variant: Variant<'_, T>,
) -> Result<(Mat<T>, Mat<T>)> {
    let ((m, n), q) = (system.shape(), system.b_factors.len());
    let (mut x, mut residual) = (matrix(n, q)?, matrix(m, q)?);
    let mut memory = buffer(refine::scratch_len(m, n, q))?;
    let results = (x.view_mut(), residual.view_mut());
    refine::solve(system, root, variant, results, memory.scratch())?;
    Ok((x, residual))
}
