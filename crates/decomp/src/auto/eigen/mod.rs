//! The symmetric eigendecomposition: A = Z·diag(values)·Zᵀ.

pub(crate) mod choose;
pub(crate) mod generalized;
pub(crate) mod options;
mod pencil;
