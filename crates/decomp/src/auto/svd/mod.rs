//! The singular value decomposition: A = U·diag(s)·Vᵀ.

pub(crate) mod choose;
mod columns;
pub(crate) mod gram;
pub(crate) mod measures;
pub(crate) mod options;
pub(crate) mod polar;
mod tall;
