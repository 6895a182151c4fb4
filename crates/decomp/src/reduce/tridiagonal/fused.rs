//! Tridiagonalization with one pass over the lower triangle for each column.
//!
//! A reflector applied from both sides changes the trailing matrix by two outer products:
//!
//! ```text
//! A ← A − u·wᵀ − w·uᵀ,     w = p − ½τ·(uᵀp)·u,     p = τ·A·u
//! ```
//!
//! Only the next column is updated at once, which gives the next reflector. The rest of the
//! update waits for the pass that multiplies by that reflector, so each entry is loaded and
//! stored once for four multiplications. Each u is stored in its column.
//!
//! The squares along the diagonal, one register wide, are held in full, so that no load is masked.
//!
//! The benchmark's `square` suite pays for it.

use core_mat::kernels::vector::dot_in;
use core_mat::scratch::Scratch;
use core_mat::simd::{self, Chunk, Lanes};
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Real, Scalar, dispatch};

use super::{Tridiagonal, cached};
use crate::factor::pass::{self, Outline};
use crate::reduce::padded::{
    GROUP, Padded, WIDE_GROUP, annihilate, for_registers, from_row, is_long, registers,
};
use crate::transform::Reflector;
use crate::tuning;

/// Reduces the lower triangle of `a`. The upper one may hold anything, before and after.
pub(super) fn reduce<T: Scalar>(
    a: &mut Padded<'_, T>,
    t: Tridiagonal<'_, T>,
    tau: &mut [T::Real],
    mut scratch: Scratch<'_, T>,
) {
    let side = simd::lanes::<T>().max(GROUP);
    let mut a = a.with_zeros(side);
    let (m, n) = (a.nrows(), t.d.len());
    let most = (tuning::get().cached_symmetric_bytes / size_of::<T>()).isqrt();
    let end = n.min(n.saturating_sub(most).next_multiple_of(side));
    for j in 0..if end > 0 { n } else { 0 } {
        (j & !(side - 1)..j).for_each(|i| a[(i, j)] = a[(j, i)].conj());
    }
    let (mut old_u, mut u, w, sum) = (
        scratch.zeros(m),
        scratch.zeros(m),
        scratch.zeros(m),
        scratch.vector(m),
    );
    pass::with_sums(
        sum,
        pass::parts(n * n / 2 * T::PARTS.pow(2), n),
        |mut sums| {
            for k in 0..end {
                let (is_last, cleared) = (k + 1 == n, {
                    let (col, old_u, w, u) = (a.col_mut(k), &mut *old_u, &mut *w, &mut *u);
                    dispatch!(Scalar: clear_column(k: usize, n: usize, col: &'a mut [T], old_u: &'a mut [T], w: &'a mut [T], u: &'a mut [T]) -> (T::Real, T))
                });
                t.d[k] = a[(k, k)];
                if is_last {
                    break;
                }
                (tau[k], t.e[k]) = cleared;

                let h = Reflector {
                    tau: tau[k],
                    v: u,
                    start: k + 1,
                };
                let sums = sweep(Waiting { u: old_u, w }, h, a.reborrow(), sums.reborrow());

                {
                    let w = &mut *w;
                    dispatch!(Scalar: find_w(h: Reflector<'a, T>, sums: MatMut<'a, T>, w: &'a mut [T]));
                }
                core::mem::swap(&mut old_u, &mut u);
            }
        },
    );
    if end < n {
        let t = Tridiagonal {
            d: &mut t.d[end..],
            e: &mut t.e[end..],
        };
        let vectors = [
            &mut old_u[end..],
            &mut w[end..],
            &mut u[end..],
            &mut sum[end..],
        ];
        cached::reduce(a.into_block(end.., end..n), t, &mut tau[end..], vectors);
    }
}

/// The update A ← A − u·wᵀ − w·uᵀ that the last step left.
#[derive(Clone, Copy)]
struct Waiting<'a, T> {
    u: &'a [T],
    w: &'a [T],
}

/// Updates column k of `n`, and turns what is below the diagonal into the reflector `u`. Returns τ and
/// the entry of T. Index k leaves the update, so the next pass does not change that column again.
#[inline(always)]
fn clear_column<T: Scalar, V: Lanes<T>>(
    k: usize,
    n: usize,
    col: &mut [T],
    old_u: &mut [T],
    w: &mut [T],
    u: &mut [T],
) -> (T::Real, T) {
    let (m, u_k, w_k) = (col.len(), V::splat(old_u[k].conj()), V::splat(w[k].conj()));
    let (old_u, w, u) = (&mut old_u[..m], &mut w[..m], &mut u[..m]);
    for i in registers::<T, V>(k / GROUP * GROUP, m) {
        let (u_i, w_i) = (V::load(&old_u[i..]), V::load(&w[i..]));
        let updated = u_k.neg_mul_add(w_i, w_k.neg_mul_add(u_i, V::load(&col[i..])));
        updated.store(&mut col[i..]);
        updated.keep(from_row(k + 2, i)).store(&mut u[i..]);
        if i <= k {
            u_i.keep(from_row(k + 1, i)).store(&mut old_u[i..]);
            w_i.keep(from_row(k + 1, i)).store(&mut w[i..]);
        }
    }
    if k + 1 == n {
        return (T::Real::ZERO, T::ZERO);
    }
    annihilate::<T, V>(k + 1, col, u)
}

/// The pass over the trailing columns. Returns the columns of `sums` that add up to A·u.
fn sweep<'s, T: Scalar>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    a: MatMut<'_, T>,
    sums: MatMut<'s, T>,
) -> MatMut<'s, T> {
    let (n, first) = (a.ncols(), h.start / GROUP * GROUP);
    let (entries, direction) = (
        ((n - first) * T::PARTS).pow(2) / 2,
        Direction::alternating(h.start),
    );
    let count = pass::parts(entries, n - first).min(sums.ncols());
    let (mut a, mut sums) = (a.into_block(.., first..), sums.into_block(.., ..count));
    let run = |first: usize, a: MatMut<'_, T>, sum: &mut [T]| dispatch!(Scalar: sweep_part(waiting: Waiting<'a, T>, h: Reflector<'a, T>, first: usize, a: MatMut<'a, T>, sum: &'a mut [T]));
    if count == 1 {
        run(first, a, sums.col_mut(0));
        return sums;
    }
    let parts = pass::cut(first..n, count, Outline::LowerTriangle)
        .zip(sums.reborrow().col_strips(1))
        .map(|(cols, (_, sum))| (cols.start, a.take_cols(cols.len()), sum));
    let work = threads::work([entries, 2 * threads::PASS]);
    threads::for_each_pinned(direction, work, parts, |(first, a, sum)| {
        run(first, a, sum.into_col(0))
    });
    sums
}

