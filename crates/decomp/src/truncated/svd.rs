//! The driver of the truncated SVD.
//!
//! The search finds right vectors V on the shorter side of A, so it stores nothing as long as the
//! longer side. The values and left vectors then come from an SVD of A·V, which squares nothing.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, norm};
use core_mat::{MatMut, MatRef, Operator, Real, Storage};

use super::choose::Attempt;
use super::options::{Settings, TruncatedMethod, TruncatedSvd};
use super::search::Problem;
use super::source::{Source, normalized};
use crate::error::{Error, Result};
use crate::input::unscale;
use crate::memory::{buffer, copy};
use crate::output::{Factors, fix_signs};
use crate::products::product;
use crate::{Svd, svd};

/// The result, and whether it meets the tolerance.
pub(super) fn solve<T: Real>(
    options: Settings<'_, T>,
    a: &dyn Operator<T>,
    k: usize,
) -> Result<(TruncatedSvd<T>, bool)> {
    let (source, is_wide) = (Source::new(a)?, a.shape().0 < a.shape().1);
    let (tolerance, start) = options.check(a.shape(), k)?;
    let (tall, start) = match is_wide {
        true => (source.t(), normalized(source.times(start.view())?.view())?),
        false => (source, start),
    };
    let (mut found, converged) = match a.storage() {
        // The products of a sparse matrix are fastest when it is stored with its short rows.
        Storage::Sparse(a) if is_wide => {
            let tall = a.transpose().map_err(|_| Error::OutOfMemory)?;
            solve_tall(options, Source::new(&tall)?, k, tolerance, start.view())?
        }
        _ => solve_tall(options, tall, k, tolerance, start.view())?,
    };
    if is_wide {
        core::mem::swap(&mut found.u, &mut found.v);
    }
    let (u, v) = (Some(found.u.view_mut()), Some(found.v.view_mut()));
    fix_signs(Factors { u, v }, k);
    unscale(&mut found.s, source.unit)?;
    unscale(&mut found.residuals, source.unit)?;
    Ok((found, converged))
}

fn solve_tall<T: Real>(
    options: Settings<'_, T>,
    a: Source<'_, T>,
    k: usize,
    tolerance: f64,
    start: MatRef<'_, T>,
) -> Result<(TruncatedSvd<T>, bool)> {
    let ((width, work), (m, n)) = (a.cost(), a.shape());
    let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| {
        if let Some(sparse) = a.plain_sparse() {
            sparse.apply_gram(y, x);
            return Ok(());
        }
        let mut memory = buffer(core_mat::scratch::matrix_len(m, x.ncols()))?;
        let mut middle = memory.matrix(m, x.ncols());
        a.apply(middle.reborrow(), x)?;
        a.t().apply(y, middle.view())
    };
    let attempt = Attempt {
        source: a,
        problem: Problem {
            apply: &apply,
            order: n,
            k,
            is_gram: true,
            width,
            work: work.saturating_mul(2),
        },
        tolerance,
        start,
    };
    let dense = |a: MatRef<'_, T>| Ok((copy(Svd::options().right_vectors(a)?.v.cols(..k))?, 0.0));
    let (mut found, converged, how) =
        options.run(attempt, dense, |v, _| finish(a, v, tolerance))?;
    (found.method, found.iterations) = how;
    Ok((found, converged))
}

/// The best triplets whose right vectors lie in the span of `v`, and whether they are good enough.
fn finish<T: Real>(
    a: Source<'_, T>,
    v: MatRef<'_, T>,
    tolerance: f64,
) -> Result<(TruncatedSvd<T>, bool)> {
    let Svd { u, s, v: turn, .. } = svd(&a.times(v)?)?;
    let v = product(v, turn.view())?;
    let mut errors = a.t().times(u.view())?;
    let residual = |j: usize| {
        add_scaled(errors.col_mut(j), -s[j], v.col(j));
        norm(errors.col(j))
    };
    let residuals: Vec<T> = (0..s.len()).map(residual).collect();
    let converged = (residuals.iter()).all(|r| r.to_f64() <= tolerance * s[0].to_f64());
    let found = TruncatedSvd {
        u,
        s,
        v,
        residuals,
        method: TruncatedMethod::Auto,
        iterations: 0,
    };
    Ok((found, converged))
}
