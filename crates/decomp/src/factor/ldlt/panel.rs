//! One panel of L·D·Lᴴ, left-looking: a column is brought up to date only when the rule asks for it.
//!
//! ```text
//! ┌───┬──────────┐      x = column j of A, less L·D·(row j of L)ᴴ
//! │ ╲ │          │
//! │   │×         │      Column j is in two pieces, since only a triangle is stored.
//! │▀▀▀│▀▀▀▀×     │ j
//! │ L │    █  ×  │
//! ```
//!
//! The panel is built in scratch, where columns are whole aligned registers, and is copied at the end.

use core_mat::kernels::tile::{Sliver, Tile};
use core_mat::kernels::vector::largest_in;
use core_mat::simd::{Lanes, for_aligned_chunks, lanes_below};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use super::blocks::Pair;
use super::rule::{Entry, is_too_small};
use crate::factor::search::{first_as_large, lane_of, largest_everywhere, sizes_of};

/// Some columns from `first` on. All those before them have been applied to the rest of `a`.
pub(super) struct Panel<'a, T> {
    pub a: MatMut<'a, T>,
    /// The panel's columns of L, with zeros past the last row of A. They end as those of L·D.
    pub l: MatMut<'a, T>,
    /// The diagonal of D so far, and then that of what is left, as long as a column of `l`.
    pub diagonal: &'a mut [T],
    /// Room for a row of L·D.
    pub weights: &'a mut [T],
    /// Entry k is D's at (k + 1, k).
    pub beside: &'a mut [T],
    pub pivots: &'a mut [u32],
    pub first: usize,
    pub has_pairs: bool,
}

#[inline(always)]
fn eliminate<T: Scalar, V: Lanes<T>>(mut p: Panel<'_, T>) -> usize {
    let (n, mut k) = (p.a.ncols(), p.first);
    p.l = p.l.into_block(..n.next_multiple_of(V::LEN), ..);
    let mut largest = p.largest_diagonal::<V>(k);
    while k < n.min(p.first + p.l.ncols() - 1) {
        let start =
            first_as_large::<T, V>(&p.diagonal[..p.l.nrows()], k, largest_everywhere(largest));
        if p.choose::<V>(k, start.min(n - 1)) {
            p.pair(k);
            k += 2;
            largest = p.largest_diagonal(k);
        } else {
            largest = p.single(k);
            k += 1;
        }
    }
    p.finish::<V>(k);
    k
}

