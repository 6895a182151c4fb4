//! QR that never forms Q, which is half of the work.

use alloc::vec::Vec;

use core_mat::{Mat, MatMut, MatRef, Scalar};

use super::{Skip, factor, make_diagonal_real, scratch_len};
use crate::door::error::Result;
use crate::door::input::{check_scratch, scaled_copy, unit_of, unscale};
use crate::door::memory::{buffer, copy, matrix, vector};

/// The R of [`qr_into`](super::qr_into).
///
/// # Errors
/// If an entry is not finite, R overflows, or memory runs out.
pub fn triangle<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>> {
    with_reflectors(a, |_, _, mut r| {
        if T::IS_COMPLEX {
            make_diagonal_real(MatMut::from_col_major(&mut [], 0, r.nrows()), r.view_mut());
        }
        Ok(r)
    })
}

/// R with the vectors of the reflectors below its diagonal, and their τ, as LAPACK stores them. The
/// diagonal of a complex R is complex.
///
/// # Errors
/// As for [`triangle`].
pub fn packed<T: Scalar>(a: MatRef<'_, T>) -> Result<(Mat<T>, Vec<T::Real>)> {
    with_reflectors(a, |vectors, tau, r| {
        let mut packed = copy(vectors)?;
        for j in 0..r.ncols() {
            let height = r.nrows().min(j + 1);
            packed.col_mut(j)[..height].copy_from_slice(&r.col(j)[..height]);
        }
        Ok((packed, tau))
    })
}

/// Hands `finish` the reflectors' vectors, their τ, and R.
fn with_reflectors<T: Scalar, R>(
    a: MatRef<'_, T>,
    finish: impl FnOnce(MatRef<'_, T>, Vec<T::Real>, Mat<T>) -> Result<R>,
) -> Result<R> {
    let ((m, n), unit) = (a.shape(), unit_of(a)?);
    let (mut r, mut tau) = (matrix(m.min(n), n)?, vector(m.min(n))?);
    let mut memory = buffer(scratch_len(m, n))?;
    let mut scratch = check_scratch(&mut memory, scratch_len(m, n))?;
    let mut vectors = scaled_copy(a, unit, &mut scratch);
    factor(vectors.reborrow(), &mut tau, r.view_mut(), Skip::NOTHING);
    unscale(r.as_mut_slice(), unit)?;
    finish(vectors.view(), tau, r)
}
