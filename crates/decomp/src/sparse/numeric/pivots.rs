//! D in A = L·D·Lᴴ: its blocks of order 1 and 2, their inverses, and what they tell of A.

use core_mat::{Real, Scalar};

use crate::factor::determinant::Determinant;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::sparse) enum Pivoting {
    /// The diagonal is taken as it comes, and must be positive.
    None,
    /// A pivot must not be much smaller than the rest of its column.
    Threshold,
}

/// How many eigenvalues have each sign.
///
/// For K − σ·M with a positive semidefinite M and a K that is definite where M is zero, `negative` counts the
/// eigenvalues of K·x = λ·M·x below σ. The counts are exact for a matrix that differs by rounding
/// errors, so an eigenvalue that is within those of zero may be in any of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inertia {
    /// Those above zero.
    pub positive: usize,
    /// Those below zero.
    pub negative: usize,
    /// The pivots that came out as exactly zero.
    pub zero: usize,
}

/// A block of order 2, with `beside` below its diagonal.
#[derive(Clone, Copy)]
pub(super) struct Pair<T: Scalar> {
    pub diagonal: [T::Real; 2],
    pub beside: T,
}

impl<T: Scalar> Pair<T> {
    /// The determinant over |`beside`|². A pivot has one eigenvalue of each sign, and this is far below zero.
    #[inline(always)]
    pub fn gap(self) -> T::Real {
        let size = self.beside.abs();
        (self.diagonal[0] / size) * (self.diagonal[1] / size) - T::Real::ONE
    }

    #[inline(always)]
    pub fn inverse(self) -> Self {
        let (size, [a, c]) = (self.beside.abs(), self.diagonal);
        let divisor = size * self.gap();
        Self {
            diagonal: [c / size / divisor, a / size / divisor],
            beside: -self.beside.over(size).over(divisor),
        }
    }
}

/// Some rows of D. `beside[k]` is its entry (k + 1, k), which is zero between blocks.
pub(super) struct Blocks<'a, T: Scalar> {
    pub diagonal: &'a mut [T::Real],
    pub beside: &'a mut [T],
}

#[derive(Clone, Copy)]
pub(in crate::sparse) struct Summary {
    pub inertia: Inertia,
    pub determinant: Determinant<f64>,
    /// The least magnitude of an eigenvalue of D, to within a factor of 2.
    pub smallest: f64,
}

impl Summary {
    pub const EMPTY: Self = Self {
        inertia: Inertia {
            positive: 0,
            negative: 0,
            zero: 0,
        },
        determinant: Determinant::ONE,
        smallest: f64::INFINITY,
    };
}

impl<T: Scalar> Blocks<'_, T> {
    /// Adds the blocks to `summary`, and overwrites them with their inverses. A zero stays zero.
    pub fn invert(self, summary: &mut Summary) {
        let (mut k, mut product) = (0, Product::from(summary.determinant));
        while k < self.diagonal.len() {
            let (d, beside) = (self.diagonal[k], self.beside[k]);
            if beside == T::ZERO {
                *match d {
                    d if d > T::Real::ZERO => &mut summary.inertia.positive,
                    d if d < T::Real::ZERO => &mut summary.inertia.negative,
                    _ => &mut summary.inertia.zero,
                } += 1;
                product.take(d.to_f64());
                summary.smallest = summary.smallest.min(d.abs().to_f64());
                self.diagonal[k] = if d == T::Real::ZERO {
                    d
                } else {
                    T::Real::ONE / d
                };
                k += 1;
                continue;
            }
            let diagonal = [d, self.diagonal[k + 1]];
            let pair = Pair { diagonal, beside };
            for factor in [beside.abs(), beside.abs(), pair.gap()] {
                product.take(factor.to_f64());
            }
            summary.inertia.positive += 1;
            summary.inertia.negative += 1;
            let Pair { diagonal, beside } = pair.inverse();
            let largest = diagonal
                .map(|d| d.abs())
                .into_iter()
                .fold(beside.abs(), Real::max);
            summary.smallest = summary.smallest.min(1.0 / largest.to_f64());
            self.diagonal[k..k + 2].copy_from_slice(&diagonal);
            self.beside[k] = beside;
            k += 2;
        }
        summary.determinant = product.total();
    }
}

/// A long product, whose exponent is split off only when it must be.
pub(in crate::sparse) struct Product {
    earlier: Determinant<f64>,
    recent: f64,
}

impl Product {
    #[inline]
    pub fn from(earlier: Determinant<f64>) -> Self {
        let recent = 1.0;
        Self { earlier, recent }
    }

    #[inline]
    pub fn take(&mut self, factor: f64) {
        if (1e-300..1e300).contains(&(self.recent * factor).abs()) {
            self.recent *= factor;
        } else {
            *self = Self::from(self.total().times(factor));
        }
    }

    #[inline]
    pub fn total(&self) -> Determinant<f64> {
        self.earlier.times(self.recent)
    }
}
