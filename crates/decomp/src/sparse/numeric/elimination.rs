//! Eliminating a front's own variables, by halves, so that nearly all the work is in matrix products.
//!
//! Only the front's own rows are complete, so only they can be pivots. One is taken, or a pair, if no entry
//! of L then exceeds 1/u. This is Duff and Reid's threshold rule. A variable that fails is tried again after
//! the others, and is then *delayed* to the parent, where it has more partners. At a root the rule always finds a
//! pivot. No pivot is ever altered, so D has the inertia of a matrix that is within rounding errors of A.

use core::ops::Range;

use core_mat::kernels::vector::largest_lane;
use core_mat::simd::{Lanes, lanes_below};
use core_mat::{MatMut, Real, Scalar, dispatch};

use super::pivots::{Blocks, Pair, Pivoting};
use super::update::Update;
use crate::door::triangle::swap_variables;
use crate::tuning;

/// u. A larger one allows less growth, and delays more.
const THRESHOLD: f64 = 0.25;

/// A front during its elimination.
pub(super) struct Dense<'a, T: Scalar> {
    /// The lower triangle, [padded](super::assembly::padded). What is above the diagonal means nothing.
    pub a: MatMut<'a, T>,
    pub order: usize,
    pub d: Blocks<'a, T>,
    /// Where each of the own variables was at first.
    pub origins: &'a mut [u32],
    pub scratch: &'a mut [T],
    pub pivoting: Pivoting,
}

