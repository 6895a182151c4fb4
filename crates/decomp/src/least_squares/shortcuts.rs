//! Quicker routes to P than an SVD. Each shows by its own result whether it may be used.
//!
//! - If AᵀA + λ = L·Lᵀ, then P = L⁻ᵀ, for half the flops of QR and all in matrix products. Its errors
//!   are κ² times ε, which refinement removes while that is well below 1.
//! - If A = Q·R, then P = R⁻¹, whose errors are only κ times ε.
//! - If the rank is far from full, pivoting leaves only a few rows of R for the SVD.

use core_mat::buffer::Buffer;
use core_mat::kernels::{mirror_lower, multiply_add_lower, multiply_lower_triangular, norm, scale};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, scratch, threads};

use super::gradient::Summation;
use super::refine::Root;
use super::system::System;
use crate::auto::svd::choose;
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, copy, matrix, vector};
use crate::door::output::Factors;
use crate::factor::cholesky::cholesky;
use crate::factor::products::norm_from_below;
use crate::factor::qr::pivoted;
use crate::factor::qr::tall::{cached_rows, part_height};
use crate::factor::triangular::invert_lower;
use crate::tuning;

/// A triangular P, for a matrix of full rank.
pub(super) struct Inverse<T: Real> {
    /// Pᵀ.
    pub lower: Mat<T>,
    rate: T,
    summation: Summation,
}

impl<T: Real> Inverse<T> {
    pub fn root(&self) -> Root<'_, T> {
        Root {
            p: self.lower.t(),
            rate: self.rate,
            summation: self.summation,
        }
    }
}

/// Pᵀ = L⁻¹, if it is accurate enough and shows that the rank is full.
pub(super) fn by_cholesky<T: Real>(system: &System<'_, T>) -> Result<Option<Inverse<T>>> {
    let ((m, n), mut gram) = (system.shape(), phase("gram", || gram_of(system))?);

    // With columns of length 1, ‖AᵀA‖₁ bounds σ₁², and the sum of the squares in P bounds 1/σₙ².
    let (mut lengths, mut reciprocals) = (vector(n)?, vector(n)?);
    (0..n).for_each(|j| lengths[j] = gram[(j, j)].sqrt());
    (0..n).for_each(|j| reciprocals[j] = T::ONE / lengths[j]);
    let column_sum = |j: usize| {
        let terms = gram.col(j).iter().zip(&reciprocals);
        terms
            .map(|(x, &reciprocal)| x.abs() * reciprocal)
            .sum::<T>()
            / lengths[j]
    };
    let largest = (0..n).map(column_sum).fold(T::ONE, Real::max);
    if phase("cholesky", || cholesky(gram.view_mut())).is_err() {
        return Ok(None);
    }
    phase("cholesky", || invert_lower(gram.view_mut()));
    (0..n).for_each(|j| scale(gram.col_mut(j), lengths[j]));
    let bound = gram.norm_frobenius();
    let condition_squared = largest * bound * bound;
    // Each product is a sum of sums, and either can gather an error for each of its terms.
    let growth = T::from_usize(256 + m / 4096);
    let limit = (growth * T::EPSILON).max(system.cutoff * system.cutoff);
    let serves = condition_squared * limit < T::ONE;
    if !serves {
        return Ok(None);
    }
    let stretch = norm_from_below(gram.view())?;
    (0..n).for_each(|j| scale(gram.col_mut(j), reciprocals[j]));
    let summation = match condition_squared * T::EPSILON * T::from_usize(1 << 17) < T::from_usize(n)
    {
        true => Summation::Offset,
        false => Summation::Exact,
    };
    Ok(Some(Inverse {
        lower: gram,
        rate: T::from_usize(4) * T::EPSILON * largest * stretch * stretch,
        summation,
    }))
}

/// AᵀA + λ.
fn gram_of<T: Real>(system: &System<'_, T>) -> Result<Mat<T>> {
    let (m, n) = system.shape();
    let height = cached_rows::<T>(n).max(tuning::get().gram_rows).min(m);
    let (mut gram, part) = (matrix(n, n)?, part_height::<T>(m, n));
    let work = threads::work([m, n, n / 2 + threads::PASS]);
    let summed = threads::sum_of_parts(gram.view_mut(), m.div_ceil(part), work, &|k, mut sum| {
        let rows = k * part..m.min((k + 1) * part);
        let mut memory = Buffer::try_for_matrix(height, n)?;
        for top in rows.clone().step_by(height) {
            let mut block = memory.matrix(height.min(rows.end - top), n);
            system.rows(top, block.reborrow());
            multiply_add_lower(sum.reborrow(), T::ONE, block.view().t(), block.view());
        }
        Some(())
    });
    summed.ok_or(Error::OutOfMemory)?;
    (0..n).for_each(|j| gram[(j, j)] += system.penalty(j));
    mirror_lower(gram.view_mut());
    Ok(gram)
}

