//! Choosing a method by its error on held-out cells.
//!
//! Each family is a path from the column means towards ever freer models. Each point starts from
//! the fills of the one before and is only roughly converged, and the path ends once it has
//! stopped improving. Last comes a blend, which starts from the best Gaussian.

use alloc::vec::Vec;

use core_mat::{Real, threads};
use decomp::Monitor;

use super::blend::{Weights, held_out_errors};
use super::fit::{Report, Stop};
use super::folds::{Fold, Hidden, folds};
use super::gaussian::pass_work;
use super::memory::{list, push, repeated, try_list};
use super::table::Table;
use super::{Error, Family, HeldOut, Method, Result};

const SHRINKAGES: [f64; 12] = [
    0.9, 0.7, 0.5, 0.3, 0.2, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-5, 1e-6,
];

/// The most components that a search tries.
const MOST_RANK: usize = 100;

/// The share of the best error by which a method must improve on it, to be worth its slower fit.
const GAIN: f64 = 1e-3;

/// The work of a pass up to which Gaussian EM is always tried: some tens of milliseconds. On a
/// large table it may take what a pass of rank 500 would.
const GAUSSIAN_WORK: usize = 1 << 29;

/// The same with more columns than rows. The covariance is then of low rank but for its shrinkage,
/// so the other families fit nearly the same model for far less.
const WIDE_GAUSSIAN_WORK: usize = 1 << 26;

/// The hidden cells from which a path's errors are smooth enough for one clear rise to end it.
const SMOOTH_CELLS: usize = 30_000;

/// The rows for each column from which the whole covariance is known so well that no low-rank model
/// of it can do better.
const AMPLE_ROWS: usize = 50;

/// The hidden cells that can tell a small gain from luck, and the share of the error that a blend
/// must then save, to be worth its slower fit.
const MANY_CELLS: usize = 4000;
const BLEND_GAIN: f64 = 5e-3;

/// The standard errors by which a single method must beat the blend, on fewer cells.
const CLEAR_LEAD: f64 = 3.0;

/// Under this many hidden cells, failing to beat the column means says nothing against a model.
const FEW_CELLS: usize = 10;

/// What to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Candidates {
    All,
    Family(Family),
    One(Method),
}

/// What to fit to the whole table. With `weights`, the method is the Gaussian that a blend starts from.
pub(super) struct Choice {
    pub method: Method,
    pub weights: Option<Weights>,
}

impl Choice {
    pub fn only(method: Method) -> Self {
        let weights = None;
        Self { method, weights }
    }

    pub fn name(&self) -> Method {
        self.weights.as_ref().map_or(self.method, |_| Method::Blend)
    }
}

/// A choice, with its squared error on each hidden cell, and the root of their weighted mean.
struct Trial {
    choice: Choice,
    squares: Vec<f64>,
    error: f64,
}

struct Search<'a> {
    table: &'a Table,
    folds: Vec<Fold>,
    monitor: Monitor<'a>,
    trials: Vec<(Method, f64)>,
    /// The trials that are done or skipped, and all that there could be.
    done: usize,
    total: usize,
}

/// The best of the `candidates`, with λ in working units, and its errors if any cell can be hidden.
pub(super) fn search(
    table: &Table,
    candidates: Candidates,
    stop: Stop,
    seed: u64,
    monitor: Monitor<'_>,
) -> Result<(Choice, Option<HeldOut>)> {
    let mut folds = folds(table, most_folds(table, candidates), seed)?;
    let Some(first) = folds.first_mut() else {
        let method = match candidates {
            Candidates::One(method) if method != Method::Blend => method,
            _ => Method::Means,
        };
        return Ok((Choice::only(method), None));
    };
    let paths = paths(table, first, candidates)?;
    let mut search = Search {
        table,
        folds,
        monitor,
        trials: Vec::new(),
        done: 0,
        total: paths.iter().map(Vec::len).sum::<usize>() + 1,
    };
    let means = search.trial(Method::Means, stop)?;
    search.record(&means)?;
    let best = match candidates {
        Candidates::One(Method::Means) => None,
        Candidates::One(method) if method != Method::Blend => {
            let trial = search.trial(method, stop)?;
            search.record(&trial)?;
            Some(trial)
        }
        _ => search.best_of(&paths, &means, candidates)?,
    };
    let means_error = means.error;
    let best = best.unwrap_or(means);
    let held_out = search.held_out(&best, means_error)?;
    Ok((best.choice, Some(held_out)))
}

