//! Implicit QR iteration: the eigenvalues of a symmetric tridiagonal matrix.
//!
//! A QR step factors T − shift·I = Q·R and continues with QᵀTQ. It is enough to apply Q's first
//! rotation, which makes a bulge (+), and to chase that off the end: the result is the same.
//!
//! ```text
//! × × + ·      × × · ·      × × · ·
//! × × × ·  →   × × × +  →   × × × ·
//! + × × ×      · × × ×      · × × ×
//! · · × ×      · + × ×      · · × ×
//! ```
//!
//! With Wilkinson's shift it always converges, and usually cubically: under two steps per value.

use core_mat::scratch::Scratch;
use core_mat::{MatMut, Real};

use crate::door::error::{Error, Result};
use crate::reduce::tridiagonal::Tridiagonal;
use crate::transform::log::RotationLog;
use crate::transform::rotation::{Rotation, hypot};

impl<T: Real> Tridiagonal<'_, T> {
    /// Wilkinson's shift: the eigenvalue of the trailing 2×2 block that is nearer its last entry.
    ///
    /// # Panics
    /// If the order is less than 2.
    pub fn shift(&self) -> T {
        let n = self.d.len();
        let (half_gap, e) = (T::HALF * (self.d[n - 2] - self.d[n - 1]), self.e[n - 2]);
        let root = hypot(half_gap, e).copysign(half_gap);
        if e == T::ZERO {
            self.d[n - 1]
        } else {
            self.d[n - 1] - e / (half_gap + root) * e
        }
    }

    /// One implicit QR step.
    ///
    /// `rotated(k, rotation)` is told of each rotation. Applying it to columns k and k + 1 of Z
    /// keeps Z·T·Zᵀ as it was.
    ///
    /// # Panics
    /// If the order is less than 2.
    #[inline]
    pub fn step(&mut self, shift: T, mut rotated: impl FnMut(usize, Rotation<T>)) {
        let last = self.d.len() - 1;
        let (d, e) = (&mut self.d[..=last], &mut self.e[..last]);
        // Each rotation folds the `bulge` into the `pivot`. At first they are column 0 of T − shift·I.
        let (mut pivot, mut bulge) = (d[0] - shift, e[0]);
        // d[k] and e[k], as the rotations so far have left them.
        let (mut diagonal, mut beside) = (d[0], e[0]);
        for k in 0..last {
            let (rotation @ Rotation { c, s }, r) = Rotation::chained(pivot, bulge);
            if k > 0 {
                e[k - 1] = r;
            }
            // The rotation moves s·q from one diagonal entry to the other, keeping the trace.
            let q = (d[k + 1] - diagonal) * s + (beside + beside) * c;
            d[k] = diagonal + s * q;
            (diagonal, pivot) = (d[k + 1] - s * q, c * q - beside);
            if k + 1 < last {
                (bulge, beside) = (s * e[k + 1], c * e[k + 1]);
            }
            rotated(k, rotation);
        }
        (d[last], e[last - 1]) = (diagonal, pivot);
    }

    /// Iterates until `d` holds the eigenvalues, in no order, and rotates `vectors` to match.
    #[doc(alias = "dsteqr")]
    pub(crate) fn diagonalize(
        &mut self,
        vectors: Option<MatMut<'_, T>>,
        mut scratch: Scratch<'_, T>,
    ) -> Result {
        let n = self.d.len();
        let mut log = RotationLog::new(vectors, n, &mut scratch);
        // Entries this far below the norm count as zero even between zeros, where a bulge that
        // passed them would underflow and stall the iteration. The bulge is about e²/norm.
        let norm = self
            .d
            .iter()
            .chain(&*self.e)
            .fold(T::ZERO, |norm, x| norm.max(x.abs()));
        let underflows = norm.sqrt() * T::MIN_POSITIVE.sqrt();
        let floor = underflows.min(norm * T::EPSILON * T::EPSILON).max(T::TINY);
        let mut budget = n.saturating_mul(n).saturating_mul(30);
        let mut end = n;
        while end > 1 {
            // The last block with nothing negligible off its diagonal is `start..end`.
            let negligible = |&k: &usize| {
                self.e[k].abs() <= floor || is_negligible(self.d[k], self.e[k], self.d[k + 1])
            };
            let start = (0..end - 1).rev().find(negligible).map_or(0, |k| k + 1);
            if start > 0 {
                self.e[start - 1] = T::ZERO;
            }
            if start + 1 == end {
                end = start;
                continue;
            }
            budget = budget
                .checked_sub(end - start)
                .ok_or(Error::NoConvergence)?;
            let mut block = Tridiagonal {
                d: &mut self.d[start..end],
                e: &mut self.e[start..end - 1],
            };
            block.step(block.shift(), |k, rotation| {
                log.push(rotation, start + k, start + k + 1)
            });
        }
        Ok(())
    }
}

/// Whether the entry `e` between two of the diagonal is rounding error beside *each* of them.
#[inline(always)]
pub(crate) fn is_negligible<T: Real>(above: T, e: T, below: T) -> bool {
    let (above, e, below) = (above.abs(), e.abs(), below.abs());
    // The first test spares the square roots, and the second guards the smaller of unlike entries.
    e <= T::HALF * T::EPSILON * (above + below)
        && e <= T::from_usize(8) * T::EPSILON * above.sqrt() * below.sqrt()
}