impl<T: Scalar> Panel<'_, T> {
    /// Factors the panel, and returns the column after it.
    pub fn factor(self) -> usize {
        let panel = self;
        dispatch!(Scalar: eliminate(panel: Panel<'a, T>) -> usize)
    }

    /// Lane by lane, the largest size on the diagonal from row k on.
    #[inline(always)]
    fn largest_diagonal<V: Lanes<T>>(&self, k: usize) -> V {
        let mut largest = V::zero();
        for_aligned_chunks::<T, V>(
            k,
            self.l.nrows(),
            #[inline(always)]
            |at| largest = largest.max(sizes_of(at.load(self.diagonal))),
        );
        largest
    }

    /// Searches from variable `own` for a pivot, and brings it to (k, k) with its columns up to date. Says
    /// whether it is a pair.
    #[inline(always)]
    fn choose<V: Lanes<T>>(&mut self, k: usize, mut own: usize) -> bool {
        let (c, mut next) = (k - self.first, None::<Entry<T::Real>>);
        // Each turn finds a larger entry, so no column is visited twice.
        loop {
            let (j, to) = next.map_or((own, c), |next| (next.row, c + 1));
            let further = self.rival::<V>(k, j, to);
            if let Some(next) = next {
                if next.makes_pair(further) {
                    self.take(k, own, c + 2);
                    self.take(k + 1, if j == k { own } else { j }, c + 2);
                    return true;
                }
                let (x, y) = self.l.two_cols_mut(c, c + 1);
                x[k..].copy_from_slice(&y[k..]);
            }
            (own, next) = (j, further);
            if next.is_none() {
                self.take(k, own, c + 1);
                return false;
            }
        }
    }

    /// Brings column j up to date after k steps, in column `to` of the panel. If its diagonal entry is too
    /// small to be a pivot, returns its largest entry.
    #[inline(always)]
    fn rival<V: Lanes<T>>(&mut self, k: usize, j: usize, to: usize) -> Option<Entry<T::Real>> {
        let c = k - self.first;
        self.weigh(j, c);
        let (done, rest) = self.l.reborrow().split_cols(c);
        let (x, top) = (rest.into_col(to - c), k - k % V::LEN);
        gather::<T, V>(x, self.a.view(), k, j);
        let weights = MatRef::from(&self.weights[..c]);
        let largest = subtract::<T, V>(&mut x[top..], done.view().rows(top..), weights, k - top);
        let mut size = lane_of(largest_everywhere(largest), 0).re();
        if T::IS_COMPLEX {
            // Rounding leaves an imaginary part on the diagonal, which must not count as an entry.
            x[j] = T::from_real(x[j].re());
            size = largest_in::<T, V>(&x[k..]);
        }
        if is_too_small(x[j], size) {
            (k..self.a.ncols())
                .find(|&i| x[i].largest_part() == size)
                .map(|row| Entry { row, size })
        } else {
            None
        }
    }

    /// Sets the weights to D times the adjoint of row j of L, in the first `c` columns.
    #[inline(always)]
    fn weigh(&mut self, j: usize, c: usize) {
        let (row, weights) = (self.l.view().block(j..=j, ..c), &mut self.weights[..c]);
        let (d, beside) = (
            &self.diagonal[self.first..][..c],
            &self.beside[self.first..][..c],
        );
        for t in 0..c {
            weights[t] = row[(0, t)].conj().times(d[t].re());
        }
        for t in 1..if self.has_pairs { c } else { 0 } {
            if beside[t - 1] != T::ZERO {
                weights[t] += beside[t - 1] * row[(0, t - 1)].conj();
                weights[t - 1] += (beside[t - 1] * row[(0, t)]).conj();
            }
        }
    }

    /// Exchanges variables k and j, in the first `cols` columns of the panel too. The column of j is already
    /// in the panel, so A only needs k moved to its place.
    #[inline(always)]
    fn take(&mut self, k: usize, j: usize, cols: usize) {
        self.pivots[k] = j as u32;
        self.diagonal[j] = self.diagonal[k];
        if j > k {
            self.l.block_mut(.., ..cols).swap_rows(k, j);
            let (from, mut rest) = self.a.block_mut(k.., k..).split_first_col();
            let (j, mut row) = (j - k, rest.block_mut(j - k..=j - k, ..j - k - 1));
            for (t, x) in from[1..][..row.ncols()].iter().enumerate() {
                row[(0, t)] = x.conj();
            }
            let to = rest.col_mut(j - 1);
            to[j] = from[0];
            to[j + 1..].copy_from_slice(&from[j + 1..]);
        }
    }

    /// Makes a column of L, whose pivot is zero only if all of it is. Returns what
    /// [`largest_diagonal`](Self::largest_diagonal) would.
    #[inline(always)]
    fn single<V: Lanes<T>>(&mut self, k: usize) -> V {
        let x = self.l.col_mut(k - self.first);
        let (pivot, diagonal) = (x[k].re(), &mut self.diagonal[..x.len()]);
        let (mut reciprocal, mut largest) = (T::Real::ONE / pivot, V::zero());
        if pivot.abs() < Real::MIN_POSITIVE {
            divide(&mut x[k + 1..], pivot);
            reciprocal = Scalar::ONE;
        }
        let (top, mut below) = ((k + 1) / V::LEN * V::LEN, !lanes_below((k + 1) % V::LEN));
        let (reciprocal, d) = (V::splat_parts(reciprocal), V::splat_parts(pivot));
        for (x, rest) in x[top..]
            .chunks_exact_mut(V::LEN)
            .zip(diagonal[top..].chunks_exact_mut(V::LEN))
        {
            let l = V::load(x).mul_parts(reciprocal).keep(below);
            let left = l.conj().neg_mul_add(l.mul_parts(d), V::load(rest));
            l.store(x);
            left.store(rest);
            (largest, below) = (largest.max(sizes_of(left).keep(below)), !0);
        }
        (self.diagonal[k], self.beside[k]) = (T::from_real(pivot), T::ZERO);
        largest
    }

    /// Makes two columns of L.
    #[inline(always)]
    fn pair(&mut self, k: usize) {
        let (x, y) = self.l.two_cols_mut(k - self.first, k + 1 - self.first);
        let (y, diagonal) = (&mut y[..x.len()], &mut self.diagonal[..x.len()]);
        (diagonal[k], diagonal[k + 1]) = (T::from_real(x[k].re()), T::from_real(y[k + 1].re()));
        (self.beside[k], self.beside[k + 1]) = (core::mem::take(&mut x[k + 1]), T::ZERO);
        let transposed = Pair::new(x[k].re(), self.beside[k].conj(), y[k + 1].re());
        for i in k + 2..x.len() {
            let (left, right) = transposed.solve(x[i], y[i]);
            diagonal[i] -= T::from_real((left * x[i].conj() + right * y[i].conj()).re());
            (x[i], y[i]) = (left, right);
        }
        self.has_pairs = true;
    }

    /// Copies the columns before `end` to A, and multiplies their later rows by D.
    #[inline(always)]
    fn finish<V: Lanes<T>>(&mut self, end: usize) {
        let n = self.a.ncols();
        for k in self.first..end {
            let (to, l) = (self.a.col_mut(k), self.l.col(k - self.first));
            for_aligned_chunks::<T, V>(
                k + 1,
                n,
                #[inline(always)]
                |at| at.store(to, at.load::<T, V>(l)),
            );
            to[k] = self.diagonal[k];
        }
        let l = self.a.view().rows(end..);
        for k in self.first..if end < n { end } else { 0 } {
            let (to, d) = (
                &mut self.l.col_mut(k - self.first)[end..n],
                self.diagonal[k].re(),
            );
            to.iter_mut().for_each(|x| *x = x.times(d));
            let (other, b) = match k.checked_sub(1).map(|above| self.beside[above]) {
                Some(b) if b != T::ZERO => (k - 1, b.conj()),
                _ if self.beside[k] != T::ZERO => (k + 1, self.beside[k]),
                _ => continue,
            };
            to.iter_mut()
                .zip(l.col(other))
                .for_each(|(x, &l)| *x += l * b);
        }
    }
}

/// Makes the multipliers for a pivot that has no reciprocal.
#[cold]
fn divide<T: Scalar>(x: &mut [T], pivot: T::Real) {
    if pivot != T::Real::ZERO {
        x.iter_mut().for_each(|x| *x = x.over(pivot));
    }
}

/// Copies column j of the Hermitian `a` from row k on, and zeros after it.
#[inline(always)]
fn gather<T: Scalar, V: Lanes<T>>(x: &mut [T], a: MatRef<'_, T>, k: usize, j: usize) {
    let (col, row) = (a.col(j), a.block(j..=j, k..j));
    for_aligned_chunks::<T, V>(
        j,
        col.len(),
        #[inline(always)]
        |at| at.load::<T, V>(col).store(&mut x[at.start..]),
    );
    if T::IS_COMPLEX {
        x[j] = T::from_real(col[j].re());
    }
    for (t, x) in x[k..j].iter_mut().enumerate() {
        *x = row[(0, t)].conj();
    }
}

/// x ← x − L·w, but for zeros in the first `skip` rows. Returns the largest parts, lane by lane.
#[inline(always)]
fn subtract<T: Scalar, V: Lanes<T>>(
    x: &mut [T],
    l: MatRef<'_, T>,
    w: MatRef<'_, T>,
    skip: usize,
) -> V {
    let (mut largest, mut top, mut wanted) = (V::zero(), 0, !lanes_below(skip));
    // Each register is a chain of dependent sums, so a tile takes as many as there are, up to eight.
    macro_rules! tile {
        ($H:literal) => {{
            let x = &mut x[top..top + $H * V::LEN];
            let Tile([product]) =
                Tile::<V, $H, 1>::product(l.rows(top..top + x.len()), Sliver::of(w));
            for r in 0..$H {
                let left = (V::load(&x[r * V::LEN..]) - product[r]).keep(wanted);
                left.store(&mut x[r * V::LEN..]);
                (largest, wanted) = (largest.max(left.abs()), !0);
            }
            x.len()
        }};
    }
    while top < x.len() {
        top += match (x.len() - top) / V::LEN {
            1 => tile!(1),
            2 => tile!(2),
            3 => tile!(3),
            4 | 9 => tile!(4),
            5 | 10 | 11 => tile!(5),
            6 | 12 | 13 => tile!(6),
            7 | 14 | 15 => tile!(7),
            _ => tile!(8),
        };
    }
    largest
}
