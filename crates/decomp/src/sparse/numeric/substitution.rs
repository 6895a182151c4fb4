//! Solving with the pieces of a factor: forward from the leaves, through D⁻¹, and back from the root.
//!
//! The pieces of a wave run at once. On the way up each adds what its senders left in their last rows, and on the
//! way down it copies those rows from its receiver. So every sum has one order, on any threads.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::simd::Lanes;
use core_mat::{MatMut, MatRef, Scalar, dispatch, threads};

use super::panels::less;
use super::piece::Piece;
use super::pivots::{Blocks, Summary};
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, listed};
use crate::sparse::lists::{take, zeros};

/// The most right-hand sides in one pass over L.
const MOST_SIDES: usize = 8;

/// The rows of the solution that a thread copies out at a time.
const STRIP: usize = 4096;

/// The factors of S·A·S.
#[derive(Clone)]
pub(in crate::sparse) struct Factors<T: Scalar> {
    memory: Vec<T>,
    pub pieces: Vec<Piece<T>>,
    /// The pieces of each wave, and the work of a pass over them.
    waves: Vec<(Range<usize>, usize)>,
    /// The variable of each column of the analysis.
    order: Vec<u32>,
    /// S, and the row of the unknowns, for each variable.
    pub scales: Vec<T::Real>,
    homes: Vec<u32>,
}

/// Inverts D, and says what it was.
pub(in crate::sparse) fn summarise<T: Scalar>(pieces: &mut [Piece<T>]) -> Result<Summary> {
    let mut summary = Summary::EMPTY;
    for Piece {
        diagonal, beside, ..
    } in pieces
    {
        if !MatRef::from(&*diagonal).norm_max().is_finite() {
            return Err(Error::Overflow);
        }
        Blocks { diagonal, beside }.invert(&mut summary);
    }
    Ok(summary)
}

impl<T: Scalar> Factors<T> {
    pub fn new(
        memory: Vec<T>,
        mut pieces: Vec<Piece<T>>,
        waves: impl Iterator<Item = Range<usize>>,
        order: &[u32],
        scales: Vec<T::Real>,
    ) -> Result<Self> {
        let (mut homes, mut end) = (zeros::<u32>(order.len())?, 0);
        for k in 0..pieces.len() {
            let (earlier, later) = pieces.split_at_mut(k);
            let (piece, mut first) = (&mut later[0], 0);
            piece.unknowns = end..end + piece.unknowns.len();
            end = piece.unknowns.end;
            u32::try_from(end).map_err(|_| Error::OutOfMemory)?;
            for (&v, &home) in order[piece.columns.clone()].iter().zip(&piece.homes) {
                homes[v as usize] = piece.unknowns.start as u32 + home;
            }
            for &sender in &piece.senders {
                earlier[sender].receiver = Some((k, first));
                first += earlier[sender].sent();
            }
        }
        let work = |piece: &Piece<T>| threads::PASS * (piece.entries() + 4 * piece.rows.len());
        let waves = listed(waves.map(|wave| (wave.clone(), pieces[wave].iter().map(work).sum())))?;
        let order = listed(order.iter().copied())?;
        Ok(Self {
            memory,
            pieces,
            waves,
            order,
            scales,
            homes,
        })
    }

    /// The first variable whose pivot is zero.
    pub fn first_zero(&self) -> Option<usize> {
        (0..self.homes.len()).find(|&v| {
            let row = self.homes[v] as usize;
            let mut piece = &self.pieces[self.pieces.partition_point(|p| p.unknowns.end <= row)];
            let mut i = row - piece.unknowns.start;
            while let (Some(sent), Some((k, first))) =
                (i.checked_sub(piece.pivots()), piece.receiver)
            {
                piece = &self.pieces[k];
                i = piece.received[first + sent] as usize;
            }
            let is_paired = piece.beside[i.saturating_sub(1)..=i]
                .iter()
                .any(|&b| b != T::ZERO);
            piece.diagonal[i] == T::Real::ZERO && !is_paired
        })
    }

    /// X ← A⁻¹·X, for a finite X.
    pub fn solve(&self, x: MatMut<'_, T>) -> Result {
        let rows = self.pieces.last().map_or(0, |piece| piece.unknowns.end);
        let mut memory = buffer::<T>(rows * x.ncols().min(MOST_SIDES).next_power_of_two())?;
        x.col_strips(MOST_SIDES)
            .try_for_each(|(_, x)| match x.ncols() {
                1 => self.pass::<1>(x, &mut memory.as_chunks_mut().0[..rows]),
                2 => self.pass::<2>(x, &mut memory.as_chunks_mut().0[..rows]),
                3 | 4 => self.pass::<4>(x, &mut memory.as_chunks_mut().0[..rows]),
                _ => self.pass::<MOST_SIDES>(x, &mut memory.as_chunks_mut().0[..rows]),
            })
    }

    /// The rows of the unknowns that these pieces have.
    fn rows_of(&self, pieces: &Range<usize>) -> Range<usize> {
        self.pieces[pieces.start].unknowns.start..self.pieces[pieces.end - 1].unknowns.end
    }

