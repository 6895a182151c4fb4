//! Substitution for many right-hand sides, one in each SIMD lane.
//!
//! The sides are copied to the rows of a *strip*, one tile high. Four unknowns at a time then lose a
//! product with those already found, and are solved for while still in registers. The triangle is
//! read where it lies, a number at a time, so it may have any layout.
//!
//! The benchmark's `factor` suite pays for it.

use core_mat::kernels::tile::{Sliver, Tile, prefetch};
use core_mat::simd::Lanes;
use core_mat::{MatMut, MatRef, Scalar, dispatch, threads};

use super::Triangular;
use crate::factor::tiles::{WIDTH, for_tiles, pad_strip, strip_height, tile_height, with_memory};

/// A small triangle. Row i holds the coefficients of equation i, with a reciprocal on the diagonal.
pub(crate) type Corner<T> = [[T; WIDTH]; WIDTH];

/// Solves for the columns of a tile, first to last or last to first.
#[inline(always)]
pub(crate) fn substitute<T: Scalar, V: Lanes<T>, const H: usize, const FORWARD: bool>(
    Tile(mut x): Tile<V, H, WIDTH>,
    corner: &Corner<T>,
) -> Tile<V, H, WIDTH> {
    let unknown = |step: usize| if FORWARD { step } else { WIDTH - 1 - step };
    for step in 0..WIDTH {
        let i = unknown(step);
        for r in 0..H {
            for earlier in 0..step {
                let k = unknown(earlier);
                x[i][r] = x[k][r].neg_mul_add(V::splat(corner[i][k]), x[i][r]);
            }
            x[i][r] = x[i][r] * V::splat(corner[i][i]);
        }
    }
    Tile(x)
}

/// Where the right-hand sides are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sides {
    Rows,
    Columns,
}

impl<T: Scalar> Triangular<'_, T> {
    /// A triangle of order up to four, padded with the identity.
    #[inline(always)]
    fn corner<const FORWARD: bool>(self) -> Corner<T> {
        let mut corner = [[T::ZERO; WIDTH]; WIDTH];
        for i in 0..WIDTH {
            for k in 0..WIDTH {
                let is_there = i.max(k) < self.order();
                corner[i][k] = match i == k {
                    true if is_there && !self.is_unit => T::ONE.divided_by(self.at(i, i)),
                    true => T::ONE,
                    false if is_there && (k < i) == FORWARD => self.at(i, k),
                    false => T::ZERO,
                };
            }
        }
        corner
    }

    /// The four unknowns from `first` on, for sides whose entries there are `rest`. The columns of `x` have
    /// the unknowns that are found before them. The triangle is lower if `FORWARD`.
    #[inline(always)]
    pub fn solve_tile<V: Lanes<T>, const H: usize, const FORWARD: bool>(
        &self,
        first: usize,
        x: MatRef<'_, T>,
        rest: MatRef<'_, T>,
    ) -> Tile<V, H, WIDTH> {
        let end = self.order().min(first + WIDTH);
        let known = if FORWARD { 0..first } else { end..self.order() };
        let b = Sliver::of(self.entries.block(first..end, known.clone()).t());
        let b = if T::IS_COMPLEX && self.is_conjugated {
            b.conj()
        } else {
            b
        };
        // The usual case is compiled apart, with no tests left in it.
        let corner = match end - first {
            WIDTH => self.part(first..first + WIDTH).corner::<FORWARD>(),
            _ => self.part(first..end).corner::<FORWARD>(),
        };
        let tile = Tile::<V, H, WIDTH>::product(x.cols(known), b).taken_from(rest);
        substitute::<T, V, H, FORWARD>(tile, &corner)
    }

    /// Solves for the rows of `x`, which is a part of a strip. Its first columns are not there yet but in
    /// `outside`, which gets their solution too.
    #[inline(always)]
    pub fn solve_tiles<V: Lanes<T>, const H: usize>(
        &self,
        mut x: MatMut<'_, T>,
        mut outside: MatMut<'_, T>,
    ) {
        let blocks = self.order().div_ceil(WIDTH);
        for step in 0..blocks {
            let first = WIDTH
                * if self.is_lower {
                    step
                } else {
                    blocks - 1 - step
                };
            let (cols, is_outside) = (first..first + WIDTH, first < outside.ncols());
            let rest = if is_outside { outside.view() } else { x.view() }.cols(cols.clone());
            let tile = match self.is_lower {
                true => self.solve_tile::<V, H, true>(first, x.view(), rest),
                false => self.solve_tile::<V, H, false>(first, x.view(), rest),
            };
            tile.store(x.block_mut(.., cols.clone()));
            if is_outside {
                prefetch::<T, V>(outside.view(), (H * V::LEN, first), (H * V::LEN, WIDTH));
                tile.store(outside.block_mut(.., cols));
            }
        }
    }

    /// Solves for each row or column of `x`, a strip at a time. The strips take turns in `memory`, so if
    /// there is room for all, it ends as a packed copy of the result.
    pub fn solve_in_strips(&self, x: MatMut<'_, T>, sides: Sides, memory: &mut [T]) {
        let t = self;
        dispatch!(Scalar: in_strips(t: &'a Triangular<'a, T>, x: MatMut<'a, T>, sides: Sides, memory: &'a mut [T]))
    }
}

