//! A fitted PCA, in the type of its data, and the settings and tables that it takes.

use decomp::core_mat::Entries;
use decomp::{Mat, Real, SparseMat};
use numpy::{Element, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use stats::{Divisor, Error, Keep, PcaOptions, QLimit, TSquaredLimit};

use crate::arrays::{Held, Object, copy, matrix, sparse, vector};
use crate::errors::{Raise, unreadable};
use crate::watch::watched;

/// How many components to keep: a count, a share of the variance, Gavish and Donoho's rule by its
/// name, or with `None` all that have any variance.
#[derive(FromPyObject)]
pub enum Components {
    Count(usize),
    Share(f64),
    Rule(String),
}

/// The library's form of a number of [`Components`].
pub fn keep(components: &Option<Components>) -> PyResult<Keep> {
    Ok(match components {
        None => Keep::All,
        Some(Components::Count(count)) => Keep::Count(*count),
        Some(Components::Share(share)) => Keep::Variance(*share),
        Some(Components::Rule(name)) if name == "gavish-donoho" => Keep::GavishDonoho,
        Some(Components::Rule(name)) => return Err(unknown("n_components", name)),
    })
}

/// The exception for a name that is not one of a setting's.
pub fn unknown(setting: &str, name: &str) -> PyErr {
    PyValueError::new_err(format!("{setting} cannot be {name:?}"))
}

/// The fields of `scree._tables.Settings`.
#[derive(FromPyObject)]
pub struct Settings {
    components: Option<Components>,
    center: bool,
    scale: bool,
    whiten: bool,
    ddof: u8,
}

impl Settings {
    /// What runs a fit with these settings, on any thread.
    pub fn checked(&self) -> PyResult<Fit> {
        Ok(Fit {
            keep: keep(&self.components)?,
            flags: [self.center, self.scale, self.whiten],
            divisor: if self.ddof == 0 {
                Divisor::N
            } else {
                Divisor::NMinusOne
            },
        })
    }
}

/// [`Settings`] that have been checked.
#[derive(Clone, Copy)]
pub struct Fit {
    keep: Keep,
    flags: [bool; 3],
    divisor: Divisor,
}

impl Fit {
    pub fn options<'a>(self, weights: Option<&'a [f64]>) -> PcaOptions<'a> {
        let [center, scale, whiten] = self.flags;
        let options = stats::Pca::options().keep(self.keep).divisor(self.divisor);
        let options = options.center(center).scale(scale).whiten(whiten);
        weights.map_or(options, |weights| options.weights(weights))
    }

    /// Runs `fit`. If no number of components was asked for, those that are only rounding error go.
    pub fn run<'a, T: Real>(
        self,
        options: PcaOptions<'a>,
        fit: impl Fn(PcaOptions<'a>) -> Result<stats::Pca<T>, Error>,
    ) -> Result<stats::Pca<T>, Error> {
        match (self.keep, fit(options)) {
            (
                Keep::All,
                Err(Error::EmptyComponent {
                    component: count @ 1..,
                }),
            ) => fit(options.keep(Keep::Count(count))),
            (Keep::All, Ok(pca)) => match pca.t_squared(&Mat::zeros(0, pca.ncols())) {
                Err(Error::EmptyComponent {
                    component: count @ 1..,
                }) => pca.truncated(Keep::Count(count)),
                _ => Ok(pca),
            },
            (_, outcome) => outcome,
        }
    }
}

/// A weight for each row, if there are any.
pub type Weights<'py> = Option<PyReadonlyArray1<'py, f64>>;

/// The weights as the library takes them.
pub fn listed<'a>(weights: &'a Weights<'_>) -> PyResult<Option<&'a [f64]>> {
    Ok(weights
        .as_ref()
        .map(|weights| weights.as_slice())
        .transpose()?)
}

/// An array, or the tuple that stands for a sparse matrix.
pub enum Table<'py, T: Real> {
    Dense(Held<'py, T>),
    Sparse(SparseMat<T>),
}

impl<'py, T: Real + Element> Table<'py, T> {
    pub fn new(x: &Object<'py>) -> PyResult<Self> {
        match x.is_instance_of::<PyTuple>() {
            true => sparse(x).map(Self::Sparse),
            false => Held::new(x).map(Self::Dense),
        }
    }

    pub fn entries(&self) -> PyResult<Entries<'_, T>> {
        match self {
            Self::Dense(x) => x.matrix().map(Entries::Dense),
            Self::Sparse(x) => Ok(Entries::Sparse(x)),
        }
    }
}

/// A model of either type.
pub enum Model {
    Single(stats::Pca<f32>),
    Double(stats::Pca<f64>),
}

/// Evaluates an expression for a [`Model`] of either type.
macro_rules! either {
    ($model:expr, |$pca:ident| $body:expr) => {
        match &$model {
            Model::Single($pca) => $body,
            Model::Double($pca) => $body,
        }
    };
}

/// A fitted PCA. It takes tables of its own type.
#[pyclass(frozen, module = "scree._native")]
pub struct Pca(pub Model);

#[pymethods]
impl Pca {
    #[staticmethod]
    fn fit(
        x: &Object<'_>,
        is_single: bool,
        weights: Weights<'_>,
        settings: Settings,
    ) -> PyResult<Self> {
        let (fit, weights) = (settings.checked()?, listed(&weights)?);
        Ok(Self(match is_single {
            true => Model::Single(fitted(x, weights, fit)?),
            false => Model::Double(fitted(x, weights, fit)?),
        }))
    }

