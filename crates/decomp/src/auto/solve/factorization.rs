//! What every owned factorization holds and does.
//!
//! A matrix is factored as it stands unless its size is at an end of the type's range. Bringing every
//! matrix to one size, as the SVD does, would lose the small entries of one that is badly scaled,
//! and elimination can still use those.

use alloc::vec::Vec;
use core::fmt;

use core_mat::buffer::Buffer;
use core_mat::kernels;
use core_mat::{Mat, MatMut, MatRef, Real, Scalar, precompiled, scratch};

use crate::door::error::{Error, Result};
use crate::door::exchanges::origin;
use crate::door::input::{
    Triangle, asymmetry_tolerance, check_argument, check_shape, check_symmetric, order_of, unit_of,
};
use crate::door::memory::{buffer, copy, listed, matrix};
use crate::door::triangle::check_triangle;
use crate::factor::determinant::{Determinant, LogDeterminant};
use crate::factor::factors::{Factors, short};
use crate::factor::load::load_lower;
use crate::factor::lu;
use crate::factor::short::is_short;
use crate::factor::tiles::{Padding, with_memory};
use crate::factor::triangular::Triangular;

/// A factored square matrix A. [`Lu`](crate::Lu), [`Cholesky`](crate::Cholesky),
/// [`PivotedCholesky`](crate::PivotedCholesky) and [`Ldlt`](crate::Ldlt) all dereference to it.
pub struct Factorization<T: Scalar = f64> {
    /// The padded factors, what is beside the diagonal of D, and the pivots. For a small matrix, another
    /// allocation would take a tenth of the time.
    memory: Buffer<T>,
    padding: Padding,
    /// Whether the memory holds the transpose of the factors.
    pub(super) is_transposed: bool,
    pub(super) order: usize,
    pub(super) kind: Kind<T>,
    /// The order, or 0 if nothing is exchanged.
    steps: usize,
    /// The factors are those of A divided by this power of two.
    pub(super) unit: T::Real,
}

#[derive(Clone, Copy)]
pub(super) enum Kind<T: Scalar> {
    /// `norm` is the 1-norm of the matrix that was factored.
    Lu {
        norm: T::Real,
    },
    Cholesky {
        rank: usize,
    },
    Ldlt,
}

/// What to divide by, so that sums of numbers of this size neither overflow nor lose digits.
#[inline]
pub(super) fn safe_unit<T: Real>(size: T) -> T {
    if size < T::TINY {
        T::EPSILON * T::EPSILON
    } else if size < T::MAX / T::from_usize(1024) {
        T::ONE
    } else {
        T::ONE / T::EPSILON
    }
}

/// Multiplies every entry by a power of two.
#[inline]
pub(super) fn rescale<T: Scalar>(mut a: MatMut<'_, T>, factor: T::Real) {
    for j in 0..if factor == T::Real::ONE { 0 } else { a.ncols() } {
        kernels::scale(T::parts_mut(a.col_mut(j)), factor);
    }
}

/// `x`, unless it has overflowed.
#[inline]
pub(super) fn finite<T: Scalar>(x: Mat<T>) -> Result<Mat<T>> {
    MatRef::from(x.as_slice())
        .largest_part()
        .is_finite()
        .then_some(x)
        .ok_or(Error::Overflow)
}

/// A copy of a right-hand side that should have `rows` rows, divided by its safe unit, and that unit.
#[inline(always)]
pub(super) fn load_side<T: Scalar>(b: MatRef<'_, T>, rows: usize) -> Result<(Mat<T>, T::Real)> {
    check_shape("b", b.shape(), (rows, b.ncols()))?;
    let mut x = copy(b)?;
    let unit = safe_unit(MatRef::from(x.as_slice()).largest_part());
    if unit != T::Real::ONE {
        check_argument("b", b)?;
        rescale(x.view_mut(), T::Real::ONE / unit);
    }
    Ok((x, unit))
}

/// The X for which (`unit`·F)·X = B.
#[inline(always)]
fn solve_with<T: Scalar>(f: &Factors<'_, T>, unit: T::Real, b: MatRef<'_, T>) -> Result<Mat<T>> {
    let (mut x, b_unit) = load_side(b, f.nrows())?;
    f.solve(x.view_mut());
    rescale(x.view_mut(), b_unit / unit);
    finite(x)
}

impl<T: Scalar> Factorization<T> {
    /// Room for a matrix of this order.
    #[inline(always)]
    pub(super) fn new(order: usize, pivots: usize, kind: Kind<T>) -> Result<Self> {
        let padding = match kind {
            Kind::Lu { .. } => lu::rows::padding::<T>(order, order),
            _ => Padding::of::<T>(order, order),
        };
        let memory = buffer(padding.len().saturating_add(pivots.saturating_mul(2)))?;
        Ok(Self {
            memory,
            padding,
            is_transposed: false,
            order,
            kind,
            steps: pivots,
            unit: T::Real::ONE,
        })
    }

