//! The driver of the truncated SVD.
//!
//! The search finds the right vectors V of A or of Aᵀ. The values and the other vectors then come
//! from an SVD of A·V, which squares nothing.

use core_mat::kernels::{add_scaled, norm};
use core_mat::{Mat, MatMut, MatRef, Operator, Real};

use super::choose::Attempt;
use super::options::{Settings, TruncatedMethod, TruncatedSvd};
use super::search::Problem;
use super::source::{Source, normalized};
use crate::auto::svd::options::{Svd, svd};
use crate::door::error::{Error, Result};
use crate::door::input::unscale;
use crate::door::memory::{copy, listed};
use crate::door::output::{Factors, fix_signs};
use crate::factor::cholesky;
use crate::factor::products::{gram, multiply_in_place, product};
use crate::factor::triangular::Triangular;

/// The result, and whether it meets the tolerance.
pub(super) fn solve<T: Real>(
    options: Settings<'_, T>,
    a: &dyn Operator<T>,
    k: usize,
) -> Result<(TruncatedSvd<T>, bool)> {
    of_source(options, Source::new(a)?, k)
}

/// The same for a matrix that has been checked.
pub(super) fn of_source<T: Real>(
    options: Settings<'_, T>,
    source: Source<'_, T>,
    k: usize,
) -> Result<(TruncatedSvd<T>, bool)> {
    let ((tolerance, start), is_transposed) =
        (options.check(source.shape(), k)?, transposes(source, k));
    let (oriented, start) = match is_transposed {
        true => (source.t(), normalized(source.times(start.view())?.view())?),
        false => (source, start),
    };
    let (mut found, converged) = match source.sparse() {
        Some(a) if is_transposed => {
            let by_columns = a.transpose().map_err(|_| Error::OutOfMemory)?;
            search(
                options,
                Source::new(&by_columns)?,
                k,
                tolerance,
                start.view(),
            )?
        }
        _ => search(options, oriented, k, tolerance, start.view())?,
    };
    if is_transposed {
        core::mem::swap(&mut found.u, &mut found.v);
    }
    let (u, v) = (Some(found.u.view_mut()), Some(found.v.view_mut()));
    fix_signs(Factors { u, v }, k);
    unscale(&mut found.s, source.unit)?;
    unscale(&mut found.residuals, source.unit)?;
    Ok((found, converged))
}

/// Whether to work on Aᵀ. Shorter vectors are cheaper to keep orthogonal, but for a dense matrix
/// that is nothing beside reading it once in each step instead of twice.
fn transposes<T: Real>(a: Source<'_, T>, k: usize) -> bool {
    let (m, n) = a.shape();
    match (a.plain_row_major(), a.t().plain_row_major()) {
        (None, Some(_)) if n >= 8 * (k + 40) => true,
        (Some(_), None) if m >= 8 * (k + 40) => false,
        _ => m < n,
    }
}

fn search<T: Real>(
    options: Settings<'_, T>,
    a: Source<'_, T>,
    k: usize,
    tolerance: f64,
    start: MatRef<'_, T>,
) -> Result<(TruncatedSvd<T>, bool)> {
    let ((width, work), n) = (a.cost(k), a.shape().1);
    let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| a.apply_gram(y, x);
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
    let Svd { u, s, v: turn, .. } = svd_of_image(a.times(v)?)?;
    let v = product(v, turn.view())?;
    let mut errors = a.t().times(u.view())?;
    let residual = |j: usize| {
        add_scaled(errors.col_mut(j), -s[j], v.col(j));
        norm(errors.col(j))
    };
    let residuals = listed((0..s.len()).map(residual))?;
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

/// The SVD of W = A·V. Once V has converged the columns of W are nearly orthogonal, however their
/// lengths differ, and then the R of W = Q·R follows safely from WᵀW = RᵀR.
fn svd_of_image<T: Real>(mut w: Mat<T>) -> Result<Svd<T>> {
    let (m, k) = w.shape();
    if k == 0 || m < 4 * k {
        return svd(&w);
    }
    let mut l = gram(w.view())?;
    let cosine = |i, j| l[(i, j)].abs() / (l[(i, i)].sqrt() * l[(j, j)].sqrt());
    let cosines: T = (0..k)
        .flat_map(|j| (j + 1..k).map(move |i| cosine(i, j)))
        .sum();
    if !(cosines < T::HALF && (0..k).all(|j| l[(j, j)] > T::TINY)) {
        return svd(&w);
    }
    cholesky::factor(l.view_mut())?;
    let mut f = svd(l.t())?;
    Triangular::lower(l.view()).t().solve(f.u.view_mut());
    multiply_in_place(w.view_mut(), f.u.view())?;
    f.u = w;
    Ok(f)
}
