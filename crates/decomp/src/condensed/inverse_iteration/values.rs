//! The eigenvalues of M = BᵀB, as the roots of its characteristic polynomial.
//!
//! Let pᵢ(x) be the determinant of the first i rows and columns of M − x·I, over that of M. It
//! follows from a recurrence that only multiplies by entries of B, so its rounding errors amount to
//! small relative changes in those:
//!
//! ```text
//! pᵢ₊₁ = pᵢ − (x/qᵢ)·cᵢ,     cᵢ₊₁ = pᵢ₊₁ + (eᵢ/qᵢ)·cᵢ,     p₀ = c₀ = 1
//! ```
//!
//! The pᵢ change sign once for each eigenvalue below x (Sturm). Counting at a few points for each
//! value puts every one in a bracket of its own. From the middle of that, Laguerre's iteration moves
//! straight to the root of pₙ, and triples the correct digits with each step.

use core::ops::Range;

use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::{self, Lanes, MAX_LANES, lanes_below};
use core_mat::{Real, dispatch, threads};

use super::Factored;
use crate::door::error::{Error, Result};

/// The points at which a round counts, for each value that is not yet alone in a bracket.
const POINTS: usize = 4;

/// The points or values in one task: a whole number of registers.
const BATCH: usize = 4 * MAX_LANES;

pub(super) const fn scratch_len(n: usize) -> usize {
    vector_len(3 * n) + 2 * vector_len(n + 1) + 2 * vector_len(POINTS * n + BATCH)
}

/// Writes the eigenvalues that have these `places` in descending order, as `high` + `low`. On either side
/// of them, `high` gets a bound on the next.
pub(super) fn find<T: Real>(
    m: Factored<'_, T>,
    places: Range<usize>,
    high: &mut [T],
    low: &mut [T],
    mut scratch: Scratch<'_, T>,
) -> Result {
    let (n, range) = (m.q.len(), range(m));
    let rows = coefficients(m, range.1 / range.0, scratch.vector(3 * n))?;
    let gaps = Gaps::find(rows, range, places.clone(), &mut scratch)?;
    if let Some(before) = places.start.checked_sub(1) {
        high[before] = gaps.top[places.start];
    }
    if let Some(after) = high.get_mut(places.end) {
        *after = gaps.bottom[places.end];
    }
    let (high, low) = (&mut high[places.clone()], &mut low[places.clone()]);
    let batches = high.chunks_mut(BATCH / 2).zip(low.chunks_mut(BATCH / 2));
    threads::try_for_each(
        threads::work([n, places.len(), 36]),
        batches.enumerate(),
        |(k, (high, low))| {
            let first = places.start + k * BATCH / 2;
            dispatch!(refine(rows: &'a [Row<T>], gaps: Gaps<'a, T>, first: usize, high: &'a mut [T], low: &'a mut [T]) -> Result)
        },
    )
}

/// Bounds on the eigenvalues: from the trace of M⁻¹ below, and from Gershgorin's discs above.
fn range<T: Real>(Factored { q, e, beside, .. }: Factored<'_, T>) -> (T, T) {
    let (mut trace, mut carried, mut ceiling, mut above) = (T::ZERO, T::ZERO, T::ZERO, T::ZERO);
    for i in 0..q.len() {
        let term = (T::ONE + carried) * (T::ONE / q[i]);
        (trace, carried) = (trace + term, e[i] * term);
        ceiling = ceiling.max(q[i] + above + beside[i].abs());
        above = e[i] + beside[i].abs();
    }
    (T::HALF / trace, ceiling * (T::ONE + T::EPSILON.sqrt()))
}

/// 1/qᵢ, eᵢ/qᵢ, and 1 if p and c are to be rescaled after this row.
type Row<T> = [T; 3];

/// The rows of the recurrence, if no eigenvalue is more than `spread` times another.
fn coefficients<'s, T: Real>(
    m: Factored<'_, T>,
    spread: T,
    memory: &'s mut [T],
) -> Result<&'s [Row<T>]> {
    // How far p and c may drift from 1, either way, before a term could leave the normal numbers.
    let room = T::ONE / (T::TINY * spread);
    let (rows, n) = (memory.as_chunks_mut::<3>().0, m.q.len());
    let (ceiling, mut drift) = (
        m.q.iter().chain(m.e).fold(T::ZERO, |a, &b| a.max(b)),
        T::ONE,
    );
    for i in 0..n {
        let inverse = T::ONE / m.q[i];
        // A smaller eᵢ is rounding error beside qᵢ.
        let least = T::EPSILON * T::EPSILON / T::from_usize(16);
        let ratio = if i + 1 < n {
            (m.e[i] * inverse).max(least)
        } else {
            T::ONE
        };
        let most = (T::TWO + ratio + T::from_usize(5) * ceiling * inverse) / ratio.min(T::ONE);
        // This also declines a singular matrix, whose spread is infinite or NaN.
        if !(..room).contains(&most) {
            return Err(Error::NoConvergence);
        }
        drift *= most;
        if drift > room {
            (rows[i - 1][2], drift) = (T::ONE, most);
        }
        rows[i] = [inverse, ratio, T::from_usize(usize::from(i + 1 == n))];
    }
    Ok(rows)
}

