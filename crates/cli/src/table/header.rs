//! Which row names the columns, and on which line the data begins.
//!
//! ```text
//! Survey of 2024,,        titles: skipped
//! site,depth,weight       header: the most distinct names over the numeric columns
//! ,m,kg                   units: skipped
//! North,1.5,20            data
//! ```
//!
//! Nothing else under the header is ever skipped, so a bad first row is an error like any other.

use std::collections::HashSet;

use super::error::{Error, Reason};
use super::names::Column;
use super::number;
use super::options::Options;
use super::records::Record;
use super::sample::{Kind, Row, Sample};
use crate::terminal::note;
use crate::wording::count;

/// What the data rows of a sample have in common.
pub struct Shape<'a> {
    sample: &'a Sample,
    /// The number of fields in a row, less the columns at the end that are always empty.
    pub filled: usize,
    /// The columns whose numbers are not outnumbered by words.
    pub numeric: Vec<usize>,
    data: Vec<&'a Row>,
}

impl<'a> Shape<'a> {
    /// The shape of the rows of `sample` that have its width, and a number.
    pub fn of(sample: &'a Sample) -> Self {
        let width = sample.width;
        let is_data = |row: &&Row| row.record.width() == width && row.has(Kind::Number);
        let data: Vec<_> = sample.rows.iter().filter(is_data).collect();
        let cells = |j, kind| data.iter().filter(|row| row.kind(j) == kind).count();
        let is_numeric = |&j: &usize| cells(j, Kind::Number) >= cells(j, Kind::Word).max(1);
        let mut numeric: Vec<_> = (0..width).filter(is_numeric).collect();
        if numeric.is_empty() {
            numeric.extend((0..width).filter(|&j| cells(j, Kind::Number) > 0));
        }
        let filled = data.iter().map(|row| row.record.filled()).max();
        Self {
            sample,
            filled: filled.unwrap_or(0),
            numeric,
            data,
        }
    }

    /// The names, lined up with the fields of the data, and the line on which the data begins.
    pub fn top(&self, options: &Options) -> Result<(Option<Record>, u64), Error> {
        let rows = &self.sample.rows;
        let first_data = self.first_data_row();
        let found = if options.no_header {
            None
        } else if options.header {
            let mut rows = rows.iter().enumerate();
            rows.find_map(|(i, row)| Some((i, self.lined_up(row)?)))
        } else {
            self.header_above(first_data)
                .or_else(|| self.header_with_numbers(first_data))
        };
        let Some((i, header)) = found else {
            return Ok((None, self.first_line_without_header(first_data, options)?));
        };

        note_titles(&rows[..i]);
        let line = header.record.line;
        if header.has(Kind::Number) && !options.header {
            let is_matrix = options.is_matrix || self.data.len() == self.sample.width;
            let is_bare = header.cells(Kind::Number).count() == header.record.filled();
            if is_matrix && is_bare || self.is_like_data(&header) {
                return Err(Error::HeaderOrRow(line));
            }
            note(format!(
                "line {line} is taken as the header although it has numbers; \
                 --no-header reads it as data"
            ));
        }
        let units = rows.get(i + 1).filter(|row| self.is_units(row));
        if let Some(line) = units.map(|units| units.record.line) {
            note(format!(
                "skipped line {line}, which has words under the column names"
            ));
        }
        let first_line = units.unwrap_or(&header).record.last_line + 1;
        Ok((Some(header.record), first_line))
    }

    /// The first column that is not always empty.
    pub fn first_column(&self) -> usize {
        let in_use = |&j: &usize| self.data.iter().any(|row| !row.record.cell(j).is_empty());
        (0..self.sample.width).find(in_use).unwrap_or(0)
    }

