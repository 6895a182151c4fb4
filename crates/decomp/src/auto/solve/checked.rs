//! One call for A·X = B, A⁻¹ or the determinant, with the checks that a careful user would make.
//!
//! - Rows and then columns are scaled by powers of two until the largest entry of each is near 1. That is
//!   exact, and keeps the units of the equations and of the unknowns out of the condition number.
//! - If U has grown far beyond A, the matrix is one of the rare ones that defeat partial pivoting, and
//!   is factored again with complete pivoting.
//! - Two solves, or for a small matrix a cheap bound, show that most are far from singular. Any other gets an
//!   estimate of its condition number, which takes about seven. If that is over 1/ε, there is no answer worth
//!   returning. But in a sparse matrix the largest entries can mislead the scaling, so it is tried once more from
//!   the diagonal. That is close to the best scaling for a covariance.

use alloc::vec::Vec;

use core_mat::buffer::try_zeros;
use core_mat::kernels::vector::{largest_lane, scale_in};
use core_mat::kernels::{Measure, measure_columns};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, dispatch, precompiled};

use super::factorization::{Factorization, Kind, finite, load_side, rescale};
use super::lu::{eliminate, finish};
use super::tiny;
use crate::door::error::{Error, Result};
use crate::door::exchanges::origin;
use crate::door::input::{Triangle, order_of, unit_of};
use crate::door::memory::{listed, matrix, vector};
use crate::door::triangle::check_triangle;
use crate::factor::factors::Factors;
use crate::factor::load::load;
use crate::factor::lu::{unmoved, with_complete_pivoting};
use crate::factor::tiles::is_plain;
use crate::factor::transpose::transpose;

/// The factors of R⁻¹·A·C⁻¹, where R and C are diagonal and hold the units of the rows and columns.
struct Equilibrated<T: Scalar> {
    lu: Factorization<T>,
    col_swaps: Vec<u32>,
    norm: T::Real,
    /// Whether a bound has already shown that A is not singular.
    is_clear: bool,
    /// The diagonal of R, and then that of C.
    units: Vec<T::Real>,
}

/// The units that the columns have before the rows are scaled.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Ones,
    RootsOfDiagonal,
}

impl<T: Scalar> Equilibrated<T> {
    /// The factors, unless A is singular to working precision.
    fn regular(a: MatRef<'_, T>) -> Result<Self> {
        let attempt = |start| Self::new(a, start).and_then(Self::if_regular);
        match attempt(Start::Ones) {
            Err(singular @ Error::Singular { .. }) => {
                attempt(Start::RootsOfDiagonal).map_err(|error| match error {
                    Error::OutOfMemory => error,
                    _ => singular,
                })
            }
            outcome => outcome,
        }
    }

    fn new(a: MatRef<'_, T>, start: Start) -> Result<Self> {
        let n = order_of(a)?;
        let lu = Factorization::new(n, n, Kind::Lu { norm: Scalar::ZERO })?;
        let mut f = Self {
            lu,
            col_swaps: Vec::new(),
            norm: Scalar::ZERO,
            is_clear: false,
            units: vector(2 * n)?,
        };
        let outcome = if start == Start::Ones && unmoved::suits::<T>(n) {
            let ((padded, _, pivots), (rows, cols)) = (f.lu.parts(), f.units.split_at_mut(n));
            let (first_zero, norm) = unmoved::factor(padded, Some(a), pivots, Some([rows, cols]));
            if !norm.is_finite() {
                unit_of(a)?;
            }
            (f.norm, f.lu.is_transposed) = (norm, true);
            finish(&mut f.lu, norm, first_zero)
        } else {
            f.load(a, start)?;
            if !is_plain(n) {
                transpose(f.lu.padded());
                f.lu.is_transposed = true;
            }
            eliminate(&mut f.lu, f.norm)
        };
        // The entries start under 2, and those of a random matrix grow to about √n times that.
        let most = T::Real::from_usize(16 + 2 * n);
        f.is_clear = outcome.is_ok() && f.is_clearly_regular(most);
        if f.is_clear || f.lu.entries().largest_part() < most {
            return outcome.map(|()| f);
        }
        f.load(a, start)?;
        f.col_swaps = try_zeros(n).ok_or(Error::OutOfMemory)?;
        let (padded, _, row_swaps) = f.lu.parts();
        match with_complete_pivoting(padded.into_block(..n, ..n), row_swaps, &mut f.col_swaps) {
            Some(k) => Err(Error::Singular {
                col: origin(k, &f.col_swaps),
            }),
            None => Ok(f),
        }
    }

