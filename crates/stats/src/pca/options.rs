//! What users call: the settings of a PCA, and the ways to fit one.

use core::ops::ControlFlow;

use core_mat::{Entries, Mat, MatRef, Real, SparseMat, precompiled};
use decomp::{Monitor, Progress};

use super::{Accumulator, Keep, Pca};
use crate::Error;

/// What a sum of squares over n rows is divided by, to give a variance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Divisor {
    /// n − 1, as in R's `prcomp` and scikit-learn.
    #[default]
    NMinusOne,
    /// n, as in R's `princomp` and FactoMineR.
    N,
}

/// The settings of a PCA, from [`Pca::options`]. One value serves both scalar types.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PcaOptions<'a> {
    pub(super) center: bool,
    pub(crate) scale: bool,
    pub(super) whiten: bool,
    pub(super) divisor: Divisor,
    pub(crate) keep: Keep,
    pub(super) weights: Option<&'a [f64]>,
    pub(crate) monitor: Monitor<'a>,
}

impl Pca {
    /// The default settings, to change before fitting: centred, not scaled, all components.
    pub fn options<'a>() -> PcaOptions<'a> {
        PcaOptions {
            center: true,
            scale: false,
            whiten: false,
            divisor: Divisor::NMinusOne,
            keep: Keep::All,
            weights: None,
            monitor: Monitor::default(),
        }
    }
}

impl<'o> PcaOptions<'o> {
    /// Whether to subtract each column's mean. On by default.
    pub fn center(self, center: bool) -> Self {
        Self { center, ..self }
    }

    /// Whether to divide each column by its standard deviation, so that units do not matter. Off
    /// by default. Without centring, the deviation is from zero.
    pub fn scale(self, scale: bool) -> Self {
        Self { scale, ..self }
    }

    /// Whether to divide each score by its component's standard deviation, so that the scores of
    /// the data have unit variance. Off by default.
    pub fn whiten(self, whiten: bool) -> Self {
        Self { whiten, ..self }
    }

    /// What sums of squares are divided by, in the variances and in the scaling.
    pub fn divisor(self, divisor: Divisor) -> Self {
        Self { divisor, ..self }
    }

    /// How many components to keep.
    pub fn keep(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    /// A weight for each row. A row of weight 3 counts as three rows, so n is the sum of the
    /// weights. For weights whose sum means nothing, such as shares, choose [`Divisor::N`]: the
    /// fit then depends on their ratios alone.
    ///
    /// ```
    /// use stats::Pca;
    ///
    /// let weighted = Pca::options().weights(&[2.0, 1.0]).fit(&[[0.0], [3.0]])?;
    /// let repeated = Pca::options().fit(&[[0.0], [0.0], [3.0]])?;
    /// assert!(f64::abs(weighted.variance()[0] - repeated.variance()[0]) < 1e-14);
    /// # Ok::<(), stats::Error>(())
    /// ```
    pub fn weights(self, weights: &'o [f64]) -> Self {
        let weights = Some(weights);
        Self { weights, ..self }
    }

    /// Calls `callback` between the steps of a fit, on the calling thread. If it breaks, the fit
    /// ends with [`decomp::Error::Cancelled`].
    pub fn progress(self, callback: &'o dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        let monitor = Monitor::new(callback);
        Self { monitor, ..self }
    }

    /// Fits the model to the rows of `x`.
    ///
    /// Each kept variance is within 10⁻⁹ of itself (in `f32`, 10⁻⁴), or else as accurate as an SVD
    /// of the centred data would make it, however large the means are. Data with at least twice
    /// as many rows as columns is not copied.
    ///
    /// # Errors
    /// If an entry is not finite, there are under two rows, nothing varies, a constant column is
    /// to be scaled, the components asked for do not exist, one without variance is to be
    /// whitened, the weights are invalid, a variance overflows, or memory runs out.
    pub fn fit<'a, T: Real>(self, x: impl Into<MatRef<'a, T>>) -> Result<Pca<T>, Error> {
        self.fit_data(Entries::Dense(x.into()))
    }

