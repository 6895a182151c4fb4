//! Centring and scaling a block of rows on its way into a product, so the data is never copied whole.
//!
//! A block is held transposed, one observation to a column. SIMD lanes then run over variables,
//! and row-major data, the usual kind, is read as it lies.

use alloc::{vec, vec::Vec};

use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, Real, dispatch, tuning};

/// The observations in a block of `p` variables: enough for an efficient product, and otherwise
/// few enough to stay in cache.
pub(super) fn block_height<T>(p: usize) -> usize {
    let depth = tuning::get().multiply_depth;
    (decomp::internal::cached_rows::<T>(p.max(1)) / 8).clamp(depth / 2, depth)
}

/// x ↦ ((x·before − shift) − remainder)·after, for each variable.
///
/// `before` is a power of two that keeps squares in range. `shift` is close to the mean, so that
/// subtracting it is exact when the mean dwarfs the spread, and `remainder` is the rest.
#[derive(Clone)]
pub(super) struct Standardizer<T> {
    pub before: Vec<T>,
    pub shift: Vec<T>,
    pub remainder: Vec<T>,
    pub after: Vec<T>,
}

impl<T: Real> Standardizer<T> {
    pub fn identity(p: usize) -> Self {
        Self {
            before: vec![T::ONE; p],
            shift: vec![T::ZERO; p],
            remainder: vec![T::ZERO; p],
            after: vec![T::ONE; p],
        }
    }

    /// Standardizes each column of `block`.
    pub fn apply(&self, block: MatMut<'_, T>) {
        #[inline(always)]
        fn kernel<T: Real, V: Lanes<T>>(by: &Standardizer<T>, mut block: MatMut<'_, T>) {
            for_chunks::<T, V>(
                block.nrows(),
                #[inline(always)]
                |at| {
                    let (before, shift): (V, V) = (at.load(&by.before), at.load(&by.shift));
                    let (remainder, after): (V, V) = (at.load(&by.remainder), at.load(&by.after));
                    for j in 0..block.ncols() {
                        let x = block.col_mut(j);
                        at.store(x, (before * at.load(x) - shift - remainder) * after);
                    }
                },
            );
        }
        let by = self;
        dispatch!(kernel(by: &'a Standardizer<T>, block: MatMut<'a, T>))
    }
}
