//! The search for the values nearest to a shift.
//!
//! It is quick if the shift is near beside the gaps between the wanted values. A shift that was only
//! known to be below the spectrum may not be. A dozen steps show that, and also show about where the
//! spectrum starts, so the shift moves up, some thirty times nearer each time.

use alloc::vec::Vec;

use core_mat::{Mat, MatMut, MatRef, Real, Scalar};

use super::Which;
use super::certify::certify;
use super::inverse::Inverse;
use super::mass::Mass;
use super::pencil::{Axis, Pencil};
use crate::door::error::{Error, Result};
use crate::door::memory::{copy, listed};
use crate::truncated::basis::{Metric, picked};
use crate::truncated::choose::default_tolerance;
use crate::truncated::options::Settings;
use crate::truncated::results::TruncatedMethod;
use crate::truncated::search::{Kind, Problem, Search};
use crate::tuning;

const MOST_MOVES: usize = 10;

/// What to search for.
#[derive(Clone, Copy)]
pub(super) struct Job<'a, T: Scalar> {
    pub options: Settings<'a, T>,
    /// `Smallest` or `Near`.
    pub which: Which,
    pub k: usize,
    pub start: MatRef<'a, T>,
    pub axis: Axis,
    pub mass: Option<&'a Mass<'a, T>>,
    /// There is none if the caller supplies the inverse.
    pub pencil: Option<&'a Pencil<'a, T>>,
    /// Whether the start is the result of an earlier search, which needs no noise.
    pub is_restart: bool,
}

/// The pairs as the iteration left them.
pub(super) struct Rough<T: Scalar> {
    pub vectors: Mat<T>,
    /// The values on the axis, in descending order.
    pub values: Vec<f64>,
    pub iterations: usize,
    pub is_converged: bool,
    pub is_certified: bool,
}

enum Outcome<T: Scalar> {
    Found(Rough<T>),
    /// The first value of the inverse, its residual, and the iterations that were spent.
    Stalled(f64, f64, usize),
}

