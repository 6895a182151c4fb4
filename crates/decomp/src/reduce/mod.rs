//! Orthogonal reductions to the condensed forms: bidiagonal, tridiagonal and Hessenberg.
//!
//! Each has three variants. `plain.rs` is the textbook's. `fused.rs` makes one pass over the matrix
//! for each column. `to_band.rs` and `band/` are the two stages for a matrix out of cache, where
//! the Hessenberg reduction has `blocked.rs`. The fused bidiagonal and tridiagonal reductions hand
//! their last few dozen columns to `cached.rs`.

mod band;
pub(crate) mod bidiagonal;
mod cached;
pub(crate) mod hessenberg;
pub(crate) mod padded;
mod phases;
pub(crate) mod tridiagonal;

use core::ops::Range;

use core_mat::{MatRef, Scalar};

/// The bytes of matrix from which a reduction whose factors will be applied takes two stages.
#[inline]
fn two_stage_vectors_bytes<T: Scalar>() -> usize {
    let slowness = 8 / core_mat::simd::lanes::<f64>().clamp(2, 8);
    crate::tuning::get().two_stage_vectors_bytes * slowness * T::PARTS
}

/// Whether each column j is zero but for the rows `kept(j)`. The first entries settle that for a dense
/// matrix. One that is reduced already then costs O(n²), as in the benchmark's row for an identity.
fn is_zero_but_for<T: Scalar>(a: MatRef<'_, T>, kept: impl Fn(usize) -> Range<usize>) -> bool {
    let is_zero = |x: &[T]| {
        x.chunks(32)
            .all(|run| run.iter().fold(true, |all, &x| all & (x == T::ZERO)))
    };
    (0..a.ncols()).all(|j| {
        let (col, rows) = (a.col(j), kept(j));
        is_zero(&col[..rows.start]) && is_zero(&col[rows.end.min(col.len())..])
    })
}

/// Whether a matrix with so many columns takes the plain algorithm. Without SIMD all do, so that
/// firmware holds no other.
#[inline(always)]
fn is_plain(cols: usize) -> bool {
    !core_mat::simd::HAS_SIMD || cols <= crate::tuning::get().plain_order
}
