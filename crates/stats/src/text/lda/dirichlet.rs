//! The Dirichlet distribution: its mean, the mean of its logarithm, and a divergence.

use core_mat::Real;
use libm::{lgamma, log};

/// ψ(x), the derivative of ln Γ, for x > 0.
///
/// ψ(x) = ψ(x + 1) − 1/x carries x up to 10, where the asymptotic series is good to 10⁻¹⁵.
#[inline]
pub(super) fn digamma(mut x: f64) -> f64 {
    /// B₂ₙ/2n for the Bernoulli numbers B, from n = 1.
    const SERIES: [f64; 6] = [
        1.0 / 12.0,
        -1.0 / 120.0,
        1.0 / 252.0,
        -1.0 / 240.0,
        1.0 / 132.0,
        -691.0 / 32760.0,
    ];
    // The ten reciprocals are added as one fraction, which takes one division.
    let (mut above, mut below) = (0.0, 1.0);
    if x < 10.0 {
        for _ in 0..10 {
            (above, below, x) = (above * x + below, below * x, x + 1.0);
        }
    }
    let r = 1.0 / x;
    let series = SERIES.iter().rfold(0.0, |sum, c| (sum + c) * (r * r));
    log(x) - 0.5 * r - series - above / below
}

pub(super) fn total<T: Real>(parameters: &[T]) -> f64 {
    parameters.iter().map(|x| x.to_f64()).sum()
}

/// Replaces the parameters with the mean.
pub(super) fn to_mean<T: Real>(parameters: &mut [T]) {
    let total = total(parameters);
    for x in parameters {
        *x = T::from_f64(x.to_f64() / total);
    }
}

/// E[ln xᵢ] = ψ(aᵢ) − ψ(Σa).
pub(super) fn mean_logs<T: Real>(parameters: &[T]) -> impl Iterator<Item = f64> {
    let whole = digamma(total(parameters));
    parameters.iter().map(move |a| digamma(a.to_f64()) - whole)
}

/// The Kullback-Leibler divergence of a posterior from the prior whose parameters `prior` gives.
pub(super) fn divergence<T: Real>(posterior: &[T], prior: impl Fn(usize) -> f64) -> f64 {
    let (mut sum, mut prior_total) = (0.0, 0.0);
    for (i, mean_log) in mean_logs(posterior).enumerate() {
        let (a, b) = (posterior[i].to_f64(), prior(i));
        prior_total += b;
        if a != b {
            sum += (a - b) * mean_log - lgamma(a) + lgamma(b);
        }
    }
    sum + lgamma(total(posterior)) - lgamma(prior_total)
}

#[cfg(test)]
mod tests {
    use super::digamma;

    #[test]
    fn digamma_has_its_known_values() {
        const EULER: f64 = 0.577_215_664_901_532_9;
        let harmonic = |n: u32| (1..=n).map(|k| 1.0 / f64::from(k)).sum::<f64>();
        for n in 1..40 {
            assert!((digamma(f64::from(n)) - (harmonic(n - 1) - EULER)).abs() < 1e-14);
        }
        assert!((digamma(0.5) + EULER + 2.0 * core::f64::consts::LN_2).abs() < 1e-14);
        assert!((digamma(1e-10) / (-1e10 - EULER) - 1.0).abs() < 1e-14);
    }
}