/// Whether a search of all families includes Gaussian EM.
pub(super) fn suits_gaussian(table: &Table) -> bool {
    let (n, p) = table.shape();
    let always = if p > n {
        WIDE_GAUSSIAN_WORK
    } else {
        GAUSSIAN_WORK
    };
    table.columns.standardize.center && pass_work(table) <= threads::work([n, p, 1000]).max(always)
}

/// On a wide table Gaussian EM is slow however few the cells, so it gets fewer folds.
fn most_folds(table: &Table, candidates: Candidates) -> usize {
    let work = pass_work(table).max(1);
    match candidates {
        Candidates::All if suits_gaussian(table) => (GAUSSIAN_WORK / 16 / work).max(1),
        Candidates::Family(Family::Gaussian) | Candidates::One(Method::Blend) => {
            (GAUSSIAN_WORK / work).max(1)
        }
        _ => usize::MAX,
    }
}

fn paths(table: &Table, fold: &mut Fold, candidates: Candidates) -> Result<Vec<Vec<Method>>> {
    let (n, p) = table.shape();
    let families: &[Family] = match candidates {
        Candidates::One(Method::Blend) => &[Family::Gaussian],
        Candidates::One(_) => &[],
        Candidates::Family(family) => &[family],
        Candidates::All if !suits_gaussian(table) => &[Family::Regularized, Family::SoftThreshold],
        Candidates::All if table.observed_count() / p >= (AMPLE_ROWS * p).max(n / 2) => {
            &[Family::Gaussian]
        }
        Candidates::All => &[Family::Gaussian, Family::Regularized, Family::SoftThreshold],
    };
    let most = table.full_rank().saturating_sub(1).min(MOST_RANK);
    let ranks = || {
        let all = core::iter::successors(Some(1), |k| Some(k + (k / 8).max(1)));
        all.take_while(|&k| k <= most)
    };
    try_list(families.iter().map(|family| match family {
        Family::LowRank => list(ranks().map(|rank| Method::LowRank { rank })),
        Family::Regularized => list(ranks().map(|rank| Method::Regularized { rank })),
        Family::Gaussian => list(SHRINKAGES.map(|shrinkage| Method::Gaussian { shrinkage })),
        Family::SoftThreshold => thresholds(table, fold.largest_singular_value()?),
    }))
}

/// Thresholds that fall from the `largest` singular value.
fn thresholds(table: &Table, largest: f64) -> Result<Vec<Method>> {
    let max_rank = (table.full_rank() > 2 * MOST_RANK).then_some(MOST_RANK);
    let lambdas = core::iter::successors(Some(largest), |lambda| Some(0.6 * lambda));
    let methods = lambdas.map(|lambda| Method::SoftThreshold { lambda, max_rank });
    list(methods.skip(1).take(24))
}

/// When a trial has converged well enough, given the least error so far.
fn rough(error: f64) -> Stop {
    Stop {
        tolerance: 0.02 * error.clamp(1e-4, 1.0),
        reduction: 0.0,
        allows_rounding: true,
        max_iterations: 30,
    }
}

