//! The one-sided Jacobi SVD, which finds even the smallest singular values accurately.
//!
//! Rotate pairs of columns until all are orthogonal (Hestenes): A·V = U·Σ, and the columns'
//! lengths are the singular values. A rotation's error is small beside *each* column and each
//! row that it touches, whereas a bidiagonalization's is small only beside the whole matrix.
//!
//! Following Drmač and Veselić, a pivoted QR factorization comes first, and then R = L·Q₂ᵀ. The
//! columns of L are much closer to orthogonal than those of A, and fewer [`sweep`]s remain.
//!
//! # The guarantee
//!
//! Let A be one of these, with D₁ and D₂ diagonal and in any order of size:
//!
//! - C·D₂ if A is tall, D₁·C if it is wide, and either if it is square, with C well conditioned;
//! - D₁·C·D₂, with C square and diagonally dominant.
//!
//! Then each singular value σ has an error of a modest multiple of ε·κ(C)·σ. For κ(C) up to about
//! 10, that is within 10⁻¹² of itself in `f64` and 10⁻⁴ in `f32`. It holds down to 10⁻²⁰⁰·σ₁ in
//! `f64` and 10⁻²⁵·σ₁ in `f32`, provided that σ is itself a normal number. Any other matrix gets
//! the usual error of a few ε·σ₁.
//!
//! ```
//! use decomp::one_sided_jacobi;
//!
//! let a = [[1.0, 1e-150], [-1.0, 1e-150]];
//! let (mut s, mut scratch) = ([0.0; 2], [0.0; one_sided_jacobi::scratch_len(2, 2)]);
//! one_sided_jacobi::values_into(&a, &mut s, &mut scratch)?;
//! assert!((s[1] / 2e-300_f64.sqrt() - 1.0).abs() < 1e-15);
//! # Ok::<(), decomp::Error>(())
//! ```

use core_mat::profile::phase;
use core_mat::scratch::{self, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, Scalar, precompiled};

use super::svd::Problem;
use crate::door::error::{Error, Result};
use crate::door::input::{scaled_copy, sides};
use crate::door::output::{Factors, sort_descending};
use crate::factor::qr::{pivoted, precise};
pub use crate::jacobi::one_sided::sweep;
use crate::jacobi::one_sided::{Columns, complete, turn_to_lower};

/// The scratch that [`svd_into`] and [`values_into`] need for a matrix of this shape.
pub const fn scratch_len(rows: usize, cols: usize) -> usize {
    let (m, n) = sides(rows, cols);
    let squares = matrix_len(n, n).saturating_mul(2);
    scratch::total(&[
        matrix_len(m, n),
        squares,
        pivoted::scratch_len(n),
        vector_len(n).saturating_mul(3),
    ])
}

/// A = U·diag(s)·Vᵀ, with the arguments and errors of [`golub_kahan::svd_into`](crate::golub_kahan::svd_into).
#[doc(alias = "dgejsv")]
pub fn svd_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    u: MatMut<'_, T>,
    s: &mut [T::Real],
    v: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::both(u, v), scratch, None)
}

/// The singular values alone, with the arguments and errors of [`svd_into`].
pub fn values_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    s: &mut [T::Real],
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::NONE, scratch, None)
}

/// Multiplies a lower triangular X, and W with it, by an orthogonal matrix that leaves the columns
/// of X nearly orthogonal. The last argument is a spare matrix of the same size.
pub(crate) type HeadStart<T> = fn(MatMut<'_, T>, Option<MatMut<'_, T>>, MatMut<'_, T>) -> Result;

pub(crate) fn solve<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    factors: Factors<'_, T>,
    scratch: &mut [T],
    head_start: Option<HeadStart<T>>,
) -> Result {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        s: &mut [T::Real],
        factors: Factors<'_, T>,
        scratch: &mut [T],
        head_start: Option<HeadStart<T>>,
    ) -> Result {
        let needed = scratch_len(a.nrows(), a.ncols());
        let Some(mut svd) = Problem::check(a, s, factors, (scratch, needed))? else {
            return Ok(());
        };
        // Nothing here squares the largest entry twice, so lift it to make room below.
        svd.unit = (svd.unit / T::Real::MAX.sqrt().sqrt()).binade();
        solve_tall(&mut svd, head_start)?;
        svd.finish()
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, s: &'a mut [T::Real], factors: Factors<'a, T>, scratch: &'a mut [T], head_start: Option<HeadStart<T>>) -> Result)
}

fn solve_tall<T: Scalar>(svd: &mut Problem<'_, T>, head_start: Option<HeadStart<T>>) -> Result {
    let (n, s) = (svd.a.ncols(), &mut *svd.s);
    let (mut factors, mut scratch) = (svd.factors.reborrow(), svd.scratch.reborrow());
    let (a, tau) = (scaled_copy(svd.a, svd.unit, &mut scratch), scratch.reals(n));
    let (mut r, mut x) = (scratch.matrix(n, n), scratch.matrix(n, n));

    // A = Q·R, pivoted
    let precise = a.nrows() == n && precise::is_needed(a.view());
    if precise {
        x.fill(T::ZERO);
    }
    let step = |pivot, a: MatMut<'_, T>, lengths: &mut [T::Real]| match precise {
        true => precise::step(pivot, a, x.reborrow(), lengths),
        false => pivoted::step(pivot, a, lengths),
    };
    let qr = phase("qr", || {
        pivoted::factor(a, tau, r.reborrow(), &mut scratch, step)
    });

    // R·V = X, which stays true as the sweeps rotate both V and X.
    phase("precondition", || {
        turn_to_lower(r.reborrow(), x.reborrow(), factors.reborrow().v, s);
        head_start.map_or(Ok(()), |start| start(x.reborrow(), factors.reborrow().v, r))
    })?;
    let columns = Columns::new(
        x.reborrow(),
        factors.reborrow().v,
        scratch.reborrow().reals(n),
        s,
    );
    phase("sweeps", || columns.orthogonalize_all())?;

    // X = U·Σ
    if let Some(mut u) = factors.leading(n).u {
        complete(x.reborrow(), scratch.reborrow());
        u.copy_from(x.view());
    }
    sort_descending(s, factors.leading(n).into_parts(), scratch.indices(n));
    phase("back-transform", || {
        if let Some(u) = factors.u {
            qr.apply_q(u);
        }
        if let Some(v) = factors.v {
            qr.apply_column_order(v);
        }
    });
    Ok(())
}
