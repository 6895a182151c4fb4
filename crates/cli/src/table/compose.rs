//! Writes back a table that has no text of its own to keep: a sheet, a Parquet file, or one that
//! was rearranged. Its labels are guarded like those of any file that the program composes.

use stats::MatRef;

use super::rewrite::Change;
use super::survey::Table;
use crate::Result;
use crate::formats::LONG;
use crate::output::{Field, Output, Sheet, Writer};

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
        let array = self.reader.array.as_ref();
        self.rows(None, |rows| {
            let field = |i, j, place: Option<usize>| {
                let Some(k) = place else {
                    return rows.cell(i, j).map(Field::Label);
                };
                let x = new[(rows.first + i, k)];
                Ok(match array {
                    _ if change == Change::All || rows.values[(i, k)].is_nan() => Field::Number(x),
                    Some(array) if array.is_single(j) => Field::KeptSingle(x as f32),
                    Some(_) if x.abs() < LONG => Field::Kept(x),
                    _ => Field::Label(rows.cell(i, j)?),
                })
            };
            let mut fields = Vec::with_capacity(rows.values.nrows() * places.len());
            for i in 0..rows.values.nrows() {
                for (j, &place) in places.iter().enumerate() {
                    fields.push(field(i, j, place)?);
                }
            }
            Ok(sheet.lines(&fields, places.len())?)
        })?;
        Ok(sheet.finish()?)
    }
}
