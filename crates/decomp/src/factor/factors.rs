//! What can be done with a square matrix once it is factored.
//!
//! LU, Cholesky and L·D·Lᵀ all have the form P·A·Qᵀ = L·D·U, with some of the five left out, and so
//! has a triangular matrix. Each operation is written once, for that form.

use core_mat::kernels::mirror_lower;
use core_mat::{MatMut, MatRef, Real, precompiled, threads};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_argument, check_shape, order_of, unit_of};
use crate::door::triangle::check_triangle;
use crate::factor::condition::{Product, estimate_norm_1};
use crate::factor::determinant::{Determinant, LogDeterminant};
use crate::factor::ldlt::BlockDiagonal;
use crate::factor::triangular::Triangular;
use crate::tuning;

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

impl<'a, T: Real> Factors<'a, T> {
    /// X ← A⁻¹·X = Qᵀ·U⁻¹·D⁻¹·L⁻¹·P·X, with no checks.
    pub(crate) fn solve(&self, mut x: MatMut<'_, T>) {
        swap_rows(x.reborrow(), self.row_swaps.iter().enumerate());
        if let Some(l) = self.lower {
            l.solve(x.reborrow());
        }
        if let Some(d) = self.middle {
            (0..x.ncols()).for_each(|j| d.solve_at(0, &mut x, |k| (k, j)));
        }
        if let Some(u) = self.upper {
            u.solve(x.reborrow());
        }
        swap_rows(x, self.col_swaps.iter().enumerate().rev());
    }

    /// X ← X·A⁻¹, with no checks.
    fn solve_right(&self, mut x: MatMut<'_, T>) {
        for (k, &j) in self.col_swaps.iter().enumerate() {
            x.swap_cols(k, j as usize);
        }
        if let Some(u) = self.upper {
            u.solve_right(x.reborrow());
        }
        if let Some(d) = self.middle {
            (0..x.nrows()).for_each(|i| d.solve_at(0, &mut x, |k| (i, k)));
        }
        if let Some(l) = self.lower {
            l.solve_right(x.reborrow());
        }
        for (k, &j) in self.row_swaps.iter().enumerate().rev() {
            x.swap_cols(k, j as usize);
        }
    }

    /// X ← A⁻¹, with no checks. It solves for strips of the identity's columns, and skips the rows
    /// that stay zero and those that symmetry gives.
    pub(crate) fn invert(&self, mut x: MatMut<'_, T>) {
        let n = self.order;
        x.set_identity();
        let strips = x.reborrow().col_strips(tuning::get().inverse_strip);
        threads::for_each(threads::work([n, n, n]), strips, |(j, mut x)| {
            let top = j - usize::from(self.middle.is_some_and(|d| d.continues(j)));
            let end = if self.lower.is_some() {
                n
            } else {
                j + x.ncols()
            };
            if let Some(l) = self.lower {
                l.part(j..n).solve(x.block_mut(j.., ..));
            }
            if let Some(d) = self.middle {
                (0..x.ncols()).for_each(|j| d.solve_at(top, &mut x, |k| (k, j)));
            }
            if let Some(u) = self.upper {
                let first = if self.is_symmetric { j } else { 0 };
                u.part(first..end).solve(x.block_mut(first..end, ..));
            }
        });
        if self.is_symmetric {
            mirror_lower(x.reborrow());
        }
        swap_rows(x.reborrow(), self.col_swaps.iter().enumerate().rev());
        for (k, &j) in self.row_swaps.iter().enumerate().rev() {
            x.swap_cols(k, j as usize);
        }
    }

