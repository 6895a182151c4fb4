//! The elimination tree, and the number of entries in each column of L, in about one step for each edge.
//!
//! A column's parent is the row of its first entry below the diagonal. Row i of L has entries along the
//! paths up to i from the columns where A's row has them. So a column's count is the number of such
//! *row subtrees* that it lies in. This is the method of Liu, and of Gilbert, Ng and Peyton.

use alloc::vec::Vec;

use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::graph::Graph;
use crate::sparse::lists::{NONE, filled, inverse, zeros};

/// The columns of L, with each subtree in one run that ends at its root.
pub(in crate::sparse) struct Tree {
    /// The variable of each column.
    pub order: Vec<u32>,
    pub parents: Vec<u32>,
    /// The entries of each column, with the diagonal.
    pub counts: Vec<u32>,
}

impl Tree {
    #[inline]
    pub fn of(graph: &Graph, order: &[u32]) -> Result<Self> {
        let mut columns = inverse(order)?;
        let found = parents(graph, order, &columns)?;
        let (places, parents) = postorder(&found)?;
        columns.iter_mut().for_each(|j| *j = places[*j as usize]);
        let order = inverse(&columns)?;
        let counts = counts(graph, &order, &columns, &parents)?;
        Ok(Self {
            order,
            parents,
            counts,
        })
    }

    #[inline]
    pub fn flops(&self) -> f64 {
        let square = |&count: &u32| f64::from(count) * f64::from(count);
        self.counts.iter().map(square).sum()
    }
}

/// Row i adopts the roots of the trees in which it has entries. Each path that is climbed is cut short to i.
#[inline]
fn parents(graph: &Graph, order: &[u32], columns: &[u32]) -> Result<Vec<u32>> {
    let (mut parents, mut shortcuts) = (filled(order.len(), NONE)?, filled(order.len(), NONE)?);
    for (i, &v) in (0..).zip(order) {
        for &u in graph.of(v as usize) {
            let mut j = columns[u as usize];
            while j < i {
                let above = core::mem::replace(&mut shortcuts[j as usize], i);
                if above == NONE {
                    parents[j as usize] = i;
                }
                j = above;
            }
        }
    }
    Ok(parents)
}

/// Renumbers a forest whose parents follow their children, so that each subtree is one run. The largest child
/// comes first, which keeps few finished ones waiting. Returns the new numbers and the new parents.
#[inline]
pub(super) fn postorder(parents: &[u32]) -> Result<(Vec<u32>, Vec<u32>)> {
    let n = parents.len();
    let above = |j: usize| n.min(parents[j] as usize);
    let (mut sizes, mut largest) = (filled(n + 1, 1_u32)?, filled(n + 1, NONE)?);
    for j in 0..n {
        let p = above(j);
        sizes[p] += sizes[j];
        if largest[p] == NONE || sizes[j] > sizes[largest[p] as usize] {
            largest[p] = j as u32;
        }
    }
    // A subtree's run is handed out from its end. `ends` has what is left of it.
    let (mut places, mut ends) = (filled(n + 1, n as u32)?, filled(n + 1, n as u32)?);
    let mut renumbered = filled(n, NONE)?;
    for j in (0..n).rev() {
        let p = above(j);
        if largest[p] == j as u32 {
            places[j] = places[p] + sizes[j] - sizes[p];
        } else {
            places[j] = ends[p] - 1;
            ends[p] -= sizes[j];
        }
        ends[j] = places[j];
        if p < n {
            renumbered[places[j] as usize] = places[p];
        }
    }
    places.truncate(n);
    Ok((places, renumbered))
}

/// A row subtree puts +1 on each of its entries, and −1 where the paths from two successive ones meet and
/// above its root. The sum over a column's descendants is then 1 if it lies in that subtree, and otherwise 0.
#[inline]
fn counts(graph: &Graph, order: &[u32], columns: &[u32], parents: &[u32]) -> Result<Vec<u32>> {
    let n = order.len();
    let (mut sums, mut latest) = (zeros::<i32>(n)?, filled(n, NONE)?);
    // From a finished column these lead to its first unfinished ancestor, which is where the paths meet.
    let mut shortcuts = listed(0..n as u32)?;
    for (j, &v) in order.iter().enumerate() {
        sums[j] += i32::from(latest[j] == NONE);
        for &u in graph.of(v as usize) {
            let i = columns[u as usize] as usize;
            if i < j {
                continue;
            }
            sums[j] += 1;
            let mut k = core::mem::replace(&mut latest[i], j as u32) as usize;
            if k < n {
                while shortcuts[k] as usize != k {
                    shortcuts[k] = shortcuts[shortcuts[k] as usize];
                    k = shortcuts[k] as usize;
                }
                sums[k] -= 1;
            }
        }
        if parents[j] != NONE {
            shortcuts[j] = parents[j];
            sums[parents[j] as usize] += sums[j] - 1;
        }
    }
    listed(sums.into_iter().map(|sum| sum as u32))
}
