//! Arithmetic in twice the working precision, with each number an unevaluated sum of two.
//!
//! The rounding error of a sum or a product is itself a floating-point number, and a few more
//! operations find it exactly (Knuth; Dekker). Carrying it along costs about ten times the work.

use core_mat::simd::{Chunk, Lanes};
use core_mat::{Real, Scalar};

/// `high` + `low` in each lane, where `low` is below the last digit of `high`.
#[derive(Clone, Copy)]
pub(crate) struct Doubled<T, V> {
    pub high: V,
    pub low: V,
    scalar: core::marker::PhantomData<T>,
}

impl<T: Scalar, V: Lanes<T>> Doubled<T, V> {
    #[inline(always)]
    pub fn new(high: V, low: V) -> Self {
        Self {
            high,
            low,
            scalar: core::marker::PhantomData,
        }
    }

    #[inline(always)]
    pub fn splat([high, low]: [T; 2]) -> Self {
        Self::new(V::splat(high), V::splat(low))
    }

    /// The number in the first lane.
    #[inline(always)]
    pub fn first(self) -> [T; 2] {
        [self.high.keep(1).sum(), self.low.keep(1).sum()]
    }

    #[inline(always)]
    pub fn load(at: Chunk, high: &[T], low: &[T]) -> Self {
        Self::new(at.load(high), at.load(low))
    }

    #[inline(always)]
    pub fn store(self, at: Chunk, high: &mut [T], low: &mut [T]) {
        at.store(high, self.high);
        at.store(low, self.low);
    }

    /// a + b, exactly.
    #[inline(always)]
    pub fn sum_of(a: V, b: V) -> Self {
        let sum = a + b;
        let from_b = sum - a;
        Self::new(sum, (a - (sum - from_b)) + (b - from_b))
    }

    /// a·b, exactly, unless the error underflows. A complex one is Re a·b + Im a·(i·b), and is exact but
    /// for the rounding of its low word.
    #[inline(always)]
    pub fn product_of(a: V, b: V) -> Self {
        if !T::IS_COMPLEX {
            return Self::product_of_parts(a, b);
        }
        let [re, im] = Self::spread(a);
        let (first, second) = (
            Self::product_of_parts(re, b),
            Self::product_of_parts(im, b.times_i()),
        );
        let sum = Self::sum_of(first.high, second.high);
        Self::new(sum.high, sum.low + (first.low + second.low))
    }

    #[inline(always)]
    fn product_of_parts(a: V, b: V) -> Self {
        let product = a.mul_parts(b);
        if V::FUSED {
            return Self::new(product, a.mul_add_parts(b, V::zero() - product));
        }
        // Split each factor into halves whose products are exact.
        let splitter = V::splat_parts(Real::from_usize((1 << T::Real::PRECISION.div_ceil(2)) + 1));
        let (a_large, b_large) = (splitter.mul_parts(a), splitter.mul_parts(b));
        let (a_high, b_high) = (a_large - (a_large - a), b_large - (b_large - b));
        let (a_low, b_low) = (a - a_high, b - b_high);
        Self::new(
            product,
            a_high.mul_parts(b_high) - product
                + a_high.mul_parts(b_low)
                + a_low.mul_parts(b_high)
                + a_low.mul_parts(b_low),
        )
    }

    /// Moves what it can of `low` into `high`.
    #[inline(always)]
    fn tidy(high: V, low: V) -> Self {
        let sum = high + low;
        Self::new(sum, low - (sum - high))
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let sum = Self::sum_of(self.high, other.high);
        Self::tidy(sum.high, sum.low + (self.low + other.low))
    }

    /// `self` + a·b, for a long sum: the errors pile up in `low`, and are moved out only at the end
    /// (Ogita, Rump and Oishi).
    #[inline(always)]
    pub fn plus_product(self, a: V, b: Self) -> Self {
        let product = Self::product_of(a, b.high);
        let sum = Self::sum_of(self.high, product.high);
        Self::new(
            sum.high,
            self.low + (sum.low + a.mul_add(b.low, product.low)),
        )
    }

