//! The reduction to Hessenberg form in one pass over the matrix for each column, where the plain one makes three.
//!
//! With the reflector P = I − τ·u·uᴴ, column j of P·A·P is
//!
//! ```text
//! aⱼ − τ·(uᴴaⱼ)·u − ūⱼ·w,     w = P·(τ·A·u)
//! ```
//!
//! Only w needs all of A. The next reflector is known once the first column is done, so the pass that applies one
//! also adds up the A·u of the next.
//!
//! The benchmark's `general` suite pays for it.

use core_mat::kernels::vector::{add_scaled_in, dot_in, scale_in};
use core_mat::scratch::Scratch;
use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use crate::reduce::padded::{GROUP, Padded, annihilate, for_registers, from_row, registers};

/// A reflector, and its w or the sum that will become that.
struct Step<'a, T: Scalar> {
    tau: T::Real,
    u: &'a mut [T],
    w: &'a mut [T],
}

/// Reduces the columns from `first` on.
pub(super) fn reduce<T: Scalar>(
    a: &mut Padded<'_, T>,
    first: usize,
    taus: &mut [T::Real],
    scratch: Scratch<'_, T>,
) {
    let n = a.matrix().ncols();
    let a = a
        .with_zeros(core_mat::simd::lanes::<T>().max(1))
        .into_block(.., ..n);
    dispatch!(Scalar: kernel(a: MatMut<'a, T>, first: usize, taus: &'a mut [T::Real], scratch: Scratch<'a, T>))
}

#[inline(always)]
fn kernel<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    first: usize,
    taus: &mut [T::Real],
    mut scratch: Scratch<'_, T>,
) {
    let (m, n) = a.shape();
    let [mut due, mut next] = [(); 2].map(|()| Step {
        tau: T::Real::ZERO,
        u: scratch.zeros(m),
        w: scratch.zeros(m),
    });
    for k in first..n - 1 {
        let (pivot, mut rest) = a.block_mut(.., k..).split_first_col();
        pass::<T, V, 1, false>([&mut *pivot], (k, k), &due, &mut next);
        if k < taus.len() {
            for i in registers::<T, V>(0, m) {
                V::load(&pivot[i..])
                    .keep(from_row(k + 2, i))
                    .store(&mut next.u[i..]);
                V::zero().store(&mut next.w[i..]);
            }
            let beta;
            (next.tau, beta) = annihilate::<T, V>(k + 1, pivot, next.u);
            (taus[k], pivot[k + 1]) = (next.tau, beta);
        }
        let mut j = k + 1;
        while j + GROUP <= n {
            let cols = rest.cols_mut(core::array::from_fn(|c| j - k - 1 + c));
            pass::<T, V, GROUP, true>(cols, (k, j), &due, &mut next);
            j += GROUP;
        }
        for j in j..n {
            pass::<T, V, 1, true>([rest.col_mut(j - k - 1)], (k, j), &due, &mut next);
        }
        scale_in::<T, V>(next.w, T::from_real(next.tau));
        let along = dot_in::<T, V>(next.u, next.w);
        add_scaled_in::<T, V>(next.w, along.times(-next.tau), next.u);
        core::mem::swap(&mut due, &mut next);
    }
}

/// Applies the reflector that is `due`, which starts in row k, to the columns from j. If `SUMS`, adds their terms
/// to the sum of the `next`.
#[inline(always)]
fn pass<T: Scalar, V: Lanes<T>, const N: usize, const SUMS: bool>(
    mut cols: [&mut [T]; N],
    (k, j): (usize, usize),
    due: &Step<'_, T>,
    next: &mut Step<'_, T>,
) {
    let m = due.u.len();
    let (u, w, sum) = (&due.u[..m], &due.w[..m], &mut next.w[..m]);
    for col in &mut cols {
        *col = &mut core::mem::take(col)[..m];
    }
    let mut along = [V::zero(); N];
    for_registers::<T, V>(
        k,
        m,
        #[inline(always)]
        |at| {
            let u: V = at.load(u);
            for c in 0..N {
                along[c] = u.conj_mul_add(at.load(cols[c]), along[c]);
            }
        },
    );
    let (mut across, mut weight) = ([V::zero(); N], [V::zero(); N]);
    for c in 0..N {
        along[c] = V::splat(along[c].sum().times(due.tau));
        (across[c], weight[c]) = (V::splat(u[j + c].conj()), V::splat(next.u[j + c]));
    }
    for_registers::<T, V>(
        0,
        m,
        #[inline(always)]
        |at| {
            let (u, w, mut total): (V, V, V) = (at.load(u), at.load(w), at.load(sum));
            for c in 0..N {
                let x = u.neg_mul_add(along[c], w.neg_mul_add(across[c], at.load(cols[c])));
                at.store(cols[c], x);
                total = weight[c].mul_add(x, total);
            }
            if SUMS {
                at.store(sum, total);
            }
        },
    );
}
