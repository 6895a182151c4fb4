//! The ways a command can fail, worded for the person who ran it.

use crate::table;
use crate::wording::{count, quoted};

/// Why a command gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input is not a usable table.
    #[error("{input}: {cause}")]
    Table { input: String, cause: table::Error },
    /// A column without spread was to be scaled.
    #[error(
        "column {} has the same value in every row used, so it cannot be scaled; \
         leave it out with --drop, or omit --scale",
        quoted(.0)
    )]
    ConstantColumn(String),
    /// There are not enough rows to have a variance.
    #[error("{} to analyse, and PCA needs at least 2", count(*.0, "row"))]
    TooFewRows(usize),
    /// `--components` asks for more than the data has.
    #[error("--components {asked} is too many: this table has {}", count(*.available, "component"))]
    TooManyComponents { asked: usize, available: usize },
    /// A variance is beyond the range of an `f64`.
    #[error("the variances are too large to represent; give --scale, or use larger units")]
    Overflow,
    /// A library error that needs no names.
    #[error(transparent)]
    Library(stats::Error),
    /// Standard output refused the result.
    #[error("cannot write the result: {0}")]
    Output(#[from] std::io::Error),
}

impl Error {
    /// Restates a library error with the names and flags that the user knows.
    pub fn from_library(error: stats::Error, table: &table::Table) -> Self {
        match error {
            stats::Error::ConstantColumn { col } => {
                Self::ConstantColumn(table.names()[col].clone())
            }
            stats::Error::TooFewRows { .. } => Self::TooFewRows(table.nrows()),
            stats::Error::TooManyComponents { asked, available } => {
                Self::TooManyComponents { asked, available }
            }
            stats::Error::Decomposition(stats::decomp::Error::Overflow) => Self::Overflow,
            other => Self::Library(other),
        }
    }
}
