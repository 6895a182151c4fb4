//! Turns the rows of a text into numbers, a block at a time.
//!
//! A few threads each take a block through three steps: splitting it into fields, reading its
//! cells, and counting it and handing it on. The first and last go in the file's order, so the
//! threads take turns at them. A block never leaves its thread's cache, and each thread reuses
//! one, so the memory taken does not grow with the file.

use std::io::Read;
use std::sync::{Mutex, mpsc};
use std::{mem, panic, thread};

use stats::MatRef;
use stats::core_mat::SparseMat;

use super::Error;
use super::cell::Cell;
use super::layout::Layout;
use super::records::{Record, Records};
use super::tally::Tally;
use crate::Result;

/// A block of this many fields stays in cache, and takes far longer than a change of threads.
const BLOCK_FIELDS: usize = 1 << 15;
/// Splitting is a third of the work, so more threads than this would only wait for their turn.
const MOST_THREADS: usize = 4;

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
    /// The last of them, in a text.
    pub last_row: Option<Record>,
    /// The first line of text under the data.
    pub footer: Option<Record>,
    /// The first and last lines of the first row that takes more than one.
    pub long_row: Option<(u64, u64)>,
}

/// Gives `visit` each block of rows of a text.
pub fn read(
    records: Records<impl Read + Send>,
    layout: &Layout,
    mut visit: impl FnMut(Block) -> Result + Send,
) -> Result<Census> {
    let mut census = Census::new(layout);
    let mut hand_on =
        |batch: &Batch, values: &mut Vec<f64>| match &census.count(batch, layout, values)?[..] {
            [] => Ok(()),
            rows => visit(census.block(values, Cells::Text(rows), rows.len())),
        };
    let (start, turn) = mpsc::channel::<HandOn>();
    start.send(&mut hand_on).expect("the receiver is at hand");
    let queue = Mutex::new(Some((records, turn)));
    thread::scope(|scope| {
        let helpers = 1..rayon::current_num_threads().min(MOST_THREADS);
        let helpers = Vec::from_iter(helpers.map(|_| scope.spawn(|| take_turns(&queue, layout))));
        let own = take_turns(&queue, layout);
        let join = |helper: thread::ScopedJoinHandle<Result>| {
            helper
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        };
        helpers.into_iter().map(join).fold(own, Result::and)
    })?;
    drop((start, queue));
    Ok(census)
}

/// The last step for a block. It passes like a baton from each block's thread to the next one's.
type HandOn<'a> = &'a mut (dyn FnMut(&Batch, &mut Vec<f64>) -> Result + Send);

/// The records still to split, and where the baton will arrive for the next block of them.
type Queue<'a, R> = Mutex<Option<(Records<R>, mpsc::Receiver<HandOn<'a>>)>>;

/// Takes blocks until the text ends. A thread that fails drops the baton, which stops the others.
fn take_turns(queue: &Queue<impl Read>, layout: &Layout) -> Result {
    let (mut batch, mut values) = (Batch::default(), Vec::new());
    while let Ok(mut rest) = queue.lock() {
        let Some((records, last)) = &mut *rest else {
            break;
        };
        let goes_on = batch.split(records, layout);
        let (next, turn) = mpsc::channel();
        let turn = mem::replace(last, turn);
        if !matches!(goes_on, Ok(true)) {
            *rest = None;
        }
        drop(rest);

        batch.read_cells(layout);
        let Ok(hand_on) = turn.recv() else { break };
        hand_on(&batch, &mut values)?;
        goes_on?;
        if next.send(hand_on).is_err() {
            break;
        }
    }
    Ok(())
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
}

impl Batch {
    /// Takes the next records in place of the last, and says whether more may follow.
    fn split(&mut self, records: &mut Records<impl Read>, layout: &Layout) -> Result<bool, Error> {
        for i in 0..block_height(BLOCK_FIELDS, layout.columns.len()) {
            if i == self.records.len() {
                self.records.push(Record::default());
            }
            let found = records.read(&mut self.records[i]);
            if !matches!(found, Ok(true)) {
                self.records.truncate(i);
                return found;
            }
        }
        Ok(true)
    }

    fn read_cells(&mut self, layout: &Layout) {
        self.cells.clear();
        for Record { fields, .. } in self.records.iter().filter(|record| layout.fits(record)) {
            let cell = |&j: &usize| layout.cells.read(fields.get(j).unwrap_or_default());
            self.cells.extend(layout.selection.wanted.iter().map(cell));
        }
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
        self.tallies
            .iter_mut()
            .for_each(|tally| tally.numbers += rows);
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
        for record in &batch.records {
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
            let cells = batch.cells[rows.len() * wanted.len()..].iter().zip(wanted);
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
