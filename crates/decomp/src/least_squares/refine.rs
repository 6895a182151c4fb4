//! The refinement x ← x + P·Pᴴ·(Aᴴ·r − λ·x), with r = b − A·x.
//!
//! Near the solution both r and Aᴴ·r cancel, so they are summed in twice the working precision.
//! One pass over A makes both: each block of rows is used twice while it is in cache. A step gains
//! as many digits as P has, so for a well-conditioned matrix one such pass is enough.

use core_mat::kernels::{add_scaled, matrix_vector_add, multiply, multiply_add, norm};
use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::simd::HAS_SIMD;
use core_mat::{ConjRef, MatMut, MatRef, Real, Scalar};

use super::gradient::{Block, Summation, add_doubled, add_ridge};
use super::system::System;
use crate::door::error::Result;
use crate::door::input::sides;

/// Enough for a P that has only a few bits right.
const MOST_STEPS: usize = 60;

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

/// The scratch that [`converges`] takes. It also serves [`solve`] with one right-hand side.
pub(super) const fn trial_len(rows: usize, cols: usize) -> usize {
    scratch::total(&[matrix_len(rows, 1), scratch_len(rows, cols, 1)])
}

/// A solution and its residual, in the system's units.
pub(super) type Results<'a, T> = (MatMut<'a, T>, MatMut<'a, T>);

/// How P is stored.
#[derive(Clone, Copy)]
pub(super) enum Form<'a, T> {
    Entries(ConjRef<'a, T>),
    /// As an upper triangle R, with P = R⁻¹.
    #[cfg(feature = "alloc")]
    Inverse(crate::factor::triangular::Triangular<'a, T>),
}

impl<T: Scalar> Form<'_, T> {
    fn adjoint(self) -> Self {
        match self {
            Self::Entries(p) => Self::Entries(p.adjoint()),
            #[cfg(feature = "alloc")]
            Self::Inverse(r) => Self::Inverse(r.adjoint()),
        }
    }

    pub fn ncols(self) -> usize {
        match self {
            Self::Entries(p) => p.ncols(),
            #[cfg(feature = "alloc")]
            Self::Inverse(r) => r.order(),
        }
    }

    /// Y ← P·X.
    fn apply(self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) {
        match self {
            Self::Entries(p) => multiply(y.reborrow(), p, x),
            #[cfg(feature = "alloc")]
            Self::Inverse(r) => {
                y.copy_from(x);
                r.solve(y);
            }
        }
    }
}

/// P, with what is known of it.
#[derive(Clone, Copy)]
pub(super) struct Root<'a, T: Scalar> {
    pub p: Form<'a, T>,
    /// About the largest entry of P, or more.
    pub reach: T::Real,
    /// About what share of the error a step may leave. The steps themselves can shrink much faster
    /// at first, if the error has yet to reach the directions in which P is poor.
    pub rate: T::Real,
    /// How carefully the problem that P came from must be summed.
    pub summation: Summation,
}

impl<'a, T: Scalar<Real = R>, R: Real> Root<'a, T> {
    /// A P from the SVD of so many `rows`.
    pub fn of_svd(p: MatRef<'a, T>, condition: R, rows: usize) -> Self {
        Self {
            p: Form::Entries(p.into()),
            reach: p.norm_max(),
            rate: rate_of_orthogonal(condition, rows),
            summation: Summation::Exact,
        }
    }
}

/// The rate for a P from orthogonal transformations of so many `rows`, whose errors are κ times ε.
pub(super) fn rate_of_orthogonal<R: Real>(condition: R, rows: usize) -> R {
    R::EPSILON * condition * (R::from_usize(4) + R::from_usize(rows).sqrt())
}

