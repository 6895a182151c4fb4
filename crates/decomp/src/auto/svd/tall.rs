//! The SVD of a tall matrix of any condition, from that of its R.
//!
//! R has the values and the right vectors of A, and is found without Q. For U there are two ways:
//!
//! - In general A = Q·R through a sketch, and U is Q times the left vectors of R.
//! - If the rank k is low, all but k rows of R are rounding error. Their right vectors Vₖ span the rows
//!   of A, so the SVD of the narrow matrix A·Vₖ gives the first k columns of U. The others belong to
//!   values of zero, and need only be at right angles to those.
//!
//! The second takes some 6mnk flops, where the first takes 4mn². The `low-rank` rows of the benchmark's
//! `hard-tall` suite pay for it.

use core_mat::kernels::{Measure, copy_scaled, measure_columns, multiply};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Scalar, threads};

use super::choose::Solve;
use super::columns::Columns;
use super::options::SvdMethod;
use crate::door::error::Result;
use crate::door::input::{unit_of, unscale};
use crate::door::memory::{buffer, copy, listed, matrix, matrix_buffer, vector};
use crate::door::output::{Factors, fix_signs, set_identity};
use crate::factor::products::multiply_in_place;
use crate::factor::qr::sketched::{self, Sketched};
use crate::factor::qr::tall::{Noise, cached_rows, rounding_error, triangular_factor};
use crate::factor::qr::{self, Skip, precise};
use crate::transform::Reflectors;
use crate::tuning;

/// Computes the SVD of `a`, unless that is better solved like any other matrix. `solve` finds the SVD of R,
/// and `noise` is for columns of like size.
pub(super) fn through_r<T: Scalar>(
    solve: Solve<T>,
    noise: Noise,
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    Factors { u, v }: Factors<'_, T>,
) -> Result<Option<SvdMethod>> {
    let (n, is_long) = (a.ncols(), sketched::is_long(a.nrows(), a.ncols()));
    // Small rows keep their accuracy in a matrix that is too short for a sketch.
    let is_low = u.is_some()
        && noise == Noise::Drop
        && phase("prepare", || seems_of_low_rank(a))?
        && (is_long || !phase("prepare", || precise::has_small_rows(a)));
    if u.is_some() && !is_long && !is_low {
        return Ok(None);
    }
    let unit = phase("prepare", || unit_of(a))?;
    let noise = match phase("prepare", || Columns::of(a, unit))? {
        Columns::Alike => noise,
        Columns::Graded => Noise::Keep,
        // Either QR would mix the rows of different blocks.
        Columns::GradedBlocks => return Ok(None),
    };
    let a = Scaled {
        a,
        by: T::Real::ONE / unit,
    };
    let r = match u.is_none() || is_low && noise == Noise::Drop {
        true => Some(phase("qr", || a.rows_of_r(noise))?),
        false => None,
    };
    s.fill(T::Real::ZERO);
    let method = match (u, r) {
        (None, Some(r)) => Some(solve(r.view(), &mut s[..r.nrows()], Factors::right(v))?),
        (Some(u), Some(r)) if 2 * r.nrows() <= n => {
            Some(a.by_rank(solve, r.view(), &mut s[..r.nrows()], u, v)?)
        }
        (Some(u), _) if is_long => a.by_sketch(solve, s, u, v)?,
        _ => None,
    };
    unscale(s, unit).map(|()| method)
}

/// Whether the first half of the columns are clearly dependent in some of the rows. A wrong guess costs
/// only time.
fn seems_of_low_rank<T: Scalar>(a: MatRef<'_, T>) -> Result<bool> {
    let ((m, n), cols) = (a.shape(), a.ncols() / 2);
    let corner = a.block(..(m / 64).clamp(n / 2 + n / 16, 4 * n), ..cols);
    let (true, Ok(unit)) = (cols >= 2, unit_of(corner)) else {
        return Ok(false);
    };
    let r = Scaled {
        a: corner,
        by: T::Real::ONE / unit,
    }
    .rows_of_r(Noise::Drop)?;
    // A sparse column may have nothing in those rows.
    let seen = (0..cols).filter(|&j| r.col(j).iter().any(|&x| x != T::ZERO));
    Ok(8 * r.nrows() < 7 * seen.count())
}

/// A tall matrix that is multiplied by a power of two as it is read.
#[derive(Clone, Copy)]
struct Scaled<'a, T: Scalar> {
    a: MatRef<'a, T>,
    by: T::Real,
}

