//! The inverse of a matrix that fits in cache, on one thread.
//!
//! Both triangles are packed once. A strip of the identity's columns, one in each SIMD lane, then goes
//! through both, and is transposed only when it is finished.

use core_mat::kernels::copy_scaled_in;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use super::Factors;
use crate::factor::load::unchanged;
use crate::factor::tiles::{WIDTH, for_tiles, strip_height, tiled_order, with_memory};
use crate::factor::triangular::tiled::Equations;

/// L and U, if there are.
type Triangles<'a, T> = [Option<Equations<'a, T>>; 2];

/// Sets `x` to U⁻¹·D⁻¹·L⁻¹, if its size and its pivots suit this form and there is memory. Says whether it did.
pub fn invert<T: Scalar>(f: &Factors<'_, T>, x: MatMut<'_, T>) -> bool {
    let (n, len) = (f.order, Equations::<T>::len(f.order));
    if n > tiled_order::<T>() || ![f.lower, f.upper].iter().flatten().all(|t| t.suits_tiles()) {
        return false;
    }
    let width = strip_height::<T>();
    let strip_len = width.min(n.next_multiple_of(16)) * n.next_multiple_of(WIDTH);
    with_memory::<T, _, 608>(strip_len + 2 * len, |memory| {
 let (strip, memory) = memory.split_at_mut(strip_len);
 let (first, second) = memory.split_at_mut(len);
 let packed = &[f.lower.map(|l| Equations::pack(l, first)), f.upper.map(|u| Equations::pack(u, second))];
 for (first, x) in x.col_strips(width) {
    let strip = &mut *strip;
    dispatch!(Scalar: columns(f: &'a Factors<'a, T>, packed: &'a Triangles<'a, T>, first: usize, x: MatMut<'a, T>, strip: &'a mut [T]))
 }
})        .is_some()
}

/// Sets `x` to the columns from `first` on, which are the rows of a strip meanwhile.
#[inline(always)]
fn columns<T: Scalar, V: Lanes<T>>(
    f: &Factors<'_, T>,
    packed: &Triangles<'_, T>,
    first: usize,
    x: MatMut<'_, T>,
    strip: &mut [T],
) {
    let ((n, count), blocks) = (x.shape(), f.order.div_ceil(WIDTH));
    let height = count.next_multiple_of(V::LEN);
    let strip = &mut strip[..height * blocks * WIDTH];
    strip.chunks_exact_mut(V::LEN).for_each(
        #[inline(always)]
        |x| V::zero().store(x),
    );
    let mut strip = MatMut::from_col_major(strip, height, blocks * WIDTH);
    (0..count).for_each(|i| strip[(i, first + i)] = T::ONE);
    let rows = f.wanted_rows(first..first + count);
    let steps = [
        first / WIDTH..blocks,
        blocks - rows.end.div_ceil(WIDTH)..blocks - rows.start / WIDTH,
    ];
    for (turn, (t, steps)) in packed.iter().zip(steps).enumerate() {
        if let Some(d) = f.middle.filter(|_| turn == 1) {
            d.solve_rows(first - usize::from(d.continues(first)), strip.reborrow());
        }
        let Some(t) = t else { continue };
        for_tiles!(top, H in 0, height => {
            let (nothing, tile) = strip.block_mut(top..top + H * V::LEN, ..).split_cols(0);
            t.solve_tiles::<V, H>(tile, nothing, steps.clone())
        });
    }
    copy_scaled_in::<T, V>(
        x.into_block(rows.start.., ..),
        unchanged(),
        strip.view().block(..count, rows.start..n).t(),
    );
}
