//! Solving with a triangular matrix, by substitution.
//!
//! The first equation of L·x = b has one unknown, and each later one has one more than those before
//! it. An upper triangle is the same from the last equation back. That costs n² flops for each
//! right-hand side, and x is exact for a triangle whose entries are each within n·ε of L's.

mod old;
#[cfg(feature = "alloc")]
pub use old::invert_lower;
pub(crate) use old::solve_lower;

use core_mat::{MatMut, MatRef, Real};

/// One triangle of a square matrix of any layout. The other is never read.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    pub entries: MatRef<'a, T>,
    pub is_lower: bool,
    /// Whether the diagonal is taken as ones, without being read.
    pub is_unit: bool,
}

impl<'a, T: Real> Triangular<'a, T> {
    #[inline(always)]
    pub fn lower(entries: MatRef<'a, T>) -> Self {
        Self {
            entries,
            is_lower: true,
            is_unit: false,
        }
    }

    #[inline(always)]
    pub fn upper(entries: MatRef<'a, T>) -> Self {
        Self::lower(entries.t()).t()
    }

    /// The same with ones on the diagonal.
    #[inline(always)]
    pub fn unit(self) -> Self {
        Self {
            is_unit: true,
            ..self
        }
    }

    /// The transpose.
    #[inline(always)]
    pub fn t(self) -> Self {
        Self {
            entries: self.entries.t(),
            is_lower: !self.is_lower,
            ..self
        }
    }

    #[inline(always)]
    pub fn order(self) -> usize {
        self.entries.nrows()
    }

    /// The rows and columns in `range`.
    #[inline(always)]
    pub fn part(self, range: core::ops::Range<usize>) -> Self {
        Self {
            entries: self.entries.block(range.clone(), range),
            ..self
        }
    }

    /// The unknown that substitution finds at this step.
    #[inline(always)]
    fn unknown(self, step: usize) -> usize {
        if self.is_lower {
            step
        } else {
            self.order() - 1 - step
        }
    }

    /// The plain algorithm, on a vector whose entry i is at `place(i)` of `x`.
    #[inline(always)]
    fn substitute_at(self, x: &mut MatMut<'_, T>, place: impl Fn(usize) -> (usize, usize)) {
        for step in 0..self.order() {
            let i = self.unknown(step);
            let mut rest = x[place(i)];
            for earlier in 0..step {
                let k = self.unknown(earlier);
                rest -= self.entries[(i, k)] * x[place(k)];
            }
            x[place(i)] = if self.is_unit {
                rest
            } else {
                rest / self.entries[(i, i)]
            };
        }
    }

    /// X ← T⁻¹·X, by the plain algorithm.
    #[inline(always)]
    pub fn substitute(self, mut x: MatMut<'_, T>) {
        for j in 0..x.ncols() {
            self.substitute_at(&mut x, |i| (i, j));
        }
    }

    /// X ← X·T⁻¹, by the plain algorithm: each row is solved with the transpose.
    #[inline(always)]
    pub fn substitute_right(self, mut x: MatMut<'_, T>) {
        for i in 0..x.nrows() {
            self.t().substitute_at(&mut x, |j| (i, j));
        }
    }

    /// X ← T⁻¹·X.
    #[doc(alias = "dtrsm")]
    pub fn solve(self, x: MatMut<'_, T>) {
        self.substitute(x);
    }

    /// X ← X·T⁻¹.
    pub fn solve_right(self, x: MatMut<'_, T>) {
        self.substitute_right(x);
    }
}
