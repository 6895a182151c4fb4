//! What users call: the options of an SVD, and its results.

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real, Scalar};

use super::choose;
use crate::door::error::Error;
use crate::door::memory::{matrix, vector};
use crate::door::output::Factors;

/// An algorithm for the SVD.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SvdMethod {
    /// The fastest for the matrix. If that one fails, another is tried.
    ///
    /// Its values are accurate to a few ε of the largest, or of the largest in their own block if
    /// the matrix is block diagonal in some order of its rows and columns.
    #[default]
    Auto,
    /// [Bidiagonal QR iteration](crate::golub_kahan). The least code and memory.
    GolubKahan,
    /// [Divide and conquer](crate::divide_conquer). The fastest if many values are close.
    DivideConquer,
    /// [One-sided Jacobi](crate::one_sided_jacobi). Slower, but even tiny singular values of a
    /// badly scaled matrix are accurate.
    Jacobi,
    /// What `Auto` may run on a small matrix: Jacobi rotations across SIMD lanes, or a closed form at
    /// orders 2 and 3. It does not take every matrix, so asking for it is the same as `Auto`.
    LaneJacobi,
    /// What `Auto` may run on a tall or wide, well-conditioned matrix: the eigendecomposition of
    /// AᵀA or AAᵀ. Asking for it is the same as `Auto`.
    Gram,
    /// What `Auto` runs on most matrices: after the usual reduction, each value by Laguerre's
    /// iteration and its vector by one step of inverse iteration. It declines values in tight
    /// clusters, so asking for it is the same as `Auto`.
    InverseIteration,
}

/// How many singular vectors to compute for an m×n matrix.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Vectors {
    /// One on each side for each of the min(m, n) values.
    #[default]
    Thin,
    /// All m on the left and all n on the right.
    Full,
}

/// A = U·diag(s)·Vᵀ, or U·diag(s)·Vᴴ for complex numbers.
///
/// The largest entry of each column of V is real and positive, whichever solver ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Svd<T: Scalar = f64> {
    /// The left singular vectors, as orthonormal columns.
    pub u: Mat<T>,
    /// The singular values, in descending order.
    pub s: Vec<T::Real>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// The solver that ran.
    pub method: SvdMethod,
}

/// The singular values and right singular vectors: an [`Svd`] without U.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RightSvd<T: Scalar = f64> {
    /// The singular values, in descending order.
    pub s: Vec<T::Real>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// The solver that ran.
    pub method: SvdMethod,
    pub(super) longer_side: usize,
}

/// The singular values alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SingularValues<T: Real = f64> {
    /// The singular values, in descending order.
    pub s: Vec<T>,
    /// The solver that ran.
    pub method: SvdMethod,
    /// max(m, n), on which the rank depends.
    pub(super) longer_side: usize,
}

/// The settings of an SVD, from [`Svd::options`]. One value serves every scalar type.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct SvdOptions {
    method: SvdMethod,
    vectors: Vectors,
}

impl Svd {
    /// The default settings, to change before computing.
    ///
    /// ```
    /// use decomp::{Svd, SvdMethod, Vectors};
    ///
    /// let a = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0_f32]];
    /// let f = Svd::options().method(SvdMethod::Jacobi).vectors(Vectors::Full).compute(&a)?;
    /// assert_eq!(f.u.shape(), (3, 3));
    /// # Ok::<(), decomp::Error>(())
    /// ```
    pub fn options() -> SvdOptions {
        SvdOptions::default()
    }
}

impl SvdOptions {
    /// Chooses the algorithm.
    pub fn method(self, method: SvdMethod) -> Self {
        Self { method, ..self }
    }

