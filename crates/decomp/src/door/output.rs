//! The conventions that every solver's result follows: values descend, and the largest entry of
//! each vector is real and positive.

use core_mat::kernels::vector::{largest_in, largest_lane, scale_in};
use core_mat::simd::{HAS_SIMD, Lanes, MAX_LANES, Mask, for_chunks, lanes_below};
use core_mat::{MatMut, Real, Scalar, dispatch, threads};

use crate::door::exchanges::swap_cols_in_turn;

/// The vectors that go with a list of values, as far as they are wanted. Eigenvectors are `v`.
pub(crate) struct Factors<'a, T> {
    pub u: Option<MatMut<'a, T>>,
    pub v: Option<MatMut<'a, T>>,
}

impl<'a, T: Scalar> Factors<'a, T> {
    /// Values alone.
    pub const NONE: Self = Self { u: None, v: None };

    /// U and V.
    pub fn both(u: MatMut<'a, T>, v: MatMut<'a, T>) -> Self {
        let (u, v) = (Some(u), Some(v));
        Self { u, v }
    }

    /// V alone, or eigenvectors, if they are wanted.
    pub fn right(v: impl Into<Option<MatMut<'a, T>>>) -> Self {
        let (u, v) = (None, v.into());
        Self { u, v }
    }

    #[cfg(feature = "alloc")]
    pub fn any(&self) -> bool {
        self.u.is_some() || self.v.is_some()
    }

    pub fn reborrow(&mut self) -> Factors<'_, T> {
        Factors {
            u: self.u.as_mut().map(MatMut::reborrow),
            v: self.v.as_mut().map(MatMut::reborrow),
        }
    }

    /// The leading n×n block of each factor.
    pub fn leading(&mut self, n: usize) -> Factors<'_, T> {
        self.diagonal_block(0..n)
    }

    /// These rows and columns of each factor.
    pub fn diagonal_block(&mut self, range: core::ops::Range<usize>) -> Factors<'_, T> {
        let Factors { u, v } = self.reborrow();
        Factors {
            u: u.map(|u| u.into_block(range.clone(), range.clone())),
            v: v.map(|v| v.into_block(range.clone(), range)),
        }
    }

    /// The real matrices that have a row for each part.
    #[inline(always)]
    pub fn into_parts(self) -> Factors<'a, T::Real> {
        Factors {
            u: self.u.map(MatMut::into_parts),
            v: self.v.map(MatMut::into_parts),
        }
    }

    /// Real n×n identities in the memory of the leading blocks, for a real solver to turn into its
    /// vectors. [`widen`](Self::widen) must follow.
    #[inline(always)]
    pub fn narrowed(&mut self, n: usize) -> Factors<'_, T::Real> {
        let Factors { u, v } = self.reborrow().into_parts();
        let mut real = Factors {
            u: u.map(|u| u.into_block(..n, ..n)),
            v: v.map(|v| v.into_block(..n, ..n)),
        };
        if T::IS_COMPLEX {
            real.reborrow().each().for_each(set_identity);
        }
        real
    }

    /// Spreads those real numbers out into complex ones, from the last to the first.
    #[inline(always)]
    pub fn widen(&mut self, n: usize) {
        if !T::IS_COMPLEX {
            return;
        }
        for factor in self.leading(n).into_parts().each() {
            threads::for_each(
                threads::work([n, n, threads::PASS]),
                factor.col_strips(64),
                |(_, mut strip)| {
                    for j in 0..strip.ncols() {
                        let col = &mut strip.col_mut(j)[..2 * n];
                        (0..n)
                            .rev()
                            .for_each(|i| (col[2 * i], col[2 * i + 1]) = (col[i], T::Real::ZERO));
                    }
                },
            );
        }
    }

    /// Conjugates both. With [`transposed`](Self::transposed), it turns the factors of Aᵀ into those of A.
    #[inline(always)]
    pub fn conjugate(&mut self) {
        if T::IS_COMPLEX {
            self.reborrow()
                .each()
                .for_each(|mut factor| factor.conjugate());
        }
    }

    /// U and V in each other's place.
    pub fn transposed(self) -> Self {
        Self {
            u: self.v,
            v: self.u,
        }
    }

    /// The factors that are wanted.
    pub fn each(self) -> impl Iterator<Item = MatMut<'a, T>> {
        [self.u, self.v].into_iter().flatten()
    }
}

