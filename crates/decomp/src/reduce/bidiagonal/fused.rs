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
//!
//! For complex numbers y, r and v are held as the rows that they are in the update: conjugated.
//!
//! The benchmark's `square` suite pays for it.

use core_mat::kernels::add_scaled;
use core_mat::kernels::vector::{dot_in, scale_in};
use core_mat::scratch::Scratch;
use core_mat::simd::{self, Lanes, MAX_LANES};
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Real, Scalar, dispatch};

use super::Outputs;
use super::cached::{self, Side};
use crate::factor::pass::{self, Outline};
use crate::reduce::padded::{
    GROUP, WIDE_GROUP, annihilate, for_registers, for_registers_going, from_row, is_long, registers,
};
use crate::transform::{Mirror, Reflector};
use crate::tuning;

/// The length of y and v. Zeros follow their `n` entries, so that they too are whole registers from
/// any start.
pub(super) const fn row_len(n: usize) -> usize {
    n.saturating_add(MAX_LANES)
}

/// Reduces a padded `a`, which has so many `rows` of its own.
pub(super) fn reduce<T: Scalar>(
    mut a: MatMut<'_, T>,
    rows: usize,
    out: Outputs<'_, T>,
    mut scratch: Scratch<'_, T>,
) {
    let (m, n) = a.shape();
    let (mut old_u, mut u, x) = (scratch.zeros(m), scratch.zeros(m), scratch.zeros(m));
    let (y, v) = (scratch.zeros(row_len(n)), scratch.zeros(row_len(n)));
    let (sum, most) = (scratch.vector(m), tuning::get().cached_rows / T::PARTS);
    let end = n.min(
        rows.saturating_sub(most)
            .next_multiple_of(simd::lanes::<T>()),
    );
    // One group of columns is not handed on. Jacobi's method takes most such matrices, and NumPy's `test_rcond`, which
    // the Python package runs, relies on the size of the rounding error in a singular one.
    let end = if n <= GROUP { n } else { end };
    pass::with_sums(sum, pass::parts(m * n * T::PARTS.pow(2), n), |mut sums| {
        for k in 0..end {
            let (pivot, mut trailing) = a.block_mut(.., k..).split_first_col();
            let waiting = Waiting { u: old_u, x };
            (out.tau_q[k], out.d[k]) = {
                let (row, u) = ((y[k], v[k]), &mut *u);
                dispatch!(Scalar: clear_column(k: usize, pivot: &'a mut [T], waiting: Waiting<'a, T>, row: (T, T), u: &'a mut [T]) -> (T::Real, T))
            };
            if k + 1 == n {
                break;
            }

            let h = Reflector {
                tau: out.tau_q[k],
                v: u,
                start: k,
            };
            let cols = Columns {
                a: trailing.reborrow(),
                y: &mut y[k + 1..n],
                v: &mut v[k + 1..n],
            };
            let sums = sweep(waiting, h, cols, sums.reborrow());

            let (first, x, y, v) = (trailing.col(0), &mut *x, &y[k + 1..], &mut v[k + 1..]);
            (out.tau_p[k], out.e[k]) = dispatch!(Scalar: clear_row(
                h: Reflector<'a, T>, first: &'a [T], sums: MatMut<'a, T>, x: &'a mut [T], y: &'a [T], v: &'a mut [T]
            ) -> (T::Real, T));
            core::mem::swap(&mut old_u, &mut u);
        }
    });
    if end == n {
        return;
    }
    // Only the second of the two updates may go on waiting.
    for j in end..if end > 0 { n } else { 0 } {
        add_scaled(
            &mut a.col_mut(j)[end..],
            -core::mem::take(&mut y[j]),
            &old_u[end..],
        );
        v[j] = v[j].conj();
        a[(end - 1, j)] = v[j];
    }
    let len = (n - end).next_multiple_of(simd::lanes::<T>());
    let left = Side {
        a: a.into_block(end.., end..),
        u: &mut old_u[end..],
        y: &mut x[end..],
        x: &mut u[end..],
    };
    let right = Side {
        a: scratch.matrix(len, rows - end),
        u: &mut v[end..],
        y: &mut y[end..],
        x: scratch.vector(len),
    };
    let out = Outputs {
        d: &mut out.d[end..],
        e: &mut out.e[end..],
        tau_q: &mut out.tau_q[end..],
        tau_p: &mut out.tau_p[end..],
    };
    cached::reduce([left, right], out);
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

impl<T: Scalar> Columns<'_, T> {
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

/// Updates column k, and turns it into the reflector `u`. Returns τ and the entry of B.
#[inline(always)]
fn clear_column<T: Scalar, V: Lanes<T>>(
    k: usize,
    col: &mut [T],
    waiting: Waiting<'_, T>,
    (y, v): (T, T),
    u: &mut [T],
) -> (T::Real, T) {
    let m = col.len();
    let (old_u, x, u) = (&waiting.u[..m], &waiting.x[..m], &mut u[..m]);
    for i in registers::<T, V>(k, m) {
        let updated = V::splat(y).neg_mul_add(V::load(&old_u[i..]), V::load(&col[i..]));
        let updated = V::splat(v).neg_mul_add(V::load(&x[i..]), updated);
        updated.store(&mut col[i..]);
        updated.keep(from_row(k + 1, i)).store(&mut u[i..]);
    }
    let cleared = annihilate::<T, V>(k, col, u);
    if k > 0 {
        col[k - 1] = v.conj();
    }
    cleared
}

/// The pass over the trailing columns. Returns the columns of `sums` that add up to A·r.
fn sweep<'s, T: Scalar>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    mut cols: Columns<'_, T>,
    sums: MatMut<'s, T>,
) -> MatMut<'s, T> {
    let (n, direction) = (cols.a.ncols(), Direction::alternating(h.start));
    let entries = h.v().len() * n * T::PARTS.pow(2);
    let parts = pass::parts(entries, n).min(sums.ncols());
    let mut sums = sums.into_block(.., ..parts);
    let run = |cols: Columns<'_, T>, sum: &mut [T]| dispatch!(Scalar: sweep_part(waiting: Waiting<'a, T>, h: Reflector<'a, T>, cols: Columns<'a, T>, sum: &'a mut [T]));
    if parts == 1 {
        run(cols, sums.col_mut(0));
        return sums;
    }
    let ranges = pass::cut(h.start + 1..h.start + 1 + n, parts, Outline::Rectangle);
    let parts = ranges
        .map(|range| cols.take(range.len()))
        .zip(sums.reborrow().col_strips(1));
    let work = threads::work([entries, 2 * threads::PASS]);
    threads::for_each_pinned(direction, work, parts, |(cols, (_, sum))| {
        run(cols, sum.into_col(0))
    });
    sums
}

#[inline(always)]
fn sweep_part<T: Scalar, V: Lanes<T>>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    mut cols: Columns<'_, T>,
    sum: &mut [T],
) {
    for_registers::<T, V>(
        h.start,
        sum.len(),
        #[inline(always)]
        |at| at.store(sum, V::zero()),
    );
    let (n, direction) = (cols.a.ncols(), Direction::alternating(h.start));
    for j in 0..n % GROUP {
        sweep_group::<T, V, 1>(waiting, h, &mut cols, j, sum);
    }
    let wide = usize::from(is_long::<T, V>(h.v().len())) * (n / WIDE_GROUP);
    let narrow = (n - wide * WIDE_GROUP) / GROUP;
    for k in 0..narrow {
        let j = n % GROUP + direction.nth(k, narrow) * GROUP;
        sweep_group::<T, V, GROUP>(waiting, h, &mut cols, j, sum);
    }
    for k in 0..wide {
        let j = n % WIDE_GROUP + direction.nth(k, wide) * WIDE_GROUP;
        sweep_group::<T, V, WIDE_GROUP>(waiting, h, &mut cols, j, sum);
    }
}