impl Search<'_> {
    /// The best point on the `paths`, or their blend, if it beats the `means`.
    fn best_of(
        &mut self,
        paths: &[Vec<Method>],
        means: &Trial,
        candidates: Candidates,
    ) -> Result<Option<Trial>> {
        let (mut best, mut gaussian): (Option<Trial>, _) = (None, None);
        for path in paths {
            let end = self.done + path.len();
            if let Some(trial) = self.follow(path)? {
                if matches!(trial.choice.method, Method::Gaussian { .. }) {
                    gaussian = Some((trial.choice.method, trial.error));
                }
                if self.lead(&trial, best.as_ref().unwrap_or(means)) > 1.0 {
                    best = Some(trial);
                }
            }
            self.done = end;
        }
        match (candidates, gaussian) {
            (Candidates::One(_), Some((start, error))) => self.blend(start, error, &|_, _, _| true),
            (Candidates::All, Some((start, error))) if self.table.columns.standardize.scale => {
                let is_better = |search: &Self, blend: &Trial, is_exact| {
                    search.prefers(blend, is_exact, best.as_ref(), means)
                };
                Ok(self.blend(start, error, &is_better)?.or(best))
            }
            _ => Ok(best),
        }
    }

    /// Whether to use the `blend` in place of the best `single` method, or failing that the `means`.
    /// `is_exact` says whether it found an exact relation.
    ///
    /// The single method was picked for its luck on these very cells, and the blend was not, so
    /// the blend has the benefit of the doubt.
    fn prefers(
        &self,
        blend: &Trial,
        is_exact: bool,
        single: Option<&Trial>,
        means: &Trial,
    ) -> bool {
        let cells = blend.squares.len();
        match single {
            _ if blend.error > means.error => false,
            None => is_exact || cells < FEW_CELLS || self.lead(blend, means) > 1.0,
            Some(single) if cells >= MANY_CELLS && !is_exact => {
                blend.error < (1.0 - BLEND_GAIN) * single.error
            }
            Some(single) => self.lead(single, blend) < CLEAR_LEAD,
        }
    }

    /// The best point on a path.
    fn follow(&mut self, path: &[Method]) -> Result<Option<Trial>> {
        let (mut best, mut least, mut misses) = (None, f64::INFINITY, 0);
        self.trial(Method::Means, rough(least))?;
        for &method in path {
            let trial = match self.trial(method, rough(least)) {
                Err(Error::SingularCovariance) => break,
                outcome => outcome?,
            };
            self.done += 1;
            self.record(&trial)?;
            let has_risen =
                trial.squares.len() >= SMOOTH_CELLS && trial.error > (1.0 + 3.0 * GAIN) * least;
            if trial.error < (1.0 - GAIN) * least {
                (least, misses) = (trial.error, 0);
                best = Some(trial);
            } else {
                misses += 1;
            }
            if misses == 3 || has_risen {
                break;
            }
        }
        Ok(best)
    }

    fn trial(&mut self, method: Method, stop: Stop) -> Result<Trial> {
        self.on_each_fold(&|fold, report| fold.run(method, stop, report))?;
        self.judged(
            Choice::only(method),
            self.folds.iter().flat_map(Fold::errors),
        )
    }

    /// The blend that starts from the Gaussian `start`, which has this `error`, if it `is_wanted`.
    fn blend(
        &mut self,
        start: Method,
        error: f64,
        is_wanted: &dyn Fn(&Self, &Trial, bool) -> bool,
    ) -> Result<Option<Trial>> {
        self.on_each_fold(&|fold, report| {
            fold.run(Method::Means, rough(error), report)?;
            fold.run(start, rough(error), report)?;
            fold.convene(report)
        })?;
        let (mut trial, is_exact) = self.blended(start)?;
        let mut is_kept = is_wanted(self, &trial, is_exact);
        if is_kept {
            // This step costs the most and gains the least, so it waits until it is needed.
            self.on_each_fold(&|fold, report| fold.refine(report))?;
            trial = self.blended(start)?.0;
            is_kept = is_wanted(self, &trial, is_exact);
        }
        self.record(&trial)?;
        Ok(is_kept.then_some(trial))
    }

    /// The blend of the folds' opinions, and whether it relies on an exact relation.
    fn blended(&self, method: Method) -> Result<(Trial, bool)> {
        let cells = list(self.folds.iter().flat_map(Fold::opinions))?;
        let weights = Weights::learn(self.table.shape().1, cells.iter())?;
        let is_exact = cells
            .iter()
            .any(|(cell, opinion)| weights.is_exact(cell.col, opinion));
        let errors = held_out_errors(self.table.shape().1, &cells)?;
        let weights = Some(weights);
        Ok((
            self.judged(Choice { method, weights }, errors.into_iter())?,
            is_exact,
        ))
    }

    fn on_each_fold(&mut self, task: &(dyn Fn(&mut Fold, Report<'_>) -> Result + Sync)) -> Result {
        let report = |_| Ok(self.monitor.report("search", self.done, Some(self.total))?);
        if let [fold] = &mut self.folds[..] {
            return task(fold, &report);
        }
        // Only a small table has several folds, so threads take one each, between two reports.
        report(0)?;
        let work = self.folds.iter().map(|fold| fold.table.work(256)).sum();
        threads::try_for_each(work, &mut self.folds, |fold| task(fold, &|_| Ok(())))
    }

    fn cells(&self) -> impl Iterator<Item = &Hidden> + Clone {
        self.folds.iter().flat_map(|fold| &fold.hidden)
    }

    /// The trial of a `choice` that has these `errors` on the hidden cells.
    fn judged(&self, choice: Choice, errors: impl Iterator<Item = f64>) -> Result<Trial> {
        let squares = list(errors.map(|error| error * error))?;
        let terms = self
            .cells()
            .zip(&squares)
            .map(|(cell, square)| cell.weight * square);
        let error = Real::sqrt(terms.sum::<f64>());
        Ok(Trial {
            choice,
            squares,
            error,
        })
    }

    fn record(&mut self, trial: &Trial) -> Result {
        push(&mut self.trials, (trial.choice.name(), trial.error))
    }

    /// By how many standard errors of the difference `this` trial is better than the `other`. Among
    /// so many trials, a lead under 1 is as likely to be luck.
    fn lead(&self, this: &Trial, other: &Trial) -> f64 {
        let gains = other.squares.iter().zip(&this.squares).map(|(a, b)| a - b);
        let gains = self.cells().map(|cell| cell.weight).zip(gains);
        let mean: f64 = gains.clone().map(|(weight, gain)| weight * gain).sum();
        let scatter = gains.map(|(weight, gain)| weight * (gain - mean));
        mean / Real::sqrt(scatter.map(|x| x * x).sum::<f64>())
            .max(1e-9 * other.error * other.error + f64::TINY)
    }

    /// The account of the search, in the caller's terms.
    fn held_out(mut self, best: &Trial, means_error: f64) -> Result<HeldOut> {
        let (table, (n, p)) = (self.table, self.table.shape());
        // Rows with nothing observed are not in the table. They get the means, which err by 1.
        let empty = table.empty_rows;
        let with_empty = |error: f64, gaps: usize, empty: usize| match empty {
            0 => error,
            _ => Real::sqrt((gaps as f64 * error * error + empty as f64) / (gaps + empty) as f64),
        };
        let overall = |error| with_empty(error, table.gap_count(), empty * p);

        let mut sums = repeated((0.0, 0.0), p)?;
        for (cell, square) in self.cells().zip(&best.squares) {
            sums[cell.col].0 += cell.weight * square;
            sums[cell.col].1 += cell.weight;
        }
        let mut column_errors = repeated(None, table.columns.all.len())?;
        for (&j, (squares, weight)) in table.columns.modelled.iter().zip(sums) {
            let gaps = n - table.columns.all[j].count;
            column_errors[j] = match weight > 0.0 {
                true => Some(with_empty(Real::sqrt(squares / weight), gaps, empty)),
                false => (gaps == 0 && empty > 0).then_some(1.0),
            };
        }
        for (method, error) in &mut self.trials {
            (*method, *error) = (
                method.rescaled(1.0 / table.columns.common_unit),
                overall(*error),
            );
        }
        Ok(HeldOut {
            error: overall(best.error),
            column_errors,
            means_error: overall(means_error),
            cells: best.squares.len(),
            trials: self.trials,
        })
    }
}
