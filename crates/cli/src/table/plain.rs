//! The shortcut for a stretch in which every line is a row of the table's width with a number in it.
//!
//! That is nearly every stretch of a long file, and no rule about the layout applies to it. So no
//! record is made: separators are found 64 bytes at a time, and each cell is read where it lies,
//! straight into the block of values. At any other line the shortcut gives up, and the stretch is
//! read by [`records`](super::records). The benchmark's `program` rows pay for it.

use std::ops::Range;

use wide::u8x16;

use super::cell::Cell;
use super::layout::Layout;
use super::number::short_decimal;

/// A cell that is not simply a number.
pub struct Odd {
    /// Its place among the values.
    pub place: usize,
    /// Its meaning.
    pub cell: Cell,
    /// Where it is in the text, without its quotes.
    pub field: Range<usize>,
}

/// Reads the lines of `text` into `values`, which has a row for each, and lists the `odd` cells,
/// whose values are left unset. Returns `None` unless every line is plain.
pub fn read(text: &[u8], layout: &Layout, values: &mut [f64], odd: &mut Vec<Odd>) -> Option<()> {
    match layout.separator.is_space() {
        true => rows::<true>(text, layout, values, odd),
        false => rows::<false>(text, layout, values, odd),
    }
}

fn rows<const SPACED: bool>(
    text: &[u8],
    layout: &Layout,
    values: &mut [f64],
    odd: &mut Vec<Odd>,
) -> Option<()> {
    let (wanted, cells) = (&layout.selection.wanted, &layout.cells);
    let mark = cells
        .notation
        .mark
        .filter(|_| !wanted.is_empty() && wanted.is_sorted())? as u8;
    let (width, has_gap_values) = (layout.columns.len(), !cells.gap_values.is_empty());
    let mut fields = Fields::<SPACED>::new(text, layout);
    odd.clear();
    for (i, row) in values.chunks_exact_mut(wanted.len()).enumerate() {
        let (mut passed, odd_above) = (0, odd.len());
        for (k, (value, &j)) in row.iter_mut().zip(wanted).enumerate() {
            while passed < j {
                fields.next(passed)?;
                passed += 1;
            }
            let field = fields.next(j)?;
            passed += 1;
            *value = match short_decimal(text, field.clone(), mark) {
                Some(x) if !(has_gap_values && cells.gap_values.contains(&x)) => x,
                _ => read_any(text, field, layout, i * wanted.len() + k, odd),
            };
        }
        for j in passed..width {
            fields.next(j)?;
        }
        fields.end_line()?;
        if odd.len() - odd_above == row.len() {
            return None;
        }
    }
    Some(())
}

#[inline(never)]
fn read_any(
    text: &[u8],
    field: Range<usize>,
    layout: &Layout,
    place: usize,
    odd: &mut Vec<Odd>,
) -> f64 {
    match layout.cells.read(&text[field.clone()]) {
        Cell::Number(x) => x,
        cell => {
            odd.push(Odd { place, cell, field });
            f64::NAN
        }
    }
}

/// The fields of a text that ends in a line feed. If it is `SPACED`, a run of spaces and tabs is
/// one separator.
struct Fields<'a, const SPACED: bool> {
    text: &'a [u8],
    separator: u8,
    has_quotes: bool,
    /// Where the next field begins, and the byte before that.
    start: usize,
    before: u8,
    /// A bit for each separator and line feed not yet passed in the 64 bytes before `searched`.
    ends: u64,
    searched: usize,
}

impl<'a, const SPACED: bool> Fields<'a, SPACED> {
    fn new(text: &'a [u8], layout: &Layout) -> Self {
        let (separator, has_quotes) = (layout.separator.byte, layout.separator.quotes);
        Self {
            text,
            separator,
            has_quotes,
            start: 0,
            before: b'\n',
            ends: 0,
            searched: 0,
        }
    }

    /// The next field, which is in column `j`, unless its line has ended.
    #[inline(always)]
    fn next(&mut self, j: usize) -> Option<Range<usize>> {
        if j > 0 && self.before == b'\n' {
            return None;
        }
        let mut field = self.up_to_next_end()?;
        while SPACED && field.is_empty() {
            (self.before != b'\n').then_some(())?;
            field = self.up_to_next_end()?;
        }
        if self.text[field.start] != b'"' || !self.has_quotes {
            return Some(field);
        }
        // The quotes must be round the whole field, with no other quote or line feed between.
        let inside = &self.text[field.start + 1..];
        let close = field.start + 1 + inside.iter().position(|byte| b"\"\n".contains(byte))?;
        while field.end <= close {
            field.end = self.up_to_next_end()?.end;
        }
        let is_whole = !SPACED && self.text[close] == b'"' && field.end == close + 1;
        is_whole.then_some(field.start + 1..close)
    }

    /// Passes any empty fields at the end of a line. There must be nothing else.
    #[inline(always)]
    fn end_line(&mut self) -> Option<()> {
        while self.before != b'\n' {
            self.up_to_next_end()?.is_empty().then_some(())?;
        }
        Some(())
    }

    #[inline(always)]
    fn up_to_next_end(&mut self) -> Option<Range<usize>> {
        while self.ends == 0 {
            let rest = self.text.get(self.searched..)?;
            self.ends = match rest.first_chunk() {
                Some(bytes) => ends_in::<SPACED>(bytes, self.separator),
                None => ends_in_last::<SPACED>(rest, self.separator),
            };
            self.searched += 64;
        }
        let field = self.start..self.searched - 64 + self.ends.trailing_zeros() as usize;
        self.ends &= self.ends - 1;
        (self.start, self.before) = (field.end + 1, *self.text.get(field.end)?);
        Some(field)
    }
}

#[inline(always)]
fn ends_in<const SPACED: bool>(bytes: &[u8; 64], separator: u8) -> u64 {
    let mut ends = 0;
    for (k, &bytes) in bytes.as_chunks().0.iter().enumerate() {
        let are = |byte: u8| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
        let found = are(separator) | are(b'\n') | are(if SPACED { b'\t' } else { b'\n' });
        ends |= u64::from(found.to_bitmask()) << (16 * k);
    }
    ends
}

#[cold]
fn ends_in_last<const SPACED: bool>(rest: &[u8], separator: u8) -> u64 {
    let mut padded = [b'\n'; 64];
    padded[..rest.len()].copy_from_slice(rest);
    ends_in::<SPACED>(&padded, separator)
}
