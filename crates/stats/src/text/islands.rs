//! Clearing the rounding errors from documents that the components miss altogether.
//!
//! Documents that share no term with the rest, even through others, form an *island*, and X is
//! block diagonal over the islands. The rows of V for an island's terms have a sum of squares that
//! counts its singular values among the first k. Where that is none, its coordinates are zero but
//! for rounding, and their angles, being arbitrary, would put it anywhere in a ranking.

use alloc::vec::Vec;

use core_mat::{Mat, Real, SparseMat};

use super::Error;
use crate::numbers::{filled, listed};

/// Zeroes the rows of `u` and `v` that belong to an island with no component.
pub(super) fn clear_missed<T: Real>(
    x: &SparseMat<T>,
    u: &mut Mat<T>,
    v: &mut Mat<T>,
) -> Result<(), Error> {
    let terms_of = |i: usize| {
        let (terms, weights) = x.row(i);
        let used = terms.iter().zip(weights).filter(|(_, w)| **w != T::ZERO);
        used.map(|(&j, _)| j as usize)
    };
    let island = islands(x.ncols(), (0..x.nrows()).map(terms_of))?;
    let (mut of_term, mut of_island) = (filled(T::ZERO, x.ncols())?, filled(T::ZERO, x.ncols())?);
    for axis in v.as_slice().chunks_exact(x.ncols()) {
        of_term
            .iter_mut()
            .zip(axis)
            .for_each(|(sum, &v)| *sum += v * v);
    }
    island
        .iter()
        .zip(of_term)
        .for_each(|(&island, sum)| of_island[island] += sum);
    let is_missed = |j: usize| of_island[island[j]] <= T::EPSILON.sqrt();
    let clear = |a: &mut Mat<T>, row| (0..a.ncols()).for_each(|c| a[(row, c)] = T::ZERO);
    (0..x.ncols())
        .filter(|&j| is_missed(j))
        .for_each(|j| clear(v, j));
    (0..x.nrows())
        .filter(|&i| terms_of(i).all(is_missed))
        .for_each(|i| clear(u, i));
    Ok(())
}

/// The first term of each term's island, by union-find. A parent is never after its child.
fn islands(
    terms: usize,
    documents: impl Iterator<Item = impl Iterator<Item = usize>>,
) -> Result<Vec<usize>, Error> {
    let mut parent = listed(0..terms)?;
    for document in documents {
        let mut joined = None;
        for mut root in document {
            while parent[root] != root {
                parent[root] = parent[parent[root]];
                root = parent[root];
            }
            let other = joined.unwrap_or(root);
            parent[root.max(other)] = root.min(other);
            joined = Some(root.min(other));
        }
    }
    (0..terms).for_each(|j| parent[j] = parent[parent[j]]);
    Ok(parent)
}
