//! The residual r = b − A·x and the gradient Aᴴ·r − λ·x, in twice the working precision.
//!
//! A matrix in that precision has its high parts in its left half, and its low parts in its right.

use core_mat::kernels::vector::largest_in;
use core_mat::simd::{Chunk, HAS_SIMD, Lanes, MAX_LANES, for_chunks};
use core_mat::{MatMut, MatRef, Real, Scalar, dispatch};

use super::system::System;
use crate::factor::doubled::Doubled;

/// A block of rows of the scaled A, with what goes with it.
pub(super) struct Block<'a, T> {
    pub top: usize,
    pub a: MatRef<'a, T>,
    pub residual: MatMut<'a, T>,
    /// As long as a column of `a`.
    pub spare: &'a mut [T],
    /// The sum that the block adds to.
    pub gradient: MatMut<'a, T>,
}

/// How the terms of a long sum are added.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Summation {
    /// With errors of ε² times the partial sums.
    Exact,
    /// With errors of ε² times a bound on the sum of the magnitudes, in under half the operations.
    /// A well-conditioned problem cannot tell the difference.
    #[cfg(feature = "alloc")]
    Offset,
}

/// The sums that are in registers at once.
const TILE: usize = if HAS_SIMD { 4 } else { 1 };

impl<T: Scalar> Block<'_, T> {
    /// Turns the block's rows of b into those of r, and adds Aᴴ·r to its gradient.
    pub fn add_gradient(self, x: MatRef<'_, T>, summation: Summation) {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(
            block: Block<'_, T>,
            x: MatRef<'_, T>,
            summation: Summation,
        ) {
            match summation {
                #[cfg(feature = "alloc")]
                Summation::Offset if V::FUSED => each_side::<T, V, true>(block, x),
                _ => each_side::<T, V, false>(block, x),
            }
        }
        let block = self;
        dispatch!(Scalar: kernel(block: Block<'a, T>, x: MatRef<'a, T>, summation: Summation))
    }
}

#[inline(always)]
fn each_side<T: Scalar, V: Lanes<T>, const OFFSET: bool>(
    mut block: Block<'_, T>,
    x: MatRef<'_, T>,
) {
    let (a, q) = (block.a, block.residual.ncols());
    let (height, n) = a.shape();
    for k in 0..q {
        let (high, low) = (
            &mut block.residual.col_mut(k)[..height],
            &mut block.spare[..height],
        );
        let x = [x.col(k), x.col(q + k)];
        let sum = Sum::<T, V, OFFSET>::for_products_with(x[0], n);
        let tiled = height / (TILE * V::LEN) * (TILE * V::LEN);
        for top in (0..tiled).step_by(TILE * V::LEN) {
            let chunks = core::array::from_fn(|h| Chunk::whole::<T, V>(h * V::LEN));
            let rows = top..top + TILE * V::LEN;
            sum.residuals::<TILE>(chunks, a.rows(rows), x, &mut high[top..], &mut low[top..]);
        }
        for top in (tiled..height).step_by(V::LEN) {
            sum.residuals([Chunk::partial::<T, V>(top, height)], a, x, high, low);
        }

        let sum = Sum::<T, V, OFFSET>::for_products_with(high, height.div_ceil(V::LEN));
        let (g_high, g_low) = block.gradient.two_cols_mut(k, q + k);
        let (mut dots, group) = (
            [sum.value; if HAS_SIMD { MAX_LANES } else { 1 }],
            TILE.max(V::LEN),
        );
        for first in (0..n).step_by(group) {
            for (j, dots) in (first..n.min(first + group))
                .step_by(TILE)
                .zip(dots.as_chunks_mut().0)
            {
                *dots = sum.dots(a.cols(j..), high, low);
            }
            for j in (first..n.min(first + group)).step_by(V::LEN) {
                let at = Chunk::partial::<T, V>(j, n);
                let total = Doubled::totals(&mut dots[j - first..]);
                total
                    .plus(Doubled::load(at, g_high, g_low))
                    .store(at, g_high, g_low);
            }
        }
    }
}

/// A sum in each lane, of products with entries of A.
#[derive(Clone, Copy)]
struct Sum<T, V, const OFFSET: bool> {
    value: Doubled<T, V>,
    offset: V,
}

impl<T: Scalar, V: Lanes<T>, const OFFSET: bool> Sum<T, V, OFFSET> {
    /// An empty sum for `count` products with some of the `factors`. The entries of A are under 2.
    #[inline(always)]
    fn for_products_with(factors: &[T], count: usize) -> Self {
        let offset = V::splat_parts(match OFFSET {
            true => T::Real::from_usize(6 * T::PARTS * count) * largest_in::<T, V>(factors),
            false => T::Real::ZERO,
        });
        let value = Doubled::new(offset, V::zero());
        Self { value, offset }
    }

