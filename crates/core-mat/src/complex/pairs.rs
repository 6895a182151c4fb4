//! A SIMD register of complex numbers is a real one that holds them as they lie in memory.
//!
//! ```text
//! (a + bi)·(c + di):    [a a]·[c d] + [−b b]·[d c]
//! ```
//!
//! So a product is two multiplications and some shuffles within pairs. Those of a factor that several
//! products share are done once, and every kernel that is written against [`Lanes`] runs on either kind.

use core::marker::PhantomData;
use core::ops::{Add, Div, Mul, Sub};

use num_complex::Complex;

use crate::simd::portable::Single;
use crate::simd::{Kernel, Lanes, MAX_LANES, Mask};
use crate::{Real, Scalar};

/// A complex kernel as a real one.
pub(super) struct OnPairs<K>(pub K);

impl<R: Real, K: Kernel<Complex<R>>> Kernel<R> for OnPairs<K> {
    type Output = K::Output;

    #[inline(always)]
    fn run<V: Lanes<R>>(self) -> K::Output {
        if const { V::LEN == 1 } {
            self.0.run::<Single<Complex<R>>>()
        } else {
            self.0.run::<Pairs<R, V>>()
        }
    }
}

#[derive(Clone, Copy)]
struct Pairs<R, V>(V, PhantomData<R>);

/// The real lanes that hold real parts.
const FIRSTS: Mask = 0x5555;

/// For each mask of complex lanes, that of their parts.
const OF_PARTS: [u16; 256] = {
    let (mut table, mut mask) = ([0; 256], 1);
    while mask < 256 {
        table[mask] = table[mask / 2] << 2 | (3 * (mask as u16 & 1));
        mask += 1;
    }
    table
};

#[inline(always)]
fn of_parts(mask: Mask) -> Mask {
    OF_PARTS[usize::from(mask as u8)].into()
}

impl<R: Real, V: Lanes<R>> Pairs<R, V> {
    methods! {
        fn new(parts: V) -> Self = Self(parts, PhantomData);
        fn alternating(first: R, second: R) -> V = V::splat(first).select(FIRSTS, V::splat(second));
        fn swapped(self) -> V = self.0.shuffle_xor(1);
        fn re_twice(self) -> V = self.0.select(FIRSTS, self.swapped());
        fn im_signed(self) -> V = self.swapped().select(FIRSTS, self.0) * Self::alternating(-R::ONE, R::ONE);
    }

    #[inline(always)]
    fn to_array(self) -> [Complex<R>; MAX_LANES] {
        let mut lanes = [Scalar::ZERO; MAX_LANES];
        self.store(&mut lanes);
        lanes
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $result:expr;)*) => {$(
        impl<R: Real, V: Lanes<R>> $trait for Pairs<R, V> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $b: Self) -> Self {
                let $a = self;
                $result
            }
        }
    )*};
}

operators! {
    Add add |a, b| Self::new(a.0 + b.0);
    Sub sub |a, b| Self::new(a.0 - b.0);
    Mul mul |a, b| Self::new(a.im_signed().mul_add(b.swapped(), a.re_twice() * b.0));
    Div div |a, b| {
        let (mut a, b) = (a.to_array(), b.to_array());
        (0..Self::LEN).for_each(|i| a[i] = a[i].divided_by(b[i]));
        Self::load(&a)
    };
}

impl<R: Real, V: Lanes<R>> Lanes<Complex<R>> for Pairs<R, V> {
    const LEN: usize = V::LEN.div_ceil(2);
    const REGISTERS: usize = V::REGISTERS;
    const FUSED: bool = V::FUSED;

