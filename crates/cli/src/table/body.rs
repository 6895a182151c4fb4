//! Turns the rows of a table into numbers, a block at a time.
//!
//! One thread splits the next block into fields while another converts the last. The two blocks
//! are reused, so the memory taken here does not grow with the file.

use std::io::Read;

use super::Error;
use super::cell::Cell;
use super::layout::Layout;
use super::records::{Record, Records};
use super::tally::Tally;

/// A block of this many fields stays in cache, and takes far longer than a change of threads.
const BLOCK_FIELDS: usize = 1 << 15;

/// What a pass over the body saw besides the numbers.
#[derive(Default)]
pub struct Census {
    /// A tally for each column that was read.
    pub tallies: Vec<Tally>,
    /// The last row of data, if there is any.
    pub last_row: Option<Record>,
    /// The first line of text under the data.
    pub footer: Option<Record>,
    /// The first and last lines of the first row that takes more than one.
    pub long_row: Option<(u64, u64)>,
}

/// Gives `sink` each block of rows, row after row, with NaN for every cell that is not a number.
pub fn read(
    mut records: Records<impl Read + Send>,
    layout: &Layout,
    mut sink: impl FnMut(&[f64]) -> Result<(), Error> + Send,
) -> Result<Census, Error> {
    let tallies = vec![Tally::default(); layout.selection.wanted.len()];
    let mut census = Census {
        tallies,
        ..Census::default()
    };
    let capacity = BLOCK_FIELDS.div_ceil(layout.columns.len());
    let (mut current, mut next, mut values) = (Vec::new(), Vec::new(), Vec::new());

    fill(&mut current, capacity, &mut records)?;
    while !current.is_empty() {
        let (split, converted) = rayon::join(
            || fill(&mut next, capacity, &mut records),
            || {
                census
                    .convert(&current, layout, &mut values)
                    .and_then(|()| sink(&values))
            },
        );
        converted.and(split)?;
        std::mem::swap(&mut current, &mut next);
    }
    Ok(census)
}

/// Refills `block` with up to `capacity` records.
fn fill(
    block: &mut Vec<Record>,
    capacity: usize,
    records: &mut Records<impl Read>,
) -> Result<(), Error> {
    for i in 0..capacity {
        if i == block.len() {
            block.push(Record::default());
        }
        if !records.read(&mut block[i])? {
            block.truncate(i);
            break;
        }
    }
    Ok(())
}

impl Census {
    fn convert(
        &mut self,
        block: &[Record],
        layout: &Layout,
        values: &mut Vec<f64>,
    ) -> Result<(), Error> {
        values.clear();
        let mut last_row = None;
        for record in block {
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
            let columns = layout.selection.wanted.iter().zip(&mut self.tallies);
            values.extend(columns.map(|(&j, tally)| {
                let field = record.fields.get(j).unwrap_or_default();
                tally.add(layout.cells.read(field), field, record.line)
            }));
            last_row = Some(record);
        }
        if last_row.is_some() {
            self.last_row = last_row.cloned();
        }
        Ok(())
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
