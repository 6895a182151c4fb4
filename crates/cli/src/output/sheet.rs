//! Rows of numbers, written as the extension of their file says.
//!
//! CSV and TSV also carry names and labels. These are the user's text, and a spreadsheet must
//! not take them for formulas, so one that begins as a formula does gets an apostrophe.

use std::borrow::Cow;
use std::io;

use rayon::prelude::*;
use stats::MatRef;

use super::{Output, Writer};
use crate::error::Error;
use crate::formats::{copy_by_rows, market, npy, require_dense};
use crate::terminal::printable;
use crate::wording::without_zero;

/// Extensions that promise something other than the text that would be written.
const UNWRITTEN: [&str; 13] = [
    "xlsx", "xls", "ods", "npz", "parquet", "json", "html", "png", "jpg", "jpeg", "pdf", "gz",
    "zip",
];

/// Numbers are turned from columns into rows about this many at a time.
const BAND: usize = 1 << 17;
/// A thread spells out about this many at a time.
const PIECE: usize = 1 << 11;

/// A format for rows of numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Text, with this separator.
    Text(u8),
    /// NumPy's.
    Npy,
    /// Matrix Market.
    Market,
}

impl Kind {
    /// The format that the extension of `output` asks for.
    pub fn of(output: &Output) -> Result<Self, Error> {
        match output.extension().as_str() {
            "npy" => Ok(Self::Npy),
            "mtx" => Ok(Self::Market),
            "tsv" | "tab" => Ok(Self::Text(b'\t')),
            other if UNWRITTEN.contains(&other) => Err(output.blame(io::Error::other(
                "numbers are written as .csv, .tsv, .npy or .mtx",
            ))),
            _ => Ok(Self::Text(b',')),
        }
    }
}

