//! Making a model from what a solver found, or from what was stored.
//!
//! A model has a few basic numbers, its [`Parts`], and everything else follows from them here. So
//! a model that is saved and loaded is the one that was fitted.

use alloc::vec::Vec;

use core_mat::{ColumnMap, Mat, Real};

use super::columns::{Columns, Sample};
use super::{Pca, PcaOptions};
use crate::Error;
use crate::numbers::{finite, granted, rounded, with_room};

/// What a solver finds, in the unit of its [`Columns`].
pub(super) struct Axes<T: Real> {
    /// The standard deviation along each axis that is known, in descending order.
    pub deviations: Vec<f64>,
    /// Whether those are all that there are.
    pub complete: bool,
    /// The deviation that the solver's rounding could give to an axis that has none.
    pub noise: f64,
    /// The axes that are kept.
    pub loadings: Mat<T>,
}

impl Axes<f64> {
    /// The same deviations with other `loadings`.
    pub fn with<T: Real>(self, loadings: Mat<T>) -> Axes<T> {
        Axes {
            deviations: self.deviations,
            complete: self.complete,
            noise: self.noise,
            loadings,
        }
    }
}

/// The basic numbers of a model. Deviations are those of the data after any scaling.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Parts<T: Real> {
    pub sample: Sample,
    pub whiten: bool,
    /// The ε of the coarsest type that the data or the model has been in.
    pub epsilon: f64,
    pub mean: Vec<T>,
    /// What rounding left out of `mean`. It matters when the mean dwarfs the spread.
    pub mean_remainder: Vec<T>,
    pub scale: Option<Vec<T>>,
    pub column_deviations: Vec<f64>,
    pub deviations: Vec<f64>,
    pub complete: bool,
    pub noise: f64,
    pub loadings: Mat<T>,
}

impl<T: Real> Parts<T> {
    /// The map from a row to its standardized form.
    pub fn standardizer<W: Real>(&self) -> Result<ColumnMap<W>, Error> {
        let mut by = granted(ColumnMap::try_identity(self.mean.len()))?;
        for (j, (mean, rest)) in self.mean.iter().zip(&self.mean_remainder).enumerate() {
            let scale = self.scale.as_ref().map_or(1.0, |scale| scale[j].to_f64());
            by.standardize(j, (mean.to_f64(), rest.to_f64()), scale);
        }
        Ok(by)
    }
}

/// The rest of a model follows from its parts.
impl<T: Real> PartialEq for Pca<T> {
    fn eq(&self, other: &Self) -> bool {
        self.parts == other.parts
    }
}

impl<T: Real> Pca<T> {
    pub(super) fn new(
        options: PcaOptions<'_>,
        sample: Sample,
        columns: Columns,
        mut axes: Axes<T>,
    ) -> Result<Self, Error> {
        decomp::fix_signs(axes.loadings.view_mut());
        let p = columns.deviations.len();
        let mut means = (with_room(p)?, with_room(p)?);
        means.extend((0..p).map(|j| columns.by.mean::<T>(j)));
        let in_data = |mut deviations: Vec<f64>| {
            deviations.iter_mut().for_each(|x| *x *= columns.unit);
            deviations
        };
        let scale = columns.scale.as_ref();
        let pca = Self::from_parts(Parts {
            sample,
            whiten: options.whiten,
            epsilon: T::EPSILON.to_f64(),
            mean: means.0,
            mean_remainder: means.1,
            scale: scale
                .map(|scale| rounded(scale.iter().copied()))
                .transpose()?,
            column_deviations: in_data(columns.deviations),
            deviations: in_data(axes.deviations),
            complete: axes.complete,
            noise: axes.noise * columns.unit,
            loadings: axes.loadings,
        })?;
        if options.whiten {
            pca.check_none_empty()?;
        }
        options.monitor.report("axes", 1, Some(1))?;
        Ok(pca)
    }

    pub(super) fn from_parts(parts: Parts<T>) -> Result<Self, Error> {
        parts.mean.iter().try_for_each(|&x| finite(x).map(drop))?;
        if let Some(col) = parts.scale.iter().flatten().position(|&x| x == T::ZERO) {
            return Err(Error::ConstantColumn { col });
        }
        let total = core_mat::kernels::norm(&parts.column_deviations);
        let kept = &parts.deviations[..parts.loadings.ncols()];
        let shares = kept.iter().map(|x| (x / total) * (x / total));
        let running = shares.clone().scan(0.0, |sum, share| {
            *sum += share;
            Some(f64::min(*sum, 1.0))
        });
        let is_tiny = |&x: &f64| T::from_f64(x) < T::MIN_POSITIVE;
        let empty = [parts.first_rounding(), kept.iter().position(is_tiny)];
        let pca = Self {
            variance: rounded(parts.deviations.iter().map(|x| x * x))?,
            total_variance: finite(T::from_f64(total * total))?,
            variance_ratio: rounded(shares.map(|share| share.min(1.0)))?,
            cumulative_variance_ratio: rounded(running)?,
            standard_deviation: rounded(kept.iter().copied())?,
            standardizer: parts.standardizer()?,
            first_empty: empty.into_iter().flatten().min(),
            parts,
        };
        // A saved model was judged when it was fitted. It need only be possible to divide by it.
        let kept = &pca.parts.deviations[..pca.components()];
        if pca.parts.whiten && kept.iter().any(|x| is_tiny(x) || *x <= pca.parts.noise) {
            pca.check_none_empty()?;
        }
        Ok(pca)
    }

    /// Whether component `k` is only rounding error, or too small for the type to divide by.
    pub(crate) fn is_empty_component(&self, k: usize) -> bool {
        T::from_f64(self.parts.deviations[k]) < T::MIN_POSITIVE || self.parts.is_rounding(k)
    }

    /// Checks that the scores can be divided by their standard deviations.
    pub(super) fn check_none_empty(&self) -> Result<(), Error> {
        match self.first_empty {
            None => Ok(()),
            Some(component) if self.parts.is_rounding(component) => {
                Err(Error::EmptyComponent { component })
            }
            Some(component) => Err(Error::TinyComponent { component }),
        }
    }

    /// For each kept component, the share of its variance that stands above the noise: the mean
    /// variance of the other directions, or if there are none the least. The noise is taken as at
    /// least 10⁻⁹ of the first variance, so that no two components both seem exact.
    #[cfg(feature = "rand")]
    pub(crate) fn signal_shares(&self) -> Vec<f64> {
        let (parts, (p, k)) = (&self.parts, self.loadings().shape());
        let total = core_mat::kernels::norm(&parts.column_deviations);
        let shares = Vec::from_iter(parts.deviations.iter().map(|x| (x / total) * (x / total)));
        let noise = match parts.complete {
            _ if k == p => shares[k - 1],
            true => shares[k..].iter().sum::<f64>() / (p - k) as f64,
            false => (1.0 - shares[..k].iter().sum::<f64>()) / (p - k) as f64,
        };
        let noise = noise.max(1e-9 * shares[0]);
        shares[..k]
            .iter()
            .map(|share| f64::max(1.0 - noise / share, 0.0))
            .collect()
    }

    /// What is subtracted from column `j`, with all the digits that `f64` holds.
    pub(crate) fn precise_mean(&self, j: usize) -> f64 {
        self.parts.mean[j].to_f64() + self.parts.mean_remainder[j].to_f64()
    }

    /// What column `j` is divided by.
    pub(crate) fn scale_of(&self, j: usize) -> T {
        self.scale().map_or(T::ONE, |scale| scale[j])
    }
}
