//! The factorization P·A·Pᵀ = L·D·Lᵀ of a symmetric matrix that need not be definite.
//!
//! L is unit lower triangular. D has blocks of order 1 and 2 on its diagonal, since a matrix such as
//! [0 1; 1 0] has no diagonal entry to divide by. A diagonal entry is a pivot if it is at least α times the
//! largest in its column. If not, the search moves to the column in whose row that lies, and so on, until it
//! finds such a pivot or an entry that is the largest in both its row and its column. That entry's two
//! variables make a block. This is the bounded, or *rook*, form of Bunch and Kaufman's rule, by Ashcraft, Grimes
//! and Lewis. No entry of L exceeds 1/(1 − α), which the plain form does not promise and an inverse needs.
//!
//! A complex matrix is Hermitian, and P·A·Pᵀ = L·D·Lᴴ with a Hermitian D. Sizes are then those of the larger
//! part of an entry, which lets L reach √2 times as far.
//!
//! That costs n³/3 flops, half of what LU does, and D has as many positive and negative eigenvalues as A.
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

use core_mat::kernels::multiply_add_lower;
use core_mat::kernels::tile::{Sliver, Tile};
use core_mat::kernels::vector::largest_in;
use core_mat::scratch::{self, Scratch, matrix_len};
use core_mat::simd::{Lanes, for_chunks_from};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch, precompiled};

use crate::door::error::{Error, Result};
use crate::door::input::{Triangle, check_scratch, check_shape};
use crate::door::triangle::{check_in_place, check_triangle, swap_variables};
use crate::factor::exchanges::origin;
use crate::tuning;

/// (1 + √17)/8, for which two steps with single pivots allow as much growth as one with a pair.
pub(crate) const ALPHA: f64 = 0.640_388_203_202_207_6;

