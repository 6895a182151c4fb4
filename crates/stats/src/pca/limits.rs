//! The values that T² and Q stay under, with a given confidence, if the rows are normal.
//!
//! The formulas are for centred data and the divisor n − 1. With the divisor n, T² is larger by
//! n/(n − 1), and without centring there is one more degree of freedom; the limits follow suit.

use core_mat::Real;
use libm::pow;

use super::Pca;
use crate::Error;
use crate::numbers::finite;
use crate::quantiles::{beta_odds, chi_squared, normal, sum_of_squares};

/// A formula for the limit of Hotelling's T², with n rows and k components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TSquaredLimit {
    /// (n − 1)²/n · Beta(k/2, (n − k − 1)/2), for the rows that were fitted.
    FittedRow,
    /// k(n − 1)(n + 1)/(n(n − k)) · F(k, n − k), for rows that were not.
    NewRow,
    /// k(n − 1)/(n − k) · F(k, n − k), which chemometrics programs often use for both.
    SimpleF,
    /// χ²(k), which the others approach as n grows.
    ChiSquared,
}

/// A formula for the limit of Q. θᵢ is the sum of the i-th powers of the discarded variances.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum QLimit<'a, T> {
    /// The quantile of Σ λ·χ²(1) over the discarded variances λ, which is how Q is distributed for
    /// normal rows. The next two approximate it.
    #[default]
    Exact,
    /// Jackson and Mudholkar's θ₁·(1 + z·h·√(2θ₂)/θ₁ + θ₂·h(h − 1)/θ₁²)^(1/h), where
    /// h = 1 − 2θ₁θ₃/(3θ₂²) and z is the normal quantile. It holds only for a positive h. If
    /// one discarded variance stands out from very many, h is not, and the limit is the exact one.
    JacksonMudholkar,
    /// Box's θ₂/θ₁ · χ²(θ₁²/θ₂).
    Box,
    /// v/(2m) · χ²(2m²/v), where m and v are the mean and the variance of these values of Q, from
    /// ordinary rows. It needs no discarded variances.
    Moments(&'a [T]),
}

impl<T: Real> Pca<T> {
    /// The value of [`t_squared`](Self::t_squared) that a share `confidence` of ordinary rows stay
    /// under. With weights, n is their sum.
    ///
    /// ```
    /// use stats::{Keep, Pca, QLimit, TSquaredLimit};
    ///
    /// let x = [[1.0, 1.1], [2.0, 1.8], [3.0, 3.1], [4.0, 4.2], [5.0, 4.9]];
    /// let pca = Pca::options().keep(Keep::Count(1)).fit(&x)?;
    /// let odd = [[2.0, 4.0]]; // of ordinary size, but off the line
    /// assert!(pca.t_squared(&odd)?[0] < pca.t_squared_limit(TSquaredLimit::NewRow, 0.95)?);
    /// assert!(pca.q_residuals(&odd)?[0] > pca.q_limit(QLimit::Exact, 0.95)?);
    /// # Ok::<(), stats::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless `confidence` is between 0 and 1, and there are enough rows for the formula.
    pub fn t_squared_limit(&self, formula: TSquaredLimit, confidence: f64) -> Result<T, Error> {
        check_confidence(confidence)?;
        let (sample, k) = (self.parts.sample, self.components() as f64);
        let (n, spent) = (sample.weight, f64::from(sample.center));
        // A ratio of χ²(k) to an independent χ² with these degrees of freedom.
        let odds = |freedom: f64| match freedom > 0.0 {
            true => Ok(beta_odds(confidence, k / 2.0, freedom / 2.0)),
            false => Err(no_limit("there are too few rows for this many components")),
        };
        let limit = match formula {
            _ if k == 0.0 => 0.0,
            TSquaredLimit::FittedRow => {
                sample.denominator() * (1.0 - spent / n) / (1.0 + 1.0 / odds(n - spent - k)?)
            }
            TSquaredLimit::NewRow => {
                sample.denominator() * (1.0 + spent / n) * odds(n - spent - k + 1.0)?
            }
            TSquaredLimit::SimpleF => sample.denominator() * odds(n - spent - k + 1.0)?,
            TSquaredLimit::ChiSquared => chi_squared(confidence, k),
        };
        finite(T::from_f64(limit))
    }

