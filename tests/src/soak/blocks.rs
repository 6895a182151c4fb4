//! Matrices made of blocks in very different units: each block's values are right in its own unit.

use crate::matrices::{diagonal, rounded};
use crate::random::Random;
use crate::solvers::{Job, Solver};
use crate::yardstick::{LIMIT, relative_error};
use core_mat::{Mat, Real};

pub(super) fn check<T: Real>(random: &mut Random) -> Result<(), String> {
    // Jacobi's method, which comes last, has a promise of its own.
    let is_symmetric = random.below(2) == 0;
    let solver = [Solver::SVD, Solver::EIGEN][usize::from(is_symmetric)][random.below(5) % 3];
    let (reach, extra) = (
        [2, 3, 6, 20][random.below(4)],
        [0, 0, 2, 12][random.below(4)],
    );
    let deepest = (-T::TINY.to_f64().log2() as usize - 10) >> random.below(4);

    let (mut blocks, mut exact) = (Vec::new(), Vec::new());
    for _ in 0..2 + random.below(3) {
        let (n, unit) = (
            1 + random.below(reach),
            0.5_f64.powi(random.below(deepest) as i32),
        );
        let mut values = Vec::from_iter((0..n).map(|_| unit * (1.5 + 0.5 * random.uniform())));
        blocks.push(if is_symmetric {
            values.iter_mut().for_each(|value| *value *= random.sign());
            random.rotate_symmetric(diagonal(n, n, &values))
        } else {
            let m = n + random.below(extra * n + 1);
            random.rotate(diagonal(m, n, &values))
        });
        exact.extend(values);
    }
    exact.sort_by(|x, y| y.total_cmp(x));

    let mut a = rounded::<T>(joined(&blocks).view());
    let (m, n) = a.shape();
    if random.below(2) == 0 {
        let (rows, cols) = (random.permutation(m), random.permutation(n));
        let cols = if is_symmetric { &rows } else { &cols };
        a = Mat::from_fn(m, n, |i, j| a[(rows[i], cols[j])]);
    }
    let a = if random.below(2) == 0 {
        a.view()
    } else {
        a.t()
    };
    let job = solver.jobs()[random.below(solver.jobs().len())];
    let job = if job == Job::Full && m > 100 {
        Job::Vectors
    } else {
        job
    };
    let failed = |fault: &dyn std::fmt::Display| format!("{solver:?} {job:?}, {m}×{n}: {fault}");
    let answer = solver.solve(a, job).map_err(|error| failed(&error))?;
    answer
        .judge(a, job, &exact)
        .map_err(|fault| failed(&fault))?;
    // A block that is only a little smaller than the largest may lose a few bits to it.
    let ratio = relative_error(&answer.values, &exact) / T::EPSILON.to_f64();
    (ratio < 40.0 * LIMIT)
        .then_some(())
        .ok_or_else(|| failed(&format_args!("a block's value is off by {ratio:.1e} ε")))
}

/// The block diagonal matrix.
pub(super) fn joined(blocks: &[Mat<f64>]) -> Mat<f64> {
    let rows = blocks.iter().map(Mat::nrows).sum();
    let mut all = Mat::zeros(rows, blocks.iter().map(Mat::ncols).sum());
    let (mut i, mut j) = (0, 0);
    for block in blocks {
        let (m, n) = block.shape();
        all.view_mut()
            .into_block(i..i + m, j..j + n)
            .copy_from(block.view());
        (i, j) = (i + m, j + n);
    }
    all
}