/// The first `K` terms of pₙ(x + h·x) in powers of h, up to a positive factor, and the number of
/// eigenvalues above x. Each row waits for the last, so `C` registers of x go together.
#[inline(always)]
fn evaluate<T: Real, V: Lanes<T>, const C: usize, const K: usize>(
    rows: &[Row<T>],
    x: [V; C],
) -> ([[V; K]; C], [V; C]) {
    let (one, mut p) = (V::splat(T::ONE), [[V::zero(); K]; C]);
    for r in 0..C {
        p[r][0] = one;
    }
    let (mut c, mut signs) = (p, [V::splat(T::from_usize(rows.len())); C]);
    for &[inverse, ratio, rescale] in rows {
        for r in 0..C {
            let (y, before) = (x[r] * V::splat(inverse), p[r][0]);
            for k in 0..K {
                if k > 0 {
                    p[r][k] = y.neg_mul_add(c[r][k - 1], p[r][k]);
                }
                p[r][k] = y.neg_mul_add(c[r][k], p[r][k]);
            }
            for k in 0..K {
                c[r][k] = V::splat(ratio).mul_add(c[r][k], p[r][k]);
            }
            signs[r] = signs[r] + one.copysign(before * p[r][0]);
        }
        if rescale > T::ZERO {
            for r in 0..C {
                let mut size = V::zero();
                for k in 0..K {
                    size = size.max(p[r][k].abs().max(c[r][k].abs()));
                }
                for k in 0..K {
                    (p[r][k], c[r][k]) = (p[r][k] * (one / size), c[r][k] * (one / size));
                }
            }
        }
    }
    for r in 0..C {
        signs[r] = signs[r] * V::splat(T::HALF);
    }
    (p, signs)
}

/// Writes how many eigenvalues lie above each of the `points`, which fill registers four at a time.
#[inline(always)]
fn count_above<T: Real, V: Lanes<T>>(rows: &[Row<T>], points: &[T], counts: &mut [T]) {
    for (points, counts) in points
        .chunks_exact(4 * V::LEN)
        .zip(counts.chunks_exact_mut(4 * V::LEN))
    {
        let mut x = [V::zero(); 4];
        for r in 0..4 {
            x[r] = V::load(&points[r * V::LEN..]);
        }
        let (_, above) = evaluate::<T, V, 4, 1>(rows, x);
        for r in 0..4 {
            above[r].store(&mut counts[r * V::LEN..]);
        }
    }
}

/// What is known of the gaps between the values. Gap j has j values above it, and `bottom[j]` and
/// `top[j]` are the extreme points that were found in it. So value j is between `top[j + 1]` and
/// `bottom[j]`.
#[derive(Clone, Copy)]
struct Gaps<'a, T> {
    bottom: &'a [T],
    top: &'a [T],
}

