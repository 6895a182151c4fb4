//! A *stack* of small matrices whose shape is known only at run time, for the front ends.
//!
//! Inputs and results are row-major matrices, one after another. The caller shares them among threads.
//! A matrix that the lanes cannot finish at full accuracy is *declined*, and the caller gives it to the
//! general solver, which either finds its answer or says why there is none. Whether a matrix is
//! declined, and the bits of its results, do not depend on the rest of the stack.

mod factorizations;
mod spectral;
mod unrolled;

use alloc::vec::Vec;

use core_mat::Scalar;
use core_mat::buffer::try_collect;

use crate::door::input::Triangle;

/// What is asked of each m×n matrix, and the [`Places`] that it goes to. k is min(m, n).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job<'a> {
    /// X first, for a B of so many columns.
    Solve(usize),
    /// A⁻¹ first.
    Inverse,
    /// The determinant first.
    Determinant,
    /// Its sign first, and the logarithm of its magnitude.
    LogDeterminant,
    /// L first, from the lower triangle; or Lᴴ, from the upper.
    Cholesky(Triangle),
    /// So many columns of Q first, and as many rows of R second.
    Qr(usize),
    /// The k rows of R first.
    Triangle,
    /// R with the vectors of the reflectors below it first, and their τ second, as LAPACK stores them.
    Reflectors,
    /// The singular values.
    SingularValues,
    /// They, with k columns of U first and of V second.
    Svd,
    /// The descending eigenvalues from one triangle, and the vectors second if they have a place.
    Eigen(Triangle),
    /// A⁺ first. The matrices take these relative cut-offs in turn.
    PseudoInverse(&'a [f64]),
}

/// Where the results go. A part that the job does not have is empty.
pub struct Places<'a, T: Scalar> {
    /// A matrix or a number for each.
    pub first: &'a mut [T],
    /// Real numbers for each.
    pub reals: &'a mut [T::Real],
    /// Another matrix.
    pub second: &'a mut [T],
}

impl Job<'_> {
    fn is_spectral(self) -> bool {
        matches!(
            self,
            Self::SingularValues | Self::Svd | Self::Eigen(_) | Self::PseudoInverse(_)
        )
    }

    /// The eigenvalue of a 1×1 matrix takes no lanes.
    fn is_of_numbers(self, shape: (usize, usize)) -> bool {
        matches!(self, Self::Eigen(_)) && shape == (1, 1)
    }

    /// How many matrices of this shape go through the lanes together, if that is faster than a loop.
    pub fn group<T: Scalar>(self, shape: (usize, usize)) -> Option<usize> {
        match self.is_spectral() {
            _ if shape.0.min(shape.1) == 0 => None,
            true if self.is_of_numbers(shape) => Some(1),
            true if T::IS_COMPLEX => None,
            true => spectral::group::<T::Real>(shape),
            false => factorizations::group::<T>(self, shape),
        }
    }

    /// Does this job on the matrices in `a`, with the right-hand sides in `b`. Returns the indices of
    /// those that it declines, or `None` if memory runs out.
    ///
    /// # Panics
    /// Unless the shape has a [`group`](Self::group), and the slices have the lengths that go with it.
    pub fn run<T: Scalar>(
        self,
        shape: (usize, usize),
        [a, b]: [&[T]; 2],
        to: &mut Places<'_, T>,
    ) -> Option<Vec<usize>> {
        assert!(self.group::<T>(shape).is_some());
        let is_unrolled = !T::IS_COMPLEX && unrolled::exists(self, shape.0);
        if self.is_of_numbers(shape) {
            to.reals.iter_mut().zip(a).for_each(|(to, x)| *to = x.re());
            to.second.fill(T::ONE);
            return try_collect((0..a.len()).filter(|&k| !a[k].is_finite()));
        } else if !is_unrolled && !self.is_spectral() {
            return factorizations::run(self, shape, [a, b], to);
        }
        let to = [T::parts_mut(to.first), to.reals, T::parts_mut(to.second)];
        match is_unrolled {
            true => unrolled::run(self, shape.0, [a, b].map(T::parts), to),
            false => spectral::run(self, shape, T::parts(a), to),
        }
    }
}

/// Adds to the list the matrices from the `first` on that have a bit in `lanes`, of so many in all.
#[inline]
fn decline(list: &mut Vec<usize>, first: usize, mut lanes: u64, count: usize) -> Option<()> {
    while lanes != 0 && first + (lanes.trailing_zeros() as usize) < count {
        list.try_reserve(1).ok()?;
        list.push(first + lanes.trailing_zeros() as usize);
        lanes &= lanes - 1;
    }
    Some(())
}
