//! The D of L·D·Lᴴ, which has blocks of order 1 and 2 on its diagonal.

use core_mat::simd::Lanes;
use core_mat::{MatMut, MatRef, Scalar};

/// A block b·[p d̄; d q] of D, with |d| = 1. The rule keeps |p·q| under α², so p·q − 1 does not cancel.
#[derive(Clone, Copy)]
pub(crate) struct Pair<T: Scalar> {
    pub b: T::Real,
    d: T,
    p: T::Real,
    q: T::Real,
    /// p·q − 1.
    pub gap: T::Real,
}

impl<T: Scalar> Pair<T> {
    #[inline(always)]
    pub fn new(top: T::Real, below: T, bottom: T::Real) -> Self {
        let (b, d) = if T::IS_COMPLEX {
            (below.abs(), below.direction())
        } else {
            (below.re(), T::ONE)
        };
        let (p, q) = (top / b, bottom / b);
        Self {
            b,
            d,
            p,
            q,
            gap: p * q - T::Real::ONE,
        }
    }

    #[inline(always)]
    pub fn solve(self, x: T, y: T) -> (T, T) {
        let divisor = self.b * self.gap;
        (
            (x.times(self.q) - self.d.conj() * y).over(divisor),
            (y.times(self.p) - self.d * x).over(divisor),
        )
    }

    /// The same in each lane.
    #[inline(always)]
    pub fn solve_lanes<V: Lanes<T>>(self, x: V, y: V) -> (V, V) {
        let (d, divisor) = (V::splat(self.d), V::splat(T::from_real(self.b * self.gap)));
        (
            (x.mul_parts(V::splat_parts(self.q)) - d.conj() * y) / divisor,
            (y.mul_parts(V::splat_parts(self.p)) - d * x) / divisor,
        )
    }
}

/// D: the diagonal of a matrix, and the entries beside it, which are zero between blocks.
#[derive(Clone, Copy)]
pub(crate) struct BlockDiagonal<'a, T> {
    pub diagonal: MatRef<'a, T>,
    pub beside: &'a [T],
    is_conjugated: bool,
}

impl<'a, T: Scalar> BlockDiagonal<'a, T> {
    #[inline(always)]
    pub fn new(diagonal: MatRef<'a, T>, beside: &'a [T]) -> Self {
        Self {
            diagonal,
            beside,
            is_conjugated: false,
        }
    }

    /// The complex conjugate, which is also the transpose.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        self.is_conjugated ^= T::IS_COMPLEX;
        self
    }

    /// The entry at (k, k).
    #[inline(always)]
    pub fn single(self, k: usize) -> T::Real {
        self.diagonal[(k, k)].re()
    }

    /// The block of order 2 that starts at row k, if one does.
    #[inline(always)]
    pub fn pair(self, k: usize) -> Option<Pair<T>> {
        let b = self.beside[k];
        let b = if self.is_conjugated { b.conj() } else { b };
        (b != T::ZERO).then(|| Pair::new(self.single(k), b, self.single(k + 1)))
    }

    /// Whether row k is the second of its block.
    #[inline(always)]
    pub fn continues(self, k: usize) -> bool {
        k > 0 && self.beside[k - 1] != T::ZERO
    }

    /// x ← D⁻¹·x from entry `first` on, for each row of `x` as a vector.
    #[inline(always)]
    pub fn solve_rows(self, first: usize, mut x: MatMut<'_, T>) {
        for k in first..self.beside.len() {
            if let Some(pair) = self.pair(k) {
                let (x, y) = x.two_cols_mut(k, k + 1);
                x.iter_mut()
                    .zip(y)
                    .for_each(|(x, y)| (*x, *y) = pair.solve(*x, *y));
            } else if !self.continues(k) {
                x.col_mut(k)
                    .iter_mut()
                    .for_each(|x| *x = x.over(self.single(k)));
            }
        }
    }

    /// The same for one vector, from the start of a block.
    #[inline(always)]
    pub fn solve(self, first: usize, x: &mut [T]) {
        let (mut k, x) = (first, &mut x[..self.beside.len()]);
        while k < x.len() {
            if let Some(pair) = self.pair(k) {
                (x[k], x[k + 1]) = pair.solve(x[k], x[k + 1]);
                k += 2;
            } else {
                x[k] = x[k].over(self.single(k));
                k += 1;
            }
        }
    }

    /// x ← D·x.
    #[cfg(feature = "alloc")]
    pub fn multiply(self, x: &mut [T]) {
        let mut from_above = T::ZERO;
        for k in 0..x.len() {
            let (own, below) = (x[k], x.get(k + 1).copied().unwrap_or(T::ZERO));
            x[k] = from_above + own.times(self.single(k)) + self.beside[k].conj() * below;
            from_above = self.beside[k] * own;
        }
    }

    /// The largest real or imaginary part.
    #[cfg(feature = "alloc")]
    pub fn largest_part(self) -> T::Real {
        let on = (0..self.beside.len()).map(|k| self.single(k).abs());
        on.fold(
            MatRef::from(self.beside).largest_part(),
            core_mat::Real::max,
        )
    }

    /// The first block that is zero.
    #[inline(always)]
    pub fn first_zero(self) -> Option<usize> {
        let is_single = |k| self.beside[k] == T::ZERO && !self.continues(k);
        (0..self.beside.len()).find(|&k| self.diagonal[(k, k)] == T::ZERO && is_single(k))
    }
}
