//! Square linear systems: the factorizations that own their memory, and the one-call functions.

pub(crate) mod checked;
pub(crate) mod cholesky;
pub(crate) mod factorization;
pub(crate) mod ldlt;
pub(crate) mod lu;
pub(crate) mod orthogonal;
mod tiny;