/// Pᵀ = R⁻ᵀ, if it is accurate enough and shows that the rank is full.
pub(super) fn by_inverse<T: Real>(
    system: &System<'_, T>,
    r: MatRef<'_, T>,
) -> Result<Option<Inverse<T>>> {
    // Sums of many like terms gather an error for each, and R must be far from singular beside that.
    let (m, n) = system.shape();
    let limit = (T::TWO * system.cutoff_past_gap).max(T::from_usize(16 + m / 8) * T::EPSILON);
    let (mut balanced, mut lengths) = (copy(r)?, vector(n)?);
    for j in 0..n {
        lengths[j] = norm(r.col(j));
        if r[(j, j)].abs() <= limit * lengths[j] {
            return Ok(None);
        }
        scale(balanced.col_mut(j), T::ONE / lengths[j]);
    }
    let mut inverse = copy(balanced.t())?;
    invert_lower(inverse.view_mut());
    let bound = inverse.norm_frobenius();
    let largest = T::from_f64(1.25) * norm_from_below(balanced.view())?;
    let condition = largest * bound.min(T::TWO * norm_from_below(inverse.view())?);
    // Inverting by blocks can lose up to κ²·ε, though it seldom does. If that matters, it is checked.
    let is_safe = T::from_usize(256) * T::EPSILON * condition * condition < T::ONE;
    let serves =
        condition * limit < T::ONE && (is_safe || is_inverse(inverse.view(), balanced.t())?);
    (0..n).for_each(|j| scale(inverse.col_mut(j), T::ONE / lengths[j]));
    let Root {
        rate, summation, ..
    } = Root::of_svd(inverse.t(), condition, m);
    Ok(serves.then_some(Inverse {
        lower: inverse,
        rate,
        summation,
    }))
}

/// Whether the product of two lower triangular matrices is near the identity.
fn is_inverse<T: Real>(inverse: MatRef<'_, T>, l: MatRef<'_, T>) -> Result<bool> {
    let mut error = matrix(l.nrows(), l.ncols())?;
    multiply_lower_triangular(error.view_mut(), inverse, l);
    (0..l.ncols()).for_each(|j| error[(j, j)] -= T::ONE);
    Ok(error.norm_frobenius() * T::from_usize(64) < T::ONE)
}

/// The singular values and right vectors of a matrix with columns of length 1, or at least all
/// those above the `cutoff`. The first value that is left out is replaced by a bound on it.
pub(super) fn leading_svd<T: Real>(
    a: MatRef<'_, T>,
    cutoff: T,
    s: &mut [T],
    v: MatMut<'_, T>,
) -> Result {
    let svd = |a: MatRef<'_, T>, s: &mut [T], v: MatMut<'_, T>| {
        choose::auto(a, s, Factors::right(v)).map(drop)
    };
    // A square matrix is an R, whose diagonal hints at its rank.
    let (m, n) = a.shape();
    let is_small = |&j: &usize| a[(j, j)].abs() < T::EPSILON.sqrt();
    if m != n || 3 * (0..n).filter(is_small).count() < n {
        return svd(a, s, v);
    }
    let negligible = cutoff * norm_from_below(a)? / T::TWO;
    let (mut a, mut tau, mut r) = (copy(a)?, vector(n)?, matrix(n, n)?);
    let mut memory = buffer(scratch::total(&[pivoted::scratch_len(n)]))?;
    let (mut rows, mut rest) = (0, T::MAX);
    let step = |pivot, mut a: MatMut<'_, T>, lengths: &mut [T]| {
        if rest <= negligible {
            return (T::ZERO, T::ZERO);
        }
        let reflector = pivoted::step(pivot, a.reborrow(), lengths);
        (rows, rest) = (rows + 1, norm(lengths));
        // That bounds the largest value of what is left, but for rounding errors it is far too high.
        if rest > negligible && MatRef::from(&*lengths).norm_max() <= negligible {
            rest = norm_from_below(a.view().block(rows.., 1..)).unwrap_or(rest);
        }
        reflector
    };
    let order = phase("pivot", || {
        pivoted::factor(
            a.view_mut(),
            &mut tau,
            r.view_mut(),
            &mut memory.scratch(),
            step,
        )
    });
    let (mut v, (found, left_out)) = (v.into_block(.., ..rows), s.split_at_mut(rows));
    svd(r.rows(..rows), found, v.reborrow())?;
    order.apply_column_order(v);
    left_out.fill(T::ZERO);
    left_out.iter_mut().take(1).for_each(|bound| *bound = rest);
    Ok(())
}
