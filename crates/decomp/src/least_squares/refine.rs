//! The refinement x ← x + P·Pᵀ·(Aᵀ·r − λ·x), with r = b − A·x.
//!
//! Near the solution both r and Aᵀ·r cancel, so they are summed in twice the working precision.
//! One pass over A makes both: each block of rows is used twice while it is in cache. A step gains
//! as many digits as P has, so for a well-conditioned matrix one such pass is enough.

use core_mat::kernels::{multiply, multiply_add, norm};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::simd::{HAS_SIMD, Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Real, dispatch};

use super::system::System;
use crate::doubled::Doubled;
use crate::error::Result;
use crate::input::{unscale, unscale_by_ratio};
use crate::svd::driver::sides;

/// Enough for a P that has only a few bits right.
const MOST_STEPS: usize = 30;

/// The rows of A that are read at a time.
const fn block_height(rows: usize, cols: usize) -> usize {
    let cached = if HAS_SIMD {
        sides(16_384 / (cols + 1), 128).0
    } else {
        8
    };
    sides(sides(cached / 8 * 8, 512).1, rows).1
}

/// The scratch that [`solve`] takes.
pub(super) const fn scratch_len(rows: usize, cols: usize, sides: usize) -> usize {
    scratch::total(&[
        matrix_len(cols, sides).saturating_mul(6),
        vector_len(sides),
        matrix_len(block_height(rows, cols), cols.saturating_add(1)),
    ])
}

/// A block of rows of the scaled A, with what goes with it.
struct Block<'a, T> {
    top: usize,
    a: MatRef<'a, T>,
    residual: MatMut<'a, T>,
    /// As long as a column of `a`.
    spare: &'a mut [T],
    /// The sum that the block adds to: the high parts of the gradients, then the low ones.
    gradient: MatMut<'a, T>,
}

/// Finds `x` and its `residual`, in the caller's units.
pub(super) fn solve<T: Real>(
    system: &System<'_, T>,
    p: MatRef<'_, T>,
    mut x: MatMut<'_, T>,
    mut residual: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result {
    let ((m, n), q) = (system.shape(), x.ncols());
    let (mut solution, mut gradient) = (scratch.matrix(n, 2 * q), scratch.matrix(n, 2 * q));
    let (mut step, mut inner) = (scratch.matrix(n, q), scratch.matrix(p.ncols(), q));
    let (last_steps, mut memory) = (scratch.vector(q), scratch.matrix(block_height(m, n), n + 1));
    let mut pass = |gradient: MatMut<'_, T>, body: &(dyn Fn(Block<'_, T>) + Sync)| {
        over_rows(
            system,
            residual.reborrow(),
            gradient,
            memory.reborrow(),
            body,
        )
    };

    // At x = 0 nothing cancels yet.
    solution.fill(T::ZERO);
    pass(gradient.reborrow(), &|mut block| {
        system.b_rows(block.top, block.residual.reborrow());
        let high = block.gradient.into_block(.., ..q);
        multiply_add(high, T::ONE, block.a.t(), block.residual.view());
    })?;
    // Steps shrink steadily as measured before the last product with P, which can stretch them so far.
    let reach = p.norm_max();
    for count in 0..=MOST_STEPS {
        multiply(inner.reborrow(), p.t(), gradient.view().cols(..q));
        multiply(step.reborrow(), p, inner.view());
        add_doubled(solution.reborrow(), step.view(), None);
        let settled = (0..q).filter(|&j| {
            let size = reach * norm(inner.col(j));
            let last = core::mem::replace(&mut last_steps[j], size);
            count > 0 && has_settled(solution.col(j), size, last)
        });
        if settled.count() == q || count == MOST_STEPS {
            break;
        }
        let x = solution.view();
        phase("refine", || {
            pass(gradient.reborrow(), &|mut block| {
                system.b_rows(block.top, block.residual.reborrow());
                dispatch!(add_gradient(block: Block<'a, T>, x: MatRef<'a, T>))
            })
        })?;
        if system.ridge > T::ZERO {
            let gradient = gradient.reborrow();
            dispatch!(add_ridge(gradient: MatMut<'a, T>, x: MatRef<'a, T>, system: &'a System<'a, T>));
        }
    }
    // The last step is tiny, so the residual follows it in working precision.
    let step = step.view();
    pass(gradient, &|block| {
        multiply_add(block.residual, -T::ONE, block.a, step)
    })?;

    x.copy_from(solution.view().cols(..q));
    to_callers_units(system, x, residual)
}

fn to_callers_units<T: Real>(
    system: &System<'_, T>,
    mut x: MatMut<'_, T>,
    mut residual: MatMut<'_, T>,
) -> Result {
    for (j, &b_factor) in system.b_factors.iter().enumerate() {
        unscale(residual.col_mut(j), T::ONE / b_factor)?;
        for (x, &factor) in x.col_mut(j).iter_mut().zip(system.factors) {
            unscale_by_ratio(core::slice::from_mut(x), factor, b_factor)?;
        }
    }
    Ok(())
}

/// Whether the step after one of this `size` would change no entry of `x`, or the steps have
/// stopped shrinking.
fn has_settled<T: Real>(x: &[T], size: T, last: T) -> bool {
    let largest = MatRef::from(x).norm_max();
    let smallest = x.iter().map(|x| x.abs()).fold(largest, T::min);
    let unseen = T::EPSILON * smallest.max(T::from_usize(16) * T::EPSILON * largest);
    T::from_usize(16) * size * (size / last.max(T::MIN_POSITIVE)) <= unseen
        || size > T::from_f64(0.75) * last
}

