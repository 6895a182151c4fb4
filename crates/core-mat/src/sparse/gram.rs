//! The Gram matrix of a sparse matrix, at a cost in step with the products that are not zero.
//!
//! Column j of AᵀA is the sum of the rows of A, each times its entry in column j. The transpose of A
//! lists those entries. Runs of rows are added up plainly, and the runs with their rounding errors.
//!
//! The benchmark's sparse `pca` row pays for it.

use super::SparseMat;
use crate::buffer::try_collect;
use crate::compensated::Total;
use crate::simd::Lanes;
use crate::{MatMut, Real, dispatch, threads};

impl SparseMat<f64> {
    /// Sets the columns of `out` to those of AᵀA from `first` on, from the diagonal down. It needs the
    /// [`transpose`](Self::transpose) of A, and returns `None` if memory runs out.
    #[inline]
    pub(crate) fn try_write_gram(
        &self,
        transpose: &Self,
        first: usize,
        out: MatMut<'_, f64>,
    ) -> Option<()> {
        let work = threads::work([self.nnz(), 2 * threads::PASS]);
        let written = threads::try_for_each(work, out.col_strips(1), |(k, out)| {
            let (j, out) = (first + k, out.into_col(0));
            combine(self, transpose.row(j), j, out).ok_or(())
        });
        written.ok()
    }
}

/// Sets `out` to the sum of these rows of `a` times their factors, from column `first` on.
#[inline]
fn combine<T: Real>(
    a: &SparseMat<T>,
    (rows, factors): (&[u32], &[T]),
    first: usize,
    out: &mut [T],
) -> Option<()> {
    const RUN: usize = 128;
    let mut totals = try_collect(out[first..].iter().map(|_| Total::default()))?;
    out[first..].fill(T::ZERO);
    for start in (0..rows.len()).step_by(RUN) {
        let (rows, factors) = (&rows[start..], &factors[start..rows.len().min(start + RUN)]);
        {
            let out = &mut *out;
            dispatch!(add_rows(a: &'a SparseMat<T>, rows: &'a [u32], factors: &'a [T], first: usize, out: &'a mut [T]));
        }
        let runs = totals.iter_mut().zip(&mut out[first..]);
        runs.for_each(|(total, run)| total.add(core::mem::take(run).to_f64()));
    }
    let pairs = out[first..].iter_mut().zip(totals);
    pairs.for_each(|(out, total)| *out = T::from_f64(total.value()));
    Some(())
}

/// Adds as many of the `rows` as there are `factors`. Each has an entry in column `first`, and is read back
/// from its end as far as that. The rows lie far apart, so their ends are asked for some time before.
#[inline(always)]
fn add_rows<T: Real, V: Lanes<T>>(
    a: &SparseMat<T>,
    rows: &[u32],
    factors: &[T],
    first: usize,
    out: &mut [T],
) {
    const AHEAD: usize = 6;
    for (k, (&i, &factor)) in rows.iter().zip(factors).enumerate() {
        if let Some(&later) = rows.get(k + 2 * AHEAD) {
            V::prefetch(a.offsets.as_ptr().wrapping_add(later as usize + 1).cast());
        }
        if let Some(&soon) = rows.get(k + AHEAD) {
            let (cols, values) = a.row(soon as usize);
            let ends = (cols.as_ptr_range().end, values.as_ptr_range().end);
            for back in (1..=cols.len().min(64)).step_by(16) {
                V::prefetch(ends.0.wrapping_sub(back).cast());
                V::prefetch(ends.1.wrapping_sub(back));
                V::prefetch(ends.1.wrapping_sub(back + 8));
            }
        }
        let (cols, values) = a.row(i as usize);
        for (&j, &value) in cols.iter().zip(values).rev() {
            out[j as usize] += factor * value;
            if j as usize == first {
                break;
            }
        }
    }
}
