//! The table that a response is regressed on, dense or sparse.

use core_mat::{Mat, MatRef, Real, SparseMat};

use crate::numbers::matrix;
use crate::pca::summary::Summary;
use crate::{Error, Pca, PcaOptions};

#[derive(Clone, Copy)]
pub(super) enum Variables<'a, T: Real> {
    Dense(MatRef<'a, T>),
    Sparse(&'a SparseMat<T>),
}

impl<T: Real> Variables<'_, T> {
    pub fn shape(self) -> (usize, usize) {
        match self {
            Self::Dense(x) => x.shape(),
            Self::Sparse(x) => x.shape(),
        }
    }

    pub fn pca(self, options: PcaOptions<'_>) -> Result<Pca<T>, Error> {
        match self {
            Self::Dense(x) => options.fit(x),
            Self::Sparse(x) => options.fit_sparse(x),
        }
    }

    pub fn scores(self, pca: &Pca<T>) -> Result<Mat<T>, Error> {
        match self {
            Self::Dense(x) => pca.transform(x),
            Self::Sparse(x) => pca.transform_sparse(x),
        }
    }

    /// The summary of some rows, with the response as one more column.
    pub fn summary(self, y: &[f64], rows: &[usize]) -> Result<Summary, Error> {
        let p = self.shape().1;
        let mut summary = Summary::empty(p + 1);
        for rows in rows.chunks((4 * p).max((1 << 20) / (p + 1))) {
            let mut block = matrix(p + 1, rows.len())?;
            for (k, &i) in rows.iter().enumerate() {
                self.write_row(i, block.col_mut(k));
                block[(p, k)] = y[i];
            }
            summary = summary.with_rows(block.t(), None)?;
        }
        Ok(summary)
    }

    /// Writes row `i` over the `zeros`.
    pub fn write_row(self, i: usize, zeros: &mut [f64]) {
        match self {
            Self::Dense(x) => (0..x.ncols()).for_each(|j| zeros[j] = x[(i, j)].to_f64()),
            Self::Sparse(x) => {
                let (cols, values) = x.row(i);
                (cols.iter().zip(values)).for_each(|(&j, x)| zeros[j as usize] = x.to_f64());
            }
        }
    }
}
