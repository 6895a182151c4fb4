//! nalgebra as a contender, on its dynamic matrices and on its fixed-size ones.

use crate::{Answer, Contender, Layout, Op, Problem};
use anyhow::Context;
use bytemuck::{Pod, cast_slice};
use nalgebra::{Complex, DMatrix, DMatrixView, DVector, RealField, SMatrix, SVector};

/// nalgebra's own default is no bound, which would let one bad input hang the run.
const MAX_ITERATIONS: usize = 1_000_000;

/// A contender that decomposes the matrix made by `$load`.
///
/// These are macros because the trait bounds that a generic dimension needs are longer than the code.
macro_rules! decomposer {
    ($routine:expr, $op:expr, $load:expr) => {{
        let (eps, vectors) = (T::default_epsilon(), $op == Op::Svd);
        let svd_eps = eps * nalgebra::convert(5.0);
        match $op {
            Op::Svd | Op::SingularValues => Contender::in_a_loop(
                $routine,
                $load,
                move |a| {
                    a.clone_owned()
                        .try_svd(vectors, vectors, svd_eps, MAX_ITERATIONS)
                },
                |f| {
                    let f = f.context("no convergence")?;
                    let u = f.u.map(|u| parts(u.as_slice()));
                    let v = f.v_t.map(|v| parts(v.adjoint().as_slice()));
                    let values = f.singular_values.as_slice().to_vec();
                    Ok(Answer::factors(
                        values,
                        u.unwrap_or_default(),
                        v.unwrap_or_default(),
                    ))
                },
            ),
            Op::Eigen => Contender::in_a_loop(
                $routine,
                $load,
                move |a| a.clone_owned().try_symmetric_eigen(eps, MAX_ITERATIONS),
                |f| {
                    let f = f.context("no convergence")?;
                    let (values, vectors) = (f.eigenvalues.as_slice(), f.eigenvectors.as_slice());
                    Ok(Answer::factors(values.to_vec(), parts(vectors), Vec::new()))
                },
            ),
            _ => Contender::in_a_loop(
                $routine,
                $load,
                |a| a.symmetric_eigenvalues(),
                |values| Ok(Answer::values(values.as_slice().to_vec())),
            ),
        }
    }};
}

/// A contender whose `$call` makes a matrix, or none, from the operands made by `$load`.
macro_rules! maker {
    ($routine:expr, $load:expr, $call:expr) => {
        Contender::in_a_loop($routine, $load, $call, |x| {
            Ok(Answer::matrix(x.context("singular")?.as_slice().to_vec()))
        })
    };
}

/// A contender that solves or inverts the system made by `$load`.
macro_rules! solver {
    ($routine:expr, $op:expr, $load:expr) => {
        match $op {
            Op::LuSolve => Some(maker!($routine, $load, |(a, b)| a
                .clone_owned()
                .lu()
                .solve(b))),
            Op::CholeskySolve => Some(maker!($routine, $load, |(a, b)| {
                a.clone_owned().cholesky().map(|f| f.solve(b))
            })),
            Op::Inverse => Some(maker!($routine, $load, |(a, _)| a
                .clone_owned()
                .try_inverse())),
            _ => None,
        }
    };
}

pub fn on_the_heap<T: RealField + Pod + Default>(
    op: Op,
    rows: usize,
    cols: usize,
) -> Option<Contender<T>> {
    let system = |p: &Problem<T>| (dynamic(p), DVector::from_column_slice(&p.b));
    match op {
        Op::Multiply => Some(multiply(rows, cols)),
        Op::LdltSolve => Some(maker!("dynamic", system, |(a, b)| a
            .clone()
            .lblt()
            .solve(b))),
        // It has no eigenvectors of such a matrix.
        Op::GeneralEigenvalues => Some(Contender::in_a_loop(
            "dynamic",
            dynamic::<T>,
            |a| a.complex_eigenvalues(),
            |values| Ok(Answer::values(parts(values.as_slice()))),
        )),
        _ if op.is_decomposition() => Some(decomposer!("dynamic", op, dynamic::<T>)),
        _ => solver!("dynamic", op, system),
    }
}

/// A product or a decomposition of complex numbers, which a problem holds part by part.
pub fn complex<T: RealField + Pod + Default>(op: Op) -> Contender<T> {
    let load = |parts: &[T], rows: usize, cols: usize| {
        DMatrix::<Complex<T>>::from_column_slice(rows, cols, cast_slice(parts))
    };
    match op {
        Op::Multiply => Contender::in_a_loop(
            "dynamic",
            move |p: &Problem<T>| (load(&p.a, p.rows, p.cols), load(&p.b, p.cols, p.cols)),
            |(a, b)| a * b,
            |c| Ok(Answer::matrix(parts(c.as_slice()))),
        ),
        _ => decomposer!("dynamic", op, move |p: &Problem<T>| load(
            &p.a, p.rows, p.cols
        )),
    }
}

fn parts<F: Pod, T: Pod>(entries: &[F]) -> Vec<T> {
    cast_slice(entries).to_vec()
}

pub fn of_fixed_size<T: RealField + Pod + Default>(op: Op, order: usize) -> Option<Contender<T>> {
    const NAME: &str = "fixed-size";
    macro_rules! orders {
        (decompositions: $($d:literal)*; others: $($n:literal)*) => {
            match (order, op) {
                $(($d, _) if op.is_decomposition() => {
                    Some(decomposer!(NAME, op, |p: &Problem<T>| fixed::<T, $d>(p, &p.a)))
                })*
                $(($n, Op::Multiply) => Some(maker!(
                    NAME,
                    |p: &Problem<T>| (fixed::<T, $n>(p, &p.a), fixed::<T, $n>(p, &p.b)),
                    |(a, b)| Some(a * b)
                )),
                ($n, _) => solver!(NAME, op, |p: &Problem<T>| {
                    (fixed::<T, $n>(p, &p.a), SVector::<T, $n>::from_column_slice(&p.b))
                }),)*
                _ => None,
            }
        };
    }
    orders!(decompositions: 2 3 4 5 6 8 16; others: 2 3 4 6 8 9 12 16)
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

fn dynamic<T: RealField + Copy>(p: &Problem<T>) -> DMatrix<T> {
    DMatrix::from_fn(p.rows, p.cols, |i, j| p.entry(&p.a, i, j))
}

fn fixed<T: RealField + Copy, const N: usize>(p: &Problem<T>, of: &[T]) -> SMatrix<T, N, N> {
    SMatrix::from_fn(|i, j| p.entry(of, i, j))
}
