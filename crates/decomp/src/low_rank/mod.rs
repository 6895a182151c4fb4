//! The best approximation of a matrix by one of lower rank.

pub(crate) mod rank;
