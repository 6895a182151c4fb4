//! Factoring a sparse symmetric or Hermitian matrix, to solve with it and to count its eigenvalues.
//!
//! ```
//! use decomp::SparseMat;
//! use decomp::sparse::{self, Analysis, Shifted};
//!
//! let k = SparseMat::from_dense(&[[2.0, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 2.0]])?;
//! let x = sparse::cholesky(&k)?.solve(&[1.0, 0.0, 1.0])?;
//! assert!(x.iter().all(|x: &f64| (x - 1.0).abs() < 1e-15));
//!
//! let analysis = Analysis::new(&k)?; // once, for any number of shifts
//! assert_eq!(analysis.inertia(Shifted::new(&k, 2.5, None))?.negative, 2); // eigenvalues below 2.5
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The [`Analysis`] orders the variables so that the factor stays sparse, and groups its columns into dense
//! *fronts*. A [`Factorization`] eliminates those with matrix products, from the leaves of their tree to its root.

mod analysis;
mod factorization;
mod graph;
mod lists;
mod numeric;
mod order;
mod refinement;
mod shifted;
mod symbolic;

use core_mat::Scalar;

use crate::door::error::Error;

pub use analysis::{Analysis, Monitored};
pub use factorization::Factorization;
pub use numeric::pivots::Inertia;
pub use order::Ordering;
pub use shifted::Shifted;

/// Analyses and factors a positive definite matrix.
///
/// # Errors
/// As for [`Analysis::cholesky`].
pub fn cholesky<'a, T: Scalar>(a: impl Into<Shifted<'a, T>>) -> Result<Factorization<T>, Error> {
    let a = a.into();
    Analysis::new(a)?.cholesky(a)
}

/// Analyses and factors a matrix that need not be definite.
///
/// # Errors
/// As for [`Analysis::ldlt`].
pub fn ldlt<'a, T: Scalar>(a: impl Into<Shifted<'a, T>>) -> Result<Factorization<T>, Error> {
    let a = a.into();
    Analysis::new(a)?.ldlt(a)
}
