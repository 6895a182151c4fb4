//! What can be wrong with the parts of a sparse matrix.

use core::fmt;

/// Why a sparse matrix was not built. Rows, columns and positions count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SparseError {
    /// An entry lies outside the matrix.
    OutOfRange {
        /// Its row.
        row: usize,
        /// Its column.
        col: usize,
        /// The matrix's numbers of rows and columns.
        shape: (usize, usize),
    },
    /// An array's length does not go with the rest.
    WrongLength {
        /// The argument's name.
        name: &'static str,
        /// The length that it should have.
        expected: usize,
        /// The length that it has.
        given: usize,
    },
    /// The first offset is not 0, or a later one is below the one before it.
    BadOffset {
        /// Its position among the offsets.
        position: usize,
    },
    /// A side is 2³² or longer, or the matrix does not fit in memory.
    TooLarge {
        /// The number of rows.
        rows: usize,
        /// The number of columns.
        cols: usize,
    },
}

impl fmt::Display for SparseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::OutOfRange {
                row,
                col,
                shape: (m, n),
            } => write!(
                f,
                "the entry at row {row}, column {col} lies outside a {m}×{n} matrix"
            ),
            Self::WrongLength {
                name,
                expected,
                given,
            } => write!(
                f,
                "`{name}` has {given} entries, and should have {expected}"
            ),
            Self::BadOffset { position } => write!(
                f,
                "offset {position} is out of order: offsets start at 0 and never fall"
            ),
            Self::TooLarge { rows, cols } => write!(
                f,
                "a {rows}×{cols} sparse matrix is too large: it must fit in memory, with each \
                 side under 2³²"
            ),
        }
    }
}

impl core::error::Error for SparseError {}
