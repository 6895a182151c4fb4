//! Estimating the 1-norm of a matrix B that is known only through products, such as an inverse.
//!
//! ‖B‖₁ is the largest ‖B·x‖₁ over ‖x‖₁ = 1. That function of x is convex, so it peaks at a column of the
//! identity, and its gradient is Bᴴ·sign(B·x). Hager's method climbs from one column to the one that
//! the gradient favours. It starts from equal entries. On matrices with a pattern that climb can stall, so a
//! second starts from Higham's vector of alternating signs, and ends if it joins the first.
//!
//! That takes about seven products. The estimate is never too large, is usually exact, and is rarely
//! under a third of the truth.

use core_mat::{Real, Scalar};

use crate::factor::lu::largest_at;

/// Which product is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Product {
    /// x ← B·x.
    Plain,
    /// x ← Bᴴ·x.
    Adjoint,
}

/// The vectors that a climb starts from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Starts {
    Both,
    /// Only that of alternating signs. It is enough for a matrix whose large entries are in plain sight, as those of an
    /// inverse are not.
    #[cfg(feature = "alloc")]
    Second,
}

/// An estimate of ‖B‖₁, which is not finite if a product is not. `x` is working memory, as long as a
/// column.
#[doc(alias = "dlacn2")]
pub(crate) fn estimate_norm_1<T: Scalar>(
    x: &mut [T],
    starts: Starts,
    mut apply: impl FnMut(&mut [T], Product),
) -> T::Real {
    let (n, one, mut best, mut peak) = (x.len(), T::Real::ONE, T::Real::ZERO, None);
    for turn in [one, -one]
        .into_iter()
        .skip(usize::from(starts != Starts::Both))
        .take(n)
    {
        // The second start's magnitudes rise evenly from 1 to nearly 2.
        let (slope, mut sign) = (T::Real::HALF * (one - turn) / T::Real::from_usize(n), one);
        for (i, x) in x.iter_mut().enumerate() {
            (*x, sign) = (
                T::from_real(sign * (one + slope * T::Real::from_usize(i))),
                sign * turn,
            );
        }
        let (mut height, mut column, start) = (T::Real::ZERO, None, norm_1(x));
        x.iter_mut().for_each(|x| *x = x.over(start));
        for _ in 0..5 {
            apply(x, Product::Plain);
            match norm_1(x) {
                norm if !norm.is_finite() => return norm,
                norm if column.is_some() && norm <= height => break,
                norm => height = norm,
            }
            x.iter_mut().for_each(|x| *x = x.direction());
            apply(x, Product::Adjoint);
            let next = largest_at(x, |x| x.abs());
            if peak == Some(next) || column.is_some_and(|j: usize| x[j].re() >= x[next].abs()) {
                break;
            }
            column = Some(next);
            x.fill(T::ZERO);
            x[next] = T::ONE;
        }
        (best, peak) = (Real::max(best, height), column);
    }
    best
}

fn norm_1<T: Scalar>(x: &[T]) -> T::Real {
    x.iter().map(|x| x.abs()).sum()
}
