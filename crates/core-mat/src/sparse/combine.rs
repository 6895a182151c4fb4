//! The sum and the product of two sparse matrices. Neither stores an entry that cancels exactly.
//!
//! A sum merges two sorted rows. Row i of a product A·B is the sum of the rows of B that row i of A
//! picks (Gustavson), so its cost is that of the multiplications alone. Threads take ranges of rows.

use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;

use super::{SparseMat, prefetch};
use crate::buffer::{try_collect, try_zeros};
use crate::{Scalar, threads};

/// Where some rows of a result are written.
struct Rows<'a, T> {
    ends: &'a mut [usize],
    indices: &'a mut [u32],
    values: &'a mut [T],
}

/// A + sign·B.
pub(super) fn merge<T: Scalar>(
    a: &SparseMat<T>,
    sign: T,
    b: &SparseMat<T>,
) -> Option<SparseMat<T>> {
    let before = |i: usize| a.offsets[i] + b.offsets[i];
    let room = |rows: Range<usize>| Some(before(rows.end) - before(rows.start));
    assemble(a, a.cols, a.work(), &room, &|rows, out| {
        let mut len = 0;
        for (i, end) in rows.zip(out.ends) {
            let mut put = |j: u32, x: T| {
                (out.indices[len], out.values[len]) = (j, x);
                len += usize::from(x != T::ZERO);
            };
            let ((left, x), (right, y), mut p, mut q) = (a.row(i), b.row(i), 0, 0);
            while p < left.len() && q < right.len() {
                // Which comes first cannot be predicted, so no branch asks.
                let (from_a, from_b) = (left[p] <= right[q], right[q] <= left[p]);
                let term = |is_in, x: &T| [T::ZERO, *x][usize::from(is_in)];
                let j = select_unpredictable(from_a, left[p], right[q]);
                put(j, term(from_a, &x[p]) + sign * term(from_b, &y[q]));
                (p, q) = (p + usize::from(from_a), q + usize::from(from_b));
            }
            (p..left.len()).for_each(|p| put(left[p], x[p]));
            (q..right.len()).for_each(|q| put(right[q], sign * y[q]));
            *end = len;
        }
        Some(())
    })
}

/// A·B.
pub(super) fn multiply<T: Scalar>(a: &SparseMat<T>, b: &SparseMat<T>) -> Option<SparseMat<T>> {
    let work = threads::work([a.work(), b.nnz().div_ceil(b.nrows().max(1))]);
    let room = |rows: Range<usize>| {
        let (mut reached, mut count) = (Reached::new(b)?, 0usize);
        for i in rows {
            for_each_term(a, i, b, |j, _| reached.add(j));
            count = count.checked_add(reached.count)?;
            reached.clear();
        }
        Some(count)
    };
    assemble(a, b.cols, work, &room, &|rows, out| {
        let (mut reached, mut sums, mut len) = (Reached::new(b)?, try_zeros::<T>(b.cols)?, 0);
        for (i, end) in rows.zip(out.ends) {
            for_each_term(a, i, b, |j, term| {
                reached.add(j);
                sums[j as usize] += term;
            });
            for &j in reached.take_in_order() {
                let sum = core::mem::take(&mut sums[j as usize]);
                (out.indices[len], out.values[len]) = (j, sum);
                len += usize::from(sum != T::ZERO);
            }
            *end = len;
        }
        Some(())
    })
}

/// Visits the column and the value of each term of row `i` of A·B.
#[inline(always)]
fn for_each_term<T: Scalar>(
    a: &SparseMat<T>,
    i: usize,
    b: &SparseMat<T>,
    mut visit: impl FnMut(u32, T),
) {
    for at in a.offsets[i]..a.offsets[i + 1] {
        // The rows of B come in no order, so later ones are fetched meanwhile.
        if let Some(&later) = a.indices.get(at + 16) {
            prefetch(&b.offsets, later as usize);
            let soon = b.offsets[a.indices[at + 8] as usize];
            prefetch(&b.indices, soon);
            prefetch(&b.values, soon);
        }
        let ((row, x), factor) = (b.row(a.indices[at] as usize), a.values[at]);
        (row.iter().zip(x)).for_each(|(&j, &x)| visit(j, factor * x));
    }
}

