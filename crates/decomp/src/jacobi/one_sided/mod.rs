//! Jacobi's rotations on the columns of a matrix. [`crate::one_sided_jacobi`] has the idea.

#[cfg(feature = "alloc")]
mod blocked;
mod columns;

use core_mat::kernels::{self, matrix_vector_add};
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, Scalar};

pub(crate) use self::columns::Columns;
use crate::door::error::Error;
use crate::door::input::check_scratch;
use crate::factor::qr::Skip;
use crate::transform::Reflectors;

/// One sweep: makes each pair of columns of `a` orthogonal in turn, and rotates the columns of
/// `v` with them. Returns the largest cosine between two columns that it met.
///
/// ```
/// use decomp::{Mat, one_sided_jacobi};
///
/// let mut a = Mat::from([[3.0, 0.0, 1.0], [4.0, 5.0, 2.0], [1.0, 1.0, 7.0]]);
/// let mut scratch = [0.0; one_sided_jacobi::scratch_len(3, 3)];
/// while one_sided_jacobi::sweep(a.view_mut(), None, &mut scratch)? > 1e-15 {}
/// assert!(f64::abs((a.t() * &a)[(0, 1)]) < 1e-13);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry of `a` is not finite, `v` has another number of columns, or the scratch is too
/// short. A length of [`scratch_len`](crate::one_sided_jacobi::scratch_len) is enough unless `a` is wide.
pub fn sweep<T: Scalar>(
    mut a: MatMut<'_, T>,
    v: Option<MatMut<'_, T>>,
    scratch: &mut [T],
) -> Result<T::Real, Error> {
    let n = a.ncols();
    crate::door::input::unit_of(a.view())?;
    v.iter()
        .try_for_each(|v| crate::door::input::check_shape("v", v.shape(), (v.nrows(), n)))?;
    let mut scratch = check_scratch(scratch, scratch::total(&[vector_len(n), vector_len(n)]))?;
    let (units, lengths) = (scratch.reals(n), scratch.reals(n));
    let progress = Columns::new(a.reborrow(), v, units, lengths).sweep();
    (0..n).for_each(|j| kernels::scale(T::parts_mut(a.col_mut(j)), units[j]));
    Ok(progress.cosine)
}

/// Finds the lower triangular X = R·V from Rᴴ = V·Xᴴ. `v` starts as an identity, and `r` and `tau`
/// are overwritten.
pub(crate) fn turn_to_lower<T: Scalar>(
    mut r: MatMut<'_, T>,
    mut x: MatMut<'_, T>,
    v: Option<MatMut<'_, T>>,
    tau: &mut [T::Real],
) {
    x.copy_from(r.view().adjoint());
    crate::factor::qr::factor(x.reborrow(), tau, r.reborrow(), Skip::NOTHING);
    (v.into_iter()).for_each(|v| Reflectors::of_qr(x.view(), tau).apply(v, &mut []));
    x.copy_from(r.view().adjoint());
}

/// Replaces the zero columns of a square `x`, whose others are orthonormal, so that all are.
///
/// The axis of the shortest row is the furthest from the columns so far. It is projected away from
/// them twice, since once leaves rounding error.
pub(crate) fn complete<T: Scalar>(mut x: MatMut<'_, T>, mut scratch: Scratch<'_, T>) {
    let n = x.ncols();
    let is_zero = |x: &MatMut<'_, T>, j: usize| x.col(j).iter().all(|&x| x == T::ZERO);
    let Some(first) = (0..n).find(|&j| is_zero(&x, j)) else {
        return;
    };
    let (row_squares, along) = (scratch.zeros(n), scratch.vector(n));
    let count_in = |squares: &mut [T], col: &[T]| {
        squares
            .iter_mut()
            .zip(col)
            .for_each(|(sum, &x)| *sum += T::from_real(x.abs_squared()))
    };
    (0..n).for_each(|j| count_in(row_squares, x.col(j)));
    for j in first..n {
        if !is_zero(&x, j) {
            continue;
        }
        let (before, rest) = x.reborrow().split_cols(j);
        let (col, after) = rest.split_first_col();
        col[(0..n).fold(0, |best, i| {
            if row_squares[i].re() < row_squares[best].re() {
                i
            } else {
                best
            }
        })] = T::ONE;
        for others in [before.view(), after.view(), before.view(), after.view()] {
            let along = &mut along[..others.ncols()];
            along.fill(T::ZERO);
            matrix_vector_add(along, T::ONE, others.adjoint(), col);
            matrix_vector_add(col, -T::ONE, others, along);
        }
        kernels::scale(col, T::from_real(T::Real::ONE / kernels::norm(col)));
        count_in(row_squares, col);
    }
}
