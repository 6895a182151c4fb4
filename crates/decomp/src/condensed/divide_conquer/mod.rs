//! Divide and conquer on a tridiagonal or bidiagonal matrix. [`crate::divide_conquer`] has the idea.
//!
//! `tree.rs` divides. `merge.rs` conquers, by `deflation.rs`, `secular.rs` and `basis_change.rs`.

mod basis_change;
mod deflation;
mod merge;
mod secular;
mod tree;

use core_mat::Real;
use core_mat::scratch::Scratch;

pub(crate) use self::tree::{solve, solve_for};

/// Which of the two problems is being solved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Problem {
    /// The eigenvalues of a tridiagonal matrix.
    Eigen,
    /// The singular values of a bidiagonal one.
    Singular,
}

/// `value(j)` for each j of `indices`, in `scratch`.
fn pick<'a, T: Real>(
    scratch: &mut Scratch<'a, T>,
    indices: &[usize],
    value: impl Fn(usize) -> T,
) -> &'a mut [T] {
    let picked = scratch.vector(indices.len());
    picked
        .iter_mut()
        .zip(indices)
        .for_each(|(slot, &j)| *slot = value(j));
    picked
}
