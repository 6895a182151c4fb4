//! How far rows are from a PCA: Hotelling's T² within its components, and the residual Q off them.

use stats::core_mat::SparseMat;
use stats::{Keep, Mat, MatRef, Pca, QLimit, TSquaredLimit};

use crate::{Error, Result, memory};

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
        let q_limit = pca.q_limit(QLimit::Exact, CONFIDENCE);
        Ok(Self {
            t_squared_limit: pca.t_squared_limit(formula, CONFIDENCE).ok(),
            q_limit: q_limit.ok().filter(|&limit| limit > 0.0),
            pca,
        })
    }

    /// A row for each row of `x`: its scores under `scorer`, then its T², then its Q.
    pub fn of(&self, scorer: &Pca, x: MatRef<f64>) -> Result<Mat<f64>> {
        let far = [self.pca.t_squared(x)?, self.pca.q_residuals(x)?];
        Ok(side_by_side(scorer.transform(x)?, far))
    }

    /// The same for sparse rows.
    pub fn of_sparse(&self, scorer: &Pca, x: &SparseMat<f64>) -> Result<Mat<f64>> {
        memory::require(&[(x.nrows(), scorer.components() + 2); 3], || {
            "the scores".into()
        })?;
        let far = [
            self.pca.t_squared_sparse(x)?,
            self.pca.q_residuals_sparse(x)?,
        ];
        Ok(side_by_side(scorer.transform_sparse(x)?, far))
    }

    /// If the fit did not find the other variances, takes the limit of Q from the `measures` of the
    /// fitted rows.
    pub fn fall_back_on(&mut self, measures: &Mat<f64>) {
        if self.pca.discarded_variance().is_none() {
            let q = measures.col(measures.ncols() - 1);
            let limit = self.pca.q_limit(QLimit::Moments(q), CONFIDENCE);
            // What is left of the variance may be rounding error alone.
            let least = f64::EPSILON * self.pca.total_variance();
            self.q_limit = limit.ok().filter(|&limit| limit > least);
        }
    }

    /// The two limits.
    pub fn limits(&self) -> [Option<f64>; 2] {
        [self.t_squared_limit, self.q_limit]
    }

    /// Adds to `counts` the rows of `measures` that are over each limit.
    pub fn count_over(&self, measures: MatRef<f64>, counts: &mut [usize; 2]) {
        for i in 0..measures.nrows() {
            let over = self.are_over(distances(measures, i));
            (0..2).for_each(|k| counts[k] += usize::from(over[k]));
        }
    }

    /// Whether a row's T² and Q are over their limits.
    pub fn are_over(&self, distances: [f64; 2]) -> [bool; 2] {
        [0, 1].map(|k| self.limits()[k].is_some_and(|limit| distances[k] > limit))
    }
}

/// The scores in row `i` of what [`Distances::of`] gives.
pub fn scores(measures: MatRef<'_, f64>, i: usize) -> impl Iterator<Item = f64> {
    measures.block(i..=i, ..measures.ncols() - 2).entries()
}

/// The T² and Q in that row.
pub fn distances(measures: MatRef<f64>, i: usize) -> [f64; 2] {
    [2, 1].map(|back| measures[(i, measures.ncols() - back)])
}

fn side_by_side(scores: Mat<f64>, more: [Vec<f64>; 2]) -> Mat<f64> {
    let ((n, k), mut all) = (scores.shape(), scores.into_vec());
    all.extend(more.concat());
    Mat::from_col_major(all, n, k + 2)
}
