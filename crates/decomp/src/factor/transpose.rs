//! Transposing a square matrix where it lies, by squares that are one register high.

use core_mat::simd::{Lanes, MAX_LANES};
use core_mat::{MatMut, MatRef, Scalar, dispatch, threads};

use crate::door::exchanges::pass_work;

/// The columns of the transpose of a square.
#[inline(always)]
fn transposed<T: Scalar, V: Lanes<T>>(square: MatRef<'_, T>) -> [V; MAX_LANES] {
    let mut cols = [V::zero(); MAX_LANES];
    for j in 0..V::LEN {
        cols[j] = V::load(square.col(j));
    }
    V::transposed(cols)
}

#[inline(always)]
fn store<T: Scalar, V: Lanes<T>>(mut square: MatMut<'_, T>, cols: [V; MAX_LANES]) {
    for j in 0..V::LEN {
        cols[j].store(square.col_mut(j));
    }
}

/// Transposes one square.
#[inline(always)]
pub(crate) fn transpose_square<T: Scalar, V: Lanes<T>>(square: MatMut<'_, T>) {
    let cols = transposed::<T, V>(square.view());
    store(square, cols);
}

/// Transposes `a`. A thread takes some columns from the diagonal down, with the rows that mirror them.
pub(crate) fn transpose<T: Scalar>(a: MatMut<'_, T>) {
    let (work, mut rest) = (pass_work::<T>(a.ncols()), Some(a));
    let pieces = core::iter::from_fn(|| {
        let a = rest.take().filter(|a| a.ncols() > 0)?;
        let side = a.ncols().min(2 * MAX_LANES);
        let (left, right) = a.split_cols(side);
        let (top, later) = right.split_rows(side);
        rest = Some(later);
        Some((left, top))
    });
    threads::for_each(
        work,
        pieces,
        |(left, top)| dispatch!(Scalar: piece(left: MatMut<'a, T>, top: MatMut<'a, T>)),
    );
}

#[inline(always)]
fn piece<T: Scalar, V: Lanes<T>>(left: MatMut<'_, T>, top: MatMut<'_, T>) {
    let (mut corner, below) = left.split_rows(top.nrows());
    exchange::<T, V>(below, top);
    while corner.ncols() >= V::LEN {
        let (left, right) = corner.split_cols(V::LEN);
        let ((square, below), (top, later)) = (left.split_rows(V::LEN), right.split_rows(V::LEN));
        transpose_square::<T, V>(square);
        exchange::<T, V>(below, top);
        corner = later;
    }
    for j in 0..corner.ncols() {
        for i in 0..j {
            (corner[(i, j)], corner[(j, i)]) = (corner[(j, i)], corner[(i, j)]);
        }
    }
}

/// Gives each of two matrices the transpose of the other. `a` has whole registers of columns, or no rows.
#[inline(always)]
fn exchange<T: Scalar, V: Lanes<T>>(mut a: MatMut<'_, T>, mut b: MatMut<'_, T>) {
    let ((m, n), square) = (a.shape(), |k: usize| k * V::LEN..(k + 1) * V::LEN);
    for i in 0..m / V::LEN {
        for j in 0..n / V::LEN {
            let (x, y) = (
                a.block_mut(square(i), square(j)),
                b.block_mut(square(j), square(i)),
            );
            let (of_x, of_y) = (transposed::<T, V>(x.view()), transposed::<T, V>(y.view()));
            store(x, of_y);
            store(y, of_x);
        }
    }
    for i in m / V::LEN * V::LEN..m {
        (0..n).for_each(|j| core::mem::swap(&mut a[(i, j)], &mut b[(j, i)]));
    }
}
