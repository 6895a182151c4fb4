//! L·D·Lᴴ of a small matrix, with [its variables left where they are](crate::factor::live_rows).
//!
//! It is left-looking, like a [panel](super::panel). A is written out in both triangles, so the rule can read
//! any column at once, and bring it up to date in registers. A step stores only its columns of L and of L·D.

use core_mat::simd::{self, Lanes, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use super::blocks::Pair;
use super::rule::{ALPHA, Entry, is_too_small};
use crate::factor::live_rows::{Rows, load, store};
use crate::factor::search::{lane_of, largest_everywhere, sizes_of};
use crate::factor::square::square_at;
use crate::tuning;

/// Whether a matrix of this order is factored so. Its columns are then up to eight registers.
#[inline]
pub(crate) fn suits<T>(order: usize) -> bool {
    simd::HAS_SIMD && order > 0 && order <= tuning::get().unmoved_order.min(8 * simd::lanes::<T>())
}

/// The memory that [`factor`] takes.
#[inline]
pub(crate) fn len<T>(order: usize) -> usize {
    let side = (order + simd::lanes::<T>() - 1) & !(simd::lanes::<T>() - 1);
    side * (2 * side + 1)
}

/// What is beside the diagonal of D, and the pivots.
type Lists<'a, T> = (&'a mut [T], &'a mut [u32]);

/// Factors the lower triangle of `source`, with zeros above it, or else that of `a` itself. Returns its largest part.
#[inline]
pub(crate) fn factor<T: Scalar>(
    a: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
    lists: Lists<'_, T>,
    memory: &mut [T],
) -> T::Real {
    dispatch!(Scalar: run(a: MatMut<'a, T>, source: Option<MatRef<'a, T>>, lists: Lists<'a, T>, memory: &'a mut [T]) -> T::Real)
}

/// The working copies, whose columns are whole registers.
struct Square<'a, T> {
    /// The whole matrix. A pivot's column becomes that of L·D.
    whole: &'a mut [T],
    /// The columns of L, in the order of the steps.
    l: &'a mut [T],
    /// The diagonal of what is left of A.
    diagonal: &'a mut [T],
    beside: &'a mut [T],
    pivots: &'a mut [u32],
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    source: Option<MatRef<'_, T>>,
    (beside, pivots): Lists<'_, T>,
    memory: &mut [T],
) -> T::Real {
    let (n, mut rows) = (a.ncols(), Rows::new(a.ncols()));
    let side = n.next_multiple_of(V::LEN);
    let (diagonal, memory) = memory.split_at_mut(side);
    let (whole, l) = memory.split_at_mut(side * side);
    let largest = write_out::<T, V>(whole, diagonal, source.unwrap_or(a.view()));
    let mut s = Square {
        whole,
        l,
        diagonal,
        beside: &mut beside[..n],
        pivots: &mut pivots[..n],
    };
    macro_rules! by_height {
        ($($H:literal)*) => {
            match n.div_ceil(V::LEN) {
                $($H if const { ($H - 1) * V::LEN < tuning::TUNED.unmoved_order } => s.eliminate::<V, $H>(&mut rows),)*
                _ => unreachable!("the matrix suits this form"),
            }
        };
    }
    by_height!(1 2 3 4 5 6 7 8);
    for (k, from) in s.l.chunks_exact(side).take(n).enumerate() {
        let col = a.col_mut(k);
        for r in 0..if source.is_some() {
            k.div_ceil(V::LEN)
        } else {
            0
        } {
            V::zero().store_partial(&mut col[r * V::LEN..]);
        }
        col[k] = T::from_real(s.diagonal[usize::from(rows.at[k])].re());
        for (to, &row) in col[k + 1..].iter_mut().zip(&rows.at[k + 1..]) {
            *to = from[usize::from(row)];
        }
    }
    largest
}

/// Copies the lower triangle of `a` to both triangles of `whole`, a square of registers at a time. Returns its
/// largest part.
#[inline(always)]
fn write_out<T: Scalar, V: Lanes<T>>(
    whole: &mut [T],
    diagonal: &mut [T],
    a: MatRef<'_, T>,
) -> T::Real {
    let (side, mut largest) = (diagonal.len(), V::zero());
    let mut whole = MatMut::from_col_major(whole, side, side);
    for j in (0..side / V::LEN).map(|r| r * V::LEN) {
        for i in (j / V::LEN..side / V::LEN).map(|r| r * V::LEN) {
            let square = square_at::<T, V>(a, i, j);
            let (mirrored, mut own) = (V::transposed(square), V::zero());
            let mut to = whole.block_mut(i..i + V::LEN, j..j + V::LEN);
            for c in 0..V::LEN {
                let above = if i == j { lanes_below(c) } else { 0 };
                let col = mirrored[c].conj().select(above, square[c]);
                col.store(to.col_mut(c));
                (largest, own) = (largest.max(col.abs()), square[c].select(1 << c, own));
            }
            if i == j {
                own.mul_parts(V::splat(T::ONE)).store(&mut diagonal[j..]);
                continue;
            }
            let mut to = whole.block_mut(j..j + V::LEN, i..i + V::LEN);
            for c in 0..V::LEN {
                mirrored[c].conj().store(to.col_mut(c));
            }
        }
    }
    lane_of(largest_everywhere(largest), 0).largest_part()
}

impl<T: Scalar> Square<'_, T> {
    #[inline(always)]
    fn eliminate<V: Lanes<T>, const H: usize>(&mut self, rows: &mut Rows) {
        let (n, side, mut k) = (self.pivots.len(), H * V::LEN, 0);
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
            let pivot = self.diagonal[own].re();
            (self.pivots[k], self.beside[k]) = (rows.take(k, own), T::ZERO);
            store(&mut self.whole[own * side..], x);
            if let Some((other, y)) = partner {
                let (below, second) = (self.whole[own * side + other], self.diagonal[other].re());
                self.pivots[k + 1] = rows.take(k + 1, other);
                (self.beside[k], self.beside[k + 1]) = (below, T::ZERO);
                store(&mut self.whole[other * side..], y);
                let (transposed, mut l) = (Pair::new(pivot, below.conj(), second), [x, y]);
                for r in 0..H {
                    let live = rows.live::<T, V>(r);
                    (l[0][r], l[1][r]) = transposed.solve_lanes(x[r].keep(live), y[r].keep(live));
                }
                self.keep(k, l[0], x, &mut diagonal);
                self.keep(k + 1, l[1], y, &mut diagonal);
                k += 2;
            } else {
                self.keep(k, rows.multipliers(x, pivot), x, &mut diagonal);
                k += 1;
            }
        }
    }

    /// Column j after the steps whose pivots were in the columns `done`.
    #[inline(always)]
    fn column<V: Lanes<T>, const H: usize>(&self, j: usize, done: &[u8]) -> [V; H] {
        let side = H * V::LEN;
        let whole = &self.whole[..side * side];
        // Two sums take turns, so that additions overlap.
        let (mut x, mut other) = (load::<T, V, H>(&whole[j * side..]), [V::zero(); H]);
        for (l, &c) in self.l.chunks_exact(side).zip(done) {
            let (ld, weight) = (
                load::<T, V, H>(&whole[usize::from(c) * side..]),
                V::splat(l[j].conj()),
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

    /// Stores column k of L, and takes its product with that of L·D from the diagonal. It is zero in the rows of pivots, so
    /// those keep the entries of D.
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
        store(&mut self.l[k * H * V::LEN..], l);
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
