//! The product of matrices that fit in cache, which pays for the benchmark's small rows.
//!
//! It sums each entry as `outer_tiles.rs` does. But at these sizes planning, packing and masked stores
//! cost as much as the arithmetic, so there are none: A is read where it lies, and a last register that
//! would stick out of a column is moved back, to overlap the one before.

use super::product::Product;
use super::tile::{join_parts, part_columns};
use crate::simd::{HAS_SIMD, Lanes, MAX_LANES, lanes_below};
use crate::{MatRef, Scalar, dispatch};

/// The most entries of an A that is copied, to make its columns contiguous.
const MOST_COPIED: usize = 256;

/// Whether this kernel takes the product, if no side may be longer than `most`.
#[inline(always)]
pub(super) fn suits<T: Scalar>(p: &Product<'_, T>, most: usize) -> bool {
    let ((m, k), n) = (p.a.shape(), p.b.ncols());
    HAS_SIMD
        && p.diagonal.is_none()
        && m > 0
        && k > 0
        && n > 1
        && m.max(k).max(n) <= most
        && (p.a.row_stride == 1 || m * k <= MOST_COPIED)
}

/// A whole product. The smallest squares are done as a `Matrix`, with no loop at all.
#[inline]
pub(super) fn multiply_whole<T: Scalar>(p: &Product<'_, T>) {
    #[inline(always)]
    fn square<T: Scalar, const N: usize>(p: &Product<'_, T>) {
        let columns = p.b.t().to_matrix::<N, N>() * p.a.t().to_matrix::<N, N>();
        for j in 0..N {
            // SAFETY: C is N×N with contiguous columns, and the product holds its only borrow.
            let to = unsafe { &mut *p.c.view().address(0, j).cast_mut().cast::<[T; N]>() };
            let old = if p.overwrite { [T::ZERO; N] } else { *to };
            *to = core::array::from_fn(|i| p.alpha * columns[(j, i)] + old[i]);
        }
    }
    match (p.a.shape(), p.b.ncols()) {
        _ if T::IS_COMPLEX => multiply_part(p),
        ((2, 2), 2) => square::<T, 2>(p),
        ((3, 3), 3) => square::<T, 3>(p),
        ((4, 4), 4) => square::<T, 4>(p),
        _ => multiply_part(p),
    }
}

/// A product, or one thread's part of it.
#[inline]
pub(super) fn multiply_part<T: Scalar>(p: &Product<'_, T>) {
    #[inline(never)]
    fn copied<T: Scalar>(p: &Product<'_, T>) {
        let ((m, k), mut entries) = (p.a.shape(), [T::ZERO; MOST_COPIED]);
        for (j, col) in entries[..m * k].chunks_exact_mut(m).enumerate() {
            (0..m).for_each(|i| col[i] = p.a[(i, j)]);
        }
        in_place(p, &MatRef::from_col_major(&entries[..m * k], m, k));
    }
    #[inline(always)]
    fn in_place<T: Scalar>(p: &Product<'_, T>, a: &MatRef<'_, T>) {
        dispatch!(Scalar: strips(p: &'a Product<'a, T>, a: &'a MatRef<'a, T>))
    }
    if p.a.row_stride == 1 {
        in_place(p, &p.a)
    } else {
        copied(p)
    }
}

/// Cuts the rows into strips of two registers. The last may take three, so that it has one to overlap.
#[inline(always)]
fn strips<T: Scalar, V: Lanes<T>>(p: &Product<'_, T>, a: &MatRef<'_, T>) {
    let (m, mut top) = (a.nrows(), 0);
    if m <= V::LEN {
        return strip::<T, V, 1>(p, a, [0]);
    }
    while top < m {
        let start = |r: usize| (top + r * V::LEN).min(m - V::LEN);
        if (m - top).div_ceil(V::LEN) != 3 {
            strip::<T, V, 2>(p, a, [top, start(1)]);
            top += 2 * V::LEN;
        } else {
            strip::<T, V, 3>(p, a, [top, start(1), start(2)]);
            top += 3 * V::LEN;
        }
    }
}

