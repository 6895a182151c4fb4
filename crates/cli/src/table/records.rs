//! Splits text into records of fields, and keeps the line on which each began.

use std::io::{self, Chain, Read, Take};

use csv::{ByteRecord, ReaderBuilder};

use super::cell::trim;
use super::error::Error;
use super::options::Lines;
use super::separator::Separator;
use crate::memory;

/// The text is read this far ahead.
pub const BUFFER_BYTES: usize = 1 << 16;
const LINE_FEED: &[u8] = b"\n";

/// A text and two line feeds. The first ends its last record, so a record that draws the second
/// is inside a quote.
type Terminated<R> = Chain<Chain<R, &'static [u8]>, &'static [u8]>;

/// The fields of one row.
#[derive(Clone, Default)]
pub struct Record {
    /// The fields, without their quotes.
    pub fields: ByteRecord,
    /// The line on which the record begins, from 1.
    pub line: u64,
    /// The line on which it ends: a later one if a quoted field has a line break.
    pub last_line: u64,
    /// Whether a blank line or row comes just before it.
    pub is_apart: bool,
    /// How many rows of only separators there are above it.
    pub blank_rows: usize,
}

impl Record {
    /// Field `j` without its padding; empty if the record is shorter.
    pub fn cell(&self, j: usize) -> &[u8] {
        trim(self.fields.get(j).unwrap_or_default())
    }

    /// The number of fields, empty ones included.
    pub fn width(&self) -> usize {
        self.fields.len()
    }

    /// The number of fields up to the last that is not empty.
    pub fn filled(&self) -> usize {
        let last = (0..self.width()).rfind(|&j| !self.cell(j).is_empty());
        last.map_or(0, |j| j + 1)
    }

    /// Whether the record begins as a comment does: with a `#` that is not part of a label
    /// such as `#12` or `#N/A`.
    pub fn is_comment(&self) -> bool {
        match self.cell(0) {
            [b'#', b'0'..=b'9', ..] | b"#N/A" => false,
            cell => cell.starts_with(b"#"),
        }
    }
}

/// The records of a text, less the blank ones.
pub struct Records<R> {
    /// The lines on which a record is passed over.
    pub dropped: Vec<Lines>,
    reader: csv::Reader<Take<Terminated<R>>>,
    separator: Separator,
    lines_before: u64,
    blank_rows: usize,
    spare: ByteRecord,
}

impl<R: Read> Records<R> {
    /// Splits `text`, which begins at `first_line` of its file.
    pub fn new(text: R, separator: Separator, first_line: u64) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator.byte)
            .quoting(separator.quotes)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_BYTES)
            .from_reader(text.chain(LINE_FEED).chain(LINE_FEED).take(0));
        Self {
            dropped: Vec::new(),
            reader,
            separator,
            lines_before: first_line - 1,
            blank_rows: 0,
            spare: ByteRecord::new(),
        }
    }

    /// How many rows of only separators have been passed.
    pub fn blank_rows(&self) -> usize {
        self.blank_rows
    }

    /// Reads the next record into `record`, reusing its memory. Returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, Error> {
        record.is_apart = false;
        while self.read_any(record)? {
            if self.dropped.iter().any(|all| all.contains(&record.line)) {
                continue;
            } else if self.separator.is_space() {
                self.merge_blanks(&mut record.fields);
            }
            let last_byte = record.fields.as_slice().last();
            if last_byte.is_some_and(u8::is_ascii_digit) || record.filled() > 0 {
                record.blank_rows = self.blank_rows;
                return Ok(true);
            }
            // In a table of one column, an empty row is written as a pair of quotes.
            self.blank_rows += usize::from(record.width() > 1 || record.fields == vec![""]);
            record.is_apart = true;
        }
        Ok(false)
    }

    fn read_any(&mut self, record: &mut Record) -> Result<bool, Error> {
        let before = self.next_line();
        self.reader.get_mut().set_limit(memory::longest_text());
        let found = self.reader.read_byte_record(&mut record.fields);
        if self.reader.get_ref().limit() == 0 {
            return Err(Error::LongRow(before));
        }
        if !found.map_err(io::Error::from)? {
            return Ok(false);
        }
        record.last_line = self.next_line() - 1;
        record.line = record.last_line;
        if record.last_line > before {
            record.line -= memchr::memchr_iter(b'\n', record.fields.as_slice()).count() as u64;
        }
        record.is_apart |= record.line > before;
        let (_, second_line_feed) = self.reader.get_ref().get_ref().get_ref();
        if second_line_feed.is_empty() {
            return Err(Error::UnclosedQuote(record.line + 1));
        }
        Ok(true)
    }

    fn next_line(&self) -> u64 {
        self.lines_before + self.reader.position().line()
    }

    /// Makes any run of spaces and tabs count as one separator.
    fn merge_blanks(&mut self, fields: &mut ByteRecord) {
        let is_word = |word: &&[u8]| !word.is_empty();
        self.spare.clear();
        if memchr::memchr(b'\t', fields.as_slice()).is_some() {
            let words = fields.iter().flat_map(|all| all.split(|&b| b == b'\t'));
            self.spare.extend(words.filter(is_word));
        } else {
            self.spare.extend(fields.iter().filter(is_word));
        }
        std::mem::swap(fields, &mut self.spare);
    }
}
