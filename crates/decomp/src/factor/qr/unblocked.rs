//! Householder QR as the textbook has it, one column at a time.
//!
//! Reflector k clears column k below the diagonal. It spares the rows above, so earlier zeros stay.
//!
//! ```text
//! × × ×      r r r      r r r
//! × × ×  →   · × ×  →   · r r          Hₙ ⋯ H₁·A = R,  so  A = Q·R  with  Q = H₁ ⋯ Hₙ
//! × × ×      · × ×      · · ×
//! ```

use core_mat::{MatMut, Scalar};

use super::move_to_r;
use crate::transform::Reflector;

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(crate) fn factor<T: Scalar>(mut a: MatMut<'_, T>, tau: &mut [T::Real], mut r: MatMut<'_, T>) {
    for k in 0..tau.len() {
        tau[k] = step(k, a.reborrow(), r.reborrow());
    }
}

/// Clears column k below the diagonal, and reflects the later columns to match. Row k is then finished,
/// and moves to `r`. Returns τ.
#[inline(always)]
fn step<T: Scalar>(k: usize, a: MatMut<'_, T>, mut r: MatMut<'_, T>) -> T::Real {
    let (pivot, mut trailing) = a.into_block(.., k..).split_first_col();
    let (Reflector { tau, .. }, beta) = Reflector::annihilate(&mut pivot[k..]);
    let (v, start) = (pivot, k);
    Reflector { tau, v, start }.apply_left(trailing.reborrow());
    r[(k, k)] = beta;
    move_to_r(trailing.into_block(k..=k, ..), r.block_mut(k..=k, k + 1..));
    tau
}

/// [`factor`], with no work on what it may `skip`.
#[cfg(feature = "alloc")]
pub(super) fn factor_skipping<T: Scalar>(
    mut a: MatMut<'_, T>,
    tau: &mut [T::Real],
    mut r: MatMut<'_, T>,
    skip: super::Skip<T>,
) {
    if skip.band >= a.nrows() && skip.noise == T::Real::ZERO {
        return factor(a, tau, r);
    }
    for k in 0..tau.len() {
        let mut a = a.block_mut(..skip.reach(a.nrows(), k + 1), ..);
        let col = &mut a.col_mut(k)[k..];
        if col[0].abs() < skip.noise && core_mat::kernels::norm(col) < skip.noise {
            // Its reflector is the identity.
            col.fill(T::ZERO);
            move_to_r(a.block_mut(k..=k, k..), r.block_mut(k..=k, k..));
            (a[(k, k)], tau[k]) = (T::ONE, T::Real::ZERO);
        } else {
            tau[k] = step(k, a, r.reborrow());
        }
    }
}
