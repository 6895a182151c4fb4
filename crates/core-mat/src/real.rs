//! The real numbers, `f32` and `f64`.

use crate::Scalar;
use crate::precompiled::Call;
use crate::simd::{self, Kernel};

/// A floating-point number: `f32` or `f64`.
///
/// Besides the methods of a [`Scalar`], it has `x.max(y)`, `x.min(y)` and `x.copysign(y)`. The
/// functions below are for passing by name, and for a square root without `std`.
///
/// ```
/// use core_mat::Real;
///
/// fn largest_root<T: Real>(x: &[T]) -> T {
///     x.iter().map(|x| x.abs()).fold(T::ZERO, Real::max).sqrt()
/// }
/// assert_eq!(largest_root(&[4.0, -9.0_f32]), 3.0);
/// ```
pub trait Real: Scalar<Real = Self> + sealed::Ordered {
    /// ½.
    const HALF: Self;
    /// 2.
    const TWO: Self;
    /// The binary digits of precision: 24 or 53.
    const PRECISION: u32;
    /// ε, the gap between 1 and the next larger number.
    const EPSILON: Self;
    /// The smallest positive normal number.
    const MIN_POSITIVE: Self;
    /// The smallest number that is safe to add up: terms that underflow are lost below its
    /// last digit. It is `MIN_POSITIVE / EPSILON`.
    #[doc(hidden)]
    const TINY: Self;
    /// The largest finite number.
    const MAX: Self;

    /// The nearest number to `x`.
    fn from_f64(x: f64) -> Self;
    /// The nearest number to `n`.
    fn from_usize(n: usize) -> Self;
    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
    /// The power of two at or below the magnitude of a finite number, but at least
    /// `MIN_POSITIVE`. Dividing by it is exact, and so is its reciprocal.
    #[doc(hidden)]
    fn binade(self) -> Self;

    /// The magnitude of `x`.
    fn abs(x: Self) -> Self;
    /// The square root of `x`.
    fn sqrt(x: Self) -> Self;

    /// The larger of two numbers, or `x` if either is NaN.
    #[inline(always)]
    fn max(x: Self, y: Self) -> Self {
        x.max(y)
    }

    /// The smaller of two numbers, or `x` if either is NaN.
    #[inline(always)]
    fn min(x: Self, y: Self) -> Self {
        x.min(y)
    }

    /// [`Scalar::dispatch`], for each type.
    #[doc(hidden)]
    fn on_best_registers<K: Kernel<Self>>(kernel: K) -> K::Output;

    /// [`Scalar::run_portable`], for each type.
    #[doc(hidden)]
    fn on_portable_registers<K: Kernel<Self>>(kernel: K) -> K::Output;

    /// Calls the function that takes this type. See [`precompiled!`](crate::precompiled).
    #[doc(hidden)]
    fn switch<'a, C: Call>(
        input: C::Input<'a, Self>,
        single: impl FnOnce(C::Input<'a, f32>) -> C::Output<f32>,
        double: impl FnOnce(C::Input<'a, f64>) -> C::Output<f64>,
    ) -> C::Output<Self>;
}

pub(crate) mod sealed {
    pub trait Sealed {}

    #[cfg(not(feature = "complex"))]
    pub use core::marker::Sized as Part;
    /// What `Complex` asks of its parts.
    #[cfg(feature = "complex")]
    pub use num_traits::NumAssign as Part;

    /// The methods that need an order.
    pub trait Ordered: Copy + PartialOrd + Part {
        /// 0 and 1.
        const WHOLE: [Self; 2];

        /// This number's magnitude with the sign of `sign`.
        fn copysign(&self, sign: Self) -> Self;

        /// The larger of two numbers, or `self` if either is NaN.
        #[inline(always)]
        fn max(&self, other: Self) -> Self {
            if other > *self { other } else { *self }
        }

        /// The smaller of two numbers, or `self` if either is NaN.
        #[inline(always)]
        fn min(&self, other: Self) -> Self {
            if other < *self { other } else { *self }
        }
    }
}

/// Square roots without `std`. `core` has none, and libm's do not use a Cortex-M's instruction.
#[cfg(not(feature = "std"))]
mod bare {
    pub use libm::sqrt;
    #[cfg(not(all(target_arch = "arm", target_abi = "eabihf")))]
    pub use libm::sqrtf;

    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    #[inline(always)]
    pub fn sqrtf(x: f32) -> f32 {
        let mut bits = x.to_bits();
        // SAFETY: every hard-float Arm target has these instructions. They touch only the named
        // registers. Stable Rust takes no floating-point operand here, hence the moves.
        unsafe {
            core::arch::asm!(
                "vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0",
                inout(reg) bits, out("s0") _, options(pure, nomem, nostack),
            );
        }
        f32::from_bits(bits)
    }
}

macro_rules! impl_real {
    ($type:ident, $sqrt:ident, $dispatch:ident, $register:ident, |$single:pat_param, $double:pat_param| $chosen:ident) => {
        impl sealed::Sealed for $type {}

        impl sealed::Ordered for $type {
            const WHOLE: [Self; 2] = [0.0, 1.0];

            #[inline(always)]
            fn copysign(&self, sign: Self) -> Self {
                $type::copysign(*self, sign)
            }
        }

        impl Real for $type {
            const HALF: Self = 0.5;
            const TWO: Self = 2.0;
            const PRECISION: u32 = $type::MANTISSA_DIGITS;
            const EPSILON: Self = $type::EPSILON;
            const MIN_POSITIVE: Self = $type::MIN_POSITIVE;
            const TINY: Self = $type::MIN_POSITIVE / $type::EPSILON;
            const MAX: Self = $type::MAX;

            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as $type
            }
            #[inline(always)]
            fn from_usize(n: usize) -> Self {
                n as $type
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn abs(x: Self) -> Self {
                $type::abs(x)
            }
            #[inline(always)]
            fn sqrt(x: Self) -> Self {
                #[cfg(feature = "std")]
                return $type::sqrt(x);
                #[cfg(not(feature = "std"))]
                return bare::$sqrt(x);
            }
            #[inline(always)]
            fn binade(self) -> Self {
                let exponent_only = self.to_bits() & $type::INFINITY.to_bits();
                Real::max($type::from_bits(exponent_only), $type::MIN_POSITIVE)
            }
            #[inline(always)]
            fn on_best_registers<K: Kernel<Self>>(kernel: K) -> K::Output {
                simd::$dispatch(kernel)
            }
            #[inline(always)]
            fn on_portable_registers<K: Kernel<Self>>(kernel: K) -> K::Output {
                kernel.run::<simd::portable::$register>()
            }
            #[inline(always)]
            fn switch<'a, C: Call>(
                input: C::Input<'a, Self>,
                $single: impl FnOnce(C::Input<'a, f32>) -> C::Output<f32>,
                $double: impl FnOnce(C::Input<'a, f64>) -> C::Output<f64>,
            ) -> C::Output<Self> {
                $chosen(input)
            }
        }
    };
}

impl_real!(f32, sqrtf, dispatch_f32, F32, |single, _| single);
impl_real!(f64, sqrt, dispatch_f64, F64, |_, double| double);
