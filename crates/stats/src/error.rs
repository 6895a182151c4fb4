//! What can go wrong.

use core::fmt;

/// Why a model was not fitted or applied. Columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A column that was to be scaled to unit variance has none.
    ConstantColumn {
        /// The first such column.
        col: usize,
    },
    /// No column varies, so there is nothing to explain.
    NoVariance,
    /// A variance needs at least two rows.
    TooFewRows {
        /// The number of rows.
        rows: usize,
    },
    /// More components were asked for than data of this shape has.
    TooManyComponents {
        /// The number asked for.
        asked: usize,
        /// The number that there are.
        available: usize,
    },
    /// A share of the variance must be above 0 and at most 1.
    InvalidShare {
        /// The share asked for.
        share: f64,
    },
    /// A matrix has another number of columns than the model takes.
    WrongColumns {
        /// The number that the model takes.
        expected: usize,
        /// The number that the matrix has.
        given: usize,
    },
    /// An entry is not finite, a result overflows, or memory ran out.
    Decomposition(decomp::Error),
}

impl From<decomp::Error> for Error {
    fn from(error: decomp::Error) -> Self {
        Self::Decomposition(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::ConstantColumn { col } => write!(
                f,
                "column {col} is constant, so it cannot be scaled to unit variance"
            ),
            Self::NoVariance => f.write_str("the data has no variance"),
            Self::TooFewRows { rows } => {
                write!(f, "a variance needs at least 2 rows, and there are {rows}")
            }
            Self::TooManyComponents { asked, available } => {
                write!(
                    f,
                    "{asked} components were asked for, and the data has {available}"
                )
            }
            Self::InvalidShare { share } => write!(
                f,
                "a share of the variance must be above 0 and at most 1, not {share}"
            ),
            Self::WrongColumns { expected, given } => {
                write!(f, "the model takes {expected} columns, not {given}")
            }
            Self::Decomposition(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Error {}
