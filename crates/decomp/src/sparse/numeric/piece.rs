//! One part's share of a factor.
//!
//! A solve gives each piece its own rows of unknowns: one for each of its pivots, and then one for each row
//! of the updates that it sent on. So pieces never write to the same row. Where a variable ends up is known only when the
//! pivots have been chosen, so each row of a front first points to its row in the parent, and is resolved from the top down.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::Scalar;

use super::panels::{self, Columns};

/// A front's place in the factor.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub order: u32,
    pub pivots: u32,
    /// Where its entries start, in the factor's memory or in the piece's `overflow`.
    pub entries: usize,
    pub has_overflowed: bool,
    /// Whether its update left the piece.
    pub is_sent: bool,
}

#[derive(Clone, Default)]
pub(in crate::sparse) struct Piece<T: Scalar> {
    pub(super) blocks: Vec<Block>,
    /// The row of the unknowns for each row of each block.
    pub(super) rows: Vec<u32>,
    /// The entries for which delayed pivots have left no room.
    pub(super) overflow: Vec<T>,
    /// D, and later its inverse. See [`Blocks`](super::pivots::Blocks).
    pub(super) diagonal: Vec<T::Real>,
    pub(super) beside: Vec<T>,
    /// The columns of the analysis that it was given, and the row of the unknowns for each.
    pub(super) columns: Range<usize>,
    pub(super) homes: Vec<u32>,
    /// The pieces that sent updates to it, and its rows for theirs, in that order.
    pub(super) senders: Vec<usize>,
    pub(super) received: Vec<u32>,
    /// The piece that it sent to, and where its rows start in that one's `received`.
    pub(super) receiver: Option<(usize, usize)>,
    /// Its rows among those of all the pieces.
    pub(super) unknowns: Range<usize>,
}

impl<T: Scalar> Piece<T> {
    pub(super) fn pivots(&self) -> usize {
        self.diagonal.len()
    }

    /// The rows after those of its pivots.
    pub(super) fn sent(&self) -> usize {
        self.unknowns.len() - self.pivots()
    }

    /// Turns the places in `rows` that `rows`, `homes` and `received` hold into rows of the unknowns.
    pub(super) fn resolve(&mut self) {
        let sent = self.blocks.iter().filter(|block| block.is_sent);
        let len = self.pivots() + sent.map(|b| (b.order - b.pivots) as usize).sum::<usize>();
        let (mut end, mut last) = (self.rows.len(), len as u32);
        for block in self.blocks.iter().rev() {
            for at in (end - (block.order - block.pivots) as usize..end).rev() {
                last -= u32::from(block.is_sent);
                self.rows[at] = if block.is_sent {
                    last
                } else {
                    self.rows[self.rows[at] as usize]
                };
            }
            end -= block.order as usize;
        }
        for at in self.homes.iter_mut().chain(&mut self.received) {
            *at = self.rows[*at as usize];
        }
        self.unknowns = 0..len;
    }

    /// The columns of a block whose rows start at `first`.
    #[inline(always)]
    pub(super) fn columns_of<'a>(
        &'a self,
        block: &Block,
        first: usize,
        memory: &'a [T],
    ) -> Columns<'a, T> {
        let (order, pivots) = (block.order as usize, block.pivots as usize);
        let memory = if block.has_overflowed {
            &self.overflow
        } else {
            memory
        };
        Columns {
            entries: &memory[block.entries..][..panels::len(order, pivots)],
            rows: &self.rows[first..first + order],
            pivots,
        }
    }

    /// The entries of L below its diagonal.
    pub(in crate::sparse) fn entries(&self) -> usize {
        let len = |block: &Block| panels::len(block.order as usize, block.pivots as usize);
        self.blocks.iter().map(len).sum()
    }
}
