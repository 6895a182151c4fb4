//! Orders of elimination that keep the factor sparse.
//!
//! Eliminating a variable joins all its neighbours to one another, and each new edge is an entry of L.

mod coarse;
mod dissection;
mod minimum_degree;
mod separator;

use alloc::vec::Vec;

use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::graph::Graph;
use crate::sparse::lists::extend;
use crate::sparse::symbolic::tree::Tree;
use crate::tuning;

/// How the order of elimination is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ordering {
    /// Minimum degree. If that leaves enough work to pay for nested dissection, the better of the two.
    #[default]
    Auto,
    /// Approximate minimum degree, which is quick, and good for small or thin structures and for networks.
    MinimumDegree,
    /// Nested dissection, which is best for large meshes, above all in three dimensions.
    NestedDissection,
    /// The order of the matrix, up to exchanges that cause no fill.
    Natural,
}

/// The elimination tree for an order of this kind, and the kind that was used.
#[inline]
pub(super) fn choose(graph: &Graph, ordering: Ordering) -> Result<(Tree, Ordering)> {
    let by = |ordering| Ok((Tree::of(graph, &order(graph, ordering)?)?, ordering));
    if ordering != Ordering::Auto {
        return by(ordering);
    }
    let first = by(Ordering::MinimumDegree)?;
    let size = (graph.len() + graph.neighbours.len()) as f64;
    if first.0.flops() <= size * tuning::get().dissection_flops as f64 {
        return Ok(first);
    }
    let second = by(Ordering::NestedDissection)?;
    let is_better = second.0.flops() < first.0.flops();
    Ok(if is_better { second } else { first })
}

/// A vertex with over √n neighbours, and far more than most, would be visited at nearly every step. It belongs at
/// the end anyway. Setting those aside pays for the benchmark's row bcsstk08.
#[inline]
fn order(graph: &Graph, ordering: Ordering) -> Result<Vec<u32>> {
    let all = 0..graph.len() as u32;
    let of_sparse = |graph: &Graph| match ordering {
        Ordering::NestedDissection => dissection::order(graph),
        _ => minimum_degree::order(graph, graph.len()),
    };
    let (root, mean) = (
        graph.len().isqrt(),
        graph.neighbours.len().div_ceil(graph.len().max(1)),
    );
    let most = (6 * mean).clamp(root, 10 * root);
    let is_dense = |&v: &u32| graph.edges(v as usize).len() > most;
    let dense = listed(all.clone().filter(is_dense))?;
    if ordering == Ordering::Natural {
        return listed(all);
    } else if dense.is_empty() {
        return of_sparse(graph);
    }
    let sparse = listed(all.filter(|v| !is_dense(v)))?;
    let mut order = of_sparse(&graph.among(&sparse)?)?;
    order.iter_mut().for_each(|v| *v = sparse[*v as usize]);
    extend(&mut order, dense.into_iter())?;
    Ok(order)
}