/// The columns that a row of a product has reached: a bit for each, and a list of them.
struct Reached {
    bits: Vec<u64>,
    list: Vec<u32>,
    count: usize,
}

impl Reached {
    fn new<T: Scalar>(b: &SparseMat<T>) -> Option<Self> {
        let (bits, list) = (
            try_zeros(b.cols.div_ceil(64))?,
            try_zeros(b.cols.min(b.nnz()) + 1)?,
        );
        Some(Self {
            bits,
            list,
            count: 0,
        })
    }

    #[inline(always)]
    fn add(&mut self, j: u32) {
        let (word, bit) = (&mut self.bits[j as usize / 64], 1 << (j % 64));
        self.list[self.count] = j;
        self.count += usize::from(*word & bit == 0);
        *word |= bit;
    }

    #[inline(always)]
    fn clear(&mut self) -> &mut [u32] {
        let list = &mut self.list[..core::mem::take(&mut self.count)];
        list.iter().for_each(|&j| self.bits[j as usize / 64] = 0);
        list
    }

    /// Clears them, and returns them sorted. Many are read off the bits, which are in order.
    #[inline(always)]
    fn take_in_order(&mut self) -> &[u32] {
        if self.bits.len() > 4 * self.count {
            let list = self.clear();
            list.sort_unstable();
            return list;
        }
        let mut len = 0;
        for (k, word) in self.bits.iter_mut().enumerate() {
            let mut word = core::mem::take(word);
            // Taking bits by threes, whether or not they are there, saves unpredictable branches.
            loop {
                for _ in 0..3 {
                    self.list[len] = (64 * k as u32).wrapping_add(word.trailing_zeros());
                    len += usize::from(word != 0);
                    word &= word.wrapping_sub(1);
                }
                if word == 0 {
                    break;
                }
            }
        }
        self.count = 0;
        &self.list[..len]
    }
}

type Room<'a> = &'a (dyn Fn(Range<usize>) -> Option<usize> + Sync);
type Write<'a, T> = &'a (dyn Fn(Range<usize>, Rows<'_, T>) -> Option<()> + Sync);

/// The matrix with a row for each of A's. A range of them takes no more than its `room`, in which
/// `write` puts it. What it leaves unused is closed up afterwards.
fn assemble<T: Scalar>(
    a: &SparseMat<T>,
    cols: usize,
    work: usize,
    room: Room<'_>,
    write: Write<'_, T>,
) -> Option<SparseMat<T>> {
    let count = threads::count(work);
    let mut parts = try_collect((0..count).map(|k| (a.part(k, count), 0)))?;
    let measure =
        |(rows, len): &mut (Range<usize>, usize)| room(rows.clone()).map(|n| *len = n).ok_or(());
    threads::try_for_each(work, &mut parts, measure).ok()?;
    let total = (parts.iter()).try_fold(0usize, |sum, part| sum.checked_add(part.1))?;
    let mut c = SparseMat {
        cols,
        offsets: try_zeros(a.offsets.len())?,
        indices: try_zeros(total)?,
        values: try_zeros(total)?,
    };
    let (mut ends, mut indices, mut values) =
        (&mut c.offsets[1..], &mut c.indices[..], &mut c.values[..]);
    let tasks = parts.iter().cloned().map(|(rows, len)| {
        let out = Rows {
            ends: ends.split_off_mut(..rows.len()).unwrap_or_default(),
            indices: indices.split_off_mut(..len).unwrap_or_default(),
            values: values.split_off_mut(..len).unwrap_or_default(),
        };
        (rows, out)
    });
    threads::try_for_each(work, tasks, |(rows, out)| write(rows, out).ok_or(())).ok()?;

    let (mut from, mut to) = (0, 0);
    for (rows, len) in parts {
        let ends = &mut c.offsets[1..][rows];
        let used = ends.last().copied().unwrap_or(0);
        ends.iter_mut().for_each(|end| *end += to);
        if from != to {
            c.indices.copy_within(from..from + used, to);
            c.values.copy_within(from..from + used, to);
        }
        (from, to) = (from + len, to + used);
    }
    c.indices.truncate(to);
    c.values.truncate(to);
    Some(c)
}
