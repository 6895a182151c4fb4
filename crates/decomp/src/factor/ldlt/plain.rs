//! The plain algorithm: choose a pivot, exchange it into the corner, and take its part from the rest.

use core_mat::{MatMut, MatRef, Real, Scalar};

use super::blocks::Pair;
use super::rule::{Entry, is_too_small};
use crate::door::triangle::swap_variables;

/// Factors the lower triangle of `a`.
#[inline(always)]
pub(crate) fn factor<T: Scalar>(mut a: MatMut<'_, T>, beside: &mut [T], pivots: &mut [u32]) {
    let (n, mut is_done) = (a.ncols(), false);
    for k in 0..n {
        // The second variable of a pair went with the first.
        if core::mem::take(&mut is_done) {
            continue;
        }
        let (own, partner) = choose(a.view(), k);
        swap_variables(a.reborrow(), k, own);
        (pivots[k], beside[k]) = (own as u32, T::ZERO);
        a[(k, k)] = T::from_real(a[(k, k)].re());
        if let Some(other) = partner.filter(|_| k + 1 < n) {
            let other = if other == k { own } else { other };
            swap_variables(a.reborrow(), k + 1, other);
            a[(k + 1, k + 1)] = T::from_real(a[(k + 1, k + 1)].re());
            (pivots[k + 1], beside[k + 1], is_done) = (other as u32, T::ZERO, true);
            beside[k] = core::mem::take(&mut a[(k + 1, k)]);
            eliminate_pair(a.block_mut(k.., k..), beside[k]);
        } else {
            eliminate(a.block_mut(k.., k..));
        }
    }
}

/// The variable of step k's pivot, and its partner if the two make a block.
#[inline(always)]
fn choose<T: Scalar>(a: MatRef<'_, T>, k: usize) -> (usize, Option<usize>) {
    let (mut own, mut largest) = (k, a[(k, k)].re().abs());
    for i in k + 1..a.ncols() {
        let size = a[(i, i)].re().abs();
        own = core::hint::select_unpredictable(size > largest, i, own);
        largest = Real::max(largest, size);
    }
    let mut next = rival(a, k, own);
    // Each turn finds a larger entry, so no column is visited twice.
    while let Some(entry) = next {
        next = rival(a, k, entry.row);
        if entry.makes_pair(next) {
            return (own, Some(entry.row));
        }
        own = entry.row;
    }
    (own, None)
}

/// The largest other entry of column j from row k on, if its diagonal entry is too small to be a pivot.
#[inline(always)]
fn rival<T: Scalar>(a: MatRef<'_, T>, k: usize, j: usize) -> Option<Entry<T::Real>> {
    let (mut row, mut size) = (j, T::Real::ZERO);
    for i in k..a.ncols() {
        let own = a[(i.max(j), i.min(j))];
        let own = if T::IS_COMPLEX && i == j {
            own.re().abs()
        } else {
            own.largest_part()
        };
        row = core::hint::select_unpredictable(own > size, i, row);
        size = Real::max(size, own);
    }
    (row != j && is_too_small(a[(j, j)], size)).then_some(Entry { row, size })
}

/// With the pivot d in the corner and w below it, l = w/d and the rest loses l·wᴴ. A zero d has only zeros below.
#[inline(always)]
fn eliminate<T: Scalar>(mut a: MatMut<'_, T>) {
    let d = if a[(0, 0)] == T::ZERO {
        Scalar::ONE
    } else {
        a[(0, 0)].re()
    };
    for j in 1..a.ncols() {
        let l = a[(j, 0)].over(d);
        for i in j..a.ncols() {
            let w = a[(i, 0)];
            a[(i, j)] -= w * l.conj();
        }
        a[(j, 0)] = l;
    }
}

/// The same for a block D of order 2 with two columns W below it: L = W·D⁻¹, and the rest loses W·Lᴴ.
#[inline(always)]
fn eliminate_pair<T: Scalar>(mut a: MatMut<'_, T>, below: T) {
    let transposed = Pair::new(a[(0, 0)].re(), below.conj(), a[(1, 1)].re());
    for j in 2..a.ncols() {
        let l = transposed.solve(a[(j, 0)], a[(j, 1)]);
        for i in j..a.ncols() {
            let w = (a[(i, 0)], a[(i, 1)]);
            a[(i, j)] -= w.0 * l.0.conj() + w.1 * l.1.conj();
        }
        (a[(j, 0)], a[(j, 1)]) = l;
    }
}