    methods! {
        fn zero() -> Self = Self::new(V::zero());
        fn splat(x: Complex<R>) -> Self = Self::new(Self::alternating(x.re, x.im));
        fn mul_add(self, b: Self, c: Self) -> Self =
            Self::new(self.im_signed().mul_add(b.swapped(), self.re_twice().mul_add(b.0, c.0)));
        fn neg_mul_add(self, b: Self, c: Self) -> Self =
            Self::new(self.im_signed().neg_mul_add(b.swapped(), self.re_twice().neg_mul_add(b.0, c.0)));
        fn conj_mul_add(self, b: Self, c: Self) -> Self =
            Self::new(self.im_signed().neg_mul_add(b.swapped(), self.re_twice().mul_add(b.0, c.0)));
        fn conj(self) -> Self = Self::new(self.0 * Self::alternating(R::ONE, -R::ONE));
        fn times_i(self) -> Self = Self::new(self.swapped() * Self::alternating(-R::ONE, R::ONE));
        fn swap_parts(self) -> Self = Self::new(self.swapped());


        fn mul_parts(self, b: Self) -> Self = Self::new(self.0 * b.0);
        fn mul_add_parts(self, b: Self, c: Self) -> Self = Self::new(self.0.mul_add(b.0, c.0));
        fn neg_mul_add_parts(self, b: Self, c: Self) -> Self = Self::new(self.0.neg_mul_add(b.0, c.0));
        fn abs(self) -> Self = Self::new(self.0.abs());
        fn copysign(self, sign: Self) -> Self = Self::new(self.0.copysign(sign.0));
        fn sqrt(self) -> Self = Self::new(self.0.sqrt());
        fn max(self, other: Self) -> Self = Self::new(self.0.max(other.0));

        fn select(self, mask: Mask, other: Self) -> Self = Self::new(self.0.select(of_parts(mask), other.0));
        fn shuffle_xor(self, pattern: usize) -> Self = Self::new(self.0.shuffle_xor(2 * pattern));
        fn prefetch(address: *const Complex<R>) -> () = V::prefetch(address.cast());
        fn prefetch_far(address: *const Complex<R>) -> () = V::prefetch_far(address.cast());
    }

    #[inline(always)]
    fn less(self, other: Self) -> Mask {
        // Join each pair of bits, and then close the gaps between them.
        let parts = self.0.less(other.0);
        let bits = (parts | parts >> 1) & FIRSTS;
        let bits = (bits | bits >> 1) & 0x3333;
        let bits = (bits | bits >> 2) & 0x0f0f;
        (bits | bits >> 4) & 0x00ff
    }

    #[inline(always)]
    fn sum(mut self) -> Complex<R> {
        for level in 1..Self::LEN.ilog2() + 1 {
            self = self + self.shuffle_xor(Self::LEN >> level);
        }
        self.to_array()[0]
    }

    #[inline(always)]
    fn interleave(self, b: Self) -> (Self, Self) {
        if Self::LEN == 1 {
            return (self, b);
        }
        // Each four real lanes come out as re, re, im, im, and the middle two change places.
        let (low, high) = self.0.interleave(b.0);
        (
            Self::new(low.select(0x9999, low.shuffle_xor(3))),
            Self::new(high.select(0x9999, high.shuffle_xor(3))),
        )
    }

    #[inline(always)]
    fn shuffle_mirror(self, sum: usize, n: usize) -> Self {
        Self::load(&crate::simd::portable::mirror(self.to_array(), sum, n))
    }

    #[inline(always)]
    unsafe fn read(from: *const Complex<R>) -> Self {
        // SAFETY: `LEN` complex numbers are twice as many real ones.
        Self::new(unsafe { V::read(from.cast()) })
    }

    #[inline(always)]
    unsafe fn write(self, to: *mut Complex<R>) {
        // SAFETY: as for `read`.
        unsafe { self.0.write(to.cast()) }
    }

    #[inline(always)]
    unsafe fn read_masked(from: *const Complex<R>, mask: Mask) -> Self {
        // SAFETY: the real mask picks the parts of the numbers that the caller vouches for.
        Self::new(unsafe { V::read_masked(from.cast(), of_parts(mask)) })
    }

    #[inline(always)]
    unsafe fn write_masked(self, to: *mut Complex<R>, mask: Mask) {
        // SAFETY: as for `read_masked`.
        unsafe { self.0.write_masked(to.cast(), of_parts(mask)) }
    }
}
