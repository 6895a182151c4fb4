//! Real systems of orders 2 to 4, by the closed forms that are compiled for each order. They are four
//! times as fast as a grid, and such stacks are the commonest.

use alloc::vec::Vec;

use core_mat::Real;
use core_mat::buffer::try_collect;

use super::Job;
use super::factorizations::sign_and_log;
use crate::door::error::Error;
use crate::drivers::batch::jobs;
use crate::drivers::batch::systems::{Determinant, Inverse, Solve};

/// Whether this job has such a form at this order.
pub(super) fn exists(job: Job<'_>, order: usize) -> bool {
    use Job::{Determinant, Inverse, LogDeterminant, Solve};
    matches!(job, Solve(1) | Inverse | Determinant | LogDeterminant) && (2..=4).contains(&order)
}

pub(super) fn run<T: Real>(
    job: Job<'_>,
    order: usize,
    inputs: [&[T]; 2],
    [to, logs, _]: [&mut [T]; 3],
) -> Option<Vec<usize>> {
    let failures = match order {
        2 => of_order::<T, 2>(job, inputs, to),
        3 => of_order::<T, 3>(job, inputs, to),
        _ => of_order::<T, 4>(job, inputs, to),
    };
    for (sign, log) in to.iter_mut().zip(logs) {
        (*sign, *log) = sign_and_log(*sign);
    }
    try_collect(failures.ok()?.into_iter().map(|(index, _)| index))
}

fn of_order<T: Real, const N: usize>(
    job: Job<'_>,
    inputs: [&[T]; 2],
    to: &mut [T],
) -> Result<jobs::Failures, Error> {
    let count = inputs[0].len() / (N * N);
    let declined = &|_, _: &mut [T], _| Err(Error::Inaccurate);
    match job {
        Job::Solve(_) => jobs::run(Solve::<N, 1>, count, inputs, to, declined),
        Job::Inverse => jobs::run(Inverse::<N>, count, inputs, to, declined),
        _ => jobs::run(Determinant::<N>, count, inputs, to, declined),
    }
}
