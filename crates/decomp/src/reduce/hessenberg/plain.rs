//! Householder's reduction to Hessenberg form as the textbook has it.
//!
//! Step k clears column k below the subdiagonal with a reflector. That spares the first k + 1 rows, so from the
//! right it spares as many columns, and the zeros stay. Each vector is stored where it made them.

use core_mat::{MatMut, Scalar};

use crate::transform::Reflector;

/// Reduces a column of `a` for each of the `taus`.
pub(super) fn reduce<T: Scalar>(mut a: MatMut<'_, T>, taus: &mut [T::Real]) {
    for (k, tau) in taus.iter_mut().enumerate() {
        let (pivot, mut trailing) = a.block_mut(.., k..).split_first_col();
        let (h, beta) = Reflector::annihilate(&mut pivot[k + 1..]);
        h.apply_left(trailing.block_mut(k + 1.., ..));
        h.apply_right(trailing);
        *tau = h.tau();
        pivot[k + 1] = beta;
    }
}
