//! Matrices whose size is known when compiling, with no allocator.
//!
//! Each function takes a reference to a [`Matrix`](crate::Matrix), or to an array `[[T; N]; M]` of M rows.
//! Working memory is taken from the stack. The results follow the same conventions, and are as
//! accurate, as those for any other matrix.
//!
//! ```
//! use decomp::{Matrix, Vector, fixed};
//!
//! let a = Matrix::new([[4.0, 2.0], [2.0, 5.0_f32]]);
//! let x = fixed::cholesky(&a)?.solve(&Vector::from([8.0, 12.0]))?;
//! assert_eq!(x, Vector::from([1.0, 2.0]));
//!
//! let f = fixed::svd(&[[2.0, 0.0, 0.0], [0.0, 0.0, -5.0], [0.0, 1.0, 0.0_f32]])?;
//! assert_eq!(f.s, [5.0, 2.0, 1.0]);
//! assert_eq!(f.v[2][0], 1.0); // row 2 of the first right vector
//! # Ok::<(), decomp::Error>(())
//! ```

pub(super) mod factorizations;
pub(super) mod spectral;
mod systems;

pub use crate::small::results::{Svd, SymmetricEigen};
pub use factorizations::{Cholesky, Ldlt, Lu, cholesky, ldlt, lu};
pub use spectral::{svd, symmetric_eigen};
pub use systems::{determinant, inverse, solve, solve_triangular};
