//! Solving with a triangular matrix, by substitution.
//!
//! The first equation of L·x = b has one unknown, and each later one has one more than those before
//! it. An upper triangle is the same from the last equation back. That costs n² flops for each
//! right-hand side, and x is exact for a triangle whose entries are each within n·ε of L's.

#[cfg(feature = "alloc")]
pub(crate) mod tiled;
#[cfg(feature = "alloc")]
mod vector;

use core_mat::{ConjRef, MatMut, MatRef, Scalar};
#[cfg(feature = "alloc")]
use {
    crate::factor::tiles::is_plain,
    crate::tuning,
    core_mat::{Real, kernels::multiply_add},
    tiled::Sides,
};

/// One triangle of a square matrix of any layout. The other is never read.
#[derive(Clone, Copy)]
pub(crate) struct Triangular<'a, T> {
    pub entries: MatRef<'a, T>,
    pub is_lower: bool,
    /// Whether the diagonal is taken as ones, without being read.
    pub is_unit: bool,
    /// Whether the triangle is the complex conjugate of the entries.
    is_conjugated: bool,
}

impl<'a, T: Scalar> Triangular<'a, T> {
    #[inline(always)]
    pub fn lower(entries: MatRef<'a, T>) -> Self {
        Self {
            entries,
            is_lower: true,
            is_unit: false,
            is_conjugated: false,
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

    /// The complex conjugate.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        self.is_conjugated ^= T::IS_COMPLEX;
        self
    }

    /// The conjugate transpose.
    #[inline(always)]
    pub fn adjoint(self) -> Self {
        self.t().conj()
    }

    /// The whole square, conjugated if the triangle is.
    #[inline(always)]
    pub fn square(self) -> ConjRef<'a, T> {
        if self.is_conjugated {
            self.entries.conj()
        } else {
            self.entries.into()
        }
    }

    #[inline(always)]
    pub fn at(self, i: usize, j: usize) -> T {
        self.square().get(i, j)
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
                rest -= self.at(i, k) * x[place(k)];
            }
            x[place(i)] = if self.is_unit {
                rest
            } else {
                rest.divided_by(self.at(i, i))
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
    #[inline]
    pub fn solve(&self, x: MatMut<'_, T>) {
        #[cfg(feature = "alloc")]
        if self.suits_tiles() {
            let is_contiguous = self.entries.is_col_major() || self.entries.t().is_col_major();
            let leaf = tuning::get().triangle_leaf;
            return match x.ncols() {
                1 if is_contiguous && x.nrows() <= 4 * leaf => {
                    vector::solve_one(self, x.into_col(0))
                }
                ..=3 if is_contiguous => {
                    in_halves(*self, x, Sides::Columns, (4 * leaf, vector::solve))
                }
                _ => in_halves(*self, x, Sides::Columns, (leaf, tiled::solve)),
            };
        }
        self.substitute(x);
    }

    /// X ← X·T⁻¹.
    pub fn solve_right(self, x: MatMut<'_, T>) {
        #[cfg(feature = "alloc")]
        if self.suits_tiles() {
            return in_halves(
                self.t(),
                x,
                Sides::Rows,
                (tuning::get().triangle_leaf, tiled::solve),
            );
        }
        self.substitute_right(x);
    }

    /// Whether the fast forms pay, and can multiply by reciprocals where the plain one divides.
    #[cfg(feature = "alloc")]
    #[inline]
    pub fn suits_tiles(&self) -> bool {
        let has_reciprocal = |k| self.entries[(k, k)].largest_part() >= T::Real::MIN_POSITIVE;
        !is_plain(self.order()) && (self.is_unit || (0..self.order()).all(has_reciprocal))
    }
}

/// The largest order that is solved without splitting, and how.
#[cfg(feature = "alloc")]
type Leaf<T> = (usize, fn(Triangular<'_, T>, MatMut<'_, T>, Sides));

/// Solves with `t` for each row or column of `x`. A large triangle is split in two, and a matrix product
/// takes the first half's unknowns from the second half's equations.
#[cfg(feature = "alloc")]
fn in_halves<T: Scalar>(t: Triangular<'_, T>, x: MatMut<'_, T>, sides: Sides, leaf: Leaf<T>) {
    let n = t.order();
    if x.view().is_empty() {
    } else if n <= leaf.0 {
        leaf.1(t, x, sides);
    } else {
        let half = (n / 2).next_multiple_of(4);
        let (low, high) = if sides == Sides::Rows {
            x.split_cols(half)
        } else {
            x.split_rows(half)
        };
        let (low, high) = ((0..half, low), (half..n, high));
        let ((first, mut known), (second, mut rest)) =
            if t.is_lower { (low, high) } else { (high, low) };
        in_halves(t.part(first.clone()), known.reborrow(), sides, leaf);
        let between = t.square().block(second.clone(), first);
        match sides {
            Sides::Columns => multiply_add(rest.reborrow(), -T::ONE, between, known.view()),
            Sides::Rows => multiply_add(rest.reborrow(), -T::ONE, known.view(), between.t()),
        }
        in_halves(t.part(second), rest, sides, leaf);
    }
}
