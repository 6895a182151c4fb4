//! The order in which bulges are chased.
//!
//! Step k of a sweep works on block k, and hands a row to block k − 1. A sweep may follow the one
//! before it as soon as that is a step ahead, so many are under way at once, spread along the band.
//!
//! A few consecutive sweeps travel together as a *convoy*, which reuses its blocks in cache. In
//! each round every convoy advances, in blocks of its own, and threads take different convoys.
//!
//! ```text
//! round 4:   [ convoy 2 ][ convoy 1 ][ convoy 0 ] →
//! round 5:         [ convoy 2 ][ convoy 1 ][ convoy 0 ] →
//! ```

use alloc::collections::VecDeque;
use core::ops::Range;

use core_mat::Scalar;
use core_mat::threads::{self, Direction};

use super::Chased;
use super::square::Small;
use super::storage::Block;
use crate::door::error::{Error, Result};

/// The sweeps in a convoy, and the steps that each takes in a round.
const CONVOY: usize = 3;

/// One step of one sweep.
pub(super) struct Step<'a, T: Scalar, const W: usize> {
    pub sweep: usize,
    /// The block before, and the block to work on.
    pub blocks: [&'a mut Block<T, W>; 2],
    pub carried: &'a mut Carried<T, W>,
    /// In a sweep's first step, where its entries of the two diagonals go.
    pub diagonals: Option<(&'a mut T, &'a mut T)>,
}

/// What a sweep takes from step to step.
#[derive(Clone, Copy)]
pub(super) struct Carried<T: Scalar, const W: usize> {
    /// The reflector for the next block.
    pub next: Small<T, W>,
    /// Those that the last step applied to its block's indices, from the left and the right.
    pub applied: [Small<T, W>; 2],
}

/// The number of steps in sweep `s`. The last has nothing to clear, and only reads its entry.
pub(super) fn steps(n: usize, width: usize, s: usize) -> usize {
    (n - s - 1).div_ceil(width).max(1)
}

struct Convoy<'a, T: Scalar, const W: usize> {
    first_sweep: usize,
    rounds: usize,
    /// The entries of the diagonals that its sweeps finish.
    d: &'a mut [T],
    e: &'a mut [T],
    carried: [Carried<T, W>; CONVOY],
    /// For each sweep, where the rest of its reflectors go.
    stores: [[&'a mut [T]; 2]; CONVOY],
}

/// Runs `step` for every step of every sweep, and appends its reflectors to the `stores`.
pub(super) fn run<T: Scalar, const W: usize>(
    blocks: &mut [Block<T, W>],
    (d, mut e): (&mut [T], &mut [T]),
    stores: &mut [Option<Chased<T>>; 2],
    step: &(dyn Fn(Step<'_, T, W>) + Sync),
) -> Result {
    let n = d.len();
    let mut stores = stores
        .each_mut()
        .map(|store| store.as_mut().map(Chased::sweep_stores));
    let mut waiting = d.chunks_mut(CONVOY).enumerate().map(|(k, d)| Convoy {
        first_sweep: k * CONVOY,
        rounds: 0,
        d,
        e: e.split_off_mut(..CONVOY.min(e.len())).unwrap_or_default(),
        carried: [Carried {
            next: Small::IDENTITY,
            applied: [Small::IDENTITY; 2],
        }; CONVOY],
        stores: core::array::from_fn(|_| {
            stores
                .each_mut()
                .map(|s| s.as_mut().and_then(Iterator::next).unwrap_or_default())
        }),
    });
    let mut moving = VecDeque::<Convoy<'_, T, W>>::new();
    loop {
        if moving.front().is_none_or(|latest| latest.rounds >= 2)
            && let Some(convoy) = waiting.next()
        {
            moving.try_reserve(1).or(Err(Error::OutOfMemory))?;
            moving.push_front(convoy);
        }
        if moving.is_empty() {
            return Ok(());
        }
        let work = threads::work([
            moving.len(),
            CONVOY * CONVOY,
            W * W,
            2 * threads::PASS * T::PARTS,
        ]);
        let (mut rest, mut first) = (&mut *blocks, 0);
        let tasks = moving.iter_mut().map(|convoy| {
            let window = rest
                .split_off_mut(..rest.len().min(convoy.due(0).end + 1 - first))
                .unwrap_or_default();
            first += window.len();
            (first - window.len(), window, convoy)
        });
        threads::for_each_pinned(
            Direction::Forward,
            work,
            tasks,
            |(first, window, convoy)| convoy.advance(n, first, window, step),
        );
        moving.retain(|convoy| !convoy.has_arrived(n));
    }
}

impl<T: Scalar, const W: usize> Convoy<'_, T, W> {
    /// The steps of this round for the `i`th sweep, which lags `i` steps behind the first.
    fn due(&self, i: usize) -> Range<usize> {
        (self.rounds * CONVOY).saturating_sub(i)..(self.rounds + 1) * CONVOY - i
    }

    fn has_arrived(&self, n: usize) -> bool {
        (0..self.d.len()).all(|i| self.due(i).start >= steps(n, W, self.first_sweep + i))
    }

    /// Does a round, in a `window` of the blocks from the `first` on. The spare one is number 0.
    fn advance(
        &mut self,
        n: usize,
        first: usize,
        window: &mut [Block<T, W>],
        step: &dyn Fn(Step<'_, T, W>),
    ) {
        for i in 0..self.d.len() {
            let sweep = self.first_sweep + i;
            for k in self.due(i).take_while(|&k| k < steps(n, W, sweep)) {
                let (before, rest) = window[k - first..].split_at_mut(1);
                let mut unused = T::ZERO;
                let diagonals =
                    (k == 0).then(|| (&mut self.d[i], self.e.get_mut(i).unwrap_or(&mut unused)));
                step(Step {
                    sweep,
                    blocks: [&mut before[0], &mut rest[0]],
                    carried: &mut self.carried[i],
                    diagonals,
                });
                for (store, reflector) in self.stores[i].iter_mut().zip(&self.carried[i].applied) {
                    if let Some([tau, v @ ..]) = store.split_off_mut(..W + 1) {
                        *tau = T::from_real(reflector.tau);
                        v.copy_from_slice(&reflector.v);
                    }
                }
            }
        }
        self.rounds += 1;
    }
}
