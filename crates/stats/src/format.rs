//! What the saved models share, beyond the name and version that [`core_mat::format`] checks.

use alloc::vec::Vec;

pub(crate) use core_mat::format::{Format, Name, Version1, invalid, require};

/// Whether there are `len` numbers, all finite.
pub(crate) fn are_finite(values: &[f64], len: usize) -> bool {
    values.len() == len && values.iter().all(|x| x.is_finite())
}

/// Numbers are saved in `f64`, which holds either type exactly.
pub(crate) fn widened<T: core_mat::Real>(values: &[T]) -> Vec<f64> {
    values.iter().map(|x| x.to_f64()).collect()
}