/// How many of `values` are above the one default cut-off: max(m, n)·ε times the largest magnitude.
pub(crate) fn numerical_rank<T: Real>(values: &[T], longer_side: usize) -> usize {
    let largest = core_mat::MatRef::from(values).norm_max();
    let cutoff = T::from_usize(longer_side) * T::EPSILON * largest;
    values.iter().filter(|value| value.abs() > cutoff).count()
}

/// Sets `a` to the leading part of an identity matrix. Threads share the page faults.
pub(crate) fn set_identity<T: Scalar>(mut a: MatMut<'_, T>) {
    let work = threads::work([a.nrows(), a.ncols(), threads::PASS / 2]);
    if threads::count(work) == 1 {
        return a.set_identity();
    }
    threads::for_each(work, a.col_strips(64), |(j, mut strip)| {
        strip.fill(T::ZERO);
        for i in j..strip.nrows().min(j + strip.ncols()) {
            strip[(i, i - j)] = T::ONE;
        }
    });
}

/// Sorts `values` in descending order, and the leading columns of the factors with them.
/// `order` is working memory, as long as `values`.
pub(crate) fn sort_descending<T: Real>(
    values: &mut [T],
    factors: Factors<'_, T>,
    order: &mut [u32],
) {
    rank_descending(values, order);
    // Turn "position k takes column order[k]" into "exchange k with order[k], for k = 0, 1, …".
    // A column that is wanted from before k has been exchanged away, so follow it.
    for k in 0..order.len() {
        while (order[k] as usize) < k {
            order[k] = order[order[k] as usize];
        }
        values.swap(k, order[k] as usize);
    }
    let order = &*order;
    let exchange = |a: MatMut<'_, T>| swap_cols_in_turn(a, order, threads::Direction::Forward);
    for factor in factors.each() {
        let work = threads::work([factor.nrows(), order.len(), 2 * threads::PASS]);
        match threads::count(work) {
            1 => exchange(factor),
            count => {
                let height = factor.nrows().div_ceil(count).next_multiple_of(MAX_LANES);
                threads::for_each(work, factor.row_strips(height), |(_, strip)| {
                    exchange(strip)
                });
            }
        }
    }
}

/// Fills `order` with the indices of `values`, largest value first and ties by index.
pub(crate) fn rank_descending<T: Real>(values: &[T], order: &mut [u32]) {
    order.iter_mut().zip(0..).for_each(|(slot, k)| *slot = k);
    let value = |k: u32| values[k as usize];
    let precedes = |a: u32, b: u32| value(a) > value(b) || value(a) == value(b) && a < b;
    // Shell's sort is a few bytes of code, and the solvers' values are nearly in order. Without a heap the
    // matrices are small, and its last pass is enough.
    let mut gap = if cfg!(feature = "alloc") {
        order.len() / 8
    } else {
        0
    };
    loop {
        gap |= 1;
        for sorted in gap..order.len() {
            let (mut k, next) = (sorted, order[sorted]);
            while k >= gap && precedes(next, order[k - gap]) {
                order[k] = order[k - gap];
                k -= gap;
            }
            order[k] = next;
        }
        if gap == 1 {
            return;
        }
        gap = gap * 3 / 8;
    }
}

/// Multiplies each column of `v` by the sign or the phase that makes its largest entry positive, and its
/// partner among the first `pairs` columns of `u` by the same.
pub(crate) fn fix_signs<T: Scalar>(factors: Factors<'_, T>, pairs: usize) {
    let Factors { u, v: Some(v) } = factors else {
        return;
    };
    let work = threads::work([
        v.nrows() + u.as_ref().map_or(0, MatMut::nrows),
        v.ncols(),
        threads::PASS,
    ]);
    let u = u.map(|u| u.into_block(.., ..pairs));
    let fix = |(v, u): (MatMut<'_, T>, Option<MatMut<'_, T>>)| dispatch!(Scalar: fix_strip(v: MatMut<'a, T>, u: Option<MatMut<'a, T>>));
    if threads::count(work) == 1 {
        return fix((v, u));
    }
    let width = v.ncols().div_ceil(threads::count(work));
    let mut partners = u.map(|u| u.col_strips(width).map(|(_, u)| u));
    threads::for_each(
        work,
        v.col_strips(width)
            .map(|(_, v)| (v, partners.as_mut().and_then(Iterator::next))),
        fix,
    );
}

