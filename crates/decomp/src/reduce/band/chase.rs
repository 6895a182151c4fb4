//! The second stage: narrowing a band to the diagonals next to the main one.
//!
//! A *sweep* clears one column with a reflector. Applied to the squares D and B, that fills B
//! with a bulge. The next reflector clears the bulge's first column, and so on down the band.
//! The rest of each bulge is left for the sweeps that follow.
//!
//! ```text
//! ×
//! × ×
//! o × ×            o  cleared by this sweep
//! o × × ×          +  bulge, left for later ones
//!   × × × ×
//!   o × × × ×
//!   o + × × × ×
//! ```
//!
//! An upper band takes one more reflector in each step, because its D is not symmetric.
//!
//! Each sweep's squares lie one row and column further on than the last one's. They are not moved
//! in memory, which would leave every load misaligned. Index i is always at position i mod W of
//! its square, so moving on only replaces one row and column, the *pivot's*: its index leaves for
//! the block before, and the next block's takes its place.

use core_mat::simd::Lanes;
use core_mat::{Scalar, dispatch};

use super::Chased;
use super::square::{Small, clear_column, reflect_symmetric};
use super::storage::{Band, Block, Kind};
use super::wavefront::{self, Step};
use crate::door::error::Result;
use crate::tuning;

/// Narrows `band` into `d` and `e`. Returns the reflectors from the left and from the right, where
/// `keep` asks for them.
pub(crate) fn chase<T: Scalar>(
    mut band: Band<T>,
    d: &mut [T],
    e: &mut [T],
    keep: [bool; 2],
) -> Result<[Option<Chased<T>>; 2]> {
    let store = |wanted: bool| wanted.then(|| Chased::new(band.n, band.width)).transpose();
    let mut stores = [store(keep[0])?, store(keep[1])?];
    if core_mat::tuning::CAN_SHRINK && band.width != tuning::TUNED.band {
        chase_at::<T, { tuning::SHRUNK.band }>(&mut band, d, e, &mut stores)?;
    } else {
        chase_at::<T, { tuning::TUNED.band }>(&mut band, d, e, &mut stores)?;
    }
    Ok(stores)
}

fn chase_at<T: Scalar, const W: usize>(
    band: &mut Band<T>,
    d: &mut [T],
    e: &mut [T],
    stores: &mut [Option<Chased<T>>; 2],
) -> Result {
    let (kind, blocks) = (band.kind, band.blocks::<W>());
    for k in 1..blocks.len() {
        let (before, rest) = blocks.split_at_mut(k);
        move_on(kind, &mut before[k - 1], &mut rest[0], 0);
    }
    wavefront::run(
        blocks,
        (d, e),
        stores,
        &|at| dispatch!(Scalar: step<W>(kind: Kind, at: Step<'a, T, W>)),
    )
}

#[inline(always)]
fn step<T: Scalar, V: Lanes<T>, const W: usize>(kind: Kind, at: Step<'_, T, W>) {
    let Step {
        sweep,
        blocks: [before, block],
        carried,
        diagonals,
    } = at;
    let p = (sweep + 1) % W;
    if let Some((d, e)) = diagonals {
        // The spare block has received the index that is to be finished, and the rest of its column.
        let (finished, [diagonal, column]) = (sweep % W, &*before);
        *d = diagonal[finished][finished];
        let beta;
        (carried.next, beta) = Small::annihilate::<V>(&column[finished], p);
        *e = if kind == Kind::Upper {
            beta.conj()
        } else {
            beta
        };
    }
    let right = carried.next;
    if kind == Kind::Symmetric {
        reflect_symmetric::<T, V, W>(&mut block[0], &right);
    }
    // A loop, so that the long code for a square is compiled once.
    let mut left = right;
    for square in &mut block[usize::from(kind == Kind::Symmetric)..] {
        left = carried.next;
        carried.next = clear_column::<T, V, W>(square, p, &left);
    }
    carried.applied = [left, right];
    move_on(kind, before, block, p);
}

/// Hands the index at position `p` of `block` to the block before, and makes room for the next.
#[inline(always)]
fn move_on<T: Scalar, const W: usize>(
    kind: Kind,
    before: &mut Block<T, W>,
    [d, b]: &mut Block<T, W>,
    p: usize,
) {
    let (diagonal, beyond) = (d[p][p], b[p][p]);
    for j in 0..W {
        let incoming = core::mem::take(&mut b[j][p]);
        before[1][p][j] = d[j][p].conj();
        d[j][p] = if kind == Kind::Symmetric {
            incoming
        } else {
            T::ZERO
        };
        d[p][j] = incoming.conj();
    }
    (before[0][p][p], before[1][p][p]) = (diagonal, beyond);
    (d[p][p], b[p]) = (T::ZERO, [T::ZERO; W]);
}