    /// Records what the first cells of each column are like.
    pub fn describe(&self, columns: &mut [Column]) {
        let mut numeric = self.numeric.iter().peekable();
        for (j, column) in columns.iter_mut().enumerate() {
            let cells = self.data.iter().map(|row| row.record.cell(j));
            if numeric.next_if_eq(&&j).is_some() {
                let values = || cells.clone().filter_map(number::with_any_mark);
                if column.is_named_as_dates() && values().all(is_date) {
                    column.starts_as_labels = Some(Reason::Dates);
                } else if column.is_named_as_identifiers() && values().all(|x| x.fract() == 0.0) {
                    column.starts_as_labels = Some(Reason::Identifiers);
                }
            } else {
                column.starts_as_text = self.data.iter().any(|row| row.kind(j) == Kind::Word);
                column.starts_as_dates =
                    column.starts_as_text && cells.clone().all(super::names::looks_like_date);
                column.starts_distinct =
                    4 * HashSet::<_>::from_iter(cells).len() >= 3 * self.data.len();
            }
        }
    }

    fn fits(&self, record: &Record) -> bool {
        record.width() >= self.filled && record.filled() <= self.sample.width
    }

    /// The first row that is clearly data. Rows with many gaps may come before it.
    fn first_data_row(&self) -> usize {
        let first_with = |least: usize| {
            self.sample.rows.iter().position(|row| {
                let is_comment = row.record.cell(0) == b"#" && self.sample.separator.is_space();
                self.fits(&row.record)
                    && !is_comment
                    && row.count(Kind::Number, &self.numeric) >= least
            })
        };
        first_with(self.numeric.len() / 2 + 1)
            .or_else(|| first_with(1))
            .unwrap_or(0)
    }

    /// The best row of names above the data. Of equals the first wins, as units come second.
    fn header_above(&self, first_data: usize) -> Option<(usize, Row)> {
        let candidate = |(i, row): (usize, &Row)| {
            let is_plain = !row.record.is_comment();
            let row = self.lined_up(row)?;
            let cells = self.numeric.iter().map(|&j| row.record.cell(j));
            let names: Vec<_> = cells.filter(|cell| !cell.is_empty()).collect();
            let is_header =
                2 * names.len() > self.numeric.len() && row.count(Kind::Word, &self.numeric) > 0;
            let has_rivals = first_data > 1;
            let distinct = has_rivals.then(|| HashSet::<_>::from_iter(names).len());
            is_header.then_some(((distinct, is_plain), i, row))
        };
        let above = self.sample.rows[..first_data].iter().enumerate().rev();
        let (_, i, row) = above.filter_map(candidate).max_by_key(|found| found.0)?;
        Some((i, row))
    }

    /// The first row of numbers, if it or the row above it reads as years, wavelengths or the like.
    fn header_with_numbers(&self, first_data: usize) -> Option<(usize, Row)> {
        let is_series = |row: &Row| is_series(&row.values());
        let header = |i: usize| {
            let row = self.lined_up(&self.sample.rows[i])?;
            let next = self.sample.rows.get(i + 1)?;
            let corner = self.first_column();
            let over_row_names =
                row.record.cell(corner).is_empty() && next.kind(corner) == Kind::Word;
            let has_names = row.count(Kind::Word, &self.numeric) > 0;
            let is_filled = |&j: &usize| j == corner || !row.record.cell(j).is_empty();
            let is_full = self.numeric.iter().all(is_filled);
            let is_header = over_row_names
                || has_names
                || is_series(&row) && !self.sample.rows[i + 1..].iter().any(is_series);
            (is_header && is_full && row.has(Kind::Number)).then_some((i, row))
        };
        (first_data.saturating_sub(1)..=first_data).find_map(header)
    }

    /// `row` as a header with one cell for each field, if it can be one.
    fn lined_up(&self, row: &Row) -> Option<Row> {
        let mut record = row.record.clone();
        let mut cells: Vec<_> = (0..record.width()).map(|j| row.record.cell(j)).collect();
        // NumPy writes its header as a comment.
        if cells[0] == b"#" && self.sample.separator.is_space() {
            cells.remove(0);
        } else if let Some(name) = cells[0].strip_prefix(b"# ")
            && !self.sample.separator.is_space()
        {
            cells[0] = name;
        }
        // R writes no name above its row names.
        let is_one_short = cells.len() > 1 && cells.len() + 1 == self.filled;
        if is_one_short && !row.record.is_comment() && self.may_have_row_names() {
            cells.insert(0, b"");
        }
        record.fields = cells.into();
        self.fits(&record).then(|| Row::new(record, &[], false))
    }

