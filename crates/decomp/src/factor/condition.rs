//! Estimating the 1-norm of a matrix B that is known only through products, such as an inverse.
//!
//! ‖B‖₁ is the largest ‖B·x‖₁ over ‖x‖₁ = 1. That function of x is convex, so it peaks at a column of the
//! identity, and its gradient is Bᵀ·sign(B·x). Hager's method climbs from one column to the one that
//! the gradient favours. As Higham advises, it stops after five, and then tries a vector of
//! alternating signs, which catches the matrices on which the climb stalls.
//!
//! That takes about six products. The estimate is never too large, is usually exact, and is rarely
//! under a third of the truth.

use core_mat::Real;

use crate::factor::lu::largest_at;

/// Which product is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    /// x ← B·x.
    Plain,
    /// x ← Bᵀ·x.
    Transposed,
}

/// An estimate of ‖B‖₁, which is not finite if a product is not. `x` is working memory, as long as a
/// column.
#[inline(always)]
#[doc(alias = "dlacn2")]
pub(crate) fn estimate_norm_1<T: Real>(x: &mut [T], mut apply: impl FnMut(&mut [T], Product)) -> T {
    let (n, mut best, mut column) = (x.len(), T::ZERO, None);
    let norm = |x: &[T]| x.iter().map(|x| x.abs()).sum::<T>();
    if n == 0 {
        return best;
    }
    x.fill(T::ONE / T::from_usize(n));
    for _ in 0..5 {
        apply(x, Product::Plain);
        match norm(x) {
            norm if !norm.is_finite() || n == 1 => return norm,
            norm if column.is_some() && norm <= best => break,
            norm => best = norm,
        }
        x.iter_mut().for_each(|x| *x = T::ONE.copysign(*x));
        apply(x, Product::Transposed);
        let next = largest_at(x);
        if column.is_some_and(|j: usize| x[j] >= x[next].abs()) {
            break;
        }
        column = Some(next);
        x.fill(T::ZERO);
        x[next] = T::ONE;
    }
    // Magnitudes that rise evenly from 1 to 2, over their sum.
    let (slope, mut sign) = (T::ONE / T::from_usize(n - 1), T::TWO / T::from_usize(3 * n));
    for (i, x) in x.iter_mut().enumerate() {
        *x = sign * (T::ONE + slope * T::from_usize(i));
        sign = -sign;
    }
    apply(x, Product::Plain);
    norm(x).max(best)
}
