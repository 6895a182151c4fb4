//! Keeping the small values of a *graded* matrix: one with some rows far smaller than others.
//!
//! A reflector that mixes a small row with a large one leaves it with the large one's rounding
//! errors, and a merge of divide and conquer ignores whatever is negligible beside its largest
//! entry. So a graded matrix is first put in order. The rows of each *block*, which no entry couples
//! to the rest, come together, and within a block the largest come first.
//!
//! ```text
//! s · s ·        L L · ·
//! · L · L   →    L L · ·
//! s · s ·        · · s s
//! · L · L        · · s s
//! ```
//!
//! The reflectors then stay inside their blocks. The reduced matrix falls into *pieces*, and each is
//! solved in a unit of its own. All of this costs O(n²), and finding that a dense matrix is not
//! graded costs O(n).

use core_mat::kernels::{Measure, measure_columns, mirror_lower};
use core_mat::scratch::Scratch;
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, MatRef, Real, Scalar};

use crate::door::error::Result;
use crate::door::exchanges::swap_rows;
use crate::door::output::Factors;

/// A row is small if its entries are under this, in the matrix's unit, and are not all zero. Larger
/// ones lose at most seven bits by being treated like the largest.
#[inline(always)]
pub(crate) fn small<T: Real>() -> T {
    T::ONE / T::from_usize(128)
}

/// Whether one of the first `count` columns is small, in a scaled matrix with so many `rows`.
fn has_small_column<T: Scalar>(rows: usize, count: usize, at: impl Fn(usize, usize) -> T) -> bool {
    (0..count).any(|j| {
        // In a banded matrix, the large entries are soonest found from the diagonal.
        let (mut i, mut largest) = (j, T::Real::ZERO);
        for _ in 0..rows {
            largest = Real::max(largest, at(i, j).largest_part());
            if largest >= small() {
                return false;
            }
            i = if i + 1 == rows { 0 } else { i + 1 };
        }
        largest > T::Real::ZERO
    })
}

/// An order of rows, as exchanges: row k with the row that entry k names, for k = 0, 1, ….
#[derive(Clone, Copy)]
pub(crate) struct Order<'a>(&'a [u32]);

impl Order<'_> {
    /// Makes the exchanges from the `first` on, in one column.
    #[inline(never)]
    fn apply<T>(self, col: &mut [T], first: usize) {
        for k in first..self.0.len() {
            col.swap(k, self.0[k] as usize);
        }
    }

    /// Puts the rows of `vectors` back in the caller's order.
    #[inline(never)]
    pub fn undo<T: Scalar>(self, vectors: MatMut<'_, T>) {
        swap_rows(vectors, self.0.iter().enumerate().rev());
    }
}

/// The block of a row that no placed row is coupled to.
const UNREACHED: u32 = u32::MAX;

/// Rows or columns on their way into order.
struct Lines<'a, 's, T: Scalar> {
    /// The block of each, named by its first position. Once a line is placed, its exchange.
    blocks: &'a mut [u32],
    /// The largest magnitude in each.
    sizes: &'s mut [T::Real],
}

impl<'a, 's, T: Scalar> Lines<'a, 's, T> {
    fn of_columns(a: MatRef<'_, T>, blocks: &'a mut [u32], sizes: &'s mut [T::Real]) -> Self {
        blocks.iter_mut().for_each(|block| *block = UNREACHED);
        match HAS_SIMD {
            true => measure_columns(sizes, Measure::Largest, a),
            // Firmware has this loop already.
            false => (0..a.ncols()).for_each(|j| sizes[j] = a.cols(j..j + 1).largest_part()),
        }
        Self { blocks, sizes }
    }

    /// Gives this `block` to each line from `first` on that has none, unless its `coupling` is zero. Says whether any
    /// is left.
    #[inline(always)]
    fn reach(&mut self, first: usize, block: u32, coupling: impl Fn(usize) -> T) -> bool {
        let mut is_any_left = false;
        for j in first..self.blocks.len() {
            if self.blocks[j] == UNREACHED && coupling(j) != T::ZERO {
                self.blocks[j] = block;
            }
            is_any_left |= self.blocks[j] == UNREACHED;
        }
        is_any_left
    }

    /// Places at `k` the largest line of the first unfinished block. Returns where that line was,
    /// and its block.
    #[inline(never)]
    fn place(&mut self, k: usize) -> (usize, u32) {
        let Self { blocks, sizes } = self;
        let (mut best, mut first, mut largest) = (k, blocks[k], sizes[k]);
        // A better line is seldom met, so a search for the next is quicker than a choice at each.
        while let Some(i) = (blocks[best + 1..].iter().zip(&sizes[best + 1..]))
            .position(|(&block, &size)| block < first || block == first && size > largest)
        {
            best += i + 1;
            (first, largest) = (blocks[best], sizes[best]);
        }
        let block = first.min(k as u32);
        (blocks[best], sizes[best]) = (blocks[k], sizes[k]);
        blocks[k] = best as u32;
        (best, block)
    }
}

