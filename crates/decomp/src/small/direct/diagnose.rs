//! Why the work on one matrix failed. Nothing here runs unless it did.

use core_mat::Real;

use super::checked::{is_regular, scaled_inverse};
use super::cholesky::{Change, remainders};
use super::factored::{Factored, Method, allowed_gap};
use super::lu::Lu;
use crate::door::error::Error;
use crate::door::input::Triangle;

/// The first place, column by column, that is `bad`.
fn find(rows: usize, cols: usize, bad: &dyn Fn(usize, usize) -> bool) -> Option<(usize, usize)> {
    (0..rows * cols)
        .map(|k| (k % rows, k / rows))
        .find(|&(i, j)| bad(i, j))
}

/// What is wrong with the entries of a matrix of order `n`, if anything.
fn of_entries<T: Real>(a: &[T], n: usize, symmetric: bool) -> Option<Error> {
    if let Some((row, col)) = find(n, n, &|i, j| !a[i * n + j].is_finite()) {
        return Some(Error::NotFinite { row, col });
    }
    let allowed =
        allowed_gap::<T>(n) * a.iter().fold(T::ZERO, |most, x| most.max(x.abs())).binade();
    let differs = |i: usize, j: usize| symmetric && (a[i * n + j] - a[j * n + i]).abs() > allowed;
    find(n, n, &differs).map(|(row, col)| Error::NotSymmetric { row, col })
}

/// Why `a` could not be factored, given what became of it.
#[cold]
pub(crate) fn of_factoring<T: Real, M: Method, const N: usize>(
    a: &[[T; N]; N],
    reciprocals: [T; N],
) -> Error {
    let failed = reciprocals.iter().position(|r| !r.is_finite());
    of_entries(a.as_flattened(), N, M::SYMMETRIC).unwrap_or(M::failure(failed.unwrap_or(0)))
}

/// Why the result from an argument of `cols` columns is not finite.
#[cold]
pub(crate) fn of_argument<T: Real>(name: &'static str, b: &[T], cols: usize) -> Error {
    find(b.len() / cols.max(1), cols, &|i, j| {
        !b[i * cols + j].is_finite()
    })
    .map_or(Error::Overflow, |(row, col)| Error::ArgumentNotFinite {
        name,
        row,
        col,
    })
}

/// Why a checked solution for `b`, or an inverse, failed.
#[cold]
pub(crate) fn of_system<T: Real, const N: usize>(a: &[[T; N]; N], b: &[T]) -> Error {
    let mut f = Factored::new(*a);
    if Lu::factor(&mut f) & 1 == 0 {
        return of_factoring::<T, Lu, N>(a, f.reciprocals);
    }
    if is_regular(a, &f, &scaled_inverse(&f)) & 1 == 1 {
        return of_argument("b", b, b.len() / N.max(1));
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
pub(crate) fn of_triangle<T: Real, const N: usize>(
    t: &[[T; N]; N],
    triangle: Triangle,
    b: &[T],
) -> Error {
    let is_read = |i: usize, j: usize| {
        if triangle == Triangle::Upper {
            i <= j
        } else {
            i >= j
        }
    };
    if let Some((row, col)) = find(N, N, &|i, j| is_read(i, j) && !t[i][j].is_finite()) {
        return Error::NotFinite { row, col };
    }
    match (0..N).find(|&k| t[k][k] == T::ZERO) {
        Some(col) => Error::Singular { col },
        None => of_argument("b", b, b.len() / N.max(1)),
    }
}

/// Why the Cholesky factor `f` could not be changed by `v`.
#[cold]
pub(crate) fn of_change<T: Real, const N: usize>(
    f: &Factored<T, N>,
    change: Change,
    v: &[[T; 1]; N],
) -> Error {
    match (of_argument("v", v.as_flattened(), 1), change) {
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
