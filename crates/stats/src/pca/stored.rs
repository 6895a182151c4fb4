//! Saving and loading models and accumulators. docs/statistics.md describes the fields.
//!
//! No field states a size: every size is the length of a list that was read, so a file cannot ask
//! for much more memory than it takes itself.

use alloc::vec::Vec;

use core_mat::compensated::split;
use core_mat::kernels::{multiply_add_lower, norm};
use core_mat::{Mat, Real};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::columns::Sample;
use super::model::Parts;
use super::summary::Summary;
use super::{Accumulator, Divisor, Pca};
use crate::format::{Format, Name, Version1, are_finite, invalid, require, widened};
use crate::numbers::{converted, matrix, rounded};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Pca")]
struct Model {
    format: Name<Self>,
    version: Version1,
    precision: Precision,
    rows: u64,
    weight: f64,
    #[serde(with = "StoredDivisor")]
    divisor: Divisor,
    centered: bool,
    whitened: bool,
    mean: Vec<f64>,
    mean_remainder: Vec<f64>,
    scale: Option<Vec<f64>>,
    column_deviations: Vec<f64>,
    deviations: Vec<f64>,
    complete: bool,
    noise: f64,
    axes: Vec<Vec<f64>>,
}

impl Format for Model {
    const NAME: &'static str = "scree-pca";
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Precision {
    F32,
    F64,
}

/// [`Divisor`], apart from it so that the file does not change if that does.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Divisor", rename = "StoredDivisor")]
enum StoredDivisor {
    #[serde(rename = "n-1")]
    NMinusOne,
    #[serde(rename = "n")]
    N,
}

impl<T: Real> Serialize for Pca<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let parts = &self.parts;
        let axis = |k| widened(parts.loadings.col(k));
        let model = Model {
            format: Name::NEW,
            version: Version1,
            precision: match parts.epsilon > f64::EPSILON {
                true => Precision::F32,
                false => Precision::F64,
            },
            rows: parts.sample.rows,
            weight: parts.sample.weight,
            divisor: parts.sample.divisor,
            centered: parts.sample.center,
            whitened: parts.whiten,
            mean: widened(&parts.mean),
            mean_remainder: widened(&parts.mean_remainder),
            scale: parts.scale.as_deref().map(widened),
            column_deviations: parts.column_deviations.clone(),
            deviations: parts.deviations.clone(),
            complete: parts.complete,
            noise: parts.noise,
            axes: (0..self.components()).map(axis).collect(),
        };
        model.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Pca<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Model::deserialize(from)?.into_pca()
    }
}

impl Model {
    fn into_pca<T: Real, E: de::Error>(self) -> Result<Pca<T>, E> {
        let epsilon = match self.precision {
            Precision::F32 => f32::EPSILON.into(),
            Precision::F64 => f64::EPSILON,
        };
        let sample = Sample {
            rows: self.rows,
            weight: self.weight,
            center: self.centered,
            divisor: self.divisor,
        };
        sample.check().map_err(invalid)?;
        self.check_columns()?;
        self.check_deviations(sample, epsilon)?;
        let loadings = self.loadings(epsilon)?;
        let means = self.mean.iter().zip(&self.mean_remainder);
        let (mean, mean_remainder) = means
            .map(|(&mean, &rest)| narrowed::<T>(mean, rest))
            .unzip();
        let scale = self.scale.map(|scale| rounded(scale.into_iter()));
        let parts = Parts {
            sample,
            whiten: self.whitened,
            epsilon: T::EPSILON.to_f64().max(epsilon),
            mean,
            mean_remainder,
            scale: scale.transpose().map_err(invalid)?,
            column_deviations: self.column_deviations,
            deviations: self.deviations,
            complete: self.complete,
            noise: self.noise,
            loadings: converted(loadings.view()).map_err(invalid)?,
        };
        Pca::from_parts(parts).map_err(invalid)
    }

    fn check_columns<E: de::Error>(&self) -> Result<(), E> {
        let p = self.mean.len();
        check_mean(&self.mean, &self.mean_remainder, p)?;
        let positive = |scale: &Vec<f64>| are_finite(scale, p) && scale.iter().all(|&x| x > 0.0);
        require(
            self.scale.as_ref().is_none_or(positive),
            "`scale` must have a positive number for each column",
        )?;
        let columns = &self.column_deviations;
        require(
            are_finite(columns, p) && columns.iter().all(|&x| x >= 0.0) && norm(columns) > 0.0,
            "`column_deviations` must have a number for each column, none negative and not all 0",
        )
    }

    fn check_deviations<E: de::Error>(&self, sample: Sample, epsilon: f64) -> Result<(), E> {
        let (p, deviations) = (self.mean.len(), &self.deviations);
        let least = if self.complete {
            p.min(sample.free_rows())
        } else {
            1
        };
        require(
            (least.max(self.axes.len())..=p).contains(&deviations.len()),
            "the number of `deviations` does not go with the axes, the rows and the columns",
        )?;
        require(
            deviations.is_sorted_by(|a, b| a >= b) && deviations.iter().all(|&x| x >= 0.0),
            "`deviations` must descend, and not be negative",
        )?;
        let total = norm(&self.column_deviations);
        let held = norm(deviations) / total;
        // Subnormal numbers have fewer digits than their type.
        let slack = 4.0 * Real::sqrt(p as f64) * (Real::sqrt(epsilon) + f64::from_bits(1) / total);
        require(
            held <= 1.0 + slack && (!self.complete || held >= 1.0 - slack),
            "the variances of the components do not add up to those of the columns",
        )?;
        require(
            (0.0..=f64::MAX).contains(&self.noise),
            "`noise` must be finite, and not negative",
        )
    }