    #[inline(always)]
    fn add(&mut self, a: V, b: Doubled<T, V>) {
        self.value = match OFFSET {
            true => self.value.plus_smaller_product(a, b),
            false => self.value.plus_product(a, b),
        };
    }

    #[inline(always)]
    fn finish(self) -> Doubled<T, V> {
        Doubled::sum_of(self.value.high - self.offset, self.value.low)
    }

    /// Turns the `chunks` of b, in `high`, into those of b − A·x.
    #[inline(always)]
    fn residuals<const H: usize>(
        self,
        chunks: [Chunk; H],
        a: MatRef<'_, T>,
        [x_high, x_low]: [&[T]; 2],
        high: &mut [T],
        low: &mut [T],
    ) {
        let mut sums = [self; H];
        for (j, (&x_high, &x_low)) in x_high.iter().zip(x_low).enumerate() {
            let (col, x) = (a.col(j), Doubled::splat([x_high, x_low]));
            for h in 0..H {
                sums[h].add(chunks[h].load(col), x);
            }
        }
        for h in 0..H {
            let (fit, b) = (sums[h].finish(), chunks[h].load(high));
            let rough = Doubled::<T, V>::sum_of(b, V::zero() - fit.high);
            Doubled::<T, V>::sum_of(rough.high, rough.low - fit.low).store(chunks[h], high, low);
        }
    }

    /// The inner products of the first columns of `a` with r. Past the end, the last is repeated.
    #[inline(always)]
    fn dots(self, a: MatRef<'_, T>, high: &[T], low: &[T]) -> [Doubled<T, V>; TILE] {
        let (mut cols, mut sums) = ([high; TILE], [self; TILE]);
        for c in 0..TILE {
            cols[c] = &a.col(c.min(a.ncols() - 1))[..high.len()];
        }
        for_chunks::<T, V>(
            high.len(),
            #[inline(always)]
            |at| {
                let r = Doubled::load(at, high, low).conj();
                for c in 0..TILE {
                    sums[c].add(at.load(cols[c]), r);
                }
            },
        );
        let mut dots = [self.value; TILE];
        for c in 0..TILE {
            dots[c] = sums[c].finish().conj();
        }
        dots
    }
}

/// Adds `high` + `low` to `sum`.
pub(super) fn add_doubled<T: Scalar>(
    sum: MatMut<'_, T>,
    high: MatRef<'_, T>,
    low: Option<MatRef<'_, T>>,
) {
    #[inline(always)]
    fn kernel<T: Scalar, V: Lanes<T>>(
        mut sum: MatMut<'_, T>,
        high: MatRef<'_, T>,
        low: Option<MatRef<'_, T>>,
    ) {
        for j in 0..high.ncols() {
            let (sum_high, sum_low) = sum.two_cols_mut(j, high.ncols() + j);
            for_chunks::<T, V>(
                high.nrows(),
                #[inline(always)]
                |at| {
                    let mut term = Doubled::new(at.load(high.col(j)), V::zero());
                    if let Some(low) = low {
                        term.low = at.load(low.col(j));
                    }
                    let sum = Doubled::load(at, sum_high, sum_low).plus(term);
                    sum.store(at, sum_high, sum_low);
                },
            );
        }
    }
    dispatch!(Scalar: kernel(sum: MatMut<'a, T>, high: MatRef<'a, T>, low: Option<MatRef<'a, T>>))
}

/// Subtracts λ·x from the gradient.
pub(super) fn add_ridge<T: Scalar>(
    gradient: MatMut<'_, T>,
    x: MatRef<'_, T>,
    system: &System<'_, T>,
) {
    #[inline(always)]
    fn kernel<T: Scalar, V: Lanes<T>>(
        mut gradient: MatMut<'_, T>,
        x: MatRef<'_, T>,
        system: &System<'_, T>,
    ) {
        let q = x.ncols() / 2;
        for k in 0..q {
            let (high, low) = gradient.two_cols_mut(k, q + k);
            for j in 0..x.nrows() {
                let (penalty, x) = (
                    [T::from_real(-system.penalty(j)), T::ZERO],
                    [x[(j, k)], x[(j, q + k)]],
                );
                let term = Doubled::<T, V>::splat(penalty).times(Doubled::splat(x));
                [high[j], low[j]] = term.plus(Doubled::splat([high[j], low[j]])).first();
            }
        }
    }
    dispatch!(Scalar: kernel(gradient: MatMut<'a, T>, x: MatRef<'a, T>, system: &'a System<'a, T>))
}
