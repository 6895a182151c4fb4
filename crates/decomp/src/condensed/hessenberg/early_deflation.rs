//! Aggressive early deflation, after Braman, Byers and Mathias: finding eigenvalues that have converged, although
//! no subdiagonal entry is small.
//!
//! The Schur form of a window at the end of the active block turns the one entry beside it into a *spike*:
//!
//! ```text
//! × × × × ×      × × × × ×
//! s × × × ×      s λ × × ×
//! · × × × ×  →   s · λ × ×
//! · · × × ×      s · · λ ×
//! · · · × ×      s · · · λ
//! ```
//!
//! If its last entry is negligible, the last eigenvalue has split off. If not, others are moved there and tried.
//! Those that stay are good shifts for the next sweep, and go back to Hessenberg form.
//!
//! The benchmark's `general` suite pays for it.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::scratch::{self, matrix_len, vector_len};
use core_mat::{MatRef, Real, Scalar};

use super::double_shift::Shifts;

use super::two_by_two::{Block, order_before, order_from};
use super::{size, strips};
use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::reduce::hessenberg::{self, Hessenberg, HessenbergReduction};
use crate::reduce::padded::{self, Padded};

impl<T: Scalar> Hessenberg<'_, T> {
    /// Splits off what it can from the last `w` rows of the `active` block, and returns how many rows that is. It
    /// leaves up to so many pairs of `shifts`.
    #[doc(alias = "dlaqr3")]
    pub(super) fn deflate_early(
        &mut self,
        active: &Range<usize>,
        w: usize,
        (shifts, most): (&mut Vec<Shifts<T>>, usize),
    ) -> Result<usize> {
        let window = active.end - w..active.end;
        let beside = match w < active.len() {
            true => self.h[(window.start, window.start - 1)],
            false => T::ZERO,
        };
        // The way back to Hessenberg form takes a first row and column for the spike.
        let (n, height) = (
            w + 1,
            w.next_multiple_of(core_mat::simd::lanes::<T>().max(1)),
        );
        let pieces = [
            matrix_len(w, w),
            padded::len(n, n),
            matrix_len(vector_len(w), n),
            hessenberg::reduction_len(n),
        ];
        let mut memory = buffer(scratch::total(&pieces))?;
        let mut scratch = memory.scratch();
        let (mut bordered, mut v) = (Padded::new(n, n, &mut scratch), scratch.matrix(height, n));
        let mut t = Hessenberg {
            h: scratch.matrix(w, w),
            z: Some(v.block_mut(.., 1..)),
        };
        t.h.copy_from(self.h.view().block(window.clone(), window.clone()));
        t.z.iter_mut().for_each(|v| v.set_identity());
        match w < active.len() {
            true => t.triangularize(),
            false => t.iterate(0..w),
        }?;
        let kept = t.sink_converged(beside);
        t.iterate(kept..w)?;
        pair_up(t.h.view().block(..kept, ..kept), shifts, most);
        if kept == w {
            return Ok(0);
        }

        bordered.matrix().into_block(1.., 1..).copy_from(t.h.view());
        let mut t = bordered.matrix();
        t.row_mut(0).fill(T::ZERO);
        for i in 0..w {
            t[(i + 1, 0)] = if i < kept {
                beside * v[(0, i + 1)].conj()
            } else {
                T::ZERO
            };
        }
        let reduced = HessenbergReduction::in_place(bordered, &mut scratch)?;
        reduced.apply_q_from_right(v.reborrow());
        let t = reduced.into_h();
        self.h
            .block_mut(window.clone(), window.clone())
            .copy_from(t.view().block(1.., 1..));
        if w < active.len() {
            self.h[(window.start, window.start - 1)] = t[(1, 0)];
        }
        strips::rotate(self.reborrow(), (window, active), v.view().block(..w, 1..))?;
        Ok(w - kept)
    }

    /// Moves the eigenvalues of a window's Schur form to its end if they split off there, and returns how many
    /// rows are left. The spike is `beside` times the first row of Z.
    ///
    /// Those that the iteration found first are the likeliest, and lie lowest. So it stops after some failures.
    fn sink_converged(&mut self, beside: T) -> usize {
        let w = self.h.ncols();
        // The rows before `untried` have not been looked at, and those from there to `kept` have failed.
        let (mut untried, mut kept, mut failures) = (w, w, 0);
        while untried > 0 && failures < crate::tuning::get().deflation_failures {
            let order = order_before(self.h.view(), untried);
            untried -= order;
            let mut k = untried;
            while k + order < kept {
                let below = order_from(self.h.view(), k + order);
                if !self.exchange(k, order, below) {
                    return kept;
                }
                k += below;
            }
            let (t, spike) = (&self.h, |j| {
                self.z.as_ref().map_or(T::ZERO, |z| beside * z[(0, j)])
            });
            let mut value = size(t[(k, k)]);
            if order == 2 {
                value += size(t[(k, k + 1)]).sqrt() * size(t[(k + 1, k)]).sqrt();
            }
            if value == T::Real::ZERO {
                value = size(beside);
            }
            let limit = Real::max(T::Real::EPSILON * value, T::Real::TINY);
            match (k..kept).all(|j| size(spike(j)) <= limit) {
                true => (kept, failures) = (k, 0),
                false => failures += 1,
            }
        }
        kept
    }
}

/// Lists the `most` lowest pairs of eigenvalues of a Schur form.
fn pair_up<T: Scalar>(t: MatRef<'_, T>, shifts: &mut Vec<Shifts<T>>, most: usize) {
    shifts.clear();
    let (mut end, mut single) = (t.ncols(), None);
    while end > 0 && shifts.len() < most {
        let order = order_before(t, end);
        end -= order;
        if order == 2 {
            shifts.push(Shifts(Block::at(t, end).0));
        } else if let Some(other) = single.take() {
            shifts.push(Shifts([[t[(end, end)], T::ZERO], [T::ZERO, other]]));
        } else {
            single = Some(t[(end, end)]);
        }
    }
}
