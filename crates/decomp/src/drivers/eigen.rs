//! The phases that the symmetric eigen solvers share, in memory that the caller lends.

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, MatRef, Scalar};

use crate::condensed::tridiagonal::is_negligible;
use crate::door::error::Result;
use crate::door::graded::{Order, order_symmetric, solve_pieces};
use crate::door::input::{Triangle, check_scratch, check_shape, load_symmetric, order_of, unscale};
use crate::door::output::{Factors, fix_signs, set_identity, sort_descending};
use crate::reduce::padded::{self, Padded};
use crate::reduce::tridiagonal::{self, Tridiagonal, Tridiagonalization};

/// The scratch for a [`Problem`], if its solver takes `solver` besides the copy of the matrix.
pub(crate) const fn problem_len(n: usize, solver: usize) -> usize {
    scratch::total(&[padded::len(n, n), vector_len(n), solver])
}

/// The scratch for a [`Reduction`], if its solver takes `solver`.
pub(crate) const fn scratch_len(n: usize, solver: usize) -> usize {
    let phases = vector_len(n).saturating_add(tridiagonal::reduction_len(n));
    problem_len(n, phases.saturating_add(solver))
}

/// The checked arguments of an eigenproblem.
pub(crate) struct Problem<'a, T: Scalar> {
    /// What the matrix was divided by, and so what the values are found in.
    unit: T::Real,
    pub values: &'a mut [T::Real],
    /// The eigenvectors, which start as an identity.
    pub factors: Factors<'a, T>,
    pub scratch: Scratch<'a, T>,
}

impl<'a, T: Scalar> Problem<'a, T> {
    /// The problem and a scaled copy of the lower triangle, or `None` if the matrix is empty.
    #[inline(always)]
    pub fn check(
        (a, triangle): (MatRef<'_, T>, Triangle),
        values: &'a mut [T::Real],
        vectors: Option<MatMut<'a, T>>,
        (scratch, needed): (&'a mut [T], usize),
    ) -> Result<Option<(Self, Padded<'a, T>)>> {
        let (n, mut factors) = (order_of(a)?, Factors::right(vectors));
        check_shape("values", (values.len(), 1), (n, 1))?;
        if let Some(z) = &factors.v {
            check_shape("vectors", z.shape(), (n, n))?;
        }
        let mut scratch = check_scratch(scratch, needed)?;
        if n == 0 {
            return Ok(None);
        }
        let mut copy = Padded::new(n, n, &mut scratch);
        if let Some(z) = &mut factors.v {
            phase("prepare", || set_identity(z.reborrow()));
        }
        let unit = phase("prepare", || load_symmetric(a, triangle, copy.matrix()))?;
        Ok(Some((
            Self {
                unit,
                values,
                factors,
                scratch,
            },
            copy,
        )))
    }

    /// Puts the values in descending order, and the vectors with them.
    #[inline(always)]
    pub fn sort(&mut self) {
        let order = self.scratch.indices(self.values.len());
        phase("finish", || {
            sort_descending(self.values, self.factors.reborrow().into_parts(), order)
        });
    }

    /// Fixes the signs, and takes the values back to the caller's units.
    #[inline(always)]
    pub fn finish(self) -> Result {
        phase("finish", || fix_signs(self.factors, 0));
        unscale(self.values, self.unit)
    }
}

/// A = Q·T·Qᵀ, with T tridiagonal.
pub(crate) struct Reduction<'a, T: Scalar> {
    /// The order that the rows and columns were put in first, if A is graded.
    order: Option<Order<'a>>,
    reduced: Tridiagonalization<'a, T>,
}

impl<'a, T: Scalar> Reduction<'a, T> {
    /// Q will be applied to `count` vectors.
    #[inline(always)]
    pub fn of(mut a: Padded<'a, T>, count: usize, scratch: &mut Scratch<'a, T>) -> Result<Self> {
        let order = phase("prepare", || order_symmetric(a.matrix(), scratch));
        let reduced = Tridiagonalization::in_place(a, count, scratch)?;
        Ok(Self { order, reduced })
    }

    #[cfg(feature = "alloc")]
    pub fn is_graded(&self) -> bool {
        self.order.is_some()
    }

    #[cfg(feature = "alloc")]
    pub fn tridiagonal(&mut self) -> Tridiagonal<'_, T::Real> {
        self.reduced.tridiagonal()
    }

    /// T = Z·Λ·Zᵀ, sorted. `solver` gets each piece of T. It leaves the values in the diagonal, and
    /// turns an identity into the vectors.
    #[inline(always)]
    pub fn solve(
        &mut self,
        eigen: &mut Problem<'_, T>,
        solver: impl Fn(Tridiagonal<'_, T::Real>, Factors<'_, T::Real>, Scratch<'_, T::Real>) -> Result,
    ) -> Result {
        let (Tridiagonal { d, e }, n) = (self.reduced.tridiagonal(), eigen.values.len());
        let z = eigen.factors.narrowed(n);
        let piece = |d: &mut [_], e: &mut [_], z: Factors<'_, _>| {
            solver(Tridiagonal { d, e }, z, eigen.scratch.parts())
        };
        phase("solve", || solve_pieces((d, e), z, is_negligible, piece))?;
        eigen.values.copy_from_slice(d);
        eigen.factors.widen(n);
        eigen.sort();
        Ok(())
    }

    /// Z ← Q·Z, which turns the vectors of T into those of A.
    #[inline(always)]
    pub fn back_transform(&self, z: Option<MatMut<'_, T>>) {
        if let Some(mut z) = z {
            self.reduced.apply_q(z.reborrow());
            if let Some(order) = self.order {
                order.undo(z);
            }
        }
    }
}
