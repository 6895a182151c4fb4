//! Grouping the columns of L into *fronts*, each of which is eliminated as one dense matrix.
//!
//! ```text
//!          width
//!         ┌─────┐
//!         │ L₁₁ ╲         the front's own variables
//!         ├─────┼─────┐
//! height  │ L₂₁ │  U  ╲   later variables. Its update U is added to its parent.
//!         └─────┴──────┘
//! ```
//!
//! A column joins its parent if the two have the same rows, or if the zeros that it must then store cost
//! less than a front of its own would. Such a group is also called a supernode.

use alloc::vec::Vec;
use core::ops::Range;

use super::tree::{Tree, postorder};
use crate::door::error::Result;
use crate::door::memory::listed;
use crate::sparse::graph::Graph;
use crate::sparse::lists::{NONE, counts_to_starts, filled, inverse, zeros};
use crate::tuning;

#[derive(Clone, Copy)]
pub(in crate::sparse) struct Front {
    /// Its first column of L.
    pub first: u32,
    pub width: u32,
    pub height: u32,
    pub parent: u32,
}

impl Front {
    #[inline]
    pub fn order(self) -> usize {
        (self.width + self.height) as usize
    }

    #[inline]
    pub fn columns(self) -> Range<usize> {
        self.first as usize..(self.first + self.width) as usize
    }

    /// Its entries of L, below the diagonal.
    #[inline]
    pub fn entries(self) -> u64 {
        let (k, u) = (u64::from(self.width), u64::from(self.height));
        k * (k - 1) / 2 + k * u
    }

    /// The sum of the squares of its columns' lengths.
    #[inline]
    pub fn flops(self) -> f64 {
        let squares = |n: f64| n * (n + 1.0) * (2.0 * n + 1.0) / 6.0;
        squares(self.order() as f64) - squares(f64::from(self.height))
    }
}

/// The fronts, with each subtree in one run, and the variable of each column.
#[inline]
pub(in crate::sparse) fn group(tree: &Tree) -> Result<(Vec<Front>, Vec<u32>)> {
    let (n, widths) = (tree.order.len(), widths(tree)?);
    let tops = listed((0..n as u32).filter(|&j| widths[j as usize] > 0))?;
    let mut owners = filled(n, NONE)?;
    (0..).zip(&tops).for_each(|(s, &j)| owners[j as usize] = s);
    for j in (0..n).rev().filter(|&j| widths[j] == 0) {
        owners[j] = owners[tree.parents[j] as usize];
    }
    let above = |&j: &u32| {
        *owners
            .get(tree.parents[j as usize] as usize)
            .unwrap_or(&NONE)
    };
    let (places, parents) = postorder(&listed(tops.iter().map(above))?)?;

    let mut first = 0;
    let fronts = listed(inverse(&places)?.iter().zip(parents).map(|(&s, parent)| {
        let top = tops[s as usize] as usize;
        let (width, height) = (widths[top], tree.counts[top] - 1);
        first += width;
        Front {
            first: first - width,
            width,
            height,
            parent,
        }
    }))?;
    let mut next = listed(places.iter().map(|&s| fronts[s as usize].first))?;
    let mut order = zeros(n)?;
    for (&owner, &v) in owners.iter().zip(&tree.order) {
        order[next[owner as usize] as usize] = v;
        next[owner as usize] += 1;
    }
    Ok((fronts, order))
}

/// The width of the front that ends at each column, or zero if none does.
#[inline]
fn widths(tree: &Tree) -> Result<Vec<u32>> {
    let n = tree.order.len();
    let (mut widths, mut sizes) = (filled(n, 1_u32)?, filled(n, 1_u32)?);
    for p in 0..n {
        // The last child comes just before its parent, and each other just before the next one's subtree.
        let children =
            core::iter::successors(p.checked_sub(1), |&c| c.checked_sub(sizes[c] as usize));
        let children = children.take_while(|&c| tree.parents[c] as usize == p);
        let Some(longest) = children.clone().max_by_key(|&c| tree.counts[c]) else {
            continue;
        };
        let mut size = 1;
        for c in [longest]
            .into_iter()
            .chain(children.filter(|&c| c != longest))
        {
            let (rows, own) = (widths[p] + tree.counts[p] - 1, tree.counts[c] - 1);
            if is_worth_merging(widths[c], own, rows) {
                widths[p] += core::mem::take(&mut widths[c]);
            }
            size += sizes[c];
        }
        sizes[p] = size;
    }
    Ok(widths)
}

