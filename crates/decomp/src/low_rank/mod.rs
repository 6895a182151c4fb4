//! The best approximation of a matrix by one of lower rank, and the choice of that rank.

#[cfg(feature = "rand")]
pub(crate) mod approximation;
pub(crate) mod rank;
