//! What the solvers of the smallest orders share.
//!
//! Up to order 8, setting up tiles and loops takes longer than the arithmetic. So Cholesky and substitution
//! each have a *short* form, whose steps are written out. The order-8 rows of the benchmark's `factor` suite pay
//! for them.

use core_mat::simd::HAS_SIMD;

use crate::tuning;

/// The most steps.
pub(crate) const SHORT: usize = tuning::TUNED.short_order;

/// Whether a matrix of this order takes the short forms.
#[inline]
pub(crate) fn is_short(order: usize) -> bool {
    HAS_SIMD && order > 0 && order <= tuning::get().short_order
}

/// Calls `step(k)` for each k below `count`, with a copy of its code for each. The loops inside it then have
/// constant bounds, and its arrays stay in registers.
#[inline(always)]
pub(crate) fn ascending(count: usize, mut step: impl FnMut(usize)) {
    macro_rules! each {
        ($($k:literal)*) => { $(if $k >= count { return; } step($k);)* };
    }
    each!(0 1 2 3 4 5 6 7);
}

/// The same from the last back.
#[inline(always)]
pub(crate) fn descending(count: usize, mut step: impl FnMut(usize)) {
    macro_rules! each {
        ($($k:literal)*) => { $(if $k < count { step($k) })* };
    }
    each!(7 6 5 4 3 2 1 0);
}
