//! Cholesky's factorization of a large matrix, a panel of columns at a time.
//!
//! ```text
//! [ A₁₁     ]   [ L₁₁     ] [ I                ] [ L₁₁ᵀ L₂₁ᵀ ]
//! [ A₂₁ A₂₂ ] = [ L₂₁  I  ] [   A₂₂ − L₂₁·L₂₁ᵀ ] [       I   ]
//! ```
//!
//! Threads share the rows of L₂₁ = A₂₁·L₁₁⁻ᵀ, which leaves it packed, and then the columns of the update.
//! One of them does the next diagonal block first, and factors it meanwhile.

use core_mat::buffer::Buffer;
use core_mat::{MatMut, Real, threads};

use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::factor::load::load_lower;
use crate::factor::look_ahead::look_ahead;
use crate::factor::tiles::{
    Packed, Right, panel_width, strip_height, strip_width, widest_panel, with_padded,
};
use crate::factor::triangular::Triangular;
use crate::factor::triangular::tiled::{Equations, Sides};

/// Factors one triangle of `a` by way of a padded copy, or plainly if there is no room for one.
pub(super) fn by_copy<T: Real>(mut a: MatMut<'_, T>, triangle: Triangle) -> Result {
    let n = a.ncols();
    let outcome = with_padded((n, n), |mut copy| {
        let outcome = if triangle == Triangle::Upper {
            load_lower(copy.reborrow(), a.view().t(), None);
            super::factor_padded(copy.reborrow(), n)
        } else {
            super::tiled::factor(copy.reborrow(), n, Some(a.view()))
        };
        let l = copy.view().block(..n, ..n);
        outcome?;
        for j in 0..n {
            match triangle {
                Triangle::Upper => (0..=j).for_each(|i| a[(i, j)] = l[(j, i)]),
                _ => a.col_mut(j)[j..].copy_from_slice(&l.col(j)[j..]),
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|| super::plain_triangle(a, triangle))
}

pub(super) fn factor<T: Real>(mut a: MatMut<'_, T>) -> Result {
    let (n, widest) = (a.ncols(), widest_panel(a.ncols()));
    let (Some(mut packed), Some(mut triangle)) = (
        Packed::new(n, widest),
        Buffer::try_new(Equations::<T>::len(widest)),
    ) else {
        return super::plain_triangle(a, Triangle::Lower);
    };
    let factor_block = |mut block: MatMut<'_, T>, triangle: &mut [T], before: usize| {
        by_copy(block.reborrow(), Triangle::Lower).map_err(|error| match error {
            Error::NotPositiveDefinite { order } => Error::NotPositiveDefinite {
                order: before + order,
            },
            error => error,
        })?;
        Equations::pack(Triangular::lower(block.view()), triangle);
        Ok::<_, Error>(())
    };
    let (mut j, mut end) = (0, panel_width(n, 0));
    factor_block(a.block_mut(..end, ..end), &mut triangle, 0)?;
    while end < n {
        let (width, m, ahead) = (end - j, n - end, panel_width(n - end, end));
        let (below, rest) = a.block_mut(end.., j..).split_cols(width);

        let (equations, work) = (
            Equations::packed(&triangle, width),
            threads::work([m, width, width]),
        );
        let height = m
            .div_ceil(4 * threads::count(work))
            .next_multiple_of(strip_height::<T>());
        let parts = below
            .row_strips(height)
            .zip(packed.reshape((m, width)).chunks_mut(height * width));
        threads::for_each(work, parts, |((_, rows), memory)| {
            equations.solve(rows, Sides::Rows, memory)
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
                packed.update(block.reborrow(), 0, Right::Transpose(0));
                factor_block(block, &mut triangle, end)
            },
            under.chain(later),
            |(top, left, strip)| packed.update(strip, top, Right::Transpose(left)),
        )?;
        (j, end) = (end, end + ahead);
    }
    Ok(())
}
