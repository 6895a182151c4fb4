//! A light set of vertices that cuts a graph into halves of like weight.
//!
//! Each level of a breadth-first search is such a cut. Fiduccia and Mattheyses's method then improves it:
//! a vertex leaves the cut for one half, and its neighbours in the other half take its place. The best such move
//! is made even if it is a loss, and in the end those after the best state are taken back.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;

use crate::door::error::{Error, Result};
use crate::door::memory::{listed, with_room};
use crate::sparse::graph::Graph;
use crate::sparse::lists::{NONE, filled, push, zeros};

/// The side of a vertex in the cut. The halves are 0 and 1.
pub(super) const CUT: u8 = 2;

/// The most passes of moves, each towards one half.
const PASSES: usize = 16;

/// The most moves in a row that may bring no improvement.
const PATIENCE: usize = 300;

#[derive(Clone, Copy)]
pub(super) struct Weighted<'a> {
    pub graph: &'a Graph,
    pub weights: &'a [u32],
}

pub(super) struct Sides {
    pub of: Vec<u8>,
    pub weights: [u32; 3],
}

/// The weight of the cut for that of the halves. Halves of 1 : 2 must have a cut lighter by a ninth.
#[inline]
fn cost(weights: [u32; 3]) -> f64 {
    let [a, b, cut] = weights.map(f64::from);
    (cut + 0.5) * (a + b + 1.0) / (a * b)
}

impl Sides {
    /// Whether the larger half is enough smaller than the whole for the dissection to end soon.
    #[inline]
    pub fn is_balanced(&self) -> bool {
        let [a, b, cut] = self.weights;
        a.min(b) > 0 && a.min(b) + cut >= a.max(b) / 16
    }

    #[inline]
    pub fn or_better(self, other: Self) -> Self {
        let is_better = cost(other.weights) < cost(self.weights);
        if is_better { other } else { self }
    }

    #[inline]
    fn set(&mut self, v: usize, weight: u32, side: u8) {
        self.weights[self.of[v] as usize] -= weight;
        self.weights[side as usize] += weight;
        self.of[v] = side;
    }
}

impl Weighted<'_> {
    /// Adds to `queue` all that `start` reaches and that has no level yet, nearest first.
    #[inline]
    fn search(self, start: u32, levels: &mut [u32], queue: &mut Vec<u32>) {
        let mut next = queue.len();
        levels[start as usize] = 0;
        queue.push(start);
        while let Some(&v) = queue.get(next) {
            let level = levels[v as usize] + 1;
            for &u in self.graph.of(v as usize) {
                if levels[u as usize] == NONE {
                    levels[u as usize] = level;
                    queue.push(u);
                }
            }
            next += 1;
        }
    }

    /// Two halves with no cut, if the graph is not connected. Each component joins the lighter one,
    /// except that one with most of the graph is left alone.
    #[inline]
    pub fn components(self) -> Result<Option<Sides>> {
        let n = self.graph.len();
        let (mut levels, mut queue) = (filled(n, NONE)?, with_room(n)?);
        let (of, weights) = (zeros(n)?, [0; 3]);
        let mut sides = Sides { of, weights };
        for start in 0..n {
            if levels[start] != NONE {
                continue;
            }
            queue.clear();
            self.search(start as u32, &mut levels, &mut queue);
            if queue.len() == n {
                return Ok(None);
            } else if 2 * queue.len() > n {
                sides.of.fill(0);
                queue.iter().for_each(|&v| sides.of[v as usize] = 1);
                sides.weights = [(n - queue.len()) as u32, queue.len() as u32, 0];
                break;
            }
            let side = u8::from(sides.weights[1] < sides.weights[0]);
            queue.iter().for_each(|&v| sides.of[v as usize] = side);
            sides.weights[side as usize] += queue.len() as u32;
        }
        Ok(Some(sides))
    }

    /// A cut of a connected graph. It is the best level of three searches, each from where the last ended.
    #[inline]
    pub fn cut_from(self, mut start: u32) -> Result<Sides> {
        let (n, total) = (self.graph.len(), self.weights.iter().sum::<u32>());
        let (mut levels, mut queue) = (filled(n, NONE)?, with_room(n)?);
        let (of, weights) = (filled(n, CUT)?, [0, 0, total]);
        let mut best = Sides { of, weights };
        for _ in 0..3 {
            levels.fill(NONE);
            queue.clear();
            self.search(start, &mut levels, &mut queue);
            let (mut before, mut chosen) = (0, None);
            for level in queue.chunk_by(|&u, &v| levels[u as usize] == levels[v as usize]) {
                let weight: u32 = level.iter().map(|&v| self.weights[v as usize]).sum();
                let weights = [before, total - before - weight, weight];
                if cost(weights) < cost(best.weights) {
                    (best.weights, chosen) = (weights, Some(levels[level[0] as usize]));
                }
                before += weight;
            }
            if let Some(cut) = chosen {
                for (side, &level) in best.of.iter_mut().zip(&levels) {
                    *side = if level == cut {
                        CUT
                    } else {
                        u8::from(level > cut)
                    };
                }
            }
            start = queue[queue.len() - 1];
        }
        self.improve(&mut best)?;
        Ok(best)
    }

    /// Moves the cut towards each half in turn, while that helps.
    #[inline]
    pub fn improve(self, sides: &mut Sides) -> Result {
        let n = self.graph.len();
        let mut moves = Moves {
            cut: listed((0..n as u32).filter(|&v| sides.of[v as usize] == CUT))?,
            gains: zeros(n)?,
            heap: BinaryHeap::new(),
            offers: 0,
            log: Vec::new(),
        };
        let (mut to, mut failures) = (u8::from(sides.weights[1] < sides.weights[0]), 0);
        for _ in 0..PASSES {
            let has_improved = moves.pass(self, sides, to)?;
            (to, failures) = (1 - to, if has_improved { 0 } else { failures + 1 });
            if failures == 2 {
                break;
            }
        }
        Ok(())
    }
}

