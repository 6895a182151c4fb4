//! Passes over an array, whose cells are numbers already.
//!
//! A block with no gap and no infinity, which is nearly every block, is handed on as it was read.
//! The next is read meanwhile.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use stats::MatRef;

use super::body::{Block, Cells, Census, Need, block_height};
use super::error::Error;
use super::layout::Layout;
use super::tally::{Tally, fault};
use crate::formats::Array;
use crate::{Result, progress};

/// A block of this many numbers stays in the last cache, and is worth the libraries' threads.
const BLOCK_NUMBERS: usize = 1 << 18;

/// Gives `visit` each block of rows.
pub fn read(
    array: &Array,
    layout: &Layout,
    need: Need,
    mut visit: impl FnMut(Block) -> Result + Send,
) -> Result<Census> {
    let (m, n) = array.shape();
    let height = array.block_height(block_height(BLOCK_NUMBERS, n))?;
    let (mut census, [mut this, mut next]) =
        (Census::new(layout), [Part::default(), Part::default()]);
    let bar = progress::reading((m * n * size_of::<f64>()) as u64);
    // The scope moves the loop to one of rayon's threads, from which a join costs least.
    rayon::scope(|_| {
        this.read(array, layout, need, 0..height)?;
        while !this.rows.is_empty() {
            let below = this.rows.end..m.min(this.rows.end + height);
            let (handed_on, read) = rayon::join(
                || this.hand_on(layout, &mut census, &mut visit),
                || next.read(array, layout, need, below),
            );
            handed_on.and(read)?;
            bar.inc((this.rows.len() * n * size_of::<f64>()) as u64);
            std::mem::swap(&mut this, &mut next);
        }
        Ok::<_, crate::Error>(())
    })?;
    Ok(census)
}

/// Some rows, and what they hold.
#[derive(Default)]
struct Part {
    rows: Range<usize>,
    /// Every column, row after row; unless the file gives each cell when it is asked for.
    all: Vec<f64>,
    /// The columns that were asked for, unless they are `all` and have a number in every cell.
    /// Without `all`, they go column after column.
    chosen: Vec<f64>,
    is_ready: bool,
    are_numbers: bool,
}

impl Part {
    fn read(&mut self, array: &Array, layout: &Layout, need: Need, rows: Range<usize>) -> Result {
        let (wanted, n) = (&layout.selection.wanted, layout.columns.len());
        let are_numbers = |some: &[f64]| layout.cells.are_all_numbers(some);
        self.rows = rows.clone();
        if rows.is_empty() {
            return Ok(());
        } else if let Array::Parquet(file) = array {
            let has_gaps = AtomicBool::new(false);
            let note_gaps = |column: &[f64]| {
                has_gaps.fetch_or(!are_numbers(column), Relaxed);
                true
            };
            self.chosen.resize(rows.len() * wanted.len(), 0.0);
            if need != Need::Labels {
                file.decode(rows, wanted, &mut self.chosen, &note_gaps)?;
            }
            self.are_numbers = !has_gaps.into_inner();
            return Ok(());
        }
        self.all.resize(rows.len() * n, 0.0);
        array.read_rows(rows, &mut self.all)?;
        self.is_ready = wanted.iter().copied().eq(0..n) && are_numbers(&self.all);
        self.chosen.clear();
        for row in self.all.chunks_exact(n).filter(|_| !self.is_ready) {
            self.chosen.extend(wanted.iter().map(|&j| row[j]));
        }
        self.are_numbers = are_numbers(&self.chosen);
        Ok(())
    }

    fn hand_on(
        &mut self,
        layout: &Layout,
        census: &mut Census,
        mut visit: impl FnMut(Block) -> Result,
    ) -> Result {
        let (m, n) = (self.rows.len(), layout.selection.wanted.len());
        let (cells, (down, across)) = match self.all.len() / m {
            0 => (Cells::Stored, (1, m)),
            width => (
                Cells::Numbers(MatRef::from_row_major(&self.all, m, width)),
                (n, 1),
            ),
        };
        if self.are_numbers {
            census.add_numbers(m);
        } else {
            for (i, line) in (0..m).zip(self.rows.start as u64 + 1..) {
                let row = self.chosen[i * down..].iter_mut().step_by(across);
                count_cells(row, line, layout, &mut census.tallies)?;
            }
        }
        let numbers = if self.is_ready {
            &self.all
        } else {
            &self.chosen
        };
        let values = match cells {
            Cells::Stored => MatRef::from_col_major(numbers, m, n),
            _ => MatRef::from_row_major(numbers, m, n),
        };
        visit(census.block(values, cells, !self.are_numbers))
    }
}

/// Tallies the `row` that has this number, and puts NaN in its gaps.
fn count_cells<'a>(
    row: impl Iterator<Item = &'a mut f64>,
    line: u64,
    layout: &Layout,
    tallies: &mut [Tally],
) -> Result<(), Error> {
    for ((x, &j), tally) in row.zip(&layout.selection.wanted).zip(tallies) {
        if x.is_infinite() {
            let (place, text) = (layout.place(line, j), x.to_string());
            let fault = fault(text.as_bytes(), 0);
            return Err(Error::Cell { place, text, fault });
        }
        *x = tally.add(layout.cells.number_or_gap(*x), || b"", line);
    }
    Ok(())
}
