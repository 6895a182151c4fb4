//! Scores for programs that keep their numbers row by row, in slices.

use alloc::vec::Vec;

use core_mat::{Entries, Mat, MatRef, Real};

use crate::error::{check_columns, check_finite};
use crate::{Error, Pca};

impl<T: Real> Pca<T> {
    /// The scores of one row.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn transform_row(&self, row: &[T]) -> Result<Vec<T>, Error> {
        self.transform(MatRef::from(row).t()).map(Mat::into_vec)
    }

    /// Writes the `scores` of the rows of `x`, one row after another. It makes no copy of them all.
    ///
    /// ```
    /// use stats::{Keep, Pca};
    ///
    /// let x = [[0.0, 0.0], [3.0, 4.0], [6.0, 8.0_f64]];
    /// let mut scores = [0.0; 3];
    /// Pca::options().keep(Keep::Count(1)).fit(&x)?.transform_into(&x, &mut scores)?;
    /// assert!((scores[2] - 5.0).abs() < 1e-14);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`transform`](Self::transform), when some scores may have been written; or unless
    /// `scores` has exactly one number for each row and component.
    pub fn transform_into<'a>(
        &self,
        x: impl Into<MatRef<'a, T>>,
        scores: &mut [T],
    ) -> Result<(), Error> {
        /// The scores of a piece stay in cache until they are transposed.
        const PIECE: usize = 1 << 16;
        let (x, k) = (x.into().as_rows(self.ncols()), self.components());
        check_columns(self.ncols(), x.ncols())?;
        let (name, expected, given) = (
            "scores",
            (x.nrows().saturating_mul(k), 1),
            (scores.len(), 1),
        );
        if given != expected {
            return Err(decomp::Error::WrongShape {
                name,
                expected,
                given,
            }
            .into());
        }
        let height = (PIECE / k.max(1)).max(256);
        for top in (0..x.nrows()).step_by(height) {
            let bottom = x.nrows().min(top + height);
            let piece = self.transform(x.rows(top..bottom));
            if piece.is_err() {
                // An entry that is not finite is named by its place in all of `x`.
                check_finite(Entries::Dense(x))?;
            }
            piece?.copy_to_row_major(&mut scores[top * k..bottom * k]);
        }
        Ok(())
    }
}
