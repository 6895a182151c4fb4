//! The leading singular triplets of documents among which many are alike, as the lines of a log are.
//!
//! A term is *private* if one document alone has it. *Twins* have the same weights for the shared
//! terms, and private parts of one length d. So their rows of X·Xᵀ are equal but for d² on the
//! diagonal, and any combination of g twins whose coefficients add up to zero is a singular vector
//! with the value d. An iteration finds so many copies of a value only slowly.
//!
//! What is left of the twins is their sum: one row, with the shared weights times √g and one private
//! column that holds d. The matrix of those rows may have twins in its turn.

use alloc::vec::Vec;
use core::f64::consts::PI;

use core_mat::kernels::{norm, scale};
use core_mat::{Mat, Real, SparseMat};
use decomp::{Monitor, TruncatedSvd};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Error;
use super::room::push;
use crate::numbers::{filled, listed, matrix};
use crate::tuning;

/// U, the values and V.
pub(super) type Triplets<T> = (Mat<T>, Vec<T>, Mat<T>);

/// The first `k` singular triplets of `x`.
pub(super) fn leading<T: Real>(
    x: &SparseMat<T>,
    k: usize,
    monitor: Monitor<'_>,
) -> Result<Triplets<T>, Error> {
    let twins = Twins::of(x)?;
    let known = x.nrows() - twins.groups().count();
    if tuning::get().twin_rarity * known > x.nrows() {
        let merged = twins.merged()?;
        let available = merged.nrows().min(merged.ncols());
        // Beyond those, the values are zero.
        if k <= available + known {
            return twins.expanded(&leading(&merged, k.min(available), monitor)?, k);
        }
    }
    let svd = TruncatedSvd::options().monitor(monitor).compute(x, k);
    let svd = svd.map_err(decomp::Error::from)?;
    Ok((svd.u, svd.s, svd.v))
}

/// A document.
#[derive(Clone, Copy)]
struct Row<T> {
    index: usize,
    /// The length d of its private part.
    private: T,
    /// A number that twins nearly always have in common.
    hash: u64,
    /// Whether it is a twin of the one before.
    follows: bool,
}

/// The documents, in groups of twins.
struct Twins<'a, T: Real> {
    x: &'a SparseMat<T>,
    rows: Vec<Row<T>>,
    /// The place of each shared term among all of them, and how many they are.
    places: Vec<Option<u32>>,
    shared: usize,
}

/// Where a triplet of X comes from.
#[derive(Clone, Copy)]
enum Origin<'a, T> {
    /// This triplet of the merged matrix.
    Merged(usize),
    /// These twins, combined by a cosine of this frequency.
    Contrast(&'a [Row<T>], usize),
}

impl<'a, T: Real> Twins<'a, T> {
    fn of(x: &'a SparseMat<T>) -> Result<Self, Error> {
        let (mut uses, mut shared) = (filled(0_u32, x.ncols())?, 0);
        x.entries().for_each(|(_, j, _)| uses[j] += 1);
        let place = |&uses: &u32| {
            shared += usize::from(uses > 1);
            (uses > 1).then(|| shared as u32 - 1)
        };
        let places = listed(uses.iter().map(place))?;
        let rows = Vec::new();
        let mut twins = Self {
            x,
            rows,
            places,
            shared,
        };
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        for index in 0..x.nrows() {
            weights.clear();
            twins
                .private(index)
                .try_for_each(|(_, weight)| push(&mut weights, weight))?;
            let private = norm(&weights);
            // The first 16 bits of a weight are rarely touched by rounding errors.
            let rough = |weight: T| (weight.to_f64().to_bits() + (1 << 35)) >> 36;
            let mix = |hash: u64, (j, weight)| {
                (hash.rotate_left(29) ^ (u64::from(j) << 32 | rough(weight)))
                    .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            };
            let hash = twins.shared(index).fold(0, mix);
            push(
                &mut rows,
                Row {
                    index,
                    private,
                    hash,
                    follows: false,
                },
            )?;
        }
        rows.sort_unstable_by_key(|row| (row.hash, row.private.to_f64().to_bits(), row.index));
        let mut first = 0;
        for at in 1..rows.len() {
            rows[at].follows = twins.are_twins(rows[first], rows[at]);
            first = if rows[at].follows { first } else { at };
        }
        twins.rows = rows;
        Ok(twins)
    }

    /// The place and the weight of each shared term of document `i`.
    fn shared(&self, i: usize) -> impl Iterator<Item = (u32, T)> {
        let (terms, weights) = self.x.row(i);
        (terms.iter().zip(weights))
            .filter_map(|(&j, &weight)| Some((self.places[j as usize]?, weight)))
    }

    /// The column and the weight of each of its private terms.
    fn private(&self, i: usize) -> impl Iterator<Item = (usize, T)> {
        let (terms, weights) = self.x.row(i);
        let entries = terms
            .iter()
            .map(|&j| j as usize)
            .zip(weights.iter().copied());
        entries.filter(|&(j, _)| self.places[j].is_none())
    }

