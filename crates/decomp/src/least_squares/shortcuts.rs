//! Quicker routes to P than an SVD. Each shows by its own result whether it may be used.
//!
//! - If AᴴA + λ = L·Lᴴ, then P = L⁻ᴴ, for half the flops of QR and all in matrix products. Its errors
//!   are κ² times ε, which refinement removes while that is well below 1.
//! - If A = Q·R, then P = R⁻¹, whose errors are only κ times ε.
//!   Neither inverse is formed: P is applied by substitution.
//! - If the rank is far from full, pivoting leaves only a few rows of R for the SVD.
//!
//! The benchmark's `least-squares` suite pays for it.

use core_mat::kernels::{add_scaled, dot, norm, scale};
use core_mat::profile::phase;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, scratch};

use super::gradient::Summation;
use super::refine::{Form, Root, rate_of_orthogonal};
use super::system::System;
use crate::auto::svd::choose;
use crate::door::error::Result;
use crate::door::memory::{buffer, copy, listed, matrix, vector};
use crate::door::output::Factors;
use crate::factor::cholesky::{self, shifted::has_margin};
use crate::factor::products::norm_from_below;
use crate::factor::qr::pivoted;
use crate::factor::triangular::Triangular;

/// A triangular P, for a matrix of full rank.
pub(super) struct Inverse<T: Scalar> {
    /// The L for which P = L⁻ᴴ.
    lower: Mat<T>,
    /// About κ² with columns of length 1, or more.
    pub squared_condition: T::Real,
    reach: T::Real,
    rate: T::Real,
    summation: Summation,
}

impl<T: Scalar> Inverse<T> {
    /// L.
    pub fn factor(&self) -> Triangular<'_, T> {
        Triangular::lower(self.lower.view())
    }

    pub fn root(&self) -> Root<'_, T> {
        Root {
            p: Form::Inverse(self.factor().adjoint()),
            reach: self.reach,
            rate: self.rate,
            summation: self.summation,
        }
    }
}

/// P = L⁻ᴴ, from the lower triangle of AᴴA + λ, if it is accurate enough, the rank is full, and no
/// singular value is under 1 once column j is divided by `least(j)`.
pub(super) fn by_cholesky<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    mut gram: Mat<T>,
    least: &dyn Fn(usize) -> R,
) -> Result<Option<Inverse<T>>> {
    let (m, n) = system.shape();

    // With columns of length 1, ‖AᴴA‖₁ bounds σ₁².
    let lengths = listed((0..n).map(|j| gram[(j, j)].re().sqrt()))?;
    let largest = balanced_norm_1(gram.view(), &lengths)?;
    // Each product is a sum of sums, and either can gather an error for each of its terms.
    let growth = R::from_usize(256 + m / 4096);
    let limit = largest * (growth * R::EPSILON).max(system.cutoff * system.cutoff);
    let margin = |j: usize| (limit * lengths[j] * lengths[j]).max(least(j) * least(j));
    if !phase("cholesky", || has_margin(gram.view(), &margin))?
        || phase("cholesky", || cholesky::factor(gram.view_mut())).is_err()
    {
        return Ok(None);
    }
    let Stretch {
        most,
        typical,
        reach,
    } = Stretch::of(gram.view(), &lengths)?;
    let summation = match largest * typical * typical * R::EPSILON * R::from_usize(1 << 17) < R::ONE
    {
        true => Summation::Offset,
        false => Summation::Exact,
    };
    let rate = R::from_usize(4) * R::EPSILON * largest * most * most;
    Ok(Some(Inverse {
        lower: gram,
        squared_condition: largest * most * most,
        reach,
        rate,
        summation,
    }))
}

/// The 1-norm of the symmetric matrix with this lower triangle, once row and column j are divided by
/// length j. It is at least 1.
fn balanced_norm_1<T: Scalar<Real = R>, R: Real>(a: MatRef<'_, T>, lengths: &[R]) -> Result<R> {
    let (n, reciprocals) = (
        a.ncols(),
        listed(lengths.iter().map(|&length| R::ONE / length))?,
    );
    let (mut sums, mut magnitudes) = (vector::<R>(n)?, vector::<R>(n)?);
    for j in 0..n {
        let below = &mut magnitudes[j + 1..];
        below
            .iter_mut()
            .zip(&a.col(j)[j + 1..])
            .for_each(|(to, x)| *to = x.abs());
        sums[j] += dot(below, &reciprocals[j + 1..]);
        add_scaled(&mut sums[j + 1..], reciprocals[j], below);
    }
    Ok((0..n)
        .map(|j| R::ONE + sums[j] * reciprocals[j])
        .fold(R::ONE, Real::max))
}

