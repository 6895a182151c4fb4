//! Passes over an array, whose cells are numbers already.
//!
//! A block with no gap and no infinity, which is nearly every block, is handed on as it was read.

use stats::MatRef;

use super::body::{Block, Cells, Census, block_height};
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
    mut visit: impl FnMut(Block) -> Result,
) -> Result<Census> {
    let (m, n) = array.shape();
    let height = array.block_height(block_height(BLOCK_NUMBERS, n))?;
    let (mut census, wanted) = (Census::new(layout), &layout.selection.wanted);
    let is_whole = wanted.iter().copied().eq(0..n);
    let (mut all, mut chosen, mut decoded) = (Vec::new(), Vec::new(), Default::default());
    let bar = progress::reading((m * n * size_of::<f64>()) as u64);
    for top in (0..m).step_by(height) {
        let rows = height.min(m - top);
        let (values, cells) = if let Array::Parquet(file) = array {
            chosen.resize(rows * wanted.len(), 0.0);
            file.read_rows(top..top + rows, wanted, &mut decoded, &mut chosen)?;
            (None, Cells::Stored)
        } else {
            all.resize(rows * n, 0.0);
            array.read_rows(top..top + rows, &mut all)?;
            let is_ready = is_whole && layout.cells.are_all_numbers(&all);
            chosen.clear();
            for row in all.chunks_exact(n).filter(|_| !is_ready) {
                chosen.extend(wanted.iter().map(|&j| row[j]));
            }
            let cells = Cells::Numbers(MatRef::from_row_major(&all, rows, n));
            (is_ready.then_some(&all), cells)
        };
        bar.inc((rows * n * size_of::<f64>()) as u64);
        if values.is_some() || layout.cells.are_all_numbers(&chosen) {
            census.add_numbers(rows);
        } else {
            count_cells(&mut chosen, top, layout, &mut census.tallies)?;
        }
        visit(census.block(values.unwrap_or(&chosen), cells, rows))?;
    }
    Ok(census)
}

/// Tallies `values`, which follow `top` other rows, and puts NaN in their gaps.
fn count_cells(
    values: &mut [f64],
    top: usize,
    layout: &Layout,
    tallies: &mut [Tally],
) -> Result<(), Error> {
    let wanted = &layout.selection.wanted;
    for (row, line) in values.chunks_mut(wanted.len().max(1)).zip(top as u64 + 1..) {
        for ((x, &j), tally) in row.iter_mut().zip(wanted).zip(&mut *tallies) {
            if x.is_infinite() {
                let (place, text) = (layout.place(line, j), x.to_string());
                let fault = fault(text.as_bytes(), 0);
                return Err(Error::Cell { place, text, fault });
            }
            *x = tally.add(layout.cells.number_or_gap(*x), || b"", line);
        }
    }
    Ok(())
}
