//! The order in which bulges are chased.
//!
//! Sweep s narrows row or column s, and its step k works on the `width` columns from
//! s + 1 + k·width. A sweep may follow the one before it as soon as that is a step ahead, so
//! many are under way at once, spread along the band.
//!
//! A few consecutive sweeps travel together as a *convoy*, which reuses its columns in cache. In
//! each round every convoy advances, in columns of its own, and threads take different convoys.
//!
//! ```text
//! round 4:   [ convoy 2 ][ convoy 1 ][ convoy 0 ] →
//! round 5:         [ convoy 2 ][ convoy 1 ][ convoy 0 ] →
//! ```

use alloc::collections::VecDeque;
use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::simd::{Lanes, for_chunks};
use core_mat::{Real, threads};

use super::{Band, Chased, Window};
use crate::reflect::{Reflector, annihilate_in};

/// The sweeps in a convoy, and the steps that each takes in a round.
const CONVOY: usize = 3;

/// One step of one sweep.
pub(crate) struct Step<'a, T> {
    /// Whether this is the sweep's first step.
    pub first: bool,
    /// The columns to work on. A first step may also use the one before them.
    pub cols: Range<usize>,
    /// Memory that the sweep carries from step to step: two reflectors, each as τ and then v.
    pub carried: [&'a mut [T]; 2],
}

/// The number of steps in sweep `s`.
pub(super) fn steps(n: usize, width: usize, s: usize) -> usize {
    (n - s - 1).div_ceil(width)
}

/// The number of sweeps.
pub(super) fn sweeps(n: usize) -> usize {
    n.saturating_sub(2)
}

struct Convoy<'a, T> {
    sweeps: Range<usize>,
    rounds: usize,
    carried: Buffer<T>,
    /// For each sweep, where the rest of its reflectors go.
    stores: [[&'a mut [T]; 2]; CONVOY],
}

/// Runs `step` for every step of every sweep. After each, the carried reflectors are appended to
/// the `stores` that are there; they must be those that act on the step's columns.
pub(crate) fn chase<T: Real>(
    band: &mut Band<T>,
    stores: [Option<&mut Chased<T>>; 2],
    step: impl Fn(&mut Window<'_, T>, Step<'_, T>) + Sync,
) {
    let (n, width) = (band.n, band.width);
    let mut stores = stores.map(|store| store.map(Chased::sweep_stores));
    let mut starts = (0..sweeps(n)).step_by(CONVOY).peekable();
    let mut moving = VecDeque::<Convoy<'_, T>>::new();
    while starts.peek().is_some() || !moving.is_empty() {
        if moving.front().is_none_or(|latest| latest.rounds >= 2)
            && let Some(start) = starts.next()
        {
            let mut next_stores = || {
                stores
                    .each_mut()
                    .map(|s| s.as_mut().and_then(Iterator::next).unwrap_or_default())
            };
            moving.push_front(Convoy {
                sweeps: start..sweeps(n).min(start + CONVOY),
                rounds: 0,
                carried: Buffer::new(CONVOY * 2 * slot_len(width)),
                stores: core::array::from_fn(|_| next_stores()),
            });
        }
        let work = threads::work([
            moving.len(),
            CONVOY * CONVOY,
            width * width,
            4 * threads::PASS,
        ]);
        let mut rest = band.window();
        let tasks = moving
            .iter_mut()
            .map(|convoy| (rest.take_before(convoy.reach(n, width)), convoy));
        threads::for_each(work, tasks, |(mut window, convoy)| {
            convoy.advance(&mut window, &step)
        });
        moving.retain(|convoy| !convoy.has_arrived(n, width));
    }
}

/// Clears `col` below its first entry, and keeps the reflector that does so in `slot`.
#[inline(always)]
pub(crate) fn clear_column<'a, T: Real, V: Lanes<T>>(
    col: &mut [T],
    slot: &'a mut [T],
) -> Reflector<'a, T> {
    let (tau, v) = slot[..=col.len()].split_first_mut().expect("room for τ");
    for_chunks::<T, V>(
        col.len(),
        #[inline(always)]
        |at| {
            at.store(v, at.load::<T, V>(col));
            at.store(col, V::zero());
        },
    );
    (*tau, col[0]) = annihilate_in::<T, V>(v);
    Reflector {
        tau: *tau,
        v,
        start: 0,
    }
}

/// The room for a carried reflector.
fn slot_len(width: usize) -> usize {
    width + 1
}

impl<T: Real> Convoy<'_, T> {
    /// The steps of this round for the `i`th sweep, which lags `i` steps behind the first.
    fn due(&self, i: usize) -> Range<usize> {
        (self.rounds * CONVOY).saturating_sub(i)..(self.rounds + 1) * CONVOY - i
    }

    /// The end of the columns that this round touches.
    fn reach(&self, n: usize, width: usize) -> usize {
        n.min(self.sweeps.start + 1 + self.due(0).end * width)
    }

    fn has_arrived(&self, n: usize, width: usize) -> bool {
        self.sweeps
            .clone()
            .enumerate()
            .all(|(i, s)| self.due(i).start >= steps(n, width, s))
    }

    fn advance(
        &mut self,
        window: &mut Window<'_, T>,
        step: &impl Fn(&mut Window<'_, T>, Step<'_, T>),
    ) {
        let (n, width) = (window.n, window.width);
        let slot = slot_len(width);
        for (i, s) in self.sweeps.clone().enumerate() {
            for k in self.due(i).take_while(|&k| k < steps(n, width, s)) {
                let start = s + 1 + k * width;
                let (a, b) = self.carried[2 * i * slot..][..2 * slot].split_at_mut(slot);
                step(
                    window,
                    Step {
                        first: k == 0,
                        cols: start..n.min(start + width),
                        carried: [a, b],
                    },
                );
                for (store, reflector) in self.stores[i].iter_mut().zip([a, b]) {
                    if let Some(place) = store.split_off_mut(..slot) {
                        place.copy_from_slice(reflector);
                    }
                }
            }
        }
        self.rounds += 1;
    }
}
