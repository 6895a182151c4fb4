//! Copies of a table with some of the observed cells hidden, on which to judge a method.
//!
//! The observed cells are dealt at random into ten folds. A small table uses them all in turn; a
//! large one has enough cells in one, and a very tall one in a sample of its rows. Each copy is
//! standardized afresh, so nothing about its hidden cells reaches the method.

use alloc::vec::Vec;

use core_mat::{Mat, Real};
use decomp::internal::matrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::columns::Columns;
use super::fit::{Fit, Stop};
use super::subspace::largest_singular_value;
use super::table::Table;
use super::{Method, Result};

const FOLDS: usize = 10;

/// The hidden cells that are enough. Their error is then known to about 1%, and the difference
/// between two methods much better.
const ENOUGH_CELLS: usize = 8000;

/// The fewest observed cells in a sample. It also sees each pair of the p columns together about
/// 100·p times, so that more rows would change a model's error by under 1%.
const SAMPLE_CELLS: usize = 400_000;

/// A hidden cell.
struct Hidden {
    row: usize,
    col: usize,
    value: f64,
    /// The reciprocal of its column's standard deviation.
    weight: f64,
}

pub(super) struct Fold {
    pub table: Table,
    fit: Fit,
    /// The copy, in the working units of the whole table.
    cells: Mat<f64>,
    hidden: Vec<Hidden>,
    /// The size of its singular values, beside those of the whole table.
    size: f64,
}

/// The folds that have cells to hide, but no more than `most`.
pub(super) fn folds(whole: &Table, most: usize, seed: u64) -> Result<Vec<Fold>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (n, observed) = (whole.shape().0 as f64, whole.observed_count().max(1));
    let per_row = observed as f64 / n;
    let complete_pairs = per_row * per_row / (whole.shape().1 as f64 * whole.shape().1 as f64);
    let wanted =
        (SAMPLE_CELLS as f64 / per_row).max(100.0 * whole.shape().1 as f64 / complete_pairs);
    let share = if wanted < n { wanted / n } else { 1.0 };
    let rows = Vec::from_iter((0..whole.shape().0).filter(|_| random.random_bool(share)));
    let count = (FOLDS * ENOUGH_CELLS)
        .div_ceil(observed)
        .min(most)
        .min(FOLDS);
    let mut folds = Vec::new();
    for label in 0..count {
        let fold = Fold::new(whole, &rows, label, random.clone())?;
        folds.extend((!fold.hidden.is_empty()).then_some(fold));
    }
    Ok(folds)
}

impl Fold {
    /// The copy of `rows` that hides the cells to which `random` deals this `label`.
    fn new(
        whole: &Table,
        rows: &[usize],
        label: usize,
        mut random: Xoshiro256PlusPlus,
    ) -> Result<Self> {
        let spreads = Vec::from_iter(whole.columns.iter().map(|column| column.spread));
        let (mut cells, mut hidden) = (matrix(rows.len(), spreads.len())?, Vec::new());
        for (row, &i) in rows.iter().enumerate() {
            for (col, &value) in whole.rows.col(i).iter().enumerate() {
                let is_dealt = random.random_range(0..FOLDS as u32) as usize == label;
                let is_hidden = is_dealt && !value.is_nan() && spreads[col] > f64::TINY;
                cells[(row, col)] = if is_hidden { f64::NAN } else { value };
                if is_hidden {
                    let weight = 1.0 / spreads[col];
                    hidden.push(Hidden {
                        row,
                        col,
                        value,
                        weight,
                    });
                }
            }
        }
        let columns = Columns::of(&cells, whole.columns.standardize);
        hidden.retain(|cell| columns.all[cell.col].count > 0);
        let table = Table::new(&cells, columns)?;
        let share = table.observed_count() as f64 / whole.observed_count() as f64;
        Ok(Self {
            size: table.columns.common_unit * Real::sqrt(share),
            fit: Fit::new(&table)?,
            table,
            cells,
            hidden,
        })
    }

    /// Runs `method` from where the last one left off. The next family must start with
    /// [`Method::Means`].
    pub fn run(&mut self, method: Method, stop: Stop, report: &dyn Fn(usize) -> Result) -> Result {
        let method = method.rescaled(self.size).within(self.table.full_rank());
        self.fit.run(&mut self.table, method, stop, report)?;
        (self.hidden.iter()).for_each(|cell| self.cells[(cell.row, cell.col)] = f64::NAN);
        self.table
            .write_back(self.fit.fills(), &mut self.cells)
            .map(drop)
    }

    /// The last run's squared error on each hidden cell.
    pub fn errors(&self) -> impl Iterator<Item = f64> {
        self.hidden.iter().map(|cell| {
            let error = (self.cells[(cell.row, cell.col)] - cell.value) * cell.weight;
            error * error
        })
    }

    /// Roughly the largest singular value of the whole table, with the means in its gaps.
    pub fn largest_singular_value(&mut self) -> Result<f64> {
        Ok(largest_singular_value(&mut self.table)? / self.size)
    }
}
