//! Bidiagonalization with one pass over the matrix for each column.
//!
//! Step k clears column k with a reflector u from the left, and row k with a reflector v from
//! the right. Together they change the trailing matrix by two outer products:
//!
//! ```text
//! A ← A − u·yᵀ − x·vᵀ,     y = τ·Aᵀu,     x = τ′·(A − u·yᵀ)·v
//! ```
//!
//! As written that is four passes over A, and memory is what limits the speed. Following
//! Howell, Demmel, Fulton, Hammarling and Marmol, one pass does. The update waits for the next
//! step's pass, where each column aⱼ in turn
//!
//! 1. takes the waiting update,
//! 2. gives yⱼ = τ·uᵀaⱼ, and with it rⱼ, the entry of row k that v must clear,
//! 3. adds rⱼ·aⱼ to a sum A·r.
//!
//! v is r − β·e₁ up to scale, so A·v follows from A·r once the pass is over.
//! Each u is stored in its column, and each v in its row.

use core_mat::kernels::vector::dot_in;
use core_mat::scratch::Scratch;
use core_mat::simd::{HAS_SIMD, Lanes, for_aligned_chunks};
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Real, dispatch};

use super::Outputs;
use crate::factor::pass::{self, Outline};
use crate::transform::{Reflector, annihilate_in};

/// Reduces `a`. `v` is working memory, as long as a row.
pub(super) fn reduce<T: Real>(
    mut a: MatMut<'_, T>,
    out: Outputs<'_, T>,
    v: &mut [T],
    mut scratch: Scratch<'_, T>,
) {
    let (m, n) = a.shape();
    let (x, y) = (scratch.zeros(m), scratch.zeros(n));
    v.fill(T::ZERO);
    pass::with_sums(scratch.vector(m), pass::parts(m * n, n), |mut sums| {
        for k in 0..n {
            let (done, rest) = a.reborrow().split_cols(k);
            let (pivot, mut trailing) = rest.split_first_col();
            let waiting = Waiting {
                u: if k == 0 { x } else { done.col(k - 1) },
                x,
            };
            (out.tau_q[k], out.d[k]) = {
                let (pivot, row) = (&mut *pivot, (y[k], v[k]));
                dispatch!(clear_column(k: usize, pivot: &'a mut [T], waiting: Waiting<'a, T>, row: (T, T)) -> (T, T))
            };
            if k + 1 == n {
                break;
            }

            let h = Reflector {
                tau: out.tau_q[k],
                v: pivot,
                start: k,
            };
            let (y, v) = (&mut y[k + 1..], &mut v[k + 1..]);
            let sums = sweep(
                waiting,
                h,
                Columns {
                    a: trailing.reborrow(),
                    y,
                    v,
                },
                sums.reborrow(),
            );
            let (first, x, y) = (trailing.col(0), &mut *x, &*y);
            (out.tau_p[k], out.e[k]) = dispatch!(clear_row(
                h: Reflector<'a, T>, first: &'a [T], sums: MatMut<'a, T>, x: &'a mut [T], y: &'a [T], v: &'a mut [T]
            ) -> (T, T));
        }
    });
}

/// The column vectors of the update A ← A − u·yᵀ − x·vᵀ that the last step left.
#[derive(Clone, Copy)]
struct Waiting<'a, T> {
    u: &'a [T],
    x: &'a [T],
}

/// Some columns, with their entries of y and v. A pass replaces y by the next y, and v by r.
struct Columns<'a, T> {
    a: MatMut<'a, T>,
    y: &'a mut [T],
    v: &'a mut [T],
}

impl<T: Real> Columns<'_, T> {
    /// Splits off the first `count`.
    fn take(&mut self, count: usize) -> Self {
        let (y, v) = (self.y.split_off_mut(..count), self.v.split_off_mut(..count));
        Self {
            a: self.a.take_cols(count),
            y: y.unwrap_or_default(),
            v: v.unwrap_or_default(),
        }
    }
}

/// Updates column k, and turns it into its reflector. Returns τ and the entry of B.
#[inline(always)]
fn clear_column<T: Real, V: Lanes<T>>(
    k: usize,
    col: &mut [T],
    waiting: Waiting<'_, T>,
    (y, v): (T, T),
) -> (T, T) {
    for_aligned_chunks::<T, V>(
        k,
        col.len(),
        #[inline(always)]
        |at| {
            let a = V::splat(y).neg_mul_add(at.load(waiting.u), at.load(col));
            at.store(col, V::splat(v).neg_mul_add(at.load(waiting.x), a));
        },
    );
    if k > 0 {
        col[k - 1] = v;
    }
    annihilate_in::<T, V>(&mut col[k..])
}