/// Factors the lower triangle of `a`.
pub(crate) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    beside: &mut [T],
    pivots: &mut [u32],
    mut scratch: Scratch<'_, T>,
) {
    let (n, mut first) = (a.ncols(), 0);
    let mut ld = scratch.matrix(n, panel_len(n, tuning::get().pivoted_panel));
    while first < n {
        let panel = Panel {
            a: a.reborrow(),
            ld: ld.reborrow(),
            beside,
            pivots,
            first,
        };
        let end = dispatch!(Scalar: eliminate(panel: Panel<'a, T>) -> usize);
        let (l, rest) = a.block_mut(end.., first..).split_cols(end - first);
        multiply_add_lower(
            rest,
            -T::ONE,
            l.view(),
            ld.view().block(end.., ..end - first).adjoint(),
        );
        first = end;
    }
}

/// The columns of L·D that a panel of this `width` needs. It may end on a pair.
const fn panel_len(order: usize, width: usize) -> usize {
    1 + if order < width { order } else { width }
}

/// Some columns from `first` on. All those before them have been applied to the rest of `a`.
struct Panel<'a, T> {
    a: MatMut<'a, T>,
    /// The panel's columns of L·D, which are those of A once they are up to date.
    ld: MatMut<'a, T>,
    /// Entry k is D's at (k + 1, k).
    beside: &'a mut [T],
    pivots: &'a mut [u32],
    first: usize,
}

/// The largest entry of a column.
#[derive(Clone, Copy)]
struct Entry<T> {
    row: usize,
    size: T,
}

/// Factors a panel, and returns the column after it.
#[inline(always)]
fn eliminate<T: Scalar, V: Lanes<T>>(mut p: Panel<'_, T>) -> usize {
    let mut k = p.first;
    while k < p.a.ncols().min(p.first + p.ld.ncols() - 1) {
        (p.pivots[k], p.beside[k]) = (k as u32, T::ZERO);
        k += if p.choose::<V>(k) {
            p.pair::<V>(k)
        } else {
            p.single::<V>(k)
        };
    }
    k
}

impl<T: Scalar> Panel<'_, T> {
    /// Brings a pivot to (k, k), and its columns up to date. Says whether it is a pair.
    #[inline(always)]
    fn choose<V: Lanes<T>>(&mut self, k: usize) -> bool {
        let c = k - self.first;
        let Some(mut next) = self.rival::<V>(k, k, c) else {
            return false;
        };
        let mut own = k;
        // Each turn finds a larger entry, so no column is visited twice.
        loop {
            let further = self.rival::<V>(k, next.row, c + 1);
            if further.is_some_and(|further| further.size <= next.size) {
                self.swap(k, k, own);
                self.swap(k, k + 1, if next.row == k { own } else { next.row });
                return true;
            }
            let (x, y) = self.ld.two_cols_mut(c, c + 1);
            x[k..].copy_from_slice(&y[k..]);
            own = next.row;
            let Some(further) = further else {
                self.swap(k, k, own);
                return false;
            };
            next = further;
        }
    }

    /// Brings column j up to date after k steps, in column `to` of L·D. If its diagonal entry is too small
    /// to be a pivot, returns its largest entry.
    #[inline(always)]
    fn rival<V: Lanes<T>>(&mut self, k: usize, j: usize, to: usize) -> Option<Entry<T::Real>> {
        let x = self.column::<V>(k, j, to);
        let size = largest_in::<T, V>(&x[k..]);
        if x[j].re().abs() / size < T::Real::from_f64(ALPHA) {
            (k..x.len())
                .find(|&i| x[i].largest_part() == size)
                .map(|row| Entry { row, size })
        } else {
            None
        }
    }

    /// Exchanges variables i and r in step k.
    #[inline(always)]
    fn swap(&mut self, k: usize, i: usize, r: usize) {
        self.pivots[i] = r as u32;
        swap_variables(self.a.reborrow(), i, r);
        self.ld.block_mut(.., ..k - self.first + 2).swap_rows(i, r);
    }

    /// Sets column `to` of L·D, from row k on, to column j of what is left after k steps.
    #[inline(always)]
    fn column<V: Lanes<T>>(&mut self, k: usize, j: usize, to: usize) -> &mut [T] {
        let (a, (done, rest)) = (self.a.view(), self.ld.reborrow().split_cols(k - self.first));
        let (n, col) = (a.ncols(), rest.into_col(to - done.ncols()));
        product::<T, V>(
            &mut col[k..],
            a.block(k.., self.first..k),
            done.view().rows(j..=j).t(),
        );
        for i in k..j {
            col[i] = a[(j, i)].conj() - col[i];
        }
        for_chunks_from::<T, V>(
            j,
            n,
            #[inline(always)]
            |at| at.store(col, V::sub(at.load(a.col(j)), at.load(col))),
        );
        col[j] = T::from_real(col[j].re());
        col
    }

    /// Makes a column of L. Its pivot is zero only if all of it is.
    #[inline(always)]
    fn single<V: Lanes<T>>(&mut self, k: usize) -> usize {
        let (l, x) = (self.a.col_mut(k), self.ld.col(k - self.first));
        let pivot = if x[k] == T::ZERO {
            Scalar::ONE
        } else {
            x[k].re()
        };
        for_chunks_from::<T, V>(
            k + 1,
            l.len(),
            #[inline(always)]
            |at| at.store(l, over::<T, V>(at.load(x), pivot)),
        );
        l[k] = x[k];
        1
    }

    /// Makes two columns of L.
    #[inline(always)]
    fn pair<V: Lanes<T>>(&mut self, k: usize) -> usize {
        let (left, right) = self.a.two_cols_mut(k, k + 1);
        let (x, y) = (self.ld.col(k - self.first), self.ld.col(k + 1 - self.first));
        let block = Pair::new(x[k].re(), x[k + 1].conj(), y[k + 1].re());
        for_chunks_from::<T, V>(
            k + 2,
            left.len(),
            #[inline(always)]
            |at| {
                let solved = block.solve_lanes::<V>(at.load(x), at.load(y));
                at.store(left, solved.0);
                at.store(right, solved.1);
            },
        );
        (left[k], left[k + 1], right[k + 1]) = (x[k], T::ZERO, y[k + 1]);
        (self.beside[k], self.beside[k + 1]) = (x[k + 1], T::ZERO);
        2
    }
}

/// y ← A·x̄, for an A with contiguous columns. The last tile overlaps the one before it.
#[inline(always)]
fn product<T: Scalar, V: Lanes<T>>(y: &mut [T], a: MatRef<'_, T>, x: MatRef<'_, T>) {
    #[inline(always)]
    fn in_tiles<T: Scalar, V: Lanes<T>, const H: usize>(
        y: &mut [T],
        a: MatRef<'_, T>,
        x: MatRef<'_, T>,
    ) {
        let height = H * V::LEN;
        for i in (0..y.len()).step_by(height) {
            let i = i.min(y.len() - height);
            let to = MatMut::from_col_major(&mut y[i..i + height], height, 1);
            Tile::<V, H, 1>::product(a.rows(i..i + height), Sliver::of(x).conj()).store(to);
        }
    }
    match y.len() / V::LEN {
        0 => (0..y.len())
            .for_each(|i| y[i] = (0..a.ncols()).map(|k| a[(i, k)] * x[(k, 0)].conj()).sum()),
        6.. if V::LEN > 1 => in_tiles::<T, V, 6>(y, a, x),
        _ => in_tiles::<T, V, 1>(y, a, x),
    }
}

