//! Elimination on arrays whose size is known when compiling, for one matrix or for a batch.
//!
//! Each algorithm is written once, for an [`Entry`]: either a number, or a SIMD register that holds
//! the same entry of several matrices. So none branches on its data. It selects instead, runs to its
//! end, and returns a mask of the matrices for which it worked. A zero pivot or a bad entry shows as
//! a number that is not finite, and only then does `diagnose.rs` look for the cause.
//!
//! - `entry.rs`: the two kinds of entry. `lanes.rs` moves matrices into registers and back.
//! - `factored.rs`: what the factorizations share.
//! - `lu.rs`, `cholesky.rs`, `ldlt.rs`, `triangular.rs`: the algorithms.
//! - `adjugate.rs`: closed forms up to order 4.
//! - `checked.rs`: solutions and inverses that also judge the condition number.

pub(crate) mod adjugate;
pub(crate) mod checked;
pub(crate) mod cholesky;
pub(crate) mod diagnose;
pub(crate) mod entry;
pub(crate) mod factored;
#[cfg(feature = "alloc")]
pub(crate) mod lanes;
pub(crate) mod ldlt;
pub(crate) mod lu;
pub(crate) mod triangular;
