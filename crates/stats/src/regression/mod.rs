//! Principal-component regression: least squares on the scores of the first components.
//!
//! With scores T = Z·V, the fit y ≈ ȳ + T·γ is also y ≈ ȳ + Z·(V·γ), which gives a coefficient for
//! each variable. Leaving out the components of least variance steadies those coefficients when
//! the variables are correlated. With none left out, it is ordinary least squares.

mod cross_validation;
mod fit;
mod inference;
mod line;
mod refitting;
#[cfg(feature = "serde")]
mod stored;
mod variables;

use alloc::vec::Vec;
use core::ops::ControlFlow;

use core_mat::compensated::Total;
use core_mat::{MatRef, Real, SparseMat, precompiled};
use decomp::Progress;

pub use self::cross_validation::Folds;
pub use self::inference::{Accuracy, Estimate, Inference};
pub use self::refitting::constant_columns;
use self::variables::Variables;
use crate::{Error, Keep, Pca, PcaOptions};

/// The settings of a principal-component regression, from [`Pcr::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct PcrOptions<'a> {
    pca: PcaOptions<'a>,
    folds: Option<Folds>,
    /// Whether the folds choose the number of components.
    chooses: bool,
    precision: f64,
}

impl Pcr {
    /// The default settings, to change before fitting: not scaled, and all components.
    pub fn options<'a>() -> PcrOptions<'a> {
        PcrOptions {
            pca: Pca::options(),
            folds: None,
            chooses: false,
            precision: 0.0,
        }
    }
}

impl<'o> PcrOptions<'o> {
    /// Whether to divide each variable by its standard deviation before the PCA. Off by default.
    pub fn scale(self, scale: bool) -> Self {
        let pca = self.pca.scale(scale);
        Self { pca, ..self }
    }

    /// How many components to regress on; or, with cross-validation, the most to try.
    pub fn keep(self, keep: Keep) -> Self {
        let pca = self.pca.keep(keep);
        Self { pca, ..self }
    }

    /// Chooses the number of components that best predicts rows that were left out. The means, the
    /// scaling and the axes are all fitted again without each fold.
    ///
    /// ```
    /// use stats::{Folds, Pcr};
    ///
    /// let x = [[1.0, 1.1], [2.0, 1.9], [3.0, 3.1], [4.0, 3.9], [5.0, 5.0]];
    /// let y = [1.0, 2.1, 3.1, 3.9, 5.0];
    /// let pcr = Pcr::options().cross_validate(Folds::LeaveOneOut).fit(&x, &y)?;
    /// assert_eq!(pcr.components(), 1);
    /// # Ok::<(), stats::Error>(())
    /// ```
    pub fn cross_validate(self, folds: Folds) -> Self {
        Self {
            chooses: true,
            ..self.validate(folds)
        }
    }

    /// Measures the error on rows that were left out in the same way, but keeps the number of
    /// components that was asked for. See [`Pcr::held_out_accuracy`].
    pub fn validate(self, folds: Folds) -> Self {
        Self {
            folds: Some(folds),
            chooses: false,
            ..self
        }
    }

    /// Says that the variables are right only to this share of their size, as when `f32` data has
    /// been widened to `f64`. The rank is then judged by that, not by the type's ε.
    pub fn precision(self, precision: f64) -> Self {
        Self { precision, ..self }
    }

    /// Calls `callback` between the steps of a fit, on the calling thread. If it breaks, the fit
    /// ends with [`decomp::Error::Cancelled`].
    pub fn progress(self, callback: &'o dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        let pca = self.pca.progress(callback);
        Self { pca, ..self }
    }

