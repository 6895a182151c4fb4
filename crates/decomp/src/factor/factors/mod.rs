//! What can be done with a square matrix once it is factored.
//!
//! LU, Cholesky and L·D·Lᴴ all have the form P·A·Qᵀ = L·D·U, with some of the five left out, and so
//! has a triangular matrix. Each operation is written once, for that form.

mod inverse;
mod operations;
pub(crate) mod short;
#[cfg(feature = "alloc")]
mod strips;

use core_mat::{MatMut, MatRef, Real, Scalar, precompiled};

use crate::door::error::{Error, Result};
use crate::door::exchanges::{check_pivots, origin};
use crate::door::input::{Triangle, check_argument, check_shape, order_of};
use crate::factor::determinant::LogDeterminant;
use crate::factor::ldlt::BlockDiagonal;
use crate::factor::triangular::Triangular;

/// What is solved for.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    /// X ← A⁻¹·X.
    Solution,
    /// X ← A⁻¹.
    Inverse,
}

/// A view of the factors of a square matrix A, in memory that the caller owns. It needs no allocator.
///
/// The modules [`lu`](mod@crate::lu), [`cholesky`](mod@crate::cholesky) and [`ldlt`](mod@crate::ldlt)
/// compute factors in place. A triangular matrix is its own factor:
///
/// ```
/// use decomp::{Factors, MatMut, Triangle};
///
/// let f = Factors::triangular(&[[2.0, 1.0], [0.0, 4.0]], Triangle::Upper)?;
/// let mut x = [2.0, 9.0];
/// f.t().solve_in_place(MatMut::from_col_major(&mut x, 2, 1))?;
/// assert_eq!((x, f.determinant()), ([1.0, 2.0], 8.0));
/// # Ok::<(), decomp::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    order: usize,
    /// P and Q, as the exchanges that make them: of k with entry k, for each k in turn.
    pub(crate) row_swaps: &'a [u32],
    pub(crate) col_swaps: &'a [u32],
    lower: Option<Triangular<'a, T>>,
    middle: Option<BlockDiagonal<'a, T>>,
    upper: Option<Triangular<'a, T>>,
    is_symmetric: bool,
}

impl<'a, T: Scalar> Factors<'a, T> {
    #[inline(always)]
    pub(crate) fn of_triangle(t: Triangular<'a, T>) -> Self {
        Self {
            order: t.order(),
            row_swaps: &[],
            col_swaps: &[],
            lower: t.is_lower.then_some(t),
            middle: None,
            upper: (!t.is_lower).then_some(t),
            is_symmetric: false,
        }
    }

    #[inline(always)]
    pub(crate) fn of_lu(lu: MatRef<'a, T>, row_swaps: &'a [u32]) -> Self {
        let lower = Some(Triangular::lower(lu).unit());
        Self {
            row_swaps,
            lower,
            ..Self::of_triangle(Triangular::upper(lu))
        }
    }

    /// P·A·Pᵀ = L·Lᴴ.
    #[inline(always)]
    pub(crate) fn of_cholesky(l: Triangular<'a, T>, swaps: &'a [u32]) -> Self {
        let (row_swaps, col_swaps, upper) = (swaps, swaps, Some(l.adjoint()));
        Self {
            row_swaps,
            col_swaps,
            upper,
            is_symmetric: true,
            ..Self::of_triangle(l)
        }
    }

    #[inline(always)]
    pub(crate) fn of_ldlt(ld: MatRef<'a, T>, beside: &'a [T], swaps: &'a [u32]) -> Self {
        let middle = Some(BlockDiagonal::new(ld, beside));
        Self {
            middle,
            ..Self::of_cholesky(Triangular::lower(ld).unit(), swaps)
        }
    }
}

impl<'a, T: Scalar> Factors<'a, T> {
    /// The factors that [`lu::factor_in_place`](crate::lu::factor_in_place) left.
    ///
    /// # Errors
    /// If `lu` is not square, or `pivots` does not go with it.
    pub fn lu(lu: impl Into<MatRef<'a, T>>, pivots: &'a [u32]) -> Result<Self, Error> {
        let lu = lu.into();
        check_pivots(pivots, order_of(lu)?)?;
        Ok(Self::of_lu(lu, pivots))
    }

