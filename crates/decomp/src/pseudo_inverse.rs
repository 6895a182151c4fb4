//! The Moore-Penrose pseudo-inverse A⁺ = V·Σ⁺·Uᴴ.
//!
//! Σ⁺ holds the reciprocals of the singular values above max(m, n)·ε·σ₁, and zero for the rest. A
//! [`Cutoff`] sets another bound.
//! To solve A·x ≈ b, [`least_squares`](mod@crate::least_squares) is faster and more accurate.
//!
//! [`invert_into`] works in memory that the caller lends:
//!
//! ```
//! use decomp::{MatMut, pseudo_inverse};
//!
//! let a = [[1.0, 1.0], [1.0, 1.0], [0.0, 0.0_f32]];
//! let (mut inverse, mut scratch) = ([0.0; 6], [0.0; pseudo_inverse::scratch_len(3, 2)]);
//! let view = MatMut::from_col_major(&mut inverse, 2, 3);
//! assert_eq!(pseudo_inverse::invert_into(&a, view, &mut scratch)?, 1);
//! assert!((inverse[0] - 0.25).abs() < 1e-6);
//! # Ok::<(), decomp::Error>(())
//! ```

use core_mat::kernels::multiply;
use core_mat::scratch::{self, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Scalar, precompiled};

use crate::door::cutoff::Cutoff;
use crate::door::error::{Error, Result};
use crate::door::input::sides;
use crate::door::input::{check_scratch, check_shape};
use crate::drivers::golub_kahan;

/// The scratch that [`invert_into`] needs for a matrix of this shape.
pub const fn scratch_len(rows: usize, cols: usize) -> usize {
    let k = sides(rows, cols).1;
    let solver = vector_len(golub_kahan::scratch_len(rows, cols));
    scratch::total(&[
        matrix_len(rows, k),
        vector_len(k),
        matrix_len(cols, k),
        solver,
    ])
}

/// Writes the n×m pseudo-inverse of an m×n matrix to `inverse`, and returns the rank.
///
/// # Errors
/// If an entry is not finite, the result overflows, the shape is wrong, or the scratch is too short.
pub fn invert_into<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    inverse: MatMut<'_, T>,
    scratch: &mut [T],
) -> Result<usize, Error> {
    Cutoff::Rounding.pseudo_inverse_into(a, inverse, scratch)
}

/// The n×m pseudo-inverse of an m×n matrix.
///
/// ```
/// let inverse = decomp::pseudo_inverse(&[[2.0, 0.0], [0.0, 0.0], [0.0, 0.0]])?;
/// assert_eq!(inverse, decomp::Mat::from([[0.5, 0.0, 0.0], [0.0, 0.0, 0.0]]));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, or the result overflows or does not fit in memory.
#[cfg(feature = "alloc")]
#[doc(alias = "pinv")]
pub fn pseudo_inverse<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<core_mat::Mat<T>, Error> {
    Cutoff::Rounding.pseudo_inverse(a)
}

impl Cutoff {
    /// [`invert_into`] with this cut-off.
    ///
    /// # Errors
    /// As for [`invert_into`], and if the cut-off is negative or NaN.
    pub fn pseudo_inverse_into<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
        inverse: MatMut<'_, T>,
        scratch: &mut [T],
    ) -> Result<usize, Error> {
        fn run<T: Scalar>(
            cutoff: Cutoff,
            a: MatRef<'_, T>,
            inverse: MatMut<'_, T>,
            scratch: &mut [T],
        ) -> Result<usize> {
            let ((m, n), k) = (a.shape(), a.nrows().min(a.ncols()));
            check_shape("inverse", inverse.shape(), (n, m))?;
            let mut scratch = check_scratch(scratch, scratch_len(m, n))?;
            let (mut u, s, mut v) = (scratch.matrix(m, k), scratch.reals(k), scratch.matrix(n, k));
            let rest = scratch.vector(golub_kahan::scratch_len(m, n));
            golub_kahan::svd_into(a, u.reborrow(), s, v.reborrow(), rest)?;
            assemble(cutoff, inverse, u.view(), s, v)
        }
        let (cutoff, a) = (self, a.into());
        precompiled!(Scalar: run(cutoff: Cutoff, a: MatRef<'a, T>, inverse: MatMut<'a, T>, scratch: &'a mut [T]) -> Result<usize>)
    }

    /// [`pseudo_inverse`] with this cut-off.
    ///
    /// # Errors
    /// As for [`pseudo_inverse`], and if the cut-off is negative or NaN.
    #[cfg(feature = "alloc")]
    pub fn pseudo_inverse<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<core_mat::Mat<T>, Error> {
        let a = a.into();
        if let Some(inverse) = self.plain_inverse(a)? {
            return Ok(inverse);
        }
        let mut f = crate::auto::svd::options::svd(a)?;
        let mut inverse = crate::door::memory::matrix(f.v.nrows(), f.u.nrows())?;
        assemble(self, inverse.view_mut(), f.u.view(), &f.s, f.v.view_mut())?;
        Ok(inverse)
    }

    /// A⁻¹, if it proves that A is well conditioned and has no value under the cut-off: σ₁ ≤ ‖A‖, and
    /// σₙ ≥ 1/‖A⁻¹‖, in the Frobenius norm. That takes under half the time of an SVD. The Python
    /// benchmark's `pinv` pays for this.
    #[cfg(feature = "alloc")]
    fn plain_inverse<T: Scalar>(self, a: MatRef<'_, T>) -> Result<Option<core_mat::Mat<T>>> {
        use core_mat::Real;
        // The product of the norms of a random matrix is a few times n·√n.
        let (n, most) = (a.nrows(), T::Real::ONE / T::Real::EPSILON.sqrt());
        if !a.is_square() || n < 8 || T::Real::from_usize(8 * n * n.isqrt()) > most {
            return Ok(None);
        }
        let Ok(inverse) = crate::auto::solve::checked::inverse(a) else {
            return Ok(None);
        };
        let (largest, least) = (a.norm_frobenius(), T::Real::HALF / inverse.norm_frobenius());
        let is_kept = largest / most < least && self.count(&[largest, least], n)? == 2;
        Ok(is_kept.then_some(inverse))
    }
}

/// Sets `inverse` to V·Σ⁺·Uᴴ, overwriting V, and returns the rank.
fn assemble<T: Scalar>(
    cutoff: Cutoff,
    mut inverse: MatMut<'_, T>,
    u: MatRef<'_, T>,
    s: &[T::Real],
    mut v: MatMut<'_, T>,
) -> Result<usize> {
    let rank = cutoff.count(s, u.nrows().max(v.nrows()))?;
    (0..rank).for_each(|j| v.col_mut(j).iter_mut().for_each(|x| *x = x.over(s[j])));
    multiply(
        inverse.reborrow(),
        v.view().cols(..rank),
        u.cols(..rank).adjoint(),
    );
    let is_finite = inverse.view().norm_max().is_finite();
    is_finite.then_some(rank).ok_or(Error::Overflow)
}
