//! Saving and loading an imputer. docs/imputation.md describes the fields.
//!
//! The file holds a map from each column to working units, and a model of rows in those units. Its
//! types are apart from those that fill rows, so that it does not change when they do.

mod blend;
mod linear;

use alloc::boxed::Box;

use core_mat::Real;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use self::blend::SavedBlend;
use self::linear::{Gaussian, LowRank};
use super::Imputer;
use super::columns::{Column, Columns, Standardize};
use super::imputer::Model;
use crate::format::{Format, Name, Version1, are_finite, invalid, require};
use crate::lists::{List, Saved, each};
use crate::numbers::{filled, listed};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Imputer")]
struct File {
    format: Name<Self>,
    version: Version1,
    centered: bool,
    scaled: bool,
    columns: List<SavedColumn>,
    modelled: List<usize>,
    model: SavedModel,
}

impl Format for File {
    const NAME: &'static str = "scree-imputer";
}

/// What the observed cells were like, and the map x ↦ (x·unit − shift)/scale.
#[derive(Serialize, Deserialize)]
struct SavedColumn {
    observed: u64,
    range: Option<(f64, f64)>,
    mean: f64,
    unit: f64,
    shift: f64,
    scale: f64,
    working_mean: f64,
    working_deviation: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedModel {
    Means,
    LowRank(LowRank),
    Gaussian(Gaussian),
    Blend(Box<SavedBlend>),
}

impl Serialize for Imputer {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        File::of(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Imputer {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        File::deserialize(from)?.load()
    }
}

impl File {
    fn of(Imputer { columns, model }: &Imputer) -> Saved<Self> {
        Ok(Self {
            format: Name::NEW,
            version: Version1,
            centered: columns.standardize.center,
            scaled: columns.standardize.scale,
            columns: each(columns.all.iter(), |column| Ok(SavedColumn::of(column)))?,
            modelled: each(columns.modelled.iter().copied(), Ok)?,
            model: match model {
                Model::Means => SavedModel::Means,
                Model::LowRank(components) => SavedModel::LowRank(LowRank::of(components)?),
                Model::Gaussian(normal) => SavedModel::Gaussian(Gaussian::of(normal)?),
                Model::Blend(blend) => SavedModel::Blend(Box::new(SavedBlend::of(blend)?)),
            },
        })
    }

    fn load<E: de::Error>(self) -> Result<Imputer, E> {
        self.columns.iter().try_for_each(SavedColumn::check)?;
        let all = listed(self.columns.iter().map(SavedColumn::load)).map_err(invalid)?;
        let (modelled, p) = (&self.modelled, self.modelled.len());
        let mut seen = filled(false, all.len()).map_err(invalid)?;
        require(
            are_distinct(modelled.iter().copied(), &mut seen),
            "`modelled` must name columns, each once",
        )?;
        require(
            p > 0 || matches!(self.model, SavedModel::Means),
            "a `model` needs `modelled` columns",
        )?;
        let model = match self.model {
            SavedModel::Means => Model::Means,
            SavedModel::LowRank(model) => Model::LowRank(model.load(p)?),
            SavedModel::Gaussian(model) => Model::Gaussian(model.load(p)?),
            SavedModel::Blend(model) => Model::Blend(Box::new(model.load(p)?)),
        };
        let (center, scale) = (self.centered, self.scaled);
        let unscaled = modelled.first().filter(|_| !scale);
        let columns = Columns {
            common_unit: unscaled.map_or(1.0, |&j| all[j].unit),
            all,
            modelled: self.modelled.0,
            standardize: Standardize { center, scale },
        };
        Ok(Imputer { columns, model })
    }
}

/// The range of a column of which none is known.
const ANY: (f64, f64) = (f64::MIN, f64::MAX);

impl SavedColumn {
    fn of(column: &Column) -> Self {
        Self {
            observed: column.count as u64,
            range: Some((column.low, column.high)).filter(|&range| range != ANY),
            mean: column.mean,
            unit: column.unit,
            shift: column.shift,
            scale: column.scale,
            working_mean: column.working_mean,
            working_deviation: column.spread,
        }
    }

    fn load(&self) -> Column {
        let (low, high) = self.range.unwrap_or(ANY);
        Column {
            count: usize::try_from(self.observed).unwrap_or(usize::MAX),
            low,
            high,
            mean: self.mean,
            working_mean: self.working_mean,
            spread: self.working_deviation,
            unit: self.unit,
            shift: self.shift,
            scale: self.scale,
        }
    }

    fn check<E: de::Error>(&self) -> Result<(), E> {
        let c = self.load();
        let (to, from) = ([c.unit, c.shift, c.scale], [c.low, c.high, c.mean]);
        require(
            are_finite(&to, 3)
                && are_finite(&from, 3)
                && are_finite(&[c.working_mean, c.spread], 2),
            "the numbers of `columns` must be finite",
        )?;
        require(
            c.unit > 0.0 && (c.unit.binade() == c.unit || c.unit < f64::MIN_POSITIVE),
            "the `unit` of a column must be a power of two",
        )?;
        require(
            c.scale > 0.0 && c.spread >= 0.0,
            "the `scale` of a column must be positive, and its `working_deviation` not negative",
        )?;
        require(
            (c.low..=c.high).contains(&c.mean),
            "the `mean` of a column must lie in its `range`",
        )?;
        // Subnormal numbers have few digits, and a column far below a common unit has none.
        let (mean, mapped) = (c.mean * c.unit, c.working_mean * c.scale + c.shift);
        let size = mean.abs() + c.shift.abs() + c.spread * c.scale;
        require(
            (mean - mapped).abs() <= 1e-9 * size + f64::MIN_POSITIVE * c.unit.max(1.0),
            "the map of a column does not take its `mean` to its `working_mean`",
        )
    }
}

/// Whether each of the `places` is in `seen`, and is there once. They are marked in it.
fn are_distinct(mut places: impl Iterator<Item = usize>, seen: &mut [bool]) -> bool {
    places.all(|k| {
        seen.get_mut(k)
            .is_some_and(|seen| !core::mem::replace(seen, true))
    })
}
