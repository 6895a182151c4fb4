//! Solvers of the condensed forms: QR iteration on each, and divide and conquer on the symmetric ones.

pub(crate) mod bidiagonal;
#[cfg(feature = "alloc")]
pub(crate) mod divide_conquer;
pub(crate) mod hessenberg;
#[cfg(feature = "alloc")]
pub(crate) mod inverse_iteration;
#[cfg(feature = "alloc")]
pub(crate) mod selected;
pub(crate) mod tridiagonal;
