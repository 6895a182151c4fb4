//! Whether another solution fits as well as the balanced one, to rounding error.

use core_mat::kernels::norm;
use core_mat::{Real, Scalar};

use super::rank::{RowSpace, weighted_norm};
use super::system::System;

/// What a solution may do and still fit as well as the balanced one, to rounding error.
pub(super) struct Rounding<R> {
    /// The length of what it may leave out of the fit.
    pub omission: R,
    /// The length by which it may change the fit in all.
    pub change: R,
    /// The length of the vector of its terms ‖aⱼ‖·xⱼ. Rounding x moves A·x by about ε/5 of that.
    pub terms: R,
    /// The part of that change that may lie along a column, besides what its own terms explain.
    pub slope: R,
}

impl<R: Real> Rounding<R> {
    /// From the balanced solution `x`, its `fit` in any orthonormal coordinates, and its `residual`.
    pub fn of<T: Scalar<Real = R>>(
        system: &System<'_, T>,
        space: &RowSpace<'_, T>,
        fit: &[T],
        x: &[T],
        residual: &[T],
    ) -> Self {
        let (times, epsilon) = (R::from_usize, system.precision);
        let (fit, terms, residual) = (norm(fit), weighted_norm(x, space.lengths), norm(residual));
        // What rounding b and A can do to the fit. Past a gap, what was dropped is rounding too.
        let (of_b, of_a) = (epsilon * fit, epsilon * space.largest * terms);
        let dropped = if space.has_gap() {
            space.dropped * terms
        } else {
            R::ZERO
        };
        // A change adds its square to that of the residual, which so grows by only ε of itself.
        let unseen = epsilon.sqrt() * residual;
        // An ill-conditioned A fits noise with huge terms, and the residual is as uncertain as they.
        let uncertain = match is_ill_conditioned(system, space) {
            true => (R::TWO * residual * of_a).sqrt(),
            false => R::ZERO,
        };
        Self {
            slope: times(32) * epsilon * (fit + residual) + times(4) * space.dropped * residual,
            omission: times(8) * of_b + of_a + uncertain,
            change: times(32) * of_b + R::TWO * (of_a + uncertain) + times(4) * dropped + unseen,
            terms: (times(128) * of_b + times(16) * epsilon * terms + unseen) / R::EPSILON,
        }
    }
}

fn is_ill_conditioned<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    space: &RowSpace<'_, T>,
) -> bool {
    space.condition() * system.precision.sqrt() > R::ONE
}

/// Whether `x`, whose fit differs by `change` from the best, is itself a least-squares solution to
/// rounding error. The balanced solution's terms may be so large that their errors excuse too much.
pub(super) fn is_stationary<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    space: &RowSpace<'_, T>,
    x: &[T],
    change: &[T],
    slope: R,
) -> bool {
    let rounding =
        R::from_usize(32) * system.precision * space.largest + R::from_usize(4) * space.dropped;
    let allowed = slope + rounding * weighted_norm(x, space.lengths);
    let along = |j: usize| {
        (0..change.len())
            .map(|i| system.entry(i, j).conj() * change[i])
            .sum::<T>()
    };
    norm(change) <= allowed || (0..x.len()).all(|j| along(j).abs() <= allowed * space.lengths[j])
}

/// Whether a `change` to A·x that is small beside the whole is large beside the terms of some row,
/// as it is when a block of small rows and columns has been left out. If A is ill conditioned, x is
/// itself no guide to such rows.
pub(super) fn loses_a_row<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    space: &RowSpace<'_, T>,
    x: &[T],
    change: &[T],
) -> bool {
    let is_lost = |i: usize| {
        let terms = (0..x.len()).map(|j| (system.entry(i, j) * x[j]).abs());
        R::from_usize(16) * change[i].abs() > terms.sum()
    };
    !is_ill_conditioned(system, space) && (0..change.len()).any(is_lost)
}
