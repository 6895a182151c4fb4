//! LU that allocates its result.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Scalar, precompiled};

use super::factorization::{Factorization, Kind, finite, is_a_factorization, rescale, safe_unit};
use super::tiny;
use crate::door::error::{Error, Result};
use crate::door::input::{order_of, unit_of};
use crate::door::memory::copy;
use crate::factor::load::{load, load_rows};
use crate::factor::lu::{plain, rows, unmoved};
use crate::factor::tiles::is_plain;

/// P·A = L·U, from [`lu`](fn@lu). Its methods for solving are those of [`Factorization`].
#[derive(Clone, Debug)]
pub struct Lu<T: Scalar = f64>(pub(super) Factorization<T>);
is_a_factorization!(Lu);

/// Factors a square matrix by Gaussian elimination with partial pivoting.
///
/// ```
/// let f = decomp::lu(&[[1.0, 3.0], [2.0, 4.0]])?;
/// assert_eq!(f.solve(&[7.0, 10.0])?.as_slice(), [1.0, 2.0]);
/// assert_eq!(f.determinant(), -2.0);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, an entry is not finite, a pivot is exactly zero, U overflows, or memory
/// runs out. A matrix that is only nearly singular is factored; its
/// [`reciprocal_condition`](Factorization::reciprocal_condition) shows that.
pub fn lu<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Lu<T>, Error> {
    let a = a.into();
    precompiled!(Scalar: factor(a: MatRef<'a, T>) -> Result<Lu<T>>)
}

fn factor<T: Scalar>(a: MatRef<'_, T>) -> Result<Lu<T>> {
    match tiny::lu(a) {
        Some(f) => Ok(Lu(f)),
        None => factor_any(a),
    }
}

#[inline(never)]
fn factor_any<T: Scalar>(a: MatRef<'_, T>) -> Result<Lu<T>> {
    let n = order_of(a)?;
    let mut f = Factorization::new(n, n, Kind::Lu { norm: Scalar::ZERO })?;
    if unmoved::suits::<T>(n) {
        f.is_transposed = true;
        let (padded, _, pivots) = f.parts();
        let (first_zero, norm) = unmoved::factor(padded, Some(a), pivots, None);
        if safe_unit(norm) == T::Real::ONE {
            finish(&mut f, norm, first_zero)?;
            return Ok(Lu(f));
        }
    }
    f.is_transposed = !is_plain(n);
    let mut norm = match f.is_transposed {
        true => load_rows(f.padded(), a),
        false => load(f.padded(), a).size,
    };
    f.unit = safe_unit(norm);
    if f.unit != T::Real::ONE {
        let factor = unit_of(a).map(|_| T::Real::ONE / f.unit)?;
        rescale(f.padded(), factor);
        norm = f.entries().norm_1();
    }
    eliminate(&mut f, norm)?;
    Ok(Lu(f))
}

/// Factors the matrix that `f` holds, which has this 1-norm. It is transposed unless its order [`is_plain`].
#[inline(always)]
pub(super) fn eliminate<T: Scalar>(f: &mut Factorization<T>, norm: T::Real) -> Result {
    let (padded, _, pivots) = f.parts();
    let first_zero = match pivots.len() {
        n if is_plain(n) => plain(padded.into_block(..n, ..n), pivots),
        n => rows::factor(padded, (n, n), pivots)?,
    };
    finish(f, norm, first_zero)
}

/// Fails if the factors overflowed or are singular.
#[inline(always)]
pub(super) fn finish<T: Scalar>(
    f: &mut Factorization<T>,
    norm: T::Real,
    first_zero: Option<usize>,
) -> Result {
    f.kind = Kind::Lu { norm };
    // Every entry of L and U has a part in some pivot.
    let u = f.entries();
    if !(0..f.order).all(|k| u[(k, k)].is_finite()) {
        return Err(Error::Overflow);
    }
    first_zero.map_or(Ok(()), |col| Err(Error::Singular { col }))
}

impl<T: Scalar> Lu<T> {
    /// A copy of L: lower triangular, with ones on its diagonal and no larger magnitude, or up to √2 if it is complex.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn l(&self) -> Result<Mat<T>, Error> {
        self.unit_lower()
    }

    /// A copy of U, which is upper triangular.
    ///
    /// # Errors
    /// If it overflows, or memory runs out.
    pub fn u(&self) -> Result<Mat<T>, Error> {
        let mut u = copy(self.entries())?;
        (0..u.ncols()).for_each(|j| u.col_mut(j)[j + 1..].fill(T::ZERO));
        rescale(u.view_mut(), self.unit);
        finite(u)
    }

    /// Row i of L·U is row `order[i]` of A.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn order(&self) -> Result<Vec<usize>, Error> {
        self.permutation()
    }
}