#[inline(always)]
fn in_strips<T: Scalar, V: Lanes<T>>(
    t: &Triangular<'_, T>,
    mut x: MatMut<'_, T>,
    sides: Sides,
    memory: &mut [T],
) {
    let (height, width) = (tile_height::<T, V>(), t.order().next_multiple_of(WIDTH));
    let (count, n) = if sides == Sides::Rows {
        x.shape()
    } else {
        x.view().t().shape()
    };
    let room = memory.len() / (height * width);
    for k in 0..count.div_ceil(height) {
        let range = k * height..count.min((k + 1) * height);
        let rows = range.len().next_multiple_of(V::LEN);
        let memory = &mut memory[k % room * height * width..][..height * width];
        // Whole tiles of rows are read and written where they lie, in the shadow of the products.
        let direct = if sides == Sides::Rows && range.len() == rows {
            n / WIDTH * WIDTH
        } else {
            0
        };
        let (mut outside, mut x) = match sides {
            Sides::Rows => x.block_mut(range.clone(), ..).split_cols(direct),
            Sides::Columns => x.block_mut(.., range.clone()).split_cols(0),
        };
        if direct < n {
            pad_strip::<T, V>(
                &mut memory[direct * height..],
                if sides == Sides::Rows {
                    x.view()
                } else {
                    x.view().t()
                },
            );
        }
        let mut strip = MatMut::from_col_major(memory, height, width);
        for_tiles!(top, H in 0, rows => {
            let (tile, there) = (top..top + H * V::LEN, if direct > 0 { top..top + H * V::LEN } else { 0..0 });
            t.solve_tiles::<V, H>(strip.block_mut(tile, ..), outside.block_mut(there, ..))
        });
        if direct < n {
            let solved = strip.view().block(..range.len(), direct..n);
            x.copy_from(if sides == Sides::Rows {
                solved
            } else {
                solved.t()
            });
        }
    }
}

/// Solves with `t` for each row or column of `x`, by the plain algorithm if memory is short.
pub(super) fn solve<T: Scalar>(t: Triangular<'_, T>, x: MatMut<'_, T>, sides: Sides) {
    let solve = |mut x: MatMut<'_, T>| {
        let len = strip_height::<T>() * t.order().next_multiple_of(WIDTH);
        let in_strips = |strip: &mut [T]| t.solve_in_strips(x.reborrow(), sides, strip);
        match (with_memory::<T, _, 1056>(len, in_strips), sides) {
            (Some(()), _) => {}
            (None, Sides::Rows) => t.t().substitute_right(x),
            (None, Sides::Columns) => t.substitute(x),
        }
    };
    let work = threads::work([t.order() / 2 + threads::PASS, x.nrows(), x.ncols()]);
    let parts = 4 * threads::count(work) - 3;
    let share = |count: usize| count.div_ceil(parts).next_multiple_of(strip_height::<T>());
    match (sides, x.shape()) {
        (Sides::Rows, (count, _)) => {
            threads::for_each(work, x.row_strips(share(count)), |(_, x)| solve(x))
        }
        (Sides::Columns, (_, count)) => {
            threads::for_each(work, x.col_strips(share(count)), |(_, x)| solve(x))
        }
    }
}
