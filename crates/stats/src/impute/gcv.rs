//! Generalized cross-validation, which judges a rank without hiding any cell.
//!
//! The error on the observed cells is inflated by the degrees of freedom that the fit has used:
//!
//! ```text
//! GCV(k) = mean (x − fit)² · (N / (N − p − k·(n + p − k − 1)))²,    for N observed cells
//! ```

use core_mat::kernels::matrix_vector_add;
use core_mat::{Mat, MatRef, Real, precompiled};

use super::imputer::Model;
use super::memory::{list, zeros};
use super::{Imputer, Method, Result};

/// The generalized cross-validation criterion of [`Method::Regularized`] at this `rank` (Josse and
/// Husson), in the squared units of `x`. It is infinite if the fit leaves no degree of freedom.
/// Rank 0 is the error of the column means, with no inflation.
///
/// The columns with the largest units dominate it, so the held-out cells of
/// [`search`](super::ImputeOptions::search) are the safer guide.
///
/// ```
/// use stats::{Mat, impute::gcv};
///
/// let mut x = Mat::from_fn(20, 4, |i, j| (i * (j + 1) + (i * j) % 3) as f64);
/// x[(3, 1)] = f64::NAN;
/// assert!(gcv(&x, 1)? < 0.01 * gcv(&x, 0)?);
/// # Ok::<(), stats::impute::Error>(())
/// ```
///
/// # Errors
/// As for [`fit`](super::ImputeOptions::fit), and if the fit does not converge.
#[doc(alias = "estim_ncpPCA")]
pub fn gcv<'a, T: Real>(x: impl Into<MatRef<'a, T>>, rank: usize) -> Result<f64> {
    let x = x.into();
    precompiled!(criterion(x: MatRef<'a, T>, rank: usize) -> Result<f64>)
}

fn criterion<T: Real>(x: MatRef<'_, T>, rank: usize) -> Result<f64> {
    let result = Imputer::options()
        .method(Method::Regularized { rank })
        .fit(x)?;
    if !result.converged {
        return Err(decomp::Error::NoConvergence.into());
    }
    let squares = squared_error(&result.imputer, x, &result.filled)?;
    if !squares.is_finite() {
        return Err(decomp::Error::Overflow.into());
    }
    let (n, p, k) = (x.nrows() as f64, x.ncols() as f64, rank as f64);
    let observed = n * p - result.gaps as f64;
    let free = observed - p - k * (n + p - k - 1.0);
    Ok(match rank {
        0 => squares / observed.max(1.0),
        _ if free > 0.0 => squares * (observed / (free * free)),
        _ => f64::INFINITY,
    })
}

/// The sum of (x − fit)² over the observed cells.
fn squared_error<T: Real>(imputer: &Imputer, x: MatRef<'_, T>, filled: &Mat<T>) -> Result<f64> {
    let Imputer { columns, model } = imputer;
    let projection = match model {
        Model::LowRank(components) => Some((components, components.loadings()?)),
        _ => None,
    };
    let mut sum = 0.0;
    for i in 0..x.nrows() {
        let cells = || columns.iter().zip(&columns.modelled);
        let mut fit = list(columns.iter().map(|column| column.working_mean))?;
        if let Some((model, loadings)) = &projection {
            let row = cells().map(|(column, &j)| column.to_working(filled[(i, j)].to_f64()));
            let (z, mut scores) = (model.standardized(row)?, zeros(loadings.nrows())?);
            matrix_vector_add(
                &mut scores,
                1.0,
                model.axes.cols(..loadings.nrows()).t(),
                &z,
            );
            fit.copy_from_slice(&model.mean);
            matrix_vector_add(&mut fit, 1.0, loadings.t(), &scores);
        }
        let errors =
            (cells().zip(fit)).map(|((c, &j), fit)| x[(i, j)].to_f64() - c.to_original(fit));
        sum += errors.filter(|e| !e.is_nan()).map(|e| e * e).sum::<f64>();
    }
    Ok(sum)
}
