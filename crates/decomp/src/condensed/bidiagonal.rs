//! Golub-Kahan iteration: the singular values of a bidiagonal matrix, to high relative accuracy.
//!
//! One step chases a bulge (+) down B with rotations from alternate sides. It is a shifted QR
//! step on BᵀB that never forms BᵀB, and it leaves the singular values unchanged.
//!
//! ```text
//! × × ·      × × +      × × ·
//! + × ×  →   · × ×  →   · × ×
//! · · ×      · · ×      · + ×
//! ```
//!
//! With a good shift the last off-diagonal entry vanishes cubically: about two steps per value,
//! each O(n) without vectors. But a shift costs an error of ε·σ₁, which would swamp a tiny
//! value. Demmel and Kahan's step without a shift subtracts nothing, so it keeps every entry
//! accurate, and it converges quickly just when the values are far apart.

use core_mat::Real;
use core_mat::scratch::Scratch;

use crate::door::error::{Error, Result};
use crate::door::output::Factors;
use crate::reduce::bidiagonal::Bidiagonal;
use crate::transform::log::{RotationLog, log_len};
use crate::transform::rotation::{Rotation, hypot};

/// The scratch that [`Bidiagonal::diagonalize`] takes.
pub(crate) const fn iteration_len(n: usize) -> usize {
    log_len(n).saturating_mul(2)
}

