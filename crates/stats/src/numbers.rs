//! Small steps that the models share: sums that keep their digits, and checked rounding and room.

use alloc::vec::Vec;
use core::any::Any;

use core_mat::buffer::{Buffer, try_collect};
use core_mat::compensated::Total;
use core_mat::kernels::multiply;
use core_mat::{Mat, MatRef, Real};

use crate::Error;

/// Whether `T` has fewer digits than `f64`.
pub(crate) fn is_single<T: Real>() -> bool {
    T::PRECISION < f64::PRECISION
}

/// Joins the terms of all `items`, in eight chains that do not wait for each other.
pub(crate) fn fold<I: Copy>(
    items: &[I],
    start: f64,
    term: impl Fn(I) -> f64,
    join: impl Fn(f64, f64) -> f64,
) -> f64 {
    let (eights, rest) = items.as_chunks::<8>();
    let mut chains = [start; 8];
    for eight in eights {
        for k in 0..8 {
            chains[k] = join(chains[k], term(eight[k]));
        }
    }
    let rest = rest.iter().map(|&x| term(x));
    chains.into_iter().chain(rest).fold(start, &join)
}

/// The sum of the terms of all `items`. Its error does not grow with their number.
fn sum<I: Copy>(items: &[I], term: impl Fn(I) -> f64) -> f64 {
    Total::of(
        items
            .chunks(128)
            .map(|run| fold(run, 0.0, &term, |a, b| a + b)),
    )
}

/// A mean in two parts: a shift, and the remainder that rounding left out of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Centre {
    pub shift: f64,
    pub remainder: f64,
}

impl Centre {
    /// The mean of `items`, of which `entry` gives the weight and the value. The weights add up to
    /// `mass`. It is summed as offsets, so if every value is `origin`, the shift is exactly that.
    pub fn of<I: Copy>(
        items: &[I],
        entry: impl Fn(I) -> (f64, f64),
        mass: f64,
        origin: f64,
    ) -> Self {
        // In this unit, the sum cannot overflow.
        let unit = 0.5 / mass.binade();
        let offset = |from: f64| {
            let term = |(weight, x): (f64, f64)| weight * unit * (x - from);
            sum(items, |item| term(entry(item))) / (mass * unit)
        };
        let shift = origin + offset(origin);
        Self {
            shift,
            remainder: offset(shift),
        }
    }

    pub fn subtracted_from(self, x: f64) -> f64 {
        x - self.shift - self.remainder
    }

    /// The weighted sum of the squares of the `items` about it.
    pub fn squares<I: Copy>(self, items: &[I], entry: impl Fn(I) -> (f64, f64)) -> f64 {
        let term =
            |(weight, x): (f64, f64)| weight * self.subtracted_from(x) * self.subtracted_from(x);
        sum(items, |item| term(entry(item)))
    }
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

/// What a step that can only run out of memory gave.
pub(crate) fn granted<R>(result: Option<R>) -> Result<R, decomp::Error> {
    result.ok_or(decomp::Error::OutOfMemory)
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

/// The matrix with these entries, which are asked for column by column.
pub(crate) fn tabulated<T: Real>(
    rows: usize,
    cols: usize,
    mut entry: impl FnMut(usize, usize) -> T,
) -> Result<Mat<T>, decomp::Error> {
    let mut a = matrix(rows, cols)?;
    for j in 0..cols {
        (a.col_mut(j).iter_mut().enumerate()).for_each(|(i, x)| *x = entry(i, j));
    }
    Ok(a)
}

/// A·B.
pub(crate) fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Result<Mat<f64>, decomp::Error> {
    let mut c = matrix(a.nrows(), b.ncols())?;
    multiply(c.view_mut(), a, b);
    Ok(c)
}

/// The other columns of `a`, in the same memory, and its last.
pub(crate) fn split_last_column(a: Mat<f64>) -> Result<(Mat<f64>, Vec<f64>), decomp::Error> {
    let (rows, cols, mut entries) = (a.nrows(), a.ncols() - 1, a.into_vec());
    let last = listed(entries.drain(rows * cols..))?;
    Ok((Mat::from_col_major(entries, rows, cols), last))
}

/// A buffer that can be viewed as a matrix of this shape.
pub(crate) fn matrix_buffer<T: Real>(rows: usize, cols: usize) -> Result<Buffer<T>, decomp::Error> {
    Buffer::try_for_matrix(rows, cols).ok_or(decomp::Error::OutOfMemory)
}

/// A copy of `from`, whose columns are contiguous, in any type.
pub(crate) fn converted<T: Real, W: Real>(from: MatRef<'_, T>) -> Result<Mat<W>, decomp::Error> {
    let mut to = matrix(from.nrows(), from.ncols())?;
    for j in 0..from.ncols() {
        let pairs = to.col_mut(j).iter_mut().zip(from.col(j));
        pairs.for_each(|(to, x)| *to = W::from_f64(x.to_f64()));
    }
    Ok(to)
}

/// `a` in the type `W`. If that is its own, it stays where it is.
pub(crate) fn into_type<T: Real, W: Real>(mut a: Mat<T>) -> Result<Mat<W>, decomp::Error> {
    match <dyn Any>::downcast_mut(&mut a) {
        Some(same) => Ok(core::mem::replace(same, Mat::zeros(0, 0))),
        None => converted(a.view()),
    }
}
