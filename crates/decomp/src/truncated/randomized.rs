//! Randomized subspace iteration (Halko, Martinsson and Tropp), run until it has converged.
//!
//! A random block, wider than the number of pairs wanted, is multiplied by G again and again. Each
//! time, the error of pair i shrinks by the ratio of the first value beyond the block to value i.
//! That is quick if the values fall steeply or the tolerance is loose, and slow if they are flat.
//!
//! Powers favour the largest *magnitudes*, so G is shifted by the lowest Ritz value if that is
//! negative, unless the magnitudes are what is wanted.

use core_mat::kernels::{add_scaled, norm};
use core_mat::{Real, Scalar};

use super::basis::{divide, residuals};
use super::search::{Round, Search, Verdict};
use crate::door::error::Result;

use crate::door::memory::matrix;
use crate::factor::products::{inner_products, multiply_in_place};
use crate::factor::qr::owned::qr;

/// Iterates from the block at the end of the basis.
pub(super) fn round<T: Scalar>(search: &mut Search<'_, T>) -> Result<Round> {
    let block = search.locked..search.basis.len();
    let (mut w, mut shift) = (matrix(search.problem.order, block.len())?, T::Real::ZERO);
    loop {
        search.multiply(w.view_mut(), block.start)?;
        search.basis.project_out(0..block.start, w.view_mut())?;

        // Turn the block X into Ritz vectors, and W into their residuals G·X − X·Θ.
        let h = inner_products(search.basis.cols(block.clone()), w.view())?;
        let ritz = search.ritz(h.view())?;
        search.basis.combine(block.start, ritz.vectors.view())?;
        multiply_in_place(w.view_mut(), ritz.vectors.view())?;
        let x = search.basis.cols(block.clone());
        let residuals = residuals(&mut w, x, &ritz.values)?;
        // Unlike an estimate, a measured residual never falls below its own rounding errors.
        let rounding = |i: usize| T::Real::from_usize(16) * T::Real::EPSILON * ritz.values[i].abs();
        let round = search.judge(&ritz.values, |i| residuals[i] - rounding(i), block.len())?;
        if round.verdict != Verdict::Unfinished {
            return Ok(round);
        }

        // The next block spans (G − shift)·X.
        if !search.is_unsigned() {
            shift = Real::min(shift, ritz.values[block.len() - 1]);
        }
        let x = search.basis.cols(block.clone());
        for (j, &value) in ritz.values.iter().enumerate() {
            let col = w.col_mut(j);
            add_scaled(col, T::from_real(value - shift), x.col(j));
            divide(col, Real::max(norm(col), T::Real::MIN_POSITIVE));
        }
        search.basis.truncate(block.start);
        let r = search.basis.extend(w.view())?;
        // Unmixed, each vector's product has errors in proportion to its own value, not the largest.
        search.basis.combine(block.start, qr(&r)?.q.view())?;
    }
}
