//! Householder bidiagonalization as the textbook has it.
//!
//! Step k clears column k below the diagonal with a reflector from the left, and then row k beyond
//! the superdiagonal with one from the right. That one spares column k, so its zeros stay.
//!
//! ```text
//! × × ×      d × ×      d e ·
//! × × ×  →   · × ×  →   · × ×
//! × × ×      · × ×      · × ×
//! ```
//!
//! Each reflector's vector is stored where it made zeros. A complex row is cleared by the reflector
//! of its conjugate.

use core_mat::{MatMut, Scalar};

use super::Outputs;
use crate::transform::Reflector;

/// Reduces `a`. `row` is working memory, as long as a row.
pub(super) fn reduce<T: Scalar>(mut a: MatMut<'_, T>, out: Outputs<'_, T>, row: &mut [T]) {
    let n = a.ncols();
    for k in 0..n {
        let (pivot, mut trailing) = a.block_mut(k.., k..).split_first_col();
        let (left, beta) = Reflector::annihilate(pivot);
        left.apply_left(trailing.reborrow());
        (out.tau_q[k], out.d[k]) = (left.tau(), beta);
        if k + 1 == n {
            break;
        }

        // A row is not a slice, so its reflector is found in a copy.
        let row = &mut row[k + 1..];
        (0..row.len()).for_each(|j| row[j] = trailing[(0, j)].conj());
        let (right, beta) = Reflector::annihilate(row);
        right.apply_right(trailing.block_mut(1.., ..));
        (out.tau_p[k], out.e[k]) = (right.tau(), beta.conj());
        (0..row.len()).for_each(|j| trailing[(0, j)] = row[j]);
    }
}
