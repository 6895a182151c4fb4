//! Everything that the first lines of a file say about how to read the rest.

use std::collections::HashSet;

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
use crate::formats::{Array, Content, Field};
use crate::memory;
use crate::terminal::note;
use crate::wording::quoted;

/// A column's names and tally take as much memory as this many numbers.
const COLUMN_COST: usize = 40;

/// How many empty fields a row may leave off its end. A limit keeps the work in step with the file.
const MOST_LEFT_OFF: usize = 100;

/// Whether the labels of a typed table tell its rows apart is judged by so many.
const LABELS_SEEN: usize = 200;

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

    /// The layout of an array, which is that of a text with numbers alone unless it has fields.
    pub fn of_array(array: &Array, options: &'a Options) -> Result<Self, Error> {
        let width = array.shape().1;
        require_columns(width)?;
        let columns = match array.fields() {
            Some(fields) => typed_columns(array, fields)?,
            None => names::columns(None, width),
        };
        let selection = Selection::new(&columns, options)?;
        let has_no_numbers = |&&j: &&usize| {
            array.fields().is_some_and(|all| {
                !matches!(all[j].content, Content::Numbers | Content::WholeNumbers)
            })
        };
        if let Some(&j) = selection.wanted.iter().find(has_no_numbers) {
            let reason = columns[j].starts_as_labels.unwrap_or(Reason::Text);
            return Err(Error::NotNumeric(columns[j].unused(reason)));
        }
        let mut cells = CellReader::new(Notation::stated(Mark::Point), false, &options.na);
        if selection.wanted.iter().any(|&j| array.is_single(j)) {
            let rounded = Vec::from_iter(cells.gap_values.iter().map(|&gap| f64::from(gap as f32)));
            cells.gap_values.extend(rounded);
        }
        Ok(Self {
            options,
            separator: Separator::new(b' '),
            first_line: 1,
            dropped: Vec::new(),
            has_header: array.fields().is_some(),
            selection,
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

/// The columns of an array whose file gives their names and types.
fn typed_columns(array: &Array, fields: &[Field]) -> Result<Vec<Column>, Error> {
    let header = Record {
        fields: fields.iter().map(|field| &field.name).collect(),
        ..Record::default()
    };
    let mut columns = names::columns(Some(&header), fields.len());
    for (j, (column, field)) in columns.iter_mut().zip(fields).enumerate() {
        column.starts_as_labels = match field.content {
            Content::Nested => Some(Reason::Nested),
            _ if column.is_named_as_index() => Some(Reason::RowNames),
            Content::RowNames => Some(Reason::RowNames),
            Content::Text => Some(Reason::Text),
            Content::Dates => Some(Reason::Dates),
            Content::WholeNumbers if column.is_named_as_identifiers() => Some(Reason::Identifiers),
            Content::Numbers | Content::WholeNumbers => None,
        };
        if matches!(
            field.content,
            Content::Text | Content::Dates | Content::RowNames
        ) {
            let rows = array.shape().0.min(LABELS_SEEN);
            let cells: Result<HashSet<_>, _> =
                (0..rows).map(|i| array.spell((i, j), 0.0)).collect();
            let cells = cells?;
            (column.starts_as_text, column.starts_distinct) = (true, 4 * cells.len() >= 3 * rows);
            column.starts_as_dates = cells
                .iter()
                .all(|cell| names::looks_like_date(cell.as_bytes()));
        }
    }
    Ok(columns)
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
