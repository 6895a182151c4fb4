//! QR that allocates its results.

use alloc::{vec, vec::Vec};

use core_mat::{Mat, MatRef, Real};

use crate::error::Error;
use crate::memory::{buffer, matrix};

/// A = Q·R. For an m×n matrix, k = min(m, n).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Qr<T: Real = f64> {
    /// m×k, with orthonormal columns.
    pub q: Mat<T>,
    /// k×n, upper triangular.
    pub r: Mat<T>,
}

/// Q·R = A with its columns reordered. For an m×n matrix, k = min(m, n).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PivotedQr<T: Real = f64> {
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
pub fn qr<'a, T: Real>(a: impl Into<MatRef<'a, T>>) -> Result<Qr<T>, Error> {
    let a = a.into();
    let (m, n) = a.shape();
    let (mut q, mut r) = (matrix(m, m.min(n))?, matrix(m.min(n), n)?);
    super::qr_into(
        a,
        q.view_mut(),
        r.view_mut(),
        &mut buffer(super::scratch_len(m, n))?,
    )?;
    Ok(Qr { q, r })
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
pub fn pivoted_qr<'a, T: Real>(a: impl Into<MatRef<'a, T>>) -> Result<PivotedQr<T>, Error> {
    let a = a.into();
    let (m, n) = a.shape();
    let mut scratch = buffer(super::scratch_len(m, n))?;
    let (mut q, mut r, mut order) = (matrix(m, m.min(n))?, matrix(m.min(n), n)?, vec![0; n]);
    super::pivoted_into(a, q.view_mut(), r.view_mut(), &mut order, &mut scratch)?;
    Ok(PivotedQr { q, r, order })
}
