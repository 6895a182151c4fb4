//! A few values of an array, a sparse matrix or a Python operator.

use decomp::{
    MatRef, Operator, SparseMat, TruncatedEigen, TruncatedError, TruncatedOptions, TruncatedSvd,
    Which,
};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::arrays::{Held, Number, Object, Operand, matrix, sparse, vector};
use crate::operator::Products;
use crate::pca::unknown;
use crate::watch::{Watch, watched};

/// The values at one end, by its name, or those nearest to a number.
#[derive(FromPyObject)]
enum Target {
    End(String),
    Near(f64),
}

/// The fields of `scree._truncated.Search`.
#[derive(FromPyObject)]
pub struct Search {
    k: usize,
    target: Target,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
    seed: Option<u64>,
}

impl Search {
    fn which(&self) -> PyResult<Which> {
        match &self.target {
            Target::Near(shift) => Ok(Which::Near(*shift)),
            Target::End(name) => match &name[..] {
                "largest" => Ok(Which::Largest),
                "smallest" => Ok(Which::Smallest),
                "magnitude" => Ok(Which::Magnitude),
                _ => Err(unknown("which", name)),
            },
        }
    }

    fn applied<'a, T: Number, R>(
        &self,
        options: TruncatedOptions<'a, T, R>,
        start: MatRef<'a, T>,
    ) -> TruncatedOptions<'a, T, R> {
        let options = options.start(start);
        let options = self
            .tolerance
            .map_or(options, |share| options.tolerance(share));
        let options = self
            .max_iterations
            .map_or(options, |most| options.max_iterations(most));
        self.seed.map_or(options, |seed| options.seed(seed))
    }
}

/// A matrix as Python gave it.
enum Given<'py, T: Number> {
    Dense(Held<'py, T>),
    Sparse(SparseMat<T>),
    Products((usize, usize), Py<PyAny>, Py<PyAny>),
}

impl<'py, T: Number> Given<'py, T> {
    fn new(a: &Object<'py>) -> PyResult<Self> {
        match a.cast::<PyTuple>().map(|parts| parts.len()) {
            Err(_) => Held::new(a).map(Self::Dense),
            Ok(3) => a
                .extract()
                .map(|(shape, plain, adjoint)| Self::Products(shape, plain, adjoint)),
            Ok(_) => sparse(a).map(Self::Sparse),
        }
    }

    /// The matrix, in a form that needs no GIL.
    fn detached(&self) -> PyResult<Detached<'_, T>> {
        Ok(match self {
            Self::Dense(a) => Detached::Dense(a.matrix()?),
            Self::Sparse(a) => Detached::Sparse(a),
            Self::Products(shape, plain, adjoint) => Detached::Products(*shape, plain, adjoint),
        })
    }
}

#[derive(Clone, Copy)]
enum Detached<'a, T: Number> {
    Dense(MatRef<'a, T>),
    Sparse(&'a SparseMat<T>),
    Products((usize, usize), &'a Py<PyAny>, &'a Py<PyAny>),
}

impl<'a, T: Number> Detached<'a, T> {
    fn operator(self, watch: &'a Watch) -> Box<dyn Operator<T> + 'a> {
        match self {
            Self::Dense(a) => Box::new(a),
            Self::Sparse(a) => Box::new(a),
            Self::Products(shape, plain, adjoint) => Box::new(Products {
                shape,
                plain,
                adjoint,
                watch,
                takes_vectors_singly: true,
            }),
        }
    }
}

/// The result, and whether it converged.
fn judged<R>(outcome: Result<R, TruncatedError<R>>) -> Result<(R, bool), decomp::Error> {
    match outcome {
        Ok(found) => Ok((found, true)),
        Err(TruncatedError::NotConverged(found)) => Ok((*found, false)),
        Err(TruncatedError::Failed(error)) => Err(error),
    }
}

/// U, s, V, the residuals, and whether they are within the tolerance. `start` has the matrix's type,
/// and may have no columns.
#[pyfunction]
pub fn svds<'py>(
    start: Operand<'py>,
    a: &Object<'py>,
    search: Search,
) -> PyResult<Bound<'py, PyTuple>> {
    fn run<'py, T: Number>(
        start: Held<'py, T>,
        a: &Object<'py>,
        search: Search,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let (py, given, which) = (a.py(), Given::new(a)?, search.which()?);
        let (a, start) = (given.detached()?, start.matrix()?);
        let (f, converged) = watched(py, |watch| {
            let progress = |_| watch.check();
            let options = search
                .applied(TruncatedSvd::options(), start)
                .progress(&progress);
            judged(options.which(which).compute(&*a.operator(watch), search.k))
        })?;
        let (u, v) = (matrix(py, f.u)?, matrix(py, f.v)?);
        (u, vector(py, &f.s), v, vector(py, &f.residuals), converged).into_pyobject(py)
    }
    with_type!(run(start, a, search))
}

/// The values, the vectors, the residuals, and whether they are within the tolerance. The `inverse` is
/// that of A − σ·M, where σ is the search's target.
#[pyfunction]
pub fn eigsh<'py>(
    start: Operand<'py>,
    a: &Object<'py>,
    search: Search,
    mass: Option<Object<'py>>,
    inverse: Option<Object<'py>>,
) -> PyResult<Bound<'py, PyTuple>> {
    fn run<'py, T: Number>(
        start: Held<'py, T>,
        a: &Object<'py>,
        search: Search,
        [mass, inverse]: [Option<Object<'py>>; 2],
    ) -> PyResult<Bound<'py, PyTuple>> {
        let optional = |a: Option<Object<'py>>| a.as_ref().map(Given::<T>::new).transpose();
        let (py, which, start) = (a.py(), search.which()?, start.matrix()?);
        let (a, mass, inverse) = (Given::new(a)?, optional(mass)?, optional(inverse)?);
        let a = a.detached()?;
        let mass = mass.as_ref().map(Given::detached).transpose()?;
        let inverse = inverse.as_ref().map(Given::detached).transpose()?;
        let (e, converged) = watched(py, |watch| {
            let progress = |_| watch.check();
            let [mass, inverse] = [mass, inverse].map(|a| a.map(|a| a.operator(watch)));
            let mut options = search
                .applied(TruncatedEigen::options(), start)
                .which(which);
            if let Some(mass) = &mass {
                options = options.mass(&**mass);
            }
            if let (Some(inverse), Which::Near(shift)) = (&inverse, which) {
                options = options.inverse(shift, &**inverse);
            }
            judged(
                options
                    .progress(&progress)
                    .compute(&*a.operator(watch), search.k),
            )
        })?;
        let vectors = matrix(py, e.vectors)?;
        (
            vector(py, &e.values),
            vectors,
            vector(py, &e.residuals),
            converged,
        )
            .into_pyobject(py)
    }
    with_type!(run(start, a, search, [mass, inverse]))
}
