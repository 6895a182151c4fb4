//! Matrix-vector products. They are bound by memory, so they read A once, in storage order.

use super::copy::by_parts;
use super::vector::add_scaled;
use crate::buffer::with_buffer;
use crate::simd::{Chunk, HAS_SIMD, Lanes, for_chunks};
use crate::{ConjRef, MatRef, Scalar, dispatch, precompiled, threads};

/// y ← y + α·A·x, for A of any layout. It may be an [adjoint](MatRef::adjoint).
#[doc(alias = "dgemv")]
#[inline]
#[track_caller]
pub fn matrix_vector_add<'a, T: Scalar>(
    y: &mut [T],
    alpha: T,
    a: impl Into<ConjRef<'a, T>>,
    x: &[T],
) {
    let a: ConjRef<'_, T> = a.into();
    assert!(
        a.shape() == (y.len(), x.len()),
        "the shapes of a product must match"
    );
    if !HAS_SIMD {
        return by_entries(y, alpha, a, x);
    }
    precompiled!(Scalar: in_strips(y: &'a mut [T], alpha: T, a: ConjRef<'a, T>, x: &'a [T]) -> ())
}

/// A very long sum is added up in runs of this many terms. If the terms are alike their rounding
/// errors are too, and would otherwise grow in proportion to their number.
const RUN: usize = 2048;

/// How the product goes through A. It depends on the whole of A, and not on a thread's part.
#[derive(Clone, Copy)]
enum Walk {
    /// Add the columns to y, a few in each pass.
    Columns,
    /// The same when y is so short that it can stay in registers.
    ShortColumns,
    /// Take the dot product of each row with x.
    Rows,
    /// One number at a time, when nothing is contiguous or the rows are very short.
    Entries,
}

impl Walk {
    fn through<T: Scalar>(a: MatRef<'_, T>) -> Self {
        match a.row_stride == 1 && (a.nrows() > 1 || a.col_stride != 1) {
            true if a.nrows() * size_of::<T>() <= 128 && a.ncols() >= 16 => Walk::ShortColumns,
            true => Walk::Columns,
            false if a.lies_by_rows() && a.ncols() < 6 && a.nrows() >= 64 => Walk::Entries,
            false if a.t().is_col_major() => Walk::Rows,
            false => Walk::Entries,
        }
    }
}

fn in_strips<T: Scalar>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T]) {
    if a.stored().is_empty() {
        return;
    }
    let (walk, work) = (
        Walk::through(a.stored()),
        threads::work([a.nrows(), a.ncols(), threads::PASS * T::PARTS]),
    );
    let add = |y: &mut [T], a: ConjRef<'_, T>, x: &[T]| dispatch!(Scalar: strip(y: &'a mut [T], alpha: T, a: ConjRef<'a, T>, x: &'a [T], walk: Walk));
    let threads = threads::count(work);
    if HAS_SIMD && threads == 1 && x.len() <= 4 * RUN {
        return add(y, a, x);
    }
    let height = a.nrows().div_ceil(threads).next_multiple_of(16);
    threads::for_each(work, y.chunks_mut(height).enumerate(), |(k, y)| {
        let a = a.rows(k * height..k * height + y.len());
        if !cfg!(feature = "alloc") || x.len() <= 4 * RUN {
            return add(y, a, x);
        }
        with_buffer(y.len(), |sum| {
            for (top, y) in (0..).step_by(sum.len()).zip(y.chunks_mut(sum.len())) {
                let (a, sum) = (a.rows(top..top + y.len()), &mut sum[..y.len()]);
                for (first, x) in (0..).step_by(RUN).zip(x.chunks(RUN)) {
                    sum.fill(T::ZERO);
                    add(sum, a.cols(first..first + x.len()), x);
                    add_scaled(y, T::ONE, sum);
                }
            }
        });
    });
}

#[inline(always)]
fn strip<T: Scalar, V: Lanes<T>>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T], walk: Walk) {
    match walk {
        Walk::Columns => by_columns::<T, V>(y, alpha, a, x),
        Walk::ShortColumns => by_short_columns::<T, V>(y, alpha, a, x),
        Walk::Rows => by_rows::<T, V>(y, alpha, a.t(), x),
        Walk::Entries if a.stored().lies_by_rows() => by_scattered_rows(y, alpha, a, x),
        Walk::Entries => by_entries(y, alpha, a, x),
    }
}

/// The plain loop.
#[inline(always)]
fn by_entries<T: Scalar>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T]) {
    for (j, &x) in x.iter().enumerate() {
        for (i, y) in y.iter_mut().enumerate() {
            *y += alpha * x * a.get(i, j);
        }
    }
}

