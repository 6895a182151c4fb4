//! Why the work on one matrix failed. Nothing here runs unless it did.
//!
//! In firmware the searches are inlined, so that a program that ignores the cause holds no code for them.

use core_mat::Real;

use super::checked::{is_regular, scaled_inverse};
use super::cholesky::{Change, remainders};
use super::factored::{Factored, Method, allowed_gap};
use super::lu::Lu;
use crate::door::error::Error;
use crate::door::input::Triangle;

/// Replaces `error` by that of the first place, column by column, that `fault` says is bad.
#[inline(always)]
fn blame(
    error: &mut Error,
    (rows, cols): (usize, usize),
    fault: impl Fn(usize, usize) -> (bool, Error),
) {
    for k in (0..rows * cols).rev() {
        if let (true, found) = fault(k % rows, k / rows) {
            *error = found;
        }
    }
}

/// Why `a` could not be factored, given what became of it.
#[cfg_attr(not(target_os = "none"), cold)]
#[cfg_attr(target_os = "none", inline(always))]
pub(crate) fn of_factoring<T: Real, M: Method, const N: usize>(
    a: &[[T; N]; N],
    reciprocals: &[T; N],
) -> Error {
    let largest = a
        .as_flattened()
        .iter()
        .fold(T::ZERO, |most, x| most.max(x.abs()));
    let allowed = allowed_gap::<T>(N) * largest.binade();
    // Each cause overrides those before it.
    let mut error = M::failure(0);
    blame(&mut error, (N, 1), |k, _| {
        (!reciprocals[k].is_finite(), M::failure(k))
    });
    blame(&mut error, (N, N), |row, col| {
        (
            M::SYMMETRIC && (a[row][col] - a[col][row]).abs() > allowed,
            Error::NotSymmetric { row, col },
        )
    });
    blame(&mut error, (N, N), |row, col| {
        (!a[row][col].is_finite(), Error::NotFinite { row, col })
    });
    error
}

/// Why the result from the argument called `name` is not finite.
#[cfg_attr(not(target_os = "none"), cold)]
#[cfg_attr(target_os = "none", inline(always))]
pub(crate) fn of_argument<T: Real, const N: usize, const K: usize>(
    name: &'static str,
    b: &[[T; K]; N],
) -> Error {
    let mut error = Error::Overflow;
    blame(&mut error, (N, K), |row, col| {
        (
            !b[row][col].is_finite(),
            Error::ArgumentNotFinite { name, row, col },
        )
    });
    error
}

/// Why a checked solution for `b`, or an inverse, failed.
#[cold]
pub(crate) fn of_system<T: Real, const N: usize, const K: usize>(
    a: &[[T; N]; N],
    b: &[[T; K]; N],
) -> Error {
    let mut f = Factored::new(*a);
    if Lu::factor(&mut f) & 1 == 0 {
        return of_factoring::<T, Lu, N>(a, &f.reciprocals);
    }
    if is_regular(|to| *to = *a, &f, &scaled_inverse(&f)) & 1 == 1 {
        return of_argument("b", b);
    }
    // The pivot that is the smallest part of its column.
    let part = |k: usize| {
        (0..N).fold(T::ZERO, |most, i| {
            most.max((a[i][k] * f.scales[i] * f.reciprocals[k]).abs())
        })
    };
    let col = (0..N).fold(0, |worst, k| if part(k) > part(worst) { k } else { worst });
    Error::Singular { col }
}

/// Why a solve with one triangle of `t` failed.
#[cold]
pub(crate) fn of_triangle<T: Real, const N: usize, const K: usize>(
    t: &[[T; N]; N],
    triangle: Triangle,
    b: &[[T; K]; N],
) -> Error {
    let is_read = |i: usize, j: usize| {
        if triangle == Triangle::Upper {
            i <= j
        } else {
            i >= j
        }
    };
    let mut error = of_argument("b", b);
    blame(&mut error, (N, 1), |col, _| {
        (t[col][col] == T::ZERO, Error::Singular { col })
    });
    blame(&mut error, (N, N), |row, col| {
        (
            is_read(row, col) && !t[row][col].is_finite(),
            Error::NotFinite { row, col },
        )
    });
    error
}

/// Why the Cholesky factor `f` could not be changed by `v`.
#[cold]
pub(crate) fn of_change<T: Real, const N: usize>(
    f: &Factored<T, N>,
    change: Change,
    v: &[[T; 1]; N],
) -> Error {
    match (of_argument("v", v), change) {
        (Error::Overflow, Change::Downdate) => {
            let definite = remainders(f, *v)
                .1
                .iter()
                .take_while(|&&left| left > T::ZERO)
                .count();
            Error::NotPositiveDefinite {
                order: N.min(definite + 1),
            }
        }
        (error, _) => error,
    }
}
