//! Fitting a regression: choosing the components, and then a least-squares problem in `f64`.

use alloc::vec::Vec;

use core_mat::Real;
use core_mat::compensated::Total;
use core_mat::kernels::norm;
use decomp::LeastSquares;

use super::line::{Line, Rule, centre};
use super::variables::Variables;
use super::{Pcr, PcrOptions, cross_validation, refitting};
use crate::numbers::{finite, matrix, position_of_largest, rounded, with_room};
use crate::{Error, Keep, Pca};

/// The response, less its mean.
struct Response {
    mean: f64,
    centred: Vec<f64>,
    length: f64,
}

pub(super) fn fit<T: Real>(
    options: PcrOptions<'_>,
    x: Variables<'_, T>,
    y: &[T],
) -> Result<Pcr<T>, Error> {
    let ((n, p), monitor) = (x.shape(), options.pca.monitor);
    let response = Response::new(y, n)?;
    let folds = options.folds.map(|folds| folds.of(n)).transpose()?;
    let precision = match options.precision {
        given if (0.0..T::EPSILON.to_f64()).contains(&given) => T::EPSILON.to_f64(),
        given => given,
    };
    let rule = Rule {
        options: LeastSquares::options().precision(precision),
        scale: options.pca.scale,
    };
    let mut pca = x.pca(options.pca)?;
    let rounding = Rounding::of(&pca, rule)?;

    // With every component that is real, the axes only turn the problem, and turning costs digits.
    // So it is then solved as it was given. That also settles the rank, if the PCA leaves a doubt.
    monitor.report("regression", 0, Some(1))?;
    let is_doubtful = |k: usize| {
        let deviation = pca.standard_deviation()[k].to_f64();
        pca.is_empty_component(k) || deviation <= rounding.along(&pca, k)
    };
    let whole = (pca.components() == p || (0..pca.components()).any(is_doubtful))
        .then(|| on_variables(rule, x, y))
        .transpose()?;
    let rank = whole.as_ref().map_or(usize::MAX, |line| line.rank);

    let mut errors = None;
    if let Some(folds) = folds {
        let counts = (pca.components(), rank);
        let found = match x {
            Variables::Sparse(x) if refitting::pays((n, p), counts.0) => {
                refitting::errors(options.pca, counts.0, x, &response.centred, folds)?
            }
            _ => cross_validation::errors(rule, counts, x, &response.centred, folds, monitor)?,
        };
        if options.chooses {
            let best = position_of_largest(found.iter().map(|error| -error));
            pca = pca.truncated(Keep::Count(best))?;
        }
        errors = Some(rounded(found.into_iter())?);
    }
    let (line, on_components) = match whole.filter(|line| line.rank <= pca.components()) {
        Some(line) => {
            let on_components = turned(&pca, &line)?;
            (line, on_components)
        }
        None => on_scores(&pca, x, &response, &rounding)?,
    };
    monitor.report("regression", 1, Some(1))?;
    let unexplained = line.residual / response.length;
    Ok(Pcr {
        pca,
        response_mean: T::from_f64(response.mean),
        intercept: finite(T::from_f64(line.intercept))?,
        coefficients: rounded(line.slopes.into_iter())?,
        component_coefficients: rounded(on_components.into_iter())?,
        rank: line.rank,
        r_squared: T::from_f64(f64::max(1.0 - unexplained * unexplained, 0.0)),
        cross_validation: errors,
    })
}

impl Response {
    fn new<T: Real>(y: &[T], rows: usize) -> Result<Self, Error> {
        crate::error::check_rows(rows, y.len())?;
        if let Some(row) = y.iter().position(|y| !y.is_finite()) {
            return Err(Error::ResponseNotFinite { row });
        }
        if rows < 2 {
            return Err(Error::TooFewRows { rows });
        }
        if y.iter().all(|&other| other == y[0]) {
            return Err(Error::ConstantResponse);
        }
        let mut centred: Vec<f64> = rounded(y.iter().map(|y| y.to_f64()))?;
        Ok(Self {
            mean: centre(&mut centred),
            length: finite(norm(&centred))?,
            centred,
        })
    }
}

