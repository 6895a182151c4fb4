//! The two scalar types, `f32` and `f64`, behind one trait.

use core::fmt::{Debug, Display, LowerExp};
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use crate::simd::{self, Kernel};

/// A floating-point number: `f32` or `f64`. No other type can implement it.
pub trait Real:
    sealed::Sealed
    + bytemuck::Pod
    + Default
    + Debug
    + Display
    + LowerExp
    + PartialOrd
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
    /// 0.
    const ZERO: Self;
    /// ½.
    const HALF: Self;
    /// 1.
    const ONE: Self;
    /// 2.
    const TWO: Self;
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
    /// The magnitude.
    fn abs(self) -> Self;
    /// This number's magnitude with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// Whether this is neither infinite nor NaN.
    fn is_finite(self) -> bool;
    /// The power of two at or below the magnitude of a finite number, but at least
    /// `MIN_POSITIVE`. Dividing by it is exact, and so is its reciprocal.
    #[doc(hidden)]
    fn binade(self) -> Self;

    /// The larger of two numbers, or `self` if either is NaN.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    /// The smaller of two numbers, or `self` if either is NaN.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// Runs `kernel` on the current instruction set. See [`dispatch!`](crate::dispatch).
    #[doc(hidden)]
    fn dispatch<K: Kernel<Self>>(kernel: K) -> K::Output;

    /// Calls the function that takes this type. See [`precompiled!`](crate::precompiled).
    #[doc(hidden)]
    fn switch<'a, C: Call>(
        input: C::Input<'a, Self>,
        single: impl FnOnce(C::Input<'a, f32>) -> C::Output<f32>,
        double: impl FnOnce(C::Input<'a, f64>) -> C::Output<f64>,
    ) -> C::Output<Self>;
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

mod sealed {
    pub trait Sealed {}
}

/// The signature of a function that exists for each scalar type.
pub trait Call {
    /// The arguments, as a tuple.
    type Input<'a, T: Real>;
    /// The result.
    type Output<T: Real>;
}

/// Calls a generic function through `f32` and `f64` copies that are compiled in *this* crate.
///
/// Generic code is otherwise compiled in the crate that uses it, at that crate's optimisation level,
/// which in a debug build is none. Write the argument types with the scalar `T` and the lifetime `'a`.
///
/// Firmware has the copies too: with LTO, loops that are compiled in the final crate are unrolled
/// twice, which nearly doubles their flash.
#[cfg(any(debug_assertions, feature = "precompiled", not(feature = "std")))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    ($function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        struct Signature;
        impl $crate::Call for Signature {
            type Input<'a, T: $crate::Real> = ($($type,)*);
            type Output<T: $crate::Real> = $output;
        }
        type Input<'a, T> = <Signature as $crate::Call>::Input<'a, T>;
        type Output<T> = <Signature as $crate::Call>::Output<T>;
        #[inline(never)]
        fn single(($($arg,)*): Input<'_, f32>) -> Output<f32> {
            $function($($arg),*)
        }
        #[inline(never)]
        fn double(($($arg,)*): Input<'_, f64>) -> Output<f64> {
            $function($($arg),*)
        }
        T::switch::<Signature>(($($arg,)*), single, double)
    }};
}

/// In a release build the caller's crate is optimised too. So this is a plain call, and only the
/// functions and the types that a program uses are compiled at all.
#[cfg(not(any(debug_assertions, feature = "precompiled", not(feature = "std"))))]
#[doc(hidden)]
#[macro_export]
macro_rules! precompiled {
    ($function:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty) => {{
        #[inline(never)]
        fn call<'a, T: $crate::Real>($($arg: $type),*) -> $output {
            $function($($arg),*)
        }
        call::<T>($($arg),*)
    }};
}

macro_rules! impl_real {
    ($type:ident, $sqrt:ident, $dispatch:ident, |$single:pat_param, $double:pat_param| $chosen:ident) => {
        impl sealed::Sealed for $type {}

        impl Real for $type {
            const ZERO: Self = 0.0;
            const HALF: Self = 0.5;
            const ONE: Self = 1.0;
            const TWO: Self = 2.0;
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
            fn abs(self) -> Self {
                $type::abs(self)
            }
            #[inline(always)]
            fn copysign(self, sign: Self) -> Self {
                $type::copysign(self, sign)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                #[cfg(feature = "std")]
                return $type::sqrt(self);
                #[cfg(not(feature = "std"))]
                return bare::$sqrt(self);
            }
            #[inline(always)]
            fn is_finite(self) -> bool {
                $type::is_finite(self)
            }
            #[inline(always)]
            fn binade(self) -> Self {
                let exponent_only = self.to_bits() & $type::INFINITY.to_bits();
                Real::max($type::from_bits(exponent_only), $type::MIN_POSITIVE)
            }
            #[inline(always)]
            fn dispatch<K: Kernel<Self>>(kernel: K) -> K::Output {
                simd::$dispatch(kernel)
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

impl_real!(f32, sqrtf, dispatch_f32, |single, _| single);
impl_real!(f64, sqrt, dispatch_f64, |_, double| double);
