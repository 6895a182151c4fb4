//! The [short](crate::factor::short) form of Cholesky's factorization, a row at a time.
//!
//! Each pivot waits for the last. So it finds A = W·D⁻¹·Wᴴ, with the pivots on the diagonals of both, and
//! takes the roots for L = W·D^(−1/2) beside that chain.

use core_mat::{MatMut, MatRef, Real, Scalar};

use crate::door::error::{Error, Result};
use crate::factor::short::{SHORT, ascending};

/// Writes the factor of the lower triangle of `source`, or else of `l` itself, with zeros above it. It writes
/// nothing if it fails, or if it declines a pivot that is near an end of the range.
#[inline(always)]
pub(super) fn factor<T: Scalar>(
    mut l: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
) -> Option<Result> {
    let (a, one, mut stop) = (source.unwrap_or(l.view()), T::Real::ONE, None);
    let n = a.ncols();
    assert!(a.shape() == (n, n) && l.shape() == (n, n));
    // `unit` is W·D⁻¹. By dividing, a variable that repeats another gets a pivot of exactly zero.
    let (mut w, mut unit) = ([[T::ZERO; SHORT]; SHORT], [[T::ZERO; SHORT]; SHORT]);
    ascending(
        n,
        #[inline(always)]
        |i| {
            // An imaginary part counts only if it is not finite.
            let mut pivot = a[(i, i)].re() + T::Real::ZERO * a[(i, i)].im();
            ascending(
                i,
                #[inline(always)]
                |k| {
                    let mut rest = a[(i, k)];
                    for t in 0..k {
                        rest -= w[i][t] * unit[k][t].conj();
                    }
                    (w[i][k], unit[i][k]) = (rest, rest.over(w[k][k].re()));
                    pivot -= (rest * unit[i][k].conj()).re();
                },
            );
            if !(T::Real::TINY..=one / T::Real::TINY).contains(&pivot) {
                stop = stop.or(Some((i + 1, pivot)));
            }
            w[i][i] = T::from_real(pivot);
        },
    );
    if let Some((order, pivot)) = stop {
        return (pivot <= T::Real::ZERO).then_some(Err(Error::NotPositiveDefinite { order }));
    }
    let mut scales = [one; SHORT];
    ascending(
        n,
        #[inline(always)]
        |i| {
            let root = w[i][i].re().sqrt();
            (l[(i, i)], scales[i]) = (T::from_real(root), one / root);
            for k in 0..i {
                (l[(i, k)], l[(k, i)]) = (w[i][k].times(scales[k]), T::ZERO);
            }
        },
    );
    Some(Ok(()))
}