    /// Factors that were found in an array of columns, if there is room.
    #[inline(always)]
    pub(super) fn of_arrays<const N: usize>(
        kind: Kind<T>,
        cols: &[[T; N]; N],
        beside: [T; N],
        pivots: [u32; N],
    ) -> Option<Self> {
        let mut memory = Buffer::try_new(N * N + 2 * N)?;
        let (entries, lists) = memory.split_at_mut(N * N);
        entries.copy_from_slice(cols.as_flattened());
        lists[..N].copy_from_slice(&beside);
        scratch::indices_mut(&mut lists[N..]).copy_from_slice(&pivots);
        Some(Self {
            memory,
            padding: Padding::none(N),
            is_transposed: false,
            order: N,
            kind,
            steps: N,
            unit: T::Real::ONE,
        })
    }

    /// Room for a symmetric matrix, with its lower triangle filled in. Also returns its largest magnitude.
    pub(super) fn of_symmetric(
        a: MatRef<'_, T>,
        triangle: Triangle,
        pivots: usize,
    ) -> Result<(Self, T::Real)> {
        let n = order_of(a)?;
        let mut f = Self::new(n, pivots, Kind::Cholesky { rank: n })?;
        let lower = if triangle == Triangle::Upper {
            a.t()
        } else {
            a
        };
        let seen = load_lower(f.padded(), lower, triangle == Triangle::Both);
        if triangle == Triangle::Upper {
            f.padded().conjugate();
        }
        // The pass shows only that something is wrong. Another finds the place.
        if !seen.size.is_finite() {
            check_triangle(a, triangle)?;
        }
        if !seen.size.is_finite()
            || seen.asymmetry > asymmetry_tolerance::<T::Real>(n) * seen.size.binade()
        {
            check_symmetric(a, unit_of(a)?)?;
        }
        Ok((f, seen.size))
    }

