//! Between rows and scores, a tile of rows at a time.

use alloc::vec::Vec;

use core_mat::kernels::{self, matrix_vector_add, multiply};
use core_mat::{
    Entries, MappedMat, MappedSparse, Mat, MatMut, MatRef, Operator, Real, SparseMat, precompiled,
    threads,
};

use super::Pca;
use crate::error::{check_columns, check_finite};
use crate::numbers::{filled, finite, granted, listed, matrix, matrix_buffer};
use crate::{Error, tuning};

/// Fills some rows of a result, which are zero, from a `Source` of the same rows.
type Fill<'a, Source, T> = &'a (dyn Fn(Source, MatMut<'_, T>) -> Result<(), Error> + Sync);

impl<T: Real> Pca<T> {
    /// The scores of the rows of `x`: one column for each component. A slice is one row.
    ///
    /// # Errors
    /// If `x` has other columns than the model, an entry is not finite, or a score overflows.
    pub fn transform<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let (pca, x) = (self, x.into().as_rows(self.ncols()));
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
        let (pca, scores) = (self, scores.into().as_rows(self.components()));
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

    /// `offset` plus the product of each standardized row of `x` with `direction`.
    pub(crate) fn along(
        &self,
        x: MatRef<'_, T>,
        direction: &[T],
        offset: T,
    ) -> Result<Vec<T>, Error> {
        let direction = MatRef::from_col_major(direction, direction.len(), 1);
        let products = self.map_standardized(x, 1, &|z, mut out| {
            z.apply(out.reborrow(), direction);
            out.into_col(0).iter_mut().for_each(|x| *x += offset);
            Ok(())
        });
        products.map(Mat::into_vec)
    }

    /// A matrix with a row of `width` numbers for each row of `x`.
    pub(super) fn map_standardized<'a>(
        &'a self,
        x: MatRef<'a, T>,
        width: usize,
        map: Fill<'_, MappedMat<'a, T>, T>,
    ) -> Result<Mat<T>, Error> {
        check_columns(self.ncols(), x.ncols())?;
        let z = MappedMat::new(Entries::Dense(x), &self.standardizer);
        self.map_rows(x, width, &|top, out| {
            map(z.rows(top..top + out.nrows()), out)
        })
    }

    /// Maps the rows of `input` to rows of this `width`, and checks both ends. `map` gets the
    /// index of a block's first row.
    ///
    /// An entry that is not finite spoils its row of the result, so the input is searched for one
    /// only then, or if there is no component for it to spoil.
    fn map_rows(
        &self,
        input: MatRef<'_, T>,
        width: usize,
        map: Fill<'_, usize, T>,
    ) -> Result<Mat<T>, Error> {
        let (n, mut output) = (input.nrows(), matrix(input.nrows(), width)?);
        let fill = |(top, mut block): (usize, MatMut<'_, T>)| {
            map(top, block.reborrow())?;
            finite(block.view().norm_max()).map(drop)
        };
        let outcome = if n == 1 {
            fill((0, output.view_mut()))
        } else {
            let (cached, least) = (
                tuning::get().run_cells / self.ncols(),
                tuning::get().strip_rows,
            );
            let height = cached
                .clamp(least, 16 * least)
                .min(n.div_ceil(4).next_multiple_of(24).max(1));
            let work = threads::work([n, self.ncols(), self.components() + 2 * threads::PASS]);
            threads::try_for_each(work, output.view_mut().row_strips(height), fill)
        };
        if outcome.is_err() || self.components() == 0 {
            check_finite(Entries::Dense(input))?;
        }
        outcome.map(|()| output)
    }

    /// The standardized rows of `x`, in the type `W`.
    pub(super) fn centred<W: Real>(&self, x: &SparseMat<T>) -> Result<MappedSparse<W>, Error> {
        check_columns(self.ncols(), x.ncols())?;
        check_finite(Entries::Sparse(x))?;
        let (by, deviations) = (self.parts.standardizer()?, &self.parts.column_deviations);
        Ok(granted(MappedSparse::try_new(x, &by, None, &|j| {
            deviations[j]
        }))?)
    }

    fn whiten(&self, mut scores: MatMut<'_, T>) {
        for (k, &deviation) in self.whitening().into_iter().flatten().enumerate() {
            kernels::scale(scores.col_mut(k), T::ONE / deviation);
        }
    }
}

fn transform<T: Real>(pca: &Pca<T>, x: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    pca.map_standardized(x, pca.components(), &|z, mut scores| {
        z.apply(scores.reborrow(), pca.loadings());
        pca.whiten(scores);
        Ok(())
    })
}

fn of_sparse<T: Real>(pca: &Pca<T>, x: &SparseMat<T>) -> Result<Mat<T>, Error> {
    let mut scores = matrix(x.nrows(), pca.components())?;
    if pca.scale().is_some() || pca.mean().iter().any(|&mean| mean != T::ZERO) {
        pca.centred(x)?.apply(scores.view_mut(), pca.loadings());
    } else {
        // A standardized copy would be the same matrix, and take longer than the product.
        check_columns(pca.ncols(), x.ncols())?;
        check_finite(Entries::Sparse(x))?;
        x.apply(scores.view_mut(), pca.loadings());
    }
    pca.whiten(scores.view_mut());
    finite(scores.norm_max()).map(|_| scores)
}

fn restore<T: Real>(pca: &Pca<T>, scores: MatRef<'_, T>) -> Result<Mat<T>, Error> {
    let ((p, k), parts) = (pca.loadings().shape(), &pca.parts);
    let original = |z: T, j: usize| z * pca.scale_of(j) + parts.mean_remainder[j] + parts.mean[j];
    check_columns(k, scores.ncols())?;
    pca.map_rows(scores, p, &|top, mut x| {
        let mut memory = matrix_buffer(x.nrows(), k)?;
        let mut plain = memory.matrix(x.nrows(), k);
        plain.copy_from(scores.rows(top..top + x.nrows()));
        for (k, &deviation) in pca.whitening().into_iter().flatten().enumerate() {
            kernels::scale(plain.col_mut(k), deviation);
        }
        if x.nrows() == 1 {
            // SIMD lanes run down the columns of a product, so one row is formed as a column.
            let (mut z, plain) = (filled(T::ZERO, p)?, listed(plain.view().entries())?);
            matrix_vector_add(&mut z, T::ONE, pca.loadings(), &plain);
            (0..p).for_each(|j| x[(0, j)] = original(z[j], j));
            return Ok(());
        }
        multiply(x.reborrow(), plain.view(), pca.loadings().t());
        for j in 0..p {
            let (scale, remainder, mean) =
                (pca.scale_of(j), parts.mean_remainder[j], parts.mean[j]);
            x.col_mut(j)
                .iter_mut()
                .for_each(|z| *z = *z * scale + remainder + mean);
        }
        Ok(())
    })
}
