//! The polar decomposition, and the rotations that come from it.
//!
//! Setting every singular value to 1 turns A = U·Σ·Vᵀ into U·Vᵀ, the nearest matrix with orthonormal
//! columns. That may be a reflection. The nearest *rotation* then has −1 in place of the smallest
//! value, where the change costs least (Kabsch).

use alloc::vec::Vec;

use core_mat::kernels::{
    add_scaled, copy_scaled, matrix_vector_add, mirror_lower, multiply_add, multiply_add_lower,
    scale,
};
use core_mat::{Mat, MatMut, MatRef, Real, Scalar};

use super::options::svd;
use crate::door::error::{Error, Result};
use crate::door::input::{check_argument, check_shape, order_of, unscale};
use crate::door::memory::{copy, matrix, vector};
use crate::factor::products::{inner_products, product};
use crate::factor::qr::{self, Skip};

/// A = Q·P, for an m×n matrix A.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Polar<T: Scalar = f64> {
    /// m×n: the nearest matrix to A with orthonormal columns, or rows if it is wide.
    pub q: Mat<T>,
    /// n×n: the Hermitian square root of AᴴA, which has no negative eigenvalue.
    pub p: Mat<T>,
}

/// The polar decomposition, which splits a map into a stretch and a turn.
///
/// ```
/// let f = decomp::polar(&[[0.0, -3.0], [2.0, 0.0]])?;
/// assert_eq!(f.q, decomp::Mat::from([[0.0, -1.0], [1.0, 0.0]]));
/// assert_eq!(f.p, decomp::Mat::from_diagonal(&[2.0, 3.0]));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
pub fn polar<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Polar<T>, Error> {
    let f = svd(a)?;
    let q = product(f.u.view(), f.v.adjoint())?;
    let (mut p, mut stretched) = (matrix(f.v.nrows(), f.v.nrows())?, copy(f.v.view())?);
    (0..f.s.len()).for_each(|j| scale(T::parts_mut(stretched.col_mut(j)), f.s[j]));
    multiply_add_lower(p.view_mut(), T::ONE, stretched.view(), f.v.adjoint());
    mirror_lower(p.view_mut());
    Ok(Polar { q, p })
}

/// The nearest orthogonal matrix with determinant +1 to a square matrix, in the Frobenius norm.
///
/// ```
/// let drifted = [[0.01, -1.02], [0.98, 0.01_f64]];
/// let r = decomp::nearest_rotation(&drifted)?;
/// assert!((r.t() * &r - decomp::Mat::identity(2, 2)).norm_max() < 1e-15);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, and as for [`svd`].
pub fn nearest_rotation<'a, T: Real>(a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    let a = a.into();
    let (n, f) = (order_of(a)?, svd(a)?);
    let mut nearest = product(f.u.view(), f.v.t())?;
    if is_reflection(nearest.view())? {
        multiply_add(
            nearest.view_mut(),
            -T::TWO,
            f.u.cols(n - 1..),
            f.v.cols(n - 1..).t(),
        );
    }
    Ok(nearest)
}

/// Whether an orthogonal matrix has determinant −1. Its R is a diagonal of signs, and each
/// reflector is one more.
fn is_reflection<T: Real>(q: MatRef<'_, T>) -> Result<bool> {
    let n = q.ncols();
    let (mut tau, mut r) = (vector(n)?, matrix(n, n)?);
    qr::factor(copy(q)?.view_mut(), &mut tau, r.view_mut(), Skip::NOTHING);
    let flips = (0..n).filter(|&j| (tau[j] != T::ZERO) != (r[(j, j)] < T::ZERO));
    Ok(flips.count() % 2 == 1)
}

/// The rigid motion x ↦ R·x + t that best takes one set of points to another.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alignment<T: Real = f64> {
    /// R, which is orthogonal with determinant +1.
    pub rotation: Mat<T>,
    /// t.
    pub translation: Vec<T>,
    /// The root-mean-square distance that remains between the pairs of points.
    pub rmsd: T,
}

/// The rotation and translation that bring each row of `from` nearest to the same row of `to`.
///
/// ```
/// let from = [[0.0, 0.0], [1.0, 0.0], [0.0, 2.0]];
/// let to = [[5.0, 5.0], [5.0, 6.0], [3.0, 5.0_f64]]; // a quarter turn, then a shift
/// let fit = decomp::kabsch(&from, &to)?;
/// assert!((fit.rotation[(1, 0)] - 1.0).abs() < 1e-15 && fit.rmsd < 1e-14);
/// assert!((fit.translation[0] - 5.0).abs() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the shapes differ, an entry is not finite, or the result overflows.
#[doc(alias = "procrustes")]
pub fn kabsch<'a, T: Real>(
    from: impl Into<MatRef<'a, T>>,
    to: impl Into<MatRef<'a, T>>,
) -> Result<Alignment<T>, Error> {
    let (from, to) = (from.into(), to.into());
    check_shape("to", to.shape(), from.shape())?;
    let unit = check_argument("from", from)?.max(check_argument("to", to)?);
    let mut both = matrix(from.nrows(), 2 * from.ncols())?;
    let (mut first, mut second) = both.view_mut().split_cols(from.ncols());
    let from_centre = centre(first.reborrow(), from, unit)?;
    let mut translation = centre(second.reborrow(), to, unit)?;
    let (from, mut to) = (first.view(), second);
    let rotation = nearest_rotation(&inner_products(to.view(), from)?)?;
    (0..from.ncols()).for_each(|j| add_scaled(&mut translation, -from_centre[j], rotation.col(j)));
    multiply_add(to.reborrow(), -T::ONE, from, rotation.t());
    let mut rmsd = to.view().norm_frobenius() / T::from_usize(to.nrows().max(1)).sqrt();
    unscale(&mut translation, unit)?;
    unscale(core::slice::from_mut(&mut rmsd), unit)?;
    Ok(Alignment {
        rotation,
        translation,
        rmsd,
    })
}

/// Writes the points less their centre, and returns that centre, both divided by `unit`.
fn centre<T: Real>(mut centred: MatMut<'_, T>, points: MatRef<'_, T>, unit: T) -> Result<Vec<T>> {
    let ((m, n), mut centre) = (points.shape(), vector(points.ncols())?);
    copy_scaled(centred.reborrow(), T::ONE / unit, points);
    let (mut weights, mut mean) = (vector(m)?, vector(n)?);
    weights.fill(T::ONE / T::from_usize(m.max(1)));
    // The second pass takes out the rounding error of the first.
    for _ in 0..2 {
        mean.fill(T::ZERO);
        matrix_vector_add(&mut mean, T::ONE, centred.view().t(), &weights);
        for (j, &mean) in mean.iter().enumerate() {
            centred.col_mut(j).iter_mut().for_each(|x| *x -= mean);
            centre[j] += mean;
        }
    }
    Ok(centre)
}
