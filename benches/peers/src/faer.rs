//! faer as a contender.

use crate::{Answer, Contender, Layout, Op, Pattern, Problem, Sink};
use anyhow::{Result, anyhow, ensure};
use bytemuck::{Pod, cast_slice};
use faer::diag::DiagRef;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{DenseSolveCore, Solve, SolveLstsq};
use faer::matrix_free::BiLinOp;
use faer::matrix_free::eigen::{
    PartialEigenParams, partial_self_adjoint_eigen, partial_self_adjoint_eigen_scratch,
    partial_svd, partial_svd_scratch,
};
use faer::sparse::{SparseRowMatRef, SymbolicSparseRowMatRef};
use faer::traits::math_utils::{from_f64, real};
use faer::traits::{ComplexField, RealField};
use faer::{Accum, Col, Mat, MatRef, Par, Side};
use std::fmt::Debug;

pub fn contender<T>(op: Op, keep: Option<usize>, threads: usize) -> Option<Contender<T>>
where
    T: RealField + Pod + Default,
{
    let (routine, par) = parallelism(threads);
    match op {
        _ if op.is_system() || op == Op::LeastSquares => Some(system(routine, op, par)),
        _ if op.is_general() => Some(general(routine, op, par)),
        Op::SparseSolve | Op::SparseRefactor => {
            Some(crate::faer_sparse::contender(routine, op, par))
        }
        _ if op.is_truncated() => Some(partial(routine, op, keep?, par)),
        _ => dense::<T, T>(op, threads),
    }
}

fn parallelism(threads: usize) -> (&'static str, Par) {
    match threads {
        1 => ("sequential", Par::Seq),
        _ => ("parallel", Par::rayon(threads)),
    }
}

/// A product or a decomposition of numbers `F`, which are made of parts `T`.
pub fn dense<T, F>(op: Op, threads: usize) -> Option<Contender<T>>
where
    T: RealField + Pod + Default,
    F: ComplexField<Real = T> + Pod,
{
    let (routine, par) = parallelism(threads);
    let values = |d: DiagRef<F>| Vec::from_iter(d.column_vector().iter().map(real));
    let parts = |a: MatRef<F>| cast_slice(&entries(a)).to_vec();
    let mut c = Mat::<F>::new();
    let contender = Contender::new(routine, move |p: &Problem<T>, sink| {
        faer::set_global_parallelism(par);
        let a = view::<T, F>(p, cast_slice(&p.a), p.rows);
        if op == Op::Multiply {
            c.resize_with(p.rows, p.cols, |_, _| F::zeroed());
            let b = view::<T, F>(p, cast_slice(&p.b), p.cols);
            matmul(&mut c, Accum::Replace, a, b, F::one_impl(), par);
            sink.deliver(&c, |c| Answer::matrix(parts(c.as_ref())));
            return Ok(());
        }
        inside_pool(par, || {
            let alone = |values: &Vec<T>| Answer::values(values.clone());
            match op {
                Op::Svd => sink.deliver(&a.thin_svd().map_err(failure)?, |f| {
                    Answer::factors(values(f.S()), parts(f.U()), parts(f.V()))
                }),
                Op::Eigen => sink
                    .deliver(&a.self_adjoint_eigen(Side::Lower).map_err(failure)?, |f| {
                        Answer::factors(values(f.S()), parts(f.U()), Vec::new())
                    }),
                Op::SingularValues => sink.deliver(&a.singular_values().map_err(failure)?, alone),
                _ => sink.deliver(
                    &a.self_adjoint_eigenvalues(Side::Lower).map_err(failure)?,
                    alone,
                ),
            }
            Ok(())
        })
    });
    (op == Op::Multiply || op.is_decomposition()).then_some(contender)
}

fn general<T: RealField + Pod + Default>(routine: &str, op: Op, par: Par) -> Contender<T> {
    let parts = |z: &num_complex::Complex<T>| [z.re, z.im];
    Contender::new(routine, move |p: &Problem<T>, sink| {
        faer::set_global_parallelism(par);
        let a = view::<T, T>(p, &p.a, p.rows);
        inside_pool(par, || {
            match op {
                Op::GeneralEigen => sink.deliver(&a.eigen().map_err(failure)?, |e| {
                    let values = e.S().column_vector().iter().flat_map(parts).collect();
                    let vectors = entries(e.U()).iter().flat_map(parts).collect();
                    Answer::factors(values, vectors, Vec::new())
                }),
                _ => sink.deliver(&a.eigenvalues().map_err(failure)?, |values| {
                    Answer::values(values.iter().flat_map(parts).collect())
                }),
            }
            Ok(())
        })
    })
}

