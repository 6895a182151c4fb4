//! Counting, in blocks of documents that share nothing.
//!
//! Each block numbers the terms as it meets them, in a table small enough to stay in cache. Once
//! the vocabulary is known, a block looks each of its terms up once, and renumbers its rows.

use alloc::string::String;
use alloc::vec::Vec;

use core_mat::{Real, SparseMat, threads};
use decomp::Monitor;

use super::room::push;
use super::tokens::for_each_term;
use super::{Error, Vocabulary};
use crate::numbers::{filled, listed, with_room};
use crate::tuning;

/// The work of counting a byte, in the units of [`threads::count`].
const BYTE_WORK: usize = 100;

/// How much a term is used.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub documents: usize,
    pub occurrences: usize,
}

/// The counts of a block, in its own numbering.
pub(super) struct Tally {
    pub terms: Vocabulary,
    pub usage: Vec<Usage>,
    /// The term and count of each entry, row after row.
    entries: Vec<(usize, usize)>,
    /// Row i is `entries[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<usize>,
}

impl Tally {
    pub fn of_blocks(documents: &[&str], monitor: Monitor<'_>) -> Result<Vec<Self>, Error> {
        let (full, wave) = (tuning::get().text_block, tuning::get().reported_blocks);
        let mut bytes = 0;
        let blocks = listed(documents.split_inclusive(|document| {
            bytes = document.len() + if bytes < full { bytes } else { 0 };
            bytes >= full
        }))?;
        let mut tallies = with_room(blocks.len())?;
        for _ in &blocks {
            tallies.push(Self::empty()?);
        }
        let mut done = 0;
        for (blocks, tallies) in blocks.chunks(wave).zip(tallies.chunks_mut(wave)) {
            let work = threads::work([blocks.len() - 1, full, BYTE_WORK]);
            threads::try_for_each(work, blocks.iter().zip(tallies), |(block, tally)| {
                tally.add(block)
            })?;
            done += blocks.iter().map(|block| block.len()).sum::<usize>();
            monitor.report("counting terms", done, Some(documents.len()))?;
        }
        Ok(tallies)
    }

    fn empty() -> Result<Self, Error> {
        Ok(Self {
            terms: Vocabulary::empty()?,
            usage: Vec::new(),
            entries: Vec::new(),
            bounds: filled(0, 1)?,
        })
    }

    fn add(&mut self, documents: &[&str]) -> Result<(), Error> {
        // One past each term's latest entry. If that is in the current row, the term is not new to it.
        let (mut latest, mut lowered) = (Vec::new(), String::new());
        for document in documents {
            let row_start = self.entries.len();
            for_each_term(document, &mut lowered, |term| {
                let term = self.terms.insert(term)?;
                if term == latest.len() {
                    push(&mut latest, 0)?;
                }
                if latest[term] <= row_start {
                    push(&mut self.entries, (term, 0))?;
                    latest[term] = self.entries.len();
                }
                self.entries[latest[term] - 1].1 += 1;
                Ok(())
            })?;
            push(&mut self.bounds, self.entries.len())?;
        }
        self.usage = filled(Usage::default(), self.terms.len())?;
        for &(term, count) in &self.entries {
            self.usage[term].documents += 1;
            self.usage[term].occurrences += count;
        }
        Ok(())
    }

    /// Drops the terms that `vocabulary` lacks, gives the rest its columns, and sorts each row.
    fn renumber(&mut self, vocabulary: &Vocabulary) -> Result<(), Error> {
        let columns = listed(self.terms.terms().map(|term| vocabulary.index_of(term)))?;
        let (mut read, mut kept) = (0, 0);
        for end in &mut self.bounds[1..] {
            let row_start = kept;
            for at in read..*end {
                let (term, count) = self.entries[at];
                if let Some(column) = columns[term] {
                    self.entries[kept] = (column, count);
                    kept += 1;
                }
            }
            self.entries[row_start..kept].sort_unstable_by_key(|entry| entry.0);
            (read, *end) = (*end, kept);
        }
        self.entries.truncate(kept);
        Ok(())
    }
}

/// The blocks' rows as one matrix, with a column for each term of `vocabulary`.
pub(super) fn assemble<T: Real>(
    mut tallies: Vec<Tally>,
    vocabulary: &Vocabulary,
) -> Result<SparseMat<T>, Error> {
    let entries = |tallies: &[Tally]| tallies.iter().map(|tally| tally.entries.len()).sum();
    let work = threads::work([entries(&tallies), 4 * BYTE_WORK]);
    threads::try_for_each(work, &mut tallies, |tally| tally.renumber(vocabulary))?;

    let len = entries(&tallies);
    let rows: usize = tallies.iter().map(|tally| tally.bounds.len() - 1).sum();
    let (mut offsets, mut columns, mut values) =
        (with_room(rows + 1)?, with_room(len)?, with_room(len)?);
    offsets.push(0);
    for tally in tallies {
        offsets.extend(tally.bounds[1..].iter().map(|end| values.len() + end));
        columns.extend(tally.entries.iter().map(|entry| entry.0 as u32));
        values.extend(tally.entries.iter().map(|entry| T::from_usize(entry.1)));
    }
    // The rows are in order, so the one thing left to refuse is more than 2³² columns.
    SparseMat::from_csr(
        offsets.len() - 1,
        vocabulary.len(),
        offsets,
        columns,
        values,
    )
    .map_err(|_| decomp::Error::OutOfMemory.into())
}
