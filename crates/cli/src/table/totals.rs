//! Spots a row of totals under the data, which would otherwise swamp every variance.
//!
//! There are two signs: a label such as "Total", and values that are the sums of those above.
//! A row with both is left out. A row with one is kept, because a company may be called Total
//! and a matrix may have a dependent row, and the user is told.

use super::body::Census;
use super::cell::to_text;
use crate::Result;
use crate::terminal::note;

const LABELS: [&str; 12] = [
    "total", "totals", "totale", "totaal", "totaux", "sum", "summe", "gesamt", "mean", "average",
    "合计", "合計",
];
/// Rounded cells need not add up to their rounded total.
const TOLERANCE: f64 = 0.005;
/// With fewer rows than this, a sum can match by chance.
const FEWEST_ROWS: usize = 5;

/// The latest row, held back in case it proves the last, and the sums of those above it.
pub struct LastRow {
    values: Vec<f64>,
    sums: Vec<f64>,
}

impl LastRow {
    /// Before any row of `width` numbers is seen.
    pub fn new(width: usize) -> Self {
        Self {
            values: Vec::new(),
            sums: vec![0.0; width],
        }
    }

    /// The row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Holds the last of `rows`, and gives `release` the row that was held and then the others.
    pub fn replace(&mut self, rows: &[f64], mut release: impl FnMut(&[f64]) -> Result) -> Result {
        let width = self.sums.len();
        let (above, last) = rows.split_at(rows.len() - width);
        for rows in [&self.values[..], above] {
            for row in rows.chunks_exact(width.max(1)) {
                for (sum, x) in self.sums.iter_mut().zip(row) {
                    *sum += if x.is_nan() { 0.0 } else { *x };
                }
            }
            release(rows)?;
        }
        last.clone_into(&mut self.values);
        Ok(())
    }

    /// Takes the row out of `census` if it is one of totals, and says whether it is.
    pub fn leave_out_totals(&self, census: &mut Census) -> bool {
        let Some(record) = &census.last_row else {
            return false;
        };
        let is_sum = |&(x, sum): &(&f64, &f64)| (x - sum).abs() < TOLERANCE * x.abs();
        let matches = self.values.iter().zip(&self.sums).filter(is_sum).count();
        let filled = self.values.iter().filter(|x| !x.is_nan()).count();

        let (line, labelled) = (record.line, record.fields.iter().any(is_label));
        if labelled && matches > 0 && 2 * matches >= filled {
            note(format_args!(
                "left out line {line}, which holds the totals of the rows above"
            ));
            census.rows -= 1;
            census
                .tallies
                .iter_mut()
                .for_each(|tally| tally.forget(line));
            return true;
        }
        if labelled || matches == filled.max(2) && census.rows > FEWEST_ROWS {
            note(format_args!(
                "line {line} is used as data, but may be a total or a mean; if so, remove it"
            ));
        }
        false
    }
}

fn is_label(field: &[u8]) -> bool {
    let text = to_text(field).to_lowercase();
    text.split(|c: char| !c.is_alphabetic())
        .take(3)
        .any(|word| LABELS.contains(&word))
}