    fn loadings<E: de::Error>(&self, epsilon: f64) -> Result<Mat<f64>, E> {
        let (p, k) = (self.mean.len(), self.axes.len());
        require(
            self.axes.iter().all(|axis| are_finite(axis, p)),
            "each of `axes` must have a finite number for each column",
        )?;
        let loadings = Mat::from_col_major(self.axes.concat(), p, k);
        let mut excess = matrix(k, k).map_err(invalid)?;
        multiply_add_lower(excess.view_mut(), 1.0, loadings.t(), loadings.view());
        (0..k).for_each(|j| excess[(j, j)] -= 1.0);
        let orthonormal = excess.norm_max() <= 4.0 * Real::sqrt(epsilon);
        require(orthonormal, "`axes` are not orthonormal").map(|()| loadings)
    }
}

/// A mean in two parts, in the type `T`. It is unchanged if it came from that type.
fn narrowed<T: Real>(mean: f64, remainder: f64) -> (T, T) {
    match T::from_f64(mean) {
        same if same.to_f64() == mean => (same, T::from_f64(remainder)),
        _ => split(mean, remainder),
    }
}

fn check_mean<E: de::Error>(mean: &[f64], remainder: &[f64], p: usize) -> Result<(), E> {
    require(
        are_finite(mean, p) && are_finite(remainder, p),
        "`mean` and `mean_remainder` must have a finite number for each column",
    )?;
    let small =
        |(mean, rest): (&f64, &f64)| rest.abs() <= f64::from(f32::EPSILON) * mean.abs() + 1e-44;
    require(
        mean.iter().zip(remainder).all(small),
        "`mean_remainder` is more than rounding error",
    )
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Accumulator")]
struct Rows {
    format: Name<Self>,
    version: Version1,
    rows: u64,
    weight: f64,
    mean: Vec<f64>,
    mean_remainder: Vec<f64>,
    /// The rows of R, each from the diagonal on.
    factor: Vec<Vec<f64>>,
}

impl Format for Rows {
    const NAME: &'static str = "scree-accumulator";
}

impl<T: Real> Serialize for Accumulator<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let summary = self.summary().map_err(ser::Error::custom)?;
        let (height, p) = summary.factor.shape();
        let mean = (0..p).map(|j| summary.mean.get(j).copied().unwrap_or_default());
        let (mean, mean_remainder) = mean.unzip();
        let row = |i| (i..p).map(|j| summary.factor[(i, j)]).collect();
        let rows = Rows {
            format: Name::NEW,
            version: Version1,
            rows: summary.rows,
            weight: summary.weight,
            mean,
            mean_remainder,
            factor: (0..height).map(row).collect(),
        };
        rows.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Accumulator<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Rows::deserialize(from)?
            .into_summary()
            .map(Self::from_summary)
    }
}

impl Rows {
    fn into_summary<E: de::Error>(self) -> Result<Summary, E> {
        let (height, p) = (self.factor.len(), self.mean.len());
        check_mean(&self.mean, &self.mean_remainder, p)?;
        require(
            (0.0..=f64::MAX).contains(&self.weight) && (self.weight > 0.0) == (self.rows > 0),
            "`weight` must be positive if there are rows, and otherwise 0",
        )?;
        require(
            (self.rows.min(p as u64)..=p as u64).contains(&(height as u64))
                && (self.rows > 0 || height == 0),
            "the height of `factor` does not go with the rows and the columns",
        )?;
        require(
            (self.factor.iter().enumerate()).all(|(i, row)| are_finite(row, p - i)),
            "each row of `factor` must have a finite number for each column from the diagonal on",
        )?;
        if self.rows == 0 {
            return Ok(Summary::empty(p));
        }
        let mut factor = matrix(height, p).map_err(invalid)?;
        for (i, row) in self.factor.iter().enumerate() {
            (i..p).zip(row).for_each(|(j, &x)| factor[(i, j)] = x);
        }
        require(
            can_come_from(&factor, self.rows, self.weight).map_err(invalid)?,
            "`factor` has a higher rank than that many `rows` can give",
        )?;
        Ok(Summary {
            rows: self.rows,
            weight: self.weight,
            mean: self.mean.into_iter().zip(self.mean_remainder).collect(),
            factor,
        })
    }
}

/// Whether this many centred rows can have this factor: they span one direction less. Rounding adds
/// others, but only of some ε beside each column's length, unless that is close to underflow.
fn can_come_from(factor: &Mat<f64>, rows: u64, weight: f64) -> Result<bool, decomp::Error> {
    if rows > factor.nrows() as u64 {
        return Ok(true);
    }
    let (mut scaled, least) = (factor.clone(), f64::TINY * Real::sqrt(weight.max(1.0)));
    for j in 0..scaled.ncols() {
        let largest = factor.cols(j..=j).norm_max();
        let unit = if largest > least {
            largest
        } else {
            f64::INFINITY
        };
        scaled.col_mut(j).iter_mut().for_each(|x| *x /= unit);
    }
    let values = decomp::singular_values(&scaled)?;
    Ok(values[rows as usize - 1] <= 1e-6 * values[0])
}
