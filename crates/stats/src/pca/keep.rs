//! How many components to keep. The rules are those of a low-rank approximation.

use core_mat::Real;
use decomp::Rank;
use decomp::internal::Spectrum;

use super::columns::Sample;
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

    /// The number to keep, from the standard deviations along all the axes of `p` variables.
    pub(super) fn count<T: Real>(
        self,
        deviations: &[f64],
        sample: Sample,
        p: usize,
    ) -> Result<usize, Error> {
        let rows = sample.free_rows();
        let known = match self {
            Self::GavishDonoho => deviations.len().min(rows),
            _ => deviations.len(),
        };
        self.choose::<T>(&deviations[..known], (rows, p))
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
        let count = self.choose::<T>(&all, (0, 0))?;
        Ok((count <= deviations.len()).then_some(count))
    }

    fn choose<T: Real>(self, deviations: &[f64], shape: (usize, usize)) -> Result<usize, Error> {
        let unit = deviations.iter().copied().fold(0.0, f64::max).binade();
        let squares = listed(deviations.iter().map(|x| (x / unit) * (x / unit)))?;
        let spectrum = Spectrum {
            squares: &squares,
            shape,
            rounding: super::gram::GRAM_ERROR + T::EPSILON.to_f64(),
        };
        Ok(match self {
            Self::All => squares.len(),
            Self::Count(count) => Rank::Count(count).choose(spectrum),
            Self::Variance(share) => Rank::Energy(share).choose(spectrum).max(1),
            Self::GavishDonoho => Rank::GavishDonoho.choose(spectrum),
        })
    }
}
