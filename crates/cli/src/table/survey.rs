//! What the first pass found: the numeric columns, the rows in use, and what was left out.

use std::cmp::Reverse;

use super::body::Census;
use super::cell::Cell;
use super::error::{Error, Reason, Unused};
use super::layout::Layout;
use super::names::Index;
use super::reader::Reader;
use super::sieve::Gaps;
use super::tally::Tally;
use crate::formats::Array;
use crate::terminal::note;
use crate::wording::{count, quoted};

/// A table that has been read once. It holds no numbers, but can read them again.
pub struct Table<'a> {
    /// Whether every column that is not in use counts as a label.
    pub carries_all: bool,
    pub(super) reader: Reader<'a>,
    /// Which of the columns that were read are in use.
    pub(super) numeric: Vec<usize>,
    pub(super) policy: Gaps,
    /// The rows in use, if it stays sparse.
    pub(super) sparse_rows: Vec<usize>,
    /// The rows of data, with or without gaps.
    all_rows: usize,
    blank_rows: usize,
    rows: usize,
    names: Vec<String>,
    tallies: Vec<Tally>,
    left_out: Vec<Option<Reason>>,
}

impl<'a> Table<'a> {
    /// The number of rows in use.
    pub fn nrows(&self) -> usize {
        self.rows
    }

    /// How many rows were left out for their gaps.
    pub fn dropped_rows(&self) -> usize {
        self.all_rows - self.rows
    }

    /// Whether rows are left out, as blank or for their gaps, so that the others need numbers.
    pub fn drops_rows(&self) -> bool {
        self.policy == Gaps::Drop || self.blank_rows > 0
    }

    /// The names of the columns in use.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The relative precision with which the file stores its numbers.
    pub fn epsilon(&self) -> f64 {
        let is_single = |array: &Array| self.positions().any(|j| array.is_single(j));
        match self.reader.array.as_ref().is_some_and(is_single) {
            true => f32::EPSILON.into(),
            false => f64::EPSILON,
        }
    }

    /// Whether its numbers are ln(1 + x) of the file's.
    pub fn takes_logarithms(&self) -> bool {
        self.reader.layout.options.log
    }

    /// How many gaps each column in use has.
    pub fn gaps(&self) -> Vec<usize> {
        self.tallies.iter().map(|tally| tally.gaps).collect()
    }

    /// How many gaps there are in the rows in use.
    pub fn kept_gaps(&self) -> usize {
        self.gaps().iter().sum::<usize>() * usize::from(self.policy.are_kept())
    }

    /// The file's other columns, in its order.
    pub fn unused(&self) -> Vec<Unused> {
        let columns = self.reader.layout.columns.iter().zip(&self.left_out);
        let unused = columns.filter_map(|(column, &reason)| match reason? {
            Reason::Empty if !column.is_named => None,
            reason => Some(column.unused(reason)),
        });
        unused.collect()
    }

    /// The position and name of each column that tells rows apart, or was set aside by name.
    pub fn labels(&self) -> Vec<(usize, &str)> {
        let columns = self.reader.layout.columns.iter().enumerate();
        let labels = columns.filter(|&(j, column)| match self.left_out[j] {
            None => self.reader.layout.selection.group == Some(j),
            Some(Reason::Empty | Reason::Constant | Reason::Nested) => false,
            Some(Reason::NotSelected) => self.carries_all || column.starts_as_text,
            Some(_) => true,
        });
        labels.map(|(j, column)| (j, &*column.name)).collect()
    }

    /// The position of the column that best names the rows, if one may.
    pub fn row_names(&self) -> Option<usize> {
        let columns = &self.reader.layout.columns;
        let has_names = |&j: &usize| match self.left_out[j] {
            Some(Reason::RowNames | Reason::Identifiers) => true,
            Some(_) => columns[j].starts_as_text && columns[j].starts_distinct,
            None => false,
        };
        (0..columns.len()).find(has_names)
    }

    /// The position of the first column that may hold dates.
    pub fn dates(&self) -> Option<usize> {
        let columns = &self.reader.layout.columns;
        let has_dates = |&j: &usize| {
            self.left_out[j].is_some()
                && (columns[j].starts_as_dates
                    || columns[j].starts_as_labels == Some(Reason::Dates))
        };
        (0..columns.len()).find(has_dates)
    }

    /// The position and name of the column that puts the rows into groups.
    pub fn group(&self) -> Option<(usize, &str)> {
        let j = self.reader.layout.selection.group?;
        Some((j, &self.reader.layout.columns[j].name))
    }

    /// A cell as a number, if it is one.
    pub fn number(&self, cell: &[u8]) -> Option<f64> {
        match self.reader.layout.cells.read(cell) {
            Cell::Number(value) | Cell::Flagged(value) => Some(value),
            _ => None,
        }
    }

    /// Whether a cell is a gap.
    pub fn is_gap(&self, cell: &[u8]) -> bool {
        self.reader.layout.cells.read(cell) == Cell::Gap
    }

