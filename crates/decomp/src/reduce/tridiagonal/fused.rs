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

use core_mat::kernels::vector::dot_in;
use core_mat::scratch::Scratch;
use core_mat::simd::{Chunk, Lanes, for_aligned_chunks, for_chunks_from, lanes_below};
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Real, dispatch};

use super::Tridiagonal;
use crate::factor::pass::{self, Outline};
use crate::transform::{Reflector, annihilate_in};

/// Reduces the lower triangle of `a`. The upper one may hold anything, before and after.
pub(super) fn reduce<T: Real>(
    mut a: MatMut<'_, T>,
    t: Tridiagonal<'_, T>,
    tau: &mut [T],
    mut scratch: Scratch<'_, T>,
) {
    let n = a.ncols();
    let w = scratch.zeros(n);
    pass::with_sums(scratch.vector(n), pass::parts(n * n / 2, n), |mut sums| {
        for k in 0..n {
            let (done, rest) = a.reborrow().split_cols(k);
            let (pivot, trailing) = rest.split_first_col();
            let waiting = Waiting {
                u: if k == 0 { w } else { done.col(k - 1) },
                w,
            };
            let cleared = {
                let pivot = &mut *pivot;
                dispatch!(clear_column(k: usize, pivot: &'a mut [T], waiting: Waiting<'a, T>) -> Option<(T, T)>)
            };
            t.d[k] = pivot[k];
            let Some(cleared) = cleared else { break };
            (tau[k], t.e[k]) = cleared;

            let h = Reflector {
                tau: tau[k],
                v: pivot,
                start: k + 1,
            };
            let (sums, w) = (sweep(waiting, h, trailing, sums.reborrow()), &mut *w);
            dispatch!(find_w(h: Reflector<'a, T>, sums: MatMut<'a, T>, w: &'a mut [T]));
        }
    });
}

/// The update A ← A − u·wᵀ − w·uᵀ that the last step left.
#[derive(Clone, Copy)]
struct Waiting<'a, T> {
    u: &'a [T],
    w: &'a [T],
}

/// Updates column k, and turns what is below the diagonal into a reflector, if anything is.
/// Returns τ and the entry of T.
#[inline(always)]
fn clear_column<T: Real, V: Lanes<T>>(
    k: usize,
    col: &mut [T],
    Waiting { u, w }: Waiting<'_, T>,
) -> Option<(T, T)> {
    for_aligned_chunks::<T, V>(
        k,
        col.len(),
        #[inline(always)]
        |at| {
            let a = V::splat(w[k]).neg_mul_add(at.load(u), at.load(col));
            at.store(col, V::splat(u[k]).neg_mul_add(at.load(w), a));
        },
    );
    if k + 1 < col.len() {
        Some(annihilate_in::<T, V>(&mut col[k + 1..]))
    } else {
        None
    }
}

/// The pass over the trailing columns. Returns the columns of `sums` that add up to A·u.
fn sweep<'s, T: Real>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    mut a: MatMut<'_, T>,
    sums: MatMut<'s, T>,
) -> MatMut<'s, T> {
    let ((n, cols), direction) = (a.shape(), Direction::alternating(h.start));
    let entries = cols * cols / 2;
    let parts = pass::parts(entries, cols).min(sums.ncols());
    let mut sums = sums.into_block(.., ..parts);
    let run = |first: usize, a: MatMut<'_, T>, sum: &mut [T]| {
        dispatch!(sweep_part(
            waiting: Waiting<'a, T>, h: Reflector<'a, T>, first: usize, a: MatMut<'a, T>, sum: &'a mut [T], direction: Direction
        ))
    };
    if parts == 1 {
        run(h.start, a, sums.col_mut(0));
        return sums;
    }
    let ranges = pass::cut(h.start..n, parts, Outline::LowerTriangle);
    let parts = ranges
        .zip(sums.reborrow().col_strips(1))
        .map(|(cols, (_, sum))| (cols.start, a.take_cols(cols.len()), sum));
    let work = threads::work([entries, threads::PASS]);
    threads::for_each_pinned(direction, work, parts, |(first, a, sum)| {
        run(first, a, sum.into_col(0))
    });
    sums
}

