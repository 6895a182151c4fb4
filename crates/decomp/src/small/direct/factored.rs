//! What the factorizations share: their storage, and what follows from solving and from the pivots.

use core_mat::Real;
use core_mat::simd::Mask;

use super::entry::{Entry, all_finite, exchange, for_steps, identity, multiply};
use crate::door::error::Error;

/// The factors of a matrix. Each [`Method`] says what it keeps where.
#[derive(Clone, Copy)]
pub(crate) struct Factored<E: Entry, const N: usize> {
    pub entries: [[E; N]; N],
    /// One over each pivot. They are all finite just when the matrix could be factored.
    pub reciprocals: [E; N],
    /// The power of two by which each row was multiplied first, if the method pivots.
    pub scales: [E; N],
    /// The row that each step exchanged with its own.
    pub exchanges: [E::Row; N],
    /// What lies beside the diagonal of D⁻¹, in L·D·Lᵀ.
    pub beside: [E; N],
}

/// Which system is solved.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Plain,
    Transposed,
}

/// A way to factor a matrix.
pub(crate) trait Method: Copy + Sync {
    const SYMMETRIC: bool;
    /// Whether it scales and exchanges rows.
    const PIVOTS: bool;

    /// Factors `f.entries` in place, and returns the matrices for which that worked.
    fn factor<E: Entry, const N: usize>(f: &mut Factored<E, N>) -> Mask;

    /// B ← A⁻¹·B, or A⁻ᵀ·B.
    fn solve<E: Entry, const N: usize, const K: usize>(
        f: &Factored<E, N>,
        side: Side,
        b: &mut [[E; K]; N],
    );

    /// Step k's two factors of the determinant.
    fn determinant_factors<E: Entry, const N: usize>(f: &Factored<E, N>, k: usize) -> [E; 2];

    /// Entry (i, j) of the product of the factors: A after its scaling and its exchanges.
    fn product<T: Real, const N: usize>(f: &Factored<T, N>, i: usize, j: usize) -> T;

    /// The error for a finite matrix whose pivot k failed.
    fn failure(k: usize) -> Error {
        Error::Singular { col: k }
    }
}

impl<E: Entry, const N: usize> Factored<E, N> {
    /// A matrix that is ready to be factored.
    #[inline(always)]
    pub fn new(entries: [[E; N]; N]) -> Self {
        let zeros = [E::constant(0.0); N];
        Self {
            entries,
            reciprocals: zeros,
            scales: zeros,
            exchanges: [E::row(0); N],
            beside: zeros,
        }
    }

    /// Multiplies each row of `b` by its scale.
    #[inline(always)]
    pub(super) fn scale<const K: usize>(&self, b: &mut [[E; K]; N]) {
        for i in 0..N {
            multiply(&mut b[i], self.scales[i]);
        }
    }

    /// B ← P·B.
    #[inline(always)]
    pub fn permute<const K: usize>(&self, b: &mut [[E; K]; N]) {
        for_steps::<N, K>(
            #[inline(always)]
            |k| exchange(b, k, self.exchanges[k]),
        );
    }

    /// B ← Pᵀ·B.
    #[inline(always)]
    pub(super) fn unpermute<const K: usize>(&self, b: &mut [[E; K]; N]) {
        for k in (0..N).rev() {
            exchange(b, k, self.exchanges[k]);
        }
    }

    /// B ← A⁻¹·B, or A⁻ᵀ·B. Returns where the result is finite.
    #[inline(always)]
    pub fn solve<M: Method, const K: usize>(&self, side: Side, b: &mut [[E; K]; N]) -> Mask {
        M::solve(self, side, b);
        all_finite(b)
    }

    /// A⁻¹, and where it is finite. That of a symmetric matrix is symmetric to the bit.
    #[inline(always)]
    pub fn inverse<M: Method>(&self) -> ([[E; N]; N], Mask) {
        let mut x = identity();
        M::solve(self, Side::Plain, &mut x);
        for i in 0..if M::SYMMETRIC { N } else { 0 } {
            for j in 0..i {
                x[j][i] = x[i][j];
            }
        }
        (x, all_finite(&x))
    }

    /// The plain product of the pivots, and where it stayed in range all the way.
    #[inline(always)]
    pub fn determinant<M: Method>(&self) -> (E, Mask) {
        let (mut product, mut normal) = (E::constant(1.0), Mask::MAX);
        for k in 0..N {
            for factor in M::determinant_factors(self, k) {
                product = product * factor;
                normal &= E::of(Real::MIN_POSITIVE).less(product.magnitude());
            }
        }
        (product, normal & product.finite())
    }
}

/// Replaces each pair of mirror images by their mean, above the diagonal. Returns the matrices in
/// which they are all close, given the `largest` magnitude.
#[inline(always)]
pub(super) fn average_triangles<E: Entry, const N: usize>(a: &mut [[E; N]; N], largest: E) -> Mask {
    let mut widest = E::constant(0.0);
    for_steps::<N, 1>(
        #[inline(always)]
        |i| {
            for j in i + 1..N {
                let gap = a[i][j] - a[j][i];
                a[i][j] = a[i][j].minus(gap, E::constant(0.5));
                widest = widest.larger(gap.magnitude());
            }
        },
    );
    !(allowed_gap::<E>(N) * largest.unit()).less(widest)
}

/// How far apart mirror images may be, in the matrix's unit.
#[inline(always)]
pub(super) fn allowed_gap<E: Entry>(n: usize) -> E {
    E::constant(2.0) * E::of(crate::door::input::asymmetry_tolerance(n))
}