    /// Copies A and scales it.
    fn load(&mut self, a: MatRef<'_, T>, start: Start) -> Result {
        self.lu.is_transposed = false;
        if !load(self.lu.padded(), a).size.is_finite() {
            unit_of(a)?;
        }
        let (n, (rows, cols)) = (a.ncols(), self.units.split_at_mut(a.ncols()));
        let mut scaled = self.lu.padded().into_block(..n, ..n);
        cols.fill(Scalar::ONE);
        for j in (0..n).filter(|&j| start == Start::RootsOfDiagonal && a[(j, j)] != T::ZERO) {
            cols[j] = a[(j, j)].largest_part().sqrt().binade();
            rescale(scaled.block_mut(.., j..=j), T::Real::ONE / cols[j]);
        }
        measure_columns(rows, Measure::Largest, scaled.view().t());
        rows.iter_mut()
            .for_each(|unit| *unit = T::Real::ONE / unit.binade());
        self.norm = if T::IS_COMPLEX {
            let of_parts = listed((0..2 * n).map(|i| rows[i / 2]))?;
            scale_columns(scaled.reborrow().into_parts(), &of_parts, cols);
            scaled.view().norm_1()
        } else {
            scale_columns(scaled.into_parts(), rows, cols)
        };
        rows.iter_mut()
            .for_each(|unit| *unit = T::Real::ONE / *unit);
        Ok(())
    }

    /// Whether a small U has no entry of `most`, and a cheap bound keeps the condition number under 1/ε. The columns of L⁻¹ add
    /// up to at most 2ⁿ⁻¹, and those of U⁻¹ to what they would if no terms cancelled.
    #[inline(always)]
    fn is_clearly_regular(&self, most: T::Real) -> bool {
        const MOST_ORDER: usize = crate::tuning::TUNED.unmoved_lu_order;
        let (u, n) = (self.lu.entries(), self.lu.order);
        if T::IS_COMPLEX || n > MOST_ORDER {
            return false;
        }
        let (mut sums, mut largest, mut total) =
            ([T::Real::ZERO; MOST_ORDER], T::Real::ZERO, T::Real::ZERO);
        for j in 0..n {
            let (mut sum, mut size) = (T::Real::ONE, u[(j, j)].abs());
            for k in 0..j {
                (sum, size) = (
                    sum + sums[k] * u[(k, j)].abs(),
                    Real::max(size, u[(k, j)].abs()),
                );
            }
            sums[j] = sum * (T::Real::ONE / u[(j, j)].abs());
            (largest, total) = (Real::max(largest, size), total + sums[j]);
        }
        largest < most
            && total * T::Real::from_usize(1 << n) * self.norm * T::Real::EPSILON < T::Real::ONE
    }

    fn if_regular(self) -> Result<Self> {
        if self.is_clear {
            return Ok(self);
        }
        let (u, n) = (self.lu.entries(), self.lu.order);
        let (f, x) = (self.factors(), &mut vector(n)?[..]);
        if f.probe_inverse(x) * self.norm * T::Real::EPSILON < T::Real::from_f64(1e-4)
            || f.estimate_condition(self.norm, Scalar::ONE, x) >= T::Real::EPSILON
        {
            return Ok(self);
        }
        let smallest = (0..n).fold(0, |best, k| {
            if u[(k, k)].abs() < u[(best, best)].abs() {
                k
            } else {
                best
            }
        });
        Err(Error::Singular {
            col: origin(smallest, &self.col_swaps),
        })
    }

    #[inline(always)]
    fn factors(&self) -> Factors<'_, T> {
        let mut f = Factors::of_lu(self.lu.entries(), self.lu.lists().1);
        f.col_swaps = &self.col_swaps;
        f
    }
}

/// Multiplies each row by its factor, and then divides each column by its unit, which joins `units`.
/// Returns the 1-norm of the result.
fn scale_columns<T: Real>(a: MatMut<'_, T>, factors: &[T], units: &mut [T]) -> T {
    dispatch!(scale_columns_in(a: MatMut<'a, T>, factors: &'a [T], units: &'a mut [T]) -> T)
}

#[inline(always)]
fn scale_columns_in<T: Real, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    factors: &[T],
    units: &mut [T],
) -> T {
    let mut norm = T::ZERO;
    for j in 0..a.ncols() {
        let (col, mut largest, mut sum) = (a.col_mut(j), V::zero(), V::zero());
        for_chunks::<T, V>(
            col.len(),
            #[inline(always)]
            |at| {
                let x = V::mul(at.load(col), at.load(factors));
                at.store(col, x);
                (largest, sum) = (largest.max(x.abs()), sum + x.abs());
            },
        );
        let unit = largest_lane([largest; 4]).binade();
        if unit != T::ONE {
            scale_in::<T, V>(col, T::ONE / unit);
        }
        (units[j], norm) = (units[j] * unit, norm.max(sum.sum() / unit));
    }
    norm
}

/// The X for which A·X = B, for a square A. A slice is one column.
///
/// Rows and columns are scaled first, so they may be in any units. To solve with one matrix
/// many times, or with no check of its condition, use [`lu`](fn@crate::lu).
///
/// ```
/// let x = decomp::solve(&[[1.0, 3.0], [2.0, 4.0]], &[7.0, 10.0])?;
/// assert_eq!(x.as_slice(), [1.0, 2.0]);
///
/// let singular = decomp::solve(&[[0.1, 0.3], [0.7, 2.1]], &[1.0, 1.0]);
/// assert_eq!(singular, Err(decomp::Error::Singular { col: 1 }));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If A is singular to working precision or is not square, `b` has the wrong number of rows, an entry
/// is not finite, X overflows, or memory runs out.
#[doc(alias = "dgesv", alias = "dgesvx")]
pub fn solve<'a, 'b, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
    b: impl Into<MatRef<'b, T>>,
) -> Result<Mat<T>, Error> {
    fn run<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
        tiny::solve(a, b).map_or_else(|| eliminate(a, b), Ok)
    }
    #[inline(never)]
    fn eliminate<T: Scalar>(a: MatRef<'_, T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
        let (f, (mut x, unit)) = (Equilibrated::regular(a)?, load_side(b, a.nrows())?);
        let divide = |x: &mut Mat<T>, units: &[T::Real]| {
            (0..x.ncols()).for_each(|j| {
                x.col_mut(j)
                    .iter_mut()
                    .zip(units)
                    .for_each(|(x, &unit)| *x = x.over(unit))
            });
        };
        let (rows, cols) = f.units.split_at(a.nrows());
        divide(&mut x, rows);
        f.factors().solve(x.view_mut());
        divide(&mut x, cols);
        rescale(x.view_mut(), unit);
        finite(x)
    }
    let (a, b) = (a.into(), b.into());
    precompiled!(Scalar: run(a: MatRef<'a, T>, b: MatRef<'a, T>) -> Result<Mat<T>>)
}

