//! Householder QR as the textbook has it, one column at a time.

use core_mat::{MatMut, Real};

use super::move_to_r;
use crate::reflect::Reflector;

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(crate) fn factor<T: Real>(
    mut a: MatMut<'_, T>,
    tau: &mut [T],
    mut r: MatMut<'_, T>,
    band: usize,
) {
    for k in 0..tau.len() {
        let end = a.nrows().min(band.saturating_add(k + 1));
        let (pivot, mut trailing) = a.block_mut(..end, k..).split_first_col();
        let (h, beta) = Reflector::annihilate(&mut pivot[k..]);
        (tau[k], r[(k, k)]) = (h.tau, beta);
        Reflector {
            tau: tau[k],
            v: pivot,
            start: k,
        }
        .apply_left(trailing.reborrow());
        move_to_r(trailing.into_block(k..=k, ..), r.block_mut(k..=k, k + 1..));
    }
}
