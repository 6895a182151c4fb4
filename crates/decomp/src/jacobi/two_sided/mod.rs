//! Jacobi's rotations from both sides. [`crate::two_sided_jacobi`] has the idea.

#[cfg(feature = "alloc")]
mod blocked;

use core_mat::{MatMut, MatRef, Real, Scalar};

use crate::door::error::{Error, Result};
use crate::transform::rotation::{Rotation, hypot};

/// Sweeps until `a` is diagonal. Both of its triangles are read.
pub(crate) fn diagonalize<T: Scalar>(
    mut a: MatMut<'_, T>,
    mut vectors: Option<MatMut<'_, T>>,
) -> Result {
    let n = a.ncols();
    for _ in 0..100 {
        if (0..n).all(|p| (p + 1..n).all(|q| is_negligible(a.view(), p, q))) {
            return Ok(());
        }
        let (a, vectors) = (a.reborrow(), vectors.as_mut().map(MatMut::reborrow));
        #[cfg(feature = "alloc")]
        if n > 3 * crate::tuning::get().jacobi_block {
            blocked::sweep(a, vectors)?;
            continue;
        }
        sweep(a, vectors);
    }
    Err(Error::NoConvergence)
}

/// Whether entry (q, p) is below rounding error beside *its own* diagonal entries.
#[inline]
fn is_negligible<T: Scalar>(a: MatRef<'_, T>, p: usize, q: usize) -> bool {
    let beside = a[(p, p)].abs().sqrt() * a[(q, q)].abs().sqrt();
    a[(q, p)].abs() <= Real::max(T::Real::EPSILON * beside, T::Real::TINY)
}

/// One sweep: rotates each pair of rows and columns of a symmetric or Hermitian `a` in turn, and the columns of
/// `vectors` with them. Returns the number of pairs that needed it.
///
/// ```
/// let mut a = decomp::Mat::from([[2.0, 1.0], [1.0, 2.0]]);
/// assert_eq!(decomp::two_sided_jacobi::sweep(a.view_mut(), None), 1);
/// assert_eq!(a, decomp::Mat::from([[1.0, 0.0], [0.0, 3.0]]));
/// ```
///
/// # Panics
/// Unless `a` is square, and `vectors` has as many columns.
pub fn sweep<T: Scalar>(mut a: MatMut<'_, T>, mut vectors: Option<MatMut<'_, T>>) -> usize {
    let (n, mut rotations) = (a.ncols(), 0);
    assert!(a.nrows() == n, "the matrix must be square");
    for (p, q) in (0..n).flat_map(|p| (p + 1..n).map(move |q| (p, q))) {
        if is_negligible(a.view(), p, q) {
            continue;
        }
        // t = tan θ for the smaller of the angles that zero the entry.
        let (first, second) = (a[(p, p)].re(), a[(q, q)].re());
        let off = make_real(a.reborrow(), vectors.as_mut(), p, q);
        let half_gap = T::Real::HALF * second - T::Real::HALF * first;
        let t = off / (half_gap + hypot(half_gap, off) * half_gap.direction());
        let rotation = Rotation::annihilate(T::Real::ONE, -t).0;
        rotation.apply_to_columns(a.reborrow().into_parts(), p, q);
        for k in 0..n {
            (a[(p, k)], a[(q, k)]) = (a[(k, p)].conj(), a[(k, q)].conj());
        }
        (a[(p, p)], a[(q, q)]) = (
            T::from_real(first - t * off),
            T::from_real(second + t * off),
        );
        (a[(p, q)], a[(q, p)]) = (T::ZERO, T::ZERO);
        vectors
            .iter_mut()
            .for_each(|z| rotation.apply_to_columns(z.reborrow().into_parts(), p, q));
        rotations += 1;
    }
    rotations
}

/// Entry (q, p) as a real number. A complex one first gives its phase to column q, whose row is yet to follow.
#[inline(always)]
fn make_real<T: Scalar>(
    a: MatMut<'_, T>,
    vectors: Option<&mut MatMut<'_, T>>,
    p: usize,
    q: usize,
) -> T::Real {
    let off = a[(q, p)];
    if !T::IS_COMPLEX {
        return off.re();
    }
    core_mat::kernels::scale(a.into_col(q), off.direction());
    vectors
        .into_iter()
        .for_each(|z| core_mat::kernels::scale(z.col_mut(q), off.direction()));
    off.abs()
}