/// The inverse of a square matrix. To apply it, [`solve`] is faster and more accurate.
///
/// ```
/// let inverse = decomp::inverse(&[[1.0, 3.0], [2.0, 4.0]])?;
/// assert_eq!(inverse, decomp::Mat::from([[-2.0, 1.5], [1.0, -0.5]]));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// As for [`solve`].
#[doc(alias = "inv", alias = "try_inverse")]
pub fn inverse<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Mat<T>, Error> {
    fn run<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>> {
        tiny::inverse(a).map_or_else(|| eliminate(a), Ok)
    }
    #[inline(never)]
    fn eliminate<T: Scalar>(a: MatRef<'_, T>) -> Result<Mat<T>> {
        let (f, mut x) = (Equilibrated::regular(a)?, matrix(a.nrows(), a.ncols())?);
        f.factors().invert(x.view_mut());
        let (rows, cols) = f.units.split_at(a.nrows());
        for (j, &row_unit) in rows.iter().enumerate() {
            let factor = T::Real::ONE / row_unit;
            x.col_mut(j)
                .iter_mut()
                .zip(cols)
                .for_each(|(x, &unit)| *x = x.over(unit).times(factor));
        }
        finite(x)
    }
    let a = a.into();
    precompiled!(Scalar: run(a: MatRef<'a, T>) -> Result<Mat<T>>)
}

/// The determinant of a square matrix. That of a singular one is zero, or the size of rounding errors.
///
/// A large matrix often has one that is out of the type's range. Use
/// [`log_determinant`](Factorization::log_determinant) for those.
///
/// ```
/// assert_eq!(decomp::determinant(&[[1.0, 3.0], [2.0, 4.0]])?, -2.0);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, an entry is not finite, the result overflows, or memory runs out.
#[doc(alias = "det")]
pub fn determinant<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<T, Error> {
    fn run<T: Scalar>(a: MatRef<'_, T>) -> Result<T> {
        tiny::determinant(a).map_or_else(|| eliminate(a), Ok)
    }
    #[inline(never)]
    fn eliminate<T: Scalar>(a: MatRef<'_, T>) -> Result<T> {
        let f = match Equilibrated::new(a, Start::Ones) {
            Err(Error::Singular { .. }) => return Ok(T::ZERO),
            f => f?,
        };
        let units = f.units.iter();
        let value: T = units
            .fold(f.factors().product(), |product, &unit| {
                product.times(T::from_real(unit))
            })
            .value();
        value.is_finite().then_some(value).ok_or(Error::Overflow)
    }
    let a = a.into();
    precompiled!(Scalar: run(a: MatRef<'a, T>) -> Result<T>)
}

/// The X for which T·X = B, where T is one triangle of `t`. A slice is one column.
///
/// With [`Triangle::Both`], one triangle must be zeros. [`Factors::triangular`] does more with T, in place.
///
/// ```
/// use decomp::Triangle;
///
/// let x = decomp::solve_triangular(&[[2.0, 1.0], [9.0, 4.0]], Triangle::Upper, &[4.0, 8.0])?;
/// assert_eq!(x.as_slice(), [1.0, 2.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If T has a zero on its diagonal, a shape is wrong, an entry is not finite, X overflows, or memory runs out.
pub fn solve_triangular<'a, 'b, T: Scalar>(
    t: impl Into<MatRef<'a, T>>,
    triangle: Triangle,
    b: impl Into<MatRef<'b, T>>,
) -> Result<Mat<T>, Error> {
    let t = t.into();
    let outcome = Factors::triangular(t, triangle).and_then(|f| {
        f.check_regular()?;
        Factorization::solve_for(&f, Scalar::ONE, b.into())
    });
    // An entry that is not finite spoils the result, so the triangle is seldom read twice.
    if !outcome.as_ref().is_ok_and(|x| x.ncols() > 0) {
        check_triangle(t, triangle)?;
    }
    outcome
}
