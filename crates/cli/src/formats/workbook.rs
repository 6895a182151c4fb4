//! The sheets of an .xlsx workbook, each as CSV with a line for each row.
//!
//! People lay out a sheet as they do a text, with titles, units and totals. So it is handed to the
//! reader of texts, and nothing here decides what a cell means. A formula gives its saved value.

use std::fmt::Display;
use std::io::{self, BufReader, Write};
use std::ops::Range;

use calamine::{Cell, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::guard::guarded;
use super::{Error, foreign};
use crate::memory;
use crate::source::{Cursor, Source, Store, check_growth};
use crate::wording::without_zero;

const KIND: &str = "workbook";
const REMEDY: &str = "save the sheet as CSV";
/// So many cells are read while those before them are spelled out.
const BATCH: usize = 1 << 13;

/// An open workbook.
pub struct Workbook {
    book: Xlsx<BufReader<Cursor>>,
    length: u64,
}

/// Gives `work` a zip archive, if it is a workbook of a reasonable size. A sheet is not read as far
/// as its checksum, so another thread tests those meanwhile.
pub fn with_workbook<R: Send, E: From<Error> + Send>(
    source: &Source,
    work: impl FnOnce(&mut Workbook) -> Result<R, E> + Send,
) -> Result<R, E> {
    let file = source.contents().map_err(Error::Io)?;
    let mut archive = guarded(KIND, || open_archive(file))?;
    let mut parts = 0..archive.len();
    let check = |k| {
        let mut part = archive.by_index(k).map_err(unreadable)?;
        io::copy(&mut part, &mut io::sink())
            .map(drop)
            .map_err(unreadable)
    };
    let read = || {
        let book = guarded(KIND, || {
            Xlsx::new(BufReader::new(file.from(0))).map_err(unreadable)
        })?;
        work(&mut Workbook {
            book,
            length: file.length(),
        })
    };
    let (checked, found) = rayon::join(|| guarded(KIND, || parts.try_for_each(check)), read);
    checked?;
    found
}

impl Workbook {
    /// The names of the sheets that have cells, in order, with the hidden ones last.
    pub fn sheets(&self) -> Vec<String> {
        let mut sheets = self.book.sheets_metadata().to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        sheets.into_iter().map(|sheet| sheet.name).collect()
    }

    /// The sheet with this name. Every line has as many fields.
    pub fn text(&mut self, sheet: &str) -> Result<Vec<u8>, Error> {
        let (mut fields, mut cells) = (Vec::new(), Vec::new());
        guarded(KIND, || {
            let mut reader = (self.book.worksheet_cells_reader(sheet)).map_err(unreadable)?;
            let mut unread = std::iter::from_fn(|| reader.next_cell().transpose()).fuse();
            let (mut this, mut last) = (Vec::new(), Vec::<Cell<DataRef>>::new());
            loop {
                let mut spelled = Ok(());
                let spell = |cell: Cell<DataRef>| {
                    let start = fields.len();
                    write_field(&mut fields, cell.get_value())?;
                    if fields.len() > start {
                        cells.push((cell.get_position(), start..fields.len()));
                    }
                    // One long string may be shared by every cell.
                    check_growth(self.length, fields.len() as u64, REMEDY)
                };
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| spelled = last.drain(..).try_for_each(spell));
                    let mut next = unread.by_ref().take(BATCH);
                    next.try_for_each(|cell| cell.map(|cell| this.push(cell)))
                })
                .map_err(unreadable)?;
                spelled?;
                if this.is_empty() {
                    return Ok(());
                }
                std::mem::swap(&mut this, &mut last);
            }
        })?;
        cells.sort_by_key(|&(place, _)| place);
        cells.dedup_by_key(|(place, _)| *place);
        self.lay_out(&fields, &cells)
    }

    /// Puts each stretch of `fields` at its row and column. The `cells` are in order.
    fn lay_out(
        &self,
        fields: &[u8],
        cells: &[((u32, u32), Range<usize>)],
    ) -> Result<Vec<u8>, Error> {
        let columns = || cells.iter().map(|&((_, j), _)| u64::from(j));
        let (left, right) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
        let rows = cells.last().map_or(0, |&((i, _), _)| u64::from(i) + 1);
        let length = rows.saturating_mul(right - left + 1);
        check_growth(self.length, length, REMEDY)?;
        let mut text = Vec::with_capacity(fields.len() + length as usize);
        let mut cells = cells.iter().peekable();
        for i in 0..rows {
            for j in left..=right {
                let is_here =
                    |((row, col), _): &&(_, _)| (u64::from(*row), u64::from(*col)) == (i, j);
                if let Some((_, field)) = cells.next_if(is_here) {
                    text.extend_from_slice(&fields[field.clone()]);
                }
                text.push(if j < right { b',' } else { b'\n' });
            }
        }
        Ok(text)
    }
}

/// The archive, if the sizes that it claims are within the limits. The library refuses a part as
/// soon as it outgrows its own.
fn open_archive(file: &Store) -> Result<ZipArchive<BufReader<Cursor>>, Error> {
    let mut archive = ZipArchive::new(BufReader::new(file.from(0))).map_err(unreadable)?;
    let (mut names, mut claimed) = (Vec::new(), 0_u64);
    for k in 0..archive.len() {
        let member = archive.by_index_raw(k).map_err(unreadable)?;
        names.push(String::from_utf8_lossy(member.name_raw()).to_lowercase());
        claimed = claimed.saturating_add(member.size());
    }
    foreign::refuse_archive(&names)?;
    check_growth(file.length(), claimed, REMEDY)?;
    // A sheet is held as text with a place for each cell, which takes about twice its XML.
    memory::require(&[(claimed as usize / 4, 1)], || "this workbook".into())?;
    Ok(archive)
}

fn write_field(out: &mut Vec<u8>, cell: &DataRef) -> io::Result<()> {
    let mut quoted = |text: &str| match text.replace(['\r', '\n'], " ").replace('"', "\"\"") {
        text if text.contains([',', '"']) => write!(out, "\"{text}\""),
        text => write!(out, "{text}"),
    };
    match cell {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            quoted(text)
        }
        DataRef::SharedString(text) => quoted(text),
        DataRef::Int(n) => write!(out, "{n}"),
        DataRef::Float(x) => write_number(out, *x),
        DataRef::Bool(is_true) => out.write_all(if *is_true { b"TRUE" } else { b"FALSE" }),
        DataRef::DateTime(time) if time.is_duration() => write_number(out, time.as_f64()),
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (y, m, d, 0, 0, 0, _) => write!(out, "{y:04}-{m:02}-{d:02}"),
            (.., h, min, s, _) if time.as_f64() < 1.0 => write!(out, "{h:02}:{min:02}:{s:02}"),
            (y, m, d, h, min, s, _) => write!(out, "{y:04}-{m:02}-{d:02} {h:02}:{min:02}:{s:02}"),
        },
        DataRef::Error(error) => write!(out, "{error}"),
        DataRef::Empty => Ok(()),
    }
}

fn write_number(out: &mut Vec<u8>, x: f64) -> io::Result<()> {
    out.write_all(without_zero(zmij::Buffer::new().format(x)))
}

fn unreadable(cause: impl Display) -> Error {
    Error::Unreadable(KIND, cause.to_string())
}
