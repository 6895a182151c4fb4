//! The SVD of a tall, well-conditioned matrix from its Gram matrix.
//!
//! AᵀA = V·Σ²·Vᵀ takes half the flops of QR, all in one matrix product that reads A once where it
//! lies, and then U = A·V·Σ⁻¹. But squaring makes rounding errors κ² times as harmful, where
//! κ = σ₁/σₙ. So the result is used only if it shows κ² to be small, and cheap tests give up early
//! on most matrices for which it will not be.

use core_mat::kernels::{self, Measure, measure_columns, mirror_lower, multiply};
use core_mat::profile::phase;
use core_mat::{Mat, MatRef, Real};

use crate::auto::eigen::{choose, options::SymmetricEigen};
use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::memory::vector;
use crate::door::output::Factors;
use crate::factor::cholesky::eigenvalues_exceed;
use crate::factor::products::{self, norm_from_below};

/// The largest κ² that is accepted. U then loses at most five bits of orthogonality, which is
/// about what a product of Householder reflectors loses.
const MOST_CONDITION: usize = 32;

/// Computes the SVD of `a` if this route is accurate for it, and says whether it did.
pub(super) fn try_svd<T: Real>(
    a: MatRef<'_, T>,
    s: &mut [T],
    Factors { u, v }: Factors<'_, T>,
) -> Result<bool> {
    let n = a.ncols();
    if phase("gram", || has_unequal_columns(a))? {
        return Ok(false);
    }
    // No set of columns is worse conditioned than all of them, so a few can rule the route out.
    // A few rows are no proof, but if they mislead, only time is lost.
    let trial = if n >= 64 {
        Some(a.cols(..n / 6))
    } else {
        (a.nrows() >= 512 * n).then(|| a.rows(..a.nrows() / 16))
    };
    let mut gram = None;
    for part in trial.into_iter().chain([a]) {
        gram = phase("gram", || promising_gram(part))?;
        if gram.is_none() {
            break;
        }
    }
    let Some(gram) = gram else { return Ok(false) };

    let options = SymmetricEigen::options().triangle(Triangle::Lower);
    let (values, vectors) = if u.is_some() || v.is_some() {
        let found = options.compute_by(gram.view(), choose::auto)?;
        (found.values, Some(found.vectors))
    } else {
        (options.values_by(gram.view(), choose::auto)?.values, None)
    };
    if values[n - 1] * T::from_usize(MOST_CONDITION) < values[0] {
        return Ok(false);
    }
    s.iter_mut()
        .zip(values)
        .for_each(|(s, value)| *s = value.sqrt());
    if let Some(mut vectors) = vectors {
        v.into_iter().for_each(|mut v| v.copy_from(vectors.view()));
        // Entries this small add nothing to U. Their products would be subnormal, which is slow, and
        // would round differently for A and for 2·A.
        let entries = vectors.as_mut_slice().iter_mut();
        (entries.filter(|x| x.abs() < T::EPSILON * T::EPSILON)).for_each(|x| *x = T::ZERO);
        (0..n).for_each(|j| kernels::scale(vectors.col_mut(j), T::ONE / s[j]));
        u.into_iter()
            .for_each(|u| phase("expand", || multiply(u, a, vectors.view())));
    }
    Ok(true)
}

/// Whether, to judge by the first rows, the lengths of the columns alone make κ too large.
fn has_unequal_columns<T: Real>(a: MatRef<'_, T>) -> Result<bool> {
    let (rows, mut squares) = ((a.nrows() / 32).max(32).min(a.nrows()), vector(a.ncols())?);
    measure_columns(&mut squares, Measure::Squares(T::ONE), a.rows(..rows));
    // A sparse column may have nothing in those rows.
    let least = squares
        .iter()
        .copied()
        .filter(|&x| x > T::ZERO)
        .fold(T::MAX, Real::min);
    Ok(MatRef::from(&squares).norm_max() / T::from_usize(4 * MOST_CONDITION) > least)
}

/// AᵀA, unless it is out of range or clearly ill conditioned.
fn promising_gram<T: Real>(a: MatRef<'_, T>) -> Result<Option<Mat<T>>> {
    let (n, mut gram) = (a.ncols(), products::gram(a)?);
    // NaN and infinity fail this too, and are then found by the general route.
    let safe = T::TINY.sqrt()..T::MAX * T::EPSILON * T::EPSILON;
    if !(0..n).all(|j| safe.contains(&gram[(j, j)])) {
        return Ok(None);
    }
    mirror_lower(gram.view_mut());
    let least = norm_from_below(gram.view())? / T::from_usize(MOST_CONDITION);
    Ok(eigenvalues_exceed(gram.view(), least)?.then_some(gram))
}
