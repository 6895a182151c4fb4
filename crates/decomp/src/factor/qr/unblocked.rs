//! Householder QR as the textbook has it, one column at a time.

use core_mat::{MatMut, Real};

use super::{Skip, move_to_r};
use crate::transform::Reflector;

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(crate) fn factor<T: Real>(
    mut a: MatMut<'_, T>,
    tau: &mut [T],
    mut r: MatMut<'_, T>,
    skip: Skip<T>,
) {
    for k in 0..tau.len() {
        let end = a.nrows().min(skip.band.saturating_add(k + 1));
        let (pivot, mut trailing) = a.block_mut(..end, k..).split_first_col();
        let (h, beta) = Reflector::annihilate(&mut pivot[k..]);
        let is_noise = cfg!(feature = "alloc") && beta.abs() < skip.noise;
        (tau[k], r[(k, k)]) = if is_noise {
            (T::ZERO, T::ZERO)
        } else {
            (h.tau, beta)
        };
        Reflector {
            tau: tau[k],
            v: pivot,
            start: k,
        }
        .apply_left(trailing.reborrow());
        move_to_r(trailing.into_block(k..=k, ..), r.block_mut(k..=k, k + 1..));
    }
}
