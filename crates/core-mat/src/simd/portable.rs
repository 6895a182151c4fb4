//! The registers that every CPU of the build target has: 128 bits, or a plain number where there is
//! no SIMD and emulated lanes would only cost flash.

use core::ops::{Add, Div, Mul, Sub};

use super::{HAS_SIMD, Kernel, Lanes, Mask};
use crate::real::sealed::Ordered;
use crate::{Real, Scalar};

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(crate) use super::x86::sse2::{F32, F64};
#[cfg(any(target_arch = "x86", target_arch = "aarch64", target_arch = "wasm32"))]
pub(crate) use wide::{f32x4 as F32, f64x2 as F64};
#[cfg(not(any(
    target_feature = "sse2",
    target_arch = "x86",
    target_arch = "aarch64",
    target_arch = "wasm32"
)))]
pub(crate) type F32 = Single<f32>;
#[cfg(not(any(
    target_feature = "sse2",
    target_arch = "x86",
    target_arch = "aarch64",
    target_arch = "wasm32"
)))]
pub(crate) type F64 = Single<f64>;

/// Runs `kernel` on `V`, or on single numbers if the target has no SIMD.
#[inline(never)]
pub(super) fn with_portable<T: Scalar, V: Lanes<T>, K: Kernel<T>>(kernel: K) -> K::Output {
    if HAS_SIMD {
        kernel.run::<V>()
    } else {
        kernel.run::<Single<T>>()
    }
}

/// See [`Lanes::shuffle_mirror`].
#[inline(always)]
pub(crate) fn mirror<T: Scalar, const N: usize>(x: [T; N], sum: usize, n: usize) -> [T; N] {
    core::array::from_fn(|i| x[(sum + n - i % n) % n])
}

/// See [`Lanes::read_masked`], whose promise the caller makes. Where wider registers do the work,
/// these are seldom used, and a call is much less code.
#[cfg_attr(all(target_arch = "x86_64", feature = "std"), inline(never))]
#[cfg_attr(not(all(target_arch = "x86_64", feature = "std")), inline(always))]
pub(super) unsafe fn read_picked<T: Scalar, const N: usize>(from: *const T, mask: Mask) -> [T; N] {
    core::array::from_fn(|i| match mask >> i & 1 {
        // SAFETY: the caller vouches for the numbers that the mask picks.
        1 => unsafe { from.wrapping_add(i).read() },
        _ => T::ZERO,
    })
}

/// The same for [`Lanes::write_masked`].
#[cfg_attr(all(target_arch = "x86_64", feature = "std"), inline(never))]
#[cfg_attr(not(all(target_arch = "x86_64", feature = "std")), inline(always))]
pub(super) unsafe fn write_picked<T: Scalar, const N: usize>(x: [T; N], to: *mut T, mask: Mask) {
    for (i, x) in x.into_iter().enumerate() {
        if mask >> i & 1 == 1 {
            // SAFETY: the caller vouches for the numbers that the mask picks.
            unsafe { to.wrapping_add(i).write(x) }
        }
    }
}

/// The methods that go through the lanes one at a time, as an array.
macro_rules! lane_by_lane {
    ($type:ty, $len:literal) => {
        const LEN: usize = $len;

        #[inline(always)]
        fn select(self, mask: Mask, other: Self) -> Self {
            let (a, b) = (self.to_array(), other.to_array());
            Self::from_array(core::array::from_fn(|i| {
                if mask >> i & 1 == 1 { a[i] } else { b[i] }
            }))
        }
        #[inline(always)]
        fn interleave(self, b: Self) -> (Self, Self) {
            let both = [self.to_array(), b.to_array()];
            let half = |from: usize| core::array::from_fn(|i| both[(from + i) % 2][(from + i) / 2]);
            (Self::from_array(half(0)), Self::from_array(half($len)))
        }
        #[inline(always)]
        fn shuffle_xor(self, pattern: usize) -> Self {
            let mut x = self.to_array();
            for bit in [1, 2].into_iter().filter(|bit| pattern & bit != 0) {
                x = core::array::from_fn(|i| x[(i ^ bit) & (Self::LEN - 1)]);
            }
            Self::from_array(x)
        }
        #[inline(always)]
        fn shuffle_mirror(self, sum: usize, n: usize) -> Self {
            Self::from_array(mirror(self.to_array(), sum, n))
        }
        #[inline(always)]
        unsafe fn read(from: *const $type) -> Self {
            // SAFETY: the caller vouches for `LEN` numbers.
            Self::from_array(unsafe { from.cast::<[$type; $len]>().read() })
        }
        #[inline(always)]
        unsafe fn write(self, to: *mut $type) {
            // SAFETY: the caller vouches for `LEN` numbers.
            unsafe { to.cast::<[$type; $len]>().write(self.to_array()) }
        }
        #[inline(always)]
        unsafe fn read_masked(from: *const $type, mask: Mask) -> Self {
            // SAFETY: the caller makes the same promise.
            Self::from_array(unsafe { read_picked(from, mask) })
        }
        #[inline(always)]
        unsafe fn write_masked(self, to: *mut $type, mask: Mask) {
            // SAFETY: the caller makes the same promise.
            unsafe { write_picked(self.to_array(), to, mask) }
        }
    };
}

