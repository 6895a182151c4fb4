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

use core_mat::buffer::Buffer;
use core_mat::kernels::{multiply, multiply_add};
use core_mat::scratch::matrix_len;
use core_mat::{MatMut, MatRef, Real, threads};

use crate::band::Band;
use crate::error::Result;
use crate::look_ahead::{look_ahead, strip_width};
use crate::memory::buffer;
use crate::reflect::block::BlockReflector;

/// Reduces `a`, leaving the left reflectors in its columns and the right ones in its rows.
pub(super) fn reduce<T: Real>(
    a: MatMut<'_, T>,
    width: usize,
    tau_q: &mut [T],
    tau_p: &mut [T],
) -> Result<Band<T>> {
    let (m, n) = a.shape();
    let mut band = Band::zeros(n, width, 2 * width)?;
    let mut memory = buffer(matrix_len(m, 2 * width) + matrix_len(2 * width, n))?;
    let mut window = band.window();
    let (panel, mut trailing) = a.split_cols(width);
    let mut left =
        BlockReflector::of_panel(panel, &mut tau_q[..width], window.block(0..width, 0..width));

    for k in (width..n).step_by(width) {
        let (rows, cols) = trailing.shape();
        let next = width.min(cols);
        let mut scratch = memory.scratch();
        // The update is [U X]·[Y; Vᵀ], on the rows below the panel of rows.
        let (mut ux, mut yv) = (
            scratch.matrix(rows - width, width + next),
            scratch.matrix(width + next, cols),
        );
        let (mut y, mut v_transposed) = yv.reborrow().split_rows(width);
        let (mut u, x) = ux.reborrow().split_cols(width);
        left.coefficients(y.reborrow(), trailing.view());
        u.copy_from(left.v.rows(width..));

        let (mut top, below) = trailing.split_rows(width);
        multiply_add(top.reborrow(), -T::ONE, left.v.rows(..width), y.view());
        let mut panel_memory = Buffer::for_matrix(cols, width);
        let mut panel = panel_memory.matrix(cols, width);
        panel.copy_from(top.view().t());
        let right = clear_rows(
            panel,
            &mut tau_p[k - width..][..next],
            window.block(k - width..k, k..k + next),
        );
        v_transposed.copy_from(right.v.t());
        top.block_mut(..next, ..).copy_from(v_transposed.view());
        right_coefficients(x, below.view(), u.view(), y.view(), &right);

        let (ux, yv) = (ux.view(), yv.view());
        let update = |j: usize, a: MatMut<'_, T>| {
            let yv = yv.cols(j..j + a.ncols());
            multiply_add(a, -T::ONE, ux, yv);
        };
        let mut panel;
        (panel, trailing) = below.split_cols(next);
        let (tau, r) = (
            &mut tau_q[k..k + next],
            window.block(k..k + next, k..k + next),
        );
        let ahead = || {
            update(0, panel.reborrow());
            BlockReflector::of_panel(panel, tau, r)
        };
        let strips = trailing.reborrow().col_strips(strip_width(cols, width));
        left = look_ahead(
            threads::work([rows, cols, 2 * width]),
            ahead,
            strips,
            |(j, a)| update(next + j, a),
        );
    }
    Ok(band)
}

/// Factors a transposed panel of rows, and writes what is left of those rows to `l`.
fn clear_rows<'a, T: Real>(
    panel: MatMut<'a, T>,
    tau: &mut [T],
    mut l: MatMut<'_, T>,
) -> BlockReflector<'a, T> {
    let mut memory = Buffer::for_matrix(l.ncols(), l.nrows());
    let mut r = memory.matrix(l.ncols(), l.nrows());
    let reflectors = BlockReflector::of_panel(panel, tau, r.reborrow());
    l.copy_from(r.view().t());
    reflectors
}

/// X ← (A − U·Y)·V·T′.
fn right_coefficients<T: Real>(
    mut x: MatMut<'_, T>,
    a: MatRef<'_, T>,
    u: MatRef<'_, T>,
    y: MatRef<'_, T>,
    right: &BlockReflector<'_, T>,
) {
    let (n, k) = right.v.shape();
    let mut memory = Buffer::new(matrix_len(n, k) + matrix_len(y.nrows(), k));
    let mut scratch = memory.scratch();
    let (mut vt, mut yvt) = (scratch.matrix(n, k), scratch.matrix(y.nrows(), k));
    multiply(vt.reborrow(), right.v, right.t());
    multiply(yvt.reborrow(), y, vt.view());
    multiply(x.reborrow(), a, vt.view());
    multiply_add(x, -T::ONE, u, yvt.view());
}
