//! Bringing the rest of H, and Z, up to date with a transformation of a window on the diagonal.
//!
//! They are cut into strips that threads take. A strip is copied to a buffer, transposed if it lies right of the
//! window, so that each SIMD lane holds one line across the window.
//!
//! A sweep's reflectors are applied as they are. Those of one bulge overlap, so each takes two of its three
//! columns from registers, and costs one load, one store and five multiplications. Gathering them into a matrix
//! for a product would take about twice the arithmetic.

use core::ops::Range;

use core_mat::kernels::multiply;
use core_mat::simd::Lanes;
use core_mat::{MatMut, MatRef, Scalar, dispatch, threads};

use super::multishift::Train;
use crate::door::error::Result;
use crate::door::memory::{buffer, matrix_buffer};
use crate::reduce::hessenberg::Hessenberg;
use crate::transform::short::Short;

/// The reflectors of one leg of a train of bulges.
pub(super) struct Log<'a, T> {
    pub train: Train,
    /// For each bulge, a place for each row of the leg. It holds w, and then v but for its 1.
    entries: &'a mut [[T; 5]],
}

impl<'a, T: Scalar> Log<'a, T> {
    pub fn len(bulges: usize, leg: usize) -> usize {
        5 * bulges * leg
    }

    pub fn new(train: Train, memory: &'a mut [T]) -> Self {
        let entries = memory.as_chunks_mut().0;
        Self { train, entries }
    }

    pub fn reborrow(&mut self) -> Log<'_, T> {
        Log::new(self.train.clone(), self.entries.as_flattened_mut())
    }

    #[inline(always)]
    fn place(&self, bulge: usize, row: usize) -> usize {
        bulge * self.train.leg.len() + row + 3 * bulge - self.train.leg.start
    }

    #[inline(always)]
    pub fn set(&mut self, bulge: usize, row: usize, Short { v, w }: Short<T, 3>) {
        self.entries[self.place(bulge, row)] = [w[0], w[1], w[2], v[1], v[2]];
    }
}

/// The side from which a strip is transformed.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

/// Runs `task` on the strips around a `window` of the `active` block, of so many `lines` each. An entry takes this
/// much `work`. The active block is cut in the same way with Z as without, so the eigenvalues have the same bits.
fn for_each<T: Scalar>(
    form: Hessenberg<'_, T>,
    (window, active): (Range<usize>, &Range<usize>),
    (lines, work): (usize, usize),
    task: &(dyn Fn(Side, MatMut<'_, T>) -> Result + Sync),
) -> Result {
    let (reach, Hessenberg { h, z }) = (form.reach(active), form);
    let (above, below) = h.split_rows(window.start);
    let (far, above) = above
        .into_block(reach.top.., window.clone())
        .split_rows(active.start - reach.top);
    let right = below.into_block(..window.len(), window.end..reach.right);
    let z = z.map(|z| z.into_block(.., window.clone()));
    let all = window.start - reach.top + right.ncols() + z.as_ref().map_or(0, MatMut::nrows);
    let by_rows = [Some(above), Some(far), z].into_iter().flatten();
    let strips = (right
        .col_strips(lines)
        .map(|(_, strip)| (Side::Left, strip)))
    .chain(by_rows.flat_map(|a| a.row_strips(lines).map(|(_, strip)| (Side::Right, strip))));
    let work = threads::work([all, window.len(), work, T::PARTS * T::PARTS]);
    threads::try_for_each(work, strips, |(side, strip)| task(side, strip))
}

/// H ← Vᴴ·H·V outside the `window`, and Z ← Z·V, for a V that acts on it.
pub(super) fn rotate<T: Scalar>(
    h: &mut Hessenberg<'_, T>,
    (window, active): (Range<usize>, &Range<usize>),
    v: MatRef<'_, T>,
) -> Result {
    for_each(
        h.reborrow(),
        (window, active),
        (96, v.ncols()),
        &|side, mut strip| {
            let mut memory = matrix_buffer(strip.nrows(), strip.ncols())?;
            let mut old = memory.matrix(strip.nrows(), strip.ncols());
            old.copy_from(strip.view());
            match side {
                Side::Left => multiply(strip.reborrow(), v.adjoint(), old.view()),
                Side::Right => multiply(strip.reborrow(), old.view(), v),
            }
            Ok(())
        },
    )
}

/// Applies the logged reflectors to H outside their window, and to Z.
pub(super) fn reflect<T: Scalar>(h: &mut Hessenberg<'_, T>, log: &Log<'_, T>) -> Result {
    let (window, lines) = (log.train.window(), dispatch!(Scalar: height() -> usize));
    let (width, work) = (window.len(), 3 * log.train.bulges);
    for_each(
        h.reborrow(),
        (window, &log.train.active),
        (lines, work),
        &|side, mut strip| {
            // The last reflector of a bulge has two entries, and its third column is a spare one.
            let mut memory = buffer(lines * (width + 1))?;
            let used = if side == Side::Left {
                strip.ncols()
            } else {
                strip.nrows()
            };
            memory[if used < lines { 0 } else { lines * width }..].fill(T::ZERO);
            let mut copy = MatMut::from_col_stride(&mut memory, used, width, lines);
            match side {
                Side::Left => copy.copy_from(strip.view().adjoint()),
                Side::Right => copy.copy_from(strip.view()),
            }
            let lanes = &mut memory[..];
            dispatch!(Scalar: reflect_lanes(lanes: &'a mut [T], log: &'a Log<'a, T>));
            let copy = MatMut::from_col_stride(&mut memory, used, width, lines);
            match side {
                Side::Left => strip.copy_from(copy.view().adjoint()),
                Side::Right => strip.copy_from(copy.view()),
            }
            Ok(())
        },
    )
}

/// The most registers in a column of a strip. Each waits three multiplications for the last reflector, so five keep the
/// multipliers busy.
const MOST_REGISTERS: usize = 5;

/// The lines in a strip.
#[inline(always)]
fn height<T, V: Lanes<T>>() -> usize {
    V::LEN * (MOST_REGISTERS - usize::from(V::REGISTERS < 32))
}

#[inline(always)]
fn reflect_lanes<T: Scalar, V: Lanes<T>>(strip: &mut [T], log: &Log<'_, T>) {
    let (height, first) = (height::<T, V>(), log.train.window().start);
    for bulge in 0..log.train.bulges {
        let rows = log.train.rows(bulge);
        if rows.is_empty() {
            continue;
        }
        let entries = &log.entries[log.place(bulge, rows.start)..][..rows.len()];
        let mut rest = &mut strip[(rows.start - first) * height..];
        let mut held = [[V::zero(); 2]; MOST_REGISTERS];
        for r in 0..height / V::LEN {
            held[r] = [
                V::load(&rest[r * V::LEN..]),
                V::load(&rest[height + r * V::LEN..]),
            ];
        }
        for &[w0, w1, w2, v1, v2] in entries {
            let (v, w) = ([T::ONE, v1, v2], [w0, w1, w2]);
            let three = &mut rest[..3 * height];
            for r in 0..height / V::LEN {
                let new = V::load(&three[2 * height + r * V::LEN..]);
                let [done, second, third] = Short { v, w }.of_rows([held[r][0], held[r][1], new]);
                done.store(&mut three[r * V::LEN..]);
                held[r] = [second, third];
            }
            rest = &mut rest[height..];
        }
        for r in 0..height / V::LEN {
            held[r][0].store(&mut rest[r * V::LEN..]);
            held[r][1].store(&mut rest[height + r * V::LEN..]);
        }
    }
}
