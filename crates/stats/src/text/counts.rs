//! From documents to a vocabulary and a sparse matrix of counts.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::ControlFlow;

use core_mat::{Real, SparseMat, precompiled};
use decomp::{Monitor, Progress};

use super::room::push;
use super::tally::{Tally, Usage, assemble};
use super::tokens::lower_case;
use super::{Error, Vocabulary};
use crate::numbers::listed;

/// How often each term occurs in each document.
///
/// A term is a run of letters, digits or underscores with their accents and other marks, in lower
/// case. One character alone is a term only in a script without capitals, such as Chinese.
///
/// ```
/// use stats::text::Counts;
///
/// let counts: Counts = Counts::options().fit(&["To be, or not to be", "I'll be"])?;
/// assert!(counts.vocabulary().terms().eq(["be", "ll", "not", "or", "to"]));
/// assert_eq!(counts.matrix().row(0), (&[0, 2, 3, 4][..], &[2.0, 1.0, 1.0, 2.0][..]));
/// # Ok::<(), stats::text::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "CountVectorizer")]
pub struct Counts<T: Real = f64> {
    vocabulary: Vocabulary,
    matrix: SparseMat<T>,
}

/// Which terms to count, from [`Counts::options`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CountOptions<'a> {
    stop_words: &'a [&'a str],
    min_documents: usize,
    max_share: f64,
    max_terms: usize,
    monitor: Monitor<'a>,
}

impl Counts {
    /// The default settings, which keep every term.
    pub fn options<'a>() -> CountOptions<'a> {
        CountOptions {
            stop_words: &[],
            min_documents: 1,
            max_share: 1.0,
            max_terms: usize::MAX,
            monitor: Monitor::default(),
        }
    }
}

impl<T: Real> Counts<T> {
    /// Counts that were made elsewhere, or by [`Vocabulary::count`]. They need not be whole numbers.
    ///
    /// # Errors
    /// Unless there is a column for each term, and every count is finite and not negative.
    pub fn new(vocabulary: Vocabulary, matrix: SparseMat<T>) -> Result<Self, Error> {
        validate(&matrix, vocabulary.len())?;
        Ok(Self { vocabulary, matrix })
    }

    /// The terms.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// The counts: a row for each document and a column for each term.
    pub fn matrix(&self) -> &SparseMat<T> {
        &self.matrix
    }
}

impl<'a> CountOptions<'a> {
    /// Words to leave out, in any case, such as [`ENGLISH_STOP_WORDS`](super::ENGLISH_STOP_WORDS).
    pub fn stop_words(self, stop_words: &'a [&'a str]) -> Self {
        Self { stop_words, ..self }
    }

    /// Leaves out the terms that are in fewer documents than this.
    pub fn min_documents(self, min_documents: usize) -> Self {
        Self {
            min_documents,
            ..self
        }
    }

    /// Leaves out the terms that are in more than this share of the documents.
    pub fn max_share(self, max_share: f64) -> Self {
        Self { max_share, ..self }
    }

    /// Of the terms that pass the other filters, keeps this many: the most frequent, and among
    /// equals the first in sorted order.
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self { max_terms, ..self }
    }

    /// Reports the documents counted to `callback`, which may cancel.
    pub fn progress(self, callback: &'a dyn Fn(Progress) -> ControlFlow<()>) -> Self {
        let monitor = Monitor::new(callback);
        Self { monitor, ..self }
    }

    /// Finds the terms of the documents, sorts them, and counts them.
    ///
    /// # Errors
    /// If no term passes the filters, the share is out of range, memory runs out, or the callback
    /// cancels.
    pub fn fit<T: Real>(self, documents: &[impl AsRef<str>]) -> Result<Counts<T>, Error> {
        let documents = listed(documents.iter().map(AsRef::as_ref))?;
        let (options, documents) = (self, &documents[..]);
        precompiled!(fit(options: CountOptions<'a>, documents: &'a [&'a str]) -> Result<Counts<T>, Error>)
    }

    fn choose_terms(self, tallies: &[Tally], documents: usize) -> Result<Vocabulary, Error> {
        let (terms, mut usage) = merged_usage(tallies)?;
        let stopped = self.stop_words.iter().map(|word| lower_case(word));
        for j in stopped.filter_map(|word| terms.index_of(&word)) {
            usage[j] = Usage::default();
        }
        let passes = |(_, usage): &(&str, Usage)| {
            usage.documents >= self.min_documents.max(1)
                && usage.documents as f64 / documents as f64 <= self.max_share
        };
        let mut kept = listed(terms.terms().zip(usage).filter(passes))?;
        if kept.len() > self.max_terms {
            kept.select_nth_unstable_by_key(self.max_terms, |&(term, usage)| {
                (Reverse(usage.occurrences), term)
            });
            kept.truncate(self.max_terms);
        }
        if kept.is_empty() {
            return Err(Error::NoTerms);
        }
        let mut sorted = listed(kept.iter().map(|&(term, _)| (prefix(term), term)))?;
        sorted.sort_unstable();
        Vocabulary::from_terms(sorted.iter().map(|&(_, term)| term))
    }
}

fn fit<T: Real>(options: CountOptions<'_>, documents: &[&str]) -> Result<Counts<T>, Error> {
    let share = options.max_share;
    if !(share > 0.0 && share <= 1.0) {
        return Err(Error::InvalidShare { share });
    }
    let tallies = Tally::of_blocks(documents, options.monitor)?;
    let vocabulary = options.choose_terms(&tallies, documents.len())?;
    let matrix = assemble(tallies, &vocabulary)?;
    Ok(Counts { vocabulary, matrix })
}

fn merged_usage(tallies: &[Tally]) -> Result<(Vocabulary, Vec<Usage>), Error> {
    let (mut terms, mut total) = (Vocabulary::empty()?, Vec::new());
    for tally in tallies {
        for (term, usage) in tally.terms.terms().zip(&tally.usage) {
            let j = terms.insert(term)?;
            if j == total.len() {
                push(&mut total, Usage::default())?;
            }
            total[j].documents += usage.documents;
            total[j].occurrences += usage.occurrences;
        }
    }
    Ok((terms, total))
}

/// The first eight bytes as a number, which settles most comparisons without following a pointer.
fn prefix(term: &str) -> u64 {
    let byte = |i| term.as_bytes().get(i).copied().unwrap_or(0);
    u64::from_be_bytes(core::array::from_fn(byte))
}

/// Checks that `counts` can be counts of this many terms.
pub(super) fn validate<T: Real>(counts: &SparseMat<T>, terms: usize) -> Result<(), Error> {
    if counts.ncols() != terms {
        return Err(Error::WrongColumns {
            expected: terms,
            given: counts.ncols(),
        });
    }
    for document in 0..counts.nrows() {
        let (columns, values) = counts.row(document);
        if let Some(at) = values.iter().position(|&x| x < T::ZERO || !x.is_finite()) {
            let term = columns[at] as usize;
            return Err(Error::InvalidCount { document, term });
        }
    }
    Ok(())
}
