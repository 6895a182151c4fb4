//! The input of each task.

use super::{files, text};
use crate::Number;
use crate::input::{matrix, observations, stored};
use anyhow::{Context, Result};
use core_mat::{Mat, Operator, SparseMat};
use decomp::TruncatedSvd;
use scree_bench_harness::cases::{Case, Shape, Suite, Trial};
use scree_bench_harness::tasks::Data;
use scree_bench_peers::{Accuracy, Layout, Op, Pattern, Problem};
use scree_tests::matrices::{Kind, Spectrum, rounded};
use scree_tests::random::Random;
use std::path::Path;

/// One cell in this many is a gap.
const GAP_ODDS: usize = 10;

/// The problem of a task. `directory` holds MED and SuiteSparse.
pub fn problem<T: Number>(trial: Trial, seed: u64, directory: Option<&Path>) -> Result<Problem<T>> {
    let (case, layout) = (trial.case, trial.layout);
    let mut random = Random::new(!seed);
    let mut problem = match case.data.context("the case is not a task")? {
        data @ (Data::Med | Data::MedTimesTen) => {
            let documents = text::documents(data, directory.context("MED is not at hand")?)?;
            let weighted = from_sparse(&text::weighted(&documents)?)?;
            let documents = if case.op == Op::TruncatedSvd {
                Vec::new()
            } else {
                documents
            };
            Problem {
                documents,
                ..weighted
            }
        }
        Data::Plane | Data::Cube | Data::Stiffness => {
            from_sparse(&super::structures::matrix(case, directory)?.cast())?
        }
        Data::Zipf => from_sparse(&scattered(case.shape, 50, 1, &mut random)?)?,
        Data::Scattered => from_sparse(&scattered(case.shape, 3, 0, &mut random)?)?,
        Data::Strided => {
            let a = stored(dense::<T>(case, Data::Uniform, seed), layout);
            let a = a.into_iter().flat_map(|x| [x, T::ZERO]).collect();
            Problem {
                stride: 2,
                ..Problem::dense(a, case.shape.rows, case.shape.cols, layout)
            }
        }
        data => {
            let a = stored(dense(case, data, seed), layout);
            Problem::dense(a, case.shape.rows, case.shape.cols, layout)
        }
    };
    match case.op {
        op if op.is_truncated() || op == Op::SpectralNorm => {
            problem.accuracy = accuracy(&problem, case)?
        }
        Op::LeastSquares | Op::Ridge | Op::Regression => {
            problem.b = response(&problem, case, &mut random)
        }
        Op::SparseSolve | Op::SparseRefactor => {
            problem.b = rounded(random.uniform_matrix(problem.rows, 1).view()).into_vec()
        }
        Op::Sum => {
            problem.b = problem
                .a
                .iter()
                .map(|_| T::from_f64(random.uniform()))
                .collect()
        }
        Op::GeneralizedEigen => {
            let factor = random.normal_matrix(2 * problem.cols, problem.cols);
            problem.b = stored(gram(&factor), layout);
        }
        Op::Impute | Op::ImputeLowRank => make_gaps(&mut problem, &mut random),
        _ => {}
    }
    if case.suite == Suite::Program {
        problem.file = Some(files::write(case, &problem)?.into());
    }
    Ok(problem)
}

/// The matrix of a problem that is sparse.
pub(crate) fn sparse<T: Number>(problem: &Problem<T>) -> Option<SparseMat<T>> {
    let Pattern { offsets, columns } = problem.pattern.as_ref()?;
    let offsets = offsets.iter().map(|&offset| offset as usize).collect();
    SparseMat::from_csr(
        problem.rows,
        problem.cols,
        offsets,
        columns.clone(),
        problem.a.clone(),
    )
    .ok()
}

/// The entries of a sparse matrix, in an order that Python's side can repeat.
pub(super) fn shuffled<T: Number>(a: &SparseMat<T>) -> Vec<(usize, usize, T)> {
    let mut entries = Vec::from_iter((0_u32..).zip(a.entries()));
    entries.sort_unstable_by_key(|(place, _)| place.wrapping_mul(0x9E37_79B9));
    entries.into_iter().map(|(_, entry)| entry).collect()
}

fn from_sparse<T: Number>(a: &SparseMat<T>) -> Result<Problem<T>> {
    let (mut pattern, mut values) = (Pattern::default(), Vec::new());
    pattern.offsets.push(0);
    for (columns, row) in (0..a.nrows()).map(|i| a.row(i)) {
        pattern.columns.extend(columns);
        values.extend(row);
        pattern.offsets.push(values.len().try_into()?);
    }
    Ok(Problem {
        pattern: Some(pattern),
        ..Problem::dense(values, a.nrows(), a.ncols(), Layout::RowMajor)
    })
}

