//! The driver of the truncated eigendecomposition, for the ends of the spectrum.

use core_mat::kernels::scale;
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar};

use super::basis::residuals;
use super::choose::{Attempt, default_tolerance};
use super::options::Settings;
use super::part::Which;
use super::results::{TruncatedEigen, TruncatedMethod};
use super::search::{Kind, Problem};
use super::source::Source;
use crate::auto::eigen::options::{EigenOptions, SymmetricEigen};
use crate::door::error::Result;
use crate::door::input::{Triangle, unscale};
use crate::door::output::fix_column_signs;
use crate::door::select::Select;
use crate::factor::products::{inner_products, multiply_in_place, norm_from_below, product};

/// The largest pairs, and whether they meet the tolerance.
pub(super) fn solve<T: Scalar>(
    options: Settings<'_, T>,
    a: &dyn Operator<T>,
    k: usize,
) -> Result<(TruncatedEigen<T>, bool)> {
    let dense = |a: MatRef<'_, T>| selected(a, Select::Largest(k));
    by_products(options, symmetric(a)?, Which::Largest, k, &dense)
}

/// Some vectors of a dense matrix, and about its norm.
pub(super) fn selected<T: Scalar>(a: MatRef<'_, T>, select: Select) -> Result<(Mat<T>, f64)> {
    let found = lower().select(select).compute(a)?;
    let others = if a.is_empty() {
        T::Real::ZERO
    } else {
        norm_from_below(a)?
    };
    Ok((
        found.vectors,
        Real::max(MatRef::from(&found.values).norm_max(), others).to_f64(),
    ))
}

/// The door for a symmetric operator.
pub(super) fn symmetric<T: Scalar>(a: &dyn Operator<T>) -> Result<Source<'_, T>> {
    Source::symmetric(a, default_tolerance::<T>(a.shape()) / 16.0)
}

/// Finds the wanted vectors of a dense matrix, and its norm.
type Dense<'a, T> = &'a dyn Fn(MatRef<'_, T>) -> Result<(Mat<T>, f64)>;

/// The pairs at an end of the spectrum by iterating with A itself, or any pairs by `dense`.
pub(super) fn by_products<T: Scalar>(
    options: Settings<'_, T>,
    a: Source<'_, T>,
    which: Which,
    k: usize,
    dense: Dense<'_, T>,
) -> Result<(TruncatedEigen<T>, bool)> {
    let ((tolerance, start), (width, work)) = (options.check(a.shape(), k)?, a.cost(k));
    let apply = |mut y: MatMut<'_, T>, x: MatRef<'_, T>| {
        a.apply_symmetric(y.reborrow(), x)?;
        turn_over(y, which);
        Ok(())
    };
    let attempt = Attempt {
        source: a,
        problem: Problem {
            apply: &apply,
            order: a.shape().0,
            k,
            kind: kind_for(which),
            metric: None,
            width,
            work,
        },
        tolerance,
        start: start.view(),
    };
    let finish = |v: MatRef<'_, T>, norm: f64| finish(a, v, tolerance * norm);
    let (mut found, converged, how) = options.run(attempt, dense, finish)?;
    (found.method, found.iterations) = how;
    found.is_certified = found.method == TruncatedMethod::Dense;
    fix_column_signs(found.vectors.view_mut());
    unscale(&mut found.values, a.unit)?;
    unscale(&mut found.residuals, a.unit)?;
    Ok((found, converged))
}

/// Negates a product if the smallest values are wanted, which makes them the largest.
pub(super) fn turn_over<T: Scalar>(mut y: MatMut<'_, T>, which: Which) {
    if which == Which::Smallest {
        (0..y.ncols()).for_each(|j| scale(y.col_mut(j), -T::ONE));
    }
}

#[inline]
pub(super) fn kind_for(which: Which) -> Kind {
    match which {
        Which::Magnitude => Kind::Unsigned,
        _ => Kind::Signed,
    }
}

#[inline]
pub(super) fn lower() -> EigenOptions {
    SymmetricEigen::options().triangle(Triangle::Lower)
}

/// The best pairs in the span of `v`, and whether no residual is over `allowed`.
fn finish<T: Scalar>(
    a: Source<'_, T>,
    v: MatRef<'_, T>,
    allowed: f64,
) -> Result<(TruncatedEigen<T>, bool)> {
    let mut errors = a.times(v)?;
    let ritz = lower().compute(&inner_products(v, errors.view())?)?;
    let vectors = product(v, ritz.vectors.view())?;
    multiply_in_place(errors.view_mut(), ritz.vectors.view())?;
    let residuals = residuals(&mut errors, vectors.view(), &ritz.values)?;
    let converged = residuals.iter().all(|r| r.to_f64() <= allowed);
    let found = TruncatedEigen {
        values: ritz.values,
        vectors,
        residuals,
        method: TruncatedMethod::Auto,
        iterations: 0,
        is_certified: false,
    };
    Ok((found, converged))
}
