//! The saved models in which a fill is linear in the rest of its row.

use core_mat::{MatRef, Real};
use serde::{Deserialize, Serialize, de};

use crate::format::{invalid, require};
use crate::impute::components::Components;
use crate::impute::memory::{self, product};
use crate::impute::normal::Normal;
use crate::lists::{List, Saved, columns, from_columns, list, vector};

/// With z = (row − mean)/scale, the fills are those that z ↦ V·diag(shares)·Vᵀ·z leaves unchanged.
#[derive(Serialize, Deserialize)]
pub(super) struct LowRank {
    mean: List<f64>,
    scale: List<f64>,
    shares: List<f64>,
    axes: List<List<f64>>,
}

impl LowRank {
    pub fn of(model: &Components) -> Saved<Self> {
        Ok(Self {
            mean: list(&model.mean)?,
            scale: list(&model.scale)?,
            shares: list(&model.shares)?,
            axes: columns(model.axes.cols(..model.shares.len()))?,
        })
    }

    pub fn load<E: de::Error>(self, p: usize) -> Result<Components, E> {
        let k = self.shares.len();
        require(
            k <= p && self.shares.iter().all(|d| (0.0..=1.0).contains(d)),
            "`shares` must be from 0 to 1, and no more than the modelled columns",
        )?;
        require(
            self.scale.iter().all(|&x| x > 0.0),
            "`scale` must be positive",
        )?;
        let v = from_columns("axes", &self.axes, (p, k))?;
        let gram = product(v.t(), v.view()).map_err(invalid)?;
        require(
            is_identity(gram.view(), |_, _| 1e-6),
            "`axes` are not orthonormal",
        )?;
        Ok(Components {
            mean: vector("mean", &self.mean, p)?,
            scale: vector("scale", &self.scale, p)?,
            axes: v,
            shares: self.shares.0,
        })
    }
}

/// A normal distribution. Inverting its covariance again would change the last bits of the fills,
/// or far more if it is nearly singular, so the inverse is saved too.
#[derive(Serialize, Deserialize)]
pub(super) struct Gaussian {
    mean: List<f64>,
    covariance: List<List<f64>>,
    precision: List<List<f64>>,
}

impl Gaussian {
    pub fn of(normal: &Normal) -> Saved<Self> {
        Ok(Self {
            mean: list(&normal.mean)?,
            covariance: columns(normal.covariance.view())?,
            precision: columns(normal.precision.view())?,
        })
    }

    pub fn load<E: de::Error>(&self, p: usize) -> Result<Normal, E> {
        let normal = Normal {
            mean: vector("mean", &self.mean, p)?,
            covariance: from_columns("covariance", &self.covariance, (p, p))?,
            precision: from_columns("precision", &self.precision, (p, p))?,
        };
        let (sigma, inverse) = (normal.covariance.view(), normal.precision.view());
        let roots = |a: MatRef<'_, f64>| memory::list((0..p).map(|j| Real::sqrt(a[(j, j)])));
        let (s, t) = (
            roots(sigma).map_err(invalid)?,
            roots(inverse).map_err(invalid)?,
        );
        require(
            is_like_covariance(sigma, &s) && is_like_covariance(inverse, &t),
            "`covariance` and `precision` must be symmetric, with correlations from −1 to 1",
        )?;
        // Entry (i, j) of Σ·P is a sum of terms no larger than sᵢ·sₖ·tₖ·tⱼ, and has their rounding.
        let terms: f64 = s.iter().zip(&t).map(|(s, t)| s * t).sum();
        let one = product(sigma, inverse).map_err(invalid)?;
        require(
            is_identity(one.view(), |i, j| 1e-6 * terms * s[i] * t[j]),
            "`precision` is not the inverse of `covariance`",
        )?;
        Ok(normal)
    }
}

/// Whether `a`, whose diagonal has these square `roots`, is symmetric and has no entry too large.
fn is_like_covariance(a: MatRef<'_, f64>, roots: &[f64]) -> bool {
    let is_possible = |i: usize, j: usize| {
        let [below, above] = [a[(i, j)], a[(j, i)]].map(|x| x / roots[i] / roots[j]);
        below.abs() <= 1.0 + 1e-2 && (below - above).abs() <= 1e-2
    };
    (0..roots.len()).all(|j| (j..roots.len()).all(|i| is_possible(i, j)))
}

fn is_identity(a: MatRef<'_, f64>, tolerance: impl Fn(usize, usize) -> f64) -> bool {
    let is_near = |i, j| (a[(i, j)] - f64::from(i == j)).abs() <= tolerance(i, j);
    (0..a.ncols()).all(|j| (0..a.nrows()).all(|i| is_near(i, j)))
}
