//! Complex numbers: `num-complex`'s type as a [`Scalar`].

mod operators;
mod pairs;

use num_complex::Complex;

use crate::precompiled::{Call, ScalarCall};
use crate::real::sealed;
use crate::simd::Kernel;
use crate::{Real, Scalar};

impl<R: Real> sealed::Sealed for Complex<R> {}

impl<R: Real> Scalar for Complex<R> {
    type Real = R;
    const ZERO: Self = Self::new(R::ZERO, R::ZERO);
    const ONE: Self = Self::new(R::ONE, R::ZERO);
    const IS_COMPLEX: bool = true;

    methods! {
        fn from_real(x: R) -> Self = Self::new(x, R::ZERO);
        fn from_parts(re: R, im: R) -> Self = Self::new(re, im);
        fn re(&self) -> R = self.re;
        fn im(&self) -> R = self.im;
        fn abs_squared(&self) -> R = self.re * self.re + self.im * self.im;
        fn is_finite(&self) -> bool = self.re.is_finite() && self.im.is_finite();
        fn largest_part(&self) -> R = crate::norms::larger(self.re.abs(), self.im.abs());
    }

    #[inline(always)]
    fn abs(&self) -> R {
        match self.abs_squared() {
            square if is_safe(square) => square.sqrt(),
            _ => rescaled_abs(*self),
        }
    }

    #[inline(always)]
    fn direction(&self) -> Self {
        match self.abs_squared() {
            square if is_safe(square) => self.over(square.sqrt()),
            _ => rescaled_direction(*self),
        }
    }

    /// x/y = x·ȳ/|y|², with y first brought near 1 if its square is out of range.
    #[inline(always)]
    fn divided_by(&self, divisor: Self) -> Self {
        match divisor.abs_squared() {
            square if is_safe(square) => *self * Scalar::conj(&divisor).over(square),
            _ => rescaled_quotient(*self, divisor),
        }
    }

    /// The larger part is √((|z| + |Re z|)/2), in which nothing cancels, and the other follows from it.
    fn sqrt(&self) -> Self {
        if *self == Self::ZERO {
            return Self::new(R::ZERO, self.im);
        }
        let root_of_unit = self.largest_part().sqrt().binade();
        let z = self.over(root_of_unit).over(root_of_unit);
        let larger = (R::HALF * (Scalar::abs(&z) + z.re.abs())).sqrt() * root_of_unit;
        let smaller = self.im / (larger + larger);
        match self.re < R::ZERO {
            true => Self::new(smaller.abs(), larger.copysign(self.im)),
            false => Self::new(larger, smaller),
        }
    }

    #[inline(always)]
    fn dispatch<K: Kernel<Self>>(kernel: K) -> K::Output {
        R::dispatch(pairs::OnPairs(kernel))
    }

    #[inline(always)]
    fn run_portable<K: Kernel<Self>>(kernel: K) -> K::Output {
        R::run_portable(pairs::OnPairs(kernel))
    }

    #[inline(always)]
    fn call_copy<C: ScalarCall>(input: C::Input<'_, Self>) -> C::Output<Self> {
        R::switch::<OfComplex<C>>(input, C::complex_single, C::complex_double)
    }
}

/// A function of any scalar, as one of the type of a complex number's parts.
struct OfComplex<C>(C);

impl<C: ScalarCall> Call for OfComplex<C> {
    type Input<'a, R: Real> = C::Input<'a, Complex<R>>;
    type Output<R: Real> = C::Output<Complex<R>>;
}

/// Whether a sum of squares has lost nothing to underflow or overflow.
#[inline(always)]
fn is_safe<R: Real>(square: R) -> bool {
    square >= R::TINY && square <= R::MAX
}

/// z over a power of two that brings it near 1, and that power.
fn in_own_unit<R: Real>(z: Complex<R>) -> (Complex<R>, R) {
    let unit = z.largest_part().min(R::MAX).binade().min(R::MAX);
    (z.over(unit), unit)
}

#[cold]
fn rescaled_abs<R: Real>(z: Complex<R>) -> R {
    let (z, unit) = in_own_unit(z);
    z.abs_squared().sqrt() * unit
}

#[cold]
fn rescaled_direction<R: Real>(z: Complex<R>) -> Complex<R> {
    match in_own_unit(z).0 {
        z if z == <Complex<R> as Scalar>::ZERO => Complex::from_real(z.re.direction()),
        z => z.over(z.abs_squared().sqrt()),
    }
}

#[cold]
fn rescaled_quotient<R: Real>(x: Complex<R>, y: Complex<R>) -> Complex<R> {
    let (y, unit) = in_own_unit(y);
    let reciprocal = Scalar::conj(&y).over(y.abs_squared());
    (x.over(unit)) * reciprocal
}
