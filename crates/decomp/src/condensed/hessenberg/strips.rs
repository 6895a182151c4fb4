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

use super::Reach;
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

    /// Takes the log's memory back from the caches of the threads that last read it, all at once. A line at a time, each
    /// would hold up the chase.
    pub fn claim(&mut self) {
        self.entries.as_flattened_mut().fill(T::ZERO);
    }

    /// The work of applying it to so many `lines`.
    fn work(&self, lines: usize) -> usize {
        threads::work([lines, self.entries.len(), 5 * T::PARTS * T::PARTS])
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

/// The strips of H around a `window` of the `active` block, of so many `lines` each. That block is cut in the same way
/// whatever the reach, so the eigenvalues have the same bits with Z as without.
fn around<'a, T: Scalar>(
    h: MatMut<'a, T>,
    (window, active, reach): (Range<usize>, &Range<usize>, Reach),
    lines: usize,
) -> impl Iterator<Item = (Side, MatMut<'a, T>)> + use<'a, T> {
    let (above, below) = h.split_rows(window.start);
    let above = above.into_block(reach.top.., window.clone());
    let (far, near) = above.split_rows(active.start - reach.top);
    let right = below.into_block(..window.len(), window.end..reach.right);
    let by_cols = right
        .col_strips(lines)
        .map(|(_, strip)| (Side::Left, strip));
    by_cols
        .chain(by_rows(near, lines))
        .chain(by_rows(far, lines))
}

fn by_rows<T: Scalar>(
    a: MatMut<'_, T>,
    lines: usize,
) -> impl Iterator<Item = (Side, MatMut<'_, T>)> {
    a.row_strips(lines).map(|(_, strip)| (Side::Right, strip))
}

/// H ← Vᴴ·H·V outside the `window`, and Z ← Z·V, for a V that acts on it.
pub(super) fn rotate<T: Scalar>(
    form: Hessenberg<'_, T>,
    (window, active): (Range<usize>, &Range<usize>),
    v: MatRef<'_, T>,
) -> Result {
    let (reach, lines) = (form.reach(active), crate::tuning::get().transformed_cols);
    let work = threads::work([
        reach.right - reach.top,
        v.nrows(),
        v.ncols(),
        T::PARTS * T::PARTS,
    ]);
    let of_z = form
        .z
        .map(|z| by_rows(z.into_block(.., window.clone()), lines));
    let strips = around(form.h, (window, active, reach), lines).chain(of_z.into_iter().flatten());
    threads::try_for_each(work, strips, |(side, mut strip)| {
        let mut memory = matrix_buffer(strip.nrows(), strip.ncols())?;
        let mut old = memory.matrix(strip.nrows(), strip.ncols());
        old.copy_from(strip.view());
        match side {
            Side::Left => multiply(strip.reborrow(), v.adjoint(), old.view()),
            Side::Right => multiply(strip.reborrow(), old.view(), v),
        }
        Ok(())
    })
}

/// Applies the logged reflectors to H outside their window.
pub(super) fn reflect_h<T: Scalar>(h: MatMut<'_, T>, reach: Reach, log: &Log<'_, T>) -> Result {
    let (window, lines) = (log.train.window(), dispatch!(Scalar: height() -> usize));
    let work = log.work(reach.right - reach.top - window.len());
    let strips = around(h, (window, &log.train.active, reach), lines);
    threads::try_for_each(work, strips, |strip| reflect(strip, lines, log))
}

/// Applies a log that is `due` to Z, if there are both. One thread first does something else `meanwhile`.
pub(super) fn reflect_z<T: Scalar>(
    due: Option<(&mut MatMut<'_, T>, &Log<'_, T>)>,
    meanwhile: &mut (dyn FnMut() + Send),
) -> Result {
    let Some((z, log)) = due else {
        meanwhile();
        return Ok(());
    };
    let (work, lines) = (log.work(z.nrows()), dispatch!(Scalar: height() -> usize));
    let strips = by_rows(z.block_mut(.., log.train.window()), lines);
    let tasks =
        core::iter::once((Some(meanwhile), None)).chain(strips.map(|strip| (None, Some(strip))));
    threads::try_for_each(work, tasks, |(other, strip)| {
        if let Some(other) = other {
            other();
        }
        strip.map_or(Ok(()), |strip| reflect(strip, lines, log))
    })
}

/// Applies a log to one strip, of at most so many `lines`.
fn reflect<T: Scalar>(
    (side, mut strip): (Side, MatMut<'_, T>),
    lines: usize,
    log: &Log<'_, T>,
) -> Result {
    let (used, width) = match side {
        Side::Left => (strip.ncols(), strip.nrows()),
        Side::Right => strip.shape(),
    };
    // The last reflector of a bulge has two entries, and its third column is a spare one.
    let mut memory = buffer(lines * (width + 1))?;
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
