//! The multifrontal method of Duff and Reid: each front, from the leaves up, is summed from its entries of A and its
//! children's updates, has its own variables eliminated, and leaves an update of its own.
//!
//! A front's rows are the variables that its children delayed, then its own, and then the later ones.
//! Children are added in one order, so the bits do not depend on which thread took which part.

use alloc::vec::Vec;
use core::ops::Range;

use core_mat::buffer::Buffer;
use core_mat::{MatMut, MatRef, Scalar, threads};

use super::assembly::{self, Incoming, padded};
use super::elimination::Dense;
use super::piece::{Block, Piece};
use super::pivots::{Blocks, Pivoting};
use super::{panels, update};
use crate::door::error::{Error, Result};
use crate::door::memory::{buffer, listed, with_room};
use crate::door::progress::Monitor;
use crate::sparse::lists::{extend, push, reserve, take, zeros};
use crate::sparse::shifted::Values;
use crate::sparse::symbolic::fronts::{Front, Places};
use crate::sparse::symbolic::parts::{Part, triangle, waves};

#[derive(Clone, Copy)]
pub(in crate::sparse) struct Job<'a, T: Scalar> {
    pub fronts: &'a [Front],
    pub places: &'a Places,
    pub parts: &'a [Part],
    /// The variable of each column.
    pub order: &'a [u32],
    pub values: &'a Values<T>,
    pub pivoting: Pivoting,
}

/// The numbers that fronts of up to this order are factored in.
pub(in crate::sparse) fn front_len<T>(order: usize) -> usize {
    let shape = padded::<T>(order);
    (shape.stride.saturating_mul(shape.cols)).saturating_add(update::scratch_len::<T>(order, order))
}

/// Updates that wait for their parents, the latest last.
#[derive(Default)]
struct Stack<T> {
    updates: Vec<Waiting>,
    values: Vec<T>,
}

#[derive(Clone)]
struct Waiting {
    front: usize,
    delayed: usize,
    values: Range<usize>,
    /// Where its rows start in the piece's.
    rows: usize,
}

impl<T: Scalar> Stack<T> {
    fn with_room(len: u64) -> Result<Self> {
        let values = zeros(usize::try_from(len).map_err(|_| Error::OutOfMemory)?)?;
        let updates = Vec::new();
        Ok(Self { updates, values })
    }

    /// The room for one more update of this order.
    fn push(
        &mut self,
        front: usize,
        delayed: usize,
        order: usize,
        rows: usize,
    ) -> Result<&mut [T]> {
        let start = self.updates.last().map_or(0, |last| last.values.end);
        let values = start..start + triangle(order) as usize;
        if let Some(more) = values.end.checked_sub(self.values.len()) {
            reserve(&mut self.values, more)?;
            self.values.resize(values.end, T::ZERO);
        }
        push(
            &mut self.updates,
            Waiting {
                front,
                delayed,
                values,
                rows,
            },
        )?;
        Ok(&mut self.values[start..])
    }
}

impl<T: Scalar> Job<'_, T> {
    /// Factors every part. L goes to `memory`, which has the length that the analysis predicted, or is not kept.
    pub fn run(self, memory: Option<&mut [T]>, monitor: Monitor<'_>) -> Result<Vec<Piece<T>>> {
        let (parts, keeps, mut memory) = (self.parts, memory.is_some(), memory.unwrap_or_default());
        let mut pieces = listed(parts.iter().map(|_| Piece::default()))?;
        let mut sent = listed(parts.iter().map(|_| Stack::default()))?;
        let (total, mut done) = (parts.iter().map(|part| part.work).sum::<f64>(), 0.0);
        let mut report = |work: f64| {
            done += work;
            monitor.report(
                "factoring",
                (100.0 * done / total + 1e-6) as usize,
                Some(100),
            )
        };
        report(0.0)?;
        let (mut shared, mut offset) = (None, 0);
        let largest = parts.iter().map(|part| part.largest).max().unwrap_or(0);
        for wave in waves(parts) {
            let (earlier, outboxes) = sent.split_at_mut(wave.start);
            let (mut together, mut alone) = (with_room(wave.len())?, with_room(wave.len())?);
            let small = parts[wave.clone()].iter().filter(|part| !part.is_shared());
            let work: f64 = small.map(|part| part.work).sum();
            for ((k, piece), outbox) in wave.clone().zip(&mut pieces[wave.clone()]).zip(outboxes) {
                let (part, len) = (&parts[k], if keeps { parts[k].entries as usize } else { 0 });
                let task = Task {
                    job: self,
                    part,
                    earlier,
                    piece,
                    outbox,
                    memory: take(&mut memory, len),
                    offset,
                    keeps,
                };
                offset += len;
                let is_alone = part.is_shared() || part.work > 0.75 * work;
                if is_alone { &mut alone } else { &mut together }.push(task);
            }
            let work = together.iter().map(|task| task.part.work).sum::<f64>();
            threads::try_for_each(work as usize, together, |task| task.run(&mut None))?;
            report(work)?;
            for task in alone {
                if shared.is_none() {
                    shared = Some(buffer(front_len::<T>(largest))?);
                }
                let work = task.part.work;
                task.run(&mut shared).and_then(|()| report(work))?;
            }
            for k in wave.flat_map(|k| &pieces[k].senders) {
                sent[*k] = Stack::default();
            }
        }
        Ok(pieces)
    }

    /// A leading block of the matrix that holds every variable which the pivot of this column depends on.
    #[cold]
    fn not_definite(self, front: usize, column: usize) -> Error {
        let below = self.fronts[..front].iter().rev();
        let lowest = below
            .take_while(|lower| lower.parent as usize <= front)
            .last();
        let first = lowest.unwrap_or(&self.fronts[front]).first as usize;
        let order = self.order[first..=column]
            .iter()
            .max()
            .map_or(0, |&v| v as usize + 1);
        Error::NotPositiveDefinite { order }
    }
}

