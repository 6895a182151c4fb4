//! Choosing a method by its error on held-out cells.
//!
//! Each family is a path from the column means towards ever freer models. Each point starts from
//! the fills of the one before and is only roughly converged, and the path ends once it has
//! stopped improving.

use alloc::{vec, vec::Vec};

use core_mat::{Real, threads};
use decomp::Monitor;

use super::fit::Stop;
use super::folds::{Fold, folds};
use super::gaussian::pass_work;
use super::table::Table;
use super::{Family, HeldOut, Method, Result};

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

/// What to try.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Candidates {
    All,
    Family(Family),
    One(Method),
}

/// A method, with its squared error on each hidden cell, and the root of their mean.
struct Trial {
    method: Method,
    squares: Vec<f64>,
    error: f64,
}

struct Search<'a> {
    folds: Vec<Fold>,
    monitor: Monitor<'a>,
    trials: Vec<(Method, f64)>,
    /// The trials that are done or skipped, and all that there could be.
    done: usize,
    total: usize,
}

/// The best of the `candidates`, unless there is no cell to hide. λ is in working units.
pub(super) fn search(
    table: &Table,
    candidates: Candidates,
    stop: Stop,
    seed: u64,
    monitor: Monitor<'_>,
) -> Result<Option<(Method, HeldOut)>> {
    let mut folds = folds(table, most_folds(table, candidates), seed)?;
    let Some(first) = folds.first_mut() else {
        return Ok(None);
    };
    let paths = paths(table, first, candidates)?;
    let mut search = Search {
        folds,
        monitor,
        trials: Vec::new(),
        done: 0,
        total: paths.iter().map(Vec::len).sum(),
    };
    let means = search.trial(Method::Means, stop)?;
    search.trials.push((Method::Means, means.error));
    let best = match candidates {
        Candidates::One(Method::Means) => None,
        Candidates::One(method) => {
            let trial = search.trial(method, stop)?;
            search.trials.push((method, trial.error));
            Some(trial)
        }
        _ => search.best_of(&paths, &means)?,
    };
    let best = best.as_ref().unwrap_or(&means);
    let held_out = HeldOut {
        error: best.error,
        means_error: means.error,
        cells: means.squares.len(),
        trials: search.trials,
    };
    Ok(Some((best.method, held_out)))
}

/// Whether a search of all families includes Gaussian EM.
fn suits_gaussian(table: &Table) -> bool {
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
        Candidates::Family(Family::Gaussian) => (GAUSSIAN_WORK / work).max(1),
        _ => usize::MAX,
    }
}

fn paths(table: &Table, fold: &mut Fold, candidates: Candidates) -> Result<Vec<Vec<Method>>> {
    let families = match candidates {
        Candidates::One(method) => return Ok(vec![vec![method]]),
        Candidates::Family(family) => vec![family],
        Candidates::All => {
            let suits = suits_gaussian(&fold.table);
            let others = [Family::Regularized, Family::SoftThreshold];
            Vec::from_iter(suits.then_some(Family::Gaussian).into_iter().chain(others))
        }
    };
    let most = table.full_rank().saturating_sub(1).min(MOST_RANK);
    let ranks = || {
        let all = core::iter::successors(Some(1), |k| Some(k + (k / 8).max(1)));
        all.take_while(|&k| k <= most)
    };
    let path = |family| {
        Ok(match family {
            Family::LowRank => Vec::from_iter(ranks().map(|rank| Method::LowRank { rank })),
            Family::Regularized => Vec::from_iter(ranks().map(|rank| Method::Regularized { rank })),
            Family::Gaussian => SHRINKAGES
                .map(|shrinkage| Method::Gaussian { shrinkage })
                .to_vec(),
            Family::SoftThreshold => thresholds(table, fold.largest_singular_value()?),
        })
    };
    families.into_iter().map(path).collect()
}

/// Thresholds that fall from the `largest` singular value.
fn thresholds(table: &Table, largest: f64) -> Vec<Method> {
    let max_rank = (table.full_rank() > 2 * MOST_RANK).then_some(MOST_RANK);
    let lambdas = core::iter::successors(Some(largest), |lambda| Some(0.6 * lambda));
    let methods = lambdas.map(|lambda| Method::SoftThreshold { lambda, max_rank });
    methods.skip(1).take(24).collect()
}

impl Search<'_> {
    /// The best point on the `paths`, if it beats the `means`.
    fn best_of(&mut self, paths: &[Vec<Method>], means: &Trial) -> Result<Option<Trial>> {
        let mut best: Option<Trial> = None;
        for path in paths {
            let end = self.done + path.len();
            if let Some(trial) = self.follow(path)?
                && trial.beats(best.as_ref().unwrap_or(means))
            {
                best = Some(trial);
            }
            self.done = end;
        }
        Ok(best)
    }

    /// The best point on a path.
    fn follow(&mut self, path: &[Method]) -> Result<Option<Trial>> {
        let (mut best, mut least, mut misses) = (None, f64::INFINITY, 0);
        let stop = |error: f64| Stop {
            tolerance: 0.02 * error.clamp(1e-4, 1.0),
            reduction: 0.0,
            allows_rounding: true,
            max_iterations: 30,
        };
        self.trial(Method::Means, stop(least))?;
        for &method in path {
            let trial = self.trial(method, stop(least))?;
            self.done += 1;
            self.trials.push((method, trial.error));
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
        let report = |_| Ok(self.monitor.report("search", self.done, Some(self.total))?);
        if let [fold] = &mut self.folds[..] {
            fold.run(method, stop, &report)?;
        } else {
            // Only a small table has several folds, so threads take one each, between two reports.
            report(0)?;
            let work = self.folds.iter().map(|fold| fold.table.work(256)).sum();
            threads::try_for_each(work, &mut self.folds, |fold| {
                fold.run(method, stop, &|_| Ok(()))
            })?;
        }
        let squares = Vec::from_iter(self.folds.iter().flat_map(Fold::errors));
        let error = Real::sqrt(squares.iter().sum::<f64>() / squares.len() as f64);
        Ok(Trial {
            method,
            squares,
            error,
        })
    }
}

impl Trial {
    /// Whether this is better than `other` by more than the standard error of the difference.
    /// Among so many trials, a smaller lead is as likely to be luck.
    fn beats(&self, other: &Self) -> bool {
        let gains = other.squares.iter().zip(&self.squares).map(|(a, b)| a - b);
        let (count, total) = (self.squares.len() as f64, gains.clone().sum::<f64>());
        let scatter: f64 = gains
            .map(|g| (g - total / count) * (g - total / count))
            .sum();
        total > Real::sqrt(scatter)
    }
}
