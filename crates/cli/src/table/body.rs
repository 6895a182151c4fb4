//! Turns the rows of a table into numbers, a block at a time.
//!
//! While one block is counted and handed on, the next is split into fields, and every free thread
//! joins in reading its cells. The two are reused, so the memory taken does not grow with the file.

use std::io::Read;

use rayon::prelude::*;
use stats::MatRef;

use super::Error;
use super::cell::Cell;
use super::layout::Layout;
use super::records::{Record, Records};
use super::tally::Tally;
use crate::Result;
use crate::formats::Array;

/// A block of this many fields stays in cache, and takes far longer than a change of threads.
const BLOCK_FIELDS: usize = 1 << 16;
/// A thread reads the cells of a block this many at a time.
const TASK_FIELDS: usize = 1 << 11;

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
}

/// What a pass over the body saw besides the numbers.
#[derive(Default)]
pub struct Census {
    /// A tally for each column that was read.
    pub tallies: Vec<Tally>,
    /// The number of rows of data.
    pub rows: usize,
    /// The last of them, in a text.
    pub last_row: Option<Record>,
    /// The first line of text under the data.
    pub footer: Option<Record>,
    /// The first and last lines of the first row that takes more than one.
    pub long_row: Option<(u64, u64)>,
}

/// Gives `visit` each block of rows of a text.
pub fn read(
    mut records: Records<impl Read + Send>,
    layout: &Layout,
    mut visit: impl FnMut(Block) -> Result + Send,
) -> Result<Census> {
    let mut census = Census::new(layout);
    let (mut current, mut next, mut values) = (Batch::default(), Batch::default(), Vec::new());
    current.fill(&mut records, layout)?;
    while !current.records.is_empty() {
        let (filled, visited) = rayon::join(
            || next.fill(&mut records, layout),
            || match &census.count(&current, layout, &mut values)?[..] {
                [] => Ok(()),
                rows => visit(census.block(&values, Cells::Text(rows), rows.len())),
            },
        );
        visited?;
        filled?;
        std::mem::swap(&mut current, &mut next);
    }
    Ok(census)
}

/// Gives `visit` each block of rows of an array.
pub fn read_array(
    array: &Array,
    layout: &Layout,
    mut visit: impl FnMut(Block) -> Result,
) -> Result<Census> {
    let mut census = Census::new(layout);
    let ((m, n), mut entries) = (array.shape(), array.entries()?);
    let (mut whole, mut values) = (Vec::new(), Vec::new());
    while census.rows < m {
        let rows = BLOCK_FIELDS.div_ceil(n).min(m - census.rows);
        whole.clear();
        for _ in 0..rows * n {
            whole.push(entries.next().ok_or(Error::Changed)?.map_err(Error::Io)?);
        }
        values.clear();
        for (row, line) in whole.chunks_exact(n).zip(census.rows as u64 + 1..) {
            for (&j, tally) in layout.selection.wanted.iter().zip(&mut census.tallies) {
                if row[j].is_infinite() {
                    let (place, text) = (
                        layout.place(line, &layout.columns[j].name),
                        row[j].to_string(),
                    );
                    return Err(Error::NotFinite { place, text }.into());
                }
                values.push(tally.add(layout.cells.number_or_gap(row[j]), || b"", line));
            }
        }
        let cells = Cells::Numbers(MatRef::from_row_major(&whole, rows, n));
        visit(census.block(&values, cells, rows))?;
    }
    Ok(census)
}

/// Records, and the meaning of each cell that was asked for.
#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    cells: Vec<Cell>,
}

impl Batch {
    /// Takes the next records in place of the last.
    fn fill(&mut self, records: &mut Records<impl Read>, layout: &Layout) -> Result<(), Error> {
        for i in 0..BLOCK_FIELDS.div_ceil(layout.columns.len()) {
            if i == self.records.len() {
                self.records.push(Record::default());
            }
            if !records.read(&mut self.records[i])? {
                self.records.truncate(i);
                break;
            }
        }
        let wanted = &layout.selection.wanted;
        let width = wanted.len().max(1);
        self.cells
            .resize(self.records.len() * wanted.len(), Cell::Gap);
        let rows = self.cells.par_chunks_mut(width).zip(&self.records);
        rows.with_max_len(TASK_FIELDS.div_ceil(width))
            .for_each(|(cells, record)| {
                for (cell, &j) in cells.iter_mut().zip(wanted) {
                    *cell = layout.cells.read(record.fields.get(j).unwrap_or_default());
                }
            });
        Ok(())
    }
}

impl Census {
    fn new(layout: &Layout) -> Self {
        Self {
            tallies: vec![Tally::default(); layout.selection.wanted.len()],
            ..Self::default()
        }
    }

    /// Counts `rows` more, and returns them as a block.
    fn block<'a>(&'a mut self, values: &'a [f64], cells: Cells<'a>, rows: usize) -> Block<'a> {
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
            if !layout.fits(record) {
                self.pass_over(record, layout)?;
                continue;
            }
            if let Some(not_a_footer) = &self.footer {
                return Err(wrong_width(not_a_footer, layout));
            }
            if record.last_line > record.line {
                self.long_row.get_or_insert((record.line, record.last_line));
            }
            let cells = batch.cells[i * wanted.len()..].iter().zip(wanted);
            values.extend(
                cells
                    .zip(&mut self.tallies)
                    .map(|((&cell, &j), tally)| tally.add(cell, || record.cell(j), record.line)),
            );
            rows.push(record);
        }
        if let Some(&last) = rows.last() {
            self.last_row = Some(last.clone());
        }
        Ok(rows)
    }

    /// Accepts a record of the wrong width if it is a comment, or text that may prove a footer.
    fn pass_over(&mut self, record: &Record, layout: &Layout) -> Result<(), Error> {
        let is_number =
            |field| matches!(layout.cells.read(field), Cell::Number(_) | Cell::Doubtful);
        if record.is_comment() {
            return Ok(());
        }
        if record.fields.iter().any(is_number) {
            return Err(wrong_width(record, layout));
        }
        self.footer.get_or_insert_with(|| record.clone());
        Ok(())
    }
}

fn wrong_width(record: &Record, layout: &Layout) -> Error {
    Error::RowWidth {
        line: record.line,
        found: record.width(),
        expected: layout.columns.len(),
    }
}
