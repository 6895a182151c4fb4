//! Householder QR of four columns, in one pass for each reflector.
//!
//! The plain step reads column x for its length and scales it to v, and then reads each later column c twice. But v is a
//! multiple of x below its first entry, so xᴴx and every xᴴc can be summed before the reflector is known. The pass that
//! applies one reflector takes those sums for the next.
//!
//! The benchmark's `hard-tall` suite pays for it.

use core_mat::simd::{Lanes, for_aligned_chunks};
use core_mat::{MatMut, Real, Scalar, dispatch};

use crate::transform::Mirror;

/// The columns of a panel.
pub(super) const PANEL: usize = 4;

/// Factors a panel whose diagonal starts in row `top`, and returns the number of steps that it took. It stops at a column
/// no longer than `noise`, and at a sum that is near an end of the range.
#[inline]
pub(super) fn factor<T: Scalar>(
    a: MatMut<'_, T>,
    top: usize,
    tau: &mut [T::Real],
    r: MatMut<'_, T>,
    noise: T::Real,
) -> usize {
    dispatch!(Scalar: run(a: MatMut<'a, T>, top: usize, tau: &'a mut [T::Real], r: MatMut<'a, T>, noise: T::Real) -> usize)
}

#[inline(always)]
fn run<T: Scalar, V: Lanes<T>>(
    mut a: MatMut<'_, T>,
    top: usize,
    tau: &mut [T::Real],
    mut r: MatMut<'_, T>,
    noise: T::Real,
) -> usize {
    let mut x = a.cols_mut([0, 1, 2, 3]);
    let mut sums = pass::<T, V, 0>(&mut x, top + 1, T::ONE, [T::ZERO; PANEL]);
    for k in 0..PANEL {
        let (i, squares) = (top + k, sums[k].re());
        let is_in_range = |sum: &T| (T::Real::TINY..=T::Real::MAX).contains(&sum.largest_part());
        let all = x[k][i].abs_squared() + squares;
        if !(sums[k..].iter().all(is_in_range) && (noise * noise..=T::Real::MAX).contains(&all)) {
            return k;
        }
        let h = Mirror::of(x[k][i], squares);
        (tau[k], r[(k, k)], x[k][i]) = (h.tau, h.beta, T::ONE);

        // Each later column loses w·v. Row i is then finished, and the next row has no part in the next sums.
        let mut w = [T::ZERO; PANEL];
        let v = x[k][i + 1] * h.scale;
        x[k][i + 1] = v;
        for c in k + 1..PANEL {
            w[c] = (x[c][i] + h.scale.conj() * sums[c]).times(h.tau);
            r[(k, c)] = core::mem::take(&mut x[c][i]) - w[c];
            x[c][i + 1] -= w[c] * v;
        }
        sums = match k {
            0 => pass::<T, V, 1>(&mut x, i + 2, h.scale, w),
            1 => pass::<T, V, 2>(&mut x, i + 2, h.scale, w),
            2 => pass::<T, V, 3>(&mut x, i + 2, h.scale, w),
            _ => pass::<T, V, 4>(&mut x, i + 2, h.scale, w),
        };
    }
    PANEL
}

/// From row `first` on, scales the column before column `K` to v, and takes w·v from the later ones. Returns the products of
/// column `K` with those.
#[inline(always)]
fn pass<T: Scalar, V: Lanes<T>, const K: usize>(
    x: &mut [&mut [T]; PANEL],
    first: usize,
    scale: T,
    w: [T; PANEL],
) -> [T; PANEL] {
    // Two sums take turns, so that additions overlap.
    let (mut sums, mut others) = ([V::zero(); PANEL], [V::zero(); PANEL]);
    for_aligned_chunks::<T, V>(
        first,
        x[0].len(),
        #[inline(always)]
        |at| {
            let mut row = [V::zero(); PANEL];
            for c in K.saturating_sub(1)..PANEL {
                row[c] = at.load(x[c]);
            }
            if K > 0 {
                let v = row[K - 1] * V::splat(scale);
                at.store(x[K - 1], v);
                for c in K..PANEL {
                    row[c] = V::splat(w[c]).neg_mul_add(v, row[c]);
                    at.store(x[c], row[c]);
                }
            }
            for c in K..PANEL {
                (sums[c], others[c]) = (others[c], row[K % PANEL].conj_mul_add(row[c], sums[c]));
            }
        },
    );
    let mut products = [T::ZERO; PANEL];
    for c in K..PANEL {
        products[c] = (sums[c] + others[c]).sum();
    }
    products
}
