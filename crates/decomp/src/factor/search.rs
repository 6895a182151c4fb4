//! Finding a pivot in registers: first its size, as a pass goes by, and then its row.

use core_mat::Scalar;
use core_mat::simd::{Lanes, MAX_LANES, lanes_below};

#[inline(always)]
pub(crate) fn lane_of<T: Scalar, V: Lanes<T>>(x: V, lane: usize) -> T {
    let mut lanes = [T::ZERO; MAX_LANES];
    x.store(&mut lanes);
    lanes[lane]
}

/// The size of each lane as a pivot, in each of its parts.
#[inline(always)]
pub(crate) fn sizes_of<T: Scalar, V: Lanes<T>>(x: V) -> V {
    if T::IS_COMPLEX {
        x.abs() + x.abs().swap_parts()
    } else {
        x.abs()
    }
}

/// The largest of the lanes, in every lane.
#[inline(always)]
pub(crate) fn largest_everywhere<T, V: Lanes<T>>(mut x: V) -> V {
    for level in 0..V::LEN.ilog2() {
        x = x.max(x.shuffle_xor(1 << level));
    }
    x
}

/// The first row from `k` on whose magnitude is not below the size in all lanes of `sizes`. A branch on each register would be
/// mispredicted, so 64 rows are compared at a time.
#[inline(always)]
pub(crate) fn first_as_large<T: Scalar, V: Lanes<T>>(col: &[T], k: usize, sizes: V) -> usize {
    let (mut top, mut skipped) = (k - k % V::LEN, u64::from(lanes_below(k % V::LEN)));
    while top < col.len() {
        let mut smaller = 0;
        for chunk in col[top..col.len().min(top + 64)].chunks_exact(V::LEN).rev() {
            smaller = smaller << V::LEN | u64::from(sizes_of(V::load(chunk)).less(sizes));
        }
        if smaller | skipped != u64::MAX {
            return top + (smaller | skipped).trailing_ones() as usize;
        }
        (top, skipped) = (top + 64, 0);
    }
    k
}

/// 1/`pivot`, whose size is given. For a real one the division starts before its row is known.
#[cfg(feature = "alloc")]
#[inline(always)]
pub(crate) fn reciprocal_of<T: Scalar>(pivot: T, size: T::Real) -> T {
    if T::IS_COMPLEX {
        T::ONE.divided_by(pivot)
    } else {
        T::from_real(T::Real::ONE / size * pivot.re().direction())
    }
}
