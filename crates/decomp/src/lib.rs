//! The singular value decomposition and the symmetric eigenproblem, for `f32` and `f64`.
//!
//! ```
//! use decomp::MatRef;
//!
//! let data = [4.0, 0.0, 3.0, -5.0];
//! let a = MatRef::from_row_major(&data, 2, 2); // any layout, and no copy
//! let f = decomp::svd(a)?; // A = U·diag(s)·Vᵀ
//! assert!((f.s[0] - 40.0_f64.sqrt()).abs() < 1e-14);
//! # Ok::<(), decomp::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | decompose a matrix | `svd`, `singular_values`, `symmetric_eigen`, `symmetric_eigenvalues`, `qr`, `pivoted_qr` |
//! | choose the solver or the factors | `Svd::options`, `SymmetricEigen::options` |
//! | find only the largest values, of a sparse matrix too | `truncated_svd`, `truncated_eigen` |
//! | compress or denoise | `low_rank` |
//! | solve | [`least_squares`](mod@least_squares), [`pseudo_inverse`](mod@pseudo_inverse), `generalized_eigen` |
//! | measure a matrix | `rank`, `condition_number`, `norm_2`, `nuclear_norm`, `null_space`, `range` |
//! | find a rotation | `polar`, `nearest_rotation`, `kabsch` |
//! | decompose a small array, or many | [`fixed`], `batch` |
//! | lend the memory yourself | [`golub_kahan`], [`one_sided_jacobi`], [`implicit_qr`], [`two_sided_jacobi`], [`qr`](mod@qr) |
//! | take an algorithm a step at a time | [`Reflector`], [`Rotation`], [`Bidiagonalization`], [`Tridiagonalization`] |
//!
//! # What every solver promises
//!
//! - Values descend. The largest entry of each right singular vector or eigenvector is positive;
//!   among entries within a factor 1 − √ε of the largest, the first counts.
//! - The same input gives the same bits, whatever the threads or the addresses, for one
//!   instruction set and one set of features.
//! - No data causes a panic or a hang. Entries may be as large or as small as the type allows.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | the solvers that work in lent memory; they never allocate |
//! | `alloc` | the functions that return their results, divide and conquer, and the blocked paths, which take temporaries from the heap even when scratch is lent |
//! | `std` (default) | AVX2 and AVX-512, chosen at run time |
//! | `rayon` (default) | threads, from the current rayon pool |
//! | `rand` (default) | what starts from random vectors: the truncated solvers, `low_rank` and `norm_2` |

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod band;
mod bidiagonal;
#[cfg(feature = "alloc")]
mod cholesky;
#[cfg(feature = "alloc")]
pub mod divide_conquer;
mod doubled;
mod eigen;
mod error;
pub mod golub_kahan;
mod graded;
pub mod implicit_qr;
mod input;
pub mod least_squares;
#[cfg(feature = "alloc")]
mod look_ahead;
#[cfg(feature = "alloc")]
mod low_rank;
#[cfg(feature = "alloc")]
mod memory;
pub mod one_sided_jacobi;
mod output;
mod pass;
#[cfg(feature = "alloc")]
mod products;
mod progress;
pub mod pseudo_inverse;
pub mod qr;
mod reflect;
mod rotation;
mod small;
mod svd;
mod tridiagonal;
#[cfg(feature = "rand")]
mod truncated;
pub mod two_sided_jacobi;

pub use bidiagonal::{Bidiagonal, Bidiagonalization};
pub use core_mat::{self, MatMut, MatRef, Real};
pub use error::Error;
pub use input::Triangle;
pub use least_squares::LeastSquaresOptions;
#[doc(hidden)]
pub use progress::Monitor;
pub use progress::Progress;
pub use reflect::Reflector;
pub use rotation::Rotation;
pub use small::fixed;
pub use tridiagonal::{Tridiagonal, Tridiagonalization};
#[cfg(feature = "alloc")]
pub use {
    core_mat::{Mat, Operator, SparseMat},
    eigen::generalized::{GeneralizedEigen, generalized_eigen},
    eigen::options::{
        EigenMethod, EigenOptions, Eigenvalues, SymmetricEigen, symmetric_eigen,
        symmetric_eigenvalues,
    },
    least_squares::owned::{LeastSquares, least_squares},
    low_rank::rank::Rank,
    pseudo_inverse::pseudo_inverse,
    qr::owned::{PivotedQr, Qr, pivoted_qr, qr},
    small::batch,
    svd::measures::{condition_number, nuclear_norm, null_space, range, rank},
    svd::options::{
        RightSvd, SingularValues, Svd, SvdMethod, SvdOptions, Vectors, singular_values, svd,
    },
    svd::polar::{Alignment, Polar, kabsch, nearest_rotation, polar},
};
#[cfg(feature = "rand")]
pub use {
    low_rank::approximation::{LowRank, low_rank},
    svd::measures::norm_2,
    truncated::options::{
        TruncatedEigen, TruncatedError, TruncatedMethod, TruncatedOptions, TruncatedSvd,
        truncated_eigen, truncated_svd,
    },
};

/// What `stats` builds on. Not a part of the public interface.
#[cfg(feature = "alloc")]
#[doc(hidden)]
pub mod internal {
    pub use crate::cholesky::{cholesky, invert_lower};
    pub use crate::eigen::options::leading_eigen;
    pub use crate::input::unit_of;
    pub use crate::low_rank::rank::Spectrum;
    pub use crate::memory::matrix;
    pub use crate::output::fix_column_signs;
    pub use crate::qr::tall::{Noise, cached_rows, triangular_factor};
    pub use crate::svd::gram::sum_over_rows;
}
