//! Decides whether an answer is right, by the same yardstick for Scree and for every peer.
//!
//! Factors are checked against the matrix. Values that come alone are compared with those of a
//! factorization of the same matrix that passed, whichever library made it.

use crate::input::{matrix, right_factor, sides};
use crate::tasks::sparse;
use crate::{Number, scree};
use anyhow::{Context, Result, ensure};
use core_mat::kernels::norm;
use core_mat::{Complex, Mat, MatRef, Real, Scalar};
use scree_bench_harness::cases::{Case, Solver, Suite};
use scree_bench_peers::{Answer, Op, Problem};
use scree_tests::random::Random;
use scree_tests::yardstick::{self, LIMIT, Ratios, widened, worse};

/// An answer's errors, in units that put the limit at [`LIMIT`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Errors {
    /// The error in the product of the factors, or in the values.
    pub residual: f64,
    /// The loss of orthogonality, if there are vectors.
    pub orthogonality: Option<f64>,
}

impl Errors {
    /// The worse of each kind.
    pub fn worse(self, other: Self) -> Self {
        Self {
            residual: worse(self.residual, other.residual),
            orthogonality: self
                .orthogonality
                .into_iter()
                .chain(other.orthogonality)
                .reduce(worse),
        }
    }

    /// An error that gives the ratio, unless both are under the limit.
    pub fn accept(self) -> Result<()> {
        let (residual, loss) = (self.residual, self.orthogonality.unwrap_or(0.0));
        ensure!(residual < LIMIT, "residual {residual:.1e}, limit {LIMIT}");
        ensure!(loss < LIMIT, "orthogonality {loss:.1e}, limit {LIMIT}");
        Ok(())
    }

    pub(crate) fn residual(residual: f64) -> Self {
        let orthogonality = None;
        Self {
            residual,
            orthogonality,
        }
    }
}

impl From<Ratios> for Errors {
    fn from(ratios: Ratios) -> Self {
        Self {
            residual: ratios.residual,
            orthogonality: Some(ratios.orthogonality),
        }
    }
}

/// Checks answers to a list of problems, and remembers the values that it has seen proved.
pub struct Checker<'a, T> {
    problems: &'a [Problem<T>],
    proved: Vec<Option<Vec<f64>>>,
}

impl<'a, T: Number> Checker<'a, T> {
    /// A checker for cases that differ at most in whether vectors are wanted.
    pub fn new(problems: &'a [Problem<T>]) -> Self {
        let proved = vec![None; problems.len()];
        Self { problems, proved }
    }

    /// The errors of an answer to the problem of this index.
    pub fn errors(&mut self, case: Case, index: usize, answer: &Answer<T>) -> Result<Errors> {
        let problem = &self.problems[index];
        if case.op.is_general() {
            return crate::general::errors(case.op, problem, answer, &mut self.proved[index]);
        }
        if scree::is_task(case) {
            return crate::tasks::errors(case, problem, answer, &mut self.proved[index]);
        }
        let written_out = sparse(problem).map(|a| a.to_dense());
        let a = written_out
            .as_ref()
            .map_or_else(|| matrix(problem), Mat::view);
        let Answer { values, u, v, .. } = answer;
        let (m, n, k) = (problem.rows, problem.cols, value_count(case));
        ensure!(values.len() == k, "{} values in place of {k}", values.len());
        let errors: Errors = match case.op {
            _ if case.is_complex() && !case.op.is_values_only() => {
                crate::complex::errors(case, problem, answer)?
            }
            Op::Eigen if k < n => return self.part_errors(index, values, factor(u, n, k)?),
            Op::Multiply => return Ok(product_errors(a, right_factor(problem), factor(u, m, n)?)),
            Op::Inverse => return Ok(inverse_errors(a, factor(u, n, n)?)),
            op if op.is_system() => {
                let (x, b) = (widened(factor(u, n, 1)?), widened(sides(problem)));
                let size = size(a) * norm(x.col(0));
                return Ok(system_errors::<T>(&apply(a, x.col(0)), b.col(0), size));
            }
            Op::Svd => yardstick::svd_ratios(a, factor(u, m, k)?, values, factor(v, n, k)?).into(),
            Op::Eigen => yardstick::eigen_ratios(a, values, factor(u, n, n)?).into(),
            Op::Pca if !v.is_empty() => axis_errors(a, values, factor(v, n, k)?),
            _ => return self.value_errors(case, index, values),
        };
        if errors.accept().is_ok() {
            self.proved[index]
                .get_or_insert_with(|| descending(values).into_iter().map(T::to_f64).collect());
        }
        Ok(errors)
    }

    /// The errors of some eigenpairs, which must be the largest.
    fn part_errors(&mut self, index: usize, values: &[T], z: MatRef<T>) -> Result<Errors> {
        let a = matrix(&self.problems[index]);
        let all = match &mut self.proved[index] {
            Some(all) => all,
            none => none.insert(
                MatRef::from(&decomp::symmetric_eigenvalues(a)?)
                    .cast()
                    .into_vec(),
            ),
        };
        let apart = yardstick::value_ratio(&descending(values), &all[..values.len()], all.len());
        let residual = worse(apart, yardstick::partial_residual(a.into(), z, values, z));
        Ok(Ratios {
            residual,
            orthogonality: yardstick::orthogonality(z),
        }
        .into())
    }

