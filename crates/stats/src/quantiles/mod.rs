//! Quantiles of the normal, χ² and beta distributions, for the limits of T² and Q, and the
//! tails of Student's t.
//!
//! Each is found by bisection on its distribution function. Those of χ² and beta are series of
//! positive terms, so nothing cancels, and a probability has an error of about 10⁻¹⁴.

mod squares;

use core_mat::Real;
use libm::{erfc, exp, lgamma, log, log1p};

pub(crate) use self::squares::sum_of_squares;

/// The least x ≥ 0 at which an increasing function reaches `probability`. Positive numbers are in
/// the order of their bits, so halving that range takes 63 steps.
fn invert(probability: f64, below: impl Fn(f64) -> f64) -> f64 {
    let (mut low, mut high) = (0, f64::MAX.to_bits());
    while high - low > 1 {
        let middle = u64::midpoint(low, high);
        if below(f64::from_bits(middle)) < probability {
            low = middle;
        } else {
            high = middle;
        }
    }
    f64::from_bits(high)
}

/// The quantile of the standard normal distribution.
pub(crate) fn normal(probability: f64) -> f64 {
    let tail = probability.min(1.0 - probability);
    let z = invert(-tail, |z| -0.5 * erfc(z / core::f64::consts::SQRT_2));
    z.copysign(probability - 0.5)
}

/// The quantile of χ² with any positive number of degrees of freedom.
pub(crate) fn chi_squared(probability: f64, freedom: f64) -> f64 {
    if freedom > 1e7 {
        // The cube root is normal (Wilson and Hilferty), here to eleven digits.
        let variance = 2.0 / (9.0 * freedom);
        let root = 1.0 - variance + normal(probability) * Real::sqrt(variance);
        return freedom * root * root * root;
    }
    let a = freedom / 2.0;
    2.0 * invert(probability, |x| {
        series(a * log(x) - x - lgamma(a + 1.0), x > a, |n| {
            x / (a + 1.0 + n)
        })
    })
}

/// The quantile of B/(1 − B), where B is Beta(a, b). It is a/b times that of F(2a, 2b).
pub(crate) fn beta_odds(probability: f64, a: f64, b: f64) -> f64 {
    invert(probability, |odds| beta_below(odds, a, b))
}

/// The chance that Student's t is farther from zero than `t`. If t is not a number, 1.
#[inline]
pub(crate) fn student_tails(t: f64, freedom: f64) -> f64 {
    match freedom / (t * t) {
        0.0 => 0.0,
        odds if odds.is_finite() => beta_below(odds, freedom / 2.0, 0.5).clamp(0.0, 1.0),
        _ => 1.0,
    }
}

/// The chance that B/(1 − B) is under `odds`.
fn beta_below(odds: f64, a: f64, b: f64) -> f64 {
    // The series is quick while B is at most ½. The other half is its mirror image.
    let below = |odds: f64, a: f64, b: f64| {
        let x = odds / (1.0 + odds);
        let first = a * log(x) - b * log1p(odds) - log(a) - log_beta(a, b);
        series(first, odds > a / b, |n| x * (a + b + n) / (a + 1.0 + n))
    };
    match odds <= 1.0 {
        true => below(odds, a, b),
        false => 1.0 - below(1.0 / odds, b, a),
    }
}

/// A probability that is a series: from the logarithm of its first term, and the ratio of each term
/// to the one before. A tiny first term means a point far in one tail, on the side of `upper`.
fn series(log_first: f64, upper: bool, ratio: impl Fn(f64) -> f64) -> f64 {
    /// Within the tails, the terms die out after some 50·√a of them.
    const MOST_TERMS: u32 = 1 << 22;
    if log_first < -700.0 {
        return f64::from(upper);
    }
    let mut term = exp(log_first);
    let mut sum = term;
    for n in 0..MOST_TERMS {
        term *= ratio(f64::from(n));
        sum += term;
        if term < 1e-20 * sum {
            break;
        }
    }
    sum
}

/// ln B(a, b).
fn log_beta(a: f64, b: f64) -> f64 {
    let (a, b) = (a.min(b), a.max(b));
    if b < 100.0 {
        return lgamma(a) + lgamma(b) - lgamma(a + b);
    }
    // ln Γ(a + b) − ln Γ(b) would cancel, so take the difference of their Stirling series.
    let tail = |x: f64| (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / (1260.0 * x * x)) / (x * x)) / x;
    lgamma(a) - ((b - 0.5) * log1p(a / b) + a * log(a + b) - a + tail(a + b) - tail(b))
}
