//! Moving eigenvalues along the diagonal of a Schur form, by exchanging neighbouring blocks.
//!
//! ```text
//! [A C]·[−X] = [−X]·B,     if A·X − X·B = C
//! [0 B] [ I]   [ I]
//! ```
//!
//! So those columns span the invariant subspace of B, and the reflectors of their QR factorization bring B to the
//! top. This is Bai and Demmel's direct method. It can fail if a block is 2×2 and the two have nearly the same
//! eigenvalues, so each exchange is tried on a copy first.

use core_mat::simd::Lanes;
use core_mat::{MatRef, Real, Scalar, dispatch};

use super::size;
use super::two_by_two::{order_before, order_from, value_in};
use crate::door::error::{Error, Result};
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::short::Short;

/// Two neighbouring blocks and the one that couples them, by rows.
type Corner<T> = [[T; 4]; 4];

impl<T: Scalar> Hessenberg<'_, T> {
    /// Moves the `wanted` eigenvalues of a Schur form to its top, and returns how many they are. A pair moves if
    /// either of the two is wanted. After an error it is still a Schur form.
    #[doc(alias = "dtrsen")]
    pub(crate) fn bring_forward(
        &mut self,
        wanted: &mut dyn FnMut(T::Real, T::Real) -> bool,
    ) -> Result<usize> {
        let (n, mut placed, mut k) = (self.h.ncols(), Ok(0), 0);
        while let Ok(top) = placed
            && k < n
        {
            let (order, (re, im)) = (order_from(self.h.view(), k), value_in(self.h.view(), k));
            if wanted(re, im) || order == 2 && wanted(re, -im) {
                placed = self.move_up(k, order, top).map(|()| top + order);
            }
            k += order;
        }
        // Each block has split off already, so this only standardizes them.
        self.iterate(0..n).and(placed)
    }

    fn move_up(&mut self, mut k: usize, order: usize, top: usize) -> Result {
        while k > top {
            let above = order_before(self.h.view(), k);
            k -= above;
            if !self.exchange(k, above, order) {
                return Err(Error::Inaccurate);
            }
        }
        Ok(())
    }

    /// Exchanges the block of order `upper` that starts in row `k` with the next, of order `lower`, unless that
    /// would be inaccurate. They need not be in standard form, and do not end in it.
    #[doc(alias = "dlaexc")]
    pub(super) fn exchange(&mut self, k: usize, upper: usize, lower: usize) -> bool {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(
            mut h: Hessenberg<'_, T>,
            k: usize,
            orders: (usize, usize),
        ) -> bool {
            match orders {
                (2, 2) if !T::IS_COMPLEX => h.exchange_in::<V, 3, 2>(k),
                (2, 1) if !T::IS_COMPLEX => h.exchange_in::<V, 3, 1>(k),
                (1, 2) if !T::IS_COMPLEX => h.exchange_in::<V, 2, 2>(k),
                _ => h.exchange_in::<V, 2, 1>(k),
            }
        }
        let (h, orders) = (self.reborrow(), (upper, lower));
        dispatch!(Scalar: kernel(h: Hessenberg<'a, T>, k: usize, orders: (usize, usize)) -> bool)
    }

    /// The same for blocks of orders N − 1 and Q, which takes Q reflectors of N entries.
    #[inline(always)]
    fn exchange_in<V: Lanes<T>, const N: usize, const Q: usize>(&mut self, k: usize) -> bool {
        let both = k..k + N - 1 + Q;
        let (reach, mut block) = (
            self.reach(&both),
            self.h.block_mut(both.clone(), both.clone()),
        );
        let Some((corner, reflectors)) = exchanged::<T, N, Q>(block.view()) else {
            return false;
        };
        for j in 0..N - 1 + Q {
            (0..N - 1 + Q).for_each(|i| block[(i, j)] = corner[i][j]);
        }
        for (q, p) in reflectors.into_iter().enumerate() {
            self.reflect_around::<V, N>((p, k + q), both.clone(), reach);
        }
        true
    }
}

/// The blocks of orders N − 1 and Q in each other's place, and the reflectors that put them there.
#[inline(never)]
fn exchanged<T: Scalar, const N: usize, const Q: usize>(
    blocks: MatRef<'_, T>,
) -> Option<(Corner<T>, [Short<T, N>; Q])> {
    let (upper, n, zero) = (N - 1, N - 1 + Q, T::Real::ZERO);
    let (mut t, mut largest) = ([[T::ZERO; 4]; 4], zero);
    for j in 0..n {
        for i in 0..n {
            t[i][j] = blocks[(i, j)];
            largest = Real::max(largest, size(t[i][j]));
        }
    }
    let (first, last) = (t[0][0], t[n - 1][n - 1]);
    let mut basis = [[T::ZERO; 4]; Q];
    if n == 2 {
        basis[0][..2].copy_from_slice(&[t[0][1], last - first]);
    } else {
        let x = sylvester::<T, N, Q>(&t, T::Real::ONE / largest.binade());
        for q in 0..Q {
            (0..upper).for_each(|i| basis[q][i] = -x[q * upper + i]);
            basis[q][upper + q] = T::ONE;
        }
    }
    let part = |x: &[T; 4], q: usize| core::array::from_fn::<T, N, _>(|i| x[q + i]);
    let reflectors = core::array::from_fn(|q| {
        let p = Short::annihilate(part(&basis[q], q)).0;
        for later in &mut basis[q + 1..] {
            let x = p.of_column(part(later, q));
            later[q..q + N].copy_from_slice(&x);
        }
        for row in &mut t[..n] {
            let x = p.of_row(part(row, q));
            row[q..q + N].copy_from_slice(&x);
        }
        for j in 0..n {
            let x = p.of_column(core::array::from_fn(|i| t[q + i][j]));
            (0..N).for_each(|i| t[q + i][j] = x[i]);
        }
        p
    });
    let mut dropped = zero;
    for row in &mut t[Q..n] {
        for x in &mut row[..Q] {
            dropped = Real::max(dropped, size(core::mem::take(x)));
        }
    }
    // An eigenvalue that stands alone keeps its bits.
    if Q == 1 {
        t[0][0] = last;
    }
    if upper == 1 {
        t[n - 1][n - 1] = first;
    }
    let limit = T::Real::from_usize(10) * T::Real::EPSILON * largest + T::Real::TINY;
    (n == 2 || dropped <= limit).then_some((t, reflectors))
}

/// The X of A·X − X·B = C, column by column, by elimination with complete pivoting. `scale` brings the largest
/// entry near 1. A pivot is then raised to at least ε, so X is finite even if A and B share an eigenvalue.
#[inline(always)]
fn sylvester<T: Scalar, const N: usize, const Q: usize>(t: &Corner<T>, scale: T::Real) -> [T; 4] {
    let (p, n) = (N - 1, (N - 1) * Q);
    // The right-hand side is the last column.
    let mut m = [[T::ZERO; 5]; 4];
    for j in 0..Q {
        for i in 0..p {
            let row = &mut m[j * p + i];
            (0..p).for_each(|l| row[j * p + l] = t[i][l].times(scale));
            (0..Q).for_each(|l| row[l * p + i] -= t[p + l][p + j].times(scale));
            row[4] = t[i][p + j].times(scale);
        }
    }
    let mut unknowns = [0, 1, 2, 3];
    for k in 0..n {
        let (mut largest, mut place) = (T::Real::ZERO, (k, k));
        for i in k..n {
            for j in k..n {
                if size(m[i][j]) > largest {
                    (largest, place) = (size(m[i][j]), (i, j));
                }
            }
        }
        m.swap(k, place.0);
        m[..n].iter_mut().for_each(|row| row.swap(k, place.1));
        unknowns.swap(k, place.1);
        if largest < T::Real::EPSILON {
            m[k][k] = T::from_real(T::Real::EPSILON);
        }
        m[k][k] = T::ONE.divided_by(m[k][k]);
        for i in k + 1..n {
            let (factor, pivot_row) = (m[i][k] * m[k][k], m[k]);
            (k + 1..5).for_each(|j| m[i][j] -= factor * pivot_row[j]);
        }
    }
    let mut x = [T::ZERO; 4];
    for k in (0..n).rev() {
        let rest = (k + 1..n).fold(m[k][4], |rest, j| rest - m[k][j] * m[j][4]);
        m[k][4] = rest * m[k][k];
        x[unknowns[k]] = m[k][4];
    }
    x
}
