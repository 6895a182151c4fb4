//! Numbers that describe a [`Matrix`]: sums, extremes and norms. Each is NaN if an entry is.

use super::{Matrix, Vector};
use crate::{Real, Scalar};

impl<T: Scalar, const M: usize, const N: usize> Matrix<T, M, N> {
    /// The sum of the entries on the diagonal.
    #[inline]
    pub fn trace(&self) -> T {
        (0..M.min(N)).map(|i| self.0[i][i]).sum()
    }

    /// The sum of the entries.
    #[inline]
    pub fn sum(&self) -> T {
        self.iter().copied().sum()
    }

    /// The mean of the entries.
    #[inline]
    pub fn mean(&self) -> T {
        self.sum().over(Real::from_usize(M * N))
    }

    /// The sum of the products of the entries of two columns, or of two rows. Complex entries of
    /// this one are conjugated.
    #[inline]
    pub fn dot(&self, other: &Self) -> T {
        const {
            assert!(
                M == 1 || N == 1,
                "`dot` takes vectors: the matrix product is `*`"
            )
        };
        self.iter()
            .zip(other.iter())
            .map(|(x, &y)| x.conj() * y)
            .sum()
    }

    /// The largest magnitude of an entry.
    #[inline]
    pub fn norm_max(&self) -> T::Real {
        largest(T::Real::ZERO, self.iter().map(|x| x.abs()))
    }

    /// The largest sum of magnitudes in a column.
    #[inline]
    pub fn norm_1(&self) -> T::Real {
        self.t().norm_inf()
    }

    /// The largest sum of magnitudes in a row.
    #[inline]
    pub fn norm_inf(&self) -> T::Real {
        let sum = |row: &[T; N]| row.iter().map(|x| x.abs()).sum();
        largest(T::Real::ZERO, self.0.iter().map(sum))
    }

    /// The square root of the sum of the squared entries. It overflows only if its true value does.
    #[inline]
    pub fn norm_frobenius(&self) -> T::Real {
        let squares: T::Real = self.iter().map(|x| x.abs_squared()).sum();
        if squares >= Real::TINY && squares <= Real::MAX {
            squares.sqrt()
        } else {
            rescaled_norm(T::parts(self.0.as_flattened()))
        }
    }

    /// The length of a vector, the same as [`norm_frobenius`](Self::norm_frobenius).
    #[inline]
    pub fn norm(&self) -> T::Real {
        self.norm_frobenius()
    }
}

impl<T: Real, const M: usize, const N: usize> Matrix<T, M, N> {
    /// The largest entry, or −∞ if there is none.
    #[inline]
    pub fn max(&self) -> T {
        largest(T::from_f64(f64::NEG_INFINITY), self.iter().copied())
    }

    /// The smallest entry, or ∞ if there is none.
    #[inline]
    pub fn min(&self) -> T {
        -(-self).max()
    }
}

impl<T: Scalar> Vector<T, 3> {
    /// The cross product.
    #[inline]
    pub fn cross(&self, other: &Self) -> Self {
        let minor = |i: usize, j: usize| self[i] * other[j] - self[j] * other[i];
        Self::from([minor(1, 2), minor(2, 0), minor(0, 1)])
    }
}

/// The largest of `least` and `values`, or NaN if one is.
#[inline]
fn largest<T: Real>(least: T, values: impl Iterator<Item = T>) -> T {
    values.fold(least, |most, x| match most.partial_cmp(&x) {
        Some(_) => most.max(x),
        None => most + x,
    })
}

/// The norm of entries whose squares underflow or overflow.
#[cold]
fn rescaled_norm<T: Real>(entries: &[T]) -> T {
    // The unit is finite, so an entry that is NaN or infinite comes through as itself.
    let unit = entries
        .iter()
        .fold(T::ZERO, |most, x| most.max(x.abs()))
        .min(T::MAX)
        .binade();
    let squares: T = entries.iter().map(|&x| (x / unit) * (x / unit)).sum();
    squares.sqrt() * unit
}
