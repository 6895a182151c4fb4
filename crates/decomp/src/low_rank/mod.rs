//! The best approximation of a matrix by one of lower rank, and the choice of that rank.

#[cfg(feature = "rand")]
pub(crate) mod approximation;
#[cfg(feature = "rand")]
mod distance;
pub(crate) mod rank;
