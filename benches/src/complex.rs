//! The complex cases: their input, Scree's calls, and the checks. A [`Problem`] holds the parts of the
//! entries in turn, column by column.

use crate::Number;
use crate::check::Errors;
use anyhow::{Result, bail, ensure};
use core_mat::{Complex, Mat, MatRef, Scalar};
use scree_bench_harness::cases::{Case, Shape};
use scree_bench_peers::{Answer, Contender, Layout, Op, Problem};
use scree_tests::matrices::Kind;
use scree_tests::yardstick;

pub(crate) fn problem<T: Number>(case: Case, kind: Kind, seed: u64) -> Problem<T> {
    let Shape { rows, cols } = case.shape;
    let a = match case.op.is_symmetric() {
        true => kind.symmetric(rows, seed),
        false => kind.matrix(rows, cols, seed),
    };
    let b = (case.op == Op::Multiply).then(|| parts(&kind.matrix(cols, cols, seed ^ 1)));
    Problem {
        b: b.unwrap_or_default(),
        ..Problem::dense(parts(&a), rows, cols, Layout::ColumnMajor)
    }
}

fn parts<T: Number>(a: &Mat<Complex<T>>) -> Vec<T> {
    Complex::parts(a.as_slice()).to_vec()
}

fn view<T: Number>(parts: &[T], rows: usize, cols: usize) -> Result<MatRef<'_, Complex<T>>> {
    ensure!(
        parts.len() == 2 * rows * cols,
        "a matrix is not {rows}x{cols}"
    );
    Ok(MatRef::from_col_major(
        bytemuck::cast_slice(parts),
        rows,
        cols,
    ))
}

pub(crate) fn contender<T: Number>(case: Case) -> Contender<T> {
    let Shape { rows, cols } = case.shape;
    let mut c = Mat::zeros(if case.op == Op::Multiply { rows } else { 0 }, cols);
    Contender::new("auto", move |problem: &Problem<T>, sink| {
        let (a, alone) = (view(&problem.a, rows, cols)?, |values: &Vec<T>| {
            Answer::values(values.clone())
        });
        match case.op {
            Op::Multiply => {
                core_mat::kernels::multiply(c.view_mut(), a, view(&problem.b, cols, cols)?);
                sink.deliver(&c, |c| Answer::matrix(parts(c)));
            }
            Op::Svd => sink.deliver(&decomp::svd(a)?, |f| {
                Answer::factors(f.s.clone(), parts(&f.u), parts(&f.v))
            }),
            Op::Eigen => sink.deliver(&decomp::symmetric_eigen(a)?, |e| {
                Answer::factors(e.values.clone(), parts(&e.vectors), Vec::new())
            }),
            Op::SingularValues => sink.deliver(&decomp::singular_values(a)?, alone),
            Op::Eigenvalues => sink.deliver(&decomp::symmetric_eigenvalues(a)?, alone),
            op => bail!("{op:?} has no complex case"),
        }
        Ok(())
    })
}

/// The errors of a product or a factorization.
pub(crate) fn errors<T: Number>(
    case: Case,
    problem: &Problem<T>,
    answer: &Answer<T>,
) -> Result<Errors> {
    let ((m, n), Answer { values, u, v, .. }) = ((problem.rows, problem.cols), answer);
    let (a, k) = (view(&problem.a, m, n)?, m.min(n));
    Ok(match case.op {
        Op::Svd => yardstick::svd_ratios(a, view(u, m, k)?, values, view(v, n, k)?).into(),
        Op::Eigen => yardstick::eigen_ratios(a, values, view(u, n, n)?).into(),
        _ => crate::check::product_errors(a, view(&problem.b, n, n)?, view(u, m, n)?),
    })
}