    /// The value of [`q_residuals`](Self::q_residuals) that a share `confidence` of ordinary rows
    /// stay under. With a component for every variable, Q and its limit are zero.
    ///
    /// # Errors
    /// Unless `confidence` is between 0 and 1; or if the formula needs
    /// [discarded variances](Self::discarded_variance) and they are unknown or only rounding
    /// error.
    pub fn q_limit(&self, formula: QLimit<'_, T>, confidence: f64) -> Result<T, Error> {
        check_confidence(confidence)?;
        let limit = match formula {
            _ if self.components() == self.ncols() => 0.0,
            QLimit::Moments(q) => by_moments(q, confidence)?,
            _ => {
                let (unit, variances) = self.discarded_in_unit()?;
                let theta = [1.0, 2.0, 3.0].map(|i| variances.clone().map(|x| pow(x, i)).sum());
                let [first, second, _]: [f64; 3] = theta;
                let approximation = match formula {
                    QLimit::Box => {
                        Some(second / first * chi_squared(confidence, first * first / second))
                    }
                    QLimit::JacksonMudholkar => jackson_mudholkar(theta, normal(confidence)),
                    _ => None,
                };
                unit * approximation.unwrap_or_else(|| sum_of_squares(confidence, variances))
            }
        };
        finite(T::from_f64(limit))
    }

    /// The largest discarded variance, and all of them in that unit.
    fn discarded_in_unit(&self) -> Result<(f64, impl Iterator<Item = f64> + Clone), Error> {
        let parts = &self.parts;
        if !parts.complete {
            return Err(Error::UnknownVariances);
        }
        let discarded = &parts.deviations[self.components()..];
        // The share of each column's own rounding errors that lies outside the kept components.
        let outside = |j: usize| {
            let (mean, deviation) = parts.size_of_column(j);
            let loadings = self.loadings().rows(j..=j).entries();
            let inside: f64 = loadings.map(|v| v.to_f64() * v.to_f64()).sum();
            parts.epsilon * mean.abs().max(deviation) * Real::sqrt(f64::max(1.0 - inside, 0.0))
        };
        let noise = parts.noise.max(parts.epsilon * parts.deviations[0]);
        let noise = (0..self.ncols()).map(outside).fold(noise, f64::max);
        let largest = discarded.first().filter(|&&largest| largest > noise);
        let largest = largest.ok_or(no_limit("the kept components hold all of the variance"))?;
        let variances = discarded.iter().map(move |x| (x / largest) * (x / largest));
        Ok((largest * largest, variances))
    }
}

fn no_limit(reason: &'static str) -> Error {
    Error::NoLimit { reason }
}

fn check_confidence(confidence: f64) -> Result<(), Error> {
    if confidence > 0.0 && confidence < 1.0 {
        Ok(())
    } else {
        Err(Error::InvalidConfidence { confidence })
    }
}

/// (Q/θ₁)ʰ is nearly normal if h is positive, and the limit is then θ₁·(1 + h·a)^(1/h).
fn jackson_mudholkar([first, second, third]: [f64; 3], z: f64) -> Option<f64> {
    let h = 1.0 - 2.0 * first * third / (3.0 * second * second);
    let a = z * Real::sqrt(2.0 * second) / first + second * (h - 1.0) / (first * first);
    (h > 0.0 && h * a > -1.0).then(|| first * libm::exp(libm::log1p(h * a) / h))
}

fn by_moments<T: Real>(q: &[T], confidence: f64) -> Result<f64, Error> {
    let (values, n) = (q.iter().map(|q| q.to_f64()), q.len() as f64);
    if q.len() < 2 || !values.clone().all(|q| (0.0..=f64::MAX).contains(&q)) {
        return Err(no_limit(
            "it takes two or more values of Q, finite and not negative",
        ));
    }
    let mean = values.clone().map(|q| q / n).sum::<f64>();
    let deviations = values.map(|q| q / mean - 1.0);
    let relative_variance = deviations.map(|x| x * x).sum::<f64>() / (n - 1.0);
    if relative_variance > 0.0 {
        let freedom = 2.0 / relative_variance;
        Ok(mean * (chi_squared(confidence, freedom) / freedom))
    } else {
        Ok(mean)
    }
}
