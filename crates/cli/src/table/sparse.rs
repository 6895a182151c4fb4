//! A sparse array as a table, with no pass over its zeros.

use std::borrow::Cow;

use stats::core_mat::SparseMat;

use super::body::Census;
use super::error::Error;
use super::reader::Reader;
use super::sieve::Gaps;
use super::survey::Table;
use crate::formats;

impl<'a> Reader<'a> {
    /// The table of an input that [`is_sparse`](Self::is_sparse). Its numbers are [`Table::sparse`].
    pub fn into_sparse_table(self, gaps: Gaps) -> Result<Table<'a>, Error> {
        let mut census = Census::new(&self.layout);
        census.rows = self.sparse().ok_or(Error::NoRows)?.nrows();
        census.add_numbers(census.rows);
        Table::assemble(self, census, gaps)
    }
}

impl Table<'_> {
    /// The columns in use of a table from [`Reader::into_sparse_table`].
    pub fn sparse(&self) -> Result<Cow<'_, SparseMat<f64>>, Error> {
        let a = self.reader.sparse().ok_or(Error::NoRows)?;
        if self.positions().eq(0..a.ncols()) {
            return Ok(Cow::Borrowed(a));
        }
        let mut places = vec![None; a.ncols()];
        for (k, j) in self.positions().enumerate() {
            places[j] = Some(k);
        }
        let used = a.entries().filter_map(|(i, j, x)| Some((i, places[j]?, x)));
        let chosen = SparseMat::from_triplets(a.nrows(), self.names().len(), used);
        Ok(Cow::Owned(chosen.map_err(formats::Error::from)?))
    }
}
