//! nalgebra as a contender, on its dynamic matrices and on its fixed-size ones.

use crate::{Answer, Contender, Layout, Op, Problem};
use anyhow::Context;
use nalgebra::{DMatrix, DMatrixView, RealField, SMatrix};

/// nalgebra's own default is no bound, which would let one bad input hang the run.
const MAX_ITERATIONS: usize = 1_000_000;

/// A contender that decomposes the matrix made by `$load`.
///
/// It is a macro because the trait bounds that a generic dimension needs are longer than the code.
macro_rules! decomposer {
    ($routine:expr, $op:expr, $load:expr) => {
        Contender::new($routine, move |p: &Problem<T>, sink| {
            let (a, eps) = ($load(p), T::default_epsilon());
            let svd_eps = eps * nalgebra::convert(5.0);
            match $op {
                Op::Svd | Op::SingularValues => {
                    let vectors = $op == Op::Svd;
                    let f = a.try_svd(vectors, vectors, svd_eps, MAX_ITERATIONS);
                    sink.deliver(&f.context("no convergence")?, |f| {
                        let u = f.u.as_ref().map(|u| u.as_slice().to_vec());
                        let v = f.v_t.as_ref().map(|v| v.transpose().as_slice().to_vec());
                        let values = f.singular_values.as_slice().to_vec();
                        Answer::factors(values, u.unwrap_or_default(), v.unwrap_or_default())
                    });
                }
                Op::Eigen => {
                    let f = a.try_symmetric_eigen(eps, MAX_ITERATIONS);
                    sink.deliver(&f.context("no convergence")?, |f| {
                        let (values, vectors) =
                            (f.eigenvalues.as_slice(), f.eigenvectors.as_slice());
                        Answer::factors(values.to_vec(), vectors.to_vec(), Vec::new())
                    });
                }
                _ => sink.deliver(&a.symmetric_eigenvalues(), |values| {
                    Answer::values(values.as_slice().to_vec())
                }),
            }
            Ok(())
        })
    };
}

pub fn contenders<T: RealField + Copy + Default>(
    op: Op,
    rows: usize,
    cols: usize,
) -> Vec<Contender<T>> {
    match op {
        Op::Multiply => return vec![multiply(rows, cols)],
        Op::Svd | Op::SingularValues | Op::Eigen | Op::Eigenvalues => {}
        _ => return Vec::new(),
    }
    let mut all = vec![decomposer!("dynamic", op, dynamic)];
    macro_rules! sizes {
        ($($n:literal)*) => {
            match (rows, cols) {
                $(($n, $n) => all.push(decomposer!("fixed-size", op, fixed::<T, $n>)),)*
                _ => {}
            }
        };
    }
    sizes!(2 3 4 5 6 8 16);
    all
}

fn multiply<T: RealField + Copy + Default>(m: usize, n: usize) -> Contender<T> {
    let (mut c, mut c_transposed) = (DMatrix::zeros(m, n), DMatrix::zeros(n, m));
    Contender::new("dynamic", move |p: &Problem<T>, sink| {
        let b = DMatrixView::from_slice(&p.b, n, n);
        if p.layout == Layout::ColumnMajor {
            DMatrixView::from_slice(&p.a, m, n).mul_to(&b, &mut c);
            sink.deliver(&c, |c| Answer::matrix(c.as_slice().to_vec()));
        } else {
            b.mul_to(&DMatrixView::from_slice(&p.a, n, m), &mut c_transposed);
            sink.deliver(&c_transposed, |c| {
                Answer::matrix(c.transpose().as_slice().to_vec())
            });
        }
        Ok(())
    })
}

fn dynamic<T: RealField>(p: &Problem<T>) -> DMatrix<T> {
    match p.layout {
        Layout::ColumnMajor => DMatrix::from_vec(p.rows, p.cols, p.a.clone()),
        Layout::RowMajor => DMatrix::from_row_slice(p.rows, p.cols, &p.a),
    }
}

fn fixed<T: RealField, const N: usize>(p: &Problem<T>) -> SMatrix<T, N, N> {
    match p.layout {
        Layout::ColumnMajor => SMatrix::from_column_slice(&p.a),
        Layout::RowMajor => SMatrix::from_row_slice(&p.a),
    }
}