/// The registers that start at `rows`, in every column.
#[inline(always)]
fn strip<T: Scalar, V: Lanes<T>, const H: usize>(
    p: &Product<'_, T>,
    a: &MatRef<'_, T>,
    rows: [usize; H],
) {
    let (n, mut j) = (p.b.ncols(), 0);
    while j < n {
        // The sums, a column of A and an entry of B must fit in 15 registers.
        j += match (n - j) * T::PARTS {
            ..=2 => tile::<T, V, H, 2>(p, a, rows, j),
            _ if H == 3 && !T::IS_COMPLEX => tile::<T, V, H, 3>(p, a, rows, j),
            5..=6 | 9.. if H == 2 => tile::<T, V, H, 6>(p, a, rows, j),
            _ => tile::<T, V, H, 4>(p, a, rows, j),
        };
    }
}

/// Does the columns from `j` on that have `W` parts between them, as far as there are any, and returns how
/// many those are. Only a tile of one register can be short of rows.
#[inline(always)]
fn tile<T: Scalar, V: Lanes<T>, const H: usize, const W: usize>(
    p: &Product<'_, T>,
    a: &MatRef<'_, T>,
    rows: [usize; H],
    j: usize,
) -> usize {
    let ((m, depth), b, last) = (a.shape(), p.b, p.b.ncols() - 1);
    let (mut sums, b_cols, mut a_col) = ([[V::zero(); H]; W], part_columns::<T, W>(b, j), a.start);
    for k in 0..depth {
        let mut x = [V::zero(); H];
        for r in 0..H {
            // SAFETY: the columns of A are contiguous, and each register lies within one.
            x[r] = unsafe { read::<T, V, H>(a_col.wrapping_add(rows[r]), m) };
        }
        for c in 0..W {
            // SAFETY: this is row k of a column of B.
            let y = V::splat_parts(unsafe {
                *b_cols[c].wrapping_offset((k as isize).wrapping_mul(b.re().row_stride))
            });
            for r in 0..H {
                sums[c][r] = x[r].mul_add_parts(y, sums[c][r]);
            }
        }
        a_col = a_col.wrapping_offset(a.col_stride);
    }
    let sums = join_parts::<T, V, H, W>(sums, p.signs());
    for c in 0..W / T::PARTS {
        if j + c > last {
            break;
        }
        // Registers may overlap, so all are read before any is written.
        let (to, mut old) = (p.c.view().address(0, j + c).cast_mut(), [V::zero(); H]);
        for r in 0..if p.overwrite { 0 } else { H } {
            // SAFETY: the column is one of C's, which is as high as A.
            old[r] = unsafe { read::<T, V, H>(to.wrapping_add(rows[r]), m) };
        }
        for r in 0..H {
            let new = V::splat(p.alpha).mul_add(sums[c][r], old[r]);
            // SAFETY: as above, and the product holds the only borrow of C, whose pointer may write.
            unsafe {
                if H == 1 && m < V::LEN {
                    write_short(new, to, m)
                } else {
                    new.write(to.wrapping_add(rows[r]))
                }
            };
        }
    }
    W / T::PARTS
}

/// A register of a column of `m` numbers.
///
/// # Safety
/// A whole register must be readable, or `m` numbers if `H` is 1.
#[inline(always)]
unsafe fn read<T: Scalar, V: Lanes<T>, const H: usize>(from: *const T, m: usize) -> V {
    // SAFETY: the caller's promise.
    unsafe {
        if H == 1 {
            V::read_masked(from, lanes_below(m))
        } else {
            V::read(from)
        }
    }
}

/// Writes `len` lanes, as two pieces of a constant length that overlap.
///
/// # Safety
/// `len` numbers must be writable, and `len` must be below the register's length.
#[inline(always)]
unsafe fn write_short<T: Scalar, V: Lanes<T>>(value: V, to: *mut T, len: usize) {
    let mut lanes = [T::ZERO; MAX_LANES];
    value.store(&mut lanes);
    for piece in [8, 4, 2, 1] {
        if piece < V::LEN && piece <= len {
            // SAFETY: both pieces lie within the first `len` numbers.
            unsafe {
                to.copy_from_nonoverlapping(lanes.as_ptr(), piece);
                to.add(len - piece)
                    .copy_from_nonoverlapping(lanes.as_ptr().add(len - piece), piece);
            }
            return;
        }
    }
}
