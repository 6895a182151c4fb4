//! A cut found through coarser graphs, after Hendrickson and Leland, and Karypis and Kumar.
//!
//! Merging pairs of neighbours halves a graph and keeps its shape. The smallest graph is cut from several
//! starts. Each finer one inherits the cut and improves it, so a move on a coarse graph shifts a whole region.
//!
//! The benchmark's `sparse-factor` suite pays for it.

use alloc::vec::Vec;

use super::separator::{Sides, Weighted};
use crate::door::error::Result;
use crate::door::memory::{listed, with_room};
use crate::sparse::graph::Graph;
use crate::sparse::lists::{NONE, filled};
use crate::tuning;

/// The searches on the coarsest graph.
const STARTS: usize = 6;

/// A cut of a connected graph.
#[inline]
pub(super) fn cut(g: Weighted<'_>) -> Result<Sides> {
    cut_with(g, &filled(g.graph.neighbours.len(), 1)?)
}

/// Each edge stands for `strengths` edges of the finest graph.
#[inline]
fn cut_with(g: Weighted<'_>, strengths: &[u32]) -> Result<Sides> {
    let n = g.graph.len();
    let mates = mates(g, strengths)?;
    let pairs = (0..n).filter(|&v| mates[v] as usize > v).count();
    if n <= tuning::get().coarsest_graph || pairs < n.div_ceil(8) {
        let from = |k: usize| g.cut_from((k * n / STARTS) as u32);
        return (1..STARTS).try_fold(from(0)?, |best, k| Ok(best.or_better(from(k)?)));
    }
    let coarse = Coarse::of(g, strengths, &mates)?;
    let (graph, weights) = (&coarse.graph, &coarse.weights[..]);
    let mut sides = cut_with(Weighted { graph, weights }, &coarse.strengths)?;
    sides.of = listed(coarse.images.iter().map(|&v| sides.of[v as usize]))?;
    g.improve(&mut sides)?;
    Ok(sides)
}

/// Pairs each vertex with the free neighbour that it is most strongly tied to for its weight, or with itself.
#[inline]
fn mates(g: Weighted<'_>, strengths: &[u32]) -> Result<Vec<u32>> {
    let n = g.graph.len();
    let mut mates = filled(n, NONE)?;
    let heaviest = 2 + 3 * g.weights.iter().sum::<u32>() / tuning::get().coarsest_graph as u32;
    for v in 0..n {
        if mates[v] != NONE {
            continue;
        }
        let (mut mate, mut best) = (v, 0.0);
        for (&u, &strength) in g.graph.of(v).iter().zip(&strengths[g.graph.edges(v)]) {
            let (u, weight) = (u as usize, g.weights[u as usize]);
            let tie = strength as f32 / weight as f32;
            if mates[u] == NONE && tie > best && weight + g.weights[v] <= heaviest {
                (mate, best) = (u, tie);
            }
        }
        (mates[v], mates[mate]) = (mate as u32, v as u32);
    }
    Ok(mates)
}

struct Coarse {
    graph: Graph,
    weights: Vec<u32>,
    strengths: Vec<u32>,
    /// What each fine vertex has become.
    images: Vec<u32>,
}

impl Coarse {
    #[inline]
    fn of(fine: Weighted<'_>, ties: &[u32], mates: &[u32]) -> Result<Self> {
        let firsts = listed((0..mates.len() as u32).filter(|&v| mates[v as usize] >= v))?;
        let mut images = filled(mates.len(), 0)?;
        for (k, &v) in firsts.iter().enumerate() {
            (images[v as usize], images[mates[v as usize] as usize]) = (k as u32, k as u32);
        }
        let (n, most) = (firsts.len(), ties.len());
        let (mut graph, mut weights) = (Graph::with_room(n, most)?, filled(n, 0)?);
        // Where each neighbour was last written. It is in the open list if that is after the list's start.
        let (mut strengths, mut written) = (with_room::<u32>(most)?, filled(n, NONE)?);
        for (k, &first) in firsts.iter().enumerate() {
            let (pair, open) = ([first, mates[first as usize]], strengths.len());
            for &v in &pair[usize::from(pair[0] == pair[1])..] {
                weights[k] += fine.weights[v as usize];
                for at in fine.graph.edges(v as usize) {
                    let u = images[fine.graph.neighbours[at] as usize] as usize;
                    if (open..strengths.len()).contains(&(written[u] as usize)) {
                        strengths[written[u] as usize] += ties[at];
                    } else if u != k {
                        written[u] = strengths.len() as u32;
                        graph.neighbours.push(u as u32);
                        strengths.push(ties[at]);
                    }
                }
            }
            graph.close();
        }
        Ok(Self {
            graph,
            weights,
            strengths,
            images,
        })
    }
}
