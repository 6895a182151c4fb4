//! A mass matrix M, and vectors that are orthonormal in its inner product xᴴ·M·y.
//!
//! If M is singular, that product does not see a vector's part in its null space. An inverse
//! (A − σ·M)⁻¹·M removes such a part, but rounding brings a little back, and the Lanczos recurrence
//! can make it grow unseen (Nour-Omid, Parlett, Ericsson and Jensen). So each vector's length is
//! compared with its *bulk*, Σ mᵢᵢ·|xᵢ|², which sees everything. If the bulk grows large the round
//! ends, and the next starts from products with the inverse.

use alloc::vec::Vec;

use core_mat::kernels::{dot, norm};
use core_mat::{Mat, MatMut, MatRef, Operator, Real, Scalar};

use crate::door::error::{Error, Result};
use crate::door::input::check_shape;
use crate::door::memory::{copy, listed, matrix};
use crate::truncated::basis::{Basis, Metric, divide};
use crate::truncated::eigen::symmetric;
use crate::truncated::source::Source;

/// A mass matrix that has been checked.
pub(super) struct Mass<'a, T: Scalar> {
    pub source: Source<'a, T>,
    /// A lower bound on ‖M‖₂.
    pub norm: f64,
    /// The diagonal, with a small number for each zero. If it cannot be had, the norm.
    pub weights: Vec<T::Real>,
}

impl<'a, T: Scalar> Mass<'a, T> {
    pub fn new(mass: &'a dyn Operator<T>, n: usize) -> Result<Self> {
        let name = "mass";
        check_shape(name, mass.shape(), (n, n))?;
        let source = symmetric(mass).map_err(|error| match error {
            Error::NotFinite { row, col } => Error::ArgumentNotFinite { name, row, col },
            Error::NotSymmetric { row, col } => Error::ArgumentNotSymmetric { name, row, col },
            error => error,
        })?;
        let norm = source.norm_from_below()?;
        let mut weights = listed((0..n).map(|i| match (source.sparse(), source.dense()) {
            (Some(m), _) => m.get(i, i).re() / source.unit,
            (_, Some(m)) => m[(i, i)].re() / source.unit,
            _ => T::Real::from_f64(norm),
        }))?;
        let zero = T::Real::ZERO;
        if weights.iter().any(|&weight| weight < zero) {
            return Err(Error::NotSemidefinite);
        }
        let least = (weights.iter().copied().filter(|&weight| weight > zero)).reduce(Real::min);
        let small = least.unwrap_or(T::Real::ONE) * T::Real::EPSILON.sqrt();
        (weights.iter_mut().filter(|weight| **weight == zero)).for_each(|weight| *weight = small);
        Ok(Self {
            source,
            norm,
            weights,
        })
    }

    /// xᴴ·M·x for one column, and its bulk.
    fn measure(&self, x: MatRef<'_, T>) -> Result<(f64, f64)> {
        let square = dot(x.col(0), self.times(x)?.col(0)).re().to_f64();
        let term = |(x, &weight): (&T, &T::Real)| weight.to_f64() * x.abs_squared().to_f64();
        let bulk: f64 = x.col(0).iter().zip(&self.weights).map(term).sum();
        if square < -T::Real::EPSILON.sqrt().to_f64() * bulk {
            return Err(Error::NotSemidefinite);
        }
        Ok((square, bulk))
    }

    /// Clears `x` of its part along the basis, which from vector `first` on it adds to `along`, and
    /// appends what is left, unless that is only rounding error. `removed` is the length of the part
    /// along the earlier vectors, if that is gone already. Says whether it appended a vector.
    fn append(
        &self,
        basis: &mut Basis<'_, T>,
        mut x: MatMut<'_, T>,
        (first, along): (usize, &mut [T]),
        mut removed: Option<f64>,
    ) -> Result<bool> {
        let (epsilon, mut whole) = (T::Real::EPSILON.to_f64(), 0.0);
        for _ in 0..4 {
            let from = if removed.is_some() { first } else { 0 };
            let more = basis.project_out(from..basis.len(), x.reborrow())?;
            let newest = &more.col(0)[first - from..];
            along
                .iter_mut()
                .zip(newest)
                .for_each(|(sum, &more)| *sum += more);
            let removed = removed.take().unwrap_or(0.0) + norm(more.col(0)).to_f64();
            whole = Real::max(whole, removed);

            let (square, bulk) = self.measure(x.view())?;
            let length = Real::sqrt(Real::max(square, 0.0));
            if basis.room() == 0
                || square <= 64.0 * epsilon * bulk
                || length <= 16.0 * epsilon * whole
            {
                break;
            }
            // Unless most of it cancelled, what is left is orthogonal to working precision.
            if 8.0 * length > removed {
                along[basis.len() - first] = T::from_real(T::Real::from_f64(length));
                divide(x.col_mut(0), T::Real::from_f64(length));
                basis.is_polluted |= square < Real::sqrt(epsilon) * bulk;
                basis.push(x.view());
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<T: Scalar> Metric<T> for Mass<'_, T> {
    fn times(&self, x: MatRef<'_, T>) -> Result<Mat<T>> {
        self.source.times(x)
    }

    /// Gram-Schmidt: for the whole block against the old vectors, and then a column at a time.
    fn extend(&self, basis: &mut Basis<'_, T>, w: MatRef<'_, T>) -> Result<Mat<T>> {
        let (first, width, mut q) = (basis.len(), w.ncols(), copy(w)?);
        let units = listed((0..width).map(|j| w.cols(j..=j).largest_part().binade()))?;
        (0..width).for_each(|j| divide(q.col_mut(j), units[j]));
        let old = basis.project_out(0..first, q.view_mut())?;
        let mut r = matrix(width, width + 1)?;
        for j in 0..width {
            let (mut x, removed) = (q.block_mut(.., j..=j), norm(old.col(j)).to_f64());
            let is_new = self.append(basis, x.reborrow(), (first, r.col_mut(j)), Some(removed))?;
            r.col_mut(j).iter_mut().for_each(|r| *r = r.times(units[j]));
            if is_new || basis.room() == 0 {
                continue;
            }
            // A random vector takes its place. If that holds nothing new either, the space is full.
            x.fill(T::ZERO);
            basis.random.add_to(x.col_mut(0), 1.0);
            if !self.append(basis, x, (first, r.col_mut(width)), None)? {
                basis.dimension = basis.len();
            }
        }
        copy(r.view().block(..basis.len() - first, ..width))
    }
}
