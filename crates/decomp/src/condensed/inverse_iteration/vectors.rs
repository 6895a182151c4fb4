//! The vector of a known eigenvalue λ, from a *twisted* factorization (Fernando; Parlett and Dhillon).
//!
//! Eliminate M − λ·I from the top down and from the bottom up, and let the two meet at row r:
//!
//! ```text
//! × × · · ·      × × · · ·
//! × × × · ·      · × × · ·
//! · × × × ·  →   · · γ · ·
//! · · × × ×      · · × × ·
//! · · · × ×      · · · × ×
//! ```
//!
//! Set vᵣ = 1. Each other row then gives its entry as a multiple of its neighbour's, and only row r
//! is left unsatisfied, by γ. So take the r with the smallest |γ|, which is where v is largest. The
//! pivots are found in a form that never adds an entry of B to another:
//!
//! ```text
//! down:  pivot qᵢ + sᵢ,       sᵢ₊₁ = eᵢ·sᵢ/pivot − λ,   s₀ = −λ
//! up:    pivot eᵢ₋₁ + pᵢ,     tᵢ₋₁ = pᵢ/pivot,          pᵢ = qᵢ·tᵢ − λ,   tₙ₋₁ = 1
//!        γᵣ = sᵣ + qᵣ·tᵣ
//! ```
//!
//! B·v would cancel if σ is small. But its entries are also −sᵢ·vᵢ/dᵢ above row r, and dᵢ·tᵢ·vᵢ from
//! there down, which gives the left vector by products alone.

use core::ops::Range;

use core_mat::kernels::vector::{add_scaled_in, dot_in};
use core_mat::simd::{self, Lanes, MAX_LANES, lanes_below};
use core_mat::{MatMut, MatRef, Real, dispatch, threads};

use super::{Factored, Values};
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, matrix_buffer};
use crate::door::output::Factors;

/// Values are *neighbours* if their relative gap is under this many times 1/n, and under 1/16. The
/// vectors of any others are orthogonal to a few √n·ε as they stand.
const NEAR: usize = 4;

/// The most neighbours that may come before any value, and before the median one.
const MOST_NEIGHBOURS: (usize, usize) = (32, 8);

/// Whether values `i` and `j` are neighbours, in a matrix of order `n`. Where values are sparse their
/// vectors are short, and rounding errors do not average out, so the next few count as well.
#[inline(always)]
fn are_near<T: Real>(values: &[T], i: usize, j: usize, n: usize) -> bool {
    let parts = if j - i <= 3 {
        16 * NEAR
    } else {
        n.max(16 * NEAR)
    };
    (values[i] - values[j]) * T::from_usize(parts) < T::from_usize(NEAR) * values[i]
}

/// Declines these values of a matrix of order `n` if they have too many neighbours.
fn check_crowding<T: Real>(values: &[T], n: usize) -> Result {
    let (count, (most, usual)) = (values.len(), MOST_NEIGHBOURS);
    let with = |apart: usize| {
        (apart..count)
            .filter(|&j| are_near(values, j - apart, j, n))
            .count()
    };
    match with(most) > 0 || 2 * with(usual) > n {
        true => Err(Error::NoConvergence),
        false => Ok(()),
    }
}

