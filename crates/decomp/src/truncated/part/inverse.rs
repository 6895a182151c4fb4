//! Solving with A − σ·M, by its factors or by the caller's operator.

use core_mat::kernels::copy_scaled;
use core_mat::{MatMut, MatRef, Operator, Real, Scalar};

use crate::door::error::{Error, Result};
use crate::door::input::check_shape;
use crate::door::memory::{matrix, matrix_buffer};
use crate::sparse::Factorization;
use crate::truncated::source::conjugated;

/// (A − σ·M)⁻¹, in the units of the scaled matrices.
pub(super) struct Inverse<'a, T: Scalar> {
    /// σ.
    pub shift: f64,
    /// Whether σ is known to be below every value.
    pub is_below: bool,
    /// The work of a solve, for each vector.
    pub work: usize,
    pub means: Means<'a, T>,
}

pub(super) enum Means<'a, T: Scalar> {
    /// The vectors lack this many of the first rows. Those of a right-hand side are zeros.
    Factors(Factorization<T>, usize),
    Supplied {
        operator: &'a dyn Operator<T>,
        /// What the vectors are multiplied by before the operator, and after it.
        units: [T::Real; 2],
        is_conjugated: bool,
    },
}

impl<'a, T: Scalar> Inverse<'a, T> {
    /// The caller's inverse, which should be of this `order`.
    pub fn supplied(
        (shift, operator): (f64, &'a dyn Operator<T>),
        order: usize,
        units: [T::Real; 2],
        is_conjugated: bool,
    ) -> Result<Self> {
        check_shape("inverse", operator.shape(), (order, order))?;
        Ok(Self {
            shift,
            is_below: false,
            work: order.saturating_mul(512),
            means: Means::Supplied {
                operator,
                units,
                is_conjugated,
            },
        })
    }

    /// Y ← (A − σ·M)⁻¹·X.
    pub fn apply(&self, mut y: MatMut<'_, T>, x: MatRef<'_, T>) -> Result {
        let (n, width) = x.shape();
        match self.means {
            Means::Factors(ref factors, 0) => {
                y.copy_from(x);
                factors.solve_in_place(y.reborrow())?;
            }
            Means::Factors(ref factors, hidden) => {
                let mut memory = matrix_buffer(hidden + n, width)?;
                let mut whole = memory.matrix(hidden + n, width);
                whole.block_mut(..hidden, ..).fill(T::ZERO);
                whole.block_mut(hidden.., ..).copy_from(x);
                factors.solve_in_place(whole.reborrow())?;
                y.copy_from(whole.view().rows(hidden..));
            }
            Means::Supplied {
                operator,
                units,
                is_conjugated,
            } => {
                let (mut before, mut after) = (matrix(n, width)?, matrix(n, width)?);
                copy_scaled(before.view_mut(), units[0], x);
                let apply = |y: MatMut<'_, T>, x: MatRef<'_, T>| {
                    operator.try_apply(y, x).ok_or(Error::OutOfMemory)
                };
                match is_conjugated {
                    true => conjugated(after.view_mut(), before.view(), apply)?,
                    false => apply(after.view_mut(), before.view())?,
                }
                copy_scaled(y.reborrow(), units[1], after.view());
                if !y.view().largest_part().is_finite() {
                    return Err(Error::ProductNotFinite);
                }
            }
        }
        // An iteration adds up many such numbers.
        let is_in_range = y.view().largest_part() <= T::Real::MAX * T::Real::EPSILON;
        is_in_range.then_some(()).ok_or(Error::Overflow)
    }
}
