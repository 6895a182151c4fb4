//! Elimination in cache, in Crout's order, on a matrix that is stored by rows.
//!
//! The plain algorithm passes over all the rest of the matrix at each step. Here an entry is left alone
//! until its turn, and then catches up on all the earlier steps by one product, in registers.
//!
//! ```text
//! ┌─────┬─┬─────┐
//! │ ╲   │ │  U  │     1. The panel ▒ loses L·U, and is factored.
//! ├─────┼─┼─────┤     2. Its pivots' rows are exchanged with those at its top.
//! │     │▒│█████│     3. Those rows lose L·U too, and █ is solved for with the panel's triangle.
//! │  L  │▒├─────┤
//! │     │▒│  A  │
//! └─────┴─┴─────┘
//! ```
//!
//! Since rows are contiguous, an exchange moves whole registers, and step 3 has a column in each lane.
//! Each column of a `MatMut` here is a row of the matrix.
//!
//! The benchmark's `lu-solve` rows of orders 32 and 150 pay for it.

use core_mat::kernels::tile::{Sliver, Tile};
use core_mat::simd::{self, Lanes};
use core_mat::{MatMut, Scalar, dispatch};

use super::panel::{self, width};
use crate::door::exchanges::swap_cols;
use crate::factor::tiles::{WIDTH, for_tiles};
use crate::factor::triangular::Triangular;

/// Factors the matrix that has the first `m` of these `rows`, which are padded to whole panels both ways.
/// Returns the column of the first pivot that is zero.
#[inline(never)]
pub(super) fn factor<T: Scalar>(
    mut rows: MatMut<'_, T>,
    m: usize,
    pivots: &mut [u32],
) -> Option<usize> {
    // Each step is dispatched by itself. As one function, they would not keep their addresses in registers.
    let (side, mut first_zero) = (width(simd::lanes::<T>()), None);
    for (block, pivots) in pivots.chunks_mut(side).enumerate() {
        let j = block * side;
        if j > 0 {
            let rows = rows.reborrow();
            dispatch!(Scalar: catch_up(rows: MatMut<'a, T>, j: usize));
        }
        let zero = {
            let (rows, m) = (rows.block_mut(.., j..), m - j);
            dispatch!(Scalar: eliminate(rows: MatMut<'a, T>, j: usize, m: usize, pivots: &'a mut [u32]) -> Option<usize>)
        };
        first_zero = first_zero.or(zero);
        if j + side < rows.nrows() {
            let rows = rows.block_mut(.., ..j + side);
            dispatch!(Scalar: solve_rows(rows: MatMut<'a, T>, j: usize));
        }
    }
    first_zero
}

/// Takes L·U from the panel that starts at (j, j).
#[inline(always)]
fn catch_up<T: Scalar, V: Lanes<T>>(rows: MatMut<'_, T>, j: usize) {
    let (above, rest) = rows.into_block(..j + width(V::LEN), ..).split_cols(j);
    let (l, mut panel) = rest.split_rows(j);
    let (l, u) = (l.view(), above.view().rows(j..));
    macro_rules! tiles {
        ($H:literal, $W:literal) => {
            for i in (0..panel.ncols()).step_by($W) {
                let rows = panel.block_mut(.., i..i + $W);
                Tile::<V, $H, $W>::product(u, Sliver::of(l.cols(i..i + $W)))
                    .taken_from(rows.view())
                    .store(rows);
            }
        };
    }
    match const { width(V::LEN) / V::LEN } {
        1 => tiles!(1, 8),
        2 => tiles!(2, 4),
        _ => tiles!(4, 4),
    }
}

/// Factors the panel of the first `m` of these `rows` that starts in column j, and exchanges them.
#[inline(always)]
fn eliminate<T: Scalar, V: Lanes<T>>(
    mut rows: MatMut<'_, T>,
    j: usize,
    m: usize,
    pivots: &mut [u32],
) -> Option<usize> {
    let cols = j..j + width(V::LEN);
    let (u, first_zero) = panel::factor::<T, V>(rows.block_mut(cols.clone(), ..), m, pivots);
    for (k, row) in pivots.iter_mut().enumerate() {
        swap_cols::<T, V>(rows.reborrow(), k, *row as usize);
        *row += j as u32;
    }
    u.write(rows.block_mut(cols.clone(), ..cols.len()), pivots.len());
    first_zero.map(|k| j + k)
}

/// Finishes the `rows` of U from `j` on, whose panel is factored.
#[inline(always)]
fn solve_rows<T: Scalar, V: Lanes<T>>(rows: MatMut<'_, T>, j: usize) {
    let (l, mut u) = rows.split_rows(j + width(V::LEN));
    let l = Triangular::lower(l.view().t()).unit();
    for_tiles!(top, H in 0, u.nrows() => for k in (j..l.order()).step_by(WIDTH) {
        let (above, rest) = u.block_mut(top..top + H * V::LEN, ..).split_cols(k);
        let rows = rest.into_block(.., ..WIDTH);
        l.part(0..k + WIDTH).solve_tile::<V, H, true>(k, above.view(), rows.view()).store(rows)
    });
}
