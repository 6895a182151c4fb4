//! Solutions, the determinant and the condition of a matrix of the form P·A·Qᵀ = L·D·U, with no checks.

use core_mat::threads::Direction;
use core_mat::{MatMut, MatRef, Real, Scalar};

use super::{Factors, Wanted};
use crate::door::error::{Error, Result};
use crate::door::exchanges::{origin, swap_cols_in_turn, swap_rows};
use crate::door::input::{Triangle, unit_of};
use crate::door::triangle::check_triangle;
use crate::factor::condition::{Product, Starts, estimate_norm_1};
use crate::factor::determinant::Determinant;
use crate::factor::ldlt::BlockDiagonal;
use crate::factor::short::is_short;
use crate::factor::triangular::Triangular;

impl<'a, T: Scalar> Factors<'a, T> {
    /// X ← A⁻¹·X = Qᵀ·U⁻¹·D⁻¹·L⁻¹·P·X, with no checks.
    #[inline(always)]
    pub(crate) fn solve(&self, x: MatMut<'_, T>) {
        if is_short(self.order) && x.ncols() <= 32 {
            return super::short::solve(self, Wanted::Solution, x);
        }
        #[cfg(feature = "alloc")]
        let mut x = x;
        #[cfg(feature = "alloc")]
        if x.ncols() > 3 && super::strips::solve(self, Wanted::Solution, x.reborrow()) {
            return;
        }
        self.solve_in_turn(x);
    }

    /// The same, with all of X going through one factor after another.
    pub(super) fn solve_in_turn(&self, mut x: MatMut<'_, T>) {
        swap_rows(x.reborrow(), self.row_swaps.iter().enumerate());
        if let Some(l) = &self.lower {
            l.solve(x.reborrow());
        }
        if let Some(d) = &self.middle {
            (0..x.ncols()).for_each(|j| d.solve(0, x.col_mut(j)));
        }
        if let Some(u) = &self.upper {
            u.solve(x.reborrow());
        }
        swap_rows(x, self.col_swaps.iter().enumerate().rev());
    }

    /// X ← X·A⁻¹, with no checks.
    pub(super) fn solve_right(&self, mut x: MatMut<'_, T>) {
        swap_cols_in_turn(x.reborrow(), self.col_swaps, Direction::Forward);
        if let Some(u) = self.upper {
            u.solve_right(x.reborrow());
        }
        if let Some(d) = self.middle {
            d.conj().solve_rows(0, x.reborrow());
        }
        if let Some(l) = self.lower {
            l.solve_right(x.reborrow());
        }
        swap_cols_in_turn(x, self.row_swaps, Direction::Backward);
    }

    /// The product of the factors' determinants. Each exchange changes the sign.
    #[inline]
    pub(crate) fn product(&self) -> Determinant<T> {
        let mut product = Determinant::ONE;
        for t in self.divisors() {
            product = (0..self.order).fold(product, |p, k| p.times(t.at(k, k)));
        }
        if let Some(d) = self.middle {
            for k in (0..self.order).filter(|&k| !d.continues(k)) {
                product = match d.pair(k) {
                    Some(pair) => [pair.b, pair.b, pair.gap]
                        .iter()
                        .fold(product, |p, &x| p.times(T::from_real(x))),
                    None => product.times(T::from_real(d.single(k))),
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
    pub(crate) fn estimate_condition(&self, norm: T::Real, scale: T::Real, x: &mut [T]) -> T::Real {
        if self.order == 0 {
            return Scalar::ONE;
        }
        let inverse_norm = estimate_norm_1(x, Starts::Both, |x, product| {
            x.iter_mut().for_each(|x| *x = x.times(scale));
            let f = if product == Product::Plain {
                *self
            } else {
                self.adjoint()
            };
            f.solve(MatMut::from_col_major(x, self.order, 1));
        });
        let reciprocal = T::Real::ONE / (norm * inverse_norm);
        if reciprocal.is_finite() {
            Real::min(reciprocal, Scalar::ONE)
        } else {
            Scalar::ZERO
        }
    }

    /// An estimate of ‖L·D·Lᴴ‖₁, as a multiple of a unit near its square root, and that unit. It costs a
    /// factorization nothing, and stays right when L is updated, as a stored norm would not.
    #[cfg(feature = "alloc")]
    pub(crate) fn estimate_symmetric_norm(&self, x: &mut [T]) -> (T::Real, T::Real) {
        use core_mat::kernels::{add_scaled, dot};
        let l = self.lower.expect("a symmetric factorization has an L");
        let unit = match self.middle {
            Some(d) => d.largest_part().sqrt().binade(),
            None => l.entries.largest_part().binade(),
        };
        let own = |j: usize| if l.is_unit { T::ONE } else { l.at(j, j) };
        let norm = estimate_norm_1(x, Starts::Second, |x, _| {
            // In these orders, each product overwrites only entries that it has finished with.
            for j in 0..x.len() {
                x[j] = (own(j) * x[j] + dot(&l.entries.col(j)[j + 1..], &x[j + 1..])).over(unit);
            }
            if let Some(d) = self.middle {
                d.multiply(x);
            }
            for j in (0..x.len()).rev() {
                let weight = x[j];
                add_scaled(&mut x[j + 1..], weight, &l.entries.col(j)[j + 1..]);
                x[j] *= own(j);
            }
        });
        (norm, unit)
    }

    /// A lower bound on ‖A⁻¹‖₁, by one step of the power method. It is not finite if a solution is not.
    ///
    /// The start has no pattern, and each of the two solves multiplies its part along the last singular
    /// vector by ‖A⁻¹‖. So the bound is k times too small with a chance of about 1/k².
    #[cfg(feature = "alloc")]
    pub(crate) fn probe_inverse(&self, x: &mut [T]) -> T::Real {
        let mut state = 1_u32;
        for x in x.iter_mut() {
            state = (state ^ state >> 15).wrapping_mul(0x9E37_79B1);
            *x = T::from_real(Real::from_f64(
                f64::from(state as i32) / f64::from(i32::MAX),
            ));
        }
        let mut solved_size = |f: &Self| {
            f.solve(MatMut::from_col_major(x, self.order, 1));
            MatRef::from(&*x).largest_part()
        };
        let first = solved_size(self);
        solved_size(&self.adjoint()) / first
    }

    /// The triangles whose diagonals are read.
    #[inline(always)]
    fn divisors(&self) -> impl Iterator<Item = Triangular<'a, T>> {
        [self.lower, self.upper]
            .into_iter()
            .flatten()
            .filter(|t| !t.is_unit)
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
                match t.at(k, k) {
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
    pub(super) fn check_result(&self, x: MatRef<'_, T>) -> Result {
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
}