impl<'s, T: Real> Gaps<'s, T> {
    /// Counts at more and more points, until each value at the `places` has a bracket of its own that spans
    /// less than a factor of four.
    fn find(
        rows: &[Row<T>],
        (floor, ceiling): (T, T),
        places: Range<usize>,
        scratch: &mut Scratch<'s, T>,
    ) -> Result<Self> {
        let (n, group) = (rows.len(), 4 * simd::lanes::<T>());
        let [bottom, top] = [(); 2].map(|()| scratch.vector(n + 1));
        let [points, counts] = [(); 2].map(|()| scratch.vector(POINTS * n + BATCH));
        bottom.fill(T::MAX);
        top.fill(T::ZERO);
        (bottom[0], top[0], bottom[n], top[n]) = (ceiling, ceiling, floor, floor);

        // The first points are evenly spaced as singular values.
        let mut len = (2 * n).next_multiple_of(group);
        let step = ceiling / T::from_usize((len + 1) * (len + 1));
        (0..len).for_each(|k| points[k] = floor.max(step * T::from_usize((k + 1) * (k + 1))));
        // Close pairs take a round for every three bits that they share.
        for _ in 0..10 {
            let padded = len.next_multiple_of(group);
            points[len..padded].fill(ceiling);
            let batches = points[..padded].chunks(BATCH).zip(counts.chunks_mut(BATCH));
            threads::for_each(
                threads::work([padded, n, 4]),
                batches,
                |(points, counts)| dispatch!(count_above(rows: &'a [Row<T>], points: &'a [T], counts: &'a mut [T])),
            );
            for (&x, count) in points[..len].iter().zip(&*counts) {
                let j = n.min(count.to_f64() as u32 as usize);
                (bottom[j], top[j]) = (bottom[j].min(x), top[j].max(x));
            }
            len = (Gaps { bottom, top }).next_points(&places, points)?;
            if len == 0 {
                return Ok(Self { bottom, top });
            }
        }
        Err(Error::NoConvergence)
    }

    /// Writes points within each of their brackets that is shared or wide, and returns their number.
    fn next_points(self, places: &Range<usize>, points: &mut [T]) -> Result<usize> {
        let (n, mut j, mut len) = (self.top.len() - 1, 0, 0);
        while j < places.end {
            let sharing = (1..n - j)
                .find(|k| self.top[j + k] > T::ZERO)
                .unwrap_or(n - j);
            let (low, high) = (self.top[j + sharing], self.bottom[j]);
            j += sharing;
            if j <= places.start || sharing == 1 && low < high && high <= T::from_usize(4) * low {
                continue;
            }
            // Values that agree to the last digits, or many that are far denser than most, are a cluster.
            let least = match sharing {
                ..8 => T::from_usize(32) * T::EPSILON,
                _ => T::from_usize(sharing) / T::from_usize(1024 * n),
            };
            if high - low < least * high {
                return Err(Error::NoConvergence);
            }
            // Even steps in the bits are even in a narrow bracket, and geometric in a wide one.
            let (from, to, count) = (
                low.to_f64().to_bits(),
                high.to_f64().to_bits(),
                POINTS * sharing,
            );
            let step = (to - from) / (count as u64 + 1);
            for (k, point) in (1..).zip(&mut points[len..len + count]) {
                *point = T::from_f64(f64::from_bits(from + k * step));
            }
            len += count;
        }
        Ok(len)
    }
}

/// Finds the values from the `first` on by Laguerre's iteration, x ← x + h·x. With the terms
/// p, p′ and p″/2 of [`evaluate`],
///
/// ```text
/// h = n·p / (±√((n − 1)·((n − 1)·p′² − n·p·p″)) − p′)
/// ```
///
/// where the sign is that of p just below the root.
#[inline(always)]
fn refine<T: Real, V: Lanes<T>>(
    rows: &[Row<T>],
    gaps: Gaps<'_, T>,
    first: usize,
    high: &mut [T],
    low: &mut [T],
) -> Result {
    let n = rows.len();
    let (degree, less) = (V::splat(T::from_usize(n)), V::splat(T::from_usize(n - 1)));
    let epsilon = V::splat(T::EPSILON);
    for start in (0..high.len()).step_by(2 * V::LEN) {
        // Spare lanes repeat the last value.
        let mut lanes = [[T::ZERO; 2 * MAX_LANES]; 2];
        for lane in 0..2 * V::LEN {
            let j = first + (start + lane).min(high.len() - 1);
            lanes[0][lane] = T::HALF * (gaps.top[j + 1] + gaps.bottom[j]);
            lanes[1][lane] = [-T::ONE, T::ONE][(n - j) % 2];
        }
        let mut x = [V::load(&lanes[0]), V::load(&lanes[0][V::LEN..])];
        let (mut rest, mut last_step) = ([V::zero(); 2], [V::zero(); 2]);
        let (mut open, mut budget) = ([lanes_below(V::LEN); 2], 24_u32);
        while open[0] | open[1] != 0 {
            budget = budget.checked_sub(1).ok_or(Error::NoConvergence)?;
            let (terms, _) = evaluate::<T, V, 2, 3>(rows, x);
            for r in 0..2 {
                let [p, slope, bend] = terms[r];
                let square = less * (less * slope * slope - (degree + degree) * p * bend);
                let root = square
                    .abs()
                    .sqrt()
                    .copysign(V::load(&lanes[1][r * V::LEN..]));
                let h = degree * p / (root - slope);
                let moved = h.mul_add(x[r], x[r]);
                (x[r], rest[r]) = (moved, h.mul_add(x[r], x[r] - moved));

                // The error that a step leaves is the cube of the one before, in some unit.
                let (step, shrinks) = (h.abs(), h.abs() / last_step[r]);
                let left = step * shrinks * shrinks * shrinks * V::splat(T::from_usize(32));
                open[r] &= !(left.less(epsilon) | step.less(epsilon + epsilon));
                last_step[r] = step;
            }
        }
        for r in 0..2 {
            x[r].store(&mut lanes[0][r * V::LEN..]);
            rest[r].store(&mut lanes[1][r * V::LEN..]);
        }
        for k in start..high.len().min(start + 2 * V::LEN) {
            (high[k], low[k]) = (lanes[0][k - start], lanes[1][k - start]);
            let (bottom, top) = (gaps.top[first + k + 1], gaps.bottom[first + k]);
            let slack = T::from_usize(8) * T::EPSILON * top;
            if !(bottom - slack..=top + slack).contains(&high[k]) {
                return Err(Error::NoConvergence);
            }
        }
    }
    Ok(())
}