/// Writes the vectors of the values at these `places` into the factors.
pub(super) fn find<T: Real>(
    m: Factored<'_, T>,
    values: Values<'_, T>,
    places: Range<usize>,
    factors: Factors<'_, T>,
) -> Result {
    let (n, count) = (m.q.len(), places.len());
    check_crowding(&values.high[places.clone()], n)?;
    // The left vectors are corrected in step with the right ones, so those are always needed.
    let mut spare = matrix_buffer(n, if factors.v.is_some() { 0 } else { count })?;
    let mut v = factors
        .v
        .map_or_else(|| spare.matrix(n, count), |v| v.into_block(.., ..count));
    let mut u = factors.u.map(|u| u.into_block(.., ..count));

    let (width, work) = (2 * simd::lanes::<T>(), threads::work([n, count, 60]));
    for_strips(
        work,
        (&mut u, &mut v),
        (0, 2 * MAX_LANES),
        &|first, mut u, v| {
            let mut memory = buffer(4 * n * width)?;
            for (j, mut v) in v.col_strips(width) {
                let (cols, has_left, first) = (v.ncols(), u.is_some(), places.start + first + j);
                {
                    let (memory, last) = (&mut *memory, first + cols - 1);
                    dispatch!(twist(m: Factored<'a, T>, values: Values<'a, T>, first: usize, last: usize, has_left: bool, memory: &'a mut [T]) -> Result)?;
                }
                let found =
                    |at: usize| MatRef::from_strides(&memory[at * width..], n, cols, 4 * width, 1);
                v.copy_from(found(RIGHT));
                u.iter_mut()
                    .for_each(|u| u.block_mut(.., j..j + cols).copy_from(found(LEFT)));
            }
            Ok(())
        },
    )?;

    // Strips are mended on their own, and then again across the borders between them.
    let border = MOST_NEIGHBOURS.0;
    for skipped in [0, border]
        .into_iter()
        .filter(|&skipped| skipped == 0 || count > 2 * border)
    {
        for_strips(
            work,
            (&mut u, &mut v),
            (skipped, 2 * border),
            &|first, u, v| {
                let values = &values.high[places.start + first..];
                dispatch!(orthogonalize(values: &'a [T], skipped: usize, u: Option<MatMut<'a, T>>, v: MatMut<'a, T>) -> Result)
            },
        )?;
    }
    Ok(())
}

/// Work on some columns of U and V, given the index of the first.
type Task<'a, T> = &'a (dyn Fn(usize, Option<MatMut<'_, T>>, MatMut<'_, T>) -> Result + Sync);

/// Runs `task` on strips of so many columns, after the `skipped` ones.
fn for_strips<T: Real>(
    work: usize,
    (u, v): (&mut Option<MatMut<'_, T>>, &mut MatMut<'_, T>),
    (skipped, width): (usize, usize),
    task: Task<'_, T>,
) -> Result {
    let mut lefts = u
        .as_mut()
        .map(|u| u.block_mut(.., skipped..).col_strips(width));
    let strips = v.block_mut(.., skipped..).col_strips(width);
    let strips = strips.map(|(j, v)| (j, lefts.as_mut().and_then(Iterator::next), v));
    threads::try_for_each(work, strips, |(j, u, v)| {
        task(skipped + j, u.map(|(_, u)| u), v)
    })
}

// For each row of M, `twist` keeps these pairs of registers: s, t, and the ratios of the entry of v to
// those below and above it. The vectors then take the place of two.
const OF_S: usize = 0;
const OF_T: usize = 1;
const TO_BELOW: usize = 2;
const TO_ABOVE: usize = 3;
const LEFT: usize = OF_T;
const RIGHT: usize = TO_ABOVE;

/// Finds the unit vectors of the values from the `first` to the `last`, which fill at most two registers.
#[inline(always)]
fn twist<T: Real, V: Lanes<T>>(
    m: Factored<'_, T>,
    Values { high, low }: Values<'_, T>,
    first: usize,
    last: usize,
    has_left: bool,
    memory: &mut [T],
) -> Result {
    let (n, one, stride) = (m.q.len(), V::splat(T::ONE), 8 * V::LEN);
    let at = |what: usize, r: usize| (2 * what + r) * V::LEN;
    // Spare lanes repeat the last value.
    let mut lanes = [[T::ZERO; 2 * MAX_LANES]; 4];
    for lane in 0..2 * V::LEN {
        let j = last.min(first + lane);
        (lanes[0][lane], lanes[1][lane]) = (high[j], -low[j]);
        lanes[2][lane] = if j > 0 { high[j - 1] } else { T::MAX };
        lanes[3][lane] = high.get(j + 1).copied().unwrap_or(T::ZERO);
    }
    let lambda = [V::load(&lanes[0]), V::load(&lanes[0][V::LEN..])];
    let less_low = [V::load(&lanes[1]), V::load(&lanes[1][V::LEN..])];
    // Adding this keeps a pivot from being zero, and is far below rounding error beside λ. It is a change to
    // the diagonal of M, so s and p take it too: beside a still smaller entry of B, it decides their ratio.
    let tiny = V::splat(T::EPSILON * T::EPSILON);
    let nudge = [tiny * lambda[0], tiny * lambda[1]];

    // Both eliminations at once, since each waits for its divisions.
    let (mut s, mut t) = ([V::zero() - lambda[0], V::zero() - lambda[1]], [one; 2]);
    for i in 0..n {
        let row = &mut memory[i * stride..][..stride];
        for r in 0..2 {
            let inverse = one / (V::splat(m.q[i]) + s[r] + nudge[r]);
            s[r] = s[r] + nudge[r];
            s[r].store(&mut row[at(OF_S, r)..]);
            (V::splat(-m.beside[i]) * inverse).store(&mut row[at(TO_BELOW, r)..]);
            s[r] = (V::splat(m.e[i]) * s[r]).mul_add(inverse, less_low[r]) - lambda[r];
        }
        let (k, before) = (n - 1 - i, (n - 1 - i).saturating_sub(1));
        let row = &mut memory[k * stride..][..stride];
        for r in 0..2 {
            let p = V::splat(m.q[k]).mul_add(t[r], less_low[r]) - lambda[r];
            let inverse = one / (V::splat(m.e[before]) + p + nudge[r]);
            t[r].store(&mut row[at(OF_T, r)..]);
            (V::splat(-m.beside[before]) * inverse).store(&mut row[at(TO_ABOVE, r)..]);
            t[r] = (p + nudge[r]) * inverse;
        }
    }

    // The largest −|γ|.
    let mut best = [V::splat(-T::MAX); 2];
    for (row, &q) in memory.chunks_exact(stride).zip(m.q) {
        for r in 0..2 {
            let gamma =
                V::splat(q).mul_add(V::load(&row[at(OF_T, r)..]), V::load(&row[at(OF_S, r)..]));
            best[r] = best[r].max(V::zero() - gamma.abs());
        }
    }

    // v from the twist down. Lanes are `above` until they reach it.
    let (mut v, mut above) = ([V::zero(); 2], [lanes_below(V::LEN); 2]);
    for (row, &q) in memory.chunks_exact_mut(stride).zip(m.q) {
        for r in 0..2 {
            let gamma =
                V::splat(q).mul_add(V::load(&row[at(OF_T, r)..]), V::load(&row[at(OF_S, r)..]));
            let here = above[r] & !(V::zero() - gamma.abs()).less(best[r]);
            above[r] &= !here;
            v[r] = one.select(here, v[r] * V::load(&row[at(TO_ABOVE, r)..]));
            v[r].store(&mut row[at(RIGHT, r)..]);
            V::load(&row[at(TO_BELOW, r)..])
                .keep(above[r])
                .store(&mut row[at(TO_BELOW, r)..]);
        }
    }

    // v from the twist up, and σ·u.
    let (mut squares, mut left_squares) = ([V::zero(); 2], [V::zero(); 2]);
    for (i, row) in memory.chunks_exact_mut(stride).enumerate().rev() {
        for r in 0..2 {
            let (upper, lower) = (
                v[r] * V::load(&row[at(TO_BELOW, r)..]),
                V::load(&row[at(RIGHT, r)..]),
            );
            v[r] = upper + lower;
            squares[r] = v[r].mul_add(v[r], squares[r]);
            v[r].store(&mut row[at(RIGHT, r)..]);
            if has_left {
                let (s, t) = (V::load(&row[at(OF_S, r)..]), V::load(&row[at(OF_T, r)..]));
                let u = (V::splat(T::ONE / m.d[i]) * s)
                    .neg_mul_add(upper, V::splat(m.d[i]) * t * lower);
                left_squares[r] = u.mul_add(u, left_squares[r]);
                u.store(&mut row[at(LEFT, r)..]);
            }
        }
    }

    // Entries far below ε are rounded away, or later products would underflow, which is slow.
    let flush = V::splat(T::EPSILON / T::from_usize(16));
    for &(side, squares) in &[(RIGHT, squares), (LEFT, left_squares)][..1 + usize::from(has_left)] {
        let scale = [one / squares[0].sqrt(), one / squares[1].sqrt()];
        for row in memory.chunks_exact_mut(stride) {
            for r in 0..2 {
                let entry = &mut row[at(side, r)..];
                (V::load(entry).mul_add(scale[r], flush) - flush).store(entry);
            }
        }
    }

    // The residual is |γ|/‖v‖. A wide gap can bear more of it. NaN fails these tests too.
    let (root, mut passed) = (T::from_usize(n).sqrt(), lanes_below(V::LEN));
    let tolerance = V::splat((T::from_usize(8) + root + root) * T::EPSILON);
    for r in 0..2 {
        let (before, after) = (
            V::load(&lanes[2][r * V::LEN..]),
            V::load(&lanes[3][r * V::LEN..]),
        );
        let gap = V::zero() - (lambda[r] - before).max(after - lambda[r]);
        let residual = best[r].abs() / (tolerance * squares[r].sqrt());
        passed &= residual.less(lambda[r].max(gap * V::splat(T::from_usize(n / NEAR))));
        passed &= residual.less(lambda[r] * V::splat(root));
        passed &= (squares[r] + left_squares[r]).less(V::splat(T::ONE / T::EPSILON));
    }
    (passed == lanes_below(V::LEN))
        .then_some(())
        .ok_or(Error::NoConvergence)
}

/// Takes from each column its parts along the earlier neighbours. If some
/// columns are `skipped`, it does only those that have a neighbour among them.
///
/// A part is about ε over the relative gap, so removing it changes the residual only by ε.
#[inline(always)]
fn orthogonalize<T: Real, V: Lanes<T>>(
    values: &[T],
    skipped: usize,
    mut u: Option<MatMut<'_, T>>,
    mut v: MatMut<'_, T>,
) -> Result {
    let (n, mut first) = (v.nrows(), 0);
    for j in skipped..v.ncols() {
        while !are_near(values, first, j, n) {
            first += 1;
        }
        if skipped > 0 && first >= skipped {
            break;
        }
        let mut removed = T::ZERO;
        for i in first..j {
            let part = dot_in::<T, V>(v.col(i), v.col(j));
            removed += part * part;
            for mut vectors in [Some(v.reborrow()), u.as_mut().map(MatMut::reborrow)]
                .into_iter()
                .flatten()
            {
                let (earlier, own) = vectors.two_cols_mut(i, j);
                add_scaled_in::<T, V>(own, -part, earlier);
            }
        }
        // Values so close that their vectors are nearly alike are a cluster after all.
        if removed > T::ONE / T::from_usize(16) {
            return Err(Error::NoConvergence);
        }
        if removed > T::EPSILON {
            let scale = T::ONE / (T::ONE - removed).sqrt();
            for mut vectors in [Some(v.reborrow()), u.as_mut().map(MatMut::reborrow)]
                .into_iter()
                .flatten()
            {
                vectors.col_mut(j).iter_mut().for_each(|x| *x *= scale);
            }
        }
    }
    Ok(())
}
