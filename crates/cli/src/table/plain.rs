//! The shortcut for a stretch in which every line is a row of the table's width with a number in it.
//!
//! That is nearly every stretch of a long file, and no rule about the layout applies to it. So no
//! record is made: separators are found 64 bytes at a time, and each cell is read where it lies,
//! straight into the block of values. At any other line the shortcut gives up, and the stretch is
//! read by [`records`](super::records). The benchmark's `program` rows pay for it.

use std::borrow::Cow;
use std::ops::Range;

use wide::u8x16;

use super::body::Need;
use super::cell::{Cell, trim};
use super::layout::Layout;

/// What the shortcut found in a stretch, besides its values.
#[derive(Default)]
pub struct Plain {
    /// The cells that are not simply numbers: the place of each among the values, its meaning, and
    /// where its field is.
    pub odd: Vec<(usize, Cell, Range<usize>)>,
    /// Where the fields of every line are, if their text is needed; and otherwise those of the last.
    fields: Vec<Range<usize>>,
    width: usize,
    has_quotes: bool,
}

impl Plain {
    /// Reads the lines of `text` into `values`, which has a row for each, with NaN for the
    /// odd cells. Returns `None` unless every line is plain.
    pub fn read(
        &mut self,
        text: &[u8],
        layout: &Layout,
        need: Need,
        values: &mut [f64],
    ) -> Option<()> {
        (self.width, self.has_quotes) = (layout.columns.len(), layout.separator.quotes);
        let lines = values.len() / layout.selection.wanted.len();
        let step = if need == Need::Values { 0 } else { self.width };
        self.fields.resize((lines - 1) * step + self.width, 0..0);
        self.odd.clear();
        match layout.separator.is_space() {
            true => self.rows(
                Fields::<true>::new(text, layout),
                layout,
                (need, step),
                values,
            ),
            false => self.rows(
                Fields::<false>::new(text, layout),
                layout,
                (need, step),
                values,
            ),
        }
    }

    fn rows<const SPACED: bool>(
        &mut self,
        mut fields: Fields<SPACED>,
        layout: &Layout,
        (need, step): (Need, usize),
        values: &mut [f64],
    ) -> Option<()> {
        let (text, wanted) = (fields.text, &layout.selection.wanted);
        for (i, row) in values.chunks_exact_mut(wanted.len()).enumerate() {
            let line = &mut self.fields[i * step..][..self.width];
            fields.split_line(line)?;
            let is_number = |&j: &usize| layout.cells.read_quickly(text, line[j].clone()).is_some();
            if need == Need::Labels && wanted.iter().any(is_number)
                || layout.cells.read_short(text, line, wanted, row)
            {
                continue;
            }
            let odd_above = self.odd.len();
            for k in 0..row.len() {
                if !row[k].is_nan() {
                    continue;
                }
                let field = line[wanted[k]].clone();
                let any_cell = || {
                    layout
                        .cells
                        .read(&unescaped(text, field.clone(), self.has_quotes))
                };
                match (layout.cells.read_quickly(text, field.clone()))
                    .map_or_else(any_cell, Cell::Number)
                {
                    Cell::Number(x) => row[k] = x,
                    cell => self.odd.push((i * wanted.len() + k, cell, field)),
                }
            }
            (self.odd.len() - odd_above < row.len()).then_some(())?;
        }
        Some(())
    }

    /// Where field `j` of line `i` is, if the text was needed.
    pub fn field(&self, i: usize, j: usize) -> Range<usize> {
        self.fields[i * self.width + j].clone()
    }

    /// A `field` of the `text` that was read, as a record would give that cell.
    pub fn cell<'a>(&self, text: &'a [u8], field: Range<usize>) -> Cow<'a, [u8]> {
        match unescaped(text, field, self.has_quotes) {
            Cow::Borrowed(field) => trim(field).into(),
            Cow::Owned(field) => trim(&field).to_vec().into(),
        }
    }
}

/// A `field` of `text`, in which a pair of quotes stands for one if it is in quotes itself.
#[inline(never)]
fn unescaped(text: &[u8], field: Range<usize>, has_quotes: bool) -> Cow<'_, [u8]> {
    let (before, field) = (&text[..field.start], &text[field]);
    if !(has_quotes && before.ends_with(b"\"") && field.contains(&b'"')) {
        return field.into();
    }
    let mut opens_pair = false;
    let is_kept = |byte: &u8| {
        opens_pair = *byte == b'"' && !opens_pair;
        !opens_pair
    };
    field.iter().copied().filter(is_kept).collect()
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
