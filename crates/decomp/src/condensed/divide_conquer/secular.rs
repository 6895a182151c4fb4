//! The secular equation, whose roots are the values of a merge:
//!
//! ```text
//! f(λ) = 1 + Σ wᵢ / (pᵢ − λ) = 0,     wᵢ = ρ·zᵢ² > 0
//! ```
//!
//! The poles pᵢ are the dᵢ for eigenvalues and the dᵢ² for singular values. f rises from −∞ to
//! +∞ between neighbouring poles, so there is one root in each gap and one after the last.
//!
//! The vectors are zᵢ / (pᵢ − λ), so those differences must be accurate however close a root is
//! to a pole. Each root is therefore held as an offset μ from its nearer pole, the *origin*.
//!
//! Each SIMD lane finds a root of its own, with the poles broadcast. Nothing is summed across
//! lanes, and the iteration's own arithmetic is vectorised too.

use core_mat::kernels::vector::{norm_in, scale_in};
use core_mat::simd::{Lanes, MAX_LANES, Mask, for_chunks, lanes_below};
use core_mat::{MatMut, Real, dispatch, threads};

use crate::door::error::{Error, Result};

/// Points on the axis of λ, held so that their differences are accurate:
/// pᵢ − pⱼ = (dᵢ − dⱼ)·(mᵢ + mⱼ), where the *mate* m is ½ if p = d, and d if p = d².
#[derive(Clone, Copy)]
pub(super) struct Poles<'a, T> {
    pub d: &'a [T],
    pub mate: &'a [T],
}

/// A register of such points.
#[derive(Clone, Copy)]
struct Points<V> {
    d: V,
    mate: V,
}

impl<T: Real> Poles<'_, T> {
    #[inline(always)]
    fn one<V: Lanes<T>>(self, i: usize) -> Points<V> {
        Points {
            d: V::splat(self.d[i]),
            mate: V::splat(self.mate[i]),
        }
    }

    #[inline(always)]
    fn from<V: Lanes<T>>(self, i: usize) -> Points<V> {
        Points {
            d: V::load_partial(&self.d[i..]),
            mate: V::load_partial(&self.mate[i..]),
        }
    }
}

impl<V> Points<V> {
    /// `self` + `offset` − `pole`.
    #[inline(always)]
    fn beyond<T>(self, offset: V, pole: Self) -> V
    where
        V: Lanes<T>,
    {
        (self.d - pole.d).mul_add(self.mate + pole.mate, offset)
    }

    #[inline(always)]
    fn select<T>(self, mask: Mask, other: Self) -> Self
    where
        V: Lanes<T>,
    {
        Self {
            d: self.d.select(mask, other.d),
            mate: self.mate.select(mask, other.mate),
        }
    }
}

/// Root j is `origin` j plus `offset[j]`.
#[derive(Clone, Copy)]
pub(super) struct Roots<'a, T> {
    pub origin: Poles<'a, T>,
    pub offset: &'a [T],
}

/// The roots, or the entries of z, that one task finds.
const BATCH: usize = 2 * MAX_LANES;

