//! The [short](crate::factor::short) form of a solve, with a right-hand side in each SIMD lane. Each row of
//! unknowns stays in a register from the first factor to the last.

use core_mat::simd::{Lanes, MAX_LANES, Single};
use core_mat::{MatMut, Real, Scalar, dispatch};

use super::{Factors, Wanted};
use crate::factor::short::{SHORT, ascending, descending};
use crate::factor::square::square_at;
use crate::factor::triangular::Triangular;
use crate::tuning::TUNED;

/// Overwrites `x` with A⁻¹·X, or with A⁻¹.
#[inline]
pub(super) fn solve<T: Scalar>(f: &Factors<'_, T>, wanted: Wanted, x: MatMut<'_, T>) {
    if wanted == Wanted::Solution && x.ncols() == 1 {
        return one_side(f, x.into_col(0));
    }
    dispatch!(Scalar: run(f: &'a Factors<'a, T>, wanted: Wanted, x: MatMut<'a, T>))
}

/// One side needs no lanes.
#[inline(never)]
fn one_side<T: Scalar>(f: &Factors<'_, T>, x: &mut [T]) {
    let (y, to) = (solved(f, x), order_after(f.col_swaps));
    ascending(
        x.len(),
        #[inline(always)]
        |i| x[to(i)] = y[i].sum(),
    );
}

/// A⁻¹·b in a vector of its own, unless there is no room for it or a number nears an end of the range.
#[cfg(feature = "alloc")]
#[inline(always)]
pub(crate) fn solution<T: Scalar>(f: &Factors<'_, T>, b: &[T]) -> Option<alloc::vec::Vec<T>> {
    use core_mat::buffer::try_with_capacity;
    let (y, to) = (solved(f, b), order_after(f.col_swaps));
    let (mut x, mut size, mut zero) = (try_with_capacity(b.len())?, T::Real::ZERO, T::ZERO);
    x.resize(b.len(), T::ONE);
    ascending(
        b.len(),
        #[inline(always)]
        |i| {
            (x[to(i)], size, zero) = (
                y[i].sum(),
                size + b[i].largest_part(),
                zero + y[i].sum() * T::ZERO,
            )
        },
    );
    (size >= T::Real::TINY * T::Real::from_usize(SHORT) && zero == T::ZERO).then_some(x)
}

/// U⁻¹·D⁻¹·L⁻¹·P·b.
#[inline(always)]
fn solved<T: Scalar>(f: &Factors<'_, T>, b: &[T]) -> [Single<T>; SHORT] {
    let (from, mut y) = (order_after(f.row_swaps), [Single::zero(); SHORT]);
    ascending(
        b.len(),
        #[inline(always)]
        |i| y[i] = Single::splat(b[from(i)]),
    );
    substitute(f, b.len(), &mut y);
    y
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(f: &Factors<'_, T>, wanted: Wanted, mut x: MatMut<'_, T>) {
    let (n, from, to) = (
        x.nrows(),
        order_after(f.row_swaps),
        order_after(f.col_swaps),
    );
    while x.ncols() > 0 {
        let count = x.ncols();
        let mut x = x.take_cols(count.min(V::LEN));
        let mut y = [V::zero(); SHORT];
        if wanted == Wanted::Inverse {
            let one = |row: usize| V::splat(T::ONE).keep(1 << row >> (n - count));
            ascending(
                n,
                #[inline(always)]
                |i| y[i] = one(from(i)),
            );
        } else {
            let mut rows = [V::zero(); SHORT];
            for top in (0..n.div_ceil(V::LEN)).map(|r| r * V::LEN) {
                let square = square_at::<T, V>(x.view().t(), 0, top);
                rows[top..][..V::LEN.min(SHORT)].copy_from_slice(&square[..V::LEN.min(SHORT)]);
            }
            ascending(
                n,
                #[inline(always)]
                |i| y[i] = rows[from(i)],
            );
        }

        substitute(f, n, &mut y);

        let mut rows = [V::zero(); SHORT];
        ascending(
            n,
            #[inline(always)]
            |i| rows[to(i)] = y[i],
        );
        for top in (0..n.div_ceil(V::LEN)).map(|r| r * V::LEN) {
            let mut square = [V::zero(); MAX_LANES];
            square[..V::LEN.min(SHORT)].copy_from_slice(&rows[top..][..V::LEN.min(SHORT)]);
            let square = V::transposed(square);
            for j in 0..V::LEN {
                if j < x.ncols() {
                    square[j].store_partial(&mut x.col_mut(j)[top..]);
                }
            }
        }
    }
}

/// Y ← U⁻¹·D⁻¹·L⁻¹·Y, for n rows.
#[inline(always)]
fn substitute<T: Scalar, V: Lanes<T>>(f: &Factors<'_, T>, n: usize, y: &mut [V; SHORT]) {
    if let Some(l) = &f.lower {
        assert!(l.entries.shape() == (n, n));
        ascending(
            n,
            #[inline(always)]
            |i| {
                for k in 0..i {
                    y[i] = V::splat(l.at(i, k)).neg_mul_add(y[k], y[i]);
                }
                y[i] = over_diagonal(y[i], l, i);
            },
        );
    }
    if let Some(d) = &f.middle {
        assert!(d.diagonal.shape() == (n, n) && d.beside.len() == n);
        let mut is_done = false;
        ascending(
            n,
            #[inline(always)]
            |k| {
                if core::mem::take(&mut is_done) {
                    return;
                }
                if k + 1 < SHORT
                    && let Some(pair) = d.pair(k)
                {
                    ((y[k], y[k + 1]), is_done) = (pair.solve_lanes(y[k], y[k + 1]), true);
                } else {
                    y[k] = y[k] / V::splat(T::from_real(d.single(k)));
                }
            },
        );
    }
    if let Some(u) = &f.upper {
        assert!(u.entries.shape() == (n, n));
        descending(
            n,
            #[inline(always)]
            |k| {
                y[k] = over_diagonal(y[k], u, k);
                for i in 0..k {
                    y[i] = V::splat(u.at(i, k)).neg_mul_add(y[k], y[i]);
                }
            },
        );
    }
}

#[inline(always)]
fn over_diagonal<T: Scalar, V: Lanes<T>>(x: V, t: &Triangular<'_, T>, k: usize) -> V {
    match t.is_unit {
        true => x,
        // The smallest systems are often of whole numbers, and a division keeps those exact.
        false if k < TUNED.plain_solve_order && t.order() <= TUNED.plain_solve_order => {
            x / V::splat(t.at(k, k))
        }
        false => over(x, t.at(k, k)),
    }
}

/// x/d. The reciprocal need not wait for x, but d may be too small to have one.
#[inline(always)]
fn over<T: Scalar, V: Lanes<T>>(mut x: V, mut d: T) -> V {
    if d.largest_part() < T::Real::MIN_POSITIVE {
        let up = T::Real::ONE / T::Real::EPSILON;
        (x, d) = (x.mul_parts(V::splat_parts(up)), d.times(up));
    }
    x * V::splat(T::ONE.divided_by(d))
}

/// The row that `swaps` bring to each place. The rows are digits of one number, since exchanges in memory
/// would wait for each other.
#[inline(always)]
fn order_after(swaps: &[u32]) -> impl Fn(usize) -> usize {
    let mut digits = 0x7654_3210_u32;
    ascending(
        swaps.len(),
        #[inline(always)]
        |k| {
            let (here, there) = (4 * k as u32, 4 * (swaps[k] % 8));
            let difference = (digits >> here ^ digits >> there) & 7;
            digits ^= difference << here ^ difference << there;
        },
    );
    move |place| (digits >> (4 * place) & 7) as usize
}
