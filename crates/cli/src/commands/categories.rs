//! Columns of text as predictors. Each value but the first, in alphabetical order, gets a column of
//! zeros and ones, so its coefficient is its difference from the first. A gap is the value `NA`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use stats::{Mat, MatRef};

use crate::table::{Rows, Table};
use crate::wording::{list, quoted};
use crate::{Error, Result, memory};

/// A column with more values is a label, or was named by mistake.
const MOST_LEVELS: usize = 1000;

/// A column of text, and the values that it has.
#[derive(Clone, Serialize, Deserialize)]
pub struct Category {
    /// Its name.
    pub column: String,
    /// Its values, in order.
    pub levels: Vec<String>,
}

impl Category {
    /// Finds the values of the columns with these `names`, in the rows that have the numbers `x`.
    pub fn find(table: &Table, x: MatRef<f64>, names: &[String]) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for name in names {
            let j = table.position(name)?;
            if found.iter().all(|&(other, _)| other != j) {
                found.push((j, BTreeSet::new()));
            }
        }
        table.rows(Some(x), |rows| {
            for (j, levels) in &mut found {
                for i in 0..rows.values.nrows() {
                    levels.insert(level(table, &rows, i, *j)?);
                }
                if levels.len() > MOST_LEVELS {
                    return Err(Error::other(format_args!(
                        "column {} has over {MOST_LEVELS} values, which is too many for --categories",
                        quoted(table.name_at(*j))
                    )));
                }
            }
            Ok(())
        })?;
        let category = |(j, levels): (usize, BTreeSet<String>)| Self {
            column: table.name_at(j).into(),
            levels: levels.into_iter().collect(),
        };
        Ok(found.into_iter().map(category).collect())
    }

    /// The names of its columns of zeros and ones.
    pub fn indicators(&self) -> impl Iterator<Item = String> {
        (self.levels.iter().skip(1)).map(|level| format!("{}={level}", self.column))
    }
}

/// The numbers `x` of `rows`, and after them the indicators of the `categories`.
pub fn with_indicators(
    table: &Table,
    rows: &Rows,
    x: MatRef<f64>,
    categories: &[Category],
) -> Result<Mat<f64>> {
    let (m, mut first) = x.shape();
    let width = first + categories.iter().flat_map(Category::indicators).count();
    memory::require(&[(m, width)], || "the categories".into())?;
    let mut all = Mat::zeros(m, width);
    all.view_mut().block_mut(.., ..first).copy_from(x);
    for Category { column, levels } in categories {
        let j = table.position(column)?;
        for i in 0..m {
            let level = level(table, rows, i, j)?;
            match levels.iter().position(|known| *known == level) {
                Some(0) => {}
                Some(k) => all[(i, first + k - 1)] = 1.0,
                None => {
                    return Err(Error::other(format_args!(
                        "{}: the model has not seen {}; it knows {}",
                        table.place(rows.line(i), j),
                        quoted(&level),
                        list(levels)
                    )));
                }
            }
        }
        first += levels.len().saturating_sub(1);
    }
    Ok(all)
}

fn level(table: &Table, rows: &Rows, i: usize, j: usize) -> Result<String> {
    let cell = rows.cell(i, j)?;
    Ok(match table.is_gap(&cell) {
        true => "NA".into(),
        false => String::from_utf8_lossy(&cell).into(),
    })
}
