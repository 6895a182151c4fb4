//! How far to trust a regression: the standard errors of plain least squares, and the error of any
//! predictions.
//!
//! With R from the QR decomposition of the centred variables, the slopes have the covariance
//! s²·(RᵀR)⁻¹, where s² is the residuals' sum of squares over n − p − 1. So the variance of a
//! combination c of them is s²·‖R⁻ᵀ·c‖². A slope's c is a unit vector, and the intercept's is the
//! variables' means, to which the mean of the response adds s²/n.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, norm};
use core_mat::{MatRef, Real, SparseMat};

use super::Pcr;
use super::line::centre;
use super::variables::Variables;
use crate::Error;
use crate::error::{check_columns, check_rows};
use crate::numbers::{filled, finite, listed, rounded, tabulated};
use crate::quantiles::student_tails;

/// A coefficient, and its test against zero.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate<T: Real = f64> {
    /// The coefficient.
    pub value: T,
    /// Its standard error.
    pub standard_error: T,
    /// Their ratio, which is not finite if the fit is exact.
    pub t: T,
    /// The chance of so large a ratio, of either sign, if the true coefficient is zero. Its
    /// absolute error is about 10⁻¹³.
    pub p_value: T,
}

/// What [`Pcr::inference`] finds. It holds for errors that are independent and have one variance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inference<T: Real = f64> {
    /// That of the intercept.
    pub intercept: Estimate<T>,
    /// That of each variable.
    pub coefficients: Vec<Estimate<T>>,
    /// s, the estimate of the errors' standard deviation.
    pub residual_deviation: T,
    /// n − p − 1.
    pub degrees_of_freedom: usize,
}

/// How near some predictions come to what was observed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Accuracy<T: Real = f64> {
    /// The root mean square of the errors.
    pub error: T,
    /// One less the errors' sum of squares over that of the observations about their mean. It is
    /// negative if that mean would have predicted better, and `None` if they do not vary.
    pub r_squared: Option<T>,
}

impl<T: Real> Accuracy<T> {
    /// That of `predicted`.
    ///
    /// # Errors
    /// Unless there are as many of each, at least one, and all are finite.
    pub fn of(observed: &[T], predicted: &[T]) -> Result<Self, Error> {
        check_rows(observed.len(), predicted.len())?;
        if observed.is_empty() {
            return Err(Error::TooFewRows { rows: 0 });
        }
        let pairs = observed.iter().zip(predicted);
        let errors: Vec<f64> = rounded(pairs.map(|(y, fit)| y.to_f64() - fit.to_f64()))?;
        Self::from_error(observed, norm(&errors) / Real::sqrt(errors.len() as f64))
    }

    fn from_error(observed: &[T], error: f64) -> Result<Self, Error> {
        let mut centred: Vec<f64> = rounded(observed.iter().map(|y| y.to_f64()))?;
        centre(&mut centred);
        let ratio = error / (norm(&centred) / Real::sqrt(centred.len() as f64));
        Ok(Self {
            error: finite(T::from_f64(error))?,
            r_squared: Some(T::from_f64(1.0 - ratio * ratio)).filter(|x| x.is_finite()),
        })
    }
}

impl<T: Real> Pcr<T> {
    /// The accuracy on rows that were left out, if the fit to the response `y` was
    /// [validated](super::PcrOptions::validate) or [cross-validated](super::PcrOptions::cross_validate).
    ///
    /// # Errors
    /// Unless `y` has a finite number for each row that was fitted.
    pub fn held_out_accuracy(&self, y: &[T]) -> Result<Option<Accuracy<T>>, Error> {
        check_rows(self.pca.nrows() as usize, y.len())?;
        let error = self
            .cross_validation()
            .map(|all| all[self.components()].to_f64());
        error
            .map(|error| Accuracy::from_error(y, error))
            .transpose()
    }

    /// The standard errors, from the `x` and `y` that were fitted. There are none unless the fit is
    /// plain least squares of full rank, with a row to spare.
    ///
    /// ```
    /// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
    /// let found = stats::Pcr::options().fit(&x, &y)?.inference(&x, &y)?.unwrap();
    /// assert!(f64::abs(found.coefficients[0].p_value - 0.2) < 1e-12);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shapes are not those that were fitted, an entry is not finite, or a result overflows.
    #[doc(alias = "standard errors", alias = "summary")]
    pub fn inference<'a>(
        &self,
        x: impl Into<MatRef<'a, T>>,
        y: &[T],
    ) -> Result<Option<Inference<T>>, Error> {
        self.infer(Variables::Dense(x.into()), y)
    }

    /// [`inference`](Self::inference) for a sparse matrix.
    ///
    /// # Errors
    /// As for that.
    pub fn inference_sparse(
        &self,
        x: &SparseMat<T>,
        y: &[T],
    ) -> Result<Option<Inference<T>>, Error> {
        self.infer(Variables::Sparse(x), y)
    }

    fn infer(&self, x: Variables<'_, T>, y: &[T]) -> Result<Option<Inference<T>>, Error> {
        let (n, p) = x.shape();
        check_columns(self.coefficients.len(), p)?;
        check_rows(self.pca.nrows() as usize, n)?;
        check_rows(n, y.len())?;
        if self.rank < p || n <= p + 1 {
            return Ok(None);
        }
        let y: Vec<f64> = rounded(y.iter().map(|y| y.to_f64()))?;
        let summary = x.summary(&y, &listed(0..n)?)?;
        // The response is the last column, so the last pivot is the length of the residuals.
        let (r, freedom) = (&summary.factor, n - p - 1);
        let s = r[(p, p)].abs() / Real::sqrt(freedom as f64);
        let by_rows = tabulated(p, p, |j, i| r[(i, j)])?;
        // ‖R⁻ᵀ·c‖ by forward substitution, from the first entry of c that is not zero.
        let spread = |c: &mut [f64], first: usize| {
            for j in first..p {
                let (solved, rest) = c.split_at_mut(j + 1);
                solved[j] /= by_rows[(j, j)];
                add_scaled(rest, -solved[j], &by_rows.col(j)[j + 1..]);
            }
            norm(c)
        };
        let estimate = |value: T, error: f64| {
            let t = value.to_f64() / error;
            Ok::<_, Error>(Estimate {
                value,
                standard_error: finite(T::from_f64(error))?,
                t: T::from_f64(t),
                p_value: T::from_f64(student_tails(t, freedom as f64)),
            })
        };
        let mut c = listed(summary.mean[..p].iter().map(|mean| mean.0))?;
        let of_intercept = libm::hypot(spread(&mut c, 0), 1.0 / Real::sqrt(n as f64));
        let intercept = estimate(self.intercept, s * of_intercept)?;
        let mut coefficients = filled(intercept, p)?;
        for (j, coefficient) in coefficients.iter_mut().enumerate() {
            c.fill(0.0);
            c[j] = 1.0;
            *coefficient = estimate(self.coefficients[j], s * spread(&mut c, j))?;
        }
        Ok(Some(Inference {
            intercept,
            coefficients,
            residual_deviation: finite(T::from_f64(s))?,
            degrees_of_freedom: freedom,
        }))
    }
}
