//! Which singular values count as zero.

use core_mat::Real;

use crate::door::error::{Error, Result};
use crate::door::output::numerical_rank;

/// The size up to which a singular value counts as zero.
///
/// The functions `rank`, `null_space`, `range` and `pseudo_inverse` use the default. The methods of the same
/// names use this one.
///
/// ```
/// use decomp::Cutoff;
///
/// let measured = [[1.0, 2.0], [2.0, 4.001]];
/// assert_eq!(decomp::rank(&measured)?, 2);
/// assert_eq!(Cutoff::Absolute(0.01).rank(&measured)?, 1);
/// # Ok::<(), decomp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[doc(alias = "rcond", alias = "tolerance")]
pub enum Cutoff {
    /// max(m, n)·ε·σ₁, which rounding errors alone can explain.
    #[default]
    Rounding,
    /// This multiple of the largest value.
    Relative(f64),
    /// This size, in the units of the matrix.
    Absolute(f64),
}

impl Cutoff {
    /// How many of the descending values `s` are above it.
    pub(crate) fn count<T: Real>(self, s: &[T], longer_side: usize) -> Result<usize> {
        let (bound, unit) = match self {
            Self::Rounding => return Ok(numerical_rank(s, longer_side)),
            Self::Relative(bound) => (bound, s.first().map_or(1.0, |s| s.to_f64())),
            Self::Absolute(bound) => (bound, 1.0),
        };
        check_cutoff(bound)?;
        Ok(s.partition_point(|s| s.to_f64() / unit > bound))
    }
}

pub(crate) fn check_cutoff<T: Real>(bound: T) -> Result {
    (bound >= T::ZERO)
        .then_some(())
        .ok_or(Error::InvalidOption {
            name: "the cut-off",
            range: "zero or more",
        })
}
