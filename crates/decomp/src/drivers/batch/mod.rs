//! Many small matrices of one shape, with one in each SIMD lane, across threads.
//!
//! Each result is the same to the bit wherever its matrix is in the batch, and whatever the others
//! are. A matrix that has no result is listed by its index, and its results are NaN.
//!
//! ```
//! let matrices = [[[2.0, 0.0], [0.0, 4.0]], [[1.0, 2.0], [2.0, 4.0]]];
//! let x = decomp::batch::solve(&matrices, &[[2.0, 2.0]; 2])?;
//! assert_eq!(x.results[0], [1.0, 0.5]);
//! assert_eq!(x.failures, [(1, decomp::Error::Singular { col: 1 })]);
//! # Ok::<(), decomp::Error>(())
//! ```
//!
//! The solvers take slices of arrays or of [`Matrix`](crate::Matrix). For [`svd`] and [`symmetric_eigen`],
//! [`Matrix::as_arrays`](crate::Matrix::as_arrays) views the second as the first.

mod factorizations;
mod jobs;
mod spectral;
#[doc(hidden)]
pub mod stack;
mod stored;
mod systems;

pub use factorizations::{Cholesky, Ldlt, Lu, cholesky, ldlt, lu};
pub use jobs::Outcomes;
pub use spectral::{Svd, SymmetricEigen, svd, symmetric_eigen};
pub use systems::{determinant, inverse, solve, solve_triangular};
