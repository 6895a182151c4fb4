//! The singular value decomposition: A = U·diag(s)·Vᵀ.

#[cfg(feature = "alloc")]
pub(crate) mod choose;
#[cfg(feature = "alloc")]
mod columns;
pub(crate) mod driver;
#[cfg(feature = "alloc")]
pub(crate) mod gram;
#[cfg(feature = "alloc")]
pub(crate) mod measures;
#[cfg(feature = "alloc")]
pub(crate) mod options;
#[cfg(feature = "alloc")]
pub(crate) mod polar;
