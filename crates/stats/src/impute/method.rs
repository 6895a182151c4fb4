//! The methods, and the families within which a search chooses one.

use core::fmt;

use super::{Error, Result};

/// A way to fill gaps, with its parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// The mean of each column's observed cells.
    Means,
    /// The classic recipe: refill from the best approximation of this rank. The means and standard
    /// deviations are those of the filled table, and move with it.
    ///
    /// It overfits: rows with few observed cells can get wild fills, or never settle.
    #[doc(alias = "hardImpute")]
    LowRank {
        /// The number of components.
        rank: usize,
    },
    /// The same, with each σ shrunk to σ − ν/σ, where ν is the noise that the other components
    /// suggest (Josse and Husson).
    #[doc(alias = "imputePCA", alias = "missMDA")]
    Regularized {
        /// The number of components.
        rank: usize,
    },
    /// Each σ is lowered by λ, but not below 0 (Mazumder, Hastie and Tibshirani). This minimizes
    /// half the squared error on the observed cells plus λ times the nuclear norm. The table is
    /// standardized once, by its observed cells.
    #[doc(alias = "softImpute")]
    SoftThreshold {
        /// λ, above 0, in the units of the table after any scaling.
        lambda: f64,
        /// A limit on the number of components, which bounds the time on a large table.
        max_rank: Option<usize>,
    },
    /// Expectation-maximization for normal rows: a fill is its conditional mean, given the rest of
    /// its row. The table is standardized once, by its observed cells, and always centred.
    Gaussian {
        /// The a, from 0 to 1, for which the covariance S is replaced by (1 − a)·S + a·I. Without
        /// scaling, I is multiplied by the columns' mean variance.
        shrinkage: f64,
    },
    /// A weighted mean of several Gaussian models and of what the most similar rows hold, which
    /// follows curves and clusters too. Each column's weights come from held-out cells, so it is
    /// always [validated](super::ImputeOptions::validate). The table is always standardized.
    Blend,
}

/// A [`Method`] whose parameter is still to be chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// [`Method::LowRank`].
    LowRank,
    /// [`Method::Regularized`].
    Regularized,
    /// [`Method::SoftThreshold`].
    SoftThreshold,
    /// [`Method::Gaussian`].
    Gaussian,
}

impl Method {
    /// Checks the parameter, for a table whose rank can be `full_rank`.
    pub(super) fn check(self, full_rank: usize) -> Result {
        let most = full_rank.saturating_sub(1);
        let (name, value, allowed) = match self {
            Self::LowRank { rank } | Self::Regularized { rank } if rank > most => {
                return Err(Error::RankTooHigh { asked: rank, most });
            }
            Self::SoftThreshold { lambda, .. } if !(lambda > 0.0 && lambda.is_finite()) => {
                ("threshold lambda", lambda, "finite and above 0")
            }
            Self::Gaussian { shrinkage } if !(0.0..=1.0).contains(&shrinkage) => {
                ("shrinkage", shrinkage, "from 0 to 1")
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidSetting {
            name,
            value,
            allowed,
        })
    }

    /// The same method for a table whose singular values are `factor` times as large.
    pub(super) fn rescaled(mut self, factor: f64) -> Self {
        if let Self::SoftThreshold { lambda, .. } = &mut self {
            *lambda *= factor;
        }
        self
    }

    /// The nearest method that suits a table whose rank can be only `full_rank`, once its constant
    /// columns and empty rows are set aside.
    pub(super) fn within(mut self, full_rank: usize) -> Self {
        if let Self::LowRank { rank } | Self::Regularized { rank } = &mut self {
            *rank = full_rank.saturating_sub(1).min(*rank);
        }
        match self {
            Self::LowRank { rank: 0 } | Self::Regularized { rank: 0 } => Self::Means,
            _ if full_rank == 0 => Self::Means,
            _ => self,
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Means => f.write_str("column means"),
            Self::Blend => f.write_str("Gaussian models blended with similar rows"),
            Self::LowRank { rank } => write!(f, "low-rank approximation, rank {rank}"),
            Self::Regularized { rank } => write!(f, "regularized PCA, rank {rank}"),
            Self::SoftThreshold { lambda, max_rank } => {
                match (0.1..1e6).contains(&lambda) {
                    true => write!(f, "soft thresholding, lambda {lambda:.3}")?,
                    false => write!(f, "soft thresholding, lambda {lambda:.3e}")?,
                }
                max_rank.map_or(Ok(()), |rank| write!(f, ", rank at most {rank}"))
            }
            Self::Gaussian { shrinkage } => write!(f, "Gaussian EM, shrinkage {shrinkage}"),
        }
    }
}
