//! Between rows and scores, a tile of rows at a time.

use core_mat::kernels::{self, multiply};
use core_mat::{Mat, MatMut, MatRef, Real, SparseMat, precompiled, threads};
use decomp::internal::{matrix, unit_of};

use super::sparse::{Centred, transposed};
use super::standardize::Standardizer;
use super::table::{Data, Table, Weights, tile_height};
use super::{Pca, check_columns, finite};
use crate::Error;

impl<T: Real> Pca<T> {
    /// The scores of the rows of `x`: one column for each component.
    ///
    /// # Errors
    /// If `x` has other columns than the model, an entry is not finite, or a score overflows.
    pub fn transform<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let (pca, x) = (self, x.into());
        precompiled!(transform(pca: &'a Pca<T>, x: MatRef<'a, T>) -> Result<Mat<T>, Error>)
    }

    /// [`transform`](Self::transform) for a sparse matrix.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn transform_sparse(&self, x: &SparseMat<T>) -> Result<Mat<T>, Error> {
        let pca = self;
        precompiled!(of_sparse(pca: &'a Pca<T>, x: &'a SparseMat<T>) -> Result<Mat<T>, Error>)
    }

    /// The rows, in the original units, that have these scores. With all components kept this
    /// undoes [`transform`](Self::transform); with fewer it gives the nearest rows in their span.
    ///
    /// # Errors
    /// Unless `scores` has a column for each component; or if an entry is not finite, or a result
    /// overflows.
    pub fn inverse_transform<'a>(&self, scores: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let (pca, scores) = (self, scores.into());
        precompiled!(restore(pca: &'a Pca<T>, scores: MatRef<'a, T>) -> Result<Mat<T>, Error>)
    }

    /// The rows of `x` without what lies outside the kept components, in the original units.
    ///
    /// ```
    /// use stats::{Keep, Pca};
    ///
    /// let line = Pca::options().keep(Keep::Count(1)).fit(&[[0.0, 0.0], [2.0, 2.0]])?;
    /// let denoised = line.reconstruct(&[[3.1, 2.9]])?;
    /// assert!(f64::abs(denoised[(0, 0)] - 3.0) < 1e-14);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    #[doc(alias = "denoise")]
    pub fn reconstruct<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        self.inverse_transform(&self.transform(x)?)
    }

    fn standardizer(&self) -> Standardizer<f64> {
        let widened = |values: &[T]| values.iter().map(|x| x.to_f64()).collect();
        let after = |j| 1.0 / self.scale_of(j).to_f64();
        Standardizer {
            shift: widened(&self.parts.mean),
            remainder: widened(&self.parts.mean_remainder),
            after: (0..self.ncols()).map(after).collect(),
            ..Standardizer::identity(self.ncols())
        }
    }

    /// A matrix with a row of `width` numbers for each row of `x`. For each tile, `map` gets the
    /// standardized rows as columns, which it may overwrite, and those rows of the result.
    pub(crate) fn map_standardized(
        &self,
        x: MatRef<'_, T>,
        width: usize,
        map: &(dyn Fn(MatMut<'_, T>, MatMut<'_, T>) + Sync),
    ) -> Result<Mat<T>, Error> {
        let (data, weights) = (Data::Dense(x), &Weights::equal(x.nrows()));
        let z = Table { data, weights }.standardized::<T>(&self.standardizer());
        self.map_rows(x, (self.ncols(), width), &|top, mut out| {
            let (rows, height) = (top..top + out.nrows(), out.nrows());
            z.for_tiles((rows, 0..x.ncols()), height, &mut |_, tile| {
                map(tile, out.reborrow())
            });
        })
    }

    /// Maps rows of `from` columns to rows of `to` columns, and checks both ends. `map` gets the
    /// index of a block's first row.
    fn map_rows(
        &self,
        input: MatRef<'_, T>,
        (from, to): (usize, usize),
        map: &(dyn Fn(usize, MatMut<'_, T>) + Sync),
    ) -> Result<Mat<T>, Error> {
        check_columns(from, input.ncols())?;
        unit_of(input)?;
        let mut output = matrix(input.nrows(), to)?;
        let each = self.components() + 2 * threads::PASS;
        threads::try_for_each(
            threads::work([input.nrows(), self.ncols(), each]),
            output.view_mut().row_strips(tile_height::<T>(self.ncols())),
            |(top, mut block)| {
                map(top, block.reborrow());
                finite(block.view().norm_max()).map(drop)
            },
        )?;
        Ok(output)
    }

    fn whiten(&self, mut scores: MatMut<'_, T>) {
        for (k, &deviation) in self.whitening().into_iter().flatten().enumerate() {
            kernels::scale(scores.col_mut(k), T::ONE / deviation);
        }
    }
}

fn transform<T: Real>(pca: &Pca<T>, x: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    pca.map_standardized(x, pca.components(), &|z, mut scores| {
        multiply(scores.reborrow(), z.view().t(), pca.loadings());
        pca.whiten(scores);
    })
}

fn of_sparse<T: Real>(pca: &Pca<T>, x: &SparseMat<T>) -> Result<Mat<T>, Error> {
    check_columns(pca.ncols(), x.ncols())?;
    Data::Sparse(x).check_finite()?;
    let (weights, deviations) = (Weights::equal(x.nrows()), &pca.parts.column_deviations);
    let z = Centred::<T>::new(&transposed(x)?, &weights, &pca.standardizer(), deviations)?;
    let mut scores = matrix(x.nrows(), pca.components())?;
    core_mat::Operator::apply(&z, scores.view_mut(), pca.loadings());
    pca.whiten(scores.view_mut());
    finite(scores.norm_max()).map(|_| scores)
}

fn restore<T: Real>(pca: &Pca<T>, scores: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    let unwhitened = pca.whitening().map(|_| pca.variable_coordinates());
    let axes = unwhitened.as_ref().map_or(pca.loadings(), Mat::view).t();
    pca.map_rows(scores, axes.shape(), &|top, mut x| {
        let scores = scores.rows(top..top + x.nrows());
        multiply(x.reborrow(), scores, axes);
        for j in 0..x.ncols() {
            let scale = pca.scale_of(j);
            let (mean, remainder) = (pca.parts.mean[j], pca.parts.mean_remainder[j]);
            let column = x.col_mut(j).iter_mut();
            column.for_each(|x| *x = *x * scale + remainder + mean);
        }
    })
}
