//! Scree's side of the benchmark: the [`input`] of each case, the calls to [`scree`], the [`check`] of
//! every answer, and the [`worker`] that measures them beside the peers.
//!
//! `cargo xtask bench` and `cargo bench` both run the cases of [`scree_bench_harness::cases`].

mod arrays;
pub mod check;
mod complex;
mod general;
pub mod input;
pub mod phases;
pub mod scree;
pub mod tasks;
pub mod worker;

/// f32 or f64, as both Scree and the peers know it.
pub trait Number: core_mat::Real + scree_bench_peers::Scalar {}

impl Number for f32 {}
impl Number for f64 {}
