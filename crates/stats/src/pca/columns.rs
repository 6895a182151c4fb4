//! What a fit knows before it has any axes: how many rows there are, and how to treat each column.

use alloc::vec::Vec;

use core_mat::{ColumnMap, Real};

use super::{Divisor, PcaOptions};
use crate::Error;
use crate::numbers::{filled, finite, listed};

/// The rows behind a model, as they enter its formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sample {
    /// The rows that have any weight.
    pub rows: u64,
    /// The sum of their weights: the n of the formulas.
    pub weight: f64,
    pub center: bool,
    pub divisor: Divisor,
}

impl Sample {
    pub fn new(options: PcaOptions<'_>, rows: u64, weight: f64) -> Result<Self, Error> {
        let sample = Self {
            rows,
            weight,
            center: options.center,
            divisor: options.divisor,
        };
        sample.check().map(|()| sample)
    }

    pub fn check(self) -> Result<(), Error> {
        // Weights that were meant to add up to 2 may miss it by rounding.
        let least = match self.divisor {
            Divisor::NMinusOne => 2.0 - 1e-9,
            Divisor::N => f64::MIN_POSITIVE,
        };
        match self.rows {
            rows @ ..2 => Err(Error::TooFewRows {
                rows: rows as usize,
            }),
            _ if (least..=f64::MAX).contains(&self.weight) => Ok(()),
            _ => Err(Error::TooLittleWeight { total: self.weight }),
        }
    }

    /// What sums of squares are divided by.
    pub fn denominator(self) -> f64 {
        self.weight - f64::from(self.divisor == Divisor::NMinusOne)
    }

    /// The most directions that the rows can span.
    pub fn free_rows(self) -> usize {
        usize::try_from(self.rows - u64::from(self.center)).unwrap_or(usize::MAX)
    }
}

/// How the data becomes a matrix Z for which ZᵀZ is the covariance or correlation matrix.
pub(super) struct Columns {
    pub by: ColumnMap<f64>,
    /// Z is in this unit, which brings its longest column near 1.
    pub unit: f64,
    /// The length of each column of Z.
    pub deviations: Vec<f64>,
    /// The standard deviations of the data, if the model divides by them.
    pub scale: Option<Vec<f64>>,
}

impl Columns {
    /// The columns whose sums of squares, as `by` maps them, are `squares`.
    pub fn new(
        mut by: ColumnMap<f64>,
        squares: &[f64],
        denominator: f64,
        scale: bool,
    ) -> Result<Self, Error> {
        let root = Real::sqrt(denominator);
        let lengths = squares.iter().map(|x| Real::sqrt(x.max(0.0)));
        let in_data = |(length, before): (f64, &f64)| length / root / before;
        let mut deviations = listed(lengths.clone().zip(&by.before).map(in_data))?;
        if scale {
            if let Some(col) = lengths.clone().position(|length| length == 0.0) {
                return Err(Error::ConstantColumn { col });
            }
            by.after = listed(lengths.map(|length| 1.0 / length))?;
            return Ok(Self {
                by,
                unit: 1.0,
                deviations: filled(1.0, squares.len())?,
                scale: Some(deviations),
            });
        }
        let largest = finite(deviations.iter().copied().fold(0.0, Real::max))?;
        if largest == 0.0 {
            return Err(Error::NoVariance);
        }
        let unit = largest.binade();
        for (j, deviation) in deviations.iter_mut().enumerate() {
            *deviation /= unit;
            let factor = 1.0 / by.before[j] / unit / root;
            by.after[j] = if *deviation > 0.0 { factor } else { 0.0 };
        }
        Ok(Self {
            by,
            unit,
            deviations,
            scale: None,
        })
    }

    /// The sum of the squares of Z.
    pub fn total(&self) -> f64 {
        core_mat::kernels::dot(&self.deviations, &self.deviations)
    }

    /// The share of the first deviation under which a component need not be told from zero. The data's
    /// own rounding is that coarse, unless some columns are far smaller than the rest.
    pub fn resolution<T: Real>(&self) -> f64 {
        match self
            .deviations
            .iter()
            .all(|&length| length == 0.0 || length > 1.0 / 64.0)
        {
            true => T::EPSILON.to_f64(),
            false => f64::EPSILON,
        }
    }
}
