//! The reduction to Hessenberg form for a matrix out of cache, a panel of columns at a time.
//!
//! A panel's reflectors are gathered as Q = I − U·Vᴴ, and with Y = A·U the rest of A is changed only once:
//!
//! ```text
//! Qᴴ·A·Q = A − Y·Vᴴ − V·W,     W = Uᴴ·A − (Uᴴ·Y)·Vᴴ
//! ```
//!
//! So four fifths of the flops are in matrix products. The others are in A·v, for which each column still reads
//! the rest of A. The rows above the panel are left out of that, as Quintana-Ortí and van de Geijn proposed.
//!
//! The benchmark's `general` suite pays for it.

use core_mat::kernels::{self, matrix_vector_add, multiply, multiply_add};
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Scalar};

use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::transform::Reflector;
use crate::tuning;

/// Reduces columns until the rest fit in cache, and returns how many.
pub(super) fn reduce<T: Scalar>(mut a: MatMut<'_, T>, taus: &mut [T::Real]) -> Result<usize> {
    let (n, width, mut k) = (a.ncols(), tuning::get().hessenberg_panel, 0);
    let is_large = |k: usize| {
        k + width + 2 < n && n * (n - k) * size_of::<T>() > tuning::get().fused_hessenberg_bytes
    };
    if !is_large(0) {
        return Ok(0);
    }
    let (tall, wide) = (matrix_len(n, 3 * width), matrix_len(2 * width, n));
    let mut memory = buffer(scratch::total(&[
        tall,
        matrix_len(n, width),
        wide,
        wide,
        vector_len(n),
    ]))?;
    while is_large(k) {
        let (above, below) = a.block_mut(.., k..).split_rows(k + 1);
        let mut scratch = memory.scratch();
        let mut panel = scratch.matrix(below.nrows(), 3 * width);
        let (mut cols, rest) = below.split_cols(width);
        factor(
            cols.reborrow(),
            rest.view(),
            &mut taus[k..k + width],
            panel.reborrow(),
            scratch.reborrow(),
        );
        update(above.into_block(.., 1..), rest, panel.view(), scratch);
        k += width;
    }
    Ok(k)
}

/// Reduces `cols`, and leaves Y, V and U side by side in `panel`. All start one row below the diagonal, so entry i
/// of a vector goes with column i + 1.
fn factor<T: Scalar>(
    mut cols: MatMut<'_, T>,
    rest: MatRef<'_, T>,
    taus: &mut [T::Real],
    mut panel: MatMut<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let (width, along, backwards) = (
        taus.len(),
        scratch.vector(taus.len()),
        scratch.vector(rest.ncols()),
    );
    let (mut y, mut v, mut u) = (panel.take_cols(width), panel.take_cols(width), panel);
    for i in 0..width {
        let ((y, new_y), (v, new_v), (u, new_u)) =
            (next(&mut y, i), next(&mut v, i), next(&mut u, i));
        let ((col, later), along) = (cols.block_mut(.., i..).split_first_col(), &mut along[..i]);
        // The column takes the reflectors so far, from the right and then from the left.
        (0..i).for_each(|l| along[l] = v[(i - 1, l)].conj());
        matrix_vector_add(col, -T::ONE, y, along);
        along.fill(T::ZERO);
        matrix_vector_add(along, T::ONE, u.adjoint(), col);
        matrix_vector_add(col, -T::ONE, v, along);

        let (h, beta) = Reflector::annihilate(&mut col[i..]);
        new_v[..i].fill(T::ZERO);
        new_v[i..].copy_from_slice(h.v());
        taus[i] = h.tau();
        col[i] = beta;

        // u = τ·(v − U·Vᴴv), and so y = τ·(A·v − Y·Vᴴv).
        along.fill(T::ZERO);
        matrix_vector_add(along, T::ONE, v.adjoint(), new_v);
        new_u.copy_from_slice(new_v);
        new_y.fill(T::ZERO);
        matrix_vector_add(new_y, T::ONE, later.view(), &new_v[i..width - 1]);
        if i % 2 == 0 {
            matrix_vector_add(new_y, T::ONE, rest, &new_v[width - 1..]);
        } else {
            // Every other pass starts on the columns that are still in cache.
            backwards
                .iter_mut()
                .zip(new_v.iter().rev())
                .for_each(|(to, &x)| *to = x);
            matrix_vector_add(new_y, T::ONE, rest.reverse_cols(), backwards);
        }
        for (new, old) in [(new_u, u), (new_y, y)] {
            matrix_vector_add(new, -T::ONE, old, along);
            kernels::scale(new, T::from_real(taus[i]));
        }
    }
}

/// The columns before `i`, and that one.
fn next<'a, T: Scalar>(a: &'a mut MatMut<'_, T>, i: usize) -> (MatRef<'a, T>, &'a mut [T]) {
    let (before, from) = a.reborrow().split_cols(i);
    (before.into_view(), from.into_col(0))
}

/// Applies a `panel` to the rows `above` it, and to the `rest` of the columns in its own rows.
fn update<T: Scalar>(
    above: MatMut<'_, T>,
    rest: MatMut<'_, T>,
    panel: MatRef<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let width = panel.ncols() / 3;
    let [y, v, u] = [0, 1, 2].map(|k| panel.cols(k * width..(k + 1) * width));
    let mut product = scratch.matrix(above.nrows(), width);
    multiply(product.reborrow(), above.view(), u);
    multiply_add(above, -T::ONE, product.view(), v.adjoint());

    let (mut both, mut small) = (
        scratch.matrix(2 * width, rest.ncols()),
        scratch.matrix(width, width),
    );
    let (mut across, mut w) = both.reborrow().split_rows(width);
    across.copy_from(v.rows(width - 1..).adjoint());
    multiply(small.reborrow(), u.adjoint(), y);
    multiply(w.reborrow(), u.adjoint(), rest.view());
    multiply_add(w, -T::ONE, small.view(), across.view());
    multiply_add(rest, -T::ONE, panel.cols(..2 * width), both.view());
}
