//! Latent semantic analysis (Deerwester, Dumais, Furnas, Landauer and Harshman, 1990).
//!
//! The weighted counts X, not centred, are cut to rank k: X ≈ U·Σ·Vᵀ. Terms that keep the same
//! company then point the same way, so a query finds documents with which it shares no word.
//!
//! Documents lie at U·Σ = X·V and terms at V·Σ. New text x is *folded in* at x·V.

#[cfg(feature = "serde")]
mod stored;

use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use core_mat::kernels::{norm, scale};
use core_mat::{Mat, MatRef, Operator, Real, SparseMat, precompiled};
use decomp::{Monitor, Progress};

use super::counts::validate;
use super::islands::clear_missed;
use super::ranking::{Points, top_terms};
use super::{Counts, Error, Match, TfIdf, Vocabulary, twins};
use crate::numbers::{filled, listed, matrix};

/// What is decomposed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Weighting {
    /// [Tf-idf](TfIdf).
    #[default]
    TfIdf,
    /// Tf-idf with [sublinear](TfIdf::sublinear) counts.
    SublinearTfIdf,
    /// The counts as they are.
    Counts,
}

/// The settings of a latent semantic analysis, from [`Lsa::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LsaOptions<'a> {
    weighting: Weighting,
    monitor: Monitor<'a>,
}

impl<'a> LsaOptions<'a> {
    /// How the counts are weighted.
    pub fn weighting(self, weighting: Weighting) -> Self {
        Self { weighting, ..self }
    }

    /// Reports the progress of the truncated SVD to `callback`, which may cancel.
    pub fn progress(self, callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        let monitor = Monitor::new(callback);
        Self { monitor, ..self }
    }

    /// Fits a model with `k` components.
    ///
    /// # Errors
    /// If `k` is 0 or more than the documents or the terms, every count is zero, the SVD does not
    /// converge, memory runs out, or the callback cancels.
    pub fn fit<T: Real>(self, counts: &Counts<T>, k: usize) -> Result<Lsa<T>, Error> {
        let options = self;
        precompiled!(fit(options: LsaOptions<'a>, counts: &'a Counts<T>, k: usize) -> Result<Lsa<T>, Error>)
    }
}

/// Documents and terms as points in one space of few dimensions.
///
/// ```
/// use stats::text::{Counts, ENGLISH_STOP_WORDS, Lsa};
///
/// let documents = ["the wind and the rain", "rain and snow", "rain again", "bread and butter"];
/// let counts: Counts = Counts::options().stop_words(ENGLISH_STOP_WORDS).fit(&documents)?;
/// let lsa = Lsa::options().fit(&counts, 2)?;
/// assert_eq!(lsa.top_terms(0, 1)[0].0, "rain");
/// assert_eq!(lsa.search("Butter?", 1)?[0].index, 3);
/// # Ok::<(), stats::text::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "LSI")]
pub struct Lsa<T: Real = f64> {
    vocabulary: Vocabulary,
    weights: Option<TfIdf<T>>,
    singular_values: Vec<T>,
    energy_ratio: Vec<T>,
    /// The rows of U·Σ, and those of V.
    documents: Points<T>,
    terms: Points<T>,
}

impl Lsa {
    /// The default settings, to change before fitting.
    pub fn options<'a>() -> LsaOptions<'a> {
        LsaOptions {
            weighting: Weighting::default(),
            monitor: Monitor::default(),
        }
    }
}

impl<T: Real> Lsa<T> {
    /// The terms.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The k largest singular values of the weighted counts, in descending order.
    pub fn singular_values(&self) -> &[T] {
        &self.singular_values
    }

    /// Each component's σ² as a share of the sum of squares of *all* the weighted counts.
    pub fn energy_ratio(&self) -> &[T] {
        &self.energy_ratio
    }

