//! What each column's observed cells say, and the map to working units that follows from it.
//!
//! A column is first multiplied by a power of two, so that no sum or square overflows.

use alloc::vec::Vec;

use core_mat::{Mat, Real, threads};

use super::Result;
use super::memory::{list, repeated, zeros};
use crate::Pca;
use crate::numbers::{Centre, fold};

/// Whether to centre and to scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Standardize {
    pub center: bool,
    pub scale: bool,
}

/// One column. Its working value is (x·unit − shift)/scale.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Column {
    /// The number of observed cells.
    pub count: usize,
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    /// The mean and the standard deviation, in working units.
    pub working_mean: f64,
    pub spread: f64,
    pub unit: f64,
    pub shift: f64,
    pub scale: f64,
}

impl Column {
    /// The column with its own power of two, centred but not scaled.
    fn of<T: Real>(column: &[T]) -> Result<Self> {
        // Without the gaps, no sum depends on where they lie. No branch asks, as none could predict.
        let (mut cells, mut count) = (zeros(column.len())?, 0);
        for x in column {
            cells[count] = x.to_f64();
            count += usize::from(!x.to_f64().is_nan());
        }
        let cells = &cells[..count];
        let lesser = |a: f64, b: f64| if b < a { b } else { a };
        let low = fold(cells, f64::INFINITY, |x| x, lesser);
        let high = -fold(cells, f64::INFINITY, |x| -x, lesser);
        let unit = 1.0 / low.abs().max(high.abs()).binade();
        let entry = |x: f64| (1.0, x * unit);
        let centre = Centre::of(cells, entry, count as f64, low * unit);
        let variance = centre.squares(cells, entry) / (count.max(2) - 1) as f64;
        Ok(Self {
            count,
            low,
            high,
            mean: centre.shift / unit,
            working_mean: centre.remainder,
            spread: Real::sqrt(variance.max(0.0)),
            unit,
            shift: centre.shift,
            scale: 1.0,
        })
    }

    /// A column of which only the mean and the scale are known.
    fn known(mean: f64, scale: f64) -> Self {
        Self {
            low: f64::MIN,
            high: f64::MAX,
            mean,
            spread: 1.0,
            unit: 1.0,
            shift: mean,
            scale,
            ..Self::default()
        }
    }

    /// The sum of the observed cells, in working units.
    pub fn sum(self) -> f64 {
        self.count as f64 * self.working_mean
    }

    /// The sum of their squares.
    pub fn squares(self) -> f64 {
        (self.count - 1) as f64 * self.spread * self.spread + self.sum() * self.working_mean
    }

    /// One working unit, in the original units.
    pub fn working_unit(self) -> f64 {
        self.scale / self.unit
    }

    #[inline]
    pub fn to_working(self, x: f64) -> f64 {
        (x * self.unit - self.shift) / self.scale
    }

    #[inline]
    pub fn to_original(self, z: f64) -> f64 {
        (z * self.scale + self.shift) / self.unit
    }
}

/// All the columns of a table.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Columns {
    pub all: Vec<Column>,
    /// The columns that a model sees, the best observed first. Centring leaves nothing of a
    /// constant one.
    pub modelled: Vec<usize>,
    pub standardize: Standardize,
    /// Without scaling, the one power of two that multiplies every column. Otherwise 1.
    pub common_unit: f64,
}

impl Columns {
    pub fn of<T: Real>(x: &Mat<T>, standardize: Standardize) -> Result<Self> {
        let (n, p) = x.shape();
        let mut all = repeated(Column::default(), p)?;
        let work = threads::work([n, p, 4 * threads::PASS]);
        threads::try_for_each(work, all.iter_mut().enumerate(), |(j, column)| {
            Column::of(x.col(j)).map(|found| *column = found)
        })?;
        let is_modelled = |c: &Column| c.count > 0 && (c.low < c.high || !standardize.center);
        let mut modelled = list((0..p).filter(|&j| is_modelled(&all[j])))?;
        modelled.sort_unstable_by_key(|&j| (n - all[j].count, j));
        let units = modelled.iter().map(|&j| all[j].unit);
        let common_unit = units.reduce(f64::min).filter(|_| !standardize.scale);
        for &j in &modelled {
            let column = &mut all[j];
            if !standardize.center {
                column.working_mean += core::mem::take(&mut column.shift);
            }
            if let Some(unit) = common_unit {
                let ratio = unit / core::mem::replace(&mut column.unit, unit);
                column.shift *= ratio;
                column.working_mean *= ratio;
                column.spread *= ratio;
            } else if column.spread > 0.0 {
                column.scale = core::mem::replace(&mut column.spread, 1.0);
                column.working_mean /= column.scale;
            }
        }
        Ok(Self {
            all,
            modelled,
            standardize,
            common_unit: common_unit.unwrap_or(1.0),
        })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            all: list(self.all.iter().copied())?,
            modelled: list(self.modelled.iter().copied())?,
            ..*self
        })
    }

    /// The columns as `pca` standardizes them.
    pub fn of_pca<T: Real>(pca: &Pca<T>) -> Result<Self> {
        let column = |j| Column::known(pca.precise_mean(j), pca.scale_of(j).to_f64());
        Ok(Self {
            all: list((0..pca.ncols()).map(column))?,
            modelled: list(0..pca.ncols())?,
            standardize: Standardize {
                center: true,
                scale: pca.scale().is_some(),
            },
            common_unit: 1.0,
        })
    }

    /// The columns that a model sees.
    pub fn iter(&self) -> impl Iterator<Item = &Column> + Clone {
        self.modelled.iter().map(|&j| &self.all[j])
    }

    /// For each modelled column, the size against which a change in a fill is judged: its standard
    /// deviation, unless rounding in much larger entries would swamp that.
    pub fn yardsticks(&self) -> Result<Vec<f64>> {
        let ends = |c: &Column| c.to_working(c.low).abs().max(c.to_working(c.high).abs());
        let floor = 1e-3 * self.iter().map(ends).fold(f64::TINY, f64::max);
        list(self.iter().map(|c| c.spread.max(floor)))
    }
}