    /// [`plus_product`](Self::plus_product) when the product changes `high` by less than a factor of
    /// two. The change is then an exact difference, and what it lacks is the error. It needs a fused
    /// multiply-add, so a complex product is added as a·Re b and then (i·a)·Im b.
    #[inline(always)]
    pub fn plus_smaller_product(self, a: V, b: Self) -> Self {
        if !T::IS_COMPLEX {
            return self.plus_smaller_parts(a, b);
        }
        let ([high_re, high_im], [low_re, low_im]) = (Self::spread(b.high), Self::spread(b.low));
        self.plus_smaller_parts(a, Self::new(high_re, low_re))
            .plus_smaller_parts(a.times_i(), Self::new(high_im, low_im))
    }

    #[inline(always)]
    fn plus_smaller_parts(self, a: V, b: Self) -> Self {
        let high = a.mul_add_parts(b.high, self.high);
        let error = a.mul_add_parts(b.high, self.high - high);
        Self::new(high, self.low + a.mul_add_parts(b.low, error))
    }

    /// The real part of `z` in both parts of each lane, and then its imaginary part.
    #[inline(always)]
    fn spread(z: V) -> [V; 2] {
        let re = z.mul_parts(V::splat(T::ONE));
        [re + re.swap_parts(), (z - re) + (z - re).swap_parts()]
    }

    /// `self`·`factor`, which is exact for ± a power of two.
    #[inline(always)]
    pub fn scaled(self, factor: T::Real) -> Self {
        self.by_parts(V::splat_parts(factor))
    }

    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(self) -> Self {
        Self::new(self.high.conj(), self.low.conj())
    }

    #[inline(always)]
    fn by_parts(self, factors: V) -> Self {
        Self::new(self.high.mul_parts(factors), self.low.mul_parts(factors))
    }

    #[inline(always)]
    pub fn times(self, other: Self) -> Self {
        let product = Self::product_of(self.high, other.high);
        Self::new(
            product.high,
            self.high
                .mul_add(other.low, self.low.mul_add(other.high, product.low)),
        )
    }

    #[inline(always)]
    pub fn over(self, other: Self) -> Self {
        let rough = Self::new(self.high / other.high, V::zero());
        Self::tidy(
            rough.high,
            self.plus(rough.times(other).scaled(-T::Real::ONE)).high / other.high,
        )
    }

    /// The square root of the real part.
    #[inline(always)]
    pub fn sqrt(mut self) -> Self {
        self = self.by_parts(V::splat(T::ONE));
        let rough = self.high.sqrt();
        Self::tidy(
            rough,
            self.plus(Self::product_of(rough, rough).scaled(-T::Real::ONE))
                .high
                / (rough + rough),
        )
    }

    /// The sum of the lanes of `sums[i]` in lane i, as in [`Lanes::sums_of`].
    #[inline(always)]
    pub fn totals(sums: &mut [Self]) -> Self {
        for level in 1..V::LEN.ilog2() + 1 {
            let half = V::LEN >> level;
            for i in 0..half {
                let (x, y) = (sums[i], sums[i + half]);
                let (high, low) = (x.high.interleave(y.high), x.low.interleave(y.low));
                sums[i] = Self::new(high.0, low.0).plus(Self::new(high.1, low.1));
            }
        }
        sums[0]
    }

    /// The sum of the lanes, in every lane.
    #[inline(always)]
    pub fn total(mut self) -> Self {
        for _ in 0..V::LEN.ilog2() {
            let (high, low) = (
                self.high.interleave(self.high),
                self.low.interleave(self.low),
            );
            self = Self::new(high.0, low.0).plus(Self::new(high.1, low.1));
        }
        self
    }
}