    /// Loads the saved format, of either type, into the type that is asked for.
    #[new]
    fn from_json(text: &str, is_single: bool) -> PyResult<Self> {
        let model = match is_single {
            true => serde_json::from_str(text).map(Model::Single),
            false => serde_json::from_str(text).map(Model::Double),
        };
        model.map(Self).map_err(unreadable)
    }

    fn to_json(&self) -> PyResult<String> {
        either!(self.0, |pca| serde_json::to_string(pca)).map_err(unreadable)
    }

    fn __getnewargs__(&self) -> PyResult<(String, bool)> {
        Ok((self.to_json()?, self.is_single()))
    }

    #[getter]
    fn is_single(&self) -> bool {
        matches!(self.0, Model::Single(_))
    }

    /// Copies of its numbers, by name.
    fn numbers<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        either!(self.0, |pca| numbers(py, pca))
    }

    /// The result of the method with this name.
    fn apply<'py>(&self, method: &str, x: &Object<'py>) -> PyResult<Object<'py>> {
        either!(self.0, |pca| apply(pca, method, x))
    }

    fn t_squared_limit(&self, formula: &str, confidence: f64) -> PyResult<f64> {
        let formula = match formula {
            "new-row" => TSquaredLimit::NewRow,
            "fitted-row" => TSquaredLimit::FittedRow,
            "simple-f" => TSquaredLimit::SimpleF,
            "chi-squared" => TSquaredLimit::ChiSquared,
            _ => return Err(unknown("the formula", formula)),
        };
        either!(self.0, |pca| pca
            .t_squared_limit(formula, confidence)
            .map(Real::to_f64))
        .map_err(Raise::raised)
    }

    fn q_limit(&self, formula: &str, confidence: f64, observed: Option<Vec<f64>>) -> PyResult<f64> {
        either!(self.0, |pca| q_limit(pca, formula, confidence, observed))
    }
}

fn fitted<T: Real + Element>(
    x: &Object<'_>,
    weights: Option<&[f64]>,
    fit: Fit,
) -> PyResult<stats::Pca<T>> {
    let table = Table::<T>::new(x)?;
    let entries = table.entries()?;
    watched(x.py(), |watch| {
        let progress = |_| watch.check();
        fit.run(
            fit.options(weights).progress(&progress),
            |options| match entries {
                Entries::Dense(x) => options.fit(x),
                Entries::Sparse(x) => options.fit_sparse(x),
            },
        )
    })
}

fn numbers<'py, T: Real + Element>(
    py: Python<'py>,
    pca: &stats::Pca<T>,
) -> PyResult<Bound<'py, PyDict>> {
    let all = PyDict::new(py);
    all.set_item("rows", pca.nrows())?;
    all.set_item(
        "loadings",
        matrix(py, copy(pca.loadings()).map_err(Raise::raised)?)?,
    )?;
    all.set_item("mean", vector(py, pca.mean()))?;
    all.set_item("scale", pca.scale().map(|scale| vector(py, scale)))?;
    all.set_item("variance", vector(py, pca.variance()))?;
    all.set_item("variance_ratio", vector(py, pca.variance_ratio()))?;
    all.set_item("singular_values", vector(py, &pca.singular_values()))?;
    all.set_item("total_variance", pca.total_variance().to_f64())?;
    all.set_item(
        "discarded_variance",
        pca.discarded_variance().map(|rest| vector(py, rest)),
    )?;
    Ok(all)
}

fn apply<'py, T: Real + Element>(
    pca: &stats::Pca<T>,
    method: &str,
    x: &Object<'py>,
) -> PyResult<Object<'py>> {
    let (py, table) = (x.py(), Table::<T>::new(x)?);
    let entries = table.entries()?;
    let column = |values: Vec<T>| {
        let rows = values.len();
        Mat::from_col_major(values, rows, 1)
    };
    let found = py.detach(|| {
        let found = match (method, entries) {
            ("transform", Entries::Dense(x)) => pca.transform(x),
            ("transform", Entries::Sparse(x)) => pca.transform_sparse(x),
            ("inverse_transform", Entries::Dense(x)) => pca.inverse_transform(x),
            ("t_squared", Entries::Dense(x)) => pca.t_squared(x).map(column),
            ("t_squared", Entries::Sparse(x)) => pca.t_squared_sparse(x).map(column),
            ("q_residuals", Entries::Dense(x)) => pca.q_residuals(x).map(column),
            ("q_residuals", Entries::Sparse(x)) => pca.q_residuals_sparse(x).map(column),
            _ => return Err(unknown("the method", method)),
        };
        found.map_err(Raise::raised)
    });
    matrix(py, found?)
}

fn q_limit<T: Real>(
    pca: &stats::Pca<T>,
    formula: &str,
    confidence: f64,
    observed: Option<Vec<f64>>,
) -> PyResult<f64> {
    let observed = observed.map(|all| Vec::from_iter(all.into_iter().map(T::from_f64)));
    let formula = match (formula, &observed) {
        (_, Some(observed)) => QLimit::Moments(observed),
        ("exact", _) => QLimit::Exact,
        ("jackson-mudholkar", _) => QLimit::JacksonMudholkar,
        ("box", _) => QLimit::Box,
        _ => return Err(unknown("the formula", formula)),
    };
    pca.q_limit(formula, confidence)
        .map(Real::to_f64)
        .map_err(Raise::raised)
}
