//! Putting documents or terms in order of a score.

use alloc::vec::Vec;

use core_mat::kernels::{matrix_vector_add, norm};
use core_mat::{Mat, Real};

use super::{Error, Vocabulary};
use crate::numbers::{filled, listed, with_room};

/// A document or a term that a search found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Match<T = f64> {
    /// The row of the document, or the column of the term.
    pub index: usize,
    /// The cosine of its angle to the query, from −1 to 1.
    pub similarity: T,
}

/// The positions of the `count` largest keys, largest first. Ties go to the lower position.
fn largest(len: usize, count: usize, key: impl Fn(usize) -> f64) -> Result<Vec<usize>, Error> {
    let order = |a: &usize, b: &usize| key(*b).total_cmp(&key(*a)).then(a.cmp(b));
    // Candidates are cut back to the best `count` now and then, and few later ones pass that bar.
    let (mut positions, mut bar) = (with_room(len.min(count.saturating_mul(2)) + 1)?, None);
    for position in 0..len {
        if bar.is_none_or(|bar| order(&position, &bar).is_lt()) {
            positions.push(position);
        }
        if positions.len() > count.saturating_mul(2) {
            bar = Some(*positions.select_nth_unstable_by(count, order).1);
            positions.truncate(count);
        }
    }
    positions.sort_unstable_by(order);
    positions.truncate(count);
    Ok(positions)
}

/// The `count` terms whose weights are largest in magnitude.
pub(super) fn top_terms<'a, T: Real>(
    vocabulary: &'a Vocabulary,
    weights: &[T],
    count: usize,
) -> Vec<(&'a str, T)> {
    let top = largest(weights.len(), count, |j| weights[j].abs().to_f64());
    let top = top.expect("out of memory");
    Vec::from_iter(top.into_iter().map(|j| (vocabulary.term(j), weights[j])))
}

/// Points that are searched by angle: the rows of `rows`·diag(`scales`).
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Points<T: Real> {
    pub rows: Mat<T>,
    scales: Vec<T>,
    lengths: Vec<T>,
}

impl<T: Real> Points<T> {
    /// The `scales` must leave no coordinate much above 1.
    pub fn new(rows: Mat<T>, scales: Vec<T>) -> Result<Self, Error> {
        let mut lengths = filled(T::ZERO, rows.nrows())?;
        for (j, &scale) in scales.iter().enumerate() {
            let pairs = lengths.iter_mut().zip(rows.col(j));
            pairs.for_each(|(square, &x)| *square += (x * scale) * (x * scale));
        }
        lengths
            .iter_mut()
            .for_each(|square| *square = square.sqrt());
        Ok(Self {
            rows,
            scales,
            lengths,
        })
    }

    /// The `count` points that are closest in angle to point `i`.
    #[track_caller]
    pub fn like(&self, i: usize, count: usize) -> Vec<Match<T>> {
        let row = self.rows.rows(i..=i).entries().zip(&self.scales);
        self.closest(&Vec::from_iter(row.map(|(x, &scale)| x * scale)), count)
            .expect("out of memory")
    }

    /// The `count` points that are closest in angle to `query`.
    ///
    /// The origin has no direction. As a point it scores zero, and as a query it finds nothing.
    pub fn closest(&self, query: &[T], count: usize) -> Result<Vec<Match<T>>, Error> {
        let query_length = norm(query);
        if query_length == T::ZERO {
            return Ok(Vec::new());
        }
        let scaled = query
            .iter()
            .zip(&self.scales)
            .map(|(&q, &scale)| q / query_length * scale);
        let mut cosines = filled(T::ZERO, self.lengths.len())?;
        matrix_vector_add(&mut cosines, T::ONE, self.rows.view(), &listed(scaled)?);
        for (product, &length) in cosines.iter_mut().zip(&self.lengths) {
            let cosine = (*product / length).max(-T::ONE).min(T::ONE);
            *product = if length > T::ZERO { cosine } else { T::ZERO };
        }
        let found = |index| Match {
            index,
            similarity: cosines[index],
        };
        let best = largest(cosines.len(), count, |i| cosines[i].to_f64())?;
        Ok(listed(best.into_iter().map(found))?)
    }
}
