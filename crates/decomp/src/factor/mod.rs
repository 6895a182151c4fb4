//! Factorizations, triangular solves, and the products and passes that they are made of.

#[cfg(feature = "alloc")]
pub(crate) mod cholesky;
pub(crate) mod doubled;
#[cfg(feature = "alloc")]
pub(crate) mod look_ahead;
pub(crate) mod pass;
#[cfg(feature = "alloc")]
pub(crate) mod products;
pub mod qr;
pub(crate) mod triangular;
