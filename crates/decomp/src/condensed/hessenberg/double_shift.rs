//! Francis's double-shift step: two steps of QR iteration at once, without forming either.
//!
//! With shifts σ₁ and σ₂, they would factor (H − σ₁)·(H − σ₂) = Q·R, and replace H by Qᴴ·H·Q. That is
//! Hessenberg again, and so all of Q follows from its first column. The first reflector gives Q that
//! column, and leaves a bulge (+). The others chase the bulge off the end.
//!
//! ```text
//! × × × × ×      × × × × ×      × × × × ×      × × × × ×
//! × × × × ×      × × × × ×      × × × × ×      × × × × ×
//! + × × × ×  →   · × × × ×  →   · × × × ×  →   · × × × ×
//! + + × × ×      · + × × ×      · · × × ×      · · × × ×
//! · · · × ×      · + + × ×      · · + × ×      · · · × ×
//! ```
//!
//! If H is real and the shifts are a conjugate pair, all of this is real. Convergence is usually quadratic,
//! and takes about two steps for each eigenvalue. A step costs 10n² flops, and as many again for Z.

use core::ops::Range;

use core_mat::simd::Lanes;
use core_mat::{MatRef, Real, Scalar, dispatch};

use super::two_by_two::Block;
use super::{PATIENCE, Reach, size};
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::short::Short;

/// The shifts of a double step. They are the eigenvalues of this matrix, so a conjugate pair takes only real
/// numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shifts<T>(pub [[T; 2]; 2]);

impl<T: Scalar> Shifts<T> {
    /// The eigenvalues of the 2×2 block before row `end`. A pair such as ±1 would favour neither, so the
    /// nearer to the last entry is taken twice if they are real, or if several `sweeps` have been in vain.
    #[inline(always)]
    pub(super) fn of_corner(h: MatRef<'_, T>, end: usize, sweeps: usize) -> Self {
        let block = Block::at(h, end - 2);
        match (!T::IS_COMPLEX || sweeps >= PATIENCE / 2).then(|| block.roots()) {
            Some(Ok(roots)) => Self([[roots.second, T::ZERO], [T::ZERO, roots.second]]),
            _ => Self(block.0),
        }
    }

    /// Shifts near diagonal entry `k` that share no symmetry with H. Those of the corner make no progress if
    /// all eigenvalues are equally far from them, as those of a cyclic permutation are. Each `attempt` goes in
    /// another direction.
    #[cold]
    pub(super) fn exceptional(h: MatRef<'_, T>, k: usize, attempt: usize) -> Self {
        let radius = size(h[(k, k - 1)]) + size(h[(k - 1, k - 2)]);
        let along = T::Real::from_usize(attempt * 7 % 11) / T::Real::from_usize(6);
        let centre = h[(k, k)] + T::from_real(radius * (along - T::Real::from_f64(0.7)));
        let across = T::from_real(radius * T::Real::from_f64(0.6));
        Self([[centre, across], [-across, centre]])
    }

    /// A multiple of the first column of (H − σ₁)·(H − σ₂), for the block that starts in row `k`.
    #[inline(always)]
    fn first_column(self, h: MatRef<'_, T>, k: usize) -> [T; 3] {
        let ([[a, b], [c, d]], [[h00, h01], [h10, h11]]) = (self.0, Block::at(h, k).0);
        let (from_a, from_d) = (h00 - a, h00 - d);
        // One factor of each product is scaled, so that a block of tiny entries does not underflow.
        let scale = T::Real::ONE / (size(from_d) + size(c) + size(h10)).binade();
        let h10 = h10.times(scale);
        [
            from_a * from_d.times(scale) - b * c.times(scale) + h01 * h10,
            (from_a + (h11 - d)) * h10,
            h[(k + 2, k + 1)] * h10,
        ]
    }
}