/// What is asked of the refinement.
#[derive(Clone, Copy)]
pub(super) enum Variant<'a, T> {
    Plain,
    /// Start from this, not from zero, and use only so many columns of P for each right-hand side.
    From(MatRef<'a, T>, &'a [u32]),
    /// [`Plain`](Self::Plain), given the gradient at zero.
    #[cfg(feature = "alloc")]
    Begun(MatRef<'a, T>),
    /// Add this to the gradient.
    #[cfg(feature = "alloc")]
    Constant(MatRef<'a, T>),
}

/// Finds the results. If there are many right-hand sides, threads take a few each.
pub(super) fn solve<T: Scalar>(
    system: &System<'_, T>,
    root: Root<'_, T>,
    variant: Variant<'_, T>,
    (x, residual): Results<'_, T>,
    scratch: Scratch<'_, T>,
) -> Result {
    #[cfg(feature = "alloc")]
    if x.ncols() >= 8 {
        use core_mat::threads;
        let ((m, n), q) = (system.shape(), x.ncols());
        let width = q.div_ceil(2 * q.div_ceil(48));
        let work = threads::work([m, n, q, 4 * threads::PASS]);
        let strips = x.col_strips(width).zip(residual.col_strips(width));
        return threads::try_for_each(work, strips, |((first, x), (_, residual))| {
            let sides = first..first + x.ncols();
            let mut memory = crate::door::memory::buffer(scratch_len(m, n, sides.len()))?;
            let variant = match variant {
                Variant::Plain => variant,
                Variant::From(x, used) => {
                    Variant::From(x.cols(sides.clone()), &used[sides.clone()])
                }
                Variant::Begun(g) => Variant::Begun(g.cols(sides.clone())),
                Variant::Constant(c) => Variant::Constant(c.cols(sides.clone())),
            };
            iterate(
                &system.sides(sides),
                root,
                variant,
                (x, residual),
                memory.scratch(),
            )
        });
    }
    iterate(system, root, variant, (x, residual), scratch)
}

fn iterate<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    Root {
        p,
        reach,
        rate,
        summation,
    }: Root<'_, T>,
    variant: Variant<'_, T>,
    (mut x, mut residual): Results<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result {
    let (n, q) = x.shape();
    let (mut solution, mut step) = (scratch.matrix(n, 2 * q), scratch.matrix(n, q));
    let (mut inner, last_steps) = (scratch.matrix(p.ncols(), q), scratch.reals(q));
    let mut passes = Passes::new(system, residual.reborrow(), &mut scratch);
    solution.fill(T::ZERO);
    match variant {
        Variant::From(start, _) => {
            solution.block_mut(.., ..q).copy_from(start);
            passes.evaluate(solution.view(), summation)?;
        }
        #[cfg(feature = "alloc")]
        Variant::Begun(gradient) => passes.gradient.block_mut(.., ..q).copy_from(gradient),
        _ => passes.start()?,
    }
    for count in 0..=MOST_STEPS {
        #[cfg(feature = "alloc")]
        if let Variant::Constant(c) = variant {
            add_doubled(passes.gradient.reborrow(), c, None);
        }
        p.adjoint()
            .apply(inner.reborrow(), passes.gradient.view().cols(..q));
        if let Variant::From(_, used) = variant {
            (0..q).for_each(|j| inner.col_mut(j)[used[j] as usize..].fill(T::ZERO));
        }
        p.apply(step.reborrow(), inner.view());
        add_doubled(solution.reborrow(), step.view(), None);
        let settled = (0..q).filter(|&j| {
            // Steps shrink steadily as measured before the last product with P, which can stretch them so far.
            let size = reach * norm(inner.col(j));
            let last = core::mem::replace(&mut last_steps[j], size);
            let shrinking = size / last.max(R::MIN_POSITIVE);
            let finest = match variant {
                // A small entry of the constant must be met too, and A magnifies an error by about m.
                #[cfg(feature = "alloc")]
                Variant::Constant(c) => smallest(c.col(j)) / R::from_usize(system.shape().0),
                _ => R::MAX,
            };
            let next = size * shrinking.max(rate).min(R::ONE);
            // The first step came from a rounded gradient, so the second may be as long.
            (count > 0 && is_unseen(next, solution.col(j), finest))
                || (count > 1 && shrinking > R::from_f64(0.75))
        });
        if settled.count() == q || count == MOST_STEPS {
            break;
        }
        phase("refine", || passes.evaluate(solution.view(), summation))?;
    }
    x.copy_from(solution.view().cols(..q));
    passes.follow(step.view())
}

fn smallest<T: Scalar<Real = R>, R: Real>(x: &[T]) -> R {
    x.iter().map(|x| x.largest_part()).fold(R::MAX, Real::min)
}

/// Whether a `step` would change no entry of `x`, nor a number as small as `finest`.
fn is_unseen<T: Scalar<Real = R>, R: Real>(step: R, x: &[T], finest: R) -> bool {
    let noise = R::from_usize(16) * R::EPSILON * MatRef::from(x).norm_max();
    R::from_usize(16) * step <= R::EPSILON * smallest(x).min(finest).max(noise)
}

/// Whether the refinement converges with this P, which it does if A·P is nearly orthonormal. It is
/// tried on a system with b = 0, from x = P·y, where y has an entry of ±1 for each column of P.
pub(super) fn converges<T: Scalar<Real = R>, R: Real>(
    unforced: &System<'_, T>,
    p: MatRef<'_, T>,
    mut scratch: Scratch<'_, T>,
) -> Result<bool> {
    let ((m, n), rank) = (unforced.shape(), p.ncols());
    let (mut x, mut y) = (scratch.matrix(n, 2), scratch.matrix(rank, 1));
    let mut passes = Passes::new(unforced, scratch.matrix(m, 1), &mut scratch);
    x.fill(T::ZERO);
    (0..rank).for_each(|i| y[(i, 0)] = [T::ONE, -T::ONE][i.count_ones() as usize % 2]);
    for _ in 0..4 {
        multiply(x.block_mut(.., ..1), p, y.view());
        phase("trial", || passes.evaluate(x.view(), Summation::Exact))?;
        multiply_add(
            y.reborrow(),
            T::ONE,
            p.adjoint(),
            passes.gradient.view().cols(..1),
        );
        if R::from_usize(16) * norm(y.col(0)) < R::ONE {
            return Ok(true);
        }
    }
    Ok(false)
}

/// What the passes over A read and write.
struct Passes<'a, T: Scalar> {
    system: &'a System<'a, T>,
    residual: MatMut<'a, T>,
    gradient: MatMut<'a, T>,
    /// Room for a block of A, and one more column.
    memory: MatMut<'a, T>,
}

