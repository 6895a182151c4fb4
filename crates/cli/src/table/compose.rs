//! Writes back a table that has no text of its own to keep: a sheet, a Parquet file, or one that
//! was rearranged. Its labels are guarded like those of any file that the program composes.

use stats::MatRef;

use super::rewrite::Change;
use super::survey::Table;
use crate::Result;
use crate::output::{Output, Sheet, Writer};

impl Table<'_> {
    /// Writes every column of the rows in use, with cells taken from `new`.
    pub(super) fn compose(
        &self,
        out: Writer,
        output: &Output,
        new: MatRef<f64>,
        change: Change,
    ) -> Result {
        let layout = &self.reader.layout;
        let mut places = vec![None; layout.columns.len()];
        (self.positions().enumerate()).for_each(|(k, j)| places[j] = Some(k));
        let mut sheet = Sheet::new(out, output, (self.nrows(), 0))?;
        if layout.has_header {
            let names = layout.columns.iter();
            sheet.heading(names.map(|column| if column.is_named { &*column.name } else { "" }))?;
        }
        self.rows(None, |rows| {
            (0..rows.values.nrows()).try_for_each(|i| {
                let cell = |(j, place): (usize, &Option<usize>)| match *place {
                    Some(k) if change == Change::All || rows.values[(i, k)].is_nan() => {
                        let x = new[(rows.first + i, k)];
                        Ok(ryu::Buffer::new().format(x).as_bytes().to_vec().into())
                    }
                    _ => rows.cell(i, j),
                };
                let cells: Result<Vec<_>> = places.iter().enumerate().map(cell).collect();
                Ok(sheet.line(cells?)?)
            })
        })?;
        Ok(sheet.finish()?)
    }
}
