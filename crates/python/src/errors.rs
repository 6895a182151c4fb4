//! The libraries' errors as Python's exceptions.

use decomp::Error;
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(numpy.linalg, LinAlgError);

/// An error that has an exception.
pub trait Raise {
    /// The exception.
    fn raised(self) -> PyErr;
}

/// The exception for an error of the matrix at this `place`, which is empty if there is only one.
/// Messages begin with NumPy's words, where it has some.
pub fn of_matrix(error: Error, place: &str) -> PyErr {
    LinAlgError::new_err(match error {
        Error::OutOfMemory => return PyMemoryError::new_err(error.to_string()),
        Error::InvalidOption { .. } | Error::TooMany { .. } => {
            return PyValueError::new_err(error.to_string());
        }
        Error::Singular { col } => {
            format!("Singular matrix{place}: column {col} adds nothing to the others")
        }
        Error::NotPositiveDefinite { order } => format!(
            "Matrix is not positive definite{place}: its leading {order}×{order} block is not"
        ),
        Error::NotFinite { .. } | Error::ArgumentNotFinite { .. } => {
            format!("Array must not contain infs or NaNs{place}: {error}")
        }
        _ => format!("{error}{place}"),
    })
}

impl Raise for Error {
    fn raised(self) -> PyErr {
        of_matrix(self, "")
    }
}

impl Raise for PyErr {
    fn raised(self) -> PyErr {
        self
    }
}

macro_rules! raises_value_error {
    ($($error:ty),*) => {$(
        impl Raise for $error {
            fn raised(self) -> PyErr {
                match self {
                    Self::Decomposition(error @ Error::OutOfMemory) => error.raised(),
                    _ => PyValueError::new_err(self.to_string()),
                }
            }
        }
    )*};
}
raises_value_error!(stats::Error, stats::impute::Error);

/// The exception for a model that cannot be saved or loaded.
pub fn unreadable(cause: impl std::fmt::Display) -> PyErr {
    PyValueError::new_err(format!("the model is not valid: {cause}"))
}
