//! What can go wrong.

use core::fmt;

/// Why a table was not filled. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A column has no observed cell.
    EmptyColumn {
        /// The first such column.
        col: usize,
    },
    /// An entry is infinite. Only NaN marks a gap.
    Infinite {
        /// Its row.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// An approximation of this rank would reproduce the table, and never move a fill.
    RankTooHigh {
        /// The rank asked for.
        asked: usize,
        /// The highest that a table of this shape allows.
        most: usize,
    },
    /// A setting is out of its range.
    InvalidSetting {
        /// Its name.
        name: &'static str,
        /// The value given.
        value: f64,
        /// Its range, in words.
        allowed: &'static str,
    },
    /// The table has too many columns for Gaussian EM, whose time grows with their cube.
    TooWide {
        /// The number of columns.
        cols: usize,
        /// The limit.
        most: usize,
    },
    /// Gaussian EM met a covariance that it cannot invert. More shrinkage cures it.
    SingularCovariance,
    /// The method sent a fill far beyond its column's values, though nothing else in its row is
    /// unusual. A lower rank or more shrinkage cures it.
    Diverged {
        /// The row of the first such fill.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// New rows have another number of columns than the imputer was fitted to.
    WrongColumns {
        /// The number that the imputer takes.
        expected: usize,
        /// The number that the rows have.
        given: usize,
    },
    /// The fit was cancelled, a fill overflows, or memory ran out.
    Decomposition(decomp::Error),
}

wraps_decomp_error!(Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::EmptyColumn { col } => write!(f, "column {col} has no observed value"),
            Self::Infinite { row, col } => {
                write!(f, "the entry at row {row}, column {col} is infinite")
            }
            Self::RankTooHigh { asked, most } => write!(
                f,
                "rank {asked} would reproduce the table and fill nothing; the most is {most}"
            ),
            Self::InvalidSetting {
                name,
                value,
                allowed,
            } => write!(f, "the {name} must be {allowed}, not {value}"),
            Self::TooWide { cols, most } => write!(
                f,
                "Gaussian EM takes at most {most} columns, not {cols}; use a low-rank method"
            ),
            Self::SingularCovariance => {
                f.write_str("the covariance is singular; use more shrinkage")
            }
            Self::Diverged { row, col } => write!(
                f,
                "the fill at row {row}, column {col} ran away; use a lower rank or more shrinkage"
            ),
            Self::WrongColumns { expected, given } => {
                write!(f, "the imputer takes {expected} columns, not {given}")
            }
            Self::Decomposition(error) => error.fmt(f),
        }
    }
}
