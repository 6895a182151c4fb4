//! Symmetric eigenvalues by Jacobi's method, in memory that the caller lends.
//!
//! A rotation from both sides can zero any one pair of entries off the diagonal. Later rotations
//! disturb it again, but each lowers the sum of squares off the diagonal, and in the end
//! quadratically: six to fifteen [`sweep`]s over all pairs leave the eigenvalues.
//!
//! It needs no reduction and is the simplest solver, but takes ten or more times as long as the
//! others. In return, each eigenvalue of a positive definite D·C·D, with D diagonal and C well
//! conditioned, is accurate relative to itself (Demmel and Veselić).

#[cfg(feature = "alloc")]
mod blocked;

use core_mat::kernels::mirror_lower;
use core_mat::profile::phase;
use core_mat::{MatMut, MatRef, Real, precompiled};

use crate::eigen::driver;
use crate::error::{Error, Result};
use crate::input::Triangle;
use crate::output::{Factors, sort_descending};
use crate::rotation::{Rotation, hypot};

/// The scratch that [`eigen_into`] and [`values_into`] need for a matrix of order `n`.
pub const fn scratch_len(n: usize) -> usize {
    driver::around_len(n, 0)
}

/// A = Z·diag(values)·Zᵀ, with the arguments and errors of [`implicit_qr::eigen_into`](crate::implicit_qr::eigen_into).
pub fn eigen_into<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    values: &mut [T],
    vectors: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), triangle, values, Some(vectors), scratch)
}

/// The eigenvalues alone, with the arguments and errors of [`eigen_into`].
pub fn values_into<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    values: &mut [T],
    scratch: &mut [T],
) -> Result<(), Error> {
    solve(a.into(), triangle, values, None, scratch)
}

pub(crate) fn solve<T: Real>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    values: &mut [T],
    vectors: Option<MatMut<'_, T>>,
    scratch: &mut [T],
) -> Result {
    fn run<T: Real>(
        a: MatRef<'_, T>,
        triangle: Triangle,
        values: &mut [T],
        vectors: Option<MatMut<'_, T>>,
        scratch: &mut [T],
    ) -> Result {
        let needed = scratch_len(a.nrows());
        driver::around(
            a,
            triangle,
            values,
            vectors,
            (scratch, needed),
            |mut a, values, vectors, mut scratch| {
                let mut factors = Factors::right(vectors);
                mirror_lower(a.reborrow());
                phase("sweeps", || diagonalize(a.reborrow(), factors.reborrow().v))?;
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, value)| *value = a[(k, k)]);
                sort_descending(values, factors, scratch.indices(values.len()));
                Ok(())
            },
        )
    }
    precompiled!(run(a: MatRef<'a, T>, triangle: Triangle, values: &'a mut [T], vectors: Option<MatMut<'a, T>>, scratch: &'a mut [T]) -> Result)
}

/// Sweeps until `a` is diagonal. Both of its triangles are read.
pub(crate) fn diagonalize<T: Real>(
    mut a: MatMut<'_, T>,
    mut vectors: Option<MatMut<'_, T>>,
) -> Result {
    let n = a.ncols();
    for _ in 0..100 {
        if (0..n).all(|p| (p + 1..n).all(|q| is_negligible(a.view(), p, q))) {
            return Ok(());
        }
        let (a, vectors) = (a.reborrow(), vectors.as_mut().map(MatMut::reborrow));
        #[cfg(feature = "alloc")]
        if n > 3 * core_mat::tuning::get().jacobi_block {
            blocked::sweep(a, vectors)?;
            continue;
        }
        sweep(a, vectors);
    }
    Err(Error::NoConvergence)
}

/// Whether entry (q, p) is below rounding error beside *its own* diagonal entries.
#[inline]
fn is_negligible<T: Real>(a: MatRef<'_, T>, p: usize, q: usize) -> bool {
    let beside = a[(p, p)].abs().sqrt() * a[(q, q)].abs().sqrt();
    a[(q, p)].abs() <= (T::EPSILON * beside).max(T::TINY)
}

/// One sweep: rotates each pair of rows and columns of a symmetric `a` in turn, and the columns of
/// `vectors` with them. Returns the number of pairs that needed it.
///
/// ```
/// let mut a = decomp::Mat::from([[2.0, 1.0], [1.0, 2.0]]);
/// assert_eq!(decomp::two_sided_jacobi::sweep(a.view_mut(), None), 1);
/// assert_eq!(a, decomp::Mat::from([[1.0, 0.0], [0.0, 3.0]]));
/// ```
///
/// # Panics
/// Unless `a` is square, and `vectors` has as many columns.
pub fn sweep<T: Real>(mut a: MatMut<'_, T>, mut vectors: Option<MatMut<'_, T>>) -> usize {
    let (n, mut rotations) = (a.ncols(), 0);
    assert!(a.nrows() == n, "the matrix must be square");
    for (p, q) in (0..n).flat_map(|p| (p + 1..n).map(move |q| (p, q))) {
        if is_negligible(a.view(), p, q) {
            continue;
        }
        // t = tan θ for the smaller of the angles that zero the entry.
        let (first, second, off) = (a[(p, p)], a[(q, q)], a[(q, p)]);
        let half_gap = T::HALF * second - T::HALF * first;
        let t = off / (half_gap + hypot(half_gap, off).copysign(half_gap));
        let rotation = Rotation::annihilate(T::ONE, -t).0;
        rotation.apply_to_columns(a.reborrow(), p, q);
        for k in 0..n {
            (a[(p, k)], a[(q, k)]) = (a[(k, p)], a[(k, q)]);
        }
        (a[(p, p)], a[(q, q)]) = (first - t * off, second + t * off);
        (a[(p, q)], a[(q, p)]) = (T::ZERO, T::ZERO);
        vectors
            .iter_mut()
            .for_each(|z| rotation.apply_to_columns(z.reborrow(), p, q));
        rotations += 1;
    }
    rotations
}
