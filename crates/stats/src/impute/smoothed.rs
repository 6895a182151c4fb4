//! Two kinds of Gaussian EM whose shrinkage spares close relations between the columns.
//!
//! Sampling spreads eigenvalues apart. Shrinking towards I undoes that, but it also lifts the tiny
//! ones, which stand for those relations. The first kind, Ledoit and Wolf's quadratic-inverse
//! shrinkage, instead draws each eigenvalue towards those near it, and has no parameter. With
//! x = 1/λ, c = p/n and a bandwidth h,
//!
//! ```text
//! 1/dᵢ = xᵢ·|1 − c + c·mᵢ|²,    mᵢ = mean over j of xⱼ/(xⱼ − xᵢ − i·h·xⱼ)
//! ```
//!
//! The second adds to each column's variance the share c of what the other columns leave of it,
//! which is 1/Pⱼⱼ. It also takes the rows to follow Student's t: one with o observed cells, at
//! Mahalanobis distance d, has the weight (ν + o)/(ν + d²), so that outliers do not set the slopes.

use alloc::vec::Vec;

use core_mat::kernels::{add_scaled, dot, mirror_lower, multiply, multiply_add_lower, scale};
use core_mat::{Mat, Real};
use decomp::{SymmetricEigen, Triangle};

use super::Result;
use super::fit::Report;
use super::inverse::invert;
use super::memory::{list, matrix, product, tabulate, zeros};
use super::normal::Normal;
use super::table::Table;

/// The model only has to be a good member of a blend, so a rough fit will do.
const MOST_PASSES: usize = 20;
const TOLERANCE: f64 = 3e-3;

/// The least eigenvalue, in a table of unit variances.
const FLOOR: f64 = 1e-9;

/// ν.
const FREEDOM: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Spectral,
    Robust,
}

/// The model of the standardized `table` that is reached from `start`.
pub(super) fn smoothed(
    table: &mut Table,
    start: &Normal,
    kind: Kind,
    report: Report<'_>,
) -> Result<Normal> {
    let (n, p) = table.shape();
    let (mut normal, mut fills) = (start.try_clone()?, zeros(table.gap_count())?);
    let mut old_fills = zeros(fills.len())?;
    let ratio = p as f64 / n as f64;
    for pass in 0..MOST_PASSES {
        report(pass)?;
        core::mem::swap(&mut fills, &mut old_fills);
        let sums = normal.condition(table, &mut fills)?;
        let changes = fills
            .iter()
            .zip(&old_fills)
            .map(|(new, old)| (new - old).abs());
        if pass > 0 && changes.fold(0.0, f64::max) < TOLERANCE {
            break;
        }
        table.set_fills(&fills);
        let (mean, mut covariance) = weighted_moments(table, &normal, kind)?;
        let c = normal.conditional_covariance(sums)?;
        add_scaled(covariance.as_mut_slice(), 1.0 / n as f64, c.as_slice());

        let (covariance, precision) = match kind {
            Kind::Spectral => with_corrected_values(&covariance, ratio.min(0.9))?,
            Kind::Robust => {
                let added = |j| (ratio.min(0.5) / normal.precision[(j, j)]).max(FLOOR);
                (0..p).for_each(|j| covariance[(j, j)] += added(j));
                mirror_lower(covariance.view_mut());
                let precision = invert(&covariance)?;
                (covariance, precision)
            }
        };
        normal = Normal {
            mean,
            covariance,
            precision,
        };
    }
    Ok(normal)
}

/// Σ and P, with the eigenvectors of the lower triangle of `s` and its [`corrected`] eigenvalues.
fn with_corrected_values(s: &Mat<f64>, ratio: f64) -> Result<(Mat<f64>, Mat<f64>)> {
    let e = SymmetricEigen::options()
        .triangle(Triangle::Lower)
        .compute(s)?;
    let (values, p) = (corrected(&e.values, ratio)?, s.nrows());
    let with_values = |of: fn(f64) -> f64| {
        let half = tabulate(p, p, |i, k| e.vectors[(i, k)] * Real::sqrt(of(values[k])))?;
        product(half.view(), half.t())
    };
    Ok((with_values(|d| d)?, with_values(|d| 1.0 / d)?))
}

/// The eigenvalues d, with the same sum as the `values` of a sample whose c is `ratio`.
fn corrected(values: &[f64], ratio: f64) -> Result<Vec<f64>> {
    let (c, p) = (ratio, values.len() as f64);
    let h = libm::pow(c * c / p, 0.35);
    let x = list(values.iter().map(|value| 1.0 / value.max(FLOOR)))?;
    let mut d = list(x.iter().map(|xi| {
        let (mut real, mut imaginary) = (1.0 - c, 0.0);
        for xj in &x {
            let (apart, blur) = (xj - xi, h * xj);
            let size = c / p * xj / (apart * apart + blur * blur);
            (real, imaginary) = (real + size * apart, imaginary + size * blur);
        }
        1.0 / (xi * (real * real + imaginary * imaginary))
    }))?;
    let factor = values.iter().sum::<f64>() / d.iter().sum::<f64>();
    d.iter_mut().for_each(|d| *d = (*d * factor).max(FLOOR));
    Ok(d)
}

/// The mean of the filled table, and the lower triangle of its covariance.
fn weighted_moments(table: &Table, normal: &Normal, kind: Kind) -> Result<(Vec<f64>, Mat<f64>)> {
    let ((n, p), height) = (table.shape(), table.run_height().max(256));
    let (mut shift, mut covariance, mut total) = (zeros(p)?, matrix(p, p)?, 0.0);
    for top in (0..n).step_by(height) {
        let rows = height.min(n - top);
        let mut z = tabulate(p, rows, |j, i| table.rows[(j, top + i)] - normal.mean[j])?;
        let mut pulled = matrix(p, rows)?;
        if kind == Kind::Robust {
            multiply(pulled.view_mut(), normal.precision.view(), z.view());
        }
        for i in 0..rows {
            let observed = (p - table.gaps.of_row(top + i).len()) as f64;
            let weight = match kind {
                Kind::Spectral => 1.0,
                Kind::Robust => {
                    (FREEDOM + observed) / (FREEDOM + dot(z.col(i), pulled.col(i)).max(0.0))
                }
            };
            total += weight;
            add_scaled(&mut shift, weight, z.col(i));
            scale(z.col_mut(i), Real::sqrt(weight));
        }
        multiply_add_lower(covariance.view_mut(), 1.0, z.view(), z.t());
    }
    scale(&mut shift, 1.0 / total);
    scale(covariance.as_mut_slice(), 1.0 / total);
    for j in 0..p {
        add_scaled(&mut covariance.col_mut(j)[j..], -shift[j], &shift[j..]);
    }
    add_scaled(&mut shift, 1.0, &normal.mean);
    Ok((shift, covariance))
}