impl<T: Scalar> Dense<'_, T> {
    /// Returns the number of pivots. Their columns become those of L, and the rest becomes the update. Without
    /// pivoting, it stops at one that is not positive.
    pub fn eliminate(&mut self) -> usize {
        let own = self.origins.len();
        let mut done = self.by_halves(0..own);
        if self.pivoting == Pivoting::Threshold && own > tuning::get().front_leaf {
            let mut before = 0;
            while done < own && 8 * (done - before) > own - done {
                (before, done) = (done, self.by_halves(done..own));
            }
            // The two variables of a pair may have been in different halves.
            done = self.one_by_one(done..own);
        }
        if done == own || self.pivoting == Pivoting::Threshold {
            self.update(0..done, own..self.order);
        }
        done
    }

    /// Takes what pivots it can from `window`, and returns where they end. The rest of it is then up to date.
    fn by_halves(&mut self, window: Range<usize>) -> usize {
        let (Range { start, end }, leaf) = (window.clone(), tuning::get().front_leaf);
        if window.len() <= leaf {
            return self.one_by_one(window);
        }
        let middle = start + (window.len() / 2).next_multiple_of(leaf);
        let done = self.by_halves(start..middle);
        let failed = middle - done;
        if failed > 0 && self.pivoting == Pivoting::None {
            return done;
        }
        self.update(start..done, middle..end);
        (0..failed.min(end - middle)).for_each(|k| self.swap(done + k, end - 1 - k));
        let last = self.by_halves(done..end - failed);
        self.update(done..last, end - failed..end);
        last
    }

    fn update(&mut self, pivots: Range<usize>, cols: Range<usize>) {
        let update = Update {
            a: self.a.reborrow(),
            order: self.order,
            diagonal: self.d.diagonal,
            beside: self.d.beside,
            scratch: self.scratch,
        };
        update.apply(pivots, cols);
    }

    fn swap(&mut self, p: usize, q: usize) {
        swap_variables(self.a.block_mut(..self.order, ..self.order), p, q);
        self.origins.swap(p, q);
    }

    fn one_by_one(&mut self, window: Range<usize>) -> usize {
        let front = Dense {
            a: self.a.reborrow(),
            d: Blocks {
                diagonal: self.d.diagonal,
                beside: self.d.beside,
            },
            origins: self.origins,
            scratch: &mut [],
            ..*self
        };
        dispatch!(Scalar: one_by_one(front: Dense<'a, T>, window: Range<usize>) -> usize)
    }
}

/// The plain algorithm. It goes round the window until every variable that is left has failed.
#[inline(always)]
fn one_by_one<T: Scalar, V: Lanes<T>>(mut f: Dense<'_, T>, window: Range<usize>) -> usize {
    let (mut k, end) = (window.start, window.end);
    let (mut j, mut failures) = (k, 0);
    while failures < end - k {
        let pivot = f.a[(j, j)].re();
        let taken = if f.pivoting == Pivoting::None {
            if pivot > T::Real::TINY {
                f.single::<V>(k, end)
            } else {
                break;
            }
        } else {
            let largest = f.largest::<V>(k, j, j);
            if Real::max(largest, pivot.abs()) <= T::Real::TINY {
                f.swap(k, j);
                f.zero(k)
            } else if pivot.abs() >= T::Real::from_f64(THRESHOLD) * largest {
                if j > k {
                    f.swap(k, j);
                }
                f.single::<V>(k, end)
            } else if let Some(partner) = f.partner::<V>(k..end, j) {
                f.swap(k, j.min(partner));
                f.swap(k + 1, j.max(partner));
                f.pair::<V>(k, end)
            } else {
                0
            }
        };
        (k, failures) = (k + taken, if taken == 0 { failures + 1 } else { 0 });
        j = if j + 1 < end { k.max(j + 1) } else { k };
    }
    k
}

/// A column from the register that holds row `first` on.
#[inline(always)]
fn from_register<T, V: Lanes<T>>(col: &mut [T], first: usize) -> &mut [T] {
    &mut col[first - first % V::LEN..]
}

impl<T: Scalar> Dense<'_, T> {
    /// The entry that joins two variables, or its conjugate.
    #[inline(always)]
    fn between(&self, i: usize, j: usize) -> T {
        self.a[(i.max(j), i.min(j))]
    }

    /// The largest part of an entry of column j, from row k on and outside rows j and `other`.
    #[inline(always)]
    fn largest<V: Lanes<T>>(&mut self, k: usize, j: usize, other: usize) -> T::Real {
        let mut largest = T::Real::ZERO;
        for i in (k..j).filter(|&i| i != other) {
            largest = Real::max(largest, self.a[(j, i)].largest_part());
        }
        let (col, mut lanes) = (self.a.col(j), V::zero());
        let (mut top, mut mask) = (j - j % V::LEN, !lanes_below(j % V::LEN + 1));
        for chunk in col[top..].chunks_exact(V::LEN) {
            if other > j && other.wrapping_sub(top) < V::LEN {
                mask &= !(1 << (other - top));
            }
            lanes = lanes.max(V::load(chunk).abs().keep(mask));
            (top, mask) = (top + V::LEN, !0);
        }
        Real::max(largest, largest_lane::<T, V>([lanes; 4]))
    }

    /// The variable of the window that j is most strongly joined to, if the two make a pivot.
    #[inline(always)]
    fn partner<V: Lanes<T>>(&mut self, window: Range<usize>, j: usize) -> Option<usize> {
        let (k, mut partner, mut size) = (window.start, None, T::Real::TINY);
        for i in window.filter(|&i| i != j) {
            if self.between(i, j).largest_part() > size {
                (partner, size) = (Some(i), self.between(i, j).largest_part());
            }
        }
        let i = partner?;
        let pair = Pair {
            diagonal: [self.a[(j, j)].re(), self.a[(i, i)].re()],
            beside: self.between(i, j),
        };
        let (x, y) = (self.largest::<V>(k, j, i), self.largest::<V>(k, i, j));
        let Pair { diagonal, beside } = pair.inverse();
        let most = T::Real::from_f64(1.0 / THRESHOLD);
        let is_bounded = diagonal[0].abs() * x + beside.abs() * y <= most
            && beside.abs() * x + diagonal[1].abs() * y <= most;
        (is_bounded && (-T::Real::MAX..=-T::Real::HALF).contains(&pair.gap())).then_some(i)
    }

    /// A column of zeros is its own pivot.
    #[inline(always)]
    fn zero(&mut self, k: usize) -> usize {
        self.a.col_mut(k)[k..].fill(T::ZERO);
        (self.d.diagonal[k], self.d.beside[k]) = (T::Real::ZERO, T::ZERO);
        1
    }

    /// Makes column k of L, and takes it from the others up to `end`.
    #[inline(always)]
    fn single<V: Lanes<T>>(&mut self, k: usize, end: usize) -> usize {
        let pivot = self.a[(k, k)].re();
        (self.d.diagonal[k], self.d.beside[k]) = (pivot, T::ZERO);
        let reciprocal = V::splat_parts(T::Real::ONE / pivot);
        for chunk in from_register::<T, V>(self.a.col_mut(k), k + 1).chunks_exact_mut(V::LEN) {
            V::load(chunk).mul_parts(reciprocal).store(chunk);
        }
        for c in k + 1..end {
            self.subtract::<V>(c, k, self.a[(c, k)].times(pivot));
        }
        1
    }

    /// The same for columns k and k + 1.
    #[inline(always)]
    fn pair<V: Lanes<T>>(&mut self, k: usize, end: usize) -> usize {
        let diagonal = [self.a[(k, k)].re(), self.a[(k + 1, k + 1)].re()];
        let beside = self.a[(k + 1, k)];
        self.d.diagonal[k..k + 2].copy_from_slice(&diagonal);
        self.d.beside[k..k + 2].copy_from_slice(&[beside, T::ZERO]);
        let inverse = Pair { diagonal, beside }.inverse();
        let (p, q) = (
            V::splat_parts(inverse.diagonal[0]),
            V::splat_parts(inverse.diagonal[1]),
        );
        let b = V::splat(inverse.beside);
        let (left, right) = self.a.two_cols_mut(k, k + 1);
        let rights = from_register::<T, V>(right, k + 2).chunks_exact_mut(V::LEN);
        for (left, right) in from_register::<T, V>(left, k + 2)
            .chunks_exact_mut(V::LEN)
            .zip(rights)
        {
            let (x, y) = (V::load(left), V::load(right));
            b.mul_add(y, x.mul_parts(p)).store(left);
            b.conj_mul_add(x, y.mul_parts(q)).store(right);
        }
        self.a[(k + 1, k)] = T::ZERO;
        for c in k + 2..end {
            let (x, y) = (self.a[(c, k)], self.a[(c, k + 1)]);
            self.subtract::<V>(c, k, x.times(diagonal[0]) + y * beside);
            self.subtract::<V>(c, k + 1, x * beside.conj() + y.times(diagonal[1]));
        }
        2
    }

    /// Takes column k of L from column c, where `w` is entry (c, k) of L·D.
    #[inline(always)]
    fn subtract<V: Lanes<T>>(&mut self, c: usize, k: usize, w: T) {
        let ((l, to), w) = (self.a.two_cols_mut(k, c), V::splat(w.conj()));
        let l = from_register::<T, V>(l, c).chunks_exact(V::LEN);
        for (to, l) in from_register::<T, V>(to, c).chunks_exact_mut(V::LEN).zip(l) {
            V::load(l).neg_mul_add(w, V::load(to)).store(to);
        }
    }
}