/// Sweeps the columns in `a`, of which the first is column `first` of the matrix.
#[inline(always)]
fn sweep_part<T: Real, V: Lanes<T>>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    first: usize,
    mut a: MatMut<'_, T>,
    sum: &mut [T],
    direction: Direction,
) {
    sum[h.start..].fill(T::ZERO);
    // Groups start at multiples of their size, so that their diagonal is within one register.
    let group = V::LEN.min(V::REGISTERS / 8);
    let lead = (first.next_multiple_of(group) - first).min(a.ncols());
    let groups = if group > 1 {
        (a.ncols() - lead) / group
    } else {
        0
    };
    for k in 0..groups {
        let j = lead + direction.nth(k, groups) * group;
        match group {
            4 => sweep_group::<T, V, 4>(
                waiting,
                h.v,
                first + j,
                a.cols_mut([j, j + 1, j + 2, j + 3]),
                sum,
            ),
            _ => sweep_group::<T, V, 2>(waiting, h.v, first + j, a.cols_mut([j, j + 1]), sum),
        }
    }
    for k in 0..a.ncols() - groups * group {
        let j = if k < lead { k } else { k + groups * group };
        sweep_group::<T, V, 1>(waiting, h.v, first + j, a.cols_mut([j]), sum);
    }
}

/// Updates `N` columns from column `j` on, and adds them to A·u: once as the columns that they
/// are, and once as the rows that they mirror.
#[inline(always)]
fn sweep_group<T: Real, V: Lanes<T>, const N: usize>(
    waiting: Waiting<'_, T>,
    u: &[T],
    j: usize,
    a: [&mut [T]; N],
    sum: &mut [T],
) {
    let n = a[0].len();
    let (old_u, w, u, sum) = (&waiting.u[..n], &waiting.w[..n], &u[..n], &mut sum[..n]);
    let (mut row, mut along) = ([[V::zero(); 3]; N], [V::zero(); N]);
    for c in 0..N {
        row[c] = [
            V::splat(old_u[j + c]),
            V::splat(w[j + c]),
            V::splat(u[j + c]),
        ];
    }
    let mut step = inlined(
        #[inline(always)]
        |at: Chunk, on_diagonal: bool| {
            let (old_u, w, u): (V, V, V) = (at.load(old_u), at.load(w), at.load(u));
            let mut total = at.load(sum);
            for c in 0..N {
                let [old_u_j, w_j, u_j] = row[c];
                let updated = w.neg_mul_add(old_u_j, old_u.neg_mul_add(w_j, at.load(a[c])));
                at.store(a[c], updated);
                let (mut lower, mut below) = (updated, updated);
                if on_diagonal {
                    lower = updated.keep(!lanes_below(j + c - at.start));
                    below = updated.keep(!lanes_below(j + c - at.start + 1));
                }
                along[c] = lower.mul_add(u, along[c]);
                total = below.mul_add(u_j, total);
            }
            at.store(sum, total);
        },
    );
    let head = Chunk::around::<T, V>(j, n);
    step(head, true);
    for_chunks_from::<T, V>(
        head.start + V::LEN,
        n,
        #[inline(always)]
        |at| step(at, false),
    );
    for c in 0..N {
        sum[j + c] += along[c].sum();
    }
}

/// Gives a closure a place for its `#[inline(always)]`, which only an argument may have.
#[inline(always)]
fn inlined<F>(closure: F) -> F {
    closure
}

/// Turns the parts of A·u into w.
#[inline(always)]
fn find_w<T: Real, V: Lanes<T>>(h: Reflector<'_, T>, sums: MatMut<'_, T>, w: &mut [T]) {
    let a_u = pass::total::<T, V>(sums, h.start);
    let along_u = V::splat(T::HALF * h.tau * h.tau * dot_in::<T, V>(h.v(), &a_u[h.start..]));
    for_aligned_chunks::<T, V>(
        h.start,
        w.len(),
        #[inline(always)]
        |at| {
            at.store(
                w,
                along_u.neg_mul_add(at.load(h.v), V::splat(h.tau) * at.load(a_u)),
            )
        },
    );
}
