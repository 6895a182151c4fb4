//! Files of results for each row, with the table's own labels in front.

use std::borrow::Cow;

use stats::{Mat, MatRef};

use crate::Result;
use crate::output::{Output, Outputs, Sheet};
use crate::table::{Rows, Table};

/// A last column of words: its name, and its cell for a row's numbers. Only text files have it.
pub type Remark<'a> = (&'a str, &'a (dyn Fn(&[f64]) -> &'static str + Sync));

/// Writes a row for each row in use. `compute` gives a block's numbers, one for each of `names`.
pub fn write(
    outputs: &mut Outputs,
    output: &Output,
    (table, filled): (&Table, Option<MatRef<f64>>),
    (names, remark): (&[String], Option<Remark>),
    mut compute: impl FnMut(&Rows) -> Result<Mat<f64>> + Send,
) -> Result {
    let labels = table.labels();
    outputs.write(output, |out| {
        let mut sheet = Sheet::new(out, output, (table.nrows(), names.len()))?;
        let numbered = table.drops_rows().then_some("row");
        let label_names = numbered
            .into_iter()
            .chain(labels.iter().map(|&(_, name)| name));
        let names = names.iter().map(String::as_str);
        sheet.heading(label_names.chain(names).chain(remark.map(|(name, _)| name)))?;
        let width = labels.len() + usize::from(numbered.is_some());
        let width = if sheet.has_labels() { width } else { 0 };
        table.rows(filled, |rows| {
            let (numbers, mut cells) = (compute(&rows)?, Vec::<Cow<[u8]>>::new());
            for i in (0..numbers.nrows()).filter(|_| width > 0) {
                cells.extend(numbered.map(|_| rows.number(i).to_string().into_bytes().into()));
                for &(j, _) in &labels {
                    cells.push(rows.cell(i, j)?);
                }
            }
            let last = |row: &[f64]| remark.map(|(_, cell)| cell(row));
            Ok(sheet.remarked_rows(numbers.view(), |i| &cells[i * width..][..width], last)?)
        })?;
        Ok(sheet.finish()?)
    })
}
