//! A PCA of rows that come in parts: from `partial_fit`, or as the partitions of a Dask collection.
//!
//! What travels between workers is bytes, at 8 for each number.

use decomp::Real;
use numpy::Element;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use stats::ColumnSums;

use crate::arrays::{Held, Object, Operand, matrix};
use crate::errors::{Raise, unreadable};
use crate::operator::Products;
use crate::pca::{Model, Pca, Settings, Weights, listed};
use crate::watch::watched;

/// All that a PCA needs to know of the rows so far.
#[pyclass(module = "scree._native")]
pub struct Accumulator(stats::Accumulator);

#[pymethods]
impl Accumulator {
    #[new]
    fn new(cols: usize) -> Self {
        Self(stats::Accumulator::new(cols))
    }

    fn push(&mut self, x: &Object<'_>, weights: Weights<'_>) -> PyResult<()> {
        let (held, weights) = (Held::new(x)?, listed(&weights)?);
        let rows = held.matrix()?;
        watched(x.py(), |_| match weights {
            Some(weights) => self.0.push_weighted(rows, weights),
            None => self.0.push(rows),
        })
    }

    /// Takes in the rows of the accumulator whose bytes these are.
    fn merge(&mut self, py: Python<'_>, bytes: &[u8]) -> PyResult<()> {
        watched(py, |_| {
            let other = postcard::from_bytes(bytes).map_err(unreadable)?;
            self.0.merge(&other).map_err(Raise::raised)
        })
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| postcard::to_allocvec(&self.0))
            .map_err(unreadable)
    }

    #[staticmethod]
    fn from_json(text: &str) -> PyResult<Self> {
        serde_json::from_str(text).map(Self).map_err(unreadable)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(unreadable)
    }

    fn fit(&self, py: Python<'_>, settings: Settings) -> PyResult<Pca> {
        let fit = settings.checked()?;
        let pca = watched(py, |watch| {
            let progress = |_| watch.check();
            fit.run(fit.options(None).progress(&progress), |options| {
                options.fit_accumulated(&self.0)
            })
        });
        Ok(Pca(Model::Double(pca?)))
    }
}

fn encoded(sums: ColumnSums) -> PyResult<Vec<u8>> {
    postcard::to_allocvec(&(sums.rows, sums.weight, sums.columns)).map_err(unreadable)
}

fn decoded(bytes: &[u8]) -> PyResult<ColumnSums> {
    let (rows, weight, columns) = postcard::from_bytes(bytes).map_err(unreadable)?;
    Ok(ColumnSums {
        rows,
        weight,
        columns,
    })
}

/// The means and spreads of one part's columns.
#[pyfunction]
pub fn column_sums(x: Operand<'_>, weights: Weights<'_>) -> PyResult<Vec<u8>> {
    fn run<T: Real + Element>(held: Held<'_, T>, weights: Option<&[f64]>) -> PyResult<Vec<u8>> {
        let x = held.matrix()?;
        encoded(watched(held.py(), |_| ColumnSums::of(x, weights))?)
    }
    with_type!(real, run(x, listed(&weights)?))
}

/// Those of two parts together.
#[pyfunction]
pub fn merge_column_sums(first: &[u8], second: &[u8]) -> PyResult<Vec<u8>> {
    encoded(
        decoded(first)?
            .merged(decoded(second)?)
            .map_err(Raise::raised)?,
    )
}

/// One part's term of the product of the covariance matrix with `v`, given the `sums` of all the parts.
#[pyfunction]
pub fn product_term<'py>(
    x: Operand<'py>,
    weights: Weights<'_>,
    sums: &[u8],
    settings: Settings,
    v: &Object<'py>,
) -> PyResult<Object<'py>> {
    fn run<'py, T: Real + Element>(
        held: Held<'py, T>,
        weights: Option<&[f64]>,
        sums: ColumnSums,
        settings: Settings,
        v: Held<'py, f64>,
    ) -> PyResult<Object<'py>> {
        let (x, v, fit) = (held.matrix()?, v.matrix()?, settings.checked()?);
        matrix(
            held.py(),
            watched(held.py(), |_| sums.term(fit.options(weights), x, v))?,
        )
    }
    with_type!(
        real,
        run(
            x,
            listed(&weights)?,
            decoded(sums)?,
            settings,
            Held::new(v)?
        )
    )
}

/// Fits a few components. `product` adds up each part's [`product_term`].
#[pyfunction]
pub fn fit_by_products(
    py: Python<'_>,
    sums: &[u8],
    settings: Settings,
    product: Py<PyAny>,
) -> PyResult<Pca> {
    let (sums, fit) = (decoded(sums)?, settings.checked()?);
    let pca = watched(py, |watch| {
        let (shape, progress) = ((sums.columns.len(), sums.columns.len()), |_| watch.check());
        let gram = Products {
            shape,
            plain: &product,
            adjoint: &product,
            watch,
            takes_vectors_singly: false,
        };
        sums.fit(fit.options(None).progress(&progress), &gram).map_err(|error| match error {
            stats::Error::Decomposition(decomp::Error::Inaccurate) => PyValueError::new_err(
                "a component is too small beside the first to be found from products: keep fewer, \
                 scale the columns, or set dask_solver=\"exact\"",
            ),
            error => error.raised(),
        })
    });
    Ok(Pca(Model::Double(pca?)))
}
