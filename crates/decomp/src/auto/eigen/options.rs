//! What users call: the options of a symmetric eigendecomposition, and its results.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real, Scalar};

use super::choose::{self, Job};
use crate::condensed::selected::Taken;
use crate::door::error::Error;
use crate::door::input::{Triangle, order_of};
use crate::door::memory::{from_slice, matrix, vector};
use crate::door::select::{Part, Select};
use crate::drivers::selected::{self, Found, Wanted};
use crate::small::single;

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
    /// [Divide and conquer](crate::divide_conquer). The fastest if many values are close.
    DivideConquer,
    /// [Jacobi rotations](crate::two_sided_jacobi). Slow, but even tiny eigenvalues of a badly
    /// scaled positive definite matrix are accurate.
    Jacobi,
    /// What `Auto` may run on a small matrix: Jacobi rotations across SIMD lanes, or a closed form at
    /// orders 2 and 3. It does not take every matrix, so asking for it is the same as `Auto`.
    LaneJacobi,
    /// What `Auto` runs on most matrices: after the usual reduction, each value by Laguerre's
    /// iteration and its vector by one step of inverse iteration. It declines values in tight
    /// clusters, so asking for it is the same as `Auto`.
    InverseIteration,
}

impl From<Taken> for EigenMethod {
    #[inline]
    fn from(taken: Taken) -> Self {
        match taken {
            Taken::InverseIteration => Self::InverseIteration,
            Taken::DivideConquer => Self::DivideConquer,
        }
    }
}

/// A = Z·diag(values)·Zᵀ, or Z·diag(values)·Zᴴ for a Hermitian A.
///
/// The largest entry of each eigenvector is real and positive, whichever solver ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SymmetricEigen<T: Scalar = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T::Real>,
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

/// The settings of an eigendecomposition, from [`SymmetricEigen::options`]. One value serves every
/// scalar type.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct EigenOptions {
    method: EigenMethod,
    triangle: Triangle,
    part: Part,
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

    /// Asks for a part of the spectrum. Only its vectors are computed, unless a [`method`](Self::method) is
    /// named or the matrix is small.
    pub fn select(self, select: Select) -> Self {
        Self {
            part: select.into(),
            leading_vectors: None,
            ..self
        }
    }

    /// Asks for the eigenvectors of only the `count` largest values, which saves up to half of the
    /// time. Unlike [`select`](Self::select), it still returns every value.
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
    /// If the matrix is not symmetric, an entry is not finite, a value overflows, the selection is
    /// out of range, or the result does not fit in memory.
    pub fn compute<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<SymmetricEigen<T>, Error> {
        self.selected(a.into(), true)
    }

    /// The whole decomposition, by `solve`. A program links only the solvers that this names.
    pub(crate) fn compute_by<T: Scalar>(
        self,
        a: MatRef<'_, T>,
        solve: impl FnOnce(Job<'_, T>) -> Result<EigenMethod, Error>,
    ) -> Result<SymmetricEigen<T>, Error> {
        let n = order_of(a)?;
        let (mut vectors, mut values) = (matrix(n, n)?, vector(n)?);
        let method = solve(Job {
            a,
            triangle: self.triangle,
            values: &mut values,
            vectors: Some(vectors.view_mut()),
        })?;
        Ok(SymmetricEigen {
            values,
            vectors,
            method,
        })
    }

    /// The selected values, and their vectors if `with_vectors`. A small matrix is quickest solved whole.
    fn selected<T: Scalar>(
        self,
        a: MatRef<'_, T>,
        with_vectors: bool,
    ) -> Result<SymmetricEigen<T>, Error> {
        let (n, sides) = (order_of(a)?, [false, with_vectors]);
        let part = self
            .leading_vectors
            .map_or(self.part, |count| Part::Places(0, count.min(n)));
        let wanted = Wanted {
            part,
            all_values: self.leading_vectors.is_some(),
            sides,
        };
        let is_named = matches!(
            self.method,
            EigenMethod::ImplicitQr | EigenMethod::DivideConquer | EigenMethod::Jacobi
        );
        let (found, method) = if wanted.pays(n)? && !is_named {
            let (found, taken) = selected::solve_eigen(a, self.triangle, wanted)?;
            (found, taken.into())
        } else if with_vectors {
            let e = self.compute_by(a, |job| choose::named(self.method, job))?;
            (
                Found {
                    values: e.values,
                    vectors: [Mat::default(), e.vectors],
                }
                .cut_to(wanted)?,
                e.method,
            )
        } else {
            let e = self.values_by(a, |job| choose::named(self.method, job))?;
            (
                Found {
                    values: e.values,
                    vectors: Default::default(),
                }
                .cut_to(wanted)?,
                e.method,
            )
        };
        let Found {
            values,
            vectors: [_, vectors],
        } = found;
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
    pub fn values<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<Eigenvalues<T::Real>, Error> {
        let SymmetricEigen { values, method, .. } = self.selected(a.into(), false)?;
        Ok(Eigenvalues { values, method })
    }

    /// [`values`](Self::values) by `solve`.
    pub(crate) fn values_by<T: Scalar>(
        self,
        a: MatRef<'_, T>,
        solve: impl FnOnce(Job<'_, T>) -> Result<EigenMethod, Error>,
    ) -> Result<Eigenvalues<T::Real>, Error> {
        let mut values = vector(order_of(a)?)?;
        let method = solve(Job {
            a,
            triangle: self.triangle,
            values: &mut values,
            vectors: None,
        })?;
        Ok(Eigenvalues { values, method })
    }
}

/// The eigenvalues and eigenvectors of a symmetric or Hermitian matrix, by the fastest method.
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
pub fn symmetric_eigen<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<SymmetricEigen<T>, Error> {
    let a = a.into();
    // The benchmark's `tiny` suite pays for this shortcut.
    if let Some(e) = single::eigen_of_order_2(a, Triangle::Both) {
        return Ok(SymmetricEigen {
            values: from_slice(&e.values)?,
            vectors: single::owned(e.vectors)?,
            method: EigenMethod::LaneJacobi,
        });
    }
    SymmetricEigen::options().compute_by(a, choose::auto)
}

/// The eigenvalues of a symmetric or Hermitian matrix, in descending order.
///
/// ```
/// assert_eq!(decomp::symmetric_eigenvalues(&[[-1.0, 0.0], [0.0, 4.0]])?, [4.0, -1.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`symmetric_eigen`].
pub fn symmetric_eigenvalues<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<Vec<T::Real>, Error> {
    SymmetricEigen::options()
        .values_by(a.into(), choose::auto)
        .map(|found| found.values)
}