    /// The factor that [`cholesky::factor_in_place`](crate::cholesky::factor_in_place) left, given the
    /// same `triangle`.
    ///
    /// # Errors
    /// If `l` is not square.
    pub fn cholesky(l: impl Into<MatRef<'a, T>>, triangle: Triangle) -> Result<Self, Error> {
        let l = l.into();
        order_of(l)?;
        let l = match triangle {
            Triangle::Upper => Triangular::upper(l).adjoint(),
            _ => Triangular::lower(l),
        };
        Ok(Self::of_cholesky(l, &[]))
    }

    /// The factor that [`cholesky::pivoted_in_place`](crate::cholesky::pivoted_in_place) left of a matrix
    /// of full rank.
    ///
    /// # Errors
    /// If `l` is not square, `pivots` does not go with it, or `rank` is below its order.
    pub fn pivoted_cholesky(
        l: impl Into<MatRef<'a, T>>,
        pivots: &'a [u32],
        rank: usize,
    ) -> Result<Self, Error> {
        let l = l.into();
        check_pivots(pivots, order_of(l)?)?;
        if rank < pivots.len() {
            return Err(Error::Singular {
                col: origin(rank, pivots),
            });
        }
        Ok(Self::of_cholesky(Triangular::lower(l), pivots))
    }

    /// The factors that [`ldlt::factor_in_place`](crate::ldlt::factor_in_place) left.
    ///
    /// # Errors
    /// If `ld` is not square, or `beside` or `pivots` does not go with it.
    pub fn ldlt(
        ld: impl Into<MatRef<'a, T>>,
        beside: &'a [T],
        pivots: &'a [u32],
    ) -> Result<Self, Error> {
        let ld = ld.into();
        check_pivots(pivots, order_of(ld)?)?;
        check_shape("beside", (beside.len(), 1), (pivots.len(), 1))?;
        if beside.last().is_some_and(|&b| b != T::ZERO) {
            return Err(Error::InvalidOption {
                name: "the last entry of `beside`",
                range: "zero",
            });
        }
        Ok(Self::of_ldlt(ld, beside, pivots))
    }

    /// One triangle of `t`. With [`Triangle::Both`], one of the two must be zeros, and the other is taken.
    ///
    /// # Errors
    /// If `t` is not square, or both triangles are read and neither is zeros.
    pub fn triangular(t: impl Into<MatRef<'a, T>>, triangle: Triangle) -> Result<Self, Error> {
        let t = t.into();
        let n = order_of(t)?;
        let is_lower = |t: MatRef<'_, T>| (0..n).all(|j| (0..j).all(|i| t[(i, j)] == T::ZERO));
        Ok(Self::of_triangle(match triangle {
            Triangle::Lower => Triangular::lower(t),
            Triangle::Upper => Triangular::upper(t),
            Triangle::Both if is_lower(t) => Triangular::lower(t),
            Triangle::Both if is_lower(t.t()) => Triangular::upper(t),
            Triangle::Both => {
                return Err(Error::InvalidOption {
                    name: "the triangle",
                    range: "`Lower` or `Upper` for a matrix that has entries in both",
                });
            }
        }))
    }

    /// [`triangular`](Self::triangular), with the diagonal taken as ones whatever it holds.
    ///
    /// # Errors
    /// As for [`triangular`](Self::triangular).
    pub fn unit_triangular(t: impl Into<MatRef<'a, T>>, triangle: Triangle) -> Result<Self, Error> {
        let f = Self::triangular(t, triangle)?;
        Ok(Self {
            lower: f.lower.map(Triangular::unit),
            upper: f.upper.map(Triangular::unit),
            ..f
        })
    }

    /// The number of rows and of columns of A.
    pub fn nrows(&self) -> usize {
        self.order
    }

    /// The factors of Aᵀ.
    #[inline(always)]
    pub fn t(&self) -> Self {
        Self {
            row_swaps: self.col_swaps,
            col_swaps: self.row_swaps,
            lower: self.upper.map(Triangular::t),
            middle: self.middle.map(BlockDiagonal::conj),
            upper: self.lower.map(Triangular::t),
            ..*self
        }
    }

    /// The factors of the conjugate transpose Aᴴ. For a real matrix that is [`t`](Self::t).
    #[inline(always)]
    pub fn adjoint(&self) -> Self {
        Self {
            lower: self.upper.map(Triangular::adjoint),
            middle: self.middle,
            upper: self.lower.map(Triangular::adjoint),
            ..self.t()
        }
    }

