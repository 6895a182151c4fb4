//! What a truncated decomposition returns.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use core_mat::{Mat, Scalar};

use crate::door::error::Error;

/// An algorithm for a few of the values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TruncatedMethod {
    /// The one expected to be fastest. If an iteration stalls, `Dense` takes over, provided that the
    /// matrix is dense already or has at most 2²⁴ entries when written out.
    #[default]
    Auto,
    /// Block Lanczos with restarts. It takes the fewest products, and does not factor the matrix.
    Lanczos,
    /// Randomized subspace iteration. Quick when the values fall steeply or the tolerance is
    /// loose, and very slow when they are flat.
    Randomized,
    /// The whole decomposition, cut down. It writes out a sparse matrix or an operator in full.
    Dense,
    /// Lanczos on the inverse of the shifted matrix, for the smallest values or those near a number.
    ShiftInvert,
}

/// Some singular values of A and their vectors: A·V = U·diag(s).
///
/// The largest entry of each column of V is real and positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TruncatedSvd<T: Scalar = f64> {
    /// The left singular vectors, as orthonormal columns.
    pub u: Mat<T>,
    /// The singular values, in descending order.
    pub s: Vec<T::Real>,
    /// The right singular vectors, as orthonormal columns.
    pub v: Mat<T>,
    /// For each triplet, ‖Av − σu‖ or ‖Aᴴu − σv‖; the other is only rounding error. A true singular
    /// value lies within this of σ.
    pub residuals: Vec<T::Real>,
    /// The solver that ran.
    pub method: TruncatedMethod,
    /// How many times it multiplied a block of vectors by both A and Aᴴ, or by an inverse.
    pub iterations: usize,
    /// Whether no value was missed for certain, as for [`TruncatedEigen::is_certified`].
    pub is_certified: bool,
}

/// Some eigenvalues of a symmetric or Hermitian A and their vectors: A·z = λ·M·z, where the mass M is
/// the identity unless one was given.
///
/// The largest entry of each vector is real and positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TruncatedEigen<T: Scalar = f64> {
    /// The eigenvalues, in descending order.
    pub values: Vec<T::Real>,
    /// Z: the eigenvectors, as columns, with Zᴴ·M·Z = I.
    pub vectors: Mat<T>,
    /// For each pair, ‖Az − λMz‖. With no mass, a true eigenvalue lies within this of λ.
    pub residuals: Vec<T::Real>,
    /// The solver that ran.
    pub method: TruncatedMethod,
    /// How many times it multiplied a block of vectors by A, or by an inverse.
    pub iterations: usize,
    /// Whether no value was missed for certain: all were computed, or the inertia of a factorization
    /// counted as many as were found. Otherwise a miss is only improbable.
    pub is_certified: bool,
}

/// Why there is no converged result of type `R`. With `?` it becomes an [`Error`].
#[derive(Clone, PartialEq)]
pub enum TruncatedError<R> {
    /// Some residuals are over the tolerance. This is the best that was found.
    NotConverged(Box<R>),
    /// There is no result at all.
    Failed(Error),
}

impl<R> From<TruncatedError<R>> for Error {
    fn from(error: TruncatedError<R>) -> Self {
        match error {
            TruncatedError::NotConverged(_) => Self::NoConvergence,
            TruncatedError::Failed(error) => error,
        }
    }
}

impl<R> fmt::Display for TruncatedError<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged(_) => f.write_str(
                "the iteration did not reach its tolerance: raise `max_iterations`, loosen \
                 `tolerance`, or choose the method `Dense`",
            ),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

/// It leaves out the result, which is as large as the factors.
impl<R> fmt::Debug for TruncatedError<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged(_) => f.debug_tuple("NotConverged").finish_non_exhaustive(),
            Self::Failed(error) => f.debug_tuple("Failed").field(error).finish(),
        }
    }
}

impl<R> core::error::Error for TruncatedError<R> {}
