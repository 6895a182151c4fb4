//! The first stage of tridiagonalization: from a full symmetric matrix to a band.
//!
//! It is the one-stage algorithm with blocks for numbers. A QR factorization clears a panel of
//! columns below the band, and the trailing matrix takes its reflectors from both sides:
//!
//! ```text
//! A ← A − V·Wᵀ − W·Vᵀ,     W = P − ½·V·(TᵀVᵀP),     P = A·V·T
//! ```

use core_mat::buffer::Buffer;
use core_mat::kernels::{
    mirror_lower, multiply, multiply_add, multiply_add_lower, multiply_symmetric,
};
use core_mat::scratch::matrix_len;
use core_mat::{MatMut, MatRef, Real, threads};

use crate::band::{Band, Window};
use crate::error::Result;
use crate::look_ahead::{look_ahead, strip_width};
use crate::memory::buffer;
use crate::reflect::block::BlockReflector;

/// Reduces the lower triangle of `a`, leaving the reflectors in its columns.
pub(super) fn reduce<T: Real>(a: MatMut<'_, T>, width: usize, tau: &mut [T]) -> Result<Band<T>> {
    let n = a.ncols();
    let mut band = Band::zeros(n, width, width)?;
    let mut memory = buffer(matrix_len(n, 2 * width) + matrix_len(2 * width, n))?;
    let mut window = band.window();
    let (panel, rest) = a.split_cols(width);
    let mut reflectors = clear_panel(0, panel, tau, &mut window);
    let mut trailing = rest.into_block(width.., ..);

    while let Some(q) = reflectors {
        let (m, count) = q.v.shape();
        // The update is [V W]·[Wᵀ; Vᵀ].
        let mut scratch = memory.scratch();
        let (mut vw, mut wv) = (scratch.matrix(m, 2 * count), scratch.matrix(2 * count, m));
        vw.block_mut(.., ..count).copy_from(q.v);
        find_w(vw.block_mut(.., count..), trailing.view(), &q);
        let vw = vw.view();
        wv.block_mut(..count, ..).copy_from(vw.cols(count..).t());
        wv.block_mut(count.., ..).copy_from(q.v.t());

        let update = |j: usize, a: MatMut<'_, T>| {
            let wv = wv.view().cols(j..j + a.ncols());
            multiply_add_lower(a.into_block(j.., ..), -T::ONE, vw.rows(j..), wv);
        };
        let (mut panel, mut rest) = trailing.split_cols(count);
        let ahead = || {
            update(0, panel.reborrow());
            clear_panel(
                n - m,
                panel,
                tau.get_mut(n - m..).unwrap_or_default(),
                &mut window,
            )
        };
        let strips = rest.reborrow().col_strips(strip_width(m, width));
        reflectors = look_ahead(threads::work([m, m, count]), ahead, strips, |(j, a)| {
            update(count + j, a)
        });
        trailing = rest.into_block(count.., ..);
    }
    Ok(band)
}

/// Moves the panel at row and column `k` into the band. Returns the reflectors that cleared
/// the part below its diagonal block, if there is one.
fn clear_panel<'a, T: Real>(
    k: usize,
    panel: MatMut<'a, T>,
    tau: &mut [T],
    band: &mut Window<'_, T>,
) -> Option<BlockReflector<'a, T>> {
    let end = k + panel.ncols();
    let (diagonal, below) = panel.split_rows(end - k);
    let mut block = band.block(k..end, k..end);
    block.copy_from(diagonal.view());
    mirror_lower(block);
    let count = below.nrows().min(end - k);
    (count > 0).then(|| {
        BlockReflector::of_panel(
            below,
            &mut tau[..count],
            band.block(end..end + count, k..end),
        )
    })
}

/// W ← P − ½·V·(TᵀVᵀP), with P = A·V·T.
fn find_w<T: Real>(mut w: MatMut<'_, T>, a: MatRef<'_, T>, q: &BlockReflector<'_, T>) {
    let (m, k) = q.v.shape();
    let mut memory = Buffer::new(matrix_len(m, k) + matrix_len(k, k));
    let mut scratch = memory.scratch();
    let (mut vt, mut middle) = (scratch.matrix(m, k), scratch.matrix(k, k));
    multiply(vt.reborrow(), q.v, q.t());
    multiply_symmetric(w.reborrow(), a, vt.view());
    multiply(middle.reborrow(), vt.view().t(), w.view());
    multiply_add(w, -T::HALF, q.v, middle.view());
}
