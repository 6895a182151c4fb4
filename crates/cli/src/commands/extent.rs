//! What every result about a table begins with: the rows and columns that went into it.

use serde::Serialize;

use crate::table::{Reason, Table, Unused};
use crate::wording::{count, list};

/// The part of a table that was used. The field names are keys of `--json`.
#[derive(Serialize)]
pub struct Extent {
    pub rows: usize,
    dropped_rows: usize,
    imputed_cells: usize,
    #[serde(skip)]
    is_logged: bool,
    pub columns: Vec<String>,
    unused_columns: Vec<Unused>,
}

impl Extent {
    /// That of `table`.
    pub fn of(table: &Table) -> Self {
        Self {
            rows: table.nrows(),
            dropped_rows: table.dropped_rows(),
            imputed_cells: table.kept_gaps(),
            is_logged: table.takes_logarithms(),
            columns: table.names().to_vec(),
            unused_columns: table.unused(),
        }
    }

    /// Has the columns in use be `predictors`, among which are the indicators of any categories.
    pub fn set_predictors(&mut self, predictors: &[String]) {
        self.columns = predictors.to_vec();
        (self.unused_columns).retain(|column| column.reason != Reason::Categories);
    }

    /// "47 rows and 5 columns".
    pub fn size(&self) -> String {
        let columns = count(self.columns.len(), "column");
        format!("{} and {columns}", count(self.rows, "row"))
    }

    /// `title`, and under it the columns that were used and those that were not.
    pub fn under(&self, title: String) -> Vec<String> {
        let how = if self.is_logged { ", as ln(1 + x)" } else { "" };
        let mut lines = vec![title, format!("Used{how}: {}", list(&self.columns))];
        if !self.unused_columns.is_empty() {
            lines.push(format!("Not used: {}", list(&self.unused_columns)));
        }
        lines
    }
}
