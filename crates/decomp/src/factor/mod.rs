//! Factorizations, triangular solves, and the products and passes that they are made of.

pub mod cholesky;
pub(crate) mod condition;
pub(crate) mod determinant;
pub(crate) mod doubled;
pub(crate) mod factors;
pub mod ldlt;
pub(crate) mod live_rows;
#[cfg(feature = "alloc")]
pub(crate) mod load;
#[cfg(feature = "alloc")]
pub(crate) mod look_ahead;
pub mod lu;
#[cfg(feature = "alloc")]
pub(crate) mod packed;
pub(crate) mod pass;
#[cfg(feature = "alloc")]
pub(crate) mod products;
pub mod qr;
pub(crate) mod search;
pub(crate) mod short;
pub(crate) mod square;
#[cfg(feature = "alloc")]
pub(crate) mod tiles;
#[cfg(feature = "alloc")]
pub(crate) mod transpose;
pub(crate) mod triangular;
