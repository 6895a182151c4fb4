//! Which columns tend to be missing together, so that cells can be hidden as the real gaps lie.
//!
//! A cell hidden in column j should have the company that the real gaps of j have. Its row comes
//! with the gaps of a row where j is observed. For another column k, compare
//!
//! ```text
//! u = P(k is missing | j is missing),    v = P(k is missing | j is observed)
//! ```
//!
//! If u > v, a real row that lacks j is drawn, and if it lacks k too, k is hidden with probability
//! 1 − v/u: that share of such gaps is owed to the link. If u < v, a row that lacks k counts only
//! u/v as much. Where gaps fall at random u = v, and the cell is hidden alone.

use alloc::vec::Vec;

use super::Result;
use super::memory::{push, repeated};
use super::table::Table;
use crate::tuning;

pub(super) struct Patterns {
    rows: usize,
    /// For each column, the rows that lack it, as a list and as bits.
    lists: Vec<Vec<usize>>,
    bits: Vec<u64>,
    /// Pairs of columns, with the number of rows that lack both.
    counts: Vec<((usize, usize), usize)>,
    /// The χ² that chance seldom reaches among this many columns.
    significant: f64,
}

/// How the gaps of a column k go with those of a column j.
pub(super) struct Link {
    /// u/v, or 1 if they differ no more than by chance.
    pub ratio: f64,
    /// P(j is missing | k is missing).
    pub converse: f64,
}

impl Patterns {
    pub fn of(table: &Table) -> Result<Self> {
        let (n, p) = table.shape();
        let words = n.div_ceil(64);
        let (mut lists, mut bits) = (repeated(Vec::new(), p)?, repeated(0, p * words)?);
        for i in 0..n {
            for &j in table.gaps.of_row(i) {
                push(&mut lists[j as usize], i)?;
                bits[j as usize * words + i / 64] |= 1 << (i % 64);
            }
        }
        let with_gaps = lists.iter().filter(|rows| !rows.is_empty()).count();
        Ok(Self {
            rows: n,
            lists,
            bits,
            counts: repeated(
                ((0, 0), 0),
                p.saturating_mul(p).min(tuning::get().remembered_pairs),
            )?,
            significant: 1.0 + 2.0 * libm::log(with_gaps as f64),
        })
    }

    /// The rows that lack column `j`.
    pub fn lacking(&self, j: usize) -> &[usize] {
        &self.lists[j]
    }

    /// The link of `k` to `j`, which are two columns with gaps.
    pub fn link(&mut self, j: usize, k: usize) -> Link {
        let (n, both) = (self.rows as f64, self.lacking_both(j, k) as f64);
        let (of_j, of_k) = (self.lists[j].len() as f64, self.lists[k].len() as f64);
        let excess = n * both - of_j * of_k;
        let chi_squared = n * excess * excess / (of_j * (n - of_j) * of_k * (n - of_k));
        let (u, v) = (both / of_j, (of_k - both) / (n - of_j));
        Link {
            ratio: if chi_squared > self.significant {
                u / v
            } else {
                1.0
            },
            converse: both / of_k,
        }
    }

    fn lacking_both(&mut self, j: usize, k: usize) -> usize {
        let words = self.rows.div_ceil(64);
        let slot = j.wrapping_mul(self.lists.len()).wrapping_add(k) % self.counts.len();
        if self.counts[slot].0 != (j, k) {
            let of = |j: usize| &self.bits[j * words..][..words];
            let common = of(j)
                .iter()
                .zip(of(k))
                .map(|(a, b)| (a & b).count_ones() as usize);
            self.counts[slot] = ((j, k), common.sum());
        }
        self.counts[slot].1
    }
}
