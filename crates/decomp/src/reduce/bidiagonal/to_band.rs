//! The first stage of bidiagonalization: from a full matrix to an upper band.
//!
//! It is the one-stage algorithm with blocks for numbers. A QR factorization clears a panel of
//! columns, another clears a panel of rows, and the trailing matrix takes both in one product:
//!
//! ```text
//! A ← A − U·Y − X·Vᵀ,     Y = Tᵀ·Uᵀ·A,     X = (A − U·Y)·V·T′
//! ```
//!
//! The task that updates the next panel goes straight on to factor it.

use alloc::vec::Vec;

use core_mat::kernels::{multiply, multiply_add};
use core_mat::scratch::matrix_len;
use core_mat::{MatMut, MatRef, Real, threads};

use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::factor::look_ahead::{look_ahead, strip_width};
use crate::factor::pass::{self, Outline};
use crate::factor::qr::factor_panel;
use crate::reduce::band::{Band, Kind};
use crate::transform::block::BlockReflector;

/// Reduces `a`, leaving the left reflectors in its columns and the right ones in its rows.
pub(super) fn reduce<T: Real>(
    a: MatMut<'_, T>,
    width: usize,
    tau_q: &mut [T],
    tau_p: &mut [T],
) -> Result<Band<T>> {
    let (m, n) = a.shape();
    let mut band = Band::zeros(Kind::Upper, n, width)?;
    let mut memory =
        buffer(matrix_len(m, 2 * width) + matrix_len(2 * width, n) + matrix_len(n, width))?;
    let (panel, mut trailing) = a.split_cols(width);
    let mut left = factor_panel(panel, &mut tau_q[..width], band.squares(0).0)?;

    for k in (width..n).step_by(width) {
        let (rows, cols) = trailing.shape();
        let next = width.min(cols);
        // The update is [U X]·[Y; Vᵀ], on the rows below the panel of rows.
        let mut scratch = memory.scratch();
        let (mut ux, mut yv) = (
            scratch.matrix(rows - width, width + next),
            scratch.matrix(width + next, cols),
        );
        let (mut y, mut v_transposed) = yv.reborrow().split_rows(width);
        left.coefficients(y.reborrow(), trailing.view())?;

        // The panel of rows takes its update now.
        let (mut top, below) = trailing.split_rows(width);
        multiply_add(top.reborrow(), -T::ONE, left.v.rows(..width), y.view());
        let (tau, l) = (&mut tau_p[k - width..][..next], band.squares(k - width).1);
        let right = factor_rows(top, scratch.matrix(cols, width), tau, l)?;
        v_transposed.copy_from(right.v.t());

        ux.block_mut(.., ..width).copy_from(left.v.rows(width..));
        find_x(ux.reborrow(), below.view(), yv.view(), right.t())?;

        let (ux, yv) = (ux.view(), yv.view());
        let update = |j: usize, a: MatMut<'_, T>| {
            let yv = yv.cols(j..j + a.ncols());
            multiply_add(a, -T::ONE, ux, yv);
        };
        let mut panel;
        (panel, trailing) = below.split_cols(next);
        let ahead = || {
            update(0, panel.reborrow());
            factor_panel(panel, &mut tau_q[k..k + next], band.squares(k).0)
        };
        let strips = trailing.reborrow().col_strips(strip_width(cols, width));
        left = look_ahead(
            threads::work([rows, cols, 2 * width]),
            ahead,
            strips,
            |(j, a)| update(next + j, a),
        )?;
    }
    Ok(band)
}

/// Factors a panel of `rows` as the columns of `panel`, and stores the reflectors in those rows too.
fn factor_rows<'a, T: Real>(
    rows: MatMut<'_, T>,
    mut panel: MatMut<'a, T>,
    tau: &mut [T],
    r: MatMut<'_, T>,
) -> Result<BlockReflector<'a, T>> {
    panel.copy_from(rows.view().t());
    let right = factor_panel(panel, tau, r)?;
    rows.into_block(..tau.len(), ..).copy_from(right.v.t());
    Ok(right)
}

/// Completes [U X] with X = (A − U·Y)·V·T′, given [Y; Vᵀ].
///
/// It is found as Xᵀ, so that A is the operand that streams past the registers and is never
/// packed, and by parts of A's columns, so that each thread reads those that it has just written.
fn find_x<T: Real>(
    ux: MatMut<'_, T>,
    a: MatRef<'_, T>,
    yv: MatRef<'_, T>,
    t: MatRef<'_, T>,
) -> Result {
    let ((m, n), k) = (a.shape(), t.ncols());
    let width = ux.ncols() - k;
    let ((u, x), y, v_transposed) = (ux.split_cols(width), yv.rows(..width), yv.rows(width..));
    let mut memory = buffer(matrix_len(k, m) + matrix_len(k, width))?;
    let mut scratch = memory.scratch();
    let (mut product, mut vy) = (scratch.matrix(k, m), scratch.matrix(k, width));
    let parts: Vec<_> =
        pass::cut(0..n, pass::parts(4 * m * n, n / 2), Outline::Rectangle).collect();
    pass::sum_of_parts(
        product.reborrow(),
        &parts,
        threads::work([m, n, k]),
        &|cols, sum| {
            multiply_add(
                sum,
                T::ONE,
                v_transposed.cols(cols.clone()),
                a.cols(cols).t(),
            );
        },
    )?;
    multiply(vy.reborrow(), v_transposed, y.t());
    multiply_add(product.reborrow(), -T::ONE, vy.view(), u.view().t());
    multiply(x, product.view().t(), t);
    Ok(())
}
