//! Cholesky's factorizations that allocate their results.

use alloc::vec::Vec;

use core_mat::{MatRef, Real, Scalar, precompiled};

use super::factorization::{Factorization, Kind, is_a_factorization, rescale, safe_unit};
use crate::door::cutoff::check_cutoff;
use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_argument, check_shape, order_of};
use crate::door::memory::{buffer, copy};
use crate::door::triangle::is_exactly_symmetric;
use crate::factor::cholesky::update::update_with_all;
use crate::factor::cholesky::{banded, downdate_in_place, factor_padded, pivoted};

/// A = L·Lᵀ, from [`cholesky`](fn@cholesky). Its methods for solving are those of [`Factorization`].
#[derive(Clone, Debug)]
pub struct Cholesky<T: Scalar = f64>(Factorization<T>);
is_a_factorization!(Cholesky);

/// Factors a symmetric positive definite matrix, in half the time of [`lu`](fn@crate::lu).
/// A complex one is Hermitian, and A = L·Lᴴ.
///
/// ```
/// let f = decomp::cholesky(&[[4.0, 2.0], [2.0, 10.0]])?;
/// assert_eq!(f.l(), decomp::MatRef::from(&[[2.0, 0.0], [1.0, 3.0]]));
/// assert_eq!(f.solve(&[8.0, 22.0])?.as_slice(), [1.0, 2.0]);
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, symmetric and positive definite, an entry is not finite, or memory runs out.
pub fn cholesky<'a, T: Scalar>(a: impl Into<MatRef<'a, T>>) -> Result<Cholesky<T>, Error> {
    Cholesky::new(a, Triangle::Both)
}

/// Runs `factor` on the matrix that `f` holds, whose largest magnitude is given. One whose products would
/// underflow is scaled up meanwhile, by the factor that is passed on. L itself is always in range.
fn scaled_up<T: Scalar>(
    f: &mut Factorization<T>,
    largest: T::Real,
    factor: impl FnOnce(&mut Factorization<T>, T::Real) -> Result,
) -> Result {
    let unit = Real::min(safe_unit(largest), Scalar::ONE);
    rescale(f.padded(), T::Real::ONE / unit);
    factor(f, T::Real::ONE / unit)?;
    if unit != T::Real::ONE {
        rescale(f.padded(), unit.sqrt());
    }
    Ok(())
}

/// The factor of a triangle that the kernel can read where it lies, if nothing is wrong with it. That
/// saves a pass, which is a third of the time at order 32.
#[inline(always)]
fn without_a_copy<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
) -> Result<Option<Factorization<T>>> {
    let is_transposed =
        triangle == Triangle::Upper || (triangle == Triangle::Both && !a.is_col_major());
    let (n, lower) = (order_of(a)?, if is_transposed { a.t() } else { a });
    if !lower.is_col_major()
        || !banded::suits::<T>(n)
        || a[(0, 0)].re() < T::Real::TINY
        || (triangle == Triangle::Both && !is_exactly_symmetric(lower))
    {
        return Ok(None);
    }
    let mut f = Factorization::new(n, 0, Kind::Cholesky { rank: n })?;
    let is_factored = banded::factor(f.padded(), n, Some(lower)).is_ok();
    if is_transposed {
        f.padded().conjugate();
    }
    Ok(is_factored.then_some(f))
}

impl<T: Scalar> Cholesky<T> {
    /// [`cholesky`](fn@cholesky), reading only the given triangle.
    ///
    /// # Errors
    /// As for [`cholesky`](fn@cholesky).
    pub fn new<'a>(a: impl Into<MatRef<'a, T>>, triangle: Triangle) -> Result<Self, Error> {
        fn run<T: Scalar>(a: MatRef<'_, T>, triangle: Triangle) -> Result<Cholesky<T>> {
            if let Some(f) = without_a_copy(a, triangle)? {
                return Ok(Cholesky(f));
            }
            let (mut f, largest) = Factorization::of_symmetric(a, triangle, 0)?;
            scaled_up(&mut f, largest, |f, _| factor_padded(f.padded(), a.ncols()))?;
            Ok(Cholesky(f))
        }
        let a = a.into();
        precompiled!(Scalar: run(a: MatRef<'a, T>, triangle: Triangle) -> Result<Cholesky<T>>)
    }

    /// L: lower triangular, with a positive diagonal.
    pub fn l(&self) -> MatRef<'_, T> {
        self.entries()
    }

    /// Becomes the factorization of A + V·Vᴴ, in O(n²) for each column of V. A slice is one column.
    ///
    /// ```
    /// let mut f = decomp::cholesky(&[[9.0, 0.0], [0.0, 1.0_f64]])?;
    /// f.update(&[4.0, 0.0])?;
    /// assert_eq!(f.l()[(0, 0)], 5.0);
    /// f.downdate(&[3.0, 0.0])?;
    /// assert!((f.l()[(0, 0)] - 4.0).abs() < 1e-15);
    /// # Ok::<(), decomp::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `v` has the wrong number of rows or an entry that is not finite, V·Vᴴ overflows, or memory runs
    /// out. The factorization is then unchanged.
    pub fn update<'v>(&mut self, v: impl Into<MatRef<'v, T>>) -> Result<(), Error> {
        let (n, mut v) = (self.0.order, copy(v.into())?);
        update_with_all(self.0.padded().into_block(..n, ..n), v.view_mut())
    }

    /// Becomes the factorization of A − V·Vᴴ.
    ///
    /// # Errors
    /// As for [`update`](Self::update), and if that matrix is not positive definite.
    pub fn downdate<'v>(&mut self, v: impl Into<MatRef<'v, T>>) -> Result<(), Error> {
        let (n, v) = (self.0.order, v.into());
        check_shape("v", v.shape(), (n, v.ncols()))?;
        check_argument("v", v)?;
        // A column that fails changes nothing, but those before it have.
        let before = (v.ncols() > 1).then(|| copy(self.l())).transpose()?;
        let (mut v, mut l) = (copy(v)?, self.0.padded().into_block(..n, ..n));
        let outcome =
            (0..v.ncols()).try_for_each(|j| downdate_in_place(l.reborrow(), v.col_mut(j)));
        if let (Err(_), Some(before)) = (outcome, before) {
            l.copy_from(before.view());
        }
        outcome
    }
}