struct Moves {
    cut: Vec<u32>,
    /// How much lighter the cut gets if this vertex leaves it.
    gains: Vec<i32>,
    /// Gain, time and vertex. An offer is stale if the vertex has left the cut, or its gain has changed.
    heap: BinaryHeap<(i32, u32, u32)>,
    offers: u32,
    /// The vertices that changed sides in this pass, each with the side that it had.
    log: Vec<(u32, u8)>,
}

impl Moves {
    #[inline]
    fn offer(&mut self, v: u32, gain: i32) -> Result {
        self.heap.try_reserve(1).map_err(|_| Error::OutOfMemory)?;
        self.offers = self.offers.wrapping_sub(1);
        self.gains[v as usize] = gain;
        self.heap.push((gain, self.offers, v));
        Ok(())
    }

    /// Offers a vertex of the cut, whose move would pull in its neighbours on the side `from`.
    #[inline]
    fn enter(&mut self, g: Weighted<'_>, sides: &Sides, v: u32, from: u8) -> Result {
        let weight = |&u: &u32| u32::from(sides.of[u as usize] == from) * g.weights[u as usize];
        let pulled: u32 = g.graph.of(v as usize).iter().map(weight).sum();
        self.offer(v, g.weights[v as usize] as i32 - pulled as i32)
    }

    /// Moves vertices to the side `to`. Says whether that found a better cut.
    #[inline]
    fn pass(&mut self, g: Weighted<'_>, sides: &mut Sides, to: u8) -> Result<bool> {
        let (from, patience) = (1 - to, PATIENCE.min(2 * self.cut.len()));
        self.heap.clear();
        self.log.clear();
        for k in 0..self.cut.len() {
            self.enter(g, sides, self.cut[k], from)?;
        }
        let (mut least, mut kept, mut idle) = (cost(sides.weights), 0, 0);
        while let Some((gain, _, v)) = self.heap.pop().filter(|_| idle < patience) {
            if sides.of[v as usize] != CUT || self.gains[v as usize] != gain {
                continue;
            }
            push(&mut self.log, (v, CUT))?;
            sides.set(v as usize, g.weights[v as usize], to);
            for &u in g.graph.of(v as usize) {
                if sides.of[u as usize] == from {
                    self.pull(g, sides, u, from)?;
                }
            }
            idle += 1;
            if cost(sides.weights) < least {
                (least, kept, idle) = (cost(sides.weights), self.log.len(), 0);
            }
        }
        for (v, side) in self.log.drain(kept..).rev() {
            sides.set(v as usize, g.weights[v as usize], side);
        }
        for &(v, _) in self.log.iter().filter(|&&(_, side)| side == from) {
            push(&mut self.cut, v)?;
        }
        self.cut.retain(|&v| sides.of[v as usize] == CUT);
        Ok(kept > 0)
    }

    /// Brings `u` into the cut, so that its neighbours there no longer have to.
    #[inline]
    fn pull(&mut self, g: Weighted<'_>, sides: &mut Sides, u: u32, from: u8) -> Result {
        let weight = g.weights[u as usize];
        push(&mut self.log, (u, from))?;
        sides.set(u as usize, weight, CUT);
        for &v in g.graph.of(u as usize) {
            if sides.of[v as usize] == CUT {
                self.offer(v, self.gains[v as usize] + weight as i32)?;
            }
        }
        self.enter(g, sides, u, from)
    }
}
