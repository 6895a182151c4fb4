//! LU, Cholesky and QR of a stack, a register's worth of matrices at a time.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::simd::{Lanes, MAX_LANES, Mask, lanes, lanes_below};
use core_mat::{Real, Scalar, dispatch};

use super::{Job, Places, decline};
use crate::factor::determinant::Determinant;
use crate::small::grid::{Grid, cholesky, grid_len, lu, qr};

/// The shape of the job's second grid: B, which becomes X; or Q.
fn beside(job: Job<'_>, (m, n): (usize, usize)) -> (usize, usize) {
    match job {
        Job::Solve(cols) | Job::Qr(cols) => (m, cols),
        Job::Inverse => (m, n),
        _ => (m, 0),
    }
}

/// The more lanes there are, the larger the matrices on which they win.
pub(super) fn group<T: Scalar>(job: Job<'_>, (m, n): (usize, usize)) -> Option<usize> {
    let most = crate::tuning::get().stack_entries * lanes::<T::Real>() / 8;
    let entries = m.saturating_mul(n.max(beside(job, (m, n)).1));
    (entries <= most && m.min(n) <= lu::MOST_ORDER).then(|| lanes::<T>().max(1))
}

pub(super) fn run<T: Scalar>(
    job: Job<'_>,
    shape: (usize, usize),
    inputs: [&[T]; 2],
    to: &mut Places<'_, T>,
) -> Option<Vec<usize>> {
    let ((m, n), cols) = (shape, beside(job, shape).1);
    let len = [m * n, m * cols, m.min(n), n.max(cols)].map(grid_len::<T>);
    let memory = &mut Buffer::try_new(len.iter().sum())?[..];
    let to = Places {
        first: &mut *to.first,
        reals: &mut *to.reals,
        second: &mut *to.second,
    };
    dispatch!(Scalar: each_group(
        job: Job<'a>,
        shape: (usize, usize),
        inputs: [&'a [T]; 2],
        to: Places<'a, T>,
        memory: &'a mut [T],
    ) -> Option<Vec<usize>>)
}

#[inline(always)]
fn each_group<T: Scalar, V: Lanes<T>>(
    job: Job<'_>,
    (m, n): (usize, usize),
    inputs: [&[T]; 2],
    to: Places<'_, T>,
    mut memory: &mut [T],
) -> Option<Vec<usize>> {
    let (count, cols, mut declined) =
        (inputs[0].len() / (m * n), beside(job, (m, n)).1, Vec::new());
    let a = &mut Grid::<T, V>::take(&mut memory, m, n);
    let b = &mut Grid::take(&mut memory, m, cols);
    // A number for each step: its pivot, or its τ.
    let steps = &mut Grid::take(&mut memory, 1, m.min(n));
    let sums = &mut Grid::take(&mut memory, 1, n.max(cols));
    let sizes = [&to.first, &to.second].map(|part| part.len() / count.max(1));
    for first in (0..count).step_by(V::LEN) {
        // One loop serves both grids, so that the transposition is compiled once.
        for (grid, input) in [&mut *a, &mut *b].into_iter().zip(inputs) {
            if !input.is_empty() {
                grid.load(&input[first * m * grid.cols..]);
            }
        }
        let (mut trusted, mut results);
        match job {
            Job::Cholesky(triangle) => {
                (trusted, results) = (cholesky::factor(a, triangle), [Some(&*a), None]);
            }
            Job::Qr(_) | Job::Triangle | Job::Reflectors => {
                trusted = qr::factor(a, steps, sums);
                if cols > 0 {
                    qr::form_q(a, steps, b, sums);
                }
                if job != Job::Reflectors {
                    a.clear_lower();
                }
                results = [Some(&*a), Some(&*steps)];
                if cols > 0 {
                    results = [Some(&*b), Some(&*a)];
                }
            }
            _ => {
                if job == Job::Inverse {
                    b.set_identity();
                }
                (trusted, results) = (lu::eliminate(a, b, steps), [None; 2]);
                if let Job::Determinant | Job::LogDeterminant = job {
                    let logs = to.reals.get_mut(first..).unwrap_or_default();
                    determinants(steps, trusted, &mut to.first[first..], logs);
                } else {
                    lu::substitute(a, b);
                    trusted &= b.finite();
                    results[0] = Some(&*b);
                }
            }
        }
        let parts = [&mut *to.first, &mut *to.second].into_iter().zip(sizes);
        for ((part, size), grid) in parts.zip(results) {
            if let Some(grid) = grid {
                grid.store(size, &mut part[first * size..]);
            }
        }
        let lanes = !trusted & lanes_below(V::LEN);
        decline(&mut declined, first, lanes.into(), count)?;
    }
    Some(declined)
}

/// The products of the `pivots`; or if there is room for `logs`, their signs and their logarithms.
#[inline(always)]
fn determinants<T: Scalar, V: Lanes<T>>(
    pivots: &Grid<'_, T, V>,
    trusted: Mask,
    to: &mut [T],
    logs: &mut [T::Real],
) {
    let ((product, in_range), mut products) = (lu::determinant(pivots), [T::ZERO; MAX_LANES]);
    product.store(&mut products);
    for (lane, to) in to.iter_mut().enumerate().take(V::LEN) {
        let is_plain = (in_range | !trusted) >> lane & 1 == 1;
        let scaled = || pivots.lane(lane).fold(Determinant::ONE, Determinant::times);
        match logs.get_mut(lane) {
            None if is_plain => *to = products[lane],
            None => *to = scaled().value(),
            Some(log) if is_plain => (*to, *log) = sign_and_log(products[lane]),
            Some(log) => {
                let found = scaled().log();
                (*to, *log) = (found.sign, found.log_abs);
            }
        }
    }
}

/// The direction of a number that is in range, and the logarithm of its magnitude.
#[inline]
pub(super) fn sign_and_log<T: Scalar>(x: T) -> (T, T::Real) {
    let size = x.abs();
    let sign = if T::IS_COMPLEX {
        x.over(size)
    } else {
        x.direction()
    };
    (sign, Real::from_f64(libm::log(size.to_f64())))
}
