//! The door: checking arguments, and scaling a matrix into the safe range.
//!
//! Every solver works on A divided by its *unit*, the power of two that brings its largest entry
//! into [1, 2), or the largest part of a complex one.
//! The division is exact, nothing inside can overflow, and whatever underflows is
//! far below rounding error.

use core_mat::kernels::{self, copy_scaled};
use core_mat::scratch::Scratch;
use core_mat::simd::{HAS_SIMD, Lanes, for_aligned_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, threads};

use crate::door::error::{Error, Result};

/// Which entries of a symmetric or Hermitian matrix are read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Triangle {
    /// All of them. Mirror images are averaged, and it is an error if they differ by more than
    /// about 16·√n·ε times the largest entry.
    #[default]
    Both,
    /// The diagonal and below. The rest may hold anything, and the diagonal is taken as real.
    Lower,
    /// The diagonal and above, likewise.
    Upper,
}

/// The unit of `a`, or an error that names its first entry that is not finite.
pub fn unit_of<T: Scalar>(a: MatRef<'_, T>) -> Result<T::Real> {
    let largest = a.largest_part();
    for col in 0..if largest.is_finite() { 0 } else { a.ncols() } {
        if let Some(row) = (0..a.nrows()).find(|&row| !a[(row, col)].is_finite()) {
            return Err(Error::NotFinite { row, col });
        }
    }
    Ok(largest.binade())
}

/// [`unit_of`] for the argument called `name`, which is not the matrix.
pub(crate) fn check_argument<T: Scalar>(name: &'static str, a: MatRef<'_, T>) -> Result<T::Real> {
    unit_of(a).map_err(|error| match error {
        Error::NotFinite { row, col } => Error::ArgumentNotFinite { name, row, col },
        error => error,
    })
}

/// A copy of `a` divided by `unit`, in `scratch`.
pub(crate) fn scaled_copy<'a, T: Scalar>(
    a: MatRef<'_, T>,
    unit: T::Real,
    scratch: &mut Scratch<'a, T>,
) -> MatMut<'a, T> {
    let mut copy = scratch.matrix(a.nrows(), a.ncols());
    copy_scaled(copy.reborrow(), T::Real::ONE / unit, a);
    copy
}

/// Multiplies results by the unit that their input was divided by.
pub(crate) fn unscale<T: Scalar>(values: &mut [T], unit: T::Real) -> Result {
    values.iter_mut().for_each(|x| *x = x.times(unit));
    if values.iter().all(|x| x.is_finite()) {
        Ok(())
    } else {
        Err(Error::Overflow)
    }
}

/// Multiplies results by the ratio of two units, even if that ratio is out of range itself.
pub(crate) fn unscale_by_ratio<T: Scalar>(
    values: &mut [T],
    over: T::Real,
    under: T::Real,
) -> Result {
    if (T::Real::MIN_POSITIVE..=T::Real::MAX).contains(&(over / under)) {
        return unscale(values, over / under);
    }
    unscale(values, over).and_then(|()| unscale(values, T::Real::ONE / under))
}

/// Checks the shape of the argument called `name`.
pub(crate) fn check_shape(
    name: &'static str,
    given: (usize, usize),
    expected: (usize, usize),
) -> Result {
    if given == expected {
        Ok(())
    } else {
        Err(Error::WrongShape {
            name,
            expected,
            given,
        })
    }
}

/// Checks that an orthogonal factor has `rows` rows, and either `thin` columns or all of them.
pub(crate) fn check_factor<T: Scalar>(
    name: &'static str,
    factor: &MatMut<'_, T>,
    rows: usize,
    thin: usize,
) -> Result {
    check_shape(
        name,
        factor.shape(),
        (rows, if factor.ncols() == rows { rows } else { thin }),
    )
}

/// Checks the length of lent memory.
pub(crate) fn check_scratch<T: Scalar>(memory: &mut [T], needed: usize) -> Result<Scratch<'_, T>> {
    match memory.len() {
        given if given < needed => Err(Error::ScratchTooShort { needed, given }),
        _ => Ok(Scratch::new(memory)),
    }
}

/// The order of a square matrix.
pub(crate) fn order_of<T: Scalar>(a: MatRef<'_, T>) -> Result<usize> {
    let (rows, cols) = a.shape();
    if rows == cols {
        Ok(rows)
    } else {
        Err(Error::NotSquare { rows, cols })
    }
}

/// Fills the lower triangle of `copy` with a symmetric matrix divided by its unit, which it returns.
pub(crate) fn load_symmetric<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    mut copy: MatMut<'_, T>,
) -> Result<T::Real> {
    if triangle == Triangle::Both {
        let unit = unit_of(a)?;
        return average_triangles(a, unit, copy).map(|()| unit);
    }
    copy.copy_from(if triangle == Triangle::Lower {
        a.into()
    } else {
        a.adjoint()
    });
    kernels::mirror_lower(copy.reborrow());
    let unit = unit_of(copy.view()).map_err(|error| match error {
        Error::NotFinite { row, col } if triangle == Triangle::Upper => {
            Error::NotFinite { row: col, col: row }
        }
        error => error,
    })?;
    (0..a.ncols())
        .for_each(|j| kernels::scale(T::parts_mut(&mut copy.col_mut(j)[j..]), T::Real::ONE / unit));
    Ok(unit)
}

