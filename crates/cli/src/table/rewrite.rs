//! Writes a table back with some of its numbers changed, and every other byte as it was.
//!
//! Titles, quotes, padding, line ends and the encoding all survive, because nothing is composed
//! afresh: the splitter says where a field lies, and only that stretch is replaced.

use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use stats::{Mat, MatRef};

use super::Error;
use super::number::Mark;
use super::separator::Separator;
use super::survey::Table;
use crate::formats::Array;
use crate::output::{Kind, Output, Outputs, Writer};
use crate::{Result, memory};

/// Which cells get new numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    /// Those that had none.
    Gaps,
    /// All that are in use.
    All,
}

impl Table<'_> {
    /// Writes the input to `output`, with cells taken from `new`, which has the table's shape.
    pub fn rewrite(
        &self,
        outputs: &mut Outputs,
        output: &Output,
        new: MatRef<f64>,
        change: Change,
    ) -> Result {
        match (&self.reader.array, Kind::of(output)?) {
            (Some(array), _)
                if new.nrows() < array.shape().0 || !self.positions().eq(0..array.shape().1) =>
            {
                outputs.write_matrix(Some(output), self.changed_array(array, new)?.t())
            }
            (None, Kind::Text(_)) => {
                outputs.write(output, |out| self.rewrite_text(out, new, change))
            }
            _ => outputs.write_matrix(Some(output), new),
        }
    }

    /// The transpose of the whole array, with its new numbers.
    fn changed_array(&self, array: &Array, new: MatRef<f64>) -> Result<Mat<f64>> {
        let (m, n) = array.shape();
        memory::require(&[(m, n), new.shape()], || "the new array".into())?;
        let mut all = Mat::zeros(n, m);
        array.read_rows(0..m, all.as_mut_slice())?;
        self.rows(Some(new), |rows| {
            for i in 0..rows.values.nrows() {
                for (k, j) in self.positions().enumerate() {
                    all[(j, rows.number(i) - 1)] = rows.values[(i, k)];
                }
            }
            Ok(())
        })?;
        Ok(all)
    }

    fn rewrite_text(&self, out: Writer, new: MatRef<f64>, change: Change) -> Result {
        let mut bytes = Vec::new();
        let read = self.reader.source.start();
        read.and_then(|mut source| source.read_to_end(&mut bytes))
            .map_err(Error::Io)?;
        let stated = self.reader.options.encoding.unwrap_or(UTF_8);
        let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((stated, 0));
        out.write_all(&bytes[..mark])?;
        let text = decoded(&bytes[mark..], encoding);
        let layout = &self.reader.layout;
        let mut copy = Copy::new(&text, layout.separator, encoding, out);

        let mut columns: Vec<_> = self.positions().zip(0..).collect();
        columns.sort_unstable();
        self.rows(None, |rows| {
            for i in 0..rows.values.nrows() {
                let cells = columns
                    .iter()
                    .filter(|&&(_, k)| change == Change::All || rows.values[(i, k)].is_nan())
                    .map(|&(j, k)| (j, new[(rows.first + i, k)]));
                copy.change_row(rows.line(i), cells, layout.cells.mark())?;
            }
            Ok(())
        })?;
        Ok(copy.up_to(text.len())?)
    }
}

/// Bytes with no stated encoding are left alone, since they need not be UTF-8.
fn decoded<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, [u8]> {
    if encoding == UTF_8 {
        return bytes.into();
    }
    let (text, _) = encoding.decode_without_bom_handling(bytes);
    text.into_owned().into_bytes().into()
}

/// A copy of a text, made from its start to its end.
struct Copy<'a> {
    text: &'a [u8],
    copied: usize,
    /// A line, and where it begins.
    line: (u64, usize),
    separator: Separator,
    splitter: csv_core::Reader,
    fields: Vec<Range<usize>>,
    encoding: &'static Encoding,
    out: Writer<'a>,
}

