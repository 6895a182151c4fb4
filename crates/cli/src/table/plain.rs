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

/// The cells that are not simply numbers.
#[derive(Default)]
pub struct Odd {
    /// The place of each among the values, its meaning, and where its field is in `text`.
    pub cells: Vec<(usize, Cell, Range<usize>)>,
    /// Their fields, as a record would have them.
    pub text: Vec<u8>,
}

/// Reads the lines of `text` into `values`, which has a row for each, and lists the `odd` cells,
/// whose values are left unset. Returns `None` unless every line is plain.
pub fn read(text: &[u8], layout: &Layout, values: &mut [f64], odd: &mut Odd) -> Option<()> {
    match layout.separator.is_space() {
        true => rows(Fields::<true>::new(text, layout), layout, values, odd),
        false => rows(Fields::<false>::new(text, layout), layout, values, odd),
    }
}

fn rows<const SPACED: bool>(
    mut fields: Fields<SPACED>,
    layout: &Layout,
    values: &mut [f64],
    odd: &mut Odd,
) -> Option<()> {
    let (wanted, mut line) = (&layout.selection.wanted, vec![0..0; layout.columns.len()]);
    odd.cells.clear();
    odd.text.clear();
    for (i, row) in values.chunks_exact_mut(wanted.len()).enumerate() {
        fields.split_line(&mut line)?;
        let odd_above = odd.cells.len();
        for (k, (value, &j)) in row.iter_mut().zip(wanted).enumerate() {
            match layout.cells.read_within(fields.text, line[j].clone()) {
                Cell::Number(x) => *value = x,
                cell => odd.add(
                    i * wanted.len() + k,
                    cell,
                    fields.text,
                    line[j].clone(),
                    layout,
                ),
            }
        }
        (odd.cells.len() - odd_above < row.len()).then_some(())?;
    }
    Some(())
}

impl Odd {
    #[inline(never)]
    fn add(
        &mut self,
        place: usize,
        mut cell: Cell,
        text: &[u8],
        field: Range<usize>,
        layout: &Layout,
    ) {
        let is_quoted = layout.separator.quotes && text[..field.start].ends_with(b"\"");
        let (start, mut opens_pair) = (self.text.len(), false);
        self.text
            .extend(text[field.clone()].iter().filter(|&&byte| {
                opens_pair = is_quoted && byte == b'"' && !opens_pair;
                !opens_pair
            }));
        if self.text.len() - start < field.len() {
            cell = layout.cells.read(&self.text[start..]);
        }
        self.cells.push((place, cell, start..self.text.len()));
    }
}

/// The fields of a text that ends in a line feed. If it is `SPACED`, a run of spaces and tabs is
/// one separator.
#[derive(Clone, Copy)]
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

    /// Fills `line` with the fields of the next, without their quotes. Any more must be empty.
    #[inline(never)]
    fn split_line(&mut self, line: &mut [Range<usize>]) -> Option<()> {
        // A copy can stay in registers.
        let mut fields = *self;
        fields.before = fields.separator;
        for field in line {
            *field = fields.next()?;
        }
        while fields.before != b'\n' {
            fields.up_to_next_end()?.is_empty().then_some(())?;
        }
        *self = fields;
        Some(())
    }

    /// The next field, unless the line has ended.
    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let mut field = loop {
            (self.before != b'\n').then_some(())?;
            let field = self.up_to_next_end()?;
            if !(SPACED && field.is_empty()) {
                break field;
            }
        };
        if *self.text.get(field.start)? != b'"' || !self.has_quotes {
            return Some(field);
        }
        // The quotes must be round the whole field, with no line feed between.
        let mut close = field.start + 1;
        loop {
            match self.text[close..] {
                [b'"', b'"', ..] => close += 2,
                [b'"', ..] => break,
                [] | [b'\n', ..] => return None,
                _ => close += 1,
            }
        }
        while field.end <= close {
            field.end = self.up_to_next_end()?.end;
        }
        (!SPACED && field.end == close + 1).then_some(field.start + 1..close)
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
