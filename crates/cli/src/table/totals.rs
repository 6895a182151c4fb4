//! Spots a row of totals under the data, which would otherwise swamp every variance.
//!
//! There are two signs: a label such as "Total", and values that are the sums of those above.
//! A row with both is left out. A row with one is kept, because a company may be called Total
//! and a matrix may have a dependent row, and the user is told.

use super::Notes;
use super::cell::to_text;
use super::records::Record;

const LABELS: [&str; 12] = [
    "total", "totals", "totale", "totaal", "totaux", "sum", "summe", "gesamt", "mean", "average",
    "合计", "合計",
];
/// Rounded cells need not add up to their rounded total.
const TOLERANCE: f64 = 0.005;
/// With fewer rows than this, a sum can match by chance.
const FEWEST_ROWS: usize = 5;

/// Whether the last row of `values`, which came from `record`, is one of totals to leave out.
pub fn is_last_row(values: &[f64], width: usize, record: &Record, notes: Notes) -> bool {
    let (above, last) = values.split_at(values.len() - width);
    let mut sums = vec![0.0; width];
    for row in above.chunks_exact(width) {
        for (sum, x) in sums.iter_mut().zip(row) {
            *sum += if x.is_nan() { 0.0 } else { *x };
        }
    }
    let is_sum = |&(x, sum): &(&f64, f64)| (x - sum).abs() < TOLERANCE * x.abs();
    let matches = last.iter().zip(sums).filter(is_sum).count();
    let filled = last.iter().filter(|x| !x.is_nan()).count();

    let (line, labelled) = (record.line, record.fields.iter().any(is_label));
    if labelled && matches > 0 && 2 * matches >= filled {
        notes(format!(
            "left out line {line}, which holds the totals of the rows above"
        ));
        return true;
    }
    if labelled || matches == filled.max(2) && above.len() >= FEWEST_ROWS * width {
        notes(format!(
            "line {line} is used as data, but may be a total or a mean; if so, remove it"
        ));
    }
    false
}

fn is_label(field: &[u8]) -> bool {
    let text = to_text(field).to_lowercase();
    text.split(|c: char| !c.is_alphabetic())
        .take(3)
        .any(|word| LABELS.contains(&word))
}
