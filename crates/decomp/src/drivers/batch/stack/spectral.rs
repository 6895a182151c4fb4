//! The SVD and the symmetric eigenproblem of a real stack, by Jacobi's method on a tableau.

use alloc::vec::Vec;

use core_mat::buffer::Buffer;
use core_mat::simd::lanes;
use core_mat::{MatMut, MatRef, Real};

use super::{Job, decline};
use crate::door::cutoff::Cutoff;
use crate::door::input::{Triangle, sides};
use crate::drivers::batch::spectral::out_of_lanes;
use crate::small::solve::{Task, solve_many};
use crate::small::tableau::Layout;

/// The more lanes there are, the larger the matrices on which they win.
pub(super) fn group<T: Real>((rows, cols): (usize, usize)) -> Option<usize> {
    let ((m, n), tuning) = (sides(rows, cols), crate::tuning::get());
    let suits = m.saturating_mul(n) <= tuning.stack_entries
        && n * n <= tuning.stack_jacobi_order.pow(2) * lanes::<T>() / 8;
    suits.then(|| Layout::of_batch::<T>(m, n).count)
}

/// The results are U, the values and V.
pub(super) fn run<T: Real>(
    job: Job<'_>,
    (rows, cols): (usize, usize),
    a: &[T],
    mut to: [&mut [T]; 3],
) -> Option<Vec<usize>> {
    let ((m, n), is_wide) = (sides(rows, cols), rows < cols);
    let layout = Layout::of_batch::<T>(m, n);
    let task = match job {
        Job::SingularValues => Task::Values,
        Job::Eigen(_) => Task::Eigen,
        _ if is_wide => Task::TransposedSvd,
        _ => Task::Svd,
    };
    // The pseudo-inverse is formed below the tableau.
    let mut data = Buffer::try_new(layout.len() + m * layout.width())?;
    let (all, mut declined) = (a.len() / (m * n), Vec::new());
    let (upper, lower) = (layout.upper().start, layout.lower().start);
    let starts = match job {
        Job::PseudoInverse(_) => [m + n + 2, 0, 0],
        Job::Eigen(_) => [0, 0, upper],
        _ if is_wide => [lower, 0, upper],
        _ => [upper, 0, lower],
    };
    let sizes = to.each_ref().map(|part| part.len() / all.max(1));
    for first in (0..all).step_by(layout.count) {
        let count = layout.count.min(all - first);
        if count < layout.count {
            data.fill(T::ZERO);
        }
        let input = MatRef::from_row_major(&a[first * m * n..][..count * m * n], count, m * n);
        into_lanes(layout, &mut data[layout.width()..], input, is_wide);
        if let Job::Eigen(triangle) = job {
            mirror(layout, &mut data, triangle);
        }
        let mut failed = solve_many(task, layout, &mut data);
        if let Job::PseudoInverse(cutoffs) = job {
            let cutoff = |lane: usize| Cutoff::Relative(cutoffs[(first + lane) % cutoffs.len()]);
            failed |= invert(layout, &mut data, is_wide, cutoff);
        }
        for ((part, size), start) in to.iter_mut().zip(sizes).zip(starts) {
            let part = &mut part[first * size..][..count * size];
            out_of_lanes(layout, &data[start * layout.width()..], count, part);
        }
        decline(&mut declined, first, failed, all)?;
    }
    Some(declined)
}

/// Writes each row of `input` to a lane: as an m×n matrix, or if it `is_wide` as the transpose of one.
fn into_lanes<T: Real>(layout: Layout, to: &mut [T], input: MatRef<'_, T>, is_wide: bool) {
    let (Layout { m, n, count: lanes }, count) = (layout, input.nrows());
    if !is_wide {
        return MatMut::from_col_stride(to, count, m * n, lanes).copy_from(input);
    }
    for j in 0..n {
        let mut column = MatMut::from_col_stride(&mut to[j * lanes..], count, m, n * lanes);
        column.copy_from(input.cols(j * m..(j + 1) * m));
    }
}

/// Makes each matrix symmetric from one triangle, and copies it below.
fn mirror<T: Real>(layout: Layout, data: &mut [T], triangle: Triangle) {
    let (n, lanes, width) = (layout.n, layout.count, layout.width());
    for (i, j) in (0..n).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let [below, above] = [(i, j), (j, i)].map(|(i, j)| (1 + i) * width + j * lanes);
        match triangle {
            Triangle::Upper => data.copy_within(above..above + lanes, below),
            _ => data.copy_within(below..below + lanes, above),
        }
    }
    data.copy_within(width..(1 + n) * width, (1 + n) * width);
}

/// Writes V·Σ⁺·Uᵀ after a solved tableau. Returns the matrices, as bits, for which that fails.
fn invert<T: Real>(
    layout: Layout,
    data: &mut [T],
    is_wide: bool,
    cutoff: impl Fn(usize) -> Cutoff,
) -> u64 {
    let (Layout { m, n, count: lanes }, mut failed) = (layout, 0);
    let (tableau, inverse) = data.split_at_mut(layout.len());
    let mut s = [T::ZERO; crate::small::tableau::MOST_COLS];
    for lane in 0..lanes {
        (0..n).for_each(|k| s[k] = tableau[k * lanes + lane]);
        let rank = cutoff(lane).count(&s[..n], m);
        let is_safe = rank.is_ok_and(|rank| rank == 0 || s[rank - 1] > T::TINY);
        failed |= u64::from(!is_safe) << lane;
        for k in 0..n {
            let is_kept = k < rank.unwrap_or(0);
            tableau[k * lanes + lane] = if is_kept { T::ONE / s[k] } else { T::ZERO };
        }
    }
    let (reciprocals, factors) = tableau.split_at_mut(layout.width());
    let (u, v) = factors.split_at_mut(m * layout.width());
    for (i, v) in v.chunks_exact_mut(layout.width()).take(n).enumerate() {
        v.iter_mut().zip(&*reciprocals).for_each(|(v, &r)| *v *= r);
        for (j, u) in u.chunks_exact(layout.width()).enumerate() {
            let at = if is_wide { j * n + i } else { i * m + j };
            let sums = &mut inverse[at * lanes..][..lanes];
            sums.fill(T::ZERO);
            for (u, v) in u.chunks_exact(lanes).zip(v.chunks_exact(lanes)) {
                (sums.iter_mut().zip(u).zip(v)).for_each(|((sum, &u), &v)| *sum += u * v);
            }
        }
    }
    failed
}
