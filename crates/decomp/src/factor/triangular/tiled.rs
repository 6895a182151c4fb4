//! Substitution for many right-hand sides, one in each SIMD lane.
//!
//! The sides are copied to the rows of a *strip*, one tile high. Four unknowns at a time then lose a
//! product with those already found, and are solved for while still in registers. The triangle is
//! packed once, so that neither its layout nor its direction matters here.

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

/// A packed triangle, padded with the identity. Each four equations have their [`Corner`], and then
/// their four coefficients of each unknown that is found before them.
#[derive(Clone, Copy)]
pub(crate) struct Equations<'a, T> {
    packed: &'a [[T; WIDTH]],
    blocks: usize,
    is_lower: bool,
}

/// Where the right-hand sides are.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sides {
    Rows,
    Columns,
}

impl<'a, T: Scalar> Equations<'a, T> {
    pub fn len(order: usize) -> usize {
        let blocks = order.div_ceil(WIDTH);
        blocks * (blocks + 1) / 2 * WIDTH * WIDTH
    }

    /// The first unknown of this block, and those found before it.
    #[inline(always)]
    fn unknowns(is_lower: bool, blocks: usize, step: usize) -> (usize, core::ops::Range<usize>) {
        let (found, all) = (step * WIDTH, blocks * WIDTH);
        if is_lower {
            (found, 0..found)
        } else {
            (all - found - WIDTH, all - found..all)
        }
    }

    /// Packs a triangle whose diagonal has finite reciprocals.
    pub fn pack(t: Triangular<'_, T>, memory: &'a mut [T]) -> Self {
        let (n, blocks, is_lower) = (t.order(), t.order().div_ceil(WIDTH), t.is_lower);
        let packed = memory[..Self::len(n)].as_chunks_mut::<WIDTH>().0;
        let mut memory = &mut *packed;
        for step in 0..blocks {
            let (first, known) = Self::unknowns(is_lower, blocks, step);
            let (corner, coefficients);
            (corner, memory) = memory.split_at_mut(WIDTH);
            (coefficients, memory) = memory.split_at_mut(known.len());
            let rows = t.entries.rows(first..n.min(first + WIDTH));
            for i in 0..WIDTH {
                for k in 0..WIDTH {
                    let is_there = i.max(k) < rows.nrows();
                    corner[i][k] = match i == k {
                        true if is_there && !t.is_unit => T::ONE.divided_by(rows[(i, first + i)]),
                        true => T::ONE,
                        false if is_there && (k < i) == is_lower => rows[(i, first + k)],
                        false => T::ZERO,
                    };
                }
            }
            let rows = rows.cols(known.start.min(n)..known.end.min(n));
            let (coefficients, padding) = coefficients.split_at_mut(rows.ncols());
            padding.iter_mut().for_each(|four| *four = [T::ZERO; WIDTH]);
            for (k, four) in coefficients.iter_mut().enumerate() {
                match rows.nrows() {
                    WIDTH if rows.is_col_major() => four.copy_from_slice(rows.col(k)),
                    WIDTH => *four = core::array::from_fn(|i| rows[(i, k)]),
                    len => {
                        *four =
                            core::array::from_fn(|i| if i < len { rows[(i, k)] } else { T::ZERO })
                    }
                }
            }
            if t.square().is_conjugated() {
                corner
                    .iter_mut()
                    .chain(coefficients)
                    .flatten()
                    .for_each(|x| *x = x.conj());
            }
        }
        Self {
            packed,
            blocks,
            is_lower,
        }
    }

    /// The lower triangle of this order that was packed into `memory`.
    pub fn packed(memory: &'a [T], order: usize) -> Self {
        Self {
            packed: memory.as_chunks().0,
            blocks: order.div_ceil(WIDTH),
            is_lower: true,
        }
    }

    /// [`solve`](Self::solve) in memory of its own. Says whether there was any.
    pub fn try_solve(self, x: MatMut<'_, T>, sides: Sides) -> bool {
        let len = strip_height::<T>() * self.blocks * WIDTH;
        with_memory::<T, _, 1056>(len, |strip| self.solve(x, sides, strip)).is_some()
    }

