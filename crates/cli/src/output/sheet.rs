//! Rows of numbers, written as the extension of their file says.
//!
//! CSV and TSV also carry names and labels. These are the user's text, and a spreadsheet must
//! not take them for formulas, so one that begins as a formula does gets an apostrophe.

use std::borrow::Cow;
use std::io;

use stats::MatRef;

use super::{Output, Writer};
use crate::error::Error;
use crate::formats::{copy_by_rows, market, npy, require_dense};
use crate::terminal::printable;

/// Extensions that promise something other than the text that would be written.
const UNWRITTEN: [&str; 13] = [
    "xlsx", "xls", "ods", "npz", "parquet", "json", "html", "png", "jpg", "jpeg", "pdf", "gz",
    "zip",
];

/// Numbers are turned from columns into rows about this many at a time.
const BAND: usize = 1 << 15;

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
    Text(Box<csv::Writer<Writer<'a>>>, Guard),
    /// Numbers alone.
    Npy(Writer<'a>),
    /// Numbers alone, held until the end because they go by columns.
    Market(Writer<'a>, Vec<f64>, (usize, usize)),
}

/// What a label must be kept from doing.
#[derive(Clone, Copy)]
pub struct Guard {
    separator: u8,
    /// Whether it goes to standard output, where control characters are spelled out.
    is_standard: bool,
}

impl<'a> Sheet<'a> {
    /// Starts a sheet whose numbers will have this shape.
    pub fn new(out: Writer<'a>, output: &Output, shape: (usize, usize)) -> Result<Self, Error> {
        Ok(match Kind::of(output)? {
            Kind::Text(separator) => {
                let writer = csv::WriterBuilder::new()
                    .delimiter(separator)
                    .from_writer(out);
                let is_standard = output.is_standard();
                Self::Text(
                    Box::new(writer),
                    Guard {
                        separator,
                        is_standard,
                    },
                )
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
            Self::Text(writer, guard) => write_line(writer, *guard, cells, &[], None),
            _ => Ok(()),
        }
    }

    /// Adds the rows of `numbers`, each after its `labels` if the format has room for them.
    pub fn rows<L: IntoIterator<Item: AsRef<[u8]>>>(
        &mut self,
        numbers: MatRef<f64>,
        labels: impl Fn(usize) -> L,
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
        labels: impl Fn(usize) -> L,
        remark: impl Fn(&[f64]) -> Option<&'static str>,
    ) -> io::Result<()> {
        let (m, n) = numbers.shape();
        let height = (BAND / n.max(1)).max(8).min(m);
        let mut band = vec![0.0; height * n];
        for top in (0..m).step_by(height.max(1)) {
            let band = &mut band[..height.min(m - top) * n];
            copy_by_rows(numbers.rows(top..m.min(top + height)), band, n);
            match self {
                Self::Text(writer, guard) => {
                    (band.chunks(n.max(1)).zip(top..)).try_for_each(|(row, i)| {
                        write_line(writer, *guard, labels(i), row, remark(row))
                    })?
                }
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
            Self::Text(mut writer, _) => writer.flush(),
            Self::Npy(_) => Ok(()),
            Self::Market(out, held, (m, n)) => {
                market::write(out, MatRef::from_row_major(&held, m, n))
            }
        }
    }
}

fn write_line(
    writer: &mut csv::Writer<Writer>,
    guard: Guard,
    labels: impl IntoIterator<Item: AsRef<[u8]>>,
    numbers: &[f64],
    remark: Option<&str>,
) -> io::Result<()> {
    for label in labels {
        let mut label = inert(label.as_ref(), guard.separator);
        if guard.is_standard {
            label = without_controls(&label).into();
        }
        writer.write_field(label).map_err(unwrapped)?;
    }
    let mut digits = ryu::Buffer::new();
    for &x in numbers {
        writer.write_field(digits.format(x)).map_err(unwrapped)?;
    }
    writer.write_record(remark).map_err(unwrapped)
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

/// The failure of the file itself, so that a closed pipe is still known as one.
fn unwrapped(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