    /// The place of a column among those in use.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let columns = &self.reader.layout.columns;
        let j = Index::of(columns).find(name)?;
        let found = self.positions().position(|used| used == j);
        let reason = self.left_out[j].unwrap_or(Reason::NotSelected);
        found.ok_or_else(|| Error::NotUsed(columns[j].unused(reason)))
    }

    /// Where in the file the column with this name is.
    pub fn position(&self, name: &str) -> Result<usize, Error> {
        Index::of(&self.reader.layout.columns).find(name)
    }

    /// The name of the column at position `j` of the file.
    pub fn name_at(&self, j: usize) -> &str {
        &self.reader.layout.columns[j].name
    }

    /// A cell at position `j`, as the user would look for it.
    pub fn place(&self, line: u64, j: usize) -> String {
        self.reader.layout.place(line, j)
    }

    /// Leaves out the columns at these places among those in use, for having one value.
    pub(super) fn leave_constant(
        &mut self,
        places: impl Iterator<Item = usize>,
    ) -> Result<(), Error> {
        fn keep<I>(items: &mut Vec<I>, stays: &[bool]) {
            let mut stays = stays.iter();
            items.retain(|_| stays.next() == Some(&true));
        }
        let mut stays = vec![true; self.names.len()];
        for k in places {
            stays[k] = false;
            self.left_out[self.reader.layout.selection.wanted[self.numeric[k]]] =
                Some(Reason::Constant);
        }
        keep(&mut self.numeric, &stays);
        keep(&mut self.names, &stays);
        keep(&mut self.tallies, &stays);
        match self.names.is_empty() {
            true => Err(Error::NoColumns(self.unused())),
            false => Ok(()),
        }
    }

    /// Where in the file each column in use is.
    pub(super) fn positions(&self) -> impl Iterator<Item = usize> {
        let wanted = &self.reader.layout.selection.wanted;
        self.numeric.iter().map(|&k| wanted[k])
    }

    /// Judges the columns. Every row counts as in use until the gaps are settled.
    pub(super) fn assemble(reader: Reader<'a>, census: Census, gaps: Gaps) -> Result<Self, Error> {
        if census.rows == 0 {
            return Err(Error::NoRows);
        }
        note_oddities(&census);
        let layout = &reader.layout;
        let left_out = judge_columns(layout, &census.tallies, gaps)?;
        let wanted = &layout.selection.wanted;
        let numeric = Vec::from_iter((0..wanted.len()).filter(|&k| left_out[wanted[k]].is_none()));
        let name = |&k: &usize| layout.columns[wanted[k]].name.clone();
        let (mut tallies, mut read) = (census.tallies, wanted.iter());
        tallies.retain(|_| read.next().is_some_and(|&j| left_out[j].is_none()));
        let table = Self {
            names: numeric.iter().map(name).collect(),
            carries_all: false,
            tallies,
            rows: census.rows,
            all_rows: census.rows,
            reader,
            numeric,
            blank_rows: census.blank_rows,
            policy: gaps,
            sparse_rows: Vec::new(),
            left_out,
        };
        if table.names.is_empty() {
            return Err(Error::NoColumns(table.unused()));
        }
        Ok(table)
    }

    /// Takes note that only `rows` came through, and fails if that is not what the user wants.
    pub(super) fn settle_gaps(&mut self, rows: usize) -> Result<(), Error> {
        self.rows = rows;
        let first_gaps = self.tallies.iter().zip(self.positions());
        let first_gaps = first_gaps.filter_map(|(tally, j)| Some((tally.first_gap?, j)));
        let Some((line, column)) = first_gaps.min_by_key(|&(line, _)| line) else {
            return Ok(());
        };
        let (gaps, incomplete) = (self.gaps().iter().sum(), self.dropped_rows());
        match self.policy {
            Gaps::Keep | Gaps::KeepColumns => Ok(()),
            _ if rows == 0 => Err(Error::NoCompleteRows(gaps, self.emptiest_first())),
            Gaps::Refuse => Err(Error::Gaps {
                gaps,
                incomplete,
                rows: self.all_rows,
                first: self.reader.layout.place(line, column),
                by_column: self.emptiest_first(),
            }),
            Gaps::Drop => {
                let (rows, gaps) = (count(self.all_rows, "row"), count(gaps, "gap"));
                note(format!("left out {incomplete} of {rows}, with {gaps}"));
                Ok(())
            }
        }
    }

    fn emptiest_first(&self) -> Vec<String> {
        let columns = self.names.iter().zip(self.gaps());
        let mut columns: Vec<_> = columns.filter(|&(_, n)| n > 0).collect();
        columns.sort_by_key(|&(_, n)| Reverse(n));
        let describe = |(name, n)| format!("{name} ({n})");
        columns.into_iter().map(describe).collect()
    }
}

fn note_oddities(census: &Census) {
    if let Some((first, last)) = census.long_row {
        note(format_args!(
            "lines {first} to {last} are read as one row, because a quoted cell spans them"
        ));
    }
    if let Some((line, _)) = census.footer {
        note(format!(
            "skipped the text under the table, from line {line}"
        ));
    }
    if census.blank_rows > 0 {
        let rows = count(census.blank_rows, "row");
        note(format!("skipped {rows} of only separators among the data"));
    }
    if let flags @ 1.. = census.tallies.iter().map(|tally| tally.flags).sum() {
        let numbers = count(flags, "number");
        note(format!("ignored Eurostat's flags after {numbers}"));
    }
}

/// For each column of the file, why it is not used, if it is not.
fn judge_columns(layout: &Layout, all: &[Tally], gaps: Gaps) -> Result<Vec<Option<Reason>>, Error> {
    let mut left_out = layout.selection.left_out.clone();
    let was_asked_for = layout.options.names_columns();
    for (&j, tally) in layout.selection.wanted.iter().zip(all) {
        tally.check(gaps, |line| layout.place(line, j))?;
        left_out[j] = tally.reason_to_leave(gaps);
        let column = &layout.columns[j];
        let tell = |what| note(format!("column {} is {what}", quoted(&column.name)));
        if let Some(reason) = left_out[j].filter(|_| was_asked_for) {
            return Err(Error::NotNumeric(column.unused(reason)));
        } else if let Some(word) = tally.suspect_word() {
            tell(format!("taken as text: {word}"));
        } else if let Some(doubt) = column.doubt()
            && (layout.has_header && left_out[j].is_none() && !was_asked_for)
        {
            tell(format!("used, but {doubt}; --drop leaves it out"));
        }
    }
    Ok(left_out)
}
