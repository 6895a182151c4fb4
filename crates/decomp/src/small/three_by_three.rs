//! 3×3 matrices, with no iteration on the matrix.
//!
//! Of three eigenvalues, either the largest or the smallest is at least half their range from the other
//! two. So it can be found accurately as a root of a cubic, and its vector as a cross product, however
//! close the others are. In the plane at right angles to that vector, what is left is a 2×2 problem.
//!
//! The SVD takes only that one vector from AᵀA. Everything else comes from A, so the errors stay a few
//! ε of σ₁. That would swamp a small row or column, so a matrix that has one is declined. So is one
//! with a small singular value, which Jacobi's method can often find to all its digits.
//!
//! The benchmark's `array` suite pays for it.

use core_mat::{Matrix, Real, Vector};

use super::results::{Svd, SymmetricEigen};
use super::two_by_two;
use crate::door::graded::small;
use crate::door::input::asymmetry_tolerance;

type Square<T> = Matrix<T, 3, 3>;

/// The eigendecomposition, unless the matrix is declined, not symmetric, or out of range.
pub(crate) fn eigen<T: Real>(a: &[[T; 3]; 3]) -> Option<SymmetricEigen<T, 3>> {
    let (given, unit) = rescaled(a)?;
    let a = given.symmetric_part();
    let (v, is_largest) = isolated(&a)?;
    let plane = plane_across(&v);
    let [[p, q], [_, r]] = *(plane.t() * (a * plane));
    let rest = two_by_two::eigen([p, q, q, r])?;

    let values = ordered(v.dot(&(a * v)), rest.values, is_largest).map(|x| x * unit);
    let mut vectors = joined(v, plane * Matrix::new(rest.vectors), is_largest);
    fix_signs(&mut vectors, &mut Square::zeros());
    let sound =
        largest(&(given - a)) <= asymmetry_tolerance(3) && values.iter().all(|x| x.is_finite());
    sound.then_some(SymmetricEigen {
        values,
        vectors: *vectors,
    })
}

/// The SVD, unless the matrix is declined or out of range.
pub(crate) fn svd<T: Real>(a: &[[T; 3]; 3]) -> Option<Svd<T, 3, 3>> {
    let (a, unit) = rescaled(a)?;
    let (v, is_largest) = isolated(&(a.t() * a))?;
    let (image, right) = (a * v, plane_across(&v));
    let images = a * right;
    // The image of the smallest vector may be all rounding error, but then the plane's is not.
    let u = if is_largest {
        image
    } else {
        images.column(0).cross(&images.column(1))
    };
    let u = u / u.dot(&u).sqrt().copysign(u.dot(&image));
    let left = plane_across(&u);
    let [[p, q], [r, s]] = *(left.t() * images);
    let rest = two_by_two::svd([p, q, r, s])?;

    let s = ordered(u.dot(&image).abs(), rest.s, is_largest).map(|x| x * unit);
    let mut u = joined(u, left * Matrix::new(rest.u), is_largest);
    let mut v = joined(v, right * Matrix::new(rest.v), is_largest);
    fix_signs(&mut v, &mut u);
    (s[0].is_finite() && s[2] >= small::<T>() * s[0]).then_some(Svd { u: *u, s, v: *v })
}

/// The matrix divided by its unit, and the unit, unless a row or a column is small.
#[inline(always)]
fn rescaled<T: Real>(a: &[[T; 3]; 3]) -> Option<(Square<T>, T)> {
    let unit = largest(a).binade();
    let a = Matrix::new(*a) * (T::ONE / unit);
    let least = |k: usize| largest(&a.row(k)).min(largest(&a.column(k)));
    (least(0).min(least(1)).min(least(2)) >= small()).then_some((a, unit))
}

