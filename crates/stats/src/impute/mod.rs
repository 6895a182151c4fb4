//! Filling the gaps in a table. A gap is NaN.
//!
//! Every method starts from the column means and repeats two steps until the fills stop moving:
//! fit a model to the filled table, and refill the gaps from the model. [`impute`] hides some of
//! the observed cells, and takes the [`Method`] that guesses them best. That is often
//! [`Method::Blend`], which also draws on the rows that are most like the one to be filled.
//!
//! ```
//! use stats::Mat;
//!
//! let mut x = Mat::from_fn(30, 3, |i, j| (i * (j + 1)) as f64);
//! x[(10, 2)] = f64::NAN;
//! let result = stats::impute::impute(&x)?;
//! assert!(result.converged && (result.filled[(10, 2)] - 30.0).abs() < 0.1);
//!
//! let new = result.imputer.fill(&Mat::from([[f64::NAN, 8.0, 12.0]]))?;
//! assert!((new[(0, 0)] - 4.0).abs() < 0.1);
//! # Ok::<(), stats::impute::Error>(())
//! ```
//!
//! All arithmetic is in `f64`, whatever the table's type.

mod anderson;
mod blend;
mod columns;
mod components;
mod error;
mod experts;
mod fit;
mod folds;
mod gaussian;
mod gcv;
mod hiding;
mod imputer;
mod inverse;
mod kriging;
mod low_rank;
mod memory;
mod method;
mod normal;
mod options;
mod patterns;
mod regression;
mod runaway;
mod search;
mod smoothed;
#[cfg(feature = "serde")]
mod stored;
mod subspace;
mod table;
mod tree;
mod twins;

use alloc::vec::Vec;

use core_mat::{Mat, MatRef, Real};

pub use self::error::Error;
pub use self::gcv::gcv;
pub use self::imputer::Imputer;
pub use self::method::{Family, Method};
pub use self::options::ImputeOptions;

type Result<T = (), E = Error> = core::result::Result<T, E>;

/// Fills the gaps in `x`, by the method that best guesses held-out cells of the standardized table.
///
/// [`Imputer::options`] has the settings, and [the module](self) an example.
///
/// # Errors
/// If a column has no observed cell, an entry is infinite, or a fill overflows.
pub fn impute<'a, T: Real>(x: impl Into<MatRef<'a, T>>) -> Result<Imputation<T>> {
    Imputer::options().fit(x)
}

/// A filled table, and how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Imputation<T: Real = f64> {
    /// The table. Its observed cells are unchanged, bit for bit.
    pub filled: Mat<T>,
    /// The number of cells that were filled.
    pub gaps: usize,
    /// The method that filled them.
    pub method: Method,
    /// How well that method guessed cells that were hidden from it. `None` if it was given and not
    /// [validated](ImputeOptions::validate), or if the table is too small to hide any.
    pub held_out: Option<HeldOut>,
    /// For each iteration, the largest change in a fill, in standard deviations of its column.
    pub history: Vec<f64>,
    /// Whether the fills stopped moving. If not, the iterations ran out, and these are the best
    /// fills that were reached.
    pub converged: bool,
    /// The row and column of each fill outside the observed range of its column, row by row.
    pub out_of_range: Vec<(usize, usize)>,
    /// The fitted model, which fills new rows.
    pub imputer: Imputer,
}

/// The errors to expect in the fills, measured on observed cells that were hidden from the fit in
/// the pattern of the real gaps. Each is a root mean square, in standard deviations of the cells'
/// columns, and a column counts as often as it has gaps.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOut {
    /// The error of the method that was used.
    pub error: f64,
    /// Its error in each column. `None` for a column that is constant, has too few cells to hide
    /// one, or has no gap while others do.
    pub column_errors: Vec<Option<f64>>,
    /// The error of the column means, which is about 1.
    pub means_error: f64,
    /// The number of cells that were hidden.
    pub cells: usize,
    /// Each method that was tried, in order, with its error.
    pub trials: Vec<(Method, f64)>,
}
