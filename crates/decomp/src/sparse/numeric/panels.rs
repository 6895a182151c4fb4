//! How a front's columns of L are stored, and the two substitutions with them.
//!
//! A solve does one multiplication for each entry that it reads, so it is bound by memory. The columns are
//! cut into *panels* of up to 8, each stored row by row with no zeros above the diagonal: L is then one stream.
//! The right-hand sides lie side by side, so that an entry of L meets a register of them.

use core::ops::Range;

use core_mat::simd::Lanes;
use core_mat::{MatRef, Scalar, threads};

use crate::sparse::lists::take;

/// The columns of a whole panel. The rest of a front's are in panels of 4, and then one that is narrower.
const PANEL: usize = 8;

/// The columns that a thread stores at a time.
const STRIP: usize = 4 * PANEL;

/// How far ahead of the stream to ask for it.
const AHEAD_BYTES: usize = 2048;

/// The entries below the diagonal in the first `cols` columns of a front of this order.
#[inline(always)]
pub(super) fn len(order: usize, cols: usize) -> usize {
    cols * order - cols * (cols + 1) / 2
}

#[inline(always)]
fn width_with(left: usize) -> usize {
    if left >= PANEL { PANEL } else { left.min(4) }
}

/// The start of the panel that ends at column `end`.
#[inline(always)]
fn start_before(end: usize) -> usize {
    let step = if end.is_multiple_of(PANEL) { PANEL } else { 4 };
    (end - 1) / step * step
}

/// Evaluates `$body` with the width of a panel in the constant `$P`.
macro_rules! with_width {
    ($P:ident = $width:expr => $body:expr) => {
        with_width!($P = $width => $body; 1 2 3 4)
    };
    ($P:ident = $width:expr => $body:expr; $($narrow:literal)*) => {
        match $width {
            $($narrow => {
                const $P: usize = $narrow;
                $body
            })*
            _ => {
                const $P: usize = PANEL;
                $body
            }
        }
    };
}

/// Stores the part of `l` that is below its diagonal.
pub(super) fn store<T: Scalar>(mut to: &mut [T], l: MatRef<'_, T>) {
    let (m, k) = l.shape();
    if k <= STRIP {
        return store_strip(to, l);
    }
    let strips = (0..k).step_by(STRIP).map(|j| {
        let strip = l.block(j.., j..k.min(j + STRIP));
        (take(&mut to, len(m - j, strip.ncols())), strip)
    });
    let work = threads::work([m, k, 2 * threads::PASS]);
    threads::for_each(work, strips, |(to, strip)| store_strip(to, strip));
}

fn store_strip<T: Scalar>(mut to: &mut [T], mut l: MatRef<'_, T>) {
    #[inline(always)]
    fn panel<T: Scalar, const P: usize>(to: &mut [T], l: MatRef<'_, T>) {
        let (corner, rows) = to.split_at_mut(len(P, P));
        for i in 0..P {
            (0..i).for_each(|j| corner[len(i, i) + j] = l[(i, j)]);
        }
        let rows = rows.as_chunks_mut::<P>().0;
        let cols: [&[T]; P] = core::array::from_fn(|j| &l.col(j)[P..][..rows.len()]);
        for i in 0..rows.len() {
            (0..P).for_each(|j| rows[i][j] = cols[j][i]);
        }
    }
    while l.ncols() > 0 {
        let width = width_with(l.ncols());
        let to = take(&mut to, len(l.nrows(), width));
        with_width!(P = width => panel::<T, P>(to, l));
        l = l.block(width.., width..);
    }
}

/// A front's columns of L.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a, T> {
    pub entries: &'a [T],
    /// The row of the unknowns for each of its rows. Those of its `pivots` are consecutive.
    pub rows: &'a [u32],
    pub pivots: usize,
}

impl<'a, T: Scalar> Columns<'a, T> {
    #[inline(always)]
    fn panel(self, cols: Range<usize>) -> (&'a [T], &'a [u32]) {
        let m = self.rows.len();
        let entries = &self.entries[len(m, cols.start)..len(m, cols.end)];
        (entries, &self.rows[cols.start..])
    }

    /// X ← L⁻¹·X, for the L that has these columns and otherwise the identity's.
    #[inline(always)]
    pub fn forward<V: Lanes<T>, const W: usize>(self, x: &mut [[T; W]]) {
        let mut j = 0;
        while j < self.pivots {
            let width = width_with(self.pivots - j);
            let (entries, rows) = self.panel(j..j + width);
            with_width!(P = width => forward::<T, V, W, P>(entries, rows, x));
            j += width;
        }
    }

    /// X ← L⁻ᴴ·X.
    #[inline(always)]
    pub fn backward<V: Lanes<T>, const W: usize>(self, x: &mut [[T; W]]) {
        let mut end = self.pivots;
        while end > 0 {
            let j = start_before(end);
            let (entries, rows) = self.panel(j..end);
            with_width!(P = end - j => backward::<T, V, W, P>(entries, rows, x));
            end = j;
        }
    }
}

/// y − l·x.
#[inline(always)]
pub(super) fn less<T: Scalar, const W: usize>(mut y: [T; W], l: T, x: [T; W]) -> [T; W] {
    for c in 0..W {
        y[c] -= l * x[c];
    }
    y
}

#[inline(always)]
fn forward<T: Scalar, V: Lanes<T>, const W: usize, const P: usize>(
    entries: &[T],
    rows: &[u32],
    x: &mut [[T; W]],
) {
    let (corner, below) = entries.split_at(len(P, P));
    let (own, mut known) = (&mut x[rows[0] as usize..][..P], [[T::ZERO; W]; P]);
    for i in 0..P {
        known[i] = own[i];
        for j in 0..i {
            known[i] = less(known[i], corner[len(i, i) + j], known[j]);
        }
        own[i] = known[i];
    }
    for (l, &i) in below.as_chunks::<P>().0.iter().zip(&rows[P..]) {
        V::prefetch(l.as_ptr().wrapping_byte_add(AHEAD_BYTES));
        let mut y = x[i as usize];
        for j in 0..P {
            y = less(y, l[j], known[j]);
        }
        x[i as usize] = y;
    }
}

#[inline(always)]
fn backward<T: Scalar, V: Lanes<T>, const W: usize, const P: usize>(
    entries: &[T],
    rows: &[u32],
    x: &mut [[T; W]],
) {
    let (corner, below) = entries.split_at(len(P, P));
    let (first, mut rest) = (rows[0] as usize, [[T::ZERO; W]; P]);
    rest.copy_from_slice(&x[first..][..P]);
    for (l, &i) in below.as_chunks::<P>().0.iter().zip(&rows[P..]).rev() {
        V::prefetch(l.as_ptr().wrapping_byte_sub(AHEAD_BYTES));
        let known = x[i as usize];
        for j in 0..P {
            rest[j] = less(rest[j], l[j].conj(), known);
        }
    }
    for i in (0..P).rev() {
        for j in 0..i {
            rest[j] = less(rest[j], corner[len(i, i) + j].conj(), rest[i]);
        }
    }
    x[first..][..P].copy_from_slice(&rest);
}
