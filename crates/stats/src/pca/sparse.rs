//! The means and the sums of squares of sparse data, a column at a time.

use core_mat::compensated::Total;
use core_mat::{ColumnMap, Entries, Mat, Real, SparseMat, threads};

use super::moments::Moments;
use super::weights::Weights;
use crate::Error;
use crate::error::check_finite;
use crate::numbers::{Centre, filled, granted, listed, position_of_largest, with_room};

/// What a multiply-add with a sparse entry costs, beside one in a dense product.
pub(super) const ENTRY_WORK: f64 = 16.0;

/// The means and sums of squares of the data.
pub(super) fn moments<T: Real>(
    x: &SparseMat<T>,
    weights: &Weights,
    center: bool,
) -> Result<Moments, Error> {
    const RUN: usize = 16;
    check_finite(Entries::Sparse(x))?;
    let (columns, mut all) = (granted(x.transpose().ok())?, filled([0.0; 4], x.ncols())?);
    let work = threads::work([x.nnz(), 16 * ENTRY_WORK as usize]);
    threads::try_for_each(work, all.chunks_mut(RUN).enumerate(), |(k, run)| {
        let mut pairs = (k * RUN..).zip(run);
        pairs.try_for_each(|(j, to)| {
            of_column(columns.row(j), weights, center).map(|found| *to = found)
        })
    })?;
    let list = |field: usize| listed(all.iter().map(|column| column[field]));
    Ok(Moments {
        centring: ColumnMap {
            before: list(0)?,
            shift: list(1)?,
            remainder: list(2)?,
            after: filled(1.0, all.len())?,
        },
        squares: list(3)?,
        products: Mat::zeros(0, 0),
    })
}

/// The first three steps of one column's map, and its sum of squares.
fn of_column<T: Real>(
    (rows, values): (&[u32], &[T]),
    weights: &Weights,
    center: bool,
) -> Result<[f64; 4], Error> {
    let stored = rows
        .iter()
        .zip(values)
        .map(|(&i, x)| (weights.of(i as usize), x.to_f64()));
    let mut entries = with_room(rows.len() + 1)?;
    entries.extend(stored.filter(|&(weight, _)| weight > 0.0));
    if entries.len() < weights.rows {
        // The absent entries act as one zero that has all their weight.
        let absent = weights.mass() - Total::of(entries.iter().map(|&(weight, _)| weight));
        entries.push((absent.max(0.0), 0.0));
    }
    let before = 1.0
        / entries
            .iter()
            .fold(0.0, |most, (_, x)| x.abs().max(most))
            .binade();
    let (entry, mut centre) = (|(weight, x)| (weight, x * before), Centre::default());
    if center {
        let heaviest = entries.get(position_of_largest(
            entries.iter().map(|&(weight, _)| weight),
        ));
        centre = Centre::of(
            &entries,
            entry,
            weights.mass(),
            heaviest.map_or(0.0, |&(_, x)| x * before),
        );
    }
    Ok([
        before,
        centre.shift,
        centre.remainder,
        centre.squares(&entries, entry),
    ])
}
