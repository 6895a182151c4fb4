//! What users call: the options of a symmetric eigendecomposition, and its results.

use alloc::vec::Vec;

use core_mat::{Mat, MatMut, MatRef, Real};

use crate::door::error::{Error, first_that_converges};
use crate::door::input::{Triangle, order_of};
use crate::door::memory::{buffer, copy, matrix, vector};
use crate::drivers::{divide_conquer, implicit_qr, two_sided_jacobi};
use crate::small::single;
use crate::tuning;

/// An algorithm for the symmetric eigenproblem.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EigenMethod {
    /// The fastest for the matrix. If that one fails, another is tried.
    ///
    /// Its values are accurate to a few ε of the largest, or of the largest in their own block if
    /// the matrix is block diagonal in some order of its rows.
    #[default]
    Auto,
    /// [Tridiagonal QR iteration](crate::implicit_qr). The least code and memory.
    ImplicitQr,
    /// [Divide and conquer](crate::divide_conquer). The fastest for all but small matrices.
    DivideConquer,
    /// [Jacobi rotations](crate::two_sided_jacobi). Slow, but even tiny eigenvalues of a badly
    /// scaled positive definite matrix are accurate.
    Jacobi,
    /// What `Auto` may run on a small matrix: Jacobi rotations across SIMD lanes. It does not take
    /// every matrix, so asking for it is the same as `Auto`.
    LaneJacobi,
}

/// A = Z·diag(values)·Zᵀ.
///
/// The largest entry of each eigenvector is positive, whichever solver ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SymmetricEigen<T: Real = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T>,
    /// Z: the eigenvectors, as orthonormal columns.
    pub vectors: Mat<T>,
    /// The solver that ran.
    pub method: EigenMethod,
}

/// The eigenvalues alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Eigenvalues<T: Real = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T>,
    /// The solver that ran.
    pub method: EigenMethod,
}

/// The settings of an eigendecomposition, from [`SymmetricEigen::options`]. One value serves both
/// scalar types.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct EigenOptions {
    method: EigenMethod,
    triangle: Triangle,
    leading_vectors: Option<usize>,
}

impl SymmetricEigen {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// use decomp::{EigenMethod, SymmetricEigen, Triangle};
    ///
    /// let a = [[2.0, f64::NAN], [1.0, 2.0]];
    /// let options = SymmetricEigen::options().method(EigenMethod::Jacobi);
    /// assert_eq!(options.triangle(Triangle::Lower).compute(&a)?.values, [3.0, 1.0]);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> EigenOptions {
        EigenOptions::default()
    }
}

impl EigenOptions {
    /// Chooses the algorithm.
    pub fn method(self, method: EigenMethod) -> Self {
        Self { method, ..self }
    }

    /// Chooses which entries are read.
    pub fn triangle(self, triangle: Triangle) -> Self {
        Self { triangle, ..self }
    }

