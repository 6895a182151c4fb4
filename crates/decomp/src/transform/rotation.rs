//! One plane (Givens) rotation.
//!
//! ```text
//! ⎡ c  s⎤ ⎡x⎤   ⎡r⎤
//! ⎣−s  c⎦ ⎣y⎦ = ⎣0⎦ ,    r = √(x² + y²),    c = x/r,    s = y/r
//! ```
//!
//! It mixes two rows or two columns and leaves the rest alone, so it can clear one entry of a matrix
//! that is already mostly zeros.

use core_mat::kernels::{ColumnRotation, rotate_columns};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, Real};

/// The plane rotation (x, y) ↦ (c·x + s·y, c·y − s·x), with c² + s² = 1.
///
/// ```
/// let (rotation, length) = decomp::Rotation::annihilate(3.0, 4.0);
/// assert_eq!((rotation.c, rotation.s, length), (0.6, 0.8, 5.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rotation<T> {
    /// The cosine.
    pub c: T,
    /// The sine.
    pub s: T,
}

impl<T: Real> Rotation<T> {
    /// The rotation that changes nothing.
    pub const IDENTITY: Self = Self {
        c: T::ONE,
        s: T::ZERO,
    };

    /// The rotation that takes (x, y) to (r, 0), and r = √(x² + y²).
    #[doc(alias = "dlartg")]
    #[inline(always)]
    pub fn annihilate(x: T, y: T) -> (Self, T) {
        let squares = x * x + y * y;
        if squares >= T::TINY && squares <= T::MAX {
            let r = squares.sqrt();
            (Self { c: x / r, s: y / r }, r)
        } else {
            Self::annihilate_rescaled(x, y)
        }
    }

    /// The image of (x, y).
    #[inline(always)]
    pub fn apply(self, x: T, y: T) -> (T, T) {
        (self.c * x + self.s * y, self.c * y - self.s * x)
    }

    /// [`annihilate`](Self::annihilate) for a chain of rotations, each of which waits for the last.
    /// Since 1/r = r/r², the division need not wait for the square root. That costs one more rounding.
    #[inline(always)]
    pub(crate) fn chained(x: T, y: T) -> (Self, T) {
        let squares = x * x + y * y;
        if !HAS_SIMD {
            Self::annihilate(x, y)
        } else if squares >= T::TINY && squares <= T::MAX {
            let r = squares.sqrt();
            let (c, s) = (x / squares * r, y / squares * r);
            (Self { c, s }, r)
        } else {
            Self::annihilate_rescaled(x, y)
        }
    }

    /// For x and y whose squares would overflow or underflow.
    #[cold]
    #[inline(never)]
    fn annihilate_rescaled(x: T, y: T) -> (Self, T) {
        let unit = x.abs().max(y.abs()).binade();
        let (x, y) = (x / unit, y / unit);
        let r = (x * x + y * y).sqrt();
        (
            if r == T::ZERO {
                Self::IDENTITY
            } else {
                Self { c: x / r, s: y / r }
            },
            r * unit,
        )
    }

    /// Rotates columns `x` and `y` of `a`. Panics if they are out of range or the same.
    pub fn apply_to_columns(self, mut a: MatMut<'_, T>, x: usize, y: usize) {
        if HAS_SIMD {
            rotate_columns(a, &[self.of_columns(x, y)])
        } else {
            self.rotate_entries(&mut a, x, y)
        }
    }

    /// Rotates rows `x` and `y` of `a`. Panics if they are out of range or the same.
    pub fn apply_to_rows(self, mut a: MatMut<'_, T>, x: usize, y: usize) {
        assert!(x != y, "a row is named twice");
        for j in 0..a.ncols() {
            (a[(x, j)], a[(y, j)]) = self.apply(a[(x, j)], a[(y, j)]);
        }
    }

    /// The plain loop, for targets without SIMD.
    #[inline(never)]
    pub(super) fn rotate_entries(self, a: &mut MatMut<'_, T>, x: usize, y: usize) {
        let (xs, ys) = a.two_cols_mut(x, y);
        for (x, y) in xs.iter_mut().zip(ys) {
            (*x, *y) = self.apply(*x, *y);
        }
    }

    #[inline(always)]
    pub(crate) fn of_columns(self, x: usize, y: usize) -> ColumnRotation<T> {
        ColumnRotation {
            c: self.c,
            s: self.s,
            x: x as u32,
            y: y as u32,
        }
    }
}

/// √(x² + y²), without overflow or underflow on the way.
#[inline(always)]
pub(crate) fn hypot<T: Real>(x: T, y: T) -> T {
    Rotation::annihilate(x, y).1
}
