//! Householder QR with pivoting on both sides: Πᵣ·A·Π꜀ = Q·R.
//!
//! Each step brings forward the longest remaining column (Businger and Golub), so R's diagonal
//! descends and dominates its rows. It then brings up the largest entry of that column (Powell
//! and Reid), which keeps the error in each *row* small beside that row, however the rows are
//! scaled. Lengths are recomputed while each column is in cache; updating them would cancel.

use core_mat::kernels::vector::{largest_in, norm_in};
use core_mat::scratch::{Scratch, vector_len};
use core_mat::simd::Lanes;
use core_mat::threads::{self, Direction};
use core_mat::{MatMut, Real, Scalar, dispatch, kernels};

use crate::factor::pass;
use crate::transform::{Reflector, Reflectors};

/// Everything but R. Step k exchanged row k with `row_swaps[k]`, and likewise for columns.
pub(crate) struct Pivoted<'a, T: Scalar> {
    q: Reflectors<'a, T>,
    row_swaps: &'a [u32],
    pub col_swaps: &'a [u32],
}

/// The scratch that [`factor`] takes.
pub(crate) const fn scratch_len(cols: usize) -> usize {
    vector_len(cols).saturating_mul(3)
}

/// Factors `a`, and writes R to `r`. Both `tau` and `r` have min(m, n) rows, and `step` does
/// what [`step`] does.
pub(crate) fn factor<'a, 's: 'a, T: Scalar>(
    mut a: MatMut<'a, T>,
    tau: &'a mut [T::Real],
    mut r: MatMut<'_, T>,
    scratch: &mut Scratch<'s, T>,
    mut step: impl FnMut(Pivot, MatMut<'_, T>, &mut [T::Real]) -> (T::Real, T),
) -> Pivoted<'a, T> {
    let (n, steps) = (a.ncols(), tau.len());
    let (row_swaps, col_swaps, lengths) = (
        scratch.indices(steps),
        scratch.indices(steps),
        scratch.reals(n),
    );
    (0..n).for_each(|j| lengths[j] = kernels::norm(a.col(j)));
    r.fill(T::ZERO);
    for k in 0..steps {
        let j = k + position_of_largest(&lengths[k..]);
        a.swap_cols(k, j);
        lengths.swap(k, j);
        let i = k + position_of_largest(&a.col(k)[k..]);
        (row_swaps[k], col_swaps[k]) = (i as u32, j as u32);
        (tau[k], r[(k, k)]) = step(
            Pivot { k, i, j },
            a.block_mut(.., k..),
            &mut lengths[k + 1..],
        );
    }
    for j in 0..n {
        let above = j.min(steps);
        r.col_mut(j)[..above].copy_from_slice(&a.col(j)[..above]);
        // The later row exchanges reach the earlier vectors only now.
        (j + 1..steps).for_each(|k| a.col_mut(j).swap(k, row_swaps[k] as usize));
    }
    Pivoted {
        q: Reflectors::of_qr(a.into_view(), tau),
        row_swaps,
        col_swaps,
    }
}

/// The pivot of step k was found in row i of column j, and that column is now column k.
#[derive(Clone, Copy)]
pub(crate) struct Pivot {
    pub k: usize,
    pub i: usize,
    pub j: usize,
}

/// Exchanges the pivot's row with row k of `a`, the columns from k on, and clears the first of
/// them. Returns τ and β, and leaves in `lengths` what remains of the others.
pub(crate) fn step<T: Scalar>(
    Pivot { k, i, .. }: Pivot,
    a: MatMut<'_, T>,
    lengths: &mut [T::Real],
) -> (T::Real, T) {
    let (m, n) = a.shape();
    let (pivot, trailing) = a.split_first_col();
    pivot.swap(k, i);
    let (Reflector { tau, .. }, beta) = Reflector::annihilate(&mut pivot[k..]);
    let h = Reflector {
        tau,
        v: pivot,
        start: k,
    };

    let width = n.div_ceil(8).max(16).next_multiple_of(4);
    let in_cache = pass::parts((m - k) * n, n) == 1;
    let direction = Direction::alternating(if in_cache { 0 } else { k });
    let strips = trailing.col_strips(width).zip(lengths.chunks_mut(width));
    threads::for_each_pinned(
        direction,
        threads::work([m - k, n, threads::PASS / 2]),
        strips,
        |((_, a), lengths)| dispatch!(Scalar: update(h: Reflector<'a, T>, i: usize, a: MatMut<'a, T>, lengths: &'a mut [T::Real])),
    );
    (tau, beta)
}

/// Exchanges row `i` with the reflector's first, reflects, and measures what is left below.
#[inline(always)]
fn update<T: Scalar, V: Lanes<T>>(
    h: Reflector<'_, T>,
    i: usize,
    mut a: MatMut<'_, T>,
    lengths: &mut [T::Real],
) {
    a.swap_rows(h.start, i);
    for (first, mut four) in a.col_strips(4) {
        h.apply_left_in::<V>(four.reborrow());
        for j in 0..four.ncols() {
            lengths[first + j] = norm_in::<T, V>(&four.col(j)[h.start + 1..]);
        }
    }
}

/// Where the first of the largest magnitudes is. A complex number counts by its larger part.
pub(crate) fn position_of_largest<T: Scalar>(x: &[T]) -> usize {
    fn of_parts<T: Real>(x: &[T]) -> usize {
        let largest = dispatch!(largest_in(x: &'a [T]) -> T);
        x.iter().position(|x| x.abs() == largest).unwrap_or(0)
    }
    of_parts(T::parts(x)) / T::PARTS
}

impl<T: Scalar> Pivoted<'_, T> {
    /// C ← Πᵣᵀ·Q·C.
    pub fn apply_q(&self, mut c: MatMut<'_, T>) {
        self.q.apply(c.reborrow(), &mut []);
        undo_swaps(c, self.row_swaps);
    }

    /// C ← Π꜀·C.
    pub fn apply_column_order(&self, c: MatMut<'_, T>) {
        undo_swaps(c, self.col_swaps);
    }
}

fn undo_swaps<T: Scalar>(c: MatMut<'_, T>, swaps: &[u32]) {
    let work = threads::work([swaps.len(), c.ncols(), 4 * threads::PASS]);
    threads::for_each(work, c.col_strips(32), |(_, mut c)| {
        for j in 0..c.ncols() {
            let col = c.col_mut(j);
            swaps
                .iter()
                .enumerate()
                .rev()
                .for_each(|(k, &i)| col.swap(k, i as usize));
        }
    });
}
