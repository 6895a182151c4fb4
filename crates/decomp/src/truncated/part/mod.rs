//! Any part of the spectrum, and the problem A·x = λ·M·x with a mass matrix.
//!
//! Lanczos finds the values that stand out, and the lowest modes of a structure do not: they crowd
//! at zero, as seen from ‖A‖. But (A − σ·M)⁻¹·M has the same vectors with the values 1/(λ − σ), so
//! those nearest to the *shift* σ stand far out (Ericsson and Ruhe). A sparse factorization applies
//! that inverse, and a few dozen solves are then enough.
//!
//! | File | Job |
//! |---|---|
//! | `eigen`, `svd` | the drivers, which choose a route |
//! | `pencil` | factoring A − σ·M, and finding a shift below the spectrum |
//! | `inverse` | solving with those factors, or with the caller's inverse |
//! | `shifted` | the search, and moving a shift that is too far away |
//! | `certify` | counting values by inertia, so that none is missed |
//! | `pairs`, `triplets` | refining the results until small values have all their digits |
//! | `mass` | the inner product of M, which may be singular |

mod certify;
pub(super) mod eigen;
mod inverse;
mod mass;
mod pairs;
mod pencil;
mod shifted;
pub(super) mod svd;
mod triplets;

use alloc::vec::Vec;
use core::fmt;

use core_mat::{Operator, Scalar};

use super::basis::ranked;
use super::choose::MOST_WRITTEN_OUT;
use super::options::Settings;
use super::results::TruncatedMethod;
use crate::door::error::{Error, Result};
use crate::door::select::Select;

/// The part of the spectrum that a truncated decomposition finds. The values that it returns descend,
/// whichever they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Which {
    /// The largest values, counting their signs.
    #[default]
    Largest,
    /// The smallest values, counting their signs.
    Smallest,
    /// The values of largest magnitude.
    Magnitude,
    /// The values nearest to this number.
    Near(f64),
}

impl Which {
    /// The same choice among values that have been multiplied by `over`/`under`.
    #[inline]
    fn scaled(self, over: f64, under: f64) -> Self {
        match self {
            Self::Near(centre) => Self::Near(rescaled(centre, over, under)),
            _ => self,
        }
    }

    /// What a dense solver must compute for `k` of these values.
    #[inline]
    fn select(self, k: usize) -> Select {
        match self {
            Self::Largest => Select::Largest(k),
            Self::Smallest => Select::Smallest(k),
            _ => Select::All,
        }
    }

    /// A number that is lower for a value that is wanted more.
    #[inline]
    fn distance(self, value: f64) -> f64 {
        match self {
            Self::Largest => -value,
            Self::Smallest => value,
            Self::Magnitude => -value.abs(),
            Self::Near(centre) => (value - centre).abs(),
        }
    }

    /// The places of the best `k` of `values`, in descending order of value.
    #[inline]
    fn best(self, values: &[f64], k: usize) -> Result<Vec<usize>> {
        // From a centre that is far outside, all the distances would round to one number.
        let within = |centre: f64| {
            let ends = (f64::INFINITY, f64::NEG_INFINITY);
            let (low, high) =
                (values.iter()).fold(ends, |(low, high), &x| (x.min(low), x.max(high)));
            centre.max(low).min(high)
        };
        let which = match self {
            Self::Near(centre) => Self::Near(within(centre)),
            _ => self,
        };
        let nearest = ranked(values.len(), &|i| which.distance(values[i]))?;
        let mut best = ranked(k, &|i| -values[nearest[i]])?;
        best.iter_mut().for_each(|i| *i = nearest[*i]);
        Ok(best)
    }
}

/// x·`over`/`under` for two powers of two, whose ratio may be out of range.
#[inline]
fn rescaled(x: f64, over: f64, under: f64) -> f64 {
    match over / under {
        ratio if ratio.is_normal() => x * ratio,
        _ => x * over / under,
    }
}

/// What is asked for besides the largest values.
#[derive(Clone, Copy, Default)]
pub(super) struct Request<'a, T: Scalar> {
    pub which: Which,
    pub mass: Option<&'a dyn Operator<T>>,
    /// A shift, and the inverse for it.
    pub inverse: Option<(f64, &'a dyn Operator<T>)>,
}

/// The settings, the request, the matrix and k.
pub(super) type Call<'a, T> = (Settings<'a, T>, Request<'a, T>, &'a dyn Operator<T>, usize);

impl<T: Scalar> Request<'_, T> {
    fn check(self) -> Result {
        let invalid = |name, range| Err(Error::InvalidOption { name, range });
        match (self.which, self.inverse.map(|(shift, _)| shift)) {
            (Which::Near(centre), _) if !centre.is_finite() => {
                invalid("the number in `Near`", "finite")
            }
            (_, Some(shift)) if !shift.is_finite() => invalid("the shift of the inverse", "finite"),
            (Which::Near(centre), Some(shift)) if centre != shift => {
                invalid("the shift of the inverse", "the number in `Near`")
            }
            (Which::Largest | Which::Magnitude, Some(_)) => {
                invalid("with an inverse, `which`", "`Smallest` or `Near`")
            }
            _ => Ok(()),
        }
    }
}

impl<T: Scalar> fmt::Debug for Request<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("which", &self.which)
            .field("mass", &self.mass.map(Operator::shape))
            .field("shift", &self.inverse.map(|(shift, _)| shift))
            .finish()
    }
}

/// Whether the dense solver takes over from shift and invert, given whether that succeeded. It can fail if
/// the entries span far more than the precision.
fn turns_to_dense<T: Scalar>(
    options: Settings<'_, T>,
    (m, n): (usize, usize),
    outcome: Result<bool, &Error>,
) -> bool {
    let has_failed = matches!(
        outcome,
        Ok(false) | Err(Error::NoConvergence | Error::Inaccurate | Error::Overflow)
    );
    has_failed
        && options.method == TruncatedMethod::Auto
        && options.max_iterations.is_none()
        && m.saturating_mul(n) <= MOST_WRITTEN_OUT
}

const NEEDS_INVERSE: Error = Error::InvalidOption {
    name: "an operator that is too large to write out",
    range: "given with its `inverse`, or as a sparse matrix",
};

const NEEDS_SHIFT: Error = Error::InvalidOption {
    name: "for these values, the method",
    range: "`Auto`, `ShiftInvert` or `Dense`",
};