/// For each variable, the cut-off of the rank times the size of its entries, after any scaling.
struct Rounding(Vec<f64>);

impl Rounding {
    fn of<T: Real>(pca: &Pca<T>, rule: Rule) -> Result<Self, Error> {
        let size = |j: usize| {
            let along = (pca.standard_deviation().iter().enumerate())
                .map(|(k, &deviation)| (pca.loadings()[(j, k)] * deviation).abs().to_f64());
            along.fold(0.0, f64::max) + pca.precise_mean(j).abs() / pca.scale_of(j).to_f64()
        };
        let cutoff = rule.options.cutoff_for::<f64>();
        Ok(Self(rounded((0..pca.ncols()).map(|j| cutoff * size(j)))?))
    }

    /// The deviation that rounding alone could give component `k`.
    fn along<T: Real>(&self, pca: &Pca<T>, k: usize) -> f64 {
        let terms = pca.loadings().col(k).iter().zip(&self.0);
        terms.map(|(v, rounding)| v.to_f64().abs() * rounding).sum()
    }
}

fn on_variables<T: Real>(rule: Rule, x: Variables<'_, T>, y: &[T]) -> Result<Line, Error> {
    if let Variables::Dense(x) = x {
        return rule.of_rows(x, y);
    }
    let mut rows = with_room(y.len())?;
    rows.extend(0..y.len());
    let y: Vec<f64> = rounded(y.iter().map(|y| y.to_f64()))?;
    rule.of_summary(&x.summary(&y, &rows)?)
}

/// The coefficients on the components that go with a line's slopes.
fn turned<T: Real>(pca: &Pca<T>, line: &Line) -> Result<Vec<f64>, Error> {
    let along = |k: usize| {
        let terms = pca.loadings().col(k).iter().zip(&line.slopes).enumerate();
        match k >= line.rank && pca.is_empty_component(k) {
            true => 0.0,
            false => Total::of(terms.map(|(j, (v, b))| v.to_f64() * b * pca.scale_of(j).to_f64())),
        }
    };
    rounded((0..pca.components()).map(along))
}

/// The regression on the scores, and their coefficients.
fn on_scores<T: Real>(
    pca: &Pca<T>,
    x: Variables<'_, T>,
    response: &Response,
    rounding: &Rounding,
) -> Result<(Line, Vec<f64>), Error> {
    let ((n, p), scores) = (x.shape(), x.scores(pca)?);
    let mut design = matrix(n, pca.components())?;
    let mut lengths: Vec<f64> = matrix(pca.components(), 1)?.into_vec();
    for (k, length) in lengths.iter_mut().enumerate() {
        let pairs = design.col_mut(k).iter_mut().zip(scores.col(k));
        pairs.for_each(|(to, score)| *to = score.to_f64());
        *length = norm(design.col(k));
        if *length <= Real::sqrt(n as f64) * rounding.along(pca, k) {
            *length = f64::INFINITY;
        }
        design
            .col_mut(k)
            .iter_mut()
            .for_each(|score| *score /= *length);
    }
    drop(scores);
    // True scores are orthogonal. One that is mostly a copy of others comes from an axis that is noise.
    let found = LeastSquares::options()
        .cutoff(0.25)
        .compute(&design, &response.centred)?;
    let on_components: Vec<f64> = rounded(found.x.col(0).iter().zip(&lengths).map(|(x, d)| x / d))?;

    let mut slopes = matrix(p, 1)?.into_vec();
    for (k, coefficient) in on_components.iter().enumerate() {
        for (j, v) in pca.loadings().col(k).iter().enumerate() {
            slopes[j] += coefficient * v.to_f64() / pca.scale_of(j).to_f64();
        }
    }
    let at_mean = (slopes.iter().enumerate()).map(|(j, b): (_, &f64)| b * pca.precise_mean(j));
    let line = Line {
        intercept: response.mean - Total::of(at_mean),
        slopes,
        rank: found.rank,
        residual: found.residual.norm_frobenius(),
    };
    Ok((line, on_components))
}
