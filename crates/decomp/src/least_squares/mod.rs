//! Least squares: the x that makes ‖A·x − b‖² + λ·‖x‖² least, and of those the shortest.
//!
//! The solution is where the gradient Aᴴ·(b − A·x) − λ·x vanishes. So the solver finds a matrix P
//! for which P·Pᴴ is nearly (AᴴA + λ)⁻¹, and repeats x ← x + P·Pᴴ·gradient. The solution and its
//! residual are both carried in twice the working precision, so the errors in P only slow the
//! convergence, and x comes out as the solution of the given numbers, rounded. This is Björck's
//! refinement, on his semi-normal equations, which need no Q.
//!
//! The rank is judged with every column scaled to length 1, so the units of the columns do not
//! matter to it, and against the rounding of the entries, so the number of rows does not either. The
//! shortest solution and the ridge are in the caller's units.
//!
//! [`solve_into`] works in memory that the caller lends:
//!
//! ```
//! use decomp::{MatMut, least_squares};
//!
//! let (a, b) = ([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]], [[1.0], [3.0], [5.0_f32]]);
//! let (mut x, mut residual) = ([0.0; 2], [0.0; 3]);
//! let mut scratch = [0.0; least_squares::scratch_len(3, 2, 1)];
//! let x_view = MatMut::from_col_major(&mut x, 2, 1);
//! let residual_view = MatMut::from_col_major(&mut residual, 3, 1);
//! let rank = least_squares::solve_into(&a, &b, x_view, residual_view, &mut scratch)?;
//! assert_eq!((rank, x), (2, [1.0, 2.0]));
//! # Ok::<(), decomp::Error>(())
//! ```

mod basis;
mod gradient;
#[cfg(feature = "alloc")]
mod normal;
#[cfg(feature = "alloc")]
pub(crate) mod owned;
mod rank;
mod refine;
mod rounding;
#[cfg(feature = "alloc")]
mod shortcuts;
mod shortest;
mod system;
#[cfg(feature = "alloc")]
mod wide;

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, Scalar, precompiled};

use self::rank::{RowSpace, Solver};
use self::refine::Results;
use self::system::System;
use crate::door::error::{Error, Result};
use crate::door::input::sides;
use crate::door::input::{check_scratch, check_shape};
use crate::door::output::Factors;
use crate::drivers::golub_kahan;

/// The settings of a least-squares problem. One value serves both scalar types.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct LeastSquaresOptions {
    ridge: f64,
    precision: f64,
    cutoff: Option<f64>,
    #[cfg_attr(
        not(feature = "alloc"),
        expect(dead_code, reason = "lent memory always refines")
    )]
    always_refine: bool,
}

impl LeastSquaresOptions {
    /// Adds λ·‖x‖² to what is minimised. By default λ is 0.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Treats as zero the singular values, with columns of length 1, that are at most this share of
    /// the largest. By default it is 4·ε. A value under 5·10⁻¹⁵ that stands far below the
    /// others is then cut too, since writing numbers with 15 digits can leave one.
    pub fn cutoff(self, cutoff: f64) -> Self {
        let cutoff = Some(cutoff);
        Self { cutoff, ..self }
    }

    /// Says that the entries are right only to this share of their size, as when `f32` data has been
    /// widened to `f64`. It then stands for ε in the cut-off, and in what counts as rounding error.
    pub fn precision(self, precision: f64) -> Self {
        Self { precision, ..self }
    }

    /// Refines every solution to its last digit. By default 32 or more right-hand sides of a
    /// well-conditioned matrix are solved in working precision, with errors of a few times κ·ε.
    pub fn always_refine(self, always_refine: bool) -> Self {
        Self {
            always_refine,
            ..self
        }
    }

    /// The [`cutoff`](Self::cutoff) that these settings give for a matrix of `T`.
    pub fn cutoff_for<T: Scalar>(self) -> f64 {
        let rounding = 4.0 * self.precision.max(T::Real::EPSILON.to_f64());
        self.cutoff.unwrap_or(rounding)
    }

