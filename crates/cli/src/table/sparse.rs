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
    pub fn into_sparse_table(self, gaps: Gaps) -> Result<Table<'a>, Error> {
        let (a, places, mut census) = (self.sparse()?, self.places(), Census::new(&self.layout));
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
        Ok(table)
    }

    fn sparse(&self) -> Result<&SparseMat<f64>, Error> {
        match &self.array {
            Some(Array::Sparse(a)) => Ok(a),
            _ => Err(Error::NoRows),
        }
    }

    /// The place of each column of the file among those that are read.
    fn places(&self) -> Vec<Option<usize>> {
        let mut places = vec![None; self.layout.columns.len()];
        for (k, &j) in self.layout.selection.wanted.iter().enumerate() {
            places[j] = Some(k);
        }
        places
    }
}

impl Table<'_> {
    /// The rows and columns in use of a table from [`Reader::into_sparse_table`].
    pub fn sparse(&self) -> Result<Cow<'_, SparseMat<f64>>, Error> {
        let a = self.reader.sparse()?;
        if self.nrows() == a.nrows() && self.positions().eq(0..a.ncols()) {
            return Ok(Cow::Borrowed(a));
        }
        let (places, row) = (self.reader.places(), |i| self.sparse_rows.binary_search(&i));
        let used = (a.entries()).filter_map(|(i, j, x)| Some((row(i).ok()?, places[j]?, x)));
        let chosen = SparseMat::from_triplets(self.nrows(), self.names().len(), used);
        Ok(Cow::Owned(chosen.map_err(formats::Error::from)?))
    }
}