/// Whether a front should get all of its parent's `rows`. A zero costs its part in each solve and in the
/// elimination. A front costs a fixed amount, and the moving of its update.
#[inline]
fn is_worth_merging(width: u32, height: u32, rows: u32) -> bool {
    let (zeros, tuning) = (f64::from(width) * f64::from(rows - height), tuning::get());
    let saved = tuning.front_cost as f64 + f64::from(height) * f64::from(height);
    zeros * (tuning.zero_cost as f64 + f64::from(rows) / 32.0) <= saved
}

/// Where everything that is added to a front goes. Rows count from the front's first.
#[derive(Clone)]
pub(in crate::sparse) struct Places {
    /// For each row of each update, its row in the parent. They ascend within an update.
    rows: Vec<u32>,
    row_starts: Vec<usize>,
    /// The row and the column for each slot of the matrix's values.
    entries: Vec<[u32; 2]>,
    entry_starts: Vec<u32>,
    /// See [`Slots`](crate::sparse::shifted::Slots).
    pub slots: Vec<u32>,
}

impl Places {
    #[inline]
    pub fn of_update(&self, front: usize) -> &[u32] {
        &self.rows[self.row_starts[front]..self.row_starts[front + 1]]
    }

    /// A front's slots, and their places.
    #[inline]
    pub fn of_entries(&self, front: usize) -> (Range<usize>, &[[u32; 2]]) {
        let slots = self.entry_starts[front] as usize..self.entry_starts[front + 1] as usize;
        (slots.clone(), &self.entries[slots])
    }

    /// Each row in turn climbs from the fronts in which A has it to its own, and joins those on the way.
    #[inline]
    pub fn of(graph: &Graph, fronts: &[Front], order: &[u32]) -> Result<Self> {
        let (columns, mut owners) = (inverse(order)?, zeros::<u32>(order.len())?);
        let mut row_starts = zeros::<usize>(fronts.len() + 1)?;
        let mut entry_starts = zeros::<u32>(fronts.len() + 1)?;
        for (s, front) in fronts.iter().enumerate() {
            owners[front.columns()].fill(s as u32);
            row_starts[s + 1] = row_starts[s].saturating_add(front.height as usize);
            for j in front.columns() {
                let later = |&&u: &&u32| columns[u as usize] as usize > j;
                entry_starts[s] += graph.of(order[j] as usize).iter().filter(later).count() as u32;
            }
        }
        counts_to_starts(&mut entry_starts);
        let mut rows = zeros::<u32>(row_starts[fronts.len()])?;
        let mut entries = zeros::<[u32; 2]>(graph.neighbours.len() / 2)?;
        let mut slots = zeros::<u32>(graph.neighbours.len())?;
        let mut next = listed(entry_starts.iter().copied())?;
        // The latest row to have joined each front, and its place there.
        let mut latest = listed(fronts.iter().map(|front| (NONE, front.width - 1)))?;
        for (i, &v) in (0..).zip(order) {
            let home = owners[i as usize] as usize;
            let (own, last) = (i - fronts[home].first, latest[home]);
            latest[home] = (i, own);
            for edge in graph.edges(v as usize) {
                let j = columns[graph.neighbours[edge] as usize];
                if j > i {
                    continue;
                }
                let start = owners[j as usize] as usize;
                let mut s = start;
                while latest[s].0 != i {
                    let (front, place) = (fronts[s], latest[s].1 + 1);
                    let above = latest[front.parent as usize];
                    latest[s] = (i, place);
                    rows[row_starts[s] + (place - front.width) as usize] =
                        above.1 + u32::from(above.0 != i);
                    s = front.parent as usize;
                }
                entries[next[start] as usize] = [latest[start].1, j - fronts[start].first];
                slots[edge] = 2 * next[start];
                next[start] += 1;
            }
            latest[home] = last;
        }
        mirror(graph, &columns, &mut slots)?;
        Ok(Self {
            rows,
            row_starts,
            entries,
            entry_starts,
            slots,
        })
    }
}

/// Gives the entries above the diagonal of the reordered matrix the slots of those below.
#[inline]
fn mirror(graph: &Graph, columns: &[u32], slots: &mut [u32]) -> Result {
    let mut next = listed(graph.starts.iter().copied())?;
    for v in 0..graph.len() {
        for edge in graph.edges(v) {
            let u = graph.neighbours[edge] as usize;
            if columns[u] < columns[v] {
                slots[next[u] as usize] = slots[edge] + 1;
            }
            next[u] += 1;
        }
    }
    Ok(())
}
