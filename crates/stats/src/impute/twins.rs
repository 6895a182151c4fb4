//! Columns that are one quantity in other units, such as Celsius and Fahrenheit.
//!
//! A Gaussian finds an exact relation only from more rows than the table has columns. A straight line
//! between two columns shows in a handful of rows, however wide the table or empty the column.

use alloc::vec::Vec;

use core_mat::threads;

use super::Result;
use super::memory::{list, repeated};
use super::table::Table;

/// The mean squared error, in a standardized column, that counts as rounding.
const ROUNDING: f64 = 1e-8;

/// The different values that must lie on the line, lest counts or codes do so by chance.
const PROOF: usize = 4;

/// The most twins that are kept for a column.
const MOST: usize = 8;

/// A column is `intercept` + `slope`·(column `col`).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Line {
    pub col: u32,
    pub intercept: f64,
    pub slope: f64,
}

/// The lines of each column.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Twins(pub Vec<Vec<Line>>);

impl Twins {
    pub fn of(table: &Table) -> Result<Self> {
        let (n, p) = table.shape();
        let mut all = repeated(Vec::new(), p)?;
        let work = threads::work([p, n + 16 * p, 8 * threads::PASS]);
        threads::try_for_each(work, all.iter_mut().enumerate(), |(j, lines)| -> Result {
            let rows = list((0..n).filter(|&i| table.gaps.position(i, j).is_none()))?;
            let others = (0..p).filter(|&k| k != j);
            *lines = list(others.filter_map(|k| line(table, &rows, j, k)).take(MOST))?;
            Ok(())
        })?;
        Ok(Self(all))
    }

    /// The value of column `j` in a `row` with these `gaps`, if it has a twin's.
    pub fn value(&self, j: usize, row: &[f64], gaps: &[u32]) -> Option<f64> {
        let line = self.0[j]
            .iter()
            .find(|line| gaps.binary_search(&line.col).is_err())?;
        Some(line.intercept + line.slope * row[line.col as usize])
    }
}

/// The line of column `j`, which is observed in these `rows`, on column `k`. Most pairs are refuted
/// by their first three rows.
fn line(table: &Table, rows: &[usize], j: usize, k: usize) -> Option<Line> {
    let (mut count, mut means, mut xx, mut xy, mut yy) = (0.0, (0.0, 0.0), 0.0, 0.0, 0.0);
    let (mut values, mut distinct) = ([f64::NAN; PROOF], 0);
    let fits = |xx: f64, xy: f64, yy: f64, rows: f64| yy * xx - xy * xy <= ROUNDING * rows * xx;
    for &i in rows
        .iter()
        .filter(|&&i| table.gaps.position(i, k).is_none())
    {
        let (x, y) = (table.rows[(k, i)], table.rows[(j, i)]);
        let (dx, dy) = (x - means.0, y - means.1);
        count += 1.0;
        means = (means.0 + dx / count, means.1 + dy / count);
        xx += dx * (x - means.0);
        xy += dx * (y - means.1);
        yy += dy * (y - means.1);
        if !fits(xx, xy, yy, rows.len() as f64) {
            return None;
        }
        if distinct < PROOF && !values.contains(&y) {
            values[distinct] = y;
            distinct += 1;
        }
    }
    // The rows in common must span the column, or any flat line would do.
    let is_line = distinct == PROOF && xx > 0.0 && fits(xx, xy, yy, yy.min(count));
    is_line.then(|| Line {
        col: k as u32,
        intercept: means.1 - xy / xx * means.0,
        slope: xy / xx,
    })
}
