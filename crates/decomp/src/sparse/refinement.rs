//! Iterative refinement: solve again for the residual, and add that.
//!
//! Threshold pivoting lets entries grow more than dense pivoting does, and a solution loses as much. One step
//! usually brings the residual down to that of rounding A. A definite matrix has no growth, and needs none.

use core_mat::{Mat, MatRef, Operator, Real, Scalar, SparseMat};

use crate::door::error::{Error, Result};
use crate::door::memory::{listed, matrix, with_room};
use crate::sparse::numeric::substitution::Factors;
use crate::sparse::shifted::{Slots, Values};

const MOST_STEPS: usize = 3;

/// The matrix that was factored, and its norm.
#[derive(Clone)]
pub(super) struct Original<T: Scalar> {
    a: SparseMat<T>,
    norm: f64,
}

impl<T: Scalar> Original<T> {
    pub fn new(values: &Values<T>, slots: Slots<'_>) -> Result<Self> {
        let (n, graph) = (values.diagonal.len(), slots.graph);
        let offsets = listed((0..n + 1).map(|v| graph.starts[v] as usize + v))?;
        let (mut cols, mut entries) = (with_room(offsets[n])?, with_room::<T>(offsets[n])?);
        let mut norm = 0.0_f64;
        for v in 0..n {
            let entry = |&slot: &u32| match values.below[slot as usize / 2] {
                x if slot % 2 == 1 => x.conj(),
                x => x,
            };
            cols.extend_from_slice(graph.of(v));
            entries.extend(slots.of_edges[graph.edges(v)].iter().map(entry));
            let place = offsets[v] + graph.of(v).partition_point(|&u| (u as usize) < v);
            cols.insert(place, v as u32);
            entries.insert(place, T::from_real(values.diagonal[v]));
            let sizes = entries[offsets[v]..]
                .iter()
                .map(|x| x.largest_part().to_f64());
            norm = norm.max(sizes.sum());
        }
        let a =
            SparseMat::from_csr(n, n, offsets, cols, entries).map_err(|_| Error::OutOfMemory)?;
        Ok(Self { a, norm })
    }

    /// B − A·X.
    fn residual(&self, x: &Mat<T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
        let mut r = matrix(x.nrows(), x.ncols())?;
        self.a.apply(r.view_mut(), x.view());
        for j in 0..r.ncols() {
            (r.col_mut(j).iter_mut().zip(b.column(j).iter())).for_each(|(r, &b)| *r = b - *r);
        }
        Ok(r)
    }

    /// Improves X while some column's residual is over rounding error. A column takes a step only if that helps.
    pub fn refine(&self, factors: &Factors<T>, x: &mut Mat<T>, b: MatRef<'_, T>) -> Result {
        let error = |r: &Mat<T>, x: &Mat<T>, j| {
            r.column(j).norm_max().to_f64() / self.norm / x.column(j).norm_max().to_f64()
        };
        let (cols, enough) = (0..x.ncols(), 2.0 * T::Real::EPSILON.to_f64());
        for _ in 0..MOST_STEPS {
            let mut next = self.residual(x, b)?;
            let errors = listed(cols.clone().map(|j| error(&next, x, j)))?;
            if !errors.iter().any(|&error| error > enough) || !next.norm_max().is_finite() {
                break;
            }
            match factors.solve(next.view_mut()) {
                Err(Error::Overflow) => break,
                outcome => outcome?,
            }
            (next.as_mut_slice().iter_mut().zip(x.as_slice())).for_each(|(next, &x)| *next += x);
            let (r, mut goes_on) = (self.residual(&next, b)?, false);
            for j in cols.clone().filter(|&j| error(&r, &next, j) < errors[j]) {
                x.col_mut(j).copy_from_slice(next.col(j));
                goes_on |= error(&r, &next, j) > enough;
            }
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}