/// How much L⁻¹ lengthens vectors, once the columns of A have length 1.
struct Stretch<R> {
    /// 1/σₙ, from below. It is seldom 20% short.
    most: R,
    /// About the root mean square of the 1/σᵢ.
    typical: R,
    /// About the largest entry of L⁻¹ as it stands, or more.
    reach: R,
}

impl<R: Real> Stretch<R> {
    /// A few steps of the power method, from numbers with no pattern that the columns could share.
    fn of<T: Scalar<Real = R>>(l: MatRef<'_, T>, lengths: &[R]) -> Result<Self> {
        let (n, l) = (lengths.len(), Triangular::lower(l));
        let mut state = 1_u64;
        let mut x = listed((0..n).map(|_| {
            state = (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((state >> 32) as i32 as f64).converted::<T>()
        }))?;
        let (mut growth, mut length) = ([R::ZERO; 6], norm(&x));
        let balance = |x: &mut [T]| {
            x.iter_mut()
                .zip(lengths)
                .for_each(|(x, &length)| *x = x.times(length))
        };
        for (step, growth) in growth.iter_mut().enumerate() {
            scale(T::parts_mut(&mut x), R::ONE / length);
            if step % 2 == 0 {
                balance(&mut x);
                l.solve(MatMut::from_col_major(&mut x, n, 1));
            } else {
                l.adjoint().solve(MatMut::from_col_major(&mut x, n, 1));
                balance(&mut x);
            }
            length = norm(&x);
            *growth = length;
        }
        let most = (0..n)
            .map(|j| lengths[j] / l.entries[(j, j)].abs())
            .fold(length, Real::max);
        Ok(Self {
            most,
            typical: growth[0].max(most / R::from_usize(n).sqrt()),
            reach: most / lengths.iter().copied().fold(R::MAX, Real::min),
        })
    }
}

/// P = R⁻¹, if it is accurate enough and shows that the rank is full.
pub(super) fn by_inverse<T: Scalar<Real = R>, R: Real>(
    system: &System<'_, T>,
    r: MatRef<'_, T>,
) -> Result<Option<Inverse<T>>> {
    // Sums of many like terms gather an error for each, and R must be far from singular beside that.
    let (m, n) = system.shape();
    let limit = (R::TWO * system.cutoff_past_gap).max(R::from_usize(16 + m / 8) * R::EPSILON);
    let (mut lower, mut lengths) = (copy(r)?, vector(n)?);
    for j in 0..n {
        lengths[j] = norm(r.col(j));
        if r[(j, j)].abs() <= limit * lengths[j] {
            return Ok(None);
        }
        scale(T::parts_mut(lower.col_mut(j)), R::ONE / lengths[j]);
    }
    let largest = R::from_f64(1.25) * norm_from_below(lower.view())?;
    lower.view_mut().copy_from(r.adjoint());
    let Stretch { most, reach, .. } = Stretch::of(lower.view(), &lengths)?;
    let condition = largest * R::from_f64(1.5) * most;
    let (rate, summation) = (rate_of_orthogonal(condition, m), Summation::Exact);
    Ok((condition * limit < R::ONE).then_some(Inverse {
        lower,
        squared_condition: condition * condition,
        reach,
        rate,
        summation,
    }))
}

/// The singular values and right vectors of a matrix with columns of length 1, or at least all
/// those above the `cutoff`. The first value that is left out is replaced by a bound on it.
pub(super) fn leading_svd<T: Scalar<Real = R>, R: Real>(
    a: MatRef<'_, T>,
    cutoff: R,
    s: &mut [R],
    v: MatMut<'_, T>,
) -> Result {
    let svd = |a: MatRef<'_, T>, s: &mut [R], v: MatMut<'_, T>| {
        choose::auto(a, s, Factors::right(v)).map(drop)
    };
    // A square matrix is an R, whose diagonal hints at its rank.
    let (m, n) = a.shape();
    let is_small = |&j: &usize| a[(j, j)].abs() < R::EPSILON.sqrt();
    if m != n || 3 * (0..n).filter(is_small).count() < n {
        return svd(a, s, v);
    }
    let negligible = cutoff * norm_from_below(a)? / R::TWO;
    let (mut a, mut tau, mut r) = (copy(a)?, vector(n)?, matrix(n, n)?);
    let mut memory = buffer(scratch::total(&[pivoted::scratch_len(n)]))?;
    let (mut rows, mut rest) = (0, R::MAX);
    let step = |pivot, mut a: MatMut<'_, T>, lengths: &mut [R]| {
        if rest <= negligible {
            return (R::ZERO, T::ZERO);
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
    left_out.fill(R::ZERO);
    left_out.iter_mut().take(1).for_each(|bound| *bound = rest);
    Ok(())
}
