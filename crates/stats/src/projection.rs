//! Applying a fitted PCA without an allocator.

use core_mat::kernels::matrix_vector_add;
use core_mat::{MatRef, Real};

use crate::Error;
use crate::error::check_columns;

/// A fitted PCA that borrows its numbers, so it can live in flash. It takes one row at a time.
///
/// Fit a `Pca` on a desktop, and store its `mean()`, `scale()` and `loadings()`.
///
/// ```
/// use stats::{MatRef, Projection};
///
/// const MEAN: [f32; 2] = [10.0, 20.0];
/// const LOADINGS: [[f32; 1]; 2] = [[0.6], [0.8]];
///
/// let model = Projection::new(&MEAN, None, MatRef::from(&LOADINGS))?;
/// let (mut score, mut nearest) = ([0.0], [0.0; 2]);
/// model.project(&[13.0, 24.0], &mut score)?;
/// model.reconstruct(&score, &mut nearest)?;
/// assert_eq!((score, nearest), ([5.0], [13.0, 24.0]));
/// # Ok::<(), stats::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Projection<'a, T: Real> {
    pub(crate) mean: &'a [T],
    pub(crate) scale: Option<&'a [T]>,
    pub(crate) loadings: MatRef<'a, T>,
    pub(crate) whitening: Option<&'a [T]>,
}

impl<'a, T: Real> Projection<'a, T> {
    /// A model from its parts. `loadings` has a row for each variable and a column for each component.
    ///
    /// # Errors
    /// Unless `mean` and `scale` have an entry for each variable.
    pub fn new(
        mean: &'a [T],
        scale: Option<&'a [T]>,
        loadings: MatRef<'a, T>,
    ) -> Result<Self, Error> {
        check_columns(loadings.nrows(), mean.len())?;
        check_columns(loadings.nrows(), scale.unwrap_or(mean).len())?;
        Ok(Self {
            mean,
            scale,
            loadings,
            whitening: None,
        })
    }

    /// The same model with each score divided by its entry of `deviations`, as a `Pca` does with
    /// its `whitening()`.
    ///
    /// # Errors
    /// Unless there is an entry for each component.
    pub fn whitened(self, deviations: &'a [T]) -> Result<Self, Error> {
        check_columns(self.loadings.ncols(), deviations.len())?;
        let whitening = Some(deviations);
        Ok(Self { whitening, ..self })
    }

    /// Writes the scores of one row.
    ///
    /// # Errors
    /// If a length is not the model's, an entry is not finite, or a score is not.
    pub fn project(&self, row: &[T], scores: &mut [T]) -> Result<(), Error> {
        check(row, scores, self.loadings.shape())?;
        multiply(scores, self.loadings.t(), |i| {
            (row[i] - self.mean[i]) / self.scale_of(i)
        });
        let whitened = scores.iter_mut().zip(self.whitening.unwrap_or(&[]));
        whitened.for_each(|(score, &deviation)| *score /= deviation);
        check_result(scores)
    }

    /// Writes the row, in the original units, that has these scores.
    ///
    /// # Errors
    /// If a length is not the model's, a score is not finite, or a result is not.
    pub fn reconstruct(&self, scores: &[T], row: &mut [T]) -> Result<(), Error> {
        check(scores, row, self.loadings.t().shape())?;
        multiply(row, self.loadings, |k| scores[k] * self.deviation_of(k));
        for (i, x) in row.iter_mut().enumerate() {
            *x = *x * self.scale_of(i) + self.mean[i];
        }
        check_result(row)
    }

    fn deviation_of(&self, k: usize) -> T {
        self.whitening.map_or(T::ONE, |deviations| deviations[k])
    }

    fn scale_of(&self, i: usize) -> T {
        self.scale.map_or(T::ONE, |scale| scale[i])
    }
}

/// y ← A·x, in blocks that fit on the stack and are too small to be handed to threads.
fn multiply<T: Real>(y: &mut [T], a: MatRef<'_, T>, x: impl Fn(usize) -> T) {
    const BLOCK: usize = if core_mat::simd::HAS_SIMD { 128 } else { 8 };
    y.fill(T::ZERO);
    for first in (0..a.ncols()).step_by(BLOCK) {
        let (a, mut part) = (
            a.cols(first..a.ncols().min(first + BLOCK)),
            [T::ZERO; BLOCK],
        );
        let part = &mut part[..a.ncols()];
        (first..).zip(&mut *part).for_each(|(j, to)| *to = x(j));
        for (top, y) in (0..).step_by(BLOCK).zip(y.chunks_mut(BLOCK)) {
            matrix_vector_add(y, T::ONE, a.rows(top..top + y.len()), part);
        }
    }
}

fn check<T: Real>(input: &[T], output: &[T], (from, to): (usize, usize)) -> Result<(), Error> {
    check_columns(from, input.len())?;
    check_columns(to, output.len())?;
    input
        .iter()
        .position(|x| !x.is_finite())
        .map_or(Ok(()), |col| {
            Err(decomp::Error::NotFinite { row: 0, col }.into())
        })
}

fn check_result<T: Real>(output: &[T]) -> Result<(), Error> {
    if output.iter().all(|x| x.is_finite()) {
        Ok(())
    } else {
        Err(decomp::Error::Overflow.into())
    }
}
