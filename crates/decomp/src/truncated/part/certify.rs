//! The proof that no value was missed.
//!
//! The inertia of A − μ·M counts the eigenvalues below μ. So one more factorization, or two around a
//! centre, counts those in a window that stops just short of the farthest value that was found. If
//! the search has as many there, nothing nearer is left. If it has fewer it goes on, from new random
//! vectors that are orthogonal to all that it has.
//!
//! The window stops short because the last value may have more copies, which are no nearer. Its edge
//! keeps clear of every value by more than the errors of the factorization.

use core_mat::{Real, Scalar};

use super::Which;
use super::inverse::Inverse;
use super::pencil::Pencil;
use super::shifted::Job;
use crate::door::error::Result;
use crate::door::memory::{listed, matrix};
use crate::truncated::basis::ranked;
use crate::truncated::results::TruncatedMethod;
use crate::truncated::search::Search;

/// Searches on until the count agrees, and says whether it did. If rounding has put a value on the
/// wrong side of the edge, it cannot, and the edge moves farther off.
pub(super) fn certify<T: Scalar>(
    job: Job<'_, T>,
    pencil: &Pencil<'_, T>,
    inverse: &Inverse<'_, T>,
    search: &mut Search<'_, T>,
) -> Result<bool> {
    let values = |search: &Search<'_, T>| job.values(search, inverse, search.locked);
    let from_shift = |value: f64| (job.axis.eigenvalue(value) - inverse.shift).abs();
    for widening in [1.0, 16.0, 256.0] {
        let (low, high) = window(job, &values(search)?, inverse, widening)?;
        let is_empty =
            high <= low || (inverse.is_below && job.axis.eigenvalue(high) <= inverse.shift);
        let count = match is_empty {
            true => 0,
            false if inverse.is_below => pencil.count_below(high)?,
            false => pencil
                .count_below(high)?
                .saturating_sub(pencil.count_below(low)?),
        };
        // Each turn locks a vector that may be in the window, or ends the loop.
        let (mut is_near, reach) = (true, from_shift(high));
        loop {
            let found = (values(search)?
                .iter()
                .filter(|value| (low..high).contains(value)))
            .count();
            if found == count {
                return Ok(true);
            }
            let locked = search.locked;
            if found > count || !is_near || locked == search.basis.dimension {
                break;
            }
            search.problem.k = (locked + (count - found).min(locked)).min(search.basis.dimension);
            search.find(
                TruncatedMethod::Lanczos,
                matrix(search.problem.order, 0)?,
                0.0,
            )?;
            if search.wanted() > 0 {
                return Ok(false);
            }
            is_near = values(search)?[locked..]
                .iter()
                .any(|&value| from_shift(value) < reach);
        }
    }
    Ok(false)
}

/// The values that are clearly nearer than the kth of those found.
fn window<T: Scalar>(
    job: Job<'_, T>,
    values: &[f64],
    inverse: &Inverse<'_, T>,
    widening: f64,
) -> Result<(f64, f64)> {
    // From below the spectrum, the nearest values are the smallest.
    let which = if inverse.is_below {
        Which::Smallest
    } else {
        job.which
    };
    let order = ranked(values.len(), &|i| which.distance(values[i]))?;
    let nearest = listed(order[..job.k].iter().map(|&i| values[i]))?;
    let margin = |value: f64| {
        let distance = (value - job.axis.value(inverse.shift)).abs();
        let rounding = 4.0 * T::Real::EPSILON.to_f64() * value.abs();
        widening * (job.axis.blur(value) + rounding + 4.0 * job.tolerance() * distance)
    };
    let mut edge = f64::INFINITY;
    for &value in nearest.iter().rev() {
        if which.distance(value) + margin(value) > edge || edge == f64::INFINITY {
            edge = Real::min(edge, which.distance(value) - margin(value));
        }
    }
    Ok(match which {
        Which::Near(centre) => (centre - edge, centre + edge),
        _ => (f64::NEG_INFINITY, edge),
    })
}