    fn value_errors(&mut self, case: Case, index: usize, values: &[T]) -> Result<Errors> {
        if self.proved[index].is_none() {
            self.prove(case, index)
                .context("no values to compare with")?;
        }
        let proved = self.proved[index].as_deref().unwrap_or_default();
        let ratio = |order| yardstick::value_ratio(&descending(values), proved, order);
        Ok(Errors::residual(match case.op {
            Op::Pca => ratio(1) * T::EPSILON.to_f64().sqrt(),
            _ => ratio(case.shape.max()),
        }))
    }

    fn prove(&mut self, case: Case, index: usize) -> Result<()> {
        let (case, problem) = (
            Case {
                suite: if case.is_complex() {
                    Suite::Complex
                } else {
                    Suite::Square
                },
                ..case.with_vectors()
            },
            &self.problems[index],
        );
        let (answer, _) = scree::contender(case, Solver::Auto, problem).answer(problem)?;
        self.errors(case, index, &answer)?.accept()
    }
}

fn value_count(case: Case) -> usize {
    match case.op {
        op if op == Op::Multiply || op.is_system() => 0,
        Op::Pca => case
            .keep
            .unwrap_or(case.shape.cols.min(case.shape.rows - 1)),
        _ => case.keep.unwrap_or(case.shape.min()),
    }
}

pub(crate) fn factor<T: Number>(entries: &[T], rows: usize, cols: usize) -> Result<MatRef<'_, T>> {
    ensure!(
        entries.len() == rows * cols,
        "a factor is not {rows}x{cols}"
    );
    Ok(MatRef::from_col_major(entries, rows, cols))
}

pub(crate) fn descending<T: Number>(values: &[T]) -> Vec<T> {
    let mut sorted = values.to_vec();
    sorted.sort_by(|a, b| b.to_f64().total_cmp(&a.to_f64()));
    sorted
}

/// ‖C·x − A·(B·x)‖ / (‖A·B·x‖·n·ε) for a few random x, by plain loops that share nothing with any contender.
pub(crate) fn product_errors<T: Scalar>(a: MatRef<T>, b: MatRef<T>, c: MatRef<T>) -> Errors {
    let mut random = Random::new(0);
    let (mut error, mut size) = (0.0, 0.0);
    for _ in 0..3 {
        let x = random.normal_matrix(b.ncols(), 1).cast::<Complex<f64>>();
        for (exact, computed) in apply(a, &apply(b, x.col(0))).iter().zip(apply(c, x.col(0))) {
            error += (exact - computed).abs();
            size += exact.abs();
        }
    }
    Errors::residual(error / (size * b.ncols() as f64 * T::Real::EPSILON.to_f64()))
}

/// ‖found − wanted‖₂ / (size·√n·ε).
fn system_errors<T: Number>(found: &[f64], wanted: &[f64], size: f64) -> Errors {
    let squares: f64 = found.iter().zip(wanted).map(|(x, y)| (x - y).powi(2)).sum();
    Errors::residual((squares / wanted.len() as f64).sqrt() / (size * T::EPSILON.to_f64()))
}

fn size<T: Number>(a: MatRef<T>) -> f64 {
    a.norm_frobenius().to_f64()
}

/// How far A·X or X·A is from the identity on a random vector. A stable inverse promises only one.
fn inverse_errors<T: Number>(a: MatRef<T>, x: MatRef<T>) -> Errors {
    let v = Random::new(0).normal_matrix(a.nrows(), 1).into_vec();
    let side =
        |left, right| system_errors::<T>(&apply(left, &apply(right, &v)), &v, size(a) * size(x));
    Errors::residual(-worse(-side(a, x).residual, -side(x, a).residual))
}

fn apply<T: Scalar, W: Scalar>(a: MatRef<T>, x: &[W]) -> Vec<W> {
    let mut y = vec![W::ZERO; a.nrows()];
    for (j, &x) in x.iter().enumerate() {
        for (i, y) in y.iter_mut().enumerate() {
            *y += a[(i, j)].converted::<W>() * x;
        }
    }
    y
}

/// How far the axes are from eigenvectors of the covariance C: the worst ‖C·v − λ·v‖₂ / (λ₁·√ε).
///
/// The unit is √ε because a variance is in error by the square of its axis's residual, and because
/// scikit-learn's default solvers are approximate. Its variances are measured in the same unit.
fn axis_errors<T: Number>(x: MatRef<T>, variances: &[T], axes: MatRef<T>) -> Errors {
    let (mut centred, v, m) = (widened(x), widened(axes), x.nrows());
    for column in centred.as_mut_slice().chunks_exact_mut(m) {
        let mean = column.iter().sum::<f64>() / m as f64;
        column.iter_mut().for_each(|entry| *entry -= mean);
    }
    let image: Mat<f64> = &(centred.t() * &(&centred * &v)) * (1.0 / (m - 1) as f64);
    let residual = |(j, variance): (usize, &T)| {
        let pairs = image.col(j).iter().zip(v.col(j));
        pairs
            .map(|(cv, v)| (cv - variance.to_f64() * v).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let worst = variances.iter().enumerate().map(residual).fold(0.0, worse);
    Errors {
        residual: worst / (variances[0].to_f64() * T::EPSILON.to_f64().sqrt()),
        orthogonality: Some(yardstick::orthogonality(axes)),
    }
}
