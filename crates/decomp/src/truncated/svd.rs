//! The driver of the truncated SVD.
//!
//! The search finds the right vectors V of A or of Aᵀ. The values and the other vectors then come
//! from an SVD of A·V, which squares nothing.

use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar};

use super::basis::residuals;
use super::choose::Attempt;
use super::options::Settings;
use super::results::{TruncatedMethod, TruncatedSvd};
use super::search::{Kind, Problem};
use super::source::{Source, normalized};
use crate::auto::svd::options::{Svd, svd};
use crate::door::error::{Error, Result};
use crate::door::input::unscale;
use crate::door::output::{Factors, fix_signs};
use crate::door::select::Select;
use crate::factor::cholesky;
use crate::factor::products::{gram, multiply_in_place, product};
use crate::factor::triangular::Triangular;

/// The result, and whether it meets the tolerance.
pub(super) fn solve<T: Scalar>(
    options: Settings<'_, T>,
    a: &dyn Operator<T>,
    k: usize,
) -> Result<(TruncatedSvd<T>, bool)> {
    of_source(options, Source::new(a)?, k)
}

/// The same for a matrix that has been checked.
pub(super) fn of_source<T: Scalar>(
    options: Settings<'_, T>,
    source: Source<'_, T>,
    k: usize,
) -> Result<(TruncatedSvd<T>, bool)> {
    let ((tolerance, start), is_transposed) =
        (options.check(source.shape(), k)?, transposes(source, k));
    let (oriented, start) = oriented(source, start, is_transposed)?;
    let (found, converged) = match source.sparse() {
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
    Ok((deliver(found, is_transposed, source.unit)?, converged))
}

/// A or Aᵀ, and the start for its right vectors.
pub(super) fn oriented<T: Scalar>(
    a: Source<'_, T>,
    start: Mat<T>,
    is_transposed: bool,
) -> Result<(Source<'_, T>, Mat<T>)> {
    if !is_transposed {
        return Ok((a, start));
    }
    let mut left = a.times(start.view())?;
    left.view_mut().conjugate();
    Ok((a.t(), normalized(left.view())?))
}

/// The triplets of A, from those of A or Aᵀ in this `unit`.
pub(super) fn deliver<T: Scalar>(
    mut found: TruncatedSvd<T>,
    is_transposed: bool,
    unit: T::Real,
) -> Result<TruncatedSvd<T>> {
    if is_transposed {
        core::mem::swap(&mut found.u, &mut found.v);
        found.u.view_mut().conjugate();
        found.v.view_mut().conjugate();
    }
    let (u, v) = (Some(found.u.view_mut()), Some(found.v.view_mut()));
    fix_signs(Factors { u, v }, found.s.len());
    unscale(&mut found.s, unit)?;
    unscale(&mut found.residuals, unit)?;
    found.is_certified |= found.method == TruncatedMethod::Dense;
    Ok(found)
}

/// Whether to work on Aᵀ. Shorter vectors are cheaper to keep orthogonal, but for a dense matrix
/// that is nothing beside reading it once in each step instead of twice.
fn transposes<T: Scalar>(a: Source<'_, T>, k: usize) -> bool {
    let (m, n) = a.shape();
    match (a.is_read_by_rows(), a.t().is_read_by_rows()) {
        (false, true) if n >= 8 * (k + 40) => true,
        (true, false) if m >= 8 * (k + 40) => false,
        _ => m < n,
    }
}

fn search<T: Scalar>(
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
            kind: Kind::Gram,
            metric: None,
            width,
            work: work.saturating_mul(2),
        },
        tolerance,
        start,
    };
    let dense = |a: MatRef<'_, T>| {
        Ok((
            Svd::options()
                .select(Select::Largest(k))
                .right_vectors(a)?
                .v,
            0.0,
        ))
    };
    let (mut found, converged, how) =
        options.run(attempt, dense, |v, _| finish(a, v, tolerance))?;
    (found.method, found.iterations) = how;
    Ok((found, converged))
}

/// The best triplets whose right vectors lie in the span of `v`, and whether they are good enough.
fn finish<T: Scalar>(
    a: Source<'_, T>,
    v: MatRef<'_, T>,
    tolerance: f64,
) -> Result<(TruncatedSvd<T>, bool)> {
    let Svd { u, s, v: turn, .. } = svd_of_image(a.times(v)?)?;
    let v = product(v, turn.view())?;
    let residuals = residuals(&mut a.adjoint_times(u.view())?, v.view(), &s)?;
    let converged = (residuals.iter()).all(|r| r.to_f64() <= tolerance * s[0].to_f64());
    let found = TruncatedSvd {
        u,
        s,
        v,
        residuals,
        method: TruncatedMethod::Auto,
        iterations: 0,
        is_certified: false,
    };
    Ok((found, converged))
}

/// The SVD of W = A·V. Once V has converged the columns of W are nearly orthogonal, however their
/// lengths differ, and then the R of W = Q·R follows safely from WᵀW = RᵀR.
fn svd_of_image<T: Scalar>(mut w: Mat<T>) -> Result<Svd<T>> {
    let (m, k) = w.shape();
    if k == 0 || m < 4 * k {
        return svd(&w);
    }
    let mut l = gram(w.view())?;
    let cosine = |i, j| l[(i, j)].abs() / (l[(i, i)].re().sqrt() * l[(j, j)].re().sqrt());
    let cosines: T::Real = (0..k)
        .flat_map(|j| (j + 1..k).map(move |i| cosine(i, j)))
        .sum();
    if !(cosines < T::Real::HALF && (0..k).all(|j| l[(j, j)].re() > T::Real::TINY)) {
        return svd(&w);
    }
    cholesky::factor(l.view_mut())?;
    // With WᴴW = L·Lᴴ, R is the transpose of the conjugate.
    l.view_mut().conjugate();
    let mut f = svd(l.t())?;
    Triangular::lower(l.view()).t().solve(f.u.view_mut());
    multiply_in_place(w.view_mut(), f.u.view())?;
    f.u = w;
    Ok(f)
}
