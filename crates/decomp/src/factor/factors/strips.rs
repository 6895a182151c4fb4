//! Solving for many right-hand sides, or for the identity, a strip of columns at a time.
//!
//! A strip is transposed, so that it has a column in each SIMD lane and its rows can be exchanged as
//! whole registers. It stays in cache while it goes through all the factors.
//!
//! The benchmark's `inverse` rows pay for it.

use core_mat::kernels::copy_scaled_in;
use core_mat::simd::{self, Lanes};
use core_mat::{MatMut, Scalar, dispatch, threads};

use super::{Factors, Wanted};
use crate::door::exchanges::swap_cols;
use crate::factor::load::unchanged;
use crate::factor::tiles::{WIDTH, for_tiles, strip_height, with_memory};
use crate::tuning;

/// Finds what is `wanted`, but for the exchanges of an inverse, if the sizes and the pivots suit this form. Says whether it did.
pub(super) fn solve<T: Scalar>(f: &Factors<'_, T>, wanted: Wanted, x: MatMut<'_, T>) -> bool {
    let (n, triangles) = (f.order, || [&f.lower, &f.upper].into_iter().flatten());
    let is_by_rows = triangles().all(|t| t.entries.t().is_col_major());
    let bytes = threads::work([n, n, size_of::<T>(), if is_by_rows { 1 } else { 3 }]);
    // Threads that have too few strips to share can share the products of a large triangle instead.
    let is_narrow = n > tuning::get().triangle_leaf && x.ncols() < n / 2;
    if is_narrow || bytes > tuning::get().lane_solve_bytes || !triangles().all(|t| t.suits_tiles())
    {
        return false;
    }
    // A second thread has to fetch the factors first, so their products count for less.
    let work = threads::work([n, x.ncols(), n / 8 + threads::PASS]);
    let (height, rows) = (strip_height::<T>().max(WIDTH), n.next_multiple_of(WIDTH));
    let share = height * (x.ncols() / (64 * height)).max(1);
    threads::for_each(work, x.col_strips(share), |(first, mut x)| {
        let len = height.min(x.ncols().next_multiple_of(simd::lanes::<T>())) * rows;
        let in_lanes = |memory: &mut [T]| {
            for (j, x) in x.reborrow().col_strips(height) {
                let (first, memory) = (first + j, &mut *memory);
                dispatch!(Scalar: columns(f: &'a Factors<'a, T>, wanted: Wanted, first: usize, x: MatMut<'a, T>, memory: &'a mut [T]))
            }
        };
        match (with_memory::<T, _, 288>(len, in_lanes), wanted) {
            (Some(()), _) => {}
            (None, Wanted::Solution) => f.solve_in_turn(x),
            (None, Wanted::Inverse) => f.columns(first, x),
        }
    });
    true
}

/// Solves for `x`, which has the columns from `first` on. They are the rows of a strip meanwhile.
#[inline(always)]
fn columns<T: Scalar, V: Lanes<T>>(
    f: &Factors<'_, T>,
    wanted: Wanted,
    first: usize,
    x: MatMut<'_, T>,
    memory: &mut [T],
) {
    let (n, count) = x.shape();
    let (height, width) = (count.next_multiple_of(V::LEN), n.next_multiple_of(WIDTH));
    let memory = &mut memory[..height * width];
    let skipped = if wanted == Wanted::Solution && count == height {
        n * height
    } else {
        0
    };
    memory[skipped..].chunks_exact_mut(V::LEN).for_each(
        #[inline(always)]
        |x| V::zero().store(x),
    );
    let mut strip = MatMut::from_col_major(memory, height, width);
    let (mut for_l, mut for_u, mut swaps) = (0..n, 0..n, [f.row_swaps, f.col_swaps]);
    if wanted == Wanted::Inverse {
        (0..count).for_each(|i| strip[(i, first + i)] = T::ONE);
        (for_l, for_u, swaps) = (first..n, f.wanted_rows(first..first + count), [&[][..]; 2]);
    } else {
        copy_scaled_in::<T, V>(strip.block_mut(..count, ..n), unchanged(), x.view().t());
    }

    for (k, &i) in swaps[0].iter().enumerate() {
        swap_cols::<T, V>(strip.reborrow(), k, i as usize);
    }
    let (start, top) = (for_l.start, for_u.start);
    for (turn, (t, rows)) in [(&f.lower, for_l), (&f.upper, for_u)]
        .into_iter()
        .enumerate()
    {
        if let Some(d) = f.middle.filter(|_| turn == 1) {
            d.solve_rows(start - usize::from(d.continues(start)), strip.reborrow());
        }
        let Some(t) = t.map(|t| t.part(rows.clone())) else {
            continue;
        };
        for_tiles!(i, H in 0, height => {
            let (nothing, tile) = strip.block_mut(i..i + H * V::LEN, rows.start..).split_cols(0);
            t.solve_tiles::<V, H>(tile, nothing)
        });
    }
    for (k, &i) in swaps[1].iter().enumerate().rev() {
        swap_cols::<T, V>(strip.reborrow(), k, i as usize);
    }
    copy_scaled_in::<T, V>(
        x.into_block(top.., ..),
        unchanged(),
        strip.view().block(..count, top..n).t(),
    );
}
