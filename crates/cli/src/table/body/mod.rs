//! Turns the rows of a text into numbers, a block at a time.
//!
//! The text goes through three steps: it is cut into stretches, their cells are read, and they are
//! counted and handed on. The first and last go in the file's order, so three batches of stretches
//! are under way at once, each at its own step. They are reused, so the memory does not grow with
//! the file.

use std::io::{BufRead, Read};

use rayon::prelude::*;
use stats::MatRef;
use stats::core_mat::SparseMat;

use super::cell::Cell;
use super::error::Error;
use super::layout::Layout;
use super::options::Lines;
use super::plain::Plain;
use super::records::{Record, Records};
use super::stretch::{Cutter, MOST_BYTES, Stretch};
use super::tally::Tally;
use crate::Result;

/// A block of this many fields stays in cache, and takes far longer than a change of threads.
const BLOCK_FIELDS: usize = 1 << 16;
/// The first is split into records, which is slow, so it is shorter.
const FIRST_FIELDS: usize = 1 << 11;
/// A record takes much more memory than a few fields do, so a block has at most this many. Unit
/// tests cut their texts nearly everywhere.
const BLOCK_ROWS: usize = if cfg!(test) { 3 } else { 2048 };
/// A batch has this many blocks for each thread, so that they share out well; but at most so many.
const BLOCKS_EACH: usize = 3;
const MOST_BLOCKS: usize = 16;
/// So many of the first rows always come with their text.
pub const FIRST_ROWS: usize = 32;

/// What a pass wants of each row.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// Its values.
    Values,
    /// The text of its cells too.
    Text,
    /// That text alone. The values may be any numbers.
    Labels,
    /// Its record, so that the shortcut is not taken.
    #[cfg(test)]
    Record,
}

/// Some rows of the body, of which there is at least one.
pub struct Block<'a> {
    /// The columns that were asked for, with NaN for each cell that is no number.
    pub values: MatRef<'a, f64>,
    /// Whether any of them may be NaN.
    pub has_gaps: bool,
    /// Every column, as it is in the file.
    pub cells: Cells<'a>,
    /// How many rows came before.
    pub first: usize,
    /// What has been seen so far in the columns that were asked for.
    pub tallies: &'a [Tally],
}