    /// Whether the first column holds words or whole numbers, all different.
    fn may_have_row_names(&self) -> bool {
        let mut seen = HashSet::new();
        self.data.iter().all(|row| {
            let cell = row.record.cell(0);
            seen.insert(cell)
                && (row.kind(0) != Kind::Number || cell.iter().all(u8::is_ascii_digit))
        })
    }

    /// Whether the numbers of `row` are like those below, as when a row of data has a stray word.
    fn is_like_data(&self, row: &Row) -> bool {
        let value = |row: &Row, j| number::with_any_mark(row.record.cell(j));
        let is_within = |&&j: &&usize| {
            let is_below = |other: &&&Row| other.record.line > row.record.line;
            let below = self.data.iter().filter(is_below);
            let sides = below.filter_map(|other| Some(value(other, j)? >= value(row, j)?));
            HashSet::<_>::from_iter(sides).len() == 2
        };
        let values = row.values();
        let count_up = values.is_sorted() && values.iter().all(|x| x.fract() == 0.0);
        !count_up
            && !is_series(&values)
            && 2 * self.numeric.iter().filter(is_within).count() >= values.len()
    }

    fn is_units(&self, row: &Row) -> bool {
        let words = row.count(Kind::Word, &self.numeric);
        self.fits(&row.record) && !row.has(Kind::Number) && words >= 2
    }

    fn first_line_without_header(
        &self,
        first_data: usize,
        options: &Options,
    ) -> Result<u64, Error> {
        let rows = &self.sample.rows;
        let is_title = |row: &&Row| {
            let is_lone_word = row.record.filled() == 1 && row.kind(0) == Kind::Word;
            is_lone_word
                || row.record.is_comment()
                || !self.fits(&row.record) && row.has(Kind::Word)
        };
        let titles = &rows[..rows[..first_data].iter().take_while(is_title).count()];
        // A line of several names just above the data is more likely a broken header than a title,
        // and may mean that the fields were split wrongly.
        if let Some(Row { record, .. }) = titles.last()
            && !(options.no_header || record.filled() < 2 || record.is_comment())
        {
            let (names, fields) = (record.filled(), self.sample.width);
            return Err(Error::HeaderWidth(record.line, names, fields));
        }
        note_titles(titles);
        let line = rows[titles.len()].record.line;
        if !options.no_header {
            note(format!(
                "found no header, so the columns are V1, V2 and so on; \
                 --header takes line {line} as their names"
            ));
        }
        Ok(line)
    }
}

fn note_titles(titles: &[Row]) {
    if let Some(first) = titles.first().map(|row| row.record.line) {
        let lines = count(titles.len(), "line");
        note(format!(
            "skipped {lines} of text above the table, from line {first}"
        ));
    }
}

/// Whether `x` could be a spreadsheet's day from 1927 to 2119, digits like 20240131, or Unix time.
fn is_date(x: f64) -> bool {
    (1e4..8e4).contains(&x) || (1.8e7..2.2e7).contains(&x) || x >= 1e8
}

/// Whether `values` are years in order, positions from zero, or ten or more at even steps.
fn is_series(values: &[f64]) -> bool {
    let [first, second, _, ..] = *values else {
        return false;
    };
    let step = second - first;
    let is_even = |pair: &[f64]| (pair[1] - pair[0] - step).abs() < 0.01 * step.abs();
    let is_year = |x: &f64| x.fract() == 0.0 && (1800.0..=2100.0).contains(x);
    let are_years = values.iter().all(is_year) && values.is_sorted_by(|a, b| (b - a) * step > 0.0);
    let are_positions = first == 0.0 && second == 1.0;
    are_years || values.windows(2).all(is_even) && (are_positions || values.len() >= 10)
}
