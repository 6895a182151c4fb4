//! Block Lanczos with thick restarts (Golub and Underwood; Wu and Simon).
//!
//! The basis spans X, G·X, G²·X, …, so its Ritz vectors are the best that *any* polynomial in G can
//! make of X. In exact arithmetic G times a block has a part along only that block and its two
//! neighbours, so H = VᵀGV is block tridiagonal, and all that is left of G·V − V·H is the newest
//! block Q times a small R. That gives every residual without another product.
//!
//! ```text
//! H × ·           θ · ·  ×
//! × H ×  restart  · θ ·  ×
//! · × H     →     · · θ  ×
//! · · R           × × ×  H
//! ```
//!
//! When the basis is full it shrinks to its best Ritz vectors, and goes on from Q.
//!
//! A block takes more vectors to converge than one vector would. But a product is bound by reading
//! the matrix, and a block shares that.

use core_mat::kernels::norm;

use core_mat::{Scalar, threads};

use super::search::{Kind, Problem, Round, Search, Verdict};

use crate::door::error::Result;

use crate::door::memory::matrix;
use crate::factor::products::product;
use crate::tuning;

/// Iterates from the block at the end of the basis.
pub(super) fn round<T: Scalar>(search: &mut Search<'_, T>) -> Result<Round> {
    let (n, first, wanted) = (search.problem.order, search.locked, search.wanted());
    let width = search.basis.len() - first;
    let spare = spare_vectors(search.problem).max(2 * wanted.max(2 * width));
    // A cluster that the basis cannot hold converges very slowly, so many restarts enlarge it.
    let capacity = |restarts: usize| (wanted + (spare << (restarts / 16).min(2))).min(n - first);
    search.basis.reserve(capacity(0) + width)?;
    let (mut h, mut w) = (matrix(capacity(0), capacity(0))?, matrix(n, width)?);
    // H is known up to `done`, and the newest block is coupled to the vectors from `coupled` on.
    let (mut coupled, mut done, mut restarts, mut schedule) = (0, 0, 0, Schedule::default());
    loop {
        let size = search.basis.len() - first;
        let mut w = w.view_mut().into_block(.., ..size - done);
        search.multiply(w.reborrow(), first + done)?;
        let along = (search.basis).project_out(first + coupled..first + size, w.reborrow())?;
        let mut column = h.view_mut().into_block(coupled..size, done..size);
        column.copy_from(along.view());
        let r = search.basis.extend(w.view())?;
        (coupled, done) = (done, size);

        let step = threads::work([width, search.problem.work.saturating_add(4 * n * size)]);
        // The first blocks can have small residuals before a value near the tolerance has shown.
        let is_due = schedule.is_due(step, size, width) && size >= wanted.max(3 * width);
        // A tiny space is searched whole, so that a start with little of some vector cannot miss it.
        let is_due = is_due && n > 8;
        let is_full = r.nrows() == 0 || size + r.nrows() > h.ncols();
        let is_due = is_due || search.basis.is_polluted;
        if !(is_due || is_full || search.is_exhausted()) {
            continue;
        }
        let ritz = search.ritz(h.view().block(..size, ..size))?;
        let residuals = product(r.view(), ritz.vectors.rows(coupled..))?;
        let round = search.judge(&ritz.values, |i| norm(residuals.col(i)), width)?;
        if round.verdict != Verdict::Unfinished {
            (search.basis).combine(first, ritz.vectors.cols(..wanted.min(size)))?;
            return Ok(round);
        }
        schedule.record(round.bits_missing);

        if is_full {
            (coupled, done, restarts) = (0, wanted + (size - wanted) / 3, restarts + 1);
            search.basis.combine(first, ritz.vectors.cols(..done))?;
            search.basis.reserve(capacity(restarts) - done)?;
            h = matrix(capacity(restarts), capacity(restarts))?;
            (0..done).for_each(|i| h[(i, i)] = T::from_real(ritz.values[i]));
        }
    }
}

/// How many vectors the basis should hold besides the wanted ones.
fn spare_vectors<T: Scalar>(problem: Problem<'_, T>) -> usize {
    let most = tuning::get().lanczos_blocks * problem.width;
    // The wanted values of an inverse stand so far out that restarts cost it almost nothing.
    if problem.kind == Kind::Inverse {
        return most / 3;
    }
    (problem.work / (4 * problem.order)).clamp(most / 2, most)
}

/// When to look at the Ritz pairs. Solving H can cost more than a step, so it waits until the steps
/// have cost several times as much, or have made half of H, or until the residuals should have
/// converged at their last rate.
#[derive(Default)]
struct Schedule {
    steps: usize,
    work: usize,
    bits_missing: usize,
    expected_steps: Option<usize>,
}

impl Schedule {
    /// Counts a step of this `width` that took this `work` and left H of this `order`.
    fn is_due(&mut self, work: usize, order: usize, width: usize) -> bool {
        (self.steps, self.work) = (self.steps + 1, self.work.saturating_add(work));
        self.work >= threads::work([order, order, 16 * order + 6400])
            || 2 * self.steps * width >= order
            || self.expected_steps == Some(self.steps)
    }

    fn record(&mut self, bits_missing: usize) {
        let gained = self.bits_missing.saturating_sub(bits_missing);
        *self = Self {
            expected_steps: (gained > 0).then(|| (bits_missing * self.steps).div_ceil(gained)),
            bits_missing,
            ..Self::default()
        };
    }
}
