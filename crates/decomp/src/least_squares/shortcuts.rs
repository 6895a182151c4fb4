//! Quicker routes to P than an SVD. Each shows by its own result whether it may be used.
//!
//! - If AᵀA + λ = L·Lᵀ, then P = L⁻ᵀ, for half the flops of QR and all in matrix products. Its errors
//!   are κ² times ε, which refinement removes while that is well below 1.
//! - If A = Q·R, then P = R⁻¹, whose errors are only κ times ε.
//!   Neither inverse is formed: P is applied by substitution.
//! - If the rank is far from full, pivoting leaves only a few rows of R for the SVD.

use core_mat::kernels::{add_scaled, dot, norm, scale};
use core_mat::profile::phase;
use core_mat::{ColumnMap, Entries, MappedMat, Mat, MatMut, MatRef, Real, scratch};

use super::gradient::Summation;
use super::refine::{Form, Root, rate_of_orthogonal};
use super::system::System;
use crate::auto::svd::choose;
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, copy, listed, matrix, vector};
use crate::door::output::Factors;
use crate::factor::cholesky::{self, shifted::has_margin};
use crate::factor::products::norm_from_below;
use crate::factor::qr::pivoted;
use crate::factor::triangular::Triangular;

/// A triangular P, for a matrix of full rank.
pub(super) struct Inverse<T: Real> {
    /// The L for which P = L⁻ᵀ.
    lower: Mat<T>,
    reach: T,
    rate: T,
    summation: Summation,
}

impl<T: Real> Inverse<T> {
    pub fn root(&self) -> Root<'_, T> {
        Root {
            p: Form::Inverse(Triangular::upper(self.lower.t())),
            reach: self.reach,
            rate: self.rate,
            summation: self.summation,
        }
    }
}

/// P = L⁻ᵀ, if it is accurate enough and the rank is full.
pub(super) fn by_cholesky<T: Real>(system: &System<'_, T>) -> Result<Option<Inverse<T>>> {
    by_cholesky_above(system, &|_| T::ZERO)
}

/// The same, if also no singular value is under 1 once column j is divided by `least(j)`.
pub(super) fn by_cholesky_above<T: Real>(
    system: &System<'_, T>,
    least: &dyn Fn(usize) -> T,
) -> Result<Option<Inverse<T>>> {
    let ((m, n), mut gram) = (system.shape(), phase("gram", || gram_of(system))?);

    // With columns of length 1, ‖AᵀA‖₁ bounds σ₁².
    let lengths = listed((0..n).map(|j| gram[(j, j)].sqrt()))?;
    let largest = balanced_norm_1(gram.view(), &lengths)?;
    // Each product is a sum of sums, and either can gather an error for each of its terms.
    let growth = T::from_usize(256 + m / 4096);
    let limit = largest * (growth * T::EPSILON).max(system.cutoff * system.cutoff);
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
    let summation = match largest * typical * typical * T::EPSILON * T::from_usize(1 << 17) < T::ONE
    {
        true => Summation::Offset,
        false => Summation::Exact,
    };
    let rate = T::from_usize(4) * T::EPSILON * largest * most * most;
    Ok(Some(Inverse {
        lower: gram,
        reach,
        rate,
        summation,
    }))
}

/// The lower triangle of AᵀA + λ.
fn gram_of<T: Real>(system: &System<'_, T>) -> Result<Mat<T>> {
    let n = system.shape().1;
    let mut map = ColumnMap::try_identity(n).ok_or(Error::OutOfMemory)?;
    map.before.copy_from_slice(system.factors);
    let (mut totals, mut gram) = (matrix(n, n + 1)?, matrix(n, n)?);
    let summed = MappedMat::new(Entries::Dense(system.a), &map).try_add_gram(totals.view_mut());
    summed.ok_or(Error::OutOfMemory)?;
    for j in 0..n {
        let pairs = gram.col_mut(j)[j..].iter_mut().zip(&totals.col(j)[j..]);
        pairs.for_each(|(x, &total)| *x = T::from_f64(total));
        gram[(j, j)] += system.penalty(j);
    }
    Ok(gram)
}

/// The 1-norm of the symmetric matrix with this lower triangle, once row and column j are divided by
/// length j. It is at least 1.
fn balanced_norm_1<T: Real>(a: MatRef<'_, T>, lengths: &[T]) -> Result<T> {
    let (n, reciprocals) = (
        a.ncols(),
        listed(lengths.iter().map(|&length| T::ONE / length))?,
    );
    let (mut sums, mut magnitudes) = (vector::<T>(n)?, vector::<T>(n)?);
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
        .map(|j| T::ONE + sums[j] * reciprocals[j])
        .fold(T::ONE, Real::max))
}

/// How much L⁻¹ lengthens vectors, once the columns of A have length 1.
struct Stretch<T> {
    /// 1/σₙ, from below. It is seldom 20% short.
    most: T,
    /// About the root mean square of the 1/σᵢ.
    typical: T,
    /// About the largest entry of L⁻¹ as it stands, or more.
    reach: T,
}

impl<T: Real> Stretch<T> {
    /// A few steps of the power method, from numbers with no pattern that the columns could share.
    fn of(l: MatRef<'_, T>, lengths: &[T]) -> Result<Self> {
        let (n, l) = (lengths.len(), Triangular::lower(l));
        let mut state = 1_u64;
        let mut x = listed((0..n).map(|_| {
            state = (state ^ state >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            T::from_f64((state >> 32) as i32 as f64)
        }))?;
        let (mut growth, mut length) = ([T::ZERO; 6], norm(&x));
        let balance = |x: &mut [T]| {
            x.iter_mut()
                .zip(lengths)
                .for_each(|(x, &length)| *x *= length)
        };
        for (step, growth) in growth.iter_mut().enumerate() {
            scale(&mut x, T::ONE / length);
            if step % 2 == 0 {
                balance(&mut x);
                l.solve(MatMut::from_col_major(&mut x, n, 1));
            } else {
                l.t().solve(MatMut::from_col_major(&mut x, n, 1));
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
            typical: growth[0].max(most / T::from_usize(n).sqrt()),
            reach: most / lengths.iter().copied().fold(T::MAX, Real::min),
        })
    }
}

/// P = R⁻¹, if it is accurate enough and shows that the rank is full.
pub(super) fn by_inverse<T: Real>(
    system: &System<'_, T>,
    r: MatRef<'_, T>,
) -> Result<Option<Inverse<T>>> {
    // Sums of many like terms gather an error for each, and R must be far from singular beside that.
    let (m, n) = system.shape();
    let limit = (T::TWO * system.cutoff_past_gap).max(T::from_usize(16 + m / 8) * T::EPSILON);
    let (mut lower, mut lengths) = (copy(r)?, vector(n)?);
    for j in 0..n {
        lengths[j] = norm(r.col(j));
        if r[(j, j)].abs() <= limit * lengths[j] {
            return Ok(None);
        }
        scale(lower.col_mut(j), T::ONE / lengths[j]);
    }
    let largest = T::from_f64(1.25) * norm_from_below(lower.view())?;
    lower.view_mut().copy_from(r.t());
    let Stretch { most, reach, .. } = Stretch::of(lower.view(), &lengths)?;
    let condition = largest * T::from_f64(1.5) * most;
    let (rate, summation) = (rate_of_orthogonal(condition, m), Summation::Exact);
    Ok((condition * limit < T::ONE).then_some(Inverse {
        lower,
        reach,
        rate,
        summation,
    }))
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
