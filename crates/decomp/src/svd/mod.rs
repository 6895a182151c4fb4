//! The singular value decomposition: A = U·diag(s)·Vᵀ.

#[cfg(feature = "alloc")]
mod choose;
pub(crate) mod driver;
#[cfg(feature = "alloc")]
pub(crate) mod gram;
#[cfg(feature = "alloc")]
pub(crate) mod options;
