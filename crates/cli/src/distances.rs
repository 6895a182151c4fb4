//! How far rows are from a PCA: Hotelling's T² within its components, and the residual Q off them.

use stats::{Keep, MatRef, Pca, QLimit, TSquaredLimit};

use crate::{Error, Result};

/// The share of ordinary rows that each limit lets through.
pub const CONFIDENCE: f64 = 0.95;

/// A model to measure rows against.
pub struct Distances {
    /// Its components that are more than rounding error. T² would divide by the others.
    pub pca: Pca,
    /// The limit of T², if the model has enough rows for one.
    pub t_squared_limit: Option<f64>,
    /// The limit of Q, if the model leaves any variance out, and knows how it is spread.
    pub q_limit: Option<f64>,
}

impl Distances {
    /// Sets the limits, that of T² by `formula`.
    pub fn new(pca: &Pca, formula: TSquaredLimit) -> Result<Self> {
        let centre = MatRef::from_row_major(pca.mean(), 1, pca.ncols());
        let pca = match pca.t_squared(centre) {
            Err(stats::Error::TinyComponent { component: 0 }) => return Err(Error::Underflow),
            Err(error @ stats::Error::EmptyComponent { component: 0 }) => return Err(error.into()),
            Err(
                stats::Error::EmptyComponent { component }
                | stats::Error::TinyComponent { component },
            ) => pca.truncated(Keep::Count(component))?,
            _ => pca.clone(),
        };
        let q_limit = pca.q_limit(QLimit::JacksonMudholkar, CONFIDENCE);
        let q_limit = q_limit.or_else(|_| pca.q_limit(QLimit::Box, CONFIDENCE));
        Ok(Self {
            t_squared_limit: pca.t_squared_limit(formula, CONFIDENCE).ok(),
            q_limit: q_limit.ok().filter(|&limit| limit > 0.0),
            pca,
        })
    }

    /// T² and Q for each row of `x`.
    pub fn of(&self, x: MatRef<f64>) -> Result<Vec<[f64; 2]>> {
        let pairs = self
            .pca
            .t_squared(x)?
            .into_iter()
            .zip(self.pca.q_residuals(x)?);
        Ok(pairs.map(Into::into).collect())
    }

    /// The two limits.
    pub fn limits(&self) -> [Option<f64>; 2] {
        [self.t_squared_limit, self.q_limit]
    }

    /// Adds to `counts` the rows that are over each limit.
    pub fn count_over(&self, rows: &[[f64; 2]], counts: &mut [usize; 2]) {
        for (k, limit) in self.limits().into_iter().enumerate() {
            let is_over = |row: &&[f64; 2]| limit.is_some_and(|limit| row[k] > limit);
            counts[k] += rows.iter().filter(is_over).count();
        }
    }
}