    #[inline(always)]
    pub(super) fn padded(&mut self) -> MatMut<'_, T> {
        self.padding.view_mut(&mut self.memory)
    }

    /// The padded matrix, what is beside the diagonal of D, and the pivots.
    #[inline(always)]
    pub(super) fn parts(&mut self) -> (MatMut<'_, T>, &mut [T], &mut [u32]) {
        let (padded, lists) = self.memory.split_at_mut(self.padding.len());
        let (beside, pivots) = lists.split_at_mut(self.steps);
        (
            self.padding.view_mut(padded),
            beside,
            scratch::indices_mut(pivots),
        )
    }

    /// The last two of those.
    #[inline(always)]
    pub(super) fn lists(&self) -> (&[T], &[u32]) {
        let (beside, pivots) = self.memory[self.padding.len()..].split_at(self.steps);
        (beside, scratch::indices(pivots))
    }

    /// The matrix that holds the factors.
    #[inline(always)]
    pub(super) fn entries(&self) -> MatRef<'_, T> {
        let stored = self.padding.view(&self.memory);
        let stored = stored.block(..self.order, ..self.order);
        if self.is_transposed {
            stored.t()
        } else {
            stored
        }
    }

    /// L, for a kind whose diagonal is ones.
    pub(super) fn unit_lower(&self) -> Result<Mat<T>> {
        let mut l = copy(self.entries())?;
        for j in 0..self.order {
            l.col_mut(j)[..j].fill(T::ZERO);
            l[(j, j)] = T::ONE;
        }
        Ok(l)
    }

    /// Where each row of the factors' product is in A.
    pub(super) fn permutation(&self) -> Result<Vec<usize>> {
        let mut order = listed(0..self.order)?;
        (self.lists().1)
            .iter()
            .enumerate()
            .for_each(|(k, &i)| order.swap(k, i as usize));
        Ok(order)
    }

    #[inline(always)]
    pub(super) fn factors(&self) -> Result<Factors<'_, T>> {
        let (a, (beside, pivots)) = (self.entries(), self.lists());
        Ok(match self.kind {
            Kind::Lu { .. } => Factors::of_lu(a, pivots),
            Kind::Cholesky { rank } if rank < self.order => {
                return Err(Error::Singular {
                    col: origin(rank, pivots),
                });
            }
            Kind::Cholesky { .. } => Factors::of_cholesky(Triangular::lower(a), pivots),
            Kind::Ldlt => Factors::of_ldlt(a, beside, pivots),
        })
    }

    pub(super) fn product(&self) -> Determinant<T> {
        let product = self
            .factors()
            .map_or(Determinant::ONE.times(T::ZERO), |f| f.product());
        let units = if self.unit == T::Real::ONE {
            0
        } else {
            self.order
        };
        (0..units).fold(product, |product, _| product.times(T::from_real(self.unit)))
    }

    /// The X for which A·X = B. A slice is one column.
    ///
    /// This does not ask whether A is nearly singular; [`solve`](crate::solve) does.
    ///
    /// # Errors
    /// If `b` has the wrong number of rows or an entry that is not finite, X overflows, a pivoted Cholesky
    /// factorization stopped short of full rank, or memory runs out.
    pub fn solve<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        // The factors are described where they are used, since moving the description takes as long as a small solve.
        fn run<T: Scalar>(f: &Factorization<T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
            if let Some(b) = b
                .as_slice()
                .filter(|_| is_short(f.order) && b.shape() == (f.order, 1))
                && f.unit == T::Real::ONE
                && let Some(x) = short::solution(&f.factors()?, b)
            {
                return Ok(Mat::from_col_major(x, f.order, 1));
            }
            in_general(f, b)
        }
        #[inline(never)]
        fn in_general<T: Scalar>(f: &Factorization<T>, b: MatRef<'_, T>) -> Result<Mat<T>> {
            solve_with(&f.factors()?, f.unit, b)
        }
        let (f, b) = (self, b.into());
        precompiled!(Scalar: run(f: &'a Factorization<T>, b: MatRef<'a, T>) -> Result<Mat<T>>)
    }

    /// The X for which Aᵀ·X = B.
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_transposed<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        Self::solve_for(&self.factors()?.t(), self.unit, b.into())
    }

    /// The X for which Aᴴ·X = B. For a real matrix that is [`solve_transposed`](Self::solve_transposed).
    ///
    /// # Errors
    /// As for [`solve`](Self::solve).
    pub fn solve_adjoint<'b>(&self, b: impl Into<MatRef<'b, T>>) -> Result<Mat<T>, Error> {
        Self::solve_for(&self.factors()?.adjoint(), self.unit, b.into())
    }

    pub(super) fn solve_for(f: &Factors<'_, T>, unit: T::Real, b: MatRef<'_, T>) -> Result<Mat<T>> {
        precompiled!(Scalar: solve_with(f: &'a Factors<'a, T>, unit: T::Real, b: MatRef<'a, T>) -> Result<Mat<T>>)
    }

    /// A⁻¹. That of a symmetric or Hermitian factorization is so too, to the bit. To apply it,
    /// [`solve`](Self::solve) is faster and more accurate.
    ///
    /// # Errors
    /// If it overflows, a pivoted Cholesky factorization stopped short of full rank, or memory runs out.
    pub fn inverse(&self) -> Result<Mat<T>, Error> {
        let (f, mut inverse) = (self.factors()?, matrix(self.order, self.order)?);
        Self::invert(&f, inverse.view_mut());
        rescale(inverse.view_mut(), T::Real::ONE / self.unit);
        finite(inverse)
    }

    fn invert(f: &Factors<'_, T>, x: MatMut<'_, T>) {
        fn run<T: Scalar>(f: &Factors<'_, T>, x: MatMut<'_, T>) {
            f.invert(x)
        }
        precompiled!(Scalar: run(f: &'a Factors<'a, T>, x: MatMut<'a, T>) -> ())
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

    /// An estimate of 1/(‖A‖₁·‖A⁻¹‖₁), in O(n²): near 1 for a well-conditioned matrix, and under ε for one
    /// that is singular to working precision. It is rarely more than a few times too large.
    ///
    /// It takes one vector, from the stack if the heap is full.
    ///
    /// # Panics
    /// If the heap is full and the order is over 32768.
    pub fn reciprocal_condition(&self) -> T::Real {
        #[cold]
        #[inline(never)]
        fn on_stack<T: Scalar, const LEN: usize>(f: &Factorization<T>) -> T::Real {
            let mut x = [T::ZERO; LEN];
            f.estimate_condition(x.get_mut(..f.order).expect("out of memory"))
        }
        fn run<T: Scalar>(f: &Factorization<T>) -> T::Real {
            match with_memory::<T, _, 96>(f.order, |x| f.estimate_condition(x)) {
                Some(estimate) => estimate,
                None if f.order <= 1024 => on_stack::<T, 1024>(f),
                None => on_stack::<T, 32768>(f),
            }
        }
        let f = self;
        precompiled!(Scalar: run(f: &'a Factorization<T>) -> T::Real)
    }

    #[inline(never)]
    fn estimate_condition(&self, x: &mut [T]) -> T::Real {
        let Ok(f) = self.factors() else {
            return Scalar::ZERO;
        };
        let (norm, scale) = match self.kind {
            Kind::Lu { norm } => {
                let scale = norm.sqrt().binade();
                (norm / scale, scale)
            }
            _ => f.estimate_symmetric_norm(x),
        };
        f.estimate_condition(norm, scale, x)
    }
}

impl<T: Scalar> Clone for Factorization<T> {
    fn clone(&self) -> Self {
        let mut memory =
            Buffer::try_new(self.memory.len()).expect("the copy does not fit in memory");
        memory.copy_from_slice(&self.memory);
        Self { memory, ..*self }
    }
}

impl<T: Scalar> fmt::Debug for Factorization<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Factorization");
        fields
            .field("factors", &self.entries())
            .field("pivots", &self.lists().1)
            .finish_non_exhaustive()
    }
}

/// Lets each kind of factorization do what all of them do.
macro_rules! is_a_factorization {
    ($name:ident) => {
        impl<T: Scalar> core::ops::Deref for $name<T> {
            type Target = Factorization<T>;

            fn deref(&self) -> &Factorization<T> {
                &self.0
            }
        }
    };
}
pub(super) use is_a_factorization;
