//! Finding the k largest eigenpairs of G in rounds.
//!
//! A round iterates until its leading Ritz pairs have converged. They are then *locked*: later
//! rounds stay orthogonal to them. One round is usual, and two things call for more.
//!
//! - **Repeated values.** A block of b vectors sees at most b copies of a value. So if a round finds
//!   b, nothing below them is accepted, and the next starts from a fresh and wider block.
//! - **Small singular values.** AᵀA has errors of ε·σ₁², which swamp a small σ. But once the large
//!   values are locked, the errors are ε times the square of the largest that is *left*. So each
//!   round accepts only the values near enough to its own largest.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real};

use super::basis::Basis;
use super::options::{Settings, TruncatedMethod};
use super::{lanczos, randomized};
use crate::door::error::Result;
use crate::door::memory::{copy, listed};

/// The rounding error of a Ritz pair, in ε times the largest value of its round.
const NOISE: f64 = 16.0;

/// Converged values may be copies if they are within this many times their allowed residual.
const CLUSTER: f64 = 48.0;

/// A symmetric matrix G, and what is wanted of it.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a, T> {
    /// Y ← G·X.
    pub apply: &'a dyn Fn(MatMut<'_, T>, MatRef<'_, T>) -> Result,
    pub order: usize,
    pub k: usize,
    /// Whether G is AᵀA, so that the tolerance is for the square roots of its values.
    pub is_gram: bool,
    /// The number of vectors that `apply` takes at full speed.
    pub width: usize,
    /// The work of `apply` for each vector.
    pub work: usize,
}

/// How a round ended. The basis then holds its Ritz vectors after the locked ones.
pub(super) struct Round {
    /// The Ritz values, in descending order.
    pub values: Vec<f64>,
    pub verdict: Verdict,
    /// About how many bits the worst residual has still to fall.
    pub bits_missing: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    /// Go on with the round.
    Unfinished,
    /// Lock this many pairs.
    Accept(usize),
    /// Lock this many pairs, whose last value may have more copies.
    Saturated(usize),
    /// The iterations have run out.
    Exhausted,
}

