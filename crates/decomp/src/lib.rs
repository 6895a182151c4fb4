//! The singular value decomposition, eigenproblems and linear systems, for real and complex numbers.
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
//! | find the eigenvalues of any square matrix | `eigen`, `eigenvalues`, `Eigen::options`, `schur`; in lent memory, [`francis`] |
//! | choose the solver or the factors | `Svd::options`, `SymmetricEigen::options` |
//! | find a part of a dense spectrum | their `select`, with `Select` |
//! | find only the largest values, of a sparse matrix too | `truncated_svd`, `truncated_eigen` |
//! | find the smallest or the nearest, or vibration modes | `TruncatedEigen::options`, `TruncatedSvd::options`, with `Which` |
//! | reduce a tall matrix to a square one, without a copy | `tall` |
//! | compress or denoise | `low_rank` |
//! | solve a square system | `solve`, `inverse`, `determinant`, `solve_triangular` |
//! | factor once and solve often | `lu`, `cholesky`, `pivoted_cholesky`, `ldlt` |
//! | factor a sparse symmetric matrix | `sparse` |
//! | solve any other | [`least_squares`](mod@least_squares), [`pseudo_inverse`](mod@pseudo_inverse), `generalized_eigen` |
//! | measure a matrix | `rank`, `condition_number`, `norm_2`, `nuclear_norm`, `null_space`, `range` |
//! | find a rotation | `polar`, `nearest_rotation`, `kabsch` |
//! | decompose a small array, or many | [`fixed`], `batch` |
//! | lend the memory yourself | [`golub_kahan`], [`one_sided_jacobi`], [`implicit_qr`], [`two_sided_jacobi`], [`qr`](mod@qr), [`lu`](mod@lu), [`cholesky`](mod@cholesky), [`ldlt`](mod@ldlt), [`Factors`] |
//! | take an algorithm a step at a time | [`Reflector`], [`Rotation`], [`Bidiagonalization`], [`Tridiagonalization`], [`Hessenberg`] |
//!
//! # What every solver promises
//!
//! - Values descend. The largest entry of each right singular vector or eigenvector is real and positive;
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
//! | `complex` | `Complex<f32>` and `Complex<f64>` in the same functions, and `eigen`, whose results are complex |
//! | `serde` | saving and loading matrices |
//! | `ndarray`, `nalgebra` | their matrices as arguments, with no copy, and conversions of the results |
//! | `precompiled` | copies of the solvers for each scalar type inside the library, as a build with debug assertions has |

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

// Imports point down this list, so each layer can be read knowing only those below it.
#[cfg(feature = "rand")]
mod low_rank;

#[doc(hidden)]
pub mod lent;

pub mod least_squares;
pub mod pseudo_inverse;
#[cfg(feature = "alloc")]
pub mod sparse;
#[cfg(feature = "rand")]
mod truncated;

#[cfg(feature = "alloc")]
mod auto;

mod drivers;

mod jacobi;
mod small;

mod condensed;

mod reduce;

mod factor;

mod transform;

mod door;

#[doc(hidden)]
pub mod tuning;

#[cfg(all(feature = "alloc", feature = "complex"))]
pub use auto::general::eigen::{Eigen, GeneralEigenOptions, TwoSidedEigen, eigen, eigenvalues};
pub use condensed::hessenberg::double_shift::Shifts;
#[cfg(feature = "complex")]
pub use core_mat::Complex;
pub use core_mat::{self, ConjRef, MatMut, MatRef, Matrix, Real, Scalar, Vector};
pub use door::balance::Balance;
pub use door::cutoff::Cutoff;
pub use door::error::Error;
pub use door::input::Triangle;
pub use door::progress::{Monitor, Progress};
pub use drivers::francis;
pub use drivers::{fixed, golub_kahan, implicit_qr, one_sided_jacobi, two_sided_jacobi};
pub use factor::{cholesky, determinant::LogDeterminant, factors::Factors, ldlt, lu, qr};
pub use least_squares::LeastSquaresOptions;
pub use reduce::bidiagonal::{Bidiagonal, Bidiagonalization};
pub use reduce::hessenberg::Hessenberg;
pub use reduce::tridiagonal::{Tridiagonal, Tridiagonalization};
pub use transform::Reflector;
pub use transform::rotation::Rotation;
#[cfg(feature = "alloc")]
pub use {
    auto::eigen::generalized::{GeneralizedEigen, GeneralizedOptions, generalized_eigen},
    auto::eigen::options::{
        EigenMethod, EigenOptions, Eigenvalues, SymmetricEigen, symmetric_eigen,
        symmetric_eigenvalues,
    },
    auto::general::schur::{Schur, schur},
    auto::rank::Rank,
    auto::solve::checked::{determinant, inverse, solve, solve_triangular},
    auto::solve::cholesky::{Cholesky, PivotedCholesky, cholesky, pivoted_cholesky},
    auto::solve::factorization::Factorization,
    auto::solve::ldlt::{Ldlt, ldlt},
    auto::solve::lu::{Lu, lu},
    auto::svd::measures::{condition_number, nuclear_norm, null_space, range, rank},
    auto::svd::options::{
        RightSvd, SingularValues, Svd, SvdMethod, SvdOptions, Vectors, singular_values, svd,
    },
    auto::svd::polar::{Alignment, Polar, kabsch, nearest_rotation, polar},
    auto::tall,
    core_mat::{Mat, Operator, SparseError, SparseMat},
    door::output::fix_column_signs as fix_signs,
    door::select::Select,
    drivers::{batch, divide_conquer},
    factor::qr::owned::{PivotedQr, Qr, pivoted_qr, qr},
    least_squares::owned::{LeastSquares, least_squares},
    pseudo_inverse::pseudo_inverse,
};
#[cfg(feature = "rand")]
pub use {
    low_rank::approximation::{LowRank, low_rank},
    truncated::norm::norm_2,
    truncated::options::{TruncatedOptions, truncated_eigen, truncated_svd},
    truncated::part::Which,
    truncated::results::{TruncatedEigen, TruncatedError, TruncatedMethod, TruncatedSvd},
};
