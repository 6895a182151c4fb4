//! A Householder reflector of two or three entries, which is all that QR iteration on a Hessenberg
//! matrix applies.
//!
//! ```text
//! H = I − v·wᴴ,     v = (1, v₁, v₂),     w = τ·v
//! ```
//!
//! It keeps both vectors, so that three numbers are reflected in five multiplications.

use core_mat::simd::{Lanes, for_aligned_chunks};
use core_mat::{Real, Scalar};

/// A reflector of `N` entries. It is Hermitian, and its own inverse.
#[derive(Clone, Copy)]
pub(crate) struct Short<T, const N: usize> {
    pub v: [T; N],
    pub w: [T; N],
}

impl<T: Scalar, const N: usize> Short<T, N> {
    /// The reflector that takes x to (β, 0, …), and β. Its first column is a multiple of x.
    #[inline(always)]
    pub fn annihilate(mut x: [T; N]) -> (Self, T) {
        let one = T::Real::ONE;
        let (mut h, mut unit) = (
            Self {
                v: [T::ZERO; N],
                w: [T::ZERO; N],
            },
            one,
        );
        let mut squares = sum_of_squares(x);
        if !(squares >= T::Real::TINY && squares <= one / T::Real::TINY) {
            (x, unit) = in_own_unit(x);
            squares = sum_of_squares(x);
            if squares == T::Real::ZERO {
                return (h, T::ZERO);
            }
        }
        let (norm, first, direction) = (squares.sqrt(), x[0].abs(), x[0].direction());
        (h.v[0], h.w[0]) = (T::ONE, T::from_real(one + first / norm));
        for i in 1..N {
            let turned = x[i] * direction.conj();
            (h.v[i], h.w[i]) = (turned.over(first + norm), turned.over(norm));
        }
        (h, -direction.times(norm * unit))
    }

    /// H·x.
    #[inline(always)]
    pub fn of_column(&self, mut x: [T; N]) -> [T; N] {
        let mut along = self.w[N - 1].conj() * x[N - 1];
        for i in (1..N - 1).rev() {
            along += self.w[i].conj() * x[i];
        }
        along += x[0].times(self.w[0].re());
        x[0] -= along;
        for i in 1..N {
            x[i] -= along * self.v[i];
        }
        x
    }

    /// x·H, for a row x.
    #[inline(always)]
    pub fn of_row(&self, x: [T; N]) -> [T; N] {
        self.conj().of_column(x)
    }

    /// The complex conjugate, which is also the transpose.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        for i in 1..N {
            (self.v[i], self.w[i]) = (self.v[i].conj(), self.w[i].conj());
        }
        self
    }

    /// [`of_row`](Self::of_row) for a row in each lane.
    #[inline(always)]
    pub fn of_rows<V: Lanes<T>>(&self, mut x: [V; N]) -> [V; N] {
        let mut along = V::splat(self.w[N - 1]) * x[N - 1];
        along = V::splat_parts(self.w[0].re()).mul_add_parts(x[0], along);
        for i in 1..N - 1 {
            along = V::splat(self.w[i]).mul_add(x[i], along);
        }
        x[0] = x[0] - along;
        for i in 1..N {
            x[i] = V::splat(self.v[i].conj()).neg_mul_add(along, x[i]);
        }
        x
    }

    /// A ← A·H, for the A with these columns, from row `top` down.
    #[inline(always)]
    pub fn apply_right<V: Lanes<T>>(self, mut cols: [&mut [T]; N], top: usize) {
        let len = cols[0].len();
        for col in &mut cols {
            *col = &mut core::mem::take(col)[..len];
        }
        for_aligned_chunks::<T, V>(
            top,
            len,
            #[inline(always)]
            |at| {
                let mut x = [V::zero(); N];
                for c in 0..N {
                    x[c] = at.load(cols[c]);
                }
                x = self.of_rows(x);
                for c in 0..N {
                    at.store(cols[c], x[c]);
                }
            },
        );
    }
}

#[inline(always)]
fn sum_of_squares<T: Scalar, const N: usize>(x: [T; N]) -> T::Real {
    let mut sum = x[0].abs_squared();
    for i in 1..N {
        sum += x[i].abs_squared();
    }
    sum
}

/// x over the power of two that brings its largest entry near 1, and that power.
#[cold]
#[inline(never)]
fn in_own_unit<T: Scalar, const N: usize>(x: [T; N]) -> ([T; N], T::Real) {
    let parts = x.iter().map(Scalar::largest_part);
    let unit = parts.fold(T::Real::ZERO, Real::max).binade();
    (x.map(|x| x.over(unit)), unit)
}
