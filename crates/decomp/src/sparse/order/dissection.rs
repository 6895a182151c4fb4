//! Nested dissection, after George: cut the graph in two, order each half, and put the cut last.
//!
//! No fill can join the halves, since every path between them goes through the cut. A cubic grid of n
//! vertices then takes O(n²) flops. Small pieces are left to minimum degree, which is told of the cuts around them.

use alloc::vec::Vec;

use core_mat::threads;

use super::separator::{CUT, Sides, Weighted};
use super::{coarse, minimum_degree};
use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::graph::Graph;
use crate::sparse::lists::{filled, push, take};
use crate::tuning;

/// The work of a pass over one edge, in the units of [`threads::count`].
const EDGE_WORK: usize = 200;

/// About how many pieces a large graph is cut into. More cuts would cost time, and save little fill.
const PIECES: usize = 128;

/// The most groups of small pieces. Each pays for a table as long as the whole graph.
const GROUPS: usize = 64;

/// Some vertices, at their place in the order, and the graph among them.
struct Piece<'a> {
    vertices: &'a mut [u32],
    graph: Graph,
}

#[inline]
pub(super) fn order(graph: &Graph) -> Result<Vec<u32>> {
    let mut order = listed(0..graph.len() as u32)?;
    let work = threads::work([graph.neighbours.len(), EDGE_WORK]);
    let (mut pieces, mut leaves) = (Vec::new(), Vec::new());
    let least = tuning::get().dissection_leaf;
    let leaf = (graph.len() / PIECES).clamp(least, 5 * least);
    let whole = halves(graph, &mut order, leaf)?;
    sort_out(whole, &mut pieces, &mut leaves)?;
    while !pieces.is_empty() {
        let mut outcomes = listed(pieces.iter().map(|_| Outcome::Leaf(&mut [])))?;
        let jobs = core::mem::take(&mut pieces).into_iter().zip(&mut outcomes);
        threads::try_for_each(work, jobs, |(piece, outcome)| {
            halves(&piece.graph, piece.vertices, leaf).map(|found| *outcome = found)
        })?;
        for outcome in outcomes {
            sort_out(outcome, &mut pieces, &mut leaves)?;
        }
    }
    let per_group = leaves.len().div_ceil(GROUPS).max(1);
    threads::try_for_each(work, leaves.chunks_mut(per_group), |group| {
        order_leaves(graph, group)
    })?;
    Ok(order)
}

enum Outcome<'a> {
    Leaf(&'a mut [u32]),
    Halves([Piece<'a>; 2]),
}

#[inline]
fn sort_out<'a>(
    outcome: Outcome<'a>,
    pieces: &mut Vec<Piece<'a>>,
    leaves: &mut Vec<&'a mut [u32]>,
) -> Result {
    match outcome {
        Outcome::Leaf(vertices) => push(leaves, vertices),
        Outcome::Halves(halves) => halves.into_iter().try_for_each(|half| push(pieces, half)),
    }
}

/// Rearranges `vertices` as one half, the other and the cut, unless they are few or no cut is any good.
#[inline]
fn halves<'a>(graph: &Graph, mut vertices: &'a mut [u32], leaf: usize) -> Result<Outcome<'a>> {
    let n = graph.len();
    if n <= leaf {
        return Ok(Outcome::Leaf(vertices));
    }
    let Some(sides) = cut(graph)? else {
        return Ok(Outcome::Leaf(vertices));
    };
    let [first, second, _] = sides.weights.map(|weight| weight as usize);
    let (mut sorted, mut next) = (filled(n, 0)?, [0, first, first + second]);
    for (v, &side) in sides.of.iter().enumerate() {
        sorted[next[side as usize]] = v as u32;
        next[side as usize] += 1;
    }
    let graphs = [
        graph.among(&sorted[..first])?,
        graph.among(&sorted[first..first + second])?,
    ];
    sorted.iter_mut().for_each(|v| *v = vertices[*v as usize]);
    vertices.copy_from_slice(&sorted);
    Ok(Outcome::Halves(graphs.map(|graph| Piece {
        vertices: take(&mut vertices, graph.len()),
        graph,
    })))
}

/// A level of a search is quick to find, and on a grid it is hard to beat. A cut through coarser graphs is
/// tried too where the work that depends on the cut, which goes as its cube, would pay for that.
#[inline]
fn cut(graph: &Graph) -> Result<Option<Sides>> {
    let weights = filled(graph.len(), 1)?;
    let g = Weighted {
        graph,
        weights: &weights,
    };
    if let Some(sides) = g.components()? {
        return Ok(Some(sides));
    }
    let mut best = g.cut_from(0)?;
    let size = f64::from(best.weights[CUT as usize]);
    let price = (graph.neighbours.len() as f64) * tuning::get().coarsening_flops as f64;
    if size * size * size > price || !best.is_balanced() {
        best = best.or_better(coarse::cut(g)?);
    }
    Ok(best.is_balanced().then_some(best))
}

/// No edge joins two leaves, so one run of minimum degree orders several.
#[inline]
fn order_leaves(graph: &Graph, leaves: &mut [&mut [u32]]) -> Result {
    let vertices = listed(leaves.iter().flat_map(|leaf| leaf.iter().copied()))?;
    let sizes = leaves.iter().map(|leaf| leaf.len()).enumerate();
    let owners = listed(sizes.flat_map(|(k, len)| core::iter::repeat_n(k as u32, len)))?;
    let mut done = filled(leaves.len(), 0)?;
    for v in minimum_degree::order(&graph.with_halo(&vertices)?, vertices.len())? {
        let k = owners[v as usize] as usize;
        leaves[k][done[k]] = vertices[v as usize];
        done[k] += 1;
    }
    Ok(())
}
