//! The table that was read: its numeric columns and complete rows, and what was left out.

use std::cmp::Reverse;

use stats::core_mat::MatRef;

use super::body::Census;
use super::error::Place;
use super::layout::Layout;
use super::names::{Reason, Unused};
use super::options::Missing;
use super::{Error, Notes, Options, totals};
use crate::wording::{count, quoted};

/// Named columns of finite numbers.
pub struct Table {
    /// Row after row.
    values: Vec<f64>,
    names: Vec<String>,
    unused: Vec<Unused>,
    dropped_rows: usize,
}

impl Table {
    /// The numbers, one row per observation.
    pub fn values(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major(&self.values, self.nrows(), self.names.len())
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.values.len() / self.names.len()
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The file's other columns, in its order.
    pub fn unused(&self) -> &[Unused] {
        &self.unused
    }

    /// How many rows were left out for their gaps.
    pub fn dropped_rows(&self) -> usize {
        self.dropped_rows
    }

    /// Cuts `values`, which has every column that was read, down to the table, in place.
    pub(super) fn assemble(
        mut values: Vec<f64>,
        layout: &Layout,
        mut census: Census,
        options: &Options,
        notes: Notes,
    ) -> Result<Self, Error> {
        let width = census.tallies.len();
        let last_row = census.last_row.as_ref().ok_or(Error::NoRows)?;
        note_oddities(&census, notes);
        if width > 0 && totals::is_last_row(&values, width, last_row, notes) {
            values.truncate(values.len() - width);
            for tally in &mut census.tallies {
                tally.forget(last_row.line);
            }
        }
        let (numeric, unused) = sort_columns(layout, &census, options, notes)?;
        keep_columns(&mut values, width, &numeric);

        let name = |k: usize| layout.columns[layout.selection.wanted[k]].name.clone();
        let names = numeric.iter().map(|&k| name(k)).collect();
        let mut table = Self {
            values,
            names,
            unused,
            dropped_rows: 0,
        };
        let first_gaps = numeric
            .iter()
            .filter_map(|&k| Some((census.tallies[k].first_gap?, k)));
        if let Some((line, k)) = first_gaps.min() {
            table.settle_gaps(
                Place {
                    line,
                    column: name(k),
                },
                options.missing,
                notes,
            )?;
        }
        Ok(table)
    }

    fn settle_gaps(&mut self, first: Place, missing: Missing, notes: Notes) -> Result<(), Error> {
        let rows = self.nrows();
        let counts = self.drop_incomplete_rows();
        let (gaps, incomplete) = (counts.iter().sum(), self.dropped_rows);
        let by_column = self.emptiest_first(counts);
        match missing {
            _ if incomplete == rows => return Err(Error::NoCompleteRows(by_column)),
            Missing::Stop => {
                return Err(Error::Gaps {
                    gaps,
                    incomplete,
                    rows,
                    first,
                    by_column,
                });
            }
            Missing::Drop => notes(format!(
                "left out {incomplete} of {}, with {}",
                count(rows, "row"),
                count(gaps, "gap")
            )),
        }
        Ok(())
    }

    /// Returns how many gaps each column had.
    fn drop_incomplete_rows(&mut self) -> Vec<usize> {
        let width = self.names.len();
        let mut counts = vec![0; width];
        let mut kept = 0;
        for start in (0..self.values.len()).step_by(width) {
            let row = &self.values[start..start + width];
            if row.iter().any(|x| x.is_nan()) {
                for (count, x) in counts.iter_mut().zip(row) {
                    *count += usize::from(x.is_nan());
                }
                self.dropped_rows += 1;
            } else {
                self.values.copy_within(start..start + width, kept);
                kept += width;
            }
        }
        self.values.truncate(kept);
        counts
    }

    fn emptiest_first(&self, counts: Vec<usize>) -> Vec<String> {
        let mut columns: Vec<_> = self
            .names
            .iter()
            .zip(counts)
            .filter(|&(_, n)| n > 0)
            .collect();
        columns.sort_by_key(|&(_, n)| Reverse(n));
        columns
            .iter()
            .map(|(name, n)| format!("{name} ({n})"))
            .collect()
    }
}

fn note_oddities(census: &Census, notes: Notes) {
    if let Some((first, last)) = census.long_row {
        notes(format!(
            "lines {first} to {last} are read as one row, because a quoted cell spans them"
        ));
    }
    if let Some(footer) = &census.footer {
        notes(format!(
            "skipped the text under the table, from line {}",
            footer.line
        ));
    }
}

/// Which of the columns read are numeric, and why each other column of the file is not used.
fn sort_columns(
    layout: &Layout,
    census: &Census,
    options: &Options,
    notes: Notes,
) -> Result<(Vec<usize>, Vec<Unused>), Error> {
    let mut left_out = layout.selection.left_out.clone();
    let mut numeric = Vec::new();
    let was_asked_for = !options.columns.is_empty();
    for (k, (&j, tally)) in layout
        .selection
        .wanted
        .iter()
        .zip(&census.tallies)
        .enumerate()
    {
        let column = &layout.columns[j];
        left_out[j] = tally.verdict(&column.name)?;
        match left_out[j] {
            None => numeric.push(k),
            Some(reason) if was_asked_for => {
                let name = column.name.clone();
                return Err(Error::NotNumeric(Unused { name, reason }));
            }
            Some(_) => {}
        }
        let name = quoted(&column.name);
        if let Some(word) = tally.suspect_word() {
            notes(format!("column {name} is taken as text: {word}"));
        } else if let Some(doubt) = column.doubt(layout.has_header)
            && left_out[j].is_none()
            && !was_asked_for
        {
            notes(format!(
                "column {name} is used, but {doubt}; --drop leaves it out"
            ));
        }
    }
    let unused = layout
        .columns
        .iter()
        .zip(left_out)
        .filter_map(|(column, reason)| match reason? {
            Reason::Empty if !column.is_named => None,
            reason => Some(Unused {
                name: column.name.clone(),
                reason,
            }),
        });
    if numeric.is_empty() {
        return Err(Error::NoColumns(
            unused.map(|column| column.to_string()).collect(),
        ));
    }
    Ok((numeric, unused.collect()))
}

/// Keeps the given columns, which ascend, of rows that are `width` long.
fn keep_columns(values: &mut Vec<f64>, width: usize, columns: &[usize]) {
    if columns.len() == width {
        return;
    }
    let mut kept = 0;
    for start in (0..values.len()).step_by(width) {
        for &k in columns {
            values[kept] = values[start + k];
            kept += 1;
        }
    }
    values.truncate(kept);
    values.shrink_to_fit();
}
