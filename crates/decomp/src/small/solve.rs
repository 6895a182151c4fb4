//! The SVD and the symmetric eigenproblem on a tableau.
//!
//! Once the columns of A·V are orthogonal, their lengths are the singular values and their
//! directions are U. A symmetric A is first shifted to be positive definite. Its eigenvectors are
//! then its singular vectors, so they are those directions and V is not needed. The shift rounds away
//! the differences between small eigenvalues, so a matrix with a small block is declined.

use core::marker::PhantomData;
use core::ops::Range;

use core_mat::Real;
use core_mat::simd::{Kernel, Lanes, MAX_LANES, Mask};

use super::sweeps::least_square;
use super::tableau::{Layout, Tableau};
use crate::door::graded::small;
use crate::door::input::asymmetry_tolerance;

/// What is in a tableau, and what is wanted from it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Task {
    /// A is above. Leave its singular values.
    Values,
    /// A is above. Leave its values, U above and V below.
    Svd,
    /// The same for the transpose of a wide matrix, whose signs follow the upper rows.
    #[cfg_attr(not(feature = "alloc"), allow(dead_code))]
    TransposedSvd,
    /// A is above and Aᵀ below. Leave the eigenvalues, and the eigenvectors above.
    Eigen,
}

/// Does `task` for one matrix of any size. Says whether it could.
#[cfg(feature = "alloc")]
pub(crate) fn solve<T: Real>(task: Task, layout: Layout, data: &mut [T]) -> bool {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(task: Task, layout: Layout, data: &mut [T]) -> bool {
        Tableau::<T, V, false>::new(data, Layout { count: 1, ..layout }).solve(task) == 0
    }
    fn run<T: Real>(task: Task, layout: Layout, data: &mut [T]) -> bool {
        core_mat::dispatch!(kernel(task: Task, layout: Layout, data: &'a mut [T]) -> bool)
    }
    core_mat::precompiled!(run(task: Task, layout: Layout, data: &'a mut [T]) -> bool)
}

/// Does `task` for a batch of any shape, and returns the matrices, as bits, that it could not do.
#[cfg(feature = "alloc")]
pub(crate) fn solve_many<T: Real>(task: Task, layout: Layout, data: &mut [T]) -> u64 {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(task: Task, layout: Layout, data: &mut [T]) -> u64 {
        Tableau::<T, V, true>::new(data, layout).solve(task)
    }
    core_mat::dispatch!(kernel(task: Task, layout: Layout, data: &'a mut [T]) -> u64)
}

/// Arrays of one size, and what is wanted of them. The kernel is compiled for each, so that its
/// loops unroll and a small matrix stays in registers.
pub(crate) trait Job: Sized {
    const TASK: Task;
    const LAYOUT: Layout;

    /// Does the task, and returns the matrices, as bits, that it could not do.
    #[inline]
    fn solve<T: Real>(data: &mut [T]) -> u64 {
        struct Call<'a, T, J>(&'a mut [T], PhantomData<J>);
        impl<T: Real, J: Job> Kernel<T> for Call<'_, T, J> {
            type Output = u64;
            #[inline(always)]
            fn run<V: Lanes<T>>(self) -> u64 {
                match const { J::LAYOUT.count == 1 } {
                    true => Tableau::<T, V, false>::new(self.0, J::LAYOUT).solve(J::TASK),
                    false => Tableau::<T, V, true>::new(self.0, J::LAYOUT).solve(J::TASK),
                }
            }
        }
        T::dispatch(Call::<T, Self>(data, PhantomData))
    }
}

/// The SVD of one M×N array, or of a batch, or the eigendecomposition if `EIGEN`.
pub(crate) struct Arrays<T, const M: usize, const N: usize, const EIGEN: bool, const BATCH: bool>(
    PhantomData<T>,
);

impl<T, const M: usize, const N: usize, const EIGEN: bool, const BATCH: bool> Job
    for Arrays<T, M, N, EIGEN, BATCH>
{
    const TASK: Task = if EIGEN { Task::Eigen } else { Task::Svd };
    const LAYOUT: Layout = match BATCH {
        true => Layout::of_batch::<T>(M, N),
        false => Layout {
            m: M,
            n: N,
            count: 1,
        },
    };
}

impl<T: Real, V: Lanes<T>, const BATCH: bool> Tableau<'_, T, V, BATCH> {
    #[inline(always)]
    fn solve(mut self, task: Task) -> u64 {
        let (upper, lower) = (self.layout.upper(), self.layout.lower());
        let end = if matches!(task, Task::Svd | Task::TransposedSvd) {
            lower.end
        } else {
            upper.end
        };
        let mut failed = 0;
        for group in 0..self.groups() {
            self.rescale(
                group,
                if task == Task::Eigen {
                    lower.end
                } else {
                    upper.end
                },
            );
            match task {
                Task::Values => {}
                Task::Eigen => {
                    let declined = self.symmetrize_and_shift(group) | self.has_small_block(group);
                    failed |= Self::matrices(group, declined);
                }
                Task::Svd | Task::TransposedSvd => self.start_v(group),
            }
        }
        failed |= match self.mirrored() {
            Some(mut mirrored) => mirrored.orthogonalize(end),
            None => self.orthogonalize(end),
        };
        for group in 0..self.groups() {
            for k in 0..self.registers {
                failed |= Self::matrices(group, self.finish(task, group, k));
            }
        }
        self.sort(if task == Task::Values { 1 } else { end });
        failed
    }

    /// Divides the rows up to `end` by each matrix's unit, zeroes the lanes that are not in use,
    /// and starts each column's scale at 1.
    #[inline(always)]
    fn rescale(&mut self, group: usize, end: usize) {
        let mut largest = V::zero();
        for k in 0..self.registers {
            for row in self.layout.upper() {
                largest = largest.max(
                    self.get(row, self.position(group, k))
                        .abs()
                        .keep(self.in_use(k)),
                );
            }
        }
        let mut units = [T::ZERO; MAX_LANES];
        Self::across(largest, V::max).store(&mut units);
        units[..V::LEN]
            .iter_mut()
            .for_each(|unit| *unit = unit.binade());
        let inverse = V::splat(T::ONE) / V::load(&units);
        self.set(
            self.layout.lower().end,
            self.position(group, 0),
            V::load(&units),
        );
        for k in 0..self.registers {
            let at = self.position(group, k);
            self.set(0, at, V::splat(T::ONE));
            for row in 1..end {
                self.set(row, at, inverse * self.get(row, at).keep(self.in_use(k)));
            }
        }
    }

    #[inline(always)]
    fn start_v(&mut self, group: usize) {
        for k in 0..self.registers {
            for (i, row) in self.layout.lower().enumerate() {
                self.set(
                    row,
                    self.position(group, k),
                    V::splat(T::ONE).keep(self.lanes_of(i, k)),
                );
            }
        }
    }

    /// Puts S = (A + Aᵀ)/2 below, and above it S plus enough of the identity to make it well
    /// conditioned. Returns the lanes in which A is not symmetric.
    #[inline(always)]
    fn symmetrize_and_shift(&mut self, group: usize) -> Mask {
        let (n, tolerance) = (self.layout.n, V::splat(asymmetry_tolerance(self.layout.n)));
        let (mut squares, mut asymmetric) = (V::zero(), 0);
        for k in 0..self.registers {
            let at = self.position(group, k);
            for row in self.layout.upper() {
                let (x, y) = (
                    V::splat(T::HALF) * self.get(row, at),
                    V::splat(T::HALF) * self.get(row + n, at),
                );
                asymmetric |= tolerance.less((x - y).abs());
                squares = (x + y).mul_add(x + y, squares);
                self.set(row + n, at, x + y);
            }
        }
        let norm = Self::across(squares, V::add).max(V::splat(T::ONE)).sqrt();
        let shift = V::splat(T::from_f64(1.25)) * norm;
        for k in 0..self.registers {
            let at = self.position(group, k);
            for (i, row) in self.layout.upper().enumerate() {
                self.set(
                    row,
                    at,
                    self.get(row + n, at) + shift.keep(self.lanes_of(i, k)),
                );
            }
        }
        asymmetric
    }

    /// The lanes whose S has two small rows, or one whose diagonal entry is under ε. A small value
    /// on its own has an accurate vector, and so a Rayleigh quotient that is right to about ε².
    #[inline(always)]
    fn has_small_block(&self, group: usize) -> Mask {
        let (one, mut count) = (V::splat(T::ONE), V::zero());
        for k in 0..self.registers {
            let (mut largest, mut diagonal) = (V::zero(), V::zero());
            for (i, row) in self.layout.lower().enumerate() {
                let size = self.get(row, self.position(group, k)).abs();
                (largest, diagonal) = (
                    largest.max(size),
                    size.select(self.lanes_of(i, k), diagonal),
                );
            }
            let is_small = V::zero().less(largest) & largest.less(V::splat(small()));
            let weight = (one + one).select(diagonal.less(V::splat(T::EPSILON)), one);
            count = count + weight.keep(is_small);
        }
        one.less(Self::across(count, V::add))
    }

    /// Turns one register of orthogonal columns into values and signed unit vectors. Returns the
    /// lanes whose column is too short to trust, or whose value is not finite.
    #[inline(always)]
    fn finish(&mut self, task: Task, group: usize, k: usize) -> Mask {
        let (upper, lower, at) = (
            self.layout.upper(),
            self.layout.lower(),
            self.position(group, k),
        );
        let stored = self.squares(upper.clone(), at);
        let squares = self.get(0, at) * stored;
        if task != Task::Values {
            let one = V::splat(T::ONE);
            let to_upper = one / stored.sqrt();
            let to_lower = match task {
                Task::Eigen => one,
                _ => one / self.squares(lower.clone(), at).sqrt(),
            };
            let sign = match task {
                Task::Svd => self.sign(lower.clone(), at, to_lower),
                _ => self.sign(upper.clone(), at, to_upper),
            };
            self.multiply(upper, at, sign * to_upper);
            if task != Task::Eigen {
                self.multiply(lower.clone(), at, sign * to_lower);
            }
        }
        let value = if task == Task::Eigen {
            self.rayleigh_quotient(group, at)
        } else {
            squares.sqrt()
        };
        let value = value * self.get(lower.end, self.position(group, 0));
        // Lanes that are not in use sort last.
        self.set(0, at, value.select(self.in_use(k), V::splat(-T::MAX)));
        self.in_use(k)
            & !(V::splat(T::TWO * least_square()).less(squares)
                & value.abs().less(V::splat(T::MAX)))
    }

    #[inline(always)]
    fn squares(&self, rows: Range<usize>, at: usize) -> V {
        let mut sum = V::zero();
        for row in rows {
            sum = self.get(row, at).mul_add(self.get(row, at), sum);
        }
        sum
    }

    /// Adding zero turns −0 into +0, whose sign would depend on how long the batch ran.
    #[inline(always)]
    fn multiply(&mut self, rows: Range<usize>, at: usize, factor: V) {
        for row in rows {
            self.set(row, at, factor.mul_add(self.get(row, at), V::zero()));
        }
    }

    /// The sign of each column's first entry within a factor 1 − √ε of its largest. The entries
    /// are judged as they will be once they are multiplied by `factor`, since rounding can tip a tie.
    #[inline(always)]
    fn sign(&self, rows: Range<usize>, at: usize, factor: V) -> V {
        let (mut largest, mut leading) = (V::zero(), V::zero());
        for row in rows.clone() {
            largest = largest.max(self.get(row, at).abs());
        }
        let largest = factor * largest;
        let slack = largest * V::splat(T::EPSILON.sqrt());
        for row in rows.rev() {
            let x = factor * self.get(row, at);
            leading = leading.select(slack.less(largest - x.abs()), x);
        }
        V::splat(-T::ONE).select(leading.less(V::zero()), V::splat(T::ONE))
    }

    /// zᵀ·S·z, which unlike the length of a column has not been through the shift.
    #[inline(always)]
    fn rayleigh_quotient(&self, group: usize, at: usize) -> V {
        let (n, mut total) = (self.layout.n, V::zero());
        for i in 0..n {
            let mut half_row =
                V::splat(T::HALF) * self.entry(group, 1 + n + i, i) * self.get(1 + i, at);
            for j in 0..i {
                half_row = self
                    .entry(group, 1 + n + i, j)
                    .mul_add(self.get(1 + j, at), half_row);
            }
            total = half_row.mul_add(self.get(1 + i, at), total);
        }
        total + total
    }
}
