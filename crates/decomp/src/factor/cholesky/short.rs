//! The [short](crate::factor::short) form of Cholesky's factorization, a row at a time.
//!
//! Each pivot waits for the last. So it finds A = W·D⁻¹·Wᴴ, with the pivots on the diagonals of both, and
//! takes the roots for L = W·D^(−1/2) beside that chain.

use core_mat::{MatMut, MatRef, Real, Scalar};

use crate::factor::short::{SHORT, ascending};

/// Writes the factor of the lower triangle of `source`, or else of `l` itself, with zeros above it. If a pivot
/// is not positive and well in range, it writes nothing and returns false.
#[inline(always)]
pub(super) fn factor<T: Scalar>(mut l: MatMut<'_, T>, source: Option<MatRef<'_, T>>) -> bool {
    let (a, one, mut is_in_range) = (source.unwrap_or(l.view()), T::Real::ONE, true);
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
            is_in_range &= (pivot >= T::Real::TINY) & (pivot <= one / T::Real::TINY);
            w[i][i] = T::from_real(pivot);
        },
    );
    let mut scales = [one; SHORT];
    ascending(
        if is_in_range { n } else { 0 },
        #[inline(always)]
        |i| {
            let root = w[i][i].re().sqrt();
            (l[(i, i)], scales[i]) = (T::from_real(root), one / root);
            for k in 0..i {
                (l[(i, k)], l[(k, i)]) = (w[i][k].times(scales[k]), T::ZERO);
            }
        },
    );
    is_in_range
}
