//! The product of matrices that fit in cache, which pays for the benchmark's small rows.
//!
//! It sums each entry as `outer_tiles.rs` does. But at these sizes planning and packing
//! cost as much as the arithmetic, so there are none: A is read where it lies, and a last register that
//! would stick out of a column is moved back, to overlap the one before.

use super::copy::has_masks;
use super::fixed_product;
use super::product::Product;
use super::tile::{join_parts, part_columns};
use crate::simd::{HAS_SIMD, Lanes, MAX_LANES, lanes_below};
use crate::{MatMut, MatRef, Scalar, dispatch};

/// The most entries of an A that is copied, to make its columns contiguous.
const MOST_COPIED: usize = 256;

/// The longest side of an A that is kept in registers.
const TINY: usize = 8;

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

/// C ← A·B if they are real squares of order 2 to 4 that are stored by columns with no gaps. Says whether they
/// were. Describing a product in general takes longer than these do.
#[inline(always)]
pub(super) fn multiply_packed<T: Scalar>(
    c: &mut MatMut<'_, T>,
    a: MatRef<'_, T>,
    b: MatRef<'_, T>,
) -> bool {
    /// The columns are the rows of the transposes, and Cᵀ = Bᵀ·Aᵀ.
    #[inline(never)]
    unsafe fn square<T: Scalar, const N: usize>(c: *mut T, a: *const T, b: *const T) {
        // SAFETY: each points to N² numbers, and nothing else borrows those of C.
        unsafe { *c.cast() = fixed_product::multiply::<T, N, N, N>(&*b.cast(), &*a.cast()) }
    }
    let n = a.rows;
    let is_packed =
        |x: MatRef<'_, T>| (x.rows, x.cols, x.row_stride, x.col_stride) == (n, n, 1, n as isize);
    if !HAS_SIMD || T::IS_COMPLEX || n > 4 || !(is_packed(a) && is_packed(b) && is_packed(c.view()))
    {
        return false;
    }
    let (c, a, b) = (c.address(0, 0), a.start, b.start);
    // SAFETY: the shapes and strides are as `square` needs them.
    unsafe {
        match n {
            2 => square::<T, 2>(c, a, b),
            3 => square::<T, 3>(c, a, b),
            4 => square::<T, 4>(c, a, b),
            _ => return false,
        }
    }
    true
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
        ((..=TINY, ..=TINY), _) if p.a.row_stride == 1 && p.b.row_stride == 1 => {
            dispatch!(Scalar: tiny(p: &'a Product<'a, T>))
        }
        ((4, 4), 4) => square::<T, 4>(p),
        _ => multiply_part(p),
    }
}

/// A real product whose A stays in registers, so that the only loop is over the columns of B, which
/// are contiguous.
#[inline(always)]
fn tiny<T: Scalar, V: Lanes<T>>(p: &Product<'_, T>) {
    #[inline(always)]
    fn columns<T: Scalar, V: Lanes<T>, const H: usize, const K: usize>(p: &Product<'_, T>) {
        let (a, b, to) = (p.a, p.b, Destination::of(p));
        let rows = core::array::from_fn(|r| r * a.rows.saturating_sub(V::LEN));
        let mut x = [[V::zero(); H]; K];
        for k in 0..K {
            // SAFETY: A has K contiguous columns, and the `rows` lie within them.
            x[k] = unsafe { read::<T, V, H>(a.address(0, k), rows, a.rows) };
        }
        for j in 0..b.cols {
            let mut sums = [V::zero(); H];
            for k in 0..K {
                // SAFETY: B has contiguous columns of K numbers.
                let y = V::splat(unsafe { *b.address(0, j).wrapping_add(k) });
                for r in 0..H {
                    sums[r] = x[k][r].mul_add(y, sums[r]);
                }
            }
            // SAFETY: C is as high as A and as wide as B.
            unsafe { to.add(j, rows, sums) };
        }
    }
    macro_rules! depths {
        ($h:literal: $($k:literal)*) => {
            match p.a.cols {
                $($k => columns::<T, V, $h, $k>(p),)*
                _ => multiply_part(p),
            }
        };
    }
    match p.a.rows {
        _ if T::IS_COMPLEX || 2 * V::LEN < TINY => multiply_part(p),
        m if m <= V::LEN || V::LEN >= TINY => depths!(1: 2 3 4 5 6 7 8),
        _ => depths!(2: 2 3 4 5 6 7 8),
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
        // The sums, a column of A and an entry of B must leave one register free.
        j += match (n - j) * T::PARTS {
            ..=2 => tile::<T, V, H, 2>(p, a, rows, j),
            _ if H == 3 && V::REGISTERS < 32 && !T::IS_COMPLEX => tile::<T, V, H, 3>(p, a, rows, j),
            5..=6 | 9.. if H < 3 || V::REGISTERS == 32 => tile::<T, V, H, 6>(p, a, rows, j),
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
        // SAFETY: the columns of A are contiguous, and the `rows` lie within them.
        let x = unsafe { read::<T, V, H>(a_col, rows, m) };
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
    let (sums, to) = (
        join_parts::<T, V, H, W>(sums, p.signs()),
        Destination::of(p),
    );
    for c in 0..W / T::PARTS {
        if j + c > last {
            break;
        }
        // SAFETY: the column is one of C's, which is as high as A.
        unsafe { to.add(j + c, rows, sums[c]) };
    }
    W / T::PARTS
}

/// C, and what is done to it. The compiler can see that writing to C does not change this copy.
#[derive(Clone, Copy)]
struct Destination<'a, T> {
    c: MatRef<'a, T>,
    alpha: T,
    overwrite: bool,
}

impl<'a, T: Scalar> Destination<'a, T> {
    #[inline(always)]
    fn of(p: &'a Product<'_, T>) -> Self {
        Self {
            c: p.c.view(),
            alpha: p.alpha,
            overwrite: p.overwrite,
        }
    }

    /// Adds α times the `sums` to the registers of column `j` that start at `rows`.
    ///
    /// # Safety
    /// The column must be one of C's, with `rows` as for [`read`].
    #[inline(always)]
    unsafe fn add<V: Lanes<T>, const H: usize>(self, j: usize, rows: [usize; H], sums: [V; H]) {
        let (to, m) = (self.c.address(0, j).cast_mut(), self.c.rows);
        // SAFETY: the caller's promise. The product holds the only borrow of C, whose pointer may write.
        unsafe {
            // Registers may overlap, so all are read before any is written.
            let old = match self.overwrite {
                true => [V::zero(); H],
                false => read::<T, V, H>(to, rows, m),
            };
            for r in 0..H {
                let new = V::splat(self.alpha).mul_add(sums[r], old[r]);
                if H > 1 || m >= V::LEN {
                    new.write(to.wrapping_add(rows[r]))
                } else if has_masks::<V>() {
                    new.write_masked(to, lanes_below(m))
                } else {
                    write_short(new, to, m)
                }
            }
        }
    }
}

/// The registers that start at `rows` in a column of `m` numbers.
///
/// # Safety
/// The column must be readable. Each register must lie within it, unless it is the only one and starts at 0.
#[inline(always)]
unsafe fn read<T: Scalar, V: Lanes<T>, const H: usize>(
    column: *const T,
    rows: [usize; H],
    m: usize,
) -> [V; H] {
    let mut registers = [V::zero(); H];
    for r in 0..H {
        // SAFETY: the caller's promise.
        registers[r] = unsafe {
            match H {
                1 => V::read_masked(column, lanes_below(m)),
                _ => V::read(column.wrapping_add(rows[r])),
            }
        };
    }
    registers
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