    /// The product of the factors' determinants. Each exchange changes the sign.
    #[inline]
    pub(crate) fn product(&self) -> Determinant {
        let mut product = Determinant::ONE;
        for t in self.divisors() {
            product = (0..self.order).fold(product, |p, k| p.times(t[(k, k)]));
        }
        if let Some(d) = self.middle {
            for k in (0..self.order).filter(|&k| !d.continues(k)) {
                product = match d.pair(k) {
                    Some(pair) => product.times(pair.b).times(pair.b).times(pair.gap),
                    None => product.times(d.diagonal[(k, k)]),
                };
            }
        }
        let exchanges =
            |swaps: &[u32]| (0..swaps.len()).filter(|&k| swaps[k] as usize != k).count();
        let is_odd = (exchanges(self.row_swaps) + exchanges(self.col_swaps)) % 2 == 1;
        if is_odd {
            product.times(-T::ONE)
        } else {
            product
        }
    }

    /// 1/(‖A‖₁·‖A⁻¹‖₁), for ‖A‖₁ = `norm`·`scale`. The vectors are multiplied by `scale`, which keeps
    /// them in range if it is near √‖A‖.
    pub(crate) fn estimate_condition(&self, norm: T, scale: T, x: &mut [T]) -> T {
        if self.order == 0 {
            return T::ONE;
        }
        let inverse_norm = estimate_norm_1(x, |x, product| {
            x.iter_mut().for_each(|x| *x *= scale);
            let f = if product == Product::Plain {
                *self
            } else {
                self.t()
            };
            f.solve(MatMut::from_col_major(x, self.order, 1));
        });
        let reciprocal = T::ONE / (norm * inverse_norm);
        if reciprocal.is_finite() {
            reciprocal.min(T::ONE)
        } else {
            T::ZERO
        }
    }

    /// The triangles whose diagonals are read.
    #[inline(always)]
    fn divisors(&self) -> impl Iterator<Item = MatRef<'a, T>> {
        [self.lower, self.upper]
            .into_iter()
            .flatten()
            .filter(|t| !t.is_unit)
            .map(|t| t.entries)
    }

    /// Fails if there is a zero to divide by, or an infinity, which would leave no trace in the result.
    pub(crate) fn check_regular(&self) -> Result {
        let singular = |k| {
            Err(Error::Singular {
                col: origin(k, self.col_swaps),
            })
        };
        for t in self.divisors() {
            for k in 0..self.order {
                match t[(k, k)] {
                    x if x == T::ZERO => return singular(k),
                    x if !x.is_finite() => return Err(Error::NotFinite { row: k, col: k }),
                    _ => {}
                }
            }
        }
        self.middle
            .and_then(BlockDiagonal::first_zero)
            .map_or(Ok(()), singular)
    }

    /// Fails if a result is not finite, and blames a factor's entry if one is not either.
    fn check_result(&self, x: MatRef<'_, T>) -> Result {
        if unit_of(x).is_ok() {
            return Ok(());
        }
        for t in [self.lower, self.upper]
            .into_iter()
            .flatten()
            .take(2 - usize::from(self.is_symmetric))
        {
            check_triangle(
                t.entries,
                if t.is_lower {
                    Triangle::Lower
                } else {
                    Triangle::Upper
                },
            )?;
        }
        Err(Error::Overflow)
    }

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

    /// P·A·Pᵀ = L·Lᵀ.
    #[inline(always)]
    pub(crate) fn of_cholesky(l: Triangular<'a, T>, swaps: &'a [u32]) -> Self {
        let (row_swaps, col_swaps, upper) = (swaps, swaps, Some(l.t()));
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
        let middle = Some(BlockDiagonal {
            diagonal: ld,
            beside,
        });
        Self {
            middle,
            ..Self::of_cholesky(Triangular::lower(ld).unit(), swaps)
        }
    }
}

/// Exchanges row k of `x` with row i, for each (k, i) in turn.
#[inline(always)]
pub(crate) fn swap_rows<'s, T: Real>(
    mut x: MatMut<'_, T>,
    swaps: impl Iterator<Item = (usize, &'s u32)> + Clone,
) {
    for j in 0..x.ncols() {
        let col = x.col_mut(j);
        swaps.clone().for_each(|(k, &i)| col.swap(k, i as usize));
    }
}