/// Sweeps the columns in `a`, of which the first is column `first` of the matrix.
#[inline(always)]
fn sweep_part<T: Scalar, V: Lanes<T>>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    first: usize,
    mut a: MatMut<'_, T>,
    sum: &mut [T],
) {
    for_registers::<T, V>(
        h.start / GROUP * GROUP,
        sum.len(),
        #[inline(always)]
        |at| at.store(sum, V::zero()),
    );
    let wide = usize::from(is_long::<T, V>(sum.len() - first)) * (a.ncols() / WIDE_GROUP);
    let groups = a.ncols() / GROUP - wide;
    for k in 0..groups {
        let group = Direction::alternating(h.start).nth(k, groups);
        let j = (group + group.min(wide)) * GROUP;
        if group < wide {
            let cols = a.cols_mut(core::array::from_fn(|c| j + c));
            sweep_group::<T, V, WIDE_GROUP>(waiting, h.v, first + j, cols, sum);
        } else {
            let cols = a.cols_mut(core::array::from_fn(|c| j + c));
            sweep_group::<T, V, GROUP>(waiting, h.v, first + j, cols, sum);
        }
    }
}

/// Where some rows are, beside the square on the diagonal of some columns.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Above,
    Within,
    Below,
}

/// Updates the columns from `j` on, and adds them to A·u: as the rows that they mirror and, below their
/// square, as the columns that they are.
#[inline(always)]
fn sweep_group<T: Scalar, V: Lanes<T>, const N: usize>(
    waiting: Waiting<'_, T>,
    u: &[T],
    j: usize,
    a: [&mut [T]; N],
    sum: &mut [T],
) {
    let (m, side) = (a[0].len(), V::LEN.max(GROUP));
    let (old_u, w, u, sum) = (&waiting.u[..m], &waiting.w[..m], &u[..m], &mut sum[..m]);
    let (mut row, mut along) = ([[V::zero(); 3]; N], [V::zero(); N]);
    let entries = [&old_u[j..j + N], &w[j..j + N], &u[j..j + N]];
    for c in 0..N {
        row[c] = [
            V::splat(entries[0][c].conj()),
            V::splat(entries[1][c].conj()),
            V::splat(entries[2][c]),
        ];
    }
    let mut step = inlined(
        #[inline(always)]
        |at: Chunk, places: [Place; 2]| {
            let (old_u, w, u): (V, V, V) = (at.load(old_u), at.load(w), at.load(u));
            // Two sums make a shorter chain.
            let mut totals = [at.load(sum), V::zero()];
            for c in 0..N {
                let ([old_u_j, w_j, u_j], place) = (row[c], places[c / GROUP]);
                if place == Place::Above {
                    continue;
                }
                let entry = old_u_j.neg_mul_add(w, w_j.neg_mul_add(old_u, at.load(a[c])));
                at.store(a[c], entry);

                along[c] = u.conj_mul_add(entry, along[c]);
                if place == Place::Below {
                    totals[2 * c / N] = u_j.mul_add(entry, totals[2 * c / N]);
                }
            }
            if places[0] == Place::Below {
                at.store(sum, totals[0] + totals[1]);
            }
        },
    );
    // The halves of a wide group may have different squares.
    let [top, last] = [j, j + N - GROUP].map(|j| j / side * side);
    let second = if last == top {
        Place::Within
    } else {
        Place::Above
    };
    for r in 0..side / V::LEN {
        step(
            Chunk::whole::<T, V>(top + r * V::LEN),
            [Place::Within, second],
        );
        if last != top {
            step(
                Chunk::whole::<T, V>(last + r * V::LEN),
                [Place::Below, Place::Within],
            );
        }
    }
    for_registers::<T, V>(
        last + side,
        m,
        #[inline(always)]
        |at| step(at, [Place::Below; 2]),
    );
    let sum = &mut sum[j..j + N];
    for c in 0..N {
        sum[c] += along[c].sum().conj();
    }
}

/// Gives a closure a place for its `#[inline(always)]`, which only an argument may have.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// Turns the parts of A·u into w.
#[inline(always)]
fn find_w<T: Scalar, V: Lanes<T>>(h: Reflector<'_, T>, sums: MatMut<'_, T>, w: &mut [T]) {
    let (a_u, top) = (
        pass::total::<T, V>(sums, h.start),
        h.start / V::LEN * V::LEN,
    );
    let (u, w) = (&h.v[..a_u.len()], &mut w[..a_u.len()]);
    let along_u =
        V::splat_parts(T::Real::HALF * h.tau * h.tau * dot_in::<T, V>(&u[top..], &a_u[top..]).re());
    for i in registers::<T, V>(top, a_u.len()) {
        let p = V::splat_parts(h.tau).mul_parts(V::load(&a_u[i..]));
        along_u
            .neg_mul_add_parts(V::load(&u[i..]), p)
            .keep(from_row(h.start, i))
            .store(&mut w[i..]);
    }
}
