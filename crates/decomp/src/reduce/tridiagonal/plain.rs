//! Householder tridiagonalization as the textbook has it.
//!
//! Step k clears column k below the subdiagonal with a reflector H = I − τ·u·uᵀ. Applied from both
//! sides, it changes the trailing matrix by two outer products, so the lower triangle is enough:
//!
//! ```text
//! H·A·H = A − u·wᵀ − w·uᵀ,     w = p − ½τ·(uᵀp)·u,     p = τ·A·u
//! ```
//!
//! For complex numbers ᵀ is ᴴ. Each u is stored where it made zeros.

use core_mat::{MatMut, Real, Scalar};

use super::Tridiagonal;
use crate::transform::Reflector;

/// Reduces the lower triangle of `a`. `w` is working memory, as long as a column.
pub(super) fn reduce<T: Scalar>(
    mut a: MatMut<'_, T>,
    t: Tridiagonal<'_, T>,
    taus: &mut [T::Real],
    w: &mut [T],
) {
    for k in 0..a.ncols() {
        t.d[k] = a[(k, k)];
        let (pivot, mut trailing) = a.block_mut(k + 1.., k..).split_first_col();
        if pivot.is_empty() {
            break;
        }
        let (h, beta) = Reflector::annihilate(pivot);
        let (tau, u, n) = (h.tau(), h.v(), h.v().len());
        (taus[k], t.e[k]) = (tau, beta);

        // p = τ·A·u, which is kept in `w`. The upper triangle is the mirror of the lower.
        for i in 0..n {
            let entry = |j: usize| {
                if j <= i {
                    trailing[(i, j)]
                } else {
                    trailing[(j, i)].conj()
                }
            };
            w[i] = (0..n).map(|j| entry(j) * u[j]).sum::<T>().times(tau);
        }
        // w = p − ½τ·(uᵀp)·u
        let along_u = T::Real::HALF * tau * (0..n).map(|i| (u[i].conj() * w[i]).re()).sum();
        (0..n).for_each(|i| w[i] -= u[i].times(along_u));
        // A ← A − u·wᵀ − w·uᵀ
        for j in 0..n {
            (j..n).for_each(|i| trailing[(i, j)] -= u[i] * w[j].conj() + w[i] * u[j].conj());
        }
    }
}
