//! What can go wrong with text.

use core::fmt;

/// Why text was not counted, or a model of it not fitted or applied. Indices count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The documents hold no term, or the filters left none.
    NoTerms,
    /// A list that was to become a vocabulary has a term twice.
    RepeatedTerm {
        /// The position of the second copy.
        index: usize,
    },
    /// A count is negative, infinite or NaN.
    InvalidCount {
        /// Its row.
        document: usize,
        /// Its column.
        term: usize,
    },
    /// A matrix of counts does not have one column for each term.
    WrongColumns {
        /// The number of terms.
        expected: usize,
        /// The number of columns.
        given: usize,
    },
    /// A share of the documents must be above 0 and at most 1.
    InvalidShare {
        /// The share asked for.
        share: f64,
    },
    /// No component or topic was asked for.
    NoComponents,
    /// More components were asked for than there are documents or terms.
    TooManyComponents {
        /// The number asked for.
        asked: usize,
        /// The smaller of the numbers of documents and of terms.
        available: usize,
    },
    /// A parameter of a Dirichlet prior must lie between 10⁻¹⁰ and 10⁶.
    InvalidPrior {
        /// The parameter.
        value: f64,
    },
    /// α must be one number, or one for each topic.
    WrongPriorLength {
        /// The number of topics.
        topics: usize,
        /// The length of α.
        given: usize,
    },
    /// The fit was cancelled or did not converge, a result overflows, or memory ran out.
    Decomposition(decomp::Error),
}

wraps_decomp_error!(Error);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoTerms => f.write_str("the documents hold no word that passes the filters"),
            Self::RepeatedTerm { index } => write!(f, "term {index} repeats an earlier one"),
            Self::InvalidCount { document, term } => write!(
                f,
                "the count of term {term} in document {document} is negative or not finite"
            ),
            Self::WrongColumns { expected, given } => {
                write!(
                    f,
                    "there are {expected} terms, and the counts have {given} columns"
                )
            }
            Self::InvalidShare { share } => write!(
                f,
                "a share of the documents must be above 0 and at most 1, not {share}"
            ),
            Self::NoComponents => f.write_str("at least one component or topic is needed"),
            Self::TooManyComponents { asked, available } => {
                write!(
                    f,
                    "{asked} components were asked for, and the text has {available}"
                )
            }
            Self::InvalidPrior { value } => {
                write!(
                    f,
                    "α and η must lie between 1e-10 and 1e6, and one is {value:e}"
                )
            }
            Self::WrongPriorLength { topics, given } => write!(
                f,
                "α takes one number, or one for each of the {topics} topics, not {given}"
            ),
            Self::Decomposition(error) => error.fmt(f),
        }
    }
}
