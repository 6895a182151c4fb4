//! Runs of small real matrices, through the solvers of a constant size.
//!
//! Each order is compiled apart, so only the common ones are listed. A run is gathered into arrays
//! first, which takes any strides and stays in cache. The benchmark's stacks pay for this file.

use std::array::from_fn;
use std::ops::Range;

use decomp::{Error, Real, Scalar, Triangle, batch, fixed};

use crate::arrays::Stack;
use crate::stacks::Places;

/// What is asked of each matrix.
#[derive(Clone, Copy)]
pub enum Job<'a, T> {
    Svd,
    Eigh(Triangle),
    /// L from the lower triangle, or Lᵀ from the upper.
    Cholesky(Triangle),
    Solve(&'a Stack<'a, T>),
    Inverse,
    Determinant,
    LogDeterminant,
}

/// A scalar that may have batched solvers.
pub trait Batch: Scalar {
    /// Does the `job` as a [`Batched`](crate::stacks::Batched) solver.
    fn batch(
        job: Job<'_, Self>,
        a: &Stack<'_, Self>,
        run: Range<usize>,
        to: &mut Places<'_, Self>,
    ) -> Option<Vec<usize>> {
        let _ = (job, a, run, to);
        None
    }
}

macro_rules! batches {
    ($($type:ty),*) => {$(
        impl Batch for $type {
            fn batch(job: Job<'_, Self>, a: &Stack<'_, Self>, run: Range<usize>, to: &mut Places<'_, Self>) -> Option<Vec<usize>> {
                match a.shape {
                    (2, 2) => of_order::<Self, 2>(job, a, run, to),
                    (3, 3) => of_order::<Self, 3>(job, a, run, to),
                    (4, 4) => of_order::<Self, 4>(job, a, run, to),
                    (5, 5) => if_cholesky::<Self, 5>(job, a, run, to),
                    (6, 6) => if_cholesky::<Self, 6>(job, a, run, to),
                    (7, 7) => if_cholesky::<Self, 7>(job, a, run, to),
                    (8, 8) => if_cholesky::<Self, 8>(job, a, run, to),
                    _ => None,
                }
            }
        }
    )*};
}
batches!(f32, f64);
impl Batch for numpy::Complex32 {}
impl Batch for numpy::Complex64 {}

fn of_order<T: Real, const N: usize>(
    job: Job<'_, T>,
    a: &Stack<'_, T>,
    run: Range<usize>,
    to: &mut Places<'_, T>,
) -> Option<Vec<usize>> {
    let mut matrices = gathered::<T, N, N>(a, run.clone());
    if let Job::Eigh(triangle) = job {
        matrices.iter_mut().for_each(|a| mirror(a, triangle));
    }
    let failures = match job {
        Job::Svd => {
            let found = batch::svd(&matrices);
            put(to.first, found.u.as_flattened());
            put(to.reals, &found.s);
            put(to.second, found.v.as_flattened());
            found.failures
        }
        Job::Eigh(_) => {
            let mut found = batch::symmetric_eigen(&matrices);
            let rows = found.vectors.as_flattened_mut().iter_mut();
            rows.chain(&mut found.values).for_each(|row| row.reverse());
            put(to.reals, &found.values);
            put(to.second, found.vectors.as_flattened());
            found.failures
        }
        Job::Solve(b) if b.shape.1 == 1 => {
            let found = batch::solve(&matrices, &gathered::<T, N, 1>(b, run)).ok()?;
            put(to.first, found.results.as_flattened());
            found.failures
        }
        Job::Solve(_) => return None,
        Job::Inverse => {
            let found = batch::inverse(&matrices).ok()?;
            put(to.first, found.results.as_flattened());
            found.failures
        }
        Job::Determinant => {
            let found = batch::determinant(&matrices).ok()?;
            to.first.copy_from_slice(&found.results);
            found.failures
        }
        Job::LogDeterminant => one_by_one(&matrices, |k, a| {
            let found = fixed::lu(a)?.log_determinant();
            (to.first[k], to.reals[k]) = (found.sign, found.log_abs);
            Ok(())
        }),
        Job::Cholesky(triangle) => cholesky(&matrices, triangle, to),
    };
    Some(failures.into_iter().map(|(k, _)| k).collect())
}

/// Cholesky is so quick that at these orders most of the general route's time is its bookkeeping.
fn if_cholesky<T: Real, const N: usize>(
    job: Job<'_, T>,
    a: &Stack<'_, T>,
    run: Range<usize>,
    to: &mut Places<'_, T>,
) -> Option<Vec<usize>> {
    let Job::Cholesky(triangle) = job else {
        return None;
    };
    let failures = cholesky(&gathered::<T, N, N>(a, run), triangle, to);
    Some(failures.into_iter().map(|(k, _)| k).collect())
}

fn cholesky<T: Real, const N: usize>(
    matrices: &[[[T; N]; N]],
    triangle: Triangle,
    to: &mut Places<'_, T>,
) -> Vec<(usize, Error)> {
    one_by_one(matrices, |k, &(mut a)| {
        mirror(&mut a, triangle);
        let l = fixed::Cholesky::new(&a, Triangle::Lower)?.l();
        let factor = if triangle == Triangle::Upper {
            l.t()
        } else {
            l
        };
        let rows: [[T; N]; N] = from_fn(|i| from_fn(|j| factor[(i, j)]));
        put(&mut to.first[k * N * N..][..N * N], &rows);
        Ok(())
    })
}

fn gathered<T: Real, const M: usize, const N: usize>(
    a: &Stack<'_, T>,
    run: Range<usize>,
) -> Vec<[[T; N]; M]> {
    assert!(a.shape == (M, N));
    run.map(|k| a.get(k))
        .map(|a| from_fn(|i| from_fn(|j| a[(i, j)])))
        .collect()
}

/// Copies one triangle over the other.
fn mirror<T: Real, const N: usize>(a: &mut [[T; N]; N], triangle: Triangle) {
    for (i, j) in (0..N).flat_map(|i| (0..i).map(move |j| (i, j))) {
        match triangle {
            Triangle::Upper => a[i][j] = a[j][i],
            _ => a[j][i] = a[i][j],
        }
    }
}

/// Writes a part of the results, if it is wanted.
fn put<T: Real, const N: usize>(to: &mut [T], rows: &[[T; N]]) {
    if !to.is_empty() {
        to.copy_from_slice(rows.as_flattened());
    }
}

fn one_by_one<A>(
    matrices: &[A],
    mut solve: impl FnMut(usize, &A) -> Result<(), Error>,
) -> Vec<(usize, Error)> {
    let outcomes = matrices.iter().enumerate();
    outcomes
        .filter_map(|(k, a)| Some((k, solve(k, a).err()?)))
        .collect()
}
