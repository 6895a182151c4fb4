//! The definition, which is always accurate: an SVD of the standardized data Z.
//!
//! Z is also divided by √(n − 1), so ZᵀZ is the covariance matrix. With Z = U·Σ·Vᵀ, the columns of V
//! are then the axes, and the σ are the standard deviations along them.
//!
//! For tall data it is the SVD of the R of Z = Q·R, which has the same values and right vectors,
//! and is found a block of rows at a time.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{MappedMat, Mat, MatRef, Real};
use decomp::{Svd, SvdMethod, tall};

use super::columns::Columns;
use super::fit::Job;
use super::model::Axes;
use crate::Error;
use crate::numbers::{converted, listed, matrix, product};

pub(super) fn axes<T: Real>(
    job: Job<'_>,
    z: MappedMat<'_, T, f64>,
    columns: &Columns,
) -> Result<Axes<T>, Error> {
    let (n, p) = z.shape();
    if n <= p {
        let mut copy = matrix(n, p)?;
        z.write(copy.view_mut());
        return of_rows(job, copy.view(), columns);
    }
    // The R of the rows so far stands for them, and is factored again with the next rows.
    let (mut r, lengths) = (matrix(0, p)?, Some(&columns.deviations[..]));
    for (top, stage) in z.stages(p) {
        job.options.monitor.report("factor", top, Some(n))?;
        r = phase("qr", || tall::qr_factor(stage, &[r.view()], lengths))?;
    }
    job.options.monitor.report("factor", n, Some(n))?;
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
    // If the columns are in very different units, a small σ may be real and yet under the SVD's error.
    if !axes.call_for_jacobi(columns) {
        return Ok(axes);
    }
    let (s, v) = phase("jacobi", || by_jacobi(rows))?;
    Ok(axes_of(&s, v)?.judged_by_reach(columns))
}

/// `s` without its tail of rounding errors, if that tail is over half of it.
///
/// A value is in the tail if it is rounding error beside the first, and if dropping it and those after it
/// changes no column by more than the rounding error of that column's own length.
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
    let (ordered, mut v) = (
        product(turned.q.view(), found.v.view())?,
        matrix(a.ncols(), a.nrows())?,
    );
    for k in 0..v.ncols() {
        (pivoted.order.iter().zip(ordered.col(k))).for_each(|(&j, &x)| v[(j, k)] = x);
    }
    Ok((found.s, v))
}