impl<T: Scalar> Scaled<'_, T> {
    /// Writes the rows from `top` on, as many as the block holds.
    fn write(self, top: usize, block: MatMut<'_, T>) {
        let rows = self.a.rows(top..top + block.nrows());
        copy_scaled(block, self.by, rows);
    }

    /// R, without the rows that are `noise`. The first always stays.
    fn rows_of_r(self, noise: Noise) -> Result<Mat<T>> {
        let (m, n) = self.a.shape();
        let r = triangular_factor(m, n, noise, &|top, block| self.write(top, block))?;
        if noise == Noise::Keep {
            return Ok(r);
        }
        let (least, mut squares) = (rounding_error(r.view()), vector(n)?);
        measure_columns(&mut squares, Measure::Squares(T::Real::ONE), r.t());
        let kept = listed((0..n).filter(|&i| i == 0 || squares[i] >= least * least))?;
        if kept.len() == n {
            return Ok(r);
        }
        let mut rows = matrix(kept.len(), n)?;
        for j in 0..n {
            (rows.col_mut(j).iter_mut().zip(&kept)).for_each(|(to, &i)| *to = r[(i, j)]);
        }
        Ok(rows)
    }

    /// The first way to U, unless the sketch fails.
    fn by_sketch(
        self,
        solve: Solve<T>,
        s: &mut [T::Real],
        mut u: MatMut<'_, T>,
        v: Option<MatMut<'_, T>>,
    ) -> Result<Option<SvdMethod>> {
        let Some(qr) = Sketched::factor(self.a, self.by, u.reborrow())? else {
            return Ok(None);
        };
        let mut x = matrix(s.len(), s.len())?;
        let method = solve(
            qr.r.view(),
            s,
            Factors {
                u: Some(x.view_mut()),
                v,
            },
        )?;
        qr.expand(u, x.view()).map(|()| Some(method))
    }

    /// The second way, given the k rows of R.
    fn by_rank(
        self,
        solve: Solve<T>,
        r: MatRef<'_, T>,
        s: &mut [T::Real],
        mut u: MatMut<'_, T>,
        v: Option<MatMut<'_, T>>,
    ) -> Result<SvdMethod> {
        let ((m, n), k) = (u.shape(), r.nrows());
        let mut spare = matrix_buffer(n, if v.is_some() { 0 } else { n })?;
        let mut v = v.unwrap_or_else(|| spare.matrix(n, n));
        solve(r, s, Factors::right(v.reborrow()))?;

        // A·Vₖ waits in the columns of U that are written last.
        let (mut left, rest) = u.reborrow().split_cols(k);
        let (mut narrow, mut turn) = (rest.into_block(.., ..k), matrix(k, k)?);
        phase("project", || {
            self.multiply(narrow.reborrow(), v.view().cols(..k))
        })?;
        let narrow = Scaled {
            a: narrow.view(),
            by: T::Real::ONE,
        };
        let sketched = match sketched::is_long(m, k) {
            true => narrow.by_sketch(solve, s, left.reborrow(), Some(turn.view_mut()))?,
            false => None,
        };
        let method = match sketched {
            Some(method) => method,
            None => solve(narrow.a, s, Factors::both(left, turn.view_mut()))?,
        };
        multiply_in_place(v.block_mut(.., ..k), turn.view())?;
        phase("expand", || complete(u.reborrow(), k))?;
        phase("finish", || fix_signs(Factors::both(u, v), k));
        Ok(method)
    }

    /// C ← this matrix times B.
    fn multiply(self, c: MatMut<'_, T>, b: MatRef<'_, T>) -> Result {
        let (n, work) = (
            b.nrows(),
            threads::work([c.nrows(), b.nrows(), b.ncols() + threads::PASS]),
        );
        let height = cached_rows::<T>(n)
            .max(tuning::get().gram_rows)
            .next_multiple_of(32);
        threads::try_for_each(work, c.row_strips(height), |(top, c)| {
            let mut memory = matrix_buffer(c.nrows(), n)?;
            let mut rows = memory.matrix(c.nrows(), n);
            self.write(top, rows.reborrow());
            multiply(c, rows.view(), b);
            Ok(())
        })
    }
}

/// Makes the columns of an m×n U orthonormal, given that its first k are. The new ones are zero below row
/// n, so they need only be at right angles to the first n rows of the old, whose QR gives them.
fn complete<T: Scalar>(u: MatMut<'_, T>, k: usize) -> Result {
    let (n, (old, mut new)) = (u.ncols(), u.split_cols(k));
    let (mut top, mut tau) = (copy(old.view().rows(..n))?, buffer(k)?);
    qr::factor(
        top.view_mut(),
        &mut tau,
        matrix(k, k)?.view_mut(),
        Skip::NOTHING,
    );
    new.block_mut(..k, ..).fill(T::ZERO);
    set_identity(new.block_mut(k.., ..));
    Reflectors::of_qr(top.view(), &tau).apply(new.into_block(..n, ..), &mut []);
    Ok(())
}
