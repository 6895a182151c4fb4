//! Scree as a contender in each task, called through its public entry points with its defaults.

use super::input::{shuffled, sparse};
use super::text;
use crate::Number;
use crate::input::{like_matrix, matrix, right_factor, sides};
use crate::scree::entries;
use anyhow::{Context, Result, bail};
use core_mat::{Mat, SparseMat};
use decomp::{LeastSquares, Rank, TruncatedSvd};
use scree_bench_harness::cases::{Case, Suite};
use scree_bench_harness::process;
use scree_bench_peers::{Answer, Contender, Op, Problem, Sink};
use stats::impute::{Imputation, Imputer, Method, impute};
use stats::{Keep, Pca, Pcr};

/// The contender for this one problem.
pub fn contender<T: Number>(case: Case, problem: &Problem<T>) -> Contender<T> {
    let (op, k) = (case.op, case.keep.unwrap_or(0));
    if case.suite == Suite::Program {
        let mut command = vec![process::scree().unwrap_or_default().into()];
        let line = if op == Op::Pca {
            "pca --json".into()
        } else {
            format!("svd --json --rank {k}")
        };
        command.extend(line.split(' ').map(Into::into));
        return process::contender("auto", command);
    }
    let sparse = sparse(problem);
    match op {
        Op::TruncatedSvd | Op::TruncatedEigen => Contender::new("auto", move |problem, sink| {
            truncated(op, problem, sparse.as_ref(), k, sink)
        }),
        Op::SparseSolve | Op::SparseRefactor | Op::LowestModes => {
            super::structures::contender(op, sparse, k)
        }
        Op::SparseTranspose => Contender::new("auto", move |_, sink| {
            sink.deliver(
                &sparse.as_ref().context("not sparse")?.transpose()?,
                compressed,
            );
            Ok(())
        }),
        Op::SparseBuild => {
            let entries = sparse.as_ref().map(shuffled).unwrap_or_default();
            Contender::new("auto", move |p, sink| {
                sink.deliver(
                    &SparseMat::from_triplets(p.rows, p.cols, entries.iter().copied())?,
                    compressed,
                );
                Ok(())
            })
        }
        Op::TransformRow => {
            let model = Pca::options().keep(Keep::Count(k)).fit(matrix(problem));
            Contender::new("auto", move |problem, sink| {
                let scores = model
                    .as_ref()
                    .map_err(Clone::clone)?
                    .transform(matrix(problem).rows(..1))?;
                sink.deliver(&scores, |scores| Answer::values(entries(scores)));
                Ok(())
            })
        }
        _ if matches!(case.suite, Suite::Impute | Suite::Regression | Suite::Text) => {
            Contender::new("auto", move |problem, sink| {
                statistics(op, problem, k, sink)
            })
        }
        _ => Contender::new("auto", move |problem, sink| solve(op, problem, k, sink)),
    }
}

/// The values, their columns, and how many each row has.
fn compressed<T: Number>(a: &SparseMat<T>) -> Answer<T> {
    let columns = a.entries().map(|(_, j, _)| T::from_usize(j));
    let counts = (0..a.nrows()).map(|i| T::from_usize(a.row(i).0.len()));
    Answer::factors(a.values().to_vec(), columns.collect(), counts.collect())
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
            sink.deliver(&decomp::least_squares(a, sides(problem))?, |f| whole(&f.x))
        }
        Op::Ridge => sink.deliver(
            &LeastSquares::options()
                .ridge(1.0)
                .compute(a, sides(problem))?,
            |f| whole(&f.x),
        ),
        Op::Qr => sink.deliver(&decomp::qr(a)?, |f| {
            Answer::factors(Vec::new(), entries(&f.q), entries(&f.r))
        }),
        Op::Sum => sink.deliver(&(a + like_matrix(problem, &problem.b)), whole),
        Op::Multiple => sink.deliver(&(a * T::TWO), whole),
        Op::Copy => sink.deliver(&a.to_mat(), whole),
        Op::FrobeniusNorm => sink.deliver(&a.norm_frobenius(), number),
        Op::OneNorm => sink.deliver(&a.norm_1(), number),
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
