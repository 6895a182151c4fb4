//! L·D·Lᴴ of a small matrix, with [its variables left where they are](super::live_rows).
//!
//! Both triangles are kept up to date, so the rule can read any column at once.

use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use super::blocks::Pair;
use super::live_rows::{MOST_ROWS, Rows, load, subtract, with_registers};
use super::panel::gather;
use super::rule::{Entry, is_too_small};
use crate::factor::search::sizes_of;

pub(super) struct Square<'a, T> {
    pub a: MatMut<'a, T>,
    /// Room for the whole matrix, in whole registers.
    pub whole: MatMut<'a, T>,
    /// The diagonal of A, with zeros up to whole registers.
    pub diagonal: &'a [T],
    pub beside: &'a mut [T],
    pub pivots: &'a mut [u32],
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(mut s: Square<'_, T>) {
    let (n, mut rows) = (s.a.ncols(), Rows::new(s.a.ncols()));
    for j in 0..n {
        gather::<T, V>(s.whole.col_mut(j), s.a.view(), 0, j);
    }
    with_registers!(H for n => s.eliminate::<V, H>(&mut rows));
    for k in 0..n {
        let from = s.whole.col(usize::from(rows.at[k]));
        for (to, &row) in s.a.col_mut(k)[k + 1..].iter_mut().zip(&rows.at[k + 1..]) {
            *to = from[usize::from(row)];
        }
    }
}

impl<T: Scalar> Square<'_, T> {
    pub fn factor(self) {
        let square = self;
        dispatch!(Scalar: run(square: Square<'a, T>))
    }

    #[inline(always)]
    fn eliminate<V: Lanes<T>, const H: usize>(&mut self, rows: &mut Rows) {
        let (n, mut k, mut whole) = (self.a.ncols(), 0, self.whole.block_mut(..H * V::LEN, ..));
        let mut diagonal = load::<T, V, H>(self.diagonal);
        while k < n {
            let mut sizes = diagonal;
            for r in 0..H {
                sizes[r] = sizes_of(diagonal[r]);
            }
            let (mut own, mut next) = (rows.largest(sizes, k).0, None::<Entry<T::Real>>);
            // Each turn finds a larger entry, so no column is visited twice.
            let partner = loop {
                let j = next.map_or(own, |next| next.row);
                let further = rival::<T, V, H>(whole.col_mut(j), j, rows, k);
                if next.is_some_and(|next| next.makes_pair(further)) {
                    break Some(j);
                }
                (own, next) = (j, further);
                if next.is_none() {
                    break None;
                }
            };
            let pivot = T::from_real(whole[(own, own)].re());
            (self.pivots[k], self.a[(k, k)], self.beside[k]) = (rows.take(k, own), pivot, T::ZERO);
            if let Some(other) = partner {
                let second = T::from_real(whole[(other, other)].re());
                (self.pivots[k + 1], self.a[(k + 1, k + 1)]) = (rows.take(k + 1, other), second);
                (self.beside[k], self.beside[k + 1]) = (whole[(other, own)], T::ZERO);
                let ls = solve_pair::<T, V, H>(whole.reborrow(), [own, other], &rows.at[k + 2..n]);
                for (j, l) in [own, other].into_iter().zip(ls) {
                    step(whole.reborrow(), j, l, &rows.at[k + 2..n], &mut diagonal);
                }
                k += 2;
            } else {
                let reciprocal = T::from_real(T::Real::ONE / pivot.re());
                let l = rows.multipliers(load(whole.col(own)), pivot, reciprocal);
                step(whole.reborrow(), own, l, &rows.at[k + 1..n], &mut diagonal);
                k += 1;
            }
        }
    }
}

/// The largest live entry of column j, if its diagonal entry is too small to be a pivot.
#[inline(always)]
fn rival<T: Scalar, V: Lanes<T>, const H: usize>(
    col: &mut [T],
    j: usize,
    rows: &Rows,
    k: usize,
) -> Option<Entry<T::Real>> {
    if T::IS_COMPLEX {
        // Rounding leaves an imaginary part on the diagonal, which must not count as an entry.
        col[j] = T::from_real(col[j].re());
    }
    let mut sizes = load::<T, V, H>(col);
    for r in 0..H {
        let parts = sizes[r].abs();
        sizes[r] = if T::IS_COMPLEX {
            parts.max(parts.swap_parts())
        } else {
            parts
        };
    }
    let (row, size) = rows.largest(sizes, k);
    is_too_small(col[j], size).then_some(Entry { row, size })
}

/// The multipliers of the `live` rows for the block of two variables.
#[inline(always)]
fn solve_pair<T: Scalar, V: Lanes<T>, const H: usize>(
    whole: MatMut<'_, T>,
    [p, q]: [usize; 2],
    live: &[u8],
) -> [[V; H]; 2] {
    let (x, y) = (whole.col(p), whole.col(q));
    let transposed = Pair::new(x[p].re(), x[q].conj(), y[q].re());
    let (mut left, mut right) = ([T::ZERO; MOST_ROWS], [T::ZERO; MOST_ROWS]);
    for i in live.iter().map(|&i| usize::from(i) % MOST_ROWS) {
        (left[i], right[i]) = transposed.solve(x[i], y[i]);
    }
    [load(&left), load(&right)]
}

/// Takes l times the adjoint of column j from the `live` columns, and then puts l in its place.
#[inline(always)]
fn step<T: Scalar, V: Lanes<T>, const H: usize>(
    mut whole: MatMut<'_, T>,
    j: usize,
    l: [V; H],
    live: &[u8],
    diagonal: &mut [V; H],
) {
    let x = load::<T, V, H>(whole.col(j));
    for r in 0..H {
        diagonal[r] = l[r].conj().neg_mul_add(x[r], diagonal[r]);
    }
    for c in live.iter().map(|&c| usize::from(c)) {
        let u = whole[(c, j)].conj();
        subtract(whole.col_mut(c), l, u);
    }
    for r in 0..H {
        l[r].store(&mut whole.col_mut(j)[r * V::LEN..]);
    }
}
