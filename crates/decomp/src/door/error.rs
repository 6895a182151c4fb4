//! What can go wrong.

use core::fmt;

/// Why a decomposition was not computed. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// An entry is NaN or infinite.
    NotFinite {
        /// Its row.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// A square matrix was expected.
    NotSquare {
        /// Its number of rows.
        rows: usize,
        /// Its number of columns.
        cols: usize,
    },
    /// An entry differs from its mirror image by more than rounding explains.
    NotSymmetric {
        /// Its row, in the lower triangle.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// An iteration reached its bound. No input is known to make a dense solver do so.
    NoConvergence,
    /// The result failed its own check, and refining it did not help.
    Inaccurate,
    /// The result is too large for the scalar type.
    Overflow,
    /// The result or the working memory is too large to allocate.
    OutOfMemory,
    /// The scratch that was lent is shorter than the solver's `scratch_len`.
    ScratchTooShort {
        /// The length to lend.
        needed: usize,
        /// The length that was lent.
        given: usize,
    },
    /// An argument has a shape that does not go with the input. A vector has one column.
    WrongShape {
        /// The argument's name.
        name: &'static str,
        /// A shape that would do.
        expected: (usize, usize),
        /// The shape that it has.
        given: (usize, usize),
    },
    /// More values were asked for than the matrix has.
    TooMany {
        /// The number asked for.
        asked: usize,
        /// The number that there are.
        available: usize,
    },
    /// An option is outside its range.
    InvalidOption {
        /// What it sets.
        name: &'static str,
        /// Its range, in words.
        range: &'static str,
    },
    /// A positive definite matrix was expected, and this one is not, or too nearly singular to tell.
    NotPositiveDefinite {
        /// The order of the smallest leading block that is not. A sparse factorization may name a larger one.
        order: usize,
    },
    /// A positive semidefinite matrix was expected, and this one has a negative eigenvalue.
    NotSemidefinite,
    /// The matrix is singular, or so nearly that no digit of a solution could be trusted.
    Singular {
        /// The column of the first pivot that is zero, or of the smallest if none is.
        col: usize,
    },
    /// An entry of an argument other than the matrix is NaN or infinite.
    ArgumentNotFinite {
        /// The argument's name.
        name: &'static str,
        /// The entry's row.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// An argument other than the matrix differs from its mirror image.
    ArgumentNotSymmetric {
        /// The argument's name.
        name: &'static str,
        /// The entry's row, in the lower triangle.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// A sparse matrix has a nonzero entry where the one that was analysed stores none.
    OutsidePattern {
        /// The entry's row.
        row: usize,
        /// Its column.
        col: usize,
    },
    /// An operator turned finite vectors into NaN or infinity.
    ProductNotFinite,
    /// An operator's products show that it is not symmetric.
    OperatorNotSymmetric,
    /// The progress callback asked to stop.
    Cancelled,
}

pub(crate) type Result<T = (), E = Error> = core::result::Result<T, E>;

/// Tries each of `methods` until one converges, and returns it. Any other error is final.
#[cfg(feature = "alloc")]
pub(crate) fn first_that_converges<M: Copy, R>(
    methods: [M; 2],
    mut attempt: impl FnMut(M) -> Result<R>,
) -> Result<R> {
    let mut outcomes = methods.into_iter().map(&mut attempt);
    (outcomes.find(|outcome| !matches!(outcome, Err(Error::NoConvergence))))
        .unwrap_or(Err(Error::NoConvergence))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotFinite { row, col } => {
                write!(f, "the entry at row {row}, column {col} is NaN or infinite")
            }
            Self::NotSquare { rows, cols } => {
                write!(
                    f,
                    "the matrix must be square, and this one is {rows}×{cols}"
                )
            }
            Self::NotSymmetric { row, col } => write!(
                f,
                "the matrix is not symmetric: the entry at row {row}, column {col} differs from \
                 its mirror image (name a triangle to read only that one)"
            ),
            Self::NoConvergence => f.write_str(
                "the iteration did not converge: the values lie too close together for it, so ask \
                 for more of them, or use a dense solver",
            ),
            Self::Inaccurate => f.write_str(
                "the result failed its check: the values may span more than the scalar type resolves",
            ),
            Self::Overflow => f.write_str("the result is too large for the scalar type"),
            Self::OutOfMemory => f.write_str("the problem does not fit in memory"),
            Self::ScratchTooShort { needed, given } => {
                write!(
                    f,
                    "the scratch holds {given} numbers, and {needed} are needed"
                )
            }
            Self::WrongShape {
                name,
                expected: (m, n),
                given: (rows, cols),
            } => {
                write!(f, "`{name}` is {rows}×{cols}, and should be {m}×{n}")
            }
            Self::TooMany { asked, available } => write!(
                f,
                "{asked} values were asked for, and the matrix has {available}"
            ),
            Self::InvalidOption { name, range } => write!(f, "{name} must be {range}"),
            Self::NotPositiveDefinite { order } => write!(
                f,
                "the matrix is not positive definite: its leading {order}×{order} block is not"
            ),
            Self::NotSemidefinite => f.write_str("the matrix is not positive semidefinite: it has a negative eigenvalue"),
            Self::Singular { col } => write!(
                f,
                "the matrix is singular to working precision: column {col} adds nothing to the \
                 others (`least_squares` solves such systems)"
            ),
            Self::ArgumentNotFinite { name, row, col } => write!(
                f,
                "the entry of `{name}` at row {row}, column {col} is NaN or infinite"
            ),
            Self::ArgumentNotSymmetric { name, row, col } => write!(
                f,
                "`{name}` is not symmetric: the entry at row {row}, column {col} differs from its \
                 mirror image"
            ),
            Self::OutsidePattern { row, col } => write!(
                f,
                "the entry at row {row}, column {col} is outside the pattern that was analysed"
            ),
            Self::ProductNotFinite => f.write_str("a product with the operator is NaN or infinite"),
            Self::OperatorNotSymmetric => f.write_str("the operator is not symmetric"),
            Self::Cancelled => f.write_str("the computation was cancelled"),
        }
    }
}

impl core::error::Error for Error {}

#[cfg(all(test, feature = "alloc"))]
mod tests {
    use super::{Error, first_that_converges};

    #[test]
    fn only_a_failure_to_converge_falls_back() {
        let outcomes = [Err(Error::NoConvergence), Ok(1), Err(Error::Overflow)];
        let run = |methods: [usize; 2]| first_that_converges(methods, |method| outcomes[method]);
        assert_eq!(run([0, 1]), Ok(1));
        assert_eq!(run([2, 1]), Err(Error::Overflow));
        assert_eq!(run([0, 0]), Err(Error::NoConvergence));
    }
}
