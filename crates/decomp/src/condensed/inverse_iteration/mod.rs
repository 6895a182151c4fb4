//! Each value and each vector on its own: O(n²) for a whole spectrum that has no tight clusters.
//!
//! QR iteration waits on one long chain of square roots, and divide and conquer spends O(n³) on
//! vectors. Here a value is the root of a polynomial (`values.rs`), and its vector is one step of
//! inverse iteration (`vectors.rs`). Each is a short recurrence down the matrix that knows nothing
//! of the others, so every SIMD lane and every thread takes a value of its own.
//!
//! Both problems become that of a positive definite M = BᵀB, with B bidiagonal. For an SVD, B is
//! given. For a tridiagonal T, it is the Cholesky factor of T − shift·I. Small relative changes to
//! B move each eigenvalue of M only by a small part of itself (Demmel and Kahan), and turn its
//! vector only by that much over the *relative* gap to the others (Dhillon and Parlett).
//!
//! So the vectors come out orthogonal, but for a few close neighbours, which Gram-Schmidt mends. A
//! spectrum that is too crowded for that is declined. It suits divide and conquer, which deflates.
//!
//! The benchmark's `small` and `square` suites pay for this route.

mod values;
mod vectors;

use core::ops::Range;

use core_mat::Real;
use core_mat::scratch::{Scratch, vector_len};

use crate::door::error::{Error, Result};
use crate::door::memory::buffer;
use crate::door::output::{Factors, set_identity};
use crate::reduce::bidiagonal::Bidiagonal;
use crate::reduce::tridiagonal::Tridiagonal;

/// M = BᵀB. Row i of B is √qᵢ on the diagonal and √eᵢ beside it, up to sign.
#[derive(Clone, Copy)]
struct Factored<'a, T> {
    q: &'a [T],
    /// It ends with a zero.
    e: &'a [T],
    /// The entries beside the diagonal of M, ±√(qᵢ·eᵢ), and a zero.
    beside: &'a [T],
    /// The diagonal of B with its signs, if there are left vectors to find.
    d: &'a [T],
}

/// Eigenvalues of M in descending order, each as a sum whose second term is below the last digit of
/// its first.
#[derive(Clone, Copy)]
struct Values<'a, T> {
    high: &'a [T],
    low: &'a [T],
}

/// The working memory for a matrix of order `n`.
const fn memory_len(n: usize) -> usize {
    5 * vector_len(n) + values::scratch_len(n)
}

/// Finds the singular values that have these `places` in descending order, and leaves them at the same
/// places of `b.d`. Their vectors are the columns of `factors`, which start as identities.
///
/// # Errors
/// `NoConvergence` if it declines the matrix, which it then leaves as it was, with the factors.
pub(crate) fn singular<T: Real>(
    b: &mut Bidiagonal<'_, T>,
    (factors, places): (Factors<'_, T>, Range<usize>),
) -> Result {
    let n = b.d.len();
    let mut memory = buffer(memory_len(n))?;
    let mut scratch = memory.scratch();
    let [q, e, beside] = [(); 3].map(|()| scratch.vector(n));
    for i in 0..n {
        let right = b.e.get(i).copied().unwrap_or(T::ZERO);
        (q[i], e[i], beside[i]) = (b.d[i] * b.d[i], right * right, b.d[i] * right);
    }
    let found = solve(
        Factored {
            q,
            e,
            beside,
            d: b.d,
        },
        factors,
        places.clone(),
        scratch,
    )?;
    places.for_each(|j| b.d[j] = found.high[j].sqrt());
    Ok(())
}

/// The same for the eigenvalues of `t`.
///
/// A shift below zero would cost a graded matrix its small values, so that is declined too.
pub(crate) fn eigen<T: Real>(
    t: &mut Tridiagonal<'_, T>,
    is_graded: bool,
    (factors, places): (Factors<'_, T>, Range<usize>),
) -> Result {
    let n = t.d.len();
    let mut memory = buffer(memory_len(n))?;
    let mut scratch = memory.scratch();
    let [q, e, beside] = [(); 3].map(|()| scratch.vector(n));
    beside[..n - 1].copy_from_slice(t.e);
    beside[n - 1] = T::ZERO;

    // Gershgorin's bound is sure to be below the spectrum, but a closer shift leaves wider relative
    // gaps. One that is too close soon meets a negative pivot.
    let bound = discs(t.d, beside).fold(T::MAX, |least, (centre, radius)| {
        least.min(centre - radius - (centre.abs() + radius) * T::EPSILON.sqrt())
    });
    let least = t.d.iter().fold(T::MAX, |least, &d| least.min(d));
    let shares = [0.0, 1.0 / 64.0, 1.0 / 16.0, 0.25, 1.0];
    let shift = (shares.into_iter())
        .map(|share| bound.max(T::from_f64(share) * bound))
        .filter(|&shift| shift < least && !(is_graded && shift < T::ZERO))
        .find(|&shift| cholesky(t.d, beside, shift, q, e))
        .ok_or(Error::NoConvergence)?;

    let found = solve(
        Factored {
            q,
            e,
            beside,
            d: &[],
        },
        factors,
        places.clone(),
        scratch,
    )?;
    places.for_each(|j| t.d[j] = (found.high[j] + shift) + found.low[j]);
    Ok(())
}

/// Gershgorin's discs of a tridiagonal matrix: each diagonal entry, and the sum of its neighbours' sizes.
fn discs<'a, T: Real>(d: &'a [T], beside: &'a [T]) -> impl Iterator<Item = (T, T)> + 'a {
    let mut before = T::ZERO;
    (d.iter().zip(beside))
        .map(move |(&d, b)| (d, core::mem::replace(&mut before, b.abs()) + b.abs()))
}

/// Factors T − shift·I into `q` and `e`, and says whether it is positive definite.
fn cholesky<T: Real>(d: &[T], beside: &[T], shift: T, q: &mut [T], e: &mut [T]) -> bool {
    let mut before = T::ZERO;
    (0..d.len()).all(|i| {
        q[i] = (d[i] - shift) - before;
        e[i] = beside[i] * beside[i] / q[i];
        before = e[i];
        q[i] > T::ZERO
    })
}

/// The values of M at these `places`, with their vectors in `factors`.
fn solve<'s, T: Real>(
    m: Factored<'_, T>,
    mut factors: Factors<'_, T>,
    places: Range<usize>,
    mut scratch: Scratch<'s, T>,
) -> Result<Values<'s, T>> {
    let [high, low] = [(); 2].map(|()| scratch.vector(m.q.len()));
    values::find(m, places.clone(), high, low, scratch)?;
    if factors.any() {
        vectors::find(m, Values { high, low }, places, factors.reborrow())
            .inspect_err(|_| factors.each().for_each(set_identity))?;
    }
    Ok(Values { high, low })
}
