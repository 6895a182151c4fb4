//! The ways a command can fail, worded for the person who ran it.

use std::io;

use stats::{decomp, impute};

use crate::table::Table;
use crate::wording::{count, quoted};
use crate::{formats, memory, table};

/// What a step of a command gives.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a command gave no result. Rows and columns count from 1.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is not a usable table.
    #[error(transparent)]
    Table(#[from] table::Error),
    /// The input is not a usable matrix.
    #[error(transparent)]
    Format(#[from] formats::Error),
    /// One of the above, with the name of the input.
    #[error("{input}: {cause}")]
    Input { input: String, cause: Box<Error> },
    /// The work does not fit in memory.
    #[error(transparent)]
    TooLarge(#[from] memory::TooLarge),
    /// A column without spread was to be scaled.
    #[error(
        "column {} has the same value in every row used, so it cannot be scaled; \
         leave it out with --drop, or omit --scale",
        quoted(.0)
    )]
    ConstantColumn(String),
    /// There are not enough rows to have a variance.
    #[error("{} to analyse, and at least 2 are needed", count(*.0, "row"))]
    TooFewRows(usize),
    /// `--components` asks for more than the data has.
    #[error("--components {asked} is too many: this table has {}", count(*.available, "component"))]
    TooManyComponents { asked: usize, available: usize },
    /// `--rank` asks for more than the data has.
    #[error("--rank {asked} is too high: the most for this input is {most}")]
    RankTooHigh { asked: usize, most: usize },
    /// A variance is beyond the range of an `f64`.
    #[error("the variances are too large to represent; give --scale, or use larger units")]
    Overflow,
    /// Even the first variance is too small for an `f64`.
    #[error("the variances are too small to represent; give --scale, or use smaller units")]
    Underflow,
    /// A matrix is not symmetric or, if it is complex, not Hermitian.
    #[error(
        "the matrix is not symmetric: row {row}, column {col} differs from row {col}, \
         column {row}"
    )]
    NotSymmetric { row: usize, col: usize },
    /// A sparse matrix has an entry that is NaN, or whose repeats add up to infinity.
    #[error("the entry at row {row}, column {col} is not a finite number")]
    NotFinite { row: usize, col: usize },
    /// A file is not what this command's `--save` writes.
    #[error("{path} is not a model from scree {command} --save: {cause}")]
    Model {
        path: String,
        command: &'static str,
        cause: String,
    },
    /// The request makes no sense for this input, or a library's own words say it all.
    #[error("{0}")]
    Other(String),
    /// An output file could not be written.
    #[error("cannot write {path}: {cause}")]
    File { path: String, cause: io::Error },
    /// Standard output refused the result.
    #[error("cannot write the result: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// An error that is fully described by `cause`.
    pub fn other(cause: impl ToString) -> Self {
        Self::Other(cause.to_string())
    }

    /// Says which input it is, if the error is about one.
    pub fn about(self, input: String) -> Self {
        match self {
            Self::Table(_) | Self::Format(_) => Self::Input {
                input,
                cause: Box::new(self),
            },
            other => other,
        }
    }

    /// Restates an error of a fit with the names and flags that the user knows.
    pub fn of_fit(error: stats::Error, names: &[String]) -> Self {
        match error {
            stats::Error::ConstantColumn { col } => Self::ConstantColumn(names[col].clone()),
            stats::Error::Decomposition(decomp::Error::Overflow) => Self::Overflow,
            other => other.into(),
        }
    }

    /// The same for an imputation.
    pub fn of_imputation(error: impute::Error, table: &Table) -> Self {
        match error {
            impute::Error::EmptyColumn { col } => Self::other(format_args!(
                "column {} has no number to go by; leave it out with --drop",
                quoted(&table.names()[col])
            )),
            impute::Error::RankTooHigh { asked, most } => Self::RankTooHigh { asked, most },
            other => Self::other(other),
        }
    }
}

impl From<stats::Error> for Error {
    fn from(error: stats::Error) -> Self {
        match error {
            stats::Error::TooFewRows { rows } => Self::TooFewRows(rows),
            stats::Error::TooManyComponents { asked, available } => {
                Self::TooManyComponents { asked, available }
            }
            other => Self::other(other),
        }
    }
}

impl From<decomp::Error> for Error {
    fn from(error: decomp::Error) -> Self {
        match error {
            decomp::Error::NotSymmetric { row, col } => Self::NotSymmetric {
                row: row + 1,
                col: col + 1,
            },
            decomp::Error::NotFinite { row, col } => Self::NotFinite {
                row: row + 1,
                col: col + 1,
            },
            other => Self::other(other),
        }
    }
}
