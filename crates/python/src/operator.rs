//! An operator whose products are Python's: a `LinearOperator`, or a sum over a cluster.

use decomp::{MatMut, MatRef, Operator, Real};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Held, Number, copy, matrix};
use crate::errors::Raise;
use crate::watch::Watch;

/// Two functions from a block of vectors to another. If one raises an exception, the `watch` keeps it
/// and the product is NaN, which ends the solver.
pub struct Products<'a> {
    pub shape: (usize, usize),
    pub plain: &'a Py<PyAny>,
    pub adjoint: &'a Py<PyAny>,
    pub watch: &'a Watch,
    /// A `LinearOperator` usually does. A cluster reads its data once for a whole block.
    pub takes_vectors_singly: bool,
}

impl Products<'_> {
    /// Y ← F·X, or the same with the `conjugate` of F.
    fn call<T: Number>(
        &self,
        function: &Py<PyAny>,
        mut y: MatMut<'_, T>,
        x: MatRef<'_, T>,
        conjugate: bool,
    ) {
        let succeeded = self.watch.in_python(|py| {
            let mut x = copy(x).map_err(Raise::raised)?;
            if conjugate {
                x.view_mut().conjugate();
            }
            let held = Held::<T>::new(&function.bind(py).call1((matrix(py, x)?,))?)?;
            let product = held.matrix()?;
            if product.shape() != y.shape() {
                return Err(PyValueError::new_err(
                    "the operator's product has the wrong shape",
                ));
            }
            y.copy_from(product);
            if conjugate {
                y.conjugate();
            }
            Ok(())
        });
        if !succeeded {
            y.fill(T::from_real(Real::from_f64(f64::NAN)));
        }
    }
}

impl<T: Number> Operator<T> for Products<'_> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn takes_vectors_singly(&self) -> bool {
        self.takes_vectors_singly
    }

    fn apply(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.call(self.plain, y, x, false);
    }

    fn apply_adjoint(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.call(self.adjoint, y, x, false);
    }

    fn apply_transposed(&self, y: MatMut<'_, T>, x: MatRef<'_, T>) {
        self.call(self.adjoint, y, x, true);
    }
}