/// The unit eigenvector whose value is furthest from the others, and whether that value is the largest.
/// A multiple of the identity has none, and nor has a matrix that is not finite.
#[inline]
fn isolated<T: Real>(a: &Square<T>) -> Option<(Vector<T, 3>, bool)> {
    let number = T::from_f64;
    // The second shift takes away what the first one rounded.
    let centred = |b: Square<T>| shifted(b, b.trace() * number(1.0 / 3.0));
    let b = centred(centred(*a));
    let b = b * (T::ONE / largest(&b).binade());

    // The values are `spread` times the roots of x³ − 3x = 2r, for an r from −1 to 1. The root with the
    // sign of r is the one. Its size is from √3 to 2, and a parabola gives three digits of it.
    let squares = b.component_mul(&b).sum() * number(1.0 / 6.0);
    let (spread, determinant) = (squares.sqrt(), b.column(0).dot(&cofactors(&b, 0)));
    let r = T::HALF * determinant.abs() / (squares * spread);
    let mut x = number(1.73205) + r * (number(0.32141) - r * number(0.05346));
    for _ in 0..(T::PRECISION.div_ceil(10)).next_power_of_two().ilog2() {
        x = (x * x * x + r) / (number(1.5) * (x * x - T::ONE)); // Newton's step
    }

    // With that value taken away the rank is 2, and each column of cofactors is a multiple of the vector.
    let c = shifted(b, (x * spread).copysign(determinant));
    let [first, second, third] = [cofactors(&c, 0), cofactors(&c, 1), cofactors(&c, 2)];
    let (v, size) = if first[0] > second[1] {
        (first, first[0])
    } else {
        (second, second[1])
    };
    let v = if size > third[2] { v } else { third };
    let length = v.dot(&v).sqrt();
    (length > T::ZERO).then(|| (v / length, T::ONE.copysign(determinant) > T::ZERO))
}

#[inline(always)]
fn shifted<T: Real>(mut a: Square<T>, shift: T) -> Square<T> {
    (a[(0, 0)], a[(1, 1)], a[(2, 2)]) = (a[(0, 0)] - shift, a[(1, 1)] - shift, a[(2, 2)] - shift);
    a
}

#[inline(always)]
fn cofactors<T: Real>(a: &Square<T>, j: usize) -> Vector<T, 3> {
    a.column((j + 1) % 3).cross(&a.column((j + 2) % 3))
}

/// Two unit vectors at right angles to `v` and to each other: columns of the reflector that takes it to
/// the last axis.
#[inline(always)]
fn plane_across<T: Real>(v: &Vector<T, 3>) -> Matrix<T, 3, 2> {
    let ([x, y, z], one) = ((*v).into(), T::ONE);
    let (sign, tau) = (one.copysign(z), one / (one + z.abs()));
    Matrix::new([
        [one - tau * x * x, -tau * x * y],
        [-tau * x * y, one - tau * y * y],
        [-sign * x, -sign * y],
    ])
}

/// The isolated value before or after the other two. Rounding may not take it past them.
#[inline(always)]
fn ordered<T: Real>(value: T, [high, low]: [T; 2], is_largest: bool) -> [T; 3] {
    if is_largest {
        [value.max(high), high, low]
    } else {
        [high, low, value.min(low)]
    }
}

/// The same for the vectors.
#[inline(always)]
fn joined<T: Real>(v: Vector<T, 3>, rest: Matrix<T, 3, 2>, is_largest: bool) -> Square<T> {
    let (p, q) = (rest.column(0), rest.column(1));
    Matrix::from_columns(if is_largest { [v, p, q] } else { [p, q, v] })
}

/// Makes positive each column's first entry within a factor 1 − √ε of its largest. `other` follows.
#[inline(always)]
fn fix_signs<T: Real>(v: &mut Square<T>, other: &mut Square<T>) {
    for j in 0..3 {
        let most = largest(&v.column(j));
        let leads = |i: usize| most - v[(i, j)].abs() <= T::EPSILON.sqrt() * most;
        let sign = T::ONE.copysign(if leads(0) {
            v[(0, j)]
        } else if leads(1) {
            v[(1, j)]
        } else {
            v[(2, j)]
        });
        for i in 0..3 {
            (v[(i, j)], other[(i, j)]) = (sign * v[(i, j)], sign * other[(i, j)]);
        }
    }
}

/// The largest magnitude. It ignores NaN, which is quicker than `norm_max`.
#[inline(always)]
fn largest<T: Real, const M: usize, const N: usize>(a: &[[T; N]; M]) -> T {
    a.as_flattened()
        .iter()
        .fold(T::ZERO, |most, x| most.max(x.abs()))
}
