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

#[cfg(feature = "alloc")]
mod blocked;
mod columns;

use core_mat::kernels::{self, matrix_vector_add};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real, precompiled};

use self::columns::Columns;
use crate::error::{Error, Result};
use crate::input::{check_scratch, scaled_copy};
use crate::output::{Factors, sort_descending};
use crate::qr::{Skip, pivoted, precise};
use crate::reflect::Reflectors;
use crate::svd::driver;

/// The scratch that [`svd_into`] and [`values_into`] need for a matrix of this shape.
pub const fn scratch_len(rows: usize, cols: usize) -> usize {
    let (m, n) = driver::sides(rows, cols);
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
pub fn svd_into<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    u: MatMut<'_, T>,
    s: &mut [T],
    v: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::both(u, v), scratch, None)
}

/// The singular values alone, with the arguments and errors of [`svd_into`].
pub fn values_into<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    s: &mut [T],
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), s, Factors::NONE, scratch, None)
}

/// One sweep: makes each pair of columns of `a` orthogonal in turn, and rotates the columns of
/// `v` with them. Returns the largest cosine between two columns that it met.
///
/// ```
/// use decomp::{Mat, one_sided_jacobi};
///
/// let mut a = Mat::from([[3.0, 0.0, 1.0], [4.0, 5.0, 2.0], [1.0, 1.0, 7.0]]);
/// let mut scratch = [0.0; one_sided_jacobi::scratch_len(3, 3)];
/// while one_sided_jacobi::sweep(a.view_mut(), None, &mut scratch)? > 1e-15 {}
/// assert!(f64::abs((a.t() * &a)[(0, 1)]) < 1e-13);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry of `a` is not finite, `v` has another number of columns, or the scratch is too
/// short. A length of [`scratch_len`] is enough unless `a` is wide.
pub fn sweep<T: Real>(
    mut a: MatMut<'_, T>,
    v: Option<MatMut<'_, T>>,
    scratch: &mut [T],
) -> Result<T, Error> {
    let n = a.ncols();
    crate::input::unit_of(a.view())?;
    v.iter()
        .try_for_each(|v| crate::input::check_shape("v", v.shape(), (v.nrows(), n)))?;
    let mut scratch = check_scratch(scratch, scratch::total(&[vector_len(n), vector_len(n)]))?;
    let (units, lengths) = (scratch.vector(n), scratch.vector(n));
    let progress = Columns::new(a.reborrow(), v, units, lengths).sweep();
    (0..n).for_each(|j| kernels::scale(a.col_mut(j), units[j]));
    Ok(progress.cosine)
}

/// Multiplies a lower triangular X, and W with it, by an orthogonal matrix that leaves the columns
/// of X nearly orthogonal. The last argument is a spare matrix of the same size.
pub(crate) type HeadStart<T> = fn(MatMut<'_, T>, Option<MatMut<'_, T>>, MatMut<'_, T>) -> Result;

pub(crate) fn solve<T: Real>(
    a: MatRef<'_, T>,
    s: &mut [T],
    factors: Factors<'_, T>,
    scratch: &mut [T],
    head_start: Option<HeadStart<T>>,
) -> Result {
    fn run<T: Real>(
        a: MatRef<'_, T>,
        s: &mut [T],
        factors: Factors<'_, T>,
        scratch: &mut [T],
        head_start: Option<HeadStart<T>>,
    ) -> Result {
        let needed = scratch_len(a.nrows(), a.ncols());
        driver::around(
            a,
            s,
            factors,
            (scratch, needed),
            |a, unit, s, factors, scratch| {
                // Nothing here squares the largest entry twice, so lift it to make room below.
                let unit = (unit / T::MAX.sqrt().sqrt()).binade();
                solve_tall(a, unit, s, factors, scratch, head_start).map(|()| unit)
            },
        )
    }
    precompiled!(run(a: MatRef<'a, T>, s: &'a mut [T], factors: Factors<'a, T>, scratch: &'a mut [T], head_start: Option<HeadStart<T>>) -> Result)
}

fn solve_tall<T: Real>(
    a: MatRef<'_, T>,
    unit: T,
    s: &mut [T],
    mut factors: Factors<'_, T>,
    mut scratch: Scratch<'_, T>,
    head_start: Option<HeadStart<T>>,
) -> Result {
    let n = a.ncols();
    let (a, tau) = (scaled_copy(a, unit, &mut scratch), scratch.vector(n));
    let (mut r, mut x) = (scratch.matrix(n, n), scratch.matrix(n, n));

    // A = Q·R, pivoted
    let precise = a.nrows() == n && precise::is_needed(a.view());
    if precise {
        x.fill(T::ZERO);
    }
    let step = |pivot, a: MatMut<'_, T>, lengths: &mut [T]| match precise {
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
        scratch.reborrow().vector(n),
        s,
    );
    phase("sweeps", || columns.orthogonalize_all())?;

    // X = U·Σ
    if let Some(mut u) = factors.leading(n).u {
        complete(x.reborrow(), scratch.reborrow());
        u.copy_from(x.view());
    }
    sort_descending(s, factors.leading(n), scratch.indices(n));
    phase("back-transform", || {
        factors.u.into_iter().for_each(|u| qr.apply_q(u));
        factors.v.into_iter().for_each(|v| qr.apply_column_order(v));
    });
    Ok(())
}

/// Finds the lower triangular X = R·V from Rᵀ = V·Xᵀ. `v` starts as an identity, and `r` and `tau`
/// are overwritten.
fn turn_to_lower<T: Real>(
    mut r: MatMut<'_, T>,
    mut x: MatMut<'_, T>,
    v: Option<MatMut<'_, T>>,
    tau: &mut [T],
) {
    x.copy_from(r.view().t());
    crate::qr::factor(x.reborrow(), tau, r.reborrow(), Skip::NOTHING);
    (v.into_iter()).for_each(|v| Reflectors::of_qr(x.view(), tau).apply(v, &mut []));
    x.copy_from(r.view().t());
}

/// Replaces the zero columns of a square `x`, whose others are orthonormal, so that all are.
///
/// The axis of the shortest row is the furthest from the columns so far. It is projected away from
/// them twice, since once leaves rounding error.
fn complete<T: Real>(mut x: MatMut<'_, T>, mut scratch: Scratch<'_, T>) {
    let n = x.ncols();
    let is_zero = |x: &MatMut<'_, T>, j: usize| x.col(j).iter().all(|&x| x == T::ZERO);
    let Some(first) = (0..n).find(|&j| is_zero(&x, j)) else {
        return;
    };
    let (row_squares, along) = (scratch.zeros(n), scratch.vector(n));
    let count_in = |squares: &mut [T], col: &[T]| {
        squares
            .iter_mut()
            .zip(col)
            .for_each(|(sum, &x)| *sum += x * x)
    };
    (0..n).for_each(|j| count_in(row_squares, x.col(j)));
    for j in first..n {
        if !is_zero(&x, j) {
            continue;
        }
        let (before, rest) = x.reborrow().split_cols(j);
        let (col, after) = rest.split_first_col();
        col[(0..n).fold(0, |best, i| {
            if row_squares[i] < row_squares[best] {
                i
            } else {
                best
            }
        })] = T::ONE;
        for others in [before.view(), after.view(), before.view(), after.view()] {
            let along = &mut along[..others.ncols()];
            along.fill(T::ZERO);
            matrix_vector_add(along, T::ONE, others.t(), col);
            matrix_vector_add(col, -T::ONE, others, along);
        }
        kernels::scale(col, T::ONE / kernels::norm(col));
        count_in(row_squares, col);
    }
}
