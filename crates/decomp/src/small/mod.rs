//! Small matrices: Jacobi's method across SIMD lanes, for one matrix or for a batch.
//!
//! QR iteration on a small matrix is one long chain of square roots and divisions, each waiting
//! for the last. Jacobi's method does more arithmetic, but its rotations are independent, so a
//! register of them costs no more than one. The lanes hold either the columns of one matrix, or
//! the same column of many.
//!
//! - `tableau.rs`: where the numbers are, and which columns meet when.
//! - `sweeps.rs`: the rotations.
//! - `solve.rs`: the SVD and the eigenproblem around them.
//! - `two_by_two.rs`, `three_by_three.rs`: closed forms, which are quicker for one matrix.
//! - `direct/`: LU, Cholesky and their kin, which use the lanes for a batch in the same way.
//! - `grid/`: LU, Cholesky and QR of a batch whose shape is known only at run time.
//!
//! This path takes only matrices that it can finish at full accuracy. It hands the rest, such as
//! exactly singular ones, symmetric ones with a small block and those with bad entries, to the
//! general solvers.

pub(crate) mod direct;
#[cfg(feature = "alloc")]
pub(crate) mod grid;
pub(crate) mod results;
#[cfg(feature = "alloc")]
pub(crate) mod single;
pub(crate) mod solve;
mod sweeps;
pub(crate) mod tableau;
pub(crate) mod three_by_three;
pub(crate) mod two_by_two;

use crate::door::input::sides;

/// Whether this path can be the fastest for the shape. Its work grows as n³ for every sweep, so its
/// reach depends on how many lanes share that.
#[inline]
pub(crate) fn suits<T>(rows: usize, cols: usize) -> bool {
    let ((m, n), lanes) = (sides(rows, cols), core_mat::simd::lanes::<T>());
    let registers = n.div_ceil(lanes).saturating_mul(m.saturating_add(n));
    (2..=tableau::MOST_COLS).contains(&n)
        && lanes >= 4
        && n <= (3 * lanes).min(4 * core_mat::simd::lanes::<f64>())
        && registers <= crate::tuning::get().lane_jacobi_registers
}
