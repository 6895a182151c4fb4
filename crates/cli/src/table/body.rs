//! Turns the rows of a text into numbers, a block at a time.
//!
//! A block goes through three steps: it is split into fields, its cells are read, and it is
//! counted and handed on. The first and last go in the file's order, so three blocks are under way
//! at once, each at its own step. They are reused, so the memory does not grow with the file.

use std::io::Read;

use rayon::prelude::*;
use stats::MatRef;
use stats::core_mat::SparseMat;

use super::cell::Cell;
use super::error::Error;
use super::layout::Layout;
use super::records::{Record, Records};
use super::tally::Tally;
use crate::Result;

/// A block of this many fields stays in cache, and takes far longer than a change of threads.
const BLOCK_FIELDS: usize = 1 << 15;
/// The cells of a block are read in this many parts at most, which share out well among threads.
const PARTS: usize = 8;

/// Some rows of the body, of which there is at least one.
pub struct Block<'a> {
    /// The columns that were asked for, row after row, with NaN for each cell that is no number.
    pub values: &'a [f64],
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
    /// Those of an array.
    Numbers(MatRef<'a, f64>),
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
}

/// Gives `visit` each block of rows of a text.
pub fn read(
    mut records: Records<impl Read + Send>,
    layout: &Layout,
    mut visit: impl FnMut(Block) -> Result + Send,
) -> Result<Census> {
    let (mut census, mut values) = (Census::new(layout), Vec::new());
    let mut hand_on = |batch: &Batch| match &census.count(batch, layout, &mut values)?[..] {
        [] => Ok(()),
        rows => visit(census.block(&values, Cells::Text(rows), rows.len())),
    };
    let mut batches: [Batch; 3] = Default::default();
    // The scope moves the loop to one of rayon's threads, from which a join costs least.
    rayon::scope(|_| {
        loop {
            let [first, second, third] = &mut batches;
            let has_ended = second.end.is_some() || third.end.is_some();
            let split = || first.split((!has_ended).then_some(&mut records), layout);
            let rest = || rayon::join(|| hand_on(third), || second.read_cells(layout));
            rayon::join(split, rest).1.0?;
            if let Some(end) = third.end.take() {
                return Ok::<_, crate::Error>(end?);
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

/// Records, and the meaning of each cell that was asked for in those that are rows of data.
#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    cells: Vec<Cell>,
    /// How the text ended after these records, if it did.
    end: Option<Result<(), Error>>,
}

impl Batch {
    /// Takes the next `records`, if there are more, in place of the last.
    fn split(&mut self, records: Option<&mut Records<impl Read>>, layout: &Layout) {
        let Some(records) = records else {
            return self.records.clear();
        };
        let height = block_height(BLOCK_FIELDS, layout.columns.len());
        self.records.resize_with(height, Record::default);
        for i in 0..height {
            let found = records.read(&mut self.records[i]);
            if !matches!(found, Ok(true)) {
                self.end = Some(found.map(drop).map_err(Error::advised));
                return self.records.truncate(i);
            }
        }
    }

    fn read_cells(&mut self, layout: &Layout) {
        let (wanted, height) = (&layout.selection.wanted, self.records.len());
        self.cells.resize(height * wanted.len(), Cell::Gap);
        let rows = self.cells.par_chunks_mut(wanted.len().max(1));
        let rows = rows.zip(&self.records).with_min_len(height / PARTS);
        rows.for_each(|(cells, record)| {
            let wanted = if layout.fits(record) {
                &wanted[..]
            } else {
                &[]
            };
            for (cell, &j) in cells.iter_mut().zip(wanted) {
                *cell = layout.cells.read(record.fields.get(j).unwrap_or_default());
            }
        });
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

    /// Counts `rows` more, and returns them as a block.
    pub fn block<'a>(&'a mut self, values: &'a [f64], cells: Cells<'a>, rows: usize) -> Block<'a> {
        self.rows += rows;
        Block {
            values,
            cells,
            first: self.rows - rows,
            tallies: &self.tallies,
        }
    }

    /// Fills `values` from the records that are rows of data, and returns those.
    fn count<'a>(
        &mut self,
        batch: &'a Batch,
        layout: &Layout,
        values: &mut Vec<f64>,
    ) -> Result<Vec<&'a Record>, Error> {
        values.clear();
        let mut rows = Vec::with_capacity(batch.records.len());
        let wanted = &layout.selection.wanted;
        for (i, record) in batch.records.iter().enumerate() {
            if self.footer.is_some() || !layout.fits(record) {
                self.pass_over(record, layout)?;
                continue;
            } else if record.last_line > record.line {
                require_one_row(record, layout)?;
                self.long_row.get_or_insert((record.line, record.last_line));
            }
            let cells = batch.cells[i * wanted.len()..].iter().zip(wanted);
            let add = |((&cell, &j), tally): (_, &mut Tally)| {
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