type Body<'a, T> = &'a (dyn Fn(Block<'_, T>) + Sync);

impl<'a, T: Scalar<Real = R>, R: Real> Passes<'a, T> {
    fn new<'s: 'a>(
        system: &'a System<'a, T>,
        residual: MatMut<'a, T>,
        scratch: &mut Scratch<'s, T>,
    ) -> Self {
        let (m, n) = system.shape();
        Self {
            system,
            gradient: scratch.matrix(n, 2 * residual.ncols()),
            memory: scratch.matrix(block_height(m, n), n + 1),
            residual,
        }
    }

    /// The residual and the gradient at x = 0, where nothing cancels yet.
    fn start(&mut self) -> Result {
        let (system, q) = (self.system, self.residual.ncols());
        self.run(&|mut block| {
            system.b_rows(block.top, block.residual.reborrow());
            let high = block.gradient.into_block(.., ..q);
            multiply_add(high, T::ONE, block.a.adjoint(), block.residual.view());
        })
    }

    /// The residual and the gradient at `x`.
    fn evaluate(&mut self, x: MatRef<'_, T>, summation: Summation) -> Result {
        let system = self.system;
        self.run(&|mut block| {
            system.b_rows(block.top, block.residual.reborrow());
            block.add_gradient(x, summation);
        })?;
        if system.ridge > R::ZERO {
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
        use core_mat::threads;
        let (system, height, (m, q)) = (self.system, self.memory.nrows(), self.residual.shape());
        let (n, rows) = (
            system.shape().1,
            crate::factor::qr::tall::even_height(m, (2 * height).max(m / 16)),
        );
        let mut sums = crate::door::memory::matrix(n, 2 * q * m.div_ceil(rows))?;
        let parts =
            (self.residual.reborrow().row_strips(rows)).zip(sums.view_mut().col_strips(2 * q));
        let work = threads::work([m, n, 2 * q, threads::PASS]);
        threads::try_for_each(work, parts, |((top, residual), (_, gradient))| {
            let mut memory = crate::door::memory::buffer(matrix_len(height, n + 1))?;
            let memory = memory.matrix(height, n + 1);
            Passes {
                system,
                residual,
                gradient,
                memory,
            }
            .run_from(top, body);
            Ok::<_, crate::door::error::Error>(())
        })?;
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