/// The factorization of one part.
struct Task<'a, T: Scalar> {
    job: Job<'a, T>,
    part: &'a Part,
    /// What the parts of earlier waves have sent.
    earlier: &'a [Stack<T>],
    piece: &'a mut Piece<T>,
    outbox: &'a mut Stack<T>,
    /// What is left of its share of the factor's memory, and where in the whole that starts.
    memory: &'a mut [T],
    offset: usize,
    keeps: bool,
}

/// Lists that are used again for each front.
struct Lists<T> {
    stack: Stack<T>,
    /// The front's row for each row of each child's update.
    rows: Vec<u32>,
    ends: Vec<u32>,
    origins: Vec<u32>,
}

impl<T: Scalar> Task<'_, T> {
    fn run(mut self, space: &mut Option<Buffer<T>>) -> Result {
        let (part, parts) = (self.part, self.job.parts);
        let fronts = &self.job.fronts[part.fronts.clone()];
        let columns = fronts[0].first as usize..fronts[fronts.len() - 1].columns().end;
        let mut senders = listed((0..self.earlier.len()).filter(|&k| part.receives(&parts[k])))?;
        senders.sort_unstable_by_key(|&k| (parts[k].receiver, k));
        reserve(&mut self.piece.diagonal, columns.len())?;
        reserve(&mut self.piece.beside, columns.len())?;
        if self.keeps {
            self.piece.blocks = with_room(fronts.len())?;
            self.piece.rows = with_room(fronts.iter().map(|front| front.order()).sum())?;
            self.piece.homes = with_room(columns.len())?;
        }
        *self.outbox = Stack::with_room(part.sent)?;
        let mut lists = Lists {
            stack: Stack::with_room(part.waiting)?,
            rows: Vec::new(),
            ends: Vec::new(),
            origins: Vec::new(),
        };
        let mut later = &senders[..];
        for s in part.fronts.clone() {
            let count = later
                .iter()
                .take_while(|&&k| parts[k].receiver as usize == s)
                .count();
            self.front(s, &later[..count], &mut lists, space)?;
            later = &later[count..];
        }
        (self.piece.columns, self.piece.senders) = (columns, senders);
        self.piece.resolve();
        Ok(())
    }

    fn front(
        &mut self,
        s: usize,
        senders: &[usize],
        lists: &mut Lists<T>,
        space: &mut Option<Buffer<T>>,
    ) -> Result {
        let (job, front, earlier) = (self.job, self.job.fronts[s], self.earlier);
        let waiting = &lists.stack.updates;
        let is_child = |update: &&Waiting| job.fronts[update.front].parent as usize == s;
        let kept = waiting.len() - waiting.iter().rev().take_while(is_child).count();
        let stacks = senders
            .iter()
            .map(|&k| (&earlier[k], 0))
            .chain([(&lists.stack, kept)]);
        let children = stacks.flat_map(|(stack, first)| {
            let values = |update: &Waiting| &stack.values[update.values.clone()];
            stack.updates[first..]
                .iter()
                .map(move |update| (update, values(update)))
        });
        let delayed: usize = children.clone().map(|(update, _)| update.delayed).sum();
        let (own, order) = (delayed + front.width as usize, delayed + front.order());

        if space
            .as_ref()
            .is_none_or(|space| space.len() < front_len::<T>(order))
        {
            *space = None;
            let largest = self.part.largest.max(order + delayed.min(order / 8));
            *space = Some(buffer(front_len::<T>(largest))?);
        }
        let (space, shape) = (space.as_deref_mut().unwrap_or_default(), padded::<T>(order));
        let (a, scratch) = space.split_at_mut(shape.stride * shape.cols);
        let mut a = MatMut::from_col_stride(a, shape.rows, shape.cols, shape.stride);

        assembly::clear(a.reborrow(), order);
        lists.rows.clear();
        lists.ends.clear();
        extend(&mut lists.ends, 0..order as u32)?;
        let mut next = 0;
        for (update, values) in children {
            let (start, places) = (lists.rows.len(), job.places.of_update(update.front));
            extend(&mut lists.rows, next..next + update.delayed as u32)?;
            extend(&mut lists.rows, places.iter().map(|&i| i + delayed as u32))?;
            next += update.delayed as u32;
            let rows = &lists.rows[start..];
            assembly::add(
                a.reborrow(),
                order,
                Incoming { values, rows },
                &mut lists.ends,
            );
        }
        self.add_entries(s, a.block_mut(delayed.., delayed..));

        let pivots = self.eliminate(a.reborrow(), order, own, &mut lists.origins, scratch)?;
        if pivots < own && job.pivoting == Pivoting::None {
            return Err(job.not_definite(s, front.first as usize + pivots));
        } else if pivots < own && front.height == 0 {
            return Err(Error::Overflow);
        }
        let (l, update) = (
            a.view().block(..order, ..pivots),
            a.view().block(pivots..order, pivots..order),
        );
        let (first_row, is_sent) = (self.piece.rows.len(), front.parent == self.part.receiver);
        if self.keeps {
            self.link(lists, kept, delayed, order, pivots)?;
            self.store(l, is_sent)?;
        }
        lists.stack.updates.truncate(kept);
        if front.height > 0 {
            let stack = if is_sent {
                &mut *self.outbox
            } else {
                &mut lists.stack
            };
            assembly::pack(
                stack.push(s, own - pivots, order - pivots, first_row + pivots)?,
                update,
            );
        }
        Ok(())
    }

    fn add_entries(&self, s: usize, mut a: MatMut<'_, T>) {
        let (job, (slots, places)) = (self.job, self.job.places.of_entries(s));
        for (j, &v) in job.order[job.fronts[s].columns()].iter().enumerate() {
            a[(j, j)] += T::from_real(job.values.diagonal[v as usize]);
        }
        for (&[i, j], &x) in places.iter().zip(&job.values.below[slots]) {
            a[(i as usize, j as usize)] += x;
        }
    }

    /// Adds the front's pivots to D, and returns their number.
    fn eliminate(
        &mut self,
        a: MatMut<'_, T>,
        order: usize,
        own: usize,
        origins: &mut Vec<u32>,
        scratch: &mut [T],
    ) -> Result<usize> {
        let (before, piece) = (self.piece.pivots(), &mut *self.piece);
        origins.clear();
        extend(origins, 0..own as u32)?;
        extend(&mut piece.diagonal, (0..own).map(|_| T::Real::ZERO))?;
        extend(&mut piece.beside, (0..own).map(|_| T::ZERO))?;
        let d = Blocks {
            diagonal: &mut piece.diagonal[before..],
            beside: &mut piece.beside[before..],
        };
        let pivoting = self.job.pivoting;
        let pivots = Dense {
            a,
            order,
            d,
            origins,
            scratch,
            pivoting,
        }
        .eliminate();
        piece.diagonal.truncate(before + pivots);
        piece.beside.truncate(before + pivots);
        Ok(pivots)
    }

    /// Adds the front's rows to the piece's, and points its variables and its children's rows at them.
    fn link(
        &mut self,
        lists: &mut Lists<T>,
        kept: usize,
        delayed: usize,
        order: usize,
        pivots: usize,
    ) -> Result {
        let (piece, own) = (&mut *self.piece, lists.origins.len());
        let first =
            u32::try_from(piece.rows.len() + order).map_err(|_| Error::OutOfMemory)? - order as u32;
        let start = (piece.pivots() - pivots) as u32;
        extend(&mut piece.rows, start..start + order as u32)?;
        let moved = &mut lists.ends[..own];
        (0..)
            .zip(&lists.origins)
            .for_each(|(i, &origin)| moved[origin as usize] = i);
        let place = |&i: &u32| first + moved.get(i as usize).unwrap_or(&i);
        extend(
            &mut piece.homes,
            moved[delayed..].iter().map(|&i| first + i),
        )?;
        let mut rows = &lists.rows[..];
        for update in lists.stack.updates[kept..].iter().rev() {
            let (len, theirs);
            len = update.delayed + self.job.fronts[update.front].height as usize;
            (rows, theirs) = rows.split_at(rows.len() - len);
            (piece.rows[update.rows..].iter_mut().zip(theirs)).for_each(|(to, i)| *to = place(i));
        }
        extend(&mut piece.received, rows.iter().map(place))
    }

    fn store(&mut self, l: MatRef<'_, T>, is_sent: bool) -> Result {
        let (len, piece) = (panels::len(l.nrows(), l.ncols()), &mut *self.piece);
        let has_overflowed = len > self.memory.len();
        let entries = if has_overflowed {
            piece.overflow.len()
        } else {
            self.offset
        };
        if has_overflowed {
            extend(&mut piece.overflow, (0..len).map(|_| T::ZERO))?;
            panels::store(&mut piece.overflow[entries..], l);
        } else {
            panels::store(take(&mut self.memory, len), l);
            self.offset += len;
        }
        let (order, pivots) = (l.nrows() as u32, l.ncols() as u32);
        push(
            &mut piece.blocks,
            Block {
                order,
                pivots,
                entries,
                has_overflowed,
                is_sent,
            },
        )
    }
}
