//! The best approximation of a matrix by one of lower rank, and the choice of that rank.

pub(crate) mod approximation;
mod distance;