impl<T: Scalar> Job<'_, T> {
    /// The error to accept in a value, as a share of its distance from the shift.
    pub fn tolerance(self) -> f64 {
        let finest = Real::max(1e-12, 32.0 * T::Real::EPSILON.to_f64());
        self.options.tolerance.unwrap_or(finest)
    }

    /// Searches with `inverse`, and replaces that if the shift moves.
    pub fn run(self, inverse: &mut Inverse<'_, T>) -> Result<Rough<T>> {
        let (mut spent, mut moves) = (0, MOST_MOVES);
        loop {
            let (first, residual) = match self.attempt(inverse, spent, moves > 0)? {
                Outcome::Found(rough) => return Ok(rough),
                Outcome::Stalled(first, residual, iterations) => {
                    spent += iterations;
                    (first, residual)
                }
            };
            // The true first value is seldom much more than its residual above the Ritz value.
            let mut nearer = None;
            for margin in [2.0, 16.0, 128.0] {
                if let (None, Some(pencil)) = (&nearer, self.pencil) {
                    nearer =
                        pencil.invert(inverse.shift + 1.0 / (first + margin * residual), true)?;
                }
            }
            moves = if nearer.is_some() { moves - 1 } else { 0 };
            nearer.into_iter().for_each(|nearer| *inverse = nearer);
        }
    }

    fn attempt(self, inverse: &Inverse<'_, T>, spent: usize, may_move: bool) -> Result<Outcome<T>> {
        let (order, k) = (self.start.nrows(), self.k);
        let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| match self.mass {
            Some(mass) => inverse.apply(y, mass.times(x)?.view()),
            None => inverse.apply(y, x),
        };
        let problem = Problem {
            apply: &apply,
            order,
            k,
            kind: Kind::Inverse,
            metric: self.mass.map(|mass| mass as &dyn Metric<T>),
            width: (k / 2)
                .clamp(2, 4)
                .max(k / 8)
                .min(k)
                .min(tuning::get().lanczos_width)
                .next_power_of_two(),
            work: inverse.work,
        };
        let most = self.options.most_iterations(order) - spent;
        let mut search = Search::new(problem, self.options, self.tolerance(), most);
        // A residual of the inverse is one of A, in proportion to the distance from the shift.
        let finest = Real::min(
            self.tolerance(),
            self.options
                .tolerance
                .unwrap_or(default_tolerance::<T>((order, order))),
        );
        let reach = Real::min(self.axis.value(inverse.shift).abs() / self.axis.norm, 4.0);
        search.aim = finest / (1.0 + reach) / if self.is_restart { 12.0 } else { 3.0 };
        if may_move && inverse.is_below {
            // A shift that is within the rounding errors of the first value can be no nearer.
            search.gives_up_below = 1.0 / (256.0 * self.axis.resolution);
        }
        let noise = if self.is_restart { 0.0 } else { search.noise() };
        search.find(TruncatedMethod::Lanczos, copy(self.start)?, noise)?;
        if let Some(residual) = search.stalled_at.filter(|_| search.iterations < most) {
            return Ok(Outcome::Stalled(
                search.values[0],
                residual,
                search.iterations,
            ));
        }
        if search.basis.len() < k {
            let available = search.basis.len();
            return Err(Error::TooMany {
                asked: k,
                available,
            });
        }
        let is_converged = search.locked >= k;
        let is_certified = match self.pencil {
            Some(pencil) if is_converged => certify(self, pencil, inverse, &mut search)?,
            _ => false,
        };
        let values = self.values(&search, inverse, search.locked.max(k))?;
        let best = self.which.best(&values, k)?;
        let rough = Rough {
            vectors: picked(search.basis.cols(0..values.len()), &best)?,
            values: listed(best.iter().map(|&i| values[i]))?,
            iterations: spent + search.iterations,
            // The iterations may have run out in the search for a value that was missed.
            is_converged: is_converged && (is_certified || search.wanted() == 0),
            is_certified,
        };
        let lowest = rough.values[k - 1];
        let is_passed = lowest + self.axis.blur(lowest) < self.axis.value(inverse.shift);
        if self.pencil.is_none() && self.which == Which::Smallest && rough.is_converged && is_passed
        {
            return Err(Error::InvalidOption {
                name: "the shift of the inverse",
                range: "below the smallest value",
            });
        }
        Ok(Outcome::Found(rough))
    }

    /// The values of the first `count` vectors of the search. Any that it has not reached repeat the last.
    pub fn values(
        self,
        search: &Search<'_, T>,
        inverse: &Inverse<'_, T>,
        count: usize,
    ) -> Result<Vec<f64>> {
        let of_inverse = |i: usize| search.values[i.min(search.values.len() - 1)];
        listed((0..count).map(|i| self.axis.value(inverse.shift + 1.0 / of_inverse(i))))
    }

    /// Whether refining has led to other values than were `found`. It can if the inverse's values span more
    /// than 1/ε², since its rounding errors then swamp a correction.
    pub fn has_strayed(self, found: &[f64], new: &[T::Real], shift: f64) -> bool {
        let rounding = 32.0 * T::Real::EPSILON.to_f64() * self.axis.norm;
        found.iter().zip(new).any(|(&found, new)| {
            let errors = 16.0 * Real::max(rounding, self.axis.blur(found));
            (new.to_f64() - found).abs() > (found - self.axis.value(shift)).abs() / 4.0 + errors
        })
    }

    /// Whether the values are as accurate as the tolerance asks, if refining has changed `old` to `new`.
    ///
    /// The first change is the error that the factorization made. It was of first order in the errors of
    /// the vectors, and what is left is of second order.
    pub fn is_settled(self, old: &[f64], new: &[T::Real], shift: f64, is_first: bool) -> bool {
        let pairs = || old.iter().zip(new).map(|(&old, new)| (old, new.to_f64()));
        let change = pairs()
            .map(|(old, new)| (new - old).abs())
            .fold(0.0, Real::max);
        let reach = pairs()
            .map(|(_, new)| (new - self.axis.value(shift)).abs())
            .fold(0.0, Real::max);
        pairs().all(|(old, new)| {
            let allowed = self.tolerance() / 4.0 * Real::max(new.abs(), self.axis.resolution);
            match is_first {
                true => 64.0 * change * change <= allowed * reach,
                false => (new - old).abs() <= allowed,
            }
        })
    }
}
