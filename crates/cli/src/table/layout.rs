//! Everything that the first lines of a file say about how to read the rest.

use super::cell::CellReader;
use super::error::Place;
use super::header::Shape;
use super::names::{self, Column, Selection};
use super::notation::Notation;
use super::number::Mark;
use super::records::Record;
use super::sample::Sample;
use super::separator::{self, Separator};
use super::text::Text;
use super::{Error, Options};
use crate::memory;
use crate::terminal::note;

/// A column's names and tally take as much memory as this many numbers.
const COLUMN_COST: usize = 40;

/// How many empty fields a row may leave off its end. A limit keeps the work in step with the file.
const MOST_LEFT_OFF: usize = 100;

/// How to read the body of a table.
pub struct Layout<'a> {
    /// What separates the fields.
    pub separator: Separator,
    /// The line on which the data begins.
    pub first_line: u64,
    /// Whether a row names the columns.
    pub has_header: bool,
    /// Every column of the file.
    pub columns: Vec<Column>,
    /// The columns to read.
    pub selection: Selection,
    /// What their cells mean.
    pub cells: CellReader<'a>,
    fewest_fields: usize,
    /// What a message counts: lines or rows.
    unit: &'static str,
}

impl<'a> Layout<'a> {
    /// Works out whatever `options` leaves open.
    pub fn of<R>(text: &Text<R>, options: &'a Options) -> Result<Self, Error> {
        let separators = match options.separator {
            Some(separator) => vec![separator],
            None => Separator::candidates(&text.head),
        };
        let split = |&separator| Sample::split(&text.head, text.first_line, separator, &options.na);
        let (sample, width) = separator::choose(separators.iter().map(split))?;
        require_columns(width)?;
        let shape = Shape::of(&sample, width);
        let top = shape.top(options)?;

        let header = top.header.as_ref();
        let fewest_fields = shape.filled.max(header.map_or(0, Record::filled));
        let mut columns = names::columns(header, header.map_or(shape.width, |_| fewest_fields));
        shape.describe(&mut columns);
        if columns
            .iter()
            .any(|column| column.name.contains(char::REPLACEMENT_CHARACTER))
        {
            note("the column names are not UTF-8; try --encoding latin1");
        }
        let row_names = header
            .map(|_| shape.first_column())
            .filter(|&j| !columns[j].is_named);
        let selection = Selection::new(&columns, row_names, options)?;

        let notation = options.decimal.map(Notation::stated).unwrap_or_else(|| {
            let used = shape
                .numeric
                .iter()
                .copied()
                .filter(|&j| selection.left_out[j].is_none());
            guess_notation(&sample, top.first_line, &Vec::from_iter(used))
        });
        Ok(Self {
            separator: sample.separator,
            first_line: top.first_line,
            has_header: header.is_some(),
            fewest_fields: fewest_fields.max(columns.len().saturating_sub(MOST_LEFT_OFF)),
            columns,
            selection,
            cells: CellReader::new(notation, &options.na),
            unit: "line",
        })
    }

    /// The layout of an array, which is that of a text with numbers alone.
    pub fn of_array(width: usize, options: &'a Options) -> Result<Self, Error> {
        require_columns(width)?;
        let columns = names::columns(None, width);
        Ok(Self {
            separator: Separator::SPACE,
            first_line: 1,
            has_header: false,
            selection: Selection::new(&columns, None, options)?,
            columns,
            cells: CellReader::new(Notation::stated(Mark::Point), &options.na),
            fewest_fields: width,
            unit: "row",
        })
    }

    /// A cell, for a message.
    pub fn place(&self, line: u64, column: &str) -> Place {
        Place {
            unit: self.unit,
            line,
            column: column.into(),
        }
    }

    /// Whether `record` has the table's fields, and nothing after them.
    pub fn fits(&self, record: &Record) -> bool {
        let width = self.columns.len();
        record.width() == width || record.width() >= self.fewest_fields && record.filled() <= width
    }
}

fn require_columns(width: usize) -> Result<(), memory::TooLarge> {
    memory::require(&[(width, COLUMN_COST)], || {
        format!("the names of {width} columns")
    })
}

/// The notation of the cells in `columns`, which ascend, from `first_line` on.
fn guess_notation(sample: &Sample, first_line: u64, columns: &[usize]) -> Notation {
    let records = sample.rows.iter().map(|row| &row.record);
    let cells = records
        .filter(|record| record.line >= first_line)
        .flat_map(|record| {
            let present = columns.iter().take_while(|&&j| j < record.width());
            present.map(|&j| record.cell(j))
        });
    let notation = Notation::of(cells, sample.separator);
    if notation.mark == Some(Mark::Comma) {
        note("numbers are read with a decimal comma");
    }
    notation
}
