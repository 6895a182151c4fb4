//! T² and Q of sparse rows, at a cost in step with their entries and not with their zeros.
//!
//! Q = ‖z‖² − ‖t‖², and ‖z‖² is that of an empty row, corrected at each entry. The difference
//! cancels for a row that fits well, which then takes a longer way. Where the row is empty, the
//! residual is −(c + V·t), with c the scaled means. So with w = (t, 1) and A = [V c],
//!
//! ```text
//! Q = wᵀ·AᵀA·w + Σ over the entries of ((zⱼ − vⱼ·t)² − (aⱼ·w)²)
//! ```
//!
//! This cancels too, but it can be summed with twice the digits.

use alloc::vec::Vec;

use core_mat::compensated::Total;
use core_mat::{MappedSparse, Real, SparseMat};

use super::square;
use crate::numbers::{filled, finite, with_room};
use crate::{Error, Pca};

impl<T: Real> Pca<T> {
    /// [`t_squared`](Self::t_squared) for a sparse matrix.
    ///
    /// # Errors
    /// As for [`t_squared`](Self::t_squared).
    pub fn t_squared_sparse(&self, x: &SparseMat<T>) -> Result<Vec<T>, Error> {
        self.check_none_empty()?;
        self.of_sparse_rows(x, |_, t| {
            let relative = t.iter().zip(&self.parts.deviations);
            Ok(relative.map(|(t, deviation)| square(t / deviation)).sum())
        })
    }

    /// [`q_residuals`](Self::q_residuals) for a sparse matrix.
    ///
    /// # Errors
    /// As for [`transform`](Self::transform).
    pub fn q_residuals_sparse(&self, x: &SparseMat<T>) -> Result<Vec<T>, Error> {
        if self.components() == self.ncols() {
            return self.of_sparse_rows(x, |_, _| Ok(0.0));
        }
        let mut residuals = Residuals::new(self, x)?;
        self.of_sparse_rows(x, |i, t| residuals.q(i, t))
    }

    /// Applies `measure` to the number of each row and its scores, which are not whitened.
    fn of_sparse_rows(
        &self,
        x: &SparseMat<T>,
        mut measure: impl FnMut(usize, &[f64]) -> Result<f64, Error>,
    ) -> Result<Vec<T>, Error> {
        let scores = self.transform_sparse(x)?;
        let unit = |k: usize| self.whitening().map_or(1.0, |units| units[k].to_f64());
        let (mut t, mut measures) = (with_room(scores.ncols())?, with_room(x.nrows())?);
        for i in 0..x.nrows() {
            t.clear();
            t.extend((0..scores.ncols()).map(|k| scores[(i, k)].to_f64() * unit(k)));
            measures.push(finite(T::from_f64(measure(i, &t)?))?);
        }
        Ok(measures)
    }
}

/// What the rows of one matrix share.
struct Residuals<'a, T: Real> {
    pca: &'a Pca<T>,
    /// The rows, as Z = S − 1·cᵀ.
    z: MappedSparse<f64>,
    /// ‖c‖².
    empty_row: f64,
    /// AᵀA, once a row has needed it.
    gram: Vec<Total>,
}

impl<'a, T: Real> Residuals<'a, T> {
    fn new(pca: &'a Pca<T>, x: &SparseMat<T>) -> Result<Self, Error> {
        let z = pca.centred(x)?;
        Ok(Self {
            empty_row: Total::of(z.means().iter().map(|c| c * c)),
            gram: Vec::new(),
            pca,
            z,
        })
    }

    /// Q for row `i`, whose scores are `t`.
    fn q(&mut self, i: usize, t: &[f64]) -> Result<f64, Error> {
        let corrections = self
            .entries(i)
            .map(|(j, z)| z * z - square(self.z.means()[j]));
        let length = self.empty_row + Total::of(corrections);
        let q = length - t.iter().map(|t| t * t).sum::<f64>();
        // Two thirds of the digits must be left.
        if q >= libm::cbrt(T::EPSILON.to_f64()) * (length + self.empty_row) {
            return Ok(q);
        }
        if self.gram.is_empty() {
            self.gram = self.gram()?;
        }
        let w = || t.iter().copied().chain([1.0]);
        let mut q = Total::default();
        for (row, outer) in self.gram.chunks(t.len() + 1).zip(w()) {
            let terms = row.iter().zip(w());
            let inner = dot(terms.flat_map(|(g, w)| g.parts().map(|g| (g, w))));
            inner.into_iter().for_each(|sum| q.add_product(sum, outer));
        }
        for (j, z) in self.entries(i) {
            let [high, low] = dot(self.a(j).zip(w()));
            q.add_product(-high, high);
            q.add_product(-2.0 * high, low);
            q.add(square(z + self.z.means()[j] - high));
        }
        // Overflow leaves a NaN, which must not pass for zero.
        Ok(finite(q.value())?.max(0.0))
    }

    /// The column and the standardized value of each entry in row `i`.
    fn entries(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let (columns, values) = self.z.sparse_part().row(i);
        let entries = columns.iter().map(|&j| j as usize).zip(values);
        entries.map(|(j, s)| (j, s - self.z.means()[j]))
    }

    /// Row `j` of A.
    fn a(&self, j: usize) -> impl Iterator<Item = f64> {
        let loadings = self.pca.loadings().rows(j..=j).entries();
        loadings.map(T::to_f64).chain([self.z.means()[j]])
    }

    fn gram(&self) -> Result<Vec<Total>, Error> {
        let order = self.pca.components() + 1;
        let mut gram = filled(Total::default(), order * order)?;
        for j in 0..self.pca.ncols() {
            let rows = gram.chunks_mut(order).zip(self.a(j));
            for (row, left) in rows.filter(|&(_, left)| left != 0.0) {
                for (sum, right) in row.iter_mut().zip(self.a(j)) {
                    sum.add_product(left, right);
                }
            }
        }
        Ok(gram)
    }
}

/// A sum of products, and what rounding leaves out of it.
fn dot(pairs: impl Iterator<Item = (f64, f64)>) -> [f64; 2] {
    let mut sum = Total::default();
    pairs.for_each(|(a, b)| sum.add_product(a, b));
    sum.parts()
}
