//! The Gram matrix of a sparse matrix, at a cost in step with the products that are not zero.
//!
//! Column j of AᵀA is the sum of the rows of A, each times its entry in column j. The transpose of A
//! lists those entries. Runs of rows are added up plainly, and the runs with their rounding errors.

use super::SparseMat;
use crate::buffer::try_collect;
use crate::compensated::Total;
use crate::{MatMut, threads};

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
            self.combine_rows(transpose.row(j), j, &mut out[j..])
                .ok_or(())
        });
        written.ok()
    }

    /// Sets `out` to the sum of these rows times their factors, from column `first` on.
    #[inline]
    fn combine_rows(
        &self,
        (rows, factors): (&[u32], &[f64]),
        first: usize,
        out: &mut [f64],
    ) -> Option<()> {
        const RUN: usize = 128;
        let mut totals = try_collect(out.iter().map(|_| Total::default()))?;
        out.fill(0.0);
        for (rows, factors) in rows.chunks(RUN).zip(factors.chunks(RUN)) {
            for (&i, factor) in rows.iter().zip(factors) {
                let (cols, values) = self.row(i as usize);
                let from_last = cols.iter().zip(values).rev();
                for (&j, value) in from_last.take_while(|&(&j, _)| j as usize >= first) {
                    out[j as usize - first] += factor * value;
                }
            }
            let runs = totals.iter_mut().zip(&mut *out);
            runs.for_each(|(total, run)| total.add(core::mem::take(run)));
        }
        let pairs = out.iter_mut().zip(totals);
        pairs.for_each(|(out, total)| *out = total.value());
        Some(())
    }
}
