//! Streaming: rows arrive a few at a time, and are gone once they have been seen.
//!
//! Joining rows to a [`Summary`] costs some p³ however few they are, so small pushes wait in a
//! buffer until they make a block.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use core_mat::{MatRef, Real, precompiled};

use super::summary::Summary;
use super::weights::check_weights;
use crate::Error;
use crate::error::check_columns;
use crate::tuning;

/// What a PCA needs to know of any number of rows, in memory that depends only on the columns.
///
/// It keeps the mean and the triangular factor of the centred rows, in `f64`. So a fit from it is
/// as accurate as a fit from the rows themselves, however they were cut up and merged.
///
/// ```
/// use stats::{Accumulator, Pca};
///
/// let (mut first, mut second) = (Accumulator::new(2), Accumulator::new(2));
/// first.push(&[[1.0, 10.0], [2.0, 20.0]])?;
/// second.push_row(&[3.0, 30.0])?;
/// first.merge(&second)?;
/// let pca = Pca::options().fit_accumulated(&first)?;
/// assert!(f64::abs(pca.variance()[0] - 101.0) < 1e-12);
/// # Ok::<(), stats::Error>(())
/// ```
///
/// With the `serde` feature it can be saved. Either scalar type loads what the other saved.
#[derive(Clone, Debug)]
pub struct Accumulator<T: Real = f64> {
    pub(super) joined: Summary,
    /// The rows that are waiting, one after another, and their weights. None is zero.
    waiting: Vec<T>,
    weights: Vec<f64>,
}

impl<T: Real> Accumulator<T> {
    /// An accumulator for rows of `cols` numbers that has seen none.
    pub fn new(cols: usize) -> Self {
        Self::from_summary(Summary::empty(cols))
    }

    pub(super) fn from_summary(joined: Summary) -> Self {
        Self {
            joined,
            waiting: Vec::new(),
            weights: Vec::new(),
        }
    }

    /// The number of rows that it has seen, not counting any of weight zero.
    pub fn nrows(&self) -> u64 {
        self.joined.rows.saturating_add(self.weights.len() as u64)
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.joined.factor.ncols()
    }

    /// Takes in the rows of `x`.
    ///
    /// # Errors
    /// If `x` has other columns, an entry is not finite, a column's length overflows, or memory
    /// runs out. The accumulator then holds what it did before.
    pub fn push<'a>(&mut self, x: impl Into<MatRef<'a, T>>) -> Result<(), Error> {
        self.push_any(x.into(), None)
    }

    /// Takes in one row.
    ///
    /// # Errors
    /// As for [`push`](Self::push).
    pub fn push_row(&mut self, row: &[T]) -> Result<(), Error> {
        self.push(MatRef::from_row_major(row, 1, row.len()))
    }

    /// Takes in the rows of `x`, with [weights](super::PcaOptions::weights).
    ///
    /// # Errors
    /// As for [`push`](Self::push); or unless each row has a weight that is finite and not negative.
    pub fn push_weighted<'a>(
        &mut self,
        x: impl Into<MatRef<'a, T>>,
        weights: &[f64],
    ) -> Result<(), Error> {
        self.push_any(x.into(), Some(weights))
    }

    fn push_any(&mut self, x: MatRef<'_, T>, weights: Option<&[f64]>) -> Result<(), Error> {
        let to = self;
        precompiled!(push(
            to: &'a mut Accumulator<T>,
            x: MatRef<'a, T>,
            weights: Option<&'a [f64]>,
        ) -> Result<(), Error>)
    }

    /// Takes in the rows that `other` has seen.
    ///
    /// # Errors
    /// If `other` has other columns, a column's length overflows, or memory runs out. The
    /// accumulator then holds what it did before.
    pub fn merge(&mut self, other: &Self) -> Result<(), Error> {
        check_columns(self.ncols(), other.ncols())?;
        self.joined = self.joined.merged(&*other.summary()?)?;
        Ok(())
    }

    /// The summary of all the rows, those that are waiting included.
    pub(super) fn summary(&self) -> Result<Cow<'_, Summary>, Error> {
        if self.weights.is_empty() {
            return Ok(Cow::Borrowed(&self.joined));
        }
        let x = MatRef::from_row_major(&self.waiting, self.weights.len(), self.ncols());
        let weighted = self.weights.iter().any(|&weight| weight != 1.0);
        let weights = weighted.then_some(&self.weights[..]);
        self.joined.with_rows(x, weights).map(Cow::Owned)
    }
}

fn push<T: Real>(
    to: &mut Accumulator<T>,
    x: MatRef<'_, T>,
    weights: Option<&[f64]>,
) -> Result<(), Error> {
    let (n, p) = x.shape();
    check_columns(to.ncols(), p)?;
    let block = (4 * p).max(tuning::get().gathered_rows);
    // Rows that are not finite or might overflow do not wait, so that the error is their own push's.
    let can_wait = n < block
        && weights.map_or(Ok(1.0), |weights| check_weights(weights, n))? <= 1e100
        && x.norm_max().to_f64() <= 1e200;
    if !can_wait {
        to.joined = to.joined.with_rows(x, weights)?;
        return Ok(());
    }
    if to.weights.len() >= block {
        to.joined = to.summary()?.into_owned();
        to.waiting.clear();
        to.weights.clear();
    }
    let room = to.waiting.try_reserve(n * p).and(to.weights.try_reserve(n));
    room.or(Err(decomp::Error::OutOfMemory))?;
    for i in 0..n {
        let weight = weights.map_or(1.0, |weights| weights[i]);
        if weight > 0.0 {
            to.waiting.extend((0..p).map(|j| x[(i, j)]));
            to.weights.push(weight);
        }
    }
    Ok(())
}