impl<'a> Copy<'a> {
    fn new(
        text: &'a [u8],
        separator: Separator,
        encoding: &'static Encoding,
        out: Writer<'a>,
    ) -> Self {
        Self {
            text,
            copied: 0,
            line: (1, 0),
            separator,
            splitter: ReaderBuilder::new().delimiter(separator.byte()).build(),
            fields: Vec::new(),
            encoding,
            out,
        }
    }

    /// Gives new numbers to cells, from left to right, of the row that begins on `line`.
    fn change_row(
        &mut self,
        line: u64,
        cells: impl Iterator<Item = (usize, f64)>,
        mark: Mark,
    ) -> io::Result<()> {
        let mut cells = cells.peekable();
        if cells.peek().is_some() {
            self.split(line);
        }
        for (j, x) in cells {
            // A row may stop short of its last cells if they are empty.
            while j >= self.fields.len() {
                let end = self.fields.last().map_or(self.line.1, |field| field.end);
                self.up_to(end)?;
                self.emit(&[self.separator.byte()])?;
                self.fields.push(end..end);
            }
            let field = self.fields[j].clone();
            let padding = self.text[field.clone()]
                .iter()
                .take_while(|&&byte| byte == b' ');
            self.up_to(field.start + padding.count())?;
            self.number(x, mark)?;
            self.copied = field.end;
        }
        Ok(())
    }

    fn number(&mut self, x: f64, mark: Mark) -> io::Result<()> {
        let mut digits = ryu::Buffer::new();
        let mut cell = Cow::from(digits.format(x));
        if mark == Mark::Comma {
            cell = cell.replace('.', ",").into();
        }
        if cell.as_bytes().contains(&self.separator.byte()) {
            cell = format!("\"{cell}\"").into();
        }
        self.emit(cell.as_bytes())
    }

    /// Finds where the fields of the row on `line` lie, with their quotes and padding.
    fn split(&mut self, line: u64) {
        let mut start = self.start_of(line);
        let (mut end, mut unquoted) = (start, [0; 256]);
        self.splitter.reset();
        self.fields.clear();
        loop {
            let (state, read, _) = self.splitter.read_field(&self.text[end..], &mut unquoted);
            end += read;
            match state {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::End => return,
                ReadFieldResult::Field { record_end } => {
                    // The byte that ended the field was read too, unless the text ran out.
                    self.add_field(start..end - read.min(1));
                    start = end;
                    if record_end {
                        return;
                    }
                }
            }
        }
    }

    fn add_field(&mut self, field: Range<usize>) {
        if self.separator != Separator::SPACE {
            return self.fields.push(field);
        }
        let mut start = field.start;
        for word in self.text[field].split(|&byte| byte == b'\t') {
            if !matches!(word, b"" | b"\"\"") {
                self.fields.push(start..start + word.len());
            }
            start += word.len() + 1;
        }
    }

    /// Lines are asked for in order.
    fn start_of(&mut self, line: u64) -> usize {
        while self.line.0 < line {
            let rest = &self.text[self.line.1..];
            let length = match memchr::memchr2(b'\r', b'\n', rest) {
                Some(end) if rest[end..].starts_with(b"\r\n") => end + 2,
                Some(end) => end + 1,
                None => rest.len(),
            };
            self.line = (self.line.0 + 1, self.line.1 + length);
        }
        self.line.1
    }

    fn up_to(&mut self, end: usize) -> io::Result<()> {
        let (text, start) = (self.text, self.copied);
        self.copied = end.max(start);
        self.emit(&text[start..self.copied])
    }

    fn emit(&mut self, piece: &[u8]) -> io::Result<()> {
        if self.encoding == UTF_8 {
            return self.out.write_all(piece);
        }
        let text = String::from_utf8_lossy(piece);
        let mut units = text.encode_utf16();
        if self.encoding == UTF_16LE {
            units.try_for_each(|unit| self.out.write_all(&unit.to_le_bytes()))
        } else if self.encoding == UTF_16BE {
            units.try_for_each(|unit| self.out.write_all(&unit.to_be_bytes()))
        } else {
            self.out.write_all(&self.encoding.encode(&text).0)
        }
    }
}
