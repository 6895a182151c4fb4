//! A sparse array as a table, with no pass over its zeros.

use std::borrow::Cow;

use stats::core_mat::SparseMat;

use super::body::Census;
use super::cell::Cell;
use super::error::Error;
use super::reader::Reader;
use super::sieve::Gaps;
use super::survey::Table;
use crate::formats::{self, Array};

impl<'a> Reader<'a> {
    /// Whether the input is sparse, and can stay so. It cannot if there are gaps to fill.
    pub fn stays_sparse(&self, gaps: Gaps) -> bool {
        let are_numbers = |values| self.layout.cells.are_all_numbers(values);
        let can_stay = |values| are_numbers(&[0.0]) && (!gaps.are_kept() || are_numbers(values));
        self.sparse().is_ok_and(|a| can_stay(a.values()))
    }

    /// The table of an input that stays sparse. Its numbers are [`Table::sparse`].
    pub fn into_sparse_table(self, gaps: Gaps) -> crate::Result<Table<'a>> {
        let (a, places, mut census) = (
            self.sparse()?,
            self.places(self.layout.selection.wanted.iter().copied()),
            Census::new(&self.layout),
        );
        census.rows = a.nrows();
        census.add_numbers(census.rows);
        let mut is_whole = vec![true; a.nrows()];
        let has_gaps = !self.layout.cells.are_all_numbers(a.values());
        for (i, j, x) in a.entries().take_while(|_| has_gaps) {
            if let (Cell::Gap, Some(k)) = (self.layout.cells.number_or_gap(x), places[j]) {
                census.tallies[k].add(Cell::Gap, || b"", i as u64 + 1);
                is_whole[i] = false;
            }
        }
        let mut table = Table::assemble(self, census, gaps)?;
        table.sparse_rows = (0..is_whole.len()).filter(|&i| is_whole[i]).collect();
        table.settle_gaps(table.sparse_rows.len())?;
        table.check_counts()?;
        if table.reader.layout.options.only_varying && table.nrows() > 1 {
            let mut constant = stats::constant_columns(&*table.sparse()?)?;
            let (positions, response) = (
                Vec::from_iter(table.positions()),
                table.reader.layout.selection.response,
            );
            constant.retain(|&k| Some(positions[k]) != response);
            table.leave_constant(constant.into_iter())?;
        }
        Ok(table)
    }

    fn sparse(&self) -> Result<&SparseMat<f64>, Error> {
        match &self.array {
            Some(Array::Sparse(a)) => Ok(a),
            _ => Err(Error::NoRows),
        }
    }

    /// The place of each column of the file among those at some `positions`.
    fn places(&self, positions: impl Iterator<Item = usize>) -> Vec<Option<usize>> {
        let mut places = vec![None; self.layout.columns.len()];
        for (k, j) in positions.enumerate() {
            places[j] = Some(k);
        }
        places
    }
}

impl Table<'_> {
    /// The rows and columns in use of a table from [`Reader::into_sparse_table`].
    pub fn sparse(&self) -> Result<Cow<'_, SparseMat<f64>>, Error> {
        let a = self.reader.sparse()?;
        let is_whole = self.nrows() == a.nrows() && self.positions().eq(0..a.ncols());
        if is_whole && !self.reader.layout.options.log {
            return Ok(Cow::Borrowed(a));
        }
        let (places, row) = (self.reader.places(self.positions()), |i| {
            self.sparse_rows.binary_search(&i)
        });
        let value = |j, x: f64| if self.is_logged(j) { x.ln_1p() } else { x };
        let used =
            (a.entries()).filter_map(|(i, j, x)| Some((row(i).ok()?, places[j]?, value(j, x))));
        let chosen = SparseMat::from_triplets(self.nrows(), self.names().len(), used);
        Ok(Cow::Owned(chosen.map_err(formats::Error::from)?))
    }

    /// The same, with no copy if they are the whole file.
    pub fn into_sparse(self) -> Result<SparseMat<f64>, Error> {
        if let Cow::Owned(part) = self.sparse()? {
            return Ok(part);
        }
        match self.reader.array {
            Some(Array::Sparse(all)) => Ok(all),
            _ => Err(Error::NoRows),
        }
    }

    fn is_logged(&self, j: usize) -> bool {
        self.reader.layout.options.log && Some(j) != self.reader.layout.selection.response
    }

    /// Checks that no number whose logarithm is to be taken is negative.
    fn check_counts(&self) -> Result<(), Error> {
        let (a, places) = (self.reader.sparse()?, self.reader.places(self.positions()));
        let is_used =
            |i, j: usize| places[j].is_some() && self.sparse_rows.binary_search(&i).is_ok();
        let mut entries = a.entries().take_while(|_| self.reader.layout.options.log);
        match entries.find(|&(i, j, x)| x < 0.0 && self.is_logged(j) && is_used(i, j)) {
            Some((i, j, value)) => Err(Error::Negative {
                row: i + 1,
                column: self.name_at(j).into(),
                value,
            }),
            None => Ok(()),
        }
    }
}
