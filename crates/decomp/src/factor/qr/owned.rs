//! QR that allocates its results.

use alloc::vec::Vec;

use core_mat::buffer::try_zeros;
use core_mat::kernels::{copy_scaled, multiply};
use core_mat::{Mat, MatMut, MatRef, Scalar, precompiled};

use super::precise::has_small_rows;
use super::sketched::{self, Sketched};
use crate::door::error::{Error, Result};
use crate::door::input::{unit_of, unscale};
use crate::door::memory::{buffer, matrix};

/// A = Q·R. For an m×n matrix, k = min(m, n).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Qr<T: Scalar = f64> {
    /// m×k, with orthonormal columns.
    pub q: Mat<T>,
    /// k×n, upper triangular.
    pub r: Mat<T>,
}

/// Q·R = A with its columns reordered. For an m×n matrix, k = min(m, n).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PivotedQr<T: Scalar = f64> {
    /// m×k, with orthonormal columns.
    pub q: Mat<T>,
    /// k×n, upper triangular. Its diagonal descends in magnitude.
    pub r: Mat<T>,
    /// Column j of Q·R is column `order[j]` of A.
    pub order: Vec<usize>,
}

/// The thin QR factorization.
///
/// ```
/// let a = decomp::Mat::from([[3.0, 1.0], [4.0, 3.0], [0.0, 2.0]]);
/// let f = decomp::qr(&a)?;
/// assert!((&f.q * &f.r - &a).norm_max() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, R overflows, or the result does not fit in memory.
pub fn qr<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Qr<T>, Error> {
    let a = a.into();
    if a.nrows() > 0 && a.ncols() > 2 * a.nrows() {
        return of_wide(a);
    }
    let (q, r) = factors_by(a, is_long(a), &mut |a, q, r, scratch| {
        super::qr_into(a, q, r, scratch)
    })?;
    Ok(Qr { q, r })
}

/// Q depends only on the leading square of a wide matrix, and the rest of R is Qᵀ·A. The benchmark's QR
/// of one long row pays for this.
fn of_wide<T: Scalar>(a: MatRef<'_, T>) -> Result<Qr<T>> {
    let (m, n) = a.shape();
    let (Qr { q, r: square }, mut r) = (qr(a.cols(..m))?, matrix(m, n)?);
    let (mut left, right) = r.view_mut().split_cols(m);
    left.copy_from(square.view());
    match m {
        1 if !T::IS_COMPLEX => copy_scaled(right, q[(0, 0)].re(), a.cols(1..)),
        _ => multiply(right, q.adjoint(), a.cols(m..)),
    }
    match r.view().largest_part().is_finite() {
        true => Ok(Qr { q, r }),
        false => Err(unit_of(a).err().unwrap_or(Error::Overflow)),
    }
}

/// The thin QR factorization with column pivoting, whose R shows the rank.
///
/// ```
/// let f = decomp::pivoted_qr(&[[1.0, 2.0], [2.0, 4.0_f64]])?;
/// assert_eq!(f.order, [1, 0]);
/// assert!(f.r[(1, 1)].abs() < 1e-15);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`qr`](fn@qr).
pub fn pivoted_qr<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<PivotedQr<T>, Error> {
    let a = a.into();
    let mut order = try_zeros(a.ncols()).ok_or(Error::OutOfMemory)?;
    // A sketch mixes the rows, which would cost small ones their accuracy.
    let long = is_long(a) && !has_small_rows(a);
    let (q, r) = factors_by(a, long, &mut |a, q, r, scratch| {
        super::pivoted_into(a, q, r, &mut order, scratch)
    })?;
    Ok(PivotedQr { q, r, order })
}

/// Whether a matrix is large and tall enough to be factored through a [sketch](super::sketched).
fn is_long<T: Scalar>(a: MatRef<'_, T>) -> bool {
    let (m, n) = a.shape();
    sketched::is_long(m, n) && m / 2 >= super::tall::cached_rows::<T>(n)
}

type Factorization<'a, T> =
    &'a mut dyn FnMut(MatRef<'_, T>, MatMut<'_, T>, MatMut<'_, T>, &mut [T]) -> Result;

/// Q and R from `factor`, which gets either A or, if it is `long`, the R that a sketch leads to.
fn factors_by<T: Scalar>(
    a: MatRef<'_, T>,
    long: bool,
    factor: Factorization<'_, T>,
) -> Result<(Mat<T>, Mat<T>)> {
    fn run<T: Scalar>(
        a: MatRef<'_, T>,
        long: bool,
        factor: Factorization<'_, T>,
    ) -> Result<(Mat<T>, Mat<T>)> {
        let (m, n) = a.shape();
        let (mut q, mut r) = (matrix(m, m.min(n))?, matrix(m.min(n), n)?);
        let mut finish = |a: MatRef<'_, T>, q: MatMut<'_, T>| {
            factor(
                a,
                q,
                r.view_mut(),
                &mut buffer(super::scratch_len(a.nrows(), n))?,
            )
        };
        if long
            && let unit = unit_of(a)?
            && let Some(first) = Sketched::factor(a, T::Real::ONE / unit, q.view_mut())?
        {
            let mut x = matrix(n, n)?;
            finish(first.r.view(), x.view_mut())?;
            first.expand(q.view_mut(), x.view())?;
            unscale(r.as_mut_slice(), unit)?;
        } else {
            finish(a, q.view_mut())?;
        }
        Ok((q, r))
    }
    precompiled!(Scalar: run(a: MatRef<'a, T>, long: bool, factor: Factorization<'a, T>) -> Result<(Mat<T>, Mat<T>)>)
}
