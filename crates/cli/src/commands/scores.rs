//! Files of results for each row, with the table's own labels in front.

use stats::{Mat, MatRef};

use crate::Result;
use crate::output::{Output, Outputs, Sheet};
use crate::table::Table;

/// Writes a row for each row in use. `compute` gives a block's numbers, one for each of `names`.
pub fn write(
    outputs: &mut Outputs,
    output: &Output,
    (table, filled): (&Table, Option<MatRef<f64>>),
    names: &[String],
    mut compute: impl FnMut(MatRef<f64>) -> Result<Mat<f64>> + Send,
) -> Result {
    let labels = table.labels();
    outputs.write(output, |out| {
        let mut sheet = Sheet::new(out, output, (table.nrows(), names.len()))?;
        let numbered = table.drops_rows().then_some("row");
        let label_names = numbered
            .into_iter()
            .chain(labels.iter().map(|&(_, name)| name));
        sheet.heading(label_names.chain(names.iter().map(String::as_str)))?;
        table.rows(filled, |rows| {
            let (rows, numbers) = (&rows, compute(rows.values)?);
            Ok(sheet.rows(numbers.view(), |i| {
                let number = numbered.map(|_| rows.number(i).to_string().into_bytes().into());
                number
                    .into_iter()
                    .chain(labels.iter().map(move |&(j, _)| rows.cell(i, j)))
            })?)
        })?;
        Ok(sheet.finish()?)
    })
}