    /// Chooses thin or full factors.
    pub fn vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    /// Computes U, s and V.
    ///
    /// # Errors
    /// If an entry is not finite, σ₁ overflows, or the result does not fit in memory.
    pub fn compute<'a, T: Scalar>(self, a: impl Into<MatRef<'a, T>>) -> Result<Svd<T>, Error> {
        self.compute_by(a.into(), |a, s, factors| {
            choose::named(self.method, a, s, factors)
        })
    }

    fn compute_by<T: Scalar>(
        self,
        a: MatRef<'_, T>,
        solve: impl Solve<T>,
    ) -> Result<Svd<T>, Error> {
        let (mut u, mut v, mut s) = (self.factor(a)?, self.factor(a.t())?, values_for(a)?);
        let method = solve(a, &mut s, Factors::both(u.view_mut(), v.view_mut()))?;
        Ok(Svd { u, s, v, method })
    }

    /// Computes s and V. For a tall matrix that saves most of the work and nearly all the memory.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn right_vectors<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<RightSvd<T>, Error> {
        let a = a.into();
        let (mut v, mut s) = (self.factor(a.t())?, values_for(a)?);
        let method = choose::named(self.method, a, &mut s, Factors::right(v.view_mut()))?;
        let longer_side = a.nrows().max(a.ncols());
        Ok(RightSvd {
            s,
            v,
            method,
            longer_side,
        })
    }

    /// Computes s alone.
    ///
    /// # Errors
    /// As for [`compute`](Self::compute).
    pub fn values<'a, T: Scalar>(
        self,
        a: impl Into<MatRef<'a, T>>,
    ) -> Result<SingularValues<T::Real>, Error> {
        values_by(a.into(), |a, s, factors| {
            choose::named(self.method, a, s, factors)
        })
    }

    /// Room for the left vectors of `a`.
    fn factor<T: Scalar>(self, a: MatRef<'_, T>) -> Result<Mat<T>, Error> {
        let (m, n) = a.shape();
        matrix(
            m,
            if self.vectors == Vectors::Full {
                m
            } else {
                m.min(n)
            },
        )
    }
}

/// Computes an SVD, and returns the solver that did.
trait Solve<T: Scalar>:
    FnOnce(MatRef<'_, T>, &mut [T::Real], Factors<'_, T>) -> Result<SvdMethod, Error>
{
}
impl<
    T: Scalar,
    F: FnOnce(MatRef<'_, T>, &mut [T::Real], Factors<'_, T>) -> Result<SvdMethod, Error>,
> Solve<T> for F
{
}

fn values_by<T: Scalar>(
    a: MatRef<'_, T>,
    solve: impl Solve<T>,
) -> Result<SingularValues<T::Real>, Error> {
    let (mut s, longer_side) = (values_for(a)?, a.nrows().max(a.ncols()));
    let method = solve(a, &mut s, Factors::NONE)?;
    Ok(SingularValues {
        s,
        method,
        longer_side,
    })
}

fn values_for<T: Scalar>(a: MatRef<'_, T>) -> Result<Vec<T::Real>, Error> {
    vector(a.nrows().min(a.ncols()))
}

/// The thin singular value decomposition, by the fastest method.
///
/// ```
/// use decomp::Mat;
///
/// let a = Mat::from([[3.0, 0.0], [4.0, 5.0], [0.0, 0.0]]);
/// let f = decomp::svd(&a)?;
/// let rebuilt = &f.u * Mat::from_diagonal(&f.s) * f.v.t();
/// assert!((rebuilt - &a).norm_max() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If an entry is not finite, σ₁ overflows, or the result does not fit in memory.
pub fn svd<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Svd<T>, Error> {
    // Naming the solver here keeps the others out of a program that has no use for them.
    Svd::options().compute_by(a.into(), choose::auto)
}

/// The singular values, in descending order.
///
/// ```
/// assert_eq!(decomp::singular_values(&[[0.0, -2.0], [3.0, 0.0]])?, [3.0, 2.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`svd`].
pub fn singular_values<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Vec<T::Real>, Error> {
    values_by(a.into(), choose::auto).map(|found| found.s)
}
