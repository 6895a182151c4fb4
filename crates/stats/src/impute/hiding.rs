//! Choosing the observed cells to hide, so that they are as hard to guess as the real gaps.
//!
//! Cells are hidden in the columns that have gaps, each with the company that
//! [the real gaps keep](super::patterns). Every further cell hidden in a row makes the others harder
//! to guess, so a row gets few at a time, and several rounds go through the table.

use alloc::vec::Vec;

use core_mat::Real;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Result;
use super::memory::{list, push, repeated};
use super::patterns::Patterns;
use super::table::Table;
use crate::numbers::with_room;

/// A round hides one in this many of a column's observed cells, at most.
const ONE_IN: usize = 10;

/// The fewest observed cells in a sample of the rows. It also sees each pair of the p columns
/// together about 100·p times, so that more rows would change a model's error by under 1%.
const SAMPLE_CELLS: usize = 400_000;

/// The observed cells that a sample keeps of a column that has few.
const SAMPLE_OF_COLUMN: f64 = 1000.0;

/// A cell to hide: its row in the sample, its column, and how typical it is of that column's gaps.
/// That is 0 if it only keeps another cell company.
pub(super) struct Pick {
    pub row: usize,
    pub col: usize,
    pub weight: f64,
}

pub(super) struct Dealer<'a> {
    table: &'a Table,
    patterns: Patterns,
    random: Xoshiro256PlusPlus,
    /// The rows in use: all of them, unless the table is very tall.
    pub sample: Vec<usize>,
    /// The columns to judge by.
    pub targets: Vec<usize>,
    /// For each cell of the sample, row by row, whether a round has judged by it.
    is_spent: Vec<bool>,
    /// For each column, how many more cells this round may hide.
    quotas: Vec<usize>,
}

impl<'a> Dealer<'a> {
    pub fn new(table: &'a Table, seed: u64) -> Result<Self> {
        let (patterns, p) = (Patterns::of(table)?, table.shape().1);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let sample = sample(table, &mut random)?;
        // A table without gaps is fitted for the sake of new rows, which may lack any column.
        let is_wanted = |j| table.gap_count() == 0 || !patterns.lacking(j).is_empty();
        let columns = table.columns.iter().enumerate();
        let targets = columns.filter(|&(j, column)| is_wanted(j) && column.spread > f64::TINY);
        Ok(Self {
            targets: list(targets.map(|(j, _)| j))?,
            is_spent: repeated(false, sample.len() * p)?,
            quotas: repeated(0, p)?,
            table,
            patterns,
            random,
            sample,
        })
    }

    /// The number of gaps in column `j`.
    pub fn gaps_in(&self, j: usize) -> usize {
        self.patterns.lacking(j).len()
    }

    /// The cells of the next round.
    pub fn round(&mut self) -> Result<Vec<Pick>> {
        let (table, (n, p)) = (self.table, (self.sample.len(), self.table.shape().1));
        self.quotas.fill(n);
        for &j in self.sample.iter().flat_map(|&i| table.gaps.of_row(i)) {
            self.quotas[j as usize] -= 1;
        }
        for quota in &mut self.quotas {
            *quota = quota.div_ceil(ONE_IN).min(quota.saturating_sub(1));
        }
        let (mut rows, mut picks) = (list(0..n)?, Vec::new());
        let (mut open, mut is_gone) = (with_room(p)?, repeated(false, p)?);
        while let Some(row) = draw(&mut rows, &mut self.random) {
            is_gone.fill(false);
            (table.gaps.of_row(self.sample[row]).iter()).for_each(|&j| is_gone[j as usize] = true);
            let is_open =
                |&&j: &&usize| !is_gone[j] && !self.is_spent[row * p + j] && self.quotas[j] > 0;
            open.clear();
            open.extend(self.targets.iter().filter(is_open));
            let (first, mut most) = (picks.len(), usize::MAX);
            while picks.len() - first < most
                && let Some(col) = draw(&mut open, &mut self.random)
            {
                if !is_gone[col] {
                    most = most.min(self.hide(row, col, &mut is_gone, &mut picks)?);
                }
            }
        }
        Ok(picks)
    }

    /// Adds a cell and its company to the `picks`, unless that would pass a quota. Returns how many
    /// cells the row can lose and still be much like a real one.
    fn hide(
        &mut self,
        row: usize,
        col: usize,
        is_gone: &mut [bool],
        picks: &mut Vec<Pick>,
    ) -> Result<usize> {
        let (table, p, first) = (self.table, is_gone.len(), picks.len());
        let example = match self.patterns.lacking(col) {
            [] => &[],
            rows => table
                .gaps
                .of_row(rows[self.random.random_range(0..rows.len() as u64) as usize]),
        };
        let own = table.gaps.of_row(self.sample[row]).iter();
        let ratios = own.map(|&k| self.patterns.link(col, k as usize).ratio);
        // If no row is typical, the least is the same for all, and they count alike.
        let weight = ratios.fold(1.0, f64::min).max(1e-6);
        push(picks, Pick { row, col, weight })?;
        for k in example
            .iter()
            .map(|&k| k as usize)
            .filter(|&k| k != col && !is_gone[k])
        {
            let link = self.patterns.link(col, k);
            if link.ratio > 1.0 && self.random.random_bool(1.0 - 1.0 / link.ratio) {
                // If k is seldom missing without this column, the row is typical of its gaps too.
                let is_typical = link.converse > 0.9 && !self.is_spent[row * p + k];
                let weight = if is_typical { weight } else { 0.0 };
                push(
                    picks,
                    Pick {
                        row,
                        col: k,
                        weight,
                    },
                )?;
            }
        }
        if picks[first..].iter().any(|pick| self.quotas[pick.col] == 0) {
            picks.truncate(first);
        }
        for pick in &picks[first..] {
            is_gone[pick.col] = true;
            self.quotas[pick.col] -= 1;
            self.is_spent[row * p + pick.col] |= pick.weight > 0.0;
        }
        Ok(match example.len() {
            0 => 1 + p / ONE_IN,
            gaps => 1 + (gaps - 1) / 3,
        })
    }
}

/// Takes one of the `items` at random.
fn draw(items: &mut Vec<usize>, random: &mut Xoshiro256PlusPlus) -> Option<usize> {
    let len = items.len() as u64;
    (len > 0).then(|| items.swap_remove(random.random_range(0..len) as usize))
}

/// Enough of the rows to judge a method by.
fn sample(table: &Table, random: &mut Xoshiro256PlusPlus) -> Result<Vec<usize>> {
    let ((n, p), observed) = (table.shape(), table.observed_count().max(1));
    let (per_row, width) = (observed as f64 / n as f64, p as f64);
    let complete_pairs = (per_row / width) * (per_row / width);
    let wanted = (SAMPLE_CELLS as f64 / per_row).max(100.0 * width / complete_pairs);
    let share = wanted / n as f64;
    let shares = table
        .columns
        .iter()
        .map(|c| SAMPLE_OF_COLUMN / c.count as f64);
    let scarce = list(
        shares
            .enumerate()
            .filter(|&(_, needed)| share < needed.min(1.0)),
    )?;
    list((0..n).filter(|&i| {
        let held = scarce
            .iter()
            .filter(|(j, _)| table.gaps.position(i, *j).is_none());
        random.random_bool(
            held.fold(share, |share, (_, needed)| share.max(*needed))
                .min(1.0),
        )
    }))
}