/// How far an entry of a scaled symmetric matrix may be from its average with its mirror image.
#[inline(always)]
pub(crate) fn asymmetry_tolerance<T: Real>(n: usize) -> T {
    T::from_usize(8) * T::from_usize(n).sqrt() * T::EPSILON
}

/// The columns that are compared with their mirror images at a time.
pub(crate) const STRIP: usize = 32;

/// Sets the lower triangle of `copy` to (A + Aᴴ)/2 in units of `unit`, if the two are close.
fn average_triangles<T: Scalar>(a: MatRef<'_, T>, unit: T::Real, copy: MatMut<'_, T>) -> Result {
    let work = threads::work([a.nrows(), a.ncols(), threads::PASS]);
    threads::try_for_each(work, copy.col_strips(STRIP), |(first, strip)| {
        average_strip(a, unit, first, strip.into_block(first.., ..))
    })
}

/// Fails as [`load_symmetric`] would on a square matrix with this `unit`, but makes no copy.
#[cfg(feature = "alloc")]
pub(crate) fn check_symmetric<T: Scalar>(a: MatRef<'_, T>, unit: T::Real) -> Result {
    let (n, work) = (
        a.ncols(),
        threads::work([a.nrows(), a.ncols(), threads::PASS]),
    );
    threads::try_for_each(work, (0..n).step_by(STRIP), |first| {
        let mut memory = crate::door::memory::buffer(core_mat::scratch::matrix_len(n, STRIP))?;
        average_strip(
            a,
            unit,
            first,
            memory.matrix(n - first, STRIP.min(n - first)),
        )
    })
}

/// Sets `sum` to the average's columns from `first` on, from that row down.
pub(crate) fn average_strip<T: Scalar>(
    a: MatRef<'_, T>,
    unit: T::Real,
    first: usize,
    mut sum: MatMut<'_, T>,
) -> Result {
    let (n, cols) = (a.ncols(), first..first + sum.ncols());
    let (is_transposed, a) = (!a.is_col_major(), if a.is_col_major() { a } else { a.t() });
    // Halves, so that the sum cannot overflow and a symmetric pair is copied exactly.
    let (half, tolerance) = (T::Real::HALF / unit, asymmetry_tolerance(n));
    copy_scaled(
        sum.reborrow(),
        half,
        a.adjoint().block(first.., cols.clone()),
    );
    let part = a.block(first.., cols.clone());
    let is_close = {
        let sum = sum.reborrow();
        dispatch!(Scalar: add_if_close(sum: MatMut<'a, T>, half: T::Real, part: MatRef<'a, T>, tolerance: T::Real) -> bool)
    };
    if is_close {
        if is_transposed {
            sum.conjugate();
        }
        return Ok(());
    }
    let differs = |&(i, j): &(usize, usize)| {
        (a[(i, j)].times(half) - a[(j, i)].conj().times(half)).largest_part() > tolerance
    };
    let place = cols.flat_map(|j| (j..n).map(move |i| (i, j))).find(differs);
    place.map_or(Ok(()), |(row, col)| Err(Error::NotSymmetric { row, col }))
}

/// Adds α·A to `sum` on and below the diagonal. Says whether the terms were all close.
#[inline(always)]
fn add_if_close<T: Scalar, V: Lanes<T>>(
    mut sum: MatMut<'_, T>,
    alpha: T::Real,
    a: MatRef<'_, T>,
    tolerance: T::Real,
) -> bool {
    let mut far_apart = 0;
    for j in 0..a.ncols() {
        let sum = sum.col_mut(j);
        if HAS_SIMD && a.is_col_major() {
            let col = a.col(j);
            for_aligned_chunks::<T, V>(
                j,
                col.len(),
                #[inline(always)]
                |at| {
                    let (x, y): (V, V) =
                        (V::splat_parts(alpha).mul_parts(at.load(col)), at.load(sum));
                    far_apart |= V::splat_parts(tolerance).less((x - y).abs());
                    at.store(sum, x + y);
                },
            );
        } else {
            for i in j..a.nrows() {
                far_apart |=
                    u32::from((a[(i, j)].times(alpha) - sum[i]).largest_part() > tolerance);
                sum[i] += a[(i, j)].times(alpha);
            }
        }
    }
    far_apart == 0
}

/// The longer and the shorter side of a matrix.
pub(crate) const fn sides(rows: usize, cols: usize) -> (usize, usize) {
    if rows >= cols {
        (rows, cols)
    } else {
        (cols, rows)
    }
}
