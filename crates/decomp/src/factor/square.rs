//! Reading a matrix of any layout into registers, with zeros past its edges.

use core_mat::simd::{Lanes, MAX_LANES};
use core_mat::{MatRef, Scalar};

/// The register of `col` from row i, with zeros past its end.
#[inline(always)]
pub(crate) fn register_at<T: Scalar, V: Lanes<T>>(col: &[T], i: usize) -> V {
    V::load_partial(&col[i.min(col.len())..])
}

/// The columns of the square of `a` that is one register high and starts at (i, j), with zeros outside `a`.
#[inline(always)]
pub(crate) fn square_at<T: Scalar, V: Lanes<T>>(
    a: MatRef<'_, T>,
    i: usize,
    j: usize,
) -> [V; MAX_LANES] {
    let is_turned = !a.is_col_major();
    let (lines, along, across) = if is_turned { (a.t(), j, i) } else { (a, i, j) };
    let mut square = [V::zero(); MAX_LANES];
    if !lines.is_col_major() {
        let entries = gathered(lines, along, across, V::LEN);
        for k in 0..V::LEN {
            square[k] = V::load(&entries[k]);
        }
    } else if along + V::LEN <= lines.nrows() && across + V::LEN <= lines.ncols() {
        let lines = lines.block(along..along + V::LEN, across..across + V::LEN);
        for k in 0..V::LEN {
            square[k] = V::load(lines.col(k));
        }
    } else {
        for k in 0..V::LEN {
            if across + k < lines.ncols() {
                square[k] = register_at(lines.col(across + k), along);
            }
        }
    }
    if is_turned {
        V::transposed(square)
    } else {
        square
    }
}

/// The same for a matrix whose entries are all apart.
#[inline(never)]
fn gathered<T: Scalar>(
    a: MatRef<'_, T>,
    i: usize,
    j: usize,
    side: usize,
) -> [[T; MAX_LANES]; MAX_LANES] {
    let mut square = [[T::ZERO; MAX_LANES]; MAX_LANES];
    for c in j..a.ncols().min(j + side) {
        (i..a.nrows().min(i + side)).for_each(|r| square[c - j][r - i] = a[(r, c)]);
    }
    square
}
