//! Tf-idf: a term weighs more the more a document uses it, and the fewer documents do.
//!
//! For a term in d of n documents, idf = ln((1 + n)/(1 + d)) + 1. Each count is multiplied by its
//! term's idf, and each row is then scaled to unit length.

use alloc::vec::Vec;

use core_mat::kernels::norm;
use core_mat::{Real, SparseMat, precompiled};

use super::counts::validate;
use super::{Counts, Error};
use crate::numbers::{filled, listed, with_room};

/// The weights of the terms of a collection.
///
/// ```
/// use stats::text::{Counts, TfIdf};
///
/// let counts: Counts = Counts::options().fit(&["red fish", "blue fish"])?;
/// let weighted = TfIdf::fit(&counts).transform(counts.matrix())?;
/// let (_, fish_and_red) = weighted.row(0);
/// assert!(fish_and_red[0] < fish_and_red[1]);
/// # Ok::<(), stats::text::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "TfidfTransformer", alias = "TfidfVectorizer")]
pub struct TfIdf<T: Real = f64> {
    pub(super) idf: Vec<T>,
    pub(super) sublinear: bool,
}

impl<T: Real> TfIdf<T> {
    /// Finds each term's idf. Panics if there is no memory for two numbers a term.
    pub fn fit(counts: &Counts<T>) -> Self {
        Self::try_fit(counts).expect("out of memory")
    }

    /// The same as [`fit`](Self::fit), for a caller that must outlive a lack of memory.
    ///
    /// # Errors
    /// If the weights do not fit in memory.
    pub fn try_fit(counts: &Counts<T>) -> Result<Self, Error> {
        precompiled!(fit(counts: &'a Counts<T>) -> Result<TfIdf<T>, Error>)
    }

    /// Whether a count c above 1 becomes 1 + ln c, so that repeating a word adds less and less.
    /// Off by default.
    #[must_use]
    pub fn sublinear(self, sublinear: bool) -> Self {
        Self { sublinear, ..self }
    }

    /// The inverse document frequency of each term.
    pub fn idf(&self) -> &[T] {
        &self.idf
    }

    /// Weights the counts of any documents. One with no term stays a row of zeros.
    ///
    /// # Errors
    /// Unless there is a column for each term, and every count is finite and not negative; or if
    /// the result does not fit in memory.
    pub fn transform(&self, counts: &SparseMat<T>) -> Result<SparseMat<T>, Error> {
        let weights = self;
        precompiled!(transform(weights: &'a TfIdf<T>, counts: &'a SparseMat<T>) -> Result<SparseMat<T>, Error>)
    }

    fn frequency(&self, count: T) -> T {
        if self.sublinear && count > T::ONE {
            T::from_f64(1.0 + libm::log(count.to_f64()))
        } else {
            count
        }
    }
}

fn fit<T: Real>(counts: &Counts<T>) -> Result<TfIdf<T>, Error> {
    let (n, terms) = counts.matrix().shape();
    let mut documents = filled(0, terms)?;
    for (columns, values) in (0..n).map(|i| counts.matrix().row(i)) {
        for (&j, &count) in columns.iter().zip(values) {
            documents[j as usize] += usize::from(count > T::ZERO);
        }
    }
    let idf = |d: usize| T::from_f64(libm::log((1 + n) as f64 / (1 + d) as f64) + 1.0);
    Ok(TfIdf {
        idf: listed(documents.into_iter().map(idf))?,
        sublinear: false,
    })
}

fn transform<T: Real>(weights: &TfIdf<T>, counts: &SparseMat<T>) -> Result<SparseMat<T>, Error> {
    validate(counts, weights.idf.len())?;
    let (rows, terms, len) = (counts.nrows(), counts.ncols(), counts.nnz());
    let (mut offsets, mut indices, mut values) =
        (with_room(rows + 1)?, with_room(len)?, with_room(len)?);
    offsets.push(0);
    for (columns, counts) in (0..rows).map(|i| counts.row(i)) {
        // A power of two, which keeps a huge count from overflowing and leaves the result alone.
        let unit = T::ONE
            / weights
                .frequency(counts.iter().copied().fold(T::ZERO, Real::max))
                .binade();
        let weigh = |(&j, &c): (&u32, &T)| weights.frequency(c) * unit * weights.idf[j as usize];
        let start = values.len();
        values.extend(columns.iter().zip(counts).map(weigh));
        let length = norm(&values[start..]).max(T::MIN_POSITIVE);
        values[start..].iter_mut().for_each(|x| *x /= length);
        indices.extend_from_slice(columns);
        offsets.push(values.len());
    }
    Ok(SparseMat::from_csr(rows, terms, offsets, indices, values)
        .expect("the pattern is that of a matrix"))
}