/// Finds every root. `out` receives the origins' d and mate, and the offsets.
pub(super) fn find_roots<'a, T: Real>(
    poles: Poles<'_, T>,
    weights: &[T],
    out: [&'a mut [T]; 3],
) -> Result<Roots<'a, T>> {
    let ([d, mate, offset], k) = (out, weights.len());
    let total = weights.iter().copied().sum::<T>();
    let batches = d
        .chunks_mut(BATCH)
        .zip(mate.chunks_mut(BATCH))
        .zip(offset.chunks_mut(BATCH));
    threads::try_for_each(
        threads::work([k, k, 40]),
        batches.enumerate(),
        |(batch, ((d, mate), offset))| {
            let (first, out) = (batch * BATCH, [d, mate, offset]);
            dispatch!(find_batch(poles: Poles<'a, T>, weights: &'a [T], total: T, first: usize, out: [&'a mut [T]; 3]) -> Result)
        },
    )?;
    Ok(Roots {
        origin: Poles { d, mate },
        offset,
    })
}

#[inline(always)]
fn find_batch<T: Real, V: Lanes<T>>(
    poles: Poles<'_, T>,
    weights: &[T],
    total: T,
    first: usize,
    mut out: [&mut [T]; 3],
) -> Result {
    for j in (0..out[0].len()).step_by(V::LEN) {
        let (origin, offset) = find_register::<T, V>(poles, weights, total, first + j)?;
        for (out, value) in out.iter_mut().zip([origin.d, origin.mate, offset]) {
            value.store_partial(&mut out[j..]);
        }
    }
    Ok(())
}

/// With sᵢ = μ / (λ − pᵢ), the sums of wᵢ·sᵢ, wᵢ·sᵢ², wᵢ·sᵢ³ and |wᵢ·sᵢ|. They give f and two
/// derivatives. The origin is the nearest pole, so |sᵢ| ≤ 1 and nothing overflows.
#[derive(Clone, Copy)]
struct Sums<V>([V; 4]);

impl<V> Sums<V> {
    /// Adds up the poles from each end towards `middle`, so that the small terms come first.
    #[inline(always)]
    fn at<T: Real>(
        poles: Poles<'_, T>,
        weights: &[T],
        origin: Points<V>,
        mu: V,
        middle: usize,
    ) -> Self
    where
        V: Lanes<T>,
    {
        let (mut left, mut right) = (Self([V::zero(); 4]), Self([V::zero(); 4]));
        for i in 0..middle {
            left.add(V::splat(weights[i]), mu / origin.beyond(mu, poles.one(i)));
        }
        for i in (middle..weights.len()).rev() {
            right.add(V::splat(weights[i]), mu / origin.beyond(mu, poles.one(i)));
        }
        let (Self(a), Self(b)) = (left, right);
        Self([a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]])
    }

    #[inline(always)]
    fn add<T>(&mut self, weight: V, s: V)
    where
        V: Lanes<T>,
    {
        let ([first, second, third, size], term) = (self.0, weight * s);
        self.0 = [
            first + term,
            term.mul_add(s, second),
            (term * s).mul_add(s, third),
            size + term.abs(),
        ];
    }
}

/// The roots from the `j`th on, one in each lane.
#[inline(always)]
fn find_register<T: Real, V: Lanes<T>>(
    poles: Poles<'_, T>,
    weights: &[T],
    total: T,
    j: usize,
) -> Result<(Points<V>, V)> {
    let (k, zero) = (weights.len(), V::zero());
    let (in_gaps, middle) = (lanes_below(k - 1 - j), k.min(j + V::LEN / 2));
    // Start in the middle of each gap, where the sign of f tells which pole is nearer. The last
    // root is within the total weight of the last pole.
    let (left, right) = (poles.from::<V>(j), poles.from::<V>(j + 1));
    let mut mu = (V::splat(T::HALF) * right.beyond(zero, left)).select(in_gaps, V::splat(total));
    let mut sums = Sums::at(poles, weights, left, mu, middle);
    let turned = mu.less(sums.0[0]) & in_gaps;
    let origin = right.select(turned, left);
    let weight = V::load_partial(&weights[j + 1..]).select(turned, V::load_partial(&weights[j..]));
    let sign = V::splat(-T::ONE).select(turned, V::splat(T::ONE));
    (mu, sums.0[0], sums.0[2]) = (sign * mu, sign * sums.0[0], sign * sums.0[2]);

    // The model below is right to third order, so a step this small leaves an error under ε.
    let last_step = V::splat(T::from_f64(if T::PRECISION < 53 { 3e-3 } else { 4e-6 }));
    let noise = V::splat(T::from_usize(4) * T::EPSILON);
    let (mut low, mut high) = (zero, mu.abs());
    let mut open = lanes_below(V::LEN.min(k - j));
    for count in 0..200 {
        let (residual, size) = (mu - sums.0[0], mu.abs());
        let short = residual.less(zero);
        (low, high) = (size.select(short, low), high.select(short, size));
        let ratio = model_root(residual, weight, sums);
        let arrived = (ratio - V::splat(T::ONE)).abs().less(last_step);
        let stuck =
            residual.abs().less(noise * (size + sums.0[3])) | (high - low).less(noise * high);

        let wanted = ratio * size;
        // The model can bounce between the ends of the bracket, so a slow search also bisects it.
        let trusted = match count > 12 && count % 2 == 1 {
            true => arrived,
            false => arrived | (low.less(wanted) & wanted.less(high)),
        };
        let halfway = (low.sqrt() * high.sqrt()).select(zero.less(low), V::splat(T::HALF) * high);
        mu = (sign * wanted.select(trusted, halfway)).select(open & (arrived | !stuck), mu);
        open &= !(arrived | stuck);
        if open == 0 {
            return Ok((origin, mu));
        }
        sums = Sums::at(poles, weights, origin, mu, middle);
    }
    Err(Error::NoConvergence)
}

/// The factor r by which to multiply μ, from a model of f that keeps the origin's term exactly
/// and replaces all the others by a constant and one free pole, matching two derivatives:
///
/// ```text
/// μ·f(r·μ) ≈ g + g′·(r − 1) / (1 − h·(r − 1)) − w / r
/// ```
#[inline(always)]
fn model_root<T: Real, V: Lanes<T>>(residual: V, weight: V, Sums(sums): Sums<V>) -> V {
    let (one, zero) = (V::splat(T::ONE), V::zero());
    let g = residual + weight;
    let slope = (sums[1] - weight).max(V::splat(T::EPSILON) * weight);
    // |h| ≤ 1 but for rounding, which can be large when the origin's term dwarfs the others.
    let h = (zero - (zero - one).max((sums[2] - weight) / slope)).max(zero - one);
    // a·r² + b·r − c = 0
    let a = g.neg_mul_add(h, slope);
    let b = g.mul_add(one + h, weight.mul_add(h, zero - slope));
    let c = weight * (one + h);
    let root = b.mul_add(b, V::splat(T::from_usize(4)) * a * c).sqrt();
    let positive = zero.less(b);
    (c + c).select(positive, root - b) / (b + root).select(positive, a + a)
}

/// Replaces the magnitudes in `z` by those for which the computed roots are *exact* (Löwner's
/// formula, as Gu and Eisenstat use it). They differ from the given ones by rounding error, and
/// make the vectors orthogonal however close the roots are.
///
/// ```text
/// ρ·zᵢ² = Πⱼ (λⱼ − pᵢ) / Πⱼ≠ᵢ (pⱼ − pᵢ)
/// ```
pub(super) fn fit_z<T: Real>(poles: Poles<'_, T>, roots: Roots<'_, T>, z: &mut [T]) {
    let work = threads::work([z.len(), z.len(), 10]);
    threads::for_each(work, z.chunks_mut(BATCH).enumerate(), |(batch, z)| {
        let first = batch * BATCH;
        dispatch!(fit_batch(poles: Poles<'a, T>, roots: Roots<'a, T>, first: usize, z: &'a mut [T]))
    });
}

#[inline(always)]
fn fit_batch<T: Real, V: Lanes<T>>(
    poles: Poles<'_, T>,
    roots: Roots<'_, T>,
    first: usize,
    z: &mut [T],
) {
    let last = poles.d.len() - 1;
    for (i, z) in (first..).step_by(V::LEN).zip(z.chunks_mut(V::LEN)) {
        let own = poles.from::<V>(i);
        let mut product = roots
            .origin
            .one::<V>(last)
            .beyond(V::splat(roots.offset[last]), own);
        // Each root is paired with the pole on its far side, so that every factor is in (0, 1).
        for j in 0..last {
            let far = match j.checked_sub(i) {
                None => poles.one(j),
                Some(lane) if lane >= V::LEN => poles.one(j + 1),
                Some(lane) => poles
                    .one::<V>(j + 1)
                    .select(lanes_below(lane + 1), poles.one(j)),
            };
            let to_root = roots
                .origin
                .one::<V>(j)
                .beyond(V::splat(roots.offset[j]), own);
            product = product * (to_root / far.beyond(V::zero(), own));
        }
        let size = product.abs().sqrt();
        (V::zero() - size)
            .select(V::load_partial(z).less(V::zero()), size)
            .store_partial(z);
    }
}

/// What the vectors of a merge are made from. The poles may be in any order.
#[derive(Clone, Copy)]
pub(super) struct Numerators<'a, T> {
    pub poles: Poles<'a, T>,
    /// zᵢ for eigenvectors and right vectors, and dᵢ·zᵢ for left vectors.
    pub values: &'a [T],
    /// For left vectors, the position of the joint, whose entry is −1.
    pub joint: Option<usize>,
}

/// Writes the unit vectors of the roots from the `first` on: numeratorᵢ / (pᵢ − λ), times −μ to
/// keep them in range.
pub(super) fn write_vectors<T: Real>(
    from: Numerators<'_, T>,
    roots: Roots<'_, T>,
    first: usize,
    out: MatMut<'_, T>,
) {
    #[inline(always)]
    fn kernel<T: Real, V: Lanes<T>>(
        from: Numerators<'_, T>,
        roots: Roots<'_, T>,
        first: usize,
        mut out: MatMut<'_, T>,
    ) {
        for j in 0..out.ncols() {
            let (col, origin, mu) = (
                out.col_mut(j),
                roots.origin.one::<V>(first + j),
                roots.offset[first + j],
            );
            for_chunks::<T, V>(
                col.len(),
                #[inline(always)]
                |at| {
                    let pole = Points {
                        d: at.load(from.poles.d),
                        mate: at.load(from.poles.mate),
                    };
                    let s = V::splat(mu) / origin.beyond(V::splat(mu), pole);
                    at.store(col, s * at.load(from.values));
                },
            );
            if let Some(joint) = from.joint {
                col[joint] = mu;
            }
        }
        for j in 0..out.ncols() {
            let length = norm_in::<T, V>(out.col(j));
            scale_in::<T, V>(out.col_mut(j), T::ONE / length);
        }
    }
    dispatch!(kernel(from: Numerators<'a, T>, roots: Roots<'a, T>, first: usize, out: MatMut<'a, T>))
}
