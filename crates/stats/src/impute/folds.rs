//! Copies of a table with some of the observed cells [hidden](super::hiding), on which to judge a
//! method.
//!
//! A small table needs several to hide enough cells, and a large one has enough in one. Each copy is
//! standardized afresh, so nothing about its hidden cells reaches the method.

use alloc::vec::Vec;

use core_mat::Real;

use super::columns::Columns;
use super::experts::{Experts, Opinion};
use super::fit::{Fit, Report, Stop};
use super::hiding::{Dealer, Pick};
use super::memory::{list, push, repeated, tabulate};
use super::subspace::largest_singular_value;
use super::table::Table;
use super::{Method, Result};

const MOST_FOLDS: usize = 16;

/// The hidden cells that are enough, in all and for one column. Their error is then known to about
/// 1%, and the difference between two methods much better.
const ENOUGH_CELLS: usize = 8000;
const ENOUGH_FOR_COLUMN: usize = 2000;

/// The cells of all the copies, beyond which no more are made.
const MOST_CELLS: usize = 1_000_000;

/// A hidden cell.
pub(super) struct Hidden {
    /// Its row in the copy, and its column in the whole table.
    pub row: usize,
    pub col: usize,
    /// The share of the real gaps that it stands for.
    pub weight: f64,
    /// Its place among the copy's gaps, unless its row is empty or its column constant there.
    gap: Option<usize>,
    /// A fill z errs by `mean_error` + `slope`·(z − `mean`) standard deviations.
    mean: f64,
    mean_error: f64,
    slope: f64,
}

impl Hidden {
    fn error(&self, fill: f64) -> f64 {
        self.mean_error + self.slope * (fill - self.mean)
    }
}

pub(super) struct Fold {
    pub table: Table,
    pub hidden: Vec<Hidden>,
    fit: Fit,
    /// The members of a blend, and what they make of those of the gaps that are hidden cells.
    experts: Option<Experts>,
    opinions: Vec<Option<Opinion>>,
    /// The size of its singular values, beside those of the whole table.
    size: f64,
}

/// The folds that have cells to hide, but no more than `most`.
pub(super) fn folds(whole: &Table, most: usize, seed: u64) -> Result<Vec<Fold>> {
    let mut dealer = Dealer::new(whole, seed)?;
    let affordable = MOST_CELLS.div_ceil((dealer.sample.len() * whole.shape().1).max(1));
    let enough = ENOUGH_CELLS.min(ENOUGH_FOR_COLUMN.saturating_mul(dealer.targets.len()));
    let (mut folds, mut cells) = (Vec::new(), 0);
    while cells < enough && folds.len() < most.min(affordable).min(MOST_FOLDS) {
        let picks = dealer.round()?;
        let fold = Fold::new(whole, &dealer.sample, &picks)?;
        // The last few cells are not worth a fit of their own.
        if 4 * fold.hidden.len() <= cells / folds.len().max(1) {
            break;
        }
        cells += fold.hidden.len();
        push(&mut folds, fold)?;
    }

    // Each column's cells share the weight of its gaps.
    let mut totals = repeated(0.0, whole.shape().1)?;
    (folds.iter().flat_map(|fold| &fold.hidden)).for_each(|cell| totals[cell.col] += cell.weight);
    let gaps = |j: usize| dealer.gaps_in(j).max(1) as f64;
    let all: f64 = (0..totals.len())
        .filter(|&j| totals[j] > 0.0)
        .map(gaps)
        .sum();
    for cell in folds.iter_mut().flat_map(|fold| &mut fold.hidden) {
        cell.weight *= gaps(cell.col) / (all * totals[cell.col]);
    }
    Ok(folds)
}

