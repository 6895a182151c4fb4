//! The driver of the truncated eigendecomposition.

use core_mat::kernels::{add_scaled, norm};
use core_mat::{MatMut, MatRef, Operator, Real};

use super::choose::{Attempt, default_tolerance};
use super::options::{Settings, TruncatedEigen, TruncatedMethod};
use super::search::Problem;
use super::source::Source;
use crate::auto::eigen::options::SymmetricEigen;
use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::input::unscale;
use crate::door::memory::listed;
use crate::door::output::fix_column_signs;
use crate::factor::products::{inner_products, multiply_in_place, product};

/// The result, and whether it meets the tolerance.
pub(super) fn solve<T: Real>(
    options: Settings<'_, T>,
    a: &dyn Operator<T>,
    k: usize,
) -> Result<(TruncatedEigen<T>, bool)> {
    let a = Source::new(a)?;
    a.check_symmetric(default_tolerance::<T>(a.shape()) / 16.0)?;
    let ((tolerance, start), (width, work)) = (options.check(a.shape(), k)?, a.cost(k));
    let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| a.apply_symmetric(y, x);
    let attempt = Attempt {
        source: a,
        problem: Problem {
            apply: &apply,
            order: a.shape().0,
            k,
            is_gram: false,
            width,
            work,
        },
        tolerance,
        start: start.view(),
    };
    let dense = |a: MatRef<'_, T>| {
        let found = lower().leading_vectors(k).compute(a)?;
        Ok((
            found.vectors,
            MatRef::from(&found.values).norm_max().to_f64(),
        ))
    };
    let finish = |v: MatRef<'_, T>, norm: f64| finish(a, v, tolerance * norm);
    let (mut found, converged, how) = options.run(attempt, dense, finish)?;
    (found.method, found.iterations) = how;
    fix_column_signs(found.vectors.view_mut());
    unscale(&mut found.values, a.unit)?;
    unscale(&mut found.residuals, a.unit)?;
    Ok((found, converged))
}

fn lower() -> crate::auto::eigen::options::EigenOptions {
    SymmetricEigen::options().triangle(Triangle::Lower)
}

/// The best pairs in the span of `v`, and whether no residual is over `allowed`.
fn finish<T: Real>(
    a: Source<'_, T>,
    v: MatRef<'_, T>,
    allowed: f64,
) -> Result<(TruncatedEigen<T>, bool)> {
    let mut errors = a.times(v)?;
    let ritz = lower().compute(&inner_products(v, errors.view())?)?;
    let vectors = product(v, ritz.vectors.view())?;
    multiply_in_place(errors.view_mut(), ritz.vectors.view())?;
    let residual = |j: usize| {
        add_scaled(errors.col_mut(j), -ritz.values[j], vectors.col(j));
        norm(errors.col(j))
    };
    let residuals = listed((0..v.ncols()).map(residual))?;
    let converged = residuals.iter().all(|r| r.to_f64() <= allowed);
    let found = TruncatedEigen {
        values: ritz.values,
        vectors,
        residuals,
        method: TruncatedMethod::Auto,
        iterations: 0,
    };
    Ok((found, converged))
}
