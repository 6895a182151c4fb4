//! The numbers in a matrix: `f32`, `f64` and, with the `complex` feature, a `Complex` of either.
//!
//! The methods take `&self`. A method that takes `self`, as those of `num_traits::Float` do, is found
//! first, so a type parameter can have both bounds without `x.sqrt()` being ambiguous.

use core::fmt::{Debug, Display, LowerExp};
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::precompiled::{OfReals, ScalarCall};
use crate::real::{Real, sealed};
use crate::simd::Kernel;

/// A real or a complex number. No type outside Scree can implement it.
///
/// ```
/// use core_mat::Scalar;
///
/// fn magnitudes<T: Scalar>(x: &[T]) -> Vec<T::Real> {
///     x.iter().map(|x| x.abs()).collect()
/// }
/// let first: f32 = magnitudes(&[-2.0])[0];
/// assert!(first == 2.0 && (magnitudes(&[-4.0])[0] - 16.0_f64.sqrt()).abs() == 0.0);
/// ```
pub trait Scalar:
    sealed::Sealed
    + bytemuck::Pod
    + Default
    + Debug
    + Display
    + LowerExp
    + PartialEq
    + Send
    + Sync
    + Sum
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
{
    /// The type of its magnitude and of its parts.
    type Real: Real;

    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// Whether it has an imaginary part.
    const IS_COMPLEX: bool;
    /// The real numbers that it is made of: 1 or 2.
    #[doc(hidden)]
    const PARTS: usize = 1 + Self::IS_COMPLEX as usize;

    /// The number with this real part, and no imaginary one.
    fn from_real(x: Self::Real) -> Self;
    /// The number with these parts. A real type has only the first.
    fn from_parts(re: Self::Real, im: Self::Real) -> Self;
    /// The real part.
    fn re(&self) -> Self::Real;
    /// The imaginary part, which for a real number is zero.
    fn im(&self) -> Self::Real;
    /// The magnitude. It overflows or underflows only if its true value does.
    fn abs(&self) -> Self::Real;
    /// The square of the magnitude.
    fn abs_squared(&self) -> Self::Real;
    /// The square root. That of a complex number has no negative real part.
    fn sqrt(&self) -> Self;
    /// Whether no part is infinite or NaN.
    fn is_finite(&self) -> bool;

    /// The complex conjugate, which for a real number is itself.
    #[inline(always)]
    fn conj(&self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    /// This number times a real one.
    #[doc(hidden)]
    #[inline(always)]
    fn times(&self, factor: Self::Real) -> Self {
        Self::from_parts(self.re() * factor, self.im() * factor)
    }

    /// This number over a real one.
    #[doc(hidden)]
    #[inline(always)]
    fn over(&self, divisor: Self::Real) -> Self {
        Self::from_parts(self.re() / divisor, self.im() / divisor)
    }

    /// The quotient. For complex numbers `/` squares the divisor, and so has only half the range.
    #[doc(hidden)]
    fn divided_by(&self, divisor: Self) -> Self;

    /// The number of magnitude 1 in the same direction. That of zero is ±1.
    #[doc(hidden)]
    fn direction(&self) -> Self;

    /// The larger of the magnitudes of the parts. It is within √2 of [`abs`](Self::abs), and cheaper.
    #[doc(hidden)]
    fn largest_part(&self) -> Self::Real;

    /// The nearest number of another type. A real type gets the real part.
    #[doc(hidden)]
    #[inline(always)]
    fn converted<U: Scalar>(&self) -> U {
        let nearest = |x: Self::Real| U::Real::from_f64(x.to_f64());
        U::from_parts(nearest(self.re()), nearest(self.im()))
    }

    /// The parts of the numbers, one after another.
    #[doc(hidden)]
    #[inline(always)]
    fn parts(x: &[Self]) -> &[Self::Real] {
        bytemuck::must_cast_slice(x)
    }

    /// The same, to write to.
    #[doc(hidden)]
    #[inline(always)]
    fn parts_mut(x: &mut [Self]) -> &mut [Self::Real] {
        bytemuck::must_cast_slice_mut(x)
    }

    /// Runs `kernel` on the current instruction set. See [`dispatch!`](crate::dispatch).
    #[doc(hidden)]
    fn dispatch<K: Kernel<Self>>(kernel: K) -> K::Output;

    /// Runs `kernel` in line, on the registers that every CPU of the target has.
    #[doc(hidden)]
    fn run_portable<K: Kernel<Self>>(kernel: K) -> K::Output;

    /// Calls the copy that takes this type. See [`precompiled!`](crate::precompiled).
    #[doc(hidden)]
    fn call_copy<C: ScalarCall>(input: C::Input<'_, Self>) -> C::Output<Self>;
}

/// With one impl for both types, the compiler knows the `Real` of a literal such as `1.0` before it has
/// chosen that literal's type. With one for each, results of type `T::Real` would need annotations.
impl<R: Real> Scalar for R {
    type Real = R;
    const ZERO: R = R::WHOLE[0];
    const ONE: R = R::WHOLE[1];
    const IS_COMPLEX: bool = false;

    methods! {
        fn from_real(x: R) -> R = x;
        fn from_parts(re: R, _: R) -> R = re;
        fn re(&self) -> R = *self;
        fn im(&self) -> R = R::ZERO;
        fn abs(&self) -> R = Real::abs(*self);
        fn abs_squared(&self) -> R = *self * *self;
        fn sqrt(&self) -> R = Real::sqrt(*self);
        fn is_finite(&self) -> bool = Real::abs(*self) <= R::MAX;
        fn conj(&self) -> R = *self;
        fn times(&self, factor: R) -> R = *self * factor;
        fn over(&self, divisor: R) -> R = *self / divisor;
        fn divided_by(&self, divisor: R) -> R = *self / divisor;
        fn direction(&self) -> R = R::ONE.copysign(*self);
        fn largest_part(&self) -> R = Real::abs(*self);
    }

    #[inline(always)]
    fn dispatch<K: Kernel<R>>(kernel: K) -> K::Output {
        R::on_best_registers(kernel)
    }

    #[inline(always)]
    fn run_portable<K: Kernel<R>>(kernel: K) -> K::Output {
        R::on_portable_registers(kernel)
    }

    #[inline(always)]
    fn call_copy<C: ScalarCall>(input: C::Input<'_, R>) -> C::Output<R> {
        R::switch::<OfReals<C>>(input, C::single, C::double)
    }
}

/// A sum whose parts are `f64`, whatever those of its terms are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wide(pub f64, pub f64);

impl Wide {
    #[inline(always)]
    pub fn of<T: Scalar>(x: T) -> Self {
        Self(x.re().to_f64(), x.im().to_f64())
    }

    #[inline(always)]
    pub fn rounded<T: Scalar>(self) -> T {
        T::from_parts(Real::from_f64(self.0), Real::from_f64(self.1))
    }

    #[inline(always)]
    pub fn plus<T: Scalar>(self, term: T) -> Self {
        let term = Self::of(term);
        Self(self.0 + term.0, self.1 + term.1)
    }

    /// The sum of `terms`, rounded once.
    #[inline(always)]
    pub fn sum<T: Scalar>(terms: impl Iterator<Item = T>) -> T {
        terms.fold(Self::default(), Self::plus).rounded()
    }
}

/// The nearest number of another type, which must have room for an imaginary part if there is one.
#[inline(always)]
pub(crate) fn cast<T: Scalar, U: Scalar>(x: T) -> U {
    const {
        assert!(
            U::IS_COMPLEX || !T::IS_COMPLEX,
            "a cast would drop the imaginary parts: take `re()`"
        )
    };
    x.converted()
}
