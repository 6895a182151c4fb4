//! Small steps that the models share: sums that keep their digits, and checked rounding and room.

use alloc::vec::Vec;
use core::any::Any;

use core_mat::buffer::{Buffer, try_collect};
use core_mat::{Mat, Real};

use crate::Error;

/// Whether `T` has fewer digits than `f64`.
pub(crate) fn is_single<T: Real>() -> bool {
    T::EPSILON.to_f64() > f64::EPSILON
}

/// a + b, and what rounding left out of it (Knuth).
pub(crate) fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, (a - (sum - from_b)) + (b - from_b))
}

/// The nearest `W` to `value + remainder`, and the nearest to what that leaves out.
pub(crate) fn split<W: Real>(value: f64, remainder: f64) -> (W, W) {
    let nearest = W::from_f64(value + remainder);
    (nearest, W::from_f64(value - nearest.to_f64() + remainder))
}

/// A sum that carries its rounding errors along, so they do not grow with the number of terms.
#[derive(Clone, Copy, Default)]
pub(crate) struct Total(f64, f64);

impl Total {
    pub fn add(&mut self, term: f64) {
        let (sum, lost) = exact_sum(self.0, term);
        *self = Self(sum, self.1 + lost);
    }

    pub fn value(self) -> f64 {
        self.0 + self.1
    }

    pub fn of(terms: impl Iterator<Item = f64>) -> f64 {
        let mut total = Self::default();
        terms.for_each(|term| total.add(term));
        total.value()
    }
}

/// The mean of some (weight, value) pairs whose weights add up to `mass`, as a shift and the
/// remainder that rounding left out of it. If every value is `origin`, the shift is exactly that.
pub(crate) fn shifted_mean(
    pairs: impl Iterator<Item = (f64, f64)> + Clone,
    mass: f64,
    origin: f64,
) -> (f64, f64) {
    let offset = |from: f64| Total::of(pairs.clone().map(|(w, x)| w * (x - from) / mass));
    let shift = origin + offset(origin);
    (shift, offset(shift))
}

/// `x`, unless it has overflowed.
pub(crate) fn finite<T: Real>(x: T) -> Result<T, Error> {
    if x.is_finite() {
        Ok(x)
    } else {
        Err(decomp::Error::Overflow.into())
    }
}

/// `values` in the data's type, unless one overflows it.
pub(crate) fn rounded<T: Real>(values: impl Iterator<Item = f64>) -> Result<Vec<T>, Error> {
    let list = listed(values.map(T::from_f64))?;
    list.iter().try_for_each(|&x| finite(x).map(drop))?;
    Ok(list)
}

/// The position of the first of the largest values, or 0 if there is none.
pub(crate) fn position_of_largest(values: impl IntoIterator<Item = f64>) -> usize {
    let larger = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values
        .into_iter()
        .enumerate()
        .reduce(larger)
        .map_or(0, |best| best.0)
}

/// An empty list with room for `len` items.
pub(crate) fn with_room<I>(len: usize) -> Result<Vec<I>, decomp::Error> {
    let mut list = Vec::new();
    let reserved = list.try_reserve_exact(len);
    reserved.map_err(|_| decomp::Error::OutOfMemory)?;
    Ok(list)
}

/// `items` in a list that has huge pages if it is long. Filling small ones would take longer than
/// the whole fit of a table with a few rows.
pub(crate) fn listed<I>(items: impl IntoIterator<Item = I>) -> Result<Vec<I>, decomp::Error> {
    try_collect(items).ok_or(decomp::Error::OutOfMemory)
}

/// A list of `len` copies of `item`.
pub(crate) fn filled<I: Clone>(item: I, len: usize) -> Result<Vec<I>, decomp::Error> {
    listed(core::iter::repeat_n(item, len))
}

/// A copy of `items`.
pub(crate) fn copied<I: Copy>(items: &[I]) -> Result<Vec<I>, decomp::Error> {
    listed(items.iter().copied())
}

/// A matrix of zeros.
pub(crate) fn matrix<T: Real>(rows: usize, cols: usize) -> Result<Mat<T>, decomp::Error> {
    Mat::try_zeros(rows, cols).ok_or(decomp::Error::OutOfMemory)
}

/// A buffer of `len` arbitrary numbers.
pub(crate) fn buffer<T: Real>(len: usize) -> Result<Buffer<T>, decomp::Error> {
    Buffer::try_new(len).ok_or(decomp::Error::OutOfMemory)
}

/// A buffer that can be viewed as a matrix of this shape.
pub(crate) fn matrix_buffer<T: Real>(rows: usize, cols: usize) -> Result<Buffer<T>, decomp::Error> {
    Buffer::try_for_matrix(rows, cols).ok_or(decomp::Error::OutOfMemory)
}

/// `values` in the type `T`. If that is `f64`, they stay where they are.
pub(crate) fn into_type<T: Real>(mut values: Vec<f64>) -> Result<Vec<T>, decomp::Error> {
    match <dyn Any>::downcast_mut(&mut values) {
        Some(same) => Ok(core::mem::take(same)),
        None => listed(values.into_iter().map(T::from_f64)),
    }
}
