//! Making a complex bidiagonal or tridiagonal matrix real.
//!
//! Multiplying a row or a column by a *phase*, a number of magnitude 1, is a unitary transformation.
//! The entries of these matrices form a chain, in which each has a row or a column that none before it
//! has. So one phase for each turns them all into their magnitudes, and the real solvers take over.
//!
//! ```text
//! T = D·|T|·Dᴴ          B = D₁·|B|·D₂ᴴ
//! ```
//!
//! Real matrices are left as they are, signs included, and have no phases.

use core_mat::scratch::Scratch;
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, Real, Scalar, dispatch, threads};

/// Takes room for `len` τ's, which are real. Complex scratch has as much again to spare.
#[inline(always)]
pub(super) fn taus_and_spare<'a, T: Scalar>(
    len: usize,
    scratch: &mut Scratch<'a, T>,
) -> [&'a mut [T::Real]; 2] {
    T::parts_mut(scratch.vector(len)).split_at_mut(len).into()
}

/// Splits complex `entries` into their magnitudes, which go to `spare`, and their phases.
#[inline(always)]
pub(super) fn split<'a, T: Scalar>(
    entries: &'a mut [T],
    spare: &'a mut [T::Real],
) -> (&'a mut [T::Real], &'a mut [T]) {
    if !T::IS_COMPLEX {
        return (T::parts_mut(entries), &mut []);
    }
    for (entry, magnitude) in entries.iter_mut().zip(&mut *spare) {
        (*magnitude, *entry) = (entry.abs(), entry.direction());
    }
    (&mut spare[..entries.len()], entries)
}

/// The real parts of `entries`, moved to the front of their memory.
#[inline(always)]
pub(super) fn real_parts<T: Scalar>(entries: &mut [T]) -> &mut [T::Real] {
    let (n, parts) = (entries.len(), T::parts_mut(entries));
    (0..if T::IS_COMPLEX { n } else { 0 }).for_each(|k| parts[k] = parts[2 * k]);
    &mut parts[..n]
}

/// The product of two phases. A step of Newton's method keeps a long chain of them at magnitude 1.
#[inline(always)]
pub(super) fn chained<T: Scalar>(x: T, y: T) -> T {
    let product = x * y;
    product.times(T::Real::ONE + T::Real::HALF * (T::Real::ONE - product.abs_squared()))
}

/// Multiplies the rows of C from `first` on by the `phases`.
#[inline(always)]
pub(super) fn turn_rows<T: Scalar>(c: MatMut<'_, T>, first: usize, phases: &[T]) {
    #[inline(always)]
    fn kernel<T: Scalar, V: Lanes<T>>(mut c: MatMut<'_, T>, phases: &[T]) {
        for j in 0..c.ncols() {
            let col = &mut c.col_mut(j)[..phases.len()];
            for_chunks::<T, V>(
                phases.len(),
                #[inline(always)]
                |at| at.store(col, at.load::<T, V>(phases) * at.load(col)),
            );
        }
    }
    if T::IS_COMPLEX && !phases.is_empty() {
        let (work, c) = (
            threads::work([phases.len(), c.ncols(), threads::PASS]),
            c.into_block(first.., ..),
        );
        threads::for_each(
            work,
            c.col_strips(64),
            |(_, c)| dispatch!(Scalar: kernel(c: MatMut<'a, T>, phases: &'a [T])),
        );
    }
}
