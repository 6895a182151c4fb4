//! The phases that the symmetric eigen solvers share, in memory that the caller lends.

use core_mat::profile::phase;
use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{MatMut, MatRef, Real};

use crate::error::Result;
use crate::graded::{order_symmetric, solve_pieces};
use crate::input::{Triangle, check_scratch, check_shape, load_symmetric, order_of, unscale};
use crate::output::{Factors, fix_signs, set_identity, sort_descending};
use crate::tridiagonal::{self, Tridiagonal, Tridiagonalization};

/// The scratch for [`around`], if its solver takes `solver` besides the copy of the matrix.
pub(crate) const fn around_len(n: usize, solver: usize) -> usize {
    scratch::total(&[matrix_len(n, n), vector_len(n), solver])
}

/// The scratch for [`through_tridiagonal`], if its solver takes `solver`.
pub(crate) const fn scratch_len(n: usize, solver: usize) -> usize {
    let phases = vector_len(n).saturating_add(tridiagonal::reduction_len(n));
    around_len(n, phases.saturating_add(solver))
}

/// What every eigen solver does first and last. `solve` gets the scaled lower triangle of a
/// matrix that is not empty, and an identity to turn into its vectors.
#[inline]
pub(crate) fn around<T: Real>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    values: &mut [T],
    mut vectors: Option<MatMut<'_, T>>,
    (scratch, needed): (&mut [T], usize),
    solve: impl for<'s> FnOnce(MatMut<'s, T>, &mut [T], Option<MatMut<'_, T>>, Scratch<'s, T>) -> Result,
) -> Result {
    let n = order_of(a)?;
    check_shape("values", (values.len(), 1), (n, 1))?;
    vectors
        .iter()
        .try_for_each(|z| check_shape("vectors", z.shape(), (n, n)))?;
    let mut scratch = check_scratch(scratch, needed)?;
    if n == 0 {
        return Ok(());
    }
    let mut copy = scratch.matrix(n, n);
    let unit = phase("prepare", || {
        vectors.iter_mut().for_each(|z| set_identity(z.reborrow()));
        load_symmetric(a, triangle, copy.reborrow())
    })?;
    solve(
        copy,
        values,
        vectors.as_mut().map(MatMut::reborrow),
        scratch,
    )?;
    phase("finish", || fix_signs(Factors::right(vectors), 0));
    unscale(values, unit)
}

/// The eigendecomposition by way of a tridiagonal matrix. `solve` gets each piece of that, and
/// whether A is graded. It leaves the values in the diagonal, and turns an identity into the vectors.
/// Only the first `count` of those are then turned into vectors of A.
#[inline]
pub(crate) fn through_tridiagonal<T: Real>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    values: &mut [T],
    (vectors, count): (Option<MatMut<'_, T>>, usize),
    scratch: (&mut [T], usize),
    solve: impl Fn(Tridiagonal<'_, T>, bool, Option<MatMut<'_, T>>, Scratch<'_, T>) -> Result,
) -> Result {
    around(
        a,
        triangle,
        values,
        vectors,
        scratch,
        |mut a, values, vectors, mut scratch| {
            let mut factors = Factors::right(vectors);
            let order = phase("prepare", || order_symmetric(a.reborrow(), &mut scratch));
            // A = Q·T·Qᵀ
            let mut reduced = Tridiagonalization::in_place(a, count, &mut scratch)?;
            // T = Z·Λ·Zᵀ
            let Tridiagonal { d, e } = reduced.tridiagonal();
            let solve = |d: &mut [T], e: &mut [T], z: Factors<'_, T>| {
                solve(
                    Tridiagonal { d, e },
                    order.is_some(),
                    z.v,
                    scratch.reborrow(),
                )
            };
            phase("solve", || {
                solve_pieces(
                    (d, e),
                    factors.reborrow(),
                    tridiagonal::is_negligible,
                    solve,
                )
            })?;
            values.copy_from_slice(reduced.tridiagonal().d);
            phase("finish", || {
                sort_descending(values, factors.reborrow(), scratch.indices(values.len()))
            });
            if let Some(mut z) = factors.v.map(|z| z.into_block(.., ..count)) {
                phase("back-transform", || reduced.apply_q(z.reborrow()));
                if let Some(order) = order {
                    phase("finish", || order.undo(z));
                }
            }
            Ok(())
        },
    )
}
