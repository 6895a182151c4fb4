//! What users call for the eigenvalues and eigenvectors of any square matrix, as complex numbers.

use alloc::vec::Vec;

use core_mat::{Complex, Mat, MatRef, Real, Scalar, kernels};

use crate::door::balance::Balance;
use crate::door::error::{Error, Result};
use crate::door::input::order_of;
use crate::door::memory::{buffer, listed, matrix};
use crate::drivers::francis;

/// A·V = V·diag(values), for any square A. `R` is the type of the real and imaginary parts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigen<R: Real = f64> {
    /// The eigenvalues, by descending modulus. Of a real matrix's conjugate pair, the one above the axis is first.
    pub values: Vec<Complex<R>>,
    /// V: the eigenvectors, as columns of length 1 whose largest entry is real and positive. If A has no basis of
    /// eigenvectors, some are nearly parallel.
    pub vectors: Mat<Complex<R>>,
}

/// The eigenvalues with their vectors on both sides, and how sensitive they are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TwoSidedEigen<R: Real = f64> {
    /// The eigenvalues, in the order of [`Eigen::values`].
    pub values: Vec<Complex<R>>,
    /// The columns v with A·v = λ·v, scaled as [`Eigen::vectors`] are.
    pub right: Mat<Complex<R>>,
    /// The columns u with uᴴ·A = λ·uᴴ, scaled in the same way.
    pub left: Mat<Complex<R>>,
    /// s = |uᴴ·v| for each value, between 0 and 1. A small change E in A moves a simple eigenvalue by at most about
    /// ‖E‖₂/s, so its error is about ε·‖A‖₂/s or less.
    #[doc(alias = "dtrsna")]
    pub reciprocal_conditions: Vec<R>,
}

/// The settings of a general eigendecomposition, from [`Eigen::options`]. One value serves all scalar types.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct GeneralEigenOptions {
    balance: Balance,
}

impl Eigen {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// let e = decomp::Eigen::options().two_sided(&[[2.0, 1e4], [0.0, 1.0_f64]])?;
    /// // A change of 1e-8 below the diagonal would move each value by 1e-4.
    /// assert!((e.reciprocal_conditions[0] - 1e-4).abs() < 1e-10);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> GeneralEigenOptions {
        GeneralEigenOptions::default()
    }
}

impl GeneralEigenOptions {
    /// Chooses how the matrix is balanced.
    pub fn balance(self, balance: Balance) -> Self {
        Self { balance }
    }

    /// Computes the eigenvalues and the right eigenvectors.
    ///
    /// # Errors
    /// If the matrix is not square, an entry is not finite, a value overflows, or the result does not fit in memory.
    pub fn compute<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<Eigen<T::Real>, Error> {
        let (values, [vectors]) = self.with_vectors(a.into())?;
        Ok(Eigen { values, vectors })
    }

    /// Computes the left eigenvectors too, and each value's condition.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    #[doc(alias = "dgeevx")]
    pub fn two_sided<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<TwoSidedEigen<T::Real>, Error> {
        let (values, [right, left]) = self.with_vectors(a.into())?;
        let cosine = |j| Scalar::abs(&kernels::dot(left.view().col(j), right.view().col(j)));
        let cosines = (0..values.len()).map(|j| Real::min(cosine(j), T::Real::ONE));
        Ok(TwoSidedEigen {
            reciprocal_conditions: listed(cosines)?,
            values,
            right,
            left,
        })
    }

