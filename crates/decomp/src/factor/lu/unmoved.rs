//! The plain elimination of a small matrix, with [its rows left where they are](crate::factor::unmoved).

use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use crate::factor::search::{reciprocal_of, sizes_of};
use crate::factor::unmoved::{MOST_ROWS, Rows, load, subtract, with_registers};

/// Factors the padded `a` of `m` rows, and returns the column of the first pivot that is zero.
pub(super) fn factor<T: Scalar>(a: MatMut<'_, T>, m: usize, pivots: &mut [u32]) -> Option<usize> {
    #[inline(always)]
    fn run<T: Scalar, V: Lanes<T>>(
        mut a: MatMut<'_, T>,
        m: usize,
        pivots: &mut [u32],
    ) -> Option<usize> {
        let mut rows = Rows::new(m);
        let first_zero = with_registers!(H for m => eliminate::<T, V, H>(a.block_mut(..H * V::LEN, ..), &mut rows, pivots));
        put_in_order::<T, V>(a.into_block(..m.next_multiple_of(V::LEN), ..), &rows);
        first_zero
    }
    dispatch!(Scalar: run(a: MatMut<'a, T>, m: usize, pivots: &'a mut [u32]) -> Option<usize>)
}

#[inline(always)]
fn eliminate<T: Scalar, V: Lanes<T>, const H: usize>(
    mut a: MatMut<'_, T>,
    rows: &mut Rows,
    pivots: &mut [u32],
) -> Option<usize> {
    let (mut x, mut first_zero) = (load::<T, V, H>(a.col(0)), None);
    for k in 0..pivots.len() {
        let (col, mut sizes) = (a.col_mut(k), x);
        for r in 0..H {
            sizes[r] = sizes_of(x[r]);
        }
        let (row, size) = rows.largest(sizes, k);
        let pivot = col[row];
        pivots[k] = rows.take(k, row);
        if pivot == T::ZERO {
            first_zero = first_zero.or(Some(k));
        }
        let l = rows.multipliers(x, pivot, reciprocal_of(pivot, size));
        for r in 0..H {
            (l[r] + x[r].keep(!rows.live::<T, V>(r))).store(&mut col[r * V::LEN..]);
        }
        // The next column stays in registers, so that its search overlaps the rest of this step.
        if k + 1 < a.ncols() {
            let u = a[(row, k + 1)];
            x = subtract(a.col_mut(k + 1), l, u);
        }
        for j in k + 2..a.ncols() {
            let u = a[(row, j)];
            subtract(a.col_mut(j), l, u);
        }
    }
    first_zero
}

#[inline(always)]
fn put_in_order<T: Scalar, V: Lanes<T>>(mut a: MatMut<'_, T>, rows: &Rows) {
    let mut old = [[T::ZERO; MOST_ROWS]; 4];
    while a.ncols() >= 4 {
        let mut four = a.take_cols(4);
        let cols = four.cols_mut([0, 1, 2, 3]);
        for i in 0..cols[0].len() / V::LEN {
            for c in 0..4 {
                V::load(&cols[c][i * V::LEN..]).store(&mut old[c][i * V::LEN..]);
            }
        }
        for (i, &row) in rows.at[..cols[0].len()].iter().enumerate() {
            for c in 0..4 {
                cols[c][i] = old[c][usize::from(row) % MOST_ROWS];
            }
        }
    }
}
