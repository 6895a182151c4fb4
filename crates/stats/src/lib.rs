//! Principal component analysis and the statistics built on it, for `f32` and `f64`.
//!
//! Rows are observations and columns are variables. This crate re-exports [`core_mat`] and
//! [`decomp`], so it is the only dependency that a program needs. Its features are theirs, and
//! fitting needs `alloc`; a [`Projection`] applies a fitted model without it.
//!
//! ```
//! use stats::{Keep, MatRef, Pca};
//!
//! let data = [1.0, 2.1, 2.0, 3.9, 3.0, 6.2, 4.0, 7.8];
//! let x = MatRef::from_row_major(&data, 4, 2);
//! let pca = Pca::options().scale(true).keep(Keep::Variance(0.9)).fit(x)?;
//! assert!(pca.variance_ratio()[0] > 0.99);
//! assert_eq!(pca.transform(x)?.shape(), (4, 1));
//! # Ok::<(), stats::Error>(())
//! ```
//!
//! | To | Use | Feature |
//! |---|---|---|
//! | find components, and the rows and variables that stand out in them | `Pca` | `alloc` |
//! | do so for rows that arrive in pieces | `Accumulator` | `alloc` |
//! | regress on them | `Pcr` | `alloc` |
//! | compare columns | `covariance`, `correlation` | `alloc` |
//! | fill in missing values | `impute` | `rand` |
//! | find the topics of documents | `text` | `rand` |
//! | save and load a matrix, a fitted model or an `Accumulator` | `Serialize`, `Deserialize` | `serde` |
//! | pass another library's matrices, with no copy | any function that takes a matrix | `ndarray`, `nalgebra` |

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

#[macro_use]
mod error;
#[cfg(feature = "alloc")]
mod ellipse;
#[cfg(feature = "serde")]
mod format;
#[cfg(feature = "rand")]
pub mod impute;
#[cfg(all(feature = "serde", feature = "rand"))]
mod lists;
#[cfg(feature = "alloc")]
mod numbers;
#[cfg(feature = "alloc")]
mod pca;
mod projection;
#[cfg(feature = "alloc")]
mod quantiles;
#[cfg(feature = "alloc")]
mod regression;
#[cfg(feature = "alloc")]
mod rows;
#[cfg(feature = "rand")]
pub mod text;
#[cfg(feature = "alloc")]
mod tuning;
#[cfg(feature = "alloc")]
mod varimax;

#[cfg(feature = "complex")]
pub use core_mat::Complex;
pub use core_mat::{self, MatMut, MatRef, Matrix, Real, Vector};
pub use decomp;
pub use error::Error;
#[cfg(feature = "rand")]
#[doc(hidden)]
pub use pca::ColumnSums;
pub use projection::Projection;
#[cfg(feature = "alloc")]
pub use {
    core_mat::{Mat, Operator, SparseError, SparseMat},
    ellipse::ellipse,
    pca::{
        Accumulator, Divisor, Keep, Pca, PcaOptions, QLimit, TSquaredLimit, correlation, covariance,
    },
    regression::{Accuracy, Estimate, Folds, Inference, Pcr, PcrOptions, constant_columns},
    varimax::Varimax,
};
