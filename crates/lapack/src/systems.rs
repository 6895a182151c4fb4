//! Linear systems, in place: `getrf`, `getrs` and `gesv`, and `potrf`, `potrs` and `posv`.
//!
//! As in the reference, LU and the substitutions carry NaN and infinity through to their results.

use core_mat::{MatMut, MatRef, Scalar};
use decomp::{Error, Triangle, cholesky, lent};

use crate::arguments::{Array, choice, require, size, triangle, vector};
use crate::call::{Outcome, Stop};

/// Which matrix a system has.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    Transpose,
    Adjoint,
}

/// P·A = L·U, with `pivots` counted from 1.
fn factor_lu<T: Scalar>(a: MatMut<'_, T>, pivots: &mut [u32]) -> Outcome {
    let first_zero = lent::factor_lu(a, pivots);
    pivots.iter_mut().for_each(|row| *row += 1);
    first_zero.map_or(Ok(()), |k| Err(Stop::Info(k as i32 + 1)))
}

/// Overwrites B with the solution, given what [`factor_lu`] left.
fn solve_lu<T: Scalar>(form: Form, lu: MatRef<'_, T>, pivots: &[u32], mut b: MatMut<'_, T>) {
    let swaps = pivots.iter().map(|&row| row as usize - 1).enumerate();
    if form == Form::Plain {
        exchange(b.reborrow(), swaps);
        return lent::solve_lu(lu, b);
    }
    // Aᴴ·X = B is the conjugate of Aᵀ·X̄ = B̄.
    if form == Form::Adjoint {
        b.conjugate();
    }
    lent::solve_lu_transposed(lu, b.reborrow());
    exchange(b.reborrow(), swaps.rev());
    if form == Form::Adjoint {
        b.conjugate();
    }
}

fn exchange<T: Scalar>(mut b: MatMut<'_, T>, swaps: impl Iterator<Item = (usize, usize)> + Clone) {
    for j in 0..b.ncols() {
        let col = b.col_mut(j);
        swaps.clone().for_each(|(k, i)| col.swap(k, i));
    }
}

unsafe fn getrf<T: Scalar>(m: &i32, n: &i32, a: *mut T, lda: &i32, ipiv: *mut u32) -> Outcome {
    let (m, n) = (size(m, 1)?, size(n, 2)?);
    let a = Array::new(a, m, lda, 4)?;
    // SAFETY: these are the documented shapes.
    let (a, pivots) = unsafe { (a.view_mut(n), vector(ipiv, m.min(n))) };
    factor_lu(a, pivots)
}

unsafe fn getrs<T: Scalar>(
    (trans, n, nrhs): (&u8, &i32, &i32),
    (a, lda, ipiv): (*const T, &i32, *const u32),
    (b, ldb): (*mut T, &i32),
) -> Outcome {
    let forms = [
        (b'N', Form::Plain),
        (b'T', Form::Transpose),
        (b'C', Form::Adjoint),
    ];
    let (form, n, q) = (choice(trans, &forms, 1)?, size(n, 2)?, size(nrhs, 3)?);
    let (a, b) = (Array::new(a, n, lda, 5)?, Array::new(b, n, ldb, 8)?);
    if n > 0 && q > 0 {
        // SAFETY: these are the documented shapes.
        let (lu, pivots, b) = unsafe {
            (
                a.view(n),
                core::slice::from_raw_parts(ipiv, n),
                b.view_mut(q),
            )
        };
        require(
            pivots.iter().all(|&row| (1..=n).contains(&(row as usize))),
            6,
        )?;
        solve_lu(form, lu, pivots, b);
    }
    Ok(())
}

unsafe fn gesv<T: Scalar>(
    (n, nrhs): (&i32, &i32),
    (a, lda, ipiv): (*mut T, &i32, *mut u32),
    (b, ldb): (*mut T, &i32),
) -> Outcome {
    let (n, q) = (size(n, 1)?, size(nrhs, 2)?);
    let (a, b) = (Array::new(a, n, lda, 4)?, Array::new(b, n, ldb, 7)?);
    // SAFETY: these are the documented shapes.
    let (mut a, pivots, b) = unsafe { (a.view_mut(n), vector(ipiv, n), b.view_mut(q)) };
    factor_lu(a.reborrow(), pivots)?;
    solve_lu(Form::Plain, a.view(), pivots, b);
    Ok(())
}

