//! The reflectors of a bulge chase, and applying them to vectors.
//!
//! Those of one sweep do not overlap, so they commute and cannot be grouped usefully. Step k of
//! consecutive sweeps can: their vectors form a parallelogram.
//!
//! ```text
//! 1 · ·
//! v 1 ·      step k of three sweeps
//! v v 1
//! · v v
//! · · v
//! ```
//!
//! Each parallelogram overlaps the next one down only where the later sweep has the earlier
//! step, so the product is unchanged if they are applied from the top down.

use core_mat::buffer::{Buffer, try_with_capacity};
use core_mat::{MatMut, Scalar};

use super::wavefront::steps;
use crate::door::error::Result;
use crate::door::memory::buffer;
use crate::transform::strips::{Groups, Row, group_len, reflect, set_entry};

/// Each step's τ and v, sweep after sweep. Index i of a v is at position i mod `width`.
pub(crate) struct Chased<T> {
    data: Buffer<T>,
    n: usize,
    width: usize,
}

impl<T: Scalar> Chased<T> {
    pub fn new(n: usize, width: usize) -> Result<Self> {
        let count: usize = (0..n).map(|s| steps(n, width, s)).sum();
        Ok(Self {
            data: buffer(count * (width + 1))?,
            n,
            width,
        })
    }

    /// The room for each sweep.
    pub(super) fn sweep_stores(&mut self) -> impl Iterator<Item = &mut [T]> {
        let (n, width, mut rest) = (self.n, self.width, &mut *self.data);
        (0..n).filter_map(move |s| rest.split_off_mut(..steps(n, width, s) * (width + 1)))
    }

    /// C ← Q·C, where Q is the product of all the reflectors.
    pub fn apply(&self, mut c: MatMut<'_, T>) {
        if let Some(groups) = self.groups() {
            return groups.apply(c);
        }
        // With no memory to spare, they are applied one by one from the last sweep back.
        let (n, width, mut rest) = (self.n, self.width, &*self.data);
        for s in (0..n).rev() {
            let store;
            (rest, store) = rest.split_at(rest.len() - steps(n, width, s) * (width + 1));
            for (k, step) in store.chunks_exact(width + 1).enumerate() {
                let (top, (wrapped, leading)) =
                    (s + 1 + k * width, step[1..].split_at((s + 1) % width));
                let v = leading.iter().chain(wrapped).copied();
                reflect(step[0].re(), v, c.block_mut(top..n.min(top + width), ..));
            }
        }
    }

    /// The parallelograms in order, if they fit in memory.
    fn groups(&self) -> Option<Groups<T>> {
        let (n, width, mut rest) = (self.n, self.width, &*self.data);
        let mut stores = try_with_capacity(n)?;
        stores.extend((0..n).filter_map(|s| rest.split_off(..steps(n, width, s) * (width + 1))));
        let parallelograms = (0..n - 1).step_by(group_len::<T>()).rev().flat_map(|s| {
            (0..steps(n, width, s)).map(move |k| {
                let top = s + 1 + k * width;
                (top..n.min(top + width + group_len::<T>() - 1), (s, k))
            })
        });
        Groups::new(parallelograms, |(s, k), rows| {
            let mut taus = Row::<T>::default();
            rows.fill(taus);
            for (j, store) in stores[s..].iter().take(group_len::<T>()).enumerate() {
                if let Some([tau, v @ ..]) = store.chunks_exact(width + 1).nth(k) {
                    taus[j] = tau.re();
                    let (wrapped, leading) = v.split_at((s + j + 1) % width);
                    rows[j..]
                        .iter_mut()
                        .zip(leading.iter().chain(wrapped))
                        .for_each(|(row, &v)| set_entry(row, j, v));
                }
            }
            taus
        })
    }
}
