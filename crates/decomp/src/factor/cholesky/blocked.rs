//! Cholesky's factorization of a large matrix, a panel of columns at a time.
//!
//! ```text
//! [ A₁₁     ]   [ L₁₁     ] [ I                ] [ L₁₁ᵀ L₂₁ᵀ ]
//! [ A₂₁ A₂₂ ] = [ L₂₁  I  ] [   A₂₂ − L₂₁·L₂₁ᵀ ] [       I   ]
//! ```
//!
//! Threads share the rows of L₂₁ = A₂₁·L₁₁⁻ᵀ, which leaves it packed, and then the columns of the update.
//! One of them does the next diagonal block first, and factors it meanwhile.
//!
//! The benchmark's `cholesky-solve` rows from order 1000 pay for it.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, threads};

use crate::door::error::{Error, Result};
use crate::factor::load::load_lower;
use crate::factor::look_ahead::look_ahead;
use crate::factor::packed::{Packed, Right};
use crate::factor::tiles::{
    Padding, panel_width, strip_height, strip_width, widest_panel, with_padded,
};
use crate::factor::triangular::Triangular;
use crate::factor::triangular::tiled::Sides;

/// Factors `a` by way of a padded copy, or plainly if there is no room for one.
pub(super) fn in_cache<T: Scalar>(mut a: MatMut<'_, T>) -> Result {
    let n = a.ncols();
    let outcome = with_padded(Padding::of::<T>(n, n), |mut l| {
        super::banded::factor(l.reborrow(), n, Some(a.view()))?;
        (0..n).for_each(|j| a.col_mut(j)[j..].copy_from_slice(&l.col(j)[j..n]));
        Ok(())
    });
    outcome.unwrap_or_else(|| super::plain_lower(a))
}

/// Factors the upper triangle, if there is room for its transpose.
pub(super) fn by_transpose<T: Scalar>(mut a: MatMut<'_, T>) -> Option<Result> {
    let n = a.ncols();
    with_padded(Padding::of::<T>(n, n), |mut l| {
        load_lower(l.reborrow(), a.view().t(), false);
        super::factor_padded(l.reborrow(), n)?;
        for (first, mut strip) in a.reborrow().col_strips(16) {
            let u = l.view().block(first..first + strip.ncols(), ..n).t();
            strip.block_mut(..first, ..).copy_from(u.rows(..first));
            for j in 0..strip.ncols() {
                (first..=first + j).for_each(|i| strip[(i, j)] = u[(i, j)]);
            }
        }
        Ok(())
    })
}

/// Factors the lower triangle, plainly if there is no room for a panel.
pub(super) fn factor<T: Scalar>(mut a: MatMut<'_, T>) -> Result {
    let (n, widest) = (a.ncols(), widest_panel(a.ncols()));
    let (Some(mut packed), Some(mut triangle)) =
        (Packed::new(n, widest), Buffer::try_new(widest * widest))
    else {
        return super::plain_lower(a);
    };
    let factor_block = |mut block: MatMut<'_, T>, triangle: &mut [T], before: usize| {
        in_cache(block.reborrow()).map_err(|error| match error {
            Error::NotPositiveDefinite { order } => Error::NotPositiveDefinite {
                order: before + order,
            },
            error => error,
        })?;
        // Its rows are read for each strip below, so they are kept close together.
        let width = block.ncols();
        for j in 0..width {
            (j..width).for_each(|i| triangle[i * width + j] = block[(i, j)].conj());
        }
        Ok::<_, Error>(())
    };
    let (mut j, mut end) = (0, panel_width::<T>(n, 0));
    factor_block(a.block_mut(..end, ..end), &mut triangle, 0)?;
    while end < n {
        let (width, m, ahead) = (end - j, n - end, panel_width::<T>(n - end, end));
        let (below, rest) = a.block_mut(end.., j..).split_cols(width);

        let rows = MatRef::from_row_major(&triangle[..width * width], width, width);
        let (l, work) = (Triangular::lower(rows), threads::work([m, width, width]));
        let height = m
            .div_ceil(4 * threads::count(work))
            .next_multiple_of(strip_height::<T>());
        let parts = below
            .row_strips(height)
            .zip(packed.reshape((m, width)).chunks_mut(height * width));
        threads::for_each(work, parts, |((_, rows), memory)| {
            l.solve_in_strips(rows, Sides::Rows, memory)
        });

        let (first, later) = rest.split_cols(ahead);
        let (mut block, under) = first.split_rows(ahead);
        let later = later
            .col_strips(strip_width(m))
            .map(|(k, strip)| (ahead + k, ahead + k, strip.into_block(ahead + k.., ..)));
        let under = under
            .col_strips(strip_width(m))
            .map(|(k, strip)| (ahead, k, strip));
        look_ahead(
            threads::work([m, m, width / 2]),
            || {
                packed.update(block.reborrow(), 0, Right::Adjoint(0));
                factor_block(block, &mut triangle, end)
            },
            under.chain(later),
            |(top, left, strip)| packed.update(strip, top, Right::Adjoint(left)),
        )?;
        (j, end) = (end, end + ahead);
    }
    Ok(())
}
