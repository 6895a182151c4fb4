//! What can go wrong.

use core::fmt;

/// Why a model was not fitted or applied. Rows, columns and components count from 0.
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
    /// Weights or a response do not have one number for each row.
    WrongRows {
        /// The number of rows.
        expected: usize,
        /// The number of weights or responses.
        given: usize,
    },
    /// A weight is negative, infinite or NaN.
    InvalidWeight {
        /// The first such row.
        row: usize,
    },
    /// The weights count as under two rows, which is too few for the divisor n − 1.
    TooLittleWeight {
        /// Their sum.
        total: f64,
    },
    /// Weights were set for a fit that does not read rows.
    UnusedWeights,
    /// A component has no variance beyond rounding error, so its scores cannot be divided by it.
    EmptyComponent {
        /// The first such component.
        component: usize,
    },
    /// A component's standard deviation is under the least normal number of the type, so its scores
    /// cannot be divided by it.
    TinyComponent {
        /// The first such component.
        component: usize,
    },
    /// A matrix gives some direction a negative variance.
    NotACovariance,
    /// The variances of the discarded components are needed, and were never computed.
    UnknownVariances,
    /// A confidence must be above 0 and under 1.
    InvalidConfidence {
        /// The confidence asked for.
        confidence: f64,
    },
    /// A formula for a limit has no value for this model.
    NoLimit {
        /// Why not.
        reason: &'static str,
    },
    /// The response of a regression does not vary.
    ConstantResponse,
    /// A response is NaN or infinite.
    ResponseNotFinite {
        /// The first such row.
        row: usize,
    },
    /// Cross-validation takes from two folds to one for each row.
    InvalidFolds {
        /// The number asked for.
        folds: usize,
        /// The number of rows.
        rows: usize,
    },
    /// An entry is not finite, a result overflows, memory ran out, or the fit was cancelled.
    Decomposition(decomp::Error),
}

/// Makes `$error` an error type whose variant `Decomposition` holds the errors of `decomp`.
macro_rules! wraps_decomp_error {
    ($error:ty) => {
        impl From<decomp::Error> for $error {
            fn from(error: decomp::Error) -> Self {
                Self::Decomposition(error)
            }
        }

        impl core::error::Error for $error {}
    };
}

wraps_decomp_error!(Error);

pub(crate) fn check_columns(expected: usize, given: usize) -> Result<(), Error> {
    if expected == given {
        Ok(())
    } else {
        Err(Error::WrongColumns { expected, given })
    }
}

#[cfg(feature = "alloc")]
#[inline]
pub(crate) fn check_rows(expected: usize, given: usize) -> Result<(), Error> {
    (expected == given)
        .then_some(())
        .ok_or(Error::WrongRows { expected, given })
}

/// Names the first entry that is not finite.
#[cfg(feature = "alloc")]
pub(crate) fn check_finite<T: core_mat::Real>(
    x: core_mat::Entries<'_, T>,
) -> Result<(), decomp::Error> {
    let place = x.first_not_finite();
    place.map_or(Ok(()), |(row, col)| {
        Err(decomp::Error::NotFinite { row, col })
    })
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
            Self::WrongRows { expected, given } => {
                write!(
                    f,
                    "there are {expected} rows, and {given} weights or responses"
                )
            }
            Self::InvalidWeight { row } => {
                write!(f, "the weight of row {row} is negative, infinite or NaN")
            }
            Self::TooLittleWeight { total } => write!(
                f,
                "the weights add up to {total}, which counts as under 2 rows (for weights that \
                 are shares, use the divisor n)"
            ),
            Self::UnusedWeights => f.write_str("weights apply only to a fit that reads the rows"),
            Self::TinyComponent { component } => write!(
                f,
                "the standard deviation of component {component} underflows, so it cannot be \
                 divided by (multiply the data by a large constant)"
            ),
            Self::EmptyComponent { component: 0 } => {
                f.write_str("the data varies by no more than the rounding error of its entries")
            }
            Self::EmptyComponent { component } => write!(
                f,
                "component {component} has no variance beyond rounding error, so keep at most \
                 {component}"
            ),
            Self::NotACovariance => f.write_str(
                "the matrix has a negative eigenvalue, so it holds no covariances or correlations",
            ),
            Self::UnknownVariances => f.write_str(
                "the discarded variances were not computed (fit all components, then truncate)",
            ),
            Self::InvalidConfidence { confidence } => {
                write!(
                    f,
                    "a confidence must be above 0 and under 1, not {confidence}"
                )
            }
            Self::NoLimit { reason } => write!(f, "there is no limit: {reason}"),
            Self::ConstantResponse => f.write_str("the response is constant"),
            Self::ResponseNotFinite { row } => {
                write!(f, "the response at row {row} is NaN or infinite")
            }
            Self::InvalidFolds { folds, rows } => {
                write!(f, "{rows} rows make from 2 to {rows} folds, not {folds}")
            }
            Self::Decomposition(error) => error.fmt(f),
        }
    }
}
