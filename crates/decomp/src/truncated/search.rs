//! Finding the k largest eigenpairs of G in rounds.
//!
//! A round iterates until its leading Ritz pairs have converged. They are then *locked*: later
//! rounds stay orthogonal to them. One round is usual, and two things call for more.
//!
//! - **Repeated values.** A block of b vectors sees at most b copies of a value. So if a round finds
//!   b, nothing below them is accepted, and the next starts from a fresh and wider block.
//! - **Small singular values.** AᵀA has errors of ε·σ₁², which swamp a small σ. But once the large
//!   values are locked, the errors are ε times the square of the largest that is *left*. So each
//!   round accepts only the values near enough to its own largest. The same goes for an inverse,
//!   whose largest value may be that of a null vector.

use alloc::vec::Vec;

use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar};

use super::basis::{Basis, Metric, picked, ranked};
use super::options::Settings;
use super::results::TruncatedMethod;
use super::{lanczos, randomized};
use crate::auto::eigen::options::SymmetricEigen;
use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::memory::{copy, listed, matrix};

/// The rounding error of a Ritz pair, in ε times the largest value of its round.
const NOISE: f64 = 16.0;

/// Converged values may be copies if they are within this many times their allowed residual.
const CLUSTER: f64 = 48.0;

/// The iterations after which the first pair of an inverse is close, unless the shift is too far away.
const PATIENCE: usize = 12;

/// What G is, which decides the order of its values and how small a residual must be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The tolerance is a share of ‖G‖.
    Signed,
    /// The same, and the largest magnitudes are wanted.
    Unsigned,
    /// G is AᴴA, so the tolerance is for the square roots of its values.
    Gram,
    /// The largest magnitudes are wanted, and the tolerance is a share of each.
    Inverse,
}

/// A matrix G that is symmetric in the `metric`, and what is wanted of it.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a, T: Scalar> {
    /// Y ← G·X.
    pub apply: &'a dyn Fn(MatMut<'_, T>, MatRef<'_, T>) -> Result,
    pub order: usize,
    pub k: usize,
    pub kind: Kind,
    pub metric: Option<&'a dyn Metric<T>>,
    /// The number of vectors that `apply` takes at full speed.
    pub width: usize,
    /// The work of `apply` for each vector.
    pub work: usize,
}

/// How a round ended. The basis then holds its Ritz vectors after the locked ones.
pub(super) struct Round {
    /// The Ritz values, best first.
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
    /// The iterations have run out, or the search has given up.
    Exhausted,
}

/// The state of a search.
pub(super) struct Search<'a, T: Scalar> {
    pub problem: Problem<'a, T>,
    options: Settings<'a, T>,
    pub basis: Basis<'a, T>,
    pub locked: usize,
    /// The values of the locked vectors, and then those of the last round.
    pub values: Vec<f64>,
    /// The search gives up if its first value is under this, and is slow to converge.
    pub gives_up_below: f64,
    /// The residual of the first pair, if the search has given up.
    pub stalled_at: Option<f64>,
    /// The largest magnitude of any Ritz value, which approaches ‖G‖.
    pub norm: f64,
    pub iterations: usize,
    pub most_iterations: usize,
    /// What the iteration aims for. It leaves a margin under the caller's tolerance.
    pub aim: f64,
}

