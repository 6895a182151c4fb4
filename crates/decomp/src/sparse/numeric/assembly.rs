//! Moving updates out of a front and into its parent. Between the two they are packed triangles, column by column.

use core::ops::Range;

use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Scalar, dispatch, threads};

use crate::factor::tiles::WIDTH;
use crate::sparse::lists::take;
use crate::tuning;

/// The work of moving an entry, in the units of [`threads::count`].
const ENTRY_WORK: usize = 2 * threads::PASS;

/// The mean length from which runs of rows that stay together in the parent are added as vectors.
const LONG_RUN: usize = 8;

/// The numbers in a cache line. No register holds more.
#[inline(always)]
pub(super) const fn line<T>() -> usize {
    64 / size_of::<T>()
}

#[derive(Clone, Copy)]
pub(in crate::sparse) struct Shape {
    pub rows: usize,
    pub cols: usize,
    pub stride: usize,
}

/// A front has zeros up to whole registers below it, and room on its right for a tile that starts at its last
/// column. An odd number of cache lines spreads a row over all the sets of a cache.
#[inline(always)]
pub(super) fn padded<T>(order: usize) -> Shape {
    let lines = order.div_ceil(line::<T>());
    Shape {
        rows: lines * line::<T>(),
        cols: order + WIDTH,
        stride: (lines | 1) * line::<T>(),
    }
}

/// Runs `task` on strips of a triangle of this order, on threads if it is large.
#[inline]
pub(super) fn for_strips<I: Send>(
    order: usize,
    mut strip: impl FnMut(Range<usize>) -> I,
    task: impl Fn(Range<usize>, I) + Sync,
) {
    if order < tuning::get().shared_assembly {
        return task(0..order, strip(0..order));
    }
    let width = tuning::get().shared_assembly / 4;
    let strips = (0..order).step_by(width).map(|j| j..order.min(j + width));
    threads::for_each(
        threads::work([order, order / 2, ENTRY_WORK]),
        strips.map(|cols| (cols.clone(), strip(cols))),
        |(cols, item)| task(cols, item),
    );
}

/// Where column j starts in a packed triangle.
#[inline(always)]
fn start_of(j: usize, order: usize) -> usize {
    j * order - j * j.saturating_sub(1) / 2
}

/// Clears the lower triangle, with the padding below it and the rest of each register on its diagonal.
pub(super) fn clear<T: Scalar>(mut front: MatMut<'_, T>, order: usize) {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(mut strip: MatMut<'_, T>, first: usize) {
        for j in 0..strip.ncols() {
            let top = (first + j).saturating_sub(WIDTH) / V::LEN * V::LEN;
            strip.col_mut(j)[top..].fill(T::ZERO);
        }
    }
    for_strips(
        order,
        |cols| front.take_cols(cols.len()),
        |Range { start, .. }, strip| dispatch!(Scalar: run(strip: MatMut<'a, T>, start: usize)),
    );
}

/// A child's update, and where it goes.
#[derive(Clone, Copy)]
pub(super) struct Incoming<'a, T> {
    pub values: &'a [T],
    /// The row of the front for each of its rows. They ascend.
    pub rows: &'a [u32],
}

/// Adds an update to a front. `ends` is working memory, as long as its rows.
pub(super) fn add<T: Scalar>(
    mut front: MatMut<'_, T>,
    order: usize,
    update: Incoming<'_, T>,
    ends: &mut [u32],
) {
    let (rows, mut runs) = (update.rows, 0);
    if rows.len() >= 4 * LONG_RUN {
        for i in (0..rows.len()).rev() {
            let goes_on = rows.get(i + 1) == Some(&(rows[i] + 1));
            ends[i] = if goes_on { ends[i + 1] } else { i as u32 + 1 };
            runs += usize::from(!goes_on);
        }
    }
    let ends = (runs > 0 && runs * LONG_RUN <= rows.len()).then_some(&ends[..rows.len()]);
    for_strips(
        order,
        |cols| front.take_cols(cols.len()),
        |Range { start, .. }, strip| dispatch!(Scalar: add_strip(strip: MatMut<'a, T>, start: usize, update: Incoming<'a, T>, ends: Option<&'a [u32]>)),
    );
}

/// `ends` has the end of the run that each row is in.
#[inline(always)]
fn add_strip<T: Scalar, V: Lanes<T>>(
    mut strip: MatMut<'_, T>,
    left: usize,
    Incoming { values, rows }: Incoming<'_, T>,
    ends: Option<&[u32]>,
) {
    let n = rows.len();
    let first = if left == 0 {
        0
    } else {
        rows.partition_point(|&i| (i as usize) < left)
    };
    let mut values = &values[start_of(first, n)..];
    for j in first..n {
        if rows[j] as usize - left >= strip.ncols() {
            break;
        }
        let (to, from) = (strip.col_mut(rows[j] as usize - left), &values[..n - j]);
        values = &values[n - j..];
        let Some(ends) = ends else {
            for (&i, &x) in rows[j..].iter().zip(from) {
                to[i as usize] += x;
            }
            continue;
        };
        let mut i = j;
        while i < n {
            let len = ends[i] as usize - i;
            let (to, from) = (&mut to[rows[i] as usize..][..len], &from[i - j..][..len]);
            for_chunks::<T, V>(
                len,
                #[inline(always)]
                |at| at.store(to, at.load::<T, V>(to) + at.load(from)),
            );
            i += len;
        }
    }
}

/// Packs the lower triangle of `update` into the start of `to`.
pub(super) fn pack<T: Scalar>(mut to: &mut [T], update: MatRef<'_, T>) {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(mut to: &mut [T], strip: MatRef<'_, T>) {
        for j in 0..strip.ncols() {
            let from = &strip.col(j)[j..];
            let to = take(&mut to, from.len());
            for_chunks::<T, V>(
                from.len(),
                #[inline(always)]
                |at| at.store(to, at.load::<T, V>(from)),
            );
        }
    }
    let n = update.ncols();
    for_strips(
        n,
        |cols| take(&mut to, start_of(cols.end, n) - start_of(cols.start, n)),
        |cols, to| {
            let strip = update.block(cols.start.., cols);
            dispatch!(Scalar: run(to: &'a mut [T], strip: MatRef<'a, T>))
        },
    );
}