/// The three steps of the module's comment, for `N` columns from `j` on.
#[inline(always)]
fn sweep_group<T: Scalar, V: Lanes<T>, const N: usize>(
    waiting: Waiting<'_, T>,
    h: Reflector<'_, T>,
    cols: &mut Columns<'_, T>,
    j: usize,
    sum: &mut [T],
) {
    let (k, m) = (h.start, cols.a.nrows());
    let (old_u, x, u, sum) = (&waiting.u[..m], &waiting.x[..m], &h.v[..m], &mut sum[..m]);
    let a: [_; N] = cols.a.cols_mut(core::array::from_fn(|c| j + c));
    let (y, v) = (&mut cols.y[j..j + N], &mut cols.v[j..j + N]);
    let (mut row, mut along) = ([[V::zero(); 2]; N], [V::zero(); N]);
    for c in 0..N {
        row[c] = [V::splat(y[c]), V::splat(v[c])];
    }
    for_registers::<T, V>(
        k,
        m,
        #[inline(always)]
        |at| {
            let (old_u, x, u): (V, V, V) = (at.load(old_u), at.load(x), at.load(u));
            for c in 0..N {
                let [y, v] = row[c];
                let entry = v.neg_mul_add(x, y.neg_mul_add(old_u, at.load(a[c])));
                at.store(a[c], entry);

                along[c] = u.conj_mul_add(entry, along[c]);
            }
        },
    );

    let (mut r, mut old_v) = ([V::zero(); N], [T::ZERO; N]);
    for c in 0..N {
        y[c] = along[c].sum().times(h.tau);
        old_v[c] = core::mem::replace(&mut v[c], a[c][k] - y[c]);
        r[c] = V::splat(v[c].conj().times(lift()));
    }

    // Of long columns, only the last rows are still in the first-level cache.
    let direction = if N == WIDE_GROUP {
        Direction::Backward
    } else {
        Direction::Forward
    };
    for_registers_going::<T, V>(
        direction,
        k..m,
        #[inline(always)]
        |at| {
            let mut total = at.load(sum);
            for c in 0..N {
                total = r[c].mul_add(at.load(a[c]), total);
            }
            at.store(sum, total);
        },
    );
    if k > 0 {
        (0..N).for_each(|c| a[c][k - 1] = old_v[c].conj());
    }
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
fn clear_row<T: Scalar, V: Lanes<T>>(
    h: Reflector<'_, T>,
    first: &[T],
    sums: MatMut<'_, T>,
    x: &mut [T],
    y: &[T],
    v: &mut [T],
) -> (T::Real, T) {
    let (len, r_first) = (
        (v.len() - MAX_LANES - 1).next_multiple_of(V::LEN),
        core::mem::replace(&mut v[0], T::ONE),
    );
    let tail = &mut v[1..=len];
    let Mirror { tau, beta, scale } = Mirror::find::<V>(r_first, tail);
    scale_in::<T, V>(tail, scale);
    // A row this small has no reciprocal. It is also far below rounding error: drop it.
    if tau == T::Real::ZERO || beta.largest_part() < T::Real::MIN_POSITIVE {
        x.fill(T::ZERO);
        return (T::Real::ZERO, r_first);
    }
    let along_u = V::splat((y[0] + dot_in::<T, V>(tail, &y[1..=len])).times(tau));
    let (a_r, scale) = (
        pass::total::<T, V>(sums, h.start),
        V::splat(
            T::from_real(tau)
                .divided_by((r_first - beta).conj())
                .over(lift()),
        ),
    );
    let m = a_r.len();
    let (first, u, x) = (&first[..m], &h.v[..m], &mut x[..m]);
    for i in registers::<T, V>(h.start, m) {
        let a_v = V::splat(beta.conj().times(lift()))
            .neg_mul_add(V::load(&first[i..]), V::load(&a_r[i..]));
        let whole = along_u.neg_mul_add(V::load(&u[i..]), scale * a_v);
        whole.keep(from_row(h.start + 1, i)).store(&mut x[i..]);
    }
    (tau, beta)
}
