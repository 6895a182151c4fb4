//! A fitted regression and a fitted imputer. Both work in `f64`.

use decomp::MatRef;
use decomp::core_mat::Entries;
use decomp::core_mat::kernels::multiply_add;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use stats::Folds;
use stats::impute::{Family, Method};

use crate::arrays::{Held, Object, matrix, vector, zeros};
use crate::errors::unreadable;
use crate::pca::{Components, Table, keep, unknown};
use crate::watch::watched;

/// A fitted principal-component regression.
#[pyclass(frozen, module = "scree._native")]
pub struct Pcr(stats::Pcr);

#[pymethods]
impl Pcr {
    #[staticmethod]
    fn fit(
        x: &Object<'_>,
        y: PyReadonlyArray1<'_, f64>,
        components: Option<Components>,
        scale: bool,
        folds: Option<usize>,
        precision: f64,
    ) -> PyResult<Self> {
        let (table, y, keep) = (Table::new(x)?, y.as_slice()?, keep(&components)?);
        let entries = table.entries()?;
        let fitted = watched(x.py(), |watch| {
            let progress = |_| watch.check();
            let mut options = stats::Pcr::options()
                .keep(keep)
                .scale(scale)
                .precision(precision);
            if let Some(folds) = folds {
                options = options.cross_validate(Folds::Interleaved(folds));
            }
            match entries {
                Entries::Dense(x) => options.progress(&progress).fit(x, y),
                Entries::Sparse(x) => options.progress(&progress).fit_sparse(x, y),
            }
        });
        fitted.map(Self)
    }

    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        serde_json::from_str(text).map(Self).map_err(unreadable)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(unreadable)
    }

    /// Copies of its numbers, by name.
    fn numbers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (all, pcr) = (PyDict::new(py), &self.0);
        all.set_item("coefficients", vector(py, pcr.coefficients()))?;
        all.set_item("intercept", pcr.intercept())?;
        all.set_item("components", pcr.components())?;
        all.set_item("rank", pcr.rank())?;
        all.set_item(
            "cross_validation",
            pcr.cross_validation().map(|errors| vector(py, errors)),
        )?;
        Ok(all)
    }

    fn predict<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        let (table, pcr) = (Table::new(x)?, &self.0);
        let entries = table.entries()?;
        let predictions = watched(x.py(), |_| match entries {
            Entries::Dense(x) => pcr.predict(x),
            Entries::Sparse(x) => {
                let scores = pcr.pca().transform_sparse(x)?;
                let mut all = zeros(x.nrows(), 1)?;
                all.fill(pcr.response_mean());
                multiply_add(
                    all.view_mut(),
                    1.0,
                    scores.view(),
                    MatRef::from(pcr.component_coefficients()),
                );
                Ok(all.into_vec())
            }
        });
        Ok(vector(x.py(), &predictions?))
    }
}

/// The fields of `scree._imputer.Settings`.
#[derive(FromPyObject)]
pub struct ImputeSettings {
    method: String,
    rank: Option<usize>,
    threshold: Option<f64>,
    shrinkage: Option<f64>,
    center: bool,
    scale: bool,
    tol: Option<f64>,
    max_iter: usize,
    seed: u64,
}

/// A method with its parameter, or a search for one.
enum Choice {
    Given(Method),
    Within(Family),
    Any,
}

impl ImputeSettings {
    fn choice(&self) -> PyResult<Choice> {
        use Choice::{Any, Given, Within};
        Ok(
            match (&self.method[..], self.rank, self.threshold, self.shrinkage) {
                ("auto", None, None, None) => Any,
                ("means", None, None, None) => Given(Method::Means),
                ("blend", None, None, None) => Given(Method::Blend),
                ("low-rank", None, None, None) => Within(Family::LowRank),
                ("low-rank", Some(rank), None, None) => Given(Method::LowRank { rank }),
                ("regularized", None, None, None) => Within(Family::Regularized),
                ("regularized", Some(rank), None, None) => Given(Method::Regularized { rank }),
                ("soft-threshold", None, None, None) => Within(Family::SoftThreshold),
                ("soft-threshold", max_rank, Some(lambda), None) => {
                    Given(Method::SoftThreshold { lambda, max_rank })
                }
                ("gaussian", None, None, None) => Within(Family::Gaussian),
                ("gaussian", None, None, Some(shrinkage)) => Given(Method::Gaussian { shrinkage }),
                (name, None, None, None) => return Err(unknown("the method", name)),
                _ => {
                    return Err(PyValueError::new_err(
                        "`rank` goes with the methods \"low-rank\" and \"regularized\", `threshold` with \
                     \"soft-threshold\", and `shrinkage` with \"gaussian\"",
                    ));
                }
            },
        )
    }
}

/// A fitted model of a table's rows, which fills gaps.
#[pyclass(frozen, module = "scree._native")]
pub struct Imputer(stats::impute::Imputer);

#[pymethods]
impl Imputer {
    /// The model, the filled table, and how that came about.
    #[staticmethod]
    fn fit<'py>(
        x: &Object<'py>,
        settings: ImputeSettings,
    ) -> PyResult<(Self, Object<'py>, Bound<'py, PyDict>)> {
        let (py, held, choice) = (x.py(), Held::<f64>::new(x)?, settings.choice()?);
        let rows = held.matrix()?;
        let found = watched(py, |watch| {
            let progress = |_| watch.check();
            let options = stats::impute::Imputer::options().progress(&progress);
            let options = options.center(settings.center).scale(settings.scale);
            let options = options
                .max_iterations(settings.max_iter)
                .seed(settings.seed);
            let options = settings.tol.map_or(options, |tol| options.tolerance(tol));
            match choice {
                Choice::Given(method) => options.method(method).fit(rows),
                Choice::Within(family) => options.search(family).fit(rows),
                Choice::Any => options.fit(rows),
            }
        })?;
        let report = PyDict::new(py);
        report.set_item("method_", found.method.to_string())?;
        report.set_item(
            "held_out_error_",
            found.held_out.map(|held_out| held_out.error),
        )?;
        report.set_item("converged_", found.converged)?;
        report.set_item("n_iter_", found.history.len().max(1))?;
        Ok((Self(found.imputer), matrix(py, found.filled)?, report))
    }

    #[new]
    fn from_json(text: &str) -> PyResult<Self> {
        serde_json::from_str(text).map(Self).map_err(unreadable)
    }

    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).map_err(unreadable)
    }

    #[getter]
    fn ncols(&self) -> usize {
        self.0.ncols()
    }

    fn fill<'py>(&self, x: &Object<'py>) -> PyResult<Object<'py>> {
        let held = Held::<f64>::new(x)?;
        let rows = held.matrix()?;
        matrix(x.py(), watched(x.py(), |_| self.0.fill(rows))?)
    }
}
