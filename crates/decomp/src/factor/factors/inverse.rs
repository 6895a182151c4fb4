//! A⁻¹ = Qᵀ·U⁻¹·D⁻¹·L⁻¹·P, by solving for the columns of the identity.
//!
//! Column j of L⁻¹ is zero above row j, and a symmetric inverse needs only its rows from j on. Skipping
//! those leaves ⁴⁄₃n³ flops after LU, and ⅔n³ for a symmetric matrix.

use core::ops::Range;

use core_mat::kernels::mirror_lower;
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Scalar};

use super::{Factors, Wanted};
use crate::door::exchanges::{pass_work, swap_cols_in_turn, swap_rows};
use crate::factor::short::is_short;
use crate::tuning;

impl<T: Scalar> Factors<'_, T> {
    /// X ← A⁻¹, with no checks.
    pub(crate) fn invert(&self, mut x: MatMut<'_, T>) {
        if is_short(self.order) {
            super::short::solve(self, Wanted::Inverse, x.reborrow());
            if self.is_symmetric {
                mirror_lower(x);
            }
            return;
        }
        #[cfg(feature = "alloc")]
        let is_done = super::strips::solve(self, Wanted::Inverse, x.reborrow());
        #[cfg(not(feature = "alloc"))]
        let is_done = false;
        if !is_done {
            let n = self.order;
            let width = tuning::get().inverse_strip * (1 + n / 600).min(4);
            let strips = x.reborrow().col_strips(width);
            threads::for_each(threads::work([n, n, n]), strips, |(j, x)| {
                self.columns(j, x)
            });
        }
        if self.is_symmetric {
            mirror_lower(x.reborrow());
        }
        if !self.col_swaps.is_empty() {
            swap_rows(x.reborrow(), self.col_swaps.iter().enumerate().rev());
        }
        let work = pass_work::<T>(self.row_swaps.len());
        let height = self.order.div_ceil(threads::count(work)).max(1);
        threads::for_each(work, x.row_strips(height), |(_, x)| {
            swap_cols_in_turn(x, self.row_swaps, Direction::Backward)
        });
    }

    /// Sets `x` to the columns of U⁻¹·D⁻¹·L⁻¹ from j on.
    pub(super) fn columns(&self, j: usize, mut x: MatMut<'_, T>) {
        let rows = self.wanted_rows(j..j + x.ncols());
        x.fill(T::ZERO);
        (0..x.ncols()).for_each(|k| x[(j + k, k)] = T::ONE);
        if let Some(l) = self.lower {
            l.part(j..self.order).solve(x.block_mut(j.., ..));
        }
        if let Some(d) = self.middle {
            (0..x.ncols()).for_each(|k| d.solve(j - usize::from(d.continues(j)), x.col_mut(k)));
        }
        if let Some(u) = self.upper {
            u.part(rows.clone()).solve(x.block_mut(rows, ..));
        }
    }

    /// The rows of these columns that U must be solved for.
    #[inline(always)]
    pub(super) fn wanted_rows(&self, cols: Range<usize>) -> Range<usize> {
        let first = if self.is_symmetric { cols.start } else { 0 };
        first..if self.lower.is_some() {
            self.order
        } else {
            cols.end
        }
    }
}
