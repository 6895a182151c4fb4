//! Balancing: exact similarity transformations that make the eigenvalues of a square matrix easier to find.
//!
//! ```text
//!                  [U × ×]
//! D⁻¹·Pᵀ·A·P·D  =  [· B ×]
//!                  [· · U]
//! ```
//!
//! The permutation P sets apart triangles U, whose eigenvalues are in plain sight. The diagonal D, of powers of two,
//! gives each row of B about the norm of its column (Osborne; Parlett and Reinsch). Rounding errors are
//! proportional to the norm of B, and that may then be far below A's. The norms include the diagonal, as James,
//! Langou and Lowery advise, so a matrix that is nearly triangular is not scaled without end.

use core::ops::Range;

use core_mat::kernels::vector::squares_in;
use core_mat::kernels::{self, copy_scaled};
use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use crate::door::error::Result;
use crate::door::input::unit_of;

/// What is done to a square matrix before its eigenvalues are found. Nothing is rounded by it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "dgebal")]
pub enum Balance {
    /// Permute, and scale the rows and columns to like norms. Scaling can spoil eigenvectors, and more rarely values, so
    /// the residuals are checked. A vector that fails is found again by inverse iteration or, failing that, the whole
    /// problem is solved again without scaling.
    #[default]
    Auto,
    /// The same with no check, as LAPACK has it. The values then have the same bits with vectors as without.
    Unchecked,
    /// Only permute. This suits a matrix whose small entries are noise.
    Permute,
}

/// The most passes over the matrix. Each gains something, so stopping early does no harm.
const MOST_PASSES: usize = 100;

/// P, D, and the unit that the balanced matrix was divided by.
pub(crate) struct Balancing<'a, T: Scalar> {
    pub unit: T::Real,
    /// The index in A of each of the balanced matrix, unless they are the same.
    order: Option<&'a [u32]>,
    /// The diagonal of D, unless it is all ones.
    scales: Option<&'a [T::Real]>,
}

/// The scratch that [`Balancing::load`] takes.
pub(crate) const fn balancing_len(n: usize) -> usize {
    vector_len(n).saturating_mul(4)
}

impl<'a, T: Scalar> Balancing<'a, T> {
    /// Fills `b` with a balanced and scaled copy of `a`.
    pub fn load(
        a: MatRef<'_, T>,
        balance: Balance,
        mut b: MatMut<'_, T>,
        scratch: &mut Scratch<'a, T>,
    ) -> Result<Self> {
        let (n, one, unit) = (a.ncols(), T::Real::ONE, unit_of(a)?);
        let (order, scales) = (scratch.indices(n), scratch.reals(n));
        let block = isolate(a, order, scratch.reborrow());
        let order = (block.len() < n).then_some(&*order);
        let copy = |mut b: MatMut<'_, T>, unit: T::Real| match order {
            None => copy_scaled(b, one / unit, a),
            Some(order) => (0..n).for_each(|j| {
                for (b, &i) in b.col_mut(j).iter_mut().zip(order) {
                    *b = a[(i as usize, order[j] as usize)].times(one / unit);
                }
            }),
        };
        copy(b.reborrow(), unit);
        let middle = b.view().block(block.clone(), block.clone());
        if balance == Balance::Permute || is_even(middle, scratch.vector(block.len())) {
            return Ok(Self {
                unit,
                order,
                scales: None,
            });
        }
        // Small entries may yet become large, so they get all the room there is, and the unit is found afterwards.
        let first_unit = Real::max(unit / limit(), T::Real::MIN_POSITIVE);
        copy(b.reborrow(), first_unit);
        equalize(b.reborrow(), block, scales, scratch.vector(n));
        let second_unit = Real::max(unit_of(b.view())?, T::Real::MIN_POSITIVE / first_unit);
        let unit = Real::min(first_unit * second_unit, T::Real::MAX.binade());
        (0..n).for_each(|j| kernels::scale(T::parts_mut(b.col_mut(j)), first_unit / unit));
        let scales = scales.iter().any(|&d| d != one).then_some(&*scales);
        Ok(Self {
            unit,
            order,
            scales,
        })
    }

    /// Whether D is not the identity.
    pub fn has_scaled(&self) -> bool {
        self.scales.is_some()
    }

    /// How much larger than ε·‖A‖ an error of ε·‖B‖ can become when D is undone.
    pub fn growth(&self, a: MatRef<'_, T>) -> T::Real {
        let Some(d) = self.scales else {
            return Scalar::ONE;
        };
        let [least, most] = [Real::min, Real::max].map(|pick| d.iter().copied().fold(d[0], pick));
        most / least * (self.unit / a.largest_part())
    }

    /// Sets `to` to P·D·x, which turns a right vector of the balanced matrix into one of A. A left one takes the
    /// `inverse` of D.
    #[inline(always)]
    pub fn undo(&self, to: &mut [T], x: &[T], inverse: bool) {
        if self.order.is_none() && self.scales.is_none() {
            return to.copy_from_slice(x);
        }
        for (i, x) in x.iter().enumerate() {
            to[self.order.map_or(i, |order| order[i] as usize)] = match self.scales {
                Some(d) if inverse => x.over(d[i]),
                Some(d) => x.times(d[i]),
                None => *x,
            };
        }
    }
}

