//! Plane (Givens) rotations, and a log that saves them up to be applied in bulk.

use core_mat::kernels::{ColumnRotation, rotate_columns};
use core_mat::scratch::{self, Scratch};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, Real};

use crate::tuning;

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

    /// The image of (x, y).
    #[inline(always)]
    pub fn apply(self, x: T, y: T) -> (T, T) {
        (self.c * x + self.s * y, self.c * y - self.s * x)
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
    fn rotate_entries(self, a: &mut MatMut<'_, T>, x: usize, y: usize) {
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

/// Rotations on their way to the columns of a matrix of vectors, if there is one.
///
/// A QR iteration needs only its few diagonals to go on, so the vectors can lag behind and take
/// many sweeps in one pass. They are up to date once the log is dropped.
pub(crate) struct RotationLog<'a, T: Real> {
    vectors: Option<MatMut<'a, T>>,
    entries: &'a mut [ColumnRotation<T>],
    len: usize,
}

const fn log_capacity(n: usize, sweeps: usize) -> usize {
    // Without SIMD there is nothing to gain from waiting, and each rotation is applied at once.
    if HAS_SIMD {
        n.saturating_mul(if sweeps < n { sweeps } else { n })
    } else {
        0
    }
}

/// The scratch that a log for `n` vectors takes.
pub(crate) const fn log_len(n: usize) -> usize {
    scratch::vector_len(log_capacity(n, tuning::TUNED.logged_sweeps).saturating_mul(4))
}

impl<'a, T: Real> RotationLog<'a, T> {
    pub fn new<'s: 'a>(
        vectors: Option<MatMut<'a, T>>,
        n: usize,
        scratch: &mut Scratch<'s, T>,
    ) -> Self {
        let capacity = if vectors.is_some() {
            log_capacity(n, tuning::get().logged_sweeps)
        } else {
            0
        };
        Self {
            vectors,
            entries: scratch.rotations(capacity),
            len: 0,
        }
    }

    /// Notes that `rotation` is due on columns `x` and `y`.
    #[inline(always)]
    pub fn push(&mut self, rotation: Rotation<T>, x: usize, y: usize) {
        if !HAS_SIMD {
            if let Some(vectors) = &mut self.vectors {
                rotation.rotate_entries(vectors, x, y);
            }
        } else if let Some(entry) = self.entries.get_mut(self.len) {
            *entry = rotation.of_columns(x, y);
            self.len += 1;
            if self.len == self.entries.len() {
                self.flush();
            }
        }
    }

    #[inline(never)]
    fn flush(&mut self) {
        if HAS_SIMD && let Some(vectors) = &mut self.vectors {
            rotate_columns(vectors.reborrow(), &self.entries[..self.len]);
        }
        self.len = 0;
    }
}

impl<T: Real> Drop for RotationLog<'_, T> {
    fn drop(&mut self) {
        if self.len > 0 {
            self.flush();
        }
    }
}
