//! A k-d tree, which finds rows near a given one at a cost that hardly grows with the table.
//!
//! The list of rows is halved again and again, at the median of the column that varies most. A
//! search takes the nearest leaves first and stops when it has enough rows, so in many dimensions
//! it can miss a near one.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::Mat;

use super::Result;
use super::memory::{push, repeated};
use crate::numbers::position_of_largest;

/// The most rows in a leaf, and the rows that a search returns.
const LEAF: usize = 32;
const ENOUGH: usize = 256;

/// The rows from which a node's spread is judged.
const SAMPLE: usize = 24;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tree {
    pub order: Vec<u32>,
    /// The column and the value at which each node is cut. The halves of node k are 2·k and 2·k + 1.
    pub cuts: Vec<(usize, f64)>,
}

/// A part of the tree that a search has still to visit, and its squared distance.
pub(super) type Branch = (f64, usize, Range<usize>);

impl Tree {
    /// The tree of the columns `order` of `rows`, whose squared differences have these `weights`.
    pub fn new(rows: &Mat<f64>, order: Vec<u32>, weights: &[f64]) -> Result<Self> {
        let (len, nodes) = (order.len(), order.len().div_ceil(LEAF).next_power_of_two());
        let cuts = repeated((0, 0.0), if len > ENOUGH { nodes } else { 0 })?;
        let mut tree = Self { order, cuts };
        tree.cut(1, 0..len, rows, weights);
        Ok(tree)
    }

    fn cut(&mut self, node: usize, part: Range<usize>, rows: &Mat<f64>, weights: &[f64]) {
        if node >= self.cuts.len() {
            return;
        }
        let order = &mut self.order[part.clone()];
        let step = order.len().div_ceil(SAMPLE);
        let spread = |(j, weight): (usize, &f64)| {
            let cells = order.iter().step_by(step).map(|&i| rows[(j, i as usize)]);
            let mean = cells.clone().sum::<f64>() / cells.len() as f64;
            weight * cells.map(|x| (x - mean) * (x - mean)).sum::<f64>()
        };
        let j = position_of_largest(weights.iter().enumerate().map(spread));
        let (cell, half) = (|i: u32| rows[(j, i as usize)], order.len() / 2);
        order.select_nth_unstable_by(half, |&a, &b| cell(a).total_cmp(&cell(b)).then(a.cmp(&b)));
        self.cuts[node] = (j, cell(order[half]));
        self.cut(2 * node, part.start..part.start + half, rows, weights);
        self.cut(2 * node + 1, part.start + half..part.end, rows, weights);
    }

    /// Lists in `found` the rows of the leaves nearest to `row`. `pending` is working room.
    pub fn search(
        &self,
        row: &[f64],
        weights: &[f64],
        pending: &mut Vec<Branch>,
        found: &mut Vec<u32>,
    ) -> Result {
        found.clear();
        pending.clear();
        push(pending, (0.0, 1, 0..self.order.len()))?;
        while found.len() < ENOUGH && !pending.is_empty() {
            let nearest = position_of_largest(pending.iter().map(|branch| -branch.0));
            let (distance, mut node, mut part) = pending.swap_remove(nearest);
            while let Some(&(j, cut)) = self.cuts.get(node) {
                let (middle, offset) = (part.start + part.len() / 2, row[j] - cut);
                let halves = [part.start..middle, middle..part.end];
                let (side, further) = (usize::from(offset >= 0.0), weights[j] * offset * offset);
                push(
                    pending,
                    (
                        distance + further,
                        2 * node + 1 - side,
                        halves[1 - side].clone(),
                    ),
                )?;
                (node, part) = (2 * node + side, halves[side].clone());
            }
            self.order[part].iter().try_for_each(|&i| push(found, i))?;
        }
        Ok(())
    }
}
