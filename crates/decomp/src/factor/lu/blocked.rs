//! Elimination of a large matrix, a panel of columns at a time.
//!
//! A panel is factored in cache and packed. Threads then take strips of the later columns: they exchange
//! the rows, solve for the panel's rows of U, and subtract L·U from the rest. One thread does that to
//! the next panel first and factors it meanwhile. The columns of L take their exchanges at the end.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::tiled;
use crate::factor::exchanges::swap_rows;
use crate::factor::look_ahead::look_ahead;
use crate::factor::tiles::{Packed, Right, panel_width, strip_width, widest_panel, with_padded};
use crate::factor::triangular::Triangular;
use crate::factor::triangular::tiled::{Equations, Sides};

/// Factors `a` by way of a padded copy, or plainly if there is no room for one.
pub(super) fn in_cache<T: Scalar>(mut a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
    let (m, n) = a.shape();
    let outcome = with_padded((m, n), |mut copy| {
        let (first_zero, _) = tiled::factor(copy.reborrow(), m, pivots, Some(a.view()));
        a.copy_from(copy.view().block(..m, ..n));
        first_zero
    });
    outcome.unwrap_or_else(|| super::plain(a, pivots))
}

/// A factored panel, packed for the update of the columns after it.
struct Panel<T> {
    triangle: Buffer<T>,
    below: Packed<T>,
}

impl<T: Scalar> Panel<T> {
    fn new(rows: usize, width: usize) -> Option<Self> {
        Some(Self {
            triangle: Buffer::try_new(Equations::<T>::len(width))?,
            below: Packed::new(rows, width)?,
        })
    }

    fn factor(&mut self, mut a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
        let (first_zero, width) = (in_cache(a.reborrow(), pivots), pivots.len());
        Equations::pack(
            Triangular::lower(a.view().rows(..width)).unit(),
            &mut self.triangle,
        );
        self.below.pack(a.view().rows(width..));
        first_zero
    }

    fn apply(&self, l: MatRef<'_, T>, pivots: &[u32], mut strip: MatMut<'_, T>) {
        swap_rows(strip.reborrow(), pivots.iter().enumerate());
        let (mut u, rest) = strip.split_rows(pivots.len());
        if !Equations::packed(&self.triangle, pivots.len()).try_solve(u.reborrow(), Sides::Columns)
        {
            Triangular::lower(l.rows(..pivots.len()))
                .unit()
                .substitute(u.reborrow());
        }
        self.below.update(rest, 0, Right::Given(u.view()));
    }
}

/// Returns the column of the first pivot that is zero.
pub(super) fn factor<T: Scalar>(mut a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
    let ((m, n), steps) = (a.shape(), pivots.len());
    let width_at = |j: usize| panel_width(steps - j, j);
    let widest = widest_panel(steps);
    let (Some(mut panel), Some(mut next)) = (Panel::new(m, widest), Panel::new(m, widest)) else {
        return super::plain(a, pivots);
    };
    let (mut j, mut end) = (0, width_at(0));
    let mut first_zero = panel.factor(a.block_mut(.., ..end), &mut pivots[..end]);
    while j < steps && end < n {
        let (width, ahead) = (end - j, width_at(end));
        let (done, later) = pivots[j..].split_at_mut(width);
        let (l, rest) = a.block_mut(j.., j..).split_cols(width);
        let (l, (mut first, rest)) = (l.view(), rest.split_cols(ahead));
        let zero = look_ahead(
            threads::work([m - j, n - end, width]),
            || {
                (ahead > 0).then_some(())?;
                panel.apply(l, done, first.reborrow());
                next.factor(first.into_block(width.., ..), &mut later[..ahead])
            },
            rest.col_strips(strip_width(n - end)),
            |(_, strip)| panel.apply(l, done, strip),
        );
        first_zero = first_zero.or(zero.map(|k| end + k));
        core::mem::swap(&mut panel, &mut next);
        (j, end) = (end, end + ahead);
    }

    // Each panel's pivots count from its own first row.
    let panels = || {
        core::iter::successors(Some(0..width_at(0)), |cols| {
            (cols.end < steps).then(|| cols.end..cols.end + width_at(cols.end))
        })
    };
    for cols in panels() {
        pivots[cols.clone()]
            .iter_mut()
            .for_each(|row| *row += cols.start as u32);
    }
    let (pivots, work) = (&*pivots, threads::work([m, steps, threads::PASS]));
    let strips = panels().map(|cols| (cols.end, a.take_cols(cols.len())));
    threads::for_each(work, strips, |(end, l)| {
        swap_rows(l, (end..steps).zip(&pivots[end..]))
    });
    first_zero
}
