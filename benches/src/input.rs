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

const MOST_PROBLEMS: usize = 1024;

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
        _ if matches!(trial.case.suite, Suite::Batch | Suite::MatrixBatch) => MOST_PROBLEMS,
        _ => (ROTATED_ENTRIES / (rows * cols)).clamp(1, MOST_PROBLEMS),
    };
    let seeds = (0..count as u64).map(|i| seed.wrapping_add(2 * i));
    Ok(seeds.map(|seed| problem(trial, seed)).collect())
}

/// The matrix of a problem.
pub fn matrix<T: Number>(problem: &Problem<T>) -> MatRef<'_, T> {
    like_matrix(problem, &problem.a)
}

/// `data` in the shape and layout of the matrix.
pub(crate) fn like_matrix<'a, T: Number>(problem: &Problem<T>, data: &'a [T]) -> MatRef<'a, T> {
    let (m, n, step) = (problem.rows, problem.cols, problem.stride);
    match problem.layout {
        Layout::ColumnMajor => MatRef::from_strides(data, m, n, step, m * step),
        Layout::RowMajor => MatRef::from_strides(data, m, n, n * step, step),
    }
}

/// The right-hand sides.
pub(crate) fn sides<T: Number>(problem: &Problem<T>) -> MatRef<'_, T> {
    MatRef::from_col_major(&problem.b, problem.rows, problem.b.len() / problem.rows)
}

/// The right factor of a product.
pub fn right_factor<T: Number>(problem: &Problem<T>) -> MatRef<'_, T> {
    view(&problem.b, problem.cols, problem.cols, problem.layout)
}

fn view<T: Number>(data: &[T], rows: usize, cols: usize, layout: Layout) -> MatRef<'_, T> {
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
    if let Some(input) = trial.input.filter(|_| trial.case.is_complex()) {
        return crate::complex::problem(trial.case, kind_of(input), seed);
    }
    let mut a = match trial.input {
        None => observations(rows, cols, seed),
        Some(input) => of_kind(input, trial.case.shape, op.is_symmetric(), seed),
    };
    let mut random = Random::new(!seed);
    if op == Op::CholeskySolve {
        let shift = T::TWO * a.norm_1();
        (0..rows).for_each(|i| a[(i, i)] += shift);
    } else if op.is_system() && trial.case.suite != Suite::Factor {
        // Well conditioned, so that nalgebra's inverse by cofactors passes, but in need of pivoting.
        let large = T::TWO * a.norm_1();
        (random.permutation(rows).into_iter().enumerate()).for_each(|(i, j)| a[(i, j)] += large);
    }
    let b = match trial.input {
        Some(input) if op == Op::Multiply => stored(
            of_kind(input, Shape::new(cols, cols), false, seed ^ 1),
            layout,
        ),
        _ if op.is_system() => rounded(random.uniform_matrix(rows, 1).view()).into_vec(),
        _ => Vec::new(),
    };
    Problem {
        b,
        ..Problem::dense(stored(a, layout), rows, cols, layout)
    }
}

fn kind_of(input: Input) -> Kind {
    match input {
        Input::Uniform => Kind::Uniform,
        Input::LowRank => Kind::Rotated(Spectrum::LowRank),
        Input::Clustered => Kind::Rotated(Spectrum::Clustered),
        Input::Graded => Kind::Graded,
        Input::IllConditioned => Kind::Rotated(Spectrum::Geometric),
    }
}

fn of_kind<T: Number>(input: Input, shape: Shape, is_symmetric: bool, seed: u64) -> Mat<T> {
    let kind = kind_of(input);
    match is_symmetric {
        _ if input == Input::IllConditioned => ill_conditioned(shape, is_symmetric, seed),
        true => kind.symmetric(shape.rows, seed),
        false => kind.matrix(shape.rows, shape.cols, seed),
    }
}

/// Values that fall in equal ratios from 1 to about ε^0.6, between random orthogonal factors.
fn ill_conditioned<T: Number>(shape: Shape, is_symmetric: bool, seed: u64) -> Mat<T> {
    let (mut d, mut random) = (Mat::zeros(shape.rows, shape.cols), Random::new(seed));
    for (i, value) in Spectrum::Geometric
        .values::<T>(shape.min())
        .into_iter()
        .enumerate()
    {
        d[(i, i)] = value.powf(0.6);
    }
    if !is_symmetric {
        return rounded(random.rotate(d).view());
    }
    let a = random.rotate_symmetric(d);
    Mat::from_fn(shape.rows, shape.cols, |i, j| {
        T::from_f64(a[(i.min(j), i.max(j))])
    })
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
