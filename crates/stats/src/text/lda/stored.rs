//! Saving and loading a topic model. docs/text.md describes the fields.

use alloc::borrow::Cow;

use core_mat::Real;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::dirichlet::total;
use super::{Lda, Priors};
use crate::format::{Format, Name, Version1, invalid, require};
use crate::lists::{List, Saved, columns, each, from_columns, list};
use crate::numbers::listed;
use crate::text::Vocabulary;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Lda")]
struct Model<'a> {
    format: Name<Self>,
    version: Version1,
    terms: List<Cow<'a, str>>,
    alpha: List<f64>,
    eta: f64,
    /// λ: a list for each topic.
    pseudo_counts: List<List<f64>>,
    /// A mixture for each document.
    documents: List<List<f64>>,
    perplexity: f64,
}

impl Format for Model<'_> {
    const NAME: &'static str = "scree-lda";
}

impl<T: Real> Serialize for Lda<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Model::of(self).map_err(ser::Error::custom)?.serialize(to)
    }
}

impl<'de, T: Real> Deserialize<'de> for Lda<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Model::deserialize(from)?.load()
    }
}

impl<'a> Model<'a> {
    fn of<T: Real>(lda: &'a Lda<T>) -> Saved<Self> {
        Ok(Self {
            format: Name::NEW,
            version: Version1,
            terms: each(lda.vocabulary.terms(), |term| Ok(term.into()))?,
            alpha: list(&lda.priors.alpha)?,
            eta: lda.priors.eta,
            pseudo_counts: columns(lda.pseudo_counts())?,
            documents: columns(lda.documents().t())?,
            perplexity: lda.perplexity,
        })
    }

    fn load<T: Real, E: de::Error>(self) -> Result<Lda<T>, E> {
        let (p, k, eta) = (self.terms.len(), self.alpha.len(), self.eta);
        require(p > 0 && k > 0, "there must be a term and a topic")?;
        let alpha = self.alpha.0;
        let priors = Priors { alpha, eta }.checked().map_err(invalid)?;
        let lambda = from_columns::<T, E>("pseudo_counts", &self.pseudo_counts, (p, k))?;
        let totals = listed((0..k).map(|topic| total(lambda.col(topic)))).map_err(invalid)?;
        require(
            lambda.iter().all(|x| x.to_f64() >= 0.999 * eta) && total(&totals).is_finite(),
            "`pseudo_counts` must be at least `eta`, and have a finite sum",
        )?;
        let documents = from_columns("documents", &self.documents, (k, self.documents.len()))?;
        let is_mixture =
            |x: &List<f64>| x.iter().all(|&x| x >= 0.0) && (total(x) - 1.0).abs() <= 1e-5;
        require(
            self.documents.iter().all(is_mixture),
            "each of `documents` must add up to 1, with no negative part",
        )?;
        require(
            (0.0..=f64::MAX).contains(&self.perplexity),
            "`perplexity` must be finite, and not negative",
        )?;
        Ok(Lda {
            vocabulary: Vocabulary::from_terms(self.terms.iter()).map_err(invalid)?,
            priors,
            lambda,
            totals,
            documents,
            perplexity: self.perplexity,
        })
    }
}
