//! Orders 2 to 4 in closed form: A⁻¹ is the transposed matrix of cofactors, over the determinant.
//!
//! That has no pivots to wait for, but its sums cancel if A is nearly singular. Their terms are as large
//! as σ₁ⁿ, so it is trusted only if the determinant is a fair part of that. The inverse is then as
//! accurate as elimination's. About one random matrix in a hundred fails the test, and is eliminated.
//!
//! The benchmark's `matrix` suite pays for it.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{Entry, all_finite, multiply, sum_of};

/// Whether there is a closed form for this order.
pub(crate) const fn exists(order: usize) -> bool {
    2 <= order && order <= 4
}

/// The adjugate, the determinant, and where they can be trusted.
#[inline(always)]
pub(crate) fn adjugate<E: Entry, const N: usize>(a: &[[E; N]; N]) -> ([[E; N]; N], E, Mask) {
    let mut x = *a;
    match N {
        2 => {
            let zero = E::constant(0.0);
            (x[0][0], x[0][1]) = (a[1][1], zero - a[0][1]);
            (x[1][0], x[1][1]) = (zero - a[1][0], a[0][0]);
        }
        3 => {
            // Each column is the cross product of the other two rows.
            for j in 0..3 {
                for i in 0..3 {
                    x[i][j] = minor(&a[(j + 1) % 3], &a[(j + 2) % 3], (i + 1) % 3, (i + 2) % 3);
                }
            }
        }
        _ => {
            // A cofactor expands along the other row of its half, into minors of the other half.
            for j in 0..4 {
                let (row, u, v) = (&a[j ^ 1], &a[(j ^ 2) & 2], &a[(j ^ 2) | 1]);
                for i in 0..4 {
                    let [p, q, r] = [[1, 2, 3], [0, 2, 3], [0, 1, 3], [0, 1, 2]][i];
                    let outer = (row[p] * minor(u, v, q, r)).plus(row[r], minor(u, v, p, q));
                    let inner = row[q] * minor(u, v, p, r);
                    x[i][j] = if (i + j) % 2 == 0 {
                        outer - inner
                    } else {
                        inner - outer
                    };
                }
            }
        }
    }
    let mut determinant = a[0][0] * x[0][0];
    for j in 1..N {
        determinant = determinant.plus(a[0][j], x[j][0]);
    }
    // The sum of squares is at least σ₁². If a power of it overflows or underflows, the test fails.
    let s = squares(a);
    let (found, most, part) = match N {
        // These cofactors are exact, so the only limit is that of refining a solution once.
        2 => (
            determinant.magnitude(),
            s,
            E::constant(4.0) * E::of(Real::EPSILON).root(),
        ),
        3 => (determinant * determinant, s * s * s, E::constant(1e-6)),
        _ => (determinant.magnitude(), s * s, E::constant(1e-4)),
    };
    let least = E::of(Real::TINY).plus(most, part);
    (x, determinant, least.less(found))
}

#[inline(always)]
fn minor<E: Entry, const N: usize>(u: &[E; N], v: &[E; N], i: usize, j: usize) -> E {
    u[i] * v[j] - u[j] * v[i]
}

/// A⁻¹, and where it can be trusted.
///
/// At order 3 its error is σ₁/σ₂ times elimination's, however small σ₃ is, and the adjugate's norm is about
/// σ₁·σ₂. That second test clears nearly all the random matrices that fail the first.
#[inline(always)]
pub(crate) fn inverse<E: Entry, const N: usize>(a: &[[E; N]; N]) -> ([[E; N]; N], Mask) {
    let (x, determinant, mut trusted) = adjugate(a);
    if N == 3 && !E::all(trusted) {
        let (s, rounding) = (squares(a), E::constant(1024.0) * E::of(Real::EPSILON));
        let least = E::of(Real::TINY).plus(s * s * s, rounding * rounding);
        trusted |=
            (s * s * E::constant(2e-3)).less(squares(&x)) & least.less(determinant * determinant);
    }
    (divided(x, determinant), trusted)
}

#[inline(always)]
fn squares<E: Entry, const N: usize>(a: &[[E; N]; N]) -> E {
    sum_of(
        a,
        #[inline(always)]
        |x| x * x,
    )
}

#[inline(always)]
fn divided<E: Entry, const N: usize>(mut x: [[E; N]; N], divisor: E) -> [[E; N]; N] {
    for row in &mut x {
        multiply(row, divisor.reciprocal());
    }
    x
}

/// A⁻¹·B, and where it can be trusted. A product with an inverse leaves a residual that grows with the
/// condition number, so the residual is solved for too.
#[inline(always)]
pub(crate) fn solve<E: Entry, const N: usize, const K: usize>(
    a: &[[E; N]; N],
    b: &[[E; K]; N],
) -> ([[E; K]; N], Mask) {
    let (adjugate, determinant, trusted) = adjugate(a);
    let inverse = divided(adjugate, determinant);
    let first = product(&inverse, b);
    let excess = product(&inverse, &difference(product(a, &first), b));
    let x = difference(first, &excess);
    (x, trusted & all_finite(&x))
}

#[inline(always)]
fn product<E: Entry, const N: usize, const K: usize>(
    a: &[[E; N]; N],
    b: &[[E; K]; N],
) -> [[E; K]; N] {
    let mut c = *b;
    for i in 0..N {
        for j in 0..K {
            c[i][j] = a[i][0] * b[0][j];
            for k in 1..N {
                c[i][j] = c[i][j].plus(a[i][k], b[k][j]);
            }
        }
    }
    c
}

#[inline(always)]
fn difference<E: Entry, const N: usize, const K: usize>(
    mut a: [[E; K]; N],
    b: &[[E; K]; N],
) -> [[E; K]; N] {
    for i in 0..N {
        for j in 0..K {
            a[i][j] = a[i][j] - b[i][j];
        }
    }
    a
}
