//! The one-call solvers of `fixed`, for each matrix of a batch.

use core_mat::simd::{Lanes, Mask};
use core_mat::{Array, Real};

use super::jobs::{Job, Outcomes, answers, check_count};
use crate::door::error::Error;
use crate::door::input::Triangle;
use crate::drivers::fixed;
use crate::small::direct::entry::{Entry, largest};
use crate::small::direct::factored::{Factored, Method};
use crate::small::direct::lanes::{Many, load, load_into, store};
use crate::small::direct::lu::Lu;
use crate::small::direct::{adjugate, checked, triangular};

/// [`fixed::solve`] for each matrix and its own right-hand side.
///
/// # Errors
/// If the slices differ in length, or the results do not fit in memory.
pub fn solve<T: Real, A: Array<T, N, N>, B: Array<T, N, K>, const N: usize, const K: usize>(
    matrices: &[A],
    b: &[B],
) -> Result<Outcomes<B>, Error> {
    check_count("b", b.len(), matrices.len())?;
    let inputs = [A::numbers(matrices), B::numbers(b)];
    answers(Solve::<N, K>, b.len(), inputs, |k| {
        fixed::solve(matrices[k].as_rows(), &b[k])
    })
}

/// [`fixed::inverse`] of each matrix.
///
/// # Errors
/// If the results do not fit in memory.
pub fn inverse<T: Real, A: Array<T, N, N>, const N: usize>(
    matrices: &[A],
) -> Result<Outcomes<A>, Error> {
    let inputs = [A::numbers(matrices), &[]];
    answers(Inverse::<N>, matrices.len(), inputs, |k| {
        fixed::inverse(&matrices[k])
    })
}

/// [`fixed::determinant`] of each matrix.
///
/// # Errors
/// If the results do not fit in memory.
pub fn determinant<T: Real, A: Array<T, N, N>, const N: usize>(
    matrices: &[A],
) -> Result<Outcomes<T>, Error> {
    let inputs = [A::numbers(matrices), &[]];
    let alone = |k: usize| fixed::determinant(matrices[k].as_rows()).map(|x| [x]);
    let Outcomes { results, failures } =
        answers::<T, _, _, 1, 1>(Determinant::<N>, matrices.len(), inputs, alone)?;
    Ok(Outcomes {
        results: results.into_flattened(),
        failures,
    })
}

/// [`fixed::solve_triangular`] for each matrix and its own right-hand side. The lanes are used only if
/// the triangle is named.
///
/// # Errors
/// If the slices differ in length, or the results do not fit in memory.
pub fn solve_triangular<
    T: Real,
    A: Array<T, N, N>,
    B: Array<T, N, K>,
    const N: usize,
    const K: usize,
>(
    matrices: &[A],
    triangle: Triangle,
    b: &[B],
) -> Result<Outcomes<B>, Error> {
    check_count("b", b.len(), matrices.len())?;
    let inputs = [A::numbers(matrices), B::numbers(b)];
    answers(Substitute::<N, K>(triangle), b.len(), inputs, |k| {
        fixed::solve_triangular(matrices[k].as_rows(), triangle, &b[k])
    })
}

/// An M×N answer for each lane, and the lanes in which it is right.
type Answer<T, V, const M: usize, const N: usize> = ([[Many<T, V>; N]; M], Mask);

/// Each matrix's `closed` form if it has one that can be trusted, and otherwise the `eliminated` answer.
#[inline(always)]
fn store_either<T: Real, V: Lanes<T>, const M: usize, const N: usize>(
    output: &mut [T],
    closed: Option<Answer<T, V, M, N>>,
    eliminated: impl FnOnce() -> Answer<T, V, M, N>,
) -> Mask {
    if let Some((x, trusted)) = &closed
        && Many::<T, V>::all(*trusted)
    {
        store(x, output);
        return *trusted;
    }
    let (mut y, mut done) = eliminated();
    if let Some((x, trusted)) = &closed {
        for (y, x) in y.as_flattened_mut().iter_mut().zip(x.as_flattened()) {
            *y = x.select(*trusted, *y);
        }
        done |= trusted;
    }
    store(&y, output);
    done
}

#[derive(Clone, Copy)]
pub(super) struct Solve<const N: usize, const K: usize>;

impl<T: Real, const N: usize, const K: usize> Job<T> for Solve<N, K> {
    const SIZES: [usize; 3] = [N * N, N * K, N * K];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [a, b]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let (a, mut b) = (&a[first * N * N..], load::<T, V, N, K>(&b[first * N * K..]));
        let closed = if const { adjugate::exists(N) } {
            Some(adjugate::solve(&load(a), &b))
        } else {
            None
        };
        store_either(
            &mut output[first * N * K..],
            closed,
            #[inline(always)]
            || {
                let done = checked::solve(
                    #[inline(always)]
                    |to| load_into(a, to),
                    &mut b,
                );
                (b, done)
            },
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Inverse<const N: usize>;

impl<T: Real, const N: usize> Job<T> for Inverse<N> {
    const SIZES: [usize; 3] = [N * N, 0, N * N];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [a, _]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let a = &a[first * N * N..];
        let closed = if const { adjugate::exists(N) } {
            Some(adjugate::inverse(&load::<T, V, N, N>(a)))
        } else {
            None
        };
        store_either(
            &mut output[first * N * N..],
            closed,
            #[inline(always)]
            || {
                checked::inverse(
                    #[inline(always)]
                    |to| load_into(a, to),
                )
            },
        )
    }
}

#[derive(Clone, Copy)]
pub(super) struct Determinant<const N: usize>;

impl<T: Real, const N: usize> Job<T> for Determinant<N> {
    const SIZES: [usize; 3] = [N * N, 0, 1];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [a, _]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        let mut f = Factored::new(load::<T, V, N, N>(&a[first * N * N..]));
        let mut closed = None;
        if const { adjugate::exists(N) } {
            let (_, determinant, trusted) = adjugate::adjugate(&f.entries);
            closed = Some(([[determinant]], trusted));
        }
        store_either(
            &mut output[first..],
            closed,
            #[inline(always)]
            || {
                let factored = Lu::factor(&mut f);
                let (determinant, in_range) = f.determinant::<Lu>();
                // Whether a pivot of rounding error is zero is left to the solver of one matrix.
                let rounding = Many::of(T::from_usize(64 * N) * T::EPSILON);
                let is_regular = largest(&f.reciprocals).less(rounding.reciprocal());
                ([[determinant]], factored & in_range & is_regular)
            },
        )
    }
}

#[derive(Clone, Copy)]
struct Substitute<const N: usize, const K: usize>(Triangle);

impl<T: Real, const N: usize, const K: usize> Job<T> for Substitute<N, K> {
    const SIZES: [usize; 3] = [N * N, N * K, N * K];

    #[inline(always)]
    fn together<V: Lanes<T>>(self, [t, b]: [&[T]; 2], output: &mut [T], first: usize) -> Mask {
        if self.0 == Triangle::Both {
            return 0;
        }
        let (t, mut b) = (
            load::<T, V, N, N>(&t[first * N * N..]),
            load::<T, V, N, K>(&b[first * N * K..]),
        );
        let done = triangular::solve(&t, self.0, &mut b);
        store(&b, &mut output[first * N * K..]);
        done
    }
}
