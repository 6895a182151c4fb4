//! faer's sparse Cholesky factorization as a contender.

use crate::faer::{entries, failure, inside_pool};
use crate::{Answer, Contender, Op, Pattern, Problem};
use anyhow::Context;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::traits::RealField;
use faer::{MatRef, Par, Side};

pub fn contender<T>(routine: &str, op: Op, par: Par) -> Contender<T>
where
    T: RealField + Copy + Default + 'static,
{
    let mut kept = None;
    Contender::new(routine, move |p: &Problem<T>, sink| {
        faer::set_global_parallelism(par);
        let Pattern { offsets, columns } = p.pattern.as_ref().context("not sparse")?;
        // The rows of a symmetric matrix are its columns.
        let pattern = SymbolicSparseColMatRef::new_checked(p.rows, p.cols, offsets, None, columns);
        inside_pool(par, || {
            let analysis = match kept.take().filter(|_| op == Op::SparseRefactor) {
                Some(analysis) => analysis,
                None => SymbolicLlt::try_new(pattern, Side::Lower).map_err(failure)?,
            };
            kept = Some(analysis.clone());
            let a = SparseColMatRef::new(pattern, &p.a);
            let f = Llt::try_new_with_symbolic(analysis, a, Side::Lower).map_err(failure)?;
            let x = f.solve(MatRef::from_column_major_slice(&p.b, p.rows, 1));
            sink.deliver(&x, |x| Answer::matrix(entries(x.as_ref())));
            Ok(())
        })
    })
}