fn dense<T: Number>(case: Case, data: Data, seed: u64) -> Mat<T> {
    let (Shape { rows, cols }, mut random) = (case.shape, Random::new(seed));
    match data {
        Data::Factors if case.op.is_symmetric() => {
            gram(&observations(rows.div_ceil(2), cols, seed))
        }
        Data::Factors | Data::Gzip | Data::Parquet => observations(rows, cols, seed),
        Data::Flat if case.op.is_symmetric() => gram(&random.normal_matrix(rows, cols)),
        Data::Graded => Kind::Graded.matrix(rows, cols, seed),
        Data::Identity => Mat::identity(rows, cols),
        Data::Flat => rounded(random.normal_matrix(rows, cols).view()),
        Data::Deficient => Kind::Rotated(Spectrum::LowRank).matrix(rows, cols, seed),
        Data::RankK => {
            let k = case.keep.unwrap_or(1);
            let signal = random.normal_matrix(rows, k) * random.normal_matrix(k, cols);
            rounded((signal + random.normal_matrix(rows, cols) * 0.5).view())
        }
        _ if case.op.is_symmetric() => Kind::Uniform.symmetric(rows, seed),
        _ => Kind::Uniform.matrix(rows, cols, seed),
    }
}

/// XᵀX over the rows of X, exactly symmetric.
fn gram<T: Number>(x: &Mat<f64>) -> Mat<T> {
    let (product, n) = (x.t() * x, x.ncols());
    Mat::from_fn(n, n, |i, j| {
        T::from_f64(product[(i.max(j), i.min(j))] / x.nrows() as f64)
    })
}

/// `each` values in a row, uniform between 0 and 1, in column j with a chance proportional to
/// 1/j^`power`. A column that a row already has is drawn again.
fn scattered<T: Number>(
    shape: Shape,
    each: usize,
    power: i32,
    random: &mut Random,
) -> Result<SparseMat<T>> {
    let mut total = 0.0;
    let cumulative = Vec::from_iter((1..=shape.cols).map(|j| {
        total += (j as f64).powi(-power);
        total
    }));
    let (mut entries, mut row) = (Vec::new(), Vec::new());
    for i in 0..shape.rows {
        while row.len() < each.min(shape.cols.div_ceil(4)) {
            let drawn = total * random.uniform().abs();
            let j = cumulative.partition_point(|&sum| sum < drawn);
            if let Err(place) = row.binary_search(&j) {
                row.insert(place, j);
            }
        }
        entries.extend(
            row.drain(..)
                .map(|j| (i, j, T::from_f64(random.uniform().abs()))),
        );
    }
    Ok(SparseMat::from_triplets(shape.rows, shape.cols, entries)?)
}

/// Scree's default tolerance, which is relative to σ₁, in the peers' terms. Rough values serve.
fn accuracy<T: Number>(problem: &Problem<T>, case: Case) -> Result<Accuracy> {
    let k = case.keep.context("no k")?;
    let rough = |a: &dyn Operator<T>| {
        Ok::<_, decomp::Error>(TruncatedSvd::options().tolerance(1e-3).compute(a, k)?.s)
    };
    let s = match sparse(problem) {
        Some(a) => rough(&a)?,
        None => rough(&matrix(problem))?,
    };
    let absolute =
        TruncatedSvd::<T>::options().tolerance_for((problem.rows, problem.cols)) * s[0].to_f64();
    Ok(Accuracy {
        absolute,
        relative: absolute / s[k - 1].to_f64(),
    })
}

/// Random combinations of the columns, and noise. Graded columns get none, for it would make the
/// solution so long that any error passed beside it.
fn response<T: Number>(problem: &Problem<T>, case: Case, random: &mut Random) -> Vec<T> {
    let weights = rounded::<T>(random.normal_matrix(problem.cols, case.sides()).view());
    let exact = matrix(problem) * &weights;
    let noise = if case.needs_rank() { 0.0 } else { 1.0 };
    exact
        .as_slice()
        .iter()
        .map(|&y| y + T::from_f64(noise * random.normal()))
        .collect()
}

/// Keeps the whole table in `b`. Fills are to settle to √ε of a column's standard deviation.
fn make_gaps<T: Number>(problem: &mut Problem<T>, random: &mut Random) {
    let first = matrix(problem).cols(..1).entries().map(T::to_f64);
    let (sum, squares) = first.fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
    let n = problem.rows as f64;
    let relative = T::EPSILON.to_f64().sqrt();
    let absolute = relative * (squares / n - (sum / n).powi(2)).sqrt();
    problem.accuracy = Accuracy { absolute, relative };
    problem.b = problem.a.clone();
    for cell in problem.a.iter_mut().filter(|_| random.below(GAP_ODDS) == 0) {
        *cell = T::from_f64(f64::NAN);
    }
}