    /// Solves for each row or column of `x`, a strip at a time. The strips take turns in `memory`, so if
    /// there is room for all, it ends as a packed copy of the result.
    pub fn solve(self, x: MatMut<'_, T>, sides: Sides, memory: &mut [T]) {
        let equations = self;
        dispatch!(Scalar: in_strips(equations: Equations<'a, T>, x: MatMut<'a, T>, sides: Sides, memory: &'a mut [T]))
    }

    /// Solves for the rows of `x`, which is a part of a strip. Its first columns are not there yet but in
    /// `outside`, which gets their solution too. Only these `steps` are taken, and the unknowns of the
    /// earlier ones count as zeros.
    #[inline(always)]
    pub fn solve_tiles<V: Lanes<T>, const H: usize>(
        self,
        mut x: MatMut<'_, T>,
        mut outside: MatMut<'_, T>,
        steps: core::ops::Range<usize>,
    ) {
        let (mut rest, zeros) = (
            &self.packed[Self::len(steps.start * WIDTH) / WIDTH..],
            steps.start * WIDTH,
        );
        for step in steps {
            let (first, mut known) = Self::unknowns(self.is_lower, self.blocks, step);
            let Some((corner, after)) = rest.split_first_chunk() else {
                return;
            };
            let mut coefficients;
            (coefficients, rest) = after.split_at(known.len());
            if self.is_lower {
                (coefficients, known.start) = (&coefficients[zeros..], zeros);
            } else {
                known.end -= zeros;
            }
            let b = MatRef::from_row_major(
                coefficients[..known.len()].as_flattened(),
                known.len(),
                WIDTH,
            );
            let product = Tile::<V, H, WIDTH>::product(x.view().cols(known), Sliver::of(b));
            let (cols, is_outside) = (first..first + WIDTH, first < outside.ncols());
            let tile = product
                .taken_from(if is_outside { outside.view() } else { x.view() }.cols(cols.clone()));
            let tile = match self.is_lower {
                true => substitute::<T, V, H, true>(tile, corner),
                false => substitute::<T, V, H, false>(tile, corner),
            };
            tile.store(x.block_mut(.., cols.clone()));
            if is_outside {
                prefetch::<T, V>(outside.view(), (H * V::LEN, first), (H * V::LEN, WIDTH));
                tile.store(outside.block_mut(.., cols));
            }
        }
    }
}

#[inline(always)]
fn in_strips<T: Scalar, V: Lanes<T>>(
    equations: Equations<'_, T>,
    mut x: MatMut<'_, T>,
    sides: Sides,
    memory: &mut [T],
) {
    let (height, width) = (tile_height::<T, V>(), equations.blocks * WIDTH);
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
            equations.solve_tiles::<V, H>(strip.block_mut(tile, ..), outside.block_mut(there, ..), 0..equations.blocks)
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
pub(super) fn solve<T: Scalar>(t: Triangular<'_, T>, mut x: MatMut<'_, T>, sides: Sides) {
    let plainly = |x: MatMut<'_, T>| match sides {
        Sides::Rows => t.t().substitute_right(x),
        Sides::Columns => t.substitute(x),
    };
    let (n, work) = (
        t.order(),
        threads::work([t.order() / 2, x.nrows(), x.ncols()]),
    );
    let solved = with_memory::<T, _, 192>(Equations::<T>::len(n), |memory| {
        let equations = Equations::pack(t, memory);
        let solve = |mut x: MatMut<'_, T>| {
            if !equations.try_solve(x.reborrow(), sides) {
                plainly(x)
            }
        };
        let (x, parts) = (x.reborrow(), 4 * threads::count(work) - 3);
        let share = |count: usize| count.div_ceil(parts).next_multiple_of(strip_height::<T>());
        match (sides, x.shape()) {
            (Sides::Rows, (count, _)) => {
                threads::for_each(work, x.row_strips(share(count)), |(_, x)| solve(x))
            }
            (Sides::Columns, (_, count)) => {
                threads::for_each(work, x.col_strips(share(count)), |(_, x)| solve(x))
            }
        }
    });
    solved.unwrap_or_else(|| plainly(x))
}