impl Fold {
    /// The copy of `rows` that hides the `picks`.
    fn new(whole: &Table, rows: &[usize], picks: &[Pick]) -> Result<Self> {
        let p = whole.shape().1;
        let mut cells = tabulate(rows.len(), p, |i, j| whole.rows[(j, rows[i])])?;
        (picks.iter()).for_each(|pick| cells[(pick.row, pick.col)] = f64::NAN);
        let table = Table::new(&cells, Columns::of(&cells, whole.columns.standardize)?)?;

        let mut places = repeated(None, p)?;
        (table.columns.modelled.iter().enumerate()).for_each(|(k, &j)| places[j] = Some(k));
        let spreads = list(whole.columns.iter().map(|column| column.spread))?;
        let judged = picks
            .iter()
            .filter(|pick| pick.weight > 0.0 && spreads[pick.col] > f64::TINY);
        let hidden = list(judged.map(|&Pick { row, col, weight }| {
            let (column, place) = (
                table.columns.all[col],
                table.origins.binary_search(&row).ok(),
            );
            Hidden {
                row,
                col,
                weight,
                gap: (place.zip(places[col])).and_then(|(i, k)| table.gaps.position(i, k)),
                mean: column.working_mean,
                mean_error: (column.mean - whole.rows[(col, rows[row])]) / spreads[col],
                slope: column.working_unit() / spreads[col],
            }
        }))?;
        let share = table.observed_count() as f64 / whole.observed_count() as f64;
        Ok(Self {
            size: table.columns.common_unit * Real::sqrt(share),
            fit: Fit::new(&table)?,
            experts: None,
            opinions: Vec::new(),
            table,
            hidden,
        })
    }

    /// Runs `method` from where the last one left off. The next family must start with
    /// [`Method::Means`].
    pub fn run(&mut self, method: Method, stop: Stop, report: Report<'_>) -> Result {
        let method = method.rescaled(self.size).within(self.table.full_rank());
        self.fit
            .run(&mut self.table, method, stop, report)
            .map(drop)
    }

    /// The last run's error on each hidden cell, in standard deviations.
    pub fn errors(&self) -> impl Iterator<Item = f64> {
        let fills = self.fit.fills();
        (self.hidden.iter()).map(|cell| {
            cell.gap
                .map_or(cell.mean_error, |gap| cell.error(fills[gap]))
        })
    }

    /// Fits the members of a blend, starting from the last run, and asks them about the hidden cells.
    pub fn convene(&mut self, report: Report<'_>) -> Result {
        if self.fit.normal().is_some() {
            let has_gaps = list(
                self.table
                    .columns
                    .iter()
                    .map(|c| c.count < self.table.shape().0),
            )?;
            self.experts = Some(Experts::fit(
                &mut self.table,
                &mut self.fit,
                &|j| has_gaps[j],
                report,
            )?);
        }
        self.consult(report)
    }

    /// [Refines](Experts::refine) them, and asks again.
    pub fn refine(&mut self, report: Report<'_>) -> Result {
        if let Some(experts) = &mut self.experts {
            experts.refine(&mut self.table, report)?;
        }
        self.consult(report)
    }

    fn consult(&mut self, report: Report<'_>) -> Result {
        self.opinions = repeated(None, self.table.gap_count())?;
        let mut is_hidden = repeated(false, self.table.gap_count())?;
        (self.hidden.iter().filter_map(|cell| cell.gap)).for_each(|gap| is_hidden[gap] = true);
        self.experts.as_ref().map_or(Ok(()), |experts| {
            let keep = |_, opinion| Some(opinion);
            experts.consult(
                &self.table,
                &|gap| is_hidden[gap],
                &keep,
                &mut self.opinions,
                report,
            )
        })
    }

    /// Each hidden cell, with the errors of the experts in place of their guesses.
    pub fn opinions(&self) -> impl Iterator<Item = (&Hidden, Opinion)> {
        (self.hidden.iter()).map(|cell| match cell.gap.and_then(|gap| self.opinions[gap]) {
            Some(opinion) => (cell, opinion.map(|guess| cell.error(guess))),
            None => (cell, Opinion::unanimous(cell.mean_error)),
        })
    }

    /// Roughly the largest singular value of the whole table, with the means in its gaps.
    pub fn largest_singular_value(&mut self) -> Result<f64> {
        Ok(largest_singular_value(&mut self.table)? / self.size)
    }
}