/// The pass over the trailing columns. Returns the columns of `sums` that add up to A·r.
fn sweep<'s, T: Real>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    mut cols: Columns<'_, T>,
    sums: MatMut<'s, T>,
) -> MatMut<'s, T> {
    let (n, direction) = (cols.a.ncols(), Direction::alternating(h.start));
    let entries = h.v().len() * n;
    let parts = pass::parts(entries, n).min(sums.ncols());
    let mut sums = sums.into_block(.., ..parts);
    let run = |cols: Columns<'_, T>, sum: &mut [T]| {
        dispatch!(sweep_part(
            waiting: Waiting<'a, T>, h: Reflector<'a, T>, cols: Columns<'a, T>, sum: &'a mut [T], direction: Direction
        ))
    };
    if parts == 1 {
        run(cols, sums.col_mut(0));
        return sums;
    }
    let ranges = pass::cut(h.start + 1..h.start + 1 + n, parts, Outline::Rectangle);
    let parts = ranges
        .map(|range| cols.take(range.len()))
        .zip(sums.reborrow().col_strips(1));
    let work = threads::work([entries, threads::PASS]);
    threads::for_each_pinned(direction, work, parts, |(cols, (_, sum))| {
        run(cols, sum.into_col(0))
    });
    sums
}

#[inline(always)]
fn sweep_part<T: Real, V: Lanes<T>>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    mut cols: Columns<'_, T>,
    sum: &mut [T],
    direction: Direction,
) {
    sum[h.start..].fill(T::ZERO);
    let n = cols.a.ncols();
    let group = if V::REGISTERS == 32 { 4 } else { 3 };
    let groups = if HAS_SIMD { n / group } else { 0 };
    for k in 0..groups {
        let j = direction.nth(k, groups) * group;
        match group {
            4 => sweep_group::<T, V, 4>(waiting, h, &mut cols, [j, j + 1, j + 2, j + 3], sum),
            _ => sweep_group::<T, V, 3>(waiting, h, &mut cols, [j, j + 1, j + 2], sum),
        }
    }
    for j in groups * group..n {
        sweep_group::<T, V, 1>(waiting, h, &mut cols, [j], sum);
    }
}

/// The three steps of the module's comment, for `N` columns that share the vectors' loads.
#[inline(always)]
fn sweep_group<T: Real, V: Lanes<T>, const N: usize>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    cols: &mut Columns<'_, T>,
    group: [usize; N],
    sum: &mut [T],
) {
    let (k, m) = (h.start, cols.a.nrows());
    let (old_u, x, u, sum) = (&waiting.u[..m], &waiting.x[..m], &h.v[..m], &mut sum[..m]);
    let a = cols.a.cols_mut(group);
    let (mut y, mut v, mut along) = ([V::zero(); N], [V::zero(); N], [V::zero(); N]);
    for c in 0..N {
        (y[c], v[c]) = (V::splat(cols.y[group[c]]), V::splat(cols.v[group[c]]));
    }
    for_aligned_chunks::<T, V>(
        k,
        m,
        #[inline(always)]
        |at| {
            let (old_u, x, u): (V, V, V) = (at.load(old_u), at.load(x), at.load(u));
            for c in 0..N {
                let updated = x.neg_mul_add(v[c], old_u.neg_mul_add(y[c], at.load(a[c])));
                at.store(a[c], updated);
                along[c] = u.mul_add(updated, along[c]);
            }
        },
    );

    let mut r = [V::zero(); N];
    for c in 0..N {
        let j = group[c];
        cols.y[j] = h.tau * along[c].sum();
        let entry = a[c][k] - cols.y[j];
        let stored = core::mem::replace(&mut cols.v[j], entry);
        if k > 0 {
            a[c][k - 1] = stored;
        }
        r[c] = V::splat(entry * lift());
    }

    for_aligned_chunks::<T, V>(
        k + 1,
        m,
        #[inline(always)]
        |at| {
            let mut total = at.load(sum);
            for c in 0..N {
                total = r[c].mul_add(at.load(a[c]), total);
            }
            at.store(sum, total);
        },
    );
}

/// The power of two that r is multiplied by in A·r, which would underflow in a small block. It cannot
/// overflow while A has under 1/ε² entries.
#[inline(always)]
fn lift<T: Real>() -> T {
    T::EPSILON * T::EPSILON / T::MIN_POSITIVE / T::from_usize(4)
}

/// Turns r, in `v`, into its reflector, and finds x. Returns τ′ and the entry of B.
/// `first` is the first trailing column.
#[inline(always)]
fn clear_row<T: Real, V: Lanes<T>>(
    h: Reflector<'_, T>,
    first: &[T],
    sums: MatMut<'_, T>,
    x: &mut [T],
    y: &[T],
    v: &mut [T],
) -> (T, T) {
    let (below, r_first) = (h.start + 1, v[0]);
    let (tau, beta) = annihilate_in::<T, V>(v);
    // A row this small has no reciprocal. It is also far below rounding error: drop it.
    if tau == T::ZERO || beta.abs() < T::MIN_POSITIVE {
        x.fill(T::ZERO);
        return (T::ZERO, r_first);
    }
    let a_r = pass::total::<T, V>(sums, below);
    let (scale, along_u) = (
        V::splat(tau / (r_first - beta) / lift()),
        V::splat(tau * dot_in::<T, V>(y, v)),
    );
    for_aligned_chunks::<T, V>(
        below,
        x.len(),
        #[inline(always)]
        |at| {
            let a_v = V::splat(beta * lift()).neg_mul_add(at.load(first), at.load(a_r));
            at.store(x, along_u.neg_mul_add(at.load(h.v), scale * a_v));
        },
    );
    (tau, beta)
}