/// faer forks many times in a call, and each fork is cheaper from inside the pool.
pub fn inside_pool(par: Par, call: impl FnOnce() -> Result<()> + Send) -> Result<()> {
    match par {
        Par::Seq => call(),
        Par::Rayon(_) => rayon::scope(|_| call()),
    }
}

fn system<T: RealField + Copy + Default + 'static>(
    routine: &str,
    op: Op,
    par: Par,
) -> Contender<T> {
    Contender::new(routine, move |p: &Problem<T>, sink| {
        faer::set_global_parallelism(par);
        let a = view(p, &p.a, p.rows);
        let b = MatRef::from_column_major_slice(&p.b, p.rows, p.b.len() / p.rows);
        inside_pool(par, || {
            let x = match op {
                Op::LuSolve => a.partial_piv_lu().solve(b),
                Op::CholeskySolve => a.llt(Side::Lower).map_err(failure)?.solve(b),
                Op::LdltSolve => a.lblt(Side::Lower).solve(b),
                Op::Inverse => a.partial_piv_lu().inverse(),
                _ => a.qr().solve_lstsq(b),
            };
            sink.deliver(&x, |x| Answer::matrix(entries(x.as_ref())));
            Ok(())
        })
    })
}

fn partial<T: RealField + Copy + Default + 'static>(
    routine: &str,
    op: Op,
    k: usize,
    par: Par,
) -> Contender<T> {
    Contender::new(routine, move |p: &Problem<T>, sink| {
        ensure!(
            p.rows.min(p.cols) > (2 * k).max(64),
            "the matrix is too small for it"
        );
        let tolerance = from_f64(p.accuracy.absolute);
        inside_pool(par, || match &p.pattern {
            None => restarted_lanczos(op, &view(p, &p.a, p.rows), k, tolerance, par, sink),
            Some(Pattern { offsets, columns }) => {
                let pattern =
                    SymbolicSparseRowMatRef::new_checked(p.rows, p.cols, offsets, None, columns);
                restarted_lanczos(
                    op,
                    &SparseRowMatRef::new(pattern, &p.a),
                    k,
                    tolerance,
                    par,
                    sink,
                )
            }
        })
    })
}

fn restarted_lanczos<T: RealField + Copy + Default>(
    op: Op,
    a: &dyn BiLinOp<T>,
    k: usize,
    tolerance: T,
    par: Par,
    sink: &mut Sink<T>,
) -> Result<()> {
    let start = Col::<T>::from_fn(a.ncols(), |i| from_f64((i as f64 * i as f64).cos()));
    let (mut values, mut u) = (vec![T::default(); k], Mat::zeros(a.nrows(), k));
    let mut v = Mat::zeros(a.ncols(), if op.is_symmetric() { 0 } else { k });
    let params = PartialEigenParams::default();
    let info = if op.is_symmetric() {
        let mut memory = MemBuffer::new(partial_self_adjoint_eigen_scratch(a, k, par, params));
        let stack = MemStack::new(&mut memory);
        partial_self_adjoint_eigen(
            u.as_mut(),
            &mut values,
            a,
            start.as_ref(),
            tolerance,
            par,
            stack,
            params,
        )
    } else {
        let mut memory = MemBuffer::new(partial_svd_scratch(a, k, par, params));
        let stack = MemStack::new(&mut memory);
        partial_svd(
            u.as_mut(),
            v.as_mut(),
            &mut values,
            a,
            start.as_ref(),
            tolerance,
            par,
            stack,
            params,
        )
    };
    ensure!(
        info.n_converged_eigen == k,
        "{} of {k} converged",
        info.n_converged_eigen
    );
    sink.deliver(&values, |values| {
        Answer::factors(values.clone(), entries(u.as_ref()), entries(v.as_ref()))
    });
    Ok(())
}

fn view<'a, T, F>(p: &Problem<T>, data: &'a [F], rows: usize) -> MatRef<'a, F> {
    match p.layout {
        Layout::ColumnMajor => MatRef::from_column_major_slice(data, rows, p.cols),
        Layout::RowMajor => MatRef::from_row_major_slice(data, rows, p.cols),
    }
}

pub fn entries<T: Copy>(a: MatRef<T>) -> Vec<T> {
    a.col_iter().flat_map(|col| col.iter().copied()).collect()
}

pub fn failure(error: impl Debug) -> anyhow::Error {
    anyhow!("{error:?}")
}
