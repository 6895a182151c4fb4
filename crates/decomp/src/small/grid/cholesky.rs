//! A = Rᴴ·R. Row k of R is that of A over the root of its pivot, and its square leaves the rows below.

use core_mat::Scalar;
use core_mat::simd::{Lanes, Mask};

use super::{Grid, in_range, multiply, real, subtract, summed};
use crate::door::input::Triangle;

/// Replaces A by R, reading its upper triangle; or by L = Rᴴ, reading its lower one.
#[inline(always)]
pub(crate) fn factor<T: Scalar, V: Lanes<T>>(a: &mut Grid<'_, T, V>, triangle: Triangle) -> Mask {
    // Lᵀ is the R of Aᵀ.
    let (n, is_lower, mut trusted) = (a.rows, triangle != Triangle::Upper, Mask::MAX);
    for i in 0..if is_lower { n } else { 0 } {
        for j in 0..i {
            a.set(j, i, a.get(i, j));
        }
    }
    for k in 0..n {
        let pivot = summed(real(a.get(k, k)));
        trusted &= in_range(pivot);
        let root = real(pivot.sqrt());
        a.set(k, k, root);
        multiply(a.row(k, k + 1), V::splat(T::ONE) / root);
        for i in k + 1..n {
            let factor = a.get(k, i);
            let (upper, lower) = a.rows(k, i, i);
            subtract(lower, factor.conj(), upper);
            a.set(i, k, if is_lower { factor } else { V::zero() });
            a.set(k, i, if is_lower { V::zero() } else { factor });
        }
    }
    trusted
}