#[cfg(any(target_arch = "x86", target_arch = "aarch64", target_arch = "wasm32"))]
macro_rules! wide_register {
    ($name:ident, $type:ty, $len:literal) => {
        impl Lanes<$type> for $name {
            const REGISTERS: usize = if cfg!(target_arch = "aarch64") {
                32
            } else {
                16
            };
            lane_by_lane!($type, $len);
            methods! {
                fn zero() -> Self = $name::ZERO;
                fn splat(x: $type) -> Self = $name::splat(x);
                fn mul_add(self, b: Self, c: Self) -> Self = $name::mul_add(self, b, c);
                fn neg_mul_add(self, b: Self, c: Self) -> Self = self.mul_neg_add(b, c);
                fn abs(self) -> Self = $name::abs(self);
                fn copysign(self, sign: Self) -> Self = $name::copysign(self, sign);
                fn sqrt(self) -> Self = $name::sqrt(self);
                fn max(self, other: Self) -> Self = self.fast_max(other);
                fn less(self, other: Self) -> Mask = self.simd_lt(other).to_bitmask();
            }
            /// Adds the upper half to the lower until one lane is left, as the wider registers do.
            #[inline(always)]
            fn sum(self) -> $type {
                let halved = if $len == 4 {
                    self + self.shuffle_xor(2)
                } else {
                    self
                };
                let lanes = halved.to_array();
                lanes[0] + lanes[1]
            }
        }
    };
}

#[cfg(any(target_arch = "x86", target_arch = "aarch64", target_arch = "wasm32"))]
const _: () = {
    wide_register!(F32, f32, 4);
    wide_register!(F64, f64, 2);
};

/// A register of one lane.
#[derive(Clone, Copy)]
pub struct Single<T>(T);

impl<T: Scalar> Single<T> {
    methods! {
        fn from_array(lanes: [T; 1]) -> Self = Self(lanes[0]);
        fn to_array(self) -> [T; 1] = [self.0];
        fn by_parts(self, b: Self, f: impl Fn(T::Real, T::Real) -> T::Real) -> Self =
            Self(T::from_parts(f(self.0.re(), b.0.re()), f(self.0.im(), b.0.im())));
    }
}

macro_rules! single_operators {
    ($($trait:ident $method:ident $of_numbers:ident),*) => {$(
        impl<T: Scalar> $trait for Single<T> {
            type Output = Self;
            methods! { fn $method(self, other: Self) -> Self = Self(self.0.$of_numbers(other.0)); }
        }
    )*};
}

single_operators!(Add add add, Sub sub sub, Mul mul mul, Div div divided_by);

impl<T: Scalar> Lanes<T> for Single<T> {
    const REGISTERS: usize = 16;
    lane_by_lane!(T, 1);
    methods! {
        fn zero() -> Self = Self(T::ZERO);
        fn splat(x: T) -> Self = Self(x);
        fn mul_add(self, b: Self, c: Self) -> Self = self * b + c;
        fn neg_mul_add(self, b: Self, c: Self) -> Self = c - self * b;
        fn abs(self) -> Self = self.by_parts(self, |x, _| Real::abs(x));
        fn copysign(self, sign: Self) -> Self = self.by_parts(sign, |x, sign| Ordered::copysign(&x, sign));
        fn sqrt(self) -> Self = self.by_parts(self, |x, _| Real::sqrt(x));
        fn max(self, other: Self) -> Self = self.by_parts(other, Real::max);
        fn less(self, other: Self) -> Mask = Mask::from(self.0.re() < other.0.re() || self.0.im() < other.0.im());
        fn conj(self) -> Self = Self(self.0.conj());
        fn times_i(self) -> Self = Self(T::from_parts(-self.0.im(), self.0.re()));
        fn swap_parts(self) -> Self = Self(T::from_parts(self.0.im(), self.0.re()));
        fn mul_parts(self, b: Self) -> Self = self.by_parts(b, Mul::mul);
        fn mul_add_parts(self, b: Self, c: Self) -> Self = self.mul_parts(b) + c;
        fn neg_mul_add_parts(self, b: Self, c: Self) -> Self = c - self.mul_parts(b);
        fn sum(self) -> T = self.0;
    }
}