impl<T: Scalar> Hessenberg<'_, T> {
    /// Makes and applies the reflectors of a step on the `active` block that start in these `rows`. All but its
    /// last row make the whole step. `record` gets each reflector and its row.
    #[inline(always)]
    pub(super) fn chase<V: Lanes<T>>(
        &mut self,
        active: &Range<usize>,
        shifts: Shifts<T>,
        rows: Range<usize>,
        reach: Reach,
        mut record: impl FnMut(usize, Short<T, 3>),
    ) {
        let mut bulge = [T::ZERO; 3];
        if rows.start == active.start {
            bulge = shifts.first_column(self.h.view(), rows.start);
        } else {
            for i in 0..3.min(active.end - rows.start) {
                bulge[i] = self.h[(rows.start + i, rows.start - 1)];
            }
        }
        for k in rows.start..rows.end.min(active.end - 2) {
            let p;
            (p, bulge) = self.push::<V, 3>(bulge, k, active, reach);
            record(k, p);
        }
        if rows.end == active.end - 1 {
            let k = active.end - 2;
            let (Short { v, w }, _) = self.push::<V, 2>([bulge[0], bulge[1]], k, active, reach);
            let (v, w) = ([v[0], v[1], T::ZERO], [w[0], w[1], T::ZERO]);
            record(k, Short { v, w });
        }
    }

    /// H ← P·H·P, for the reflector P that clears the `bulge` in column k − 1. Returns P, and the new bulge in
    /// column k.
    #[inline(always)]
    fn push<V: Lanes<T>, const N: usize>(
        &mut self,
        bulge: [T; N],
        k: usize,
        active: &Range<usize>,
        reach: Reach,
    ) -> (Short<T, N>, [T; 3]) {
        let (p, beta) = Short::annihilate(bulge);
        if k > active.start {
            let cleared = &mut self.h.col_mut(k - 1)[k..][..N];
            cleared.fill(T::ZERO);
            cleared[0] = beta;
        }
        // The block on the diagonal changes from both sides. The left must come first: the other order loses
        // three digits of the small eigenvalues of a graded companion matrix.
        let mut block = self.h.block_mut(k.., k..).into_block(..N, ..N);
        let mut cols = [[T::ZERO; N]; N];
        for j in 0..N {
            cols[j].copy_from_slice(block.col(j));
            cols[j] = p.of_column(cols[j]);
        }
        let mut next = [T::ZERO; 3];
        for i in 0..N {
            let row = p.of_row(core::array::from_fn(|j| cols[j][i]));
            (0..N).for_each(|j| block[(i, j)] = row[j]);
            if i > 0 {
                next[i - 1] = row[0];
            }
        }
        // The row below it has one entry, which spreads to the left.
        if k + N < active.end {
            let mut row = self.h.block_mut(k + N.., k..).into_block(..1, ..N);
            let along = row[(0, N - 1)] * p.w[N - 1];
            next[2] = -along;
            row[(0, 0)] = -along;
            for j in 1..N {
                row[(0, j)] -= along * p.v[j].conj();
            }
        }
        self.reflect_around::<V, N>((p, k), k..k + N, reach);
        (p, next)
    }
}

// The way in for users: the code above, a reflector at a time.
impl<T: Scalar> Hessenberg<'_, T> {
    /// The shifts that the solver takes for a step on the block in these `rows`.
    ///
    /// # Panics
    /// Unless there are at least two rows, all within H.
    pub fn shifts(&self, rows: Range<usize>) -> Shifts<T> {
        assert!(rows.len() >= 2, "a double shift takes at least two rows");
        Shifts::of_corner(self.h.view(), rows.end, 0)
    }

    /// One double-shift step on the diagonal block in these `rows`, which must have split from the rest: the
    /// subdiagonal entries next to it are taken as zero. All of H is transformed, and Z with it.
    ///
    /// After each reflector, `watch` gets the first row that it changed, and H.
    ///
    /// # Panics
    /// Unless there are at least three rows, all within H.
    pub fn step(
        &mut self,
        rows: Range<usize>,
        shifts: Shifts<T>,
        mut watch: impl FnMut(usize, MatRef<'_, T>),
    ) {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(
            mut h: Hessenberg<'_, T>,
            rows: &Range<usize>,
            shifts: Shifts<T>,
            k: usize,
        ) {
            let (top, right) = (0, h.h.ncols());
            h.chase::<V>(rows, shifts, k..k + 1, Reach { top, right }, |_, _| {});
        }
        assert!(rows.len() >= 3, "a double step takes at least three rows");
        for k in rows.start..rows.end - 1 {
            let (h, rows) = (self.reborrow(), &rows);
            dispatch!(Scalar: kernel(h: Hessenberg<'a, T>, rows: &'a Range<usize>, shifts: Shifts<T>, k: usize));
            watch(k, self.h.view());
        }
    }
}