/// Orders the rows and columns of the scaled symmetric matrix with this lower triangle, if it is
/// graded. It keeps one vector of `scratch`, and borrows another.
pub(crate) fn order_symmetric<'a, T: Scalar>(
    mut a: MatMut<'_, T>,
    scratch: &mut Scratch<'a, T>,
) -> Option<Order<'a>> {
    let n = a.ncols();
    if !has_small_column(n, n, |i, j| a[(i.max(j), i.min(j))]) {
        return None;
    }
    mirror_lower(a.reborrow());
    let blocks = scratch.indices(n);
    let mut lines = Lines::of_columns(a.view(), blocks, scratch.reborrow().reals(n));
    for k in 0..n {
        let (from, block) = lines.place(k);
        a.swap_cols(k, from);
        let col = a.col_mut(k);
        Order(&lines.blocks[..k + 1]).apply(col, 0);
        for i in (k + 1..n).filter(|&i| col[i] != T::ZERO) {
            lines.blocks[i] = block;
        }
    }
    let order = Order(lines.blocks);
    (0..n).for_each(|k| order.apply(a.col_mut(k), k + 1));
    Some(order)
}

/// Orders the rows and the columns of a scaled matrix that is not wide, if it is graded. It keeps a
/// vector of `scratch` for each side, and borrows as much again.
pub(crate) fn order_general<'a, T: Scalar>(
    mut a: MatMut<'_, T>,
    scratch: &mut Scratch<'a, T>,
) -> Option<[Order<'a>; 2]> {
    let (m, n) = a.shape();
    // Small rows matter only where they would be pivots.
    if !(has_small_column(m, n, |i, j| a[(i, j)]) || has_small_column(n, n, |j, i| a[(i, j)])) {
        return None;
    }
    // QR iteration keeps every value of a bidiagonal matrix as it stands.
    if (0..n).all(|j| (0..m).all(|i| i == j || i + 1 == j || a[(i, j)] == T::ZERO)) {
        return Some([Order(&[]); 2]);
    }
    let (row_blocks, col_blocks) = (scratch.indices(m), scratch.indices(n));
    let mut spare = scratch.reborrow();
    let mut rows = Lines::of_columns(a.view().t(), row_blocks, spare.reals(m));
    let mut cols = Lines::of_columns(a.view(), col_blocks, spare.reals(n));
    let mut is_any_unreached = true;
    for k in 0..n {
        let (from, block) = cols.place(k);
        a.swap_cols(k, from);
        for i in 0..m {
            if rows.blocks[i] == UNREACHED && a[(i, k)] != T::ZERO {
                rows.blocks[i] = block;
                is_any_unreached = is_any_unreached && cols.reach(k + 1, block, |j| a[(i, j)]);
            }
        }
    }
    for k in 0..n {
        rows.place(k);
    }
    let order = Order(&rows.blocks[..n]);
    swap_rows(a, order.0.iter().enumerate());
    Some([order, Order(cols.blocks)])
}

/// Cuts a tridiagonal or bidiagonal matrix wherever `is_cut(dₖ, eₖ, dₖ₊₁)`. Calls `solve` on each
/// piece divided by its own unit, with its diagonal blocks of the `factors`.
#[inline]
pub(crate) fn solve_pieces<T: Real>(
    (d, e): (&mut [T], &mut [T]),
    mut factors: Factors<'_, T>,
    is_cut: impl Fn(T, T, T) -> bool,
    mut solve: impl FnMut(&mut [T], &mut [T], Factors<'_, T>) -> Result,
) -> Result {
    let (n, mut end) = (d.len(), 0);
    while end < n {
        let start = end;
        let mut largest = d[start].abs();
        end += 1;
        while end < n && !is_cut(d[end - 1], e[end - 1], d[end]) {
            largest = largest.max(e[end - 1].abs()).max(d[end].abs());
            end += 1;
        }
        let (d, e, unit) = (&mut d[start..end], &mut e[start..end - 1], largest.binade());
        rescale(d, T::ONE / unit);
        rescale(e, T::ONE / unit);
        solve(d, e, factors.diagonal_block(start..end))?;
        rescale(d, unit);
    }
    Ok(())
}

#[inline(never)]
fn rescale<T: Real>(x: &mut [T], factor: T) {
    x.iter_mut().for_each(|x| *x *= factor);
}
