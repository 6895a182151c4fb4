//! The refinement x ← x + P·Pᵀ·(Aᵀ·r − λ·x), with r = b − A·x.
//!
//! Near the solution both r and Aᵀ·r cancel, so they are summed in twice the working precision.
//! One pass over A makes both: each block of rows is used twice while it is in cache. A step gains
//! as many digits as P has, so for a well-conditioned matrix one such pass is enough.

use core_mat::kernels::{add_scaled, matrix_vector_add, multiply, multiply_add, norm};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::simd::HAS_SIMD;
use core_mat::{MatMut, MatRef, Real};

use super::gradient::{Block, Summation, add_doubled, add_ridge};
use super::system::System;
use crate::error::Result;
use crate::svd::driver::sides;

/// Enough for a P that has only a few bits right.
const MOST_STEPS: usize = 30;

/// The rows of A that are read at a time.
const fn block_height(rows: usize, cols: usize) -> usize {
    let cached = if HAS_SIMD {
        sides(16_384 / (cols + 1), 128).0
    } else {
        8
    };
    sides(sides(cached / 8 * 8, 512).1, rows).1
}

/// The scratch that [`solve`] takes.
pub(super) const fn scratch_len(rows: usize, cols: usize, sides: usize) -> usize {
    scratch::total(&[
        matrix_len(cols, sides).saturating_mul(6),
        vector_len(sides),
        matrix_len(block_height(rows, cols), cols.saturating_add(1)),
    ])
}

/// P, and how carefully the problem that it came from must be summed.
#[derive(Clone, Copy)]
pub(super) struct Root<'a, T> {
    pub p: MatRef<'a, T>,
    pub summation: Summation,
}

/// Finds `x` and its `residual`, in the system's units. A `constant` is added to the gradient.
pub(super) fn solve<T: Real>(
    system: &System<'_, T>,
    Root { p, summation }: Root<'_, T>,
    constant: Option<MatRef<'_, T>>,
    (mut x, residual): (MatMut<'_, T>, MatMut<'_, T>),
    mut scratch: Scratch<'_, T>,
) -> Result {
    let ((m, n), q) = (system.shape(), x.ncols());
    let (mut solution, mut step) = (scratch.matrix(n, 2 * q), scratch.matrix(n, q));
    let (mut inner, last_steps) = (scratch.matrix(p.ncols(), q), scratch.vector(q));
    let mut passes = Passes {
        system,
        residual,
        gradient: scratch.matrix(n, 2 * q),
        memory: scratch.matrix(block_height(m, n), n + 1),
    };
    solution.fill(T::ZERO);
    passes.start()?;
    // Steps shrink steadily as measured before the last product with P, which can stretch them so far.
    let reach = p.norm_max();
    for count in 0..=MOST_STEPS {
        (constant.iter()).for_each(|&c| add_doubled(passes.gradient.reborrow(), c, None));
        multiply(inner.reborrow(), p.t(), passes.gradient.view().cols(..q));
        multiply(step.reborrow(), p, inner.view());
        add_doubled(solution.reborrow(), step.view(), None);
        let settled = (0..q).filter(|&j| {
            let size = reach * norm(inner.col(j));
            let last = core::mem::replace(&mut last_steps[j], size);
            // A small entry of the constant must be met too, and A magnifies an error by about m.
            let finest = constant.map_or(T::MAX, |c| smallest(c.col(j)) / T::from_usize(m));
            count > 0 && has_settled(solution.col(j), finest, size, last)
        });
        if settled.count() == q || count == MOST_STEPS {
            break;
        }
        phase("refine", || passes.evaluate(solution.view(), summation))?;
    }
    x.copy_from(solution.view().cols(..q));
    passes.follow(step.view())
}

fn smallest<T: Real>(x: &[T]) -> T {
    x.iter().map(|x| x.abs()).fold(T::MAX, T::min)
}

/// Whether the step after one of this `size` would change no entry of `x`, nor a number as small as
/// `finest`; or the steps have stopped shrinking.
fn has_settled<T: Real>(x: &[T], finest: T, size: T, last: T) -> bool {
    let noise = T::from_usize(16) * T::EPSILON * MatRef::from(x).norm_max();
    let unseen = T::EPSILON * smallest(x).min(finest).max(noise);
    T::from_usize(16) * size * (size / last.max(T::MIN_POSITIVE)) <= unseen
        || size > T::from_f64(0.75) * last
}

