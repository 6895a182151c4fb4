//! Orthogonal reductions to the condensed forms: bidiagonal and tridiagonal.
//!
//! Each has three variants. `plain.rs` is the textbook's. `fused.rs` makes one pass over the matrix
//! for each column. `to_band.rs` and `band/` are the two stages for a matrix out of cache.

mod band;
pub(crate) mod bidiagonal;
pub(crate) mod padded;
pub(crate) mod tridiagonal;

/// The bytes of matrix from which a reduction whose factors will be applied takes two stages.
#[inline]
fn two_stage_vectors_bytes() -> usize {
    crate::tuning::get().two_stage_vectors_bytes / core_mat::simd::lanes::<f64>().max(2) * 4
}

/// Whether a matrix with so many columns takes the plain algorithm. Without SIMD all do, so that
/// firmware holds no other.
#[inline(always)]
fn is_plain(cols: usize) -> bool {
    !core_mat::simd::HAS_SIMD || cols <= crate::tuning::get().plain_order
}
