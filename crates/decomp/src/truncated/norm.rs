//! The 2-norm, which is the first singular value.

use core_mat::Scalar;

use super::options::truncated_svd;
use crate::auto::svd::options::singular_values;
use crate::door::error::Error;

/// The 2-norm σ₁ of a dense matrix, a sparse one or any [`Operator`](core_mat::Operator).
///
/// ```
/// assert!((decomp::norm_2(&[[3.0, 0.0], [4.0, 0.0_f64]])? - 5.0).abs() < 1e-14);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`truncated_svd`].
#[doc(alias = "spectral_norm")]
pub fn norm_2<T: Scalar>(a: impl core_mat::Operator<T>) -> Result<T::Real, Error> {
    let side = a.shape().0.min(a.shape().1);
    let s = match a.storage() {
        core_mat::Storage::Dense(a) if side <= 128 => singular_values(a)?,
        _ => truncated_svd(a, side.min(1))?.s,
    };
    Ok(s.first().copied().unwrap_or(T::Real::ZERO))
}
