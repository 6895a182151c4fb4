//! The factorization P·A·Pᵀ = L·D·Lᵀ of a symmetric matrix that need not be definite.
//!
//! L is unit lower triangular. D has blocks of order 1 and 2 on its diagonal, since a matrix such as
//! [0 1; 1 0] has no diagonal entry to divide by. Bunch and Kaufman's rule picks each block from
//! at most two columns, and lets no entry grow by more than 2.57 times for each column. That costs
//! n³/3 flops, half of what LU does, and D has as many positive and negative eigenvalues as A.
//!
//! A column is brought up to date only when the rule asks for it. So the rest of the matrix can
//! be updated once for a whole panel of columns, by a matrix product.
//!
//! [`factor_in_place`] works in memory that the caller lends:
//!
//! ```
//! use decomp::{Factors, MatMut, MatRef, ldlt};
//!
//! let (mut a, mut x) = ([0.0, 2.0, 2.0, 0.0], [4.0, 2.0]);
//! let (mut beside, mut pivots, mut scratch) = ([0.0; 2], [0; 2], [0.0; ldlt::scratch_len(2)]);
//! ldlt::factor_in_place(MatMut::from_col_major(&mut a, 2, 2), &mut beside, &mut pivots, &mut scratch)?;
//! let f = Factors::ldlt(MatRef::from_col_major(&a, 2, 2), &beside, &pivots)?;
//! f.solve_in_place(MatMut::from_col_major(&mut x, 2, 1))?;
//! assert_eq!(x, [1.0, 2.0]);
//! # Ok::<(), decomp::Error>(())
//! ```

use core_mat::kernels::matrix_vector_add;
use core_mat::scratch::{self, Scratch, vector_len};
use core_mat::{MatMut, MatRef, Real, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_scratch, check_shape};
use crate::door::triangle::{check_in_place, swap_variables, unit_of_triangle};
use crate::factor::factors::origin;
use crate::factor::lu::largest_at;

/// (1 + √17)/8, for which two steps with single pivots allow as much growth as one with a pair.
pub(crate) const ALPHA: f64 = 0.640_388_203_202_207_6;

/// A factorization in progress. The columns before `first` have been applied to the rest of `a`.
pub(crate) struct Elimination<'a, T> {
    pub a: MatMut<'a, T>,
    /// Entry k is D's at (k + 1, k).
    pub beside: &'a mut [T],
    pub pivots: &'a mut [u32],
    /// Three vectors as long as a column.
    pub work: [&'a mut [T]; 3],
    pub first: usize,
}

