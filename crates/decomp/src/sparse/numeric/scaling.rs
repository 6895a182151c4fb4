//! Scaling the variables by powers of two, which is exact, so that each row's largest entry is near 1.
//!
//! Nothing can then overflow, and the choice of pivots does not depend on whether a variable is a length or an
//! angle. Ruiz's iteration divides each row and column by the root of its largest entry, again and again. For
//! a definite matrix it ends with a diagonal of ones, so Cholesky's factorization goes there at once.

use alloc::vec::Vec;

use core_mat::{Real, Scalar};

use super::pivots::Pivoting;
use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::lists::filled;
use crate::sparse::shifted::{Slots, Values};

/// Each step halves the distance of the exponents from zero, and they have 11 bits.
const MOST_STEPS: usize = 12;

/// Overwrites A with S·A·S, and returns the diagonal of S.
pub(in crate::sparse) fn equilibrate<T: Scalar>(
    a: &mut Values<T>,
    slots: Slots<'_>,
    pivoting: Pivoting,
) -> Result<Vec<T::Real>> {
    let scales = match pivoting {
        Pivoting::None => listed(a.diagonal.iter().map(|d| step(d.abs())))?,
        Pivoting::Threshold => ruiz(a, slots)?,
    };
    for (v, &s) in scales.iter().enumerate() {
        a.diagonal[v] = a.diagonal[v] * s * s;
        for (u, slot) in slots.around(v).take_while(|&(u, _)| u < v) {
            let (low, high) = (Real::min(s, scales[u]), Real::max(s, scales[u]));
            a.below[slot] = a.below[slot].times(low).times(high);
        }
    }
    Ok(scales)
}

/// The scale that brings a diagonal entry of this size into [1, 4).
#[inline]
fn step<R: Real>(size: R) -> R {
    if size > R::ZERO {
        R::ONE / size.sqrt().binade()
    } else {
        R::ONE
    }
}

fn ruiz<T: Scalar>(a: &Values<T>, slots: Slots<'_>) -> Result<Vec<T::Real>> {
    let one = T::Real::ONE;
    let (mut scales, mut steps) = (
        filled(a.diagonal.len(), one)?,
        filled(a.diagonal.len(), one)?,
    );
    for _ in 0..MOST_STEPS {
        for (v, &s) in scales.iter().enumerate() {
            let sizes = (slots.around(v)).map(|(u, slot)| a.below[slot].largest_part() * scales[u]);
            steps[v] = step(s * sizes.fold(a.diagonal[v].abs() * s, Real::max));
        }
        for (s, &step) in scales.iter_mut().zip(&steps) {
            *s = Real::min(*s * step, one / T::Real::MIN_POSITIVE);
        }
        // A step that is the same for all leaves nothing for another to do.
        let is_near_one = |step| (T::Real::HALF..=T::Real::TWO).contains(step);
        if steps.iter().all(is_near_one) || steps.iter().all(|&step| step == steps[0]) {
            break;
        }
    }
    Ok(scales)
}