    /// Computes the eigenvalues alone.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn values<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<Vec<Complex<T::Real>>, Error> {
        let a = a.into();
        let n = order_of(a)?;
        let mut memory =
            buffer(francis::values_scratch_len(n).saturating_add(n.saturating_mul(2)))?;
        let (values, scratch) = memory.split_at_mut(2 * n);
        let (re, im) = T::parts_mut(values)[..2 * n].split_at_mut(n);
        if francis::values_if_safe(a, self.balance, [re, im], scratch)? {
            return joined(re, im);
        }
        drop(memory);
        Ok(self.compute(a)?.values)
    }

    /// The values, and the vectors on so many sides, the right first.
    #[allow(clippy::type_complexity)]
    fn with_vectors<T: Scalar, const SIDES: usize>(
        self,
        a: MatRef<'_, T>,
    ) -> Result<(Vec<Complex<T::Real>>, [Mat<Complex<T::Real>>; SIDES])> {
        let n = order_of(a)?;
        let results = n.saturating_mul(n.saturating_mul(SIDES).saturating_add(2));
        let mut memory = buffer(francis::scratch_len(n).saturating_add(results))?;
        let (results, scratch) = memory.split_at_mut(results);
        let (packed, values) = results.split_at_mut(SIDES * n * n);
        let (re, im) = T::parts_mut(values)[..2 * n].split_at_mut(n);
        let (right, left) = core_mat::MatMut::from_col_major(packed, n, SIDES * n).split_cols(n);
        let left = (SIDES == 2).then_some(left);
        francis::eigen_into(a, self.balance, re, im, left, Some(right), scratch)?;

        let mut sides = core::array::from_fn(|_| Mat::zeros(0, 0));
        for (k, side) in sides.iter_mut().enumerate() {
            *side = unpacked(
                MatRef::from_col_major(&packed[k * n * n..][..n * n], n, n),
                im,
            )?;
        }
        Ok((joined(re, im)?, sides))
    }
}

fn joined<R: Real>(re: &[R], im: &[R]) -> Result<Vec<Complex<R>>> {
    listed(re.iter().zip(im).map(|(&re, &im)| Complex::new(re, im)))
}

/// The driver's vectors, each in a column of its own. `im` says which two real columns are the parts of a pair.
fn unpacked<T: Scalar>(packed: MatRef<'_, T>, im: &[T::Real]) -> Result<Mat<Complex<T::Real>>> {
    let (mut vectors, zero) = (matrix(im.len(), im.len())?, T::Real::ZERO);
    for j in 0..im.len() {
        let to = vectors.view_mut().into_col(j).iter_mut();
        if T::IS_COMPLEX || im[j] == zero {
            to.zip(packed.col(j))
                .for_each(|(to, x)| *to = Complex::new(x.re(), x.im()));
        } else {
            let (first, sign) = (j - usize::from(im[j] < zero), im[j].direction());
            let parts = packed.col(first).iter().zip(packed.col(first + 1));
            to.zip(parts)
                .for_each(|(to, (x, y))| *to = Complex::new(x.re(), sign * y.re() + zero));
        }
    }
    Ok(vectors)
}

/// The eigenvalues and right eigenvectors of any square matrix, real or complex.
///
/// For a symmetric or Hermitian one, [`symmetric_eigen`](crate::symmetric_eigen) is several times as fast, and its
/// vectors are orthogonal.
///
/// ```
/// use decomp::core_mat::Complex;
///
/// let e = decomp::eigen(&[[0.0, -1.0], [1.0, 0.0]])?;
/// assert_eq!(e.values, [Complex::new(0.0, 1.0), Complex::new(0.0, -1.0)]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, an entry is not finite, a value overflows, or the result does not fit in memory.
#[doc(alias = "eig", alias = "dgeev", alias = "zgeev")]
pub fn eigen<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Eigen<T::Real>, Error> {
    Eigen::options().compute(a)
}

/// The eigenvalues of any square matrix, by descending modulus.
///
/// ```
/// // The roots of x² − 5x + 6.
/// let roots = decomp::eigenvalues(&[[5.0, -6.0], [1.0, 0.0]])?;
/// assert_eq!((roots[0].re, roots[1].re), (3.0, 2.0));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`eigen`].
#[doc(alias = "eigvals")]
pub fn eigenvalues<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<Vec<Complex<T::Real>>, Error> {
    Eigen::options().values(a)
}
