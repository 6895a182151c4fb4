//! Elimination of a large matrix that is stored by rows, a panel of columns at a time.
//!
//! ```text
//! P·[ A₁₁ A₁₂ ] = [ L₁₁   ] [ U₁₁      U₁₂      ]
//!   [ A₂₁ A₂₂ ]   [ L₂₁ I ] [     A₂₂ − L₂₁·U₁₂ ]
//! ```
//!
//! A copy of the panel is factored in cache. Threads share the other columns, to exchange their rows and
//! solve for U₁₂, which leaves it packed. They then share the update. One of them does the next panel
//! first, and factors it meanwhile. As in [`tiled`], each column of a `MatMut` is a row of the matrix.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::rows::padding;
use super::tiled;
use crate::door::exchanges::swap_cols_in_turn;
use crate::factor::load::load;
use crate::factor::look_ahead::look_ahead;
use crate::factor::tiles::{
    Packed, Right, WIDTH, panel_width, strip_height, strip_width, widest_panel,
};
use crate::factor::triangular::Triangular;
use crate::factor::triangular::tiled::Sides;

/// The memory that a factorization works in.
pub(super) struct Panels<T> {
    /// Copies of the panel in hand, and of the next.
    copies: [Buffer<T>; 2],
    u: Packed<T>,
}

/// Factors the `rows` of a panel by way of a copy in `memory`, and returns the first zero pivot.
fn factor_panel<T: Scalar>(
    mut rows: MatMut<'_, T>,
    pivots: &mut [u32],
    memory: &mut [T],
) -> Option<usize> {
    let (width, m) = rows.shape();
    let mut copy = padding::<T>(width, m).view_mut(memory);
    load(copy.reborrow(), rows.view());
    let first_zero = tiled::factor(copy.reborrow(), m, pivots);
    rows.copy_from(copy.view().block(..width, ..m));
    first_zero
}

impl<T: Scalar> Panels<T> {
    /// Room for an m×n matrix, if there is any.
    pub fn new(m: usize, n: usize) -> Option<Self> {
        let widest = widest_panel(m.min(n));
        let copy = || Buffer::try_new(padding::<T>(widest, m).len());
        Some(Self {
            copies: [copy()?, copy()?],
            u: Packed::new(n, widest.next_multiple_of(WIDTH))?,
        })
    }

    /// Returns the column of the first pivot that is zero.
    pub fn factor(self, mut rows: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
        let (Self { copies, mut u }, (n, m)) = (self, rows.shape());
        let ([mut panel, mut next], steps) = (copies, pivots.len());
        let (mut j, mut end) = (0, panel_width::<T>(steps, 0));
        let mut first_zero =
            factor_panel(rows.block_mut(..end, ..), &mut pivots[..end], &mut panel);
        loop {
            let (width, (done, later)) = (end - j, pivots[j..].split_at_mut(end - j));
            let l = padding::<T>(width, m - j)
                .view(&panel)
                .block(..width, ..m - j);
            let (left, rest) = rows.block_mut(.., j..).split_rows(j);
            exchange_and_solve([left, rest.into_block(width.., ..)], l, done, &mut u);
            done.iter_mut().for_each(|row| *row += j as u32);
            if end == steps {
                return first_zero;
            }

            let (ahead, l) = (panel_width::<T>(steps - end, end), l.cols(width..));
            let (mut first, rest) = rows.block_mut(end.., end..).split_rows(ahead);
            let zero = look_ahead(
                threads::work([m - j, n - end, width]),
                || {
                    u.update(first.reborrow(), 0, Right::Given(l));
                    factor_panel(first, &mut later[..ahead], &mut next)
                },
                rest.col_strips(strip_width(m - end)),
                |(i, strip)| {
                    let l = l.cols(i..i + strip.ncols());
                    u.update(strip, ahead, Right::Given(l))
                },
            );
            first_zero = first_zero.or(zero.map(|k| end + k));
            core::mem::swap(&mut panel, &mut next);
            (j, end) = (end, end + ahead);
        }
    }
}

/// Exchanges the rows on both sides of a factored `panel`, and solves for those of U on the right.
fn exchange_and_solve<T: Scalar>(
    [left, right]: [MatMut<'_, T>; 2],
    panel: MatRef<'_, T>,
    pivots: &[u32],
    u: &mut Packed<T>,
) {
    let (width, depth) = (pivots.len(), pivots.len().next_multiple_of(WIDTH));
    let l = Triangular::lower(panel.cols(..width).t()).unit();
    let work = threads::work([left.nrows() + right.nrows(), width, width]);
    let share = |len: usize| {
        let even = len.div_ceil(threads::count(work)).clamp(1, 512);
        even.next_multiple_of(strip_height::<T>())
    };
    let (memory, height) = (u.reshape((right.nrows(), depth)), share(right.nrows()));
    let on_right = right
        .row_strips(height)
        .zip(memory.chunks_mut(height * depth));
    let height = share(left.nrows());
    let mut on_left = left.row_strips(height).map(|(_, part)| part);
    // A part on the right takes much longer, so each is paired with one on the left while there are any.
    let mut on_right = on_right.fuse();
    let parts = core::iter::from_fn(|| match (on_left.next(), on_right.next()) {
        (None, None) => None,
        pair => Some(pair),
    });
    threads::for_each(work, parts, |(left, right)| {
        if let Some(part) = left {
            swap_cols_in_turn(part, pivots, threads::Direction::Forward);
        }
        if let Some(((_, mut part), memory)) = right {
            swap_cols_in_turn(part.reborrow(), pivots, threads::Direction::Forward);
            l.solve_in_strips(part.into_block(.., ..width), Sides::Rows, memory);
        }
    });
}
