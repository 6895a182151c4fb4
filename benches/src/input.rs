//! The matrices of a trial.

use crate::Number;
use anyhow::Result;
use core_mat::{Mat, MatRef};
use scree_bench_harness::cases::{Shape, Suite, Trial};
use scree_bench_harness::options::Input;
use scree_bench_peers::{Layout, Op, Problem};
use scree_tests::matrices::{Kind, Spectrum, rounded};
use scree_tests::random::Random;
use std::path::Path;

/// Small trials rotate through about this many entries, more than a branch predictor can learn.
const ROTATED_ENTRIES: usize = 1 << 15;

pub(crate) const MOST_PROBLEMS: usize = 1024;

/// One problem, or several different ones if they are small. `data` is the directory that holds MED.
///
/// Trials that differ only in whether vectors are wanted get the same problems.
pub fn problems<T: Number>(
    trial: Trial,
    seed: u64,
    data: Option<&Path>,
) -> Result<Vec<Problem<T>>> {
    if trial.case.data.is_some() {
        return Ok(vec![crate::tasks::problem(trial, seed, data)?]);
    }
    let Shape { rows, cols } = trial.case.shape;
    let count = match trial.case.op {
        Op::Pca => 1,
        _ if trial.case.suite == Suite::Batch => MOST_PROBLEMS,
        _ => (ROTATED_ENTRIES / (rows * cols)).clamp(1, MOST_PROBLEMS),
    };
    let seeds = (0..count as u64).map(|i| seed.wrapping_add(2 * i));
    Ok(seeds.map(|seed| problem(trial, seed)).collect())
}

/// The matrix of a problem.
pub fn matrix<T: Number>(problem: &Problem<T>) -> MatRef<'_, T> {
    view(&problem.a, problem.rows, problem.cols, problem.layout)
}

/// The right factor of a product.
pub fn right_factor<T: Number>(problem: &Problem<T>) -> MatRef<'_, T> {
    view(&problem.b, problem.cols, problem.cols, problem.layout)
}

pub(crate) fn view<T: Number>(
    data: &[T],
    rows: usize,
    cols: usize,
    layout: Layout,
) -> MatRef<'_, T> {
    match layout {
        Layout::ColumnMajor => MatRef::from_col_major(data, rows, cols),
        Layout::RowMajor => MatRef::from_row_major(data, rows, cols),
    }
}

/// The entries in the order of `layout`.
pub(crate) fn stored<T: Number>(a: Mat<T>, layout: Layout) -> Vec<T> {
    match layout {
        Layout::ColumnMajor => a.as_slice().to_vec(),
        Layout::RowMajor => a.t().to_mat().as_slice().to_vec(),
    }
}

fn problem<T: Number>(trial: Trial, seed: u64) -> Problem<T> {
    let (Shape { rows, cols }, op, layout) = (trial.case.shape, trial.case.op, trial.layout);
    let stored = |a| stored(a, layout);
    let kind = trial.input.map(kind);
    let a = stored(match kind {
        None => observations(rows, cols, seed),
        Some(kind) if op.is_symmetric() => kind.symmetric(rows, seed),
        Some(kind) => kind.matrix(rows, cols, seed),
    });
    let b = kind
        .filter(|_| op == Op::Multiply)
        .map(|kind| stored(kind.matrix(cols, cols, seed ^ 1)));
    Problem {
        b: b.unwrap_or_default(),
        ..Problem::dense(a, rows, cols, layout)
    }
}

fn kind(input: Input) -> Kind {
    match input {
        Input::Uniform => Kind::Uniform,
        Input::LowRank => Kind::Rotated(Spectrum::LowRank),
        Input::Clustered => Kind::Rotated(Spectrum::Clustered),
        Input::Graded => Kind::Graded,
    }
}

/// G₁·diag(0.9ʲ, j < 50)·G₂ + 0.5·G₃ + 10, each G standard normal: fading factors, noise and a mean.
pub(crate) fn observations<T: Number>(rows: usize, cols: usize, seed: u64) -> Mat<T> {
    const FACTORS: usize = 50;
    let mut random = Random::new(seed);
    let (g1, g2) = (
        random.normal_matrix(rows, FACTORS),
        random.normal_matrix(FACTORS, cols),
    );
    let weighted = Mat::from_fn(FACTORS, cols, |i, j| 0.9_f64.powi(i as i32) * g2[(i, j)]);
    let mut x = &g1 * &weighted;
    for entry in x.as_mut_slice() {
        *entry += 0.5 * random.normal() + 10.0;
    }
    rounded(x.view())
}
