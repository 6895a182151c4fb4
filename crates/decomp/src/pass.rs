//! How threads share one pass over the trailing matrix of a reduction.
//!
//! The columns are cut into parts. Each part adds its share of a matrix-vector product into a
//! vector of its own, and those are then summed in order. The parts depend on the shape alone.

use core_mat::kernels::vector::add_scaled_in;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Real, tuning};

const MOST_PARTS: usize = if cfg!(feature = "alloc") { 16 } else { 1 };

/// The number of parts of a pass over this many entries and columns: a power of two.
#[inline]
pub(crate) fn parts(entries: usize, cols: usize) -> usize {
    let tuning = tuning::get();
    if MOST_PARTS == 1 || entries < 2 * tuning.pass_part_entries {
        return 1;
    }
    let parts = (entries / tuning.pass_part_entries).min(cols / tuning.pass_part_cols);
    1 << parts.clamp(2, MOST_PARTS.max(2)).ilog2()
}

/// Runs `body` with a column as long as `single` for each of `parts`. One part uses `single`.
pub(crate) fn with_sums<T: Real>(single: &mut [T], parts: usize, body: impl FnOnce(MatMut<'_, T>)) {
    let rows = single.len();
    #[cfg(feature = "alloc")]
    let mut memory = (parts > 1).then(|| core_mat::buffer::Buffer::for_matrix(rows, parts));
    #[cfg(feature = "alloc")]
    let several = memory.as_mut().map(|memory| memory.matrix(rows, parts));
    #[cfg(not(feature = "alloc"))]
    let several = None;
    body(several.unwrap_or_else(|| MatMut::from_col_major(single, rows, parts)));
}

/// Adds up the columns of `sums` from row `start` down, into the first, which it returns.
#[inline(always)]
pub(crate) fn total<T: Real, V: Lanes<T>>(sums: MatMut<'_, T>, start: usize) -> &mut [T] {
    let (total, others) = sums.split_first_col();
    for part in 0..others.ncols().min(MOST_PARTS - 1) {
        add_scaled_in::<T, V>(&mut total[start..], T::ONE, &others.col(part)[start..]);
    }
    total
}