    /// Weights that should be equal may differ by the rounding of their rows' lengths.
    fn are_twins(&self, a: Row<T>, b: Row<T>) -> bool {
        let is_near = |a: T, b: T| (a - b).abs() <= T::from_usize(8) * T::EPSILON * a;
        let mut others = self.shared(b.index);
        let is_matched = |(j, weight)| {
            others
                .next()
                .is_some_and(|other| other.0 == j && is_near(weight, other.1))
        };
        a.hash == b.hash
            && a.private > T::ZERO
            && is_near(a.private, b.private)
            && self.shared(a.index).all(is_matched)
            && others.next().is_none()
    }

    fn groups(&self) -> impl Iterator<Item = &[Row<T>]> {
        self.rows.chunk_by(|_, next| next.follows)
    }

    /// A row for each group. The shared terms come first, and then each private column in turn.
    fn merged(&self) -> Result<SparseMat<T>, Error> {
        let (mut offsets, mut columns, mut values) = (filled(0, 1)?, Vec::new(), Vec::new());
        let mut width = self.shared;
        for group in self.groups() {
            let (Row { index, private, .. }, root) = (group[0], T::from_usize(group.len()).sqrt());
            let own = (private > T::ZERO).then_some((width as u32, private));
            width += usize::from(own.is_some());
            for (j, value) in self
                .shared(index)
                .map(|(j, weight)| (j, weight * root))
                .chain(own)
            {
                push(&mut columns, j)?;
                push(&mut values, value)?;
            }
            push(&mut offsets, values.len())?;
        }
        let merged = SparseMat::from_csr(offsets.len() - 1, width, offsets, columns, values);
        merged.or(Err(decomp::Error::OutOfMemory.into()))
    }

    /// The `k` largest of the merged matrix's `values` and those of the twins.
    ///
    /// Any contrasts would do. Cosines of scattered frequencies tell every twin from the others, so
    /// that a search for a private term finds its document.
    fn largest(&self, values: &[T], k: usize) -> Result<Vec<(T, Origin<'_, T>)>, Error> {
        let mut all = listed((0..values.len()).map(|c| (values[c], Origin::Merged(c))))?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for group in self.groups() {
            let start = all.len();
            for frequency in 1..group.len() {
                push(
                    &mut all,
                    (group[0].private, Origin::Contrast(group, frequency)),
                )?;
                all.swap(
                    start + frequency - 1,
                    start + random.random_range(0..frequency as u32) as usize,
                );
            }
        }
        let mut order = listed(0..all.len())?;
        order.sort_unstable_by(|&a, &b| {
            all[b]
                .0
                .to_f64()
                .total_cmp(&all[a].0.to_f64())
                .then(a.cmp(&b))
        });
        Ok(listed(order[..k].iter().map(|&at| all[at]))?)
    }

    /// The first `k` triplets of X, from those of the merged matrix.
    fn expanded(
        &self,
        (left, values, right): &Triplets<T>,
        k: usize,
    ) -> Result<Triplets<T>, Error> {
        let chosen = self.largest(values, k)?;
        let (mut u, mut v) = (matrix(self.x.nrows(), k)?, matrix(self.x.ncols(), k)?);
        for (c, &(_, origin)) in chosen.iter().enumerate() {
            let (u, axis) = (u.col_mut(c), v.col_mut(c));
            // A document's entry in u, and how much of its private part's direction is in v.
            let mut set = |row: &Row<T>, entry: T, along: T| {
                u[row.index] = entry;
                if row.private > T::ZERO {
                    self.private(row.index)
                        .for_each(|(j, weight)| axis[j] = along * (weight / row.private));
                }
            };
            match origin {
                Origin::Contrast(group, frequency) => {
                    let g = group.len() as u64;
                    for (row, p) in group.iter().zip(0..) {
                        let turn =
                            (frequency as u64 * (2 * p + 1) % (4 * g)) as f64 / (2 * g) as f64;
                        let entry = T::from_f64(libm::cos(PI * turn) * Real::sqrt(2.0 / g as f64));
                        set(row, entry, entry);
                    }
                }
                Origin::Merged(c) => {
                    let mut own = right.col(c)[self.shared..].iter();
                    for (group, &entry) in self.groups().zip(left.col(c)) {
                        let along = (group[0].private > T::ZERO).then(|| own.next()).flatten();
                        let root = T::from_usize(group.len()).sqrt();
                        let along = along.map_or(T::ZERO, |&along| along / root);
                        group.iter().for_each(|row| set(row, entry / root, along));
                    }
                    for (to, place) in axis.iter_mut().zip(&self.places) {
                        *to = place.map_or(*to, |place| right[(place as usize, c)]);
                    }
                }
            }
            // If the convention turns v round, u goes with it.
            let at = axis.iter().position(|&x| x != T::ZERO).unwrap_or(0);
            let before = axis[at];
            decomp::fix_signs(v.view_mut().into_block(.., c..=c));
            if v[(at, c)] != before {
                scale(u, -T::ONE);
            }
        }
        Ok((u, listed(chosen.iter().map(|&(value, _)| value))?, v))
    }
}
