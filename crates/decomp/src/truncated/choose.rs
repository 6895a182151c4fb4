//! Checking the settings of a truncated decomposition, and choosing its method.

use core_mat::{Mat, MatRef, Real, Scalar, threads};

use super::options::Settings;
use super::results::TruncatedMethod;
use super::search::{Problem, Search};
use super::source::{Source, normalized};
use crate::auto::rank::Rank;
use crate::door::error::{Error, Result};
use crate::door::input::sides;
use crate::door::input::{check_argument, check_shape};
use crate::tuning;

/// Rounding errors in a product grow as the root of the number of terms.
pub(super) fn default_tolerance<T: Scalar>((m, n): (usize, usize)) -> f64 {
    let rounding = Real::sqrt(m as f64 + n as f64) * T::Real::EPSILON.to_f64();
    Real::max(1e-12, 4.0 * rounding)
}

/// A problem that has been checked.
pub(super) struct Attempt<'a, T: Scalar> {
    pub source: Source<'a, T>,
    pub problem: Problem<'a, T>,
    pub tolerance: f64,
    pub start: MatRef<'a, T>,
}

/// The work of the dense solver on a matrix of this shape.
fn dense_work((m, n): (usize, usize)) -> usize {
    let (m, n) = sides(m, n);
    threads::work([n, n, m.saturating_add(m / 2).saturating_add(4 * n + 3000)])
}

/// Whether the dense solver should be faster than an iteration for `k` values. It must also take no
/// more memory than the iteration may.
pub(crate) fn prefers_dense<T: Scalar>(a: Source<'_, T>, k: usize) -> bool {
    let (n, (width, work)) = (a.shape().0.min(a.shape().1), a.cost(k));
    let vectors = 4 * k + tuning::get().lanczos_blocks * width.max(k.min(4));
    let iteration = threads::work([
        vectors,
        work.saturating_mul(3).saturating_add(4 * n * vectors),
    ]);
    n <= vectors || (a.dense().is_some() && dense_work(a.shape()) <= iteration)
}

/// The most entries that a sparse matrix or an operator is written out to when an iteration stalls.
pub(super) const MOST_WRITTEN_OUT: usize = 1 << 24;

/// How many iterations cost twice what the dense solver would, unless that needs too much memory.
fn patience<T: Scalar>(a: Source<'_, T>, problem: Problem<'_, T>) -> Option<usize> {
    let ((m, n), width) = (a.shape(), problem.width);
    // Besides its product, a step passes over the basis and solves a few small problems.
    let basis = problem.k + tuning::get().lanczos_blocks * width;
    let each = threads::work([8, problem.order, basis]).saturating_add(problem.work);
    let step = threads::work([width, each]).saturating_add(1_000_000);
    (a.dense().is_some() || m.saturating_mul(n) <= MOST_WRITTEN_OUT)
        .then(|| (dense_work((m, n)) / step).saturating_mul(2).max(16))
}

impl<'a, T: Scalar> Settings<'a, T> {
    /// Returns the tolerance, and the start with columns of length 1.
    pub(super) fn check(self, (m, n): (usize, usize), k: usize) -> Result<(f64, Mat<T>)> {
        Rank::Count(k).check(m.min(n))?;
        let invalid = |name, range| Err(Error::InvalidOption { name, range });
        let tolerance = self.tolerance.unwrap_or(default_tolerance::<T>((m, n)));
        if !(tolerance > 0.0 && tolerance < 1.0) {
            return invalid("the tolerance", "above 0 and below 1");
        }
        if self.max_iterations == Some(0) {
            return invalid("the most iterations", "at least 1");
        }
        let start = self.start.unwrap_or(MatRef::from_col_major(&[], n, 0));
        check_shape("start", start.shape(), (n, start.ncols()))?;
        check_argument("start", start)?;
        Ok((tolerance, normalized(start)?))
    }

    /// The most iterations, for vectors of this length.
    pub(super) fn most_iterations(self, order: usize) -> usize {
        (self.max_iterations).unwrap_or(order.saturating_add(100).saturating_mul(100))
    }

    /// Finds k vectors and ‖G‖, by `dense` or by iterating, and has `finish` make the result. Also
    /// returns whether it converged, the method and the number of iterations.
    pub(super) fn run<R>(
        self,
        attempt: Attempt<'a, T>,
        dense: impl FnOnce(MatRef<'_, T>) -> Result<(Mat<T>, f64)>,
        finish: impl Fn(MatRef<'_, T>, f64) -> Result<(R, bool)>,
    ) -> Result<(R, bool, (TruncatedMethod, usize))> {
        use TruncatedMethod::{Auto, Dense, Lanczos, Randomized, ShiftInvert};
        let (a, problem) = (attempt.source, attempt.problem);
        let method = match self.method {
            Auto if problem.k > 0 && prefers_dense(a, problem.k) => Dense,
            Auto if attempt.tolerance >= 0.01 => Randomized,
            Auto => Lanczos,
            ShiftInvert => {
                return Err(Error::InvalidOption {
                    name: "the method",
                    range: "other than `ShiftInvert` for the largest values",
                });
            }
            method => method,
        };
        let iterate = |most: usize| {
            let mut search = Search::new(problem, self, attempt.tolerance, most);
            let (result, converged) = search.run(method, attempt.start, &finish)?;
            Ok((result, converged, (method, search.iterations)))
        };
        let decompose = |iterations: usize| {
            self.monitor.report("decompose", 0, Some(1))?;
            let (vectors, norm) = a.with_dense(dense)?;
            let (result, converged) = finish(vectors.view(), norm)?;
            Ok((result, converged, (Dense, iterations)))
        };
        if method == Dense {
            return decompose(0);
        }
        let most = self.most_iterations(problem.order);
        let is_allowed = |&patience: &usize| {
            self.method == Auto && self.max_iterations.is_none_or(|most| patience < most)
        };
        let Some(patience) = patience(a, problem).filter(is_allowed) else {
            return iterate(most);
        };
        let spent = match iterate(patience.min(most))? {
            (_, false, (_, iterations)) => iterations,
            converged => return Ok(converged),
        };
        match decompose(spent) {
            Err(Error::OutOfMemory) => iterate(most),
            outcome => outcome,
        }
    }
}
