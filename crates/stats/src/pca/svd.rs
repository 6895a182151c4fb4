//! The definition, which is always accurate: an SVD of the standardized data Z.
//!
//! For tall data it is the SVD of the R of Z = Q·R, which has the same values and right vectors,
//! and is found a block of rows at a time.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use core_mat::kernels::scale;
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real};
use decomp::internal::{Noise, triangular_factor};
use decomp::{Svd, SvdMethod};

use super::columns::Columns;
use super::fit::Job;
use super::model::Axes;
use super::moments::stages;
use super::table::{Table, WriteRows, converted, product, scattered};
use crate::Error;
use crate::numbers::{finite, listed, matrix};

/// The upper triangular factor of `count` rows that `rows` writes, with those of `others` below
/// them. It has no more rows than they do.
pub(super) fn stacked(
    count: usize,
    rows: WriteRows<'_, f64>,
    others: &[MatRef<'_, f64>],
    p: usize,
    noise: Noise,
) -> Result<Mat<f64>, Error> {
    let ran_out = AtomicBool::new(false);
    let stack = |first: usize, mut out: MatMut<'_, f64>| {
        let (end, mut top) = (first + out.nrows(), count);
        if first < count && rows(first, out.block_mut(..end.min(count) - first, ..)).is_err() {
            ran_out.store(true, Relaxed);
            out.fill(0.0);
        }
        for other in others {
            let (from, to) = (top.max(first), end.min(top + other.nrows()));
            if from < to {
                out.block_mut(from - first..to - first, ..)
                    .copy_from(other.rows(from - top..to - top));
            }
            top += other.nrows();
        }
    };
    let height = count + others.iter().map(|other| other.nrows()).sum::<usize>();
    let r = if height >= p && p > 0 {
        triangular_factor(height, p, noise, &stack)?
    } else {
        let mut copy = matrix(height, p)?;
        stack(0, copy.view_mut());
        finite(copy.norm_max())?;
        decomp::qr(&copy)?.r
    };
    match ran_out.into_inner() {
        true => Err(decomp::Error::OutOfMemory.into()),
        false => Ok(r),
    }
}

pub(super) fn axes<T: Real>(
    job: Job<'_>,
    x: Table<'_, T>,
    columns: &Columns,
) -> Result<Axes<T>, Error> {
    let (n, p) = x.shape();
    let z = x.standardized::<f64>(&columns.by)?;
    if n <= p {
        let mut copy = matrix(n, p)?;
        z.write_block((0, 0), copy.view_mut())?;
        return of_rows(job, copy.view(), columns);
    }
    // With every column near length 1, what QR drops as rounding error is so for each of them.
    let units = listed(columns.deviations.iter().map(|length| length.binade()))?;
    let mut r = matrix(0, p)?;
    for stage in stages(n, (p, p), 128 * p) {
        job.options.monitor.report("factor", stage.start, Some(n))?;
        let rows = |first: usize, mut out: MatMut<'_, f64>| {
            z.write_block((stage.start + first, 0), out.reborrow())?;
            (0..p).for_each(|j| scale(out.col_mut(j), 1.0 / units[j]));
            Ok(())
        };
        r = phase("qr", || {
            stacked(stage.len(), &rows, &[r.view()], p, Noise::Drop)
        })?;
    }
    job.options.monitor.report("factor", n, Some(n))?;
    (0..p).for_each(|j| scale(r.col_mut(j), units[j]));
    of_rows(job, r.view(), columns)
}

/// The axes of Z, from any matrix with the same sums of products.
pub(super) fn of_rows<T: Real>(
    job: Job<'_>,
    rows: MatRef<'_, f64>,
    columns: &Columns,
) -> Result<Axes<T>, Error> {
    job.options.monitor.report("axes", 0, Some(1))?;
    let found = Svd::options().right_vectors(rows)?;
    let axes_of = |s: &[f64], v: Mat<f64>| -> Result<Axes<T>, Error> {
        let s = without_rounding(s, &v, &columns.deviations)?;
        let deviations = listed((0..job.available).map(|k| s.get(k).copied().unwrap_or(0.0)))?;
        let kept = job.count::<T>(&deviations, columns)?;
        Ok(job.all_axes(deviations, converted(v.cols(..kept))?))
    };
    let axes = axes_of(&found.s, found.v)?;
    if !axes.call_for_jacobi(columns) {
        return Ok(axes);
    }
    let (s, v) = phase("jacobi", || by_jacobi(rows))?;
    Ok(axes_of(&s, v)?.judged_by_reach(columns))
}

/// The singular values `s` that are real, if those are under half, and otherwise all. The others are
/// rounding error beside the first, and together hold no more than that of any column of these `lengths`.
fn without_rounding<'a>(s: &'a [f64], v: &Mat<f64>, lengths: &[f64]) -> Result<&'a [f64], Error> {
    const ROUNDING: f64 = 16.0 * f64::EPSILON;
    let mut room = listed(lengths.iter().map(|length| ROUNDING * length))?;
    room.iter_mut().for_each(|room| *room *= *room);
    let fits = |&k: &usize| {
        let mut pairs = room.iter_mut().zip(v.col(k));
        s[k] <= 2.0 * ROUNDING * s[0]
            && pairs.all(|(room, v)| {
                *room -= (s[k] * v) * (s[k] * v);
                *room > 0.0 || s[k] * v == 0.0
            })
    };
    let rank = s.len() - (1..s.len()).rev().take_while(fits).count();
    Ok(if 2 * rank < s.len() { &s[..rank] } else { s })
}

/// The singular values and right vectors of A, whatever the units of its columns.
///
/// Jacobi's method would transpose a wide matrix, and lose the tiny entries of V that meet the large
/// columns. So that is first made square: A·P = Q·R with pivoting, and Rᵀ = W·S, so Sᵀ has its values.
fn by_jacobi(a: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    let jacobi = Svd::options().method(SvdMethod::Jacobi);
    if a.nrows() >= a.ncols() {
        return Ok(jacobi.right_vectors(a).map(|found| (found.s, found.v))?);
    }
    let pivoted = decomp::pivoted_qr(a)?;
    let turned = decomp::qr(pivoted.r.t())?;
    let found = jacobi.right_vectors(turned.r.t())?;
    let v = product(turned.q.view(), found.v.view())?;
    Ok((found.s, scattered(v.view(), &pivoted.order)?))
}
