//! Putting documents or terms in order of a score.

use alloc::vec;
use alloc::vec::Vec;

use core_mat::{MatRef, Real};

use super::Vocabulary;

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
fn largest(len: usize, count: usize, key: impl Fn(usize) -> f64) -> Vec<usize> {
    let order = |a: &usize, b: &usize| key(*b).total_cmp(&key(*a)).then(a.cmp(b));
    let mut positions = Vec::from_iter(0..len);
    if count < len {
        positions.select_nth_unstable_by(count, order);
        positions.truncate(count);
    }
    positions.sort_unstable_by(order);
    positions
}

/// The `count` terms whose weights are largest in magnitude.
pub(super) fn top_terms<'a, T: Real>(
    vocabulary: &'a Vocabulary,
    weights: &[T],
    count: usize,
) -> Vec<(&'a str, T)> {
    let top = largest(weights.len(), count, |j| weights[j].abs().to_f64());
    Vec::from_iter(top.into_iter().map(|j| (vocabulary.term(j), weights[j])))
}

/// The `count` rows of `points`·diag(`scales`) that are closest in angle to `query`.
///
/// The origin has no direction. As a row it scores zero, and as a query it finds nothing.
pub(super) fn closest<T: Real>(
    points: MatRef<'_, T>,
    scales: &[T],
    query: &[T],
    count: usize,
) -> Vec<Match<T>> {
    let query_length = core_mat::kernels::norm(query);
    if query_length == T::ZERO {
        return Vec::new();
    }
    // Each row's product with the unit query, and its squared length.
    let mut sums = vec![(T::ZERO, T::ZERO); points.nrows()];
    for (j, (&scale, &q)) in scales.iter().zip(query).enumerate() {
        let q = q / query_length;
        for ((product, square), &x) in sums.iter_mut().zip(points.col(j)) {
            *product += (x * scale) * q;
            *square += (x * scale) * (x * scale);
        }
    }
    let cosine = |&(product, square): &(T, T)| match square.sqrt() {
        length if length > T::ZERO => (product / length).max(-T::ONE).min(T::ONE),
        _ => T::ZERO,
    };
    let cosines = Vec::from_iter(sums.iter().map(cosine));
    let found = |index| Match {
        index,
        similarity: cosines[index],
    };
    let best = largest(cosines.len(), count, |i| cosines[i].to_f64());
    best.into_iter().map(found).collect()
}
