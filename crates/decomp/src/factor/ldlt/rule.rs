//! The two tests of the rook rule.

use core_mat::{Real, Scalar};

/// (1 + √17)/8, for which two steps with single pivots allow as much growth as one with a pair.
pub(crate) const ALPHA: f64 = 0.640_388_203_202_207_6;

/// Whether a diagonal entry cannot be a pivot, in a column whose largest entry has this `size`.
#[inline(always)]
pub(super) fn is_too_small<T: Scalar>(entry: T, size: T::Real) -> bool {
    entry.re().abs() / size < Real::from_f64(ALPHA)
}

/// The largest entry of a column whose diagonal entry is too small.
#[derive(Clone, Copy)]
pub(super) struct Entry<T> {
    pub row: usize,
    pub size: T,
}

impl<T: Real> Entry<T> {
    /// Whether its two variables make a block, given what the other's column has.
    #[inline(always)]
    pub fn makes_pair(self, further: Option<Self>) -> bool {
        further.is_some_and(|further| further.size <= self.size)
    }
}
