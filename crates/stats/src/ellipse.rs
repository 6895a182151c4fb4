//! The ellipse that holds a given share of a normal cloud of points in a plane.
//!
//! It is the set of points with one value of T², so its axes are the cloud's principal components,
//! and their half-lengths are the standard deviations times the root of that value.

use core::f64::consts::TAU;

use core_mat::{Mat, MatRef, Real};

use crate::error::check_columns;
use crate::numbers::tabulated;
use crate::{Error, Pca, TSquaredLimit};

/// The rim of the ellipse in which a new point like the rows of `x` falls with this `confidence`.
/// It has `steps` + 1 rows, of which the last is the first again.
///
/// ```
/// let x = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0], [0.0, 0.0]];
/// let rim = stats::ellipse(&x, 0.95, 4)?;
/// assert!(f64::abs(f64::hypot(rim[(1, 0)], rim[(1, 1)]) - 3.9094) < 1e-4);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// # Errors
/// Unless `x` has two columns and at least three rows; or as for [`Pca::t_squared_limit`].
pub fn ellipse<'a, T: Real>(
    x: impl Into<MatRef<'a, T>>,
    confidence: f64,
    steps: usize,
) -> Result<Mat<T>, Error> {
    let x = x.into();
    check_columns(2, x.ncols())?;
    let pca = Pca::options().keep(crate::Keep::Count(2)).fit(x)?;
    let radius = pca
        .t_squared_limit(TSquaredLimit::NewRow, confidence)?
        .sqrt();
    let scores = tabulated(steps.saturating_add(1), 2, |i, k| {
        let (sin, cos) = libm::sincos(TAU * (i % steps.max(1)) as f64 / steps.max(1) as f64);
        radius * pca.standard_deviation()[k] * T::from_f64([cos, sin][k])
    })?;
    pca.inverse_transform(&scores)
}