/// Runs `body` on each block of rows, and sums what they add into `gradient`.
fn over_rows<T: Real>(
    system: &System<'_, T>,
    residual: MatMut<'_, T>,
    gradient: MatMut<'_, T>,
    memory: MatMut<'_, T>,
    body: &(dyn Fn(Block<'_, T>) + Sync),
) -> Result {
    let (height, n) = (memory.nrows().max(1), system.shape().1);
    let part = |first: usize,
                residual: MatMut<'_, T>,
                mut sum: MatMut<'_, T>,
                mut memory: MatMut<'_, T>| {
        sum.fill(T::ZERO);
        for (top, residual) in residual.row_strips(height) {
            let (mut a, spare) = memory.block_mut(..residual.nrows(), ..).split_cols(n);
            system.rows(first + top, a.reborrow());
            body(Block {
                top: first + top,
                a: a.view(),
                residual,
                spare: spare.into_col(0),
                gradient: sum.reborrow(),
            });
        }
    };
    #[cfg(feature = "alloc")]
    if residual.nrows() >= 4 * height && gradient.ncols() > 0 {
        use core_mat::{buffer::Buffer, threads};
        let (m, width) = (residual.nrows(), gradient.ncols());
        let rows = crate::qr::tall::even_height(m, (2 * height).max(m / 16));
        let mut sums = crate::memory::matrix(n, width * m.div_ceil(rows))?;
        let parts = residual
            .row_strips(rows)
            .zip(sums.view_mut().col_strips(width));
        let work = threads::work([m, n, width, threads::PASS]);
        threads::for_each(work, parts, |((top, residual), (_, sum))| {
            part(
                top,
                residual,
                sum,
                Buffer::for_matrix(height, n + 1).matrix(height, n + 1),
            )
        });
        let mut gradient = gradient;
        gradient.fill(T::ZERO);
        for first in (0..sums.ncols()).step_by(width) {
            let low = sums.cols(first + width / 2..first + width);
            add_doubled(
                gradient.reborrow(),
                sums.cols(first..first + width / 2),
                Some(low),
            );
        }
        return Ok(());
    }
    part(0, residual, gradient, memory);
    Ok(())
}

/// Adds `high` + `low` to a matrix whose left half holds high parts and whose right half low ones.
fn add_doubled<T: Real>(sum: MatMut<'_, T>, high: MatRef<'_, T>, low: Option<MatRef<'_, T>>) {
    dispatch!(add_doubled_in(sum: MatMut<'a, T>, high: MatRef<'a, T>, low: Option<MatRef<'a, T>>))
}

#[inline(always)]
fn add_doubled_in<T: Real, V: Lanes<T>>(
    mut sum: MatMut<'_, T>,
    high: MatRef<'_, T>,
    low: Option<MatRef<'_, T>>,
) {
    for j in 0..high.ncols() {
        let (sum_high, sum_low) = sum.two_cols_mut(j, high.ncols() + j);
        for_chunks::<T, V>(
            high.nrows(),
            #[inline(always)]
            |at| {
                let mut term = Doubled::new(at.load(high.col(j)), V::zero());
                if let Some(low) = low {
                    term.low = at.load(low.col(j));
                }
                let sum = Doubled::load(at, sum_high, sum_low).plus(term);
                sum.store(at, sum_high, sum_low);
            },
        );
    }
}

/// Turns the block's rows of b into those of r = b − A·x, and adds Aᵀ·r to its gradient.
#[inline(always)]
fn add_gradient<T: Real, V: Lanes<T>>(mut block: Block<'_, T>, x: MatRef<'_, T>) {
    let ((height, n), q) = (block.a.shape(), block.residual.ncols());
    for k in 0..q {
        let (high, low) = (
            &mut block.residual.col_mut(k)[..height],
            &mut block.spare[..height],
        );
        low.fill(T::ZERO);
        for j in 0..n {
            let (a, minus_x) = (
                &block.a.col(j)[..height],
                Doubled::splat([-x[(j, k)], -x[(j, q + k)]]),
            );
            for_chunks::<T, V>(
                height,
                #[inline(always)]
                |at| {
                    let r = Doubled::<T, V>::load(at, high, low);
                    r.plus_product(at.load(a), minus_x).store(at, high, low);
                },
            );
        }
        for_chunks::<T, V>(
            height,
            #[inline(always)]
            |at| Doubled::<T, V>::sum_of(at.load(high), at.load(low)).store(at, high, low),
        );
        let (sum_high, sum_low) = block.gradient.two_cols_mut(k, q + k);
        for j in 0..n {
            let a = &block.a.col(j)[..height];
            let mut sum = Doubled::<T, V>::new(V::zero(), V::zero());
            for_chunks::<T, V>(
                height,
                #[inline(always)]
                |at| sum = sum.plus_product(at.load(a), Doubled::load(at, high, low)),
            );
            let before = Doubled::splat([sum_high[j], sum_low[j]]);
            [sum_high[j], sum_low[j]] = sum.total().plus(before).first();
        }
    }
}

/// Subtracts λ·x from the gradient.
#[inline(always)]
fn add_ridge<T: Real, V: Lanes<T>>(
    mut gradient: MatMut<'_, T>,
    x: MatRef<'_, T>,
    system: &System<'_, T>,
) {
    let q = x.ncols() / 2;
    for k in 0..q {
        let (high, low) = gradient.two_cols_mut(k, q + k);
        for j in 0..x.nrows() {
            let (penalty, x) = ([-system.penalty(j), T::ZERO], [x[(j, k)], x[(j, q + k)]]);
            let term = Doubled::<T, V>::splat(penalty).times(Doubled::splat(x));
            [high[j], low[j]] = term.plus(Doubled::splat([high[j], low[j]])).first();
        }
    }
}
