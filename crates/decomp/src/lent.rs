//! What `scree-lapack` needs beyond the public functions: results in its caller's arrays, and
//! elimination that carries NaN and infinity through, as LAPACK's does. It is not a public interface.

use core_mat::kernels::{multiply, multiply_add, norm};
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::output;
use crate::drivers::golub_kahan;
use crate::factor::{factors::Factors, lu};

/// The scratch that [`svd`] takes. With `alloc` it finds its own.
pub const fn svd_scratch_len(rows: usize, cols: usize) -> usize {
    match cfg!(feature = "alloc") {
        true => 0,
        false => golub_kahan::scratch_len(rows, cols),
    }
}

/// The SVD by the fastest method of this tier. Each factor is thin, full or left out.
pub fn svd<T: Scalar>(
    a: MatRef<'_, T>,
    u: Option<MatMut<'_, T>>,
    s: &mut [T::Real],
    v: Option<MatMut<'_, T>>,
    _scratch: &mut [T],
) -> Result {
    let (mut u, mut v) = (u, v);
    let factors = output::Factors {
        u: u.as_mut().map(MatMut::reborrow),
        v: v.as_mut().map(MatMut::reborrow),
    };
    #[cfg(feature = "alloc")]
    return crate::auto::svd::choose::auto(a, s, factors).map(drop);
    #[cfg(not(feature = "alloc"))]
    golub_kahan::solve(a, s, factors, _scratch)
}

/// X = V·Σ⁺·Uᴴ·B, from the thin SVD of an m×n matrix. Returns the rank, which counts the values above
/// `ratio` times the largest.
///
/// `b` has max(m, n) rows, and X replaces the first n. Any rest of a column becomes the length of its
/// residual, and then zeros. `fits` is working memory, with a row for each value.
pub fn solve_by_svd<T: Scalar>(
    (u, s, v): (MatRef<'_, T>, &[T::Real], MatRef<'_, T>),
    ratio: T::Real,
    mut b: MatMut<'_, T>,
    fits: MatMut<'_, T>,
) -> usize {
    let (m, n) = (u.nrows(), v.nrows());
    let rank = s.partition_point(|&value| value / s[0] > ratio);
    let (u, mut fits) = (u.cols(..rank), fits.into_block(..rank, ..));
    multiply(fits.reborrow(), u.adjoint(), b.view().rows(..m));
    if m > n {
        multiply_add(b.reborrow(), -T::ONE, u, fits.view());
        for j in 0..b.ncols() {
            let length = norm(b.col(j));
            b.col_mut(j)[n..].fill(T::ZERO);
            b[(n, j)] = T::from_real(length);
        }
    }
    for j in 0..b.ncols() {
        (fits.col_mut(j).iter_mut().zip(s)).for_each(|(fit, &value)| *fit = fit.over(value));
    }
    multiply(b.into_block(..n, ..), v.cols(..rank), fits.view());
    rank
}

/// [`lu::factor_in_place`] with no checks. Returns the column of the first pivot that is zero.
pub fn factor_lu<T: Scalar>(a: MatMut<'_, T>, pivots: &mut [u32]) -> Option<usize> {
    use lu::factor;
    precompiled!(Scalar: factor(a: MatMut<'a, T>, pivots: &'a mut [u32]) -> Option<usize>)
}

/// X ← (L·U)⁻¹·X.
pub fn solve_lu<T: Scalar>(lu: MatRef<'_, T>, x: MatMut<'_, T>) {
    solve(Factors::of_lu(lu, &[]), x);
}

/// X ← (L·U)⁻ᵀ·X.
pub fn solve_lu_transposed<T: Scalar>(lu: MatRef<'_, T>, x: MatMut<'_, T>) {
    solve(Factors::of_lu(lu, &[]).t(), x);
}

/// X ← A⁻¹·X, given that triangle of A's Cholesky factor. It fails only if that is not square.
pub fn solve_cholesky<T: Scalar>(l: MatRef<'_, T>, triangle: Triangle, x: MatMut<'_, T>) -> Result {
    Factors::cholesky(l, triangle).map(|factors| solve(factors, x))
}

fn solve<T: Scalar>(factors: Factors<'_, T>, x: MatMut<'_, T>) {
    fn run<T: Scalar>(factors: Factors<'_, T>, x: MatMut<'_, T>) {
        factors.solve(x);
    }
    precompiled!(Scalar: run(factors: Factors<'a, T>, x: MatMut<'a, T>) -> ())
}
