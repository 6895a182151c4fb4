//! Plots of the rows in the order of their file, and what such a plot knows of each.

use super::canvas::Axis;
use crate::Result;
use crate::table::{Rows, Table};

/// What tells one row from the others.
#[derive(Clone)]
pub struct Identity {
    /// Its place among the rows of data, from 1.
    pub number: usize,
    /// Its label, or else that number.
    pub name: String,
    /// Its date as the file writes it, if it has one.
    pub date: String,
}

/// The positions of the columns that give those.
#[derive(Clone, Copy)]
pub struct Identifier {
    names: Option<usize>,
    dates: Option<usize>,
}

impl Identifier {
    /// That of `table`.
    pub fn of(table: &Table) -> Self {
        Self {
            names: table.row_names(),
            dates: table.dates(),
        }
    }

    /// That of row `i`.
    pub fn identify(self, rows: &Rows, i: usize) -> Result<Identity> {
        let (number, name) = (rows.number(i), text(rows, i, self.names)?);
        Ok(Identity {
            number,
            name: if name.is_empty() {
                format!("row {number}")
            } else {
                name
            },
            date: text(rows, i, self.dates)?,
        })
    }
}

/// The cell of row `i` at a `position`, if there is such a column.
pub fn text(rows: &Rows, i: usize, position: Option<usize>) -> Result<String> {
    let cell = position.map(|j| rows.cell(i, j)).transpose()?;
    Ok(String::from_utf8_lossy(&cell.unwrap_or_default()).into())
}

/// An axis on which each of `rows` lies at its number. It is marked with their dates if they have any.
pub fn axis<'a>(rows: impl Iterator<Item = &'a Identity> + Clone) -> Axis {
    let last = rows.clone().map(|row| row.number).max().unwrap_or(1);
    let dated = rows.filter(|row| !row.date.is_empty());
    match Vec::from_iter(dated.map(|row| (row.number as f64, row.date.as_str()))) {
        dates if dates.is_empty() => Axis::counting("Row", last),
        dates => Axis::marked(last, &dates),
    }
}

/// Those of the `chosen` rows that are among `rows`, counted from their first.
pub fn within(chosen: &[usize], rows: &Rows) -> impl Iterator<Item = usize> {
    let (first, end) = (rows.first, rows.first + rows.values.nrows());
    let later = chosen[chosen.partition_point(|&i| i < first)..].iter();
    later.take_while(move |&&i| i < end).map(move |i| i - first)
}