/// What the passes over A read and write.
struct Passes<'a, T> {
    system: &'a System<'a, T>,
    residual: MatMut<'a, T>,
    gradient: MatMut<'a, T>,
    /// Room for a block of A, and one more column.
    memory: MatMut<'a, T>,
}

type Body<'a, T> = &'a (dyn Fn(Block<'_, T>) + Sync);

impl<T: Real> Passes<'_, T> {
    /// The residual and the gradient at x = 0, where nothing cancels yet.
    fn start(&mut self) -> Result {
        let (system, q) = (self.system, self.residual.ncols());
        self.run(&|mut block| {
            system.b_rows(block.top, block.residual.reborrow());
            let high = block.gradient.into_block(.., ..q);
            multiply_add(high, T::ONE, block.a.t(), block.residual.view());
        })
    }

    /// The residual and the gradient at `x`.
    fn evaluate(&mut self, x: MatRef<'_, T>, summation: Summation) -> Result {
        let system = self.system;
        self.run(&|mut block| {
            system.b_rows(block.top, block.residual.reborrow());
            block.add_gradient(x, summation);
        })?;
        if system.ridge > T::ZERO {
            add_ridge(self.gradient.reborrow(), x, system);
        }
        Ok(())
    }

    /// The last step is tiny, so the residual follows it in working precision.
    fn follow(&mut self, step: MatRef<'_, T>) -> Result {
        self.run(&|mut block| {
            if step.ncols() > 12 {
                return multiply_add(block.residual, -T::ONE, block.a, step);
            }
            // A thin product adds in many small pieces, and each would round the residual again.
            for k in 0..step.ncols() {
                block.spare.fill(T::ZERO);
                matrix_vector_add(block.spare, T::ONE, block.a, step.col(k));
                add_scaled(block.residual.col_mut(k), -T::ONE, block.spare);
            }
        })
    }

    /// Runs `body` on each block of rows, and sums what they add to the gradient.
    fn run(&mut self, body: Body<'_, T>) -> Result {
        #[cfg(feature = "alloc")]
        if self.residual.nrows() >= 4 * self.memory.nrows().max(1) && self.residual.ncols() > 0 {
            return self.run_in_parts(body);
        }
        self.run_from(0, body);
        Ok(())
    }

    /// The same on one thread, for a residual that starts at row `first` of the system.
    fn run_from(&mut self, first: usize, body: Body<'_, T>) {
        let (height, n) = (self.memory.nrows().max(1), self.system.shape().1);
        self.gradient.fill(T::ZERO);
        for (top, residual) in self.residual.reborrow().row_strips(height) {
            let (mut a, spare) = self.memory.block_mut(..residual.nrows(), ..).split_cols(n);
            self.system.rows(first + top, a.reborrow());
            body(Block {
                top: first + top,
                a: a.view(),
                residual,
                spare: spare.into_col(0),
                gradient: self.gradient.reborrow(),
            });
        }
    }

    /// Threads take parts of the rows, and each part has a gradient of its own.
    #[cfg(feature = "alloc")]
    fn run_in_parts(&mut self, body: Body<'_, T>) -> Result {
        use core_mat::{buffer::Buffer, threads};
        let (system, height, (m, q)) = (self.system, self.memory.nrows(), self.residual.shape());
        let (n, rows) = (
            system.shape().1,
            crate::qr::tall::even_height(m, (2 * height).max(m / 16)),
        );
        let mut sums = crate::memory::matrix(n, 2 * q * m.div_ceil(rows))?;
        let parts =
            (self.residual.reborrow().row_strips(rows)).zip(sums.view_mut().col_strips(2 * q));
        let work = threads::work([m, n, 2 * q, threads::PASS]);
        threads::for_each(work, parts, |((top, residual), (_, gradient))| {
            let mut memory = Buffer::for_matrix(height, n + 1);
            let memory = memory.matrix(height, n + 1);
            Passes {
                system,
                residual,
                gradient,
                memory,
            }
            .run_from(top, body);
        });
        self.gradient.fill(T::ZERO);
        for first in (0..sums.ncols()).step_by(2 * q) {
            let (high, low) = (
                sums.cols(first..first + q),
                sums.cols(first + q..first + 2 * q),
            );
            add_doubled(self.gradient.reborrow(), high, Some(low));
        }
        Ok(())
    }
}
