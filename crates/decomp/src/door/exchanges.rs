//! A permutation as the exchanges that make it: of row k with row `swaps[k]`, for each k in turn.

use core_mat::simd::{HAS_SIMD, Lanes, for_chunks};
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Scalar, dispatch};

use crate::door::error::{Error, Result};
use crate::door::input::check_shape;
use crate::tuning;

/// Exchanges row k of `x` with row i, for each (k, i) in turn.
#[inline(always)]
pub(crate) fn swap_rows<'s, T: Scalar>(
    mut x: MatMut<'_, T>,
    swaps: impl Iterator<Item = (usize, &'s u32)> + Clone,
) {
    // Four columns at a time share the reading and checking of the rows' numbers.
    while HAS_SIMD && x.ncols() >= 4 {
        let mut four = x.take_cols(4);
        let mut cols = four.cols_mut([0, 1, 2, 3]);
        for (k, &i) in swaps.clone() {
            for col in &mut cols {
                col.swap(k, i as usize);
            }
        }
    }
    for j in 0..x.ncols() {
        let col = x.col_mut(j);
        swaps.clone().for_each(|(k, &i)| col.swap(k, i as usize));
    }
}

/// Exchanges row `first` + k of `x` with row `swaps[k]`, which is not above row `first`. Given a heap, the exchanges are
/// made once in a list, by which each column is then gathered from a copy. The benchmark's `ldlt-solve` rows from order 127
/// pay for it.
#[cfg_attr(not(feature = "alloc"), expect(unused_mut))]
pub(crate) fn swap_rows_at_once<T: Scalar>(mut x: MatMut<'_, T>, first: usize, swaps: &[u32]) {
    #[cfg(feature = "alloc")]
    if let Ok(mut memory) = super::memory::buffer::<T>(5 * x.nrows()) {
        let m = x.nrows();
        let (list, old) = memory.split_at_mut(m);
        let from = &mut core_mat::scratch::indices_mut(list)[..m];
        (0..m).for_each(|i| from[i] = i as u32);
        (first..)
            .zip(swaps)
            .for_each(|(k, &i)| from.swap(k, i as usize));
        let mut old = MatMut::from_col_major(old, m, 4);
        while x.ncols() >= 4 {
            let mut four = x.take_cols(4);
            let (to, old) = (four.cols_mut([0, 1, 2, 3]), old.cols_mut([0, 1, 2, 3]));
            (0..4).for_each(|c| old[c][first..].copy_from_slice(&to[c][first..]));
            for k in first..m {
                let i = from[k] as usize;
                (0..4).for_each(|c| to[c][k] = old[c][i]);
            }
        }
    }
    swap_rows(x, (first..).zip(swaps));
}

/// Exchanges column k of `x` with column i, a register at a time.
#[inline(always)]
pub(crate) fn swap_cols<T: Scalar, V: Lanes<T>>(mut x: MatMut<'_, T>, k: usize, i: usize) {
    if i != k {
        let (x, y) = x.two_cols_mut(k, i);
        let y = &mut y[..x.len()];
        for_chunks::<T, V>(
            x.len(),
            #[inline(always)]
            |at| {
                let old: V = at.load(x);
                at.store(x, at.load::<T, V>(y));
                at.store(y, old);
            },
        );
    }
}

/// Exchanges column k of `x` with column `swaps[k]`, for each k in the given order.
#[inline]
pub(crate) fn swap_cols_in_turn<T: Scalar>(x: MatMut<'_, T>, swaps: &[u32], order: Direction) {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(mut x: MatMut<'_, T>, swaps: &[u32], order: Direction) {
        for step in 0..swaps.len() {
            let k = order.nth(step, swaps.len());
            swap_cols::<T, V>(x.reborrow(), k, swaps[k] as usize);
        }
    }
    dispatch!(Scalar: run(x: MatMut<'a, T>, swaps: &'a [u32], order: Direction))
}

/// The work of a pass over a matrix of this order, as threads count it. One that fits in a core's cache
/// counts as none, since moving it to another would take longer than the pass.
#[inline]
pub(crate) fn pass_work<T>(order: usize) -> usize {
    match threads::work([order, order, size_of::<T>()]) {
        bytes if bytes <= tuning::get().tiled_bytes => 0,
        _ => threads::work([order, order, threads::PASS]),
    }
}

/// Checks that each of `order` steps names a row.
pub(crate) fn check_pivots(pivots: &[u32], order: usize) -> Result {
    check_shape("pivots", (pivots.len(), 1), (order, 1))?;
    let are_rows = pivots.iter().all(|&i| (i as usize) < order);
    are_rows.then_some(()).ok_or(Error::InvalidOption {
        name: "each pivot",
        range: "a row of the matrix, counted from 0",
    })
}

/// Where the row that `swaps` bring to place `k` started.
pub(crate) fn origin(k: usize, swaps: &[u32]) -> usize {
    swaps
        .iter()
        .enumerate()
        .rev()
        .fold(k, |place, (step, &other)| match other as usize {
            other if place == step => other,
            other if place == other => step,
            _ => place,
        })
}
