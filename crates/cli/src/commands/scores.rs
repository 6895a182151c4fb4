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
        let heading = numbered
            .into_iter()
            .chain(labels.iter().map(|&(_, name)| name));
        sheet.row(heading.chain(names.iter().map(String::as_str)), [])?;
        table.rows(filled, |rows| {
            let numbers = compute(rows.values)?;
            for i in 0..numbers.nrows() {
                let number = numbered.map(|_| rows.number(i).to_string().into_bytes().into());
                let cells = labels.iter().map(|&(j, _)| rows.cell(i, j));
                sheet.row(
                    number.into_iter().chain(cells),
                    numbers.rows(i..=i).entries(),
                )?;
            }
            Ok(())
        })?;
        Ok(sheet.finish()?)
    })
}
