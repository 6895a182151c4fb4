//! Products of many numbers, which may leave the range of the type on the way or at the end.

use core_mat::Real;

/// A determinant as `sign`·exp(`log_abs`), which neither overflows nor underflows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDeterminant<T = f64> {
    /// 1 or −1, or 0 for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the magnitude, which is −∞ for a singular matrix.
    pub log_abs: T,
}

/// `fraction`·2^`exponent`.
#[derive(Clone, Copy)]
pub(crate) struct Determinant {
    fraction: f64,
    exponent: i64,
}

impl Determinant {
    pub const ONE: Self = Self {
        fraction: 1.0,
        exponent: 0,
    };

    #[inline]
    pub fn times<T: Real>(self, x: T) -> Self {
        let (x, first) = libm::frexp(x.to_f64());
        let (fraction, second) = libm::frexp(self.fraction * x);
        Self {
            fraction,
            exponent: self.exponent + i64::from(first + second),
        }
    }

    /// The nearest number, which is infinite if this is too large.
    #[inline]
    pub fn value<T: Real>(self) -> T {
        // Adding zero leaves no sign on a zero.
        T::from_f64(libm::scalbn(
            self.fraction + 0.0,
            self.exponent.clamp(-4096, 4096) as i32,
        ))
    }

    #[inline]
    pub fn log<T: Real>(self) -> LogDeterminant<T> {
        // A fraction on either side of 1 keeps the digits of a logarithm that is near 0.
        let shift = i64::from(self.fraction.abs() < core::f64::consts::FRAC_1_SQRT_2);
        let log = libm::log(self.fraction.abs() * (1 + shift) as f64);
        let sign = if self.fraction == 0.0 {
            0.0
        } else {
            1.0_f64.copysign(self.fraction)
        };
        LogDeterminant {
            sign: T::from_f64(sign),
            log_abs: T::from_f64(log + (self.exponent - shift) as f64 * core::f64::consts::LN_2),
        }
    }
}