impl<T: Real> Elimination<'_, T> {
    /// Finds the block of D at (k, k) and its columns of L, and returns the block's order.
    /// `subtract(y, a, x)` takes A·x from y.
    #[inline(always)]
    pub fn step(&mut self, k: usize, subtract: impl Fn(&mut [T], MatRef<'_, T>, &[T])) -> usize {
        let (n, alpha) = (self.a.ncols(), T::from_f64(ALPHA));
        (self.pivots[k], self.beside[k]) = (k as u32, T::ZERO);
        self.load_column(0, k, k, &subtract);
        let x = &*self.work[0];
        let r = (n - 1).min(k + 1 + largest_at(&x[k + 1..n]));
        let (diagonal, largest) = (x[k].abs(), x[r].abs());
        if diagonal >= alpha * largest || r == k {
            return self.single(k);
        }
        // The diagonal entry is small. Row r has the largest entry beside it, so look there too.
        self.load_column(1, k, r, &subtract);
        let y = &mut *self.work[1];
        let other_diagonal = core::mem::take(&mut y[r]);
        let other_largest = y[k + largest_at(&y[k..n])].abs().max(largest);
        y[r] = other_diagonal;
        if diagonal / largest >= alpha * (largest / other_largest) && diagonal > T::ZERO {
            self.single(k)
        } else if other_diagonal.abs() >= alpha * other_largest {
            self.swap(k, r);
            self.work.swap(0, 1);
            self.single(k)
        } else {
            self.swap(k + 1, r);
            self.pair(k)
        }
    }

    /// Sets work vector `to`, from entry k on, to column j of what is left after k steps.
    #[inline(always)]
    fn load_column(
        &mut self,
        to: usize,
        k: usize,
        j: usize,
        subtract: &impl Fn(&mut [T], MatRef<'_, T>, &[T]),
    ) {
        let (a, first, [x, y, row]) = (self.a.view(), self.first, &mut self.work);
        let (n, d) = (
            a.ncols(),
            BlockDiagonal {
                diagonal: a,
                beside: self.beside,
            },
        );
        let col = if to == 0 { x } else { y };
        (k..j).for_each(|i| col[i] = a[(j, i)]);
        col[j..n].copy_from_slice(&a.col(j)[j..]);
        (first..k).for_each(|i| row[i] = d.times(i, |i| a[(j, i)]));
        subtract(&mut col[k..n], a.block(k.., first..k), &row[first..k]);
    }

    #[inline(always)]
    fn swap(&mut self, k: usize, r: usize) {
        self.pivots[k] = r as u32;
        swap_variables(self.a.reborrow(), k, r);
        self.work[0].swap(k, r);
        self.work[1].swap(k, r);
    }

    /// Eliminates with the first work vector. Its pivot is zero only if all of it is.
    #[inline(always)]
    fn single(&mut self, k: usize) -> usize {
        let (l, x) = (&mut self.a.col_mut(k)[k..], &self.work[0][k..]);
        let pivot = if x[0] == T::ZERO { T::ONE } else { x[0] };
        l.iter_mut().zip(x).for_each(|(l, &x)| *l = x / pivot);
        l[0] = x[0];
        1
    }

    /// Eliminates with both work vectors.
    #[inline(always)]
    fn pair(&mut self, k: usize) -> usize {
        let ((left, right), [x, y, _]) = (self.a.two_cols_mut(k, k + 1), &self.work);
        let (block, n) = (Pair::new(x[k], x[k + 1], y[k + 1]), left.len());
        let rows = left[k + 2..].iter_mut().zip(&mut right[k + 2..n]);
        for ((left, right), (&x, &y)) in rows.zip(x[k + 2..].iter().zip(&y[k + 2..])) {
            (*left, *right) = block.solve(x, y);
        }
        (left[k], left[k + 1], right[k + 1]) = (x[k], T::ZERO, y[k + 1]);
        (self.beside[k], self.beside[k + 1]) = (x[k + 1], T::ZERO);
        2
    }
}

/// A block b·[p 1; 1 q] of D. The rule keeps |p·q| under α², so p·q − 1 does not cancel.
#[derive(Clone, Copy)]
pub(crate) struct Pair<T> {
    pub b: T,
    p: T,
    q: T,
    /// p·q − 1.
    pub gap: T,
}

impl<T: Real> Pair<T> {
    #[inline(always)]
    fn new(top: T, b: T, bottom: T) -> Self {
        let (p, q) = (top / b, bottom / b);
        Self {
            b,
            p,
            q,
            gap: p * q - T::ONE,
        }
    }

    #[inline(always)]
    fn solve(self, x: T, y: T) -> (T, T) {
        let divisor = self.b * self.gap;
        ((self.q * x - y) / divisor, (self.p * y - x) / divisor)
    }
}

/// D: the diagonal of a matrix, and the entries beside it, which are zero between blocks.
#[derive(Clone, Copy)]
pub(crate) struct BlockDiagonal<'a, T> {
    pub diagonal: MatRef<'a, T>,
    pub beside: &'a [T],
}

impl<T: Real> BlockDiagonal<'_, T> {
    /// The block of order 2 that starts at row k, if one does.
    #[inline(always)]
    pub fn pair(self, k: usize) -> Option<Pair<T>> {
        let (d, b) = (self.diagonal, self.beside[k]);
        (b != T::ZERO).then(|| Pair::new(d[(k, k)], b, d[(k + 1, k + 1)]))
    }

    /// Whether row k is the second of its block.
    #[inline(always)]
    pub fn continues(self, k: usize) -> bool {
        k > 0 && self.beside[k - 1] != T::ZERO
    }

    /// Entry k of D·x.
    #[inline(always)]
    fn times(self, k: usize, x: impl Fn(usize) -> T) -> T {
        let own = self.diagonal[(k, k)] * x(k);
        if self.continues(k) {
            own + self.beside[k - 1] * x(k - 1)
        } else if self.beside[k] != T::ZERO {
            own + self.beside[k] * x(k + 1)
        } else {
            own
        }
    }

    /// x ← D⁻¹·x from row `first` on, for a vector whose entry k is at `place(k)` of `x`.
    #[inline(always)]
    pub fn solve_at(
        self,
        first: usize,
        x: &mut MatMut<'_, T>,
        place: impl Fn(usize) -> (usize, usize),
    ) {
        for k in first..self.beside.len() {
            if let Some(pair) = self.pair(k) {
                (x[place(k)], x[place(k + 1)]) = pair.solve(x[place(k)], x[place(k + 1)]);
            } else if !self.continues(k) {
                x[place(k)] /= self.diagonal[(k, k)];
            }
        }
    }

    /// The first block that is zero.
    #[inline(always)]
    pub fn first_zero(self) -> Option<usize> {
        let is_single = |k| self.beside[k] == T::ZERO && !self.continues(k);
        (0..self.beside.len()).find(|&k| self.diagonal[(k, k)] == T::ZERO && is_single(k))
    }
}

