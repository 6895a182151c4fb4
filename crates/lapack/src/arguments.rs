//! Checking Fortran's arguments, and making views of them. A `position` counts arguments from 1.

use core_mat::{ConjRef, MatMut, MatRef, Real, Scalar, threads};
use decomp::Triangle;

use crate::call::{Outcome, Stop};

/// Fails unless the argument at `position` is legal.
#[inline(always)]
pub fn require(is_legal: bool, position: i32) -> Outcome {
    is_legal.then_some(()).ok_or(Stop::Illegal(position))
}

/// A dimension, which may be zero.
#[inline(always)]
pub fn size(n: &i32, position: i32) -> Outcome<usize> {
    usize::try_from(*n).map_err(|_| Stop::Illegal(position))
}

/// What a letter of either case stands for, among the `choices`.
#[inline(always)]
pub fn choice<C: Copy>(letter: &u8, choices: &[(u8, C)], position: i32) -> Outcome<C> {
    let letter = letter.to_ascii_uppercase();
    let found = choices.iter().find(|choice| choice.0 == letter);
    found.map(|choice| choice.1).ok_or(Stop::Illegal(position))
}

/// Whether vectors are wanted.
#[inline(always)]
pub fn wants_vectors(job: &u8, position: i32) -> Outcome<bool> {
    choice(job, &[(b'V', true), (b'N', false)], position)
}

/// The triangle that is referenced.
#[inline(always)]
pub fn triangle(uplo: &u8, position: i32) -> Outcome<Triangle> {
    let choices = [(b'U', Triangle::Upper), (b'L', Triangle::Lower)];
    choice(uplo, &choices, position)
}

/// A column-major matrix whose leading dimension has been checked.
pub struct Array<T> {
    start: *mut T,
    rows: usize,
    stride: usize,
}

impl<T: Scalar> Array<T> {
    /// `position` is that of the leading dimension. An array that is not referenced has no `rows`.
    #[inline(always)]
    pub fn new(start: *const T, rows: usize, leading: &i32, position: i32) -> Outcome<Self> {
        let (start, stride) = (start.cast_mut(), size(leading, position)?);
        require(stride >= rows.max(1), position)?;
        Ok(Self {
            start,
            rows,
            stride,
        })
    }

    /// # Safety
    /// The array must have so many columns, which nothing writes while the view lives.
    #[inline(always)]
    pub unsafe fn view<'a>(self, cols: usize) -> MatRef<'a, T> {
        // SAFETY: the caller vouches for the entries.
        unsafe { MatRef::from_raw_parts(self.start, (self.rows, cols), (1, self.stride as isize)) }
    }

    /// # Safety
    /// The array must have so many columns, which nothing else uses while the view lives.
    #[inline(always)]
    pub unsafe fn view_mut<'a>(self, cols: usize) -> MatMut<'a, T> {
        // SAFETY: the caller vouches for the entries.
        unsafe { MatMut::from_raw_parts(self.start, (self.rows, cols), self.stride) }
    }
}

/// A vector to write to. If it is empty, `start` may be null.
///
/// # Safety
/// It must have `len` entries, which nothing else uses while the slice lives.
#[inline(always)]
pub unsafe fn vector<'a, E>(start: *mut E, len: usize) -> &'a mut [E] {
    match len {
        0 => &mut [],
        // SAFETY: the caller vouches for the entries.
        _ => unsafe { core::slice::from_raw_parts_mut(start, len) },
    }
}

/// Copies a result to the caller's array. On one thread that would be a twentieth of an eigenproblem.
pub fn copy<T: Scalar>(to: MatMut<'_, T>, from: ConjRef<'_, T>) {
    let work = threads::work([to.nrows(), to.ncols(), 2 * threads::PASS]);
    let width = to.ncols().div_ceil(threads::count(work)).max(1);
    threads::for_each(work, to.col_strips(width), |(j, mut strip)| {
        strip.copy_from(from.cols(j..j + strip.ncols()));
    });
}

/// Marks values that were not found, for callers that do not look at `info`.
pub fn poison<R: Real>(values: &mut [R]) {
    values.fill(R::from_f64(f64::NAN));
}
