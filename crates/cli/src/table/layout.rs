//! Everything that the first lines of a file say about how to read the rest.

use super::cell::{Cell, CellReader};
use super::error::{Error, Reason};
use super::header::Shape;
use super::names::{self, Column, Selection};
use super::notation::Notation;
use super::number::Mark;
use super::options::{Lines, Options};
use super::records::Record;
use super::sample::Sample;
use super::separator::Separator;
use super::text::Head;
use crate::formats::Array;
use crate::memory;
use crate::terminal::note;
use crate::wording::quoted;

/// A column's names and tally take as much memory as this many numbers.
const COLUMN_COST: usize = 40;

/// How many empty fields a row may leave off its end. A limit keeps the work in step with the file.
const MOST_LEFT_OFF: usize = 100;

/// How to read the body of a table.
pub struct Layout<'a> {
    /// What the user said about it.
    pub options: &'a Options,
    /// What separates the fields.
    pub separator: Separator,
    /// The line on which the data begins.
    pub first_line: u64,
    /// The lines that are not read.
    pub dropped: Vec<Lines>,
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
    pub fn of(head: &Head, options: &'a Options) -> Result<Self, Error> {
        let sample = Sample::of(head, options)?;
        require_columns(sample.width)?;
        let shape = Shape::of(&sample);
        let (header, first_line) = shape.top(options)?;

        let header = header.as_ref();
        let fewest_fields = shape.filled.max(header.map_or(0, Record::filled));
        let mut columns = names::columns(header, header.map_or(sample.width, |_| fewest_fields));
        shape.describe(&mut columns);
        if columns.iter().any(|all| all.name.contains('\u{fffd}')) {
            note("the column names are not UTF-8; try --encoding latin1");
        }
        let first = &mut columns[shape.first_column()];
        if header.is_some() && !first.is_named {
            first.starts_as_labels = Some(Reason::RowNames);
        }
        let selection = Selection::new(&columns, options)?;

        let mut used = shape.numeric;
        used.retain(|&j| selection.left_out[j].is_none());
        let guess = || guess_notation(&sample, first_line, &used);
        let notation = options.decimal.map_or_else(guess, Notation::stated);
        let mut separator = sample.separator;
        // Word vectors are saved like this, and a quote further down is one of the words.
        if separator.is_space() && header.is_none() && !head.text.contains(&b'"') {
            separator.quotes = options.quotes == Some(true);
        }
        Ok(Self {
            options,
            separator,
            first_line,
            dropped: options.drop_lines.clone(),
            has_header: header.is_some(),
            fewest_fields: fewest_fields.max(columns.len().saturating_sub(MOST_LEFT_OFF)),
            columns,
            selection,
            cells: CellReader::new(notation, sample.has_flags, &options.na),
            unit: "line",
        })
    }

    /// The layout of an array, which is that of a text with numbers alone.
    pub fn of_array(array: &Array, options: &'a Options) -> Result<Self, Error> {
        let width = array.shape().1;
        require_columns(width)?;
        let columns = names::columns(None, width);
        let mut cells = CellReader::new(Notation::stated(Mark::Point), false, &options.na);
        (cells.gap_values.iter_mut()).for_each(|gap| *gap = array.as_stored(*gap));
        Ok(Self {
            options,
            separator: Separator::new(b' '),
            first_line: 1,
            dropped: Vec::new(),
            has_header: false,
            selection: Selection::new(&columns, options)?,
            columns,
            cells,
            fewest_fields: width,
            unit: "row",
        })
    }

    /// A cell of column `j`, as the user would look for it.
    pub fn place(&self, line: u64, j: usize) -> String {
        let column = quoted(&self.columns[j].name);
        format!("{} {line}, column {column}", self.unit)
    }

    /// Whether `field` is a number, even a doubtful one.
    pub fn is_number(&self, field: &[u8]) -> bool {
        !matches!(self.cells.read(field), Cell::Gap | Cell::Word)
    }

    /// Whether `record` has the table's fields, and nothing after them.
    pub fn fits(&self, record: &Record) -> bool {
        let width = self.columns.len();
        record.width() == width || record.width() >= self.fewest_fields && record.filled() <= width
    }
}

fn require_columns(width: usize) -> Result<(), memory::TooLarge> {
    let what = || format!("the names of {width} columns");
    memory::require(&[(width, COLUMN_COST)], what)
}

/// The notation of the cells in `columns`, which ascend, from `first_line` on.
fn guess_notation(sample: &Sample, first_line: u64, columns: &[usize]) -> Notation {
    let records = sample.rows.iter().map(|row| &row.record);
    let cells = records.filter(|r| r.line >= first_line).flat_map(|record| {
        let present = columns.iter().take_while(|&&j| j < record.width());
        present.map(|&j| record.cell(j))
    });
    let notation = Notation::of(cells, sample.separator);
    if notation.mark == Some(Mark::Comma) {
        note("numbers are read with a decimal comma");
    }
    notation
}
