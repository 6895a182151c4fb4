//! Scree as a contender, called through its public entry points.

use crate::Number;
use crate::input::{matrix, right_factor, sides};
use core_mat::Mat;
use decomp::{Cholesky, EigenMethod, Ldlt, Select, Svd, SvdMethod, SymmetricEigen, Triangle};
use heck::ToKebabCase;
use scree_bench_harness::cases::{Case, Solver, Suite};
use scree_bench_harness::name;
use scree_bench_peers::{Answer, Contender, Op, Problem};
use stats::{Keep, Pca};
use std::fmt::Debug;

/// Whether the operation is one that only [`crate::tasks`] can call and check.
pub(crate) fn is_task(case: Case) -> bool {
    case.data.is_some() && case.op != Op::Pca && !case.op.is_decomposition()
}

/// One of Scree's solvers on a case. A task's contender serves only the problem that is given here.
pub fn contender<T: Number>(case: Case, solver: Solver, problem: &Problem<T>) -> Contender<T> {
    if case.op.is_general() {
        return crate::general::contender(case.op);
    }
    if case.is_complex() {
        return crate::complex::contender(case);
    }
    if is_task(case) || case.suite == Suite::Program {
        return crate::tasks::contender(case, problem);
    }
    if matches!(
        case.suite,
        Suite::Array | Suite::Batch | Suite::Matrix | Suite::MatrixBatch
    ) {
        return crate::arrays::contender(case);
    }
    let sparse = crate::tasks::sparse(problem);
    let (svd, eigen) = methods(solver);
    let (svd, eigen) = (
        Svd::options().method(svd),
        SymmetricEigen::options()
            .method(eigen)
            .select(case.keep.map_or(Select::All, Select::Largest)),
    );
    let pca = Pca::options().keep(case.keep.map_or(Keep::All, Keep::Count));
    let mut c = Mat::zeros(
        if case.op == Op::Multiply {
            case.shape.rows
        } else {
            0
        },
        case.shape.cols,
    );
    Contender::new(name(&solver), move |problem: &Problem<T>, sink| {
        let axes = |f: &Pca<T>| {
            Answer::factors(
                f.variance().to_vec(),
                Vec::new(),
                entries(&f.loadings().to_mat()),
            )
        };
        if let Some(a) = &sparse {
            sink.deliver(&pca.fit_sparse(a)?, axes);
            return Ok(());
        }
        let (a, whole) = (matrix(problem), |x: &Mat<T>| Answer::matrix(entries(x)));
        match case.op {
            Op::Multiply => {
                core_mat::kernels::multiply(c.view_mut(), a, right_factor(problem));
                sink.deliver(&c, whole);
            }
            // That suite is about the plain functions, and has no options to set.
            Op::Svd if case.suite == Suite::Tiny => sink.deliver(&decomp::svd(a)?, of_svd),
            Op::Eigen if case.suite == Suite::Tiny => {
                sink.deliver(&decomp::symmetric_eigen(a)?, of_eigen)
            }
            Op::Svd => sink.deliver(&svd.compute(a)?, of_svd),
            Op::SingularValues => sink.deliver(&svd.values(a)?, |f| {
                Answer::values(f.s.clone()).by(label(f.method))
            }),
            Op::Eigen => sink.deliver(&eigen.compute(a)?, of_eigen),
            Op::Eigenvalues => sink.deliver(&eigen.values(a)?, |f| {
                Answer::values(f.values.clone()).by(label(f.method))
            }),
            Op::LuSolve => sink.deliver(&decomp::lu(a)?.solve(sides(problem))?, whole),
            // Like the peers, these read one triangle.
            Op::CholeskySolve => sink.deliver(
                &Cholesky::new(a, Triangle::Lower)?.solve(sides(problem))?,
                whole,
            ),
            Op::LdltSolve => sink.deliver(
                &Ldlt::new(a, Triangle::Lower)?.solve(sides(problem))?,
                whole,
            ),
            // nalgebra has closed forms up to this order too. Past it, no peer estimates the condition.
            Op::Inverse if a.nrows() <= 4 => sink.deliver(&decomp::inverse(a)?, whole),
            Op::Inverse => sink.deliver(&decomp::lu(a)?.inverse()?, whole),
            Op::Pca => sink.deliver(&pca.fit(a)?, axes),
            op => anyhow::bail!("{} is a task", name(&op)),
        }
        Ok(())
    })
}

fn of_svd<T: Number>(f: &Svd<T>) -> Answer<T> {
    Answer::factors(f.s.clone(), entries(&f.u), entries(&f.v)).by(label(f.method))
}

fn of_eigen<T: Number>(f: &SymmetricEigen<T>) -> Answer<T> {
    Answer::factors(f.values.clone(), entries(&f.vectors), Vec::new()).by(label(f.method))
}

fn methods(solver: Solver) -> (SvdMethod, EigenMethod) {
    match solver {
        Solver::Auto => (SvdMethod::Auto, EigenMethod::Auto),
        Solver::GolubKahan | Solver::ImplicitQr => (SvdMethod::GolubKahan, EigenMethod::ImplicitQr),
        Solver::DivideConquer => (SvdMethod::DivideConquer, EigenMethod::DivideConquer),
        Solver::Jacobi => (SvdMethod::Jacobi, EigenMethod::Jacobi),
    }
}

pub(crate) fn entries<T: Number>(a: &Mat<T>) -> Vec<T> {
    a.as_slice().to_vec()
}

fn label(method: impl Debug) -> String {
    format!("{method:?}").to_kebab_case()
}
