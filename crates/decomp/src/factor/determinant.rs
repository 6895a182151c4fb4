//! Products of many numbers, which may leave the range of the type on the way or at the end.

use core::marker::PhantomData;

use core_mat::{Real, Scalar};

/// A determinant as `sign`·exp(`log_abs`), which neither overflows nor underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDeterminant<T: Scalar = f64> {
    /// 1 or −1, or a complex number of magnitude 1. It is 0 for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the magnitude, which is −∞ for a singular matrix.
    pub log_abs: T::Real,
}

/// (`re` + i·`im`)·2^`exponent`.
#[derive(Clone, Copy)]
pub(crate) struct Determinant<T> {
    re: f64,
    im: f64,
    exponent: i64,
    number: PhantomData<T>,
}

impl<T: Scalar> Determinant<T> {
    pub const ONE: Self = Self {
        re: 1.0,
        im: 0.0,
        exponent: 0,
        number: PhantomData,
    };

    /// That number, with its larger part brought into [½, 1).
    #[inline]
    fn new(re: f64, im: f64, exponent: i64) -> Self {
        let (re, im, shift) = if T::IS_COMPLEX {
            let shift = libm::frexp(re.abs().max(im.abs())).1;
            (libm::scalbn(re, -shift), libm::scalbn(im, -shift), shift)
        } else {
            let (fraction, shift) = libm::frexp(re);
            (fraction, 0.0, shift)
        };
        Self {
            re,
            im,
            exponent: exponent + i64::from(shift),
            number: PhantomData,
        }
    }

    #[inline]
    pub fn times(self, x: T) -> Self {
        let x = Self::new(x.re().to_f64(), x.im().to_f64(), self.exponent);
        let re = self.re * x.re - if T::IS_COMPLEX { self.im * x.im } else { 0.0 };
        Self::new(re, self.re * x.im + self.im * x.re, x.exponent)
    }

    /// The nearest number, which is infinite if this is too large.
    #[inline]
    pub fn value(self) -> T {
        let exponent = self.exponent.clamp(-4096, 4096) as i32;
        // Adding zero leaves no sign on a zero.
        self.of_parts(|part| libm::scalbn(part + 0.0, exponent))
    }

    #[inline]
    pub fn log(self) -> LogDeterminant<T> {
        let size = if T::IS_COMPLEX {
            libm::hypot(self.re, self.im)
        } else {
            self.re.abs()
        };
        // A fraction on either side of 1 keeps the digits of a logarithm that is near 0.
        let shift = i64::from(size < core::f64::consts::FRAC_1_SQRT_2);
        let log = libm::log(size * (1 + shift) as f64);
        LogDeterminant {
            sign: self.of_parts(|part| if size == 0.0 { 0.0 } else { part / size }),
            log_abs: Real::from_f64(log + (self.exponent - shift) as f64 * core::f64::consts::LN_2),
        }
    }

    #[inline(always)]
    fn of_parts(self, map: impl Fn(f64) -> f64) -> T {
        let im = if T::IS_COMPLEX { map(self.im) } else { 0.0 };
        T::from_parts(Real::from_f64(map(self.re)), Real::from_f64(im))
    }
}
