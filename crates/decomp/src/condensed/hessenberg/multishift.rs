//! QR iteration with many shifts in each sweep, after Braman, Byers and Mathias.
//!
//! A double-shift step passes over H and Z for a few flops on each entry. Here a train of bulges, three rows apart,
//! goes down the diagonal together. Each moves some way in turn, changing only a *window* around the train. Their
//! reflectors are logged, and the rest of H and Z then takes all of them in one pass.
//!
//! ```text
//! × × ↑ ↑ ↑ × ×      w  the window, on one thread
//! × × ↑ ↑ ↑ × ×      ↑  from the right, later, as Z is
//! · × w w w → →      →  from the left, later
//! · · w w w → →
//! · · w w w → →
//! · · · · × × ×
//! ```
//!
//! The shifts come from `early_deflation.rs`, which also finds most of the eigenvalues.
//!
//! The benchmark's `general` suite pays for it.

use core::ops::Range;

use core_mat::simd::Lanes;
use core_mat::{MatMut, Scalar, dispatch};

use super::double_shift::Shifts;
use super::strips::{self, Log};
use super::{MOST_SWEEPS, PATIENCE, Reach};
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, with_room};
use crate::reduce::hessenberg::Hessenberg;
use crate::tuning;

/// Where the bulges are on one leg of their way. The first is the lowest.
#[derive(Clone)]
pub(super) struct Train {
    pub active: Range<usize>,
    pub bulges: usize,
    /// The rows that the first goes through. They may reach beyond the active block.
    pub leg: Range<usize>,
}

impl Train {
    /// The rows in which the reflectors of this bulge start.
    #[inline(always)]
    pub fn rows(&self, bulge: usize) -> Range<usize> {
        let (first, last) = (self.active.start, self.active.end - 1);
        let behind = |row: usize| row.saturating_sub(3 * bulge).clamp(first, last);
        behind(self.leg.start)..behind(self.leg.end)
    }

    /// The rows and columns that the reflectors combine.
    #[inline(always)]
    pub fn window(&self) -> Range<usize> {
        self.rows(self.bulges - 1).start..self.active.end.min(self.leg.end + 2)
    }
}

impl<T: Scalar> Hessenberg<'_, T> {
    /// Triangularizes all of H.
    #[doc(alias = "dlaqr0")]
    pub(super) fn iterate_with_many_shifts(&mut self) -> Result {
        let (n, tuning) = (self.h.ncols(), tuning::get());
        let mut shifts = with_room(bulges_for(n))?;
        let (mut end, mut sweeps) = (n, 0);
        while end > 0 {
            let mut active = self.split(0..end, sweeps);
            if active.len() <= 2 {
                self.iterate(active.clone())?;
                (end, sweeps) = (active.start, 0);
                continue;
            }
            let bulges = bulges_for(active.len());
            // A block that is small enough is solved whole, as its own window. So is one that makes no progress,
            // sooner or later.
            let window = match active.len() < tuning.multishift_order {
                true => active.len(),
                false => ((tuning.window_per_bulge * bulges) << (sweeps / PATIENCE).min(16))
                    .min(active.len()),
            };
            let found = self.deflate_early(&active, window, (&mut shifts, bulges))?;
            (end, active.end) = (end - found, end - found);
            sweeps = if found > 0 { 0 } else { sweeps + 1 };
            if sweeps == MOST_SWEEPS {
                return Err(Error::NoConvergence);
            }
            // After a good harvest, another look costs less than a sweep.
            if 100 * found > tuning.skipped_sweep_percent * window
                || active.len() < tuning.multishift_order
            {
                continue;
            }
            if sweeps % (PATIENCE / 2) == PATIENCE / 2 - 1 || shifts.is_empty() {
                let (h, rows) = (self.h.view(), (active.start + 2..end).rev().step_by(2));
                shifts.clear();
                shifts.extend(
                    rows.take(bulges)
                        .map(|k| Shifts::exceptional(h, k, sweeps + k)),
                );
            }
            self.sweep(active, &shifts)?;
        }
        Ok(())
    }

    /// One double-shift step on the `active` block for each pair of `shifts`.
    #[doc(alias = "dlaqr5")]
    fn sweep(&mut self, active: Range<usize>, shifts: &[Shifts<T>]) -> Result {
        let (bulges, leg) = (shifts.len(), tuning::get().bulge_leg);
        let (reach, len) = (self.reach(&active), Log::<T>::len(bulges, leg));
        let (mut entries, mut last_entries, mut last) = (buffer(len)?, buffer(len)?, None);
        for start in (active.start..active.end - 1 + 3 * (bulges - 1)).step_by(leg) {
            let (active, leg) = (active.clone(), start..start + leg);
            let mut log = Log::new(
                Train {
                    active,
                    bulges,
                    leg,
                },
                &mut entries,
            );
            // Nothing waits for Z, so it lags a leg behind, and gives the other threads work during the chase.
            let due = last.map(|train| Log::new(train, &mut last_entries));
            strips::reflect_z(self.z.as_mut().zip(due.as_ref()), &mut || {
                let (h, log) = (self.h.reborrow(), log.reborrow());
                dispatch!(Scalar: advance(h: MatMut<'a, T>, shifts: &'a [Shifts<T>], log: Log<'a, T>))
            })?;
            strips::reflect_h(self.h.reborrow(), reach, &log)?;
            last = Some(log.train);
            core::mem::swap(&mut entries, &mut last_entries);
        }
        let due = last.map(|train| Log::new(train, &mut last_entries));
        strips::reflect_z(self.z.as_mut().zip(due.as_ref()), &mut || {})
    }
}

/// Moves each bulge in turn along one leg, within the window.
#[inline(always)]
fn advance<T: Scalar, V: Lanes<T>>(h: MatMut<'_, T>, shifts: &[Shifts<T>], mut log: Log<'_, T>) {
    let (mut h, train) = (Hessenberg { h, z: None }, log.train.clone());
    let window = train.window();
    log.claim();
    for (bulge, &shifts) in shifts.iter().enumerate() {
        let (rows, top) = (train.rows(bulge), window.start);
        if !rows.is_empty() {
            let right = window.end;
            h.chase::<V>(
                &train.active,
                shifts,
                rows,
                Reach { top, right },
                #[inline(always)]
                |k, p| log.set(bulge, k, p),
            );
        }
    }
}

/// The bulges in a sweep over so many rows. More of them make the passes over H rarer, and the window larger.
fn bulges_for(rows: usize) -> usize {
    (rows.isqrt() * tuning::get().bulges_percent / 100).clamp(1, rows.div_ceil(4).max(1))
}
