//! The solvers that work in lent memory. Each is the list of its phases, and reaches no other.
//!
//! `svd.rs` and `eigen.rs` hold the phases that they share.

#[cfg(feature = "alloc")]
pub mod batch;
#[cfg(feature = "alloc")]
pub mod divide_conquer;
mod eigen;
pub mod fixed;
pub mod francis;
pub mod golub_kahan;
pub mod implicit_qr;
#[cfg(feature = "alloc")]
pub(crate) mod inverse_iteration;
pub mod one_sided_jacobi;
#[cfg(feature = "alloc")]
pub(crate) mod selected;
mod svd;
pub mod two_sided_jacobi;
