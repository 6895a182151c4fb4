//! The symmetric eigendecomposition: A = Z·diag(values)·Zᵀ.

pub(crate) mod driver;
#[cfg(feature = "alloc")]
pub(crate) mod generalized;
#[cfg(feature = "alloc")]
pub(crate) mod options;
#[cfg(feature = "alloc")]
mod pencil;