/// The state of a search.
pub(super) struct Search<'a, T: Real> {
    pub problem: Problem<'a, T>,
    options: Settings<'a, T>,
    pub basis: Basis<T>,
    pub locked: usize,
    /// The largest magnitude of any Ritz value, which approaches ‖G‖.
    pub norm: f64,
    pub iterations: usize,
    most_iterations: usize,
    /// What the iteration aims for. It leaves a margin under the caller's tolerance.
    aim: f64,
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(
        problem: Problem<'a, T>,
        options: Settings<'a, T>,
        tolerance: f64,
        most_iterations: usize,
    ) -> Self {
        Self {
            problem,
            options,
            basis: Basis::new(problem.order, options.seed),
            locked: 0,
            norm: 0.0,
            iterations: 0,
            most_iterations,
            aim: Real::max(tolerance, 8.0 * T::EPSILON.to_f64()) / 3.0,
        }
    }

    /// Searches, and has `finish` turn k vectors and ‖G‖ into a result and say whether that meets
    /// the tolerance. If it does not, the search resumes from those vectors with a tighter aim.
    pub fn run<R>(
        &mut self,
        method: TruncatedMethod,
        start: MatRef<'_, T>,
        finish: impl Fn(MatRef<'_, T>, f64) -> Result<(R, bool)>,
    ) -> Result<(R, bool)> {
        // A caller's start may lack a wanted direction, so it gets enough of each to be noticed.
        let noticed = 300.0 * self.aim * Real::sqrt(self.problem.order as f64);
        let mut noise = Real::min(Real::max(Real::sqrt(self.aim), noticed), 1.0);
        let (mut start, mut tries) = (copy(start)?, 3);
        loop {
            self.find(method, start, noise)?;
            self.basis.normalize(self.problem.k);
            let vectors = self.basis.cols(0..self.problem.k);
            let (result, converged) = phase("finish", || finish(vectors, self.norm))?;
            tries -= 1;
            if converged || tries == 0 || self.is_exhausted() {
                return Ok((result, converged));
            }
            (start, noise, self.aim) = (copy(vectors)?, 0.0, self.aim / 4.0);
        }
    }

    /// Leaves the k best vectors at the front of the basis.
    fn find(&mut self, method: TruncatedMethod, mut guess: Mat<T>, mut noise: f64) -> Result {
        let mut width = self.problem.width.max(guess.ncols());
        self.locked = 0;
        while self.wanted() > 0 {
            self.basis.truncate(self.locked);
            let round = if method == TruncatedMethod::Randomized {
                let oversampled = self.wanted() + self.problem.width.max(self.wanted() / 2).max(4);
                (self.basis).seed(oversampled.max(guess.ncols()), guess.view(), noise)?;
                randomized::round(self)?
            } else {
                self.basis.seed(width, guess.view(), noise)?;
                lanczos::round(self)?
            };
            // Pairs that stand well above the round's errors give the next round a head start.
            let least = 64.0 * NOISE * T::EPSILON.to_f64() * round.values[0];
            let useful = (round.values.iter().take(self.wanted())).filter(|&&value| value > least);
            let useful = self.locked + useful.count();
            let carried = match round.verdict {
                Verdict::Accept(count) => {
                    self.locked += count;
                    self.locked..useful.max(self.locked)
                }
                Verdict::Saturated(count) => {
                    (self.locked, width) = (self.locked + count, 2 * width);
                    0..0
                }
                _ => break,
            };
            if self.is_exhausted() {
                break;
            }
            (guess, noise) = (copy(self.basis.cols(carried))?, 0.0);
        }
        let missing = self.problem.k.saturating_sub(self.basis.len());
        self.basis.seed(missing, guess.cols(..0), 0.0)
    }

    /// How many pairs are still to be locked.
    pub fn wanted(&self) -> usize {
        self.problem.k - self.locked
    }

    pub fn is_exhausted(&self) -> bool {
        self.iterations >= self.most_iterations
    }

    /// One iteration: W ← G times the basis from column `first` on.
    pub fn multiply(&mut self, w: MatMut<'_, T>, first: usize) -> Result {
        (self.options.monitor).report("iterate", self.iterations, None)?;
        self.iterations += 1;
        let x = self.basis.cols(first..self.basis.len());
        phase("products", || (self.problem.apply)(w, x))
    }

    /// The residual ‖Gv − θv‖ at which a Ritz pair has converged.
    fn allowed(&self, value: f64) -> f64 {
        if !self.problem.is_gram {
            // Many values often crowd at zero, and one just above them is slow to stand out.
            let is_near_zero = value.abs() < 16.0 * self.aim * self.norm;
            let strict = Real::max(self.aim / 16.0, NOISE * T::EPSILON.to_f64());
            return self.norm
                * if is_near_zero {
                    Real::min(strict, self.aim)
                } else {
                    self.aim
                };
        }
        // With u = Av/σ, the residual Aᵀu − σv is that of G divided by σ.
        let negligible = self.aim * Real::sqrt(self.norm);
        negligible * Real::max(Real::sqrt(Real::max(value, 0.0)), negligible / 2.0)
    }

    /// Judges a round with blocks of `width` by its Ritz values and `residual(i)` of each pair.
    pub fn judge(
        &mut self,
        values: &[T],
        residual: impl Fn(usize) -> T,
        width: usize,
    ) -> Result<Round> {
        let values = listed(values.iter().map(|value| value.to_f64()))?;
        self.norm = values
            .iter()
            .map(|value| value.abs())
            .fold(self.norm, Real::max);
        let noise = NOISE * T::EPSILON.to_f64() * values[0];
        let is_trusted = |&i: &usize| {
            let is_clear = |&value: &f64| noise <= self.allowed(value) || 2.0 * value > values[0];
            !self.problem.is_gram || values.get(i).is_none_or(is_clear)
        };
        let trusted = 1 + (1..self.wanted()).take_while(is_trusted).count();
        let converged = (0..trusted.min(values.len()))
            .take_while(|&i| residual(i).to_f64() <= self.allowed(values[i]))
            .count();
        let saturated = (0..converged).find_map(|i| {
            let least = values[i] - CLUSTER * self.allowed(values[i]);
            let end = values.partition_point(|&value| value >= least);
            let is_final = end <= converged || converged == trusted;
            (end >= i + width && is_final && end < self.wanted()).then_some(end.min(converged))
        });
        let verdict = match saturated {
            Some(end) => Verdict::Saturated(end),
            None if converged == trusted => Verdict::Accept(converged),
            None if self.is_exhausted() => Verdict::Exhausted,
            None => Verdict::Unfinished,
        };
        let excess = |i: usize| residual(i).to_f64() / self.allowed(values[i]);
        let worst = (0..trusted.min(values.len()))
            .map(excess)
            .fold(1.0, Real::max);
        Ok(Round {
            bits_missing: (worst as u128).max(1).ilog2() as usize + 1,
            values,
            verdict,
        })
    }
}
