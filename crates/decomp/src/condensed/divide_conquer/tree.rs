//! Dividing: cutting the matrix into leaves, and the order in which they are merged.
//!
//! The columns are cut into a power of two of nearly equal *spans*. Each is solved by QR
//! iteration, and neighbours are then merged level by level.
//!
//! A tridiagonal matrix is cut by taking out a 2×2 block of rank one. A bidiagonal one is cut by
//! taking out the last row of each span, its *joint*. That leaves the span with one more column
//! than rows, so its last right vector is a null vector and belongs to no value.
//!
//! ```text
//! d e · │ · · ·
//! · d e │ · · ·
//! · · α │ β · ·   ← joint
//! · · · │ d e ·
//! ```

use core::ops::Range;

use core_mat::{MatMut, Real, threads};

use super::Problem;
use super::merge::merge;
use crate::condensed::bidiagonal::iteration_len;
use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::door::output::Factors;
use crate::reduce::bidiagonal::Bidiagonal;
use crate::reduce::tridiagonal::Tridiagonal;
use crate::transform::log::RotationLog;
use crate::transform::rotation::Rotation;
use crate::tuning;

/// Some consecutive columns of the matrix, and the diagonal blocks of the vectors that go with them.
pub(super) struct Span<'a, T> {
    pub d: &'a mut [T],
    /// As long as `d`, except in the last span.
    pub e: &'a mut [T],
    pub u: Option<MatMut<'a, T>>,
    pub v: MatMut<'a, T>,
    /// Whether `v` holds only the first and the last row of its block.
    pub ends_only: bool,
}

/// Leaves the values in `d`, in no order, and their vectors in `factors`, which start as identities.
pub(crate) fn solve<T: Real>(
    problem: Problem,
    (d, e): (&mut [T], &mut [T]),
    is_graded: bool,
    factors: Factors<'_, T>,
) -> Result {
    let all = 0..d.len();
    solve_for(problem, (d, e), is_graded, factors, all)
}

/// The same, but only the values that have the `wanted` places in descending order are sure to get
/// their vectors.
pub(crate) fn solve_for<T: Real>(
    problem: Problem,
    (d, e): (&mut [T], &mut [T]),
    is_graded: bool,
    factors: Factors<'_, T>,
    wanted: Range<usize>,
) -> Result {
    let n = d.len();
    if n == 1 || is_graded && (!factors.any() || n <= 4 * tuning::get().leaf) {
        return iterate(problem, d, e, factors);
    }
    let leaves = n.div_ceil(tuning::get().leaf).next_power_of_two();
    if problem == Problem::Eigen {
        for cut in (1..leaves).map(|k| boundary(n, k, leaves)) {
            d[cut - 1] -= e[cut - 1].abs();
            d[cut] -= e[cut - 1].abs();
        }
    }
    let (mut ends, ends_only) = (buffer(2 * n)?, factors.v.is_none());
    let v = factors.v.unwrap_or(MatMut::from_col_major(&mut ends, 2, n));
    let mut all = Span {
        d,
        e,
        u: factors.u,
        v,
        ends_only,
    };

    // Each operation on a leaf waits for a square root and a division.
    let work = threads::work([n, n / leaves, 1000]);
    all.for_each_of(leaves, work, |_, span| span.solve_leaf(problem))?;
    for count in (0..leaves.ilog2()).rev().map(|level| 1 << level) {
        // With fewer merges than threads, the threads go inside each merge instead.
        let work = threads::work([n, n / count + 20, 100]);
        let work = if threads::count(work) <= count {
            work
        } else {
            0
        };
        all.for_each_of(count, work, |k, span| {
            let half = boundary(n, 2 * k + 1, 2 * count) - boundary(n, k, count);
            merge(problem, span, half, (count == 1).then(|| wanted.clone()))
        })?;
    }
    Ok(())
}

/// Solves by QR iteration, without dividing.
fn iterate<T: Real>(problem: Problem, d: &mut [T], e: &mut [T], factors: Factors<'_, T>) -> Result {
    let mut memory = buffer(iteration_len(d.len()))?;
    match problem {
        Problem::Eigen => Tridiagonal { d, e }.diagonalize(factors.v, memory.scratch()),
        Problem::Singular => Bidiagonal { d, e }.diagonalize(factors, memory.scratch()),
    }
}

/// The first column of the `k`th of `count` spans.
fn boundary(n: usize, k: usize, count: usize) -> usize {
    (n as u64 * k as u64 / count as u64) as usize
}

impl<T: Real> Span<'_, T> {
    /// Whether more columns follow.
    pub fn has_joint(&self) -> bool {
        self.e.len() == self.d.len()
    }

    fn split(self, at: usize) -> (Self, Self) {
        let diagonal_blocks = |a| {
            let (left, right) = MatMut::split_cols(a, at);
            (left.into_block(..at, ..), right.into_block(at.., ..))
        };
        let (d, e) = (
            self.d.split_at_mut(at),
            self.e.split_at_mut(at.min(self.e.len())),
        );
        let (u, ends_only) = (self.u.map(diagonal_blocks).unzip(), self.ends_only);
        let v = if ends_only {
            self.v.split_cols(at)
        } else {
            diagonal_blocks(self.v)
        };
        (
            Self {
                d: d.0,
                e: e.0,
                u: u.0,
                v: v.0,
                ends_only,
            },
            Self {
                d: d.1,
                e: e.1,
                u: u.1,
                v: v.1,
                ends_only,
            },
        )
    }

    /// Runs `task` on each of `count` parts.
    fn for_each_of(
        &mut self,
        count: usize,
        work: usize,
        task: impl Fn(usize, Span<'_, T>) -> Result + Sync,
    ) -> Result {
        let (n, u) = (self.d.len(), self.u.as_mut().map(MatMut::reborrow));
        let mut rest = Some(Span {
            d: self.d,
            e: self.e,
            u,
            v: self.v.reborrow(),
            ends_only: self.ends_only,
        });
        let parts = (0..count).filter_map(|k| {
            let (part, others) = rest
                .take()?
                .split(boundary(n, k + 1, count) - boundary(n, k, count));
            rest = Some(others);
            Some((k, part))
        });
        threads::try_for_each(work, parts, |(k, part)| task(k, part))
    }

    fn solve_leaf(mut self, problem: Problem) -> Result {
        let n = self.d.len();
        if self.ends_only {
            self.v.fill(T::ZERO);
            (self.v[(0, 0)], self.v[(1, n - 1)]) = (T::ONE, T::ONE);
        }
        let rows = n - usize::from(problem == Problem::Singular && self.has_joint());
        if rows < n {
            let mut memory = buffer(iteration_len(n))?;
            // Rotate the extra column into the others, from the bottom up, until it is zero.
            let mut log = RotationLog::new(Some(self.v.reborrow()), n, &mut memory.scratch());
            let mut extra = self.e[rows - 1];
            for k in (0..rows).rev() {
                let rotation;
                (rotation, self.d[k]) = Rotation::annihilate(self.d[k], extra);
                log.push(rotation, k, rows);
                if k > 0 {
                    (self.e[k - 1], extra) = rotation.apply(self.e[k - 1], T::ZERO);
                }
            }
        }
        let (d, e) = (&mut self.d[..rows], &mut self.e[..rows - 1]);
        let (u, v) = (self.u, Some(self.v));
        iterate(problem, d, e, Factors { u, v })
    }
}