    /// Fits the model to the rows of a sparse matrix, whose absent entries are zeros. Centring does
    /// not fill them in, so a few components cost in proportion to the entries that are there.
    ///
    /// ```
    /// use stats::{Keep, Pca, core_mat::SparseMat};
    ///
    /// let x = SparseMat::from_triplets(3, 2, [(0, 0, 3.0), (2, 1, 1.0)]).unwrap();
    /// let pca = Pca::options().keep(Keep::Count(1)).fit_sparse(&x)?;
    /// assert_eq!(pca.transform_sparse(&x)?.shape(), (3, 1));
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_sparse<T: Real>(self, x: &SparseMat<T>) -> Result<Pca<T>, Error> {
        self.fit_data(Entries::Sparse(x))
    }

    fn fit_data<T: Real>(self, data: Entries<'_, T>) -> Result<Pca<T>, Error> {
        use super::fit::fit;
        let options = self;
        precompiled!(fit(options: PcaOptions<'a>, data: Entries<'a, T>) -> Result<Pca<T>, Error>)
    }

    /// Fits the model to the rows that an [`Accumulator`] has seen. It can take more afterwards.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit); or if [`weights`](Self::weights) are set, since those go to
    /// [`Accumulator::push_weighted`].
    pub fn fit_accumulated<T: Real>(self, rows: &Accumulator<T>) -> Result<Pca<T>, Error> {
        fn fit<T: Real>(options: PcaOptions<'_>, rows: &Accumulator<T>) -> Result<Pca<T>, Error> {
            rows.summary()?.fit(options)
        }
        let options = self.without_weights()?;
        precompiled!(fit(options: PcaOptions<'a>, rows: &'a Accumulator<T>) -> Result<Pca<T>, Error>)
    }

    /// Fits the model to the covariance or correlation matrix of `rows` rows. With
    /// [`scale`](Self::scale), a covariance matrix is turned into correlations first.
    ///
    /// The model subtracts `mean`, if there is one, from the rows that it transforms. `rows` and
    /// the [`divisor`](Self::divisor) that the matrix was made with serve the limits and the
    /// Gavish-Donoho rule. Variances have errors of some ε times the largest.
    ///
    /// ```
    /// let correlation = [[1.0, 0.5], [0.5, 1.0]];
    /// let pca = stats::Pca::options().fit_covariance(&correlation, None, 100)?;
    /// assert!(f64::abs(pca.variance_ratio()[0] - 0.75) < 1e-15);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`fit`](Self::fit); or if the matrix is not symmetric, it has a negative eigenvalue
    /// that rounding does not explain, `mean` does not go with it, or weights are set.
    pub fn fit_covariance<'a, T: Real>(
        self,
        covariance: impl Into<MatRef<'a, T>>,
        mean: Option<&[T]>,
        rows: usize,
    ) -> Result<Pca<T>, Error> {
        use super::covariance::fit;
        let (options, covariance) = (self.without_weights()?, covariance.into());
        precompiled!(fit(
            options: PcaOptions<'a>,
            covariance: MatRef<'a, T>,
            mean: Option<&'a [T]>,
            rows: usize,
        ) -> Result<Pca<T>, Error>)
    }

    /// The matrix whose eigenvalues [`fit`](Self::fit) would find: the covariances of the columns
    /// of `x`, or with [`scale`](Self::scale) their correlations. Centring, weights and the divisor
    /// apply.
    ///
    /// # Errors
    /// If an entry is not finite, there are under two rows, a constant column is to be scaled, the
    /// weights are invalid, or a covariance overflows.
    pub fn covariance<'a, T: Real>(self, x: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        use super::covariance::of;
        let (options, x) = (self, x.into());
        precompiled!(of(options: PcaOptions<'a>, x: MatRef<'a, T>) -> Result<Mat<T>, Error>)
    }

    fn without_weights(self) -> Result<Self, Error> {
        self.weights.map_or(Ok(self), |_| Err(Error::UnusedWeights))
    }
}