    /// Overwrites B with the X for which A·X = B.
    ///
    /// # Errors
    /// If `b` has the wrong number of rows or an entry that is not finite, a pivot is zero, or X overflows.
    #[doc(alias = "dgetrs", alias = "dpotrs", alias = "dsytrs", alias = "dtrtrs")]
    pub fn solve_in_place(&self, b: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Scalar>(f: Factors<'_, T>, mut b: MatMut<'_, T>) -> Result {
            check_shape("b", b.shape(), (f.order, b.ncols()))?;
            check_argument("b", b.view())?;
            f.check_regular()?;
            f.solve(b.reborrow());
            f.check_result(b.view())
        }
        let f = *self;
        precompiled!(Scalar: run(f: Factors<'a, T>, b: MatMut<'a, T>) -> Result)
    }

    /// Overwrites B with the X for which X·A = B.
    ///
    /// # Errors
    /// As for [`solve_in_place`](Self::solve_in_place).
    pub fn solve_right_in_place(&self, b: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Scalar>(f: Factors<'_, T>, mut b: MatMut<'_, T>) -> Result {
            check_shape("b", b.shape(), (b.nrows(), f.order))?;
            check_argument("b", b.view())?;
            f.check_regular()?;
            f.solve_right(b.reborrow());
            f.check_result(b.view())
        }
        let f = *self;
        precompiled!(Scalar: run(f: Factors<'a, T>, b: MatMut<'a, T>) -> Result)
    }

    /// Writes A⁻¹. That of a symmetric or Hermitian matrix is so too, to the bit.
    ///
    /// # Errors
    /// If `inverse` has the wrong shape, a pivot is zero, or the result overflows.
    #[doc(alias = "dgetri", alias = "dpotri", alias = "dsytri", alias = "dtrtri")]
    pub fn inverse_into(&self, inverse: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Scalar>(f: Factors<'_, T>, mut inverse: MatMut<'_, T>) -> Result {
            check_shape("inverse", inverse.shape(), (f.order, f.order))?;
            f.check_regular()?;
            f.invert(inverse.reborrow());
            f.check_result(inverse.view())
        }
        let f = *self;
        precompiled!(Scalar: run(f: Factors<'a, T>, inverse: MatMut<'a, T>) -> Result)
    }

    /// The determinant of A. It is infinite or zero if it is out of the type's range, as that of a large
    /// matrix often is; [`log_determinant`](Self::log_determinant) never is.
    pub fn determinant(&self) -> T {
        self.product().value()
    }

    /// The sign of the determinant, and the logarithm of its magnitude.
    pub fn log_determinant(&self) -> LogDeterminant<T> {
        self.product().log()
    }

    /// An estimate of 1/(‖A‖₁·‖A⁻¹‖₁), in O(n²): near 1 for a well-conditioned matrix, and under ε for
    /// one that is singular to working precision. It is never too small, and rarely 3 times too large.
    ///
    /// `norm_1` is ‖A‖₁, taken before A was overwritten. `scratch` holds at least n numbers.
    ///
    /// # Errors
    /// If the scratch is too short, or `norm_1` is negative or not finite.
    #[doc(alias = "dgecon", alias = "dpocon", alias = "dsycon", alias = "dtrcon")]
    pub fn reciprocal_condition(
        &self,
        norm_1: T::Real,
        scratch: &mut [T],
    ) -> Result<T::Real, Error> {
        fn run<T: Scalar>(f: Factors<'_, T>, norm: T::Real, scratch: &mut [T]) -> Result<T::Real> {
            let (needed, given) = (f.order, scratch.len());
            let x = scratch
                .get_mut(..needed)
                .ok_or(Error::ScratchTooShort { needed, given })?;
            if !(T::Real::ZERO..=T::Real::MAX).contains(&norm) {
                return Err(Error::InvalidOption {
                    name: "the norm",
                    range: "finite and not negative",
                });
            }
            let scale = norm.sqrt().binade();
            Ok(f.estimate_condition(norm / scale, scale, x))
        }
        let f = *self;
        precompiled!(Scalar: run(f: Factors<'a, T>, norm_1: T::Real, scratch: &'a mut [T]) -> Result<T::Real>)
    }
}
