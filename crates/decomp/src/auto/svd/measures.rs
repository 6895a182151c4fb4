//! What the singular values say of a matrix: its rank, condition number and norms, and with the
//! vectors its null space and range.

use core_mat::{Mat, MatRef, Real, Scalar};

use super::options::{RightSvd, SingularValues, Svd, Vectors, singular_values, svd};
use crate::auto::eigen::options::{Eigenvalues, SymmetricEigen};
use crate::door::cutoff::Cutoff;
use crate::door::error::Error;
use crate::door::memory::copy;
use crate::door::output::{fix_column_signs, numerical_rank};
use crate::factor::cholesky::eigenvalues_exceed;
use crate::factor::products::gram;

/// The ratio of the largest magnitude to the smallest.
fn spread<T: Real>(values: &[T]) -> T {
    let largest = MatRef::from(values).norm_max();
    match values.iter().map(|value| value.abs()).reduce(Real::min) {
        None => T::ONE,
        Some(smallest) if smallest == T::ZERO => T::ONE / smallest,
        Some(smallest) => largest / smallest,
    }
}

macro_rules! measures {
    ($($result:ident<$bound:ident>: |$f:ident| $values:expr, $longer_side:expr;)*) => {$(
        impl<T: $bound> $result<T> {
            /// The rank of the matrix, as [`rank`] gives it.
            pub fn rank(&self) -> usize {
                let $f = self;
                numerical_rank(&$values, $longer_side)
            }

            /// The condition number of the matrix, as [`condition_number`] gives it.
            pub fn condition_number(&self) -> T::Real {
                let $f = self;
                spread(&$values)
            }
        }
    )*};
}

measures! {
    Svd<Scalar>: |f| f.s, f.u.nrows().max(f.v.nrows());
    RightSvd<Scalar>: |f| f.s, f.longer_side;
    SingularValues<Real>: |f| f.s, f.longer_side;
    SymmetricEigen<Scalar>: |e| e.values, e.values.len();
    Eigenvalues<Real>: |e| e.values, e.values.len();
}

/// The number of singular values above max(m, n)·ε·σ₁. Rounding errors alone can explain the rest.
/// A [`Cutoff`] sets another bound.
///
/// ```
/// assert_eq!(decomp::rank(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 9.0]])?, 2);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
#[doc(alias = "matrix_rank")]
pub fn rank<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<usize, Error> {
    Cutoff::Rounding.rank(a)
}

/// The largest singular value over the smallest. It is infinite if that is zero, and 1 for an
/// empty matrix. Beyond about 1/ε it says only that the matrix is singular to working precision.
///
/// ```
/// assert_eq!(decomp::condition_number(&[[0.0, 8.0], [2.0, 0.0]])?, 4.0);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
#[doc(alias = "cond")]
pub fn condition_number<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<T::Real, Error> {
    Ok(spread(&singular_values(a)?))
}

/// The sum of the singular values.
///
/// ```
/// assert_eq!(decomp::nuclear_norm(&[[0.0, -2.0], [3.0, 0.0]])?, 5.0);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`], and if the sum overflows.
pub fn nuclear_norm<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<T::Real, Error> {
    let sum = singular_values(a)?
        .iter()
        .rev()
        .fold(0.0, |sum, s| sum + s.to_f64());
    Some(T::Real::from_f64(sum))
        .filter(|sum| sum.is_finite())
        .ok_or(Error::Overflow)
}

/// Orthonormal columns that span the vectors x with A·x = 0: n less the [`rank`] of them.
///
/// ```
/// let z = decomp::null_space(&[[3.0, -4.0_f64]])?;
/// assert!((z[(0, 0)] - 0.8).abs() < 1e-15 && (z[(1, 0)] - 0.6).abs() < 1e-15);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
#[doc(alias = "kernel")]
pub fn null_space<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    Cutoff::Rounding.null_space(a)
}

/// Orthonormal columns that span the columns of A: as many as its [`rank`].
///
/// ```
/// let q = decomp::range(&[[3.0, 6.0], [4.0, 8.0_f64]])?;
/// assert_eq!(q.shape(), (2, 1));
/// assert!((q[(1, 0)] - 0.8).abs() < 1e-15);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
#[doc(alias = "orth", alias = "column_space")]
pub fn range<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    Cutoff::Rounding.range(a)
}

impl Cutoff {
    /// [`rank`] with this cut-off.
    ///
    /// # Errors
    /// As for [`svd`], and if the cut-off is negative or NaN.
    pub fn rank<'a, T: Scalar>(self, a: impl Into<MatRef<'a, T>>) -> Result<usize, Error> {
        let a = a.into();
        if self.keeps_all_of(a)? {
            return Ok(a.nrows().min(a.ncols()));
        }
        let f = Svd::options().values(a)?;
        self.count(&f.s, f.longer_side)
    }

    /// Whether the Gram matrix proves that every singular value is above the cut-off, which takes a third
    /// of the time of finding them. The Python benchmark's `matrix_rank` pays for this.
    fn keeps_all_of<T: Scalar>(self, a: MatRef<'_, T>) -> Result<bool, Error> {
        let a = if a.nrows() < a.ncols() { a.t() } else { a };
        let ((m, n), four) = (a.shape(), T::Real::from_usize(4));
        // Forming the Gram matrix and factoring it move an eigenvalue by under this share of their sum.
        let rounding = T::Real::from_usize(m.saturating_add(n)) * T::Real::EPSILON;
        // The least eigenvalue for a random matrix is about 1/n³ of that sum. The values of a longer
        // matrix come from its Gram matrix anyway.
        if n < 8 || m / 2 >= n || rounding.to_f64() * 40.0 * (n as f64 * n as f64 * n as f64) > 1.0
        {
            return Ok(false);
        }
        let gram = gram(a)?;
        let sum = gram.trace().re();
        Ok((T::Real::TINY.sqrt()..T::Real::MAX.sqrt()).contains(&sum)
            && self.count(&[sum.sqrt(), (rounding * sum).sqrt()], m)? == 2
            && eigenvalues_exceed(&gram, four * rounding * sum)?)
    }

    /// [`null_space`] with this cut-off.
    ///
    /// # Errors
    /// As for [`Cutoff::rank`].
    pub fn null_space<'a, T: Scalar>(self, a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let a = a.into();
        let (m, n) = a.shape();
        let vectors = if m < n { Vectors::Full } else { Vectors::Thin };
        let f = Svd::options().vectors(vectors).right_vectors(a)?;
        copy(f.v.cols(self.count(&f.s, m.max(n))?..))
    }

    /// [`range`] with this cut-off.
    ///
    /// # Errors
    /// As for [`Cutoff::rank`].
    pub fn range<'a, T: Scalar>(self, a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
        let f = svd(a)?;
        let mut basis = match self.count(&f.s, f.u.nrows().max(f.v.nrows()))? {
            rank if rank == f.s.len() => f.u,
            rank => copy(f.u.cols(..rank))?,
        };
        fix_column_signs(basis.view_mut());
        Ok(basis)
    }
}