impl<'a, T: Scalar> Search<'a, T> {
    pub fn new(
        problem: Problem<'a, T>,
        options: Settings<'a, T>,
        tolerance: f64,
        most_iterations: usize,
    ) -> Self {
        Self {
            problem,
            options,
            basis: Basis::new(problem.order, options.seed, problem.metric),
            locked: 0,
            values: Vec::new(),
            gives_up_below: f64::NEG_INFINITY,
            stalled_at: None,
            norm: 0.0,
            iterations: 0,
            most_iterations,
            aim: Real::max(tolerance, 8.0 * T::Real::EPSILON.to_f64()) / 3.0,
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
        let (mut start, mut noise, mut tries) = (copy(start)?, self.noise(), 3);
        loop {
            self.locked = 0;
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

    /// A caller's start may lack a wanted direction, so it gets enough of each to be noticed.
    pub fn noise(&self) -> f64 {
        let noticed = 300.0 * self.aim * Real::sqrt(self.problem.order as f64);
        Real::min(Real::max(Real::sqrt(self.aim), noticed), 1.0)
    }

    /// Locks pairs until there are k, or leaves the best that it found after the locked ones.
    pub fn find(&mut self, method: TruncatedMethod, mut guess: Mat<T>, mut noise: f64) -> Result {
        let mut width = self.problem.width.max(guess.ncols());
        while self.wanted() > 0 {
            self.basis.truncate(self.locked);
            let round = if method == TruncatedMethod::Randomized {
                let oversampled = self.wanted() + self.problem.width.max(self.wanted() / 2).max(4);
                (self.basis).seed(oversampled.max(guess.ncols()), guess.view(), noise)?;
                randomized::round(self)?
            } else {
                self.basis.seed(width, guess.view(), noise)?;
                self.purify(self.locked)?;
                if self.basis.len() == self.locked {
                    break;
                }
                lanczos::round(self)?
            };
            let known = self.values[..self.locked].iter().chain(&round.values);
            self.values = listed(known.copied().take(self.problem.k))?;
            // Pairs that stand well above the round's errors give the next round a head start.
            let least = 64.0 * NOISE * T::Real::EPSILON.to_f64() * self.merit(round.values[0]);
            let useful = (round.values.iter().take(self.wanted()))
                .filter(|&&value| self.merit(value) > least);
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
            // Rounding in a singular metric may have made the space seem full, so a new round looks again.
            self.basis.dimension = self.problem.order;
            (guess, noise) = (copy(self.basis.cols(carried))?, 0.0);
            // A round that pollution ended with nothing locked may have caught it from the locked vectors.
            if round.verdict == Verdict::Accept(0) {
                self.basis.truncate(self.locked);
                self.purify(0)?;
                self.locked = self.basis.len();
                // A narrow block adds the guesses together, and could lose each round's progress for ever.
                width = (2 * width).min(guess.ncols()).max(width);
            }
        }
        let missing = self.problem.k.saturating_sub(self.basis.len());
        self.basis.seed(missing, guess.cols(..0), 0.0)
    }

    /// Replaces the vectors from `first` on by their products with an inverse, which have no part that the
    /// metric does not see.
    fn purify(&mut self, first: usize) -> Result {
        let width = self.basis.len() - first;
        if self.problem.metric.is_none() || self.problem.kind != Kind::Inverse || width == 0 {
            return Ok(());
        }
        let mut w = matrix(self.problem.order, width)?;
        (self.problem.apply)(w.view_mut(), self.basis.cols(first..self.basis.len()))?;
        self.basis.truncate(first);
        self.basis.is_polluted = false;
        self.basis.extend(w.view()).map(drop)
    }

    /// How many pairs are still to be locked.
    pub fn wanted(&self) -> usize {
        self.problem
            .k
            .min(self.basis.dimension)
            .saturating_sub(self.locked)
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.problem.kind, Kind::Unsigned | Kind::Inverse)
    }

    /// What the values are ordered by.
    fn merit(&self, value: f64) -> f64 {
        if self.is_unsigned() {
            value.abs()
        } else {
            value
        }
    }

    /// The eigenpairs of the upper triangle of `h`, best first.
    pub fn ritz(&self, h: MatRef<'_, T>) -> Result<SymmetricEigen<T>> {
        let upper = SymmetricEigen::options().triangle(Triangle::Upper);
        let mut ritz = phase("ritz", || upper.compute(h))?;
        if self.is_unsigned() {
            let order = ranked(ritz.values.len(), &|i| -ritz.values[i].to_f64().abs())?;
            ritz.values = listed(order.iter().map(|&i| ritz.values[i]))?;
            ritz.vectors = picked(ritz.vectors.view(), &order)?;
        }
        Ok(ritz)
    }

    pub fn is_exhausted(&self) -> bool {
        self.iterations >= self.most_iterations || self.stalled_at.is_some()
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
        if self.problem.kind == Kind::Inverse {
            return self.aim * value;
        }
        if self.problem.kind != Kind::Gram {
            // Many values often crowd at zero, and one just above them is slow to stand out.
            let is_near_zero = value.abs() < 16.0 * self.aim * self.norm;
            let strict = Real::max(self.aim / 16.0, NOISE * T::Real::EPSILON.to_f64());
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
        values: &[T::Real],
        residual: impl Fn(usize) -> T::Real,
        width: usize,
    ) -> Result<Round> {
        let signed = listed(values.iter().map(|value| value.to_f64()))?;
        let values = listed(signed.iter().map(|&value| self.merit(value)))?;
        self.norm = values
            .iter()
            .map(|value| value.abs())
            .fold(self.norm, Real::max);
        let noise = NOISE * T::Real::EPSILON.to_f64() * values[0];
        let is_clear = |&value: &f64| match self.problem.kind {
            Kind::Gram => noise <= self.allowed(value) || 2.0 * value > values[0],
            // These vectors are refined afterwards.
            Kind::Inverse => noise <= NOISE * self.allowed(value) || 64.0 * value > values[0],
            _ => true,
        };
        let is_trusted = |&i: &usize| values.get(i).is_none_or(is_clear);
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
        let first = residual(0).to_f64();
        let is_slow = self.iterations >= PATIENCE && self.locked == 0 && first > 1e-4 * values[0];
        if is_slow && converged == 0 && values[0] < self.gives_up_below {
            self.stalled_at = Some(first);
        }
        let verdict = match saturated {
            Some(end) => Verdict::Saturated(end),
            None if converged == trusted => Verdict::Accept(converged),
            None if self.is_exhausted() => Verdict::Exhausted,
            None if self.basis.is_polluted => Verdict::Accept(converged),
            None => Verdict::Unfinished,
        };
        let excess = |i: usize| residual(i).to_f64() / self.allowed(values[i]);
        let worst = (0..trusted.min(values.len()))
            .map(excess)
            .fold(1.0, Real::max);
        Ok(Round {
            bits_missing: (worst as u128).max(1).ilog2() as usize + 1,
            values: signed,
            verdict,
        })
    }
}
