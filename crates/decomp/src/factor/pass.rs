//! How threads share one pass over the trailing matrix of a reduction.
//!
//! The columns are cut into parts. Each part adds its share of a product into a sum of its own,
//! and those are then added in order. The parts depend on the shape alone. They move slowly from
//! pass to pass, so a thread's columns stay in its own cache.

use core::ops::Range;

use core_mat::kernels::vector::add_scaled_in;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar};

use crate::tuning;

const MOST_PARTS: usize = if cfg!(feature = "alloc") { 16 } else { 1 };

/// How the work of a pass is spread over its columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outline {
    Rectangle,
    LowerTriangle,
}

/// The number of parts of a pass over this many entries and columns: a power of two.
#[inline]
pub(crate) fn parts(entries: usize, cols: usize) -> usize {
    let tuning = tuning::get();
    // Narrower registers take longer over an entry, so fewer repay a thread.
    let least = tuning.pass_part_entries * core_mat::simd::lanes::<f64>().max(2) / 8;
    if MOST_PARTS == 1 || entries < 2 * least {
        return 1;
    }
    let parts = (entries / tuning.pass_part_entries).min(cols / tuning.pass_part_cols);
    1 << parts.clamp(2, MOST_PARTS.max(2)).ilog2()
}

/// `cols` cut into `parts` of equal area, at multiples of four.
pub(crate) fn cut(
    cols: Range<usize>,
    parts: usize,
    outline: Outline,
) -> impl Iterator<Item = Range<usize>> {
    let start_of = move |part: usize| {
        let after = match outline {
            Outline::Rectangle => cols.len() * (parts - part) / parts,
            Outline::LowerTriangle => (cols.len() * cols.len() / parts * (parts - part)).isqrt(),
        };
        if part == 0 {
            cols.start
        } else {
            (cols.end - after).next_multiple_of(4).min(cols.end)
        }
    };
    (0..parts).map(move |part| start_of(part)..start_of(part + 1))
}

/// Runs `body` with a column as long as `single` for each of `parts`. One part uses `single`, and
/// there is only one if memory is short.
pub(crate) fn with_sums<T: Scalar>(
    single: &mut [T],
    parts: usize,
    body: impl FnOnce(MatMut<'_, T>),
) {
    let rows = single.len();
    #[cfg(feature = "alloc")]
    if parts > 1
        && let Some(mut memory) = core_mat::buffer::Buffer::try_for_matrix(rows, parts)
    {
        return body(memory.matrix(rows, parts));
    }
    body(MatMut::from_col_major(single, rows, parts.min(1)));
}

/// Adds up the columns of `sums` from row `start` down, into the first, which it returns.
#[inline(always)]
pub(crate) fn total<T: Scalar, V: Lanes<T>>(sums: MatMut<'_, T>, start: usize) -> &mut [T] {
    let ((total, others), start) = (sums.split_first_col(), start / V::LEN * V::LEN);
    // Without an allocator there is one part, and firmware should not pay for the loop.
    if cfg!(feature = "alloc") {
        for part in 0..others.ncols() {
            add_scaled_in::<T, V>(&mut total[start..], T::ONE, &others.col(part)[start..]);
        }
    }
    total
}

/// Sets `out` to the sum of what `add` makes of each of `parts`. It gets zeros to add to, by a
/// matrix product.
#[cfg(feature = "alloc")]
pub(crate) fn sum_of_parts<T: Scalar>(
    out: MatMut<'_, T>,
    parts: &[Range<usize>],
    work: usize,
    add: &(dyn Fn(Range<usize>, MatMut<'_, T>) + Sync),
) -> crate::door::error::Result {
    let work = core_mat::threads::work_of_parts(work, parts.len(), out.nrows() * out.ncols());
    let summed = core_mat::threads::sum_of_parts(out, parts.len(), work, &|part, sum| {
        add(parts[part].clone(), sum);
        Some(())
    });
    summed.ok_or(crate::door::error::Error::OutOfMemory)
}