#[inline(always)]
fn fix_strip<T: Scalar, V: Lanes<T>>(mut v: MatMut<'_, T>, mut u: Option<MatMut<'_, T>>) {
    // A masked store would hold up the loads of the next column. So several are searched before any is
    // changed, and that takes no mask.
    const GROUP: usize = if HAS_SIMD { 8 } else { 1 };
    for first in (0..v.ncols()).step_by(GROUP) {
        let (cols, mut leading) = (first..v.ncols().min(first + GROUP), [0; GROUP]);
        for j in cols.clone() {
            let Some(i) = leading_entry::<T, V>(v.col(j)) else {
                return;
            };
            leading[j - first] = i;
        }
        for (j, i) in cols.zip(leading) {
            let sign = v[(i, j)].direction().conj();
            // A short column is multiplied in less time than a wrong guess at this branch costs.
            if (HAS_SIMD && v.nrows() <= RUN) || sign != T::ONE {
                multiply::<T, V>(v.col_mut(j), sign);
                if T::IS_COMPLEX {
                    v[(i, j)] = T::from_real(v[(i, j)].re());
                }
                if let Some(u) = &mut u
                    && j < u.ncols()
                {
                    multiply::<T, V>(u.col_mut(j), sign);
                }
            }
        }
    }
}

/// x ← `sign`·x. The last register overlaps the one before it, and is read before that is written.
#[inline(always)]
fn multiply<T: Scalar, V: Lanes<T>>(x: &mut [T], sign: T) {
    match x.len().checked_sub(V::LEN) {
        Some(last) if HAS_SIMD => {
            let end = V::splat(sign) * V::load(&x[last..]);
            scale_in::<T, V>(&mut x[..last.next_multiple_of(V::LEN)], sign);
            end.store(&mut x[last..]);
        }
        _ => x.iter_mut().for_each(|x| *x *= sign),
    }
}

/// The entries that are searched without a branch: one for each bit of a mask.
const RUN: usize = if HAS_SIMD { Mask::BITS as usize } else { 1 };

/// Where the first entry within a factor 1 − √ε of the largest in magnitude is. Exact ties are common,
/// and rounding must not decide them.
#[inline(always)]
fn leading_entry<T: Scalar, V: Lanes<T>>(x: &[T]) -> Option<usize> {
    let mut largest = largest_in::<T, V>(x);
    let scale = V::splat_parts(T::Real::ONE / largest.binade());
    if T::IS_COMPLEX {
        let mut most = V::zero();
        for_chunks::<T, V>(
            x.len(),
            #[inline(always)]
            |at| most = most.max(size::<T, V>(at.load(x), scale)),
        );
        largest = largest_lane([most; 4]);
    }
    let slack = largest * T::Real::EPSILON.sqrt() * T::Real::from_usize(T::PARTS);
    let (slack, largest) = (V::splat_parts(slack), V::splat_parts(largest));
    for (first, run) in (0..).step_by(RUN).zip(x.chunks(RUN)) {
        let mut reached = 0;
        for_chunks::<T, V>(
            run.len(),
            #[inline(always)]
            |at| {
                let short = slack.less(largest - size::<T, V>(at.load(run), scale));
                reached |= (!short & lanes_below(V::LEN)) << at.start;
            },
        );
        if reached != 0 {
            return Some(first + reached.trailing_zeros() as usize);
        }
    }
    None
}

/// The magnitudes of real numbers. Complex ones are multiplied by `scale`, and give their squared
/// magnitudes in both parts.
#[inline(always)]
fn size<T: Scalar, V: Lanes<T>>(x: V, scale: V) -> V {
    if !T::IS_COMPLEX {
        return x.abs();
    }
    let squares = x.mul_parts(scale).mul_parts(x.mul_parts(scale));
    squares + squares.swap_parts()
}

/// Turns each column of `v` so that its largest entry is real and positive, as the solvers leave their vectors.
/// Among entries within a factor 1 − √ε of the largest, the first counts.
///
/// ```
/// let mut v = decomp::Mat::from([[0.6, 0.8], [-0.8, 0.6]]);
/// decomp::fix_signs(v.view_mut());
/// assert_eq!(v, decomp::Mat::from([[-0.6, 0.8], [0.8, 0.6]]));
/// ```
#[cfg(feature = "alloc")]
pub fn fix_column_signs<T: Scalar>(v: MatMut<'_, T>) {
    fix_signs(Factors::right(v), 0);
}
