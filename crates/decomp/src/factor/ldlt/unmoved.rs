//! L·D·Lᴴ of a small matrix, with [its variables left where they are](crate::factor::live_rows).
//!
//! It is left-looking, like a [panel](super::panel). A is written out in both triangles, so the rule can read
//! any column at once, and bring it up to date in registers. A step stores only its columns of L and of L·D.

use core_mat::simd::{self, Lanes, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use super::blocks::Pair;
use super::rule::{ALPHA, Entry, is_too_small};
use crate::factor::live_rows::{Rows, load, store};
use crate::factor::search::sizes_of;
use crate::factor::square::square_at;
use crate::tuning;

/// Whether a matrix of this order is factored so. Its columns are then up to eight registers.
#[inline]
pub(super) fn suits<T>(order: usize) -> bool {
    simd::HAS_SIMD && order > 0 && order <= tuning::get().unmoved_order.min(8 * simd::lanes::<T>())
}

pub(super) struct Square<'a, T> {
    pub a: MatMut<'a, T>,
    /// Room for the whole matrix, in whole registers. A pivot's column becomes that of L·D.
    pub whole: MatMut<'a, T>,
    /// Room for the columns of L, in the order of the steps.
    pub l: MatMut<'a, T>,
    /// The diagonal of what is left of A, with zeros up to whole registers.
    pub diagonal: &'a mut [T],
    pub beside: &'a mut [T],
    pub pivots: &'a mut [u32],
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(mut s: Square<'_, T>) {
    let (n, mut rows) = (s.a.ncols(), Rows::new(s.a.ncols()));
    write_out::<T, V>(s.whole.reborrow(), s.a.view());
    macro_rules! by_height {
        ($($H:literal)*) => {
            match n.div_ceil(V::LEN) {
                $($H if const { ($H - 1) * V::LEN < tuning::TUNED.unmoved_order } => s.eliminate::<V, $H>(&mut rows),)*
                _ => unreachable!("the matrix suits this form"),
            }
        };
    }
    by_height!(1 2 3 4 5 6 7 8);
    for k in 0..n {
        let from = s.l.col(k);
        for (to, &row) in s.a.col_mut(k)[k + 1..].iter_mut().zip(&rows.at[k + 1..]) {
            *to = from[usize::from(row)];
        }
    }
}

/// Copies the lower triangle of `a` to both triangles of `whole`, a square of registers at a time.
#[inline(always)]
fn write_out<T: Scalar, V: Lanes<T>>(mut whole: MatMut<'_, T>, a: MatRef<'_, T>) {
    let n = a.ncols();
    for j in (0..n.div_ceil(V::LEN)).map(|r| r * V::LEN) {
        for i in (j / V::LEN..n.div_ceil(V::LEN)).map(|r| r * V::LEN) {
            let square = square_at::<T, V>(a, i, j);
            let mirrored = V::transposed(square);
            let mut to = whole.block_mut(i..i + V::LEN, j..j + V::LEN);
            for c in 0..V::LEN {
                let above = if i == j { lanes_below(c) } else { 0 };
                (mirrored[c].conj().select(above, square[c])).store(to.col_mut(c));
            }
            let mut to = whole.block_mut(j..j + V::LEN, i..i + V::LEN);
            for c in 0..if i == j { 0 } else { V::LEN } {
                mirrored[c].conj().store(to.col_mut(c));
            }
        }
    }
}

impl<T: Scalar> Square<'_, T> {
    #[inline]
    pub fn factor(self) {
        let square = self;
        dispatch!(Scalar: run(square: Square<'a, T>))
    }

    #[inline(always)]
    fn eliminate<V: Lanes<T>, const H: usize>(&mut self, rows: &mut Rows) {
        let (n, mut k) = (self.a.ncols(), 0);
        let mut diagonal = load::<T, V, H>(self.diagonal);
        while k < n {
            let mut sizes = diagonal;
            for r in 0..H {
                sizes[r] = sizes_of(diagonal[r]);
            }
            let mut own = rows.largest(sizes, rows.live, k).0;
            let (mut x, mut next) = ([V::zero(); H], None::<Entry<T::Real>>);
            // Each turn finds a larger entry, so no column is visited twice.
            let partner = loop {
                let j = next.map_or(own, |next| next.row);
                let y = self.column::<V, H>(j, &rows.at[..k]);
                let further = rival(y, self.diagonal[j], j, rows, k);
                if next.is_some_and(|next| next.makes_pair(further)) {
                    break Some((j, y));
                }
                (own, x, next) = (j, y, further);
                if next.is_none() {
                    break None;
                }
            };
            let pivot = T::from_real(self.diagonal[own].re());
            (self.pivots[k], self.a[(k, k)], self.beside[k]) = (rows.take(k, own), pivot, T::ZERO);
            store(self.whole.col_mut(own), x);
            if let Some((other, y)) = partner {
                let (below, second) = (self.whole[(other, own)], self.diagonal[other].re());
                (self.pivots[k + 1], self.a[(k + 1, k + 1)]) =
                    (rows.take(k + 1, other), T::from_real(second));
                (self.beside[k], self.beside[k + 1]) = (below, T::ZERO);
                store(self.whole.col_mut(other), y);
                let (transposed, mut l) = (Pair::new(pivot.re(), below.conj(), second), [x, y]);
                for r in 0..H {
                    let live = rows.live::<T, V>(r);
                    (l[0][r], l[1][r]) = transposed.solve_lanes(x[r].keep(live), y[r].keep(live));
                }
                self.keep(k, l[0], x, &mut diagonal);
                self.keep(k + 1, l[1], y, &mut diagonal);
                k += 2;
            } else {
                self.keep(k, rows.multipliers(x, pivot.re()), x, &mut diagonal);
                k += 1;
            }
        }
    }

    /// Column j after the steps whose pivots were in the columns `done`.
    #[inline(always)]
    fn column<V: Lanes<T>, const H: usize>(&self, j: usize, done: &[u8]) -> [V; H] {
        let (whole, weights) = (
            self.whole.view().rows(..H * V::LEN),
            self.l.view().block(j..=j, ..done.len()),
        );
        // Two sums take turns, so that additions overlap.
        let (mut x, mut other) = (load::<T, V, H>(whole.col(j)), [V::zero(); H]);
        for (t, &c) in done.iter().enumerate() {
            let (ld, weight) = (
                load::<T, V, H>(whole.col(usize::from(c))),
                V::splat(weights[(0, t)].conj()),
            );
            for r in 0..H {
                x[r] = weight.neg_mul_add(ld[r], x[r]);
            }
            if H <= 4 {
                (x, other) = (other, x);
            }
        }
        for r in 0..if H <= 4 { H } else { 0 } {
            x[r] = x[r] + other[r];
        }
        x
    }

    /// Stores column k of L, and takes its product with that of L·D from the diagonal.
    #[inline(always)]
    fn keep<V: Lanes<T>, const H: usize>(
        &mut self,
        k: usize,
        l: [V; H],
        ld: [V; H],
        diagonal: &mut [V; H],
    ) {
        for r in 0..H {
            diagonal[r] = l[r].conj().neg_mul_add(ld[r], diagonal[r]);
        }
        store(self.l.col_mut(k), l);
        store(self.diagonal, *diagonal);
    }
}

/// The largest of the other live entries of column j, if its diagonal `entry` is too small to be a pivot.
#[inline(always)]
fn rival<T: Scalar, V: Lanes<T>, const H: usize>(
    mut sizes: [V; H],
    entry: T,
    j: usize,
    rows: &Rows,
    k: usize,
) -> Option<Entry<T::Real>> {
    for r in 0..H {
        let parts = sizes[r].abs();
        sizes[r] = if T::IS_COMPLEX {
            parts.max(parts.swap_parts())
        } else {
            parts
        };
    }
    // Most pivots pass, and a comparison in each lane shows that sooner than a search does.
    let (others, limit) = (
        rows.live & !(1 << j),
        V::splat_parts(entry.re().abs() * Real::from_f64(1.0 / ALPHA)),
    );
    let mut larger = 0;
    for r in 0..H {
        larger |= u64::from(limit.less(sizes[r])) << (r * V::LEN);
    }
    if larger & others == 0 {
        return None;
    }
    let (row, size) = rows.largest(sizes, others, k);
    is_too_small(entry, size).then_some(Entry { row, size })
}