/// Factors the lower triangle of `a`, a panel at a time if there is memory for that.
pub(crate) fn factor<'a, T: Real>(
    a: MatMut<'a, T>,
    beside: &'a mut [T],
    pivots: &'a mut [u32],
    mut scratch: Scratch<'a, T>,
) {
    let (n, mut k) = (a.ncols(), 0);
    let work = [(); 3].map(|()| scratch.vector(n));
    let mut e = Elimination {
        a,
        beside,
        pivots,
        work,
        first: 0,
    };
    while k < n {
        k += e.step(k, |y, a, x| matrix_vector_add(y, -T::ONE, a, x));
        #[cfg(feature = "alloc")]
        if (k - e.first).min(n - k) >= crate::tuning::get().pivoted_panel {
            apply_panel(&mut e, k);
        }
    }
}

/// Takes L·D·Lᵀ, for the columns from `first` up to k, from the rest. With no memory, that waits.
#[cfg(feature = "alloc")]
fn apply_panel<T: Real>(e: &mut Elimination<'_, T>, k: usize) {
    use core_mat::kernels::{add_scaled, copy_scaled, multiply_add_lower};

    let (rows, cols) = (e.a.nrows() - k, k - e.first);
    let Some(mut memory) = core_mat::buffer::Buffer::try_for_matrix(rows, cols) else {
        return;
    };
    let (done, rest) = e.a.block_mut(e.first.., e.first..).split_cols(cols);
    let (l, mut ld) = (done.view().rows(cols..), memory.matrix(rows, cols));
    for j in 0..cols {
        copy_scaled(ld.block_mut(.., j..=j), done[(j, j)], l.cols(j..=j));
    }
    for (j, &b) in e.beside[e.first..k].iter().enumerate() {
        if b != T::ZERO {
            add_scaled(ld.col_mut(j), b, l.col(j + 1));
            add_scaled(ld.col_mut(j + 1), b, l.col(j));
        }
    }
    multiply_add_lower(rest.into_block(cols.., ..), -T::ONE, l, ld.view().t());
    e.first = k;
}

/// The scratch that [`factor_in_place`] needs for a matrix of this order.
pub const fn scratch_len(order: usize) -> usize {
    scratch::total(&[vector_len(order); 3])
}

/// Overwrites the lower triangle of `a` with D's diagonal, and below that with L, whose own diagonal
/// is ones. The upper triangle is neither read nor written.
///
/// `beside[k]` becomes D's entry at (k + 1, k), which is zero unless a block of order 2 starts at k.
/// Step k exchanged variables k and `pivots[k]`. [`Factors::ldlt`](crate::Factors::ldlt) solves with
/// the result.
///
/// # Errors
/// [`Error::Singular`] names the variable of the first block that is zero; the factors are complete all the same. It is
/// also an error if an entry is not finite, a factor overflows, a shape is wrong, or the scratch is
/// too short.
#[doc(alias = "dsytrf")]
pub fn factor_in_place<T: Real>(
    a: MatMut<'_, T>,
    beside: &mut [T],
    pivots: &mut [u32],
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Real>(
        mut a: MatMut<'_, T>,
        beside: &mut [T],
        pivots: &mut [u32],
        scratch: &mut [T],
    ) -> Result {
        let n = check_in_place(a.reborrow(), Triangle::Lower)?;
        check_shape("beside", (beside.len(), 1), (n, 1))?;
        check_shape("pivots", (pivots.len(), 1), (n, 1))?;
        factor(
            a.reborrow(),
            beside,
            pivots,
            check_scratch(scratch, scratch_len(n))?,
        );
        check_result(a.view(), beside, pivots)
    }
    precompiled!(run(a: MatMut<'a, T>, beside: &'a mut [T], pivots: &'a mut [u32], scratch: &'a mut [T]) -> Result)
}

/// Fails if the factors overflowed or are singular.
pub(crate) fn check_result<T: Real>(a: MatRef<'_, T>, beside: &[T], pivots: &[u32]) -> Result {
    if unit_of_triangle(a, Triangle::Lower).is_err() || !beside.iter().all(|b| b.is_finite()) {
        return Err(Error::Overflow);
    }
    let d = BlockDiagonal {
        diagonal: a,
        beside,
    };
    d.first_zero().map_or(Ok(()), |k| {
        Err(Error::Singular {
            col: origin(k, pivots),
        })
    })
}
