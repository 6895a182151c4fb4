//! Substitution for one right-hand side, which reads the triangle once, in the order of memory.
//!
//! Four unknowns are found at a time. If columns are contiguous, their multiples are then taken from
//! all the later equations. If rows are, each equation first loses its product with the earlier unknowns.
//!
//! Each four wait for the four before, and a trip through a register would double that wait. So the
//! neighbouring four are done a number at a time, and the registers take the rest meanwhile.
//!
//! The benchmark's `factor` suite pays for it.

use core::ops::Range;

use core_mat::simd::{Chunk, Lanes};
use core_mat::{MatMut, MatRef, Scalar, dispatch};

use super::Triangular;
use super::tiled::Sides;
use crate::factor::tiles::WIDTH;

/// X ← T⁻¹·X, for a T with contiguous rows or columns, whose diagonal has finite reciprocals.
pub(super) fn solve<T: Scalar>(t: Triangular<'_, T>, mut sides: MatMut<'_, T>, _: Sides) {
    (0..sides.ncols()).for_each(|j| solve_one(&t, sides.col_mut(j)));
}

/// The same for one side.
#[inline(always)]
pub(super) fn solve_one<T: Scalar>(t: &Triangular<'_, T>, x: &mut [T]) {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(t: &Triangular<'_, T>, x: &mut [T]) {
        // The conjugate of the solution solves the conjugate of the equations.
        let conjugate = |x: &mut [T]| {
            if T::IS_COMPLEX && t.is_conjugated {
                x.iter_mut().for_each(|x| *x = x.conj())
            }
        };
        conjugate(x);
        let (a, is_unit) = (t.entries, t.is_unit);
        match (a.is_col_major(), t.is_lower) {
            (true, true) => by_fours::<T, V, false, true>(a, is_unit, x),
            (true, false) => by_fours::<T, V, false, false>(a, is_unit, x),
            (false, true) => by_fours::<T, V, true, true>(a.t(), is_unit, x),
            (false, false) => by_fours::<T, V, true, false>(a.t(), is_unit, x),
        }
        conjugate(x);
    }
    dispatch!(Scalar: run(t: &'a Triangular<'a, T>, x: &'a mut [T]))
}

/// The columns of `a` are those of the triangle, or else its `ROWS`.
#[inline(always)]
fn by_fours<T: Scalar, V: Lanes<T>, const ROWS: bool, const FORWARD: bool>(
    a: MatRef<'_, T>,
    is_unit: bool,
    x: &mut [T],
) {
    let (n, whole) = (x.len(), x.len() / WIDTH * WIDTH);
    assert!(a.shape() == (n, n) && a.is_col_major());
    for j in (whole..if FORWARD { 0 } else { n }).rev() {
        find::<T, V, 1, ROWS, FORWARD>(a, is_unit, x, j);
    }
    for block in 0..n / WIDTH {
        find::<T, V, WIDTH, ROWS, FORWARD>(a, is_unit, x, WIDTH * nth::<FORWARD>(block, n / WIDTH));
    }
    for j in whole..if FORWARD { n } else { 0 } {
        find::<T, V, 1, ROWS, FORWARD>(a, is_unit, x, j);
    }
}

#[inline(always)]
fn nth<const FORWARD: bool>(step: usize, count: usize) -> usize {
    if FORWARD { step } else { count - 1 - step }
}

/// Finds the `W` unknowns from j on.
#[inline(always)]
fn find<T: Scalar, V: Lanes<T>, const W: usize, const ROWS: bool, const FORWARD: bool>(
    a: MatRef<'_, T>,
    is_unit: bool,
    x: &mut [T],
    j: usize,
) {
    let (near, beside) = if ROWS == FORWARD {
        let edge = j.saturating_sub(WIDTH);
        (edge..j, 0..edge)
    } else {
        let edge = x.len().min(j + W + WIDTH);
        (j + W..edge, edge..x.len())
    };
    let (mut lines, mut found) = ([&[][..]; W], [T::ZERO; W]);
    for k in 0..W {
        (lines[k], found[k]) = (&a.col(j + k)[..x.len()], x[j + k]);
    }
    if ROWS && !beside.is_empty() {
        let mut sums = [V::zero(); W];
        for_chunks::<T, V, FORWARD>(
            beside.clone(),
            #[inline(always)]
            |at| {
                for k in 0..W {
                    sums[k] = V::mul_add(at.load(lines[k]), at.load(x), sums[k]);
                }
            },
        );
        for k in 0..W {
            found[k] -= sums[k].sum();
        }
    }
    if ROWS {
        for_near::<FORWARD>(
            near.clone(),
            #[inline(always)]
            |i| {
                for k in 0..W {
                    found[k] -= lines[k][i] * x[i];
                }
            },
        );
    }
    for step in 0..W {
        let i = nth::<FORWARD>(step, W);
        for earlier in 0..W {
            let k = nth::<FORWARD>(earlier, W);
            if earlier < step {
                let coefficient = if ROWS {
                    lines[i][j + k]
                } else {
                    lines[k][j + i]
                };
                let term = coefficient * found[k];
                found[i] -= term;
            }
        }
        // The division need not wait for the unknowns before this one.
        if !is_unit {
            found[i] *= T::ONE.divided_by(lines[i][j + i]);
        }
    }
    x[j..j + W].copy_from_slice(&found);
    if !ROWS {
        for_near::<FORWARD>(
            near,
            #[inline(always)]
            |i| {
                let mut rest = x[i];
                for step in 0..W {
                    let k = nth::<FORWARD>(step, W);
                    rest -= lines[k][i] * found[k];
                }
                x[i] = rest;
            },
        );
        for_chunks::<T, V, FORWARD>(
            beside,
            #[inline(always)]
            |at| {
                let mut rest: V = at.load(x);
                for step in 0..W {
                    let k = nth::<FORWARD>(step, W);
                    rest = V::splat(found[k]).neg_mul_add(at.load(lines[k]), rest);
                }
                at.store(x, rest);
            },
        );
    }
}

/// The places in a `range` of up to four, in the order of the substitution.
#[inline(always)]
fn for_near<const FORWARD: bool>(range: Range<usize>, mut body: impl FnMut(usize)) {
    for step in 0..WIDTH {
        let i = range.start + nth::<FORWARD>(step, WIDTH);
        if i < range.end {
            body(i);
        }
    }
}

/// The chunks of `range` in the order of the substitution, so that what is needed next is written
/// first, and what was found last is read last.
#[inline(always)]
fn for_chunks<T, V: Lanes<T>, const FORWARD: bool>(
    range: Range<usize>,
    mut body: impl FnMut(Chunk),
) {
    let count = range.len() / V::LEN;
    let end = range.start + count * V::LEN;
    if !FORWARD && end < range.end {
        body(Chunk::partial::<T, V>(end, range.end));
    }
    for step in 0..count {
        body(Chunk::whole::<T, V>(
            range.start + V::LEN * nth::<FORWARD>(step, count),
        ));
    }
    if FORWARD && end < range.end {
        body(Chunk::partial::<T, V>(end, range.end));
    }
}