/// The largest entry of D or D⁻¹, and of the matrix that they scale. The product of two is in range.
fn limit<T: Real>() -> T {
    (T::ONE / T::TINY.sqrt()).binade()
}

/// Finds an `order` that sets the triangles apart, and returns where B is in it. If that is everywhere, `order` holds
/// nothing.
fn isolate<T: Scalar>(
    a: MatRef<'_, T>,
    order: &mut [u32],
    mut scratch: Scratch<'_, T>,
) -> Range<usize> {
    let (n, links) = (a.ncols(), |i: usize, j: usize| {
        i != j && a[(i, j)] != T::ZERO
    });
    if (1..n).all(|k| links(k, k - 1) && links(k - 1, k)) {
        return 0..n;
    }
    // For each index of B, the entries off the diagonal in its row of B, and in its column.
    let (in_row, in_col) = (scratch.indices(n), scratch.indices(n));
    in_row.fill(0);
    for j in 0..n {
        (order[j], in_col[j]) = (j as u32, 0);
        for i in 0..n {
            in_row[i] += u32::from(links(i, j));
            in_col[j] += u32::from(links(i, j));
        }
    }
    let mut block = 0..n;
    loop {
        // The others keep their order, so a Hessenberg matrix stays one, and a triangular one stays as it is.
        let left = &mut order[block.clone()];
        let k = if let Some(at) = left.iter().rposition(|&k| in_row[k as usize] == 0) {
            (at + 1..left.len()).for_each(|at| left.swap(at - 1, at));
            block.end -= 1;
            order[block.end] as usize
        } else if let Some(at) = left.iter().position(|&k| in_col[k as usize] == 0) {
            (0..at).rev().for_each(|at| left.swap(at, at + 1));
            block.start += 1;
            order[block.start - 1] as usize
        } else {
            return block;
        };
        for i in order[block.clone()].iter().map(|&i| i as usize) {
            in_row[i] -= u32::from(links(i, k));
            in_col[i] -= u32::from(links(k, i));
        }
    }
}

/// Whether each row of a scaled matrix has a norm within a factor 2 of its column's, so that [`equalize`] would do
/// nothing. It reads the matrix in storage order, which makes it several times as fast.
fn is_even<T: Scalar>(b: MatRef<'_, T>, sums: &mut [T]) -> bool {
    #[inline(always)]
    fn kernel<T: Scalar, V: Lanes<T>>(b: MatRef<'_, T>, sums: &mut [T]) -> bool {
        sums.fill(T::ZERO);
        for j in 0..b.ncols() {
            let col = &b.col(j)[..sums.len()];
            for_chunks::<T, V>(
                col.len(),
                #[inline(always)]
                |at| {
                    let x: V = at.load(col);
                    at.store(sums, x.mul_add_parts(x, at.load(sums)));
                },
            );
        }
        let mut is_even = true;
        for (k, sum) in sums.iter().enumerate() {
            let (row, col) = (sum.re() + sum.im(), squares_in::<T, V>(b.col(k)));
            let least = Real::max(row, col) * T::Real::from_f64(0.25);
            is_even &= Real::min(row, col) >= Real::max(least, T::Real::TINY);
        }
        is_even
    }
    dispatch!(Scalar: kernel(b: MatRef<'a, T>, sums: &'a mut [T]) -> bool)
}

/// Scales each row and column of the `block` in turn, until none gains. `row` is working memory.
fn equalize<T: Scalar>(
    mut a: MatMut<'_, T>,
    block: Range<usize>,
    scales: &mut [T::Real],
    row: &mut [T],
) {
    let (one, two, limit) = (T::Real::ONE, T::Real::TWO, limit::<T::Real>());
    scales.fill(one);
    for _ in 0..MOST_PASSES {
        let mut has_changed = false;
        for k in block.clone() {
            block.clone().for_each(|j| row[j] = a[(k, j)]);
            let (c, r) = (
                kernels::norm(&a.col(k)[block.clone()]),
                kernels::norm(&row[block.clone()]),
            );
            if c == T::Real::ZERO || r == T::Real::ZERO {
                continue;
            }
            // The power of two nearest to √(r/c) makes c·f + r/f least.
            let best = Real::min((two * r).sqrt() / c.sqrt(), limit).binade();
            let scale = Real::min(Real::max(scales[k] * best, one / limit), limit);
            let f = scale / scales[k];
            if c * f + r / f < T::Real::from_f64(0.95) * (c + r) {
                let diagonal = core::mem::take(&mut a[(k, k)]);
                kernels::scale(T::parts_mut(a.col_mut(k)), f);
                (0..a.ncols()).for_each(|j| a[(k, j)] = a[(k, j)].times(one / f));
                (a[(k, k)], scales[k], has_changed) = (diagonal, scale, true);
            }
        }
        if !has_changed {
            return;
        }
    }
}
