//! Copying between layouts. Row-major sources are transposed a square of registers at a time.

use crate::simd::{HAS_SIMD, Lanes, MAX_LANES, for_chunks, lanes_below};
use crate::{MatMut, MatRef, Real, dispatch, precompiled, threads};

/// B ← α·A, for A of any layout.
#[track_caller]
pub fn copy_scaled<T: Real>(b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    assert!(a.shape() == b.shape(), "the shapes of a copy must match");
    precompiled!(copy_in_strips(b: MatMut<'a, T>, alpha: T, a: MatRef<'a, T>) -> ())
}

fn copy_in_strips<T: Real>(b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    let copy = |b: MatMut<'_, T>, a: MatRef<'_, T>| dispatch!(copy_scaled_in(b: MatMut<'a, T>, alpha: T, a: MatRef<'a, T>));
    let (m, n) = a.shape();
    let work = threads::work([m, n, threads::PASS]);
    let parts = threads::count(work);
    let share = |len: usize| len.div_ceil(parts).next_multiple_of(MAX_LANES);
    if a.is_empty() {
    } else if parts == 1 {
        copy(b, a);
    } else if n >= m || n >= 8 * parts * MAX_LANES {
        threads::for_each(work, b.col_strips(share(n)), |(j, b)| {
            let a = a.cols(j..j + b.ncols());
            copy(b, a)
        });
    } else {
        threads::for_each(work, b.row_strips(share(m)), |(i, b)| {
            let a = a.rows(i..i + b.nrows());
            copy(b, a)
        });
    }
}

/// [`copy_scaled`] on one thread, for use inside another kernel.
#[inline(always)]
pub fn copy_scaled_in<T: Real, V: Lanes<T>>(mut b: MatMut<'_, T>, alpha: T, a: MatRef<'_, T>) {
    assert!(a.shape() == b.shape());
    let (m, n) = a.shape();
    if HAS_SIMD && a.row_stride == 1 {
        for j in 0..n {
            let (to, from) = (b.col_mut(j), a.col(j));
            for_chunks::<T, V>(
                m,
                #[inline(always)]
                |at| at.store(to, V::splat(alpha) * at.load(from)),
            );
        }
    } else if HAS_SIMD && a.col_stride == 1 {
        // A band of rows at a time, so that both sides move whole cache lines.
        for (top, mut band) in b.row_strips(4 * MAX_LANES) {
            let height = band.nrows();
            for j in (0..n).step_by(V::LEN) {
                for i in (0..height).step_by(V::LEN) {
                    let (to, from) = (
                        band.block_mut(i.., j..),
                        a.block(top + i..top + height, j..),
                    );
                    if to.nrows() >= V::LEN && to.ncols() >= V::LEN {
                        transpose_square::<T, V, true>(to, alpha, from);
                    } else {
                        transpose_square::<T, V, false>(to, alpha, from);
                    }
                }
            }
        }
    } else {
        for j in 0..n {
            for (i, to) in b.col_mut(j).iter_mut().enumerate() {
                // SAFETY: `a` has the shape of `b`.
                *to = alpha * unsafe { *a.address(i, j) };
            }
        }
    }
}

/// Copies the leading `LEN`×`LEN` square of a row-major `a`, or what there is of it.
#[inline(always)]
fn transpose_square<T: Real, V: Lanes<T>, const WHOLE: bool>(
    mut b: MatMut<'_, T>,
    alpha: T,
    a: MatRef<'_, T>,
) {
    let (m, n) = a.shape();
    debug_assert!(a.col_stride == 1 && b.shape() == (m, n) && (!WHOLE || m.min(n) >= V::LEN));
    let mut square = [V::zero(); MAX_LANES];
    for i in 0..V::LEN {
        let mask = if i < m { lanes_below(n) } else { 0 };
        // SAFETY: rows of `a` are contiguous, and only entries within its shape are read.
        let row = unsafe {
            if WHOLE {
                V::read(a.address(i, 0))
            } else {
                V::read_masked(a.address(i, 0), mask)
            }
        };
        square[i] = V::splat(alpha) * row;
    }
    let square = transposed::<T, V>(square);
    for j in 0..V::LEN {
        // SAFETY: only entries within the shape of `b` are written.
        unsafe {
            if WHOLE || (j < n && m >= V::LEN) {
                square[j].write(b.address(0, j));
            } else if j < n {
                square[j].write_masked(b.address(0, j), lanes_below(m));
            }
        }
    }
}

/// The transpose of the square that the first `LEN` registers hold.
///
/// Interleaving the first half of the registers with the second is a perfect shuffle of the
/// square's entries, and log₂(LEN) perfect shuffles transpose it.
#[inline(always)]
pub(super) fn transposed<T, V: Lanes<T>>(mut square: [V; MAX_LANES]) -> [V; MAX_LANES] {
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for i in 0..V::LEN / 2 {
            (square[2 * i], square[2 * i + 1]) = before[i].interleave(before[i + V::LEN / 2]);
        }
    }
    square
}

/// Makes a square matrix symmetric by copying its lower triangle over its upper one.
pub fn mirror_lower<T: Real>(mut a: MatMut<'_, T>) {
    while a.ncols() > 0 {
        let side = a.ncols().min(MAX_LANES);
        let (mut left, right) = a.split_cols(side);
        for j in 1..side {
            for i in 0..j {
                left[(i, j)] = left[(j, i)];
            }
        }
        let (mut top, rest) = right.split_rows(side);
        top.copy_from(left.view().rows(side..).t());
        a = rest;
    }
}
