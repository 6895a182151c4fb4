//! Jacobi's method, which needs no reduction: on the columns for an SVD, and from both sides for
//! eigenvalues.

pub(crate) mod one_sided;
pub(crate) mod two_sided;
