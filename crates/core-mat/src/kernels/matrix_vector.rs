//! Matrix-vector products. They are bound by memory, so they read A once, in storage order.

use super::vector::{add_scaled_in, dot_in};
use crate::simd::{Lanes, for_chunks};
use crate::{MatRef, Real, dispatch, precompiled, threads};

/// y ← y + α·A·x, for A of any layout.
#[doc(alias = "dgemv")]
#[track_caller]
pub fn matrix_vector_add<T: Real>(y: &mut [T], alpha: T, a: MatRef<'_, T>, x: &[T]) {
    assert!(
        a.shape() == (y.len(), x.len()),
        "the shapes of a product must match"
    );
    precompiled!(in_strips(y: &'a mut [T], alpha: T, a: MatRef<'a, T>, x: &'a [T]) -> ())
}

fn in_strips<T: Real>(y: &mut [T], alpha: T, a: MatRef<'_, T>, x: &[T]) {
    if a.is_empty() {
        return;
    }
    let by_columns = a.row_stride == 1 && (a.nrows() > 1 || a.col_stride != 1);
    let work = threads::work([a.nrows(), a.ncols(), threads::PASS]);
    let height = a
        .nrows()
        .div_ceil(threads::count(work))
        .next_multiple_of(16);
    threads::for_each(work, y.chunks_mut(height).enumerate(), |(k, y)| {
        let a = a.rows(k * height..k * height + y.len());
        dispatch!(strip(y: &'a mut [T], alpha: T, a: MatRef<'a, T>, x: &'a [T], by_columns: bool))
    });
}

#[inline(always)]
fn strip<T: Real, V: Lanes<T>>(y: &mut [T], alpha: T, a: MatRef<'_, T>, x: &[T], by_columns: bool) {
    if by_columns {
        // Four columns for each pass over y.
        let (fours, rest) = x.as_chunks::<4>();
        for (k, x) in fours.iter().enumerate() {
            let cols = [
                a.col(4 * k),
                a.col(4 * k + 1),
                a.col(4 * k + 2),
                a.col(4 * k + 3),
            ];
            for_chunks::<T, V>(
                y.len(),
                #[inline(always)]
                |at| {
                    let mut sum = at.load(y);
                    for c in 0..4 {
                        sum = V::splat(alpha * x[c]).mul_add(at.load(cols[c]), sum);
                    }
                    at.store(y, sum);
                },
            );
        }
        for (j, &x) in (4 * fours.len()..).zip(rest) {
            add_scaled_in::<T, V>(y, alpha * x, a.col(j));
        }
    } else {
        for (i, y) in y.iter_mut().enumerate() {
            *y += alpha
                * match a.t().is_col_major() {
                    true => dot_in::<T, V>(a.t().col(i), x),
                    false => (0..x.len()).map(|j| a[(i, j)] * x[j]).sum(),
                };
        }
    }
}
