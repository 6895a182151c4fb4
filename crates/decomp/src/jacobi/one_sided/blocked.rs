//! A one-sided Jacobi sweep by blocks of columns.
//!
//! Two blocks stay in cache while each column of one meets each of the other, and threads take
//! different pairs of blocks, as in a round-robin tournament. One matrix product finds all the
//! cosines of a meeting, so pairs that are already orthogonal cost little. In the last sweeps,
//! or after a head start, that is nearly all of them.
//!
//! The benchmark's `jacobi` suite pays for it.

use core_mat::buffer::{try_collect, try_with_capacity};
use core_mat::kernels::multiply;
use core_mat::simd::Lanes;
use core_mat::{MatRef, Real, Scalar, dispatch, threads};

use super::columns::{Columns, Progress, orthogonalize, threshold};
use crate::tuning;

/// Returns `None`, having changed nothing, if memory is short.
pub(super) fn sweep<T: Scalar>(all: Columns<'_, T>) -> Option<Progress<T::Real>> {
    let (m, n) = all.x.shape();
    let count = n.div_ceil(tuning::get().jacobi_block).next_multiple_of(4);
    let mut blocks = try_with_capacity(count)?;
    let mut rest = all;
    for k in 0..count {
        let block;
        let width = rest.x.ncols().div_ceil(count - k);
        (block, rest) = rest.split(width);
        blocks.push(block);
    }

    let work = threads::work([m, n, n / count, threads::PASS]);
    let mut progress = try_collect((0..count).map(|_| Progress::default()))?;
    threads::for_each(
        work,
        blocks.iter_mut().zip(&mut progress),
        |(block, progress)| *progress = block.sweep(),
    );
    for _ in 1..count {
        // Each of the first half meets its mirror image. Then all but one move up a seat.
        let (first, second) = blocks.split_at_mut(count / 2);
        let meetings = first
            .iter_mut()
            .zip(second.iter_mut().rev())
            .zip(&mut progress);
        threads::for_each(work, meetings, |((a, b), progress)| {
            *progress = progress.join(meet(a.reborrow(), b.reborrow()))
        });
        blocks[1..].rotate_right(1);
    }
    Some(
        progress
            .into_iter()
            .fold(Progress::default(), Progress::join),
    )
}

/// Makes each column of `a` orthogonal to each of `b` in turn.
fn meet<T: Scalar>(a: Columns<'_, T>, b: Columns<'_, T>) -> Progress<T::Real> {
    const MOST: usize = crate::tuning::TUNED.jacobi_block;
    let (rows, cols, mut memory) = (a.x.ncols(), b.x.ncols(), [T::ZERO; MOST * MOST]);
    let mut dots = core_mat::MatMut::from_col_major(&mut memory[..rows * cols], rows, cols);
    multiply(dots.reborrow(), a.x.view().adjoint(), b.x.view());
    let dots = dots.view();
    dispatch!(Scalar: rotate_pairs(a: Columns<'a, T>, b: Columns<'a, T>, dots: MatRef<'a, T>) -> Progress<T::Real>)
}

#[inline(always)]
fn rotate_pairs<T: Scalar, V: Lanes<T>>(
    mut a: Columns<'_, T>,
    mut b: Columns<'_, T>,
    dots: MatRef<'_, T>,
) -> Progress<T::Real> {
    let (threshold, mut progress) = (threshold::<T::Real>(a.x.nrows()), Progress::default());
    // The columns, as bits, that have turned so far that their entries of `dots` are out of date.
    let (mut stale_a, mut stale_b) = (0_u64, 0_u64);
    let (rows, cols) = dots.shape();
    // Going along diagonals, successive rotations share no column, and overlap in the CPU.
    for shift in 0..cols {
        for (p, q) in (0..rows).zip((0..cols).cycle().skip(shift)) {
            let stale = (stale_a >> p | stale_b >> q) & 1 == 1;
            if stale || dots[(p, q)].abs() > threshold * a.lengths[p] * b.lengths[q] {
                let step = orthogonalize::<T, V>(a.column(p), b.column(q), threshold);
                if step.turn * step.turn > T::Real::EPSILON {
                    (stale_a, stale_b) = (stale_a | 1 << p, stale_b | 1 << q);
                }
                progress = progress.join(step);
            }
        }
    }
    progress
}
