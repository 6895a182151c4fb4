//! Fitting a regression: choosing the components, and then a least-squares problem in `f64`.

use alloc::{vec, vec::Vec};

use core_mat::kernels::norm;
use core_mat::{MatRef, Real};
use decomp::internal::matrix;
use decomp::least_squares;

use super::{Pcr, PcrOptions, cross_validation};
use crate::numbers::{Total, finite, position_of_largest, rounded};
use crate::{Error, Keep, Pca};

/// A solution, in the original units.
struct Line {
    intercept: f64,
    coefficients: Vec<f64>,
    rank: usize,
    /// The length of the vector of residuals.
    residual: f64,
}

/// The response, less its mean.
struct Response {
    mean: f64,
    centred: Vec<f64>,
    length: f64,
}

pub(super) fn fit<T: Real>(
    options: PcrOptions<'_>,
    x: MatRef<'_, T>,
    y: &[T],
) -> Result<Pcr<T>, Error> {
    let response = Response::new(y, x.nrows())?;
    let folds = options.folds.map(|folds| folds.of(x.nrows())).transpose()?;
    let mut pca = options.pca.fit(x)?;
    let mut errors = None;
    if let Some(folds) = folds {
        let found =
            cross_validation::errors(&pca, x, &response.centred, folds, options.pca.monitor)?;
        let best = position_of_largest(found.iter().map(|error| -error));
        pca = pca.truncated(Keep::Count(best))?;
        errors = Some(rounded(found.into_iter())?);
    }
    options.pca.monitor.report("regression", 0, Some(1))?;
    let (line, on_components) = match on_variables(&pca, x, y)? {
        Some(line) => {
            let on_components = turned(&pca, &line.coefficients);
            (line, on_components)
        }
        None => on_scores(&pca, x, &response)?,
    };
    options.pca.monitor.report("regression", 1, Some(1))?;
    let unexplained = line.residual / response.length;
    Ok(Pcr {
        pca,
        response_mean: T::from_f64(response.mean),
        intercept: finite(T::from_f64(line.intercept))?,
        coefficients: rounded(line.coefficients.into_iter())?,
        component_coefficients: rounded(on_components.into_iter())?,
        rank: line.rank,
        r_squared: T::from_f64(f64::max(1.0 - unexplained * unexplained, 0.0)),
        cross_validation: errors,
    })
}

impl Response {
    fn new<T: Real>(y: &[T], rows: usize) -> Result<Self, Error> {
        if y.len() != rows {
            return Err(Error::WrongRows {
                expected: rows,
                given: y.len(),
            });
        }
        if let Some(row) = y.iter().position(|y| !y.is_finite()) {
            return Err(Error::ResponseNotFinite { row });
        }
        if rows < 2 {
            return Err(Error::TooFewRows { rows });
        }
        if y.iter().all(|&other| other == y[0]) {
            return Err(Error::ConstantResponse);
        }
        let offset = |from: f64| Total::of(y.iter().map(|y| (y.to_f64() - from) / rows as f64));
        let shift = offset(0.0);
        let remainder = offset(shift);
        let centred = Vec::from_iter(y.iter().map(|y| y.to_f64() - shift - remainder));
        Ok(Self {
            mean: shift + remainder,
            length: finite(norm(&centred))?,
            centred,
        })
    }
}

fn column(values: &[f64]) -> MatRef<'_, f64> {
    MatRef::from_col_major(values, values.len(), 1)
}

/// With every component kept, the axes only turn the problem, and turning costs digits when it is
/// ill conditioned. So it is solved as it was given, if the variables are independent.
fn on_variables<T: Real>(pca: &Pca<T>, x: MatRef<'_, T>, y: &[T]) -> Result<Option<Line>, Error> {
    let (n, p) = x.shape();
    // In `f64`, the rounding errors of `f32` data would pass for independence.
    let coarse = size_of::<T>() == 4;
    if pca.components() < p || (coarse && (0..p).any(|k| pca.is_empty_component(k))) {
        return Ok(None);
    }
    let mut design = matrix(n, p + 1)?;
    design.col_mut(0).fill(1.0);
    for i in 0..n {
        (0..p).for_each(|j| design[(i, j + 1)] = x[(i, j)].to_f64());
    }
    let y = Vec::from_iter(y.iter().map(|y| y.to_f64()));
    let found = least_squares(&design, column(&y))?;
    Ok((found.rank > p).then(|| Line {
        intercept: found.x[(0, 0)],
        coefficients: found.x.col(0)[1..].to_vec(),
        rank: p,
        residual: found.residual.norm_frobenius(),
    }))
}

/// The coefficients on the components that go with these on the variables.
fn turned<T: Real>(pca: &Pca<T>, coefficients: &[f64]) -> Vec<f64> {
    let along = |k: usize| {
        let terms = pca.loadings().col(k).iter().zip(coefficients).enumerate();
        Total::of(terms.map(|(j, (v, b))| v.to_f64() * b * pca.scale_of(j).to_f64()))
    };
    (0..pca.components()).map(along).collect()
}

/// The regression on the scores, and their coefficients.
fn on_scores<T: Real>(
    pca: &Pca<T>,
    x: MatRef<'_, T>,
    response: &Response,
) -> Result<(Line, Vec<f64>), Error> {
    let used = Vec::from_iter((0..pca.components()).filter(|&k| !pca.is_empty_component(k)));
    let deviation = |k: usize| pca.standard_deviation()[k].to_f64();
    let (scores, mut design) = (pca.transform(x)?, matrix(x.nrows(), used.len())?);
    for (j, &k) in used.iter().enumerate() {
        let pairs = design.col_mut(j).iter_mut().zip(scores.col(k));
        pairs.for_each(|(to, score)| *to = score.to_f64() / deviation(k));
    }
    drop(scores);
    let found = least_squares(&design, column(&response.centred))?;

    let (mut on_components, mut coefficients) = (vec![0.0; pca.components()], vec![0.0; x.ncols()]);
    for (&k, whitened) in used.iter().zip(found.x.col(0)) {
        on_components[k] = whitened / deviation(k);
        for (j, v) in pca.loadings().col(k).iter().enumerate() {
            coefficients[j] += on_components[k] * v.to_f64() / pca.scale_of(j).to_f64();
        }
    }
    let at_mean = coefficients
        .iter()
        .enumerate()
        .map(|(j, b)| b * pca.precise_mean(j));
    let line = Line {
        intercept: response.mean - Total::of(at_mean),
        coefficients,
        rank: found.rank,
        residual: found.residual.norm_frobenius(),
    };
    Ok((line, on_components))
}
