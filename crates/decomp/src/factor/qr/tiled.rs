//! Householder QR of a matrix that fits in cache, on one thread.
//!
//! The plain algorithm passes over the later columns twice for each reflector. Here only
//! [four columns](super::fused) are factored at a time. A few later columns C then take the four reflectors together, in two passes
//! whose coefficients w are a tile of registers:
//!
//! ```text
//! wⱼ = vⱼᴴ·C                     a pass of dot products
//! wⱼ ← τⱼ·(wⱼ − Σ vⱼᴴvₗ·wₗ)      over l < j, which are applied before it
//! C ← C − Σ vⱼ·wⱼ                a second pass
//! ```
//!
//! That is the speed of a matrix product, and nothing is packed or transposed for it.
//!
//! The benchmark's `hard-tall` suite pays for it.

use core_mat::simd::{self, Lanes, MAX_LANES, for_chunks};
use core_mat::{MatMut, MatRef, Scalar, dispatch};

use super::fused::{self, PANEL};
use super::{Skip, move_to_r, unblocked};

/// See [`super::factor`]. Writes only the upper triangle of `r`.
pub(super) fn factor<T: Scalar>(
    mut a: MatMut<'_, T>,
    tau: &mut [T::Real],
    mut r: MatMut<'_, T>,
    skip: Skip<T>,
) {
    let (m, lanes) = (a.nrows(), simd::lanes::<T>());
    let (panels, last) = tau.as_chunks_mut::<PANEL>();
    for (k, tau) in (0..).step_by(PANEL).zip(&mut *panels) {
        let (mut v, mut later) = a.block_mut(.., k..).split_cols(PANEL);
        let (mut corner, beside) = r.block_mut(k..k + PANEL, k..).split_cols(PANEL);
        let end = skip.reach(m, k + PANEL);
        let done = fused::factor(
            v.block_mut(..end, ..),
            k,
            tau,
            corner.reborrow(),
            skip.noise,
        );
        let (rest, corner) = (
            v.block_mut(k + done.., done..),
            corner.into_block(done.., done..),
        );
        unblocked::factor_skipping(rest, &mut tau[done..], corner, skip.after(k + done));
        if tau.iter().any(|&tau| tau != T::Real::ZERO) {
            // The vectors are zero above and below, so their ends can be rounded to whole registers.
            let rows = k / lanes * lanes..m.min(end.next_multiple_of(lanes));
            let (v, tau, c) = (
                v.view().rows(rows.clone()),
                &tau[..],
                later.block_mut(rows, ..),
            );
            dispatch!(Scalar: reflect(v: MatRef<'a, T>, tau: &'a [T::Real], c: MatMut<'a, T>));
        }
        move_to_r(later.into_block(k..k + PANEL, ..), beside);
    }
    let k = panels.len() * PANEL;
    unblocked::factor_skipping(
        a.into_block(k.., k..),
        last,
        r.into_block(k.., k..),
        skip.after(k),
    );
}

/// Reflectors, with the products vⱼᴴvₗ of their vectors.
struct Panel<'a, T: Scalar> {
    v: [&'a [T]; PANEL],
    tau: &'a [T::Real],
    products: [[T; PANEL]; PANEL],
}

/// Applies the reflectors to C, the first of them first.
#[inline(always)]
fn reflect<T: Scalar, V: Lanes<T>>(v: MatRef<'_, T>, tau: &[T::Real], mut c: MatMut<'_, T>) {
    let v = [v.col(0), v.col(1), v.col(2), v.col(3)];
    let (sums, mut products) = (
        dots::<T, V, 3>(v, [v[0], v[1], v[2]]),
        [[T::ZERO; PANEL]; PANEL],
    );
    for j in 1..PANEL {
        for l in 0..j {
            products[j][l] = sums[j][l].sum();
        }
    }
    let (panel, mut j) = (Panel { v, tau, products }, 0);
    // A tile leaves registers for a row of C and an entry of V, and has a lane for each of its columns.
    while j < c.ncols() {
        j += match (c.ncols() - j).min(V::LEN) {
            6.. if V::REGISTERS == 32 && V::LEN >= 6 => panel.apply::<V, 6>(&mut c, j),
            3.. if V::LEN >= 3 && (V::REGISTERS == 32 || !T::IS_COMPLEX) => {
                panel.apply::<V, 3>(&mut c, j)
            }
            2.. if V::LEN == 2 || T::IS_COMPLEX => panel.apply::<V, 2>(&mut c, j),
            _ => panel.apply::<V, 1>(&mut c, j),
        };
    }
}

impl<T: Scalar> Panel<'_, T> {
    /// The three steps of the module's comment, for `N` columns from the `first` on. Returns `N`.
    #[inline(always)]
    fn apply<V: Lanes<T>, const N: usize>(&self, c: &mut MatMut<'_, T>, first: usize) -> usize {
        let (m, mut v) = (c.nrows(), self.v);
        let c: [_; N] = c.cols_mut(core::array::from_fn(|k| first + k));
        let mut w = dots::<T, V, N>(v, core::array::from_fn(|k| &*c[k]));
        let (mut rows, mut lanes) = ([V::zero(); PANEL], [T::ZERO; MAX_LANES]);
        for j in 0..PANEL {
            rows[j] = V::sums_of(&w[j]);
            for l in 0..j {
                rows[j] = V::splat(self.products[j][l]).neg_mul_add(rows[l], rows[j]);
            }
            rows[j] = V::splat_parts(self.tau[j]).mul_parts(rows[j]);
            rows[j].store(&mut lanes);
            for k in 0..N {
                w[j][k] = V::splat(lanes[k]);
            }
            v[j] = &v[j][..m];
        }
        for_chunks::<T, V>(
            m,
            #[inline(always)]
            |at| {
                let mut row = [V::zero(); PANEL];
                for j in 0..PANEL {
                    row[j] = at.load(v[j]);
                }
                for k in 0..N {
                    let mut x: V = at.load(c[k]);
                    for j in 0..PANEL {
                        x = w[j][k].neg_mul_add(row[j], x);
                    }
                    at.store(c[k], x);
                }
            },
        );
        N
    }
}

/// The terms of each vⱼᴴcₖ, added up lane by lane.
#[inline(always)]
fn dots<T: Scalar, V: Lanes<T>, const N: usize>(
    mut v: [&[T]; PANEL],
    c: [&[T]; N],
) -> [[V; N]; PANEL] {
    let (m, mut sums) = (c[0].len(), [[V::zero(); N]; PANEL]);
    for j in 0..PANEL {
        v[j] = &v[j][..m];
    }
    for_chunks::<T, V>(
        m,
        #[inline(always)]
        |at| {
            let mut row = [V::zero(); N];
            for k in 0..N {
                row[k] = at.load(c[k]);
            }
            for j in 0..PANEL {
                let v: V = at.load(v[j]);
                for k in 0..N {
                    sums[j][k] = v.conj_mul_add(row[k], sums[j][k]);
                }
            }
        },
    );
    sums
}
