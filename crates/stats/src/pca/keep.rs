//! How many components to keep. The rules are those of a low-rank approximation.

use core_mat::Real;
use decomp::Rank;

use crate::Error;
use crate::numbers::listed;

/// How many components to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Keep {
    /// As many as there are columns, or rows less one if that is fewer. Without centring, the
    /// rows count in full.
    #[default]
    All,
    /// This many.
    Count(usize),
    /// The fewest that together explain this share of the variance, above 0 and at most 1.
    Variance(f64),
    /// Those that stand above noise of one unknown size in every column, by Gavish and Donoho's
    /// threshold. It judges the noise by the median component, so over half of them must be noise.
    /// It may keep none.
    GavishDonoho,
}

impl Keep {
    /// Checks the rule for data with `available` components.
    pub(super) fn check(self, available: usize) -> Result<(), Error> {
        match self {
            Self::Count(asked) if asked > available => {
                Err(Error::TooManyComponents { asked, available })
            }
            Self::Variance(share) => {
                let checked = Rank::Energy(share).check(available);
                checked.or(Err(Error::InvalidShare { share }))
            }
            _ => Ok(()),
        }
    }

    /// The number to keep, from the deviations along all the axes, for this many free rows and variables.
    pub(super) fn count<T: Real>(
        self,
        deviations: &[f64],
        shape: (usize, usize),
    ) -> Result<usize, Error> {
        let rounding = super::gram::GRAM_ERROR + T::EPSILON.to_f64();
        let count = |rule: Rank, known: usize| rule.count(&deviations[..known], shape, rounding);
        Ok(match self {
            Self::All => deviations.len(),
            Self::Count(count) => count,
            Self::Variance(share) => count(Rank::Energy(share), deviations.len())?.max(1),
            Self::GavishDonoho => count(Rank::GavishDonoho, deviations.len().min(shape.0))?,
        })
    }

    /// The same from only the first deviations, if they settle it. `total` is that of all the data.
    pub(super) fn count_in_leading<T: Real>(
        self,
        deviations: &[f64],
        total: f64,
    ) -> Result<Option<usize>, Error> {
        if let Self::All | Self::GavishDonoho = self {
            return Ok(None);
        }
        // The axes that are not known count as one more.
        let held = core_mat::kernels::norm(deviations) / total;
        let rest = total * Real::sqrt(f64::max(1.0 - held * held, 0.0));
        let all = listed(deviations.iter().copied().chain([rest]))?;
        let count = self.count::<T>(&all, (0, 0))?;
        Ok((count <= deviations.len()).then_some(count))
    }
}
