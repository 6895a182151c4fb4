//! The first stage of bidiagonalization: from a full matrix to an upper band.
//!
//! It is the one-stage algorithm with blocks for numbers. A QR factorization clears a panel of
//! columns, another clears a panel of rows, and the trailing matrix takes each in two products:
//!
//! ```text
//! A ← A − U·Y,     Y = Tᴴ·Uᴴ·A;        A ← A − X·Vᴴ,     X = A·V·T′
//! ```
//!
//! In either update, the task that has the next panel goes straight on to factor it. So no thread waits
//! for a panel.
//!
//! The benchmark's `large` suite pays for it.

use alloc::vec::Vec;

use core_mat::kernels::{multiply, multiply_add};
use core_mat::scratch::matrix_len;
use core_mat::{MatMut, MatRef, Scalar, threads};

use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::factor::look_ahead::{look_ahead, strip_width};
use crate::factor::packed::{Packed, Right};
use crate::factor::pass::{self, Outline};
use crate::factor::qr::factor_panel;
use crate::reduce::band::{Band, Kind};
use crate::transform::block::BlockReflector;

/// Reduces `a`, leaving the left reflectors in its columns and the right ones in its rows.
pub(super) fn reduce<T: Scalar>(
    a: MatMut<'_, T>,
    width: usize,
    tau_q: &mut [T::Real],
    tau_p: &mut [T::Real],
) -> Result<Band<T>> {
    let n = a.ncols();
    let mut band = Band::zeros(Kind::Upper, n, width)?;
    let mut memory = buffer(matrix_len(width, n) + matrix_len(n, width))?;
    let (panel, mut trailing) = a.split_cols(width);
    let mut left = factor_panel(panel, &mut tau_q[..width], band.squares(0).0)?;

    for k in (width..n).step_by(width) {
        let (rows, cols) = trailing.shape();
        let next = width.min(cols);
        let (mut scratch, work) = (memory.scratch(), threads::work([rows, cols, width]));
        let mut y = scratch.matrix(width, cols);
        left.coefficients(y.reborrow(), trailing.view())?;

        let (mut top, mut below) = trailing.split_rows(width);
        let (tau, l) = (&mut tau_p[k - width..][..next], band.squares(k - width).1);
        let (store, y) = (scratch.matrix(cols, width), y.view());
        let ahead = || {
            multiply_add(top.reborrow(), -T::ONE, left.v.rows(..width), y);
            factor_rows(top, store, tau, l)
        };
        let strips = below.reborrow().col_strips(strip_width(cols, width));
        let u = Packed::of([left.v.rows(width..).into()])?;
        let right = look_ahead(work, ahead, strips, |(j, a)| {
            u.update(a, 0, Right::Given(y.cols(j..).into()))
        })?;
        drop(u);

        let x = find_x(below.view(), &right)?;
        let update =
            |j: usize, a: MatMut<'_, T>| x.update(a, 0, Right::Given(right.v.rows(j..).adjoint()));
        let mut panel;
        (panel, trailing) = below.split_cols(next);
        let ahead = || {
            update(0, panel.reborrow());
            factor_panel(panel, &mut tau_q[k..k + next], band.squares(k).0)
        };
        let strips = trailing.reborrow().col_strips(strip_width(cols, width));
        left = look_ahead(work, ahead, strips, |(j, a)| update(next + j, a))?;
    }
    Ok(band)
}

/// Factors a panel of `rows` as the columns of `panel`, and stores the reflectors in those rows too.
fn factor_rows<'a, T: Scalar>(
    rows: MatMut<'_, T>,
    mut panel: MatMut<'a, T>,
    tau: &mut [T::Real],
    r: MatMut<'_, T>,
) -> Result<BlockReflector<'a, T>> {
    panel.copy_from(rows.view().adjoint());
    let right = factor_panel(panel, tau, r)?;
    rows.into_block(..tau.len(), ..).copy_from(right.v.t());
    Ok(right)
}

/// X = A·V·T′.
///
/// It is found as Xᴴ, so that A is the operand that streams past the registers and is never
/// packed, and by parts of A's columns, so that each thread reads those that it has just written.
fn find_x<T: Scalar>(a: MatRef<'_, T>, right: &BlockReflector<'_, T>) -> Result<Packed<T>> {
    let ((m, n), k) = (a.shape(), right.v.ncols());
    let mut memory = buffer(matrix_len(k, m))?;
    let mut product = memory.matrix(k, m);
    let parts: Vec<_> =
        pass::cut(0..n, pass::parts(4 * m * n, n / 8), Outline::Rectangle).collect();
    pass::sum_of_parts(
        product.reborrow(),
        &parts,
        threads::work([m, n, k]),
        &|cols, sum| {
            multiply_add(
                sum,
                T::ONE,
                right.v.rows(cols.clone()).adjoint(),
                a.cols(cols).adjoint(),
            );
        },
    )?;
    let mut memory = buffer(matrix_len(k, m))?;
    let mut x_adjoint = memory.matrix(k, m);
    multiply(x_adjoint.reborrow(), right.t().adjoint(), product.view());
    Packed::of([x_adjoint.view().adjoint()])
}
