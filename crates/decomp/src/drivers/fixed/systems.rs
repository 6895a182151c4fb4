//! Solving with an array in one call: a closed form if it can be trusted, and otherwise elimination.

use core_mat::{Array, Real};

use super::factorizations::{lu, with_headroom};
use crate::door::error::{Error, Result};
use crate::door::input::Triangle;
use crate::factor::factors::Factors;
use crate::small::direct::{adjugate, checked, diagnose, triangular};

/// The X for which A·X = B. It has the type of `b`: a `Matrix`, an array of rows, or an array of numbers.
///
/// ```
/// let x = decomp::fixed::solve(&[[2.0, 1.0], [0.0, 4.0]], &[4.0, 8.0])?;
/// assert_eq!(x, [1.0, 2.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, X overflows, or A is singular to working precision even after its rows
/// and columns are scaled. `lu(a)?.solve(b)` leaves out that last test.
#[inline]
pub fn solve<T: Real, B: Array<T, N, K>, const N: usize, const K: usize>(
    a: &[[T; N]; N],
    b: &B,
) -> Result<B, Error> {
    #[inline(never)]
    fn eliminate<T: Real, const N: usize, const K: usize>(
        a: &[[T; N]; N],
        b: &[[T; K]; N],
    ) -> Result<[[T; K]; N]> {
        let mut x = *b;
        match checked::solve(|to| *to = *a, &mut x) & 1 {
            1 => Ok(x),
            _ => Err(diagnose::of_system(a, b)),
        }
    }
    if const { adjugate::exists(N) }
        && let (x, 1) = adjugate::solve(a, b.as_rows())
    {
        return Ok(B::of_rows(x));
    }
    eliminate(a, b.as_rows()).map(B::of_rows)
}

/// A⁻¹, as a `Matrix` or as an array, whichever `a` is. To find A⁻¹·B, [`solve`] is more accurate.
///
/// # Errors
/// As for [`solve`].
#[inline]
#[doc(alias = "try_inverse")]
pub fn inverse<T: Real, A: Array<T, N, N>, const N: usize>(a: &A) -> Result<A, Error> {
    #[inline(never)]
    fn eliminate<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<[[T; N]; N]> {
        match checked::inverse(|to| *to = *a) {
            (x, 1) => Ok(x),
            _ => Err(diagnose::of_system(a, &[[]; N])),
        }
    }
    if const { adjugate::exists(N) }
        && let (x, 1) = adjugate::inverse(a.as_rows())
    {
        return Ok(A::of_rows(x));
    }
    eliminate(a.as_rows()).map(A::of_rows)
}

/// The determinant. It is infinite or zero if it is out of the type's range.
///
/// # Errors
/// If an entry is not finite.
#[inline]
pub fn determinant<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<T, Error> {
    #[inline(never)]
    fn eliminate<T: Real, const N: usize>(a: &[[T; N]; N]) -> Result<T> {
        match lu(a) {
            Err(Error::Singular { .. }) => Ok(T::ZERO),
            factored => Ok(factored?.determinant()),
        }
    }
    if const { adjugate::exists(N) }
        && let (_, determinant, 1) = adjugate::adjugate(a)
    {
        return Ok(determinant);
    }
    eliminate(a)
}

/// The X for which T·X = B, reading only one `triangle` of `t`. With [`Triangle::Both`], one of the two
/// must be zeros, and the other is taken.
///
/// # Errors
/// If an entry is not finite, one on the diagonal is zero, X overflows, or both triangles are read and
/// neither is zeros.
#[inline]
pub fn solve_triangular<T: Real, B: Array<T, N, K>, const N: usize, const K: usize>(
    t: &[[T; N]; N],
    triangle: Triangle,
    b: &B,
) -> Result<B, Error> {
    let triangle = match triangle {
        Triangle::Both if is_lower(t) => Triangle::Lower,
        Triangle::Both => Factors::triangular(t, triangle).map(|_| Triangle::Upper)?,
        named => named,
    };
    let error = || diagnose::of_triangle(t, triangle, b.as_rows());
    let solve = |x: &mut _| triangular::solve(t, triangle, x);
    with_headroom(b.as_rows(), solve)
        .map(B::of_rows)
        .ok_or_else(error)
}

fn is_lower<T: Real, const N: usize>(t: &[[T; N]; N]) -> bool {
    (0..N).all(|i| t[i][i + 1..].iter().all(|&x| x == T::ZERO))
}
