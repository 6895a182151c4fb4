//! Sums that keep what rounding leaves out of them.

use crate::Real;

/// a + b, and what rounding left out of it (Knuth).
///
/// ```
/// assert_eq!(core_mat::compensated::exact_sum(1.0, 1e-20), (1.0, 1e-20));
/// ```
#[inline]
pub fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The nearest `W` to `value + remainder`, and the nearest to what that leaves out.
#[inline]
pub fn split<W: Real>(value: f64, remainder: f64) -> (W, W) {
    let nearest = W::from_f64(value + remainder);
    (nearest, W::from_f64(value - nearest.to_f64() + remainder))
}

/// A sum that carries its rounding errors along, so they do not grow with the number of terms.
///
/// ```
/// assert_eq!(core_mat::compensated::Total::of([1e20, 1.0, -1e20]), 1.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Total(f64, f64);

impl Total {
    /// Adds one term.
    #[inline]
    pub fn add(&mut self, term: f64) {
        let (sum, lost) = exact_sum(self.0, term);
        *self = Self(sum, self.1 + lost);
    }

    /// The sum so far.
    #[inline]
    pub fn value(self) -> f64 {
        self.0 + self.1
    }

    /// Adds a·b together with its rounding error.
    #[inline]
    pub fn add_product(&mut self, a: f64, b: f64) {
        self.add(a * b);
        self.add(libm::fma(a, b, -(a * b)));
    }

    /// The sum so far, and what rounding leaves out of that.
    #[inline]
    pub fn parts(self) -> [f64; 2] {
        exact_sum(self.0, self.1).into()
    }

    /// The sum of `terms`.
    #[inline]
    pub fn of(terms: impl IntoIterator<Item = f64>) -> f64 {
        let mut total = Self::default();
        terms.into_iter().for_each(|term| total.add(term));
        total.value()
    }
}
