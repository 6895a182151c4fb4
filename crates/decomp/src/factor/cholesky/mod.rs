//! Cholesky's factorization A = L·Lᵀ of a positive definite matrix.
//!
//! Column j of L is column j of A, less what the earlier columns account for, over the root of the
//! *pivot* that is then left on the diagonal. That costs n³/3 flops. No entry of L can exceed the root of its
//! row's diagonal entry in A, so the result is backward stable with no exchange of rows, however the
//! variables are scaled.
//!
//! A complex matrix is Hermitian, and A = L·Lᴴ. The diagonal of L is real. If one triangle of A is named, the
//! imaginary parts of its diagonal are taken as zeros.
//!
//! The functions here work in memory that the caller lends:
//!
//! ```
//! use decomp::{Factors, MatMut, MatRef, Triangle, cholesky};
//!
//! let (mut a, mut x) = ([4.0, 2.0, 2.0, 10.0], [8.0, 22.0]);
//! cholesky::factor_in_place(MatMut::from_col_major(&mut a, 2, 2), Triangle::Lower)?;
//! let f = Factors::cholesky(MatRef::from_col_major(&a, 2, 2), Triangle::Lower)?;
//! f.solve_in_place(MatMut::from_col_major(&mut x, 2, 1))?;
//! assert_eq!(x, [1.0, 2.0]);
//! # Ok::<(), decomp::Error>(())
//! ```

#[cfg(feature = "alloc")]
pub(crate) mod banded;
#[cfg(feature = "alloc")]
mod blocked;
pub(crate) mod pivoted;
#[cfg(feature = "alloc")]
pub(crate) mod shifted;
#[cfg(feature = "alloc")]
mod short;
#[cfg(feature = "alloc")]
mod tiled;
pub(crate) mod update;

pub use pivoted::{pivoted_in_place, pivoted_scratch_len};
#[cfg(feature = "alloc")]
pub use shifted::eigenvalues_exceed;
pub use update::{downdate_in_place, update_in_place};

use core_mat::{MatMut, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::door::triangle::check_in_place;
#[cfg(feature = "alloc")]
use crate::factor::tiles::{banded_order, is_plain};

/// The plain algorithm. Entry (i, j) of the lower triangle, of A and then of L, is at `place(i, j)`.
#[inline(always)]
pub(crate) fn plain<T: Scalar>(
    mut a: MatMut<'_, T>,
    place: impl Fn(usize, usize) -> (usize, usize),
) -> Result {
    let n = a.ncols();
    for j in 0..n {
        for i in j..n {
            let mut rest = a[place(i, j)];
            for k in 0..j {
                rest -= a[place(i, k)] * a[place(j, k)].conj();
            }
            a[place(i, j)] = if i > j {
                rest.over(a[(j, j)].re())
            } else if rest.re() > T::Real::ZERO {
                T::from_real(rest.re().sqrt())
            } else {
                return Err(Error::NotPositiveDefinite { order: j + 1 });
            };
        }
    }
    Ok(())
}

/// Overwrites the lower triangle of `a` with L, or its upper triangle with Lᴴ.
///
/// The other triangle is neither read nor written. With [`Triangle::Both`], the two are compared and
/// L takes the lower one. [`Factors::cholesky`](crate::Factors::cholesky) solves with the result.
///
/// # Errors
/// [`Error::NotPositiveDefinite`] counts the columns up to the first pivot that is not positive, and
/// the triangle then holds unfinished work. It is also an error if `a` is not square or an entry is not
/// finite.
#[doc(alias = "dpotrf")]
pub fn factor_in_place<T: Scalar>(a: MatMut<'_, T>, triangle: Triangle) -> Result<(), Error> {
    fn run<T: Scalar>(mut a: MatMut<'_, T>, triangle: Triangle) -> Result {
        check_in_place(a.reborrow(), triangle)?;
        if triangle == Triangle::Upper {
            factor_upper(a)
        } else {
            factor(a)
        }
    }
    precompiled!(Scalar: run(a: MatMut<'a, T>, triangle: Triangle) -> Result)
}

#[inline(never)]
fn plain_lower<T: Scalar>(a: MatMut<'_, T>) -> Result {
    plain(a, |i, j| (i, j))
}

/// [`plain`] on the lower triangle, or a faster form of it.
pub(crate) fn factor<T: Scalar>(a: MatMut<'_, T>) -> Result {
    #[cfg(feature = "alloc")]
    match a.ncols() {
        n if is_plain(n) => {}
        n if n <= banded_order::<T>() => return blocked::in_cache(a),
        _ => return blocked::factor(a),
    }
    plain_lower(a)
}

/// The same on the upper triangle. Its transpose is the lower one of Ā, whose factor is the transpose of Lᴴ.
/// So nothing is conjugated. It goes by way of a transposed copy if there is room for one.
fn factor_upper<T: Scalar>(a: MatMut<'_, T>) -> Result {
    #[cfg(feature = "alloc")]
    let mut a = a;
    #[cfg(feature = "alloc")]
    if let Some(outcome) = blocked::by_transpose(a.reborrow()) {
        return outcome;
    }
    plain(a, |i, j| (j, i))
}

/// [`factor`] for a matrix of order `n` that is already padded.
#[cfg(feature = "alloc")]
pub(crate) fn factor_padded<T: Scalar>(a: MatMut<'_, T>, n: usize) -> Result {
    if banded::suits::<T>(n) {
        banded::factor(a, n, None)
    } else {
        factor(a.into_block(..n, ..n))
    }
}