    /// [`solve_into`] with these settings.
    ///
    /// # Errors
    /// As for [`solve_into`], and if a setting is out of its range.
    pub fn solve_into<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
        b: impl Into<MatRef<'a, T>>,
        x: MatMut<'_, T>,
        residual: MatMut<'_, T>,
        scratch: &mut [T],
    ) -> Result<usize, Error> {
        let (options, a, b) = (self, a.into(), b.into());
        precompiled!(Scalar: in_scratch(options: LeastSquaresOptions, a: MatRef<'a, T>, b: MatRef<'a, T>, x: MatMut<'a, T>, residual: MatMut<'a, T>, scratch: &'a mut [T]) -> Result<usize>)
    }
}

/// The scratch that [`solve_into`] needs for A of this shape and `sides` right-hand sides.
pub const fn scratch_len(rows: usize, cols: usize, sides: usize) -> usize {
    scratch::total(&[
        system::scratch_len(cols, sides),
        matrix_len(stack_height(rows, cols), cols),
        vector_len(solver_len(rows, cols)),
        by_svd_len(rows, cols, sides),
    ])
}

/// The most that [`System::height`] can be.
const fn stack_height(rows: usize, cols: usize) -> usize {
    if rows >= cols {
        rows.saturating_add(cols)
    } else {
        rows
    }
}

/// The SVD's scratch, with the ridge's rows or without them.
const fn solver_len(rows: usize, cols: usize) -> usize {
    let with_ridge = golub_kahan::scratch_len(stack_height(rows, cols), cols);
    sides(with_ridge, golub_kahan::scratch_len(rows, cols)).0
}

/// Solves A·X ≈ B for an m×n matrix A and an m×q matrix B, and returns the rank.
///
/// `x` is n×q, and `residual` is m×q and receives B − A·X.
///
/// # Errors
/// If an entry is not finite, the result overflows, a shape is wrong, or the scratch is too short.
#[doc(alias = "dgelsd")]
pub fn solve_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
    x: MatMut<'_, T>,
    residual: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<usize, Error> {
    LeastSquaresOptions::default().solve_into(a, b, x, residual, scratch)
}

fn in_scratch<T: Scalar>(
    options: LeastSquaresOptions,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
    x: MatMut<'_, T>,
    residual: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<usize> {
    let ((m, n), q) = (a.shape(), b.ncols());
    check_shape("x", x.shape(), (n, q))?;
    check_shape("residual", residual.shape(), (m, q))?;
    let mut scratch = check_scratch(scratch, scratch_len(m, n, q))?;
    let system = System::new(options, a, b, None, &mut scratch)?;
    let mut stack = scratch.matrix(system.height(), n);
    system.rows(0, stack.reborrow());
    let spare = scratch.vector(solver_len(m, n));
    let mut svd = |a: MatRef<'_, T>, s: &mut [T::Real], v: MatMut<'_, T>| {
        golub_kahan::solve(a, s, Factors::right(v), spare)
    };
    by_svd(&system, stack, &mut svd, (x, residual), scratch)
}

/// The scratch that [`by_svd`] takes.
const fn by_svd_len(m: usize, n: usize, q: usize) -> usize {
    let phases = sides(rank::scratch_len(m, n), shortest::scratch_len(m, n, q));
    rank::kept_len(m, n).saturating_add(phases.0)
}

/// The method for any shape and rank. `stack` is the system's rows or their triangular factor.
fn by_svd<T: Scalar>(
    system: &System<'_, T>,
    stack: MatMut<'_, T>,
    svd: Solver<'_, T>,
    (mut x, mut residual): Results<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<usize> {
    let space = phase("rank", || RowSpace::of(system, stack, svd, &mut scratch))?;
    let results = (x.reborrow(), residual.reborrow());
    let rank = phase("solve", || {
        shortest::solve(system, &space, results, scratch)
    })?;
    system.unscale(x, residual).map(|()| rank)
}