/// Checks that each of `order` steps names a row.
fn check_pivots(pivots: &[u32], order: usize) -> Result {
    check_shape("pivots", (pivots.len(), 1), (order, 1))?;
    let are_rows = pivots.iter().all(|&i| (i as usize) < order);
    are_rows.then_some(()).ok_or(Error::InvalidOption {
        name: "each pivot",
        range: "a row of the matrix, counted from 0",
    })
}

impl<'a, T: Real> Factors<'a, T> {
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
        let l = if triangle == Triangle::Upper {
            l.t()
        } else {
            l
        };
        Ok(Self::of_cholesky(Triangular::lower(l), &[]))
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
            upper: self.lower.map(Triangular::t),
            ..*self
        }
    }

    /// Overwrites B with the X for which A·X = B.
    ///
    /// # Errors
    /// If `b` has the wrong number of rows or an entry that is not finite, a pivot is zero, or X overflows.
    #[doc(alias = "dgetrs", alias = "dpotrs", alias = "dsytrs", alias = "dtrtrs")]
    pub fn solve_in_place(&self, b: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Real>(f: Factors<'_, T>, mut b: MatMut<'_, T>) -> Result {
            check_shape("b", b.shape(), (f.order, b.ncols()))?;
            check_argument("b", b.view())?;
            f.check_regular()?;
            f.solve(b.reborrow());
            f.check_result(b.view())
        }
        let f = *self;
        precompiled!(run(f: Factors<'a, T>, b: MatMut<'a, T>) -> Result)
    }

    /// Overwrites B with the X for which X·A = B.
    ///
    /// # Errors
    /// As for [`solve_in_place`](Self::solve_in_place).
    pub fn solve_right_in_place(&self, b: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Real>(f: Factors<'_, T>, mut b: MatMut<'_, T>) -> Result {
            check_shape("b", b.shape(), (b.nrows(), f.order))?;
            check_argument("b", b.view())?;
            f.check_regular()?;
            f.solve_right(b.reborrow());
            f.check_result(b.view())
        }
        let f = *self;
        precompiled!(run(f: Factors<'a, T>, b: MatMut<'a, T>) -> Result)
    }

    /// Writes A⁻¹. That of a symmetric matrix is symmetric to the bit.
    ///
    /// # Errors
    /// If `inverse` has the wrong shape, a pivot is zero, or the result overflows.
    #[doc(alias = "dgetri", alias = "dpotri", alias = "dsytri", alias = "dtrtri")]
    pub fn inverse_into(&self, inverse: MatMut<'_, T>) -> Result<(), Error> {
        fn run<T: Real>(f: Factors<'_, T>, mut inverse: MatMut<'_, T>) -> Result {
            check_shape("inverse", inverse.shape(), (f.order, f.order))?;
            f.check_regular()?;
            f.invert(inverse.reborrow());
            f.check_result(inverse.view())
        }
        let f = *self;
        precompiled!(run(f: Factors<'a, T>, inverse: MatMut<'a, T>) -> Result)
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
    pub fn reciprocal_condition(&self, norm_1: T, scratch: &mut [T]) -> Result<T, Error> {
        fn run<T: Real>(f: Factors<'_, T>, norm: T, scratch: &mut [T]) -> Result<T> {
            let (needed, given) = (f.order, scratch.len());
            let x = scratch
                .get_mut(..needed)
                .ok_or(Error::ScratchTooShort { needed, given })?;
            if !(T::ZERO..=T::MAX).contains(&norm) {
                return Err(Error::InvalidOption {
                    name: "the norm",
                    range: "finite and not negative",
                });
            }
            let scale = norm.sqrt().binade();
            Ok(f.estimate_condition(norm / scale, scale, x))
        }
        let f = *self;
        precompiled!(run(f: Factors<'a, T>, norm_1: T, scratch: &'a mut [T]) -> Result<T>)
    }
}

/// Where the row that `swaps` bring to place `k` started.
pub(crate) fn origin(k: usize, swaps: &[u32]) -> usize {
    swaps
        .iter()
        .enumerate()
        .rev()
        .fold(k, |place, (step, &other)| match other as usize {
            other if place == step => other,
            other if place == other => step,
            _ => place,
        })
}
