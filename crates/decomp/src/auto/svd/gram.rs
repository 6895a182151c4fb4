//! The SVD of a tall, well-conditioned matrix from its Gram matrix.
//!
//! AᵀA = V·Σ²·Vᵀ takes half the flops of QR, all in one matrix product that reads A once where it
//! lies, and then U = A·V·Σ⁻¹. But squaring makes rounding errors κ² times as harmful, where
//! κ = σ₁/σₙ. So the result is used only if it shows κ² to be small, and cheap tests give up early
//! on most matrices for which it will not be.
//!
//! The benchmark's `tall` suite pays for it.

use core_mat::kernels::{self, Measure, measure_columns, multiply};
use core_mat::profile::phase;
use core_mat::{MatRef, Real, Scalar};

use crate::auto::eigen::{choose, options::SymmetricEigen};
use crate::door::error::Result;
use crate::door::input::Triangle;
use crate::door::memory::{matrix, vector};
use crate::door::output::Factors;
use crate::factor::products::{self, MOST_CONDITION, is_conditioned};

/// Computes the SVD of `a` if this route is accurate for it, and says whether it did.
pub(super) fn try_svd<T: Scalar>(
    a: MatRef<'_, T>,
    s: &mut [T::Real],
    Factors { u, v }: Factors<'_, T>,
) -> Result<bool> {
    let n = a.ncols();
    if phase("gram", || has_unequal_columns(a))? {
        return Ok(false);
    }
    // No set of columns is worse conditioned than all of them, so a few can rule the route out. A few rows
    // are no proof, and are judged leniently. If they mislead, only time is lost.
    let trials = [
        (a.nrows() >= 24 * n.max(64)).then(|| (a.rows(..(n + n / 4).max(80)), 1 << 16)),
        (n >= 64).then(|| (a.cols(..n / 6), MOST_CONDITION)),
        (a.nrows() >= 512 * n).then(|| (a.rows(..a.nrows() / 16), MOST_CONDITION)),
        Some((a, MOST_CONDITION)),
    ];
    let mut gram = matrix(0, 0)?;
    for (part, most) in trials.into_iter().flatten() {
        gram = phase("gram", || products::gram(part))?;
        if !phase("gram", || is_conditioned(&mut gram, most))? {
            return Ok(false);
        }
    }

    let options = SymmetricEigen::options().triangle(Triangle::Lower);
    let (values, vectors) = if u.is_some() || v.is_some() {
        let found = options.compute_by(gram.view(), choose::auto)?;
        (found.values, Some(found.vectors))
    } else {
        (options.values_by(gram.view(), choose::auto)?.values, None)
    };
    if values[n - 1] * T::Real::from_usize(MOST_CONDITION) < values[0] {
        return Ok(false);
    }
    s.iter_mut()
        .zip(values)
        .for_each(|(s, value)| *s = value.sqrt());
    if let Some(mut vectors) = vectors {
        v.into_iter().for_each(|mut v| v.copy_from(vectors.view()));
        // Entries this small add nothing to U. Their products would be subnormal, which is slow, and
        // would round differently for A and for 2·A.
        let entries = T::parts_mut(vectors.as_mut_slice()).iter_mut();
        (entries.filter(|x| x.abs() < T::Real::EPSILON * T::Real::EPSILON))
            .for_each(|x| *x = T::Real::ZERO);
        (0..n).for_each(|j| kernels::scale(T::parts_mut(vectors.col_mut(j)), T::Real::ONE / s[j]));
        u.into_iter()
            .for_each(|u| phase("expand", || multiply(u, a, vectors.view())));
    }
    Ok(true)
}

/// Whether, to judge by the first rows, the lengths of the columns alone make κ too large.
fn has_unequal_columns<T: Scalar>(a: MatRef<'_, T>) -> Result<bool> {
    let (rows, mut squares) = ((a.nrows() / 32).max(32).min(a.nrows()), vector(a.ncols())?);
    measure_columns(&mut squares, Measure::Squares(T::Real::ONE), a.rows(..rows));
    // A sparse column may have nothing in those rows.
    let least = squares
        .iter()
        .copied()
        .filter(|&x| x > T::Real::ZERO)
        .fold(T::Real::MAX, Real::min);
    Ok(MatRef::from(&squares).norm_max() / T::Real::from_usize(4 * MOST_CONDITION) > least)
}
