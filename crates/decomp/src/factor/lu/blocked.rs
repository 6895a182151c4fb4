//! Elimination of a large matrix that is stored by rows, a panel of columns at a time.
//!
//! ```text
//! P·[ A₁₁ A₁₂ ] = [ L₁₁   ] [ U₁₁      U₁₂      ]
//!   [ A₂₁ A₂₂ ]   [ L₂₁ I ] [     A₂₂ − L₂₁·U₁₂ ]
//! ```
//!
//! A copy of the panel is factored in cache. Threads then take pieces of the later columns: to exchange their
//! rows, solve for their part of U₁₂, and update the rest. So a piece stays in one core's cache, and only the
//! panel goes to the others. Pieces of the earlier columns take only the exchanges. One thread does the next panel
//! first, and factors it meanwhile. As in [`tiled`], each column of a `MatMut` is a row of the matrix.
//!
//! The benchmark's `lu-solve` rows from order 600 pay for it.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::rows::padding;
use super::tiled;
use crate::door::exchanges::swap_cols_in_turn;
use crate::factor::load::load;
use crate::factor::look_ahead::look_ahead;
use crate::factor::packed::{Right, update_by};
use crate::factor::tiles::{WIDTH, panel_width, strip_height, widest_panel};
use crate::factor::triangular::Triangular;
use crate::factor::triangular::tiled::Sides;

/// The most columns in a piece. Its part of U₁₂ stays in the second-level cache.
const WIDEST_PIECE: usize = 192;

/// The memory that a factorization works in.
pub(super) struct Panels<T> {
    /// Copies of the panel in hand, and of the next.
    copies: [Buffer<T>; 2],
    /// U₁₂, in strips.
    u: Buffer<T>,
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
            u: Buffer::try_new(
                (n + 2 * strip_height::<T>()).checked_mul(widest.next_multiple_of(WIDTH))?,
            )?,
        })
    }

    /// Returns the column of the first pivot that is zero.
    pub fn factor(self, mut rows: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
        let (Self { copies, mut u }, (n, m)) = (self, rows.shape());
        let ([mut panel, mut next], steps) = (copies, pivots.len());
        let end_of = |j: usize| j + panel_width::<T>(steps - j, j);
        let (mut j, mut end) = (0, end_of(0));
        let mut first_zero =
            factor_panel(rows.block_mut(..end, ..), &mut pivots[..end], &mut panel);
        while j < steps {
            let (width, ahead) = (end - j, end_of(end) - end);
            let (done, later) = pivots[j..].split_at_mut(width);
            let l = padding::<T>(width, m - j)
                .view(&panel)
                .block(..width, ..m - j);
            let (earlier, rest) = rows.block_mut(.., j..).split_rows(j);
            let (mut first, rest) = rest.into_block(width.., ..).split_rows(ahead);
            let (height, depth) = (piece_width::<T>(n - end), width.next_multiple_of(WIDTH));
            let (own, others) = u.split_at_mut(ahead.next_multiple_of(strip_height::<T>()) * depth);
            let zero = look_ahead(
                threads::work([m - j, n - end, width]),
                || {
                    catch_up(first.reborrow(), l, done, own);
                    let rows = first.into_block(.., width..);
                    (ahead > 0).then(|| factor_panel(rows, &mut later[..ahead], &mut next))?
                },
                (rest.row_strips(height))
                    .zip(others.chunks_mut(height * depth).map(Some))
                    .chain(earlier.row_strips(WIDEST_PIECE).map(|piece| (piece, None))),
                |((_, piece), memory)| match memory {
                    Some(memory) => catch_up(piece, l, done, memory),
                    None => swap_cols_in_turn(piece, done, threads::Direction::Forward),
                },
            );
            first_zero = first_zero.or(zero.map(|k| end + k));
            done.iter_mut().for_each(|row| *row += j as u32);
            core::mem::swap(&mut panel, &mut next);
            (j, end) = (end, end + ahead);
        }
        first_zero
    }
}

/// The columns in each piece, of so many in all: whole strips, and enough pieces to share evenly.
fn piece_width<T: Scalar>(cols: usize) -> usize {
    (cols / 16)
        .clamp(1, WIDEST_PIECE)
        .next_multiple_of(strip_height::<T>())
}

/// Applies a factored `panel` to a piece of the columns after it. Their part of U is packed in `memory`.
fn catch_up<T: Scalar>(
    mut piece: MatMut<'_, T>,
    panel: MatRef<'_, T>,
    pivots: &[u32],
    memory: &mut [T],
) {
    if piece.nrows() == 0 {
        return;
    }
    let width = pivots.len();
    swap_cols_in_turn(piece.reborrow(), pivots, threads::Direction::Forward);
    let (u, rest) = piece.split_cols(width);
    let l = Triangular::lower(panel.cols(..width).t()).unit();
    l.solve_in_strips(u, Sides::Rows, memory);
    if rest.ncols() > 0 {
        update_by(
            memory,
            width,
            rest,
            0,
            Right::Given(panel.cols(width..).into()),
        );
    }
}
