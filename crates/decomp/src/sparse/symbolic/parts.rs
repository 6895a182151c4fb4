//! Cutting the tree of fronts into *parts* for threads, by its shape alone.
//!
//! A part is a run of fronts whose unfinished updates all go to one later front. Low in the tree it is
//! whole subtrees, and near the root it is a single front. A *wave* is the parts that wait only for earlier waves.

use alloc::vec::Vec;
use core::ops::Range;

use super::fronts::Front;
use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::lists::{NONE, push, zeros};
use crate::tuning;

/// About how many parts share the work.
const SHARES: f64 = 48.0;

#[derive(Clone)]
pub(in crate::sparse) struct Part {
    pub fronts: Range<usize>,
    /// The front that takes its updates, if any does.
    pub receiver: u32,
    pub wave: usize,
    /// Its time, in flops.
    pub work: f64,
    /// The sizes that it needs if no pivot is delayed: its entries of L, the largest order of a front, and
    /// the most entries of updates that wait for its own fronts and for the receiver.
    pub entries: u64,
    pub largest: usize,
    pub waiting: u64,
    pub sent: u64,
}

impl Part {
    /// Whether `other` sends its updates here.
    #[inline]
    pub fn receives(&self, other: &Self) -> bool {
        self.fronts.contains(&(other.receiver as usize))
    }

    /// Whether its fronts are so large that threads do better to share each of them.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.largest >= tuning::get().shared_front
    }
}

/// The entries of a triangle of this order, with its diagonal.
#[inline]
pub(in crate::sparse) fn triangle(order: usize) -> u64 {
    order as u64 * (order as u64 + 1) / 2
}

/// Besides its flops, a front pays for moving its entries, and for its calls.
#[inline]
fn work_of(front: Front) -> f64 {
    front.flops() + 60.0 * triangle(front.order()) as f64 + 20_000.0
}

/// The parts, wave by wave.
#[inline]
pub(in crate::sparse) fn plan(fronts: &[Front]) -> Result<Vec<Part>> {
    let (mut below, mut total) = (zeros::<f64>(fronts.len())?, 0.0);
    for (s, &front) in fronts.iter().enumerate() {
        below[s] += work_of(front);
        let sum = below[s];
        *below.get_mut(front.parent as usize).unwrap_or(&mut total) += sum;
    }
    let share = (total / SHARES).max(tuning::get().part_flops as f64);
    let is_large = |s: u32| s == NONE || below[s as usize] > share;

    let (mut parts, mut start) = (Vec::<Part>::new(), 0);
    // Each step takes a front with much below it, or a whole subtree with little.
    for (s, front) in (0..)
        .zip(fronts)
        .filter(|(_, front)| is_large(front.parent))
    {
        let (work, meets) = match is_large(s) {
            true => (work_of(*front), s),
            false => (below[s as usize], front.parent),
        };
        let end = s as usize + 1;
        match parts.last_mut() {
            Some(open) if open.receiver == meets && open.work + work <= share => {
                (open.fronts.end, open.receiver) = (end, front.parent);
                open.work += work;
            }
            _ => push(&mut parts, Part::new(start..end, front.parent, work))?,
        }
        start = end;
    }
    for k in 0..parts.len() {
        parts[k].measure(fronts)?;
        let (receiver, after) = (parts[k].receiver as usize, parts[k].wave + 1);
        let above = parts.partition_point(|part| part.fronts.end <= receiver);
        if let Some(above) = parts.get_mut(above) {
            above.wave = above.wave.max(after);
        }
    }
    let waves = parts.iter().map(|part| part.wave + 1).max().unwrap_or(0);
    listed((0..waves).flat_map(|wave| parts.iter().filter(move |part| part.wave == wave).cloned()))
}

/// Where each wave is among the parts.
#[inline]
pub(in crate::sparse) fn waves(parts: &[Part]) -> impl Iterator<Item = Range<usize>> {
    let lens = parts.chunk_by(|a, b| a.wave == b.wave).map(<[Part]>::len);
    lens.scan(0, |end, len| {
        *end += len;
        Some(*end - len..*end)
    })
}

impl Part {
    #[inline]
    fn new(fronts: Range<usize>, receiver: u32, work: f64) -> Self {
        Self {
            fronts,
            receiver,
            wave: 0,
            work,
            entries: 0,
            largest: 0,
            waiting: 0,
            sent: 0,
        }
    }

    #[inline]
    fn measure(&mut self, fronts: &[Front]) -> Result {
        let (mut owed, mut waiting) = (zeros::<u64>(self.fronts.len())?, 0);
        for (k, front) in fronts[self.fronts.clone()].iter().enumerate() {
            self.entries += front.entries();
            self.largest = self.largest.max(front.order());
            waiting -= owed[k];
            let update = triangle(front.height as usize);
            if front.parent == self.receiver {
                self.sent = self.sent.saturating_add(update);
            } else {
                owed[front.parent as usize - self.fronts.start] += update;
                waiting += update;
                self.waiting = self.waiting.max(waiting);
            }
        }
        Ok(())
    }
}
