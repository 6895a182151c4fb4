//! Latent Dirichlet allocation (Blei, Ng and Jordan, 2003), by variational Bayes.
//!
//! A topic is a distribution β over the terms, drawn from Dirichlet(η). A document is a mixture θ
//! of the topics, drawn from Dirichlet(α). The fit takes their posteriors to be Dirichlet(λ) and
//! Dirichlet(γ), and raises a lower bound on the likelihood by turns in γ and in λ.
//!
//! A pass costs O(non-zeros · topics) for each step of a document's iteration.

mod dirichlet;
mod fit;
mod inference;
mod posterior;
#[cfg(feature = "serde")]
mod stored;

use alloc::vec::Vec;
use core::ops::ControlFlow;

use core_mat::{Mat, MatRef, Real, SparseMat, precompiled};
use decomp::{Monitor, Progress};

use self::fit::{fit, held_out_bound, transform};
use super::ranking::top_terms;
use super::{Counts, Error, Vocabulary};

/// The settings of a topic model, from [`Lda::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LdaOptions<'a> {
    alpha: Option<&'a [f64]>,
    eta: Option<f64>,
    passes: usize,
    seed: u64,
    monitor: Monitor<'a>,
}

impl<'a> LdaOptions<'a> {
    /// α, the prior of a document's mixture: one number, or one for each topic. The smaller it
    /// is, the fewer topics a document draws on. By default 1/topics.
    pub fn alpha(self, alpha: &'a [f64]) -> Self {
        let alpha = Some(alpha);
        Self { alpha, ..self }
    }

    /// η, the prior of a topic's terms. The smaller it is, the fewer terms a topic draws on. By
    /// default 1/topics.
    pub fn eta(self, eta: f64) -> Self {
        let eta = Some(eta);
        Self { eta, ..self }
    }

    /// How many passes to make through the documents: 30 by default, and at least 1.
    pub fn passes(self, passes: usize) -> Self {
        let passes = passes.max(1);
        Self { passes, ..self }
    }

    /// The seed of the starting topics. The fit finds a local optimum, which depends on it.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Reports each pass to `callback`, which may cancel.
    pub fn progress(self, callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        let monitor = Monitor::new(callback);
        Self { monitor, ..self }
    }

    /// Fits a model with this many topics.
    ///
    /// # Errors
    /// If there is no topic, α has the wrong length, a prior is out of range, every count is zero,
    /// a result overflows or does not fit in memory, or the callback cancels.
    pub fn fit<T: Real>(self, counts: &Counts<T>, topics: usize) -> Result<Lda<T>, Error> {
        let options = self;
        precompiled!(fit(options: LdaOptions<'a>, counts: &'a Counts<T>, topics: usize) -> Result<Lda<T>, Error>)
    }
}

/// A fitted topic model.
///
/// ```
/// use stats::text::{Counts, Lda};
///
/// let documents = ["rain wind rain", "wind snow rain", "bread jam bread", "jam butter bread"];
/// let counts: Counts = Counts::options().fit(&documents)?;
/// let lda = Lda::options().alpha(&[0.1]).fit(&counts, 2)?;
///
/// let mixture = lda.transform(&["snow and wind"])?;
/// let weather = usize::from(mixture[(0, 1)] > 0.5);
/// assert_eq!(lda.top_terms(weather, 1)[0].0, "rain");
/// # Ok::<(), stats::text::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "LatentDirichletAllocation")]
pub struct Lda<T: Real = f64> {
    vocabulary: Vocabulary,
    priors: Priors,
    lambda: Mat<T>,
    /// The sum of each column of λ.
    totals: Vec<f64>,
    documents: Mat<T>,
    perplexity: f64,
}

#[derive(Clone, Debug, PartialEq)]
struct Priors {
    alpha: Vec<f64>,
    eta: f64,
}

impl Priors {
    /// Fails unless each is in the range within which the arithmetic is safe.
    fn checked(self) -> Result<Self, Error> {
        let mut all = self.alpha.iter().copied().chain([self.eta]);
        match all.find(|x| !(1e-10..=1e6).contains(x)) {
            Some(value) => Err(Error::InvalidPrior { value }),
            None => Ok(self),
        }
    }
}

impl Lda {
    /// The default settings, to change before fitting.
    pub fn options<'a>() -> LdaOptions<'a> {
        LdaOptions {
            alpha: None,
            eta: None,
            passes: 30,
            seed: 0,
            monitor: Monitor::default(),
        }
    }
}

impl<T: Real> Lda<T> {
    /// The terms.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// λ: a row for each term and a column for each topic. It is η plus the number of times that
    /// the topic is expected to have produced the term.
    pub fn pseudo_counts(&self) -> MatRef<'_, T> {
        self.lambda.view()
    }

    /// The probability of each term in a topic. Panics if the topic is out of range.
    #[track_caller]
    pub fn topic(&self, topic: usize) -> Vec<T> {
        let mut probabilities = self.lambda.col(topic).to_vec();
        dirichlet::to_mean(&mut probabilities);
        probabilities
    }

    /// The `count` likeliest terms of a topic, with their probabilities. Panics if the topic is
    /// out of range.
    #[track_caller]
    pub fn top_terms(&self, topic: usize, count: usize) -> Vec<(&str, T)> {
        top_terms(&self.vocabulary, &self.topic(topic), count)
    }

    /// The mixture of topics in each fitted document: one row for each, adding up to 1.
    pub fn documents(&self) -> MatRef<'_, T> {
        self.documents.t()
    }

    /// exp(−bound/tokens) on the fitted documents; lower is better. The bound is the variational
    /// one, and includes the divergence of the topics from their prior.
    pub fn perplexity(&self) -> f64 {
        self.perplexity
    }

    /// The mixture of topics in each of these documents. Unknown words are ignored.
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
        let lda = self;
        precompiled!(transform(lda: &'a Lda<T>, counts: &'a SparseMat<T>) -> Result<Mat<T>, Error>)
    }

    /// The perplexity of other documents, for choosing the number of topics. It leaves out the
    /// topics' divergence from their prior, which would swamp a few documents.
    ///
    /// # Errors
    /// As [`transform_counts`](Self::transform_counts), and if every count is zero.
    pub fn held_out_perplexity(&self, counts: &SparseMat<T>) -> Result<f64, Error> {
        let lda = self;
        let bound = precompiled!(held_out_bound(lda: &'a Lda<T>, counts: &'a SparseMat<T>) -> Result<f64, Error>);
        fit::perplexity(bound?, fit::tokens(counts)?)
    }
}