/// Whole rows of a file.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    /// Those of a text.
    Text(&'a [&'a Record]),
    /// Those of a text that has one on each line, each with a number; and how many rows of only
    /// separators there are above them.
    Plain(&'a Stretch, &'a Plain, usize),
    /// Those of an array.
    Numbers(MatRef<'a, f64>),
    /// Those of a file that gives each cell when it is asked for.
    Stored,
    /// All those of a sparse array.
    Sparse(&'a SparseMat<f64>),
}

/// What a pass over the body saw besides the numbers.
#[derive(Default)]
pub struct Census {
    /// A tally for each column that was read.
    pub tallies: Vec<Tally>,
    /// The number of rows of data.
    pub rows: usize,
    /// The number of rows of only separators among them.
    pub blank_rows: usize,
    /// The first line of text under the data, and its number of fields.
    pub footer: Option<(u64, usize)>,
    /// The first and last lines of the first row that takes more than one.
    pub long_row: Option<(u64, u64)>,
    /// The rows of only separators so far, those under the last row of data included.
    all_blank_rows: usize,
    /// Whether a blank line or row has come since the last record.
    is_apart: bool,
}

/// Gives `visit` each block of rows of a text.
pub fn read(
    text: impl BufRead + Send,
    layout: &Layout,
    need: Need,
    mut visit: impl FnMut(Block) -> Result + Send,
) -> Result<Census> {
    let mut cutter = Cutter::new(text, layout.separator, layout.first_line);
    let mut census = Census::new(layout);
    let mut batches: [Vec<Part>; 3] = Default::default();
    // The scope moves the loop to one of rayon's threads, from which a join costs least.
    rayon::scope(|_| {
        loop {
            let [first, second, third] = &mut batches;
            let cut = || cut(first, &mut cutter, layout);
            let read = || {
                second
                    .par_iter_mut()
                    .with_max_len(1)
                    .for_each(|part| part.read(layout, need))
            };
            let hand_on = || {
                third
                    .iter_mut()
                    .try_for_each(|part| census.take(part, layout, &mut visit))
            };
            // Of a gzip file, cutting takes longest by far, so it never waits for a thread.
            rayon::join(cut, || rayon::join(hand_on, read)).1.0?;
            if first.is_empty() && second.is_empty() {
                return Ok::<_, crate::Error>(());
            }
            batches.rotate_right(1);
        }
    })?;
    Ok(census)
}

/// How many rows of `width` make a block. Those of a wide table are several all the same, since
/// whatever takes a block has some work to do for each column.
pub fn block_height(fields: usize, width: usize) -> usize {
    fields.div_ceil(width).max((32 * fields / width).min(16))
}

/// Fills `batch` with the next stretches, in place of the last.
fn cut(batch: &mut Vec<Part>, cutter: &mut Cutter<impl BufRead>, layout: &Layout) {
    let most = MOST_BLOCKS.min(BLOCKS_EACH * rayon::current_num_threads());
    let (mut count, mut bytes) = (0, 0);
    batch.resize_with(most, Part::default);
    while !cutter.has_ended && count < most && bytes < MOST_BYTES {
        let part = &mut batch[count];
        let fields = if cutter.line == layout.first_line {
            FIRST_FIELDS
        } else {
            BLOCK_FIELDS
        };
        let height = block_height(fields, layout.columns.len()).min(BLOCK_ROWS);
        if let Err(cause) = cutter.cut(&mut part.stretch, height) {
            (part.stretch, part.fault) = (Stretch::default(), Some(cause.into()));
            cutter.has_ended = true;
        }
        (count, bytes) = (count + 1, bytes + part.stretch.text.len());
    }
    batch.truncate(count);
}

/// A stretch, and what it holds.
#[derive(Default)]
struct Part {
    stretch: Stretch,
    /// What is wrong with the text after the last record.
    fault: Option<Error>,
    /// Whether it was read by the shortcut, into `values` and `plain`.
    is_plain: bool,
    values: Vec<f64>,
    plain: Plain,
    /// Otherwise its records, and the meaning of each cell that was asked for in those that fit.
    records: Vec<Record>,
    cells: Vec<Cell>,
    blank_rows: usize,
    ends_apart: bool,
}

impl Part {
    fn read(&mut self, layout: &Layout, need: Need) {
        let Stretch {
            text,
            first_line,
            lines,
        } = &self.stretch;
        let meets =
            |all: &Lines| *all.start() < first_line + *lines as u64 && all.end() >= first_line;
        // Each cell takes a byte at least.
        let size = lines.saturating_mul(layout.selection.wanted.len());
        self.is_plain = matches!(need, Need::Values | Need::Text | Need::Labels)
            && (1..=text.len()).contains(&size)
            && !layout.dropped.iter().any(meets)
            && {
                self.values.resize(size, 0.0);
                self.plain
                    .read(text, layout, need, &mut self.values)
                    .is_some()
            };
        if !self.is_plain {
            self.split(layout);
        }
    }

    /// The reading that serves for any text.
    fn split(&mut self, layout: &Layout) {
        let (text, line) = (&self.stretch.text[..], self.stretch.first_line);
        // Given three bytes at once, the splitter would take off a byte-order mark.
        let (start, rest) = text.split_at(text.len().min(usize::from(line > layout.first_line)));
        let mut records = Records::new(start.chain(rest), layout.separator, line.max(1));
        records.dropped.clone_from(&layout.dropped);
        self.cells.clear();
        for i in 0.. {
            if i == self.records.len() {
                self.records.push(Record::default());
            }
            let record = &mut self.records[i];
            let found = records.read(record);
            if !matches!(found, Ok(true)) {
                self.fault = self.fault.take().or(found.err());
                self.ends_apart = record.is_apart || matches!(text, [b'\n'] | [.., b'\n', b'\n']);
                self.records.truncate(i);
                break;
            } else if layout.fits(record) {
                let cell = |&j: &usize| {
                    let (text, field) = (
                        record.fields.as_slice(),
                        record.fields.range(j).unwrap_or_default(),
                    );
                    let number = layout.cells.read_quickly(text, field.clone());
                    number.map_or_else(|| layout.cells.read(&text[field]), Cell::Number)
                };
                self.cells.extend(layout.selection.wanted.iter().map(cell));
            }
        }
        self.blank_rows = records.blank_rows();
    }
}

impl Census {
    /// Before any row is seen.
    pub fn new(layout: &Layout) -> Self {
        Self {
            tallies: vec![Tally::default(); layout.selection.wanted.len()],
            ..Self::default()
        }
    }

    /// Tallies `rows` that have a number in every cell.
    pub fn add_numbers(&mut self, rows: usize) {
        self.tallies.iter_mut().for_each(|all| all.numbers += rows);
    }

    /// Counts the rows of `values`, and returns them as a block.
    pub fn block<'a>(
        &'a mut self,
        values: MatRef<'a, f64>,
        cells: Cells<'a>,
        has_gaps: bool,
    ) -> Block<'a> {
        self.rows += values.nrows();
        Block {
            values,
            has_gaps,
            cells,
            first: self.rows - values.nrows(),
            tallies: &self.tallies,
        }
    }

    /// Counts the rows of the next part, and gives them to `visit`.
    fn take(
        &mut self,
        part: &mut Part,
        layout: &Layout,
        mut visit: impl FnMut(Block) -> Result,
    ) -> Result {
        let width = self.tallies.len();
        if part.is_plain {
            if self.rows >= FIRST_ROWS && self.footer.is_none() && !self.is_apart {
                self.count_plain(part);
                let cells = Cells::Plain(&part.stretch, &part.plain, self.blank_rows);
                let values = MatRef::from_row_major(&part.values, part.stretch.lines, width);
                return visit(self.block(values, cells, !part.plain.odd.is_empty()));
            }
            part.split(layout);
        }
        // The part was read knowing nothing of those above it.
        for record in &mut part.records {
            record.blank_rows += self.all_blank_rows;
            record.is_apart |= std::mem::take(&mut self.is_apart);
        }
        self.all_blank_rows += part.blank_rows;
        self.is_apart |= part.ends_apart;
        let rows = self.count(&part.records, &part.cells, layout, &mut part.values)?;
        if !rows.is_empty() {
            let values = MatRef::from_row_major(&part.values, rows.len(), width);
            visit(self.block(values, Cells::Text(&rows), true))?;
        }
        part.fault
            .take()
            .map_or(Ok(()), |fault| Err(fault.advised().into()))
    }

    fn count_plain(&mut self, part: &mut Part) {
        let (stretch, width) = (&part.stretch, self.tallies.len());
        self.add_numbers(stretch.lines);
        self.blank_rows = self.all_blank_rows;
        for (place, cell, field) in &part.plain.odd {
            let (tally, line) = (
                &mut self.tallies[place % width],
                stretch.first_line + (place / width) as u64,
            );
            tally.numbers -= 1;
            let text = part.plain.cell(&stretch.text, field.clone());
            part.values[*place] = tally.add(*cell, || &text, line);
        }
    }

    /// Fills `values` from the records that are rows of data, and returns those.
    fn count<'a>(
        &mut self,
        records: &'a [Record],
        cells: &[Cell],
        layout: &Layout,
        values: &mut Vec<f64>,
    ) -> Result<Vec<&'a Record>, Error> {
        values.clear();
        let mut rows = Vec::with_capacity(records.len());
        let (wanted, mut cells) = (&layout.selection.wanted, cells.iter());
        for record in records {
            if self.footer.is_some() || !layout.fits(record) {
                self.pass_over(record, layout)?;
                continue;
            } else if record.last_line > record.line {
                require_one_row(record, layout)?;
                self.long_row.get_or_insert((record.line, record.last_line));
            }
            let cells = wanted.iter().zip(&mut cells);
            let add = |((&j, &cell), tally): (_, &mut Tally)| {
                tally.add(cell, || record.cell(j), record.line)
            };
            values.extend(cells.zip(&mut self.tallies).map(add));
            self.blank_rows = record.blank_rows;
            rows.push(record);
        }
        Ok(rows)
    }

    /// Accepts a record that has the wrong width, or follows one, if it is a comment or a footer.
    fn pass_over(&mut self, record: &Record, layout: &Layout) -> Result<(), Error> {
        if !record.is_comment() || layout.fits(record) {
            let (line, found) = *self.footer.get_or_insert((record.line, record.width()));
            if record.fields.iter().any(|field| layout.is_number(field)) {
                let expected = layout.columns.len();
                return Err(Error::RowWidth {
                    line,
                    found,
                    expected,
                }
                .advised());
            }
        }
        Ok(())
    }
}

/// Refuses a record whose quotes hide the separators and a number of each row that they span.
fn require_one_row(record: &Record, layout: &Layout) -> Result<(), Error> {
    let (text, separator) = (record.fields.as_slice(), layout.separator.byte);
    let breaks = (record.last_line - record.line) as usize;
    let hidden = memchr::memchr_iter(separator, text).count();
    let long = record.fields.iter().filter(|field| field.contains(&b'\n'));
    let pieces = long.flat_map(|field| field.split(|byte| [separator, b'\n'].contains(byte)));
    let are_rows = hidden >= breaks * (record.width() - 1).max(1)
        && pieces.filter(|piece| layout.is_number(piece)).count() >= breaks;
    match are_rows && layout.options.quotes.is_none() {
        true => Err(Error::QuotedRows(record.line, record.last_line)),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests;
