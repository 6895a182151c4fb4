//! Saving and loading a latent semantic analysis. docs/text.md describes the fields.

use alloc::borrow::Cow;

use core_mat::Real;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::{Lsa, points};
use crate::format::{Format, Name, Version1, invalid, require};
use crate::lists::{List, Saved, columns, each, from_columns, list, vector};
use crate::text::{TfIdf, Vocabulary};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lsa")]
struct Model<'a> {
    format: Name<Self>,
    version: Version1,
    terms: List<Cow<'a, str>>,
    weights: Option<Weights>,
    singular_values: List<f64>,
    energy_ratio: List<f64>,
    /// The columns of V, and those of U·Σ.
    axes: List<List<f64>>,
    documents: List<List<f64>>,
}

#[derive(Serialize, Deserialize)]
struct Weights {
    sublinear: bool,
    idf: List<f64>,
}

impl Format for Model<'_> {
    const NAME: &'static str = "scree-lsa";
}

impl<T: Real> Serialize for Lsa<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Model::of(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Lsa<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Model::deserialize(from)?.load()
    }
}

/// How far rounding, in either type, can take a length or a sum past its bound.
const SLACK: f64 = 1.0 + 1e-2;

impl<'a> Model<'a> {
    fn of<T: Real>(lsa: &'a Lsa<T>) -> Saved<Self> {
        let weights = lsa.weights.as_ref().map(|weights| {
            let sublinear = weights.sublinear;
            list(weights.idf()).map(|idf| Weights { sublinear, idf })
        });
        Ok(Self {
            format: Name::NEW,
            version: Version1,
            terms: each(lsa.vocabulary.terms(), |term| Ok(term.into()))?,
            weights: weights.transpose()?,
            singular_values: list(lsa.singular_values())?,
            energy_ratio: list(lsa.energy_ratio())?,
            axes: columns(lsa.axes())?,
            documents: columns(lsa.documents())?,
        })
    }

    fn load<T: Real, E: de::Error>(self) -> Result<Lsa<T>, E> {
        let (p, k) = (self.terms.len(), self.singular_values.len());
        let n = self.documents.first().map_or(0, |list| list.len());
        require(
            (1..=n.min(p)).contains(&k),
            "there must be a component, and no more of them than documents or terms",
        )?;
        let singular_values = vector("singular_values", &self.singular_values, k)?;
        let energy_ratio = vector("energy_ratio", &self.energy_ratio, k)?;
        let v = from_columns("axes", &self.axes, (p, k))?;
        let u_sigma = from_columns("documents", &self.documents, (n, k))?;
        self.check_sizes()?;
        let (documents, terms) = points(u_sigma, v, &singular_values).map_err(invalid)?;
        Ok(Lsa {
            vocabulary: Vocabulary::from_terms(self.terms.iter()).map_err(invalid)?,
            weights: self.weights.map(|weights| weights.load(p)).transpose()?,
            singular_values,
            energy_ratio,
            documents,
            terms,
        })
    }

    /// Lengths are bounded only from above, since a fit clears the rows that its components miss.
    fn check_sizes<E: de::Error>(&self) -> Result<(), E> {
        let descends = |x: &[f64]| x.is_sorted_by(|a, b| a >= b) && x.iter().all(|&x| x >= 0.0);
        let (s, norm) = (&self.singular_values, core_mat::kernels::norm);
        require(
            descends(s) && s[0] > 0.0,
            "`singular_values` must descend from a positive number, and not be negative",
        )?;
        require(
            descends(&self.energy_ratio) && self.energy_ratio.iter().sum::<f64>() <= SLACK,
            "`energy_ratio` must descend, not be negative, and add up to 1 at most",
        )?;
        require(
            self.axes.iter().all(|axis| norm(axis) <= SLACK),
            "one of `axes` is longer than 1",
        )?;
        // A subnormal number can be rounded up to twice its size.
        let floor = f64::from(f32::MIN_POSITIVE);
        require(
            (self.documents.iter().zip(s.iter())).all(|(x, s)| norm(x) / SLACK <= s + floor),
            "a list of `documents` is longer than its singular value",
        )
    }
}

impl Weights {
    fn load<T: Real, E: de::Error>(self, terms: usize) -> Result<TfIdf<T>, E> {
        let (idf, sublinear) = (vector("idf", &self.idf, terms)?, self.sublinear);
        // It is 1 plus the logarithm of a ratio of counts of documents.
        let is_possible = |x: &f64| (1.0..=50.0).contains(x);
        require(
            self.idf.iter().all(is_possible),
            "an `idf` is not from 1 to 50",
        )?;
        Ok(TfIdf { idf, sublinear })
    }
}
