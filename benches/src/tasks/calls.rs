//! Scree as a contender in each task, called through its public entry points with its defaults.

use super::input::sparse;
use super::text;
use crate::Number;
use crate::input::{matrix, right_factor};
use crate::scree::entries;
use anyhow::{Result, bail};
use core_mat::{Mat, MatRef, SparseMat};
use decomp::{Rank, TruncatedSvd};
use scree_bench_harness::cases::{Case, Suite};
use scree_bench_harness::process;
use scree_bench_peers::{Answer, Contender, Op, Problem, Sink};
use stats::impute::{Imputation, Imputer, Method, impute};
use stats::{Keep, Pcr};

/// The contender for this one problem.
pub fn contender<T: Number>(case: Case, problem: &Problem<T>) -> Contender<T> {
    if case.suite == Suite::Program {
        let program = process::scree().unwrap_or_default();
        return process::contender("auto", vec![program.into(), "pca".into(), "--json".into()]);
    }
    let (k, sparse) = (case.keep.unwrap_or(0), sparse(problem));
    Contender::new("auto", move |problem, sink| match case.suite {
        Suite::Truncated => truncated(case.op, problem, sparse.as_ref(), k, sink),
        Suite::LeastSquares | Suite::Solve => solve(case.op, problem, k, sink),
        _ => statistics(case.op, problem, k, sink),
    })
}

fn truncated<T: Number>(
    op: Op,
    problem: &Problem<T>,
    sparse: Option<&SparseMat<T>>,
    k: usize,
    sink: &mut Sink<T>,
) -> Result<()> {
    let triplets = |f: &TruncatedSvd<T>| Answer::factors(f.s.clone(), entries(&f.u), entries(&f.v));
    match sparse {
        Some(a) => sink.deliver(&decomp::truncated_svd(a, k)?, triplets),
        None if op == Op::TruncatedSvd => {
            sink.deliver(&decomp::truncated_svd(matrix(problem), k)?, triplets)
        }
        None => sink.deliver(&decomp::truncated_eigen(matrix(problem), k)?, |f| {
            Answer::factors(f.values.clone(), entries(&f.vectors), Vec::new())
        }),
    }
    Ok(())
}

fn solve<T: Number>(op: Op, problem: &Problem<T>, k: usize, sink: &mut Sink<T>) -> Result<()> {
    let a = matrix(problem);
    let number = |&x: &T| Answer::values(vec![x]);
    let whole = |x: &Mat<T>| Answer::matrix(entries(x));
    match op {
        Op::LeastSquares => {
            let b = MatRef::from_col_major(&problem.b, problem.rows, 1);
            sink.deliver(&decomp::least_squares(a, b)?, |f| {
                Answer::values(entries(&f.x))
            });
        }
        Op::LowRank => sink.deliver(&decomp::low_rank(a, Rank::Count(k))?, |f| {
            Answer::factors(f.s.clone(), entries(&f.u), entries(&f.v))
        }),
        Op::Rank => sink.deliver(&T::from_usize(decomp::rank(a)?), number),
        Op::ConditionNumber => sink.deliver(&decomp::condition_number(a)?, number),
        Op::SpectralNorm => sink.deliver(&decomp::norm_2(a)?, number),
        Op::NuclearNorm => sink.deliver(&decomp::nuclear_norm(a)?, number),
        Op::NullSpace => sink.deliver(&decomp::null_space(a)?, whole),
        Op::Range => sink.deliver(&decomp::range(a)?, whole),
        Op::PseudoInverse => sink.deliver(&decomp::pseudo_inverse(a)?, whole),
        Op::Polar => sink.deliver(&decomp::polar(a)?, |f| {
            Answer::factors(Vec::new(), entries(&f.q), entries(&f.p))
        }),
        Op::NearestRotation => sink.deliver(&decomp::nearest_rotation(a)?, whole),
        Op::GeneralizedEigen => sink
            .deliver(&decomp::generalized_eigen(a, right_factor(problem))?, |f| {
                Answer::factors(f.values.clone(), entries(&f.vectors), Vec::new())
            }),
        _ => bail!("{op:?} is not in this suite"),
    }
    Ok(())
}

fn statistics<T: Number>(op: Op, problem: &Problem<T>, k: usize, sink: &mut Sink<T>) -> Result<()> {
    let filled = |f: &Imputation<T>| Answer::matrix(entries(&f.filled));
    match op {
        Op::ImputeLowRank => {
            let classic = Imputer::options()
                .method(Method::LowRank { rank: k })
                .center(false)
                .scale(false);
            sink.deliver(
                &classic
                    .tolerance(problem.accuracy.relative)
                    .fit(matrix(problem))?,
                filled,
            );
        }
        Op::Impute => sink.deliver(&impute(matrix(problem))?, filled),
        Op::Regression => {
            let model = Pcr::options()
                .keep(Keep::Count(k))
                .fit(matrix(problem), &problem.b)?;
            sink.deliver(&model, |model| {
                Answer::values([model.coefficients(), &[model.intercept()]].concat())
            });
        }
        Op::Lsa => text::lsa(problem, k, sink)?,
        Op::Lda => text::lda(problem, k, sink)?,
        _ => bail!("{op:?} is not in this suite"),
    }
    Ok(())
}