    /// The coordinates of the fitted documents, U·Σ: one row for each.
    pub fn documents(&self) -> MatRef<'_, T> {
        self.documents.rows.view()
    }

    /// V: one row for each term and one orthonormal column for each component. The largest entry
    /// of each is positive.
    pub fn axes(&self) -> MatRef<'_, T> {
        self.terms.rows.view()
    }

    /// The coordinates of the terms, V·Σ: one row for each.
    pub fn term_coordinates(&self) -> Mat<T> {
        scaled_columns(self.terms.rows.clone(), &self.singular_values)
    }

    /// The `count` terms that weigh most in a component, whatever their sign, with their weights.
    /// Panics if the component is out of range.
    #[track_caller]
    pub fn top_terms(&self, component: usize, count: usize) -> Vec<(&str, T)> {
        top_terms(&self.vocabulary, self.axes().col(component), count)
    }

    /// Folds in new documents: their coordinates, one row for each. Unknown words are ignored.
    ///
    /// # Errors
    /// If the result does not fit in memory.
    pub fn transform(&self, documents: &[impl AsRef<str>]) -> Result<Mat<T>, Error> {
        self.transform_counts(&self.vocabulary.count(documents)?)
    }

    /// [`transform`](Self::transform) for documents that are already counted.
    ///
    /// # Errors
    /// Unless there is a column for each term, and every count is finite and not negative; or if
    /// the result overflows or does not fit in memory.
    pub fn transform_counts(&self, counts: &SparseMat<T>) -> Result<Mat<T>, Error> {
        let lsa = self;
        precompiled!(fold_in(lsa: &'a Lsa<T>, counts: &'a SparseMat<T>) -> Result<Mat<T>, Error>)
    }

    /// The `count` fitted documents that are most like `query`, best first; ties go to the earlier.
    /// Empty if the query has no term that the components take in.
    ///
    /// # Errors
    /// If the query's counts do not fit in memory.
    pub fn search(&self, query: &str, count: usize) -> Result<Vec<Match<T>>, Error> {
        let lsa = self;
        precompiled!(search(lsa: &'a Lsa<T>, query: &'a str, count: usize) -> Result<Vec<Match<T>>, Error>)
    }

    /// The `count` fitted documents that are most like document `i`, which is among them. Empty if
    /// it lies at the origin. Panics if it is out of range.
    #[track_caller]
    pub fn similar_documents(&self, i: usize, count: usize) -> Vec<Match<T>> {
        self.documents.like(i, count)
    }

    /// The `count` terms that are most like term `j`, which is among them. Empty if it lies at the
    /// origin. Panics if it is out of range.
    #[track_caller]
    pub fn similar_terms(&self, j: usize, count: usize) -> Vec<Match<T>> {
        self.terms.like(j, count)
    }

    fn weigh<'a>(&self, counts: &'a SparseMat<T>) -> Result<Cow<'a, SparseMat<T>>, Error> {
        weigh(self.weights.as_ref(), counts, self.vocabulary.len())
    }
}

fn fit<T: Real>(options: LsaOptions<'_>, counts: &Counts<T>, k: usize) -> Result<Lsa<T>, Error> {
    let (documents, terms) = counts.matrix().shape();
    check_components(k, documents.min(terms))?;
    let weights = match options.weighting {
        Weighting::Counts => None,
        other => Some(TfIdf::try_fit(counts)?.sublinear(other == Weighting::SublinearTfIdf)),
    };
    let x = weigh(weights.as_ref(), counts.matrix(), terms)?;
    let total = norm(x.values());
    if total == T::ZERO {
        return Err(Error::NoTerms);
    }
    // A small matrix is decomposed in one step, which reports nothing.
    options.monitor.report("weighting terms", 1, Some(1))?;
    let (mut u, s, mut v) = twins::leading(&x, k, options.monitor)?;
    clear_missed(&x, &mut u, &mut v)?;
    let (documents, terms) = points(scaled_columns(u, &s), v, &s)?;
    Ok(Lsa {
        vocabulary: counts.vocabulary().try_clone()?,
        weights,
        energy_ratio: listed(s.iter().map(|&s| (s / total) * (s / total)))?,
        documents,
        terms,
        singular_values: s,
    })
}

/// The documents and the terms, in units of σ₁.
fn points<T: Real>(u_sigma: Mat<T>, v: Mat<T>, s: &[T]) -> Result<(Points<T>, Points<T>), Error> {
    let first = s[0].max(T::MIN_POSITIVE);
    Ok((
        Points::new(u_sigma, filled(T::ONE / first, s.len())?)?,
        Points::new(v, listed(s.iter().map(|&s| s / first))?)?,
    ))
}

fn check_components(asked: usize, available: usize) -> Result<(), Error> {
    match asked {
        0 => Err(Error::NoComponents),
        _ if asked > available => Err(Error::TooManyComponents { asked, available }),
        _ => Ok(()),
    }
}

fn weigh<'a, T: Real>(
    weights: Option<&TfIdf<T>>,
    counts: &'a SparseMat<T>,
    terms: usize,
) -> Result<Cow<'a, SparseMat<T>>, Error> {
    match weights {
        Some(weights) => weights.transform(counts).map(Cow::Owned),
        None => validate(counts, terms).map(|()| Cow::Borrowed(counts)),
    }
}

fn scaled_columns<T: Real>(mut a: Mat<T>, scales: &[T]) -> Mat<T> {
    for (j, &s) in scales.iter().enumerate() {
        scale(a.col_mut(j), s);
    }
    a
}

fn fold_in<T: Real>(lsa: &Lsa<T>, counts: &SparseMat<T>) -> Result<Mat<T>, Error> {
    let mut coordinates = matrix(counts.nrows(), lsa.axes().ncols())?;
    lsa.weigh(counts)?.apply(coordinates.view_mut(), lsa.axes());
    if !coordinates.view().norm_max().is_finite() {
        return Err(decomp::Error::Overflow.into());
    }
    Ok(coordinates)
}

fn search<T: Real>(lsa: &Lsa<T>, query: &str, count: usize) -> Result<Vec<Match<T>>, Error> {
    let counts = lsa.vocabulary.count(&[query])?;
    let weighted = lsa.weigh(&counts)?;
    let (terms, weights) = weighted.row(0);
    let (mut point, length) = (filled(T::ZERO, lsa.axes().ncols())?, norm(weights));
    for (&j, &weight) in terms.iter().zip(weights) {
        let axes = lsa.axes().rows(j as usize..=j as usize).entries();
        point
            .iter_mut()
            .zip(axes)
            .for_each(|(x, v)| *x += weight / length * v);
    }
    lsa.documents.closest(&point, count)
}
