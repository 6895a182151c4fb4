//! The quantiles of Q = Σ λᵢ·χ²(1), a sum of squares of independent normal variables.
//!
//! Its moment generating function is M(s) = Π (1 − 2λᵢs)^(−½), so its upper tail is
//!
//! ```text
//! P(Q > x) = 1/(2πi) · ∫ M(s)·exp(−s·x)/s ds
//! ```
//!
//! along any upward path that crosses the real axis between the pole at 0 and the first branch
//! point, 1/(2λ₁). A path to the left of the pole gives minus the lower tail, and the same integral
//! without the 1/s is the density.
//!
//! The path here crosses at the saddle point of the integrand, so that nothing cancels however far
//! out x is. It then leans to the right as a hyperbola, where exp(−s·x) dies out, and the trapezoid
//! rule gives about 12 digits from 100 points.

use core::f64::consts::PI;

use core_mat::Real;
use libm::{atan2, cosh, exp, log, log1p, sincos, sinh};

use super::{chi_squared, invert};

/// How far the path leans for each unit that it rises. Where Q is nearly normal, the integrand
/// would grow along a path that leaned by more than 1.
const LEAN: f64 = 0.5;
const STEP: f64 = 1.0 / 16.0;
const MOST_POINTS: u32 = 2000;
const MOST_STEPS: usize = 100;

/// The quantile of Q. The largest of the `weights` λ is 1.
pub(crate) fn sum_of_squares(probability: f64, weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let mean = weights.clone().sum::<f64>();
    // Q is between its largest term alone, and what it would be if all were as large.
    let mut low = chi_squared(probability, 1.0);
    let mut high = chi_squared(probability, weights.clone().count() as f64);
    let mut x = chi_squared(probability, mean);
    // Newton's method on the logarithms of x and of the smaller tail, with bisection to fall back on.
    for _ in 0..MOST_STEPS {
        let (tail, density) = tail_and_density(x, x > mean, weights.clone());
        let tail = if (x > mean) == (probability > 0.5) {
            tail
        } else {
            1.0 - tail
        };
        let excess = match probability > 0.5 {
            true => log((1.0 - probability) / tail),
            false => log(tail / probability),
        };
        let step = excess * tail / (x * density);
        if step.abs() < 1e-7 {
            return x * exp(-step);
        }
        *if excess > 0.0 { &mut high } else { &mut low } = x;
        x *= exp(-step);
        if !(low..=high).contains(&x) {
            x = Real::sqrt(low) * Real::sqrt(high);
        }
    }
    x
}

/// The `upper` or lower tail at `x`, and the density there.
fn tail_and_density(x: f64, upper: bool, weights: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    // The logarithm of the integrand has the slope Σ tilted − x − 1/s.
    let tilted = |s: f64| weights.clone().map(move |w| w / (1.0 - 2.0 * w * s));
    let slope = |s: f64| tilted(s).sum::<f64>() - x - 1.0 / s;
    let saddle = match upper {
        true => invert(0.0, |s| if s < 0.5 { slope(s) } else { f64::INFINITY }),
        false => -invert(0.0, |s| -slope(-s)),
    };
    // From here s is in units of the saddle's distance from 0, which keeps every number in range.
    let (unit, side) = (saddle.abs(), saddle.signum());
    let rates = tilted(saddle).map(|w| 2.0 * w * unit);
    let width = 1.0 / Real::sqrt(1.0 + rates.clone().map(|r| 0.5 * r * r).sum::<f64>());

    // The two halves of the path are mirror images, so only imaginary parts are left.
    let (mut tail, mut density) = (0.5 * side, 0.5);
    for u in (1..MOST_POINTS).map(|k| f64::from(k) * STEP) {
        let (right, up) = (width * LEAN * (cosh(u) - 1.0), width * sinh(u));
        let (mut size, mut angle) = (-x * unit * right, -x * unit * up);
        for (a, b) in rates.clone().map(|r| (r * right, r * up)) {
            size -= 0.25 * log1p(a * (a - 2.0) + b * b);
            angle += 0.5 * atan2(b, 1.0 - a);
        }
        // M(s)·exp(−s·x) relative to the saddle, times the direction of the path.
        let ((sin, cos), size) = (sincos(angle), exp(size));
        let (across, along) = (size * LEAN * sinh(u), size * cosh(u));
        let (re, im) = (cos * across - sin * along, sin * across + cos * along);
        density += im;
        tail += (im * (side + right) - re * up) / ((side + right) * (side + right) + up * up);
        if along < 1e-16 {
            break;
        }
    }
    let log_m = weights
        .map(|w| -0.5 * log1p(-2.0 * w * saddle))
        .sum::<f64>();
    let factor = exp(log_m - saddle * x) * width * STEP / PI;
    (factor * side * tail, factor * unit * density)
}
