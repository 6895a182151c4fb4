//! faer as a contender.

use crate::{Answer, Contender, Layout, Op, Problem, Sink};
use anyhow::{Result, anyhow};
use faer::diag::DiagRef;
use faer::linalg::matmul::matmul;
use faer::traits::RealField;
use faer::{Accum, Mat, MatRef, Par, Side};
use std::fmt::Debug;

pub fn contender<T>(op: Op, threads: usize) -> Option<Contender<T>>
where
    T: RealField + Copy + Default + 'static,
{
    let (routine, par) = match threads {
        1 => ("sequential", Par::Seq),
        _ => ("parallel", Par::rayon(threads)),
    };
    let solve = match op {
        Op::Multiply => return Some(multiply(routine, par)),
        Op::Svd => svd,
        Op::SingularValues => singular_values,
        Op::Eigen => eigen,
        Op::Eigenvalues => eigenvalues,
        Op::Pca => return None,
    };
    Some(Contender::new(routine, move |p, sink| {
        faer::set_global_parallelism(par);
        let a = view(p, &p.a, p.rows);
        match par {
            Par::Seq => solve(a, sink),
            // faer forks many times in a call, and each fork is cheaper from inside the pool.
            Par::Rayon(_) => rayon::scope(|_| solve(a, sink)),
        }
    }))
}

fn multiply<T: RealField + Copy + Default + 'static>(routine: &str, par: Par) -> Contender<T> {
    let mut c = Mat::new();
    Contender::new(routine, move |p, sink| {
        c.resize_with(p.rows, p.cols, |_, _| T::default());
        let (a, b) = (view(p, &p.a, p.rows), view(p, &p.b, p.cols));
        matmul(&mut c, Accum::Replace, a, b, T::one_impl(), par);
        sink.deliver(&c, |c| Answer::product(entries(c.as_ref())));
        Ok(())
    })
}

fn svd<T: RealField + Copy + Default>(a: MatRef<T>, sink: &mut Sink<T>) -> Result<()> {
    sink.deliver(&a.thin_svd().map_err(failure)?, |f| {
        Answer::factors(diagonal(f.S()), entries(f.U()), entries(f.V()))
    });
    Ok(())
}

fn singular_values<T: RealField + Copy + Default>(a: MatRef<T>, sink: &mut Sink<T>) -> Result<()> {
    let values = a.singular_values().map_err(failure)?;
    sink.deliver(&values, |values| Answer::values(values.clone()));
    Ok(())
}

fn eigen<T: RealField + Copy + Default>(a: MatRef<T>, sink: &mut Sink<T>) -> Result<()> {
    sink.deliver(&a.self_adjoint_eigen(Side::Lower).map_err(failure)?, |f| {
        Answer::factors(diagonal(f.S()), entries(f.U()), Vec::new())
    });
    Ok(())
}

fn eigenvalues<T: RealField + Copy + Default>(a: MatRef<T>, sink: &mut Sink<T>) -> Result<()> {
    let values = a.self_adjoint_eigenvalues(Side::Lower).map_err(failure)?;
    sink.deliver(&values, |values| Answer::values(values.clone()));
    Ok(())
}

fn view<'a, T>(p: &Problem<T>, data: &'a [T], rows: usize) -> MatRef<'a, T> {
    match p.layout {
        Layout::ColumnMajor => MatRef::from_column_major_slice(data, rows, p.cols),
        Layout::RowMajor => MatRef::from_row_major_slice(data, rows, p.cols),
    }
}

fn entries<T: Copy>(a: MatRef<T>) -> Vec<T> {
    a.col_iter().flat_map(|col| col.iter().copied()).collect()
}

fn diagonal<T: Copy>(d: DiagRef<T>) -> Vec<T> {
    d.column_vector().iter().copied().collect()
}

fn failure(error: impl Debug) -> anyhow::Error {
    anyhow!("{error:?}")
}
