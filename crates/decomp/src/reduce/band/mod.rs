//! What the two-stage reductions share.
//!
//! A one-stage reduction passes over the whole trailing matrix for every column, and runs at the
//! speed of memory once that has left the cache. Two stages avoid it (Bischof, Lang and Sun).
//! The first stops at a *band*, which matrix products can reach. The second narrows the band by
//! chasing bulges down it; that is only O(n²·width) work, on data that fits in cache.
//!
//! The price is a second set of reflectors to apply to the vectors, if vectors are wanted.

#[cfg(feature = "alloc")]
mod chase;
#[cfg(feature = "alloc")]
mod chased;
#[cfg(feature = "alloc")]
mod square;
#[cfg(feature = "alloc")]
mod storage;
#[cfg(feature = "alloc")]
mod wavefront;

#[cfg(feature = "alloc")]
pub(crate) use {chase::chase, chased::Chased, storage::Band, storage::Kind};

/// The half-width of the band for a matrix of order `n`, if two stages pay from `least_bytes` of
/// the `entries` that a pass reads. It is 1 for one stage.
pub(crate) fn width_for<T>(entries: usize, n: usize, least_bytes: usize) -> usize {
    let band = crate::tuning::get().band;
    if cfg!(feature = "alloc") && entries >= least_bytes / size_of::<T>() && n > 2 * band {
        band
    } else {
        1
    }
}

/// Without an allocator there is no second stage.
#[cfg(not(feature = "alloc"))]
pub(crate) struct Chased<T>(core::convert::Infallible, core::marker::PhantomData<T>);

#[cfg(not(feature = "alloc"))]
impl<T> Chased<T> {
    pub fn apply(&self, _: core_mat::MatMut<'_, T>) {
        match self.0 {}
    }
}
