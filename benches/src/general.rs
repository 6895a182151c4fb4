//! The eigenproblem of a real matrix that is not symmetric: Scree's calls, and the checks. An [`Answer`] holds the parts
//! of its complex numbers in turn.

use crate::Number;
use crate::check::Errors;
use crate::input::matrix;
use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use core_mat::{Complex, MatRef, Scalar};
use decomp::Eigen;
use scree_bench_peers::{Answer, Contender, Op, Problem};
use scree_tests::general::vector_ratio;
use scree_tests::yardstick::{LIMIT, worse};

pub(crate) fn contender<T: Number>(op: Op) -> Contender<T> {
    let parts = |x: &[Complex<T>]| Complex::parts(x).to_vec();
    Contender::new("auto", move |problem: &Problem<T>, sink| {
        match op {
            Op::GeneralEigen => sink.deliver(&decomp::eigen(matrix(problem))?, |e| {
                Answer::factors(parts(&e.values), parts(e.vectors.as_slice()), Vec::new())
            }),
            _ => sink.deliver(&decomp::eigenvalues(matrix(problem))?, |values| {
                Answer::values(parts(values))
            }),
        }
        Ok(())
    })
}

/// The residual of the vectors, if there are any, and how far a true value is from all of the answer's, in units of its own
/// condition. `proved` keeps the parts of each true value, and its reciprocal condition.
pub(crate) fn errors<T: Number>(
    op: Op,
    problem: &Problem<T>,
    answer: &Answer<T>,
    proved: &mut Option<Vec<f64>>,
) -> Result<Errors> {
    let (a, n) = (matrix(problem), problem.rows);
    ensure!(answer.values.len() == 2 * n, "there are not {n} values");
    let proved = match proved {
        Some(proved) => proved,
        none => {
            let e = Eigen::options().two_sided(a)?;
            ensure!(
                vector_ratio(a, &e.values, e.right.view()) < LIMIT,
                "no values to compare with"
            );
            let triples = e
                .values
                .iter()
                .zip(&e.reciprocal_conditions)
                .flat_map(|(x, &s)| [x.re, x.im, s]);
            none.insert(triples.map(T::to_f64).collect())
        }
    };
    let values: &[Complex<T>] = cast_slice(&answer.values);
    let error = |exact: &[f64]| {
        let apart = |x: &Complex<T>| {
            Scalar::abs(&(x.converted::<Complex<f64>>() - Complex::new(exact[0], exact[1])))
        };
        values.iter().map(apart).fold(f64::INFINITY, f64::min) * exact[2]
    };
    let unit = (a.norm_frobenius().to_f64() * T::EPSILON.to_f64()).max(f64::MIN_POSITIVE);
    let mut ratio = proved.chunks(3).map(error).fold(0.0, worse) / unit;
    if op == Op::GeneralEigen {
        ensure!(answer.u.len() == 2 * n * n, "the vectors are not {n}x{n}");
        let vectors = MatRef::from_col_major(cast_slice(&answer.u), n, n);
        ensure!(
            vectors.column_iter().all(|v| v.norm_max() > T::ZERO),
            "a vector is zero"
        );
        ratio = worse(ratio, vector_ratio(a, values, vectors));
    }
    Ok(Errors::residual(ratio))
}
