//! The plain loops that fill a `Matrix`, writing each entry once.

use core::mem::MaybeUninit;

use crate::Scalar;

/// The array that `fill` writes.
///
/// # Safety
/// `fill` must write every entry.
#[inline(always)]
pub(super) unsafe fn filled<T, const M: usize, const N: usize>(
    fill: impl FnOnce(&mut [MaybeUninit<T>]),
) -> [[T; N]; M] {
    let mut rows = MaybeUninit::<[[T; N]; M]>::uninit();
    // SAFETY: the array is M·N entries, which stay `MaybeUninit` until they have all been written.
    unsafe {
        fill(core::slice::from_raw_parts_mut(
            rows.as_mut_ptr().cast(),
            M * N,
        ));
        rows.assume_init()
    }
}

/// The array of `entry(i, j)`. Nested `array::from_fn` would copy each row.
#[inline(always)]
pub(crate) fn from_fn<T, const M: usize, const N: usize>(
    mut entry: impl FnMut(usize, usize) -> T,
) -> [[T; N]; M] {
    let fill = |to: &mut [MaybeUninit<T>]| {
        for i in 0..M {
            for j in 0..N {
                to[i * N + j].write(entry(i, j));
            }
        }
    };
    // SAFETY: the loops cover every entry.
    unsafe { filled(fill) }
}

/// A·B, three entries of a row at a time, which share their loads of A.
#[inline(always)]
pub(super) fn multiply<T: Scalar, const M: usize, const K: usize, const N: usize>(
    a: &[[T; K]; M],
    b: &[[T; N]; K],
) -> [[T; N]; M] {
    // SAFETY: the lengths are those of the arrays, and every entry is written.
    unsafe { filled(|c| multiply_slices(c, a.as_flattened(), b.as_flattened(), M, K, N)) }
}

/// One copy of this serves every size in firmware that is optimised for size. Any other build inlines
/// it, and has the sizes as constants. In firmware a hint to inline would override that choice.
///
/// # Safety
/// The slices must be m·n, m·`depth` and `depth`·n long.
#[cfg_attr(not(target_os = "none"), inline(always))]
unsafe fn multiply_slices<T: Scalar>(
    c: &mut [MaybeUninit<T>],
    a: &[T],
    b: &[T],
    m: usize,
    depth: usize,
    n: usize,
) {
    // SAFETY: each index is a row and a column within the matrix.
    let term = |i: usize, k: usize, j: usize| unsafe {
        *a.get_unchecked(i * depth + k) * *b.get_unchecked(k * n + j)
    };
    // SAFETY: as above.
    let mut set = |i: usize, j: usize, x: T| _ = unsafe { c.get_unchecked_mut(i * n + j) }.write(x);
    for i in 0..m {
        for third in 0..n / 3 {
            // Adding to −0 is free, and to +0 is not.
            let (j, mut x, mut y, mut z) = (3 * third, -T::ZERO, -T::ZERO, -T::ZERO);
            for k in 0..depth {
                (x, y, z) = (
                    x + term(i, k, j),
                    y + term(i, k, j + 1),
                    z + term(i, k, j + 2),
                );
            }
            set(i, j, x);
            set(i, j + 1, y);
            set(i, j + 2, z);
        }
        for j in n / 3 * 3..n {
            set(i, j, (0..depth).map(|k| term(i, k, j)).sum());
        }
    }
}