    /// Asks for the eigenvectors of only the `count` largest values, which saves up to half of the
    /// time. Every value is still found.
    ///
    /// ```
    /// let options = decomp::SymmetricEigen::options().leading_vectors(1);
    /// let e = options.compute(&[[1.0, 0.0], [0.0, 4.0]])?;
    /// assert_eq!((e.values, e.vectors.into_vec()), (vec![4.0, 1.0], vec![0.0, 1.0]));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn leading_vectors(self, count: usize) -> Self {
        Self {
            leading_vectors: Some(count),
            ..self
        }
    }

    /// Computes the eigenvalues and eigenvectors.
    ///
    /// # Errors
    /// If the matrix is not symmetric, an entry is not finite, a value overflows, or the result
    /// does not fit in memory.
    pub fn compute<'a, T: Real>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<SymmetricEigen<T>, Error> {
        let a = a.into();
        let n = order_of(a)?;
        let (mut vectors, mut values) = (matrix(n, n)?, vector(n)?);
        let count = self.leading_vectors.map_or(n, |count| count.min(n));
        let method = self.solve(a, &mut values, Some(vectors.view_mut()), count)?;
        if count < n {
            vectors = copy(vectors.cols(..count))?;
        }
        Ok(SymmetricEigen {
            values,
            vectors,
            method,
        })
    }

    /// Computes the eigenvalues alone.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn values<'a, T: Real>(self, a: impl Into<MatRef<'a, T>>) -> Result<Eigenvalues<T>, Error> {
        let a = a.into();
        let mut values = vector(order_of(a)?)?;
        let method = self.solve(a, &mut values, None, 0)?;
        Ok(Eigenvalues { values, method })
    }

    /// Runs the method, for at least the first `count` vectors. `Auto` tries each solver in turn until one converges.
    fn solve<T: Real>(
        self,
        a: MatRef<'_, T>,
        values: &mut [T],
        mut vectors: Option<MatMut<'_, T>>,
        count: usize,
    ) -> Result<EigenMethod, Error> {
        use EigenMethod::{Auto, DivideConquer, ImplicitQr, Jacobi, LaneJacobi};
        let (n, triangle) = (values.len(), self.triangle);
        if matches!(self.method, Auto | LaneJacobi) && triangle == Triangle::Both {
            let z = vectors.as_mut().map(MatMut::reborrow);
            if single::eigen(a, values, z) {
                return Ok(LaneJacobi);
            }
        }
        let candidates = match self.method {
            Auto | LaneJacobi if n < tuning::get().divide_conquer_order => &[ImplicitQr, Jacobi],
            Auto | LaneJacobi => &[DivideConquer, ImplicitQr, Jacobi][..],
            _ => core::slice::from_ref(&self.method),
        };
        first_that_converges(candidates, |method| {
            let z = vectors.as_mut().map(MatMut::reborrow);
            match method {
                Auto | LaneJacobi | ImplicitQr => implicit_qr::solve(
                    a,
                    triangle,
                    values,
                    z,
                    &mut buffer(implicit_qr::scratch_len(n))?,
                ),
                DivideConquer => divide_conquer::solve_eigen(
                    a,
                    triangle,
                    values,
                    (z, count),
                    &mut buffer(divide_conquer::eigen_scratch_len(n))?,
                ),
                Jacobi => two_sided_jacobi::solve(
                    a,
                    triangle,
                    values,
                    z,
                    &mut buffer(two_sided_jacobi::scratch_len(n))?,
                ),
            }
        })
    }
}

/// The eigenvalues and eigenvectors of a symmetric matrix, by the fastest method.
///
/// ```
/// use decomp::Mat;
///
/// let a = Mat::from([[2.0, 1.0], [1.0, 2.0]]);
/// let e = decomp::symmetric_eigen(&a)?;
/// let residual = &a * &e.vectors - &e.vectors * Mat::from_diagonal(&e.values);
/// assert!(residual.norm_max() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not symmetric, an entry is not finite, a value overflows, or the result does
/// not fit in memory.
pub fn symmetric_eigen<'a, T: Real>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<SymmetricEigen<T>, Error> {
    SymmetricEigen::options().compute(a)
}

/// The eigenvalues of a symmetric matrix, in descending order.
///
/// ```
/// assert_eq!(decomp::symmetric_eigenvalues(&[[-1.0, 0.0], [0.0, 4.0]])?, [4.0, -1.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`symmetric_eigen`].
pub fn symmetric_eigenvalues<'a, T: Real>(a: impl Into<MatRef<'a, T>>) -> Result<Vec<T>, Error> {
    SymmetricEigen::options()
        .values(a)
        .map(|found| found.values)
}

/// All the eigenvalues of the matrix with this lower triangle, and the first `k` eigenvectors.
///
/// # Errors
/// As for [`symmetric_eigen`].
#[cfg(feature = "rand")]
pub(crate) fn leading_eigen<T: Real>(lower: MatRef<'_, T>, k: usize) -> Result<(Vec<T>, Mat<T>), Error> {
    let options = SymmetricEigen::options().triangle(Triangle::Lower);
    let found = options.leading_vectors(k).compute(lower)?;
    Ok((found.values, found.vectors))
}