/// A block b·[p d̄; d q] of D, with |d| = 1. The rule keeps |p·q| under α², so p·q − 1 does not cancel.
#[derive(Clone, Copy)]
pub(crate) struct Pair<T: Scalar> {
    pub b: T::Real,
    d: T,
    p: T::Real,
    q: T::Real,
    /// p·q − 1.
    pub gap: T::Real,
}

impl<T: Scalar> Pair<T> {
    #[inline(always)]
    fn new(top: T::Real, below: T, bottom: T::Real) -> Self {
        let (b, d) = if T::IS_COMPLEX {
            (below.abs(), below.direction())
        } else {
            (below.re(), T::ONE)
        };
        let (p, q) = (top / b, bottom / b);
        Self {
            b,
            d,
            p,
            q,
            gap: p * q - T::Real::ONE,
        }
    }

    #[inline(always)]
    fn solve(self, x: T, y: T) -> (T, T) {
        let divisor = self.b * self.gap;
        (
            (x.times(self.q) - self.d.conj() * y).over(divisor),
            (y.times(self.p) - self.d * x).over(divisor),
        )
    }

    #[inline(always)]
    fn solve_lanes<V: Lanes<T>>(self, x: V, y: V) -> (V, V) {
        let (divisor, d) = (self.b * self.gap, V::splat(self.d));
        (
            over(V::splat_parts(self.q).mul_parts(x) - d.conj() * y, divisor),
            over(V::splat_parts(self.p).mul_parts(y) - d * x, divisor),
        )
    }
}

#[inline(always)]
fn over<T: Scalar, V: Lanes<T>>(x: V, divisor: T::Real) -> V {
    x / V::splat(T::from_real(divisor))
}

/// D: the diagonal of a matrix, and the entries beside it, which are zero between blocks.
#[derive(Clone, Copy)]
pub(crate) struct BlockDiagonal<'a, T> {
    pub diagonal: MatRef<'a, T>,
    pub beside: &'a [T],
    is_conjugated: bool,
}

impl<'a, T: Scalar> BlockDiagonal<'a, T> {
    #[inline(always)]
    pub fn new(diagonal: MatRef<'a, T>, beside: &'a [T]) -> Self {
        Self {
            diagonal,
            beside,
            is_conjugated: false,
        }
    }

    /// The complex conjugate, which is also the transpose.
    #[inline(always)]
    pub fn conj(mut self) -> Self {
        self.is_conjugated ^= T::IS_COMPLEX;
        self
    }

    /// The entry at (k, k).
    #[inline(always)]
    pub fn single(self, k: usize) -> T::Real {
        self.diagonal[(k, k)].re()
    }
    /// The block of order 2 that starts at row k, if one does.
    #[inline(always)]
    pub fn pair(self, k: usize) -> Option<Pair<T>> {
        let b = self.beside[k];
        let b = if self.is_conjugated { b.conj() } else { b };
        (b != T::ZERO).then(|| Pair::new(self.single(k), b, self.single(k + 1)))
    }

    /// Whether row k is the second of its block.
    #[inline(always)]
    pub fn continues(self, k: usize) -> bool {
        k > 0 && self.beside[k - 1] != T::ZERO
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
                x[place(k)] = x[place(k)].over(self.single(k));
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

/// The scratch that [`factor_in_place`] needs for a matrix of this order.
pub const fn scratch_len(order: usize) -> usize {
    scratch::total(&[matrix_len(
        order,
        panel_len(order, tuning::TUNED.pivoted_panel),
    )])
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
#[doc(alias = "dsytrf", alias = "dsytrf_rk")]
pub fn factor_in_place<T: Scalar>(
    a: MatMut<'_, T>,
    beside: &mut [T],
    pivots: &mut [u32],
    scratch: &mut [T],
) -> Result<(), Error> {
    fn run<T: Scalar>(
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
    precompiled!(Scalar: run(a: MatMut<'a, T>, beside: &'a mut [T], pivots: &'a mut [u32], scratch: &'a mut [T]) -> Result)
}

/// Fails if the factors overflowed or are singular.
pub(crate) fn check_result<T: Scalar>(a: MatRef<'_, T>, beside: &[T], pivots: &[u32]) -> Result {
    if check_triangle(a, Triangle::Lower).is_err() || !beside.iter().all(|b| b.is_finite()) {
        return Err(Error::Overflow);
    }
    let d = BlockDiagonal::new(a, beside);
    d.first_zero().map_or(Ok(()), |k| {
        Err(Error::Singular {
            col: origin(k, pivots),
        })
    })
}
