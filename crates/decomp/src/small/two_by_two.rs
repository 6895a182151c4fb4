//! 2×2 matrices, in closed form.
//!
//! On the complex plane a 2×2 matrix is z ↦ p·z + q·z̄: a rotation plus a reflection, each scaled.
//! It stretches most, by |p| + |q|, where the two terms line up, which is where z² points along
//! q·p̄. A symmetric matrix has a real p.
//!
//! The benchmark's `array` suite pays for it.

use core_mat::Real;
use core_mat::simd::HAS_SIMD;

use super::results::{Svd, SymmetricEigen};
use crate::door::input::asymmetry_tolerance;

/// The entries divided by their unit, and the unit.
#[inline(always)]
fn rescaled<T: Real>([a, b, c, d]: [T; 4]) -> ([T; 4], T) {
    let unit = a.abs().max(b.abs()).max(c.abs().max(d.abs())).binade();
    let inverse = T::ONE / unit;
    ([a * inverse, b * inverse, c * inverse, d * inverse], unit)
}

/// A unit vector at half the angle of (x, y), whose `length` is given.
#[inline(always)]
fn half_angle<T: Real>(x: T, y: T, length: T) -> [T; 2] {
    // The nudge gives a vector of no length the angle 0.
    let long = length + x.abs() + T::TINY.sqrt();
    let size = (long * long + y * y).sqrt();
    let (long, short) = (long / size, y / size);
    if x >= T::ZERO {
        [long, short]
    } else {
        [short, long]
    }
}

/// ±1: the sign of the first entry within a factor 1 − √ε of the larger.
#[inline(always)]
fn sign<T: Real>(x: T, y: T) -> T {
    let lead = T::EPSILON.sqrt() * y.abs() - (y.abs() - x.abs());
    if !HAS_SIMD {
        return T::ONE.copysign(if lead >= T::ZERO { x } else { y });
    }
    // The sign of x counts twice if it leads, and otherwise not at all. A branch would often be mispredicted.
    let [lead, x, y] = [lead, x, y].map(|z| T::ONE.copysign(z));
    T::ONE.copysign((T::ONE + lead) * x + y)
}

/// The SVD of the matrix with rows (a, b) and (c, d), unless it is zero or out of range.
#[cfg_attr(feature = "alloc", inline(always))]
#[cfg_attr(not(feature = "alloc"), inline)]
pub(crate) fn svd<T: Real>(entries: [T; 4]) -> Option<Svd<T, 2, 2>> {
    let ([a, b, c, d], unit) = rescaled(entries);
    let (p, q) = ([a + d, c - b], [a - d, c + b]);
    let (p_size, q_size) = (
        (p[0] * p[0] + p[1] * p[1]).sqrt(),
        (q[0] * q[0] + q[1] * q[1]).sqrt(),
    );
    let [x, y] = half_angle(
        q[0] * p[0] + q[1] * p[1],
        q[1] * p[0] - q[0] * p[1],
        p_size * q_size,
    );

    let (larger, determinant) = (T::HALF * (p_size + q_size), a * d - b * c);
    // These divisions need not wait for x and y.
    let (ux, uy) = (
        a / larger * x + b / larger * y,
        c / larger * x + d / larger * y,
    );
    let (first, second) = (sign(x, y), sign(-y, x));
    let turn = second * T::ONE.copysign(determinant);
    (larger > T::ZERO && (larger * unit).is_finite()).then(|| Svd {
        u: [[first * ux, -turn * uy], [first * uy, turn * ux]],
        s: [
            larger * unit,
            (determinant.abs() / larger).min(larger) * unit,
        ],
        v: [[first * x, -second * y], [first * y, second * x]],
    })
}

/// The eigendecomposition, unless the matrix is not symmetric or is out of range.
#[cfg_attr(feature = "alloc", inline(always))]
#[cfg_attr(not(feature = "alloc"), inline)]
pub(crate) fn eigen<T: Real>(entries: [T; 4]) -> Option<SymmetricEigen<T, 2>> {
    let ([a, b, c, d], unit) = rescaled(entries);
    let (half_gap, off) = (T::HALF * (a - d), T::HALF * (b + c));
    let radius = (half_gap * half_gap + off * off).sqrt();
    let [x, y] = half_angle(half_gap, off, radius);
    // Each value is a diagonal entry moved outwards, so a diagonal matrix comes back exactly.
    let moved = off * off / (radius + half_gap.abs() + T::TINY.sqrt());
    let values = [(a.max(d) + moved) * unit, (a.min(d) - moved) * unit];
    let (first, second) = (sign(x, y), sign(-y, x));
    let sound = T::HALF * (b - c).abs() <= asymmetry_tolerance(2)
        && values[0].is_finite()
        && values[1].is_finite();
    sound.then(|| SymmetricEigen {
        values,
        vectors: [[first * x, -second * y], [first * y, second * x]],
    })
}