/// P·A·Pᵀ = L·Lᵀ for a semidefinite A, from [`pivoted_cholesky`]. If the rank is full, it solves by the
/// methods of [`Factorization`].
#[derive(Clone, Debug)]
pub struct PivotedCholesky<T: Scalar = f64>(Factorization<T>);
is_a_factorization!(PivotedCholesky);

/// Factors a symmetric positive semidefinite matrix, taking next the variable with the largest pivot,
/// for as long as that is above n·ε times the first. The number of steps is the rank.
///
/// ```
/// let f = decomp::pivoted_cholesky(&[[1.0, 2.0], [2.0, 4.0]])?;
/// assert_eq!((f.rank(), f.order()?), (1, vec![1, 0]));
/// assert_eq!(f.l(), decomp::MatRef::from(&[[2.0], [1.0]]));
/// # Ok::<(), decomp::Error>(())
/// ```
///
/// # Errors
/// If the matrix is not square, symmetric and semidefinite, an entry is not finite, or memory runs out.
pub fn pivoted_cholesky<'a, T: Scalar>(
    a: impl Into<MatRef<'a, T>>,
) -> Result<PivotedCholesky<T>, Error> {
    PivotedCholesky::with(a.into(), Triangle::Both, None)
}

fn with_pivoting<T: Scalar>(
    a: MatRef<'_, T>,
    triangle: Triangle,
    least: Option<T::Real>,
) -> Result<PivotedCholesky<T>> {
    let n = a.ncols();
    let (mut f, largest) = Factorization::of_symmetric(a, triangle, n)?;
    let mut memory = buffer(pivoted::pivoted_scratch_len(n))?;
    scaled_up(&mut f, largest, |f, scale| {
        let (largest, (padded, _, pivots)) = (largest * scale, f.parts());
        let least = least.map_or(
            T::Real::from_usize(n) * T::Real::EPSILON * largest,
            |least| least * scale,
        );
        let mut l = padded.into_block(..n, ..n);
        let rank = pivoted::factor(l.reborrow(), pivots, least, memory.scratch());
        // Rounding errors in the remainder grow with the condition of the part that was factored.
        let remainder = l.view().block(rank.., rank..).largest_part();
        let is_semidefinite = remainder <= least + T::Real::EPSILON.sqrt() * largest;
        f.kind = Kind::Cholesky { rank };
        is_semidefinite.then_some(()).ok_or(Error::NotSemidefinite)
    })?;
    Ok(PivotedCholesky(f))
}

impl<T: Scalar> PivotedCholesky<T> {
    /// [`pivoted_cholesky`], reading only the given triangle, and stopping when no pivot is above `least`.
    ///
    /// # Errors
    /// As for [`pivoted_cholesky`], and if `least` is negative.
    pub fn new<'a>(
        a: impl Into<MatRef<'a, T>>,
        triangle: Triangle,
        least: T::Real,
    ) -> Result<Self, Error> {
        check_cutoff(least)?;
        Self::with(a.into(), triangle, Some(least))
    }

    fn with(a: MatRef<'_, T>, triangle: Triangle, least: Option<T::Real>) -> Result<Self> {
        precompiled!(Scalar: with_pivoting(a: MatRef<'a, T>, triangle: Triangle, least: Option<T::Real>) -> Result<PivotedCholesky<T>>)
    }

    /// The number of pivots above the cut-off.
    pub fn rank(&self) -> usize {
        match self.0.kind {
            Kind::Cholesky { rank } => rank,
            _ => self.0.order,
        }
    }

    /// L, with a column for each pivot. It is lower triangular, and its diagonal descends.
    pub fn l(&self) -> MatRef<'_, T> {
        self.entries().cols(..self.rank())
    }

    /// Variable i of L·Lᵀ is variable `order[i]` of A.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn order(&self) -> Result<Vec<usize>, Error> {
        self.permutation()
    }
}