    /// Regresses `y` on the components of `x`, with an intercept.
    ///
    /// The rank is judged as in [`decomp::least_squares()`], whatever the units of the variables. A
    /// component that is only rounding error, as when a variable is a sum of others, gets the
    /// coefficient zero.
    ///
    /// # Errors
    /// As for [`PcaOptions::fit`]; or unless `y` has a finite number for each row and varies, and
    /// there are from two folds to one for each row.
    pub fn fit<'a, T: Real>(self, x: impl Into<MatRef<'a, T>>, y: &[T]) -> Result<Pcr<T>, Error> {
        self.fit_variables(Variables::Dense(x.into()), y)
    }

    /// [`fit`](Self::fit) for a sparse matrix, which is never written out in full.
    ///
    /// # Errors
    /// As for that.
    pub fn fit_sparse<T: Real>(self, x: &SparseMat<T>, y: &[T]) -> Result<Pcr<T>, Error> {
        self.fit_variables(Variables::Sparse(x), y)
    }

    fn fit_variables<T: Real>(self, x: Variables<'_, T>, y: &[T]) -> Result<Pcr<T>, Error> {
        use fit::fit;
        let options = self;
        precompiled!(fit(options: PcrOptions<'a>, x: Variables<'a, T>, y: &'a [T]) -> Result<Pcr<T>, Error>)
    }
}

/// A fitted principal-component regression.
///
/// ```
/// let x = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [2.0, 2.0]];
/// let pcr = stats::Pcr::options().fit(&x, &[1.0, 3.0, 4.0, 11.0])?; // 1 + 2·a + 3·b
/// assert!(f64::abs(pcr.coefficients()[1] - 3.0) < 1e-14);
/// assert!(f64::abs(pcr.predict(&[[1.0, 1.0]])?[0] - 6.0) < 1e-14);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// With the `serde` feature it can be saved. Either scalar type loads what the other saved.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "principal component regression", alias = "lm")]
pub struct Pcr<T: Real = f64> {
    pca: Pca<T>,
    response_mean: T,
    intercept: T,
    coefficients: Vec<T>,
    component_coefficients: Vec<T>,
    rank: usize,
    r_squared: T,
    cross_validation: Option<Vec<T>>,
}

impl<T: Real> Pcr<T> {
    /// The PCA of the variables, with the components that the regression uses.
    pub fn pca(&self) -> &Pca<T> {
        &self.pca
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.pca.components()
    }

    /// The number of those that are more than rounding error.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The prediction where every variable is zero.
    pub fn intercept(&self) -> T {
        self.intercept
    }

    /// The coefficient of each variable, in its original units.
    pub fn coefficients(&self) -> &[T] {
        &self.coefficients
    }

    /// The mean of the response, which is the prediction where every score is zero.
    pub fn response_mean(&self) -> T {
        self.response_mean
    }

    /// The coefficient of each component's score.
    pub fn component_coefficients(&self) -> &[T] {
        &self.component_coefficients
    }

    /// The share of the response's variance that the model explains, in the rows that were fitted.
    pub fn r_squared(&self) -> T {
        self.r_squared
    }

    /// The root-mean-square error on rows that were left out, for 0, 1, 2, … components, if the
    /// fit was [validated](PcrOptions::validate) or [cross-validated](PcrOptions::cross_validate).
    pub fn cross_validation(&self) -> Option<&[T]> {
        self.cross_validation.as_deref()
    }

    /// The response that the model predicts for each row of `x`. A slice is one row.
    ///
    /// # Errors
    /// If `x` has other columns than the model, an entry is not finite, or a result overflows.
    pub fn predict<'a>(&self, x: impl Into<MatRef<'a, T>>) -> Result<Vec<T>, Error> {
        let (pcr, x) = (self, x.into().as_rows(self.coefficients.len()));
        precompiled!(predict(pcr: &'a Pcr<T>, x: MatRef<'a, T>) -> Result<Vec<T>, Error>)
    }

    /// [`predict`](Self::predict) for a sparse matrix, at the cost of its entries.
    ///
    /// # Errors
    /// As for that.
    pub fn predict_sparse(&self, x: &SparseMat<T>) -> Result<Vec<T>, Error> {
        crate::error::check_columns(self.coefficients.len(), x.ncols())?;
        crate::error::check_finite(core_mat::Entries::Sparse(x))?;
        // Most of a sparse row is zero, and so is not far from the means that the intercept holds.
        let row = |i: usize| {
            let (columns, values) = x.row(i);
            let term = |(&j, x): (&u32, &T)| self.coefficients[j as usize].to_f64() * x.to_f64();
            Total::of(
                columns
                    .iter()
                    .zip(values)
                    .map(term)
                    .chain([self.intercept.to_f64()]),
            )
        };
        crate::numbers::rounded((0..x.nrows()).map(row))
    }
}

/// Works from the means, since the intercept would cancel against large ones.
fn predict<T: Real>(pcr: &Pcr<T>, x: MatRef<'_, T>) -> Result<Vec<T>, Error> {
    let coefficients = pcr.coefficients.iter().enumerate();
    let standardized = coefficients.map(|(j, &b)| b.to_f64() * pcr.pca.scale_of(j).to_f64());
    let standardized: Vec<T> = crate::numbers::rounded(standardized)?;
    pcr.pca.along(x, &standardized, pcr.response_mean)
}
