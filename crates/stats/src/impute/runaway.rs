//! The check that no fill has run away.
//!
//! A model with too much freedom can fit the observed cells ever better by sending a fill off to
//! infinity, or can settle with it absurdly far out. Yet a fill far out is right in a row that is
//! as unusual in its other cells. So a fill is judged by how far its row lies from the rows in
//! which its column is known.

use alloc::vec::Vec;

use core_mat::Real;

use super::Result;
use super::columns::Column;
use super::memory::{list, repeated};
use super::normal::list_observed;
use super::table::Table;
use crate::numbers::with_room;

/// The standard deviations by which a fill in an ordinary row may pass its column's range: when it
/// has settled, and when it is still moving.
const SETTLED: f64 = 20.0;
const MOVING: f64 = 10.0;

/// The row and column, in the original, of the first of the `fills` that has run away.
pub(super) fn runaway(
    table: &Table,
    fills: &[f64],
    converged: bool,
) -> Result<Option<(usize, usize)>> {
    let (columns, (n, p)) = (&table.columns, table.shape());
    // A method that does not scale, or does not centre, errs in proportion to the largest cells.
    let size = |c: &Column| c.spread + c.working_mean.abs();
    let unit = columns.iter().map(size).fold(0.0, f64::max);
    let limit = unit * if converged { SETTLED } else { MOVING };
    let ranges = list(
        columns
            .iter()
            .map(|c| (c.to_working(c.low), c.to_working(c.high))),
    )?;
    let (mut known, mut observed) = (repeated(Vec::new(), p)?, with_room(p)?);
    for i in 0..n {
        let gaps = table.gaps.of_row(i);
        for (&j, &fill) in gaps.iter().zip(&fills[table.gaps.in_rows(i..i + 1)]) {
            let (j, (low, high)) = (j as usize, ranges[j as usize]);
            if (low - limit..=high + limit).contains(&fill) {
                continue;
            }
            if known[j].is_empty() {
                known[j] = where_known(table, j)?;
            }
            list_observed(p, gaps, &mut observed);
            let distance = |&k: &u32| {
                let (mean, deviation) = known[j][k as usize];
                let offset = (table.rows[(k as usize, i)] - mean).abs();
                if deviation > 0.0 {
                    offset / deviation
                } else {
                    0.0
                }
            };
            let reach = limit * observed.iter().map(distance).fold(1.0, f64::max);
            if !(low - reach..=high + reach).contains(&fill) {
                return Ok(Some((table.origins[i], columns.modelled[j])));
            }
        }
    }
    Ok(None)
}

/// The mean and standard deviation of each column's observed cells, in the rows that have column `j`.
fn where_known(table: &Table, j: usize) -> Result<Vec<(f64, f64)>> {
    let (n, p) = table.shape();
    let (mut sums, mut observed) = (repeated((0.0, 0.0, 0.0), p)?, with_room(p)?);
    for i in (0..n).filter(|&i| table.gaps.position(i, j).is_none()) {
        list_observed(p, table.gaps.of_row(i), &mut observed);
        for &k in &observed {
            // Welford's update.
            let ((count, mean, squares), x) = (&mut sums[k as usize], table.rows[(k as usize, i)]);
            let offset = x - *mean;
            *count += 1.0;
            *mean += offset / *count;
            *squares += offset * (x - *mean);
        }
    }
    list(
        (sums.into_iter()).map(|(count, mean, squares): (f64, f64, f64)| {
            (mean, Real::sqrt(squares / count.max(1.0)))
        }),
    )
}
