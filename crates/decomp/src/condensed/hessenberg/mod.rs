//! The Schur form of a Hessenberg matrix, H = Z·T·Zᴴ, and the eigenvectors of that.
//!
//! ```text
//! × × × ×        λ × × ×
//! × × × ×   →    · a b ×      A real T keeps a 2×2 block for each pair
//! · × × ×        · c a ×      of complex eigenvalues, a ± i·√(−b·c).
//! · · × ×        · · · λ
//! ```
//!
//! QR iteration drives subdiagonal entries to zero, mostly the last ones. Each zero splits the matrix, and
//! the iteration goes on in the lowest block that is still larger than 2×2, the *active* one.
//!
//! - `double_shift.rs`: Francis's step, which is all that a small matrix needs.
//! - `two_by_two.rs`: the blocks that are left, and their eigenvalues.
//! - `reorder.rs`: exchanging neighbours on the diagonal.
//! - `multishift.rs`, `early_deflation.rs`, `strips.rs`: the iteration for large matrices.
//! - `vectors.rs`: back-substitution in T.

pub(crate) mod double_shift;
#[cfg(feature = "alloc")]
mod early_deflation;
#[cfg(feature = "alloc")]
mod multishift;
#[cfg(feature = "alloc")]
mod reorder;
#[cfg(feature = "alloc")]
mod strips;
pub(crate) mod two_by_two;
pub(crate) mod vectors;

use core::ops::Range;

use core_mat::simd::Lanes;
use core_mat::{MatMut, Real, Scalar, dispatch};

use crate::door::error::{Error, Result};
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::short::Short;
use double_shift::Shifts;

/// The sweeps without a deflation after which the shifts are taken from elsewhere, once.
const PATIENCE: usize = 10;

/// The sweeps without a deflation after which the iteration gives up.
const MOST_SWEEPS: usize = 30 * PATIENCE;

/// The part of H that a transformation is applied to at once: the rows from `top`, and the columns before
/// `right`.
#[derive(Clone, Copy)]
struct Reach {
    top: usize,
    right: usize,
}

impl<T: Scalar> Hessenberg<'_, T> {
    /// Turns a scaled H into T. Without Z, only the blocks on its diagonal are computed.
    #[doc(alias = "dhseqr")]
    pub(crate) fn triangularize(&mut self) -> Result {
        #[cfg(feature = "alloc")]
        if self.h.ncols() >= crate::tuning::get().multishift_order {
            return self.iterate_with_many_shifts();
        }
        self.iterate(0..self.h.ncols())
    }

    /// Triangularizes the diagonal block in these `rows`, which has split from the rest.
    fn iterate(&mut self, rows: Range<usize>) -> Result {
        #[inline(always)]
        fn kernel<T: Scalar, V: Lanes<T>>(mut h: Hessenberg<'_, T>, rows: Range<usize>) -> Result {
            let (mut end, mut sweeps) = (rows.end, 0);
            while end > rows.start {
                let active = h.split(rows.start..end, sweeps);
                if active.len() <= 2 {
                    if active.len() == 2 {
                        h.standardize::<V>(active.start);
                    }
                    (end, sweeps) = (active.start, 0);
                    continue;
                }
                sweeps += 1;
                let shifts = match sweeps {
                    MOST_SWEEPS => return Err(Error::NoConvergence),
                    _ if sweeps % PATIENCE == 0 => Shifts::exceptional(h.h.view(), end - 1, sweeps),
                    _ => Shifts::of_corner(h.h.view(), end, sweeps),
                };
                let reach = h.reach(&active);
                h.chase::<V>(&active, shifts, active.start..end - 1, reach, |_, _| {});
            }
            Ok(())
        }
        let h = self.reborrow();
        dispatch!(Scalar: kernel(h: Hessenberg<'a, T>, rows: Range<usize>) -> Result)
    }

    /// Sets the last negligible subdiagonal entry in these `rows` to zero, and returns the rows from there.
    ///
    /// An entry must be below rounding error beside its neighbours, so that a graded matrix keeps its small
    /// eigenvalues. After many `sweeps` in vain it need only be so beside the largest in the block.
    #[inline(always)]
    fn split(&mut self, rows: Range<usize>, sweeps: usize) -> Range<usize> {
        let mut floor = T::Real::TINY;
        if sweeps > 4 * PATIENCE {
            let block = self.h.view().block(rows.clone(), rows.clone());
            floor = Real::max(floor, T::Real::EPSILON * block.largest_part());
        }
        for k in (rows.start + 1..rows.end).rev() {
            if self.is_negligible(k, floor) {
                self.h[(k, k - 1)] = T::ZERO;
                return k..rows.end;
            }
        }
        rows
    }

    /// Whether the subdiagonal entry c in row `k` can be dropped. In a block [a b; c d] that moves the
    /// eigenvalue d by about b·c/(a − d), or by √(b·c) if that is less, which must be lost in d too. The test is
    /// Ahues and Tisseur's.
    #[inline(always)]
    fn is_negligible(&self, k: usize, floor: T::Real) -> bool {
        let (h, epsilon) = (&self.h, T::Real::EPSILON);
        let (a, c, d) = (h[(k - 1, k - 1)], size(h[(k, k - 1)]), h[(k, k)]);
        let mut beside = size(a) + size(d);
        if beside == T::Real::ZERO {
            let rows = k.max(2) - 1..h.ncols().min(k + 2);
            beside = rows.map(|i| size(h[(i, i - 1)])).sum();
        }
        if c > epsilon * beside + floor {
            return false;
        }
        let (b, gap) = (size(h[(k - 1, k)]), size(a - d) + epsilon * size(d));
        let scale = b + c + gap + size(d);
        c <= floor || c * (b / scale) <= epsilon * size(d) * (gap / scale) + T::Real::TINY
    }

    /// What must be kept up to date while iterating on a `block`. The eigenvalues need nothing outside it.
    #[inline(always)]
    fn reach(&self, block: &Range<usize>) -> Reach {
        let (top, right) = match self.z {
            Some(_) => (0, self.h.ncols()),
            None => (block.start, block.end),
        };
        Reach { top, right }
    }

    /// H ← P·H·P and Z ← Z·P, for a reflector P on the indices from `k`, but only above and to the right of
    /// the diagonal `block` that holds them.
    #[inline(always)]
    fn reflect_around<V: Lanes<T>, const N: usize>(
        &mut self,
        (p, k): (Short<T, N>, usize),
        block: Range<usize>,
        reach: Reach,
    ) {
        let mut right = (self.h.block_mut(k.., block.end..reach.right)).into_block(..N, ..);
        for j in 0..right.ncols() {
            let (col, mut x) = (right.col_mut(j), [T::ZERO; N]);
            x.copy_from_slice(col);
            col.copy_from_slice(&p.of_column(x));
        }
        let above = self.h.block_mut(..block.start, k..k + N);
        p.apply_right::<V>(columns(above), reach.top);
        if let Some(z) = &mut self.z {
            p.apply_right::<V>(columns(z.block_mut(.., k..k + N)), 0);
        }
    }
}

/// The first `N` columns.
#[inline(always)]
fn columns<T: Scalar, const N: usize>(mut a: MatMut<'_, T>) -> [&mut [T]; N] {
    let mut cols = [(); N].map(|()| <&mut [T]>::default());
    for col in &mut cols {
        (*col, a) = a.split_first_col();
    }
    cols
}

/// A magnitude that takes no square root.
#[inline(always)]
fn size<T: Scalar>(x: T) -> T::Real {
    match T::IS_COMPLEX {
        true => x.re().abs() + x.im().abs(),
        false => x.abs(),
    }
}
