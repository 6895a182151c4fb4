//! The inverse, a strip of its columns at a time.
//!
//! A strip of the identity's columns, one in each SIMD lane, stays in cache while it goes through both
//! triangles, and is transposed only when it is finished.

use core_mat::kernels::copy_scaled_in;
use core_mat::simd::{self, Lanes};
use core_mat::{MatMut, Scalar, dispatch, threads};

use super::Factors;
use crate::factor::load::unchanged;
use crate::factor::tiles::{WIDTH, for_tiles, strip_height, with_memory};
use crate::tuning;

/// Sets `x` to U⁻¹·D⁻¹·L⁻¹, if its size and its pivots suit this form. Says whether it did.
pub fn invert<T: Scalar>(f: &Factors<'_, T>, x: MatMut<'_, T>) -> bool {
    let (n, triangles) = (f.order, || [&f.lower, &f.upper].into_iter().flatten());
    let is_by_rows = triangles().all(|t| t.entries.t().is_col_major());
    let bytes = threads::work([n, n, size_of::<T>(), if is_by_rows { 1 } else { 3 }]);
    if bytes > tuning::get().lane_inverse_bytes || !triangles().all(|t| t.suits_tiles()) {
        return false;
    }
    // A second thread has to fetch the factors first.
    let work = threads::work([n, n, n / 4]);
    threads::for_each(work, x.col_strips(strip_height::<T>()), |(first, mut x)| {
        let len = x.ncols().next_multiple_of(simd::lanes::<T>()) * n.next_multiple_of(WIDTH);
        let in_lanes = |strip: &mut [T]| {
            let x = x.reborrow();
            dispatch!(Scalar: columns(f: &'a Factors<'a, T>, first: usize, x: MatMut<'a, T>, strip: &'a mut [T]))
        };
        with_memory::<T, _, 288>(len, in_lanes).unwrap_or_else(|| f.columns(first, x))
    });
    true
}

/// Sets `x` to the columns from `first` on, which are the rows of a strip meanwhile.
#[inline(always)]
fn columns<T: Scalar, V: Lanes<T>>(
    f: &Factors<'_, T>,
    first: usize,
    x: MatMut<'_, T>,
    strip: &mut [T],
) {
    let (n, count) = x.shape();
    let height = count.next_multiple_of(V::LEN);
    strip.chunks_exact_mut(V::LEN).for_each(
        #[inline(always)]
        |x| V::zero().store(x),
    );
    let mut strip = MatMut::from_col_major(strip, height, n.next_multiple_of(WIDTH));
    (0..count).for_each(|i| strip[(i, first + i)] = T::ONE);
    let wanted = f.wanted_rows(first..first + count);
    let triangles = [(&f.lower, first..n), (&f.upper, wanted.clone())];
    for (turn, (t, rows)) in triangles.into_iter().enumerate() {
        if let Some(d) = f.middle.filter(|_| turn == 1) {
            d.solve_rows(first - usize::from(d.continues(first)), strip.reborrow());
        }
        let Some(t) = t.map(|t| t.part(rows.clone())) else {
            continue;
        };
        for_tiles!(top, H in 0, height => {
            let (nothing, tile) = strip.block_mut(top..top + H * V::LEN, rows.start..).split_cols(0);
            t.solve_tiles::<V, H>(tile, nothing)
        });
    }
    copy_scaled_in::<T, V>(
        x.into_block(wanted.start.., ..),
        unchanged(),
        strip.view().block(..count, wanted.start..n).t(),
    );
}