/// A file that is being filled row by row.
pub enum Sheet<'a> {
    /// Numbers after their labels.
    Text(Writer<'a>, Box<Spelling>),
    /// Numbers alone.
    Npy(Writer<'a>),
    /// Numbers alone, held until the end because they go by columns.
    Market(Writer<'a>, Vec<f64>, (usize, usize)),
}

/// A cell of a line of text.
pub enum Field<L> {
    Label(L),
    Number(f64),
    /// A number of the input, which gets no decimals if it is whole; and the same in single precision.
    Kept(f64),
    KeptSingle(f32),
}

/// How lines of text are written.
pub struct Spelling {
    quoting: csv_core::Writer,
    separator: u8,
    /// Whether it goes to standard output, where control characters are spelled out.
    is_standard: bool,
}

impl<'a> Sheet<'a> {
    /// Starts a sheet whose numbers will have this shape.
    pub fn new(out: Writer<'a>, output: &Output, shape: (usize, usize)) -> Result<Self, Error> {
        Ok(match Kind::of(output)? {
            Kind::Text(separator) => {
                let spelling = Spelling {
                    quoting: csv_core::WriterBuilder::new().delimiter(separator).build(),
                    separator,
                    is_standard: output.is_standard(),
                };
                Self::Text(out, spelling.into())
            }
            Kind::Npy => {
                npy::write_header(&mut *out, "<f8", shape)?;
                Self::Npy(out)
            }
            Kind::Market => {
                require_dense(shape)?;
                Self::Market(out, Vec::with_capacity(shape.0 * shape.1), shape)
            }
        })
    }

    /// Names the columns, if the format can.
    pub fn heading<'n>(&mut self, names: impl Iterator<Item = &'n str>) -> io::Result<()> {
        self.line(names)
    }

    /// Adds a line of text alone, if the format can.
    pub fn line(&mut self, cells: impl IntoIterator<Item: AsRef<[u8]>>) -> io::Result<()> {
        match self {
            Self::Text(out, spelling) => {
                let mut text = Vec::new();
                spelling.add_line(&mut text, cells.into_iter().map(Field::Label), None);
                out.write_all(&text)
            }
            _ => Ok(()),
        }
    }

    /// Adds the lines that `fields` make, each of so many, if the format can.
    pub fn lines(&mut self, fields: &[Field<Cow<[u8]>>], width: usize) -> io::Result<()> {
        let Self::Text(out, spelling) = self else {
            return Ok(());
        };
        write_lines(*out, fields, width, |text, _, line| {
            spelling.add_line(text, line.iter().map(Field::borrowed), None);
        })
    }

    /// Adds the rows of `numbers`, each after its `labels` if the format has room for them.
    pub fn rows<L: IntoIterator<Item: AsRef<[u8]>>>(
        &mut self,
        numbers: MatRef<f64>,
        labels: impl Fn(usize) -> L + Sync,
    ) -> io::Result<()> {
        self.remarked_rows(numbers, labels, |_| None)
    }

    /// Whether the format has that room.
    pub fn has_labels(&self) -> bool {
        matches!(self, Self::Text(..))
    }

    /// The same as [`rows`](Self::rows), with any `remark` of the program's after a row's numbers.
    pub fn remarked_rows<L: IntoIterator<Item: AsRef<[u8]>>>(
        &mut self,
        numbers: MatRef<f64>,
        labels: impl Fn(usize) -> L + Sync,
        remark: impl Fn(&[f64]) -> Option<&'static str> + Sync,
    ) -> io::Result<()> {
        let (m, n) = numbers.shape();
        let height = (BAND / n.max(1)).max(8).min(m);
        let mut band = vec![0.0; height * n];
        for top in (0..m).step_by(height.max(1)) {
            let band = &mut band[..height.min(m - top) * n];
            copy_by_rows(numbers.rows(top..m.min(top + height)), band, n);
            match self {
                Self::Text(out, spelling) => write_lines(*out, band, n, |text, i, row| {
                    let labels = labels(top + i).into_iter().map(Field::Label);
                    spelling.add_line(
                        text,
                        labels.chain(row.iter().map(|&x| Field::Number(x))),
                        remark(row),
                    );
                })?,
                Self::Npy(out) => {
                    let bytes = Vec::from_iter(band.iter().map(|x| x.to_le_bytes()));
                    out.write_all(bytes.as_flattened())?;
                }
                Self::Market(_, held, _) => held.extend_from_slice(band),
            }
        }
        Ok(())
    }

    /// Writes whatever is still held.
    pub fn finish(self) -> io::Result<()> {
        match self {
            Self::Text(..) | Self::Npy(_) => Ok(()),
            Self::Market(out, held, (m, n)) => {
                market::write(out, MatRef::from_row_major(&held, m, n))
            }
        }
    }
}

/// Has the threads `spell` each line of so many `cells`, which is given after its place.
fn write_lines<C: Sync>(
    out: Writer,
    cells: &[C],
    width: usize,
    spell: impl Fn(&mut Vec<u8>, usize, &[C]) + Sync,
) -> io::Result<()> {
    let (width, lines) = (width.max(1), PIECE.div_ceil(width.max(1)));
    let spell_piece = |(k, piece): (usize, &[C])| {
        let mut text = Vec::with_capacity(32 * piece.len());
        (piece.chunks(width).zip(k * lines..)).for_each(|(line, i)| spell(&mut text, i, line));
        text
    };
    let pieces = Vec::from_par_iter(cells.par_chunks(lines * width).enumerate().map(spell_piece));
    pieces.iter().try_for_each(|text| out.write_all(text))
}

impl<L> Field<L> {
    fn borrowed(&self) -> Field<&L> {
        match *self {
            Self::Label(ref label) => Field::Label(label),
            Self::Number(x) => Field::Number(x),
            Self::Kept(x) => Field::Kept(x),
            Self::KeptSingle(x) => Field::KeptSingle(x),
        }
    }
}

impl Spelling {
    fn add_line<L: AsRef<[u8]>>(
        &self,
        text: &mut Vec<u8>,
        fields: impl Iterator<Item = Field<L>>,
        remark: Option<&str>,
    ) {
        let (start, mut digits) = (text.len(), zmij::Buffer::new());
        fields.for_each(|field| {
            match field {
                Field::Label(label) => self.add_label(text, label.as_ref()),
                Field::Number(x) => text.extend_from_slice(digits.format(x).as_bytes()),
                Field::Kept(x) => text.extend_from_slice(without_zero(digits.format(x))),
                Field::KeptSingle(x) => text.extend_from_slice(without_zero(digits.format(x))),
            }
            text.push(self.separator);
        });
        match remark {
            Some(remark) => text.extend_from_slice(remark.as_bytes()),
            None => text.truncate(text.len().saturating_sub(1).max(start)),
        }
        // A row of one empty cell must not be taken for a blank line.
        text.extend_from_slice(if text.len() == start {
            b"\"\"\n"
        } else {
            b"\n"
        });
    }

    fn add_label(&self, text: &mut Vec<u8>, label: &[u8]) {
        let mut label = inert(label, self.separator);
        if self.is_standard && !label.iter().all(|byte| matches!(byte, b' '..=b'~')) {
            label = without_controls(&label).into();
        }
        if !self.quoting.should_quote(&label) {
            return text.extend_from_slice(&label);
        }
        let start = text.len() + 1;
        text.resize(start + 2 * label.len(), b'"');
        let (.., written) = csv_core::quote(&label, &mut text[start..], b'"', b'"', true);
        text.truncate(start + written);
        text.push(b'"');
    }
}

/// `label` in a form that no spreadsheet evaluates, whether it splits at commas, semicolons or tabs.
///
/// Quotes protect a label only under the file's own `separator`. Under any other, a cell may begin
/// after each of those and each line end.
fn inert(label: &[u8], separator: u8) -> Cow<'_, [u8]> {
    let (mut guarded, mut copied, mut cell) = (Vec::new(), 0, Some(0));
    for (at, &byte) in label.iter().enumerate() {
        if b";\t\r\n".contains(&byte) || byte == b',' && separator != b',' {
            cell = Some(at + 1);
        } else if !(byte.is_ascii_whitespace() || byte == b'"')
            && let Some(start) = cell.take()
            && is_formula(&label[at..])
        {
            guarded.extend([&label[copied..start], b"'"].concat());
            copied = start;
        }
    }
    match guarded.is_empty() {
        true => label.into(),
        false => [&guarded, &label[copied..]].concat().into(),
    }
}

/// Whether `text` begins as a formula does, and is not a number with either decimal mark.
fn is_formula(text: &[u8]) -> bool {
    match text.trim_ascii_end() {
        [b'=' | b'@', _, ..] => true,
        [b'+' | b'-', rest @ ..] => {
            let is_plain = rest
                .iter()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
            !is_plain && !fast_float2::parse(text.trim_ascii_end()).is_ok_and(f64::is_finite)
        }
        _ => false,
    }
}

/// `label` made safe for a terminal. Bytes that are not UTF-8 stay, as they may be Latin-1.
fn without_controls(label: &[u8]) -> Vec<u8> {
    let mut safe = Vec::new();
    for chunk in label.utf8_chunks() {
        safe.extend(printable(chunk.valid()).bytes());
        safe.extend(chunk.invalid());
    }
    safe
}