/// Four rows take turns, so that additions overlap. Past the end, the last is repeated.
#[inline(never)]
fn by_scattered_rows<T: Scalar>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T]) {
    assert!(a.shape() == (y.len(), x.len()));
    let four = |rows: [usize; 4]| {
        let mut sums = [T::ZERO; 4];
        for (j, &x) in x.iter().enumerate() {
            for r in 0..4 {
                // SAFETY: the rows and the column are within the shape.
                let entry = unsafe { *a.stored().address(rows[r], j) };
                sums[r] += x * by_parts(a.signs(), entry);
            }
        }
        sums
    };
    let (groups, rest) = y.as_chunks_mut::<4>();
    for (k, y) in groups.iter_mut().enumerate() {
        let sums = four([0, 1, 2, 3].map(|r| 4 * k + r));
        (0..4).for_each(|r| y[r] += alpha * sums[r]);
    }
    if let Some(last) = rest.len().checked_sub(1) {
        let sums = four([0, 1, 2, 3].map(|r| 4 * groups.len() + last.min(r)));
        (rest.iter_mut().zip(sums)).for_each(|(y, sum)| *y += alpha * sum);
    }
}

/// A chunk of a column that `a` stores, conjugated if `a` is.
#[inline(always)]
fn load<T: Scalar, V: Lanes<T>>(at: Chunk, a: ConjRef<'_, T>, col: &[T]) -> V {
    at.load::<T, V>(col).mul_parts(V::splat(a.signs()))
}

#[inline(always)]
fn by_columns<T: Scalar, V: Lanes<T>>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T]) {
    const AT_ONCE: usize = 8;
    let (groups, rest) = x.as_chunks::<AT_ONCE>();
    for (k, x) in groups.iter().enumerate() {
        add_columns::<T, V, AT_ONCE>(y, alpha, a.cols(AT_ONCE * k..), x);
    }
    for (j, &x) in (AT_ONCE * groups.len()..).zip(rest) {
        add_columns::<T, V, 1>(y, alpha, a.cols(j..), &[x]);
    }
}

/// One pass over y, for the first `N` columns.
#[inline(always)]
fn add_columns<T: Scalar, V: Lanes<T>, const N: usize>(
    y: &mut [T],
    alpha: T,
    a: ConjRef<'_, T>,
    x: &[T; N],
) {
    let (mut cols, mut factors) = ([&[][..]; N], [V::zero(); N]);
    for c in 0..N {
        (cols[c], factors[c]) = (&a.stored().col(c)[..y.len()], V::splat(alpha * x[c]));
    }
    for_chunks::<T, V>(
        y.len(),
        #[inline(always)]
        |at| {
            let mut sum = at.load(y);
            for c in 0..N {
                sum = factors[c].mul_add(load(at, a, cols[c]), sum);
            }
            at.store(y, sum);
        },
    );
}

#[inline(always)]
fn by_short_columns<T: Scalar, V: Lanes<T>>(y: &mut [T], alpha: T, a: ConjRef<'_, T>, x: &[T]) {
    assert!(a.shape() == (y.len(), x.len()) && a.stored().row_stride == 1);
    for_chunks::<T, V>(
        y.len(),
        #[inline(always)]
        |at| {
            // Four sums take turns, so that additions overlap.
            let (mut sums, (fours, rest)) = ([V::zero(); 4], x.as_chunks::<4>());
            let (mut from, stride) = (a.stored().address(at.start, 0), a.stored().col_stride);
            macro_rules! add {
                ($sum:expr, $x:expr) => {
                    // SAFETY: this runs once for each column, and the mask picks only rows of A.
                    let column = unsafe { V::read_masked(from, at.mask()) };
                    $sum = V::splat($x).mul_add(column.mul_parts(V::splat(a.signs())), $sum);
                    from = from.wrapping_offset(stride);
                };
            }
            for x in fours {
                for k in 0..4 {
                    add!(sums[k], x[k]);
                }
            }
            for &x in rest {
                add!(sums[0], x);
            }
            let sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            at.store(y, V::splat(alpha).mul_add(sum, at.load(y)));
        },
    );
}

/// The `rows` are given as columns. A few share each load of x; past the end, the last is repeated.
#[inline(always)]
fn by_rows<T: Scalar, V: Lanes<T>>(y: &mut [T], alpha: T, rows: ConjRef<'_, T>, x: &[T]) {
    const AT_ONCE: usize = 4;
    for (top, y) in (0..).step_by(AT_ONCE).zip(y.chunks_mut(AT_ONCE)) {
        let (mut row, mut sums) = ([x; AT_ONCE], [V::zero(); AT_ONCE]);
        for r in 0..AT_ONCE {
            row[r] = &rows.stored().col(top + r.min(y.len() - 1))[..x.len()];
        }
        for_chunks::<T, V>(
            x.len(),
            #[inline(always)]
            |at| {
                let x: V = at.load(x);
                for r in 0..AT_ONCE {
                    sums[r] = x.mul_add(load(at, rows, row[r]), sums[r]);
                }
            },
        );
        for (y, sum) in y.iter_mut().zip(sums) {
            *y += alpha * sum.sum();
        }
    }
}
