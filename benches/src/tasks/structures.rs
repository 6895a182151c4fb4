//! The tasks on grids and stiffness matrices: factoring them, and finding their lowest modes.

use super::input::sparse;
use crate::Number;
use crate::check::{Errors, factor};
use crate::scree::entries;
use anyhow::{Context, Result, bail, ensure};
use core_mat::{Mat, SparseMat};
use decomp::sparse::{Analysis, Shifted};
use decomp::{TruncatedEigen, Which};
use scree_bench_harness::cases::Case;
use scree_bench_harness::tasks::{Data, STIFFNESS};
use scree_bench_peers::{Answer, Contender, Op, Problem};
use scree_tests::sparse::grid;
use scree_tests::yardstick::{LIMIT, widened, worse};
use std::path::Path;

/// The matrix of a case. A grid has equal sides, and the order nearest to the one asked for.
pub(super) fn matrix(case: Case, directory: Option<&Path>) -> Result<SparseMat> {
    let n = case.shape.rows;
    match case.data {
        Some(Data::Plane) => Ok(grid(&[(n as f64).sqrt().round() as usize; 2])),
        Some(Data::Cube) => Ok(grid(&[(n as f64).cbrt().round() as usize; 3])),
        _ => {
            let (_, name) = STIFFNESS
                .iter()
                .find(|x| x.0 == n)
                .context("no such matrix")?;
            let folder = directory
                .context("the data is not at hand")?
                .join("suitesparse");
            let path = folder.join(name).with_extension("mtx");
            read_lower(&path, n).with_context(|| path.display().to_string())
        }
    }
}

/// A Matrix Market file that lists the lower triangle of a real matrix.
fn read_lower(path: &Path, n: usize) -> Result<SparseMat> {
    let (text, mut entries) = (std::fs::read_to_string(path)?, Vec::new());
    for line in text.lines().filter(|line| !line.starts_with('%')).skip(1) {
        let [i, j, x] = Vec::from_iter(line.split_whitespace())[..] else {
            bail!("`{line}` is not an entry");
        };
        let (i, j, x) = (
            i.parse::<usize>()? - 1,
            j.parse::<usize>()? - 1,
            x.parse::<f64>()?,
        );
        entries.push((i, j, x));
        entries.extend((i != j).then_some((j, i, x)));
    }
    Ok(SparseMat::from_triplets(n, n, entries)?)
}

pub(super) fn contender<T: Number>(op: Op, a: Option<SparseMat<T>>, k: usize) -> Contender<T> {
    let mut kept = None;
    Contender::new("auto", move |problem: &Problem<T>, sink| {
        let a = a.as_ref().context("not sparse")?;
        if op == Op::LowestModes {
            // SciPy iterates to full precision, and the check asks for more than the default promises.
            let modes = TruncatedEigen::options()
                .tolerance(f64::max(1e-13, 32.0 * T::EPSILON.to_f64()))
                .which(Which::Smallest)
                .compute(a, k)?;
            sink.deliver(&modes, |f| {
                Answer::factors(f.values.clone(), entries(&f.vectors), Vec::new())
            });
            return Ok(());
        }
        let analysis = match kept.take().filter(|_| op == Op::SparseRefactor) {
            Some(analysis) => analysis,
            None => Analysis::new(a)?,
        };
        let x = kept.insert(analysis).cholesky(a)?.solve(&problem.b)?;
        sink.deliver(&x, |x| Answer::matrix(entries(x)));
        Ok(())
    })
}

/// A solution's residual is in rounding errors. A mode's may be four tolerances of its value, or 50 rounding
/// errors of the matrix, and the inertia must show no lower value that was missed.
pub(super) fn errors<T: Number>(
    case: Case,
    problem: &Problem<T>,
    answer: &Answer<T>,
) -> Result<Errors> {
    let (a, n) = (
        sparse(problem).context("not sparse")?.cast::<f64>(),
        problem.rows,
    );
    let norm = a
        .map_values(f64::abs)
        .row_sums()
        .into_iter()
        .fold(0.0, worse);
    let rounding = norm * T::EPSILON.to_f64();
    let x = widened(factor(&answer.u, n, case.keep.unwrap_or(1))?);
    let Some(k) = case.keep else {
        let residual = &a * &x - widened(factor(&problem.b, n, 1)?);
        return Ok(Errors::residual(
            residual.norm_1() / (rounding * x.norm_1()),
        ));
    };
    let values = widened(factor(&answer.values, k, 1)?).into_vec();
    let highest = values.iter().copied().fold(0.0, worse);
    let tolerance = TruncatedEigen::<T>::options().tolerance_for((n, n));
    let allowed = 4.0 * tolerance * highest + LIMIT * rounding;
    let below = highest - 2.0 * allowed;
    let there_are = Analysis::new(&a)?
        .inertia(Shifted::new(&a, below, None))?
        .negative;
    let found = values
        .iter()
        .filter(|&&value| value < below + allowed)
        .count();
    ensure!(
        found >= there_are,
        "{} values were missed",
        there_are - found
    );
    let defects = &a * &x - &x * Mat::from_diagonal(&values);
    let residual = (0..k)
        .map(|j| defects.column(j).norm_frobenius())
        .fold(0.0, worse);
    let loss = (x.t() * &x - Mat::identity(k, k)).norm_max();
    Ok(Errors {
        residual: LIMIT * residual / allowed,
        orthogonality: Some(loss / T::EPSILON.to_f64().sqrt()),
    })
}
