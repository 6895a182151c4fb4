//! The first stage of tridiagonalization: from a full symmetric matrix to a band.
//!
//! It is the one-stage algorithm with blocks for numbers. A QR factorization clears a panel of
//! columns below the band, and the trailing matrix takes its reflectors from both sides:
//!
//! ```text
//! A ← A − V·Wᴴ − W·Vᴴ,     W = P − ½·V·(TᴴVᴴP),     P = A·V·T
//! ```
//!
//! The benchmark's `large` suite pays for it.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::kernels::{mirror_lower, multiply, multiply_add};
use core_mat::scratch::matrix_len;
use core_mat::{MatMut, MatRef, Real, Scalar, threads};

use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, matrix_buffer};
use crate::factor::look_ahead::{look_ahead, strip_width};
use crate::factor::packed::{Packed, Right};
use crate::factor::pass::{self, Outline};
use crate::factor::qr::factor_panel;
use crate::reduce::band::{Band, Kind};
use crate::transform::block::BlockReflector;
use crate::tuning;

/// Reduces the lower triangle of `a`, leaving the reflectors in its columns.
pub(super) fn reduce<T: Scalar>(
    a: MatMut<'_, T>,
    width: usize,
    tau: &mut [T::Real],
) -> Result<Band<T>> {
    let n = a.ncols();
    let mut band = Band::zeros(Kind::Symmetric, n, width)?;
    let mut memory = buffer(matrix_len(2 * width, n))?;
    let (panel, rest) = a.split_cols(width);
    let mut reflectors = clear_panel(panel, tau, band.squares(0))?;
    let mut trailing = rest.into_block(width.., ..);

    while let Some(q) = reflectors {
        let (m, count) = q.v.shape();
        // The update is [V W]·[Wᴴ; Vᴴ].
        let mut wv = memory.matrix(2 * count, m);
        let (mut w_adjoint, mut v_adjoint) = wv.reborrow().split_rows(count);
        v_adjoint.copy_from(q.v.adjoint());
        find_w(w_adjoint.reborrow(), trailing.view(), v_adjoint.view(), &q)?;
        let vw = Packed::of([q.v.into(), w_adjoint.view().adjoint()])?;

        let update = |j: usize, a: MatMut<'_, T>| {
            vw.update(
                a.into_block(j.., ..),
                j,
                Right::Lower(wv.view().cols(j..).into()),
            )
        };
        let (mut panel, mut rest) = trailing.split_cols(count);
        let ahead = || {
            update(0, panel.reborrow());
            clear_panel(
                panel,
                tau.get_mut(n - m..).unwrap_or_default(),
                band.squares(n - m),
            )
        };
        let strips = rest.reborrow().col_strips(strip_width(m, width));
        reflectors = look_ahead(threads::work([m, m, count]), ahead, strips, |(j, a)| {
            update(count + j, a)
        })?;
        trailing = rest.into_block(count.., ..);
    }
    Ok(band)
}

/// Moves a panel into its two squares of the band. Returns the reflectors that cleared the part
/// below its diagonal block, if there is one.
fn clear_panel<'a, T: Scalar>(
    panel: MatMut<'a, T>,
    tau: &mut [T::Real],
    (mut d, b): (MatMut<'_, T>, MatMut<'_, T>),
) -> Result<Option<BlockReflector<'a, T>>> {
    let (diagonal, below) = panel.split_rows(d.nrows());
    d.copy_from(diagonal.view());
    mirror_lower(d);
    (b.nrows() > 0)
        .then(|| factor_panel(below, &mut tau[..b.nrows()], b))
        .transpose()
}

/// Wᴴ ← Pᴴ − ½·(Pᴴ·V·T)·Vᴴ, with Pᴴ = Tᴴ·Vᴴ·A.
///
/// In this transposed form A is the operand that streams past the registers, and is never packed.
fn find_w<T: Scalar>(
    mut w_adjoint: MatMut<'_, T>,
    a: MatRef<'_, T>,
    v_adjoint: MatRef<'_, T>,
    q: &BlockReflector<'_, T>,
) -> Result {
    let (k, m) = v_adjoint.shape();
    let mut memory = buffer(matrix_len(k, m) + 2 * matrix_len(k, k))?;
    let mut scratch = memory.scratch();
    let (mut product, mut pv, mut pvt) = (
        scratch.matrix(k, m),
        scratch.matrix(k, k),
        scratch.matrix(k, k),
    );
    let parts: Vec<_> =
        pass::cut(0..m, pass::parts(2 * m * m, m / 2), Outline::LowerTriangle).collect();
    let add =
        |part: usize, sum: MatMut<'_, T>| add_part(sum, v_adjoint, a, parts[part].clone()).ok();
    let work = threads::work([m, m, k]);
    threads::sum_of_parts(product.reborrow(), parts.len(), work, &add).ok_or(Error::OutOfMemory)?;
    multiply(w_adjoint.reborrow(), q.t().adjoint(), product.view());
    multiply(pv.reborrow(), w_adjoint.view(), q.v);
    multiply(pvt.reborrow(), pv.view(), q.t());
    multiply_add(
        w_adjoint,
        T::from_real(-T::Real::HALF),
        pvt.view(),
        v_adjoint,
    );
    Ok(())
}

/// Adds to `sum` the part of Vᴴ·A that these columns of the lower triangle give: once as they
/// stand and once mirrored, a strip at a time so that the second use finds them in cache.
fn add_part<T: Scalar>(
    mut sum: MatMut<'_, T>,
    v_adjoint: MatRef<'_, T>,
    a: MatRef<'_, T>,
    cols: Range<usize>,
) -> Result {
    let width = tuning::get().streamed_cols;
    let mut memory = matrix_buffer(width, width)?;
    for start in cols.clone().step_by(width) {
        let end = cols.end.min(start + width);
        let (mut diagonal, below) = (
            memory.matrix(end - start, end - start),
            a.block(end.., start..end),
        );
        diagonal.copy_from(a.block(start..end, start..end));
        mirror_lower(diagonal.reborrow());
        multiply_add(
            sum.block_mut(.., start..end),
            T::ONE,
            v_adjoint.cols(start..end),
            diagonal.view(),
        );
        multiply_add(
            sum.block_mut(.., start..end),
            T::ONE,
            v_adjoint.cols(end..),
            below,
        );
        multiply_add(
            sum.block_mut(.., end..),
            T::ONE,
            v_adjoint.cols(start..end),
            below.adjoint(),
        );
    }
    Ok(())
}
