//! A sum whose bits do not depend on the threads: cut into parts by shape, sum each, add in order.

use super::{PASS, count, for_each, try_for_each, work};
use crate::buffer::Buffer;
use crate::kernels::vector::add_scaled_in;
use crate::simd::{Lanes, MAX_LANES};
use crate::{MatMut, MatRef, Scalar, dispatch, precompiled};

/// Adds the terms of the part with this number to a matrix, unless it runs out of memory.
type AddPart<'a, T> = &'a (dyn Fn(usize, MatMut<'_, T>) -> Option<()> + Sync);

/// Sets `out` to the sum of what `add` makes of each of `0..parts`, given zeros to add to. `work` is
/// that of all the parts, whose number must depend on the shapes alone.
///
/// Returns `None`, and leaves arbitrary numbers in `out`, if memory runs out.
#[must_use]
pub fn sum_of_parts<T: Scalar>(
    out: MatMut<'_, T>,
    parts: usize,
    work: usize,
    add: AddPart<'_, T>,
) -> Option<()> {
    precompiled!(Scalar: run(out: MatMut<'a, T>, parts: usize, work: usize, add: AddPart<'a, T>) -> Option<()>)
}

fn run<T: Scalar>(
    out: MatMut<'_, T>,
    parts: usize,
    work: usize,
    add: AddPart<'_, T>,
) -> Option<()> {
    sum_of_items(out, 0..parts, work, |part, sum| add(part, sum).ok_or(()))?.ok()
}

/// [`sum_of_parts`] for parts that each have an item, such as their share of another result, and can fail
/// in other ways. It then returns the error of the first that did.
#[must_use]
pub fn sum_of_items<T: Scalar, I: Send, E: Send>(
    mut out: MatMut<'_, T>,
    mut items: impl ExactSizeIterator<Item = I>,
    work_of_parts: usize,
    add: impl Fn(I, MatMut<'_, T>) -> Result<(), E> + Sync,
) -> Option<Result<(), E>> {
    let ((m, n), parts) = (out.shape(), items.len());
    if parts < 2 || m == 0 || n == 0 {
        out.fill(T::ZERO);
        return Some(items.try_for_each(|item| add(item, out.reborrow())));
    }
    // The first part goes straight to `out`, and the others lie side by side.
    let width = n.checked_mul(parts - 1)?;
    let mut memory = Buffer::try_for_matrix(m, width)?;
    let mut others = memory.matrix(m, width);
    let sums =
        core::iter::once(out.reborrow()).chain(others.reborrow().col_strips(n).map(|(_, sum)| sum));
    let added = try_for_each(work_of_parts, items.zip(sums), |(item, mut sum)| {
        sum.fill(T::ZERO);
        add(item, sum)
    });
    Some(added.map(|()| add_up(out, others.view())))
}

/// Adds to `out` each of the matrices of its shape that lie side by side in `others`.
fn add_up<T: Scalar>(out: MatMut<'_, T>, others: MatRef<'_, T>) {
    let ((m, width), n) = (others.shape(), out.ncols());
    // A block is a thread's share of the columns, or a piece of long ones that stays in cache.
    let work = work([m, width, PASS]);
    let (height, share) = (128 * MAX_LANES, n.div_ceil(count(work)));
    let blocks = out.col_strips(share).flat_map(|(j, strip)| {
        let blocks = strip.row_strips(height);
        blocks.map(move |(i, block)| (i, j, block))
    });
    for_each(work, blocks, |(i, j, out)| {
        let (sums, apart) = (others.block(i..i + out.nrows(), j..), n);
        dispatch!(Scalar: add_parts(out: MatMut<'a, T>, sums: MatRef<'a, T>, apart: usize))
    });
}

/// Adds to each column of `out` that column of `sums`, and those multiples of `apart` further on.
#[inline(always)]
fn add_parts<T: Scalar, V: Lanes<T>>(mut out: MatMut<'_, T>, sums: MatRef<'_, T>, apart: usize) {
    for j in 0..out.ncols() {
        for k in (j..sums.ncols()).step_by(apart) {
            add_scaled_in::<T, V>(out.col_mut(j), T::ONE, sums.col(k));
        }
    }
}
