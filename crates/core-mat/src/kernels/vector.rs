//! Loops over one or two slices.
//!
//! Each comes as `name_in`, for use inside another kernel, and as `name`, which dispatches.

use super::Measure;
use crate::simd::{Chunk, Lanes, for_chunks};
use crate::{MatRef, Real, Scalar, dispatch};

/// Like [`for_chunks`], but `body` is also told which of four accumulators to use. One
/// accumulator would wait out the latency of every addition.
#[inline(always)]
pub fn for_chunks_by_four<T, V: Lanes<T>>(len: usize, mut body: impl FnMut(usize, Chunk)) {
    let mut start = 0;
    while V::LEN > 1 && start <= len && len - start >= 4 * V::LEN {
        body(0, Chunk::whole::<T, V>(start));
        body(1, Chunk::whole::<T, V>(start + V::LEN));
        body(2, Chunk::whole::<T, V>(start + 2 * V::LEN));
        body(3, Chunk::whole::<T, V>(start + 3 * V::LEN));
        start += 4 * V::LEN;
    }
    crate::simd::for_chunks_from::<T, V>(
        start,
        len,
        #[inline(always)]
        |at| body(0, at),
    );
}

/// The sum of all lanes of the accumulators of [`for_chunks_by_four`].
#[inline(always)]
pub fn total<T, V: Lanes<T>>(sums: [V; 4]) -> T {
    if V::LEN == 1 {
        sums[0].sum()
    } else {
        ((sums[1] + sums[2]) + sums[3] + sums[0]).sum()
    }
}

/// xᴴy, which for real numbers is xᵀy.
#[inline(always)]
pub fn dot_in<T: Scalar, V: Lanes<T>>(x: &[T], y: &[T]) -> T {
    assert!(x.len() == y.len(), "the lengths must match");
    let mut sums = [V::zero(); 4];
    for_chunks_by_four::<T, V>(
        x.len(),
        #[inline(always)]
        |k, at| sums[k] = V::conj_mul_add(at.load(x), at.load(y), sums[k]),
    );
    total(sums)
}

/// ‖x‖², as a plain sum of squares.
#[inline(always)]
pub fn squares_in<T: Scalar, V: Lanes<T>>(x: &[T]) -> T::Real {
    let mut sums = [V::zero(); 4];
    for_chunks_by_four::<T, V>(
        x.len(),
        #[inline(always)]
        |k, at| {
            let x: V = at.load(x);
            sums[k] = x.mul_add_parts(x, sums[k]);
        },
    );
    let sum = total(sums);
    if T::IS_COMPLEX {
        sum.re() + sum.im()
    } else {
        sum.re()
    }
}

/// y ← y + α·x.
#[inline(always)]
pub fn add_scaled_in<T: Scalar, V: Lanes<T>>(y: &mut [T], alpha: T, x: &[T]) {
    assert!(x.len() == y.len(), "the lengths must match");
    let alpha = V::splat(alpha);
    for_chunks::<T, V>(
        y.len(),
        #[inline(always)]
        |at| at.store(y, alpha.mul_add(at.load(x), at.load(y))),
    );
}

/// x ← α·x.
#[inline(always)]
pub fn scale_in<T: Scalar, V: Lanes<T>>(x: &mut [T], alpha: T) {
    let alpha = V::splat(alpha);
    for_chunks::<T, V>(
        x.len(),
        #[inline(always)]
        |at| at.store(x, alpha * at.load(x)),
    );
}

/// The largest magnitude of a part, among finite numbers.
#[inline(always)]
pub fn largest_in<T: Scalar, V: Lanes<T>>(x: &[T]) -> T::Real {
    let mut largest = [V::zero(); 4];
    for_chunks_by_four::<T, V>(
        x.len(),
        #[inline(always)]
        |k, at| largest[k] = largest[k].max(at.load::<T, V>(x).abs()),
    );
    largest_lane(largest)
}

/// The largest of all lanes of the accumulators of [`for_chunks_by_four`].
#[inline(always)]
pub fn largest_lane<T: Scalar, V: Lanes<T>>(parts: [V; 4]) -> T::Real {
    let mut all = parts[0].max(parts[1]).max(parts[2].max(parts[3]));
    for _ in 0..V::LEN.ilog2() {
        let (low, high) = all.interleave(all);
        all = low.max(high);
    }
    let mut lanes = [T::ZERO; crate::simd::MAX_LANES];
    all.store(&mut lanes);
    if T::IS_COMPLEX {
        Real::max(lanes[0].re(), lanes[0].im())
    } else {
        lanes[0].re()
    }
}

/// ‖x‖₂. The plain sum of squares serves unless it underflows or overflows.
#[inline(always)]
pub fn norm_in<T: Scalar, V: Lanes<T>>(x: &[T]) -> T::Real {
    let squares = squares_in::<T, V>(x);
    if squares >= T::Real::TINY && squares <= T::Real::MAX {
        squares.sqrt()
    } else {
        rescaled_norm(T::parts(x), squares)
    }
}

#[cold]
#[inline(never)]
fn rescaled_norm<T: Real>(x: &[T], squares: T) -> T {
    // The square of this power of two is half the range of the type, and a little more: enough
    // to lift the smallest subnormal number clear of underflow when it is squared.
    let up = (T::TWO / (T::TINY.sqrt() * T::EPSILON)).binade();
    let factor = if squares < T::ONE { up } else { T::ONE / up };
    T::from_f64(Measure::Squares(factor).of(MatRef::from(x))).sqrt() / factor
}

/// The dot product xᵀy. For complex numbers it is xᴴy: those of x are conjugated.
#[doc(alias = "ddot")]
pub fn dot<T: Scalar>(x: &[T], y: &[T]) -> T {
    dispatch!(Scalar: dot_in(x: &'a [T], y: &'a [T]) -> T)
}

/// y ← y + α·x.
#[doc(alias = "daxpy")]
pub fn add_scaled<T: Scalar>(y: &mut [T], alpha: T, x: &[T]) {
    dispatch!(Scalar: add_scaled_in(y: &'a mut [T], alpha: T, x: &'a [T]))
}

/// x ← α·x.
#[doc(alias = "dscal")]
pub fn scale<T: Scalar>(x: &mut [T], alpha: T) {
    dispatch!(Scalar: scale_in(x: &'a mut [T], alpha: T))
}

/// The Euclidean norm ‖x‖₂, accurate however small or large the entries are.
#[doc(alias = "dnrm2")]
pub fn norm<T: Scalar>(x: &[T]) -> T::Real {
    fn of_parts<T: Real>(x: &[T]) -> T {
        dispatch!(norm_in(x: &'a [T]) -> T)
    }
    of_parts(T::parts(x))
}