    /// Runs `task` on each piece of a wave, whose rows of the unknowns are the first of `rows`.
    fn for_shares<const W: usize>(
        &self,
        (pieces, work): &(Range<usize>, usize),
        mut rows: &mut [[T; W]],
        others: &[[T; W]],
        task: impl Fn(Share<'_, T>) + Sync,
    ) {
        let shares = self.pieces[pieces.clone()].iter().map(|piece| Share {
            f: self,
            piece,
            own: take(&mut rows, piece.unknowns.len()).as_flattened_mut(),
            others: others.as_flattened(),
        });
        threads::for_each(*work, shares, task);
    }

    fn pass<const W: usize>(&self, x: MatMut<'_, T>, unknowns: &mut [[T; W]]) -> Result {
        let b = x.view();
        for wave in &self.waves {
            let (earlier, rest) = unknowns.split_at_mut(self.rows_of(&wave.0).start);
            self.for_shares(
                wave,
                rest,
                earlier,
                |share| dispatch!(Scalar: forward<W>(share: Share<'a, T>, b: MatRef<'a, T>)),
            );
        }
        for wave in self.waves.iter().rev() {
            let Range { start, end } = self.rows_of(&wave.0);
            let (rest, later) = unknowns.split_at_mut(end);
            self.for_shares(
                wave,
                &mut rest[start..],
                later,
                |share| dispatch!(Scalar: backward<W>(share: Share<'a, T>, end: usize)),
            );
        }
        let (unknowns, work) = (
            &*unknowns,
            threads::work([x.nrows(), W + 2, 2 * threads::PASS]),
        );
        threads::try_for_each(work, x.row_strips(STRIP), |(top, mut strip)| {
            let mut is_finite = true;
            for c in 0..strip.ncols().min(W) {
                let sources = self.homes[top..].iter().zip(&self.scales[top..]);
                for (x, (&home, &scale)) in strip.col_mut(c).iter_mut().zip(sources) {
                    *x = unknowns[home as usize][c].times(scale);
                    is_finite &= x.is_finite();
                }
            }
            is_finite.then_some(()).ok_or(Error::Overflow)
        })
    }
}

/// A piece, its rows of the unknowns, and the rows of the waves that are done.
struct Share<'a, T: Scalar> {
    f: &'a Factors<T>,
    piece: &'a Piece<T>,
    own: &'a mut [T],
    others: &'a [T],
}

#[inline(always)]
fn forward<T: Scalar, V: Lanes<T>, const W: usize>(share: Share<'_, T>, b: MatRef<'_, T>) {
    let (f, piece, earlier) = (share.f, share.piece, share.others.as_chunks::<W>().0);
    let x = share.own.as_chunks_mut::<W>().0;
    x.fill([T::ZERO; W]);
    let mut sides = [b.col(0); W];
    for c in 0..W {
        sides[c] = &b.col(c.min(b.ncols() - 1))[..f.scales.len()];
    }
    for (&v, &home) in f.order[piece.columns.clone()].iter().zip(&piece.homes) {
        let (scale, row) = (f.scales[v as usize], &mut x[home as usize]);
        for c in 0..W {
            row[c] = sides[c][v as usize].times(scale);
        }
    }
    let mut received = piece.received.iter();
    for sender in piece.senders.iter().map(|&k| &f.pieces[k]) {
        let sent = &earlier[sender.unknowns.clone()][sender.pivots()..];
        for (&row, &i) in sent.iter().zip(&mut received) {
            x[i as usize] = less(x[i as usize], -T::ONE, row);
        }
    }
    let mut first = 0;
    for block in &piece.blocks {
        piece.columns_of(block, first, &f.memory).forward::<V, W>(x);
        first += block.order as usize;
    }
    let mut k = 0;
    while k < piece.pivots() {
        let (d, beside, y) = (piece.diagonal[k], piece.beside[k], x[k]);
        for c in 0..W {
            x[k][c] = y[c].times(d);
        }
        if beside != T::ZERO {
            let (d, z) = (piece.diagonal[k + 1], x[k + 1]);
            x[k] = less(x[k], -beside.conj(), z);
            x[k + 1] = less(z.map(|z| z.times(d)), -beside, y);
            k += 1;
        }
        k += 1;
    }
}

/// The rows of the later waves start after the first `skipped`.
#[inline(always)]
fn backward<T: Scalar, V: Lanes<T>, const W: usize>(share: Share<'_, T>, skipped: usize) {
    let (f, piece, later) = (share.f, share.piece, share.others.as_chunks::<W>().0);
    let x = share.own.as_chunks_mut::<W>().0;
    if let Some((k, first)) = piece.receiver {
        let theirs = &later[f.pieces[k].unknowns.start - skipped..];
        for (x, &i) in x[piece.pivots()..]
            .iter_mut()
            .zip(&f.pieces[k].received[first..])
        {
            *x = theirs[i as usize];
        }
    }
    let mut first = piece.rows.len();
    for block in piece.blocks.iter().rev() {
        first -= block.order as usize;
        piece
            .columns_of(block, first, &f.memory)
            .backward::<V, W>(x);
    }
}