/// Factors a triangle. `info` is the order of the first leading block that is not positive definite,
/// which one that holds a NaN is not.
fn factor_cholesky<T: Scalar>(mut a: MatMut<'_, T>, triangle: Triangle) -> Outcome {
    let mut finite = a.ncols();
    loop {
        let order = match cholesky::factor_in_place(a.block_mut(..finite, ..finite), triangle) {
            Ok(()) if finite == a.ncols() => return Ok(()),
            Ok(()) => finite + 1,
            Err(Error::NotPositiveDefinite { order }) => order,
            Err(Error::NotFinite { row, col }) => {
                finite = row.max(col);
                continue;
            }
            Err(error) => return Err(Stop::failed(error, 1)),
        };
        return Err(Stop::Info(order as i32));
    }
}

unsafe fn potrf<T: Scalar>(uplo: &u8, n: &i32, a: *mut T, lda: &i32) -> Outcome {
    let (triangle, n) = (triangle(uplo, 1)?, size(n, 2)?);
    let a = Array::new(a, n, lda, 4)?;
    // SAFETY: that is the documented shape.
    factor_cholesky(unsafe { a.view_mut(n) }, triangle)
}

unsafe fn potrs<T: Scalar>(
    (uplo, n, nrhs): (&u8, &i32, &i32),
    (a, lda): (*const T, &i32),
    (b, ldb): (*mut T, &i32),
) -> Outcome {
    let (triangle, n, q) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
    let (a, b) = (Array::new(a, n, lda, 5)?, Array::new(b, n, ldb, 7)?);
    // SAFETY: these are the documented shapes.
    let (factor, b) = unsafe { (a.view(n), b.view_mut(q)) };
    lent::solve_cholesky(factor, triangle, b).map_err(|error| Stop::failed(error, 1))
}

unsafe fn posv<T: Scalar>(
    (uplo, n, nrhs): (&u8, &i32, &i32),
    (a, lda): (*mut T, &i32),
    (b, ldb): (*mut T, &i32),
) -> Outcome {
    let (triangle, n, q) = (triangle(uplo, 1)?, size(n, 2)?, size(nrhs, 3)?);
    let (a, b) = (Array::new(a, n, lda, 5)?, Array::new(b, n, ldb, 7)?);
    // SAFETY: these are the documented shapes.
    let (mut a, b) = unsafe { (a.view_mut(n), b.view_mut(q)) };
    factor_cholesky(a.reborrow(), triangle)?;
    lent::solve_cholesky(a.view(), triangle, b).map_err(|error| Stop::failed(error, 1))
}

export! {
    (m: &i32, n: &i32, a: *mut T, lda: &i32, ipiv: *mut u32)
    sgetrf_, dgetrf_ (), cgetrf_, zgetrf_ () => getrf(m, n, a, lda, ipiv);
}

export! {
    (trans: &u8, n: &i32, nrhs: &i32, a: *const T, lda: &i32, ipiv: *const u32, b: *mut T, ldb: &i32)
    sgetrs_, dgetrs_ (), cgetrs_, zgetrs_ () => getrs((trans, n, nrhs), (a, lda, ipiv), (b, ldb));
}

export! {
    (n: &i32, nrhs: &i32, a: *mut T, lda: &i32, ipiv: *mut u32, b: *mut T, ldb: &i32)
    sgesv_, dgesv_ (), cgesv_, zgesv_ () => gesv((n, nrhs), (a, lda, ipiv), (b, ldb));
}

export! {
    (uplo: &u8, n: &i32, a: *mut T, lda: &i32)
    spotrf_, dpotrf_ (), cpotrf_, zpotrf_ () => potrf(uplo, n, a, lda);
}

export! {
    (uplo: &u8, n: &i32, nrhs: &i32, a: *const T, lda: &i32, b: *mut T, ldb: &i32)
    spotrs_, dpotrs_ (), cpotrs_, zpotrs_ () => potrs((uplo, n, nrhs), (a, lda), (b, ldb));
}

export! {
    (uplo: &u8, n: &i32, nrhs: &i32, a: *mut T, lda: &i32, b: *mut T, ldb: &i32)
    sposv_, dposv_ (), cposv_, zposv_ () => posv((uplo, n, nrhs), (a, lda), (b, ldb));
}
