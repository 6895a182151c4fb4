//! `gelsd`: the shortest least-squares solution, from an SVD.
//!
//! Its caller gets the singular values of A as it stands, and `rcond` cuts those. So this is not
//! `decomp::least_squares`, whose rank does not depend on the units of the columns.

use core_mat::scratch::{self, Scratch, matrix_len, vector_len};
use core_mat::{Real, Scalar};
use decomp::lent;

use crate::arguments::{Array, poison, size, vector};
use crate::call::{Outcome, Stop};
use crate::workspace::{Integer, Lengths, Work};

/// `rwork` is null in the real form.
unsafe fn gelsd<T: Scalar>(
    [m, n, nrhs]: [&i32; 3],
    (a, lda): (*const T, &i32),
    (b, ldb): (*mut T, &i32),
    (s, rcond, rank): (*mut T::Real, *const T::Real, *mut i32),
    (work, rwork, iwork): (Work<T>, *mut T::Real, *mut Integer),
) -> Outcome {
    let (m, n, q) = (size(m, 1)?, size(n, 2)?, size(nrhs, 3)?);
    let (a, b) = (Array::new(a, m, lda, 5)?, Array::new(b, m.max(n), ldb, 7)?);
    let (k, solver) = (m.min(n), lent::svd_scratch_len(m, n));
    let len = scratch::total(&[
        matrix_len(m, k),
        matrix_len(n, k),
        matrix_len(k, q),
        vector_len(solver),
    ]);
    let [lengths, reals, integers] = documented_lengths::<T>(k as u64, q as u64);
    // SAFETY: each workspace has at least one entry.
    unsafe {
        work.check(lengths.holding(len), work.is_query())?;
        Work(iwork, 0, 0).check(integers, true)?;
        if T::IS_COMPLEX {
            Work(rwork, 0, 0).check(reals, true)?;
        }
    }
    if work.is_query() {
        return Err(Stop::Query);
    }

    // SAFETY: these are the documented shapes.
    let (a, b, s, rcond, rank) =
        unsafe { (a.view(n), b.view_mut(q), vector(s, k), *rcond, &mut *rank) };
    // The reference takes its own ε, which is half of ours, for any ratio that is not between 0 and 1.
    let is_given = T::Real::ZERO < rcond && rcond < T::Real::ONE;
    let ratio = if is_given {
        rcond
    } else {
        T::Real::EPSILON * T::Real::HALF
    };
    *rank = 0;
    let solve = |memory: &mut [T]| {
        let mut scratch = Scratch::new(memory);
        let (mut u, mut v) = (scratch.matrix(m, k), scratch.matrix(n, k));
        let (fits, rest) = (scratch.matrix(k, q), scratch.vector(solver));
        if let Err(error) = lent::svd(a, Some(u.reborrow()), s, Some(v.reborrow()), rest) {
            poison(s);
            return Err(Stop::failed(error, 1));
        }
        *rank = lent::solve_by_svd((u.view(), s, v.view()), ratio, b, fits) as i32;
        Ok(())
    };
    // SAFETY: `work` has `lwork` entries.
    unsafe { work.with(len, solve) }
}

/// Those of `work`, `rwork` and `iwork`, for k values and q right-hand sides.
fn documented_lengths<T: Scalar>(k: u64, q: u64) -> [Lengths; 3] {
    // The reference's SMLSIZ and NLVL: the order of the leaves of its tree, and the levels.
    const LEAF: u64 = 25;
    let levels = u64::from(
        (k / (LEAF + 1))
            .checked_ilog2()
            .map_or(0, |log| log + 1)
            .max(1),
    );
    let (tree, leaf) = (k * (2 * LEAF + 8 * levels), (LEAF + 1) * (LEAF + 1));
    let least = k * (q + if T::IS_COMPLEX { 2 } else { 12 });
    let documented = if T::IS_COMPLEX {
        least
    } else {
        least + tree + leaf
    };
    let reals = 10 * k + tree + 3 * LEAF * q + leaf.max(k * (1 + q) + 2 * q);
    [
        Lengths { least, documented },
        Lengths::exactly(reals),
        Lengths::exactly(k * (3 * levels + 11)),
    ]
}

export! {
    (m: &i32, n: &i32, nrhs: &i32, a: *mut T, lda: &i32, b: *mut T, ldb: &i32, s: *mut R, rcond: *const R,
     rank: *mut i32, work: *mut T, lwork: &i32)
    sgelsd_, dgelsd_ (iwork: *mut Integer) => {
        let workspaces = (Work(work, *lwork, 12), core::ptr::null_mut(), iwork);
        gelsd([m, n, nrhs], (a, lda), (b, ldb), (s, rcond, rank), workspaces)
    };
    cgelsd_, zgelsd_ (rwork: *mut R, iwork: *mut Integer) => {
        let workspaces = (Work(work, *lwork, 12), rwork, iwork);
        gelsd([m, n, nrhs], (a, lda), (b, ldb), (s, rcond, rank), workspaces)
    };
}