impl<T: Real> Bidiagonal<'_, T> {
    /// The usual shift: the smaller singular value of the trailing 2×2 block.
    ///
    /// # Panics
    /// If the order is less than 2.
    pub fn shift(&self) -> T {
        let n = self.d.len();
        let (f, g, h) = (self.d[n - 2].abs(), self.e[n - 2], self.d[n - 1].abs());
        let larger = T::HALF * (hypot(f + h, g) + hypot(f - h, g));
        if larger == T::ZERO {
            larger
        } else {
            f.max(h) / larger * f.min(h)
        }
    }

    /// One Golub-Kahan step. A `shift` of zero, or a first entry of zero, gives Demmel and
    /// Kahan's step.
    ///
    /// `rotated(k, left, right)` is told of each pair of rotations. Applying them to columns k
    /// and k + 1 of U and of V keeps U·B·Vᵀ as it was.
    ///
    /// # Panics
    /// If the order is less than 2.
    #[inline]
    pub fn step(&mut self, shift: T, mut rotated: impl FnMut(usize, Rotation<T>, Rotation<T>)) {
        let last = self.d.len() - 1;
        let (d, e) = (&mut self.d[..=last], &mut self.e[..last]);
        if shift == T::ZERO || d[0] == T::ZERO {
            return step_without_shift(d, e, rotated);
        }
        // The first column of BᵀB − shift²·I, divided by d₀.
        let mut pivot = (d[0].abs() - shift) * (T::ONE.copysign(d[0]) + shift / d[0]);
        // Each rotation folds the `bulge` into the `pivot`. The other two are row k of B as it stands.
        let (mut bulge, mut diagonal, mut beside) = (e[0], d[0], e[0]);
        for k in 0..last {
            // Turn columns k and k + 1, to clear the bulge above. One appears under the diagonal.
            let (right, r) = Rotation::chained(pivot, bulge);
            if k > 0 {
                e[k - 1] = r;
            }
            (pivot, beside) = right.apply(diagonal, beside);
            // Turn rows k and k + 1, to clear that. The next appears in row k, beyond e[k].
            let (left, r) = Rotation::chained(pivot, right.s * d[k + 1]);
            d[k] = r;
            (pivot, diagonal) = left.apply(beside, right.c * d[k + 1]);
            if k + 1 < last {
                (bulge, beside) = (left.s * e[k + 1], left.c * e[k + 1]);
            }
            rotated(k, left, right);
        }
        (d[last], e[last - 1]) = (diagonal, pivot);
    }

    /// Iterates until `d` holds the singular values, in no order, and rotates the factors to match.
    #[doc(alias = "dbdsqr")]
    pub(crate) fn diagonalize(
        &mut self,
        mut factors: Factors<'_, T>,
        mut scratch: Scratch<'_, T>,
    ) -> Result {
        let n = self.d.len();
        let Factors { u, v } = factors.reborrow();
        self.iterate(
            &mut RotationLog::new(u, n, &mut scratch),
            &mut RotationLog::new(v, n, &mut scratch),
        )?;
        for (k, value) in self.d.iter_mut().enumerate() {
            // The sign goes into U, if there is one, so that V is the same with or without it.
            if let (true, Some(u)) = (*value < T::ZERO, &mut factors.u) {
                u.col_mut(k).iter_mut().for_each(|x| *x = -*x);
            }
            *value = value.abs();
        }
        Ok(())
    }

    fn iterate<'l>(&mut self, u: &mut RotationLog<'l, T>, v: &mut RotationLog<'l, T>) -> Result {
        let n = self.d.len();
        let mut budget = n.saturating_mul(n).saturating_mul(30);
        let (mut end, mut current, mut upwards) = (n, n, false);
        while end > 1 {
            // The last block with nothing negligible off its diagonal is `start..end`.
            let start = self.e[..end - 1]
                .iter()
                .rposition(|e| e.abs() < T::TINY)
                .map_or(0, |k| k + 1);
            if start + 1 == end {
                end = start;
                continue;
            }
            // Small values gather at the end that the bulge runs to. In a new block, send it to
            // the smaller end: running upwards is running down the mirror image of Bᵀ.
            if end <= current {
                upwards = self.d[start].abs() < self.d[end - 1].abs();
            }
            current = start;
            budget = budget
                .checked_sub(end - start)
                .ok_or(Error::NoConvergence)?;
            let mut block = Bidiagonal {
                d: &mut self.d[start..end],
                e: &mut self.e[start..end - 1],
            };
            // For the transpose, U and V change places.
            let (lefts, rights) = if upwards {
                (&mut *v, &mut *u)
            } else {
                (&mut *u, &mut *v)
            };
            let index = |k: usize| if upwards { end - 1 - k } else { start + k };
            block.mirror_if(upwards);
            if let Some(shift) = block.split_or_shift() {
                block.step(shift, |k, left, right| {
                    lefts.push(left, index(k), index(k + 1));
                    rights.push(right, index(k), index(k + 1));
                });
            }
            block.mirror_if(upwards);
        }
        Ok(())
    }

    fn mirror_if(&mut self, wanted: bool) {
        if wanted {
            self.d.reverse();
            self.e.reverse();
        }
    }

    /// Zeroes an off-diagonal entry if that changes every singular value by only a few ε of
    /// itself, and otherwise chooses the shift for a step.
    fn split_or_shift(&mut self) -> Option<T> {
        let (last, tolerance) = (self.e.len(), T::from_usize(4) * T::EPSILON);
        if self.e[last - 1].abs() <= tolerance * self.d[last].abs() {
            self.e[last - 1] = T::ZERO;
            return None;
        }
        // μ estimates the smallest singular value of the leading block (Demmel and Kahan).
        let mut mu = self.d[0].abs();
        let (mut smallest, mut largest) = (mu, mu);
        for (e, d) in self.e.iter_mut().zip(&self.d[1..]) {
            if e.abs() <= tolerance * mu {
                *e = T::ZERO;
                return None;
            }
            mu = d.abs() * (mu / (mu + e.abs()));
            (smallest, largest) = (smallest.min(mu), largest.max(d.abs()).max(e.abs()));
        }
        // A shift is safe if its error, ε times the largest value, is small beside the smallest too.
        let safe = smallest * T::from_usize(32 * (last + 1)) > largest;
        Some(if safe { self.shift() } else { T::ZERO })
    }
}

/// The same chase with a shift of zero. Each rotation from the right then clears the entry beside the
/// diagonal as well as the bulge, and what is left is products and square roots.
#[inline(always)]
fn step_without_shift<T: Real>(
    d: &mut [T],
    e: &mut [T],
    mut rotated: impl FnMut(usize, Rotation<T>, Rotation<T>),
) {
    let last = e.len();
    let (mut right, mut left) = (Rotation::IDENTITY, Rotation::IDENTITY);
    for k in 0..last {
        let r;
        (right, r) = Rotation::annihilate(d[k] * right.c, e[k]);
        if k > 0 {
            e[k - 1] = left.s * r;
        }
        (left, d[k]) = Rotation::annihilate(left.c * r, d[k + 1] * right.s);
        rotated(k, left, right);
    }
    let corner = d[last] * right.c;
    (d[last], e[last - 1]) = (corner * left.c, corner * left.s);
}
